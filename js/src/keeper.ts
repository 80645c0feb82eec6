// Keeps the notebook up with a widget: its choices, its saved outputs and, on request, its cell's code.

import { beforeSave, type Cell, type Context, cellsOf, type Output, type Stamp } from "./lab";
import { type Link, SETTLE_MS } from "./link";
import { type Entry, Shelf } from "./shelf";
import type { Message } from "./types";

// Python draws the saved figure in about half a second, which a control would have to wait for.
const DRAW_MS = 1500;
const DRAW_UNDER_POINTER_MS = 8000;
const PATIENCE_MS = 6000; // with a kernel that is busy
const POLL_MS = 15;

interface Kept {
  source: string;
  isNew: boolean;
}

export class Keeper {
  readonly shelf: Shelf;
  private revision = -1;
  private isUnderPointer = false;
  private kept?: Kept;
  private tableTimer?: ReturnType<typeof setTimeout>;
  private figureTimer?: ReturnType<typeof setTimeout>;
  private readonly leaveSaving?: () => void;

  constructor(
    private readonly link: Link,
    private readonly notebook: Context | undefined,
  ) {
    this.shelf = new Shelf(link.fixed, () => this.cell);
    this.leaveSaving = notebook && beforeSave(notebook, (patience) => this.catchUp(patience));
    link.subscribe(() => this.changed());
    link.overhear((message) => this.heard(message));
    this.changed();
  }

  /** The cell that made the widget. Notebooks in older formats forget their cells' ids on reloading. */
  get cell(): Cell | undefined {
    const own = cellsOf(this.notebook).find((cell) => cell.id === this.link.fixed.cell);
    return own ?? this.slots()[0]?.cell;
  }

  restore({ model: _, ...work }: Entry): void {
    this.shelveWork();
    this.shelf.setAside();
    this.link.press("restore_work", work);
  }

  /** Writes the widget's call into its cell, or into a new one below. Says which, or that it failed. */
  async keep(): Promise<"same" | "new" | undefined> {
    await this.until(() => !this.link.isPending);
    const before = this.cell?.sharedModel.getSource();
    this.kept = undefined;
    this.link.send({ keep: before, page: this.link.page });
    await this.until(() => this.kept !== undefined);
    const kept = this.kept as Kept | undefined;
    const cell = this.cell;
    if (!kept || !cell || before !== cell.sharedModel.getSource()) return undefined;
    if (!kept.isNew) {
      cell.sharedModel.updateSource(0, before.length, kept.source);
      return "same";
    }
    const below = cellsOf(this.notebook).indexOf(cell) + 1;
    const fresh = { cell_type: "code", source: kept.source, metadata: { trusted: true } };
    this.notebook?.model.sharedModel.insertCell(below, fresh);
    return "new";
  }

  pointerIs(over: boolean): void {
    this.isUnderPointer = over;
    if (this.figureTimer) this.drawLater();
  }

  dispose(): void {
    this.shelveWork();
    this.leaveSaving?.();
    clearTimeout(this.tableTimer);
    clearTimeout(this.figureTimer);
  }

  private changed(): void {
    const { revision } = this.link.confirmed;
    if (revision === this.revision) return;
    this.revision = revision;
    clearTimeout(this.tableTimer);
    this.tableTimer = setTimeout(() => {
      this.shelveWork();
      if (!this.link.isPending) this.ask(false);
    }, SETTLE_MS);
    this.drawLater();
  }

  private drawLater(): void {
    clearTimeout(this.figureTimer);
    this.figureTimer = setTimeout(
      () => {
        this.figureTimer = undefined;
        if (!this.link.isPending && (this.isBehind || !this.cell)) this.ask(true);
      },
      this.isUnderPointer ? DRAW_UNDER_POINTER_MS : DRAW_MS,
    );
  }

  private ask(draw: boolean): void {
    this.link.send({ host: this.cell ? "notebook" : "other", draw });
  }

  private shelveWork(): void {
    const { work } = this.link.confirmed;
    if (work) this.shelf.put(work);
  }

  /** Before a save, so that the file holds what is on screen. */
  private async catchUp(patienceMs: number): Promise<void> {
    this.link.flush();
    let asked = -1;
    await this.until(() => {
      const { revision } = this.link.confirmed;
      if (this.link.isPending) return false;
      if (!this.isBehind) return true;
      if (asked !== revision) this.ask(true); // again, if the widget has moved on meanwhile
      asked = revision;
      return false;
    }, patienceMs);
    this.shelveWork();
  }

  private async until(isDone: () => boolean, patienceMs = PATIENCE_MS): Promise<void> {
    const deadline = Date.now() + patienceMs;
    while (!isDone() && this.link.contact === "live" && Date.now() < deadline) {
      await new Promise((resume) => setTimeout(resume, POLL_MS));
    }
  }

  /** The widget's saved outputs, in every cell that shows it. */
  private slots(): { cell: Cell; at: number; stamp: Stamp }[] {
    return cellsOf(this.notebook).flatMap((cell) =>
      Array.from({ length: cell.outputs?.length ?? 0 }).flatMap((_, at) => {
        const stamp = cell.outputs?.get(at).metadata.nbreg;
        return stamp?.widget === `nbreg-${this.link.fixed.model}` ? [{ cell, at, stamp }] : [];
      }),
    );
  }

  private get isBehind(): boolean {
    return this.slots().some(({ stamp }) => stamp.revision < this.link.confirmed.revision || !stamp.drawn);
  }

  private heard(message: Message): void {
    if (message.kept && message.page === this.link.page) this.kept = message.kept as Kept;
    if (!message.outputs) return;
    for (const { cell, at, stamp } of this.slots()) {
      const output = (message.outputs as Output[])[stamp.slot];
      const fresh = output?.metadata.nbreg;
      // Writing marks the notebook as unsaved, so what is there already is left.
      if (fresh && (fresh.revision > stamp.revision || (fresh.drawn && !stamp.drawn))) {
        cell.outputs?.set(at, { ...output, output_type: "display_data" });
      }
    }
  }
}
