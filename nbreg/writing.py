"""Writing a file so that a failure leaves the old one whole."""

from __future__ import annotations

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from nbreg.errors import NbregError

_WITHHELD: ContextVar[bool] = ContextVar("withheld", default=False)
_WRITTEN: ContextVar[list[Path] | None] = ContextVar("written", default=None)


@contextmanager
def watched(withhold: bool) -> Iterator[list[Path]]:
    """Lists the files that the code inside writes. With `withhold`, none of them is touched."""
    files: list[Path] = []
    tokens = _WITHHELD.set(withhold), _WRITTEN.set(files)
    try:
        yield files
    finally:
        _WITHHELD.reset(tokens[0])
        _WRITTEN.reset(tokens[1])


def _replace(file: Path, contents: bytes) -> None:
    if file.exists() and not os.access(file, os.W_OK):
        raise PermissionError(errno.EACCES, "It is read-only")
    with tempfile.TemporaryDirectory(prefix=".nbreg", dir=file.parent) as folder:
        draft = Path(folder, file.name)
        draft.write_bytes(contents)
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)


def write_file(file: Path, contents: bytes, append: bool = False) -> None:
    if (written := _WRITTEN.get()) is not None:
        written.append(file)
    if _WITHHELD.get():
        return
    try:
        if append or (file.exists() and not file.is_file()):  # a device is not to be replaced
            with file.open("ab") as stream:
                stream.write(contents)
        else:
            _replace(file.resolve(), contents)
    except OSError as error:
        raise NbregError(
            f"{file} can't be written: {error.strerror}. Check that the folder exists, and"
            " that the file is not open in another program."
        ) from None
