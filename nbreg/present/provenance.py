"""Where a model's data came from, so that generated code can load them or say that it can't."""

from __future__ import annotations

from nbreg.data import catalogue, dataset
from nbreg.design.frame import Frame
from nbreg.design.timeline import Declaration
from nbreg.design.updating import dot_columns
from nbreg.design.variables import lag_calls
from nbreg.language.programs import operands
from nbreg.language.syntax import Call, Constant, Group, Name, Node, Number, Prefix, String, call
from nbreg.model.fitting import Model
from nbreg.model.gls import Ar1
from nbreg.model.registry import COVARIANCES
from nbreg.model.vcov import Vcov
from nbreg.runtime.values import Factor, Value
from nbreg.runtime.vectors import same_entries

_LONGEST_LITERAL = 20


def first_line(caveats: list[str]) -> list[str]:
    """One comment, which no name or level with a line break in it can get out of."""
    return ["# " + " ".join(" ".join(caveats).split())] if caveats else []


def used_columns(model: Model) -> list[str]:
    frame = model.sample.frame
    typed = [name for node in model.spec.expressions() for name in node.names if name in frame]
    named = [frame.aliases.get(name, name) for name in typed]
    declared = Declaration.of(frame) if _follows_time(model) else None
    if declared is not None:
        named += [key for key in (declared.unit, declared.time) if isinstance(key, str)]
    return list(dict.fromkeys([*named, *dot_columns(model.spec.formula, frame)]))


def _follows_time(model: Model) -> bool:
    spec = model.spec
    has_lags = any(lag_calls(spec.expressions(), model.sample.frame))
    return has_lags or spec.vcov.kind == "NW" or isinstance(spec.errors, Ar1)


def is_from_a_package(vcov: Vcov) -> bool:
    """Whether a script chose these errors by one of R's functions, and no `vcov` text says them."""
    return type(vcov) not in COVARIANCES


def _same(one: Value, other: Value) -> bool:
    codings = [(each.kind, getattr(each, "levels", None)) for each in (one, other)]
    return codings[0] == codings[1] and same_entries(one, other, 0)


def bundled_name(model: Model) -> str | None:
    """The bundled set that gives this very fit. A frame may have its name and other values."""
    frame = model.sample.frame
    if frame.name is None or not (frame.source.bundled or frame.name in catalogue()):
        return None
    if frame.source.bundled:
        return frame.name
    original = Frame.of(dataset(frame.name))
    if _follows_time(model) and Declaration.of(frame) != Declaration.of(original):
        return None
    columns = used_columns(model)
    if dot_columns(model.spec.formula, frame) and list(frame.keys) != list(original.keys):
        return None
    unchanged = all(
        name in original and _same(frame.column(name), original.column(name)) for name in columns
    )
    return frame.name if unchanged else None


def _literal(value: Value) -> Node:
    items: list[Node]
    if isinstance(value, Factor):
        items = [String(label) for label in value.labels()]
    elif value.kind == "logical":
        items = [Constant("TRUE" if flag else "FALSE") for flag in value.floats]
    else:
        items = [
            Group(Prefix("-", Number(-number))) if number < 0 else Number(number)
            for number in value.floats.tolist()
        ]
    return items[0] if len(items) == 1 else call("c", *items)


def _is_literal(value: Value, frame: Frame) -> bool:
    is_short = len(value) <= _LONGEST_LITERAL and len(value) != len(frame)
    is_flat = isinstance(value, Factor) or value.values.ndim == 1
    return is_short and is_flat and value.kind != "date" and not value.missing().any()


def outside_values(model: Model) -> dict[Node, Node | None]:
    """What the model takes from outside its data, written out; None where that is too long."""
    frame = model.sample.frame
    found: dict[Node, Node | None] = {}

    def visit(node: Node) -> None:
        if isinstance(node, Name) and node.name in frame:
            return
        if node.text in frame.outside:
            value = frame.outside[node.text]
            found[node] = _literal(value) if _is_literal(value, frame) else None
            return
        if isinstance(node, Call) and frame.captured.keys() & {node.function, *node.names}:
            found[node] = None
            return
        for operand in operands(node):
            visit(operand)

    for expression in model.spec.expressions():
        visit(expression)
    return found
