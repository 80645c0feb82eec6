"""Signs that a file was read wrongly.

Only a conclusive sign stops a fit. The others explain an error that has happened anyway.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, did_you_mean, in_language, listing
from nbreg.language.syntax import Name
from nbreg.runtime.coercion import as_text
from nbreg.runtime.sources import Source
from nbreg.runtime.spelling import folded
from nbreg.runtime.values import Value, Vector

_SEPARATORS = {";": '";"', "\t": '"\\t"', "|": '"|"', ",": '","', " ": 'r"\\s+"'}
_ROWS_SEARCHED = 12
_COLUMNS_SEARCHED = 200
_FEWEST_SUMMANDS = 5
_TOTAL = re.compile(r"\W*(grand |sub)?(totals?|sum|summe|gesamt|totaal|totale)\W*", re.I)


def _squashed(name: str) -> str:
    return re.sub(r"[\s._\ufeff\"']", "", folded(name))


def _separator_in(cell: str, name: str) -> str | None:
    """The `sep` that would cut `name` out of `cell`."""
    wanted = _squashed(name)
    found = (
        sep
        for mark, sep in _SEPARATORS.items()
        if mark in cell and wanted in map(_squashed, cell.split(mark))
    )
    return next(found, None)


def _distinct_keys(source: Source) -> list[object]:
    return list(pd.Index(source.keys, dtype=object).drop_duplicates(keep=False))


def _cells(source: Source, key: object, rows: slice) -> list[object]:
    column = source.column(key)
    if isinstance(column, Value):
        return [] if isinstance(column, Vector) else list(as_text(column.take(rows)).labels())
    return list(column.iloc[rows] if isinstance(column, pd.Series) else column[rows])


def _top_cells(source: Source) -> Iterator[tuple[int, str]]:
    """The text in the first rows, with the number of its row."""
    top = slice(_ROWS_SEARCHED)
    columns = [_cells(source, key, top) for key in _distinct_keys(source)[:_COLUMNS_SEARCHED]]
    for row, label in enumerate(source.index[top]):
        labels = label if isinstance(label, tuple) else [label]
        cells = [*labels, *(column[row] for column in columns if column)]
        yield from ((row, cell) for cell in cells if isinstance(cell, str))


def _sep(sep: str | None) -> str:
    in_r = '""' if sep == _SEPARATORS[" "] else sep
    return in_language(f"`sep={sep}`", f"`sep = {in_r}` (`delim` in readr)")


def _where_it_is(name: str, source: Source) -> str | None:
    """The rest of "There is no column `x`, but", if the name is in the file after all."""
    names = [str(key) for key in source.keys]

    def separator(cell: str) -> str | None:
        return _separator_in(cell, name) if len(names) == 1 or " " not in cell else None

    alike = [other for other in names if _squashed(other) == _squashed(name)]
    if alike:
        quoted = listing(f'"{other}"' for other in alike)
        return f"the data have {quoted}. Write {Name(alike[0]).text}, or rename the column."
    for other in names:
        if separator(other):
            return f'there is "{other[:60]}". Read the file again with {_sep(separator(other))}.'
    if len(names) == 1 and name in names[0].split("."):  # `read.csv` makes each separator a dot
        return f'there is "{names[0][:60]}". Read the file again with its `sep`, such as ";".'
    for row, cell in _top_cells(source):
        if separator(cell) or _squashed(cell) == _squashed(name):
            sep = f" and {_sep(separator(cell))}" if separator(cell) else ""
            option = in_language(f"header={row + 1}", f"skip = {row + 1}")
            if all(re.fullmatch(r"V\d+", other) for other in names):  # it was read with no header
                option = in_language(f"header={row}", f"skip = {row}, header = TRUE")
            return (
                f"that name stands in row {row + 1} of the data. If a title lies above the column"
                f" names, read the file again with `{option}`{sep}."
            )
    return None


def missing_column(name: str, source: Source) -> NbregError:
    absent = f"There is no column `{name}`"
    if source.trimmed:
        return NbregError(f"{absent}: a pickled fit keeps only those that it uses. Give `data`.")
    found = _where_it_is(name, source)
    if found:
        return NbregError(f"{absent}, but {found}")
    names = [str(key) for key in source.keys]
    advice = did_you_mean(name, names)
    if names and not advice:
        advice = f" The columns are {listing((f'`{other}`' for other in names), most=8)}."
    return NbregError(f"{absent}.{advice}")


def refuse_repeated(name: str, source: Source) -> None:
    if [str(key) for key in source.keys].count(name) > 1:
        raise NbregError(f"The column `{name}` is there twice. Drop or rename one of them.")


def possible_shift(source: Source) -> str:
    """A sentence if the frame looks as a file does whose lines all end with a separator.

    pandas then takes the first column as an unnamed index, and leaves the last one empty.
    """
    index, table = source.index, source.table
    if not isinstance(table, pd.DataFrame) or _is_row_numbers(index):
        return ""
    if index.name is not None or index.dtype.kind not in "ifO" or index.nlevels > 1 or table.empty:
        return ""
    if isinstance(index, pd.PeriodIndex) or str(source.keys[-1]).startswith("Unnamed"):
        return ""
    last = table.iloc[:, -1]
    if last.dtype != float or not np.isnan(last.iloc[0]) or last.notna().any():
        return ""
    reader = in_language("`nbreg.read` or `index_col=False`", "`read`")
    return (
        f"The last column, `{source.keys[-1]}`, is empty and the index holds values, as when each"
        " line of a file ends with a separator and every column shifts left. If so, read the file"
        f" with {reader}; if not, drop the empty column."
    )


def _is_row_numbers(index: pd.Index) -> bool:
    """Whether these are the labels that pandas gives, after a filter, a sort or `concat`."""
    if isinstance(index, pd.RangeIndex):
        return index.start != 1
    return index.dtype.kind == "i" and index[:2].dropna().tolist() == [0, 1]


def refuse_shifted(source: Source) -> None:
    """Refuse a `possible_shift` unless the index may be what a filter or a sort has left."""
    shift = possible_shift(source)
    if not shift:
        return
    index = source.index
    is_read = index.dtype.kind != "i" and not source.labels  # as `mtcars` has
    # Rows drawn with replacement still show more than half of their labels.
    if is_read or 2 * index.nunique() < len(index):
        raise NbregError(shift)


def _ends_in_its_sum(column: Vector) -> bool:
    if column.values.ndim > 1:
        return False
    *before, last = column.values[-4:].tolist()
    if not abs(last) > min(map(abs, before)):  # this spares many columns a pass
        return False
    total = float(np.add.reduce(column.values[:-1], dtype=float))
    if math.isnan(total):
        total = np.nansum(column.floats[:-1])
    return bool(abs(total - last) <= 1e-6 * abs(last))


def _is_no_accident(column: Vector) -> bool:
    """Small whole numbers of both signs can add up to the last one by chance."""
    values = column.floats[~column.missing()]
    one_signed = values.min() >= 0 and np.count_nonzero(values) > _FEWEST_SUMMANDS
    return bool(one_signed or round(values[-1], 1) != values[-1])


def refuse_totals(source: Source, columns: Iterator[Vector]) -> None:
    """Refuse a last row that sums the others. `columns` are the model's numeric ones."""
    first = next(columns, None)
    if len(source.index) < _FEWEST_SUMMANDS or first is None or not _ends_in_its_sum(first):
        return
    others = list(columns)
    cells = [
        cell for key in _distinct_keys(source) for cell in _cells(source, key, slice(-1, None))
    ]
    named = any(isinstance(c, str) and _TOTAL.fullmatch(c) for c in [source.index[-1], *cells])
    all_summed = bool(others) and all(map(_ends_in_its_sum, others))
    if named or (all_summed and any(map(_is_no_accident, [first, *others]))):
        remedy = in_language("`.iloc[:-1]`, or read the file with `skipfooter=1`", "`head(d, -1)`")
        raise NbregError(
            "The last row holds the totals of the rows above it, not an observation. Leave it out"
            f" with {remedy}."
        )
