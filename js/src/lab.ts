// What JupyterLab and Notebook 7 let a widget reach through its widget manager. Other hosts have none of it.

import type { AnyModel } from "@anywidget/types";

interface Signal<T> {
  connect(slot: (sender: unknown, value: T) => void): void;
  disconnect(slot: (sender: unknown, value: T) => void): void;
}

/** See `outputs` in nbreg/widgets/saved.py. */
export interface Stamp {
  widget: string;
  slot: number;
  revision: number;
  drawn: boolean;
}

export interface Output {
  data: object;
  metadata: { nbreg?: Stamp };
}

export interface Cell {
  id: string;
  executionCount?: number | null;
  outputs?: { length: number; get(at: number): Output; set(at: number, output: object): void };
  sharedModel: {
    getSource(): string;
    updateSource(start: number, end: number, text: string): void;
    getOutputs?(): Output[];
    updateOutputs?(start: number, end: number, outputs: Output[]): void;
  };
  getMetadata(key: string): unknown;
  setMetadata(key: string, value: unknown): void;
  deleteMetadata(key: string): void;
}

const BEFORE_SAVE = Symbol.for("nbreg.beforeSave");
const SAVE_PATIENCE_MS = 10_000;
const END_PATIENCE_MS = 3000; // shorter, since a kernel is often restarted because it hangs

type Preparation = (patienceMs: number) => Promise<void>;

export interface Context {
  isDisposed: boolean;
  model: {
    cells: Iterable<Cell>;
    /** With jupyter-collaboration, every page that has the notebook open edits the same one. */
    collaborative?: boolean;
    sharedModel: { insertCell(at: number, cell: object): void };
  };
  sessionContext: {
    session?: { kernel?: { status: string; connectionStatus: string } };
    statusChanged?: Signal<string>;
    kernelChanged?: Signal<unknown>;
    restartKernel(): Promise<unknown>;
    shutdown(): Promise<unknown>;
  };
  save(...options: unknown[]): Promise<unknown>;
  saveAs(...options: unknown[]): Promise<unknown>;
  [BEFORE_SAVE]?: Set<Preparation>;
}

const has = (owner: object | undefined, ...methods: PropertyKey[]) =>
  methods.every((name) => typeof owner?.[name as never] === "function");

export function notebookOf(model: AnyModel): Context | undefined {
  const context = (model.widget_manager as { context?: Context } | undefined)?.context;
  const isWhole =
    has(context?.model?.cells, Symbol.iterator) && has(context?.model.sharedModel, "insertCell");
  return isWhole && context?.sessionContext ? context : undefined;
}

export function cellsOf(notebook: Context | undefined): Cell[] {
  return notebook && !notebook.isDisposed ? [...notebook.model.cells] : [];
}

/** None of this is a promised interface. Without it, a widget saves as it does in other hosts. */
export const isWritable = (cell: Cell) =>
  has(cell, "getMetadata", "setMetadata", "deleteMetadata") &&
  has(cell.outputs, "get", "set") &&
  has(cell.sharedModel, "getSource", "updateSource");

export const cellAround = (element: Element) => element.closest<HTMLElement>(".jp-Cell");

/** The cell in which the element is shown. */
export const cellOf = (notebook: Context | undefined, element: Element): Cell | undefined =>
  cellsOf(notebook)[Number(cellAround(element)?.dataset.windowedListIndex)];

/** Makes each of the methods, if it exists, wait for `prepare`. */
function precede<Name extends string>(
  owner: Record<Name, (...options: unknown[]) => Promise<unknown>>,
  methods: Name[],
  prepare: () => Promise<unknown>,
): void {
  for (const name of methods.filter((name) => has(owner, name))) {
    const method = owner[name].bind(owner);
    owner[name] = async (...options) => {
      await prepare();
      return method(...options);
    };
  }
}

/**
 * Makes saving, and ending the kernel, wait for `prepare`. Returns what undoes that. JupyterLab signals
 * both but can't be asked to wait, so the methods are wrapped, once for all the widgets of a notebook.
 */
export function beforeSave(notebook: Context, prepare: Preparation): () => void {
  const preparations = notebook[BEFORE_SAVE] ?? new Set();
  if (!notebook[BEFORE_SAVE]) {
    notebook[BEFORE_SAVE] = preparations;
    const all = (patience: number) => () =>
      Promise.allSettled([...preparations].map((each) => each(patience)));
    precede(notebook, ["save", "saveAs"], all(SAVE_PATIENCE_MS));
    precede(notebook.sessionContext, ["restartKernel", "shutdown"], all(END_PATIENCE_MS));
  }
  preparations.add(prepare);
  return () => preparations.delete(prepare);
}
