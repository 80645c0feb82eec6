// The views that Python has computed for one slider. Each is valid until anything else changes.

import type { View } from "./types";

export class Ahead {
  /** Marks the views that belong here, so that late ones for an earlier state are dropped. */
  readonly ticket = Math.random().toString(36).slice(2);
  private readonly views = new Map<number, View>();

  constructor(readonly slider: string) {}

  add(position: number, view: View): void {
    this.views.set(position, view);
  }

  has(position: number): boolean {
    return this.views.has(position);
  }

  /** The view closest to `position`, of these and the one that Python last confirmed. */
  nearest(position: number, confirmed: View): View {
    let best = confirmed;
    let gap = Math.abs((confirmed.inputs[this.slider] as number) - position);
    for (const [at, view] of this.views) {
      if (Math.abs(at - position) < gap) {
        best = view;
        gap = Math.abs(at - position);
      }
    }
    return best;
  }
}
