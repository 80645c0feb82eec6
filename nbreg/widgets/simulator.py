"""`simulate`: heteroskedasticity on a slider."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from nbreg.design.frame import Frame
from nbreg.errors import NbregError, one_of
from nbreg.language.parser import parse
from nbreg.model.fit import Fit, lm
from nbreg.model.fitting import Model
from nbreg.model.spec import UNNAMED_DATA
from nbreg.present import code
from nbreg.report import as_json
from nbreg.report.page import Code, Displayable
from nbreg.report.scene import BLUE, GREEN, PALETTE, VERMILION
from nbreg.report.table import Table
from nbreg.teach.live.controls import Slider
from nbreg.teach.monte_carlo import heteroskedasticity, lesson, pictures
from nbreg.teach.monte_carlo.heteroskedasticity import LABELS, Weighting, chosen_weighting
from nbreg.teach.monte_carlo.results import Outcome, Progress
from nbreg.teach.monte_carlo.world import SHAPES, KeptErrors, World
from nbreg.widgets import weighting
from nbreg.widgets.adapter import Live
from nbreg.widgets.controller import Json
from nbreg.widgets.inputs import Flag, Quantity, Text, Whole
from nbreg.widgets.monte_carlo import MonteCarlo, Study, differing
from nbreg.widgets.python_code import keywords

_SLIDERS = (
    Slider(name="power", label="Heteroskedasticity", value=2, low=0, high=4, step=0.05),
    Slider(name="n", label="Sample size", value=200, low=10, high=1000, step=10),
    Slider(name="noise", label="Noise", value=1, low=0.1, high=3, step=0.1),
    Slider(name="b0", label="Intercept", value=3, low=-50, high=50, step=1),
    Slider(name="b1", label="Slope", value=1, low=-5, high=5, step=0.1),
)
_COLOURS = {"ols": BLUE, "robust": PALETTE[-1], "wls": VERMILION, "true_wls": GREEN}
_X_LABELS = {"even": "evenly spaced", "poisson": "Poisson", "lognormal": "log-normal"}
_ERROR_LABELS = {"normal": "normal", "heavy": "heavy-tailed", "skewed": "skewed"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Simulation(Study):
    """`models` are this sample's OLS and, where it allows them, WLS."""

    world: World
    models: Sequence[Model]
    coefficients: Table


def _world_and_weighting(inputs: Json) -> tuple[World, Weighting]:
    world = World(**{field.name: inputs[field.name] for field in fields(World)})
    weights = parse(inputs["weights"]) if inputs["weights"].strip() else None
    return world, chosen_weighting(world, weights)


class Simulator(MonteCarlo[Simulation]):
    kind = "simulator"
    exposed = ("data", "fit", "results", "code", "sweep")

    power = Quantity(2)
    n = Whole(200)
    weights = Text("fgls()")
    noise = Quantity(1)
    b0 = Quantity(3)
    b1 = Quantity(1)
    x = Text("even")
    shape = Text("rising")
    errors = Text("normal")
    intervals = Text("ols")
    weighted = Flag(False)

    def __init__(self, inputs: Mapping[str, Any]) -> None:
        self._kept = KeptErrors()
        super().__init__(inputs)

    @property
    def data(self) -> pd.DataFrame:
        """This sample, which is also the first replication."""
        return pd.DataFrame({"x": self.state.world.xs, "y": self.fit.model.y})

    @property
    def fit(self) -> Fit:
        """This sample's fit with the chosen weights, or OLS if `error` says why there is none."""
        return Fit(self.state.models[-1])

    @property
    def results(self) -> pd.DataFrame:
        """The slope's results for `ols`, `robust`, `wls` and `true_wls`."""
        return self.state.outcome.to_frame(["mean", "sd", "mean_se", "coverage"])

    @property
    def code(self) -> str:
        """The `%lm` line that gives `fit` from `data`."""
        return code.lm_line(self.fit.model)

    def outcome_at(self, inputs: Json, progress: Progress) -> Outcome:
        world, chosen = _world_and_weighting(inputs)
        return heteroskedasticity.run(world, chosen, inputs["reps"], self._kept, progress)

    def _models(self, world: World) -> list[Model]:
        errors = next(self._kept.blocks(world.draws, 1))[0]
        frame = Frame.of({"x": world.xs, "y": world.responses(errors)})
        models = [lm("y ~ x", frame).model]
        if self.weights.strip():
            try:
                models.append(lm("y ~ x", frame, self.weights).model)
            except NbregError as error:  # other samples may still have weights
                self.error = error.message
        return models

    def study(self) -> Simulation:
        one_of("intervals", self.intervals, LABELS)
        world, chosen = _world_and_weighting(self.inputs)
        if self.last and not differing(self.last.inputs, self.inputs):
            outcome = self.last.outcome
        else:
            with self.progress() as progress:
                outcome = heteroskedasticity.run(world, chosen, self.reps, self._kept, progress)
        models = self._models(world)
        labels = dict(LABELS)
        histograms = {"ols": "OLS", "wls": "WLS"}
        if not self.weights.strip():
            del labels["wls"], histograms["wls"]
        shown = self.intervals if self.intervals in labels else "ols"
        plots = [
            lesson.sample_scene(world, models),
            lesson.residual_scene(world, models[-1] if self.weighted else models[0]),
            pictures.distribution_scene(outcome, histograms, _COLOURS, lesson.slope_axis(world, 4)),
            pictures.interval_scene(outcome, shown, labels[shown], lesson.slope_axis(world, 5)),
        ]
        return Simulation(
            inputs=dict(self.inputs),
            outcome=outcome,
            labels=labels,
            colours=_COLOURS,
            controls=_SLIDERS,
            plots=plots,
            reading=lesson.sentence(outcome, is_weighted="wls" in labels),
            notes=list(lesson.remarks(world, outcome, chosen.rows)),
            world=world,
            models=models,
            coefficients=lesson.coefficient_table(world, models, self.error),
        )

    def _weigh(self, kind: str, column: str = "x") -> None:
        """The spelling follows from the kind of x alone, so that it suits every n and seed."""
        typical = Frame.of({"x": World(n=1000, x=self.x).xs})
        self.weights = weighting.written(kind, "x", typical)

    def _reshape_x(self, kind: str) -> None:
        """The new x may have zeros, or few values, which a choice from the menu must allow for."""
        self.x = kind
        chosen = weighting.described(self.weights)["kind"]
        if chosen not in ("typed", "fgls_log"):
            self._weigh(chosen)

    def actions(self) -> Mapping[str, Any]:
        return {**super().actions(), "weigh": self._weigh, "reshape_x": self._reshape_x}

    def fixed(self) -> Json:
        return super().fixed() | {
            "weightings": weighting.LABELS,
            "xKinds": list(_X_LABELS.items()),
            "shapes": [[name, shape.label] for name, shape in SHAPES.items()],
            "errorKinds": list(_ERROR_LABELS.items()),
        }

    def render(self) -> Json:
        return super().render() | {
            "variance": f"Var(e | x) ∝ {SHAPES[self.state.world.shape].formula}",
            "coefficients": as_json.table(self.state.coefficients),
            "weighting": weighting.described(self.weights),
        }

    def call(self) -> str:
        return f"nbreg.simulate({', '.join(keywords(self.changed({})))})"

    def tables(self) -> Sequence[Displayable]:
        lines = Code(f"{UNNAMED_DATA} = {self.call()}.data\n{self.code}")
        return [lines, self.state.coefficients, self.results_table()]


def simulate(
    power: float = 2,
    n: int = 200,
    reps: int = 2000,
    seed: int = 0,
    weights: str | None = "fgls()",
    **options: Any,
) -> Live:
    """The heteroskedasticity simulator: y = b0 + b1 x + e, with Var(e | x) ∝ x^power.

    `options` are `noise`, `b0`, `b1`, `x` ("even", "poisson", "lognormal"), `shape` ("rising",
    "falling", "bowtie", "groups") and `errors` ("normal", "heavy", "skewed"). Set a trait and the
    view follows. Read `data`, `fit`, `results`, `code` and `error`.

    `power` runs from 0 to 4, `b0` and `b1` are the true line, and `noise` multiplies the error's
    sd. "heavy" errors are t with 5 degrees of freedom, and "skewed" ones exponential. x is the same
    in every sample. `weights` is an expression in x, or a scheme. The display has the traits
    `intervals`, `weighted`, `result` and `along`.

    Rows whose true variance is zero stay out of `true_wls`, and rows of weight zero out of `wls`.
    If a scheme gives the sample on screen no weights, `fit` is OLS and `error` says why.

    >>> results = nbreg.simulate(power=4).results
    >>> bool(results.loc["ols", "coverage"] < 0.9 < results.loc["robust", "coverage"])
    True
    """
    inputs = {"power": power, "n": n, "reps": reps, "seed": seed, "weights": weights}
    return Live(Simulator(inputs | options))
