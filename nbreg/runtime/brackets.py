"""Compiling a call's arguments, `$` and brackets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from nbreg.errors import NbregError
from nbreg.language.programs import Empty
from nbreg.language.syntax import Argument, Index, Member, Name, Node, String
from nbreg.runtime import subscripts
from nbreg.runtime.calls import REJECTIONS, call, raise_at
from nbreg.runtime.convert import from_python
from nbreg.runtime.environment import MISSING, Code, Environment, Promise
from nbreg.runtime.matching import EXTRA
from nbreg.runtime.objects import Builtin
from nbreg.runtime.scalars import POSITIONS, entry, is_plain, unboxed
from nbreg.runtime.session import is_shown
from nbreg.runtime.values import Vector

Compile: TypeAlias = Callable[[Node], Code]
Promises: TypeAlias = Callable[[Environment], list[Promise]]


def promising(arguments: Sequence[Argument], child: Compile) -> Promises:
    """The arguments of a call, unevaluated, with `...` standing for the function's own."""
    codes = [(each.name, each.value, child(each.value)) for each in arguments]

    def promises(env: Environment) -> list[Promise]:
        given = []
        for name, node, code in codes:
            if type(node) is not Name or node.name != EXTRA:
                given.append(Promise(name, node, env, MISSING, code))
            elif (dots := env.lookup(EXTRA)) is not MISSING:
                given += dots
            else:
                raise NbregError("`...` stands in a function that has it only.", node.place)
        return given

    return promises


def slots_of(node: Index, child: Compile) -> Promises:
    slots = [Argument(None, slot or Empty()) for slot in node.slots]
    return promising([*slots, *node.options], child)


def owner_of(node: Member | Index, child: Compile) -> Callable[[Environment], Promise]:
    """In `wage$educ`, the frame `wage` is meant, even where a column has that name too."""
    code = child(node.owner)
    may_be_frame = isinstance(node, Member) or len(node.slots) > 1

    def owner(env: Environment) -> Promise:
        given = Promise(None, node.owner, env, MISSING, code)
        return Promise(None, node.owner, env, given.table) if may_be_frame else given

    return owner


def name_of(node: Member) -> Callable[[Environment], Promise]:
    written = String(node.name)
    word = from_python(node.name)
    return lambda env: Promise(None, written, env, word)


def member(node: Member, child: Compile) -> Code:
    owner = owner_of(node, child)
    name = name_of(node)
    function = Builtin("$")

    def run(env: Environment) -> Any:
        try:
            return call(function, [owner(env), name(env)], env)
        except REJECTIONS as error:
            raise_at(node, error)

    return run


def single_slots(node: Index) -> list[Node]:
    """The subscripts of `x[i]` or `M[i, j]`, as a loop has them. None of other brackets."""
    slots = [slot for slot in node.slots if slot and slot != Name(EXTRA)]
    is_simple = isinstance(node.owner, Name) and len(slots) == len(node.slots) <= 2
    return slots if is_simple and not node.options else []


def cell(held: Vector, row: Any, column: Any) -> tuple[int, int] | None:
    """Where two scalars point in a matrix, from 0."""
    if type(row) not in POSITIONS or type(column) not in POSITIONS or held.values.ndim != 2:
        return None
    rows, columns = held.values.shape
    is_inside = 1 <= row <= rows and 1 <= column <= columns
    return (int(row) - 1, int(column) - 1) if is_inside else None


def index(node: Index, child: Compile) -> Code:
    owner = owner_of(node, child)
    slots = slots_of(node, child)
    function = Builtin("[[" if node.double else "[")
    is_simple = any(node.slots) and not node.options and is_shown(node) is not None

    def general(env: Environment) -> Any:
        try:
            whole = owner(env)
            if is_simple and type(held := whole.forced()) is Vector and not held.attributes:
                return _picked(node, held, slots(env))
            return unboxed(call(function, [whole, *slots(env)], env))
        except REJECTIONS as error:
            raise_at(node, error)

    if not isinstance(node.owner, Name) or not is_simple:
        return general
    # The rest is for a variable with no class. Picking from it makes no second reference to it.
    name = node.owner.name
    singles = single_slots(node)
    if len(singles) == 1:
        return _of_vector(node, name, child(singles[0]), general)
    if singles:
        return _of_matrix(node, name, child(singles[0]), child(singles[1]), general)

    def run(env: Environment) -> Any:
        held = env.lookup(name, shares=False)
        return _picked(node, held, slots(env)) if _is_classless_matrix(held) else general(env)

    return run


def _is_classless_matrix(held: Any) -> bool:
    return type(held) is Vector and held.values.ndim == 2 and not held.attributes


def _picked(node: Index, held: Vector, slots: Sequence[Promise]) -> Any:
    pick = subscripts.element if node.double else subscripts.of_value
    try:
        return unboxed(pick(held, subscripts.given(slots)))
    except REJECTIONS as error:
        raise_at(node, error)


def evaluated_slots(node: Index, env: Environment, *values: Any) -> list[Promise]:
    pairs = zip(node.slots, values, strict=False)
    return [Promise(None, slot or Empty(), env, value) for slot, value in pairs]


def _is_mask(at: Any, held: Vector) -> bool:
    """A condition with no NA, on a plain vector, where neither is tied to the rows of a table."""
    return (
        type(at) is Vector
        and at.values.dtype == bool
        and at.values.shape == held.values.shape == (held.size,)
        and at.origin is None
        and held.names is None
    )


def _of_vector(node: Index, name: str, position: Code, general: Code) -> Code:
    def run(env: Environment) -> Any:
        held = env.variables.get(name)
        if type(held) is not Vector:
            held = env.lookup(name, shares=False)
        if type(held) is not Vector or held.attributes:
            return general(env)
        at = position(env)
        if type(at) in POSITIONS and at >= 1:
            values = held.plain_doubles
            if values is not None and at <= len(values):
                return values.item(int(at) - 1)
            is_inside = is_plain(held) and held.values.ndim == 1 and at <= held.size
            if is_inside and (item := entry(held, int(at) - 1)) is not None:
                return item
        elif _is_mask(at, held) and not node.double:
            return Vector(held.values[at.values], held.kind, zone=held.zone)
        return _picked(node, held, evaluated_slots(node, env, at))

    return run


def _of_matrix(node: Index, name: str, row_of: Code, column_of: Code, general: Code) -> Code:
    def run(env: Environment) -> Any:
        held = env.lookup(name, shares=False)
        if not _is_classless_matrix(held):
            return general(env)
        row = row_of(env)
        column = column_of(env)
        at = cell(held, row, column) if is_plain(held) else None
        if at is not None and (item := entry(held, *at)) is not None:
            return item
        return _picked(node, held, evaluated_slots(node, env, row, column))

    return run
