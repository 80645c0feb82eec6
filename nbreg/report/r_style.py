"""Numbers and matrices as R's console prints them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

_CONSOLE_WIDTH = 80
_EPSILON = 2.0**-52
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_LEGEND = "Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"


def _word(value: float) -> str:
    return {math.inf: "Inf", -math.inf: "-Inf"}.get(value, "NaN")


def _shape(value: float, digits: int) -> tuple[int, int]:
    """The significant digits that the rounded value needs, and its power of ten."""
    mantissa, _, exponent = f"{abs(value):.{digits - 1}e}".partition("e")
    return max(1, len(mantissa.replace(".", "").rstrip("0"))), int(exponent)


def together(values: Sequence[float] | np.ndarray, digits: int) -> list[str]:
    """One notation and one number of decimals for all: fixed, unless scientific is narrower."""
    finite = [float(value) for value in values if math.isfinite(value)]
    shapes = [_shape(value, digits) for value in finite]
    decimals = max([0, *(needed - 1 - power for needed, power in shapes)])
    mantissa = max((needed for needed, _ in shapes), default=1) - 1
    styles = [f"z.{decimals}f", f"z.{mantissa}e"]
    style = min(
        styles, key=lambda style: max((len(format(value, style)) for value in finite), default=0)
    )
    return [format(value, style) if math.isfinite(value) else _word(value) for value in values]


def general(value: float, digits: int = 4) -> str:
    """As `formatC` prints, which pads to one more than the digits."""
    return (f"{value:z.{digits}g}" if math.isfinite(value) else _word(value)).rjust(digits + 1)


def p_values(values: Sequence[float] | np.ndarray, digits: int) -> list[str]:
    """Ordinary and tiny values are formatted apart. Those under machine precision get a bound."""
    p = np.asarray(values, dtype=float)
    texts = np.full(len(p), "NaN", dtype=object)
    ordinary = p >= (1e-3 if digits == 1 else 1e-4)
    tiny = (p >= _EPSILON) & ~ordinary
    for group in (ordinary, tiny):
        texts[group] = together(p[group], digits)
    widest = max(map(len, texts[ordinary | tiny]), default=0)
    kept = max(1, digits - 2)
    if widest and kept > 1 and kept + 6 > widest:
        kept = max(1, widest - 7)
    gap = "" if kept == 1 and widest <= 6 else " "
    texts[p < _EPSILON] = f"<{gap}{_EPSILON:.{kept - 1}e}"
    return list(texts)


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
) -> list[str]:
    """`symbol` is "t" or "z". Estimates and standard errors share their number of decimals."""
    values = np.concatenate([estimate, se])
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    decimals = max(1, 3 - math.floor(math.log10(sizes.min()))) if len(sizes) else 3
    texts = together([round(value, decimals) for value in values.tolist()], 4)
    body = {
        "Estimate": texts[: len(names)],
        "Std. Error": texts[len(names) :],
        f"{symbol} value": together(np.round(t, 3), 4),
        f"Pr(>|{symbol}|)": p_values(p, 3),
    }
    aliased = np.isnan(estimate)
    columns = [[title, *np.where(aliased, "NA", column).tolist()] for title, column in body.items()]
    if not (p < 0.1).any():
        return _matrix(names, columns)
    stars = [_stars(value) for value in p]
    width = max(map(len, stars))
    columns.append(["", *(mark.ljust(width) for mark in stars)])
    return [*_matrix(names, columns), "---", _LEGEND]
