"""Arrays, indexes and row labels as parts that no version of numpy or pandas changes."""

from __future__ import annotations

import contextlib
import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from nbreg.errors import NbregError

Parts = dict[str, Any]
_MASKED: dict[str, Any] = {
    "b": pd.arrays.BooleanArray,
    "f": pd.arrays.FloatingArray,
    **dict.fromkeys("iu", pd.arrays.IntegerArray),
}


class Kind(NamedTuple):
    """`build` takes, by name, what `parts` gives."""

    type: type
    parts: Callable[[Any], Parts]
    build: Callable[..., Any]


def attributes(*names: str) -> Callable[[Any], Parts]:
    return lambda thing: {name: getattr(thing, name) for name in names}


def _array_parts(values: np.ndarray) -> Parts:
    if values.dtype.kind in "OT":
        return {"dtype": "O", "shape": values.shape, "data": values.ravel().tolist()}
    return {"dtype": values.dtype.str, "shape": values.shape, "data": values.tobytes()}


def array(dtype: Any, shape: tuple[int, ...], data: Any, order: Any = "C") -> np.ndarray:
    if isinstance(data, list):  # objects are listed row by row, in either order
        return np.fromiter(data, object, len(data)).reshape(shape)
    return np.frombuffer(data, dtype).reshape(shape, order=order).copy()


def _zone_name(name_or_file: str) -> str:
    return name_or_file.rpartition("zoneinfo/")[2]


def _zone_parts(zone: dt.tzinfo) -> Parts:
    """zoneinfo, pytz and dateutil each keep the name elsewhere."""
    names = (getattr(zone, name, None) for name in ("key", "zone", "_filename"))
    name = next(filter(None, names), None)
    offset = zone.utcoffset(None)
    if name is None and offset is None:
        raise NbregError(f"The time zone {zone} has no name to store. Use `tz_convert` first.")
    return {"name": name and _zone_name(name), "offset": offset}


def zone(name: str | None = None, offset: dt.timedelta = dt.timedelta()) -> dt.tzinfo:
    return ZoneInfo(_zone_name(name)) if name else dt.timezone(offset)


def masked(values: np.ndarray, missing: np.ndarray) -> Any:
    return _MASKED[values.dtype.kind](values, missing)


def words(values: Any, nullable: bool) -> Any:
    """Text, in whichever type this pandas gives it."""
    return pd.Index(values, dtype="string" if nullable else None)


def zoned(utc: np.ndarray, zone: dt.tzinfo | None) -> pd.Index:
    times = pd.DatetimeIndex(utc)
    return times if zone is None else times.tz_localize("UTC").tz_convert(zone)


def periods(ordinals: Any, freq: str) -> pd.Index:
    return pd.Index(pd.arrays.PeriodArray(np.asarray(ordinals), dtype=pd.PeriodDtype(freq)))


def with_frequency(times: Any, freq: object) -> Any:
    """One that its name doesn't settle, such as a calendar with holidays, is left off."""
    with contextlib.suppress(ValueError):
        return type(times)(times, freq=freq) if freq else times
    return times


def plain_index(values: Any, name: object) -> pd.Index:
    """Left to itself, pandas would infer another type for objects."""
    index: pd.Index = pd.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
    return index


def _index_parts(index: pd.Index) -> Parts:
    dtype = index.dtype
    if isinstance(dtype, np.dtype):
        return {"name": index.name, "values": index.to_numpy()}
    if dtype.kind in _MASKED:
        values = index.to_numpy(dtype.numpy_dtype, na_value=0)  # type: ignore[attr-defined]
        return {"name": index.name, "values": values, "missing": index.isna()}
    parts = {"name": index.name, "values": index.to_numpy(object)}
    return parts | {"nullable": dtype.na_value is pd.NA} if dtype.type is str else parts


def _index(
    name: object, values: np.ndarray, missing: Any = None, nullable: bool | None = None
) -> pd.Index:
    if nullable is not None:
        return plain_index(words(values, nullable), name)
    return plain_index(values if missing is None else masked(values, missing), name)


def _time_parts(index: pd.DatetimeIndex) -> Parts:
    utc = index if index.tz is None else index.tz_convert(None)
    return {"utc": utc.to_numpy(), "zone": index.tz, "freq": index.freqstr, "name": index.name}


def _datetime_parts(time: dt.datetime) -> Parts:
    return {"text": time.replace(tzinfo=None).isoformat(), "zone": time.tzinfo, "fold": time.fold}


def _as_text(kind: type, build: Callable[[str], Any]) -> Kind:
    return Kind(kind, lambda thing: {"text": str(thing)}, lambda text: build(text))


KINDS = {
    "array": Kind(np.ndarray, _array_parts, array),
    "scalar": Kind(np.generic, lambda x: {"values": np.array([x])}, lambda values: values[0]),
    "index": Kind(pd.Index, _index_parts, _index),
    "range index": Kind(pd.RangeIndex, attributes("start", "stop", "step", "name"), pd.RangeIndex),
    "multi-index": Kind(
        pd.MultiIndex,
        lambda x: {"levels": list(x.levels), "codes": list(x.codes), "names": list(x.names)},
        pd.MultiIndex,
    ),
    "categorical index": Kind(
        pd.CategoricalIndex,
        attributes("codes", "categories", "ordered", "name"),
        lambda name, **parts: plain_index(pd.Categorical.from_codes(**parts), name),
    ),
    "date index": Kind(
        pd.DatetimeIndex,
        _time_parts,
        lambda utc, zone, freq, name: with_frequency(zoned(utc, zone), freq).rename(name),
    ),
    "duration index": Kind(
        pd.TimedeltaIndex,
        lambda x: {"values": x.to_numpy(), "freq": x.freqstr, "name": x.name},
        lambda values, freq, name: with_frequency(plain_index(values, name), freq),
    ),
    "period index": Kind(
        pd.PeriodIndex,
        lambda x: {"ordinals": x.asi8, "freq": x.freqstr, "name": x.name},
        lambda ordinals, freq, name: periods(ordinals, freq).rename(name),
    ),
    "interval index": Kind(
        pd.IntervalIndex,
        attributes("left", "right", "closed", "name"),
        pd.IntervalIndex.from_arrays,
    ),
    "zone": Kind(dt.tzinfo, _zone_parts, zone),
    # Single labels.
    "NA": Kind(type(pd.NA), attributes(), lambda: pd.NA),
    "NaT": Kind(type(pd.NaT), attributes(), lambda: pd.NaT),
    "timestamp": Kind(
        pd.Timestamp,
        lambda x: {"utc": np.array([x.asm8]), "zone": x.tz},
        lambda utc, zone: zoned(utc, zone)[0],
    ),
    "duration": Kind(pd.Timedelta, lambda x: {"value": x.asm8}, pd.Timedelta),
    "period": Kind(pd.Period, lambda x: {"ordinal": x.ordinal, "freq": x.freqstr}, pd.Period),
    "interval": Kind(pd.Interval, attributes("left", "right", "closed"), pd.Interval),
    "datetime": Kind(
        dt.datetime,
        _datetime_parts,
        lambda text, zone, fold: dt.datetime.fromisoformat(text).replace(tzinfo=zone, fold=fold),
    ),
    "timedelta": Kind(dt.timedelta, attributes("days", "seconds", "microseconds"), dt.timedelta),
    "date": _as_text(dt.date, dt.date.fromisoformat),
    "time": _as_text(dt.time, dt.time.fromisoformat),
    "decimal": _as_text(Decimal, Decimal),
    "uuid": _as_text(UUID, UUID),
}
