"""Quantiles, weighted means, covariances and correlations."""

from __future__ import annotations

import math
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.estimate import descriptive
from nbreg.r.stats.variables import require_one_length
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, matrix, named
from nbreg.runtime.formatting import number_as_text
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, shortcut
from nbreg.runtime.operators import has_nan
from nbreg.runtime.rows import paired
from nbreg.runtime.scalars import doubles
from nbreg.runtime.session import Session
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import NAN, require_length

_QUARTILES = np.linspace(0, 1, 5)
_MOST_KENDALL_ROWS = 20_000
_NEARLY_ONE = 1 - 1e-12  # beyond this, rounding decides whether a correlation is exactly 1

Use: TypeAlias = Literal[
    "everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs"
]
Method: TypeAlias = Literal["pearson", "kendall", "spearman"]


def present(values: np.ndarray) -> np.ndarray:
    entries = values if values.ndim == 1 else values.ravel(order="F")
    return np.asarray(entries[~np.isnan(entries)]) if has_nan(entries) else entries


def _required(x: np.ndarray, na_rm: bool) -> np.ndarray:
    values = present(x)
    if values.size < x.size and not na_rm:
        raise NbregError("There are missing values. Add `na.rm = TRUE` to leave them out.")
    return values


def _quantile_type(number: int) -> int:
    if not 1 <= number <= 9:
        raise NbregError("`type` must be from 1 to 9.")
    return number


@function("quantile", rows="summary")
def quantile(
    x: Vector,
    probs: np.ndarray = _QUARTILES,
    na_rm: bool = False,
    names: bool = True,
    type: int = 7,
) -> Any:
    shares = probs.ravel()
    if (np.abs(shares - 0.5) > 0.5 + 1e-13).any():
        raise NbregError("`probs` must be from 0 to 1, as in `c(0.1, 0.9)`.")
    values = descriptive.quantiles(
        _required(x.floats, na_rm), shares.clip(0, 1), _quantile_type(type)
    )
    result = Vector(values, "date" if x.kind == "date" else "number")
    labels = ["" if np.isnan(share) else f"{number_as_text(100 * share, 7)}%" for share in shares]
    return named(result, labels) if names else result


@function("IQR", rows="summary")
def interquartile_range(x: np.ndarray, na_rm: bool = False, type: int = 7) -> float:
    return descriptive.interquartile_range(_required(x, na_rm), _quantile_type(type))


@function("fivenum")
def five_numbers(x: Value, na_rm: bool = True) -> Vector:
    """Each has the name of the value that it is, or of the lower one of two."""
    values = numbers(x)
    known = present(values)
    if not na_rm and len(known) < values.size:
        return Vector(np.full(5, np.nan))
    five = Vector(descriptive.five_numbers(known))
    if x.names is not None and values.ndim == 1 and len(known):
        depths = descriptive.five_depths(len(known)).astype(np.intp)
        five.names = x.names.take(np.argsort(values, kind="stable")[depths])
    return five


@function("skewness", "kurtosis")
def standard_moment(context: Context, x: Vector, na_rm: bool = False) -> float:
    """As the package moments has them. e1071 divides by the sample SD, and takes 3 off kurtosis."""
    if x.data.ndim != 1:
        raise NbregError(f"`{context.name}` takes one column. For several, use `sapply`.")
    values = present(x.floats) if na_rm else x.floats
    if not len(values):
        return NAN
    order = 3 if context.name == "skewness" else 4
    named_package = context.node.function.rpartition("::")[0]
    loaded = [each for each in context.packages if each in ("moments", "e1071")]
    e1071 = (named_package or (loaded and loaded[-1])) == "e1071"
    scores = (values - values.mean()) / values.std(ddof=1 if e1071 else 0)
    return float(np.mean(scores**order)) - (3 if e1071 and order == 4 else 0)


@function("weighted.mean", rows="summary")
def weighted_mean(x: Vector, w: Vector | None = None, *, na_rm: bool = False) -> float:
    values = x.floats.ravel(order="F")
    weights = np.ones(x.size) if w is None else numbers(paired(x, w)[1]).ravel(order="F")
    require_one_length({"x": Vector(values), "w": Vector(weights)})
    kept = (weights != 0) & ~(np.isnan(values) & na_rm)
    total = weights[kept].sum()
    return float(values[kept] @ weights[kept] / total) if total else NAN


def _ranks(columns: np.ndarray) -> np.ndarray:
    return np.asarray(pd.DataFrame(columns).rank().to_numpy())


def _products(x: np.ndarray, y: np.ndarray, method: Method) -> np.ndarray:
    """The covariances of two sets of columns. Kendall's sums the signs of all differences."""
    if method == "kendall":
        if len(x) > _MOST_KENDALL_ROWS:
            raise NbregError(
                f"Kendall's method takes at most {_MOST_KENDALL_ROWS:,} rows. Use Spearman's."
            )
        signs = (np.sign(x[row] - x[:row]).T @ np.sign(y[row] - y[:row]) for row in range(len(x)))
        return np.asarray(2 * sum(signs))
    if method == "spearman":
        x = _ranks(x)
        y = _ranks(y)
    return np.asarray(_centred(x).T @ _centred(y) / (len(x) - 1))


def _centred(columns: np.ndarray) -> np.ndarray:
    return np.asarray(columns - descriptive.mean(columns))


def _association(x: np.ndarray, y: np.ndarray, method: Method, scaled: bool) -> np.ndarray:
    if len(x) < 2:
        return np.full((x.shape[1], y.shape[1]), np.nan)
    products = _products(x, y, method)
    if not scaled:
        return products
    spreads = [
        np.sqrt([_products(column[:, None], column[:, None], method).item() for column in part.T])
        for part in (x, y)
    ]
    return np.asarray(np.clip(products / np.outer(*spreads), -1, 1))


def _pairwise(x: np.ndarray, y: np.ndarray, method: Method, scaled: bool) -> np.ndarray:
    result = np.empty((x.shape[1], y.shape[1]))
    for row, column in np.ndindex(result.shape):
        pair = np.column_stack([x[:, row], y[:, column]])
        pair = pair[~np.isnan(pair).any(axis=1)]
        result[row, column] = _association(pair[:, :1], pair[:, 1:], method, scaled).item()
    return result


def _numeric(context: Context, thing: object) -> Value:
    if isinstance(thing, RFrame):
        for name, column in thing.items():
            if not isinstance(column, Vector):
                raise NbregError(f"`{name}` is not numeric. Select the numeric columns first.")
    return as_atomic(context.session.library.as_r(thing))


def _between(context: Context, x: object, y: object, use: Use, method: Method, scaled: bool) -> Any:
    first = _numeric(context, x)
    first, second = paired(first, first if y is None else _numeric(context, y))
    rows = require_one_length({"x": first, "y": second})
    left, right = (numbers(part).reshape(rows, -1 if rows else 1) for part in (first, second))
    require_length(left.shape[1] * right.shape[1])
    complete = ~(first.missing() | second.missing())
    if use == "all.obs" and not complete.all():
        raise NbregError('There are missing values. Add `use = "complete.obs"` to leave them out.')
    if use in ("complete.obs", "na.or.complete"):
        left = left[complete]
        right = right[complete]
    by_pairs = use == "pairwise.complete.obs" and not complete.all()
    with np.errstate(all="ignore"):
        result = (_pairwise if by_pairs else _association)(left, right, method, scaled)
    if scaled and y is None and len(left) > 1 and use != "pairwise.complete.obs":
        np.fill_diagonal(result, 1)
    if scaled and np.isnan(result).any() and complete.all() and rows > 1:
        context.note("A variable never varies, so it has no correlation.")
    if first.data.ndim == second.data.ndim == 1:
        return result.ravel()
    return matrix(result, first.columns, second.columns)


def _require_two(name: str, x: object, y: object) -> None:
    if y is None and not isinstance(x, RFrame) and as_atomic(x).data.ndim == 1:
        raise NbregError(f"`{name}` needs two vectors, as in `{name}(x, y)`, or a data frame.")


@function("cov", first="y")
def covariance(
    context: Context,
    x: object,
    y: object = None,
    use: Use = "everything",
    method: Method = "pearson",
) -> Any:
    _require_two("cov", x, y)
    return _between(context, x, y, use, method, scaled=False)


@function("cor", first="y")
def correlation(
    context: Context,
    x: object,
    y: object = None,
    use: Use = "everything",
    method: Method = "pearson",
) -> Any:
    _require_two("cor", x, y)
    return _between(context, x, y, use, method, scaled=True)


def _centred_pair(x: Any, y: Any) -> tuple[np.ndarray, np.ndarray] | None:
    one, other = doubles(x), doubles(y)
    if one is None or other is None or not len(one) == len(other) > 1:
        return None
    paired(x, y)
    return _centred(one), _centred(other)


@shortcut("cov")
def _quick_covariance(session: Session, x: object, y: object) -> float | None:
    pair = _centred_pair(x, y)
    if pair is None:
        return None
    result = float(pair[0].dot(pair[1])) / (len(pair[0]) - 1)
    return result if math.isfinite(result) else None


@shortcut("cor")
def _quick_correlation(session: Session, x: object, y: object) -> float | None:
    pair = _centred_pair(x, y)
    if pair is None:
        return None
    one, other = pair
    spreads = math.sqrt(one.dot(one)) * math.sqrt(other.dot(other))
    result = float(one.dot(other)) / spreads if 0 < spreads < math.inf else math.nan
    return result if abs(result) < _NEARLY_ONE else None


@function("pretty")
def pretty(x: np.ndarray, n: int = 5) -> np.ndarray:
    finite = x[np.isfinite(x)]
    return descriptive.pretty(finite.min(), finite.max(), n) if finite.size else finite
