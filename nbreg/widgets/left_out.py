"""Rows left out by pointing. They are conditions in `subset`, so that the `%lm` line reproduces them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from nbreg.language.parser import parse
from nbreg.language.syntax import Call, Chain, Group, Node, Number, Prefix, call, joined, split

_ROW_NUMBER = call("row_number")
_BOX = [(">=",), ("<=",), (">=",), ("<=",)]


def _negated(node: Node) -> Node | None:
    return (
        node.operand.inner
        if isinstance(node, Prefix) and node.operator == "!" and isinstance(node.operand, Group)
        else None
    )


def _listed_rows(node: Node) -> list[int] | None:
    match _negated(node):
        case Chain(("%in%",), (left, Call("c", arguments))) if left == _ROW_NUMBER:
            rows = [
                int(a.value.value)
                for a in arguments
                if isinstance(a.value, Number) and a.value.value.is_integer()
            ]
            return rows if len(rows) == len(arguments) else None
    return None


def _is_box(node: Node) -> bool:
    inner = _negated(node)
    return (
        inner is not None
        and [getattr(part, "operators", None) for part in split(inner, "&")] == _BOX
    )


@dataclass(frozen=True)
class Subset:
    """`rows` count from 1. `boxes` are brushed regions of a density."""

    typed: Node | None = None
    rows: frozenset[int] = frozenset()
    boxes: tuple[Node, ...] = ()

    @classmethod
    def of(cls, text: str) -> Subset:
        typed, rows, boxes = [], set(), []
        for part in split(parse(text), "&") if text.strip() else []:
            if (listed := _listed_rows(part)) is not None:
                rows.update(listed)
            elif _is_box(part):
                boxes.append(part)
            else:
                typed.append(part)
        own = joined("&", typed) if typed else None
        return cls(own.inner if isinstance(own, Group) else own, frozenset(rows), tuple(boxes))

    @property
    def is_pointed(self) -> bool:
        return bool(self.rows or self.boxes)

    @property
    def text(self) -> str:
        parts = [] if self.typed is None else [self.typed.text]
        if self.is_pointed and isinstance(self.typed, Chain) and self.typed.operators[0] == "|":
            parts = [Group(self.typed).text]
        if self.rows:
            parts.append(f"!(row_number() %in% c({', '.join(map(str, sorted(self.rows)))}))")
        return " & ".join([*parts, *(box.text for box in self.boxes)])

    def toggling(self, row: int) -> Subset:
        return replace(self, rows=self.rows ^ {row})

    def without(self, rows: Iterable[int]) -> Subset:
        return replace(self, rows=self.rows.union(rows))

    def without_box(
        self, x: Node, y: Node, left: float, right: float, bottom: float, top: float
    ) -> Subset:
        across, up = (
            Group(node).text if isinstance(node, Chain | Prefix) else node.text for node in (x, y)
        )
        box = parse(
            f"!({across} >= {left:.12g} & {across} <= {right:.12g} & {up} >= {bottom:.12g} & {up} <= {top:.12g})"
        )
        return replace(self, boxes=(*self.boxes, box))
