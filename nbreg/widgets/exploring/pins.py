"""The models that a user has pinned."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from nbreg.model.fit import Fit
from nbreg.present.comparison import compare
from nbreg.report.table import Table


@dataclass(frozen=True, repr=False)
class Pinned(Table):
    """A side-by-side table that is also the sequence of its fits."""

    fits: tuple[Fit, ...] = ()

    @classmethod
    def of(cls, fits: tuple[Fit, ...]) -> Pinned:
        if not fits:
            return cls(notes=["No model is pinned."])
        table = compare(*fits)
        return cls(
            table.header, table.rows, "Pinned models", notes=table.notes, centred=True, fits=fits
        )

    def __len__(self) -> int:
        return len(self.fits)

    def __iter__(self) -> Iterator[Fit]:
        return iter(self.fits)

    def __getitem__(self, at: int) -> Fit:
        return self.fits[at]
