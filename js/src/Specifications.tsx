// One estimate in every model that the optional terms make.

import { useState } from "preact/hooks";
import type { ExplorerLink } from "./explorerTypes";
import { Chips, Picker } from "./Picker";
import { Plot } from "./Plot";
import { setting } from "./Predictors";
import { Rows } from "./pointing";
import { keepFocus } from "./Results";
import { Table } from "./Table";

/** What ties the points of a plot to Python, which describes the one that is hovered. */
export function useHover(link: ExplorerLink) {
  const [hovered, setHovered] = useState<number | null>(null);
  function onHover(row: number | null) {
    if (row !== hovered) link.hover(row);
    setHovered(row);
  }
  return { hovered, details: link.aside.details, onHover };
}

export function Specifications({ link }: { link: ExplorerLink }) {
  const hover = useHover(link);
  if (!link.view.specifications) return null;
  const { termMenu, optional, offered, scene, sentence, table } = link.view.specifications;
  return (
    <>
      <div class="nbreg-specifying">
        <Picker label="Coefficient" {...setting(link, termMenu, "term")} />
        <Chips
          label="Optional terms"
          chosen={optional}
          choices={offered}
          onToggle={(text, wanted) => link.press("make_optional", text, wanted)}
        />
      </div>
      <p class="nbreg-reading" aria-live="polite">
        {sentence}
      </p>
      <Plot
        scene={scene}
        height={300 + 20 * optional.length}
        overlay={(box, drawn) => (
          <Rows
            scene={drawn}
            box={{ ...box, height: 0 }}
            {...hover}
            help="Arrow keys go through the models, and Enter opens one."
            onToggle={(rank, event) => {
              keepFocus(event);
              link.press("open_model", rank);
            }}
          />
        )}
      />
      {table && <Table table={table} name="Changes in the estimate" />}
    </>
  );
}
