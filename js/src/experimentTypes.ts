// What the simulator and the experiments send: see nbreg/widgets/monte_carlo.py.

import type { Choices } from "./controls";
import type { Declared } from "./Declared";
import type { Scene, TableData } from "./drawn";
import type { Weighting, WeightsFixed } from "./explorerTypes";
import type { Link } from "./link";
import type { Fixed, View } from "./types";

/** One estimator's results, as text. */
export interface Card {
  name: string;
  label: string;
  colour: string;
  figures: Record<string, string>;
  verdict: string;
  standing: "holds" | "fails" | "conservative" | "unknown";
  failures: string;
}

interface StudyView extends View {
  controls: Declared[];
  cards: Card[];
  /** The intervals come last. Along a slider there is one plot. */
  plots: Scene[];
  isSwept: boolean;
  reading: string;
  notes: string[];
}

interface StudyFixed extends Fixed {
  results: Choices;
  reps: Choices;
}

export type StudyLink = Link<StudyView, StudyFixed>;

export type SimulatorLink = Link<
  StudyView & { variance: string; coefficients: TableData; weighting: Weighting },
  StudyFixed & WeightsFixed & { xKinds: Choices; shapes: Choices; errorKinds: Choices }
>;

export type ExperimentLink = Link<
  StudyView & { title: string; term: string; terms: string[]; mistakeLine: number | null },
  StudyFixed
>;
