// Scenes and tables as Python sends them: see nbreg/report/as_json.py.

export interface Axis {
  label: string;
  low: number;
  high: number;
  ticks: [number, string][];
  /** With no ticks. */
  bare?: true;
  /** With no grid. */
  hidden?: true;
  /** The script chose its limits. */
  given?: true;
}

/** Positions are float32 shares of their axis, and rows are int32. */
export interface Mark {
  kind:
    | "points"
    | "rings"
    | "line"
    | "text"
    | "band"
    | "segments"
    | "rects"
    | "squares"
    | "density"
    | "arrows"
    | "polygon";
  name: string;
  colour: string;
  label: string;
  width: number;
  opacity: number;
  dashed: boolean;
  texts: string[];
  dashes?: number[];
  /** A point's shape, as a relative path of radius 1. */
  glyph?: string;
  outline?: string;
  /** The direction from a point to its text. */
  anchor?: [across: number, down: number];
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
  top?: Axis;
  right?: Axis;
  /** The height over the width, where that is fixed. */
  shape?: number;
}

export type TableRow = [label: string, kind: string, cells: [text: string, stars: string][], hint: string];

export interface TableData {
  header: string[];
  groups: { fold: string; rows: TableRow[]; more: number }[];
  facts: [string, string][];
  notes: string[];
  centred: boolean;
}
