"""Listing and removing variables, and attaching frames."""

from __future__ import annotations

from nbreg.language.syntax import Node
from nbreg.r.base.libraries import word_of
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_frame
from nbreg.runtime.environment import MISSING, Promise
from nbreg.runtime.library import function
from nbreg.runtime.spelling import sort_key
from nbreg.runtime.values import Factor, text


@function("rm", "remove", "gc", invisible=True)
def passed_over(*dots: Promise) -> None:
    """Nothing is removed."""


@function("ls")
def ls(context: Context) -> Factor:
    return text(sorted(context.env.names(), key=sort_key))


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
