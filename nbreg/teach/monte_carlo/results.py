"""What each estimator gave in each sample, and the summaries of that."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, as_typed
from nbreg.language import limits

LEVEL = 0.95
MOST_REPLICATIONS = 1_000_000
_FEWEST_TO_JUDGE = 30  # estimates; the verdicts' normal approximations need as many
_NORMAL_IQR = 1.349
_MOST_DRAWS = 2_000_000_000

Progress: TypeAlias = Callable[[float], object]  # hears the share of the work that is done


class Summary(NamedTuple):
    mean: float = np.nan
    bias: float = np.nan
    sd: float = np.nan
    mean_se: float = np.nan
    coverage: float = np.nan
    rejects: float = np.nan  # a zero coefficient, at 5%


@dataclass(frozen=True, eq=False)
class Estimates:
    """One estimator in every sample. `half_widths` are those of its 95% intervals."""

    values: np.ndarray
    errors: np.ndarray
    half_widths: np.ndarray

    @classmethod
    def blank(cls, reps: int) -> Estimates:
        return cls(*np.full((3, reps), np.nan))

    def record(
        self,
        samples: slice | int,
        values: np.ndarray | float,
        errors: np.ndarray | float,
        critical: float,
    ) -> None:
        """An estimate counts only with a standard error, so all summaries use the same samples."""
        usable = np.isfinite(values) & np.isfinite(errors) & (errors > 0)
        self.values[samples] = np.where(usable, values, np.nan)
        self.errors[samples] = np.where(usable, errors, np.nan)
        self.half_widths[samples] = critical * self.errors[samples]

    @cached_property
    def known(self) -> np.ndarray:
        """The estimates of the samples that gave one."""
        return np.asarray(self.values[~np.isnan(self.values)])

    @cached_property
    def robust_sd(self) -> float:
        """The SD that the quartiles would imply for a normal distribution."""
        ordered = np.sort(self.known)
        quarter = len(ordered) // 4
        return float(ordered[-1 - quarter] - ordered[quarter]) / _NORMAL_IQR if quarter else np.nan

    @property
    def failures(self) -> int:
        return len(self.values) - len(self.known)

    @property
    def mostly_fails(self) -> bool:
        """The samples that are left are then a selection, which says little of the estimator."""
        return self.failures > len(self.known)

    @property
    def can_be_judged(self) -> bool:
        return len(self.known) >= _FEWEST_TO_JUDGE and not self.mostly_fails

    def excludes(self, value: float) -> np.ndarray:
        """Whether each interval leaves out `value`. It is False where there is no interval."""
        return np.asarray(np.abs(self.values - value) > self.half_widths)

    def summary(self, truth: float) -> Summary:
        if len(self.known) < 2:
            return Summary()
        mean = float(self.known.mean())
        return Summary(
            mean=mean,
            bias=mean - truth,
            sd=float(self.known.std(ddof=1)),
            mean_se=float(np.nansum(self.errors) / len(self.known)),
            coverage=(len(self.known) - np.count_nonzero(self.excludes(truth))) / len(self.known),
            rejects=np.count_nonzero(self.excludes(0)) / len(self.known),
        )


@dataclass(frozen=True, eq=False)
class Outcome:
    """The estimates of one term, by each estimator's name. `causes` say why some samples fail."""

    term: str
    truth: float
    estimates: Mapping[str, Estimates]
    causes: Mapping[str, str] = field(default_factory=dict)

    @property
    def reps(self) -> int:
        return len(next(iter(self.estimates.values())).values)

    @cached_property
    def summaries(self) -> dict[str, Summary]:
        return {name: each.summary(self.truth) for name, each in self.estimates.items()}

    def to_frame(self, columns: Sequence[str] = Summary._fields) -> pd.DataFrame:
        frame = pd.DataFrame(list(self.summaries.values()), index=list(self.summaries))
        return frame[list(columns)]


def require_between(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise NbregError(f"`{name}` is {as_typed(value)}. Give a number from {low:,} to {high:,}.")


def require_affordable(reps: int, draws_per_sample: int) -> None:
    require_between("reps", reps, 2, MOST_REPLICATIONS)
    limits.require_within(
        reps * draws_per_sample, _MOST_DRAWS, "draws (reps × n)", "Use fewer of either."
    )
