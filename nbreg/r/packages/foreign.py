"""foreign and readstata13."""

from __future__ import annotations

from typing import Any

import numpy as np

from nbreg.data import labelled
from nbreg.data.labelled import Labelled
from nbreg.errors import NbregError, count
from nbreg.r.base.files import input_of
from nbreg.r.packages.haven import column_of, labelled_frame
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_list
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Factor, Value, Vector, label_of
from nbreg.runtime.vectors import as_integers

_SHORT_TEXT = 8


def _factor(file: Labelled, name: str, labels: dict[Any, str]) -> Factor:
    found = labelled.as_categories(file.table[name], labels)
    return Factor(found.codes.astype(np.intp), found.categories.to_numpy(dtype=object))


def _numbered(labels: dict[Any, str]) -> dict[Any, str]:
    """Without the labels of Stata's missing values."""
    return {code: label for code, label in labels.items() if not isinstance(code, str)}


@function("read.dta", "read.dta13", ignore=["warn.missing.labels"])
def read_dta(
    context: Context,
    file: str,
    *,
    convert_dates: bool = True,
    convert_factors: bool = True,
    missing_type: bool = False,
    convert_underscore: bool = False,
) -> RFrame:
    """Labels make a factor only if they cover the values."""
    if missing_type or not convert_dates:
        raise NbregError("nbreg always converts dates, and has one `NA`. Leave out the argument.")
    found = labelled.read_labelled(input_of(context, file), "dta")
    columns: dict[str, Value] = {}
    for name in found.names:
        labels = _numbered(found.value_labels.get(name, {})) if convert_factors else {}
        value = column_of(found, name)
        may_convert = name in found.whole or context.name == "read.dta"
        if may_convert and labelled.covers(labels, found.table[name]):
            value = _factor(found, name, labels)
        elif name in found.whole and isinstance(value, Vector) and value.kind == "number":
            value = Vector(as_integers(value.values))
        columns[name.replace("_", ".") if convert_underscore else name] = value
    return labelled_frame(context, found, columns)


def _with_undeclared(labels: dict[Any, str], codes: list[Any]) -> dict[Any, str]:
    """A value with no label is a level too, and codes that share a label stay apart."""
    levels: dict[Any, str] = {}
    for code in sorted({*labels, *codes}):
        spelled = code if isinstance(code, str) else label_of(code)
        label = labels.get(code, spelled)
        levels[code] = f"{label}_duplicated_{spelled}" if label in levels.values() else label
    return levels


@function("read.spss", ignore=["reencode"])
def read_spss(
    context: Context,
    file: str,
    use_value_labels: bool = True,
    to_data_frame: bool = False,
    max_value_labels: float = np.inf,
    *,
    use_missings: bool | None = None,
) -> RFrame | RList:
    drops_missing = to_data_frame if use_missings is None else use_missings
    found = labelled.read_labelled(
        input_of(context, file),
        "sav",
        user_missing=not drops_missing,
        disable_datetime_conversion=True,
    )
    columns: dict[str, Value] = {}
    for name in found.names:
        labels = found.value_labels.get(name, {}) if use_value_labels else {}
        codes = found.table[name].dropna().unique().tolist()
        codes = [code for code in codes if code != ""]  # blank text is no level
        columns[name] = column_of(found, name)
        if drops_missing and name in found.texts:  # these keep the labels of their missing values
            if found.widths[name] > _SHORT_TEXT and columns[name].missing().any():
                context.note(
                    f"R gives the user-missing values of `{name}` as text, since it is wider than"
                    f" {_SHORT_TEXT} bytes. Here they are missing."
                )
        elif drops_missing:
            gaps = found.missing.get(name, [])
            labels = {
                code: label
                for code, label in labels.items()
                if not any(gap["lo"] <= code <= gap["hi"] for gap in gaps)
            }
        if labels and len(codes) <= max_value_labels:
            columns[name] = _factor(found, name, _with_undeclared(labels, codes))
            if bare := [code for code in codes if code not in labels]:
                context.note(
                    f"`{name}` is a factor, though {count(len(bare), 'value')} had no label."
                    " For the numbers, add `use.value.labels = FALSE`."
                )
    frame = labelled_frame(context, found, columns)
    return frame if to_data_frame else as_list(frame)
