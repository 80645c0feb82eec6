"""Files and folders.

`setwd` moves the scripts' folder alone, so a Python cell's paths keep their meaning.
"""

from __future__ import annotations

import os
import re
import tempfile
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from nbreg.data import delimited, files
from nbreg.errors import NbregError
from nbreg.language.parser import parse_script
from nbreg.language.programs import Assign
from nbreg.r.base.text import words_of
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function, refuse
from nbreg.runtime.session import Session
from nbreg.runtime.spelling import sort_key
from nbreg.runtime.values import Factor, Vector, logical, text
from nbreg.runtime.vectors import NA
from nbreg.writing import write_file


@dataclass
class _Folder:
    path: Path | None = None  # None follows Python's
    watcher: Callable[[Path, str], None] | None = None


@dataclass
class _Scratch:
    folder: tempfile.TemporaryDirectory[str] = field(default_factory=tempfile.TemporaryDirectory)


def folder_of(session: Session) -> Path:
    return session.state(_Folder).path or Path.cwd()


def path_of(context: Context, name: str) -> Path:
    """Every use of a file starts here or in `place_of`."""
    context.require_files()
    path = folder_of(context.session) / os.path.expanduser(name)
    watcher = context.state(_Folder).watcher
    if watcher and not files.is_url(name):
        path = Path(os.path.normpath(path))
        if not path.is_relative_to(context.state(_Scratch).folder.name):
            watcher(path, context.name)
    return path


def watch_files(session: Session, watcher: Callable[[Path, str], None]) -> None:
    """`watcher` gets each path and the function that is about to use it, and may refuse."""
    session.state(_Folder).watcher = watcher


def place_of(context: Context, name: str) -> str:
    """A URL, or a whole path."""
    path = path_of(context, name)
    return name if files.is_url(name) else str(path)


def input_of(context: Context, name: str) -> str:
    """The `place_of` a file that is to be read."""
    place = place_of(context, name)
    stem = Path(files.name_of(name)).stem.lower()
    stem = f"k{stem}" if stem[:1].isdigit() else stem  # as R calls 401k
    if not files.is_url(place) and not os.path.exists(place) and context.session.bundled(stem):
        raise NbregError(f"{files.not_there(Path(place))} The bundled `{stem}` needs no file.")
    return place


def save(context: Context, name: str, contents: bytes, append: bool = False) -> None:
    path = path_of(context, name)
    write_file(path, files.packed(contents, name), append)


def put(context: Context, name: str, words: str, append: bool = False, encoding: str = "") -> None:
    """With no `name`, the words are printed."""
    if name:
        save(context, name, words.encode(encoding or "utf-8"), append)
    else:
        context.write(words)


@function("setwd", invisible=True)
def setwd(context: Context, dir_: str) -> str:
    before = getwd(context)
    folder = path_of(context, dir_)
    if os.path.isdir(folder):
        context.state(_Folder).path = folder.resolve()
    else:
        context.note(
            f'There is no folder "{dir_}" here, so files are still looked for in {before}.'
        )
    return before


@function("getwd")
def getwd(context: Context) -> str:
    return path_of(context, "").as_posix()


@function("file.exists", "dir.exists")
def exists(context: Context, *paths: list[str]) -> Vector:
    test = os.path.isdir if context.name == "dir.exists" else os.path.exists
    names = [name for each in paths for name in each]
    return logical(np.array([bool(name) and test(path_of(context, name)) for name in names], bool))


@function("dir.create", invisible=True)
def dir_create(
    context: Context, path: str, showWarnings: bool = True, recursive: bool = False
) -> bool:
    try:
        path_of(context, path).mkdir(parents=recursive)
    except FileExistsError:
        return False
    except OSError as error:
        if showWarnings:
            context.note(f'The folder "{path}" was not made: {error.strerror}.')
        return False
    return True


@function("file.remove")
def file_remove(context: Context, *paths: list[str]) -> Vector:
    def is_removed(name: str) -> bool:
        try:
            path_of(context, name).unlink()
        except OSError as error:
            context.note(f'"{name}" was not removed: {error.strerror}.')
            return False
        return True

    return logical(np.array([is_removed(name) for each in paths for name in each], bool))


@function("list.files", "dir")
def list_files(
    context: Context,
    path: str = ".",
    pattern: str | None = None,
    *,
    full_names: bool = False,
    recursive: bool = False,
) -> Factor:
    folder = path_of(context, path)
    found = filter(Path.is_file, folder.rglob("*")) if recursive else folder.glob("*")
    names = [each.relative_to(folder).as_posix() for each in found]
    names = sorted((name for name in names if not re.search(r"(^|/)\.", name)), key=sort_key)
    if pattern:  # R passes over the star in "*.csv"
        matches = context.call("grepl", pattern.removeprefix("*"), basename(names)).values
        names = [name for name, matched in zip(names, matches, strict=True) if matched]
    return text(f"{path}/{name}" if full_names else name for name in names)


@function("file.path")
def file_path(context: Context, *parts: object, fsep: str = "/") -> Any:
    return context.call("paste", *parts, sep=fsep)


@function("normalizePath", ignore=["winslash"], spelt=["mustWork"])
def whole_path(context: Context, path: list[str], *, mustwork: Vector = NA) -> Factor:
    """A path that leads to no file stays as it is."""
    places = {name: path_of(context, name) for name in path if name}
    found = {name: each.resolve().as_posix() for name, each in places.items() if each.exists()}
    absent = [each for name, each in places.items() if name not in found]
    if absent and (mustwork.floats == 1).all():
        raise files.not_there(absent[0])
    return text(found.get(name, name) for name in path)


@function("basename")
def basename(path: list[str]) -> Factor:
    return text(each and each.rstrip("/").rpartition("/")[2] for each in path)


@function("dirname")
def dirname(path: list[str]) -> Factor:
    return text(each and (os.path.dirname(each.rstrip("/") or "/") or ".") for each in path)


@function("url", "file", "gzfile")
def connection(description: str) -> str:
    """The readers take the name itself."""
    return description


@function("tempfile")
def temporary(context: Context, pattern: str = "file", *, fileext: str = "") -> str:
    context.require_files()
    return f"{context.state(_Scratch).folder.name}/{pattern}{uuid.uuid4().hex[:12]}{fileext}"


@function("download.file", ignore=["method", "quiet", "mode"], invisible=True)
def download_file(context: Context, url: str, destfile: str) -> int:
    write_file(path_of(context, destfile), files.as_stored(place_of(context, url)))
    return 0


def _text_of(context: Context, name: str, encoding: str) -> str:
    data = files.as_stored(place_of(context, name))
    known = None if encoding == "unknown" else encoding
    return delimited.as_utf8(data, known, delimited.Arguments(encoding="encoding = {}")).decode()


@function("readLines", ignore=["warn"])
def read_lines(context: Context, con: str, n: int = -1, *, encoding: str = "unknown") -> Factor:
    lines = re.findall(r"(.*)\n|(.+)", _text_of(context, con, encoding))
    return text(map("".join, lines if n < 0 else lines[:n]))


@function("source", ignore=["max.deparse.length", "keep.source"], invisible=True)
def source(
    context: Context,
    file: str,
    local: bool = False,
    echo: bool = False,
    print_eval: bool | None = None,
    *,
    encoding: str = "unknown",
) -> None:
    script = _text_of(context, file, encoding)
    env = context.env if local else context.session.workspace
    try:
        for statement in parse_script(script):
            if statement.options:
                raise NbregError("Write this model with `lm(...)`.", statement.place)
            if echo:
                context.write(f"> {statement.source}\n")
            node, target = statement.value, statement.target
            value = context.evaluate(node if target is None else Assign(target, node), env)
            if context.session.visible and (echo if print_eval is None else print_eval):
                context.show(value)
    except NbregError as error:
        if not error.message.startswith('In "'):
            error.message = f'In "{file}": {error.message}'
        raise


@function("sink", ignore="*", invisible=True)
def sink(context: Context, file: object = None) -> None:
    if file is not None:
        context.note(
            f'`sink` did not write "{words_of(file)[0]}": the output stays in the notebook. To save'
            " a table, give `stargazer` its `out`."
        )


@function("Sys.setlocale")
def set_locale(context: Context, category: str = "LC_ALL", locale: str = "") -> str:
    if not re.match(r"$|C\b|POSIX|en", locale, re.IGNORECASE):
        context.note("nbreg's months, weekdays and order of text stay those of English.")
    return locale


@function("flush.console", "Sys.setenv", "Sys.sleep", invisible=True)
def passed_over(*dots: Promise) -> None:
    """They have nothing to act on in a notebook."""


refuse(
    "file.choose", "choose.files", advice='Write the file\'s name, as in `read.csv("data.csv")`.'
)
