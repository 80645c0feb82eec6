// What surrounds every widget: earlier work on offer, progress, and the lack of a kernel.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { KeeperContext } from "./controls";
import type { Keeper } from "./keeper";
import type { Link } from "./link";
import type { Entry } from "./shelf";

// One output in JupyterLab, Notebook 6, Colab and VS Code.
const OUTPUT = ":is(.jp-OutputArea-child, .output_area, .display_data, .output_container)";
const CONTROLS = "button, input, select, textarea";
const NEEDS_NO_KERNEL = "[data-local], [data-local] *, [readonly]";
const NO_CONTACT = {
  lost: "This widget has no kernel, so its controls are off. Run the cell to use it again.",
  silent: "The controls are off until Python answers. If the kernel is not busy, run the cell again.",
};

interface Props {
  link: Link;
  keeper?: Keeper;
}

function EarlierWork({ link, keeper }: Required<Props>) {
  const [showsAll, setShowsAll] = useState(false);
  const [discarded, setDiscarded] = useState<{ entry: Entry; revision: number }>();
  const { revision } = link.confirmed;
  const offers = keeper.shelf.offers(keeper.call);
  const justDiscarded = discarded?.revision === revision ? discarded.entry : undefined;
  if (!offers.length && !justDiscarded) return null;
  return (
    <ul class="nbreg-earlier" aria-label="Earlier work">
      {offers.slice(0, showsAll ? undefined : 1).map((entry, at) => (
        <li key={entry.call}>
          <b>{at ? "Before that" : "Your earlier work"}</b>
          <code title={entry.call}>{entry.summary || entry.call.replace(/^nbreg\./, "")}</code>
          <button type="button" class="nbreg-main" onClick={() => keeper.restore(entry)}>
            Restore
          </button>
          <button
            type="button"
            onClick={() => {
              keeper.shelf.discard(entry.call);
              setDiscarded({ entry, revision });
            }}
          >
            Discard
          </button>
          {!showsAll && offers.length > 1 && (
            <button type="button" onClick={() => setShowsAll(true)}>
              {offers.length - 1} older
            </button>
          )}
        </li>
      ))}
      {justDiscarded && (
        <li>
          Discarded.
          <button
            type="button"
            onClick={() => {
              keeper.shelf.putBack(justDiscarded);
              setDiscarded(undefined);
            }}
          >
            Keep it after all
          </button>
        </li>
      )}
    </ul>
  );
}

/** Turns off what needs Python, without each component having to know. Returns what turns it on again. */
function turnOff(root: Element): () => void {
  const turnedOff = new Set<HTMLInputElement>();
  function sweep() {
    for (const control of root.querySelectorAll<HTMLInputElement>(CONTROLS)) {
      if (control.matches(NEEDS_NO_KERNEL) || control.disabled) continue;
      control.disabled = true;
      turnedOff.add(control);
    }
  }
  sweep();
  const observer = new MutationObserver(sweep); // a drawer may open
  observer.observe(root, { childList: true, subtree: true });
  return () => {
    observer.disconnect();
    for (const control of turnedOff) control.disabled = false;
  };
}

export function Frame({ link, keeper, children }: Props & { children: ComponentChildren }) {
  const root = useRef<HTMLDivElement>(null);
  const { contact, fixed, aside } = link;
  const isOff = contact !== "live";
  const saved = `.nbreg-${fixed.model}`;
  const savedOutput = `${OUTPUT}:has(${saved}):not(:has(.nbreg))`;

  useLayoutEffect(() => (isOff && root.current ? turnOff(root.current) : undefined), [isOff]);

  return (
    <div
      ref={root}
      class={`nbreg nbreg-${fixed.kind}`}
      data-revision={link.confirmed.revision}
      data-stale={link.view.stale}
      data-pending={link.isPending}
      data-contact={contact}
      aria-busy={link.isBusy}
      onPointerEnter={() => keeper?.pointerIs(true)}
      onPointerLeave={() => keeper?.pointerIs(false)}
    >
      {/* The saved tables, and the figure after them, are for a notebook that is opened without this view. */}
      <style>{`${saved},${savedOutput},${savedOutput}+*{display:none!important}`}</style>
      <div class="nbreg-busy" role="status">
        {link.isBusy && <span>Working… {aside.progress ? `${Math.round(100 * aside.progress)}%` : ""}</span>}
      </div>
      {isOff && (
        <p class="nbreg-error" role="alert">
          {NO_CONTACT[contact]}
        </p>
      )}
      {keeper && !isOff && <EarlierWork link={link} keeper={keeper} />}
      <KeeperContext.Provider value={keeper}>{children}</KeeperContext.Provider>
    </div>
  );
}
