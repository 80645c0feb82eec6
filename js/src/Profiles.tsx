// Each variable at a glance: its distribution, its gaps, and how the response goes with it.

import type { ExplorerLink, Profile } from "./explorerTypes";
import { inclusion } from "./Predictors";

const WIDTH = 96;
const HEIGHT = 28;

function Spark({ path, isFilled }: { path: string; isFilled?: boolean }) {
  return (
    <svg class={isFilled ? "nbreg-bars" : "nbreg-means"} width={WIDTH} height={HEIGHT} aria-hidden="true">
      <path d={path} />
    </svg>
  );
}

function barsPath(bars: number[]): string {
  const step = WIDTH / bars.length;
  return bars
    .map((share, at) => `M${at * step},${HEIGHT}v${-share * HEIGHT}h${step - 1}V${HEIGHT}Z`)
    .join("");
}

/** A stroke of no length with round ends is a dot. */
function meansPath(means: Profile["means"]): string {
  const step = WIDTH / means.length;
  return means
    .map((share, at) => (share === null ? "" : `M${(at + 0.5) * step},${3 + (1 - share) * (HEIGHT - 6)}h0`))
    .join("");
}

export function Profiles({ link }: { link: ExplorerLink }) {
  const { data, picks } = link.view;
  if (!data) return null;
  const included = new Map(picks.included);
  const query = link.shown("browse", data.query);
  const browse = (query: string, page: number) => link.move("browse", query, "browse", query, page);
  const turn = (label: string, page: number) => (
    <button type="button" aria-disabled={page < 0 || page >= data.pages} onClick={() => browse(query, page)}>
      {label}
    </button>
  );

  function row({ name, label, type, missing, summary, bars, relation, means }: Profile) {
    const { checked, toggle } = inclusion(link, name, included.has(name));
    const verb = checked ? "Remove" : "Add";
    return (
      <tr key={name} data-variable={name} class={checked ? "nbreg-chosen" : undefined}>
        <th scope="row">
          {name} <small>{label}</small>
          <small>
            {type} <em>{missing}</em>
          </small>
        </th>
        <td>
          <Spark path={barsPath(bars)} isFilled />
        </td>
        <td>{summary}</td>
        <td>
          <Spark path={meansPath(means)} />
          <small>{relation}</small>
        </td>
        <td>
          {name !== picks.response && (
            <button type="button" aria-label={`${verb} ${name}`} onClick={() => toggle(!checked)}>
              {verb}
            </button>
          )}
        </td>
      </tr>
    );
  }

  return (
    <div class="nbreg-data">
      <div class="nbreg-bar-of-tools">
        <input
          type="search"
          aria-label="Search variables"
          placeholder="Search variables"
          value={query}
          onInput={(event) => browse(event.currentTarget.value, 0)}
        />
        {data.pages > 1 && (
          <>
            {turn("Previous", data.page - 1)} {data.page + 1} of {data.pages} {turn("Next", data.page + 1)}
          </>
        )}
      </div>
      <div class="nbreg-scroll" key={data.page}>
        <table aria-label="Variables">
          <thead>
            <tr>
              <th scope="col">Variable</th>
              <th scope="col">Distribution</th>
              <th scope="col">Summary</th>
              <th scope="col">Mean response</th>
              <td />
            </tr>
          </thead>
          <tbody>{data.profiles.map(row)}</tbody>
        </table>
      </div>
      <p class="nbreg-note">{data.caption}</p>
    </div>
  );
}
