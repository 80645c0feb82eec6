"""Linear restrictions as people write them, read into a matrix."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from nbreg.design.coding import INTERCEPT, Design
from nbreg.design.frame import Frame
from nbreg.errors import NbregError, did_you_mean, listing
from nbreg.language.coercion import numbers
from nbreg.language.evaluator import Evaluator
from nbreg.language.functions import NUMERIC
from nbreg.language.parser import parse
from nbreg.language.syntax import Name, Number
from nbreg.language.values import Value, Vector

_TOKEN = r"\.b(\d+)"
_EXAMPLE = 'Write restrictions such as "educ = 0" or "educ + 2*exper = 0.1".'


@dataclass(frozen=True, eq=False)
class Restrictions:
    """`weights @ coefficients = targets`."""

    weights: np.ndarray
    targets: np.ndarray
    texts: list[str]


def _squeezed(text: str) -> str:
    return re.sub(r"[\s`]", "", text).replace("**", "^").replace("'", '"')


def _pattern(name: str) -> str:
    """Matches the name however it is spaced or quoted."""
    spellings = {"^": r"(?:\^|\*\*)", '"': "[\"']"}
    letters = r"[\s`]*".join(spellings.get(letter, re.escape(letter)) for letter in _squeezed(name))
    return rf"`?{letters}`?(?![\w.(])"


def _with_tokens(text: str, names: list[str]) -> str:
    """Names such as `countryUnited States` are no expressions, so each becomes a token first."""
    squeezed = _squeezed(text)
    present = [at for at, name in enumerate(names) if _squeezed(name) in squeezed]
    present.sort(key=lambda at: (-len(_squeezed(names[at])), names[at] not in text))
    choices = "|".join(f"({_pattern(names[at])})" for at in present) or "(?!)"

    def token(match: re.Match[str]) -> str:
        multiplier = f"{match[1]}*" if match[1] else ""
        return f"{multiplier}.b{present[(match.lastindex or 0) - 2]}"

    return re.sub(rf"(?<![\w.])(?:(\d+\.?\d*)\s*)??(?:{choices})", token, text)


def _linear(side: str, names: list[str]) -> np.ndarray:
    """The weight of each coefficient and, last, the constant. They are found by trying values."""
    node, used = (
        parse(side),
        sorted({int(at) for at in re.findall(_TOKEN, side)} & set(range(len(names)))),
    )
    tokens = [f".b{at}" for at in used]
    if unknown := [name for name in node.names if name not in tokens]:
        advice = (
            did_you_mean(unknown[0], names)
            or f" The coefficients are {listing(f'`{n}`' for n in names)}."
        )
        raise NbregError(f"There is no coefficient `{unknown[0]}`.{advice}")
    if isinstance(node, Name | Number):
        return np.asarray(
            np.eye(1, len(names) + 1, used[0] if used else len(names))[0]
            * getattr(node, "value", 1)
        )
    checks = np.random.default_rng(0).uniform(1, 9, (2, len(used))) * [[1], [-1]]
    trials = np.vstack([np.zeros(len(used)), np.eye(len(used)), checks])
    columns: dict[str, Value] = {
        token: Vector(column) for token, column in zip(tokens, trials.T, strict=True)
    }
    result = numbers(
        Evaluator(Frame.of_values(pd.RangeIndex(len(trials)), columns), NUMERIC).value(node)
    )
    if len(result) == (len(trials) if used else 1) and np.isfinite(result).all():
        slopes = result[1:-2] - result[0]
        if not used or np.allclose(
            result[-2:], checks @ slopes + result[0], 1e-9, 1e-9 * np.abs(result).max()
        ):
            line = np.zeros(len(names) + 1)
            line[used], line[-1] = slopes, result[0]
            return line
    raise NbregError(
        "Only sums of coefficients times numbers can be tested. Multiply out any ratio."
    )


def _whole_term(text: str, design: Design) -> list[int]:
    """The columns meant by a term's or a factor's name, alone or set to zero."""
    wanted = re.sub(r"==?0$", "", _squeezed(text))
    for term in design.terms:
        labels = [
            term.label,
            *(term.parts[0].variable.names if not term.parts[1:] and term.width > 1 else ()),
        ]
        if wanted in map(_squeezed, labels) and wanted not in map(_squeezed, design.names):
            return list(range(term.start, term.span.stop))
    return []


def _lines(text: str, design: Design, kept: np.ndarray) -> Iterator[np.ndarray]:
    names = design.names
    if columns := _whole_term(text, design):
        yield from (
            np.eye(1, len(names) + 1, at)[0] for at in [c for c in columns if kept[c]] or columns
        )
        return
    named = (
        re.sub(r"(?<![\w.(])[Ii]ntercept(?![\w.)])", INTERCEPT, text)
        if design.intercept and not {"intercept", "Intercept"} & set(names)
        else text
    )
    for equation in re.split(r"[,;]", _with_tokens(named, names)):
        if re.search(r"[<>!]", equation):
            raise NbregError(
                'A restriction is an equation. For one side only, add `alternative="greater"` or "less".'
            )
        sides = [_linear(side, names) for side in re.split(r"==?", equation)]
        yield from (left - right for left, right in pairwise(sides)) if sides[1:] else sides


def read(restrictions: object, design: Design, kept: np.ndarray) -> Restrictions:
    texts: list[Any] = (
        list(restrictions) if isinstance(restrictions, list | tuple | pd.Index) else [restrictions]
    )
    if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
        raise NbregError(f"A restriction is text, and several are a list. {_EXAMPLE}")
    lines: list[np.ndarray] = []
    for text in texts:
        try:
            lines += _lines(text, design, kept)
        except NbregError as error:
            message = re.sub(_TOKEN, "...", error.message)
            raise NbregError(f'In the restriction "{text}": {message}') from None
    weights = np.array(lines)[:, :-1]
    if (aliased := weights.any(axis=0) & ~kept).any():
        raise NbregError(
            f"`{design.names[aliased.argmax()]}` is aliased, so it has no estimate to test. Leave it out."
        )
    if not weights.any(axis=1).all():
        raise NbregError(f"A restriction involves no coefficient. {_EXAMPLE}")
    used = weights[:, weights.any(axis=0)]
    if np.linalg.matrix_rank(used / np.abs(used).max(axis=0)) < len(weights):
        raise NbregError(
            "These restrictions repeat or contradict each other. Leave out the one that is implied."
        )
    stated = [text if re.search(r"=[^)]*$", text) else f"{text} = 0" for text in texts]
    return Restrictions(weights, -np.array(lines)[:, -1], stated)
