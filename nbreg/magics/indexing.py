"""R's `[` and `$` on vectors and frames, to read and to assign. Assignment always makes a copy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.design.frame import Frame
from nbreg.design.variables import evaluate
from nbreg.errors import NbregError, count, did_you_mean
from nbreg.language.coercion import flat
from nbreg.language.functions import combine
from nbreg.language.syntax import Name
from nbreg.language.values import Factor, Value, Vector
from nbreg.magics.objects import is_frame, to_array, to_frame, to_python, to_value

# What R calls the columns of nbreg's tables.
_R_COLUMNS = {
    **dict.fromkeys(["lwr", "2.5 %"], "lower"),
    **dict.fromkeys(["upr", "97.5 %"], "upper"),
    **dict.fromkeys(["F", "F value"], "statistic"),
    **dict.fromkeys(["Sum Sq", "Sum of Sq"], "sum_sq"),
    "Mean Sq": "mean_sq",
    "Df": "df",
    "Res.Df": "df_resid",
    "RSS": "rss",
    "Pr(>F)": "p",
}


def _in_our_words(word: str, known: Any) -> str:
    return _R_COLUMNS[word] if word not in known and _R_COLUMNS.get(word) in known else word


def positions(chosen: Value | None, labels: pd.Index) -> np.ndarray:
    """Where a condition holds, or the entries that names or numbers from 1 pick. Negative numbers leave out."""
    size = len(labels)
    if chosen is None:
        return np.arange(size)
    chosen = flat(chosen)
    if isinstance(chosen, Factor):
        place = {str(label): at for at, label in reversed(list(enumerate(labels)))}
        words = [_in_our_words(word, place) for word in chosen.labels()]
        if unknown := [word for word in words if word not in place]:
            raise NbregError(
                f'Nothing here is called "{unknown[0]}".{did_you_mean(str(unknown[0]), place)}'
            )
        return np.array([place[word] for word in words], dtype=np.intp)
    numbers = chosen.floats
    if chosen.kind == "logical":
        if len(chosen) not in (1, size):
            raise NbregError(
                f"The condition has {count(len(chosen), 'value')} for {size:,} entries. Give one each."
            )
        return np.flatnonzero(np.broadcast_to(numbers == 1, size))
    if (
        not (
            (np.abs(numbers) >= 1) & (np.abs(numbers) <= size) & (numbers == np.floor(numbers))
        ).all()
        or len(set(np.sign(numbers))) > 1
    ):
        raise NbregError(
            f"Positions run from 1 to {size:,} here. Give such whole numbers, or negative ones only."
        )
    at = np.abs(numbers).astype(np.intp) - 1
    return np.delete(np.arange(size), at) if (numbers < 0).any() else at


def _labels(value: Value) -> pd.Index:
    return pd.RangeIndex(len(value)) if value.names is None else value.names


def column(table: object, name: str) -> Value:
    frame = Frame.of(table)
    name = _in_our_words(name, frame)
    if name not in frame:
        raise frame.not_found(Name(name))
    return replace(frame.column(name), names=frame.index)


def _is_two_way(thing: object) -> bool:
    return is_frame(thing) or (isinstance(thing, np.ndarray) and thing.ndim == 2)


def _as_table(thing: object) -> pd.DataFrame:
    return pd.DataFrame(thing) if isinstance(thing, np.ndarray) else to_frame(thing)


def part(owner: object, slots: Sequence[Value | None], double: bool) -> object:
    owner = to_python(owner) if isinstance(owner, Vector) and owner.values.ndim == 2 else owner
    if not _is_two_way(owner):
        if slots[1:]:
            raise NbregError("This is a vector, so it takes one index and no comma.")
        value = to_value(owner, "this")
        at = positions(slots[0], _labels(value))
        return replace(
            value.take(at), names=None if value.names is None or len(at) == 1 else value.names[at]
        )
    table = _as_table(owner)
    rows = positions(slots[0], table.index) if slots[1:] else np.arange(len(table))
    columns = positions(slots[-1], table.columns)
    if len(columns) != 1 or not (slots[1:] or double):
        return table.iloc[rows, columns]
    value = to_value(table.iloc[rows, columns[0]], str(table.columns[columns[0]]))
    return replace(value, names=None) if len(rows) == 1 or isinstance(owner, np.ndarray) else value


def with_column(table: object, name: str, value: Value | None) -> pd.DataFrame:
    """A labelled value lines up by label."""
    if not isinstance(table, pd.DataFrame):
        raise NbregError("Columns can be assigned in a pandas frame only. Do this step in Python.")
    if value is None:
        return table.drop(columns=name, errors="ignore")
    value = flat(value)
    if len(value) == 1:
        value = value.take(np.zeros(len(table), dtype=np.intp))
    node, changed = Name(name), table.copy()
    changed[name] = to_array(evaluate(node, Frame.of_values(table.index, {node.text: value}), None))
    return changed


def _with_entries(old: Value, chosen: Value | None, new: Value) -> Value:
    at = positions(chosen, _labels(old))
    if len(new) not in (1, len(at)):
        raise NbregError(
            f"There are {count(len(new), 'value')} for {count(len(at), 'place')}. Give one, or one each."
        )
    sources = np.arange(len(old))
    sources[at] = len(old) + np.arange(len(new))
    if isinstance(old, Vector) and new.missing().all():
        new = Vector(np.full(len(new), np.nan), old.kind)
    merged = replace(combine(flat(old), flat(new)).take(sources), names=old.names)
    if isinstance(old, Vector) or old.kind == "text":
        return merged
    assert isinstance(merged, Factor)
    return replace(
        merged.with_levels(list(dict.fromkeys(old.levels + merged.levels))), kind=old.kind
    )


def with_part(owner: object, slots: Sequence[Value | None], new: Value) -> object:
    if not _is_two_way(owner):
        if slots[1:]:
            raise NbregError("This is a vector, so it takes one index and no comma.")
        return _with_entries(to_value(owner, "this"), slots[0], new)
    if not isinstance(slots[-1], Factor) or len(slots[-1]) != 1:
        raise NbregError("Assign to one column by its name, as in `d$x[d$x < 0] <- NA`.")
    name = slots[-1].labels()[0]
    return with_column(
        owner,
        name,
        _with_entries(column(owner, name), slots[0], new) if slots[1:] and slots[0] else new,
    )
