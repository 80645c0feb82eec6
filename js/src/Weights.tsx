import { Select, TextBox, trait } from "./controls";
import type { Weighting, WeightsFixed } from "./explorerTypes";
import type { Link } from "./link";
import { type Option, Picker } from "./Picker";
import type { View } from "./types";

interface Props {
  link: Link<View & { weighting: Weighting }, WeightsFixed>;
  /** Without them, the schemes take the only regressor. */
  columns?: readonly Option[];
}

/** The weight schemes as a menu, above the expression that the chosen one stands for. */
export function Weights({ link, columns }: Props) {
  const { kind, column, assumes } = link.shown("weigh", link.view.weighting);
  const offered = link.fixed.weightings.filter(
    ([each]) => each === kind || (each !== "typed" && (columns || each !== "column")),
  );
  const takesColumn = offered.find(([each]) => each === kind)?.[2];
  const weigh = (kind: string, column: string) =>
    link.move("weigh", { kind, column, assumes }, "weigh", kind, column);
  const Menu = columns ? Picker : Select;
  return (
    <div class="nbreg-weights">
      <Menu
        label="Weights"
        value={kind}
        choices={offered.map(([each, label]) => [each, label] as const)}
        onChange={(chosen: string) => weigh(chosen, column)}
      />
      {columns && takesColumn && (
        <Picker
          label="Weights column"
          title={kind.startsWith("inverse") ? "x is" : "Column"}
          value={column}
          choices={columns}
          onChange={(chosen) => weigh(kind, chosen)}
        />
      )}
      <TextBox label="Weights expression" title="" hint="or type: 1/x^2" {...trait(link, "weights")} />
      <p class="nbreg-note">{assumes}</p>
    </div>
  );
}
