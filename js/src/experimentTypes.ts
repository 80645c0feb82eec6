// What the simulator and the experiments send.

import type { Scene, TableData } from "./drawn";
import type { Weighting, WeightsFixed } from "./explorerTypes";
import type { Link } from "./link";
import type { View } from "./types";

export interface SimulatorView extends View {
  scenes: [Scene, Scene, Scene, Scene];
  tables: [TableData, TableData];
  sentence: string;
  weighting: Weighting;
}

export type SimulatorLink = Link<SimulatorView, WeightsFixed & { estimators: [string, string][] }>;
