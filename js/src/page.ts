// The transport of a page with no kernel: see nbreg/widgets/paging/.

import type { Fixed, Receiver, Transport, View } from "./types";

type Position = Record<string, unknown>;

export interface Contents {
  fixed: Fixed & { grid: Record<string, unknown[]> };
  names: string[];
  start: Position;
  /** The number of the view at each combination, with the last of `names` running fastest. */
  places: number[];
  view(at: number): View;
}

const bytes = (base64: string) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

/** A view is put together from its shared parts only when it is shown. */
export async function unpacked(packed: string): Promise<Contents> {
  const stream = new Blob([bytes(packed)]).stream().pipeThrough(new DecompressionStream("gzip"));
  const [first = "", second = "", ...parts] = (await new Response(stream).text()).split("\n");
  const contents = JSON.parse(first);
  const arrays = JSON.parse(second);
  const whole = (text = ""): View =>
    JSON.parse(text, (key, value) => {
      if (key === "inputs") return value;
      if (value?.$ >= 0) return new DataView(bytes(arrays[value.$]).buffer);
      return value?.["#"] >= 0 ? whole(parts[value["#"]]) : value;
    });
  return { ...contents, view: (at) => whole(JSON.stringify(contents.views[at])) };
}

/** The same for a list of columns in any order. */
const spelt = (value: unknown) => JSON.stringify([value].flat().sort());

export function pageTransport({ fixed, names, start, places, view }: Contents): Transport {
  const position = { ...start };
  const values = (name: string) => fixed.grid[name] ?? [];
  const indexOf = (name: string, value: unknown) => values(name).map(spelt).indexOf(spelt(value));
  let receiver: Receiver | undefined;
  let ack = "";
  let revision = 1;
  return {
    fixed,
    isWorking: false,
    get view() {
      const place = names.reduce((at, name) => at * values(name).length + indexOf(name, position[name]), 0);
      const held = view(places[place] as number);
      return { ...held, inputs: { ...held.inputs, ...position }, ack, revision };
    },
    send(message) {
      if (!message.actions) return;
      for (const [action, [moved]] of message.actions as [string, [Position]][]) {
        const seeds = values("seed");
        if (action === "resample") position.seed = seeds[indexOf("seed", position.seed) + 1] ?? seeds[0];
        for (const [name, value] of Object.entries(action === "set" ? moved : {})) {
          if (indexOf(name, value) >= 0) position[name] = value;
        }
      }
      ack = message.id as string;
      revision++;
      queueMicrotask(() => receiver?.viewArrived());
    },
    listen(listener) {
      receiver = listener;
      return () => {};
    },
  };
}
