// The explorer's drawers: what is one click away.

import { useState } from "preact/hooks";
import { type Choices, Drawer, plainChoices, Select, TextBox, Tick, trait } from "./controls";
import type { ExplorerLink } from "./explorerTypes";
import { Chips } from "./Pickers";

const ERRORS: Choices = [
  ["iid", "classical"],
  ["HC0", "robust (HC0)"],
  ["HC1", "robust (HC1)"],
  ["HC2", "robust (HC2)"],
  ["HC3", "robust (HC3)"],
  ["cluster", "clustered"],
  ["NW(4)", "Newey-West"],
];
const LEVELS: Choices = [
  ["0.8", "80%"],
  ["0.9", "90%"],
  ["0.95", "95%"],
  ["0.99", "99%"],
];
const BANDS: Choices = [
  ["confidence", "confidence"],
  ["prediction", "prediction"],
  ["none", "none"],
];

interface Props {
  link: ExplorerLink;
  columns: Choices;
}

function Errors({
  link,
  columns,
  isClustering,
  setClustering,
}: Props & { isClustering: boolean; setClustering: (value: boolean) => void }) {
  const vcov = link.get("vcov");
  const lag = /^NW\((\d+)\)$/.exec(vcov)?.[1];
  const kind = isClustering || vcov.startsWith("~") ? "cluster" : lag ? "NW(4)" : vcov;
  return (
    <>
      <Select
        label="Standard errors"
        value={kind}
        choices={ERRORS}
        onChange={(chosen) => {
          setClustering(chosen === "cluster");
          if (chosen !== "cluster") link.set("vcov", chosen);
        }}
      />
      {kind === "cluster" && (
        <Chips
          label="Cluster by"
          chosen={link.view.clusters}
          choices={columns}
          onToggle={(name, wanted) => link.press("cluster", name, wanted)}
        />
      )}
      {kind === "NW(4)" && (
        <TextBox label="Lags" value={lag ?? ""} onChange={(typed) => link.set("vcov", `NW(${typed})`)} />
      )}
    </>
  );
}

export function Options({ link, columns }: Props) {
  const [isClustering, setClustering] = useState(false);
  const { picks, canPredict, typedSubset, weighting } = link.view;
  const toggle = (action: string) => (name: string, wanted: boolean) => link.press(action, name, wanted);
  return (
    <div class="nbreg-drawers">
      <Drawer title="Standard errors and rows">
        {() => (
          <>
            <Errors link={link} columns={columns} isClustering={isClustering} setClustering={setClustering} />
            <Select
              label="Confidence level"
              value={String(link.get("level"))}
              choices={LEVELS}
              onChange={(level) => link.set("level", Number(level))}
            />
            <TextBox
              label="Subset"
              hint="such as x > 0"
              value={link.shown("typed", typedSubset)}
              onChange={(text) => link.move("typed", text, "type_subset", text)}
            />
          </>
        )}
      </Drawer>
      <Drawer title="Plot options">
        {() => (
          <>
            <Select label="Colour by" none="nothing" choices={columns} {...trait(link, "colour")} />
            <Select
              label="Band"
              choices={BANDS.filter(([band]) => canPredict || band !== "prediction")}
              {...trait(link, "band")}
            />
            <Tick label="Loess" {...trait<boolean>(link, "loess")} />
            <Tick label="Added-variable view" {...trait<boolean>(link, "added_variable")} />
            {weighting.kind !== "none" && (
              <Tick label="Size points by weight" {...trait<boolean>(link, "sizes")} />
            )}
            {weighting.kind !== "none" && (
              <Tick label="Weight the residuals" {...trait<boolean>(link, "weighted")} />
            )}
          </>
        )}
      </Drawer>
      <Drawer title="Effects and instruments">
        {() => (
          <>
            <Chips
              label="Fixed effects"
              chosen={picks.effects}
              choices={columns}
              onToggle={toggle("absorb")}
            />
            <Chips
              label="Endogenous"
              chosen={picks.endogenous}
              choices={plainChoices(picks.included.map(([name]) => name))}
              onToggle={toggle("instrument_for")}
            />
            {picks.endogenous.length > 0 && (
              <Chips
                label="Instruments"
                chosen={picks.instruments}
                choices={columns}
                onToggle={toggle("instrument_with")}
              />
            )}
          </>
        )}
      </Drawer>
    </div>
  );
}
