"""`simulate`: heteroskedasticity on a slider."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd
from tqdm import tqdm

from nbreg.design.frame import Frame
from nbreg.errors import NbregError, one_of
from nbreg.language.parser import parse
from nbreg.model.fit import Fit, lm
from nbreg.model.fitting import Model
from nbreg.model.spec import UNNAMED_DATA
from nbreg.present import code
from nbreg.report import as_json
from nbreg.report.page import Displayable, Page
from nbreg.report.scene import Scene
from nbreg.report.table import Table
from nbreg.teach import lesson
from nbreg.teach.monte_carlo import ESTIMATORS, Experiment, KeptDraws, run
from nbreg.teach.world import World
from nbreg.widgets import weighting
from nbreg.widgets.live import Live
from nbreg.widgets.traits import Flag, Quantity, Text, Whole

_LONG_RUN = 20_000_000  # draws; about half a second


@dataclass(frozen=True, eq=False)
class Simulation:
    """`models` are OLS and, where this sample allows it, WLS. `call` makes the same widget again."""

    asked: tuple[World, str, int]
    experiment: Experiment
    models: list[Model]
    scenes: list[Scene]
    tables: list[Table]
    call: str


class Simulator(Live[Simulation]):
    """Set a trait and the view follows. Read `data`, `fit`, `results`, `code` and `error`."""

    power = Quantity(2)
    n = Whole(200)
    reps = Whole(2000)
    seed = Whole(0)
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
        self._draws = KeptDraws()
        fixed = {
            "kind": "simulator",
            "weightings": weighting.LABELS,
            "estimators": list(lesson.LABELS.items()),
        }
        super().__init__(inputs, fixed)

    @property
    def data(self) -> pd.DataFrame:
        """This sample, which is also the first replication."""
        return pd.DataFrame({"x": self._state.experiment.world.xs, "y": self.fit.model.y})

    @property
    def fit(self) -> Fit:
        """This sample's fit with the chosen weights. Where it has none, that is OLS, and `error` says why."""
        return Fit(self._state.models[-1])

    @property
    def results(self) -> pd.DataFrame:
        """The slope's `mean`, `sd`, `mean_se` and `coverage` for `ols`, `robust`, `wls` and `true_wls`."""
        return self._state.experiment.results.copy()

    @property
    def code(self) -> str:
        """The `%lm` line that gives `fit` from `data`."""
        return code.lm_line(self.fit.model)

    def _run(self, world: World) -> Experiment:
        weights = parse(self.weights) if self.weights.strip() else None
        if self.reps * self.n < _LONG_RUN:
            return run(world, weights, self.reps, self._draws, lambda done: None)
        with tqdm(total=self.reps, unit=" samples", leave=False, mininterval=0.25) as bar:

            def progress(done: int) -> None:
                if bar.update(done) and self.comm is not None:
                    self.send({"progress": bar.n / self.reps})

            return run(world, weights, self.reps, self._draws, progress)

    def _compute(self) -> Simulation:
        world = World(**{field.name: getattr(self, field.name) for field in fields(World)})
        one_of("intervals", self.intervals, ESTIMATORS)
        last, asked = self._last, (world, self.weights, self.reps)
        experiment = last.experiment if last and last.asked == asked else self._run(world)
        frame = Frame.of(
            {"x": world.xs, "y": world.responses(next(self._draws.blocks(world.draws, 1))[0])}
        )
        models, trouble = [lm("y ~ x", frame).model], ""
        try:
            models += [lm("y ~ x", frame, self.weights).model] if self.weights.strip() else []
        except NbregError as error:
            self.error = trouble = error.message
        scenes = [
            lesson.sample_scene(world, models),
            lesson.residual_scene(world, models[-1] if self.weighted else models[0], self.weighted),
            lesson.distribution_scene(experiment),
            lesson.interval_scene(experiment, self.intervals),
        ]
        tables = [
            lesson.coefficient_table(world, models, trouble),
            lesson.results_table(experiment),
        ]
        changed = {
            name: trait
            for name, trait in self.traits(input=True).items()
            if getattr(self, name) != trait.default_value
        }
        call = f"nbreg.simulate({', '.join(f'{name}={getattr(self, name)!r}' for name in changed)})"
        return Simulation(asked, experiment, models, scenes, tables, call)

    def _weigh(self, kind: str, column: str) -> None:
        self.weights = weighting.written(kind, "x", self.fit.model.sample.frame)

    def _reshape_x(self, kind: str) -> None:
        """The new x may have zeros, which a chosen 1/x must allow for."""
        chosen, self.x = weighting.described(self.weights)["kind"], kind
        if chosen not in ("typed", "fgls_log"):
            self.weights = weighting.written(
                chosen, "x", Frame.of({"x": World(n=self.n, seed=self.seed, x=kind).xs})
            )

    def _actions(self) -> Mapping[str, Callable[..., object]]:
        return {
            "weigh": self._weigh,
            "reshape_x": self._reshape_x,
            "resample": lambda: setattr(self, "seed", self.seed + 1),
        }

    def _render(self) -> dict[str, Any]:
        state = self._state
        return {
            "scenes": [as_json.scene(scene) for scene in state.scenes],
            "tables": [as_json.table(table) for table in state.tables],
            "sentence": lesson.sentence(state.experiment),
            "weighting": weighting.described(self.weights),
            "call": state.call,
        }

    def _tables(self) -> Sequence[Displayable]:
        state = self._state
        return [
            Page.verbatim(f"{UNNAMED_DATA} = {state.call}.data\n{self.code}"),
            *state.tables,
            Table(subtitle=lesson.sentence(state.experiment)),
        ]

    def _scenes(self) -> Sequence[Scene]:
        return self._state.scenes

    def close(self) -> None:
        super().close()
        self._draws = KeptDraws()


def simulate(
    power: float = 2,
    n: int = 200,
    reps: int = 2000,
    seed: int = 0,
    weights: str | None = "fgls()",
    **options: Any,
) -> Simulator:
    """The heteroskedasticity simulator: y = b0 + b1 x + e, with Var(e | x) proportional to x^power.

    `options` are `noise`, `b0`, `b1`, `x` ("even", "poisson", "lognormal"), `shape` ("rising", "falling",
    "bowtie", "groups") and `errors` ("normal", "heavy", "skewed").

    >>> results = nbreg.simulate(power=4).results
    >>> bool(results.loc["ols", "coverage"] < 0.9 < results.loc["robust", "coverage"])
    True
    """
    return Simulator(
        {"power": power, "n": n, "reps": reps, "seed": seed, "weights": weights, **options}
    )
