"""Which entries a subscript of numbers picks."""

from __future__ import annotations

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.syntax import number_text
from nbreg.runtime.values import Vector


def row_positions(value: Vector, length: int, most: int | None = None) -> np.ndarray:
    """Positions from 0 for R's numbers from 1, and -1 for NA.

    As in R, negative numbers leave entries out, fractions are dropped, and 0 picks nothing.
    Where R would give NA for a number past the end (or past `most`), this refuses.
    """
    most = length if most is None else most
    whole = value.values.ravel(order="F")
    if len(whole) == 1 and -length <= whole.item() <= -1:  # as in `x[-i]`
        others = np.arange(length - 1)
        others[-int(whole.item()) - 1 :] += 1
        return others
    is_whole = whole.dtype.kind == "i" and len(whole)
    if is_whole and whole[whole.argmin()] >= 1 and whole[whole.argmax()] <= most:
        return whole.astype(np.intp, copy=False) - 1
    numbers = np.trunc(value.floats.ravel(order="F"))
    if (numbers < 0).any():
        if not (numbers <= 0).all():
            raise NbregError(
                "Negative positions leave entries out, and can't be mixed with positive ones or NA."
                " To leave out a range, write `-(1:3)`."
            )
        kept = np.ones(length + 1, dtype=bool)
        kept[(-numbers[numbers >= -length]).astype(np.intp)] = False
        return np.flatnonzero(kept[1:])
    beyond = numbers[numbers > most]
    if len(beyond):
        extent = f"Positions run from 1 to {length:,} here" if length else "This is empty"
        raise NbregError(f"{extent}, so there is no entry {number_text(beyond[0])}.")
    numbers = numbers[numbers != 0]
    return np.where(np.isnan(numbers), 0, numbers).astype(np.intp) - 1
