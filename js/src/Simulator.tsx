import { useState } from "preact/hooks";
import { CodeBar, Mistake, Select, Tick, trait } from "./controls";
import { Controls } from "./Declared";
import type { SimulatorLink } from "./experimentTypes";
import { NewSample, Samples, Study } from "./Study";
import { Table } from "./Table";
import { Weights } from "./Weights";

function Population({ link }: { link: SimulatorLink }) {
  return (
    <div class="nbreg-population">
      <div class="nbreg-population-fields">
        <Controls link={link} controls={link.view.controls.slice(1)} />
        <Select
          label="x values"
          choices={link.fixed.xKinds}
          value={link.get("x")}
          onChange={(kind) => link.move("x", kind, "reshape_x", kind)}
        />
        <Select label="Variance" choices={link.fixed.shapes} {...trait(link, "shape")} />
        <Select label="Errors" choices={link.fixed.errorKinds} {...trait(link, "errors")} />
        <Samples link={link} />
      </div>
      <Table table={link.view.coefficients} name="This sample" />
    </div>
  );
}

export function Simulator({ link }: { link: SimulatorLink }) {
  const [isOpen, setOpen] = useState(false);
  const weighted = <Tick label="weighted" {...trait<boolean>(link, "weighted")} />;
  return (
    <>
      <Mistake link={link} />
      <Study link={link} extras={[null, weighted]}>
        <div>
          <Controls link={link} controls={link.view.controls.slice(0, 1)} />
          <p class="nbreg-note">{link.view.variance}; constant at 0.</p>
        </div>
        <Weights link={link} />
      </Study>
      <div class="nbreg-study-foot">
        <NewSample link={link} />
        <button type="button" data-local aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <span aria-hidden="true">{isOpen ? "▾" : "▸"}</span> Population
        </button>
        <CodeBar link={link} />
      </div>
      {isOpen && <Population link={link} />}
    </>
  );
}
