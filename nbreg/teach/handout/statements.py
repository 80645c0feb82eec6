"""A notebook's statements in order, with the checks and the keys in each."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from nbreg.errors import NbregError
from nbreg.teach.exercises import Key
from nbreg.teach.handout.cells import Cell
from nbreg.teach.handout.markers import Region
from nbreg.teach.handout.tree import Part

_LOADS = re.compile(
    r"dataset|data|read\w*(\.\w+)?|load\w*|library|require|download|install\.packages|options"
    r"|(set\.)?seed|default_rng|attach"
)
_LEAST_DATA = 3  # numbers in a list, for it to count as data


@dataclass(eq=False)
class Check:
    call: Part
    answers: list[Part]  # several, if a loop gives them
    key: Part | None


@dataclass(eq=False)
class Statement:
    """A block that holds a check is opened, and its lines are statements of their own."""

    cell: Cell
    part: Part
    parent: Statement | None
    blocks: dict[Part, list[Statement]] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    key_calls: list[Part] = field(default_factory=list)
    replaced: dict[Part, str] = field(default_factory=dict)  # with other text, in the handout

    @property
    def top(self) -> Statement:
        return self.parent.top if self.parent else self

    @property
    def region(self) -> Region | None:
        regions = self.cell.regions
        return next(
            (r for r in regions if r.start <= self.part.start <= self.part.end <= r.end), None
        )

    @property
    def rest_of_line(self) -> str:
        return self.cell.source[self.part.end :].partition("\n")[0]

    @property
    def own_parts(self) -> Iterator[Part]:
        return self.part.walk(self.blocks)

    @property
    def reads(self) -> set[str]:
        """Those that it will read in the handout."""
        regions = [each for each in self.cell.regions if each.is_solution and not self.region]
        marked = (p for r in regions for p in self.own_parts if r.start <= p.start < p.end <= r.end)
        return self.part.reads({*self.blocks, *self.replaced, *marked})

    @property
    def writes(self) -> list[str]:
        return self.part.writes(self.blocks)

    @property
    def binds(self) -> list[str]:
        """The variables whose earlier values it neither needs nor leaves."""
        if self.part.kind != "assign":
            return []
        names = (name for target in self.part.parts[:-1] for name in target.named("target"))
        return [name for name in names if name not in self.part.reads()]

    @property
    def value(self) -> Part:
        return self.part.parts[-1] if self.part.kind == "assign" else self.part

    @property
    def keys(self) -> list[str]:
        """Those that stand in it as text."""
        return [each.value for each in self.own_parts if is_key(each.value)]

    @property
    def is_setup(self) -> bool:
        """Whether it imports, or brings or lists data. That is never the student's work."""
        value = self.value
        if value.kind in ("import", "magic"):
            return True
        if value.kind == "call" and _LOADS.fullmatch(value.function):
            return True
        lists = [each for each in value.walk() if each.kind == "list"]
        calls = [each for each in value.walk() if each.kind == "call"]
        makers = r"(as)?array|matrix|DataFrame|Series|data\.frame|tibble|[rc]bind"
        return (
            any(len(each.parts) >= _LEAST_DATA for each in lists)
            and all(re.fullmatch(makers, each.function) for each in calls)
            and value.reads() <= {name for each in calls for name in each.parts[0].reads()}
        )


def is_key(value: object) -> bool:
    try:
        return isinstance(value, str) and bool(Key.read(value))
    except NbregError:
        return False


def _bound_by(loop: Part, name: str) -> list[Part]:
    """What gives a loop's variable its values."""
    variables, values = loop.parts[:2]
    names = [each.name for each in variables.parts]
    if values.kind == "list":
        rows = values.parts
        if name not in names:
            return rows
        at = names.index(name)
        return [row.parts[at] if row.kind == "list" and row.parts[at:] else row for row in rows]
    if values.name == "zip" and name in names[: len(values.parts) - 1]:
        values = values.parts[1 + names.index(name)]
    elif values.name == "enumerate" and values.parts[1:]:
        values = values.parts[1]
    return values.parts if values.kind == "list" else [values]


class _Finder:
    """Follows the names that `check` and `key` go by."""

    def __init__(self) -> None:
        self.modules = {"nbreg"}
        self.checkers = {"check": (0, "answer")}  # with the place and the name of the answer
        self.makers = {"key"}
        self.checks: dict[Part, Check] = {}
        self.key_calls: set[Part] = set()

    def _forget(self, name: str) -> None:
        self.checkers.pop(name, None)
        self.makers.discard(name)

    def _bind(self, name: str, dotted: str) -> None:
        """`dotted` starts with nbreg if it is nbreg's."""
        self._forget(name)
        root, last = dotted.partition(".")[0], dotted.rpartition(".")[2]
        if root != "nbreg":
            return
        for word in ("check", "key") if last == "*" else (last,):
            bound = word if last == "*" else name
            if word == "check":
                self.checkers[bound] = (0, "answer")
            elif word == "key":
                self.makers.add(bound)
            else:
                self.modules.add(bound)

    def _own_name(self, text: str, is_r: bool) -> str:
        """`check` for `nb.check`, and so on. A script needs no import."""
        if is_r:
            return (
                text.removeprefix("nbreg::") if re.fullmatch(r"(nbreg::)?(check|key)", text) else ""
            )
        if "." in text:
            return text.rpartition(".")[2] if text.partition(".")[0] in self.modules else ""
        return (
            "key" if text in self.makers else "check" * (self.checkers.get(text) == (0, "answer"))
        )

    def _answers(self, answer: Part, around: list[Part]) -> list[Part]:
        for outer in reversed(around):
            if answer.kind != "name":
                break
            if outer.kind == "loop" and answer.name in outer.parts[0].named("local"):
                return _bound_by(outer, answer.name)
            parameters = [each.name for each in outer.parts if each.kind == "local"]
            if outer.kind == "function" and answer.name in parameters:
                # The function is a check in its turn, and its callers give the answers.
                for name in around[around.index(outer) - 1].writes():
                    self.checkers[name] = parameters.index(answer.name), answer.name
                return []
        return [answer]

    def _call(self, call: Part, around: list[Part]) -> None:
        own = self._own_name(call.name, call.is_r)
        is_local = any(call.name in each.named("local") for each in around[:1])
        if own == "key" and not is_local and call.parts[1:]:
            self.key_calls.add(call)
        holds_key = call.function == "check" and any(is_key(each.value) for each in call.parts)
        place = (0, "answer") if own == "check" or holds_key else None
        if place := self.checkers.get(call.name, place):
            answer = call.argument(*place)
            key = call.argument(1, "key")
            answers = self._answers(answer, around) if answer else []
            self.checks[call] = Check(call, answers, None if key is answer else key)

    def visit(self, cell: Cell, part: Part, around: list[Part]) -> None:
        if part.kind == "import":
            for name, dotted in part.value.items():
                self._bind(name, dotted)
        if part.kind == "assign" and not part.is_r and part.parts[-1].kind == "function":
            self._forget(part.parts[0].name)
        for inner in part.parts:
            self.visit(cell, inner, [*around, part])
        if part.kind == "call":
            self._call(part, around)
        if part.kind == "assign" and not around and part.parts[-1].kind != "function":
            own = self._own_name(cell.text(part.parts[-1]), part.is_r)
            if own in ("check", "key") or not part.is_r:
                self._bind(part.parts[0].name, f"nbreg.{own}" if own in ("check", "key") else "")

    def statements(self, cell: Cell, part: Part, parent: Statement | None) -> Iterator[Statement]:
        made = Statement(cell, part, parent)
        yield made
        for inner in part.walk():
            is_outermost = not any(inner in block.walk() for block in made.blocks)
            if inner.kind == "block" and is_outermost and self.checks.keys() & inner.walk():
                made.blocks[inner] = []
        made.checks = [self.checks[each] for each in made.own_parts if each in self.checks]
        made.key_calls = [each for each in made.own_parts if each in self.key_calls]
        for block, lines in made.blocks.items():
            inside = [each for line in block.parts for each in self.statements(cell, line, made)]
            lines += [each for each in inside if each.parent is made]
            yield from inside


def statements_of(cells: list[Cell]) -> list[Statement]:
    finder = _Finder()
    found: list[Statement] = []
    for cell in cells:
        for part in cell.parts:
            finder.visit(cell, part, [])
            found += finder.statements(cell, part, None)
    return found
