"""The data sets and their help pages in a source package. Nothing in it is run or put on disk."""

from __future__ import annotations

import io
import re
import tarfile
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from nbreg import progress
from nbreg.data import home_of, r_files, r_objects
from nbreg.data.r_objects import Saved
from nbreg.data.store import PACKAGE_NAME, About, Package
from nbreg.data.unpacking import require_size, unpacked
from nbreg.errors import NbregError
from nbreg.r.base.naming import syntactic
from nbreg.r.cran.help_pages import HelpPage
from nbreg.r.cran.repository import Offer, checksum_of, fields_of
from nbreg.runtime.frames import unique_names
from nbreg.runtime.spelling import sort_key

# Of several files with one name, R's `data` takes the first of these kinds.
_KINDS = ("r", "rdata", "rda", "tab", "txt", "csv")
_DATA_FILE = re.compile(rf"data/([^/]+)\.({'|'.join(_KINDS)})(\.gz|\.bz2|\.xz)?", re.I)
_WANTED = re.compile(r"DESCRIPTION|data/[^/]+|man/[^/]+\.[Rr]d")
_TRUTH = {"T": 1, "TRUE": 1, "true": 1, "True": 1, "F": 0, "FALSE": 0, "false": 0, "False": 0}
_MADE_BY_CODE = (
    "R code makes it, and nbreg runs no code of a package. In R, save it with `saveRDS`."
)


def _is_stray(member: tarfile.TarInfo, package: str) -> bool:
    parts = PureWindowsPath(member.name).parts  # which either kind of slash divides
    return parts[:1] != (package,) or ".." in parts or not (member.isfile() or member.isdir())


def _files(archive: io.BytesIO, package: str) -> dict[str, bytes]:
    """By their paths inside the package."""
    name = f"The archive of {package}"
    files = {}
    size = 0
    try:
        with tarfile.open(fileobj=io.BytesIO(unpacked(archive, name)), mode="r:") as tar:
            for member in tar:
                if _is_stray(member, package):
                    raise NbregError(
                        f"{name} has a stray path or a link, {member.name!r}, so nothing of it was"
                        " kept. Try another repository."
                    )
                size += member.size
                require_size(size, name)
                path = "/".join(PurePosixPath(member.name).parts[1:])
                if _WANTED.fullmatch(path) and (file := tar.extractfile(member)):
                    files[path] = file.read()
    except tarfile.TarError:
        raise NbregError(f"{name} is damaged or cut short. Try again.") from None
    if fields_of(_decoded(files.get("DESCRIPTION", b""))).get("Package") != package:
        raise NbregError(f"{name} has no DESCRIPTION of that package. Try another repository.")
    return files


def _decoded(contents: bytes) -> str:
    """CRAN's packages are in UTF-8 or Latin-1."""
    try:
        return contents.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        return contents.decode("latin-1").replace("\r\n", "\n")


def _column(words: pd.Series[Any]) -> Saved:
    """Logicals, numbers, or else a factor."""
    filled = words.str.strip().replace("", None)
    present = filled.dropna()
    if present.isin(_TRUTH).all():
        return Saved("logical", filled.map(_TRUTH).to_numpy(float))
    try:
        numbers = filled.to_numpy(object, na_value=np.nan).astype(float)
    except ValueError:
        levels = sorted(words.dropna().unique(), key=sort_key)
        return r_objects.factor(pd.Categorical(words, levels).codes, levels)
    is_whole = present.str.fullmatch(r"[-+]?\d+").all() and np.nanmax(np.abs(numbers)) < 2**31
    if is_whole:
        return Saved("integer", numbers)
    return Saved("double", np.where(filled.isna(), r_objects.NA_BITS.view(float), numbers))


def _text_table(contents: bytes, kind: str, name: str) -> Saved:
    """As R's `data` reads it: with a header, and with semicolons in a .csv file."""
    text = _decoded(unpacked(io.BytesIO(contents), name))
    try:
        table = pd.read_csv(
            io.StringIO(text),
            sep=";" if kind == "csv" else r"\s+",
            quotechar="'" if '"' not in text and re.search(r"(^|[\s;])'", text) else '"',
            comment="#",
            dtype=object,
            keep_default_na=False,
            na_values=["NA"],
        )
    except ValueError as error:
        raise NbregError(f"{name} is no table: {str(error).strip()}.") from None
    names = unique_names(syntactic(name) for name in table.columns)
    columns = {name: _column(table.iloc[:, at]) for at, name in enumerate(names)}
    has_names = not isinstance(table.index, pd.RangeIndex)
    rows = r_objects.words(map(str, table.index)) if has_names else len(table)
    return r_objects.data_frame(columns, rows)


def _objects(path: str, stem: str, kind: str, contents: bytes) -> tuple[dict[str, Saved], bytes]:
    """What a data file holds, and an .rda file of the same."""
    if kind == "r":
        raise NbregError(_MADE_BY_CODE)
    if kind in ("rda", "rdata"):
        found = r_objects.parse(io.BytesIO(contents), f"Its file {path}")
        return ({stem: found} if isinstance(found, Saved) else found), contents
    table = {stem: _text_table(contents, kind, f"Its file {path}")}
    return table, r_objects.serialised(table)


def _data_files(files: dict[str, bytes]) -> dict[str, tuple[str, str]]:
    """The path and the kind of the file that R would take for each name."""
    matches = filter(None, map(_DATA_FILE.fullmatch, files))
    last_first = sorted(matches, key=lambda each: _KINDS.index(each[2].lower()), reverse=True)
    return dict(sorted({each[1]: (each[0], each[2].lower()) for each in last_first}.items()))


def _instead(name: str) -> str:
    home = home_of(name)
    return f" A set of that name is bundled: `{home}::{name}`." if home else ""


def _about(stem: str, saved: Saved, page: HelpPage | None) -> About:
    columns = saved.words("names") if saved.kind == "list" else []
    if r_files.is_atomic(saved) and len(saved.shape) == 2:
        columns = saved.names_along(1)
    if page is None:
        return About(stem, columns=columns)
    return About(stem, page.title, page.text(), columns, page.labels(columns))


def converted(archive: io.BytesIO, offer: Offer) -> tuple[Package, bytes]:
    """The package, and its file for the store."""
    files = _files(archive, offer.name)
    data_files = _data_files(files)
    manual = [_decoded(each) for path, each in files.items() if path.startswith("man/")]
    pages = {
        topic: page for page in map(HelpPage, manual if data_files else ()) for topic in page.topics
    }
    # `datalist` names the sets of a file that has several, as in `file: one other`.
    listed = fields_of(_decoded(files.get("data/datalist", b"")))
    sets: dict[str, About] = {}
    kept: dict[str, bytes] = {}
    for stem, (path, kind) in progress.tracked(data_files.items(), len(data_files), "files"):
        try:
            objects, kept[stem] = _objects(path, stem, kind, files[path])
        except NbregError as error:
            names = listed.get(stem, stem).split()
            sets = {
                name: About(stem, problem=error.message + _instead(name)) for name in names
            } | sets
            continue
        for name, saved in objects.items():
            sets[name] = _about(stem, saved, pages.get(name) or pages.get(stem))
    description = fields_of(_decoded(files["DESCRIPTION"]))
    depends = (
        PACKAGE_NAME.match(each.strip()) for each in description.get("Depends", "").split(",")
    )
    package = Package(
        name=offer.name,
        release=offer.release,
        checksum=checksum_of(archive),
        is_lazy=description.get("LazyData", "").lower() in ("yes", "true"),
        depends=[each[0] for each in depends if each and each[0] != "R"],
        sets=dict(sorted(sets.items())),
    )
    return package, package.zipped(kept)
