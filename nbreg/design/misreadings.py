"""Signs that a file was read wrongly, each turned into an error with the remedy."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from nbreg.design.sources import Source
from nbreg.errors import NbregError, did_you_mean, listing
from nbreg.language.spelling import folded
from nbreg.language.syntax import Name

_SEPARATORS = {";": '";"', "\t": '"\\t"', "|": '"|"', ",": '","', " ": 'r"\\s+"'}
_ROWS_SEARCHED = 12
_COLUMNS_SEARCHED = 200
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


def _top_cells(source: Source) -> Iterator[tuple[int, str]]:
    columns = [
        list(source.column(key)[:_ROWS_SEARCHED]) for key in _distinct(source)[:_COLUMNS_SEARCHED]
    ]
    for row, label in enumerate(source.index[:_ROWS_SEARCHED]):
        cells = [
            *(label if isinstance(label, tuple) else [label]),
            *(column[row] for column in columns),
        ]
        yield from ((row, cell) for cell in cells if isinstance(cell, str))


def _distinct(source: Source) -> list[object]:
    return list(pd.Index(source.keys, dtype=object).drop_duplicates(keep=False))


def missing_column(name: str, source: Source) -> NbregError:
    names, absent = [str(key) for key in source.keys], f"There is no column `{name}`"
    if alike := [other for other in names if _squashed(other) == _squashed(name)]:
        return NbregError(
            f'{absent}, but there is "{alike[0]}": case and spaces count. Write {Name(alike[0]).text}, or'
            " rename the column."
        )
    for other in names:
        if (sep := _separator_in(other, name)) and (len(names) == 1 or " " not in other):
            return NbregError(
                f'{absent}, but there is "{other[:60]}". Read the file again with `sep={sep}`.'
            )
    for row, cell in _top_cells(source):
        sep = _separator_in(cell, name) if len(names) == 1 or " " not in cell else None
        if sep or _squashed(cell) == _squashed(name):
            return NbregError(
                f"{absent}, but that name stands in row {row + 1} of the data. If a title lies above the column"
                f" names, read the file again with `header={row + 1}`"
                + (f" and `sep={sep}`." if sep else ".")
            )
    known = (
        f" The columns are {listing((f'`{other}`' for other in names), most=8)}." if names else ""
    )
    return NbregError(f"{absent}.{did_you_mean(name, names) or known}")


def refuse_repeated(name: str, names: Collection[str], repeated: bool) -> None:
    """`read_csv` renames the second of two equal names to `name.1`."""
    if repeated:
        raise NbregError(f"The column `{name}` is there twice. Drop or rename one of them.")
    if f"{name}.1" in names:
        raise NbregError(
            f"The column `{name}` seems to be there twice: pandas names a repeat `{name}.1`. Drop or rename one."
        )


def refuse_shifted(source: Source) -> None:
    """A separator at the end of each line makes pandas take the first column as the index."""
    index, table = source.index, source.table
    if not isinstance(table, pd.DataFrame) or index.name is not None or table.empty:
        return
    if (isinstance(index, pd.RangeIndex) and index.start == 0) or str(source.keys[-1]).startswith(
        "Unnamed"
    ):
        return
    last = table.iloc[:, -1]
    if last.dtype != float or last.iloc[:100].notna().any() or last.notna().any():
        return
    if (
        index.dtype.kind == "i"
        and index.is_unique
        and (index[0] == 0 or (np.diff(index) != 1).any())
    ):
        return  # row numbers after a filter or a sort
    raise NbregError(
        f"The last column, `{source.keys[-1]}`, is empty and the index holds values, as when each line of a"
        " file ends with a separator and every column shifts left. Read the file with `index_col=False`."
        " If the frame is right, drop the empty column."
    )


def refuse_totals(source: Source, columns: list[np.ndarray]) -> None:
    """A last row that sums the others. `columns` are the model's numeric ones."""

    def summed(values: np.ndarray) -> bool:
        *before, last = values[-4:].tolist()
        if not abs(last) > min(map(abs, before)):  # this spares most columns a pass
            return False
        total = values[:-1].sum(dtype=float)
        return bool(
            abs((np.nansum(values[:-1], dtype=float) if np.isnan(total) else total) - last)
            <= 1e-6 * abs(last)
        )

    if len(source.index) < 5 or not columns or not summed(columns[0]):
        return
    cells = [
        source.index[-1],
        *(np.asarray(source.column(key)[-1:])[0] for key in _distinct(source)),
    ]
    named = any(isinstance(cell, str) and _TOTAL.fullmatch(cell) for cell in cells)
    if named or (
        columns[1:] and all(map(summed, columns[1:])) and np.count_nonzero(columns[0]) > 4
    ):
        raise NbregError(
            "The last row holds the totals of the rows above it, not an observation. Leave it out with"
            " `.iloc[:-1]`, or read the file with `skipfooter=1`."
        )
