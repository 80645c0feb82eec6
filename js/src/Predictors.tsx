// The response, and the list of predictors with their shapes.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { plainChoices, Tick } from "./controls";
import type { ExplorerLink, Included, Menu } from "./explorerTypes";
import { Chips, type Option, Picker, search } from "./Picker";

const MOST_LISTED = 100;

export interface Props {
  link: ExplorerLink;
  /** Every variable but the response. */
  columns: readonly Option[];
}

/** The props that tie a menu to the action that a choice from it calls for. */
export function acting(link: ExplorerLink, menu: Menu, action: string, ...args: string[]) {
  const key = [action, ...args].join(":");
  return {
    value: link.shown(key, menu.value),
    choices: menu.choices,
    onChange: (chosen: string) => link.move(key, chosen, action, ...args, chosen),
  };
}

/** The props that tie a menu to the input that it sets. */
export function setting(link: ExplorerLink, menu: Menu, name: string) {
  return {
    value: link.shown(name, menu.value),
    choices: menu.choices,
    onChange: (chosen: string) => link.set(name, chosen),
  };
}

export function Response({ link, columns }: Props) {
  const { picks, familyMenu } = link.view;
  return (
    <div class="nbreg-response">
      <Picker
        label="Response"
        value={link.shown("respond", picks.response)}
        choices={columns}
        onChange={(name) => link.move("respond", name, "respond", name)}
      />
      {picks.canLog && (
        <Tick
          label="log"
          value={link.shown("logged", picks.logged)}
          onChange={(wanted) => link.move("logged", wanted, "log_response", wanted)}
        />
      )}
      {familyMenu && <Picker label="Model" {...setting(link, familyMenu, "family")} />}
    </div>
  );
}

function Shaping({ link, columns, name, term, form }: Props & { name: string; term: Included; form: Menu }) {
  const baseline = { value: term.levels[0] ?? "", choices: plainChoices(term.levels) } as Menu;
  return (
    <div class="nbreg-shaping">
      <Picker label={`Form of ${name}`} title="Form" {...acting(link, form, "reshape", name)} />
      {term.levels.length > 0 && (
        <Picker label={`Baseline of ${name}`} title="Baseline" {...acting(link, baseline, "rebase", name)} />
      )}
      <Chips
        label={`Interact ${name} with`}
        title="Interact with"
        chosen={term.partners}
        choices={columns.filter(([other]) => other !== name)}
        onToggle={(other, wanted) => link.press("interact", name, other, wanted)}
      />
    </div>
  );
}

export function inclusion(link: ExplorerLink, name: string, isIncluded: boolean) {
  return {
    checked: link.shown(`include:${name}`, isIncluded),
    toggle: (wanted: boolean) => link.move(`include:${name}`, wanted, "include", name, wanted),
  };
}

export function Predictors({ link, columns }: Props) {
  const [query, setQuery] = useState("");
  const [shaped, setShaped] = useState("");
  const [pointed, setPointed] = useState("");
  const holder = useRef<HTMLDivElement>(null);
  const included = new Map(link.view.picks.included);
  const roles = new Map(link.view.picks.roles);
  const costs = new Map(link.view.costs);
  const labels = new Map(link.fixed.variables);
  const matches = search(columns, query);
  const listed = matches
    .filter(([name], at) => at < MOST_LISTED || included.has(name))
    .slice(0, 2 * MOST_LISTED);

  useLayoutEffect(() => {
    const list = holder.current?.querySelector("ul") as HTMLElement;
    const first = list.querySelector("li:has(input:checked)");
    // A notebook builds an output before it has a place on the page, and so a size.
    const observer = new ResizeObserver(() => {
      if (!list.clientHeight) return;
      observer.disconnect();
      const [row, frame] = [first?.getBoundingClientRect(), list.getBoundingClientRect()];
      if (row && row.bottom > frame.bottom) list.scrollTop = row.top - frame.top - row.height;
    });
    observer.observe(list);
    return () => observer.disconnect();
  }, []);

  const likely = pointed || (query && listed[0]?.[0]);
  useEffect(
    () => (likely ? link.foresee("include", likely, !included.has(likely)) : undefined),
    [likely, link.confirmed],
  );

  /** The arrows walk the list, so that Tab need stop only at the ticked variables. */
  function walk(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    const stops = [...(holder.current?.querySelectorAll<HTMLElement>("label input") ?? [])];
    stops[stops.indexOf(event.currentTarget as HTMLElement) + step]?.focus();
    event.preventDefault();
  }

  function item([name]: Option, at: number) {
    const term = included.get(name);
    const { checked, toggle } = inclusion(link, name, term !== undefined);
    const label = labels.get(name);
    return (
      <li key={name}>
        <label
          title={label ? `${name}: ${label}` : name}
          onPointerEnter={() => setPointed(name)}
          onPointerLeave={() => setPointed("")}
          onFocusIn={() => setPointed(name)}
          onFocusOut={() => setPointed((was) => (was === name ? "" : was))}
        >
          <input
            type="checkbox"
            aria-label={name}
            tabIndex={term || at === 0 ? 0 : -1}
            checked={checked}
            onChange={(event) => toggle(event.currentTarget.checked)}
            onKeyDown={(event) => (event.key === "Enter" ? toggle(!checked) : walk(event))}
          />
          <span>{name}</span>
          {costs.has(name) && <em>{costs.get(name)}</em>}
          <small>{term?.remark || roles.get(name) || label}</small>
        </label>
        {term?.form && (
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
        {term?.form && shaped === name && (
          <Shaping link={link} columns={columns} name={name} term={term} form={term.form} />
        )}
      </li>
    );
  }

  return (
    <div class="nbreg-predictors" ref={holder}>
      <label class="nbreg-field">
        <span>Predictors</span>
        <input
          type="search"
          aria-label="Search predictors"
          placeholder="Search, or ↓ to browse"
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
          onKeyDown={(event) => {
            const best = query && listed[0]?.[0];
            if (event.key !== "Enter" || !best) return walk(event);
            const { checked, toggle } = inclusion(link, best, included.has(best));
            toggle(!checked);
            event.currentTarget.select(); // ready for the next name
          }}
        />
      </label>
      <ul>
        {listed.map(item)}
        {listed.length < matches.length && (
          <li class="nbreg-note">Search for the other {matches.length - listed.length}.</li>
        )}
        {matches.length === 0 && <li class="nbreg-note">No variable matches.</li>}
      </ul>
    </div>
  );
}
