"""Writing a file so that a failure leaves the old one whole."""

from __future__ import annotations

import errno
import os
import shutil
import tempfile
from pathlib import Path

from nbreg.errors import NbregError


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
