"""Answers that a student can check without reading them off the page.

A key of version 2 is "2:" and then compressed JSON in base 64. One of version 1 is a number's six
digits in base 64.
"""

from __future__ import annotations

import base64
import json
import math
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.teach.answers import NOISE, Answer, agrees, is_count, is_too_short, may_be_zero
from nbreg.teach.working import Worked, recent_working

_VERSION = "2"
_STORED_DIGITS = 9
_NEAR = 0.005  # working from a printed table can be this far off
_MOST_CARRIED = 0.01  # the share of an answer that rounded figures may cost
_TRY_AGAIN = "Try again."
_SLIPS = {
    -1.0: "The size is right, but the sign is not.",
    100.0: "This is 100 times too large. Is a share wanted, and not a percentage?",
    0.01: "This is 100 times too small. Is a percentage wanted, and not a share?",
}


@dataclass(frozen=True)
class Verdict:
    """True if the answer is right. `check` has printed the message, so a notebook shows no more."""

    right: bool
    message: str

    def __bool__(self) -> bool:
        return self.right

    def __str__(self) -> str:
        return str(self.right)

    def _ipython_display_(self) -> None:
        pass


_RIGHT = Verdict(True, "Right.")
# Each is told of every verdict. That is how a handout is proved.
OBSERVERS: list[Callable[[Verdict], None]] = []


def _stored(answer: Answer) -> dict[str, Any]:
    numbers = [float(f"{number:.{_STORED_DIGITS}g}") for number in answer.numbers]
    return {name: value for name, value in vars(replace(answer, numbers=numbers)).items() if value}


@dataclass(frozen=True)
class Key:
    answer: Answer
    tolerance: float | None = None
    hints: list[tuple[Answer, str]] = field(default_factory=list)

    def written(self) -> str:
        hints = [[_stored(wrong), hint] for wrong, hint in self.hints]
        contents = json.dumps([_stored(self.answer), self.tolerance, hints], separators=(",", ":"))
        return f"{_VERSION}:{base64.b64encode(zlib.compress(contents.encode(), 9)).decode()}"

    @classmethod
    def read(cls, key: object) -> Key:
        version, _, body = str(key).rpartition(":")
        if version.isdigit() and int(version) > int(_VERSION):
            raise NbregError("This key was made by a later nbreg. Upgrade nbreg to check it.")
        try:
            contents = base64.b64decode(body, validate=True)
            if not version:
                return cls(Answer("numbers", [float(contents)]))
            answer, tolerance, hints = json.loads(zlib.decompress(contents))
        except (ValueError, TypeError, zlib.error):
            raise NbregError(
                "This is not a key. Write `check(answer, key)`, with the key in quotes as it"
                " stood in the exercise."
            ) from None
        return cls(Answer(**answer), tolerance, [(Answer(**wrong), hint) for wrong, hint in hints])

    def matches(self, given: Answer, wanted: Answer) -> bool:
        if (given.description, given.text, given.nobs) != (
            wanted.description,
            wanted.text,
            wanted.nobs,
        ):
            return False
        numbers = given.lined_up(wanted)
        return len(numbers) == len(wanted.numbers) and all(
            agrees(number, target, self.tolerance)
            for number, target in zip(numbers, wanted.numbers, strict=True)
        )

    def _about_model(self, given: Answer) -> str:
        wanted = self.answer
        if given.nobs != wanted.nobs:
            return f"This fit uses {given.nobs:,} rows, and the one wanted {wanted.nobs:,}."
        if len(given.numbers) != len(wanted.numbers):
            more = "more" if len(given.numbers) > len(wanted.numbers) else "fewer"
            return f"This fit has {more} coefficients than the one wanted."
        half = len(wanted.numbers) // 2
        coef, wanted_coef = (replace(fit, numbers=fit.numbers[:half]) for fit in (given, wanted))
        if self.matches(coef, wanted_coef):
            return "The coefficients are right, but not their standard errors. Check `vcov`."
        return "The coefficients differ. Check the response, the terms and the weights."

    def _about_numbers(self, given: Answer) -> str:
        pairs = list(zip(given.lined_up(self.answer), self.answer.numbers, strict=True))
        wrong = [at for at, pair in enumerate(pairs) if not agrees(*pair, self.tolerance)]
        if self.tolerance is None and all(is_too_short(*pairs[at]) for at in wrong):
            return "That is close, but three digits must be right. Leading zeros don't count."
        for factor, remark in _SLIPS.items():
            undone = [number / factor for number in given.numbers]
            if self.matches(replace(given, numbers=undone), self.answer):
                return remark
        is_near = all(math.isclose(*pairs[at], rel_tol=_NEAR) for at in wrong)
        if is_near and not any(is_count(pairs[at][1]) for at in wrong):
            return "That is near. Check the formula, and work from the fit's unrounded numbers."
        if len(wrong) < len(given.numbers):
            return f"Some entries are right, but number {wrong[0] + 1} is not."
        return _TRY_AGAIN

    def _worked_to(self, number: float, at: int, working: list[Worked]) -> Worked | None:
        """The arithmetic that gave this entry, if the rounding of its figures explains the gap."""
        target = self.answer.numbers[at]
        gap = abs(number - target)
        slips = (wrong.numbers[at : at + 1] for wrong, _ in self.hints)
        if is_count(target) or any(abs(number - each) < gap for slip in slips for each in slip):
            return None
        own = (each for each in working if math.isclose(each.value, number, rel_tol=NOISE))
        worked = next(own, None)
        return worked if worked and gap <= worked.rounding else None

    def on_working(self, given: Answer) -> Verdict | None:
        """For numbers that are off only by the rounding of the figures that they came from."""
        is_alike = given.kind == "numbers" and given.description == self.answer.description
        if not is_alike or self.tolerance is not None:
            return None
        working, is_close = recent_working(), True
        pairs = zip(given.lined_up(self.answer), self.answer.numbers, strict=True)
        for at, (number, target) in enumerate(pairs):
            if agrees(number, target):
                continue
            if not (worked := self._worked_to(number, at, working)):
                return None
            is_close &= worked.has_enough_digits and abs(number / target - 1) <= _MOST_CARRIED
        if is_close:
            return _RIGHT
        return Verdict(False, "Not yet. That is close, but work from figures with more digits.")

    def advice(self, given: Answer) -> str:
        """What to say of a wrong answer."""
        for wrong, hint in self.hints:
            if self.matches(given, wrong) or Key(wrong, self.tolerance).on_working(given):
                return hint
        if given.description != self.answer.description:
            return f"The answer is {self.answer.description}, and this is {given.description}."
        if given.kind == "model":
            return self._about_model(given)
        return self._about_numbers(given) if given.kind == "numbers" else _TRY_AGAIN


def key(
    answer: Any,
    tolerance: float | None = None,
    hints: Mapping[Any, str] | Iterable[tuple[Any, str]] = (),
) -> str:
    """What `check` takes for a number, a vector, a text or a fitted model.

    `tolerance` is how far a number may be off. `hints` maps usual wrong answers to what a student
    who gives one is told. A key hides all this from a glance, not from a determined student.

    >>> bool(nbreg.check(526, nbreg.key(524, hints={526: "Take off the coefficients."})))
    Not yet. Take off the coefficients.
    False
    """
    if tolerance is not None and not (isinstance(tolerance, int | float) and tolerance >= 0):
        raise NbregError("`tolerance` is how far an answer may be off, such as 0.01.")
    pairs = list(hints.items() if isinstance(hints, Mapping) else hints)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise NbregError('`hints` maps wrong answers to text, as in {526: "Take off k."}.')
    wrong = [(Answer.of(mistake), str(hint)) for mistake, hint in pairs]
    made = Key(Answer.of(answer), tolerance, wrong)
    if not (made.answer.numbers or made.answer.text):
        raise NbregError("The answer is empty. Give a number, a vector, a text or a fitted model.")
    if tolerance is None and made.answer.numbers and all(map(may_be_zero, made.answer.numbers)):
        print("Note: If this answer is zero but for rounding, which varies, make the key from 0.")
    return made.written()


def _is_blank(answer: Any) -> bool:
    """Python's dots, or R's NA."""
    is_single = not isinstance(answer, list | tuple) and np.size(answer) == 1
    return answer is ... or (is_single and bool(np.all(pd.isna(answer))))


def verdict_on(answer: Any, wanted: Key) -> Verdict:
    if _is_blank(answer):
        return Verdict(False, "Not answered yet: fill in the blank, and run the cell again.")
    try:
        given = Answer.of(answer)
    except NbregError:
        return Verdict(False, f"Not yet. The answer is {wanted.answer.description}.")
    if wanted.matches(given, wanted.answer):
        return _RIGHT
    if (verdict := wanted.on_working(given)) is not None:
        return verdict
    return Verdict(False, f"Not yet. {wanted.advice(given)}")


def check(answer: Any, key: str) -> Verdict:
    """Say whether `answer` is the one behind `key`. The result is true or false.

    A number is right when it agrees with the key to every digit that it gives, three at least. A
    computed one must agree to the key's own digits, six at most. Arithmetic on figures from a
    table may be off by what their rounding explains, up to 1%.

    >>> assert nbreg.check(3.14, nbreg.key(3.14159))
    Right.
    """
    verdict = verdict_on(answer, Key.read(key))
    for observer in OBSERVERS:
        observer(verdict)
    print(verdict.message)
    return verdict
