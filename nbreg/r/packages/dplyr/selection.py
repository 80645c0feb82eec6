"""Choosing columns by name, range, position or pattern, as `select` and `across` do."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.syntax import Call, Chain, Group, Name, Node, Prefix
from nbreg.r.packages.dplyr.masks import Mask
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import MISSING, Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.values import Factor
from nbreg.runtime.vectors import as_words, names_of

Chosen = dict[str, str]  # each chosen column's name, with the name that it is to have


def _same(names: Iterable[str]) -> Chosen:
    return {name: name for name in names}


class _Selector:
    def __init__(self, context: Context, frame: RFrame) -> None:
        self.context = context
        self.frame = frame

    def combined(self, parts: Sequence[tuple[str | None, Node, Environment]]) -> Chosen:
        """A negative part removes columns. If it comes first, it removes them from all."""
        chosen: Chosen = {}
        for at, (new_name, node, env) in enumerate(parts):
            if isinstance(node, Prefix) and node.operator == "-":
                dropped = self.one(node.operand, env)
                start = chosen if at else _same(self.frame.names)
                chosen = {old: new for old, new in start.items() if old not in dropped}
                continue
            found = self.one(node, env)
            if new_name and len(found) != 1:
                raise NbregError(f"`{new_name}` can name one column only.", node.place)
            for old, new in found.items():
                chosen[old] = new_name or chosen.get(old, new)
        return chosen

    def one(self, node: Node, env: Environment) -> Chosen:
        match node:
            case Name(name) if name in self.frame:
                return _same([name])
            case Name(name) if env.find_variable(name) is MISSING:
                raise self.frame.no_column(name)
            case Group(inner):
                return self.one(inner, env)
            case Prefix("!", Prefix("!", variable)):
                return self._by_value(variable, env)
            case Prefix("!" | "-", operand):
                dropped = self.one(operand, env)
                return _same(name for name in self.frame.names if name not in dropped)
            case Chain((":",), (first, last)):
                return self._span(first, last, env)
            case Chain(operators, operands) if operators[0] in "&|":
                parts = [self.one(operand, env) for operand in operands]
                wanted = all if operators[0] == "&" else any
                names = (name for part in parts for name in part)
                return _same(name for name in names if wanted(name in part for part in parts))
            case Call("c", arguments):
                return self.combined([(each.name, each.value, env) for each in arguments])
        return self._by_value(node, env)

    def _span(self, first: Node, last: Node, env: Environment) -> Chosen:
        names = self.frame.names
        ends = [names.index(name) for end in (first, last) for name in self.one(end, env)]
        if len(ends) != 2:
            raise NbregError("A range runs from one column to another. To drop one, use `-(a:b)`.")
        span = names[min(ends) : max(ends) + 1]
        return _same(span if ends[0] <= ends[1] else reversed(span))

    def _by_value(self, node: Node, env: Environment) -> Chosen:
        """Names in quotes, positions, or what a helper such as `starts_with` gives."""
        scope = Environment(env, {".columns": self.frame})
        value = as_atomic(self.context.evaluate(node, scope))
        names = self.frame.names
        if isinstance(value, Factor):
            words = as_words(value).tolist()
            for word in words:
                if word not in self.frame:
                    raise self.frame.no_column(str(word))
            titles = names_of(value) or words
            return {word: title or word for word, title in zip(words, titles, strict=True)}
        if (value.kind == "logical" and value.size) or not np.isin(
            value.floats, range(1, len(names) + 1)
        ).all():
            raise NbregError(
                f"`{node.text}` names no columns. Give names, or positions from 1 to {len(names)}.",
                node.place,
            )
        return _same(names[int(at) - 1] for at in value.floats)


def selected(context: Context, frame: RFrame, choices: Sequence[Promise]) -> Chosen:
    return _Selector(context, frame).combined(
        [(each.name, each.node, each.env) for each in choices]
    )


def _on_offer(context: Context) -> RFrame:
    frame = context.env.find(".columns")
    if not isinstance(frame, RFrame):
        raise NbregError(f"`{context.name}()` chooses columns, inside `select` or `across` only.")
    return frame


def _matching(test: Callable[[str, str], bool]) -> Callable[..., object]:
    def run(context: Context, match: list[str], ignore_case: bool = True) -> list[str] | None:
        fold = str.lower if ignore_case else str
        names = _on_offer(context).names
        return [name for part in match for name in names if test(fold(name), fold(part))] or None

    return run


function("starts_with")(_matching(str.startswith))
function("ends_with")(_matching(str.endswith))
function("contains")(_matching(str.__contains__))


@function("matches")
def matches(context: Context, match: str, ignore_case: bool = True) -> object:
    options = {"ignore.case": ignore_case, "value": True}
    return context.call("grep", match, _on_offer(context).names, **options)


@function("everything")
def everything(context: Context) -> list[str] | None:
    return _on_offer(context).names or None


@function("last_col")
def last_column(context: Context, offset: int = 0) -> int:
    return len(_on_offer(context).names) - offset


@function("all_of", "one_of")
def all_of(x: object) -> object:
    return x


@function("any_of")
def any_of(context: Context, x: list[str]) -> list[str] | None:
    return [name for name in x if name in _on_offer(context)] or None


@function("where")
def where(context: Context, fn: Callback) -> list[str] | None:
    return [name for name, value in _on_offer(context).items() if fn(value).data.all()] or None


def in_mask(context: Context, choice: Promise) -> RFrame:
    """The chosen columns of the group that a verb is working on."""
    mask = Mask.around(context)
    measured = mask.part(mask.measured)
    outside = Promise(None, choice.node, mask.parent or choice.env)
    chosen = selected(context, measured, [outside])
    return measured.select(chosen).renamed(chosen.values())
