import { useMemo, useState } from "preact/hooks";
import { type Choices, Code, Mistake, plainChoices, Select, TextBox, trait } from "./controls";
import type { Scene } from "./drawn";
import type { ExplorerLink } from "./explorerTypes";
import type { Box } from "./geometry";
import { Options } from "./Options";
import { Predictors, Response } from "./Pickers";
import { Plot } from "./Plot";
import { Rows } from "./pointing";
import { Checks, Coefficients, Pins } from "./Results";
import { Weights } from "./Weights";
import "./explorer.css";

const HEIGHT = 280;
const EXPORTS: Choices = [
  ["lm", "%lm line"],
  ["python", "Python"],
  ["r", "R"],
  ["latex", "LaTeX table"],
  ["word", "Table for Word"],
];
const PANELS: Choices = [
  ["residuals", "against fitted"],
  ["qq", "Q-Q"],
  ["scale_location", "scale-location"],
  ["leverage", "leverage"],
];
const AGAINST = "x:";
const MOST_AGAINST = 200;

function Plots({ link }: { link: ExplorerLink }) {
  const [hovered, setHovered] = useState<number | null>(null);
  const { main, side, focusChoices } = link.view;
  const rows = (scene: Scene | string) => (box: Box) =>
    typeof scene !== "string" && (
      <Rows
        scene={scene}
        box={box}
        hovered={hovered}
        details={link.aside.details}
        onHover={(row) => {
          if (row !== hovered) link.hover(row);
          setHovered(row);
        }}
        onToggle={(row) => link.press("toggle_row", row)}
        onBrush={(inside, region) =>
          link.press("brush", inside, scene === main && scene.marks[0]?.kind === "density" ? region : null)
        }
      />
    );
  const names = [...new Set([...focusChoices, ...link.fixed.variables.map(([name]) => name)])].slice(
    0,
    MOST_AGAINST,
  );
  const against = link.get("panel") === "residuals" && link.get("residual_x");
  return (
    <div class="nbreg-pair">
      <Plot scene={main} height={HEIGHT} overlay={rows(main)}>
        {focusChoices.length > 1 && (
          <Select
            label="Focus"
            title="along"
            choices={plainChoices(focusChoices)}
            {...trait(link, "focus")}
          />
        )}
      </Plot>
      <Plot scene={side} height={HEIGHT} overlay={rows(side)}>
        <Select
          label="Residual plot"
          title=""
          value={link.shown("side", against ? AGAINST + against : link.get("panel"))}
          choices={[...PANELS, ...names.map((name) => [AGAINST + name, `against ${name}`] as const)]}
          onChange={(choice) => {
            const traits = choice.startsWith(AGAINST)
              ? { panel: "residuals", residual_x: choice.slice(AGAINST.length) }
              : { panel: choice, residual_x: "" };
            link.move("side", choice, "set", traits);
          }}
        />
      </Plot>
    </div>
  );
}

export function Explorer({ link }: { link: ExplorerLink }) {
  const { view, fixed } = link;
  const columns = useMemo(() => plainChoices(fixed.variables.map(([name]) => name)), [fixed]);
  const [format, text] = view.export;
  return (
    <>
      <div class="nbreg-bar-of-tools">
        <TextBox label="Formula" title="" {...trait(link, "formula")} />
        <button type="button" aria-disabled={!view.canUndo} onClick={() => link.press("undo")}>
          Undo
        </button>
        <button type="button" aria-disabled={!view.canRedo} onClick={() => link.press("redo")}>
          Redo
        </button>
        <button
          type="button"
          title="Keep this model in a side-by-side table"
          onClick={() => link.press("pin")}
        >
          Pin
        </button>
      </div>
      <Mistake link={link} />
      <div class="nbreg-columns">
        <div class="nbreg-side">
          <Response link={link} columns={columns} />
          <Predictors link={link} columns={columns} />
          <Weights link={link} columns={columns} />
          <Options link={link} columns={columns} />
        </div>
        <div class="nbreg-results">
          <Plots link={link} />
          {view.isPointed && (
            <p class="nbreg-left-out">
              {view.leftOut.toLocaleString("en")} {view.leftOut === 1 ? "row" : "rows"} left out.{" "}
              <button type="button" onClick={() => link.press("restore_rows")}>
                Put back
              </button>
            </p>
          )}
          <p class="nbreg-reading" aria-live="polite">
            {view.reading}
          </p>
          <Coefficients link={link} />
          <Checks link={link} />
          <Pins link={link} />
        </div>
      </div>
      <div class="nbreg-code">
        <Select
          label="Copy as"
          title=""
          value={link.shown("export", format)}
          choices={EXPORTS}
          onChange={(chosen) => link.move("export", chosen, "export", chosen)}
        />
        <Code text={text} isHtml={format === "word"} />
      </div>
    </>
  );
}
