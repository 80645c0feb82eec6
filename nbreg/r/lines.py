"""What stands on the line of a magic: a model's arguments, or options for a whole cell."""

from __future__ import annotations

import re
from typing import Any

from nbreg.design.formula import is_formula
from nbreg.errors import NbregError, Place, did_you_mean
from nbreg.language.parser import parse_arguments
from nbreg.language.programs import Assign, Statement
from nbreg.language.syntax import Argument, Call, Name, Node
from nbreg.r.packages.nbreg import MODEL_ARGUMENTS, as_python_takes_it
from nbreg.r.session import ScriptSession

# Calls that give a formula to fit. Any other call on the line is the model itself.
_FORMULA_MAKERS = ("formula", "as.formula", "reformulate", "paste", "paste0", "sprintf")


def _arguments(line: str) -> tuple[Argument, ...]:
    return parse_arguments(re.sub(r";\s*(#[^'\"`]*)?$", "", line))


def _whole_call(function: str, arguments: tuple[Argument, ...], line: str) -> Call:
    return Call(function, arguments, place=Place(line, 0, len(line)))


def _split_target(first: Argument) -> tuple[Node | None, Argument]:
    """`m` and the model in `m = lm(...)`, `m <- lm(...)` or `m = y ~ x`."""
    node = first.value
    if isinstance(node, Assign):
        if not isinstance(node.value, Call):
            raise NbregError(
                f"To keep the result, write `{node.target.text} = %lm ...`, or use `<-` in a"
                " `%%lm` cell."
            )
        return node.target, Argument(None, node.value, place=node.value.place)
    is_model = isinstance(node, Call) or is_formula(node)
    if first.name not in (None, "formula", *MODEL_ARGUMENTS) and is_model:
        return Name(first.name or ""), Argument(None, node, place=node.place)
    return None, first


def statement(line: str) -> Statement:
    """The line of `%lm`."""
    arguments = _arguments(line)
    if not arguments:
        raise NbregError("`%lm` needs a formula, as in `%lm wage ~ educ, data = wage1`.")
    target, first = _split_target(arguments[0])
    node = first.value
    is_whole = isinstance(node, Call) and node.function not in _FORMULA_MAKERS
    if not is_whole or first.name is not None or arguments[1:]:
        node = _whole_call("lm", (first, *arguments[1:]), line)
    return Statement(target, node)


def explore(session: ScriptSession, line: str) -> Any:
    arguments = _arguments(line)
    if arguments and isinstance(assigned := arguments[0].value, Assign):
        raise NbregError(f"To keep the result, write `{assigned.target.text} = %explore ...`.")
    return session.value([Statement(None, _whole_call("explore", arguments, line))])


def shared_arguments(line: str) -> tuple[Argument, ...]:
    """The first line of `%%lm`."""
    arguments = _arguments(line)
    unused = set(MODEL_ARGUMENTS)
    for argument in arguments:
        name = argument.name or ("" if "~" in argument.text else "data")
        if name not in unused:
            advice = did_you_mean(name, unused) or " Put the models on the lines below."
            raise NbregError(
                f"The first line of `%%lm` takes {', '.join(MODEL_ARGUMENTS)}, each once.{advice}",
                argument.place,
            )
        unused.remove(name)
    return arguments


def named_values(session: ScriptSession, line: str) -> dict[str, Any]:
    """The first line of `%%experiment`."""
    options: dict[str, Any] = {}
    for argument in _arguments(line):
        if argument.name in (None, "script", *options):
            raise NbregError(
                "The first line takes settings such as `reps = 500`, each once."
                " Put the script on the lines below.",
                argument.place,
            )
        options[str(argument.name)] = as_python_takes_it(session.value_of(argument.value))
    return options
