"""A fit as R's functions see it: its coefficients in R's order, and its values row by row."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from nbreg.design.coding import Term
from nbreg.design.frame import Frame
from nbreg.design.sample import Sample
from nbreg.errors import r_gives
from nbreg.estimate.distributions import Reference
from nbreg.estimate.least_squares import sum_of_squares
from nbreg.estimate.regression import Regression
from nbreg.language.syntax import Call, Node
from nbreg.model.conventions import OWN, Convention
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.model.stages import on_rows_of
from nbreg.present.display import fit_table
from nbreg.report.table import Table
from nbreg.runtime import convert
from nbreg.runtime.frames import distinct
from nbreg.runtime.rows import keyed
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import as_row_labels, labels, row_names

AnyFit = TypeVar("AnyFit", bound=Fit)


def at_rows(frame: Frame, rows: np.ndarray | slice, values: np.ndarray) -> Vector:
    """A fit's values for some of a frame's rows, named after them."""
    index = frame.index if frame.source.origin else as_row_labels(frame.index)
    labels = index if isinstance(rows, slice) else index.take(rows)
    result: Vector = convert.by_row(values, labels, keyed(frame.origin, rows))
    if frame.source.origin and not index.is_unique:  # as in a sample with replacement
        result.names = distinct(row_names(index))[rows]
    return result


def on_rows(sample: Sample, values: np.ndarray) -> Vector:
    return at_rows(sample.frame, sample.rows, values)


@dataclass(frozen=True, eq=False, repr=False)
class RFit(Fit):
    """What R's functions ask of a fit. A package's subclass overrides what differs."""

    @property
    def convention(self) -> Convention:
        """A package's model that has lost its call, as by `update` in Python, is nbreg's own."""
        spec = self.model.spec
        return spec.convention_in(OWN) if spec.convention.keeps_call else spec.convention

    @property
    def r_columns(self) -> np.ndarray:
        """Those of the design that R lists, in its order."""
        model = self.model
        columns = np.arange(model.design.width)
        if model.result.first_stages and self.convention.instrumented_first:
            first = int(model.design.intercept)
            columns[first:] = np.roll(columns[first:], len(model.result.first_stages))
        if model.design.layouts:
            columns = columns[np.isin(columns, model.design.shown)]
        return columns if self.convention.lists_aliased else columns[model.result.kept[columns]]

    @property
    def r_formula(self) -> Node:
        return self.model.spec.formula.node

    @property
    def usual_level(self) -> float:
        """Of its intervals, where none is asked for."""
        return 0.95

    @property
    def is_transformed(self) -> bool:
        """Whether the rows that were fitted are other than those of the data."""
        return False

    def by_row(self, values: np.ndarray) -> Vector:
        """From one value for each row of the sample."""
        return padded(self, on_rows(self.model.sample, values))

    def r_residuals(self) -> np.ndarray:
        return self.model.resid

    def r_fitted(self) -> np.ndarray:
        stage = self._second_stage
        if stage is None:
            return self.model.fitted
        fitted = self.model.fitted.copy()
        counted = self.model.sample.counted
        fitted[slice(None) if counted is None else counted] += (
            stage.resid - stage.second_stage_resid
        )
        return fitted

    @property
    def _second_stage(self) -> Regression | None:
        """Where the package reports on the regression on the predicted regressors."""
        result = self.model.result
        reports = result.first_stages and self.convention.fits_second_stage
        return result if reports and isinstance(result, Regression) else None

    @property
    def _excess(self) -> float:
        """The package's residual sum of squares, as a multiple of nbreg's."""
        stage = self._second_stage
        if stage is None:
            return 1.0
        if stage.problem.weights is not None and (stage.problem.weights != 1).any():
            r_gives("another R²: with instruments, fixest weights only one of its sums of squares.")
        return sum_of_squares(stage.second_stage_resid, stage.problem.weights) / stage.deviance

    def r_within_r2(self) -> float:
        if is_glm(self):
            return np.nan
        return 1 - (1 - self.model.result.within_r2) * self._excess

    def r_tidy(self, level: float) -> np.ndarray:
        """As `Model.tidy`."""
        return self.model.tidy(level)

    def r_tests(self) -> np.ndarray:
        """The first four lines of `r_tidy`. Simulations ask often, and need no critical value."""
        model = self.model
        statistics = model.coef / model.se
        return np.array([model.coef, model.se, statistics, model.reference.two_sided(statistics)])

    def r_squared(self) -> tuple[float, float]:
        """Plain and adjusted. With no intercept, fixest still measures y from its mean."""
        result = self.model.result
        if self.convention.fits_second_stage and is_glm(self):
            return np.nan, np.nan
        if self.convention.fits_second_stage and not result.has_constant:
            y, weights = result.problem.y, result.problem.weights
            total = sum_of_squares(y - np.average(y, weights=weights), weights)
            total *= (self.nobs - 1) / self.nobs
            unexplained = result.deviance * self._excess / total if total else np.nan
            return 1 - unexplained, 1 - unexplained * (self.nobs - 1) / (self.df_resid or np.nan)
        if self._second_stage is None:
            return self.r2, self.adj_r2
        return 1 - (1 - self.r2) * self._excess, 1 - (1 - self.adj_r2) * self._excess

    def parts(self) -> dict[str, Any]:
        """What `$` finds beyond the parts of every fit."""
        return {}


@dataclass(frozen=True, eq=False, repr=False)
class PackageFit(RFit):
    """A fit by one of R's packages, which has its own layout. `update` makes `call` again."""

    call: Call
    columns: np.ndarray

    @property
    def convention(self) -> Convention:
        return self.model.spec.convention

    @property
    def r_columns(self) -> np.ndarray:
        return self.columns

    @property
    def r_formula(self) -> Node:
        return self.call.arguments[0].value

    def r_tests(self) -> np.ndarray:
        return self.r_tidy(0.95)[:4]

    def preamble(self) -> str:
        """What its summary starts with."""
        return ""

    @cached_property
    def _table(self) -> Table:
        table = fit_table(self.model)
        listed = self.columns.tolist()
        unlisted = [at for at in range(len(table.rows)) if at not in listed]
        return replace(table, rows=[table.rows[at] for at in listed + unlisted])


@dataclass(frozen=True, eq=False, repr=False)
class PaddedFit(RFit):
    """Fitted with `na.exclude`, so its values by row have an entry for each incomplete row too."""


def padded(fit: Fit, values: Vector, gap: float = np.nan) -> Vector:
    """`values` are for the sample's rows, or for those that count."""
    sample = fit.model.sample
    if (
        len(values) > fit.nobs
        and sample.counted is not None
        and not convention(fit).lists_zero_weights
    ):
        return replace(
            by_counted_row(fit.model, values.values[sample.counted]), columns=values.columns
        )
    if not isinstance(fit, PaddedFit) or not sample.gaps:
        return values
    fitted = sample.positions if len(values) == len(sample) else sample.of_counted(sample.positions)
    rows = np.unique(np.concatenate([fitted, *sample.gaps.values()]))
    entries = np.full((len(rows), *values.shape[1:]), gap, dtype=float)
    entries[np.searchsorted(rows, fitted)] = values.values
    return replace(at_rows(sample.frame, rows, entries), columns=values.columns)


def in_r(fit: Fit) -> RFit:
    return fit if isinstance(fit, RFit) else RFit(fit.model)


def convention(fit: Fit) -> Convention:
    return in_r(fit).convention


def is_glm(fit: Fit) -> bool:
    return fit.model.spec.family is not None


def is_stats_glm(fit: Fit) -> bool:
    """Not fixest's, whose residuals, predictions and intervals have other defaults."""
    return "glm" in convention(fit).classes


def is_lm(fit: Fit) -> bool:
    return "lm" in convention(fit).classes and not is_glm(fit)


def listed(fit: Fit, complete: bool = True) -> np.ndarray:
    """The design's columns in R's order. Without `complete`, aliased ones are left out."""
    columns = in_r(fit).r_columns
    return columns if complete else columns[fit.model.result.kept[columns]]


def listed_terms(fit: Fit) -> list[Term]:
    """The design's terms in R's order."""
    places = {column: at for at, column in enumerate(listed(fit).tolist())}
    return sorted(fit.model.design.terms, key=lambda term: places.get(term.start, term.start))


def r_names(fit: Fit) -> list[str]:
    """Of all the design's columns, in its order."""
    names = fit.model.design.names
    exogenous = len(names) - len(fit.model.result.first_stages)
    if exogenous == len(names):
        return names
    prefix = convention(fit).instrumented_prefix
    return [*names[:exogenous], *(prefix + name for name in names[exogenous:])]


def in_own_names(fit: Fit, text: str) -> str:
    """An expression in the coefficients, from the package's names to the design's."""
    for theirs, own in zip(r_names(fit), fit.model.design.names, strict=True):
        if theirs != own:
            text = text.replace(theirs, own)
    return text


def names_at(fit: Fit, columns: np.ndarray) -> pd.Index:
    names = r_names(fit)
    return labels([names[at] for at in columns.tolist()])


def by_term(fit: Fit, values: np.ndarray, complete: bool = True) -> Vector:
    """From one value for each of the design's columns."""
    spec = fit.model.spec
    if type(fit) is Fit and complete and spec.bare_terms and spec.package == OWN:
        return Vector(values, "number", labels(fit.model.design.names))  # all, in their order
    columns = listed(fit, complete)
    return Vector(values[columns], names=names_at(fit, columns))


def square(fit: Fit, matrix: np.ndarray, complete: bool = False) -> Vector:
    """From a matrix with a row and a column for each of the design's columns."""
    columns = listed(fit, complete)
    names = names_at(fit, columns)
    return Vector(matrix[np.ix_(columns, columns)], names=names, columns=tuple(names))


def by_row(fit: Fit, values: np.ndarray) -> Vector:
    return in_r(fit).by_row(values)


def by_counted_row(model: Model, values: np.ndarray) -> Vector:
    """From one value for each row of positive weight."""
    return at_rows(model.sample.frame, model.sample.of_counted(model.sample.positions), values)


def tidy_lines(fit: Fit, level: float = 0.95) -> np.ndarray:
    return in_r(fit).r_tidy(level)


def r_squared(fit: Fit) -> tuple[float, float]:
    return in_r(fit).r_squared()


def coefficient_matrix(fit: Fit, lines: np.ndarray, reference: Reference) -> Vector:
    """`lines` are those of `tidy`, for each of the design's columns."""
    columns = listed(fit, complete=False)
    symbol = reference.symbol
    joint = "-" if fit.model.spec.package == "plm" else " "
    headings = ("Estimate", "Std. Error", f"{symbol}{joint}value", f"Pr(>|{symbol}|)")
    return Vector(lines[:4, columns].T, names=names_at(fit, columns), columns=headings)


def with_model(fit: AnyFit, model: Model) -> AnyFit:
    """The same kind of fit, under another covariance."""
    return replace(fit, model=model)


def with_reference(fit: AnyFit, reference: Reference) -> AnyFit:
    """With its tests and intervals on another distribution."""
    covariance = replace(fit.model.covariance, reference=reference)
    return with_model(fit, replace(fit.model, covariance=covariance))


def on_the_same_rows(small: Fit, big: Fit) -> Fit:
    """Dropping a variable must not bring back the rows that it lacked."""
    frame = small.model.sample.frame
    if small.nobs <= big.nobs or not frame.index.equals(big.model.sample.frame.index):
        return small
    return with_model(small, on_rows_of(big.model, small.model.spec, frame))
