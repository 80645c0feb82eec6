"""Compiling a call's arguments, `$` and brackets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import trunc
from typing import Any, TypeAlias, TypeGuard

from nbreg.errors import NbregError
from nbreg.language.programs import Empty
from nbreg.language.syntax import Argument, Index, Member, Name, Node, String
from nbreg.runtime import subscripts
from nbreg.runtime.calls import REJECTIONS, call, raise_at
from nbreg.runtime.convert import from_python
from nbreg.runtime.environment import MISSING, Code, Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.matching import EXTRA, LEFT_OUT
from nbreg.runtime.objects import Builtin, RList
from nbreg.runtime.scalars import POSITIONS, entry, unboxed
from nbreg.runtime.session import is_shown
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import LARGEST_INTEGER

Compile: TypeAlias = Callable[[Node], Code]
Promises: TypeAlias = Callable[[Environment], list[Promise]]

_WITH_PARTS = (RList, RFrame)
_FAR = float(LARGEST_INTEGER)


def as_leaf(code: Code, name: str = "", number: float = 0) -> Code:
    """Marks the code of a variable or a number, which its parent may then read without a call."""
    code.__dict__["leaf"] = (name, number)
    return code


def leaf_of(code: Code) -> tuple[str, Any]:
    return getattr(code, "leaf", ("", 0))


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


def arguments_of(arguments: Sequence[Argument], child: Compile) -> Promises:
    """Those of a function. In `matrix(, 2, 3)` the first only holds a place."""
    marked = (
        replace(each, name=LEFT_OUT) if each.name is None and type(each.value) is Empty else each
        for each in arguments
    )
    return promising(list(marked), child)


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
    code = child(node.owner)
    name = name_of(node)
    function = Builtin("$")

    def run(env: Environment) -> Any:
        try:
            held = code(env)
            if isinstance(held, _WITH_PARTS) and not env.session.library.method_for("$", held):
                return unboxed(subscripts.member(held, node.name))
            owner = Promise(None, node.owner, env, held)
            if isinstance(held, Value):
                owner.known = owner.table
            return call(function, [owner, name(env)], env)
        except REJECTIONS as error:
            raise_at(node, error)

    return run


def single_slots(node: Index) -> list[Node]:
    """The subscripts of `x[i]` or `M[i, j]`, as a loop has them. None of other brackets."""
    slots = [slot for slot in node.slots if slot and slot != Name(EXTRA)]
    return slots if len(slots) == len(node.slots) <= 2 and not node.options else []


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
            if is_simple and _has_no_attributes(held := whole.forced()):
                return _picked(node, held, slots(env))
            return unboxed(call(function, [whole, *slots(env)], env))
        except REJECTIONS as error:
            raise_at(node, error)

    if not is_simple:
        return general
    if not isinstance(node.owner, Name):
        return _of_result(node, child, function) if single_slots(node) else general
    # The rest is for a variable with no class. Picking from it makes no second reference to it.
    name = node.owner.name
    singles = single_slots(node)
    if len(singles) == 1:
        return _of_vector(node, name, child(singles[0]), general)
    if singles:
        return _of_matrix(node, name, child(singles[0]), child(singles[1]), general)

    def run(env: Environment) -> Any:
        held = env.lookup(name, shares=False)
        is_matrix = _has_no_attributes(held) and held.data.ndim == 2
        return _picked(node, held, slots(env)) if is_matrix else general(env)

    return run


def _of_result(node: Index, child: Compile, function: Builtin) -> Code:
    """As in `coef(m)[2]` and `s$coefficients[2, 4]`, where the subscripts are mostly scalars."""
    owner = child(node.owner)
    slots = slots_of(node, child)
    codes = [child(slot) for slot in single_slots(node)]

    def run(env: Environment) -> Any:
        try:
            held = owner(env)
            if not _has_no_attributes(held):
                whole = Promise(None, node.owner, env, held)
                return unboxed(call(function, [whole, *slots(env)], env))
            at = [code(env) for code in codes]
            found = None if node.double else _one_entry(held, *at)
            return _picked(node, held, evaluated_slots(node, env, *at)) if found is None else found
        except REJECTIONS as error:
            raise_at(node, error)

    return run


def _one_entry(held: Value, row: Any, column: Any = MISSING) -> Any:
    """What scalars pick. None leaves it to the general rules."""
    if type(held) is not Vector:
        return None
    if column is not MISSING:
        # One entry of a matrix keeps a name only if just one side has any.
        at = cell(held, row, column) if (held.names is None) == (held.columns is None) else None
        return None if at is None else entry(held, *at)
    if type(row) in POSITIONS and 1 <= row <= held.size and held.kind == "number":
        if held.names is None and held.values.ndim == 1:
            return entry(held, trunc(row) - 1)
        return unboxed(subscripts.at_place(held, trunc(row)))
    return None


def _has_no_attributes(held: Any) -> TypeGuard[Value]:
    return type(held) in (Vector, Factor) and not held.attributes


def _picked(node: Index, held: Value, slots: Sequence[Promise]) -> Any:
    pick = subscripts.element if node.double else subscripts.of_value
    try:
        return unboxed(pick(held, subscripts.given(slots)))
    except REJECTIONS as error:
        raise_at(node, error)


def evaluated_slots(node: Index, env: Environment, *values: Any) -> list[Promise]:
    pairs = zip(node.slots, values, strict=False)
    return [Promise(None, slot or Empty(), env, value) for slot, value in pairs]


def _is_mask(at: Any, held: Vector) -> TypeGuard[Vector]:
    """A condition with no NA, on a plain vector, where neither is tied to the rows of a table."""
    return (
        type(at) is Vector
        and at.values.dtype == bool
        and at.values.shape == held.values.shape == (held.size,)
        and at.origin is None
        and held.names is None
    )


def _of_vector(node: Index, name: str, position: Code, general: Code) -> Code:
    counter, _ = leaf_of(position)

    def run(env: Environment) -> Any:
        held = env.variables.get(name)
        if type(held) is not Vector:
            held = env.lookup(name, shares=False)
        if type(held) is not Vector or held.attributes:
            return general(env)
        at: Any
        if not counter or type(at := env.variables.get(counter)) is not int:
            at = position(env)
            if type(at) is float and 1.0 <= at < _FAR:
                at = trunc(at)
        if type(at) is int:
            values = held.values
            if 0 < at <= len(values) and values.ndim == 1 and held.names is None:
                item = values.item(at - 1)
                if type(item) is float and held.kind == "number":
                    return item
                if (item := entry(held, at - 1)) is not None:
                    return item
            elif not node.double and (item := _one_entry(held, at)) is not None:
                return item
        elif _is_mask(at, held) and not node.double:
            return Vector(held.values[at.values], held.kind, zone=held.zone)
        return _picked(node, held, evaluated_slots(node, env, at))

    return run


def _of_matrix(node: Index, name: str, row_of: Code, column_of: Code, general: Code) -> Code:
    row_counter, _ = leaf_of(row_of)
    column_counter, _ = leaf_of(column_of)

    def run(env: Environment) -> Any:
        variables = env.variables
        held = variables.get(name)
        if type(held) is Promise:
            held = held.known
        if type(held) is not Vector:
            held = env.lookup(name, shares=False)
        if type(held) is not Vector or held.values.ndim != 2 or held.attributes:
            return general(env)
        if not row_counter or type(row := variables.get(row_counter)) is not int:
            row = row_of(env)
        if not column_counter or type(column := variables.get(column_counter)) is not int:
            column = column_of(env)
        if type(row) is type(column) is int and held.names is None and held.columns is None:
            rows, columns = held.values.shape
            if 0 < row <= rows and 0 < column <= columns and held.kind == "number":
                item = held.values.item(row - 1, column - 1)
                if type(item) is float:
                    return item
        if (item := _one_entry(held, row, column)) is not None:
            return item
        return _picked(node, held, evaluated_slots(node, env, row, column))

    return run
