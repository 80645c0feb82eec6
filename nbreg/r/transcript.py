"""What a cell shows, in order, each piece with the statement that gave it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from nbreg.language.programs import Statement

# A loop that prints must not fill the notebook.
MOST_CHARACTERS = 200_000
MOST_OUTPUTS = 200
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
class Transcript:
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
