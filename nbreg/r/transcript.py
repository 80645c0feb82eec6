"""What a cell shows, in order, each piece with the statement that gave it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, ClassVar

from nbreg.language.programs import Statement
from nbreg.language.syntax import Call, String

# A loop that prints must not fill the notebook.
MOST_CHARACTERS = 200_000
MOST_OUTPUTS = 200
_WIDEST_ECHO = 100
_CUT_SHORT = "The rest of this cell's output is left out, since there is too much of it."


@dataclass(repr=False)
class Printed:
    """Text as R's console would show it."""

    text: str

    def __repr__(self) -> str:
        return self.text.removesuffix("\n")


@dataclass(frozen=True)
class Output:
    statement: Statement | None
    thing: Any


@dataclass
class Captured:
    """While `capture.output` runs, text and tables go here."""

    pieces: list[Any] | None = None


@dataclass
class Transcript:
    echoes: ClassVar[bool] = True  # `nbreg publish` turns them off where a cell's code is hidden
    outputs: list[Output] = field(default_factory=list)
    statement: Statement | None = None  # the one that is running
    _characters: int = 0
    _noted: set[str] = field(default_factory=set)

    def _has_room(self) -> bool:
        if len(self.outputs) < MOST_OUTPUTS and self._characters < MOST_CHARACTERS:
            return True
        if _CUT_SHORT not in self._noted:
            self._noted.add(_CUT_SHORT)
            self.outputs.append(Output(self.statement, Printed(_CUT_SHORT)))
        return False

    def add(self, thing: object) -> None:
        if self._has_room():
            self.outputs.append(Output(self.statement, thing))

    def write(self, words: str) -> None:
        """Text from one statement runs together."""
        if not words or not self._has_room():
            return
        words = words[:MOST_CHARACTERS]
        self._characters += len(words)
        last = self.outputs[-1] if self.outputs else None
        if last and last.statement is self.statement and isinstance(last.thing, Printed):
            last.thing.text += words
        else:
            self.add(Printed(words))

    def note(self, sentence: str) -> None:
        """Each note is shown once in a cell."""
        if sentence not in self._noted:
            self._noted.add(sentence)
            self.write(f"Note: {sentence}\n")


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
    are_several = Transcript.echoes and len(groups) > 1
    for group in groups:
        statement = group[0].statement
        if are_several and statement is not None and not _speaks_for_itself(statement):
            yield _Echo(_echo(statement))
        yield from (output.thing for output in group)


class _Echo(Printed):
    """A statement, as R's console repeats it."""


def _run_together(pieces: Sequence[object]) -> Printed:
    text = ""
    for piece in pieces:
        assert isinstance(piece, Printed)
        if isinstance(piece, _Echo) and text:
            text = text.rstrip("\n") + "\n\n"
        text += piece.text
    return Printed(text)


def as_shown(outputs: Sequence[Output]) -> Iterator[Any]:
    """Each result, under its statement when there are several. Text runs together."""
    for is_text, group in groupby(_with_echoes(outputs), lambda each: isinstance(each, Printed)):
        things = list(group)
        yield from [_run_together(things)] if is_text else things
