"""How a fit, or a view of one, is copied and pickled."""

from __future__ import annotations

from typing import Any, Self, SupportsIndex


class Storable:
    """It never changes, so it is its own copy. Its pickle is `nbreg.load` and plain data."""

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        from nbreg.stored.loading import load, plain_data

        return load, (plain_data(self, int(protocol)),)
