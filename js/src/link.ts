// The conversation with Python. One message is in flight at a time, and while it is, a newer move of a
// control replaces the older one, so that stale frames never replay.

import type { AnyModel } from "@anywidget/types";
import type { Check, Details, Fixed, View } from "./types";

const SETTLE_MS = 250;
const BUSY_MS = 200;

interface Action {
  name: string;
  args: unknown[];
  key?: string;
  shown?: unknown;
}

interface Aside {
  details?: Details;
  checks?: Check[];
  revision?: number;
  progress?: number;
}

export class Link<V extends View = View> {
  readonly page = Math.random().toString(36).slice(2);
  /** Answers that are no part of a view. */
  aside: Aside = {};
  isBusy = false;
  private waiting: Action[] = [];
  private flying: Action[] = [];
  private sent = 0;
  private hovered: number | null = null;
  private isAsking = false;
  private isNotifying = false;
  private settleTimer?: ReturnType<typeof setTimeout>;
  private busyTimer?: ReturnType<typeof setTimeout>;
  private readonly listeners = new Set<() => void>();

  constructor(private readonly model: AnyModel) {
    model.on("change:view", () => this.received());
    model.on("msg:custom", (message: Aside) => this.heard(message));
  }

  get view(): V {
    return this.model.get("view");
  }

  get fixed(): Fixed {
    return this.model.get("_fixed");
  }

  get error(): string {
    return this.model.get("error");
  }

  get isPending(): boolean {
    return this.flying.length > 0;
  }

  /** Only the page that ran the cell can refresh the output that the notebook saves. */
  get isAway(): boolean {
    return this.view.home !== "" && this.view.home !== this.page;
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    this.model.send({ hello: this.page, settled: true });
    return () => this.listeners.delete(listener);
  }

  /** What a control shows: the user's last move until Python has answered it, then `confirmed`. */
  shown<T>(key: string, confirmed: T): T {
    const pending = [...this.flying, ...this.waiting].findLast((action) => action.key === key);
    return pending ? (pending.shown as T) : confirmed;
  }

  get<T = string>(trait: string): T {
    return this.shown(trait, this.model.get(trait));
  }

  set(trait: string, value: unknown): void {
    this.move(trait, value, "set", { [trait]: value });
  }

  /** A control's new position, which supersedes any under the same key that has not been sent. */
  move(key: string, shown: unknown, name: string, ...args: unknown[]): void {
    this.waiting = this.waiting.filter((action) => action.key !== key);
    this.enqueue({ name, args, key, shown });
  }

  /** A press that counts every time, and acts on the result of all that came before it. */
  press(name: string, ...args: unknown[]): void {
    this.enqueue({ name, args });
  }

  hover(row: number | null): void {
    this.hovered = row;
    if (row === null || this.isAsking) return;
    this.isAsking = true;
    this.model.send({ hover: row });
  }

  dispose(): void {
    clearTimeout(this.settleTimer);
    clearTimeout(this.busyTimer);
  }

  private enqueue(action: Action): void {
    this.waiting.push(action);
    clearTimeout(this.settleTimer);
    this.flush();
    this.notify();
  }

  private flush(): void {
    if (this.flying.length || !this.waiting.length) return;
    const firstPress = this.waiting.findIndex((action) => action.key === undefined);
    this.flying = this.waiting.splice(0, firstPress < 0 ? this.waiting.length : Math.max(1, firstPress));
    this.busyTimer = setTimeout(() => {
      this.isBusy = true;
      this.notify();
    }, BUSY_MS);
    const actions = this.flying.map(({ name, args }) => [name, args]);
    this.model.send({ id: `${this.page}-${++this.sent}`, page: this.page, actions });
  }

  private received(): void {
    if (this.view.revision === undefined) return; // closed
    if (this.flying.length && this.view.ack === `${this.page}-${this.sent}`) {
      clearTimeout(this.busyTimer);
      this.flying = [];
      this.isBusy = false;
      this.flush();
    }
    this.aside = {};
    clearTimeout(this.settleTimer);
    if (!this.flying.length)
      this.settleTimer = setTimeout(() => this.model.send({ settled: true }), SETTLE_MS);
    this.notify();
  }

  private heard(message: Aside): void {
    this.aside = { ...this.aside, ...message };
    if (message.details) {
      this.isAsking = false;
      if (this.hovered !== message.details.row) this.hover(this.hovered);
    }
    this.notify();
  }

  private notify(): void {
    if (this.isNotifying) return;
    this.isNotifying = true;
    // A listener draws, and drawing may move a control, so it must not run inside the move.
    queueMicrotask(() => {
      this.isNotifying = false;
      for (const listener of this.listeners) listener();
    });
  }
}
