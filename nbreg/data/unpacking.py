"""How large a file may be once unpacked, and reading one within that limit."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable
from typing import IO, Any

from nbreg.errors import NbregError

LIMIT = 1_000_000_000  # bytes
_AT_ONCE = 2**25  # a larger file is measured first, and read only if it fits
_PIECE = 2**20
_OPENERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


def require_size(size: float, name: str) -> None:
    if size > LIMIT:
        raise NbregError(
            f"{name} takes more than {LIMIT / 1e6:,g} MB once unpacked, which is nbreg's limit."
            " Save just the rows and columns that you need."
        )


def unpacked(file: IO[bytes], name: str) -> bytes:
    """The contents of a file, which gzip, bzip2 or xz may have compressed."""
    start = file.read(5)
    file.seek(0)
    opener = next((each for mark, each in _OPENERS.items() if start.startswith(mark)), None)
    if opener is None:
        require_size(file.seek(0, io.SEEK_END), name)
        file.seek(0)
        return file.read()
    try:
        with opener(file) as stream:
            contents: bytes = stream.read(_AT_ONCE)
            size = len(contents)
            while size <= LIMIT and (piece := stream.read(_PIECE)):
                size += len(piece)
            require_size(size, name)
            if size > len(contents):
                stream.seek(0)
                contents = stream.read(size)
    except (OSError, EOFError, lzma.LZMAError, zlib.error):
        raise NbregError(f"{name} is damaged or cut short. Get it again.") from None
    return contents
