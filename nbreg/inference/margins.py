"""Average marginal effects."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from operator import eq
from typing import Any

import numpy as np
import pandas as pd

from nbreg.design.columns import read_column
from nbreg.design.variables import function_name
from nbreg.errors import NbregError, did_you_mean, listing
from nbreg.language import limits
from nbreg.language.coercion import categories
from nbreg.language.syntax import Chain, Name, Node
from nbreg.language.values import Factor, Value, Vector
from nbreg.model import statistics
from nbreg.model.averages import Averages, repeated
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import Model
from nbreg.model.prediction import Aliases

_STEP_FUNCTIONS = {
    "cut",
    "factor",
    "as.factor",
    "C",
    "ordered",
    "as.ordered",
    "interaction",
    "round",
    "floor",
    "ceiling",
    "is.na",
}
_STEP_OPERATORS = {"==", "!=", "<", "<=", ">", ">=", "%in%", "%%", "%/%", "&", "|"}


def plain_name(node: Node) -> str:
    return node.name if isinstance(node, Name) else node.text


def is_discrete(value: Value) -> bool:
    """Categories, logicals and 0/1 dummies change in whole steps."""
    if isinstance(value, Factor) or value.kind == "logical":
        return True
    return value.values.ndim == 1 and all(
        ((part == 0) | (part == 1)).all() for part in (value.values[:50], value.values)
    )


def _is_step(node: Node) -> bool:
    return function_name(node) in _STEP_FUNCTIONS or (
        isinstance(node, Chain) and node.operators[0] in _STEP_OPERATORS
    )


@dataclass(frozen=True, eq=False)
class Change:
    """The average change in the design's row: per unit of `node`, or from its first level to `level`."""

    node: Node
    name: str
    line: np.ndarray
    level: str | None = None
    baseline: str | None = None


def _contrasts(averages: Averages, node: Node) -> Iterator[Change]:
    coded, grid = averages.levels(node)
    limits.require_within(len(grid), limits.COLUMNS, f"levels in `{node.text}`", "Is it an ID?")
    lines, bare = averages.along(node, grid), grid.kind == "number" and coded.levels == ["0", "1"]
    for level, line in zip(coded.levels[1:], lines[1:], strict=True):
        yield Change(
            node,
            plain_name(node) + ("" if bare else level),
            line - lines[0],
            level,
            coded.levels[0],
        )


class Changes:
    """Steps such as `x > 10` or `cut(x, 3)` have no slope: they stay put while x moves, and get contrasts."""

    def __init__(self, model: Model, fixed: Mapping[Node, Value] | None = None) -> None:
        self.plain = Averages(model, fixed=fixed)
        self.stepped = Averages(model, fixed=fixed, whole=_is_step)

    def of(self, node: Node) -> Iterator[Change]:
        value, parts = self.plain.observed(node), self.plain.model.design.parts
        if isinstance(value, Vector) and value.values.ndim == 2:
            return
        if is_discrete(value) and (node in self.stepped.users or value.kind != "number"):
            yield from _contrasts(self.plain, node)
            return
        if node in self.stepped.users:
            yield Change(node, plain_name(node), self.stepped.slope(node))
        for variable in self.plain.users[node]:
            if (
                variable in parts
                and parts[variable].levels
                and self.plain.uses[variable][0] == node
            ):
                own = Averages(
                    self.plain.model, fixed=self.plain.fixed, whole=partial(eq, variable)
                )
                yield from _contrasts(own, variable)


def _settings(averages: Averages, at: Mapping[str, Any]) -> dict[Node, Value]:
    known, settings = {plain_name(node): node for node in averages.users}, {}
    for name, given in at.items():
        if name not in known:
            advice = (
                did_you_mean(str(name), known)
                or f" It has {listing(f'`{other}`' for other in known)}."
            )
            raise NbregError(f"`at` names `{name}`, which is not a variable of the model.{advice}")
        value, observed = read_column(given, name), averages.observed(known[name])
        if isinstance(observed, Factor):
            value = categories(value)
        if not len(value) or value.missing().any() or type(value) is not type(observed):
            raise NbregError(
                f"`at` needs values of the kind that `{name}` has in the data, none of them missing."
            )
        settings[known[name]] = value
    limits.require_within(
        math.prod(map(len, settings.values())), 1000, "combinations in `at`", "Give fewer."
    )
    return settings


def _unknowable(model: Model, lines: np.ndarray) -> np.ndarray:
    """Which lines depend on a coefficient that the data could not estimate."""
    kept = model.regression.kept
    if kept.all():
        return np.zeros(len(lines), dtype=bool)
    aliases, lines = Aliases.of(model), lines[:, : len(kept)]
    relation = aliases.mixture - aliases.regression.solution.coef
    return np.asarray(
        lines[:, ~kept].any(axis=1)
        & (np.abs(lines @ relation) > 1e-6 * (np.abs(lines) @ np.abs(relation)))
    )


def margins(fit: Fit, at: Mapping[str, Any] | None = None, level: float = 0.95) -> pd.DataFrame:
    """Average marginal effects on the response as the formula has it, with delta-method standard errors.

    A factor gets a contrast with its baseline for each level. `at` sets variables to chosen values for
    everyone; with several values, they become further levels of the index.

    >>> fit = nbreg.lm("wage ~ educ + exper + I(exper^2)", nbreg.dataset("wage1"))
    >>> nbreg.margins(fit, at={"exper": [0, 10]}).loc["exper", "estimate"].round(3).tolist()
    [0.268, 0.176]
    """
    model = model_of(fit)
    if not isinstance(at, Mapping | None):
        raise NbregError('`at` maps variables to values, as in `at={"exper": [0, 10]}`.')
    settings, found = _settings(Averages(model), at or {}), []
    with np.errstate(all="ignore"):
        for choice in product(*(range(len(value)) for value in settings.values())):
            fixed = {
                node: repeated(value, pick, 1)
                for (node, value), pick in zip(settings.items(), choice, strict=True)
            }
            labels = [
                value.labels()[0] if isinstance(value, Factor) else value.values[0]
                for value in fixed.values()
            ]
            changes = Changes(model, fixed)
            found += [
                (change, labels) for node in changes.plain.users for change in changes.of(node)
            ]
        rank = {
            name: place
            for place, name in enumerate(dict.fromkeys(change.name for change, _ in found))
        }
        found.sort(key=lambda pair: rank[pair[0].name])
        lines = np.array([change.line for change, _ in found]).reshape(
            len(found), changes.plain.width
        )
        estimates, errors = changes.plain.estimates(lines)
    estimates[unknown := _unknowable(model, lines)] = np.nan
    errors[unknown] = np.nan
    index = pd.Index([change.name for change, _ in found], name="variable")
    if any(len(value) > 1 for value in settings.values()):
        index = pd.MultiIndex.from_tuples(
            [(c.name, *labels) for c, labels in found],
            names=["variable", *map(plain_name, settings)],
        )
    return pd.DataFrame(
        statistics.inference(estimates, errors, model.covariance.df, level).T,
        index,
        statistics.TIDY.view(),
    )
