"""The Data view: each variable's distribution, and how the response goes with it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbreg.errors import NbregError, count
from nbreg.model.fitting import Model
from nbreg.present.labels import value_label, variable_label
from nbreg.report.numbers import brief
from nbreg.runtime.coercion import as_factor, categories
from nbreg.runtime.spelling import disguised_number, refuse_disguised, sort_key
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.widgets.exploring.variables import Variables, is_identifier, read

_BARS = 16
_PAGE = 40
_TYPES = {"logical": "true or false", "ordered": "ordered categories", "factor": "categories"}


@dataclass(frozen=True, eq=False)
class _Bins:
    """Each row's bar, or -1 if it has none."""

    codes: np.ndarray
    size: int

    def totals(self, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(self.codes + 1, values, self.size + 1)[1:]


def _number_bins(numbers: np.ndarray) -> _Bins:
    """Equal widths. Whole numbers get whole widths, or some bars would hold one value more."""
    is_known = np.isfinite(numbers)
    known = numbers[is_known]
    codes = np.full(len(numbers), -1)
    if not len(known):
        return _Bins(codes, 1)
    span = float(np.ptp(known))
    is_whole = not (known[:1000] % 1).any()
    width = math.ceil((span + 1) / _BARS) if is_whole else span / _BARS or 1.0
    codes[is_known] = np.minimum((known - known.min()) / width, _BARS - 1)
    return _Bins(codes, int(codes.max()) + 1)


def _level_bins(coded: Factor) -> _Bins:
    """A bar for each level, or for the commonest ones."""
    counts = _Bins(coded.codes.astype(np.intp), len(coded.keys)).totals()
    shown = np.sort(np.argsort(-counts, kind="stable")[:_BARS])
    bar_of_level = np.full(len(counts), -1)
    bar_of_level[shown] = np.arange(len(shown))
    return _Bins(coded.spread(bar_of_level, -1), max(1, len(shown)))


def _number_summary(value: Vector) -> str:
    known = value.floats[np.isfinite(value.floats)]
    if not len(known):
        return "no values"
    ends = np.array([known.min(), known.max()])
    if value.kind == "date":
        return " to ".join(categories(Vector(ends, "date")).labels())
    if ends.tolist() == [0, 1] and not (known % 1).any():
        return f"0 or 1; {known.mean():.0%} are 1"
    spread = f", sd {brief(known.std(ddof=1))}" if len(known) > 1 else ""
    low, high, mean, median = map(value_label, [*ends, known.mean(), np.median(known)])
    return f"mean {mean}{spread}\n{low} to {high}, median {median}"


def _level_summary(coded: Factor) -> str:
    counts = np.bincount(coded.codes[coded.codes >= 0])
    if not len(counts):
        return "no values"
    commonest = [
        f"{coded.levels[code][:30]} {counts[code] / counts.sum():.0%}"
        for code in np.argsort(-counts, kind="stable")[:2]
    ]
    drawn = f", of which the {_BARS} commonest are drawn" if len(counts) > _BARS else ""
    return f"{count(len(counts), 'level')}{drawn}\n{', '.join(commonest)}"


def _correlation(x: np.ndarray, y: np.ndarray) -> str:
    known = np.isfinite(x)
    if np.count_nonzero(known) < 3 or not np.ptp(x[known]) or not np.ptp(y[known]):
        return ""
    return f"r = {np.corrcoef(x[known], y[known])[0, 1]:.2f}"


def _explained_share(coded: Factor, y: np.ndarray) -> str:
    """The R² of the response on the levels' dummies. It says nothing if most rows are alone."""
    known = coded.codes >= 0
    counts = np.bincount(coded.codes[known])
    if not 1 < np.count_nonzero(counts) <= counts.sum() / 2 or not np.ptp(y[known]):
        return ""
    centred = y[known] - y[known].mean()
    sums = np.bincount(coded.codes[known], centred)
    return f"R² = {(sums**2 / np.maximum(counts, 1)).sum() / (centred @ centred):.2f}"


def _mean_heights(bins: _Bins, y: np.ndarray) -> list[float | None]:
    """The mean response in each bar. All variables share one scale: 1.5 sd about its mean."""
    heights = 0.5 + (bins.totals(y) / bins.totals() - y.mean()) / (3 * y.std())
    return [None if math.isnan(each) else each for each in heights.clip(0, 1).round(2).tolist()]


def _type_of(name: str, value: Value) -> str:
    if remark := disguised_number(value, 20):
        return remark
    if isinstance(value, Factor):
        try:
            refuse_disguised(value)
        except NbregError as error:  # its first sentence says what the text holds, such as dates
            return error.message.partition(" holds ")[2].partition(". ")[0]
    return "looks like an ID" if is_identifier(name, value) else _TYPES.get(value.kind, value.kind)


@np.errstate(all="ignore")
def _profile(name: str, value: Value, model: Model) -> dict[str, Any]:
    rows = model.sample.rows
    if isinstance(value, Vector) and value.kind != "logical":
        bins = _number_bins(value.floats)
        summary = _number_summary(value)
        relation = _correlation(value.floats[rows], model.y)
    else:
        coded = as_factor(value).without_unused()
        bins = _level_bins(coded)
        summary = _level_summary(coded)
        relation = _explained_share(coded.take(rows), model.y)
    counts = bins.totals()
    missing = np.count_nonzero(value.missing())
    # A rare value still gets a sliver, so that outliers show.
    bars = np.where(counts, np.maximum(counts / max(1, counts.max()), 0.04), 0)
    return {
        "type": _type_of(name, value),
        "missing": f"{missing:,} missing ({missing / len(value):.0%})" if missing else "",
        "summary": summary,
        "bars": bars.round(2).tolist(),
        "relation": relation,
        "means": _mean_heights(_Bins(bins.codes[rows], bins.size), model.y),
    }


def _row(variables: Variables, name: str, model: Model) -> dict[str, Any]:
    value = read(variables.frame, name)
    if value is None or (isinstance(value, Vector) and value.values.ndim > 1):
        texts = dict.fromkeys(["missing", "summary", "relation"], "")
        profile = texts | {"type": "not one value per row", "bars": [], "means": []}
    else:
        profile = _profile(name, value, model)
    if model.spec.formula.response.names == (name,):
        profile |= {"relation": "the response", "means": []}
    return {"name": name, "label": variables.labels[name]} | profile


def data_view(variables: Variables, model: Model, query: str, page: int) -> dict[str, Any]:
    """One page of the variables that hold each word of `query`, with the response first."""
    words = [sort_key(word)[0] for word in query.split()]
    responses = model.spec.formula.response.names
    matches = [
        name
        for name, label in variables.labels.items()
        if all(word in sort_key(f"{name} {label}")[0] for word in words)
    ]
    matches.sort(key=lambda name: name not in responses)
    pages = max(1, math.ceil(len(matches) / _PAGE))
    page = min(max(page, 0), pages - 1)
    shown = matches[page * _PAGE : (page + 1) * _PAGE]
    caption = (
        f"{count(len(matches), 'variable')} in {count(len(variables.frame), 'row')}. The dots are"
        f" the mean of {variable_label(model.spec.formula.response)} in each bar; they, r and R²"
        f" are for one variable at a time, on the {count(len(model.sample), 'row')} of the model."
    )
    return {
        "profiles": [_row(variables, name, model) for name in shown],
        "query": query,
        "page": page,
        "pages": pages,
        "caption": caption,
    }
