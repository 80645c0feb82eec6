"""Words and numbers that give an answer away, wherever they stand."""

from __future__ import annotations

import re
from collections.abc import Iterable

from nbreg.runtime.spelling import folded
from nbreg.teach.answers import LEAST_DIGITS, Answer, agrees, is_too_short, significant_digits

KEY = re.compile(r"\b2:eN[A-Za-z0-9+/]{12,}=*")
INVITATION = re.compile(
    r"your (code|answer|solution|work|turn)|\b(todo|fill (this |it )?in|replace (this|me|with))\b",
    re.I,
)
GIVEN = re.compile(r"\s*#+ *(given|provided|(do not|don't) (change|edit|modify))\W*$", re.I)
ASKS = re.compile(
    r"\?\W*$|^\W*(exercise|question|problem|task|hint|step|part|q\d+|\(?[a-h\d]\)|compute|calculate"
    r"|estimate|explain|find|fit|regress|test|interpret|write|give|report|describe|store"
    r"|predict|plot|draw|compare|construct|create|determine|obtain|derive|show|state|assign)\b",
    re.I | re.M,
)
# "Answer:" and the like at the start of a line or after a question, or "Solution" as a heading.
LABEL = re.compile(
    r"(^[ \t>#*_-]*|(?<=[?.*_]) +[*_]*)((model|sample|suggested|correct) )?(solution|answer|ans)s?"
    r"( to \w+)?( \d\w*)?[*_]*( *:|\.(?=[*_\s])|[ \t#]*$)[*_]*",
    re.I | re.M,
)
_NUMBER = re.compile(r"(?<![\w.])(\d{1,3}(,\d{3})+(\.\d+)?|\d+(\.\d+)?|\.\d+)(e[-+]?\d+)?(?!\w)")
_NUMBERING = re.compile(r"(exercise|question|problem|step|part|lab|chapter|table) *[\d.]+", re.I)
_DECIMAL_COMMA = re.compile(r"(?<![\w.,])0,(?=\d{3})")


def _numbers(text: str) -> list[float]:
    text = _DECIMAL_COMMA.sub("0.", _NUMBERING.sub("", KEY.sub("", text)))
    return [float(each[0].replace(",", "")) for each in _NUMBER.finditer(text)]


def _is_long(number: float) -> bool:
    return abs(number) < float("inf") and significant_digits(number) >= LEAST_DIGITS


def is_distinct(answer: Answer) -> bool:
    """Whether it would hardly turn up by chance, as 2 or "fixed" would."""
    return any(map(_is_long, answer.numbers))


def stated(text: str, answers: Iterable[Answer]) -> float | None:
    """A number in the text that gives away a distinct answer. Its sign may be put in words."""
    numbers = _numbers(text)
    for answer in answers:
        if answer.kind == "numbers" and is_distinct(answer):
            hits = [
                [each for each in numbers if _is_long(each) and agrees(each, abs(entry))]
                for entry in filter(_is_long, answer.numbers)
            ]
            if all(hits):
                return hits[0][0]
    return None


def is_all_answer(output: str, answers: Iterable[Answer]) -> bool:
    """Whether a statement shows an answer alone. A student may be meant to read one off a table."""
    text = re.sub(r"(?m)^> .*|\[\d+\]", "", output)  # a script's echo, and R's places
    figures = sum(map(_is_long, _numbers(text)))
    return stated(text, [each for each in answers if figures <= len(each.numbers)]) is not None


def rounded(text: str, answers: Iterable[Answer]) -> float | None:
    """A decimal in the text that is an answer to two digits."""
    decimals = (n for n in _numbers(text) if not n.is_integer() and significant_digits(n) > 1)
    entries = [abs(entry) for each in answers if each.kind == "numbers" for entry in each.numbers]
    return next((n for n in decimals if any(is_too_short(n, entry) for entry in entries)), None)


def hints_at(text: str, answers: Iterable[Answer]) -> bool:
    """For a comment beside the answer, where a short number or a word is enough."""
    numbers = _numbers(text)
    for answer in answers:
        if answer.text and answer.text in folded(text) and " or " not in text:
            return True
        entries = map(abs, answer.numbers) if answer.kind == "numbers" else ()
        if any(agrees(n, entry) or is_too_short(n, entry) for entry in entries for n in numbers):
            return True
    return False
