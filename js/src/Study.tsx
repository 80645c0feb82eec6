// The view that the simulator and the experiments share: controls and results beside the plots.

import type { ComponentChildren } from "preact";
import { Select, trait } from "./controls";
import type { Card, StudyLink } from "./experimentTypes";
import { Plot } from "./Plot";
import { Message } from "./Table";
import "./experiment.css";

const AROUND_PLOTS = 330; // of the window's height: the notebook's bars, and the plots' titles and captions
const BETWEEN_ROWS = 68;
const SIGNS = { holds: "✓", fails: "✗", conservative: "△", unknown: "" };

export function Samples({ link }: { link: StudyLink }) {
  return (
    <Select
      label="Samples"
      choices={link.fixed.reps}
      value={String(link.get("reps"))}
      onChange={(reps) => link.set("reps", Number(reps))}
    />
  );
}

const smallResults = (link: StudyLink) =>
  link.fixed.results.filter(([result]) => result !== link.get("result") && result !== "mean");

/** The chosen result is the large figure, and the others stand beneath the verdict. */
function Estimator({ link, card }: { link: StudyLink; card: Card }) {
  const chosen = link.get("result");
  return (
    <tr data-standing={card.standing} style={{ borderLeftColor: card.colour }}>
      <th scope="row">
        <b>{card.label}</b>
        <span>{card.verdict}</span>
      </th>
      {smallResults(link).map(([result, label]) => (
        <td key={result} data-label={label}>
          {card.figures[result]}
        </td>
      ))}
      <td
        class="nbreg-large-figure"
        data-label={link.fixed.results.find(([result]) => result === chosen)?.[1]}
      >
        {chosen === "coverage" && <small>{SIGNS[card.standing]}</small>}
        {card.figures[chosen]}
      </td>
      {card.failures && (
        <td class="nbreg-failures">
          <Message text={card.failures} />
        </td>
      )}
    </tr>
  );
}

function Plots({ link, extras }: { link: StudyLink; extras: ComponentChildren[] }) {
  const { plots, cards, isSwept } = link.view;
  const intervals = trait(link, "intervals");
  const whose = (
    <Select
      label="Intervals of"
      choices={cards.map(({ name, label }) => [name, label])}
      {...intervals}
      value={(cards.find(({ name }) => name === intervals.value) ?? cards[0])?.name ?? ""}
    />
  );
  // Two rows of plots take the height that the window has.
  const height = Math.max(170, Math.min(280, (innerHeight - AROUND_PLOTS) / 2));
  const takesBothRows = (at: number) => at === 0 && plots.length % 2 === 1 && innerWidth > 600;
  return (
    <div class="nbreg-study-plots">
      {plots.map((scene, at) => (
        <Plot key={at} scene={scene} height={takesBothRows(at) ? 2 * height + BETWEEN_ROWS : height}>
          {!isSwept && (at === plots.length - 1 ? whose : extras[at])}
        </Plot>
      ))}
    </div>
  );
}

/** `children` are the controls. `extras` are each plot's own. */
export function Study({
  link,
  extras = [],
  children,
}: {
  link: StudyLink;
  extras?: ComponentChildren[];
  children: ComponentChildren;
}) {
  const { controls, cards, reading, notes } = link.view;
  const sliders = controls.filter(({ kind }) => kind === "slider");
  return (
    <div class="nbreg-study">
      <div class="nbreg-study-side">
        <div class="nbreg-study-controls">{children}</div>
        <div class="nbreg-results" data-table="Repeated samples">
          <div class="nbreg-study-menus">
            <Select label="Result" title="" choices={link.fixed.results} {...trait(link, "result")} />
            <Select
              label="View"
              title=""
              none="at these settings"
              choices={sliders.map(({ name, label }) => [name, `along: ${label}`])}
              {...trait(link, "along")}
            />
          </div>
          <table class="nbreg-cards" aria-label="Repeated samples">
            <tbody>
              {cards.map((card) => (
                <Estimator key={card.name} link={link} card={card} />
              ))}
            </tbody>
          </table>
        </div>
      </div>
      <div class="nbreg-results">
        <Plots link={link} extras={extras} />
        <p class="nbreg-reading" aria-live="polite">
          {(reading || notes.length > 0) && <Message text={[reading, ...notes].join(" ")} />}
        </p>
      </div>
    </div>
  );
}

export function NewSample({ link }: { link: StudyLink }) {
  const { grid } = link.fixed;
  if (grid && (!grid.seed || link.view.isSwept)) return null;
  return (
    <button type="button" onClick={() => link.press("resample")}>
      New sample
    </button>
  );
}
