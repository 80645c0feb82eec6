"""The bytes of a file or a URL, unpacked and within the limit."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any
from urllib.parse import unquote, urlsplit

from nbreg.errors import NbregError, did_you_mean, listing

MOST_BYTES = 1_000_000_000  # of a file, once it is unpacked
_SECONDS_TO_WAIT = 60
_CHUNK = 1 << 24


def is_url(place: str) -> bool:
    return re.match(r"(https?|ftp|file)://", place, re.I) is not None


def name_of(place: str) -> str:
    """Without the folders, which may be those of Windows."""
    return PureWindowsPath(unquote(urlsplit(place).path) if is_url(place) else place).name


def ending_of(place: str) -> str:
    """.csv for data.csv.gz too."""
    name = PurePosixPath(name_of(place).lower())
    return PurePosixPath(name.stem).suffix if name.suffix in _UNPACKERS else name.suffix


def require_size(size: int, place: str) -> None:
    if size > MOST_BYTES:
        raise NbregError(
            f'"{name_of(place)}" holds more than {MOST_BYTES / 1e9:g} GB once unpacked, which is'
            " the limit. Save only the rows and columns that you need."
        )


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
    while chunk := stream.read(_CHUNK):
        require_size(whole.tell() + len(chunk), place)
        whole.write(chunk)
    return whole.getvalue()


def _downloaded(url: str) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(url.replace(" ", "%20"), timeout=_SECONDS_TO_WAIT) as response:
            data = _bounded(response, url)
            if getattr(response, "length", None):
                raise OSError("the connection closed before the end")
            return data
    except (OSError, HTTPException, UnicodeError) as error:
        raise NbregError(
            f"{url} can't be downloaded: {getattr(error, 'reason', error)}. Check the address and"
            " the connection, or save the file beside the notebook."
        ) from None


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
        return _downloaded(place)
    file = Path(place).expanduser()
    try:
        require_size(file.stat().st_size, place)
        with file.open("rb") as stream:
            return _bounded(stream, place)
    except FileNotFoundError:
        raise not_there(file) from None
    except OSError as error:
        raise NbregError(f"{file} can't be read: {error.strerror}.") from None


def _only_member(packed: io.BytesIO) -> Any:
    archive = zipfile.ZipFile(packed)
    names = [name for name in archive.namelist() if not re.search(r"^__MACOSX/|/$", name)]
    if len(names) != 1:
        raise NbregError(f"This archive holds {listing(names) or 'nothing'}. Unpack it first.")
    return archive.open(names[0])


_UNPACKERS: dict[str, Callable[[io.BytesIO], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


def contents(place: str) -> bytes:
    data = as_stored(place)
    if re.match(rb"\s*<(!doctype html|html)", data, re.I):
        raise NbregError(
            f'"{name_of(place)}" is a web page, not data. Use the link to the raw file.'
        )
    unpack = _UNPACKERS.get(PurePosixPath(name_of(place)).suffix.lower())
    if unpack is None:
        return data
    with read_as("an archive", place), unpack(io.BytesIO(data)) as stream:
        return _bounded(stream, place)


def packed(data: bytes, name: str) -> bytes:
    """Compressed, if the name says so."""
    packers: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
    packer = packers.get(PurePosixPath(name).suffix.lower())
    return bytes(packer.compress(data)) if packer else data


@contextmanager
def on_disk(data: bytes, name: str = "data") -> Iterator[Path]:
    """For a library that takes only a path."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, name)
        file.write_bytes(data)
        yield file
