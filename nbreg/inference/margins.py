"""Average marginal effects."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from operator import eq
from typing import Any

import numpy as np
import pandas as pd

from nbreg.design.evaluation import function_name
from nbreg.design.frame import Frame
from nbreg.design.variables import FACTOR_FUNCTIONS, opaque_value
from nbreg.errors import NbregError, did_you_mean, in_language, listing
from nbreg.inference.grouping import Group, populations
from nbreg.language import limits
from nbreg.language.syntax import Chain, Name, Node, Prefix
from nbreg.model.averages import Averages, Population, repeated
from nbreg.model.curves import Averaged, Slopes, average_predictions
from nbreg.model.fit import TIDY, Fit, labelled, model_of
from nbreg.model.fitting import Model
from nbreg.model.jobs import job
from nbreg.model.prediction import Aliases
from nbreg.runtime.coercion import categories
from nbreg.runtime.columns import read_column
from nbreg.runtime.values import Factor, Value, Vector

_ROUNDINGS = {"round", "signif", "floor", "ceiling", "trunc", "np.floor", "np.ceil", "np.round"}
_STEP_FUNCTIONS = FACTOR_FUNCTIONS | _ROUNDINGS | {"sign", "is.na", "as.integer", "as.logical"}
_STEP_OPERATORS = {"==", "!=", "<", "<=", ">", ">=", "%in%", "%%", "%/%", "&", "|"}
_MOST_COMBINATIONS = 1000


def plain_name(node: Node) -> str:
    return node.name if isinstance(node, Name) else node.text


def is_discrete(value: Value) -> bool:
    """Categories, logicals and 0/1 dummies change in whole steps."""
    if isinstance(value, Factor) or value.kind == "logical":
        return True
    if value.values.ndim != 1:
        return False
    # The first rows usually settle it, without a pass over all of them.
    values = value.values
    return set(values[:20].tolist()) <= {0, 1} and bool(((values == 0) | (values == 1)).all())


def _is_step(frame: Frame, node: Node) -> bool:
    if isinstance(node, Chain):
        return node.operators[0] in _STEP_OPERATORS
    if isinstance(node, Prefix):
        return node.operator == "!"
    if function_name(node) in _STEP_FUNCTIONS:
        return True
    value = opaque_value(node, frame)  # as of a script's `high <- function(v) v > 3`
    return value is not None and is_discrete(value)


@dataclass(frozen=True, eq=False)
class Change:
    """The average change in the prediction: per unit of `node`, or from `baseline` to `level`."""

    node: Node
    name: str
    effect: Averaged
    level: str | None = None
    baseline: str | None = None

    @property
    def value(self) -> float:
        return float(self.effect.values[0])


class Changes:
    """Steps such as `x > 10` have no slope: they stay put while x moves, and get their own rows."""

    def __init__(
        self,
        model: Model,
        fixed: Mapping[Node, Value] | None = None,
        on_link: bool = False,
        population: Population | None = None,
        dummies_have_slopes: bool = False,
    ) -> None:
        self._dummies_have_slopes = dummies_have_slopes
        self._averages = partial(Averages, model, fixed=fixed, population=population)
        self.plain = self._averages()
        self.stepped = self._averages(whole=partial(_is_step, model.sample.frame))
        self.on_link = on_link
        self._slopes = Slopes(self.stepped, on_link)

    def _contrasts(self, averages: Averages, node: Node) -> Iterator[Change]:
        coded, grid = averages.levels(node)
        limits.require_within(len(grid), limits.COLUMNS, f"levels in `{node.text}`", "Is it an ID?")
        predictions = average_predictions(averages, node, grid, self.on_link)
        is_dummy = grid.kind == "number" and coded.levels == ["0", "1"]
        for at, level in enumerate(coded.levels[1:], start=1):
            name = plain_name(node) if is_dummy else plain_name(node) + level
            if averages.model.design.picks_cells(node) and len(coded.levels) > 2:
                name += f" - {coded.levels[0]}"  # which needn't be the reference of `i`
            yield Change(node, name, predictions.contrast(at), level, coded.levels[0])

    def _slope(self, slopes: Slopes, node: Node) -> Change:
        return Change(node, plain_name(node), slopes.average(node))

    def _steps(self, node: Node) -> list[Node]:
        """The factors made from an input, and the steps inside numbers that have no slope in it."""
        steps = []
        for variable in self.plain.users[node]:
            part = self.plain.model.design.parts.get(variable)
            if part and part.levels:
                steps.append(variable)
            elif node not in self.stepped.uses[variable]:
                steps += [step for step in self.stepped.uses[variable] if node in step.walk()]
        return list(dict.fromkeys(steps))

    def _is_fixed(self, node: Node) -> bool:
        """Whether it dates an event study, so that no row could have another value of it."""
        model = self.plain.model
        if not model.design.picks_cells(node):
            return False
        sources = (layout.source for layout in model.design.layouts.values())
        held = {name for source in sources if source.averages for name in source.categories}
        held.update(name for effect in model.spec.formula.effect_list for name in effect.names)
        return not held.isdisjoint(node.names)

    def of(self, node: Node) -> Iterator[Change]:
        model, value = self.plain.model, self.plain.as_fitted(node)
        if (isinstance(value, Vector) and value.values.ndim == 2) or self._is_fixed(node):
            return
        steps = self._steps(node)
        # A dummy that enters only through `factor(d)` and the like goes under that name.
        only_factors = len(steps) == len(self.plain.users[node]) and all(
            step in model.design.parts and model.design.parts[step].levels for step in steps
        )
        is_category = model.design.picks_cells(node) and node in self.stepped.users
        is_number = value.kind == "number" and (only_factors or self._dummies_have_slopes)
        if is_category or (is_discrete(value) and not is_number):
            yield from self._contrasts(self.plain, node)
            return
        if node in self.stepped.users:
            yield self._slope(self._slopes, node)
        for step in steps:
            alone = self._averages(whole=partial(eq, step))
            if is_discrete(alone.as_fitted(step)):
                yield from self._contrasts(alone, step)
            else:
                yield self._slope(Slopes(alone, self.on_link), step)

    def of_all(self) -> list[Change]:
        """A step such as `x > z` has two inputs, and still comes once."""
        found = {change.name: change for node in self.plain.users for change in self.of(node)}
        return list(found.values())


def _settings(averages: Averages, at: Mapping[str, Any]) -> dict[Node, Value]:
    known = {plain_name(node): node for node in averages.users}
    settings = {}
    for name, given in at.items():
        if name not in known:
            others = listing(f"`{other}`" for other in known)
            advice = did_you_mean(str(name), known) or f" It has {others}."
            raise NbregError(f"`at` names `{name}`, which is not a variable of the model.{advice}")
        observed = averages.observed(known[name])
        value = read_column(given, name)
        if isinstance(observed, Factor):
            value = categories(value)
        if not len(value) or value.missing().any() or type(value) is not type(observed):
            raise NbregError(
                f"`at` needs values of the kind that `{name}` has in the data,"
                " none of them missing."
            )
        settings[known[name]] = value
    return settings


def _require_few(combinations: int) -> None:
    limits.require_within(combinations, _MOST_COMBINATIONS, "combinations in `at`", "Give fewer.")


def _combinations(settings: Mapping[Node, Value]) -> Iterator[dict[Node, Value]]:
    choices = [[repeated(value, at, 1) for at in range(len(value))] for value in settings.values()]
    return (dict(zip(settings, choice, strict=True)) for choice in product(*choices))


def _label(value: Value) -> object:
    if isinstance(value, Factor) or value.kind == "date":
        return categories(value).labels()[0]
    return (
        bool(value.values[0])
        if value.kind == "logical" and not value.missing()[0]
        else value.values[0]
    )


def _unknowable(model: Model, gradients: np.ndarray) -> np.ndarray:
    """Which effects depend on a coefficient that the data could not estimate."""
    kept = model.result.kept
    if kept.all():
        return np.zeros(len(gradients), dtype=bool)
    aliases = Aliases.of(model)
    # Moving the coefficients along `relation` changes no fitted value.
    relation = aliases.mixture - aliases.regression.coef
    moved = np.abs(gradients @ relation) > 1e-6 * (np.abs(gradients) @ np.abs(relation))
    return np.asarray(gradients[:, ~kept].any(axis=1) & moved)


def tidy_effects(model: Model, found: list[Averaged], level: float) -> np.ndarray:
    """As `Model.tidy`, with standard errors by the delta method."""
    effects = Averaged.stacked(found, model)
    unknown = _unknowable(model, effects.gradients)
    estimates = np.where(unknown, np.nan, effects.values)
    errors = np.where(unknown, np.nan, model.covariance.standard_errors(effects.gradients))
    return model.reference.tidy(estimates, errors, level)


def _warn_of_undefined(keys: list[tuple[object, ...]], values: np.ndarray) -> None:
    for row in np.flatnonzero(~np.isfinite(values)):
        warnings.warn(
            f"`{keys[row][0]}` has no average effect: in some rows the slope is infinite or"
            " undefined, as that of a square root is at 0. Choose values with `at`.",
            stacklevel=5,
        )


@job
def margins(
    fit: Fit,
    at: Mapping[str, Any] | None = None,
    level: float = 0.95,
    *,
    by: str | Sequence[str] | None = None,
    data: Any = None,
    weights: Any = None,
) -> pd.DataFrame:
    """Average marginal effects on the response's scale, with delta-method standard errors.

    A factor gets a contrast with its baseline for each level. `at` sets variables to chosen values
    for everyone; with several values, they become further levels of the index, as do the groups
    that `by` names. The average is over the fit's rows, or over the complete rows of `data`.
    `weights` is an expression, an array, or True for the fit's own. Without it, a binomial fit's
    rows count by their trials.

    >>> fit = nbreg.lm("wage ~ educ + exper + I(exper^2)", nbreg.dataset("wage1"))
    >>> nbreg.margins(fit, at={"exper": [0, 10]}).loc["exper", "estimate"].round(3).tolist()
    [0.268, 0.176]
    """
    return average_effects(model_of(fit), at, level, by, data, weights)


def average_effects(
    model: Model,
    at: Mapping[str, Any] | None,
    level: float,
    by: str | Sequence[str] | None,
    data: Any,
    weights: Any,
    dummies_have_slopes: bool = False,
) -> pd.DataFrame:
    if not isinstance(at, Mapping | None):
        example = in_language('at={"exper": [0, 10]}', "at = list(exper = c(0, 10))")
        raise NbregError(f"`at` maps variables to values, as in `{example}`.")
    settings = _settings(Averages(model), at) if at else {}
    grouped: list[tuple[Group, Population | None]] = [(Group(np.empty(0), {}), None)]
    if not (by is None and data is None and weights is None):
        grouped = list(populations(model, data, by, weights))
    _require_few(len(grouped) * math.prod(map(len, settings.values())))
    by_name: dict[str, list[tuple[tuple[object, ...], Averaged]]] = {}
    with np.errstate(all="ignore"):
        for (group, population), fixed in product(grouped, _combinations(settings)):
            changes = Changes(
                model, fixed, population=population, dummies_have_slopes=dummies_have_slopes
            )
            for change in changes.of_all():
                key = (change.name, *map(_label, [*group.key.values(), *fixed.values()]))
                by_name.setdefault(change.name, []).append((key, change.effect))
        rows = [row for group in by_name.values() for row in group]
        table = tidy_effects(model, [effect for _, effect in rows], level).T

    keys = [key for key, _ in rows]
    _warn_of_undefined(keys, np.array([effect.values[0] for _, effect in rows]))
    index = labelled(str(key[0]) for key in keys)
    index.name = "variable"
    splits = [plain_name(node) for node in grouped[0][0].key]
    if splits or any(len(value) > 1 for value in settings.values()):
        chosen = (
            f"{name} set to" if name in splits else name for name in map(plain_name, settings)
        )
        index = pd.MultiIndex.from_tuples(keys, names=["variable", *splits, *chosen])
    return pd.DataFrame(table, index, TIDY.view(), copy=False)
