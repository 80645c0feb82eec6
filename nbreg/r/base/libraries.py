"""Packages and their data sets."""

from __future__ import annotations

from nbreg.language.syntax import Name, Node, String
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function


def word_of(node: Node) -> str:
    """A package or a data set may be named with or without quotes."""
    return node.value if isinstance(node, String) else node.name if isinstance(node, Name) else ""


@function("library", "require", "requireNamespace", "p_load", ignore="*", invisible=True)
def library(context: Context, *packages: Node, package: Node | None = None) -> bool:
    """Every function is always there. The order of loading settles a name that two packages use."""
    names = [word_of(node) for node in (package, *packages) if node is not None]
    context.packages.extend(name for name in names if name and name not in context.packages)
    return True


@function("install.packages", "update.packages", invisible=True)
def install(*dots: Promise) -> None:
    """Every function is there already."""


@function("data", ignore=["package", "envir"], invisible=True)
def data(context: Context, *names: Node) -> None:
    """Binds a fresh copy of each bundled set."""
    if not names:
        context.show(context.call("datasets"))
    for node in names:
        name = word_of(node)
        frame = context.session.bundled(name)
        if frame is not None:
            context.session.workspace.assign(name, frame)
        else:  # the notebook may have loaded it
            context.evaluate(Name(name or node.text, place=node.place))
