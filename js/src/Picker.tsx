// A searchable menu. Arrows and typing only browse: a choice counts on Enter or a click.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import "./picker.css";

const MOST_LISTED = 200;
const TALLEST = 300;
const PAGE = 8;

export type Option = readonly [value: string, label: string, remark?: string];

const folded = (text: string) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** The options that hold every word, whatever its case and accents. The closest come first. */
export function search<T extends Option>(options: readonly T[], query: string): readonly T[] {
  const wanted = folded(query).trim();
  if (!wanted) return options;
  const words = wanted.split(/\s+/);
  const holdsAll = (text: string) => words.every((word) => folded(text).includes(word));
  const closeness = ([, label]: T) =>
    [
      label === query,
      folded(label) === wanted,
      folded(label).startsWith(wanted),
      holdsAll(label),
      true,
    ].indexOf(true);
  return options
    .filter(([, label, remark = ""]) => holdsAll(`${label} ${remark}`))
    .sort((a, b) => closeness(a) - closeness(b));
}

/** Opens the list in the page's top layer, where no scrolling ancestor can clip it. */
function float(list: HTMLElement, anchor: HTMLElement) {
  function place() {
    const { left, top, bottom, width } = anchor.getBoundingClientRect();
    const below = innerHeight - bottom;
    const isAbove = below < Math.min(TALLEST, top);
    Object.assign(list.style, {
      minWidth: `${width}px`,
      maxHeight: `${Math.min(TALLEST, (isAbove ? top : below) - 8)}px`,
      top: isAbove ? "auto" : `${bottom + 2}px`,
      bottom: isAbove ? `${innerHeight - top + 2}px` : "auto",
    });
    list.style.left = `${Math.max(0, Math.min(left, innerWidth - list.offsetWidth - 8))}px`;
  }
  list.showPopover();
  place();
  addEventListener("scroll", place, true);
  return () => removeEventListener("scroll", place, true);
}

interface Props {
  label: string;
  /** The visible label, where it differs from the one that is read out. */
  title?: string;
  value: string;
  choices: readonly Option[];
  /** Shown while nothing is chosen. */
  hint?: string;
  onChange: (value: string) => void;
}

export function Picker({ label, title = label, value, choices, hint, onChange }: Props) {
  const [query, setQuery] = useState<string | null>(null); // null while the list is closed
  const [active, setActive] = useState(0);
  const [id] = useState(() => `nbreg-${Math.random().toString(36).slice(2)}`);
  const input = useRef<HTMLInputElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const isOpen = query !== null;
  const found = isOpen ? search(choices, query) : [];
  const listed = found.slice(0, MOST_LISTED);
  const text = choices.find(([choice]) => choice === value)?.[1] ?? value;

  useLayoutEffect(() => {
    if (list.current && input.current) return float(list.current, input.current);
  }, [isOpen]);
  useLayoutEffect(() => {
    list.current?.children[active]?.scrollIntoView({ block: "nearest" });
  }, [active, query]);

  function open() {
    setQuery("");
    setActive(choices.slice(0, MOST_LISTED).findIndex(([choice]) => choice === value));
  }

  function commit(option?: Option) {
    setQuery(null);
    if (option && option[0] !== value) onChange(option[0]);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE, PageUp: -PAGE }[event.key];
    if (!isOpen) {
      input.current?.select(); // so that typing starts a search afresh
      if (!step && event.key !== "Enter" && event.key !== " ") return;
      open();
    } else if (step) setActive(Math.max(0, Math.min(listed.length - 1, active + step)));
    else if (event.key === "Enter") commit(listed[active]);
    else if (event.key === "Escape") commit();
    else return;
    event.preventDefault();
  }

  return (
    <div class="nbreg-field">
      {title && <span>{title}</span>}
      <div class="nbreg-picker" title={text}>
        {/* An input can't wrap, so the chosen name is written beneath a transparent one. */}
        <div aria-hidden="true">{text || <i>{hint}</i>}</div>
        <input
          ref={input}
          type="text"
          role="combobox"
          aria-label={label}
          aria-autocomplete="list"
          aria-expanded={isOpen}
          aria-controls={isOpen ? id : undefined}
          aria-activedescendant={listed[active] && `${id}-${active}`}
          autocomplete="off"
          spellcheck={false}
          placeholder={isOpen ? "Type to search" : undefined}
          value={query ?? text}
          onClick={() => (query === "" ? commit() : isOpen || open())}
          onInput={(event) => {
            setQuery(event.currentTarget.value);
            setActive(0);
          }}
          onKeyDown={onKeyDown}
          onBlur={() => commit()}
        />
      </div>
      {isOpen && (
        <div
          ref={list}
          id={id}
          class="nbreg-options"
          role="listbox"
          aria-label={`${label}: choices`}
          popover="manual"
          tabIndex={-1}
          onMouseDown={(event) => event.preventDefault()}
        >
          {listed.map((option, at) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the input takes the keys
            <div
              key={option[0]}
              id={`${id}-${at}`}
              role="option"
              aria-selected={at === active}
              onClick={() => commit(option)}
            >
              {option[1]} <small>{option[2]}</small>
            </div>
          ))}
          {found.length > listed.length && (
            <small>Type to find the other {found.length - MOST_LISTED}.</small>
          )}
          {found.length === 0 && <small>Nothing matches.</small>}
        </div>
      )}
    </div>
  );
}

interface ChipsProps extends Pick<Props, "label" | "title" | "choices"> {
  chosen: string[];
  onToggle: (name: string, wanted: boolean) => void;
}

/** Several variables, as chips, with a picker that adds one. */
export function Chips({ chosen, choices, onToggle, ...names }: ChipsProps) {
  const holder = useRef<HTMLDivElement>(null);
  return (
    <div class="nbreg-chips" ref={holder}>
      <Picker
        {...names}
        value=""
        hint="add…"
        choices={choices.filter(([name]) => !chosen.includes(name))}
        onChange={(name) => onToggle(name, true)}
      />
      {chosen.map((name) => (
        <button
          key={name}
          type="button"
          aria-label={`${names.label}: remove ${name}`}
          onClick={() => {
            holder.current?.querySelector("input")?.focus(); // this button is about to go
            onToggle(name, false);
          }}
        >
          {name} ×
        </button>
      ))}
    </div>
  );
}
