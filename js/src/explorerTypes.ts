// What the explorer sends: see nbreg/widgets/exploring/. Every menu's entries come from there.

import type { Scene, TableData } from "./drawn";
import type { Link } from "./link";
import type { View } from "./types";

export interface Menu {
  value: string;
  choices: [value: string, label: string][];
}

export interface Weighting {
  kind: string;
  column: string;
  assumes: string;
}

export interface WeightsFixed {
  weightings: [kind: string, label: string, takesColumn: boolean][];
}

export interface Check {
  name: string;
  value: string;
  meaning: string;
  alarming: boolean;
}

export interface Details {
  row: number;
  label: string;
  values: [string, string][];
}

export interface Included {
  remark: string;
  /** Null for an endogenous regressor, which is shaped by typing. */
  form: Menu | null;
  levels: string[];
  partners: string[];
}

/** The variable that a click on a coefficient plots, and its interval about zero. */
export type Term = [focus: string, bar: [number, number, number] | null];

export interface Coefficients {
  table: TableData;
  terms: [name: string, term: Term][];
}

/** One variable in the Data view. Heights are shares, from 0 to 1. */
export interface Profile {
  name: string;
  label: string;
  type: string;
  missing: string;
  summary: string;
  bars: number[];
  relation: string;
  means: (number | null)[];
}

export interface ExplorerView extends View {
  coefficients: Coefficients;
  main: Scene | string;
  side: Scene | string;
  reading: string;
  checks: Check[] | null;
  effects: TableData | null;
  canLogAxis: boolean;
  picks: {
    response: string;
    logged: boolean;
    canLog: boolean;
    included: [string, Included][];
    /** What a variable does in the model, other than as a predictor. */
    roles: [string, string][];
    effects: string[];
    endogenous: string[];
    instruments: string[];
    exogenous: string[];
  };
  /** For each variable with many gaps, the rows that it would cost. */
  costs: [string, string][];
  familyMenu: Menu | null;
  effectsMenu: Menu | null;
  serialMenu: Menu | null;
  vcovMenu: Menu;
  bandMenu: Menu;
  panelMenu: Menu;
  focusMenu: Menu;
  lags: string | null;
  clusters: string[];
  weighting: Weighting;
  typedSubset: string;
  leftOut: string;
  pins: { table: TableData | null; lines: string[]; unfit: [text: string, reason: string][] } | null;
  data: { profiles: Profile[]; query: string; page: number; pages: number; caption: string } | null;
  specifications: {
    termMenu: Menu;
    optional: string[];
    offered: Menu["choices"];
    scene: Scene | string;
    sentence: string;
    table: TableData | null;
  } | null;
  canUndo: boolean;
  canRedo: boolean;
  export: [format: string, text: string];
}

interface ExplorerFixed extends WeightsFixed {
  variables: [name: string, label: string][];
  levels: [string, string][];
  exports: [string, string][];
}

interface ExplorerAside {
  details: Details;
  checks: Check[];
  effects: TableData | null;
  revision: number;
  /** On large data the table comes ahead of its view, while the plots are still computed. */
  coefficients: Coefficients;
}

export type ExplorerLink = Link<ExplorerView, ExplorerFixed, ExplorerAside>;
