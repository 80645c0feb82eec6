"""Numbers as nbreg's own tables show them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from numbers import Integral

from nbreg.errors import NbregError, as_typed

STARS = (0.05, 0.01, 0.001)
_MOST_DECIMALS = 8
_MOST_DIGITS = 11


def stars(p: float, thresholds: Sequence[float] = STARS) -> str:
    return "*" * sum(p < threshold for threshold in thresholds)


def star_legend(thresholds: Sequence[float] = STARS) -> str:
    levels = enumerate(sorted(thresholds, reverse=True), start=1)
    return ", ".join(f"{'*' * rank} p < {threshold:g}" for rank, threshold in levels)


def decimals_for(scale: float, digits: int) -> int:
    """The decimals that show `scale` to this many significant digits."""
    if not scale or not math.isfinite(scale):
        return digits
    return max(0, digits - 1 - math.floor(math.log10(abs(scale))))


def readable_decimals(errors: Iterable[float]) -> int:
    """Two, or as many as give every standard error two digits."""
    return max([2, *(decimals_for(error / 0.95, 2) for error in errors if error > 0)])


def checked_digits(digits: object) -> int | None:
    if digits is None:
        return None
    if isinstance(digits, bool) or not isinstance(digits, Integral) or int(digits) not in range(9):
        raise NbregError(f"`digits` is {as_typed(digits)}. Give a whole number from 0 to 8.")
    return int(digits)


def not_finite(value: float, undefined: str = "NA") -> str:
    return {math.inf: "Inf", -math.inf: "-Inf"}.get(value, undefined)


def fixed(value: float, decimals: int) -> str:
    """Scientific notation takes over where a row of zeros would be unreadable."""
    if not math.isfinite(value):
        return not_finite(value)
    if decimals > _MOST_DECIMALS or abs(value) >= 10**_MOST_DIGITS:
        return f"{value:.5g}" if abs(value) >= 1e-4 or not value else f"{value:.3e}"
    return f"{value:z.{decimals}f}"


def significant(value: float, digits: int = 4) -> str:
    return fixed(value, decimals_for(value, digits))


def brief(value: float, digits: int = 3) -> str:
    """For sentences: no trailing zeros, and thousands set apart."""
    if not 1e-4 <= abs(value) < 1e15:
        return "NA" if math.isnan(value) else f"{value:z.{digits}g}"
    text = f"{value:,.{decimals_for(value, digits)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def row_decimals(
    estimates: Iterable[float], errors: Iterable[float], digits: int, aligned: bool
) -> list[int]:
    """Decimals for each row. `aligned` makes them all the same, unless their scales differ much."""
    own = []
    shown = []
    for estimate, error in zip(estimates, errors, strict=True):
        # In a perfect fit the standard error is rounding, and the estimate sets the scale.
        own.append(decimals_for(error if error > 1e-9 * abs(estimate) else estimate, digits))
        if not math.isnan(estimate):
            shown.append(own[-1])
    most = max(shown, default=digits)
    if aligned and most <= _MOST_DECIMALS and most - min(shown, default=0) <= 4:
        return [most] * len(own)
    return own


def p_value(p: float) -> str:
    if p < 2.2e-16:
        return "<2e-16"
    return f"{p:.2e}" if p < 1e-4 else significant(p, 3)


def p_equals(p: float) -> str:
    return "p < 2e-16" if p < 2.2e-16 else f"p = {p_value(p)}"
