"""What the user should know about the rows and columns that a model took from the data."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nbreg.design import misreadings
from nbreg.design.cells import Indicators
from nbreg.design.frame import Frame
from nbreg.design.groups import group_parts
from nbreg.design.sample import Sample
from nbreg.design.timeline import Declaration, time_order
from nbreg.design.variables import evaluate, inputs, lag_calls
from nbreg.errors import count, in_language, listing, own_call
from nbreg.language.syntax import Name, Node
from nbreg.runtime.values import EXACT_IN_FLOATS, Factor, tidied

_MANY_GAPS_SHARE = 0.05


def _gap(frame: Frame, node: Node, rows: np.ndarray) -> str:
    """Tells values that were missing from those that a function could not compute."""
    if isinstance(node, Name):
        return f"`{node.name}` in {len(rows):,}"
    given = [evaluate(part, frame, None).take(rows).missing() for part in inputs(node, frame)]
    undefined = len(rows) - int(np.any(given, axis=0).sum())
    cause = f" (undefined for the values in {undefined:,})" if undefined else ""
    return f"`{node.text}` in {len(rows):,}{cause}"


def _text_gaps(sample: Sample) -> Iterator[str]:
    """`read_csv` takes the answer "None" and Namibia's code "NA" for missing values."""
    frame = sample.frame
    costly = [
        f"`{name}`"
        for node, rows in sample.gaps.items()
        for name in frame.free_names(node)
        if name in frame
        and frame.column(name).kind == "text"
        and frame.column(name).missing()[rows].sum() > max(1, _MANY_GAPS_SHARE * len(frame))
    ]
    if costly and isinstance(frame.source.table, pd.DataFrame):
        columns = listing(dict.fromkeys(costly))
        yield in_language(
            '`pd.read_csv` reads the words "None" and "NA" as missing. If they are answers in'
            f' {columns}, read the file with `keep_default_na=False, na_values=[""]`.',
            f'The words "None" and "NA" may have been read as missing. If they are answers in'
            f' {columns}, read the file with `read.csv` and `na.strings = ""`.',
        )


def _rows(sample: Sample) -> Iterator[str]:
    if sample.gaps:
        causes = listing(_gap(sample.frame, node, rows) for node, rows in sample.gaps.items())
        yield f"{count(sample.missing, 'row')} dropped for missing values: {causes}."
        yield from _text_gaps(sample)
    if alone := sample.singletons - sample.unvarying:
        dropped = count(alone, "row")
        yield f"{dropped} dropped as singletons: each is alone in a fixed-effect group."
    if sample.counted is not None:
        ignored = count(len(sample) - len(sample.counted), "row")
        yield f"{ignored} with weight zero left out of the estimates and of N."


def _columns(sample: Sample) -> Iterator[str]:
    frame = sample.frame
    free = (name for node in sample.expressions for name in frame.free_names(node))
    names = [name for name in dict.fromkeys(free) if name in frame]
    matched = [f'`{name}` is "{frame.aliases[name]}"' for name in names if name in frame.aliases]
    if matched:
        yield f"Columns matched apart from case and spaces: {listing(matched)}."
    for name in names:
        column = frame.column(name)
        if isinstance(column, Factor) and column.respelled:
            merged = listing(dict.fromkeys(f'"{tidied(word)}"' for word in column.respelled))
            yield (
                f"In `{name}`, spellings that differ only by outer spaces or Unicode form count as"
                f" one level: {merged}."
            )
        if f"{name}.1" in frame.keys:
            yield (
                f"The data also have `{name}.1`, which is the name for a second column"
                f" `{name}`. The model uses the first."
            )
    shift = misreadings.possible_shift(frame.source)
    if shift and names:
        yield shift


def _rounded_ids(sample: Sample) -> Iterator[str]:
    for part in dict.fromkeys(part for group in sample.groups for part in group_parts(group)):
        ids = sample.values[part]
        if isinstance(ids, Factor) or ids.values.dtype.kind != "f":
            continue
        if np.abs(ids.values).max() > EXACT_IN_FLOATS:
            how = in_language('with `dtype="Int64"` or as text', "as text, with `colClasses`")
            yield (
                f"`{part.text}` holds IDs too long for floating point, so different ones may have"
                f" merged. Read that column {how}."
            )


def _lags(sample: Sample) -> Iterator[str]:
    frame = sample.frame
    implicit = [
        f"`{call.text}`"
        for call in dict.fromkeys(lag_calls(sample.expressions, frame))
        if not any(argument.name in ("by", "time") for argument in call.arguments)
    ]
    if not implicit:
        return
    declaration = Declaration.of(frame)
    along = time_order(frame, declaration or Declaration()).description
    advice = (
        "" if declaration else f" If the rows are a panel, declare it with {own_call('panel')}."
    )
    yield f"{listing(implicit)} {'goes' if len(implicit) == 1 else 'go'} {along}.{advice}"


def _cells(sample: Sample) -> Iterator[str]:
    for value in sample.values.values():
        if not isinstance(value, Indicators):
            continue
        yield from value.cells.notes
        if value.aliased and value.columns:
            names = listing(f"`{value.columns[at]}`" for at in sorted(value.aliased))
            yield (
                f"Aliased, so held at zero and left out of the averages: {names}. The other"
                " estimates depend on that. It happens when no unit is never treated: then drop the"
                " periods from the last cohort's treatment on."
            )


def data_notes(sample: Sample) -> list[str]:
    return [
        *_rows(sample),
        *_cells(sample),
        *_columns(sample),
        *_rounded_ids(sample),
        *_lags(sample),
    ]
