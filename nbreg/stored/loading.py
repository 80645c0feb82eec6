"""`load`, which is also the one function that a pickled fit names."""

from __future__ import annotations

import os
import pickle
from pathlib import Path
from typing import Any

from nbreg.errors import NbregError, a_kind
from nbreg.stored.inert import Inert, unpickled
from nbreg.stored.migration import Migration
from nbreg.stored.records import Reader, Writer

VERSION = 1
_DAMAGE = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)


def plain_data(thing: object, protocol: int) -> dict[str, Any]:
    # Before protocol 3, pickle writes bytes as a call of a function.
    return {"version": VERSION, "content": Writer(has_bytes=protocol >= 3).write(thing)}


def _from_plain_data(data: dict[str, Any]) -> Any:
    if data["version"] > VERSION:
        raise NbregError(
            f"A later release of nbreg stored this fit, in format {data['version']}. This one reads"
            f" up to format {VERSION}. Upgrade: `pip install --upgrade nbreg`."
        )
    return Reader().read(data["content"])


class _File(Migration):
    """A pickle's fits, of either format, and the plain data around them."""

    def built(self, call: Inert) -> Any:
        if call.path != "nbreg.load":
            return super().built(call)
        (data,) = call.arguments
        self.has_fit = True
        return _from_plain_data(data)


def _from_file(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            calls = unpickled(file)
    except OSError as error:
        raise NbregError(f"Can't open `{path}`: {error.strerror}. Check the path.") from None
    except NbregError:
        raise
    except (pickle.UnpicklingError, EOFError, MemoryError, *_DAMAGE):
        raise NbregError(
            f"`{path}` is no pickle, or only part of one. Give a whole, uncompressed file that"
            " `pickle.dump(fit, file)` wrote. For data, use pandas."
        ) from None
    contents = _File()
    found = contents.made(calls)
    if not contents.has_fit:
        raise NbregError(f"`{path}` holds {a_kind(found)} and no fit. Use `pd.read_pickle`.")
    return found


def load(path: str | os.PathLike[str]) -> Any:
    """Open a pickled fit, or a list or dict of fits, from this release or an earlier one.

    Unlike `pickle.load`, it runs no Python code that the file names.

    >>> import pathlib, pickle, tempfile
    >>> fit = nbreg.lm("wage ~ educ", nbreg.dataset("wage1"))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "fit.pkl")
    ...     _ = path.write_bytes(pickle.dumps(fit))
    ...     nbreg.load(path).nobs
    526
    """
    given: object = path  # pickle passes the plain data
    try:
        if isinstance(given, dict) and "version" in given:
            return _from_plain_data(given)
        if isinstance(given, str | os.PathLike):
            return _from_file(Path(given).expanduser())
    except NbregError:
        raise
    except _DAMAGE as error:
        raise NbregError(
            "The stored fit is damaged, or is from before nbreg 0.2.0. Copy the file again, or fit"
            " the model again."
        ) from error
    raise NbregError(f'`path` must be a name such as "fit.pkl", not {a_kind(path)}.')


__test__ = {"load": load.__doc__}  # doctest would take it for another module's
load.__module__ = "nbreg"  # the name that pickle writes
