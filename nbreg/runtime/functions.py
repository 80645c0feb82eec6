"""R's numeric functions. To add one, enter it in `NUMERIC`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, count
from nbreg.language import limits
from nbreg.runtime import spelling
from nbreg.runtime.calls import Functions
from nbreg.runtime.coercion import as_text, common_length, common_names, flat, numbers
from nbreg.runtime.evaluator import CallSite
from nbreg.runtime.operators import Elementwise, elementwise
from nbreg.runtime.values import Factor, Value, Vector, one_flag, one_whole, scalar, text

NUMERIC = Functions()


def _add_elementwise(function: Elementwise, *names: str) -> None:
    @NUMERIC.add(*names, f"np.{function.__name__}")
    def apply(x: Value) -> Vector:
        return elementwise(function, x)


for _function in (np.log2, np.log10, np.log1p, np.exp, np.sqrt, np.floor, np.sin, np.cos):
    _add_elementwise(_function, _function.__name__)
_add_elementwise(np.abs, "abs", "np.abs")
_add_elementwise(np.ceil, "ceiling")


@NUMERIC.add("I")
def as_is(x: Value) -> Value:
    return x


@NUMERIC.add("offset")
def offset(x: Value) -> Vector:
    return elementwise(np.positive, x)


def log_in_base(values: np.ndarray, bases: np.ndarray) -> np.ndarray:
    # log(1000)/log(10) falls just short of 3.
    return np.asarray(np.where(bases == 10, np.log10(values), np.log2(values) / np.log2(bases)))


@NUMERIC.add("log", "np.log")
def log(x: Value, base: Value | None = None) -> Vector:
    return elementwise(np.log, x) if base is None else elementwise(log_in_base, x, base)


def rounded(values: np.ndarray, digits: np.ndarray | int) -> np.ndarray:
    """To the nearer decimal, and from an exact half to the even one."""
    places = np.floor(np.add(digits, 0.5))
    scale = 10.0 ** np.abs(places)
    scaled = np.where(places >= 0, values * scale, values / scale)
    below = np.floor(scaled)
    # Scaling can carry a value across a half, so the two candidates are measured unscaled.
    down, up = (np.where(places >= 0, end / scale, end * scale) for end in (below, np.ceil(scaled)))
    tie = values - down == up - values
    take_down = (values - down < up - values) | (tie & (below % 2 == 0))
    exact = (np.abs(below) >= 2**52) | np.isinf(scale)  # nothing is left to round off
    return np.where(exact | np.isnan(values), values, np.where(take_down, down, up))


@NUMERIC.add("round")
def round_(x: Value, digits: Value | None = None) -> Vector:
    places = 0 if digits is None else one_whole(digits, "digits", -300, 300)
    return elementwise(lambda values: rounded(values, places), x)


def _add_parallel(name: str, strict: Elementwise, skipping: Elementwise) -> None:
    @NUMERIC.add(name, f"np.{strict.__name__}")
    def parallel(*values: Value, na_rm: Value | None = None) -> Vector:
        if not values:
            raise NbregError(f"`{name}` needs at least one argument.")
        pick = skipping if one_flag(na_rm, "na.rm") else strict
        return elementwise(lambda *arrays: reduce(pick, arrays), *values)


_add_parallel("pmin", np.minimum, np.fmin)
_add_parallel("pmax", np.maximum, np.fmax)


def _of_shared_kind(values: np.ndarray, sources: list[Vector]) -> Vector:
    """`values` with the kind that all their sources have, else as numbers."""
    if len({source.kind for source in sources}) > 1:
        return Vector(values)
    return Vector(values, sources[0].kind, zone=sources[0].zone)


def _unlabelled(value: Value) -> Value:
    """A categorical of numbers as those numbers."""
    if isinstance(value, Factor) and value.numeric:
        return Vector(numbers(value), names=value.names)
    return value


@NUMERIC.add("ifelse", "np.where")
def ifelse(test: Value, yes: Value, no: Value) -> Value:
    test, yes, no = (_unlabelled(flat(value)) for value in (test, yes, no))
    flags = numbers(test)
    if common_length(test, yes, no) != len(test):
        raise NbregError("The test of `ifelse` needs one value per row.")
    names = common_names(test, yes, no)
    if isinstance(yes, Vector) and isinstance(no, Vector):
        chosen = np.where(np.isnan(flags), np.nan, np.where(flags != 0, yes.floats, no.floats))
        return replace(_of_shared_kind(chosen, [yes, no]), names=names)
    words = np.where(flags != 0, as_text(yes).labels(), as_text(no).labels())
    words[np.isnan(flags)] = None
    # Text from a column is still checked for numbers in disguise.
    columns = [side for side in (yes, no) if isinstance(side, Factor) and side.kind == "text"]
    source = next((side.source for side in columns if side.source), "")
    return replace(text(words), names=names, source=source)


@NUMERIC.add("c")
def combine(*values: Value) -> Value:
    limits.require_within(sum(map(len, values)), limits.VECTOR_LENGTH, "values", "Combine fewer.")
    vectors = [value for value in values if isinstance(value, Vector)]
    if len(vectors) < len(values):
        return text(np.concatenate([as_text(value).labels() for value in values]))
    if not vectors:
        return Vector(np.empty(0))
    return _of_shared_kind(np.concatenate([v.floats.ravel(order="F") for v in vectors]), vectors)


@NUMERIC.add("is.na")
def is_na(x: Value) -> Vector:
    return Vector(x.missing(), "logical", x.names)


@NUMERIC.add("as.numeric")
def as_numeric(site: CallSite, x: Value) -> Vector:
    if isinstance(x, Vector):
        return Vector(x.floats.ravel(order="F"), names=x.names if x.values.size == len(x) else None)
    if x.numeric:
        return Vector(numbers(x), names=x.names)
    if x.kind != "text":
        known = site.remember(lambda: len(x.keys))
        if (x.codes >= known).any():
            raise NbregError(
                f'The level "{x.levels[x.codes.max()]}" was not in the data that were fitted.'
            )
        return Vector(x.spread(np.arange(1.0, len(x.keys) + 1)), names=x.names)
    parsed = [spelling.plain_number(word) for word in x.levels]
    # "1,5" or "$3" would turn into missing values without a word.
    if any(
        n is None and spelling.looks_like_number(word)
        for n, word in zip(parsed, x.levels, strict=True)
    ):
        numbers(x)
    return Vector(
        x.spread(np.nan if number is None else number for number in parsed), names=x.names
    )


def _variance(values: np.ndarray) -> float:
    return float(np.var(values, ddof=1)) if len(values) > 1 else np.nan


def _summarise(
    site: CallSite, statistic: Callable[[np.ndarray], float], x: Value, na_rm: Value | None
) -> Vector:
    def learn() -> float:
        values = numbers(x).ravel()
        present = values[~np.isnan(values)]
        if len(present) < len(values) and not one_flag(na_rm, "na.rm"):
            gaps = count(len(values) - len(present), "missing value")
            raise NbregError(f"`{site.call.text}` is NA because of {gaps}. Add `na.rm = TRUE`.")
        return statistic(present) if len(present) or statistic is np.sum else np.nan

    return scalar(site.remember(learn))


def _add_summary(name: str, statistic: Callable[[np.ndarray], float]) -> None:
    @NUMERIC.add(name)
    def summary(site: CallSite, x: Value, *, na_rm: Value | None = None) -> Vector:
        return _summarise(site, statistic, x, na_rm)


def _add_pooled_summary(name: str, statistic: Callable[[np.ndarray], float]) -> None:
    @NUMERIC.add(name)
    def summary(site: CallSite, *values: Value, na_rm: Value | None = None) -> Vector:
        pooled = values[0] if len(values) == 1 else combine(*values)
        return _summarise(site, statistic, pooled, na_rm)


_add_summary("mean", np.mean)
_add_summary("median", np.median)
_add_summary("var", _variance)
_add_summary("sd", lambda values: _variance(values) ** 0.5)
_add_pooled_summary("min", np.min)
_add_pooled_summary("max", np.max)
_add_pooled_summary("sum", np.sum)


@NUMERIC.add("row_number")
def row_number(site: CallSite) -> Vector:
    """Counts the fitted frame's rows from 1. In new data, a row is recognised by its label."""
    index = site.evaluator.scope.index
    trained: pd.Index = site.remember(lambda: index)
    if trained.equals(index):
        return Vector(np.arange(1.0, len(index) + 1))
    if not trained.is_unique or (positions := trained.get_indexer(index)).min(initial=0) < 0:
        raise NbregError(
            "`row_number()` is unknown for new rows. Fit the trend on a column instead."
        )
    return Vector(positions + 1.0)
