"""Saved work picks rows by number, so it must know whether the numbers still mean those rows.

It holds no data: only the number of rows, and two bytes of a hash of each of a few columns.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pandas as pd

from nbreg.design.frame import Frame
from nbreg.design.variables import evaluate
from nbreg.errors import NbregError, count, listing
from nbreg.language.parser import parse
from nbreg.language.syntax import Argument, Call, Node, joined, split
from nbreg.present.left_out import ROW_NUMBER, Subset
from nbreg.runtime.values import Factor
from nbreg.widgets.controller import Json
from nbreg.widgets.exploring.variables import read

_VERSION = 1
_MOST_COLUMNS = 8
_UNCHECKED = (
    "This work picks rows by number, and was saved with no record of them. If the data have been"
    " filtered or sorted since, check Subset."
)


def _arguments(pin: str) -> tuple[Argument, ...]:
    with suppress(NbregError):
        if isinstance(found := parse(f"lm({pin})"), Call):
            return found.arguments
    return ()


@dataclass(eq=False)
class Rows:
    """The rows of one frame. `opening` is the subset in the cell's own code, which stands."""

    frame: Frame
    opening: Subset
    _digests: dict[str, str] = field(default_factory=dict)

    def _digest(self, name: str) -> str:
        """Empty for a column that is gone. Of categories, only the pattern of repeats counts."""
        if name not in self._digests:
            value = read(self.frame, name)
            if value is None:
                return ""
            numbers = pd.factorize(value.codes)[0] if isinstance(value, Factor) else value.floats
            plain = np.nan_to_num(numbers.astype("<f8"), nan=-0.5)
            self._digests[name] = hashlib.blake2b(plain.tobytes(), digest_size=2).hexdigest()
        return self._digests[name]

    def _is_by_number(self, part: Node) -> bool:
        if self.opening.typed and part in split(self.opening.typed, "&"):
            return False
        with suppress(NbregError):
            value = evaluate(part, self.frame, None, positions=True)
            return value.kind != "logical" or ROW_NUMBER in part.walk()
        return False

    def _without_numbers(self, text: str) -> tuple[str, list[str]]:
        """The subset without what it picks by number, and those parts in words."""
        with suppress(NbregError):
            subset = Subset.of(text)
            parts = split(subset.typed, "&") if subset.typed else []
            kept = [part for part in parts if not self._is_by_number(part)]
            dropped = [f"`{part.text}`" for part in parts if part not in kept]
            if rows := sorted(subset.rows - self.opening.rows):
                dropped.append(f"leaving out {count(len(rows), 'row')} ({listing(rows)})")
            if dropped:
                typed = joined("&", kept) if kept else None
                rest = replace(subset, typed=typed, rows=subset.rows & self.opening.rows)
                return rest.text, dropped
        return text, []

    def _pin_without_numbers(self, pin: str) -> tuple[str, list[str]]:
        arguments = _arguments(pin)
        given = next((each.value.text for each in arguments if each.name == "subset"), "")
        text, dropped = self._without_numbers(given)
        others = [each.text for each in arguments if each.name != "subset"]
        return ", ".join(
            [*others, f"subset = {text}"] if text else others
        ) if dropped else pin, dropped

    def _cleared(self, choices: Json) -> tuple[Json, list[str]]:
        subset, dropped = self._without_numbers(choices["subset"])
        pins = [self._pin_without_numbers(pin) for pin in choices["pins"]]
        dropped += [part for _, parts in pins for part in parts]
        cleared = {"subset": subset, "pins": list(dict.fromkeys(pin for pin, _ in pins))}
        return choices | cleared, list(dict.fromkeys(dropped))

    def _columns(self, choices: Json) -> Iterator[str]:
        for model in [choices["formula"], *choices["pins"]]:
            for formula in _arguments(model)[:1]:
                yield from filter(self._digest, formula.value.names)

    def record(self, choices: Json) -> Json:
        """What to save beside choices that pick rows by number."""
        if not replace(self, opening=Subset())._cleared(choices)[1]:  # the cell may yet be edited
            return {}
        names = islice(dict.fromkeys(self._columns(choices)), _MOST_COLUMNS)
        digests = {name: self._digest(name) for name in names}
        return {"rows": {"version": _VERSION, "count": len(self.frame), "digests": digests}}

    def _are_same(self, record: Json) -> bool:
        pairs = [(self._digest(name), saved) for name, saved in record["digests"].items()]
        agree = [now == saved for now, saved in pairs if now]
        return record["count"] == len(self.frame) and bool(agree) and all(agree)

    def restored(self, choices: Json, record: object) -> tuple[Json, str]:
        """The choices that still hold, and what to tell the user."""
        cleared, dropped = self._cleared(choices)
        if not dropped:
            return choices, ""
        if not isinstance(record, dict) or record.get("version") != _VERSION:
            return choices, _UNCHECKED
        if self._are_same(record):
            return choices, ""
        return cleared, (
            "The data have changed since this work was saved, so its row numbers may mean other"
            f" rows. It is restored without {listing(dropped)}."
        )
