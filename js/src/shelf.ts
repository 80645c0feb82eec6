// The work that has been done in one cell's widget, over all the runs of that cell. It is kept in the
// cell's metadata, which running the cell leaves alone: `nbreg: {"explorer 0": [newest, ...]}`.

import type { Cell } from "./lab";
import type { Fixed, Work } from "./types";

const MOST_KEPT = 10;

/** `model` is the widget that the work was done in. */
export type Entry = Work & { model: string };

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

  /** What other runs left, unless the cell's code or the widget already gives it. */
  offers(call: string): Entry[] {
    const { model, opening } = this.fixed;
    return this.read().filter((entry) => entry.model !== model && ![call, opening].includes(entry.call));
  }

  /** This widget's work replaces its own older work, and none that another run left. */
  put(work: Work): void {
    const own = work.call === this.fixed.opening ? [] : [{ ...work, model: this.fixed.model }];
    const others = this.read().filter((entry) => entry.model !== this.fixed.model);
    // What was restored stays only as this widget's work, so that it is offered once.
    const distinct = others.filter((entry) => ![work.call, this.fixed.opening].includes(entry.call));
    this.write([...own, ...distinct].slice(0, MOST_KEPT));
  }

  /** Makes this widget's work so far an offer, which its later work won't replace. */
  setAside(): void {
    this.write(
      this.read().map((entry) => (entry.model === this.fixed.model ? { ...entry, model: "" } : entry)),
    );
  }

  discard(call: string): void {
    this.write(this.read().filter((entry) => entry.call !== call));
  }

  putBack(entry: Entry): void {
    this.write([entry, ...this.read()]);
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
