"""Listing and removing variables, and attaching frames."""

from __future__ import annotations

from typing import Any

from nbreg.errors import NbregError, r_gives
from nbreg.language.syntax import Node
from nbreg.r.base.libraries import word_of
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_frame
from nbreg.runtime.environment import MISSING, Promise
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList
from nbreg.runtime.spelling import sort_key
from nbreg.runtime.values import Factor, text


@function("rm", "remove", invisible=True)
def rm(context: Context, *names: Node, list_: list[str] | None = None) -> None:
    """`rm(list = ls())` clears what scripts have made, and spares what Python has."""
    for node in names:
        if not word_of(node):
            raise NbregError("`rm` takes names. For a vector of them, write `list =`.", node.place)
        context.env.remove(word_of(node), spares_python=False)
    for name in list_ or ():
        context.env.remove(name, spares_python=True)


@function("gc", ignore="*", invisible=True)
def gc() -> None:
    """Python collects by itself."""


@function("ls", "objects")
def ls(
    context: Context,
    name: RList | None = None,
    *,
    all_names: bool = False,
    pattern: str | None = None,
) -> Any:
    every = context.env.names() if name is None else name.names or ()
    shown = (each for each in every if all_names or not each.startswith("."))
    found = text(sorted(shown, key=sort_key))
    return found if pattern is None else context.call("grep", pattern, found, value=True)


@function("attach", ignore=["warn.conflicts"], invisible=True)
def attach(context: Context, what: Promise) -> None:
    frame = as_frame(what.table)
    session = context.session
    session.attached = [
        *(each for each in session.attached if each[0] != what.text),
        (what.text, frame),
    ]
    for name in frame.names:
        if session.variable(name) is not MISSING:
            context.note(f"The variable `{name}` hides the column of that name in `{what.text}`.")


@function("detach", ignore=["unload", "character.only"], invisible=True)
def detach(context: Context, name: Node | None = None) -> None:
    session = context.session
    if name is None:
        session.attached = session.attached[:-1]
        return
    word = word_of(name) or name.text
    package = word.removeprefix("package:")
    if package in session.packages:
        session.packages.remove(package)
    session.attached = [each for each in session.attached if each[0] != word]


@function("search")
def search_list(context: Context) -> list[str]:
    frames = [name for name, _ in context.session.attached]
    packages = [f"package:{name}" for name in context.packages]
    return [".GlobalEnv", *reversed(frames), *reversed(packages), "package:base"]


@function("commandArgs", spelt=["trailingOnly"])
def command_arguments(trailingonly: bool = False) -> Factor:
    if not trailingonly:
        r_gives("the command that started it. A notebook has none, so this names no script.")
    return text([] if trailingonly else ["R"])
