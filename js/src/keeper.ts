// Keeps the notebook up with a widget: its choices, its saved outputs and, on request, its cell's code.

import {
  beforeSave,
  type Cell,
  type Context,
  cellOf,
  cellsOf,
  isWritable,
  type Output,
  type Stamp,
} from "./lab";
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
  note: string;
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
    const own = this.cells.find((cell) => cell.id === this.link.fixed.cell);
    return own ?? this.slots()[0]?.cell;
  }

  /** Of all that the user has done, an unfinished edit included. */
  get call(): string {
    const { confirmed } = this.link;
    return (confirmed.work ?? confirmed).call;
  }

  private get cells(): Cell[] {
    return cellsOf(this.notebook).filter(isWritable);
  }

  restore({ model: _, restored: __, ...work }: Entry): void {
    this.shelveWork();
    this.shelf.takeUp(work.call, this.call);
    this.link.press("restore_work", work);
    if (work.unfinished) this.link.press("set", work.unfinished);
  }

  /** Writes the widget's call into its cell, or into a new one below. Says what it did, if anything. */
  async keepFrom(button: Element): Promise<string | undefined> {
    const own = this.cell;
    if (!own) return undefined;
    // A pasted copy has the outputs and the number of the same run. Any other cell only shows the widget.
    const here = cellOf(this.notebook, button);
    const cell = here && here.executionCount === own.executionCount ? here : own;
    await this.until(() => !this.link.isPending);
    const before = cell.sharedModel.getSource();
    this.kept = undefined;
    this.link.send({ keep: before, isLocked: cell.getMetadata("editable") === false, page: this.link.page });
    await this.until(() => this.kept !== undefined);
    const kept = this.kept as Kept | undefined;
    const below = cellsOf(this.notebook).indexOf(cell) + 1;
    if (!kept || !below || before !== cell.sharedModel.getSource()) return undefined;
    if (kept.isNew) {
      const fresh = { cell_type: "code", source: kept.source, metadata: { trusted: true } };
      this.notebook?.model.sharedModel.insertCell(below, fresh);
    } else {
      cell.sharedModel.updateSource(0, before.length, kept.source);
      this.shelf.dropRestored();
    }
    return kept.note;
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
      if (this.link.isPending) return;
      this.shelf.offerUndone(this.call);
      this.ask(false);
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
    const sharer = this.notebook?.model.collaborative ? this.link.page : "";
    this.link.send({ host: this.cell ? "notebook" : "other", draw, sharer });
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
    return this.cells.flatMap((cell) =>
      Array.from({ length: cell.outputs?.length ?? 0 }).flatMap((_, at) => {
        const output = cell.outputs?.get(at);
        return this.isOwn(output) ? [{ cell, at, stamp: output?.metadata.nbreg as Stamp }] : [];
      }),
    );
  }

  private get isBehind(): boolean {
    return this.slots().some(({ stamp }) => stamp.revision < this.link.confirmed.revision || !stamp.drawn);
  }

  private isOwn(output?: Output): boolean {
    return output?.metadata?.nbreg?.widget === `nbreg-${this.link.fixed.model}`;
  }

  /**
   * Other pages put what is inserted after their last output, so all from the first slot on is replaced.
   * That also mends the doubles that come of two pages writing while they are cut off from each other.
   */
  private writeShared({ sharedModel }: Cell, fresh: Output[]): void {
    const outputs = sharedModel.getOutputs?.() ?? [];
    const first = outputs.findIndex((output) => this.isOwn(output));
    const written = outputs.flatMap((output, at) => {
      if (!this.isOwn(output)) return [output];
      return this.isOwn(outputs[at - 1]) ? [] : fresh;
    });
    if (first >= 0) sharedModel.updateOutputs?.(first, outputs.length, written.slice(first));
  }

  private heard(message: Message): void {
    if (message.kept && message.page === this.link.page) this.kept = message.kept as Kept;
    if (!message.outputs) return;
    // It is another page's turn. If that one has gone, this one's comes when it asks again.
    if (message.writer && message.writer !== this.link.page) {
      this.drawLater();
      return;
    }
    const fresh = (message.outputs as Output[]).map((output) => ({ ...output, output_type: "display_data" }));
    // Writing marks the notebook as unsaved, so what is there already is left.
    const outdated = this.slots().filter(({ stamp }) => {
      const newer = fresh[stamp.slot]?.metadata.nbreg;
      return newer && (newer.revision > stamp.revision || (newer.drawn && !stamp.drawn));
    });
    if (message.writer)
      for (const cell of new Set(outdated.map(({ cell }) => cell))) this.writeShared(cell, fresh);
    else for (const { cell, at, stamp } of outdated) cell.outputs?.set(at, fresh[stamp.slot] as Output);
  }
}
