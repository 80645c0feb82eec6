import { useState } from "preact/hooks";
import { type Choices, plainChoices, Select, Tick } from "./controls";
import type { ExplorerLink, Included } from "./explorerTypes";

const MOST_LISTED = 100;
const FORMS: Choices = [
  ["plain", "as it is"],
  ["log", "log"],
  ["square", "with its square"],
  ["spline", "spline"],
  ["scale", "standardised"],
  ["factor", "as a factor"],
];

interface Props {
  link: ExplorerLink;
  columns: Choices;
}

interface SetProps {
  label: string;
  title?: string;
  chosen: string[];
  choices: Choices;
  onToggle: (name: string, wanted: boolean) => void;
}

/** Several variables, as chips, with a menu that adds one. */
export function Chips({ label, title, chosen, choices, onToggle }: SetProps) {
  return (
    <div class="nbreg-chips">
      <Select
        label={label}
        title={title}
        value=""
        none="add…"
        choices={choices}
        onChange={(name) => name && onToggle(name, true)}
      />
      {chosen.map((name) => (
        <button
          key={name}
          type="button"
          aria-label={`${label}: remove ${name}`}
          onClick={() => onToggle(name, false)}
        >
          {name} ×
        </button>
      ))}
    </div>
  );
}

function Shaping({ link, columns, name, term }: Props & { name: string; term: Included }) {
  const others = columns.filter(([other]) => other !== name && other !== link.view.picks.response);
  return (
    <div class="nbreg-shaping">
      <Select
        label={`Form of ${name}`}
        title="Form"
        value={link.shown(`form:${name}`, term.form)}
        choices={FORMS.filter(([form]) => term.numeric || form === "plain" || form === "factor")}
        onChange={(form) => link.move(`form:${name}`, form, "reshape", name, form)}
      />
      {term.levels.length > 0 && (
        <Select
          label={`Baseline of ${name}`}
          title="Baseline"
          value={link.shown(`base:${name}`, term.levels[0] ?? "")}
          choices={plainChoices(term.levels)}
          onChange={(level) => link.move(`base:${name}`, level, "rebase", name, level)}
        />
      )}
      <Chips
        label={`Interact ${name} with`}
        title="Interact with"
        chosen={term.partners}
        choices={others}
        onToggle={(other, wanted) => link.press("interact", name, other, wanted)}
      />
    </div>
  );
}

export function Response({ link, columns }: Props) {
  const { response, logged } = link.view.picks;
  return (
    <div class="nbreg-response">
      <Select
        label="Response"
        value={link.shown("respond", response)}
        choices={columns}
        onChange={(name) => link.move("respond", name, "respond", name)}
      />
      <Tick
        label="log"
        value={link.shown("logged", logged)}
        onChange={(wanted) => link.move("logged", wanted, "log_response", wanted)}
      />
    </div>
  );
}

export function Predictors({ link, columns }: Props) {
  const [query, setQuery] = useState("");
  const [shaped, setShaped] = useState("");
  const included = new Map(link.view.picks.included);
  const matches = link.fixed.variables.filter(
    ([name, label]) =>
      name !== link.view.picks.response &&
      `${name} ${label}`.toLowerCase().includes(query.trim().toLowerCase()),
  );
  const listed = matches
    .filter(([name], at) => at < MOST_LISTED || included.has(name))
    .slice(0, 2 * MOST_LISTED);
  return (
    <div class="nbreg-predictors">
      <label class="nbreg-field">
        <span>Predictors</span>
        <input
          type="search"
          aria-label="Search predictors"
          placeholder="Search"
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
      </label>
      <ul>
        {listed.map(([name, label]) => {
          const term = included.get(name);
          const remark =
            term &&
            [term.form !== "plain" && term.form, ...term.partners.map((other) => `× ${other}`)]
              .filter(Boolean)
              .join(", ");
          return (
            <li key={name}>
              <label title={label}>
                <input
                  type="checkbox"
                  aria-label={name}
                  checked={link.shown(`include:${name}`, term !== undefined)}
                  onChange={({ currentTarget: { checked } }) =>
                    link.move(`include:${name}`, checked, "include", name, checked)
                  }
                />
                <span>
                  {name} <small>{remark || label}</small>
                </span>
              </label>
              {term && (
                <button
                  type="button"
                  class="nbreg-bare"
                  aria-label={`Shape ${name}`}
                  title="Transform or interact"
                  aria-expanded={shaped === name}
                  onClick={() => setShaped(shaped === name ? "" : name)}
                >
                  {shaped === name ? "close" : "shape"}
                </button>
              )}
              {term && shaped === name && <Shaping link={link} columns={columns} name={name} term={term} />}
            </li>
          );
        })}
        {listed.length < matches.length && (
          <li class="nbreg-note">Search for the other {matches.length - listed.length}.</li>
        )}
        {matches.length === 0 && <li class="nbreg-note">No variable matches.</li>}
      </ul>
    </div>
  );
}
