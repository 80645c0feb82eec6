import { useState } from "preact/hooks";
import { Keep, Mistake, plainChoices, Select, trait } from "./controls";
import { Controls } from "./Declared";
import type { ExperimentLink } from "./experimentTypes";
import { NewSample, Samples, Study } from "./Study";

/** What is typed runs on Ctrl+Enter, Ctrl+S, Run and leaving the box, so no edit is left behind. */
function Script({ link }: { link: ExperimentLink }) {
  const [draft, setDraft] = useState<string | null>(null);
  const script = link.get("script");
  const text = draft ?? script;
  const lines = text.split("\n");
  const mistaken = text === script ? link.view.mistakeLine : null;
  function commit() {
    if (text !== script) link.set("script", text);
    setDraft(null);
  }
  /** A script that failed may run as it is, once the notebook has what it lacked. */
  function run() {
    if (text === script && link.view.stale) link.press("rerun");
    commit();
  }
  return (
    <>
      <div class="nbreg-script">
        <div aria-hidden="true">
          {lines.map((line, at) => (
            <p key={at} data-line={at + 1} class={at + 1 === mistaken ? "nbreg-mistaken" : undefined}>
              {line}{" "}
            </p>
          ))}
        </div>
        <textarea
          aria-label="Script"
          spellcheck={false}
          autocomplete="off"
          value={text}
          onInput={(event) => setDraft(event.currentTarget.value)}
          onBlur={commit}
          onKeyDown={(event) => {
            if (event.key === "s" && (event.ctrlKey || event.metaKey)) commit();
            if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey || event.shiftKey)) return;
            event.preventDefault();
            run();
          }}
        />
      </div>
      <Mistake link={link} />
      <div class="nbreg-study-foot">
        <button
          type="button"
          aria-disabled={text === script && !link.view.stale}
          title="Ctrl+Enter"
          onClick={run}
        >
          Run script
        </button>
        <NewSample link={link} />
        <Samples link={link} />
        <Keep link={link} />
      </div>
    </>
  );
}

/** On a saved page the script can only be read. */
function Listing({ link }: { link: ExperimentLink }) {
  const script = link.get("script");
  return (
    <>
      {script && <pre class="nbreg-listing">{script}</pre>}
      <div class="nbreg-study-foot">
        <NewSample link={link} />
        <Samples link={link} />
      </div>
    </>
  );
}

export function Experiment({ link }: { link: ExperimentLink }) {
  const { title, controls, term, terms, stale } = link.view;
  return (
    <>
      <Study link={link}>
        {title && <p class="nbreg-study-title">{title}</p>}
        <Controls link={link} controls={controls} />
        {terms.length > 1 && (
          <Select
            label="Term"
            choices={plainChoices(terms)}
            {...trait(link, "term")}
            value={link.get("term") || term}
          />
        )}
        {stale && <p class="nbreg-error">These results are out of date. The reason is under the script.</p>}
      </Study>
      {link.fixed.grid ? <Listing link={link} /> : <Script link={link} />}
    </>
  );
}
