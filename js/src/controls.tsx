import { type ComponentChildren, createContext } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Keeper } from "./keeper";
import type { Link } from "./link";
import { Message } from "./Table";
import type { View } from "./types";

export type Choices = readonly (readonly [value: string, label: string])[];

/** A saved page has no keeper. */
export const KeeperContext = createContext<Keeper | undefined>(undefined);

const rounded = (value: number) => Number(value.toPrecision(10));

export const plainChoices = (names: string[]): Choices => names.map((name) => [name, name]);

interface Control<T> {
  label: string;
  value: T;
  onChange: (value: T) => void;
}

/** A value that is not among the choices, such as a typed one, is offered too. `title` is the visible label. */
export function Select({
  label,
  title = label,
  value,
  choices,
  none,
  onChange,
}: Control<string> & { title?: string; choices: Choices; none?: string }) {
  const options = useMemo(
    () =>
      choices.map(([choice, text]) => (
        <option key={choice} value={choice}>
          {text}
        </option>
      )),
    [choices],
  );
  const isKnown = (value === "" && none !== undefined) || choices.some(([choice]) => choice === value);
  return (
    <label class="nbreg-field">
      {title && <span>{title}</span>}
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {none !== undefined && <option value="">{none}</option>}
        {!isKnown && <option value={value}>{value}</option>}
        {options}
      </select>
    </label>
  );
}

/** What is typed counts on Enter or on leaving the box. Escape takes it back. */
export function TextBox({
  label,
  title = label,
  value,
  hint,
  onChange,
}: Control<string> & { title?: string; hint?: string }) {
  const [draft, setDraft] = useState<string | null>(null);
  useLayoutEffect(() => setDraft(null), [value]);
  function commit(typed: string) {
    setDraft(null);
    if (typed !== value) onChange(typed);
  }
  return (
    <label class="nbreg-field nbreg-text">
      {title && <span>{title}</span>}
      <input
        type="text"
        aria-label={label}
        value={draft ?? value}
        placeholder={hint}
        spellcheck={false}
        autocomplete="off"
        onInput={(event) => setDraft(event.currentTarget.value)}
        onBlur={(event) => draft !== null && commit(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter") commit(event.currentTarget.value);
          if (event.key === "Escape") setDraft(null);
          // While there is a draft, undo and redo are the box's own.
          if (draft !== null && (event.ctrlKey || event.metaKey) && /^[zy]$/i.test(event.key))
            event.stopPropagation();
        }}
      />
    </label>
  );
}

export function Tick({ label, value, onChange }: Control<boolean>) {
  return (
    <label class="nbreg-tick">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

/** `link` and `name`, which `trait` supplies, let the slider be drawn from views computed beforehand. */
export function Slider({
  label,
  value,
  onChange,
  link,
  name = "",
  ...range
}: Control<number> & { min: number; max: number; step: number; link?: Link; name?: string }) {
  const grid = link?.fixed.grid?.[name];
  const [first = 0, second = first + 1] = grid ?? [];
  const { min, max, step } = grid
    ? { min: first, max: grid.at(-1) ?? first, step: rounded(second - first) }
    : range;
  const point = () => link?.point(name);
  const leave = ({ currentTarget }: Event) => {
    if (!(currentTarget as Element).matches(":hover, :focus")) link?.point(undefined);
  };
  return (
    <label class="nbreg-field nbreg-slider">
      <span>
        {label} <b>{Number(value.toPrecision(6))}</b>
      </span>
      <input
        type="range"
        aria-label={label}
        data-slider={name}
        min={Math.min(min, value)}
        max={Math.max(max, value)}
        step={step}
        value={value}
        onPointerEnter={point}
        onPointerDown={point}
        onFocus={point}
        onPointerLeave={leave}
        onBlur={leave}
        onInput={(event) => onChange(event.currentTarget.valueAsNumber)}
        onChange={() => link?.flush()}
      />
    </label>
  );
}

/** The props that tie a control to a trait. */
export function trait<T = string>(link: Link<View>, name: string) {
  return { link, name, value: link.get<T>(name), onChange: (value: T) => link.set(name, value) };
}

/** Its contents are built only while it is open. */
export function Drawer({
  title,
  isOpen,
  children,
}: {
  title: string;
  isOpen?: boolean;
  children: () => ComponentChildren;
}) {
  const [opened, setOpened] = useState(isOpen ?? false);
  return (
    <div class="nbreg-drawer">
      <button
        type="button"
        class="nbreg-bare"
        data-local
        aria-expanded={opened}
        onClick={() => setOpened(!opened)}
      >
        <span aria-hidden="true">{opened ? "▾" : "▸"}</span> {title}
      </button>
      {opened && <div class="nbreg-fields">{children()}</div>}
    </div>
  );
}

/** Whether the page was allowed to write to the clipboard. */
async function copied(text: string, kinds = ["text/plain"]): Promise<boolean> {
  try {
    const blobs = kinds.map((type) => [type, new Blob([text], { type })]);
    await navigator.clipboard.write([new ClipboardItem(Object.fromEntries(blobs))]);
    return true;
  } catch {
    return false;
  }
}

/** Where the page may not write to the clipboard, the text is selected for the user to copy. */
export function Code({ text, isHtml }: { text: string; isHtml?: boolean }) {
  const area = useRef<HTMLTextAreaElement>(null);
  const [outcome, setOutcome] = useState<[text: string, label: string]>(["", ""]);
  async function copy() {
    const isCopied = await copied(text, isHtml ? ["text/html", "text/plain"] : undefined);
    if (!isCopied) area.current?.select();
    setOutcome([text, isCopied ? "Copied" : "Press Ctrl+C"]);
  }
  return (
    <>
      <textarea
        ref={area}
        aria-label="Code"
        readOnly
        rows={Math.min(6, text.split("\n").length + (text.length > 90 ? 1 : 0))}
        value={text}
      />
      <button type="button" data-local onClick={copy}>
        {outcome[0] === text ? outcome[1] : "Copy"}
      </button>
    </>
  );
}

const KEPT = {
  same: "The cell now rebuilds this state.",
  new: "This cell's code can't be rewritten safely, so the call is in a new cell below.",
  copied: "The call is on the clipboard. Paste it into a cell.",
  shown: "Copy this into a cell:",
};

/** Writes the call that rebuilds the present state into the cell, or copies it where the host can't. */
export function Keep({ link }: { link: Link<View> }) {
  const keeper = useContext(KeeperContext);
  const [kept, setKept] = useState<{ call: string; how: keyof typeof KEPT }>();
  if (!keeper) return null;
  const code = (call: string) => `import nbreg\n${call}`;
  async function keep() {
    const written = keeper?.cell && link.contact === "live" ? await keeper.keep() : undefined;
    const { call } = link.confirmed;
    setKept({ call, how: written ?? ((await copied(code(call))) ? "copied" : "shown") });
  }
  return (
    <>
      <button
        type="button"
        data-local
        title="Write the call that rebuilds all of this into the cell"
        onClick={keep}
      >
        Keep in cell
      </button>
      {kept?.call === link.confirmed.call && (
        <div class="nbreg-note nbreg-kept" role="status">
          {KEPT[kept.how]}
          {kept.how === "shown" && <pre>{code(kept.call)}</pre>}
        </div>
      )}
    </>
  );
}

export function CodeBar({ link }: { link: Link<View> }) {
  return (
    <div class="nbreg-code">
      <Code text={link.view.call} />
      <Keep link={link} />
    </div>
  );
}

export function Mistake({ link }: { link: Link<View> }) {
  if (!link.view.stale) return null;
  const [message = "", ...excerpt] = link.error.split("\n");
  return (
    <div class="nbreg-error" role="alert">
      <Message text={message} /> <i>The results shown are from before this change.</i>
      {excerpt.length > 0 && <pre>{excerpt.join("\n")}</pre>}
    </div>
  );
}
