"""Numbers and matrices as R's console prints them."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence

import numpy as np

from nbreg.report.numbers import not_finite

_CONSOLE_WIDTH = 80
_LEAST_P = sys.float_info.epsilon  # the `eps` of ?format.pval
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_LEGEND = "Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"


def _word(value: float) -> str:
    return not_finite(value, "NaN")


def notation(numbers: list[float], digits: int, decimals: int = 0, penalty: float = 0) -> str:
    """The format in which each of these finite numbers shows up to `digits` significant digits.

    It is fixed unless that is more than `penalty` characters wider than scientific, and then has
    at least `decimals` decimals.
    """
    before_point = after_point = in_mantissa = 0
    exponent_width = len("e+00")
    for number in numbers:
        mantissa, _, exponent = f"{abs(number):.{digits - 1}e}".partition("e")
        places = len(mantissa[2:].rstrip("0"))
        power = int(exponent)
        # To 3 digits 9996 is 1e+04, but fixed notation never rounds a whole number.
        whole = len(f"{abs(number):.0f}") if power >= digits else power + 1 if power > 0 else 1
        before_point = max(before_point, (number < 0) + whole)
        after_point = max(after_point, places - power)
        in_mantissa = max(in_mantissa, places)
        if abs(power) >= 100:
            exponent_width = len("e+100")
    fixed_width = before_point + bool(after_point) + after_point
    scientific_width = (min(numbers) < 0) + 1 + bool(in_mantissa) + in_mantissa + exponent_width
    if fixed_width <= scientific_width + penalty:
        return f"z.{max(after_point, decimals)}f"
    return f"z.{in_mantissa}e"


def together(
    values: Sequence[float] | np.ndarray,
    digits: int,
    decimals: int = 0,
    penalty: float = 0,
    word: Callable[[float], str] = _word,
) -> list[str]:
    """In one `notation`, unpadded. `word` spells those that are not finite."""
    numbers = np.asarray(values, dtype=float).ravel(order="F").tolist()
    finite = [number for number in numbers if math.isfinite(number)]
    style = notation(finite, digits, decimals, penalty) if finite else ""
    return [format(each, style) if math.isfinite(each) else word(each) for each in numbers]


def general(value: float, digits: int = 4) -> str:
    """As `formatC` prints, which pads to one more than the digits."""
    return (f"{value:z.{digits}g}" if math.isfinite(value) else _word(value)).rjust(digits + 1)


def _below_least_p(digits: int, column: int | None) -> str:
    """The text for a p-value that is lost in rounding, beside others that are `column` wide.

    As R's output shows, it has two digits fewer than they, and is cut down to fit among them.
    """

    def bound(shown: int) -> str:
        return f"{_LEAST_P:.{max(1, shown)}g}"

    text = bound(digits - 2)
    if column is not None and digits > 3 and column < digits - 2 + len("<.e-16"):
        text = bound(column - len("< .e-16"))
    spaced = "." in text or len(f"< {text}") <= (column or 0)
    return f"< {text}" if spaced else f"<{text}"


def p_values(values: Sequence[float] | np.ndarray, digits: int) -> list[str]:
    """As `format.pval`: ordinary, small and vanishing values are formatted apart."""
    p = np.asarray(values, dtype=float).tolist()
    small = 1e-3 if digits == 1 else 1e-4  # where R's output changes notation within a column
    texts: dict[float, str] = {}
    for low, high in ((_LEAST_P, small), (small, math.inf)):
        band = [each for each in p if low <= each < high]
        if band:
            texts.update(zip(band, aligned(together(band, digits)), strict=True))
    vanishing = _below_least_p(digits, max(map(len, texts.values()), default=None))
    return [vanishing if each < _LEAST_P else texts.get(each, "NA") for each in p]


def named_vector(names: Sequence[str], texts: Sequence[str]) -> list[str]:
    width = max(map(len, [*names, *texts]))
    per_line = max(1, _CONSOLE_WIDTH // (width + 1))
    return [
        "".join(f"{text:>{width}} " for text in line[start : start + per_line])
        for start in range(0, len(names), per_line)
        for line in (names, texts)
    ]


def _matrix(labels: Sequence[str], columns: list[list[str]]) -> list[str]:
    """Each column starts with its title. Columns that don't fit the console go in a block below."""
    margin = [label.ljust(max(map(len, labels))) for label in ["", *labels]]
    blocks: list[list[str]] = []
    for column in columns:
        width = max(map(len, column)) + 1
        if not blocks or len(blocks[-1][0]) + width > _CONSOLE_WIDTH:
            blocks.append(margin)
        blocks[-1] = [
            line + text.rjust(width) for line, text in zip(blocks[-1], column, strict=True)
        ]
    return [line for block in blocks for line in block]


def aligned(texts: Sequence[str]) -> list[str]:
    width = max(map(len, texts))
    return [text.rjust(width) for text in texts]


def _stars(p: float) -> str:
    return next((mark for limit, mark in _STARS if p <= limit), "")


def coefficient_matrix(
    names: Sequence[str],
    estimate: np.ndarray,
    se: np.ndarray,
    t: np.ndarray,
    p: np.ndarray,
    symbol: str = "t",
    digits: int = 4,
    stars: bool = True,
) -> list[str]:
    """`symbol` is "t" or "z". Estimates and standard errors share their number of decimals."""
    values = np.concatenate([estimate, se])
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    decimals = max(1, digits - 1 - math.floor(math.log10(sizes.min()))) if len(sizes) else 3
    texts = together([round(value, decimals) for value in values.tolist()], digits)
    body = {
        "Estimate": texts[: len(names)],
        "Std. Error": texts[len(names) :],
        f"{symbol} value": together(np.round(t, digits - 1), digits),
        f"Pr(>|{symbol}|)": np.where(np.isnan(p), "NaN", p_values(p, digits - 1)).tolist(),
    }
    aliased = np.isnan(estimate)
    columns = [[title, *np.where(aliased, "NA", column).tolist()] for title, column in body.items()]
    return starred_matrix(names, columns, p if stars else np.empty(0))


def starred_matrix(
    names: Sequence[str], columns: list[list[str]], p: np.ndarray, always: bool = False
) -> list[str]:
    """Each column starts with its title. Unless `always`, the legend needs a star to explain."""
    if not (always or (p < 0.1).any()):
        return _matrix(names, columns)
    stars = [_stars(value) for value in p]
    width = max(map(len, stars))
    marks = ["", *(mark.ljust(width) for mark in stars)]
    return [*_matrix(names, [*columns, marks]), "---", _LEGEND]
