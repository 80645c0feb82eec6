// The explorer's numbers: the coefficients, the checks and the pinned models.

import type { ExplorerLink, Term } from "./explorerTypes";
import { Message, Table } from "./Table";

interface Props {
  link: ExplorerLink;
}

/** A button that is about to go hands the keyboard to the explorer, so that Ctrl+Z still reaches it. */
export function keepFocus(event: Event) {
  (event.currentTarget as Element).closest<HTMLElement>(".nbreg-desk")?.focus({ preventScroll: true });
}

/** The interval on a scale of its own, with zero in the middle. */
function Bar({ bar }: { bar?: Term[1] }) {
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
  const { table, terms } = link.aside.coefficients ?? link.view.coefficients;
  const byName = new Map(terms);
  const shown = link.shown("focus", link.view.focusMenu.value);
  function choice(name: string) {
    const focus = byName.get(name)?.[0];
    return focus ? { isChosen: focus === shown, choose: () => link.set("focus", focus) } : undefined;
  }
  return (
    <Table
      table={table}
      name="Coefficients"
      last={(name) => <Bar bar={byName.get(name)?.[1]} />}
      choice={choice}
    />
  );
}

/** On large data the checks and the effects follow their view. */
const appraisal = ({ view, aside }: ExplorerLink) =>
  !view.checks && aside.revision === view.revision ? aside : view;

export function Effects({ link }: Props) {
  const { effects } = appraisal(link);
  return effects ? <Table table={effects} name="Average effects" /> : null;
}

export function Checks({ link }: Props) {
  const { checks } = appraisal(link);
  return (
    <ul class="nbreg-checks" aria-label="Checks">
      {checks?.map(({ name, value, meaning, alarming }) => (
        <li key={name} data-check={name} class={alarming ? "nbreg-alarming" : undefined}>
          <b>{name}</b> <span>{value}</span>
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
  const { pins } = link.view;
  if (!pins) return null;
  const unpin = (text: string, at: number) => (
    <button
      type="button"
      aria-label={`Unpin ${text}`}
      title="Unpin"
      onClick={(event) => {
        keepFocus(event);
        link.press("unpin", at);
      }}
    >
      ×
    </button>
  );
  const heading = (text: string, at: number) => (
    <>
      <span title={pins.lines[at]}>{text}</span>
      <button
        type="button"
        aria-label={`Open ${text}`}
        title="Make this the present model"
        onClick={() => link.press("recall", at)}
      >
        Open
      </button>
      {unpin(text, at)}
    </>
  );
  return (
    <div class="nbreg-pins">
      <b>Pinned models</b>
      {pins.table && <Table table={pins.table} name="Pinned models" title={heading} />}
      {pins.unfit.map(([text, reason], at) => (
        <p key={text}>
          <code>{text}</code> can't be fitted. <Message text={reason} /> {unpin(text, pins.lines.length + at)}
        </p>
      ))}
    </div>
  );
}
