// The transport to a running kernel.

import type { AnyModel } from "@anywidget/types";
import { notebookOf } from "./lab";
import type { Fixed, Transport, View } from "./types";

const ENDED = ["starting", "restarting", "autorestarting", "terminating", "dead"];

export function kernelTransport(model: AnyModel): Transport {
  const session = notebookOf(model)?.sessionContext;
  const fixed: Fixed = model.get("_fixed");
  return {
    fixed,
    get view() {
      const keys: string[] = model.get("_view_keys");
      return Object.fromEntries(keys.map((key) => [key, model.get(`_view.${key}`)])) as unknown as View;
    },
    get isWorking() {
      const kernel = session?.session?.kernel;
      return kernel?.status === "busy" && kernel.connectionStatus === "connected";
    },
    send: (message) => model.send(message),
    listen(receiver) {
      const lose = () => receiver.lost();
      const watch = (_: unknown, status: string) => ENDED.includes(status) && lose();
      // marimo announces each key as it sets it, so wait for the rest of the view.
      model.on("change:_view.revision", () => queueMicrotask(() => receiver.viewArrived()));
      model.on("msg:custom", (message, buffers) => receiver.heard(message, buffers));
      session?.statusChanged?.connect(watch);
      session?.kernelChanged?.connect(lose);
      // A model that was read from saved widget state, as in an exported page, never had a kernel.
      Promise.resolve()
        .then(() => model.widget_manager.get_model(fixed.model))
        .then((own) => (own as { comm_live?: boolean }).comm_live === false && lose())
        .catch(() => {}); // a host that won't say is found out by its silence
      return () => {
        session?.statusChanged?.disconnect(watch);
        session?.kernelChanged?.disconnect(lose);
      };
    },
  };
}
