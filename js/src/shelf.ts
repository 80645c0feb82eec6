// The work that has been done in one cell's widget, over all the runs of that cell. It is kept in the
// cell's metadata, which running the cell leaves alone: `nbreg: {"explorer 0": [newest, ...]}`.

import type { Cell } from "./lab";
import type { Fixed, Work } from "./types";

const MOST_KEPT = 10;

/**
 * `model` is the widget that the work was done in. `restored` says which widget has taken it up since,
 * and the call that it had before, to which Undo leads back.
 */
export type Entry = Work & {
  model: string;
  summary?: string;
  /** Inputs with a mistake, which go on top of the choices. */
  unfinished?: object;
  restored?: [model: string, before: string];
};

function stored(cell: Cell | undefined): Record<string, unknown> {
  const found = cell?.getMetadata("nbreg");
  return found && typeof found === "object" ? { ...found } : {};
}

export class Shelf {
  private readonly key: string;
  /** For hosts where there is no cell to write to. */
  private inMemory: Entry[];

  constructor(
    private readonly fixed: Fixed,
    private readonly cell: () => Cell | undefined,
  ) {
    this.key = `${fixed.kind} ${fixed.order}`;
    this.inMemory = fixed.earlier ? [{ ...fixed.earlier, model: "" }] : [];
  }

  /** What other runs left, unless the cell's code gives it or the widget has taken it up. */
  offers(call: string): Entry[] {
    const { model, opening } = this.fixed;
    return this.read().filter(
      (entry) => entry.model !== model && !this.isRestored(entry) && ![call, opening].includes(entry.call),
    );
  }

  /** This widget's work replaces its own older work, and none that another run left. */
  put(work: Work): void {
    const { model, opening } = this.fixed;
    const others = this.read().filter((entry) => entry.model !== model && entry.call !== opening);
    const same = others.filter((entry) => entry.call === work.call);
    const newest = same.length || work.call === opening ? same : [{ ...work, model }];
    this.write([...newest, ...others.filter((entry) => !same.includes(entry))].slice(0, MOST_KEPT));
  }

  /** For when the cell's code has what was made of it. */
  dropRestored(): void {
    this.write(this.read().filter((entry) => !this.isRestored(entry)));
  }

  /** The work that is restored stays on the shelf. This widget's own so far becomes an offer. */
  takeUp(call: string, before: string): void {
    const { model } = this.fixed;
    this.write(
      this.read().map((entry) => {
        if (entry.call === call) return { ...entry, restored: [model, before] };
        return entry.model === model ? { ...entry, model: "" } : entry;
      }),
    );
  }

  /** Offers restored work again if the widget is back where it was, as after Undo. */
  offerUndone(call: string): void {
    const isUndone = (entry: Entry) =>
      this.isRestored(entry) && [entry.restored?.[1], this.fixed.opening].includes(call);
    this.write(this.read().map((entry) => (isUndone(entry) ? { ...entry, restored: undefined } : entry)));
  }

  discard(call: string): void {
    this.write(this.read().filter((entry) => entry.call !== call));
  }

  putBack(entry: Entry): void {
    this.write([entry, ...this.read()]);
  }

  private isRestored(entry: Entry): boolean {
    return entry.restored?.[0] === this.fixed.model;
  }

  private read(): Entry[] {
    const cell = this.cell();
    const entries = cell ? stored(cell)[this.key] : this.inMemory;
    return Array.isArray(entries) ? entries.filter((entry) => typeof entry?.call === "string") : [];
  }

  private write(entries: Entry[]): void {
    const cell = this.cell();
    if (JSON.stringify(entries) === JSON.stringify(this.read())) return;
    this.inMemory = entries;
    const all = stored(cell);
    if (entries.length) all[this.key] = entries;
    else delete all[this.key];
    if (Object.keys(all).length) cell?.setMetadata("nbreg", all);
    else cell?.deleteMetadata("nbreg");
  }
}
