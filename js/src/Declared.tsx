// The controls that a script has declared: see nbreg/teach/live/controls.py.

import { plainChoices, Select, Settled, Slider, Tick, trait, useHeld } from "./controls";
import type { Link } from "./link";

interface Named {
  name: string;
  label: string;
}

export type Declared = Named &
  (
    | { kind: "slider"; min: number; max: number; step: number }
    | { kind: "checkbox" }
    | { kind: "choice" | "variables"; options: string[] }
  );

/** On a page, only the ticks that lead to a view are offered. */
function Columns({ link, name, label, options }: Named & { link: Link; options: string[] }) {
  const chosen = link.get<string[]>(name);
  const held = useHeld<string[]>(link, name)?.map(String);
  if (held && held.length < 2) return <Settled title={label} text={chosen.join(", ") || "none"} />;
  const tick = (column: string) => {
    const isOn = chosen.includes(column);
    const next = options.filter((each) => (each === column ? !isOn : chosen.includes(each)));
    if (held && !held.includes(String(next))) return isOn && <span key={column}>{column}</span>;
    return (
      <label key={column} class="nbreg-tick">
        <input type="checkbox" data-slider={name} checked={isOn} onChange={() => link.set(name, next)} />
        {column}
      </label>
    );
  };
  return (
    <fieldset class="nbreg-ticks">
      <legend>{label}</legend>
      {options.map(tick)}
    </fieldset>
  );
}

export function Controls({ link, controls }: { link: Link; controls: Declared[] }) {
  const one = (control: Declared) => {
    const tied = <T,>() => trait<T>(link, control.name);
    if (control.kind === "slider") return <Slider {...control} {...tied<number>()} />;
    if (control.kind === "checkbox") return <Tick {...control} {...tied<boolean>()} />;
    if (control.kind === "variables") return <Columns {...control} link={link} />;
    return <Select {...control} {...tied<string>()} choices={plainChoices(control.options)} />;
  };
  return <>{controls.map(one)}</>;
}
