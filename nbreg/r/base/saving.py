"""R's own files: .rds for one object, and .RData for several."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

from nbreg.data.files import as_stored
from nbreg.data.r_objects import Saved, parse, serialised
from nbreg.errors import NbregError
from nbreg.language.syntax import Name, Node
from nbreg.r.base.files import input_of, path_of
from nbreg.r.base.libraries import word_of
from nbreg.r.saved_values import NoData, restored, to_saved
from nbreg.runtime.context import Context
from nbreg.runtime.library import function
from nbreg.runtime.values import Factor, text
from nbreg.writing import write_file

_FORMAT = ("ascii", "version", "compress", "compression_level", "envir")


def _read(context: Context, file: str) -> Saved | dict[str, Saved]:
    return parse(io.BytesIO(as_stored(input_of(context, file))), f"`{file}`")


@function("readRDS", "read_rds")
def read_rds(context: Context, file: str) -> Any:
    contents = _read(context, file)
    if not isinstance(contents, Saved):
        raise NbregError(f'`{file}` holds variables with their names. Write `load("{file}")`.')
    return restored(contents, Path(file).stem, context.note)


@function("load", ignore=["envir"], invisible=True)
def load(context: Context, file: str, *, verbose: bool = False) -> Factor:
    """A saved workspace often holds fits and functions too, which must not cost the data."""
    contents = _read(context, file)
    if isinstance(contents, Saved):
        raise NbregError(f'`{file}` holds one object with no name. Write `d <- readRDS("{file}")`.')
    loaded = []
    for name, saved in contents.items():
        if name == ".Random.seed":
            context.note("The saved state of the random numbers is not restored. Use `set.seed`.")
            continue
        try:
            context.env.assign(name, restored(saved, name, context.note))
            loaded.append(name)
        except NoData as error:
            context.note(f"Not loaded: {error.message}")
    if verbose:
        context.write("".join(["Loading objects:\n", *(f"  {name}\n" for name in loaded)]))
    return text(loaded)


def _write(context: Context, file: str, things: dict[str, Any], is_one: bool = False) -> None:
    """What can't be written is only a note, since the script's results don't depend on it."""
    context.require_files()
    try:
        saved = {name: to_saved(thing, context.note) for name, thing in things.items()}
    except NoData as error:
        context.note(
            f'`{context.name}` did not write "{file}": {error.message} Save its data, and fit it'
            " again when you need it."
        )
        return
    write_file(path_of(context, file), serialised(saved[""] if is_one else saved))


@function("saveRDS", "write_rds", ignore=_FORMAT, invisible=True)
def save_rds(context: Context, object_: object, file: str) -> None:
    _write(context, file, {"": object_}, is_one=True)


@function("save", ignore=_FORMAT, invisible=True)
def save(context: Context, *names: Node, file: str, list_: list[str] | None = None) -> None:
    wanted = [*(list_ or ()), *(word_of(node) or node.text for node in names)]
    if not wanted:
        raise NbregError('Name the variables to save, as in `save(d, file = "d.RData")`.')
    _write(context, file, {name: context.evaluate(Name(name)) for name in wanted})
