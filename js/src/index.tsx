import type { AnyWidget } from "@anywidget/types";
import { render } from "preact";
import "./base.css";
import { ByHand } from "./ByHand";
import { Experiment } from "./Experiment";
import { Explorer } from "./Explorer";
import { Frame } from "./Frame";
import { Keeper } from "./keeper";
import { kernelTransport } from "./kernel";
import { keepKeys } from "./keys";
import { LiveCell } from "./LiveCell";
import { notebookOf } from "./lab";
import { Link } from "./link";
import { pageTransport, unpacked } from "./page";
import { Simulator } from "./Simulator";

const VIEWS = {
  explorer: Explorer,
  simulator: Simulator,
  experiment: Experiment,
  by_hand: ByHand,
  live: LiveCell,
};

/** Draws the widget in `el` from now on, and returns what stops that. */
function mount(el: HTMLElement, link: Link, keeper?: Keeper): () => void {
  const Chosen = VIEWS[link.fixed.kind];
  const draw = () =>
    render(
      <Frame link={link} keeper={keeper}>
        <Chosen link={link as never} />
      </Frame>,
      el,
    );
  const unsubscribe = link.subscribe(draw);
  draw();
  return () => {
    unsubscribe();
    render(null, el);
  };
}

// On a page that `save_html` wrote, the views stand where the widget goes.
for (const packed of document.querySelectorAll('script[type="application/x-nbreg-views"]')) {
  const el = document.createElement("div");
  packed.replaceWith(el);
  unpacked(packed.textContent ?? "").then((contents) => mount(el, new Link(pageTransport(contents))));
}

const widget: AnyWidget = () => {
  let link: Link;
  let keeper: Keeper;
  return {
    initialize({ model }) {
      link = new Link(kernelTransport(model));
      keeper = new Keeper(link, notebookOf(model));
      return () => {
        keeper.dispose();
        link.dispose();
      };
    },
    render({ el }) {
      keepKeys(el);
      return mount(el, link, keeper);
    },
  };
};

export default widget;
