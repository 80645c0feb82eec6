import { type ComponentChildren, createContext } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { SavePage } from "./download";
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
  /** `trait` supplies these. They say which of its views a page holds, or Python computes ahead. */
  link?: Link;
  name?: string;
}

/** On a page, the values of a control that work. In a notebook, all do. */
export const useHeld = <T,>(link?: Link, name = "") =>
  useContext(KeeperContext) ? undefined : ((link?.fixed.grid?.[name] ?? []) as T[]);

/** What a page shows of a control that has no other position there. */
export function Settled({ title, text }: { title: string; text: unknown }) {
  return (
    <div class="nbreg-field">
      {title && <span>{title}</span>}
      {text as string}
    </div>
  );
}

/** A value that is not among the choices, such as a typed one, is offered too. `title` is the visible label. */
export function Select({
  label,
  title = label,
  value,
  choices,
  none,
  onChange,
  link,
  name,
}: Control<string> & { title?: string; choices: Choices; none?: string }) {
  const held = useHeld<string>(link, name);
  const works = (choice: string) => !held || held.includes(choice);
  const options = useMemo(
    () =>
      choices
        .filter(([choice]) => works(choice))
        .map(([choice, text]) => (
          <option key={choice} value={choice}>
            {text}
          </option>
        )),
    [choices],
  );
  const known = value === "" && none !== undefined ? none : choices.find(([choice]) => choice === value)?.[1];
  if (held && held.length < 2) return <Settled title={title} text={known ?? value} />;
  return (
    <label class="nbreg-field">
      {title && <span>{title}</span>}
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {none !== undefined && works("") && <option value="">{none}</option>}
        {known === undefined && <option value={value}>{value}</option>}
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
  if (useHeld()) return <Settled title={title} text={value} />;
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

export function Tick({ label, value, onChange, link, name }: Control<boolean>) {
  const held = useHeld(link, name);
  if (held && held.length < 2) return <Settled title={label} text={value ? "yes" : "no"} />;
  return (
    <label class="nbreg-tick">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

/** On a page its positions may be uneven, so there it counts them. */
export function Slider({
  label,
  value,
  onChange,
  link,
  name = "",
  ...range
}: Control<number> & { min: number; max: number; step: number }) {
  const held = useHeld<number>(link, name);
  const text = Number(value.toPrecision(6));
  if (held && held.length < 2) return <Settled title={label} text={text} />;
  const [first = 0, second = 0] = held ?? [];
  const stride = rounded(second - first);
  const counted = held?.some((each, at) => rounded(first + at * stride) !== rounded(each)) ? held : undefined;
  const shown = counted ? counted.indexOf(value) : value;
  const stops = counted
    ? { min: 0, max: counted.length - 1, step: 1 }
    : { min: first, max: held?.at(-1) ?? 0, step: stride };
  const { min, max, step } = held ? stops : range;
  const point = () => link?.point(name);
  const leave = ({ currentTarget }: Event) => {
    if (!(currentTarget as Element).matches(":hover, :focus")) link?.point(undefined);
  };
  return (
    <label class="nbreg-field nbreg-slider">
      <span>
        {label} <b>{text}</b>
      </span>
      <input
        type="range"
        aria-label={label}
        data-slider={name}
        aria-valuetext={`${text}`}
        min={Math.min(min, shown)}
        max={Math.max(max, shown)}
        step={step}
        value={shown}
        onPointerEnter={point}
        onPointerDown={point}
        onFocus={point}
        onPointerLeave={leave}
        onBlur={leave}
        onInput={({ currentTarget: { valueAsNumber: at } }) => onChange(counted?.[at] ?? at)}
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

const COPIED = "The call is on the clipboard. Paste it into a cell.";

/** Writes the call that rebuilds the present state into the cell, or copies it where the host can't. */
export function Keep({ link }: { link: Link<View> }) {
  const keeper = useContext(KeeperContext);
  const [kept, setKept] = useState<{ revision: number; note: string; code?: string }>();
  if (!keeper) return null;
  async function keep({ currentTarget }: Event) {
    const note = link.contact === "live" ? await keeper?.keepFrom(currentTarget as Element) : undefined;
    const { revision } = link.confirmed;
    const code = `${keeper?.call.startsWith("%") ? "" : "import nbreg\n"}${keeper?.call}`;
    if (note || (await copied(code))) setKept({ revision, note: note ?? COPIED });
    else setKept({ revision, note: "Copy this into a cell:", code });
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
      <SavePage link={link} />
      {kept?.revision === link.confirmed.revision && (
        <div class="nbreg-note nbreg-kept" role="status">
          {kept.note}
          {kept.code && <pre>{kept.code}</pre>}
        </div>
      )}
    </>
  );
}

export function CodeBar({ link }: { link: Link<View> }) {
  if (useHeld()) return null;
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
