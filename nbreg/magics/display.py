"""Showing a cell's results, each under its statement when there are several."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from IPython.display import display

from nbreg.language.programs import Statement
from nbreg.language.syntax import Call, String
from nbreg.r.transcript import Output, Printed

_WIDEST_ECHO = 100


def _speaks_for_itself(statement: Statement) -> bool:
    """A line of prose needs no heading."""
    node = statement.value
    if not isinstance(node, Call) or not node.arguments:
        return False
    is_title = node.function == "print" and isinstance(node.arguments[0].value, String)
    return is_title or node.function in ("cat", "message", "writeLines")


def _echo(statement: Statement) -> str:
    first, _, rest = statement.source.partition("\n")
    is_whole = not rest and len(first) <= _WIDEST_ECHO
    return f"> {first}\n" if is_whole else f"> {first[:_WIDEST_ECHO].rstrip()} ...\n"


def _with_echoes(outputs: Sequence[Output]) -> Iterator[object]:
    groups = [list(group) for _, group in groupby(outputs, lambda output: id(output.statement))]
    for group in groups:
        statement = group[0].statement
        if len(groups) > 1 and statement is not None and not _speaks_for_itself(statement):
            yield _Echo(_echo(statement))
        yield from (output.thing for output in group)


class _Echo(Printed):
    """A statement, as R's console repeats it."""


def _run_together(pieces: Iterator[object]) -> Printed:
    text = ""
    for piece in pieces:
        assert isinstance(piece, Printed)
        if isinstance(piece, _Echo) and text:
            text = text.rstrip("\n") + "\n\n"
        text += piece.text
    return Printed(text)


def show(outputs: Sequence[Output]) -> None:
    for is_text, things in groupby(_with_echoes(outputs), lambda each: isinstance(each, Printed)):
        for thing in [_run_together(things)] if is_text else things:
            display(thing)
