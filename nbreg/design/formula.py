"""A formula's parts: `response ~ regressors | effects | endogenous ~ instruments`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeGuard

from nbreg.design.terms import DOT, Terms, expand
from nbreg.errors import NbregError
from nbreg.language.syntax import Chain, Group, Index, Node, Number, Prefix, joined, split

_SHAPE = (
    "A formula is `y ~ x`, `y ~ x | effects`, `y ~ x | endogenous ~ instruments` or"
    " `y ~ x | effects | endogenous ~ instruments`."
)


def is_formula(node: Node) -> bool:
    return (isinstance(node, Chain) and node.operators[0] == "~") or (
        isinstance(node, Prefix) and node.operator == "~"
    )


def is_trend(absorbed: Node) -> TypeGuard[Index]:
    """`id[year]` is one, and `d[, "id"]` is a column."""
    return isinstance(absorbed, Index) and all(slot and slot.names for slot in absorbed.slots)


def _with_slopes(absorbed: Node) -> tuple[Node, tuple[Node, ...], bool]:
    """Its group, its slopes, and whether the group has an effect too."""
    *others, last = split(absorbed, "^")
    if is_trend(last):
        slopes = tuple(filter(None, last.slots))
        return joined("^", [*others, last.owner]), slopes, not last.double
    return absorbed, (), True


@dataclass(frozen=True)
class Formula:
    response: Node
    regressors: Node
    effects: Node | None = None
    endogenous: Node | None = None
    instruments: Node | None = None

    @classmethod
    def of(cls, node: Node) -> Formula:
        """A loop fits one formula again and again, so its node keeps the parts."""
        formula: Formula | None = node.kept.get("formula")
        if formula is None:
            formula = node.kept["formula"] = cls.from_sides(node)
        return formula

    @classmethod
    def from_sides(cls, node: Node) -> Formula:
        sides = split(node, "~")
        if len(sides) == 1:
            raise NbregError(
                "A formula has a response, `~` and regressors, as in `y ~ x`.", node.place
            )
        if len(sides) > 3 or (len(sides) == 3 and len(split(sides[2], "|")) > 1):
            raise NbregError(_SHAPE, node.place)
        parts = split(sides[1], "|")
        instruments = sides[2] if len(sides) == 3 else None
        endogenous = None if instruments is None else parts.pop()
        if len(parts) not in (1, 2):
            raise NbregError(_SHAPE, node.place)
        effects = parts[1] if len(parts) == 2 and parts[1] != Number(0) else None
        return cls(sides[0], parts[0], effects, endogenous, instruments)

    @cached_property
    def node(self) -> Node:
        middle = joined(
            "|", [part for part in (self.regressors, self.effects, self.endogenous) if part]
        )
        return joined("~", [part for part in (self.response, middle, self.instruments) if part])

    @property
    def text(self) -> str:
        return self.node.text

    @cached_property
    def terms(self) -> Terms:
        """Those of the regressors, where there is no `.` to fill in."""
        return expand(self.response, self.regressors, ())

    @cached_property
    def _absorbed(self) -> list[tuple[Node, tuple[Node, ...], bool]]:
        return list(map(_with_slopes, split(self.effects, "+"))) if self.effects else []

    @cached_property
    def trends(self) -> tuple[tuple[Node, Node], ...]:
        """The group and the variable of each slope. `id[[year]]` is `id[year]` with no effect."""
        found = [(group, slope) for group, slopes, _ in self._absorbed for slope in slopes]
        if found and not self.effect_list:
            group, slope = found[0]
            raise NbregError(
                f"Trends are absorbed beside an effect. Write `{group.text}[{slope.text}]`, or for"
                f" slopes alone the regressor `i({group.text}, {slope.text})`.",
                slope.place,
            )
        return tuple(dict.fromkeys(found))

    @cached_property
    def absorbed_list(self) -> tuple[Node, ...]:
        """The effects, and then each trend as fixest names it: `id[[year]]`."""
        trends = (Index(group, (slope,), double=True) for group, slope in self.trends)
        return (*self.effect_list, *trends)

    @cached_property
    def variables(self) -> Node:
        """The formula with `id + year` for `id[year]`, which a script would take as a subscript."""
        if not self.trends:
            return self.node
        parts = [*self.effect_list, *(part for trend in self.trends for part in trend)]
        return replace(self, effects=joined("+", parts)).node

    @cached_property
    def effect_list(self) -> tuple[Node, ...]:
        """Each effect is a variable, or `a^b` for the combinations of several."""
        effects = tuple(dict.fromkeys(group for group, _, is_effect in self._absorbed if is_effect))
        for effect in effects:
            for part in split(effect, "^"):
                if isinstance(part, Chain | Prefix | Group | Number) or part == DOT:
                    message = (
                        "Effects are columns joined by `+`; write `a^b` for their combinations."
                    )
                    raise NbregError(message, part.place)
        return effects

    def with_regressors(self, regressors: Node) -> Formula:
        return replace(self, regressors=regressors)
