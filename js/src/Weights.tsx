import { useState } from "preact/hooks";
import { type Choices, Select, TextBox, trait } from "./controls";
import type { Weighting, WeightsFixed } from "./explorerTypes";
import type { Link } from "./link";
import type { View } from "./types";

/** The weight-scheme selector. Without `columns`, the schemes take the only regressor. */
export function Weights({
  link,
  columns,
}: {
  link: Link<View & { weighting: Weighting }, WeightsFixed>;
  columns?: Choices;
}) {
  const [isTyping, setTyping] = useState(false);
  const { kind, column, assumes } = link.shown("weigh", link.view.weighting);
  const choices = link.fixed.weightings.filter(([each]) => columns || each !== "column" || each === kind);
  const shown = isTyping ? "typed" : kind;
  const weigh = (kind: string, column: string) =>
    link.move("weigh", { kind, column, assumes }, "weigh", kind, column);
  return (
    <div class="nbreg-weights">
      <Select
        label="Weights"
        value={shown}
        choices={choices.map(([each, label]) => [each, label])}
        onChange={(chosen) => {
          setTyping(chosen === "typed");
          if (chosen !== "typed") weigh(chosen, column);
        }}
      />
      {columns && choices.some(([each, , takesColumn]) => each === shown && takesColumn) && (
        <Select
          label="Weights column"
          title={kind.startsWith("inverse") ? "x is" : "Column"}
          value={column}
          choices={columns}
          onChange={(chosen) => weigh(kind, chosen)}
        />
      )}
      {shown === "typed" && (
        <TextBox label="Weights expression" title="" hint="1/x^2" {...trait(link, "weights")} />
      )}
      <p class="nbreg-note">{assumes}</p>
    </div>
  );
}
