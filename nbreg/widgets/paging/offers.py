"""What a widget could offer on a page, and what a grid of its positions would cost."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from nbreg.widgets.controller import Controller, Json
from nbreg.widgets.monte_carlo import MonteCarlo

Grid: TypeAlias = dict[str, list[Any]]  # the values that a page holds for each working control

_SAMPLES = 3  # that New sample goes through
# A control that the lesson tells its reader to use stays, whatever it costs.
_MENTIONS = {"along": r"\balong\b|\bView\b", "seed": r"New sample"}
_MENU_LABELS = {
    "result": "Result",
    "intervals": "Intervals of",
    "term": "Term",
    "along": "View",
    "seed": "New sample",
}
_SWEEP_RUNS = 21
_REDRAWING = 0.1  # the cost of drawing a run in another way, as a share of the run's own


@dataclass(frozen=True)
class Cost:
    """`time` and `size` are multiples of those of one view that shares nothing with the others."""

    views: int
    time: float
    size: float


def _combinations(grid: Grid, names: Iterable[str]) -> int:
    return math.prod(len(grid[name]) for name in names if name in grid)


def is_slider(values: list[Any]) -> bool:
    return not isinstance(values[0], str | bool | list)


class Offer:
    """`controls` come in order of importance. `menus` are cheap, and are never thinned.

    `extras` are dear. They go, the last first, before the controls get too coarse.
    """

    def __init__(self, controller: Controller[Any]) -> None:
        self.controller = controller
        self.start = dict(controller.inputs)
        self.controls = {
            name: self._with_start(name, list(values))
            for name, values in controller.sliders().items()
        }
        self.menus: Grid = {}
        self.extras: Grid = {}

    def _with_start(self, name: str, values: list[Any]) -> list[Any]:
        """Python can set a slider between two steps."""
        start = self.start[name]
        if start in values:
            return values
        return sorted([*values, start]) if values and is_slider(values) else [start, *values]

    def label(self, name: str) -> str:
        described = (self.controller.fixed() | self.controller.view).get("controls", ())
        labels = _MENU_LABELS | {each["name"]: each["label"] for each in described}
        return str(labels.get(name, name))

    def cost(self, grid: Grid) -> Cost:
        views = _combinations(grid, grid)
        return Cost(views, time=views, size=views)

    def deciding(self, position: Json) -> Json:
        """The inputs on which the view depends, in the order in which they are best varied."""
        return position

    def trial(self, position: Json) -> Json:
        """A view whose time and size are the units of `cost`."""
        return self.controller.preview(position)

    def without_script(self, view: Json) -> Json:
        return view | {"script": ""}

    def _narrowed(self, control: Json, grid: Grid) -> Json:
        if "options" not in control:
            return control
        held = grid.get(control["name"], [self.start[control["name"]]])
        shown = {word for value in held for word in (value if isinstance(value, list) else [value])}
        return control | {"options": [each for each in control["options"] if each in shown]}

    def narrowed(self, part: Json, grid: Grid) -> Json:
        """Without the options that the page lacks, which may name columns that it never shows."""
        if "controls" not in part:
            return part
        return part | {"controls": [self._narrowed(each, grid) for each in part["controls"]]}


class StudyOffer(Offer):
    """A Monte Carlo's menus draw one run in several ways, which costs far less than a new run."""

    def __init__(self, controller: MonteCarlo[Any]) -> None:
        super().__init__(controller)
        view = controller.view
        sliders = [each["name"] for each in view["controls"] if each["kind"] == "slider"]
        swept = sliders if len(sliders) <= 2 else sliders[:1]
        if controller.kind == "simulator":  # its other sliders only shift and scale the picture
            self.controls = {name: self.controls[name] for name in ("power", "n")}
        estimators = [card["name"] for card in view["cards"]]
        if self.start["intervals"] not in estimators:
            self.start["intervals"] = estimators[0]
        self.menus = {
            "result": [name for name, _ in controller.fixed()["results"]],
            "intervals": estimators,
        }
        if "weighted" in self.start:
            self.menus["weighted"] = [False, True]
        if "term" in self.start:
            self.start["term"] = view["term"]
            terms = [term for term in view["terms"] if term != "(Intercept)"]
            self.extras["term"] = self._with_start("term", terms)
        self.extras["along"] = self._with_start("along", ["", *swept])
        self.extras["seed"] = [self.start["seed"] + ahead for ahead in range(_SAMPLES)]
        for name, mention in _MENTIONS.items():
            if re.search(mention, view["reading"]):
                self.menus[name] = self.extras.pop(name)

    def cost(self, grid: Grid) -> Cost:
        displays = ("result", "intervals", "weighted", "along", "seed")
        settings = _combinations(grid, (name for name in grid if name not in displays))
        alongs = grid.get("along", [self.start["along"]])
        swept = [name for name in alongs if name]
        samples = settings * _combinations(grid, ["seed"]) if "" in alongs else 0
        views = samples * _combinations(grid, ["intervals", "weighted"])
        views += settings * len(swept) * _combinations(grid, ["result"])
        sweeps = sum(settings / _combinations(grid, [name]) for name in swept)
        runs = samples + settings * len(swept) + _SWEEP_RUNS * sweeps
        return Cost(views, time=runs + _REDRAWING * views, size=samples + _REDRAWING * views)

    def deciding(self, position: Json) -> Json:
        """A sweep is kept while its own slider moves, and a run while only its display changes."""
        inputs = {name: self.start[name] for name in self.menus | self.extras} | position
        along = inputs["along"]
        unseen = ("intervals", "weighted", "seed") if along else ("result",)
        inputs |= {name: self.start[name] for name in unseen if name in inputs}
        last = (along, "weighted", "intervals", "result")
        order = ["along", *(name for name in inputs if name not in last), *last]
        return {name: inputs[name] for name in order if name in inputs}

    def trial(self, position: Json) -> Json:
        return super().trial(position | {"along": ""})

    def without_script(self, view: Json) -> Json:
        return view | {"inputs": view["inputs"] | {"script": ""}}


def offer_of(controller: Controller[Any]) -> Offer:
    return StudyOffer(controller) if isinstance(controller, MonteCarlo) else Offer(controller)
