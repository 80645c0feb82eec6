"""The reference grid: every level of a fit's factors, with its other variables at their means."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from nbreg.design.evaluation import function_name
from nbreg.design.variables import RECODINGS, inputs
from nbreg.errors import NbregError, did_you_mean, listing, r_gives
from nbreg.language import limits
from nbreg.language.syntax import Name, Node
from nbreg.model import prediction
from nbreg.model.fit import Fit
from nbreg.r.base.frames import combinations
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.fitting import current_frame
from nbreg.r.stats.models.prediction import note_other_predictions
from nbreg.runtime.coercion import as_factor, categories, combination_codes, numbers
from nbreg.runtime.context import Context
from nbreg.runtime.frames import RFrame
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import as_words, same_entries

_MOST_POINTS = 10_000
_STEP = 1e-3  # of a variable's range, over which its trend is measured


def _columns(fit: Fit) -> dict[str, Value]:
    """What the terms are made of, on the rows that were fitted."""
    design, sample = fit.model.design, fit.model.sample
    found: dict[str, Value] = {}
    for term in (*design.parts, *design.offsets):
        for node in inputs(term, sample.frame):
            column = sample.frame.find(node) if isinstance(node, Name) else None
            if column is None or column.data.ndim != 1 or column.kind == "date":
                raise NbregError(
                    f"There is no grid of values for `{node.text}`. Fit the model with `data =`,"
                    " to plain columns of numbers or categories."
                )
            found[node.text.strip("`")] = column.take(sample.rows)
    return found


def _is_recoded(term: Node) -> bool:
    """Whether it is a column, perhaps inside `factor` and its kin."""
    if function_name(term) in RECODINGS:
        return _is_recoded(term.children[0].children[0])
    return isinstance(term, Name)


def _no_place(term: Node) -> NbregError:
    return NbregError(f"The grid has no place for `{term.text}`. Make it a column first.")


def _made_factors(fit: Fit) -> set[str]:
    terms = [term for term, part in fit.model.design.parts.items() if part.levels or part.layout]
    for term in terms:
        if not _is_recoded(term):
            raise _no_place(term)
    return {name for term in terms for name in term.names}


def _refuse_unsupported(fit: Fit, columns: Mapping[str, Value], factors: set[str]) -> None:
    """emmeans has rules of its own for these."""
    design = fit.model.design
    if fit.model.spec.offset is not None:
        raise NbregError("For marginal means, write the offset in the formula, as `offset(x)`.")
    for term, part in design.parts.items():
        coded = [name for name in term.names if isinstance(columns.get(name), Factor)]
        if coded and not part.levels:
            raise _no_place(term)
    terms = [term.inputs for term in design.terms]
    codes = {name: categories(columns[name]) for name in factors & columns.keys()}
    for inner, outer in permutations(codes, 2):
        only_together = all(outer in names for names in terms if inner in names)
        cells = combination_codes([codes[inner], codes[outer]]).max() + 1
        if only_together or cells == len(np.unique(codes[inner].codes)):
            raise NbregError(
                f"`{inner}` is nested in `{outer}`, and nbreg's means are for crossed factors. Fit"
                f" one factor for the cells, made by `interaction({outer}, {inner}, drop = TRUE)`."
            )


def _note_changed(context: Context, fit: Fit, columns: Mapping[str, Value]) -> None:
    """R reads the data again."""
    sample = fit.model.sample
    now = current_frame(context.env, sample.frame)
    for name in filter(now.__contains__, columns) if len(now) == len(sample.frame) else ():
        if not same_entries(now.column(name).take(sample.rows), columns[name]):
            r_gives(f"other means, since `{name}` has changed. These use it as it was fitted.")


def _usual_values(column: Value, is_factor: bool) -> Value:
    """A number with only two values, such as a dummy, keeps them."""
    if isinstance(column, Factor):
        coded = as_factor(column).without_unused()
        return Factor(np.arange(len(coded.keys)), np.array(coded.levels, dtype=object))
    distinct = np.unique(column.floats)
    if is_factor or len(distinct) <= 2:
        return Vector(distinct, column.kind)
    return Vector(np.array([column.floats.mean()]))


def _chosen_values(name: str, usual: Value, given: Value) -> Value:
    if given.missing().any() or not given.size:
        raise NbregError(f"`at` must give `{name}` some values, none of them missing.")
    if isinstance(usual, Vector):
        return Vector(numbers(given).ravel(), usual.kind)
    words = list(dict.fromkeys(as_words(given).ravel()))
    for word in words:
        if word not in usual.levels:
            raise NbregError(f'`{name}` has no level "{word}".{did_you_mean(word, usual.levels)}')
    return Factor(np.arange(len(words)), np.array(words, dtype=object))


def crossed(values: Mapping[str, Value]) -> RFrame:
    return RFrame.of(dict(zip(values, combinations(list(values.values())), strict=True)))


@dataclass(frozen=True)
class Grid:
    fit: Fit
    columns: dict[str, Value]
    values: dict[str, Value]  # those of each variable, of which the grid has every combination

    @classmethod
    def of(cls, context: Context, fit: Fit, at: Mapping[str, Value]) -> Grid:
        model = fit.model
        is_own = fits.is_lm(fit) or fits.is_stats_glm(fit)
        if not is_own or model.result.effect_sizes or model.result.first_stages:
            raise NbregError("nbreg has marginal means for `lm`, `aov` and `glm`. Use `predict`.")
        columns = _columns(fit)
        if not columns:
            raise NbregError("This model has no variables. Its mean is its intercept.")
        factors = _made_factors(fit)
        _refuse_unsupported(fit, columns, factors)
        _note_changed(context, fit, columns)
        values = {name: _usual_values(each, name in factors) for name, each in columns.items()}
        usual = cls(fit, columns, values)
        usual.require(list(at))
        chosen = {name: _chosen_values(name, values[name], each) for name, each in at.items()}
        grid = replace(usual, values=values | chosen)
        points = math.prod(map(len, grid.values.values()))
        limits.require_within(points, _MOST_POINTS, "points in a grid", "Fix some with `at`.")
        return grid

    def require(self, names: Sequence[str]) -> None:
        for name in names:
            if name not in self.values:
                advice = did_you_mean(name, self.values) or f" It has {listing(self.values)}."
                raise NbregError(f"The model has no variable `{name}`.{advice}")

    def _rows(self, context: Context, points: RFrame) -> np.ndarray:
        """The design at each point, and its offset in a last column."""
        model = self.fit.model
        frame = prediction.other_frame(model, points)
        note_other_predictions(context, self.fit, frame)
        predicted = prediction.linear_predictions(model, frame, checked=False)
        if len(predicted.rows) < len(points):
            raise NbregError("A term has no value at some point of the grid. Check `at`.")
        x = predicted.x.dense()
        has_offset = bool(model.design.offsets)
        return np.column_stack([x, has_offset * (predicted.eta - x @ np.nan_to_num(model.coef))])

    def _slopes(self, context: Context, points: RFrame, variable: str) -> np.ndarray:
        """By a step forward, as emmeans has it."""
        self.require([variable])
        if variable in _made_factors(self.fit):
            raise NbregError(f"`{variable}` is a factor, so it has no trend. Use `emmeans`.")
        step = _STEP * np.ptp(numbers(self.columns[variable]))
        moved = points.with_column(variable, Vector(numbers(points.column(variable)) + step))
        return np.asarray((self._rows(context, moved) - self._rows(context, points)) / step)

    def averages(self, context: Context, kept: Sequence[str], trend: str | None) -> np.ndarray:
        """A row for each combination of the `kept`. The others' levels have equal weights."""
        others = [name for name in self.values if name not in kept]
        points = crossed({name: self.values[name] for name in (*kept, *others)})
        rows = self._slopes(context, points, trend) if trend else self._rows(context, points)
        means = math.prod(len(self.values[name]) for name in kept)
        return np.asarray(rows.reshape(-1, means, rows.shape[1]).mean(axis=0))
