import { type Choices, Code, Drawer, Mistake, Select, Slider, Tick, trait } from "./controls";
import type { SimulatorLink } from "./experimentTypes";
import { Plot } from "./Plot";
import { Table } from "./Table";
import { Weights } from "./Weights";
import "./experiment.css";

const HEIGHT = 230;
const X_KINDS: Choices = [
  ["even", "evenly spaced"],
  ["poisson", "Poisson"],
  ["lognormal", "log-normal"],
];
const SHAPES: Choices = [
  ["rising", "rising with x"],
  ["falling", "falling with x"],
  ["bowtie", "bow-tie"],
  ["groups", "two groups"],
];
const ERRORS: Choices = [
  ["normal", "normal"],
  ["heavy", "heavy-tailed"],
  ["skewed", "skewed"],
];
const REPS: Choices = [
  ["500", "500"],
  ["2000", "2,000"],
  ["10000", "10,000"],
  ["100000", "100,000"],
];

function Population({ link }: { link: SimulatorLink }) {
  return (
    <>
      <Slider label="Sample size" min={10} max={1000} step={10} {...trait<number>(link, "n")} />
      <Slider label="Noise" min={0.1} max={3} step={0.1} {...trait<number>(link, "noise")} />
      <Slider label="Intercept" min={-50} max={50} step={1} {...trait<number>(link, "b0")} />
      <Slider label="Slope" min={-5} max={5} step={0.1} {...trait<number>(link, "b1")} />
      <Select
        label="x values"
        choices={X_KINDS}
        value={link.get("x")}
        onChange={(kind) => link.move("x", kind, "reshape_x", kind)}
      />
      <Select label="Variance" choices={SHAPES} {...trait(link, "shape")} />
      <Select label="Errors" choices={ERRORS} {...trait(link, "errors")} />
      <Select
        label="Samples"
        choices={REPS}
        value={String(link.get("reps"))}
        onChange={(reps) => link.set("reps", Number(reps))}
      />
    </>
  );
}

export function Simulator({ link }: { link: SimulatorLink }) {
  const { scenes, tables, sentence, call } = link.view;
  return (
    <>
      <Mistake link={link} />
      <div class="nbreg-columns">
        <div class="nbreg-side">
          <div>
            <Slider
              label="Heteroskedasticity"
              min={0}
              max={4}
              step={0.05}
              {...trait<number>(link, "power")}
            />
            <p class="nbreg-note">
              The power in Var(e | x) ∝ x<sup>power</sup>. At 0 the variance is constant.
            </p>
          </div>
          <Weights link={link} />
          <button type="button" onClick={() => link.press("resample")}>
            New sample
          </button>
          <Table table={tables[0]} name="This sample" />
          <Drawer title="Population">{() => <Population link={link} />}</Drawer>
        </div>
        <div class="nbreg-results">
          <div class="nbreg-pair">
            <Plot scene={scenes[0]} height={HEIGHT} />
            <Plot scene={scenes[1]} height={HEIGHT}>
              <Tick label="weighted" {...trait<boolean>(link, "weighted")} />
            </Plot>
            <Plot scene={scenes[2]} height={HEIGHT} />
            <Plot scene={scenes[3]} height={HEIGHT}>
              <Select
                label="Intervals of"
                title=""
                choices={link.fixed.estimators}
                {...trait(link, "intervals")}
              />
            </Plot>
          </div>
          <p class="nbreg-reading" aria-live="polite">
            {sentence}
          </p>
          <Table table={tables[1]} name="Repeated samples" />
        </div>
      </div>
      <div class="nbreg-code">
        <Code text={call} />
      </div>
    </>
  );
}
