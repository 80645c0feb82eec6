"""Help. `?name` shows a function's arguments, or a data set's variables."""

from __future__ import annotations

import inspect
import typing

from nbreg import public
from nbreg.data import catalogue
from nbreg.errors import NbregError, did_you_mean
from nbreg.language.syntax import Name, Node, String, number_text
from nbreg.r.base import index
from nbreg.r.packages.nbreg import call_own
from nbreg.runtime.context import Context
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


def _of_data(name: str) -> str:
    entry = catalogue()[name]
    margin = max(map(len, entry.labels))
    lines = [f"  {column:{margin}}  {label}" for column, label in entry.labels.items()]
    return "\n".join([f"{name}: {entry.rows:,} rows", *lines, entry.source])


@function("help", "args", ignore=["package"], invisible=True)
def help_(context: Context, topic: Node | None = None) -> None:
    if topic is None:
        context.write(index.as_text(context.session.library))
        return
    written = (
        topic.value if isinstance(topic, String) else topic.name if isinstance(topic, Name) else ""
    )
    name = written.rpartition("::")[2]
    library = context.session.library
    rows = _rows(library, name)
    if name in catalogue():
        context.write(_of_data(name) + "\n")
    elif not rows:
        advice = library.refusals.get(name) or did_you_mean(name, [*library.names(), *catalogue()])
        raise NbregError(
            f"nbreg has no function or data set `{topic.text}`. {advice.strip()}".strip()
        )
    for usage in dict.fromkeys(_usage(row, name) for row in rows):
        context.write(usage + "\n")
    if any(row.run is call_own for row in rows):
        context.write("\n" + (inspect.getdoc(public.load(name)) or "").partition(">>>")[0].strip())
    elif rows:
        context.write("These are the arguments that nbreg takes. They mean what they do in R.\n")
