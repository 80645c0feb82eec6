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
  outputs?: { length: number; get(at: number): Output; set(at: number, output: object): void };
  sharedModel: { getSource(): string; updateSource(start: number, end: number, text: string): void };
  getMetadata(key: string): unknown;
  setMetadata(key: string, value: unknown): void;
  deleteMetadata(key: string): void;
}

const BEFORE_SAVE = Symbol.for("nbreg.beforeSave");

export interface Context {
  isDisposed: boolean;
  model: {
    cells: Iterable<Cell>;
    sharedModel: { insertCell(at: number, cell: object): void };
  };
  sessionContext: {
    session?: { kernel?: { status: string; connectionStatus: string } };
    statusChanged: Signal<string>;
    kernelChanged: Signal<unknown>;
  };
  save(...options: unknown[]): Promise<unknown>;
  saveAs(...options: unknown[]): Promise<unknown>;
  [BEFORE_SAVE]?: Set<() => Promise<void>>;
}

export function notebookOf(model: AnyModel): Context | undefined {
  const context = (model.widget_manager as { context?: Context } | undefined)?.context;
  return context?.model?.cells && context.sessionContext && context.model.sharedModel ? context : undefined;
}

export function cellsOf(notebook: Context | undefined): Cell[] {
  return notebook && !notebook.isDisposed ? [...notebook.model.cells] : [];
}

/**
 * Makes saving wait for `prepare`, and returns what undoes that. JupyterLab signals a save but can't be
 * asked to wait, so the methods are wrapped, once for all the widgets of a notebook.
 */
export function beforeSave(notebook: Context, prepare: () => Promise<void>): () => void {
  const preparations = notebook[BEFORE_SAVE] ?? new Set();
  if (!notebook[BEFORE_SAVE]) {
    notebook[BEFORE_SAVE] = preparations;
    for (const method of ["save", "saveAs"] as const) {
      const save = notebook[method].bind(notebook);
      notebook[method] = async (...options) => {
        await Promise.allSettled([...preparations].map((each) => each()));
        return save(...options);
      };
    }
  }
  preparations.add(prepare);
  return () => preparations.delete(prepare);
}
