"""`nbreg.read`: a file of any kind as a clean frame."""

from __future__ import annotations

import datetime
import inspect
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.data import delimited, files, labelled, spreadsheets
from nbreg.data.delimited import Arguments, Delimited, Layout, as_numbers, has_decimal_commas
from nbreg.errors import NbregError, a_kind, as_typed, did_you_mean, in_language, listing

_ARGUMENTS = Arguments("sep={}", "skiprows={}", "encoding={}", decimal_comma="")
# These are missing among numbers. Among words they are answers.
_NO_NUMBER = frozenset({".", "N/A", "n/a", "NaN", "nan", "NULL", "null", *spreadsheets.ERRORS})
_TRUTHS = {"TRUE": True, "FALSE": False}


@dataclass(frozen=True)
class _Options:
    """What text files and workbooks share, under pandas' names."""

    header: int | None = 0
    skiprows: int | Sequence[int] | None = None
    skipfooter: int = 0
    nrows: int | None = None
    na_values: Any = ()
    keep_default_na: bool = True
    decimal: str | None = None
    thousands: str | None = None
    dtype: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        skipped = self.skiprows if isinstance(self.skiprows, list | range) else [self.skiprows]
        for number in (self.header, self.skipfooter, self.nrows, *skipped):
            if number is not None and (type(number) is not int or number < 0):
                raise NbregError(
                    "`header`, `skiprows`, `skipfooter` and `nrows` take whole numbers from 0, not"
                    f" {as_typed(number)}. For a file with no column names, write"
                    f" `header={as_typed(None)}`."
                )
        if isinstance(self.na_values, Mapping) or not isinstance(self.dtype or {}, Mapping):
            raise NbregError(
                in_language(
                    'Write `na_values=["-99"]` as a list, `dtype={"id": str}` as a dict.',
                    'Write them as in `na_values = c("-99")` and `dtype = list(id = "str")`.',
                )
            )

    @property
    def missing(self) -> list[str]:
        given = np.atleast_1d(np.array(self.na_values, dtype=object)).tolist()
        return ["", *(["NA"] if self.keep_default_na else []), *map(str, given)]

    def with_decimal(self, cells: Iterable[str], sep: str | None) -> _Options:
        by_commas = self.thousands == "." if self.thousands else has_decimal_commas(cells, sep)
        return replace(self, decimal=self.decimal or ("," if by_commas else "."))

    def without_skipped(self, lines: Sequence[Any]) -> list[Any]:
        listed = self.skiprows if isinstance(self.skiprows, list | range) else ()
        return [line for at, line in enumerate(lines) if at not in listed]

    @property
    def skip(self) -> int:
        return (self.skiprows if isinstance(self.skiprows, int) else 0) + (self.header or 0)


def _numbers(words: list[str], options: _Options) -> np.ndarray | None:
    """A comma separates thousands only if some word has a decimal point too."""
    if words and not re.search(r"\d|inf", words[0], re.I):
        return None
    decimal = options.decimal or "."
    plain = [unicodedata.normalize("NFKC", word).replace("−", "-") for word in words]
    if decimal == ",":
        usual = " " if any(" " in word for word in plain) else "."
    else:
        usual = "," if any("." in word for word in plain) else ""
    return as_numbers(plain, decimal, options.thousands or usual)


def _from_words(cells: np.ndarray, options: _Options, as_text: bool) -> Any:
    codes, distinct = pd.factorize(cells)
    words = pd.Series([str(word).strip() for word in distinct], dtype=object)
    words = words.where(~words.isin(options.missing), None)
    given = words[words.notna() & ~words.isin(_NO_NUMBER)]
    if as_text:
        return words.to_numpy()[codes]
    numbers = _numbers(given.tolist(), options)
    if numbers is not None:
        is_long = numbers.dtype.kind == "i" and len(given) < len(words) and _has_long(numbers)
        parsed = pd.Series(numbers, given.index, dtype="Int64" if is_long else None)
        return parsed.reindex(words.index).array.take(codes)
    if words.dropna().str.upper().isin(_TRUTHS).all():
        flags = words.str.upper().map(_TRUTHS)
        return flags.astype("boolean" if flags.hasnans else bool).array.take(codes)
    return words.to_numpy()[codes]


def _has_long(numbers: np.ndarray) -> bool:
    """Whether floats would round them."""
    return bool((np.abs(numbers) >= 2**53).any())


def _names(header: Sequence[str], width: int) -> list[str]:
    """As pandas has them: `Unnamed: 0` for a blank, and `x.1` for a second `x`."""
    names: dict[str, None] = {}
    for at, given in enumerate([*header, *[""] * (width - len(header))]):
        name = stem = given.strip() or f"Unnamed: {at}"
        repeats = 0
        while name in names:
            repeats += 1
            name = f"{stem}.{repeats}"
        names[name] = None
    return list(names)


def _refuse_title(title: delimited.Title | None, options: _Options) -> None:
    if title and options.skiprows is None and options.header == 0:
        raise NbregError(f"{title} If so, add `skiprows={title.lines}`; if not, `skiprows=0`.")


def _blanks(column: np.ndarray) -> np.ndarray:
    if column.dtype != object:
        return np.asarray(pd.isna(column))
    codes, words = pd.factorize(column)
    return np.array([not word.strip() for word in words], dtype=bool)[codes]


def _without_codes(column: pd.Series[Any], options: _Options) -> pd.Series[Any]:
    """A missing value of -99 is -99.0 too."""
    codes = [float(word) for word in options.missing if as_numbers([word]) is not None]
    return column.mask(column.isin(codes)) if codes and column.dtype.kind in "if" else column


def _rows_kept(columns: Sequence[Any], options: _Options) -> np.ndarray:
    is_empty = np.logical_and.reduce([_blanks(column) for column in columns])
    rows = np.flatnonzero(~is_empty)
    return rows[: max(len(rows) - options.skipfooter, 0)][: options.nrows]


def _typed(name: str, column: np.ndarray, options: _Options, lost_rows: bool) -> Any:
    if column.dtype == object:
        return _from_words(column, options, as_text=name in (options.dtype or ()))
    # The rows left out may be all that made floats of whole numbers.
    if lost_rows and column.dtype == float and not _has_long(column):
        return column if (column != np.floor(column)).any() else column.astype(np.int64)
    return column


def _cleaned(header: Sequence[str], columns: Sequence[Any], options: _Options) -> pd.DataFrame:
    """Without empty rows, or empty columns that have no name."""
    names = _names(header, len(columns)) if header else [f"V{at + 1}" for at in range(len(columns))]
    unknown = [name for name in options.dtype or () if name not in names]
    if unknown:
        raise NbregError(f"`dtype` names `{unknown[0]}`, and the columns are {listing(names)}.")
    rows = _rows_kept(columns, options)
    kept = {}
    for name, whole in zip(names, columns, strict=True):
        column = whole if len(rows) == len(whole) else whole[rows]
        if name not in header and name.startswith("Unnamed: ") and _blanks(column).all():
            continue
        column = _typed(name, column, options, lost_rows=len(rows) < len(whole))
        kept[name] = _without_codes(pd.Series(column), options)
    try:
        return pd.DataFrame(kept).astype(options.dtype or {})
    except (TypeError, ValueError) as error:
        raise NbregError(f"`dtype` doesn't suit these data: {error}.") from None


def _read_text(
    place: str, options: _Options, *, sep: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    data = delimited.as_utf8(files.contents(place), encoding, _ARGUMENTS)
    if isinstance(options.skiprows, list | range):
        data = b"\n".join(options.without_skipped(data.split(b"\n")))
    usual = {".txt": delimited.WHITE_SPACE, ".tsv": "\t"}.get(files.ending_of(place), ",")
    sep = sep or delimited.separator(data, options.skip) or usual
    empty_top = re.match(rb'(?:[\s,;|"]*\n)?', data.split(b"\n", options.skip)[-1])
    skip = options.skip + (empty_top[0].count(b"\n") if empty_top else 0)
    layout = Layout(_ARGUMENTS, sep, header=options.header is not None, skip=skip, strip=True)
    file = Delimited(data, layout)
    _refuse_title(file.title(), options)
    options = options.with_decimal(file.head.to_numpy().ravel(), sep)
    file.layout = replace(layout, decimal=options.decimal or ".")
    names = _names(file.header, file.width)
    as_text = [
        at
        for at, name in enumerate(names)
        if name in (options.dtype or ()) or file.head[at].str.fullmatch(r"\d{16,}").any()
    ]
    columns = file.columns([], as_text)
    header = file.header
    if header and len(header) < file.width and not _blanks(columns[len(header)]).all():
        if len(header) == 1:
            raise file.misfit("The header has 1 name for 2 columns")
        header = ["", *header]  # R writes no name above the row names
    return _cleaned(header, columns, options)


def _from_cells(cells: np.ndarray, options: _Options) -> np.ndarray:
    """Dates as such, and all else as the text that a CSV file would hold."""
    words = np.array([spreadsheets.cell_text(cell).strip() for cell in cells], dtype=object)
    is_given = ~np.isin(words, options.missing)
    if is_given.any() and all(isinstance(cell, datetime.date) for cell in cells[is_given]):
        return pd.DatetimeIndex(pd.Series(cells).where(is_given)).to_numpy()
    if options.decimal == ",":
        is_number = np.array([type(cell) is float for cell in cells], dtype=bool)
        words[is_number] = [word.replace(".", ",") for word in words[is_number]]
    return words


def _read_sheet(
    place: str, options: _Options, *, sheet_name: int | str | None = None
) -> pd.DataFrame:
    grid = spreadsheets.cells(place, sheet_name or 0)
    if sheet_name is None and (other := spreadsheets.sheet_after_cover(place, grid)):
        raise NbregError(
            f'The first sheet holds no table. For the next, add `sheet_name="{other}"`; to read'
            " this one all the same, `sheet_name=0`."
        )
    lines = options.without_skipped(range(len(grid)))[options.skip :]
    lines = [at for at in lines if pd.notna(grid[at]).any()]
    if not lines:
        raise NbregError("This sheet has no rows to read. Choose another with `sheet_name`.")
    top = np.vectorize(spreadsheets.cell_text, otypes=[object])(grid[lines[:100]])
    _refuse_title(delimited.title_in(top, lines), options)
    header = [] if options.header is None else top[0].tolist()
    body = grid[lines[bool(header) :]]
    typed = [cell for cell in body[:1000].ravel() if isinstance(cell, str)]
    options = options.with_decimal(typed, None)
    return _cleaned(header, [_from_cells(column, options) for column in body.T], options)


def _read_labelled(
    place: str,
    *,
    convert_categoricals: bool = True,
    encoding: str | None = None,
) -> pd.DataFrame:
    kind: labelled.Format = "dta" if files.ending_of(place) == ".dta" else "sav"
    file = labelled.read_labelled(place, kind, encoding=encoding)
    table = file.table.infer_objects()
    for name in file.names:
        if pd.api.types.infer_dtype(table[name]) == "date":
            table[name] = np.array([day if pd.notna(day) else None for day in table[name]], "M8[s]")
    for name, labels in file.value_labels.items() if convert_categoricals else ():
        if labelled.covers(labels, table[name]):
            table[name] = labelled.as_categories(table[name], labels).remove_unused_categories()
    table.attrs["labels"] = file.labels
    return table


def _read_r(place: str, **options: Any) -> pd.DataFrame:
    from nbreg.data.r_files import read_table

    if not files.is_url(place):
        return read_table(place, **options)
    with files.on_disk(files.as_stored(place), files.name_of(place)) as file:
        return read_table(file, **options)


_READERS: dict[str, Callable[..., pd.DataFrame]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], _read_text),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls"], _read_sheet),
    **dict.fromkeys([".dta", ".sav", ".zsav"], _read_labelled),
    **dict.fromkeys([".rds", ".rdata", ".rda"], _read_r),
}


def _with_options(reader: Callable[..., pd.DataFrame], options: dict[str, Any]) -> dict[str, Any]:
    """The reader's arguments, with those that `_Options` holds put together."""
    parameters = inspect.signature(reader).parameters
    shared = [each.name for each in fields(_Options)] if "options" in parameters else []
    known = [name for name, each in parameters.items() if each.kind is each.KEYWORD_ONLY] + shared
    for name in options:
        if name not in known:
            advice = did_you_mean(name, known) or f" It takes {listing(known, most=20)}."
            raise NbregError(f"For this kind of file, `read` has no option `{name}`.{advice}")
    own = {name: value for name, value in options.items() if name not in shared}
    given = {name: value for name, value in options.items() if name in shared}
    return own | {"options": _Options(**given)} if shared else own


def read(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """A .csv, .tsv, .txt, .xlsx, .xls, .dta, .sav, .rds or .RData file, or its URL, as a frame.

    Variable labels are in `.attrs["labels"]`. Value labels make a categorical, in the order of the
    codes, where every value has one. Blanks and NA are missing, and the word None is not.

    Options have pandas' names. Text files and workbooks take `header`, `skiprows`, `skipfooter`,
    `nrows`, `na_values`, `keep_default_na`, `decimal`, `thousands` and `dtype`. Text files also
    take `sep` and `encoding`, and workbooks `sheet_name`. Stata's and SPSS's files take `encoding`
    and `convert_categoricals`.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "cars.csv")
    ...     _ = file.write_text("price;extras\\n1,5;None\\n2,25;Radio\\n")
    ...     nbreg.read(file).to_dict("list")
    {'price': [1.5, 2.25], 'extras': ['None', 'Radio']}
    """
    if not isinstance(path, str | os.PathLike):
        raise NbregError(f'`path` must be a name such as "data.csv", not {a_kind(path)}.')
    place = os.fspath(path)
    reader = _READERS.get(files.ending_of(place))
    if reader is None:
        raise NbregError(
            f'"{files.name_of(place)}" names no known format. The endings are'
            f" {listing(_READERS, most=20)}."
        )
    table = reader(place, **(options if reader is _read_r else _with_options(reader, options)))
    table.attrs.setdefault("labels", {})
    return table
