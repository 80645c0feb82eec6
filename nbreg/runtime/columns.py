"""Reading one column, of whatever type pandas or numpy gives it, as an R value."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, a_kind, r_gives
from nbreg.language.syntax import Name
from nbreg.runtime.coercion import days_since_1970, relabelled
from nbreg.runtime.values import EXACT_IN_FLOATS, Factor, Value, Vector, label_of, text, tidied

# What `infer_dtype` calls the contents of a column.
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_DATES = {"date", "datetime", "datetime64"}
_DAY = np.timedelta64(1, "D")


def _label(level: object) -> str:
    if isinstance(level, str):
        return str(level)
    if isinstance(level, bool | np.bool_):
        return "TRUE" if level else "FALSE"
    if isinstance(level, pd.Timestamp):
        return str(level).removesuffix(" 00:00:00")
    return label_of(level) if isinstance(level, float) else str(level)


def _with_twins_merged(value: Factor) -> Factor:
    """Levels that differ only by outer spaces or Unicode form become one, in its tidy spelling."""
    tidy = [tidied(level) for level in value.levels]
    if tidy == value.levels:
        return value
    has_twin = pd.Index(tidy, dtype=object).duplicated(keep=False)
    labels = np.where(has_twin, np.array(tidy, dtype=object), value.keys)
    respelled = tuple(value.keys[labels != value.keys])
    if respelled:
        r_gives(
            f'"{respelled[0]}" in `{value.source.strip("`")}` a level of its own. Here spellings'
            " that differ only by outer spaces or Unicode form are one."
        )
    return replace(relabelled(value, labels.tolist()), respelled=respelled)


def _categorical(column: pd.Series[Any], name: str) -> Factor:
    values = pd.Categorical(column)
    coded = Factor(
        values.codes,
        np.arange(len(values.categories)),
        kind="ordered" if values.ordered else "factor",
        source=Name(name).text,
        numeric=values.categories.inferred_type in _NUMBERS,
    )
    labels = [_label(level) for level in values.categories.tolist()]
    return _with_twins_merged(relabelled(coded, labels))


def _text(column: pd.Series[Any], name: str) -> Factor:
    codes, uniques = pd.factorize(column)
    words = text(word if word.strip() else None for word in map(_label, uniques.tolist()))
    if len(words.keys) < len(uniques):
        codes = np.append(words.codes, -1)[codes]
    return _with_twins_merged(Factor(codes, words.keys, "text", source=Name(name).text))


def _dates(column: pd.Series[Any]) -> Vector:
    zone = getattr(column.dtype, "tz", None)
    if column.dtype == object:
        zone = getattr(column.dropna().iloc[0], "tzinfo", None)
    times = pd.DatetimeIndex(pd.to_datetime(column, utc=True))
    return Vector(days_since_1970(times), "date", zone=zone)


def _numbers(column: pd.Series[Any]) -> Vector:
    """As floats, unless that would round long IDs."""
    floats = column.to_numpy(dtype=float, na_value=np.nan)
    if column.dtype.kind == "f" or not (np.abs(floats) >= EXACT_IN_FLOATS).any():
        return Vector(floats)
    present = ~np.isnan(floats)
    if column.dtype.kind in "iu" and present.all():
        return Vector(column.to_numpy(dtype=f"{column.dtype.kind}8"))
    if np.isinf(floats).any() or (floats[present] % 1).any():
        return Vector(floats)
    exact = np.full(len(column), np.nan, dtype=object)
    exact[present] = [int(number) for number in column[present].tolist()]
    return Vector(exact)


def from_arrow(column: Any) -> pd.Series[Any]:
    """An Arrow column. Left to itself, it turns whole numbers with a gap into floats."""
    nullable = {"int64": pd.Int64Dtype(), "uint64": pd.UInt64Dtype()} if column.null_count else {}
    series: pd.Series[Any] = column.to_pandas(types_mapper=lambda kind: nullable.get(str(kind)))
    return series


def _read_objects(column: pd.Series[Any], name: str) -> Value:
    """A column whose dtype doesn't say what it holds, or one of pandas' own dtypes."""
    held = pd.api.types.infer_dtype(column, skipna=True)
    if held == "boolean":
        return Vector(column.to_numpy(dtype=float, na_value=np.nan), "logical")
    if held in _NUMBERS:
        return _numbers(column)
    if held in _DATES and (column.dtype != object or column.notna().any()):
        return _dates(column)
    if held.startswith("timedelta"):
        return Vector(pd.to_timedelta(column).to_numpy() / _DAY)
    if held == "complex":
        raise TypeError("complex numbers")
    if held != "string":
        # Gaps of another type, such as NaT among numbers, hide what the rest is.
        present = column.dropna()
        if len(present) and pd.api.types.infer_dtype(present) in _NUMBERS | {"boolean"}:
            return _read_objects(column.where(column.notna(), None), name)
    return _text(column, name)


def _read_series(column: pd.Series[Any], name: str) -> Value:
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        return Vector(column.to_numpy(), "logical" if dtype.kind == "b" else "number")
    if dtype.kind == "T":  # numpy's StringDType, which pandas can't factorize
        return _read_objects(pd.Series(column.to_numpy().astype(object), dtype=object), name)
    if isinstance(dtype, pd.ArrowDtype):
        return _read_series(from_arrow(column.array.__arrow_array__()), name)
    if isinstance(dtype, pd.CategoricalDtype):
        return _categorical(column, name)
    if isinstance(dtype, pd.PeriodDtype):
        return _dates(column.dt.to_timestamp())
    return _read_objects(column, name)


def _read_array(array: np.ndarray, name: str) -> Value:
    if array.ndim == 1 and array.dtype.kind in "fiub":
        return Vector(array, "logical" if array.dtype.kind == "b" else "number")
    if array.ndim == 2 and array.dtype.kind in "fiub":
        return Vector(array, columns=tuple(str(at + 1) for at in range(array.shape[1])))
    if array.dtype.kind == "T":
        array = array.astype(object)
    return _read_series(pd.Series(array, copy=False), name)


def _read_list(items: list[Any] | tuple[Any, ...], name: str) -> Value:
    column = pd.Series(items)
    if column.dtype == float and (column.abs() >= EXACT_IN_FLOATS).any():
        column = pd.Series(items, dtype=object)  # a None among long IDs has rounded them
    return _read_series(column, name)


def read_column(column: Any, name: str) -> Value:
    """A Series, array, list or single value. Blank text is missing, and dates count in days."""
    try:
        if type(column) is np.ndarray and column.ndim:
            return _read_array(column, name)
        if isinstance(column, pd.Series):
            return _read_series(column, name)
        if isinstance(column, list | tuple):
            return _read_list(column, name)
        if isinstance(column, np.ma.MaskedArray | pd.Index | pd.api.extensions.ExtensionArray):
            return _read_series(pd.Series(column), name)
        return _read_array(np.atleast_1d(np.asarray(column)), name)
    except (TypeError, ValueError, OverflowError) as error:
        raise NbregError(
            f"`{name}` must hold one number, text or date per row ({error})."
        ) from None


def _read_matrix(table: pd.DataFrame, name: str) -> Vector:
    parts = [read_column(column, str(label)) for label, column in table.items()]
    columns = [part.floats for part in parts if isinstance(part, Vector)]
    if not parts or len(columns) < len(parts):
        raise NbregError(f"`{name}` is a data frame. Take one of its columns, as in `{name}$x`.")
    labels = tuple(map(str, table.columns))
    return Vector(np.column_stack(columns), index=table.index, columns=labels)


def read_variable(thing: Any, name: str) -> Value:
    """Something from outside the frame: copied, since it may change later, with its row labels."""
    if isinstance(thing, pd.DataFrame):
        return _read_matrix(thing, name)
    is_column = hasattr(thing, "__array__") or isinstance(thing, list | tuple | range)
    if not is_column and not np.isscalar(thing):
        raise NbregError(f"`{name}` is {a_kind(thing)}, and a column or a number is needed here.")
    value = read_column(thing, name)
    index = thing.index if isinstance(thing, pd.Series) else None
    if isinstance(value, Vector):
        return replace(value, values=value.values.copy(), index=index)
    source = value.source if len(value) > 1 else ""  # a single word is as if typed
    return replace(value, codes=value.codes.copy(), index=index, source=source)
