"""Restrictions as people write them, read into their estimates and gradients."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, permutations

import numpy as np
import pandas as pd

from nbreg.design.coding import INTERCEPT, Design
from nbreg.design.evaluation import operand_value
from nbreg.design.frame import Frame
from nbreg.errors import NbregError, did_you_mean, listing
from nbreg.language.parser import parse
from nbreg.language.syntax import Name, Node, Number
from nbreg.model.derivatives import derivative
from nbreg.model.fitting import Model
from nbreg.runtime.coercion import numbers
from nbreg.runtime.values import Value, Vector

_TOKEN = r"\.b(\d+)"  # stands for the coefficient in that column
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_MOST_REORDERED = 4  # parts of an interaction
_EXAMPLE = 'Write restrictions such as "educ = 0" or "educ + 2*exper = 0.1".'


@dataclass(frozen=True, eq=False)
class Restriction:
    """`estimate` is the side that holds the coefficients, and `gradient` its derivative in each."""

    estimate: float
    target: float
    gradient: np.ndarray
    linear: bool = True

    def minus(self, other: Restriction) -> Restriction:
        """With the coefficients moved to the left, and the constants to the right."""
        return Restriction(
            estimate=self.estimate - other.estimate,
            target=self.target - other.target,
            gradient=self.gradient - other.gradient,
            linear=self.linear and other.linear,
        )


def _squeezed(text: str) -> str:
    return re.sub(r"[\s`]", "", text).replace("**", "^").replace("'", '"')


def _pattern(name: str) -> str:
    """Matches the name however it is spaced or quoted. One that is a number needs its backticks."""
    spellings = {"^": r"(?:\^|\*\*)", '"': "[\"']"}
    letters = r"[\s`]*".join(spellings.get(letter, re.escape(letter)) for letter in _squeezed(name))
    if re.fullmatch(_NUMBER, _squeezed(name)):
        return f"`{letters}`"
    return rf"`?{letters}`?(?![\w.(])"


def _spellings(text: str, names: list[str]) -> dict[str, int]:
    """The names that may be in the text, with their columns. `u:x` is as good as `x:u`."""
    squeezed = _squeezed(text)
    found = {name: at for at, name in enumerate(names) if _squeezed(name) in squeezed}
    for at, name in enumerate(names if ":" in text else ()):
        parts = _outside_brackets(name, ":")
        if len(parts) <= _MOST_REORDERED and all(_squeezed(part) in squeezed for part in parts):
            for order in permutations(parts):
                found.setdefault(":".join(order), at)
    return found


def _with_tokens(text: str, names: list[str]) -> str:
    """Names such as `countryUnited States` are no expressions, so each becomes a token first."""
    columns = _spellings(text, names)
    present = sorted(columns, key=lambda name: (-len(_squeezed(name)), name not in text))
    choices = "|".join(f"({_pattern(name)})" for name in present) or "(?!)"

    def token(match: re.Match[str]) -> str:
        if match.lastindex is None:  # a number alone
            return match[0]
        multiplier = f"{match[1]}*" if match[1] else ""
        return f"{multiplier}.b{columns[present[match.lastindex - 2]]}"

    # A number is taken whole, so the e of 1e-3 is never a coefficient. `2 educ` multiplies.
    return re.sub(rf"(?<![\w.])(?:(?:((?>{_NUMBER}))\s*)??(?:{choices})|{_NUMBER})", token, text)


def _evaluated(node: Node, used: list[int], points: np.ndarray) -> np.ndarray:
    """The expression at each row of `points`, whose columns are the `used` coefficients."""
    columns: dict[str, Value] = {
        f".b{at}": Vector(column) for at, column in zip(used, points.T, strict=True)
    }
    frame = Frame.of_values(pd.RangeIndex(len(points)), columns)
    values = numbers(operand_value(node, frame))
    if values.shape != (len(points) if used else 1,):
        raise NbregError("Each side must be one number. Add coefficients with `+`.")
    return values


def _linear_form(node: Node, used: list[int]) -> tuple[np.ndarray, float] | None:
    """The weights and the constant of a linear expression, found by trying values."""
    if isinstance(node, Name):
        return np.ones(1), 0.0
    sizes = np.array([[1], [-1], [1e4], [-1e4]])
    checks = np.random.default_rng(0).uniform(1, 9, (len(sizes), len(used))) * sizes
    values = _evaluated(node, used, np.vstack([np.zeros(len(used)), np.eye(len(used)), checks]))
    constant, weights = values[0], values[1 : len(used) + 1] - values[0]
    slack = 1e-9 * (np.abs(checks) @ np.abs(weights) + np.abs(sizes[:, 0] * constant))
    misses = np.abs(checks @ weights + constant - values[len(used) + 1 :])
    return (weights, constant) if np.isfinite(values).all() and (misses <= slack).all() else None


def _linearised(node: Node, used: list[int], coef: np.ndarray) -> tuple[float, np.ndarray]:
    """The value and the gradient at the estimates, for the delta method."""

    def moving_each(values: np.ndarray) -> np.ndarray:
        points = np.tile(coef, (len(coef), 1))
        np.fill_diagonal(points, values)
        return _evaluated(node, used, points)

    estimate = float(moving_each(coef)[0])
    gradient = derivative(moving_each, coef, scale=np.where(coef == 0, 1, np.abs(coef)))
    if not np.isfinite([estimate, *gradient]).all():
        raise NbregError("It is undefined at the estimates, as a log of a negative number is.")
    return estimate, gradient


def _side(text: str, model: Model) -> Restriction:
    names, coef = model.design.names, model.result.coef
    node = parse(text)
    used = sorted({int(at) for at in re.findall(_TOKEN, text) if int(at) < len(names)})
    for name in node.names:
        if name not in [f".b{at}" for at in used]:
            known = listing(f"`{other}`" for other in names)
            advice = did_you_mean(name, names) or f" The coefficients are {known}."
            raise NbregError(f"There is no coefficient `{name}`.{advice}")
    _require_estimated(model, used)
    gradient = np.zeros(len(names))
    if not used:
        points = np.empty((1, 0))
        constant = node.value if isinstance(node, Number) else _evaluated(node, [], points)[0]
        if not np.isfinite(constant):
            raise NbregError(f"`{node.text}` is not a finite number.")
        return Restriction(0.0, -float(constant), gradient)
    form = _linear_form(node, used)
    if form is None:
        estimate, gradient[used] = _linearised(node, used, coef[used])
        return Restriction(estimate, 0.0, gradient, linear=False)
    gradient[used], constant = form
    return Restriction(float(gradient @ coef), -float(constant), gradient)


def _require_estimated(model: Model, columns: list[int]) -> None:
    for at in columns:
        if not model.result.kept[at]:
            raise NbregError(
                f"`{model.design.names[at]}` is aliased, so it has no estimate to test."
                " Leave it out."
            )


def _same_parts(one: str, other: str) -> bool:
    return sorted(one.split(":")) == sorted(other.split(":"))


def _whole_term(text: str, design: Design) -> list[int]:
    """The columns meant by a term's or a factor's name, alone or set to zero."""
    wanted = re.sub(r"==?0$", "", _squeezed(text))
    for term in design.terms:
        labels = [term.label]
        if len(term.parts) == 1 and term.width > 1:
            labels += term.parts[0].variable.names
        is_meant = any(_same_parts(wanted, _squeezed(label)) for label in labels)
        if is_meant and wanted not in map(_squeezed, design.names):
            return list(range(term.start, term.span.stop))
    return []


def _outside_brackets(text: str, separator: str) -> list[str]:
    """`text` split where the pattern matches outside every bracket."""
    pieces = []
    start = 0
    for match in re.finditer(separator, text):
        if text.count("(", 0, match.start()) == text.count(")", 0, match.start()):
            pieces.append(text[start : match.start()])
            start = match.end()
    return [*pieces, text[start:]]


def _restrictions(text: str, model: Model) -> Iterator[Restriction]:
    design = model.design
    columns = _whole_term(text, design)
    if columns:
        estimated = [at for at in columns if model.result.kept[at]]
        _require_estimated(model, estimated or columns)
        for at in estimated:
            yield Restriction(model.result.coef.item(at), 0.0, np.eye(1, design.width, at)[0])
        return
    if design.intercept and not {"intercept", "Intercept"} & set(design.names):
        text = re.sub(r"(?<![\w.(])[Ii]ntercept(?![\w.)])", INTERCEPT, text)
    for equation in _outside_brackets(_with_tokens(text, design.names), "[,;]"):
        if re.search(r"[<>!]", equation):
            raise NbregError(
                'A restriction is an equation. For one side only, add `alternative="greater"`'
                ' or "less".'
            )
        sides = [_side(side, model) for side in _outside_brackets(equation, "==?")]
        if len(sides) == 1:
            yield sides[0]
        yield from (left.minus(right) for left, right in pairwise(sides))


def as_texts(restrictions: object) -> list[str]:
    several = isinstance(restrictions, list | tuple | pd.Index | np.ndarray)
    texts = np.ravel(np.array(restrictions, dtype=object)).tolist() if several else [restrictions]
    if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
        raise NbregError(f"A restriction is text, and several are a list. {_EXAMPLE}")
    return list(map(str, texts))


def stated(text: str) -> str:
    """An expression alone is tested against zero."""
    return text if len(_outside_brackets(text, "=")) > 1 else f"{text} = 0"


def _independent(gradients: np.ndarray) -> bool:
    uses = np.count_nonzero(gradients, axis=0)
    if uses.max() == 1:  # no two share a coefficient
        return True
    used = gradients[:, uses > 0]
    return bool(np.linalg.matrix_rank(used / np.abs(used).max(axis=0)) == len(gradients))


@np.errstate(all="ignore")
def read(texts: list[str], model: Model) -> list[Restriction]:
    found: list[Restriction] = []
    for text in texts:
        try:
            found += _restrictions(text, model)
        except NbregError as error:
            message = re.sub(_TOKEN, "...", error.message)
            raise NbregError(f'In the restriction "{text}": {message}') from None
    gradients = np.array([restriction.gradient for restriction in found])
    if not gradients.any(axis=1).all():
        raise NbregError(f"A restriction involves no coefficient. {_EXAMPLE}")
    if not _independent(gradients):
        raise NbregError(
            "These restrictions repeat or contradict each other. Leave out the one that is implied."
        )
    return found
