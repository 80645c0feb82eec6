"""haven. A labelled column holds its codes, and has the labels as an attribute."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from nbreg.data import labelled
from nbreg.data.labelled import Labelled
from nbreg.errors import NbregError
from nbreg.r.base import file_columns
from nbreg.r.base.files import input_of, save
from nbreg.r.base.patterns import each_word
from nbreg.r.packages.dplyr.grouped import TIBBLE
from nbreg.r.packages.readr import selected
from nbreg.runtime.coercion import as_factor, relabelled
from nbreg.runtime.columns import read_column
from nbreg.runtime.context import Context
from nbreg.runtime.convert import named
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.values import Factor, Value, Vector, text
from nbreg.runtime.vectors import as_words, is_factor, is_text, level_codes, names_of

Levels = Literal["default", "labels", "values", "both"]

_FORMATS: dict[str, labelled.Format] = {
    **dict.fromkeys(["dta", "stata"], "dta"),
    **dict.fromkeys(["sav", "spss"], "sav"),
    "sas": "sas7bdat",
}
_QUIET_NAN = 0x7FF8 << 48


def _code(cell: Any) -> float:
    """Stata's missing values .a to .z are NaNs that carry their letter."""
    if isinstance(cell, str):
        return float(np.array(_QUIET_NAN | ord(cell[0]) << 32, dtype=np.uint64).view(float))
    return np.nan if cell is None else float(cell)


def _tags(codes: np.ndarray) -> np.ndarray:
    """The letter's number where there is one, or else 0."""
    bits = np.ascontiguousarray(codes, dtype=float).view(np.uint64)
    return np.where(np.isnan(codes), (bits >> np.uint64(32)) & np.uint64(0x7F), 0)


def column_of(file: Labelled, name: str) -> Value:
    """The codes, with no labels."""
    column = file.table[name]
    if name in file.texts:
        return text(column.to_numpy(dtype=object))
    if pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer", "string"):
        if any(hasattr(cell, "year") for cell in column):
            return read_column([None if isinstance(cell, str) else cell for cell in column], name)
        return Vector(np.array(list(map(_code, column)), dtype=float))
    value = read_column(column, name)
    return value.holding(value.floats) if isinstance(value, Vector) else value


def _with_labels(file: Labelled, name: str) -> Value:
    value = column_of(file, name)
    if is_text(value):
        value = each_word(value, lambda word: word.rstrip(" "))
    attributes: dict[str, Any] = {"label": text([file.labels[name]])} if name in file.labels else {}
    if labels := file.value_labels.get(name):
        codes = text(labels) if is_text(value) else Vector(np.array(list(map(_code, labels))))
        attributes["labels"] = named(codes, list(labels.values()))
    return replace(value, attributes=attributes)


def labelled_frame(
    context: Context, file: Labelled, columns: Mapping[str, Value], **attributes: object
) -> RFrame:
    file_columns.note_times(context, columns.items())
    attributes |= {"attrs": {"labels": file.labels}} if file.labels else {}
    return file_columns.frame_of(context, list(columns), list(columns.values()), attributes)


@function(*(f"read_{name}" for name in _FORMATS), spelt=["col_select", "n_max"])
def read_dta(
    context: Context,
    file: str,
    encoding: str | None = None,
    *,
    col_select: Promise | None = None,
    skip: int = 0,
    n_max: float = np.inf,
) -> RFrame:
    kind = _FORMATS[context.name.removeprefix("read_")]
    found = labelled.read_labelled(
        input_of(context, file), kind, encoding=encoding, user_missing=kind == "dta"
    )
    rows = found.table.iloc[skip:]
    found = replace(found, table=rows.iloc[: int(n_max)] if 0 <= n_max < np.inf else rows)
    columns = {name: _with_labels(found, name) for name in found.names}
    frame = labelled_frame(context, found, columns, **{"class": TIBBLE})
    chosen = selected(context, frame, col_select).names
    return frame.select(name for name in frame.names if name in chosen)


def _keys(value: Value) -> list[Any]:
    """What sorts and matches codes. A missing value with a letter comes last."""
    if isinstance(value, Factor):
        return [None if word is None else (0, word) for word in value.labels()]
    pairs = zip(_tags(value.floats).tolist(), value.floats.tolist(), strict=True)
    return [(tag, 0) if tag else None if code != code else (0, code) for tag, code in pairs]


def _from_labels(x: Value, levels: Levels) -> Factor:
    labels = x.attributes["labels"]
    names = dict(zip(_keys(labels), names_of(labels) or (), strict=True))
    keys = _keys(x)
    codes = dict(zip([*_keys(labels), *keys], [*as_words(labels), *as_words(x)], strict=True))
    shown = {"labels": set(names), "values": set(keys)}.get(levels, {*names, *keys})
    words = {}
    for key in sorted(shown - {None}):
        if key in names and levels != "values":
            words[key] = f"[{codes[key] or 'NA'}] {names[key]}" if levels == "both" else names[key]
        elif not key[0]:
            words[key] = codes[key]
    places = {key: at for at, key in enumerate(words)}
    found = Factor(np.array([places.get(key, -1) for key in keys], np.intp), np.arange(len(words)))
    return relabelled(found, list(words.values()))


def _as_factor(x: Value, levels: Levels, ordered: bool) -> Factor:
    if is_factor(x) and isinstance(x, Factor):
        return x
    if "labels" in x.attributes:
        found = _from_labels(x, levels)
    elif isinstance(x, Factor):  # text keeps its order of appearance
        found = text(x.labels())
    else:
        found = as_factor(x)
    return replace(found, kind="ordered" if ordered else "factor", index=x.index, names=x.names)


@function("as_factor", spelt=["only_labelled"])
def as_factor_(
    x: Value | RFrame,
    levels: Levels = "default",
    ordered: bool = False,
    *,
    only_labelled: bool = True,
) -> Value | RFrame:
    if not isinstance(x, RFrame):
        return _as_factor(x, levels, ordered)
    for name, column in x.items():
        if "labels" in column.attributes or not only_labelled:
            x = x.with_column(name, _as_factor(column, levels, ordered))
    return x


@function("zap_labels", "zap_label", "zap_formats")
def zap(context: Context, x: Value | RFrame) -> Value | RFrame:
    def without(value: Value) -> Value:
        gone = context.name.removeprefix("zap_")
        kept = {key: each for key, each in value.attributes.items() if key != gone}
        return replace(value, attributes=kept)

    if not isinstance(x, RFrame):
        return without(x)
    for name, column in x.items():
        x = x.with_column(name, without(column))
    return x


@function("is.labelled")
def is_labelled(x: object) -> bool:
    return isinstance(x, Value) and "labels" in x.attributes


def _value_labels(column: Value) -> dict[Any, str]:
    if isinstance(column, Factor):
        return {} if is_text(column) else dict(enumerate(column.levels, start=1))
    labels = column.attributes.get("labels", Vector(np.empty(0)))
    pairs = zip(labels.floats.tolist(), names_of(labels) or (), strict=True)
    return {int(code) if code.is_integer() else code: name for code, name in pairs if code == code}


@function("write_dta", "write_sav", "write.dta", ignore=["version"], invisible=True)
def write_dta(context: Context, data: RFrame, path: str | None = None, *, file: str = "") -> RFrame:
    """A factor is saved as its codes, with labels."""
    context.require_files()
    if not (path or file):
        raise NbregError(f"`{context.name}` needs the name of a file.")
    if context.name == "write.dta":
        data = data.renamed(name.replace(".", "_") for name in data.names)
    codes = {name: level_codes(each) if is_factor(each) else each for name, each in data.items()}
    table = RFrame.of(codes).to_pandas()
    for name, column in data.items():
        if column.kind == "date" and not file_columns.has_times(column):
            table[name] = table[name].dt.date
        elif column.kind == "logical":
            table[name] = table[name].astype(float)
    known = data.attributes.get("attrs", {}).get("labels", {})
    contents = labelled.labelled_bytes(
        table,
        _FORMATS[context.name[-3:]],
        column_labels=[known.get(name) for name in data.names],
        variable_value_labels={
            name: labels for name, column in data.items() if (labels := _value_labels(column))
        },
    )
    save(context, path or file, contents)
    return data
