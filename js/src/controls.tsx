import type { ComponentChildren } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import type { Link } from "./link";
import { Message } from "./Table";
import type { View } from "./types";

export type Choices = readonly (readonly [value: string, label: string])[];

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

export function Slider({
  label,
  value,
  min,
  max,
  step,
  onChange,
}: Control<number> & { min: number; max: number; step: number }) {
  return (
    <label class="nbreg-field nbreg-slider">
      <span>
        {label} <b>{Number(value.toPrecision(6))}</b>
      </span>
      <input
        type="range"
        aria-label={label}
        min={Math.min(min, value)}
        max={Math.max(max, value)}
        step={step}
        value={value}
        onInput={(event) => onChange(event.currentTarget.valueAsNumber)}
      />
    </label>
  );
}

/** The props that tie a control to a trait. */
export function trait<T = string>(link: Link<View>, name: string) {
  return { value: link.get<T>(name), onChange: (value: T) => link.set(name, value) };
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
      <button type="button" class="nbreg-bare" aria-expanded={opened} onClick={() => setOpened(!opened)}>
        <span aria-hidden="true">{opened ? "▾" : "▸"}</span> {title}
      </button>
      {opened && <div class="nbreg-fields">{children()}</div>}
    </div>
  );
}

/** Where the page may not write to the clipboard, the text is selected for the user to copy. */
export function Code({ text, isHtml }: { text: string; isHtml?: boolean }) {
  const area = useRef<HTMLTextAreaElement>(null);
  const [outcome, setOutcome] = useState<[text: string, label: string]>(["", ""]);
  async function copy() {
    try {
      const kinds = isHtml ? ["text/html", "text/plain"] : ["text/plain"];
      await navigator.clipboard.write([
        new ClipboardItem(Object.fromEntries(kinds.map((type) => [type, new Blob([text], { type })]))),
      ]);
      setOutcome([text, "Copied"]);
    } catch {
      area.current?.select();
      setOutcome([text, "Press Ctrl+C"]);
    }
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
      <button type="button" onClick={copy}>
        {outcome[0] === text ? outcome[1] : "Copy"}
      </button>
    </>
  );
}

/** Writes the call that rebuilds the present state into the cell. */
export function Keep({ link }: { link: Link<View> }) {
  return (
    <button type="button" onClick={() => navigator.clipboard.writeText(link.view.call)}>
      Keep in cell
    </button>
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
      <Message text={message} /> <i>The results below are from before this change.</i>
      {excerpt.length > 0 && <pre>{excerpt.join("\n")}</pre>}
    </div>
  );
}
