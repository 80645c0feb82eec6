import type { AnyWidget } from "@anywidget/types";
import { render } from "preact";
import "./base.css";
import { ByHand } from "./ByHand";
import { Experiment } from "./Experiment";
import { Explorer } from "./Explorer";
import { kernelTransport } from "./kernel";
import { Link } from "./link";
import { Simulator } from "./Simulator";

const VIEWS = { explorer: Explorer, simulator: Simulator, experiment: Experiment, by_hand: ByHand };

/** Typing must not trigger the notebook's shortcuts, but saving must still work. */
function keepKeys(event: KeyboardEvent) {
  if (!((event.ctrlKey || event.metaKey) && event.key === "s")) event.stopPropagation();
}

function App({ link }: { link: Link }) {
  const Chosen = VIEWS[link.fixed.kind];
  const { revision, stale } = link.view;
  return (
    <div
      class={`nbreg nbreg-${link.fixed.kind}`}
      data-revision={revision}
      data-stale={stale}
      data-pending={link.isPending}
      aria-busy={link.isBusy}
    >
      {/* The static twin is for a notebook that is opened without this view. */}
      <style>{`.${link.fixed.twin}{display:none}`}</style>
      <div class="nbreg-busy" role="status">
        {link.isBusy && (
          <span>Working… {link.aside.progress && `${Math.round(100 * link.aside.progress)}%`}</span>
        )}
      </div>
      <Chosen link={link as never} />
    </div>
  );
}

const widget: AnyWidget = () => {
  let link: Link;
  return {
    initialize({ model }) {
      link = new Link(kernelTransport(model));
      return () => link.dispose();
    },
    render({ el }) {
      const draw = () => render(<App link={link} />, el);
      const unsubscribe = link.subscribe(draw);
      el.addEventListener("keydown", keepKeys);
      draw();
      return () => {
        unsubscribe();
        render(null, el);
      };
    },
  };
};

export default widget;
