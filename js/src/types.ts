// What every widget sends: see nbreg/widgets/controller.py and adapter.py.

export interface View {
  revision: number;
  ack: string;
  inputs: Record<string, unknown>;
  error: string;
  stale: boolean;
  /** The Python that rebuilds this state. */
  call: string;
}

export interface Fixed {
  kind: "explorer" | "simulator" | "experiment" | "by_hand";
  twin: string;
}

export type Message = Record<string, unknown>;

/** Where views come from: a kernel, or a page that holds views computed beforehand. */
export interface Transport {
  readonly fixed: Fixed;
  readonly view: View;
  send(message: Message): void;
  listen(onView: () => void, onAside: (aside: Message) => void): void;
}
