"""The bytes of a file or a URL, unpacked and within the limit."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any
from urllib.parse import unquote, urlsplit

from nbreg import progress
from nbreg.data.unpacking import require_size, unpacked
from nbreg.errors import NbregError, did_you_mean, listing

# The function of R that reads each kind of file.
BINARY_READERS = {".dta": "read_dta", ".sav": "read_sav", ".sas7bdat": "read_sas"}
BINARY_READERS |= {".xlsx": "read_excel", ".xls": "read_excel", ".rds": "readRDS"}
BINARY_READERS |= {".rdata": "load", ".rda": "load"}
_PACKERS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
_PATIENCE = 20  # seconds of silence from the server
_PIECE = 2**18


def is_url(place: str) -> bool:
    return re.match(r"(https?|ftp|file)://", place, re.I) is not None


def name_of(place: str) -> str:
    """Without the folders, which may be those of Windows."""
    return PureWindowsPath(unquote(urlsplit(place).path) if is_url(place) else place).name


def ending_of(place: str) -> str:
    """.csv for data.csv.gz too."""
    name = PurePosixPath(name_of(place).lower())
    return PurePosixPath(name.stem).suffix if name.suffix in (*_PACKERS, ".zip") else name.suffix


@contextmanager
def read_as(kind: str, place: str) -> Iterator[None]:
    """Around a library's reader, which may raise anything at a damaged file."""
    try:
        yield
    except (NbregError, ImportError, MemoryError):
        raise
    except Exception as error:
        raise NbregError(
            f'"{name_of(place)}" can\'t be read as {kind}: {str(error).strip().rstrip(".")}. Check'
            " that it is of that kind, and save or download it again."
        ) from None


def _bounded(stream: Any, place: str) -> bytes:
    whole = io.BytesIO()
    while chunk := stream.read(_PIECE):
        require_size(whole.tell() + len(chunk), place)
        whole.write(chunk)
    return whole.getvalue()


class Unavailable(NbregError):
    """The server can't be reached, or lacks what was asked for."""


def fetched(url: str) -> io.BytesIO:
    from http.client import HTTPException
    from urllib.request import urlopen

    contents = io.BytesIO()
    try:
        with urlopen(url, timeout=_PATIENCE) as response, progress.reporting() as report:
            promised = int(response.headers.get("Content-Length", 0))
            require_size(promised, url)
            while piece := response.read(_PIECE):
                require_size(contents.tell() + len(piece), url)
                contents.write(piece)
                report(contents.tell() / promised if promised else 0)
    except NbregError:
        raise
    except (OSError, HTTPException, ValueError) as error:
        raise Unavailable(f"{url} can't be fetched: {getattr(error, 'reason', error)}.") from error
    if contents.tell() < promised:
        raise NbregError(f"The download of {url} was cut short. Try again.")
    contents.seek(0)
    return contents


def not_there(file: Path) -> NbregError:
    name = name_of(str(file))
    if Path(name).is_file():
        advice = f' The notebook\'s folder has one: write "{Path(name).absolute().as_posix()}".'
    else:
        advice = did_you_mean(name, (other.name for other in file.parent.glob("*")), 0.8)
    return NbregError(
        f'There is no file "{file.name}" in {file.absolute().parent}.'
        + (advice or " Put it there, or give its whole path.")
    )


def as_stored(place: str) -> bytes:
    if is_url(place):
        return fetched(place.replace(" ", "%20")).getvalue()
    file = Path(place).expanduser()
    try:
        require_size(file.stat().st_size, place)
        with file.open("rb") as stream:
            return _bounded(stream, place)
    except FileNotFoundError:
        raise not_there(file) from None
    except OSError as error:
        raise NbregError(f"{file} can't be read: {error.strerror}.") from None


def _only_member(data: bytes, place: str) -> bytes:
    with read_as("an archive", place), zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = [name for name in archive.namelist() if not re.search(r"^__MACOSX/|/$", name)]
        if len(names) != 1:
            raise NbregError(f"This archive holds {listing(names) or 'nothing'}. Unpack it first.")
        return _bounded(archive.open(names[0]), place)


def contents(place: str) -> bytes:
    data = as_stored(place)
    if not data:
        raise NbregError(f'"{name_of(place)}" is empty. Save or download it again.')
    if re.match(rb"\s*<(!doctype html|html)", data, re.I):
        raise NbregError(
            f'"{name_of(place)}" is a web page, not data. Use the link to the raw file.'
        )
    if name_of(place).lower().endswith(".zip"):
        return _only_member(data, place)
    return unpacked(io.BytesIO(data), name_of(place))


def packed(data: bytes, name: str) -> bytes:
    """Compressed, if the name says so."""
    packer = _PACKERS.get(PurePosixPath(name).suffix.lower())
    return bytes(packer.compress(data)) if packer else data


@contextmanager
def on_disk(data: bytes, name: str = "data") -> Iterator[Path]:
    """For a library that takes only a path."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, name)
        file.write_bytes(data)
        yield file
