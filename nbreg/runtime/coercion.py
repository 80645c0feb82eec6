"""Turning a value into the kind that an operation needs, or saying why it can't be."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.runtime import spelling
from nbreg.runtime.values import Factor, Value, Vector, positions_among, text

SECONDS_PER_DAY = 86_400
_DENSE_RANGE = 4


def numbers(value: Value) -> np.ndarray:
    if isinstance(value, Vector):
        return value.floats
    if value.numeric:
        return value.spread(map(spelling.number_or_nan, value.levels))
    spelling.refuse_disguised(value)
    subject = f"`{value.source.strip('`')}`" if value.source else "this"
    kind = "text" if value.kind == "text" else "a factor"
    words = [word for word in value.levels if not spelling.looks_like_number(word)] or value.levels
    example = f' (such as "{words[0]}")' if words else ""
    raise NbregError(
        f"Numbers are needed here, but {subject} is {kind}{example}. Use a numeric column, or"
        f" compare with a level using `==`.{spelling.labelled_data_advice(value)}"
    )


def instants(days: np.ndarray) -> pd.DatetimeIndex:
    """Days since 1970 as times, to the second."""
    seconds = np.round(np.where(np.isfinite(days), days, np.nan) * SECONDS_PER_DAY)
    return pd.DatetimeIndex(seconds.astype("datetime64[s]"))


def days_since_1970(times: pd.DatetimeIndex) -> np.ndarray:
    """Times with a zone are counted in UTC."""
    plain = times if times.tz is None else times.tz_convert(None)
    return np.asarray((plain.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D"))


def on_the_clock(dates: Vector) -> Vector:
    """Dates as the calendar and the clock of their zone show them."""
    if dates.zone is None:
        return dates
    local = instants(dates.floats).tz_localize("UTC").tz_convert(dates.zone).tz_localize(None)
    return replace(dates, values=days_since_1970(local), zone=None)


def flat(value: Value) -> Value:
    """A one-column matrix as a vector. Wider ones are refused."""
    if value.data.ndim == 1 or (isinstance(value, Factor) and value.shape[1] != 1):
        return value
    if value.shape[1] != 1:
        raise NbregError(f"One column is needed here, and this has {value.shape[1]}.")
    column = value.holding(value.data[:, 0])
    column.names = value.names
    column.index = value.index
    column.origin = value.origin
    return column


def _coded_numbers(values: np.ndarray) -> Factor:
    if values.dtype.kind == "i" and len(values):
        low = int(values.min())
        span = int(values.max()) - low
        if span < _DENSE_RANGE * len(values):  # IDs and years need no hashing
            # Subtracting in 64 bits first keeps large IDs whole where `intp` has 32.
            codes = np.subtract(values, low, dtype=np.int64).astype(np.intp, copy=False)
            return Factor(codes, low + np.arange(span + 1, dtype=np.int64)).without_unused()
    codes, keys = pd.factorize(values, sort=True)
    if values.dtype == object:
        return Factor(codes, np.array([str(key) for key in keys], dtype=object))
    return Factor(codes, np.asarray(keys))


def _date_labels(dates: Vector) -> list[str]:
    times = instants(dates.floats)
    if dates.zone is not None:
        times = times.tz_localize("UTC").tz_convert(dates.zone)
    clock = times.tz_localize(None)
    labels = [label.replace("T", " ") for label in clock.to_numpy().astype(str).tolist()]
    if dates.zone is not None:  # when the clocks go back, an hour comes twice
        for at in np.flatnonzero(clock.duplicated() & ~times.duplicated()).tolist():
            labels[at] = str(times[at])
    return [label.removesuffix(" 00:00:00") for label in labels]


def _some_print_alike(keys: np.ndarray) -> bool:
    """Whether sorted numbers may share a label, as 0.1 + 0.2 and 0.3 do."""
    return keys.dtype.kind == "f" and bool((np.diff(keys) < 1e-14 * np.abs(keys[1:])).any())


def categories(value: Value) -> Factor:
    """Rows coded by their value. Text keeps its order of appearance; see `as_factor`."""
    value = flat(value)
    if isinstance(value, Factor):
        return value
    if value.kind == "logical":
        codes = np.nan_to_num(value.floats, nan=-1).astype(np.int8)
        return Factor(codes, np.array(["FALSE", "TRUE"], dtype=object), names=value.names)
    coded = replace(_coded_numbers(value.values), names=value.names)
    if value.kind == "date" and np.isfinite(coded.keys).all():
        return relabelled(coded, _date_labels(Vector(coded.keys, "date", zone=value.zone)))
    return relabelled(coded, coded.levels) if _some_print_alike(coded.keys) else coded


def relabelled(value: Factor, labels: list[str]) -> Factor:
    """Levels renamed one for one. Those given the same label merge."""
    merged = text(labels)
    renamed = replace(value, codes=value.spread(merged.codes, -1), keys=merged.keys)
    if (own := value.own_contrasts) is None or len(merged.keys) != len(value.keys):
        return renamed
    return renamed.with_contrasts(own.floats, own.columns)


def as_factor(value: Value) -> Factor:
    coded = categories(value)
    if coded.kind != "text":
        return coded
    in_order = coded.with_levels(sorted(coded.levels, key=spelling.sort_key))
    return replace(in_order, kind="factor", source="", contrasts=None)


def as_text(value: Value) -> Factor:
    coded = categories(value)
    if coded.kind == "text":
        return coded
    return replace(coded, kind="text", source="", numeric=False)


def like_trained(value: Value, trained: Factor) -> Factor:
    """New data under the levels and the kind of the fitted data. Unseen levels come last."""
    found = categories(value)
    seen = positions_among(found.levels, trained.levels) >= 0
    unseen = [level for level, known in zip(found.levels, seen, strict=True) if not known]
    recoded = found.with_levels(trained.levels + unseen)
    return replace(trained, codes=recoded.codes, keys=recoded.keys, names=found.names)


def grouping(value: Value) -> Factor:
    """Clusters, panel units or variance groups: any values serve, but not one spelled two ways."""
    coded = categories(value)
    if coded.kind == "text":
        spelling.refuse_respelled(coded)
    return coded


def combination_codes(groups: list[Factor]) -> np.ndarray:
    """One number for each combination of levels that occurs, in rows with nothing missing."""
    codes = np.zeros(1, dtype=np.intp)
    for group in groups:
        codes = pd.factorize(codes.astype(np.int64) * len(group.keys) + group.codes)[0]
    return codes


def crossed(groups: list[Factor]) -> Factor:
    """The combinations that occur, labelled as fixest does: the levels joined by `_`."""
    codes = combination_codes(groups)
    examples = np.empty(codes.max(initial=-1) + 1, dtype=np.intp)
    examples[codes] = np.arange(len(codes))
    cells = list(zip(*(group.take(examples).labels() for group in groups), strict=True))
    labels = ["_".join(cell) for cell in cells]
    if len(set(labels)) < len(labels):  # `p_q` with `r` is not `p` with `q_r`
        labels = ["_".join(map(repr, cell)) for cell in cells]
    return Factor(codes, np.array(labels, dtype=object))


def different_lengths(*lengths: int) -> NbregError:
    return NbregError(
        f"Vectors of {min(lengths):,} and {max(lengths):,} values can't be combined."
        " Give them one length; to test against several values, use `%in%`."
    )


def common_length(*values: Value) -> int:
    """Where only single values are recycled."""
    lengths = {len(value) for value in values} - {1}
    if len(lengths) > 1:
        raise different_lengths(*lengths)
    return lengths.pop() if lengths else 1


def plain_categories(value: Value) -> Factor:
    """A value used as a factor without `factor()`, so its text must really be categories."""
    if isinstance(value, Factor) and value.kind == "text":
        spelling.refuse_disguised(value)
        spelling.refuse_respelled(value)
    elif isinstance(value, Factor):
        spelling.refuse_flagged(value)
    return as_factor(value)
