"""What `simulate` and `experiment` share: one view of repeated samples, and one along a slider."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pandas as pd

from nbreg.errors import one_of
from nbreg.progress import reporting
from nbreg.report import as_json
from nbreg.report.page import Displayable
from nbreg.report.scene import Scene
from nbreg.teach.live.controls import Control, Slider
from nbreg.teach.monte_carlo import verdicts
from nbreg.teach.monte_carlo.results import Outcome, Progress
from nbreg.teach.monte_carlo.sliders import sweep, sweep_scene
from nbreg.teach.monte_carlo.verdicts import RESULT_LABELS
from nbreg.widgets.controller import Controller, Json
from nbreg.widgets.inputs import Text, Whole

_REPS_MENU = (200, 500, 2000, 10_000, 100_000)
# These choose what is drawn, and leave every estimate as it is.
DISPLAY_INPUTS = ("intervals", "weighted", "along", "result")


@dataclass(frozen=True, eq=False, kw_only=True)
class Study:
    """One run and its pictures. `labels` name the estimators that are shown."""

    inputs: Json
    outcome: Outcome
    labels: Mapping[str, str]
    colours: Mapping[str, str]
    controls: Sequence[Control]
    plots: Sequence[Scene]  # the intervals come last
    reading: str
    notes: Sequence[str]
    swept: pd.DataFrame | None = None
    curves: Scene | None = None


State = TypeVar("State", bound=Study)


def differing(first: Json, second: Json) -> set[str]:
    """The inputs that make the estimates of two runs differ."""
    names = (first.keys() | second.keys()).difference(DISPLAY_INPUTS)
    return {name for name in names if first.get(name) != second.get(name)}


class MonteCarlo(Controller[State]):
    reps = Whole(2000)
    seed = Whole(0)
    intervals = Text("")
    along = Text("")
    result = Text("coverage")

    @abstractmethod
    def study(self) -> State:
        """The run at the present inputs."""

    @abstractmethod
    def outcome_at(self, inputs: Json, progress: Progress) -> Outcome:
        """The estimates alone, at any inputs."""

    @contextmanager
    def progress(self) -> Iterator[Progress]:
        """Shows under the cell and in the view, once a run has taken a second."""
        with reporting() as show:

            def report(share: float) -> None:
                if not self.is_preview:
                    show(share)
                self.tell({"progress": share})

            yield report

    def compute(self) -> State:
        one_of("result", self.result, RESULT_LABELS)
        study = self.study()
        if not self.along:
            return study
        slider = self._slider(study, self.along)
        swept = self._swept(study, slider)
        curves = sweep_scene(
            swept,
            slider,
            position=self.inputs[slider.name],
            result=self.result,
            labels=study.labels,
            colours=study.colours,
        )
        return replace(study, swept=swept, curves=curves)

    def _slider(self, study: Study, name: str) -> Slider:
        sliders = {slider.name: slider for slider in study.controls if isinstance(slider, Slider)}
        return sliders[one_of("along", name, sliders)]

    def _swept(self, study: Study, slider: Slider) -> pd.DataFrame:
        """Moving the slider that is swept leaves the curves as they are."""
        last = self.last
        if (
            last
            and last.swept is not None
            and last.inputs["along"] == slider.name
            and differing(last.inputs, study.inputs) <= {slider.name}
        ):
            return last.swept

        def run_at(position: float, progress: Progress) -> Outcome:
            return self.outcome_at(study.inputs | {slider.name: position}, progress)

        with self.progress() as progress:
            return sweep(slider, run_at, progress)

    def sweep(self, slider: str) -> pd.DataFrame:
        """`results` at up to 21 positions of a slider, by position and estimator."""
        return self._swept(self.state, self._slider(self.state, slider)).drop(
            columns="mostly_fails"
        )

    def actions(self) -> Mapping[str, Any]:
        return {"resample": lambda: self.assign({"seed": self.seed + 1})}

    def sliders(self) -> Mapping[str, Sequence[Any]]:
        return {each.name: each.positions() for each in self.state.controls}

    def fixed(self) -> Json:
        return {
            "results": list(RESULT_LABELS.items()),
            "reps": [[str(reps), f"{reps:,}"] for reps in _REPS_MENU],
        }

    def _card(self, name: str) -> Json:
        state = self.state
        verdict = verdicts.verdict(state.outcome, name)
        return {
            "name": name,
            "label": state.labels[name],
            "colour": state.colours[name],
            "figures": verdicts.figures(state.outcome, name),
            "verdict": verdict.text,
            "standing": verdict.standing,
            "failures": verdicts.failures_in_words(state.outcome, name),
        }

    def shown_controls(self) -> Sequence[Control]:
        return self.state.controls

    def render(self) -> Json:
        state = self.state
        return {
            "controls": [each.described() for each in self.shown_controls()],
            "cards": [self._card(name) for name in state.labels],
            "plots": [as_json.scene(scene) for scene in self.scenes()],
            "isSwept": state.curves is not None,
            "reading": state.reading,
            "notes": list(state.notes),
        }

    def changed(self, defaults: Json) -> Json:
        """The inputs of the last good state that differ from `defaults`, or from their own."""
        defaults = {name: kind.default for name, kind in self.input_kinds.items()} | defaults
        return {name: value for name, value in self.state.inputs.items() if value != defaults[name]}

    def results_table(self) -> Displayable:
        state = self.state
        return verdicts.results_table(state.outcome, state.labels, [*state.notes, state.reading])

    def scenes(self) -> Sequence[Scene]:
        state = self.state
        return [state.curves] if state.curves else state.plots
