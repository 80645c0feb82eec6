"""The kinds of answer that an exercise can have, and when one agrees with another."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, a_kind
from nbreg.model.fit import Fit
from nbreg.runtime.spelling import folded

LEAST_DIGITS = 3
KEY_DIGITS = 6  # other machines and other routes to a number differ beyond these
NOISE = 1e-9  # the relative error that subtracting typed figures can leave
_ZERO = 1e-7  # what rounding can leave of a computed zero
_LEAST_ROUNDING = 1e-18  # a smaller number is meant, as a p-value is


@dataclass(frozen=True)
class Answer:
    """A model's `numbers` are its coefficients and then their standard errors."""

    kind: Literal["numbers", "text", "model"]
    numbers: list[float] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    text: str = ""
    nobs: int = 0

    @classmethod
    def of(cls, thing: Any) -> Answer:
        if isinstance(thing, Fit):
            # Sorted, since neither the order of the terms nor their spelling changes a model.
            table = thing.tidy()[["estimate", "se"]].dropna(subset="estimate")
            values = table.sort_values("estimate").to_numpy().T.ravel()
            return cls("model", values.tolist(), nobs=thing.nobs)
        thing = pd.Series(thing) if isinstance(thing, dict) else thing
        try:
            array = np.ravel(thing)
            if all(isinstance(each, str | bool) for each in array.tolist()) and array.size:
                return cls("text", text=", ".join(folded(str(each)) for each in array))
            # By way of text, since 0.541 in single precision would widen to 0.5410000086.
            entries = array.astype(str) if array.dtype == np.float32 else array
            numbers = [float(each) for each in entries.tolist()]
        except (TypeError, ValueError):
            raise NbregError(
                f"An answer is a number, a vector, a text or a fitted model, not {a_kind(thing)}."
            ) from None
        is_named = isinstance(thing, pd.Series) and thing.index.inferred_type == "string"
        return cls("numbers", numbers, list(thing.index) if is_named and len(thing) > 1 else [])

    @property
    def description(self) -> str:
        if self.kind != "numbers":
            return "text in quotes" if self.kind == "text" else "a fitted model"
        return "a single number" if len(self.numbers) == 1 else f"{len(self.numbers):,} numbers"

    def lined_up(self, key: Answer) -> list[float]:
        """These numbers in the key's order, where both have the same names."""
        if self.names and sorted(self.names) == sorted(set(key.names)):
            return [self.numbers[self.names.index(name)] for name in key.names]
        return self.numbers


def significant_digits(number: float) -> int:
    """Those of the shortest decimal that gives this number, but for the noise of binary arithmetic.

    So 0.0598 - 0.0391, which comes to 0.020699999999999996, has three.
    """
    lengths = range(1, 18)
    return next(n for n in lengths if math.isclose(float(f"{number:.{n}g}"), number, rel_tol=NOISE))


def last_place(key: float, digits: int) -> float:
    """One unit in the key's last digit, when it is written with this many."""
    return float(10.0 ** (math.floor(math.log10(abs(key))) - digits + 1))


def is_count(key: float) -> bool:
    return key.is_integer() and abs(key) < 10**KEY_DIGITS


def digits_compared(given: float, key: float) -> int:
    """As many as both give. Every digit of a count is meant, its last zeros too."""
    digits = min(significant_digits(given), significant_digits(key), KEY_DIGITS)
    return max(digits, LEAST_DIGITS, len(str(abs(int(key)))) if is_count(key) else 0)


def _rounds_to(given: float, key: float, digits: int) -> bool:
    # The hundredth is for a key that was itself rounded close to the halfway point.
    return abs(given - key) <= 0.51 * last_place(key, digits)


def may_be_zero(key: float) -> bool:
    """Whether it could be the rounding error of a zero, such as the sum of the residuals."""
    return _LEAST_ROUNDING < abs(key) < _ZERO


def agrees(given: float, key: float, tolerance: float | None = None) -> bool:
    if not (math.isfinite(given) and math.isfinite(key)):
        return repr(given) == repr(key)
    if tolerance is not None:
        return abs(given - key) <= tolerance + NOISE * max(tolerance, 1e-6 * abs(key))
    if key == 0:
        return abs(given) < _ZERO
    if given == 0:
        return may_be_zero(key)
    return _rounds_to(given, key, digits_compared(given, key))


def is_too_short(given: float, key: float) -> bool:
    """Whether it is the key, rounded to fewer digits than are wanted."""
    if not (math.isfinite(given) and math.isfinite(key)) or is_count(key):
        return False
    digits = significant_digits(given)
    return digits < LEAST_DIGITS and _rounds_to(given, key, max(digits, 2))
