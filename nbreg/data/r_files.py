"""The tables in R's own files (.rds, .RData, .rda), as pandas frames."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nbreg.data.r_objects import Saved, data_frame, factor, parse, words
from nbreg.errors import NbregError, did_you_mean, listing

_ATOMIC = ("logical", "integer", "double", "character")
_SECONDS_PER_DAY = 86_400


def read_objects(path: str | os.PathLike[str]) -> Saved | dict[str, Saved]:
    try:
        with Path(path).expanduser().open("rb") as file:
            return parse(file, f"`{path}`")
    except OSError as error:
        raise NbregError(f"`{path}` can't be read: {error.strerror}.") from None


def is_frame(saved: Saved) -> bool:
    return saved.kind == "list" and "data.frame" in saved.classes


def is_atomic(saved: Saved) -> bool:
    return saved.kind in _ATOMIC


def numbers_of(saved: Saved) -> np.ndarray:
    """R's NA is a NaN that makes numpy warn, so the usual one takes its place."""
    values: np.ndarray = saved.values
    if "integer64" in saved.classes:
        whole = values.view(np.int64)
        missing = whole == np.iinfo(np.int64).min
        return np.where(missing, np.nan, whole) if missing.any() else whole
    return np.where(np.isnan(values), np.nan, values) if values.dtype.kind == "f" else values


def codes_of(saved: Saved) -> np.ndarray:
    """A factor's codes from 0, with -1 for missing."""
    is_level = (saved.values >= 1) & (saved.values <= len(saved.words("levels")))
    return np.where(is_level, saved.values - 1, -1).astype(np.intp)


def categorical_of(saved: Saved) -> pd.Categorical:
    """Old files may have a level twice."""
    merged, levels = pd.factorize(np.array(saved.words("levels"), dtype=object))
    codes = np.append(merged, -1)[codes_of(saved)]
    return pd.Categorical.from_codes(codes, pd.Index(levels), ordered="ordered" in saved.classes)


def times_of(saved: Saved) -> pd.DatetimeIndex:
    """Of a Date or a POSIXct. The latter is on the clock of its zone, or else of this computer."""
    is_date = "Date" in saved.classes
    seconds = numbers_of(saved) * (float(_SECONDS_PER_DAY) if is_date else 1.0)
    ticks = np.where(np.isfinite(seconds), np.round(seconds * 1e6), np.nan)
    times = pd.DatetimeIndex(ticks.astype("datetime64[us]"))
    if is_date:
        return times
    try:
        return times.tz_localize("UTC").tz_convert([*saved.words("tzone"), ""][0] or "tzlocal()")
    except (KeyError, ValueError):  # R too takes an unknown zone for UTC
        return times.tz_localize("UTC")


def series_index(saved: Saved) -> Saved:
    """The times of a `zoo`. An `xts` has seconds, whatever they stand for."""
    index = saved.attributes["index"]
    if "xts" not in saved.classes:
        return index
    kinds = index.words("tclass") or saved.words(".indexCLASS")
    zone = index.words("tzone") or saved.words(".indexTZ")
    moments = Saved("double", index.values, {"class": words(["POSIXct"]), "tzone": words(zone)})
    if "POSIXct" in kinds or not kinds:
        return moments
    clock = times_of(moments).tz_localize(None) if any(zone) else pd.to_datetime(index.values * 1e9)
    if "Date" in kinds:
        days = clock.to_numpy().astype("datetime64[D]").astype(float)
        return Saved("double", days, {"class": words(["Date"])})
    return Saved("double", np.asarray(clock.year + (clock.month - 1) / 12), {"class": words(kinds)})


def row_names_of(frame: Saved) -> int | Saved:
    """The number of rows, where they are called 1, 2, 3 and so on."""
    names = frame.attributes.get("row.names")
    if names is None:
        return frame.values[0].shape[0] if frame.values else 0
    rows = len(names.values)
    if names.kind != "character" and rows == 2 and np.isnan(names.values[0]):
        return abs(int(names.values[1]))
    counting = np.arange(1, rows + 1)
    usual = counting.astype(str) if names.kind == "character" else counting
    return rows if np.array_equal(names.values, usual) else names


def _matrix_columns(matrix: Saved, prefix: str, unnamed: str) -> Iterator[tuple[str, Saved]]:
    rows, width = matrix.shape
    kept = {key: each for key, each in matrix.attributes.items() if key == "levels"}
    names = matrix.names_along(1) or [f"{unnamed}{at + 1}" for at in range(width)]
    for at, name in enumerate(names):
        yield prefix + name, Saved(matrix.kind, matrix.values[at * rows : (at + 1) * rows], kept)


def columns_of(frame: Saved) -> Iterator[tuple[str, Saved]]:
    """A matrix or a frame inside the frame gives a column for each of its own, as `x.a`."""
    for name, column in zip(frame.words("names"), frame.values, strict=False):
        if is_frame(column):
            yield from ((f"{name}.{inner}", each) for inner, each in columns_of(column))
        elif is_atomic(column) and len(column.shape) == 2 and column.shape[1] != 1:
            yield from _matrix_columns(column, f"{name}.", "")
        else:
            shape = ("dim", "dimnames", "names")
            kept = {key: each for key, each in column.attributes.items() if key not in shape}
            yield name, replace(column, attributes=kept)


def cells_of(table: Saved) -> Saved:
    """R's `as.data.frame` of a table: a row for each cell, with its count in `Freq`."""
    titles = table.attributes.get("dimnames", Saved("NULL")).words("names")
    positions = np.unravel_index(np.arange(math.prod(table.shape)), table.shape, order="F")
    columns = {}
    for axis, codes in enumerate(positions):
        levels = table.names_along(axis) or [str(at + 1) for at in range(table.shape[axis])]
        columns[(titles and titles[axis]) or f"Var{axis + 1}"] = factor(codes, levels)
    return data_frame(columns | {"Freq": Saved(table.kind, table.values)}, len(table.values))


def _times(series: Saved) -> dict[str, Saved]:
    if "zoo" in series.classes:
        return {"time": series_index(series)}
    if "tsp" not in series.attributes:
        return {}
    start, _, frequency = series.attributes["tsp"].values
    return {"time": Saved("double", start + np.arange(series.shape[0]) / frequency)}


def as_frame(saved: Saved, name: str) -> Saved | None:
    """A series gets a column `time`, and a vector goes by `name`. None for what has no rows."""
    if is_frame(saved):
        return saved
    if not is_atomic(saved):
        return None
    if "table" in saved.classes or len(saved.shape) > 2:
        return cells_of(saved)
    columns = dict(_matrix_columns(saved, "", "V")) if len(saved.shape) == 2 else {name: saved}
    times = {f"{key}." if key in columns else key: each for key, each in _times(saved).items()}
    row_names = saved.names_along(0)
    return data_frame(times | columns, words(row_names) if row_names else saved.shape[0])


def labels_of(frame: Saved) -> dict[str, str]:
    """haven and Hmisc put a label on each column, and foreign puts them all on the frame."""
    listed = frame.words("var.labels") or frame.words("variable.labels")
    labels = dict(zip(frame.words("names"), listed, strict=False))
    labels |= {name: label for name, each in columns_of(frame) for label in each.words("label")[:1]}
    return {name: label for name, label in labels.items() if label}


def _labelled(values: np.ndarray, labels: Saved) -> Any:
    """Value labels make a categorical, in the order of the codes, only if they cover the values."""
    names = pd.Series(labels.words("names"), pd.Index(labels.values)).sort_index()
    names = names[names.index.notna() & ~names.index.duplicated()]
    column = pd.Series(values)
    if not column.dropna().isin(names.index).all():
        return values
    return pd.Categorical(column.map(names), names.unique())


def _array(column: Saved) -> Any:
    if "levels" in column.attributes and column.kind == "integer":
        return categorical_of(column)
    if {"Date", "POSIXct"} & set(column.classes):
        return times_of(column).array
    values = numbers_of(column)
    if column.kind == "logical" and values.dtype != bool:
        return pd.array(values, dtype="boolean")
    labels = column.attributes.get("labels")
    return _labelled(values, labels) if labels and labels.words("names") else values


def _cell(saved: Saved) -> Any:
    if saved.kind == "list":
        return list(map(_cell, saved.values))
    return list(_array(saved)) if is_atomic(saved) else None


def to_pandas(frame: Saved) -> pd.DataFrame:
    """With R's row names as the index, unless they only count the rows."""
    rows = row_names_of(frame)
    if isinstance(rows, int):
        index: pd.Index = pd.RangeIndex(rows)
    else:
        index = pd.Index(rows.as_words() or [str(int(number)) for number in rows.values])
    columns = [
        (name, _array(each) if is_atomic(each) else pd.Series(_cell(each), dtype=object).array)
        for name, each in columns_of(frame)
        if is_atomic(each) or (each.kind == "list" and "POSIXlt" not in each.classes)
    ]
    table = pd.DataFrame(dict(enumerate(array for _, array in columns)), index, copy=True)
    table.columns = pd.Index([name for name, _ in columns])
    table.attrs["labels"] = labels_of(frame)
    if ordered := [name for name, each in columns_of(frame) if "ordered" in each.classes]:
        table.attrs["ordered"] = ordered  # a script gives these R's polynomial contrasts
    return table


def _tables(objects: dict[str, Saved]) -> dict[str, Saved]:
    """The frames, or else those inside lists, or else the series and matrices."""
    inner = {
        name: item
        for each in objects.values()
        if each.kind == "list"
        for name, item in zip(each.words("names"), each.values, strict=False)
    }
    shaped = {
        name: each
        for name, each in objects.items()
        if is_atomic(each) and {"dim", "tsp", "index"} & set(each.attributes)
    }
    frames = (
        {name: each for name, each in group.items() if is_frame(each)} for group in (objects, inner)
    )
    return next(filter(None, frames), shaped)


def read_table(
    path: str | os.PathLike[str], name: str | None = None, **options: Any
) -> pd.DataFrame:
    """The file's one table, or the one called `name`."""
    if options:
        raise NbregError(f"An R file takes `name` alone, and not `{next(iter(options))}`.")
    contents = read_objects(path)
    objects = {Path(path).stem: contents} if isinstance(contents, Saved) else contents
    tables = _tables(objects)
    if name is None and len(tables) > 1:
        raise NbregError(
            f"`{path}` holds several tables: {listing((f'`{each}`' for each in tables), 12)}."
            f' Choose one, as in `name="{next(iter(tables))}"`.'
        )
    chosen = next(iter(tables), "") if name is None else name
    objects |= tables
    frame = as_frame(objects[chosen], chosen) if chosen in objects else None
    if frame is None:
        held = listing((f"`{each}`" for each in objects), 12) or "nothing"
        wanted = "data frame" if name is None else f"table `{name}`"
        advice = did_you_mean(chosen, tables) or " In `%%lm`, `load` and `readRDS` read any data."
        raise NbregError(f"`{path}` has no {wanted}. It holds {held}.{advice}")
    return to_pandas(frame)
