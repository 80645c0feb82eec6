"""Turning a value into the kind that an operation needs, or saying why it can't be."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.language import spelling
from nbreg.language.values import Factor, Value, Vector, text

SECONDS_PER_DAY = 86_400
_DENSE_RANGE = 4


def numbers(value: Value) -> np.ndarray:
    if isinstance(value, Vector):
        return value.floats
    spelling.refuse_disguised(value)
    subject = f"`{value.source.strip('`')}`" if value.source else "this"
    kind = "text" if value.kind == "text" else "a factor"
    example = f' (such as "{value.levels[0]}")' if len(value.keys) else ""
    raise NbregError(
        f"Numbers are needed here, but {subject} is {kind}{example}. Use a numeric column, or compare"
        " with a level using `==`."
    )


def flat(value: Value) -> Value:
    """A one-column matrix as a vector. Wider ones are refused."""
    if isinstance(value, Factor) or value.values.ndim == 1:
        return value
    if value.values.shape[1] != 1:
        raise NbregError(f"One column is needed here, and this has {value.values.shape[1]}.")
    return Vector(value.values[:, 0], value.kind, value.names)


def _coded_numbers(values: np.ndarray) -> Factor:
    if values.dtype.kind == "i" and len(values):
        low, high = int(values.min()), int(values.max())
        if high - low < _DENSE_RANGE * len(values):  # IDs and years need no hashing
            return Factor(
                values.astype(np.intp) - low, low + np.arange(high - low + 1)
            ).without_unused()
    codes, keys = pd.factorize(values, sort=True)
    return Factor(codes, np.asarray(keys))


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
        instants = np.round(coded.keys * SECONDS_PER_DAY).astype("datetime64[s]")
        labels = [
            label.replace("T", " ").removesuffix(" 00:00:00") for label in instants.astype(str)
        ]
        return relabelled(coded, labels)
    # 0.1 + 0.2 and 0.3 print alike, so they are one level.
    near = (
        coded.keys.dtype.kind == "f"
        and (np.diff(coded.keys) < 1e-14 * np.abs(coded.keys[1:])).any()
    )
    return relabelled(coded, coded.levels) if near else coded


def relabelled(value: Factor, labels: list[str]) -> Factor:
    """Levels renamed one for one. Those given the same label merge."""
    merged = text(labels)
    return replace(value, codes=value.spread(merged.codes, -1), keys=merged.keys)


def as_factor(value: Value) -> Factor:
    coded = categories(value)
    if coded.kind != "text":
        return coded
    return replace(
        coded.with_levels(sorted(coded.levels, key=spelling.sort_key)), kind="factor", source=""
    )


def as_text(value: Value) -> Factor:
    return replace(categories(value), kind="text")


def grouping(value: Value) -> Factor:
    """Clusters, panel units or variance groups: any values serve, but not one spelled two ways."""
    coded = categories(value)
    if coded.kind == "text":
        spelling.refuse_respelled(coded)
    return coded


def crossed(groups: list[Factor]) -> Factor:
    """The combinations that occur, in rows with nothing missing."""
    codes = np.zeros(1, dtype=np.int64)
    for group in groups:
        codes = pd.factorize(codes * len(group.keys) + group.codes)[0]
    examples = np.unique(codes, return_index=True)[1]
    labels = map("_".join, zip(*(group.take(examples).labels() for group in groups), strict=True))
    return Factor(codes, np.array(list(labels), dtype=object))


def common_length(*values: Value) -> int:
    """Only single values are recycled: R's recycling of longer ones hides mistakes."""
    lengths = {len(value) for value in values} - {1}
    if len(lengths) > 1:
        raise NbregError(
            f"Vectors of {min(lengths):,} and {max(lengths):,} values can't be combined. Give them one length;"
            " to test against several values, use `%in%`."
        )
    return lengths.pop() if lengths else 1


def common_names(*values: Value) -> pd.Index | None:
    length = common_length(*values)
    named = [value.names for value in values if value.names is not None and len(value) == length]
    for other in named[1:]:
        if not other.equals(named[0]):
            if other.isin(named[0]).all() and named[0].isin(other).all():
                raise NbregError(
                    "These have the same labels in different orders. Sort them alike first."
                )
            return None
    return named[0] if named else None
