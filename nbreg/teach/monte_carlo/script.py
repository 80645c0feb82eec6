"""An experiment's script, read once: its heading, its sliders and its statements."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from nbreg.errors import NbregError
from nbreg.language.parser import parse_script
from nbreg.language.programs import Statement
from nbreg.language.syntax import Call, Name, Node
from nbreg.r.session import ScriptSession
from nbreg.runtime.library import Library
from nbreg.teach.live.script import heading as heading
from nbreg.teach.monte_carlo.sliders import Slider

MOST_SLIDERS = 12
MOST_POSITIONS = 1001
_USUAL_STEPS = 50
_DECLARATIONS = Library()


def _round_step(value: float, low: float, high: float) -> float:
    """1, 2 or 5 times a power of ten: the one near a fiftieth of the range that reaches `value`."""
    exponent = math.floor(math.log10((high - low) / _USUAL_STEPS))
    steps = [float(f"{digit}e{exponent + up}") for up in (1, 0, -1) for digit in (5, 2, 1)]
    if high - low >= 10 and all(number.is_integer() for number in (value, low, high)):
        steps = [step for step in steps if step >= 1]  # it may be a count
    usual = min(step for step in steps if (high - low) / step <= _USUAL_STEPS + 1e-9)
    for step in steps:
        counts = [(number - low) / step for number in (value, high)]
        is_exact = all(abs(each - round(each)) < 1e-9 for each in counts)
        if step <= usual and is_exact and counts[1] < MOST_POSITIONS:
            return step
    return usual


@_DECLARATIONS.function("slider")
def _slider(
    value: float, min_: float, max_: float, step: float | None = None, label: str = ""
) -> Slider:
    if not -1e15 < min_ < max_ < 1e15 or not min_ <= value <= max_:
        raise NbregError(
            "A slider takes its starting value, then its least and its greatest,"
            " as in `slider(0.5, 0, 1)`."
        )
    if step is None:
        step = _round_step(value, min_, max_)
    if not (max_ - min_) / MOST_POSITIONS < step <= max_ - min_:
        raise NbregError(f"A slider has 2 to {MOST_POSITIONS:,} positions. Change its `step`.")
    value, min_, max_, step = (int(x) if x.is_integer() else x for x in (value, min_, max_, step))
    return Slider("", label, value=value, low=min_, high=max_, step=step)


def _is_declaration(statement: Statement) -> bool:
    value = statement.value
    is_slider = isinstance(value, Call) and value.function == "slider"
    return is_slider and isinstance(statement.target, Name)


def _sliders(statements: list[Statement], taken: Collection[str]) -> Iterator[Slider]:
    session = ScriptSession({}, library=_DECLARATIONS)
    names: set[str] = set()
    for statement in statements:
        target = statement.target
        assert isinstance(target, Name)
        if target.name in names:
            raise NbregError(f"There are two sliders `{target.name}`. Keep one.", target.place)
        if target.name in taken or target.name.startswith("_"):
            raise NbregError(
                f"The widget uses the name `{target.name}` itself. Give the slider another.",
                target.place,
            )
        if len(names) == MOST_SLIDERS:
            raise NbregError(f"The limit is {MOST_SLIDERS} sliders. Fix some values.", target.place)
        if variables := set(statement.value.names) - {"pi"}:
            raise NbregError(
                f"A slider's settings are fixed, so write a number in place of `{min(variables)}`.",
                statement.value.place,
            )
        names.add(target.name)
        yield session.value_of(statement.value).named(target.name)


@dataclass(frozen=True)
class Script:
    """`statements` are all but the sliders' declarations."""

    source: str
    sliders: tuple[Slider, ...]
    statements: tuple[Statement, ...]

    @classmethod
    def read(cls, source: str, taken: Collection[str] = ()) -> Script:
        """A slider may not have one of the names `taken`."""
        everything = parse_script(source)
        declarations = [each for each in everything if _is_declaration(each)]
        statements = tuple(each for each in everything if not _is_declaration(each))
        return cls(source, tuple(_sliders(declarations, taken)), statements)

    @property
    def defaults(self) -> dict[str, float]:
        return {slider.name: slider.value for slider in self.sliders}

    def nodes(self) -> Iterator[Node]:
        for statement in self.statements:
            for part in filter(None, (statement.target, statement.value, *statement.options)):
                yield from part.walk()

    @property
    def names(self) -> set[str]:
        """Every variable and function that it mentions."""
        variables = {node.name for node in self.nodes() if isinstance(node, Name)}
        return variables | {node.function for node in self.nodes() if isinstance(node, Call)}
