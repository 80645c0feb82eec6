// The explorer's numbers: the coefficients, the checks and the pinned models.

import type { ExplorerLink, RowExtra } from "./explorerTypes";
import { Table } from "./Table";

interface Props {
  link: ExplorerLink;
}

/** The interval on a scale of its own, with zero in the middle. */
function Bar({ bar }: { bar?: RowExtra[1] }) {
  if (!bar) return null;
  const [lower, estimate, upper] = bar.map((share) => 45 + 40 * share) as [number, number, number];
  return (
    <svg
      class={lower > 45 || upper < 45 ? "nbreg-bar nbreg-clear" : "nbreg-bar"}
      width={90}
      height={14}
      aria-hidden="true"
    >
      <path d="M45,0V14" stroke-width={1} />
      <path d={`M${lower},7H${upper}`} stroke-width={2.5} />
      <circle cx={estimate} cy={7} r={3.5} />
    </svg>
  );
}

export function Coefficients({ link }: Props) {
  const extras = new Map(link.view.extras);
  const focusOf = (label: string) => extras.get(label)?.[0];
  return (
    <Table
      table={link.view.table}
      name="Coefficients"
      label={(text) =>
        focusOf(text) ? (
          <button type="button" class="nbreg-bare" title="Plot against this variable">
            {text}
          </button>
        ) : (
          text
        )
      }
      last={(label) => <Bar bar={extras.get(label)?.[1]} />}
      isChosen={(label) => !!focusOf(label) && focusOf(label) === link.get("focus")}
      onChoose={(label) => focusOf(label) && link.set("focus", focusOf(label))}
    />
  );
}

export function Checks({ link }: Props) {
  const checks =
    link.view.checks ?? (link.aside.revision === link.view.revision ? link.aside.checks : undefined);
  return (
    <ul class="nbreg-checks" aria-label="Checks">
      {checks?.map(({ name, value, meaning, alarming, reason }) => (
        <li key={name} data-check={name} class={alarming ? "nbreg-alarming" : undefined} title={reason}>
          <b>{name}</b> {value}
          <br />
          {meaning}
        </li>
      )) ?? (
        <li>
          <b>Checks</b>
          <br />
          running…
        </li>
      )}
    </ul>
  );
}

export function Pins({ link }: Props) {
  const { pinned, pinnedLines } = link.view;
  if (!pinned) return null;
  return (
    <div class="nbreg-pins">
      <b>Pinned models</b>
      <Table
        table={pinned}
        name="Pinned models"
        title={(text, at) => (
          <button
            type="button"
            class="nbreg-bare"
            aria-label={`Unpin ${text}`}
            title={pinnedLines[at]}
            onClick={() => link.press("unpin", at)}
          >
            {text} ×
          </button>
        )}
      />
    </div>
  );
}
