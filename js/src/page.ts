// The transport of a page that `save_html` wrote: see nbreg/widgets/web_page.py.

import type { Fixed, Receiver, Transport, View } from "./types";
import { decoded } from "./wire";

type Positions = Record<string, number>;

export interface Contents {
  fixed: Fixed & { grid: Record<string, number[]> };
  start: Positions;
  /** One for each combination of positions, with the last slider running fastest. */
  views: View[];
}

const bytes = (base64: string) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

export async function unpacked(packed: string): Promise<Contents> {
  const stream = new Blob([bytes(packed)]).stream().pipeThrough(new DecompressionStream("gzip"));
  const [text = "", arrays = ""] = (await new Response(stream).text()).split("\n");
  return decoded(
    text,
    JSON.parse(arrays).map((array: string) => new DataView(bytes(array).buffer)),
  );
}

export function pageTransport({ fixed, start, views }: Contents): Transport {
  const wanted = { ...start };
  let receiver: Receiver | undefined;
  let ack = "";
  let revision = 1;
  return {
    fixed,
    isWorking: false,
    get view() {
      let at = 0;
      for (const [slider, positions] of Object.entries(fixed.grid)) {
        const gaps = positions.map((position) => Math.abs(position - (wanted[slider] ?? 0)));
        at = at * positions.length + gaps.indexOf(Math.min(...gaps));
      }
      return { ...(views[at] as View), ack, revision };
    },
    send(message) {
      if (!message.actions) return;
      for (const [name, [moved]] of message.actions as [string, [Positions]][]) {
        if (name === "set") Object.assign(wanted, moved);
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
