// What Python sends: see nbreg/report/as_json.py and each widget's `_render`.

export interface Axis {
  label: string;
  low: number;
  high: number;
  ticks: [number, string][];
}

/** Positions are float32 shares of their axis, and rows are int32. */
export interface Mark {
  kind: "points" | "rings" | "line" | "text" | "band" | "segments" | "rects" | "squares" | "density";
  name: string;
  colour: string;
  label: string;
  width: number;
  opacity: number;
  dashed: boolean;
  texts: string[];
  x: DataView;
  y: DataView;
  x2?: DataView;
  y2?: DataView;
  sizes?: DataView;
  rows?: DataView;
  shades?: DataView;
  across?: number;
}

export interface Scene {
  title: string;
  caption: string;
  x: Axis;
  y: Axis;
  marks: Mark[];
}

export type TableRow = [label: string, kind: string, cells: [text: string, stars: string][]];

export interface TableData {
  header: string[];
  groups: { fold: string; rows: TableRow[]; more: number }[];
  facts: [string, string][];
  notes: string[];
  centred: boolean;
}

export interface View {
  revision: number;
  ack: string;
  home: string;
  stale: boolean;
}

export interface Weighting {
  kind: string;
  column: string;
  assumes: string;
}

export interface Fixed {
  kind: "explorer" | "simulator" | "by_hand";
  twin: string;
  variables: [name: string, label: string][];
  weightings: [kind: string, label: string, takesColumn: boolean][];
  estimators: [string, string][];
}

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

export interface SimulatorView extends View {
  scenes: [Scene, Scene, Scene, Scene];
  tables: [TableData, TableData];
  sentence: string;
  weighting: Weighting;
  call: string;
}

export interface ByHandView extends View {
  scenes: [Scene, Scene];
  handles: [number, number][];
  table: TableData;
  verdict: string;
  path: [number, number][];
}
