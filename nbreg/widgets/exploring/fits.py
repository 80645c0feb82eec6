"""The explorer's model, with the others that it is shown beside."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from nbreg.design.frame import Frame
from nbreg.errors import NbregError
from nbreg.language.syntax import Node, call
from nbreg.model.bootstrap import Bootstrap
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model, estimate
from nbreg.model.spec import Spec
from nbreg.plots.focus import focus_choices
from nbreg.present.labels import value_label
from nbreg.present.left_out import Subset
from nbreg.report import numbers
from nbreg.report.table import Table
from nbreg.runtime.coercion import categories
from nbreg.runtime.values import Vector
from nbreg.widgets.exploring.checks import checks
from nbreg.widgets.exploring.draft import random_group
from nbreg.widgets.exploring.effects import effects_table

_QUICK_CELLS = 100_000
_QUICK_COLUMNS = 60
_REMEMBERED = 6
_MOST_DETAILS = 8


class Fitter:
    """Fits models to one frame. It remembers the last few, so Undo and a second tick are free."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self._recent: deque[Model] = deque(maxlen=_REMEMBERED)

    def model(self, spec: Spec) -> Model:
        for known in self._recent:
            if known.spec == spec:
                return known
        self._recent.appendleft(self._with_other_errors(spec) or estimate(spec, self.frame))
        return self._recent[0]

    def attempt(self, spec: Spec | None) -> Model | None:
        with suppress(NbregError):
            return self.model(spec) if spec else None
        return None

    def _with_other_errors(self, spec: Spec) -> Model | None:
        """Other clusters may cost other rows, so they need a new fit."""
        for known in self._recent:
            is_alike = replace(known.spec, vcov=spec.vcov) == spec
            if is_alike and known.spec.vcov.clusters == spec.vcov.clusters:
                return known.with_vcov(spec.vcov)
        return None


def _group_of(spec: Spec) -> Node | None:
    return random_group(spec.errors.node if spec.errors else None)


def _simpler(spec: Spec) -> Spec | None:
    """The estimator that a course sets this one against."""
    if group := _group_of(spec):
        return replace(spec, formula=replace(spec.formula, effects=group), errors=None)
    if spec.family and spec.formula.effects:  # OLS would keep the groups that never vary
        return None
    for option in ("family", "errors", "weights"):
        if getattr(spec, option):
            return replace(spec, **{option: None})  # type: ignore[arg-type]
    return None


@dataclass(frozen=True, eq=False)
class Fits:
    """`beside` is the simpler estimator, and `ghost` the model before any pointing."""

    fit: Fit
    beside: Model | None
    ghost: Model | None
    fitter: Fitter
    _effects: dict[float, Table | None] = field(default_factory=dict)

    @classmethod
    def of(cls, spec: Spec, fitter: Fitter) -> Fits:
        fit = Fit(fitter.model(spec))
        subset = Subset.of_node(spec.subset)
        ghost = fitter.attempt(replace(spec, subset=subset.typed)) if subset.is_pointed else None
        return cls(fit, fitter.attempt(_simpler(spec)), ghost, fitter)

    @property
    def model(self) -> Model:
        return self.fit.model

    @property
    def is_small(self) -> bool:
        return len(self.model.sample) * self.model.design.width <= _QUICK_CELLS

    def is_quick_with(self, columns: int) -> bool:
        """Whether a fit with this many more columns would take only milliseconds."""
        model = self.model
        width = model.design.width + columns
        is_small = width <= _QUICK_COLUMNS and len(self.fitter.frame) * width <= _QUICK_CELLS
        return is_small and not isinstance(model.spec.vcov, Bootstrap)

    @cached_property
    def focus_choices(self) -> list[Node]:
        return focus_choices(self.model)

    @cached_property
    def checks(self) -> list[dict[str, object]]:
        return list(checks(self))

    def effects(self, level: float) -> Table | None:
        if level not in self._effects:
            self._effects[level] = effects_table(self.model, level)
        return self._effects[level]

    @property
    def names(self) -> tuple[str, str]:
        """For the columns and lines of `beside` and of the model."""
        name = self.model.result.name
        if _group_of(self.model.spec):
            return "Fixed", "Random"
        simpler = self.beside.result.name if self.beside else ""
        return "Unweighted" if simpler == name else simpler, name

    def fixed_and_random(self) -> tuple[Model, Model] | None:
        """Both treatments of the effects, if the model has those of one grouping."""
        spec = self.model.spec
        if _group_of(spec):
            return (self.beside, self.model) if self.beside else None
        if len(spec.formula.effect_list) != 1 or spec.family:
            return None
        errors = call("random", spec.formula.effect_list[0])
        pooled = replace(spec, formula=replace(spec.formula, effects=None))
        random, _ = pooled.with_options(self.fitter.frame, {"errors": errors})
        return self.model, self.fitter.model(random)

    def _values(self, row: int) -> Iterator[tuple[str, str]]:
        model = self.model
        frame = model.sample.frame
        if not frame.index.equals(pd.RangeIndex(len(frame))):
            yield "label", str(frame.index[row])
        names = (name for name in model.spec.formula.node.names if name in frame)
        for name in islice(names, _MOST_DETAILS):
            value = frame.column(name).take(slice(row, row + 1))
            if isinstance(value, Vector) and value.kind == "number":
                yield name, value_label(float(np.ravel(value.floats)[0]), 5)
            else:
                yield name, categories(value).labels()[0] or "NA"
        for at in np.flatnonzero(model.sample.positions == row):
            yield "fitted", numbers.brief(model.fitted[at], 4)
            yield "residual", numbers.brief(model.resid[at], 4)
            if model.sample.weights is not None:
                yield "weight", numbers.brief(model.sample.weights[at])

    def details(self, row: int) -> dict[str, Any]:
        """What hovering shows. The row goes by the number that picks it in the Subset box."""
        return {"row": row, "label": f"Row {row + 1}", "values": list(self._values(row))}
