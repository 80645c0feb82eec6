import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { TableData, TableRow } from "./drawn";
import "./table.css";

interface Props {
  table: TableData;
  name: string;
  title?: (text: string, column: number) => ComponentChildren;
  /** One more cell at the end of each row. A row goes by its hint, or else by its label. */
  last?: (term: string) => ComponentChildren;
  /** For a row that can be chosen. */
  choice?: (term: string) => { isChosen: boolean; choose: () => void } | undefined;
}

const MOST_UNSCROLLED = 60;
const WORDS = / to |[a-z]{3}/;
// A backtick inside code opens a quoted name if it stands where an operand can start.
const CODE = /`((?:(?<=[`(\s~+*/:=,!&|^$<>-])`[^`\s.,;:)][^`]*`|[^`])+)`/;

/** Python's messages put code between backticks. The code keeps any backticks of its own. */
export function Message({ text }: { text: string }) {
  return <>{text.split(CODE).map((piece, at) => (at % 2 ? <code key={at}>{piece}</code> : piece))}</>;
}

/** What a table gives up, in this order, until all its numbers are in view. See table.css. */
const ECONOMIES = ["bars", "padding", "lines", "labels"];

function squeeze(section: HTMLElement) {
  delete section.dataset.saves;
  for (let used = 1; used <= ECONOMIES.length && section.scrollWidth > section.clientWidth; used++) {
    section.dataset.saves = ECONOMIES.slice(0, used).join(" ");
  }
}

export function Table({ table, name, title, last, choice }: Props) {
  const [opened, setOpened] = useState<string[]>([]);
  const ruler = useRef<HTMLDivElement>(null); // has the table's width, and no height to change
  const fit = () => squeeze(ruler.current?.nextElementSibling as HTMLElement);
  useLayoutEffect(fit, [table, opened]);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(fit);
    observer.observe(ruler.current as Element);
    return () => observer.disconnect();
  }, []);
  const rows = table.groups.flatMap((group) => group.rows);
  const starred = table.header.slice(1).map((_, at) => rows.some(([, , cells]) => cells[at]?.[1]));
  const unfolded = table.groups.filter(({ fold }) => !fold || opened.includes(fold));
  const isLong = unfolded.flatMap((group) => group.rows).length > MOST_UNSCROLLED;
  const span = table.header.length + (last ? 1 : 0);

  function line([text, kind, cells, hint]: TableRow, at: number) {
    const term = hint || text;
    const chosen = choice?.(term);
    const button = (
      <button type="button" class="nbreg-bare">
        {text}
      </button>
    );
    return (
      <tr
        key={at}
        data-term={term}
        class={`nbreg-${kind}${chosen?.isChosen ? " nbreg-chosen" : ""}`}
        onClick={chosen?.choose}
      >
        {text ? (
          <th scope="row" title={hint}>
            {chosen ? button : text}
          </th>
        ) : (
          <td />
        )}
        {cells.map(([value, stars], column) => (
          <td key={column} class={WORDS.test(value) ? "nbreg-wraps" : undefined}>
            {value}
            {starred[column] && <sup>{stars}</sup>}
          </td>
        ))}
        {last && <td>{last(term)}</td>}
      </tr>
    );
  }

  return (
    <div class="nbreg-table" data-table={name}>
      <div ref={ruler} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the keyboard */}
      <section class={isLong ? "nbreg-scroll nbreg-long" : "nbreg-scroll"} aria-label={name} tabIndex={0}>
        <table class={table.centred ? "nbreg-centred" : undefined}>
          <thead>
            <tr>
              {table.header.map((text, at) =>
                text ? (
                  <th key={at} scope="col">
                    {title ? title(text, at - 1) : text}
                    {starred[at - 1] && <sup />}
                  </th>
                ) : (
                  <td key={at} />
                ),
              )}
              {last && <td />}
            </tr>
          </thead>
          {table.groups.map(({ fold, rows, more }, at) => {
            const isOpen = !fold || opened.includes(fold);
            return (
              <tbody key={at}>
                {fold && (
                  <tr>
                    <td colSpan={span} class="nbreg-fold">
                      <button
                        type="button"
                        class="nbreg-bare"
                        aria-expanded={isOpen}
                        onClick={() =>
                          setOpened(isOpen ? opened.filter((each) => each !== fold) : [...opened, fold])
                        }
                      >
                        {isOpen ? "▾" : "▸"} {fold}
                      </button>
                    </td>
                  </tr>
                )}
                {isOpen && rows.map(line)}
                {isOpen && more > 0 && (
                  <tr>
                    <td colSpan={span} class="nbreg-fold">
                      and {more} more, in <code>.fit.tidy()</code>
                    </td>
                  </tr>
                )}
              </tbody>
            );
          })}
        </table>
      </section>
      <p class="nbreg-facts">
        {table.facts.map(([fact, value]) => (
          <span key={fact}>
            {fact} <b>{value}</b>{" "}
          </span>
        ))}
      </p>
      {table.notes.map((note) => (
        <p key={note} class="nbreg-note">
          <Message text={note} />
        </p>
      ))}
    </div>
  );
}
