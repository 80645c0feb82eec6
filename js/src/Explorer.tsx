import { useMemo } from "preact/hooks";
import { Code, Keep, Mistake, Select, TextBox, Tick, trait } from "./controls";
import type { Scene } from "./drawn";
import type { ExplorerLink } from "./explorerTypes";
import { Profiles } from "./Profiles";
import "./explorer.css";
import type { Box } from "./geometry";
import { Options } from "./Options";
import { type Option, Picker } from "./Picker";
import { Plot } from "./Plot";
import { Predictors, Response, setting } from "./Predictors";
import { Rows } from "./pointing";
import { Checks, Coefficients, Effects, keepFocus, Pins } from "./Results";
import { Specifications, useHover } from "./Specifications";
import { Message } from "./Table";
import { Weights } from "./Weights";

const HEIGHT = 280;
const AGAINST = "x:";

interface Props {
  link: ExplorerLink;
}

function Plots({ link }: Props) {
  const hover = useHover(link);
  const { main, side, focusMenu, panelMenu, canLogAxis } = link.view;
  const rows = (plot: string) => (box: Box, scene: Scene) => (
    <Rows
      scene={scene}
      box={box}
      {...hover}
      help="Arrow keys go through the rows, and Enter leaves one out."
      onToggle={(row) => link.press("toggle_row", row)}
      onBrush={(region) => link.press("brush", plot, region)}
    />
  );
  const panels = useMemo(
    () => [
      ...panelMenu.choices,
      ...link.fixed.variables.map(([name]): Option => [AGAINST + name, `against ${name}`]),
    ],
    [panelMenu, link.fixed],
  );
  const tallest = innerHeight / 2;
  const against = link.get("panel") === "residuals" && link.get("residual_x");
  return (
    <div class="nbreg-pair">
      <Plot scene={main} height={HEIGHT} tallest={tallest} overlay={rows("main")}>
        {canLogAxis && <Tick label="log axis" {...trait<boolean>(link, "log_axis")} />}
        {focusMenu.choices.length > 1 && (
          <Picker label="Focus" title="along" {...setting(link, focusMenu, "focus")} />
        )}
      </Plot>
      <Plot scene={side} height={HEIGHT} tallest={tallest} overlay={rows("side")}>
        <Picker
          label="Residual plot"
          title=""
          value={link.shown("side", against ? AGAINST + against : panelMenu.value)}
          choices={panels}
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

function ModelView({ link }: Props) {
  const { leftOut, reading } = link.view;
  return (
    <>
      <Plots link={link} />
      {leftOut && (
        <p class="nbreg-left-out">
          {leftOut}{" "}
          <button
            type="button"
            onClick={(event) => {
              keepFocus(event);
              link.press("restore_rows");
            }}
          >
            Put back
          </button>
        </p>
      )}
      <p class="nbreg-reading" aria-live="polite">
        {reading}
      </p>
      <Coefficients link={link} />
      <Effects link={link} />
      <Checks link={link} />
      <Pins link={link} />
    </>
  );
}

function showPins({ currentTarget }: Event) {
  const desk = (currentTarget as Element).closest(".nbreg-desk");
  desk?.querySelector<HTMLElement>(".nbreg-pins section")?.focus();
}

function Toolbar({ link }: Props) {
  const { canUndo, canRedo, stale } = link.view;
  const pinned = link.view.data || link.view.specifications ? 0 : (link.view.pins?.lines.length ?? 0);
  const tab = (label: string, name: string) => (
    <button type="button" aria-pressed={link.get("tab") === name} onClick={() => link.set("tab", name)}>
      {label}
    </button>
  );
  const action = (label: string, name: string, title: string, isOffered: boolean) => (
    <button type="button" title={title} aria-disabled={!isOffered} onClick={() => link.press(name)}>
      {label}
    </button>
  );
  return (
    <div class="nbreg-bar-of-tools">
      <TextBox label="Formula" title="" {...trait(link, "formula")} />
      {pinned > 0 && (
        <button type="button" class="nbreg-bare nbreg-link" data-local onClick={showPins}>
          {pinned} pinned ↓
        </button>
      )}
      {action("Undo", "undo", "Ctrl+Z", canUndo)}
      {action("Redo", "redo", "Ctrl+Shift+Z", canRedo)}
      {action("Pin", "pin", "Keep this model in a side-by-side table", !stale)}
      <div class="nbreg-tabs">
        {tab("Results", "results")}
        {tab("Specifications", "specifications")}
        {tab("Data", "data")}
      </div>
    </div>
  );
}

/** The browser's own undo would alter some text box behind the model's back. */
function undoByKeys(link: ExplorerLink, event: KeyboardEvent) {
  const key = event.key.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || event.altKey || (key !== "z" && key !== "y")) return;
  event.preventDefault();
  link.press(key === "y" || event.shiftKey ? "redo" : "undo");
}

export function Explorer({ link }: Props) {
  const { view, fixed } = link;
  const everything = useMemo(() => {
    const costs = new Map(view.costs);
    return fixed.variables.map(([name, label]): Option => [name, name, `${costs.get(name) ?? ""} ${label}`]);
  }, [fixed, view.costs]);
  const columns = everything.filter(([name]) => name !== view.picks.response);
  const [format, text] = view.export;
  const Shown = view.data ? Profiles : view.specifications ? Specifications : ModelView;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears the shortcuts of the controls inside
    <div class="nbreg-desk" tabIndex={-1} onKeyDown={(event) => undoByKeys(link, event)}>
      <Toolbar link={link} />
      <Mistake link={link} />
      <p class="nbreg-notice" role="status">
        {!view.stale && view.error && <Message text={view.error} />}
      </p>
      <div class="nbreg-columns">
        <div class="nbreg-side">
          <Response link={link} columns={everything} />
          <Predictors link={link} columns={columns} />
          <Weights link={link} columns={columns} />
          <Options link={link} columns={columns} />
        </div>
        <div class="nbreg-results">
          <Shown link={link} />
        </div>
      </div>
      <div class="nbreg-code">
        <Select
          label="Copy as"
          title=""
          value={link.shown("export", format)}
          choices={fixed.exports}
          onChange={(chosen) => link.move("export", chosen, "export", chosen)}
        />
        <Code text={text} isHtml={format === "word"} />
        <Keep link={link} />
      </div>
    </div>
  );
}
