// The explorer's drawers: what is one click away.

import { Drawer, plainChoices, Select, TextBox, Tick, trait } from "./controls";
import type { ExplorerLink } from "./explorerTypes";
import { Chips, Picker } from "./Picker";
import { acting, type Props, setting } from "./Predictors";

const toggling = (link: ExplorerLink, action: string) => (name: string, wanted: boolean) =>
  link.press(action, name, wanted);

function ErrorsAndRows({ link, columns }: Props) {
  const { vcovMenu, serialMenu, lags, clusters, typedSubset } = link.view;
  return (
    <>
      <Picker label="Standard errors" {...acting(link, vcovMenu, "choose_errors")} />
      {lags !== null && (
        <TextBox
          label="Lags"
          hint="automatic"
          value={lags}
          onChange={(typed) => link.set("vcov", `NW(${typed})`)}
        />
      )}
      <Chips label="Cluster by" chosen={clusters} choices={columns} onToggle={toggling(link, "cluster")} />
      {serialMenu && <Picker label="Errors over time" {...setting(link, serialMenu, "errors")} />}
      <Select
        label="Confidence level"
        value={String(link.get("level"))}
        choices={link.fixed.levels}
        onChange={(level) => link.set("level", Number(level))}
      />
      <TextBox
        label="Subset"
        hint="such as x > 0"
        value={link.shown("typed", typedSubset)}
        onChange={(text) => link.move("typed", text, "type_subset", text)}
      />
    </>
  );
}

function PlotOptions({ link, columns }: Props) {
  const { bandMenu, weighting } = link.view;
  const tick = (label: string, name: string) => <Tick label={label} {...trait<boolean>(link, name)} />;
  return (
    <>
      <Picker label="Colour by" choices={[["", "nothing"], ...columns]} {...trait(link, "colour")} />
      <Select label="Band" {...setting(link, bandMenu, "band")} />
      {tick("Loess", "loess")}
      {tick("Added-variable view", "added_variable")}
      {weighting.kind !== "none" && tick("Size points by weight", "sizes")}
      {weighting.kind !== "none" && tick("Weight the residuals", "weighted")}
    </>
  );
}

function EffectsAndInstruments({ link, columns }: Props) {
  const { picks, effectsMenu } = link.view;
  return (
    <>
      <Chips
        label={effectsMenu?.value === "random" ? "Random effects" : "Fixed effects"}
        chosen={picks.effects}
        choices={columns}
        onToggle={toggling(link, "absorb")}
      />
      {effectsMenu && <Picker label="Treat the effects as" {...acting(link, effectsMenu, "treat_effects")} />}
      <Chips
        label="Endogenous"
        chosen={picks.endogenous}
        choices={plainChoices(picks.exogenous)}
        onToggle={toggling(link, "instrument_for")}
      />
      {picks.endogenous.length > 0 && (
        <Chips
          label="Instruments"
          chosen={picks.instruments}
          choices={columns.filter(([name]) => !picks.endogenous.includes(name))}
          onToggle={toggling(link, "instrument_with")}
        />
      )}
    </>
  );
}

export function Options(props: Props) {
  return (
    <div class="nbreg-drawers">
      <Drawer title="Standard errors and rows">{() => <ErrorsAndRows {...props} />}</Drawer>
      <Drawer title="Plot options">{() => <PlotOptions {...props} />}</Drawer>
      <Drawer title="Effects and instruments">{() => <EffectsAndInstruments {...props} />}</Drawer>
    </div>
  );
}
