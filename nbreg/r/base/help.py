"""Help. `?name` shows a function's arguments, or a data set's variables."""

from __future__ import annotations

import ast
import inspect
import platform
import re
import typing
from collections.abc import Callable, Iterator
from importlib import metadata
from itertools import takewhile

from nbreg import public
from nbreg.errors import as_typed, did_you_mean
from nbreg.language.syntax import Call, Name, Node, String, number_text
from nbreg.r.base import index
from nbreg.r.base.libraries import find_sets, words_given
from nbreg.r.data_sets import search_path
from nbreg.r.packages.nbreg import call_own
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import Function, Library, function
from nbreg.runtime.parameters import signature_of

_PYTHON_VALUE = re.compile(
    r"\b(True|False|None)\b(?= ?[,.)`]| or| for)|(?<=[`=])(\{.*?\}|\[.*?\])(?=[`,)])"
)


def _rows(library: Library, name: str) -> list[Function]:
    methods = library.methods.get(name.rpartition("::")[2], {}).values()
    return list(dict.fromkeys(filter(None, [library.default(name), *methods])))


def _declaration(row: Function, name: str) -> Callable[..., object]:
    run: Callable[..., object] = public.load(name) if row.run is call_own else row.run
    return run


def _parameters(row: Function, name: str) -> list[inspect.Parameter]:
    every = inspect.signature(_declaration(row, name)).parameters.values()
    return [each for each in every if each.name != "context"]


def _name_of(parameter: inspect.Parameter, row: Function) -> str:
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return "..."
    if row.run is call_own:
        return parameter.name
    return signature_of(row).formals.spelling(parameter.name)


def argument_names(library: Library, name: str) -> list[str]:
    """Of a function and of its methods."""
    short = name.rpartition("::")[2]
    names = (argument for row in _rows(library, name) for argument in _words(row, short))
    return [name for name in dict.fromkeys(names) if name != "..."]


def _literals(hint: object) -> Iterator[str]:
    members = typing.get_args(hint)
    if typing.get_origin(hint) is typing.Literal:
        yield from members
    else:
        yield from (word for member in members for word in _literals(member))


def _words(row: Function, name: str) -> dict[str, list[str]]:
    """For each argument, in order, from its `Literal` type or from `takes_words`."""
    hints = typing.get_type_hints(row.run)
    parameters = _parameters(row, name)
    words = {_name_of(each, row): list(_literals(hints.get(each.name))) for each in parameters}
    declared = getattr(_declaration(row, name), "words", {})
    return words | {argument: list(each) for argument, each in declared.items()}


def choices(library: Library, name: str, argument: str | int) -> list[str]:
    """The words that an argument may be. It goes by its place, its name or the start of that."""
    found: list[str] = []
    for row in _rows(library, name):
        words = _words(row, name.rpartition("::")[2])
        if isinstance(argument, int):
            meant = list(takewhile(lambda each: each != "...", words))[argument : argument + 1]
        elif argument in words:
            meant = [argument]
        else:
            meant = [each for each in words if each.startswith(argument)]
        found += words[meant[0]] if len(meant) == 1 else []
    return found


def _default(value: object) -> str:
    if isinstance(value, bool):
        return f" = {str(value).upper()}"
    if isinstance(value, int | float):
        return f" = {number_text(value)}"
    return f" = {String(value).text}" if isinstance(value, str) else ""


def _usage(row: Function, name: str) -> str:
    listed = (_name_of(each, row) + _default(each.default) for each in _parameters(row, name))
    return f"{name}({', '.join(dict.fromkeys(listed))})"


def _respelt(value: re.Match[str]) -> str:
    try:
        return as_typed(ast.literal_eval(value[0]))
    except (SyntaxError, ValueError):
        return value[0]


def _write_usage(context: Context, rows: list[Function], name: str) -> None:
    for usage in dict.fromkeys(_usage(row, name) for row in rows):
        context.write(usage + "\n")
    if any(row.run is call_own for row in rows):
        words = (inspect.getdoc(public.load(name)) or "").partition(">>>")[0].strip()
        context.write("\n" + _PYTHON_VALUE.sub(_respelt, words))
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
    topic = Name(topic.function) if isinstance(topic, Call) and not topic.arguments else topic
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
