"""Numbers as R writes them."""

from __future__ import annotations

import math
import struct

import numpy as np

NAN_BITS = 0x7FF8_0000_0000_0001
_SIGN_BIT = 1 << 63


def is_nan(values: np.ndarray) -> np.ndarray:
    """Where an entry is R's NaN, as against its NA."""
    bits = np.array(values, dtype=float).view(np.uint64)
    return np.asarray(bits & np.uint64(_SIGN_BIT - 1) == np.uint64(NAN_BITS))


def special_text(number: float) -> str:
    """How R spells a number that is not finite."""
    if not math.isnan(number):
        return "Inf" if number > 0 else "-Inf"
    (bits,) = struct.unpack("Q", struct.pack("d", number))
    return "NaN" if bits & (_SIGN_BIT - 1) == NAN_BITS else "NA"


def _significant(number: float, digits: int) -> tuple[int, int]:
    """How many of `digits` digits the number needs, and its power of ten."""
    mantissa, _, exponent = f"{abs(number):.{digits - 1}e}".partition("e")
    return max(1, len(mantissa.replace(".", "").rstrip("0"))), int(exponent)


def format_numbers(
    values: np.ndarray, digits: int = 7, decimals: int = 0, penalty: float = 0
) -> list[str]:
    """One notation for all, in which each number shows up to `digits` significant digits.

    Fixed notation is used unless it is more than `penalty` characters wider than scientific, and
    then has at least `decimals` decimals. The results are not padded.
    """
    if values.dtype.kind in "iu":
        return [str(number) for number in values.ravel(order="F").tolist()]
    numbers = np.asarray(values, dtype=float).ravel(order="F").tolist()
    finite = [number for number in numbers if math.isfinite(number)]
    spec = _common_format(finite, digits, decimals, penalty) if finite else ""
    return [
        format(number + 0.0, spec) if math.isfinite(number) else special_text(number)
        for number in numbers
    ]


def _common_format(numbers: list[float], digits: int, decimals: int, penalty: float) -> str:
    needs = [_significant(number, digits) for number in numbers]
    right = max(0, *(used - exponent - 1 for used, exponent in needs))
    left = max(
        max(1, exponent + 1) + (1 if number < 0 else 0)
        for number, (_, exponent) in zip(numbers, needs, strict=True)
    )
    fixed_width = left + (right + 1 if right else 0)
    most = max(used for used, _ in needs)
    exponent_width = 5 if max(abs(exponent) for _, exponent in needs) >= 100 else 4
    scientific_width = (most + 1 if most > 1 else 1) + exponent_width
    if min(numbers) < 0:
        scientific_width += 1
    if fixed_width <= scientific_width + penalty:
        return f".{max(right, decimals)}f"
    return f".{most - 1}e"


def number_as_text(number: float, digits: int = 15) -> str | None:
    """One number by itself, as `as.character` and `paste` write it. NA gives None."""
    if 0.001 <= abs(number) < 99_999 and digits >= 6:  # where fixed notation is never the wider
        return f"{number:.{digits}g}"
    if math.isfinite(number):
        return format(number + 0.0, _common_format([number], digits, 0, 0))
    return None if (word := special_text(number)) == "NA" else word
