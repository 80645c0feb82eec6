// What every widget sends: see nbreg/widgets/controller.py and adapter.py.

/** The user's choices, as the notebook keeps them. */
export interface Work {
  version: number;
  call: string;
  choices: unknown;
}

export interface View {
  revision: number;
  ack: string;
  inputs: Record<string, unknown>;
  error: string;
  stale: boolean;
  /** The Python that rebuilds this state. */
  call: string;
  /** Null until the user has worked a control. */
  work?: Work | null;
}

export interface Fixed {
  kind: "explorer" | "simulator" | "experiment" | "by_hand" | "live";
  /** The id of the widget's model. */
  model: string;
  /** The cell that made the widget, and its order among those of its kind there. */
  cell: string;
  order: number;
  /** The `call` of the state that the cell's code gives. */
  opening: string;
  /** The work of the cell's previous run in this kernel. */
  earlier?: Work | null;
  /** Only on a saved page: the values of each control that works. */
  grid?: Record<string, unknown[]>;
}

export type Message = Record<string, unknown>;

export interface Receiver {
  viewArrived(): void;
  heard(message: Message, buffers: DataView[]): void;
  /** The kernel is gone for good. */
  lost(): void;
}

/** Where views come from: a kernel, or a page that holds views computed beforehand. */
export interface Transport {
  readonly fixed: Fixed;
  readonly view: View;
  /** Whether silence is known to mean that Python is at work. */
  readonly isWorking: boolean;
  send(message: Message): void;
  /** Returns what stops the listening. */
  listen(receiver: Receiver): () => void;
}
