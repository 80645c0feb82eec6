"""Numbers as R writes them, with its two kinds of missing number."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from contextvars import ContextVar

import numpy as np

from nbreg.report.numbers import not_finite
from nbreg.report.r_style import notation, together

NAN_BITS = 0x7FF8_0000_0000_0001
_SIGN_BIT = 1 << 63
# Gives the option `scipen` of the script that is running.
SCIPEN: ContextVar[Callable[[], float]] = ContextVar("scipen", default=float)


def is_nan(values: np.ndarray) -> np.ndarray:
    """Where an entry is R's NaN, as against its NA."""
    bits = np.array(values, dtype=float).view(np.uint64)
    return np.asarray(bits & np.uint64(_SIGN_BIT - 1) == np.uint64(NAN_BITS))


def special_text(number: float) -> str:
    """How R spells a number that is not finite."""
    (bits,) = struct.unpack("Q", struct.pack("d", number))
    return not_finite(number, "NaN" if bits & (_SIGN_BIT - 1) == NAN_BITS else "NA")


def format_numbers(
    values: np.ndarray, digits: int = 7, decimals: int = 0, penalty: float = 0
) -> list[str]:
    """As `together`, with integers in full and NA told from NaN."""
    if values.dtype.kind in "iu":
        return [str(number) for number in values.ravel(order="F").tolist()]
    return together(values, digits, decimals, penalty, special_text)


def number_as_text(number: float, digits: int = 15, penalty: float = 0) -> str | None:
    """One number by itself, as `as.character` and `paste` write it. NA gives None."""
    if 0.001 <= abs(number) < 99_999 and digits >= 6 and penalty >= 0:  # fixed is never wider
        return f"{number:.{digits}g}"
    if math.isfinite(number):
        return format(number, notation([number], digits, penalty=penalty))
    return None if (word := special_text(number)) == "NA" else word
