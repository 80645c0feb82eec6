"""A step of a derivation, and the notation that the steps of one fit share.

Values come from the fit itself, and the code is the textbook's way to them. Formulas are Unicode,
since no form of TeX is typeset by every host and export.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from nbreg.errors import row_name
from nbreg.model.fit import Fit

_R_SINGULAR = 1e13  # near this condition number, R's `solve` gives up by default
_UNRELIABLE = 1e10  # with columns of one length, this leaves the normal equations six digits


@dataclass(frozen=True, eq=False, kw_only=True)
class Step:
    name: str
    title: str
    maths: str
    value: float | pd.Series[float] | pd.DataFrame
    meaning: str
    numpy: str
    r: str
    rows: Sequence[str] = ()  # the names of the first, where the value has one for each observation


@dataclass(frozen=True)
class Part:
    title: str
    steps: Sequence[Step]


class Notation:
    """What differs between a plain and a weighted derivation, and which rows and columns count."""

    def __init__(self, fit: Fit) -> None:
        self.fit = fit
        self.model = fit.model
        self.result = fit.model.result
        self.kept = self.result.kept
        self.counted = fit.weights.to_numpy() > 0
        self.X = fit.X.loc[self.counted, self.kept]

        self.weighted = self.result.working_weights is not None
        self.W = "W" if self.weighted else ""
        self.w_i = "wᵢ" if self.weighted else ""
        self.times_w = "w * " if self.weighted else ""
        self.bread = f"Xt{self.W}X_inv"

        # Rows of weight zero are left out.
        self.rows = "" if self.counted.all() else "[fit.weights.to_numpy() > 0]"
        self.r_condition = "" if self.counted.all() else "weights(fit) > 0"
        self.r_rows = "" if self.counted.all() else f"[{self.r_condition}]"

    def by_row(self, values: np.ndarray) -> pd.Series[float]:
        return pd.Series(values, self.X.index)

    def with_row_names(self, step: Step, most: int) -> Step:
        """They are settled now, while it is known which language is asking."""
        if isinstance(step.value, float) or not step.value.index.equals(self.X.index):
            return step
        sample = self.model.sample
        positions = sample.positions[self.counted][:most]
        return replace(step, rows=[row_name(sample.frame.index, at) for at in positions])

    def square(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, self.X.columns, self.X.columns)

    @cached_property
    def XtW(self) -> np.ndarray:
        weights = self.result.working_weights
        return self.X.to_numpy().T if weights is None else self.X.to_numpy().T * weights

    @cached_property
    def XtWX(self) -> np.ndarray:
        return np.asarray(self.XtW @ self.X.to_numpy())

    @cached_property
    def r_tolerance(self) -> str:
        """R calls a matrix singular when its columns merely differ in scale, as 1 and people do."""
        return ", tol = 0" if np.linalg.cond(self.XtWX, 1) > _R_SINGULAR else ""

    @property
    def loses_digits(self) -> bool:
        lengths = np.sqrt(self.XtWX.diagonal())
        return bool(np.linalg.cond(self.XtWX / np.outer(lengths, lengths)) > _UNRELIABLE)
