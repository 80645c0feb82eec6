"""The files of Stata, SPSS and SAS, whose variables and values have labels."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from nbreg.data.files import contents, on_disk, read_as
from nbreg.data.unpacking import require_size
from nbreg.errors import NbregError, listing

Format: TypeAlias = Literal["dta", "sav", "sas7bdat"]

_KINDS = {"dta": "a Stata file", "sav": "an SPSS file", "sas7bdat": "a SAS file"}


@dataclass(frozen=True)
class Labelled:
    table: pd.DataFrame  # of the codes
    labels: dict[str, str]
    value_labels: dict[str, dict[Any, str]]  # in the order of the codes
    whole: frozenset[str]  # the columns that are stored as integers
    texts: frozenset[str]
    widths: dict[str, int]  # in bytes
    missing: dict[str, list[dict[str, Any]]]  # SPSS's ranges of codes, from "lo" to "hi"

    @property
    def names(self) -> list[str]:
        return list(self.table.columns)


def _in_order(labels: Mapping[Any, str]) -> dict[Any, str]:
    """Stata's missing values .a to .z are letters, and come last."""
    return dict(sorted(labels.items(), key=lambda item: (isinstance(item[0], str), item[0])))


def read_labelled(place: str, kind: Format, **options: Any) -> Labelled:
    """`options` are pyreadstat's."""
    import pyreadstat

    reader = getattr(pyreadstat, f"read_{kind}")
    with on_disk(contents(place)) as file, read_as(_KINDS[kind], place):
        encoding = options.get("encoding")
        _, declared = reader(str(file), metadataonly=True, user_missing=True, encoding=encoding)
        if kind != "dta":  # the others may be compressed, and give a cell 8 bytes or more
            require_size(8 * (declared.number_rows or 0) * declared.number_columns, place)
        table, about = reader(str(file), **options)
    stored = about.readstat_variable_types
    return Labelled(
        table,
        labels={name: label for name, label in about.column_names_to_labels.items() if label},
        value_labels={name: _in_order(each) for name, each in about.variable_value_labels.items()},
        whole=frozenset(name for name in stored if stored[name].startswith("int")),
        texts=frozenset(name for name in stored if stored[name] == "string"),
        widths=about.variable_storage_width,
        missing=declared.missing_ranges,
    )


def covers(labels: Mapping[Any, str], codes: pd.Series[Any]) -> bool:
    present = codes.dropna()
    return bool(len(present) and present.isin(list(labels)).all())


def as_categories(codes: pd.Series[Any], labels: Mapping[Any, str]) -> pd.Categorical:
    """Codes that share a label become one category, and a code with none is missing."""
    words = np.array([*labels.values(), None], dtype=object)
    found = pd.Index(list(labels), dtype=object).get_indexer(pd.Index(codes, dtype=object))
    return pd.Categorical(words[found], list(dict.fromkeys(labels.values())))


def _refusal(table: pd.DataFrame, kind: Format, file: Path, **options: Any) -> str | None:
    """Writes the file, or gives the library's reason not to."""
    import pyreadstat

    try:
        getattr(pyreadstat, f"write_{kind}")(table, str(file), **options)
    except Exception as error:  # its own errors have no common base, and not all are public
        return str(error)
    return None


def labelled_bytes(table: pd.DataFrame, kind: Format, **options: Any) -> bytes:
    with on_disk(b"") as file:
        reason = _refusal(table, kind, file, **options)
        if reason is None:
            return file.read_bytes()
        refused = [name for name in table if _refusal(pd.DataFrame({name: [0.0]}), kind, file)]
    which = listing(f"`{name}`" for name in refused) or "that column"
    raise NbregError(f"These data can't be saved as {_KINDS[kind]}: {reason}. Rename {which}.")
