"""Between the objects in R's files and a script's values."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.data import r_files, r_objects
from nbreg.data.r_objects import NA_BITS, Saved, words
from nbreg.design.contrasts import CONTRASTS, coded_by
from nbreg.errors import NbregError, r_gives
from nbreg.r.base.arrays import cells_of, laid_out, sides_of
from nbreg.r.base.file_columns import in_days
from nbreg.r.timeseries import timing
from nbreg.runtime.coercion import days_since_1970
from nbreg.runtime.convert import MULTIWAY
from nbreg.runtime.frames import RFrame, unique_names
from nbreg.runtime.objects import RList, class_of, described
from nbreg.runtime.values import Factor, Value, Vector, scalar, text
from nbreg.runtime.vectors import NAN, as_row_labels, is_integer, labels, row_index

_QUIET_NAN = np.uint64(0x7FF8 << 48)
_LOWER_HALF = np.uint64(0xFFFF_FFFF)
_TAG = np.uint64(0x7F << 32)  # where haven keeps the letter of Stata's .a to .z
_SECONDS_PER_DAY = 86_400
_FRAME_CLASSES = ("tbl_df", "tbl", "data.table", "data.frame")
# Classes for which R's functions give other answers than for the entries alone.
_WITH_OWN_RULES = ("pdata.frame", "rowwise_df", "tbl_ts", "sf", "dist", "Surv", "POSIXlt", "ftable")


class NoData(NbregError):
    """Something that only the other side has, such as a function or a fit."""


def _numbers(saved: Saved) -> np.ndarray:
    numbers = r_files.numbers_of(saved)
    if saved.kind == "double" and "integer64" not in saved.classes:
        gaps = np.isnan(numbers)
        bits = saved.values[gaps].view(np.uint64)
        is_na = bits & _LOWER_HALF == NA_BITS & _LOWER_HALF
        numbers[gaps] = np.where(is_na, (bits & _TAG | _QUIET_NAN).view(float), NAN)
    return numbers


def _with_contrasts(factor: Factor, saved: Saved | None) -> Factor:
    if saved is None:
        return factor
    given = saved.as_words()[0] if saved.kind == "character" else _atomic(saved)
    if not isinstance(given, Factor) and (isinstance(given, Vector) or given in CONTRASTS):
        with contextlib.suppress(NbregError):
            return coded_by(factor, given, "")
    r_gives("a factor the contrasts that were saved with it. nbreg lacks these, so has the usual.")
    return factor


def _entries(saved: Saved) -> Value:
    if saved.kind == "character":
        return text(saved.values)
    if "levels" in saved.attributes and saved.kind == "integer":
        categorical = r_files.categorical_of(saved)
        levels = categorical.categories.to_numpy(object)
        codes = categorical.codes.astype(np.intp)
        factor = Factor(codes, levels, "ordered" if categorical.ordered else "factor")
        return _with_contrasts(factor, saved.attributes.get("contrasts"))
    if "Date" in saved.classes:
        return Vector(r_files.numbers_of(saved).astype(float), "date")
    if "POSIXct" in saved.classes:
        times = r_files.times_of(saved)
        return Vector(days_since_1970(times), "date", zone=times.tz)
    return Vector(_numbers(saved), "logical" if saved.kind == "logical" else "number")


def _titles(saved: Saved) -> tuple[str, ...]:
    titles = saved.attributes.get("dimnames", Saved("NULL")).words("names")
    return tuple(titles or [""] * len(saved.shape))


def _atomic(saved: Saved) -> Value:
    flat = _entries(saved)
    value = flat.holding(flat.data.reshape(saved.shape, order="F"))
    value.names = labels(names) if (names := saved.names_along(0)) else None
    if len(saved.shape) == 2:
        value.columns = tuple(saved.names_along(1)) or None
    if "tsp" in saved.attributes:
        start, _, frequency = saved.attributes["tsp"].values
        return timing.regular(value, start, frequency)
    if "zoo" in saved.classes:
        times = _atomic(r_files.series_index(saved))
        classes = ("xts", "zoo") if "xts" in saved.classes else ("zoo",)
        steps = saved.attributes.get("frequency") if "zooreg" in saved.classes else None
        if steps is not None and steps.values[0] == timing.FREQUENCIES.get(class_of(times), 1):
            classes = timing.STEPPING
        return timing.irregular(
            value, times if isinstance(times, Vector) else Vector(times.data + 1), classes
        )
    if "table" in saved.classes:
        value.attributes = {"class": ("table",), "dimension_names": _titles(saved)}
    elif saved.classes in (["yearmon"], ["yearqtr"]):
        value.attributes = {"class": tuple(saved.classes)}
    elif "labels" in saved.attributes and saved.attributes["labels"].words("names"):
        value.attributes = {"labels": _atomic(saved.attributes["labels"])}
    if label := saved.words("label"):
        value.attributes["label"] = text(label)
    return value


def _index(frame: Saved) -> pd.Index:
    rows = r_files.row_names_of(frame)
    if isinstance(rows, int):
        return pd.RangeIndex(rows)
    if rows.kind == "character":
        return labels(rows.as_words())
    return row_index(as_row_labels(pd.Index(rows.values.astype(np.int64))))


def _frame(
    saved: Saved, name: str, note: Callable[[str], None], known: Mapping[str, str]
) -> RFrame:
    columns = list(r_files.columns_of(saved))
    kept = [(column, each) for column, each in columns if r_files.is_atomic(each)]
    present = {column for column, _ in kept}
    for column in saved.words("names"):
        if column in dict(columns) and column not in present:
            note(f"`{name}${column}` is left out, since a column holds one value per row.")
        elif column not in present:
            note(
                f"`{name}${column}` has several columns. Each is now one of `{name}`: see `names`."
            )
    if timed := [column for column, each in kept if "POSIXct" in each.classes]:
        note(in_days(timed))
    labelled = r_files.labels_of(saved) | {key: known[key] for key in known if key in present}
    attrs: dict[str, Any] = {"labels": labelled} if labelled else {}
    if "grouped_df" in saved.classes and "groups" in saved.attributes:
        attrs["groups"] = saved.attributes["groups"].words("names")[:-1]
    attributes: dict[str, Any] = {"attrs": attrs} if attrs else {}
    if len(classes := tuple(each for each in saved.classes if each in _FRAME_CLASSES)) > 1:
        attributes["class"] = classes
    names = unique_names(column for column, _ in kept)
    values = {column: _atomic(each) for column, (_, each) in zip(names, kept, strict=True)}
    return RFrame.of(values, _index(saved), attributes)


def restored(
    saved: Saved, name: str, note: Callable[[str], None], known: Mapping[str, str] | None = None
) -> Any:
    """`note` is told of what changes shape. `known` are labels for a frame's columns."""
    if saved.kind == "NULL":
        return None
    if saved.kind == "other":
        raise NoData(f"`{name}` is {saved.values}, and nbreg reads only data from R's files.")
    if lost := [each for each in saved.classes if each in _WITH_OWN_RULES]:
        note(f"`{name}` was a `{lost[0]}` in R. Here it has the same entries, without that class.")
    if "POSIXct" in saved.classes:
        note(in_days([name]))
    if r_files.is_frame(saved):
        return _frame(saved, name, note, known or {})
    if saved.kind == "list":
        if saved.classes and any(each.kind == "other" for each in saved.values):
            raise NoData(
                f"`{name}` is R's own `{saved.classes[0]}`, and nbreg reads only data from R's"
                " files. Make it again here."
            )
        names = saved.words("names")
        places = [f"{name}${each}" for each in names] or [f"{name}[[...]]"] * len(saved.values)
        items = [restored(*each, note) for each in zip(saved.values, places, strict=True)]
        return RList(items, names or None)
    if len(saved.shape) > 2:
        flat = _entries(saved)
        cells = flat.holding(flat.data.reshape(saved.shape, order="F"))
        sides = [saved.names_along(axis) or None for axis in range(len(saved.shape))]
        return laid_out(cells, sides, _titles(saved), "table" in saved.classes)
    return _atomic(saved)


def _saved_entries(value: Value) -> Saved:
    if isinstance(value, Factor):
        if value.kind == "text":
            return words(value.labels().ravel(order="F"))
        codes = value.codes.ravel(order="F")
        factor = r_objects.factor(codes, value.levels, value.kind == "ordered")
        if value.own_contrasts is not None:
            factor.attributes["contrasts"] = _saved_atomic(value.own_contrasts)
        return factor
    numbers = value.floats.ravel(order="F")
    if value.kind == "logical":
        return Saved("logical", numbers)
    if is_integer(value) and (np.abs(numbers) < 2**31).all():
        return Saved("integer", numbers)
    attributes = {}
    if value.kind == "date" and value.zone is None and not (numbers % 1 > 0).any():
        attributes = {"class": words(["Date"])}
    elif value.kind == "date":
        zone = str(value.zone or "UTC").replace("tzlocal()", "")
        attributes = {"class": words(["POSIXct", "POSIXt"]), "tzone": words([zone])}
        numbers = np.round(numbers * _SECONDS_PER_DAY, 6)
    bits = numbers.view(np.uint64)
    is_na = np.isnan(numbers) & (bits != np.array(NAN).view(np.uint64))
    return Saved("double", np.where(is_na, bits & _TAG | NA_BITS, bits).view(float), attributes)


def _xts_index(times: Vector) -> Saved:
    plain = _saved_entries(times)
    zone = words(plain.words("tzone") or ["UTC"])
    seconds = np.round(times.floats * _SECONDS_PER_DAY, 6)
    if times.kind != "date":
        raise NoData("nbreg writes an `xts` only with dates as its times.")
    return Saved("double", seconds, {"tzone": zone, "tclass": words(plain.classes)})


def _saved_atomic(value: Value) -> Saved:
    saved = _saved_entries(value)
    attributes = saved.attributes
    classes = class_of(value)
    sides = sides_of(value)
    named = [Saved("NULL") if side is None else words(map(str, side)) for side in sides]
    if len(sides) > 1 or classes == ("table",):
        attributes["dim"] = Saved("integer", np.array(cells_of(value).shape))
        titles = value.attributes.get("dimension_names")
        if any(side is not None for side in sides):
            attributes["dimnames"] = Saved(
                "list", named, {"names": words(titles)} if titles else {}
            )
    elif value.names is not None:
        attributes["names"] = named[0]
    if "tsp" in value.attributes:
        attributes |= {"tsp": _saved_entries(value.attributes["tsp"]), "class": words(classes)}
    elif "xts" in classes:
        attributes |= {"index": _xts_index(value.attributes["times"]), "class": words(classes)}
    elif "times" in value.attributes:
        attributes |= {"index": _saved_atomic(value.attributes["times"]), "class": words(classes)}
        if classes == timing.STEPPING:
            attributes["frequency"] = _saved_entries(scalar(timing.frequency_of(value)))
    elif classes in (("table",), (MULTIWAY, "table"), ("yearmon",), ("yearqtr",)):
        attributes["class"] = words(classes[-1:])
    elif isinstance(value.attributes.get("labels"), Value):
        attributes["labels"] = _saved_atomic(value.attributes["labels"])
        attributes["class"] = words(["haven_labelled", "vctrs_vctr", saved.kind])
    if isinstance(value.attributes.get("label"), Factor):
        attributes["label"] = _saved_entries(value.attributes["label"])
    return saved


def _saved_frame(frame: RFrame) -> Saved:
    columns = {name: _saved_atomic(replace(each, names=None)) for name, each in frame.items()}
    rows: int | Saved = len(frame)
    if frame.has_row_names:
        names = frame.row_names
        rows = Saved("integer", names.to_numpy()) if names.dtype.kind == "i" else words(names)
    saved = r_objects.data_frame(columns, rows)
    saved.attributes["class"] = words(each for each in class_of(frame) if each in _FRAME_CLASSES)
    known = frame.attributes.get("attrs", {}).get("labels")
    if known:  # where foreign keeps them
        saved.attributes["var.labels"] = words(str(known.get(name, "")) for name in columns)
    return saved


def to_saved(thing: object, note: Callable[[str], None]) -> Saved:
    if thing is None:
        return Saved("NULL")
    if isinstance(thing, Value):
        return _saved_atomic(thing)
    if isinstance(thing, RFrame):
        if "pdata.frame" in class_of(thing) or thing.attributes.get("attrs", {}).get("groups"):
            note(
                "The frame is saved without its groups or its panel index. Set them after reading."
            )
        return _saved_frame(thing)
    if isinstance(thing, RList) and "class" not in thing.attributes:
        names = {"names": words(thing.names)} if thing.names else {}
        return Saved("list", [to_saved(item, note) for item in thing.items], names)
    raise NoData(f"nbreg writes only data to R's files, and this is {described(thing)}.")
