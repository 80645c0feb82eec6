"""Help. `?name` shows a function's arguments, or a data set's variables."""

from __future__ import annotations

import inspect
import platform
import typing
from importlib import metadata

from nbreg import public
from nbreg.errors import did_you_mean
from nbreg.language.syntax import Name, Node, String, number_text
from nbreg.r.base import index
from nbreg.r.base.libraries import find_sets, words_given
from nbreg.r.data_sets import search_path
from nbreg.r.packages.nbreg import call_own
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import Function, Library, function
from nbreg.runtime.parameters import signature_of


def _rows(library: Library, name: str) -> list[Function]:
    methods = library.methods.get(name.rpartition("::")[2], {}).values()
    return list(dict.fromkeys(filter(None, [library.default(name), *methods])))


def _parameters(row: Function, name: str) -> list[inspect.Parameter]:
    run = row.run
    if run is call_own:
        run = public.load(name)
    every = inspect.signature(run).parameters.values()
    return [each for each in every if each.name != "context"]


def _name_of(parameter: inspect.Parameter, row: Function) -> str:
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return "..."
    if row.run is call_own:
        return parameter.name
    return signature_of(row).formals.spelling(parameter.name)


def argument_names(library: Library, name: str) -> list[str]:
    """Of a function and of its methods."""
    names = (_name_of(each, row) for row in _rows(library, name) for each in _parameters(row, name))
    return [name for name in dict.fromkeys(names) if name != "..."]


def choices(library: Library, name: str, argument: str) -> list[str]:
    """The words that an argument may be, where it is one of a few."""
    hints = (
        typing.get_type_hints(row.run).get(argument.replace(".", "_"))
        for row in _rows(library, name)
    )
    members = (each for hint in hints for each in (hint, *typing.get_args(hint)))
    literals = (each for each in members if typing.get_origin(each) is typing.Literal)
    return [word for literal in literals for word in typing.get_args(literal)]


def _default(value: object) -> str:
    if isinstance(value, bool):
        return f" = {str(value).upper()}"
    if isinstance(value, int | float):
        return f" = {number_text(value)}"
    return f" = {String(value).text}" if isinstance(value, str) else ""


def _usage(row: Function, name: str) -> str:
    listed = (_name_of(each, row) + _default(each.default) for each in _parameters(row, name))
    return f"{name}({', '.join(dict.fromkeys(listed))})"


def _write_usage(context: Context, rows: list[Function], name: str) -> None:
    for usage in dict.fromkeys(_usage(row, name) for row in rows):
        context.write(usage + "\n")
    if any(row.run is call_own for row in rows):
        context.write("\n" + (inspect.getdoc(public.load(name)) or "").partition(">>>")[0].strip())
    elif rows:
        context.write("These are the arguments that nbreg takes. They mean what they do in R.\n")


@function("sessionInfo", "session_info", invisible=True)
def versions(context: Context) -> None:
    context.write(f"nbreg {metadata.version('nbreg')}, on Python {platform.python_version()}\n")


@function("help", "args", invisible=True)
def help_(context: Context, topic: Node | None = None, package: Promise | None = None) -> None:
    if topic is None:
        context.write(index.as_text(context.session.library))
        return
    written = (
        topic.value if isinstance(topic, String) else topic.name if isinstance(topic, Name) else ""
    )
    name = written.rpartition("::")[2]
    library = context.session.library
    rows = _rows(library, name)
    path = search_path(context.session)
    sets = find_sets(context, written, words_given(package))
    if not (sets or rows or package or name in library.refusals):
        sets = path.elsewhere(written)
    if sets:
        context.write(next((each for each in sets if each.name == name), sets[0]).help() + "\n")
    elif not rows:
        asked = "::".join([*words_given(package)[:1], written])
        if name not in library.refusals and (missing := path.remedy(asked, is_surely_data=True)):
            context.note(missing.message)
            return
        advice = library.refusals.get(name) or did_you_mean(name, [*library.names(), *path.names()])
        context.note(f"nbreg has no function or data set `{topic.text}`. {advice.strip()}".strip())
    _write_usage(context, rows, name)
