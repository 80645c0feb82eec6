// What nbreg/widgets/explorer.py sends.

import type { Scene, TableData } from "./drawn";
import type { Link } from "./link";
import type { View } from "./types";

export interface Weighting {
  kind: string;
  column: string;
  assumes: string;
}

export interface WeightsFixed {
  weightings: [kind: string, label: string, takesColumn: boolean][];
}

export interface ExplorerFixed extends WeightsFixed {
  variables: [name: string, label: string][];
}

export interface ExplorerAside {
  details: Details;
  checks: Check[];
  revision: number;
}

export type ExplorerLink = Link<ExplorerView, ExplorerFixed, ExplorerAside>;

export interface Check {
  name: string;
  value: string;
  meaning: string;
  alarming: boolean;
  reason: string;
}

export interface Details {
  row: number;
  label: string;
  values: [string, string][];
}

export interface Included {
  form: string;
  numeric: boolean;
  levels: string[];
  partners: string[];
}

export type RowExtra = [focus: string, bar: [number, number, number] | null];

export interface ExplorerView extends View {
  table: TableData;
  extras: [string, RowExtra][];
  main: Scene | string;
  side: Scene | string;
  reading: string;
  checks: Check[] | null;
  picks: {
    response: string;
    logged: boolean;
    included: [string, Included][];
    effects: string[];
    endogenous: string[];
    instruments: string[];
  };
  focusChoices: string[];
  weighting: Weighting;
  canPredict: boolean;
  clusters: string[];
  typedSubset: string;
  leftOut: number;
  isPointed: boolean;
  pinned: TableData | null;
  pinnedLines: string[];
  canUndo: boolean;
  canRedo: boolean;
  export: [format: string, text: string];
}
