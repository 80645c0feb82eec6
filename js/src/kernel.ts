// The transport to a running kernel.

import type { AnyModel } from "@anywidget/types";
import type { Transport } from "./types";

export function kernelTransport(model: AnyModel): Transport {
  return {
    fixed: model.get("_fixed"),
    get view() {
      return model.get("view");
    },
    send: (message) => model.send(message),
    listen(onView, onAside) {
      model.on("change:view", onView);
      model.on("msg:custom", onAside);
    },
  };
}
