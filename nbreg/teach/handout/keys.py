"""The keys that a notebook makes. A call of `key` shows its answer, so a handout has its result."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from nbreg.errors import NbregError
from nbreg.teach.exercises import key
from nbreg.teach.handout.mentions import KEY
from nbreg.teach.handout.running import Runner, runnable
from nbreg.teach.handout.statements import Statement
from nbreg.teach.handout.tree import UNKNOWN, Part


def _of_literals(statements: list[Statement]) -> Iterator[tuple[Part, str]]:
    for call in (call for each in statements for call in each.key_calls):
        given = call.parts[1:]
        if all(each.value is not UNKNOWN for each in given):
            unnamed = [each.value for each in given if not each.keyword]
            with suppress(NbregError, TypeError):  # the kernel will say what is wrong
                yield call, key(*unnamed, **{e.keyword: e.value for e in given if e.keyword})


def _has_one_value(call: Part, statement: Statement) -> bool:
    """Whether it gives the same when it is run just before its statement."""
    return not call.reads() & set(statement.top.value.named("local", "target", "change"))


def made_keys(statements: list[Statement], run: Runner | None) -> dict[Part, str]:
    """The instructor's code is run as far as the last key that is computed."""
    made = dict(_of_literals(statements))
    pieces: list[tuple[Part | None, str]] = []
    for top in (each for each in statements if not each.parent):
        for each in (each for each in statements if each.top is top):
            calls = (c for c in each.key_calls if c not in made and _has_one_value(c, each))
            pieces += [(call, each.cell.alone(call)) for call in calls]
        pieces += [(None, code) for code in runnable(top.cell, top.part)]
    while pieces and pieces[-1][0] is None:
        pieces.pop()
    if pieces and run:
        for (call, _), outcome in zip(pieces, run([code for _, code in pieces]), strict=True):
            if call and not outcome.error and (found := KEY.findall(outcome.text)):
                made[call] = found[-1]
    return made
