"""The calls that declare controls: nbreg's own, and those inside RStudio's `manipulate`."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.syntax import Name, Node
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_frame, to_python
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import Library
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import as_words, entries_of
from nbreg.teach.live.controls import (
    Checkbox,
    Choice,
    Slider,
    Variable,
    Variables,
    key_of,
    literal,
    plain,
)

MOST_POSITIONS = 1001
MOST_OPTIONS = 1000
_USUAL_STEPS = 50
_FEW_GROUPS = 3

OWN = Library()
MANIPULATE = Library()


def round_step(value: float, low: float, high: float, is_count: bool) -> float:
    """1, 2 or 5 times a power of ten: the one near a fiftieth of the range that reaches `value`."""
    exponent = math.floor(math.log10((high - low) / _USUAL_STEPS))
    steps = [float(f"{digit}e{exponent + up}") for up in (2, 1, 0, -1) for digit in (5, 2, 1)]
    if is_count and all(number.is_integer() for number in (value, low, high)):
        steps = [step for step in steps if step >= 1]
    usual = min(step for step in steps if (high - low) / step <= _USUAL_STEPS + 1e-9)
    for step in steps:
        counts = [(number - low) / step for number in (value, high)]
        is_exact = all(abs(each - round(each)) < 1e-9 for each in counts)
        if step <= usual and is_exact and counts[1] < MOST_POSITIONS:
            return step
    return usual


def _around(value: float) -> tuple[float, float]:
    """From 0 to twice the value. A whole number above 1 may be a count, so it stays above 0."""
    if value == 0:
        return -1.0, 1.0
    if value > 1 and value.is_integer():
        return 1.0, max(2 * value, 5.0)
    return min(0.0, 2 * value), max(0.0, 2 * value)


@OWN.function("slider")
def slider(
    value: float,
    min_: float | None = None,
    max_: float | None = None,
    step: float | None = None,
    label: str = "",
) -> Slider:
    usual = _around(value)
    low = usual[0] if min_ is None else min_
    high = usual[1] if max_ is None else max_
    if not -1e15 < low < high < 1e15 or not low <= value <= high:
        raise NbregError(
            "A slider takes its starting value, then its least and its greatest,"
            " as in `slider(0.5, 0, 1)`."
        )
    # -1 to 1 and 0 to 2 are hardly meant as three positions.
    stride = round_step(value, low, high, high - low >= 3 or low >= 1) if step is None else step
    if not (high - low) / MOST_POSITIONS < stride <= high - low:
        raise NbregError(f"A slider has 2 to {MOST_POSITIONS:,} positions. Change its `step`.")
    settings = {"min": (min_, low), "max": (max_, high), "step": (step, stride)}
    return Slider(
        label=label,
        value=plain(value),
        low=plain(low),
        high=plain(high),
        step=plain(stride),
        left_out={name: used for name, (given, used) in settings.items() if given is None},
    )


@MANIPULATE.function("slider", ignore=["ticks"])
def manipulate_slider(
    min_: float,
    max_: float,
    initial: float | None = None,
    label: str | None = None,
    step: float | None = None,
) -> Slider:
    value = min_ if initial is None else initial
    if not min_ <= value <= max_ or min_ == max_:
        raise NbregError(
            "In `manipulate`, a slider takes its least value, its greatest, and then its start,"
            " as in `slider(0, 1, initial = 0.5)`."
        )
    return slider(value, min_, max_, step, label or "")


@OWN.function("checkbox")
def checkbox(value: bool = False, label: str = "") -> Checkbox:
    return Checkbox(label=label, value=value)


@MANIPULATE.function("checkbox")
def manipulate_checkbox(initial: bool = False, label: str | None = None) -> Checkbox:
    return checkbox(initial, label or "")


def _entry(value: object) -> Node:
    if not isinstance(value, Value) or value.data.size != 1 or value.missing().any():
        raise NbregError("List these options one by one, as in `choice(a = first, b = second)`.")
    return literal(as_words(value)[0] if isinstance(value, Factor) else to_python(value))


def _options(dots: Sequence[Promise]) -> list[tuple[str, Node]]:
    """Each is an expression. One alone is a vector or a list that holds them."""
    if len(dots) != 1 or dots[0].name:
        return [(each.name or key_of(each.node), each.node) for each in dots]
    held = dots[0].value
    if not isinstance(held, Vector | Factor | RList):
        return []
    _require_few(len(held))
    nodes = [_entry(each) for each in (held.items if isinstance(held, RList) else entries_of(held))]
    names = [""] * len(nodes) if held.names is None else map(str, held.names)
    return [(name or key_of(node), node) for name, node in zip(names, nodes, strict=True)]


def _require_few(options: int) -> None:
    if options > MOST_OPTIONS:
        raise NbregError(f"A control has up to {MOST_OPTIONS:,} options. Offer it fewer.")


@OWN.function("choice")
def choice(*dots: Promise, value: Promise | None = None, label: str = "") -> Choice:
    options = dict(_options(dots))
    if not options:
        raise NbregError('Give the options to choose from, as in `choice("iid", "HC1")`.')
    menu = Choice(label=label, value=next(iter(options)), options=options)
    if value is None:
        return menu
    is_listed = key_of(value.node) in options or value.node in options.values()
    return replace(
        menu, value=menu.checked(key_of(value.node if is_listed else _entry(value.value)))
    )


@MANIPULATE.function("picker")
def picker(*dots: Promise, initial: Promise | None = None, label: str | None = None) -> Choice:
    return choice(*dots, value=initial, label=label or "")


@MANIPULATE.function("button")
def button(*dots: Promise) -> None:
    raise NbregError("nbreg has no `button`. Use `checkbox()`, or a slider for the seed.")


def _names_its_rows(column: object) -> bool:
    """Such as a person's name. As a term it would only list them, for any page to hold."""
    if not isinstance(column, Factor):
        return False
    return len(np.unique(column.codes)) > max(_FEW_GROUPS, len(column) / 2)


def _frame(
    context: Context, data: Promise | None, start: Collection[str]
) -> tuple[Node, list[str]]:
    if data is None:
        raise NbregError(f"Name the data frame to pick from, as in `{context.name}(wage1)`.")
    frame = as_frame(data.table)
    _require_few(len(frame.names))
    names = [
        name for name in frame.names if name in start or not _names_its_rows(frame.column(name))
    ]
    return data.node, names


@OWN.function("variable")
def variable(
    context: Context, data: Promise | None = None, value: str | None = None, label: str = ""
) -> Variable:
    frame, names = _frame(context, data, [value or ""])
    options = {name: Name(name) for name in names}
    menu = Variable(name="variable", label=label, value=None, options=options, frame=frame)
    return menu if value is None else replace(menu, value=menu.checked(value))


@OWN.function("variables")
def variables(
    context: Context, data: Promise | None = None, value: list[str] | None = None, label: str = ""
) -> Variables:
    frame, names = _frame(context, data, value or [])
    menu = Variables(label=label, value=[], columns=names, frame=frame)
    return replace(menu, value=menu.checked(value or []))


def offering(menu: Variable | Variables, taken: Collection[str]) -> Variable | Variables:
    """Without the columns that its formula has already, unless it starts on one."""
    if isinstance(menu, Variables):
        kept = [name for name in menu.columns if name not in taken or name in menu.value]
        return replace(menu, columns=kept)
    options = {n: node for n, node in menu.options.items() if n not in taken or n == menu.value}
    if not options:
        raise NbregError("There is no column left to pick. Name one with `value =`.")
    return replace(menu, options=options, value=menu.value or next(iter(options)))
