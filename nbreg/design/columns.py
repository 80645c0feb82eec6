"""Reading one column, of whatever type pandas or numpy gives it, as an R value."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, a_kind
from nbreg.language.coercion import relabelled
from nbreg.language.syntax import Name
from nbreg.language.values import Factor, Value, Vector, label_of, text

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_DATES = {"date", "datetime", "datetime64"}
_DAY = np.timedelta64(1, "D")


def _label(level: object) -> str:
    if isinstance(level, bool | np.bool_):
        return "TRUE" if level else "FALSE"
    if isinstance(level, pd.Timestamp):
        return str(level).removesuffix(" 00:00:00")
    return label_of(level) if isinstance(level, float) else str(level)


def _categorical(column: pd.Series[Any]) -> Factor:
    values = pd.Categorical(column)
    coded = Factor(
        values.codes, np.arange(len(values.categories)), "ordered" if values.ordered else "factor"
    )
    return relabelled(coded, [_label(level) for level in values.categories.tolist()])


def _text(column: pd.Series[Any], name: str) -> Factor:
    codes, uniques = pd.factorize(column)
    words = text(word if word.strip() else None for word in map(_label, uniques.tolist()))
    codes = codes if len(words.keys) == len(uniques) else np.append(words.codes, -1)[codes]
    return Factor(codes, words.keys, "text", source=Name(name).text)


def _dates(column: pd.Series[Any]) -> Vector:
    instants = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy()
    return Vector((instants - np.datetime64(0, "s")) / _DAY, "date")


def _floats(column: pd.Series[Any]) -> np.ndarray:
    return column.to_numpy(dtype=float, na_value=np.nan)


def _read_series(column: pd.Series[Any], name: str) -> Value:
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        return Vector(column.to_numpy(), "logical" if dtype.kind == "b" else "number")
    if isinstance(dtype, pd.ArrowDtype):
        return _read_series(column.array.__arrow_array__().to_pandas(), name)
    if isinstance(dtype, pd.CategoricalDtype):
        return _categorical(column)
    if isinstance(dtype, pd.PeriodDtype):
        return _dates(column.dt.to_timestamp())
    held = pd.api.types.infer_dtype(column, skipna=True)
    if held in _NUMBERS or held == "boolean":
        return Vector(_floats(column), "logical" if held == "boolean" else "number")
    if held in _DATES:
        return _dates(column)
    if held.startswith("timedelta"):
        return Vector(pd.to_timedelta(column).to_numpy() / _DAY)
    if held == "complex":
        raise TypeError("complex numbers")
    if held != "string" and pd.api.types.infer_dtype(present := column.dropna()) in _NUMBERS | {
        "boolean"
    }:
        return (
            _read_series(column.where(column.notna(), None), name)
            if len(present)
            else _text(column, name)
        )
    return _text(column, name)


def read_column(column: Any, name: str) -> Value:
    """A Series, array, list or single value. Blank text is missing, and dates count in days."""
    try:
        if isinstance(column, pd.Series):
            return _read_series(column, name)
        if isinstance(
            column, np.ma.MaskedArray | pd.Index | pd.api.extensions.ExtensionArray | list | tuple
        ):
            return _read_series(pd.Series(column), name)
        array = np.atleast_1d(np.asarray(column))
        if array.ndim == 2 and array.dtype.kind in "fiub":
            return Vector(array, columns=tuple(str(at + 1) for at in range(array.shape[1])))
        return _read_series(pd.Series(array, copy=False), name)
    except (TypeError, ValueError, OverflowError) as error:
        raise NbregError(
            f"`{name}` must hold one number, text or date per row ({error})."
        ) from None


def read_variable(thing: Any, name: str) -> Value:
    """Something from outside the frame: copied, since it may change later, and keeping its row labels."""
    if isinstance(thing, pd.DataFrame):
        parts = [read_column(column, str(label)) for label, column in thing.items()]
        if not parts or not all(isinstance(part, Vector) for part in parts):
            raise NbregError(
                f"`{name}` is a data frame. Take one of its columns, as in `{name}$x`."
            )
        values = np.column_stack([part.floats for part in parts if isinstance(part, Vector)])
        return Vector(values, names=thing.index, columns=tuple(map(str, thing.columns)))
    if not (
        np.isscalar(thing) or hasattr(thing, "__array__") or isinstance(thing, list | tuple | range)
    ):
        raise NbregError(f"`{name}` is {a_kind(thing)}, and a column or a number is needed here.")
    value = read_column(thing, name)
    names = thing.index if isinstance(thing, pd.Series) else None
    if isinstance(value, Vector):
        return replace(value, values=value.values.copy(), names=names)
    return replace(
        value, codes=value.codes.copy(), names=names, source=value.source if len(value) > 1 else ""
    )
