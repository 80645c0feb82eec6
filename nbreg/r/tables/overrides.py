"""stargazer's ways to replace a fit's numbers: `coef`, `se`, `p`, `apply.coef` and their like."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.estimate.distributions import NORMAL
from nbreg.model.fit import Fit
from nbreg.r.stats.models import fits
from nbreg.runtime.context import Callback
from nbreg.runtime.convert import as_atomic, as_matrix
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import names_of


def _by_coefficient(fit: Fit, entry: Any, argument: str) -> np.ndarray:
    """Values go by their names if they have them. Only `coef` may leave some out."""
    given = as_matrix(entry) if argument == "ci.custom" else as_atomic(entry)
    columns, names = fits.listed(fit), names_of(given)
    if names is not None:
        known = {name: at for at, name in enumerate(fits.r_names(fit))}
        needed = () if argument == "coef" else fits.names_at(fit, fits.listed(fit, complete=False))
        if not known.keys() >= set(names) >= set(needed):
            raise NbregError(
                f"An entry of `{argument}` has other coefficients than its model, `{fit.formula}`."
                " Give one entry for each model in turn, and NULL to keep a model's own."
            )
        columns = np.array([known[name] for name in names], dtype=int)
    elif len(given) != len(columns):
        columns = fits.listed(fit, complete=False)
    shape = (len(columns), 2) if argument == "ci.custom" else (len(columns),)
    is_blank = given.size == 1 and given.missing().all()
    if not isinstance(given, Vector) or (given.size != np.prod(shape) and not is_blank):
        what = {"se": "one standard error", "ci.custom": "two limits"}.get(argument, "one number")
        raise NbregError(f"Each entry of `{argument}` needs {what} for each coefficient.")
    values = np.full((fit.model.design.width, *shape[1:]), np.nan)
    values[columns] = np.nan if is_blank else given.floats.reshape(shape)
    return values.T


def _alike(a: np.ndarray, b: np.ndarray) -> bool:
    return bool(np.allclose(a, b, rtol=1e-9, atol=0, equal_nan=True))


@dataclass(frozen=True)
class Overrides:
    """`lists` have an entry for each model, and `functions` serve all. Both go by R's names."""

    lists: Mapping[str, RList | None]
    functions: Mapping[str, Callback | None]
    t_auto: bool
    p_auto: bool

    def _applied(self, part: str, values: np.ndarray) -> np.ndarray:
        function = self.functions[part]
        if function is None:
            return values
        results = [as_atomic(function(each)) if np.isfinite(each) else None for each in values.flat]
        if not all(
            each is None or (isinstance(each, Vector) and each.size == 1) for each in results
        ):
            raise NbregError(f"`apply.{part}` must turn each number into one number.")
        numbers = [each.floats.item() if isinstance(each, Vector) else np.nan for each in results]
        return np.reshape(numbers, values.shape)

    def _refuse_unclear_scale(self, given: Mapping[str, np.ndarray]) -> None:
        if "se" in given and not self.functions["se"] and self.p_auto and "p" not in given:
            raise NbregError(
                "The coefficients are transformed, and `se` could be on either scale, so the stars"
                " are unknown. For the fit's own tests add `t.auto = FALSE, p.auto = FALSE`; for"
                " others give `p =`, or pass `coeftest(m, vcov)` in place of the fit."
            )

    @np.errstate(all="ignore")
    def lines(self, fit: Fit, at: int, level: float, shows_limits: bool) -> np.ndarray:
        """As `tidy`, for model number `at`. New numbers are tested on the normal distribution."""
        own = fits.tidy_lines(fit, level)
        given = {
            argument: _by_coefficient(fit, entries.items[at], argument)
            for argument, entries in self.lists.items()
            if entries and at < len(entries) and entries.items[at] is not None
        }
        coef, se = given.get("coef", own[0]), given.get("se", own[1])
        lines = NORMAL.tidy(self._applied("coef", coef), self._applied("se", se), level)
        is_ratio = "coef" in given and _alike(coef, np.exp(own[0]))
        # stargazer divides whatever it shows, so exp(b) / se would decide the stars.
        before = NORMAL.tidy(own[0] if is_ratio else coef, se, level)
        is_mismatched = is_ratio or (self.functions["coef"] and not _alike(lines[2], before[2]))
        if is_mismatched:
            self._refuse_unclear_scale(given)
            if self.p_auto and "p" not in given:
                r_gives("other stars: it tests the transformed coefficients. These test the fit's.")
            is_own = "se" not in given and (is_ratio or "coef" not in given)
            lines[2:4] = own[2:4] if is_own else before[2:4]
            limits = np.exp(before[4:]) if is_ratio else before[4:]
            lines[4:] = np.sort(self._applied("coef", limits), axis=0)
        is_changed = given.keys() & {"coef", "se"} or self.functions["coef"] or self.functions["se"]
        for row, part, is_auto in ((2, "t", self.t_auto), (3, "p", self.p_auto)):
            usual = lines[row] if is_changed and is_auto else own[row]
            lines[row] = self._applied(part, given.get(part, usual))
        if "ci.custom" in given:
            lines[4:] = self._applied("ci", given["ci.custom"])
        elif self.functions["ci"]:
            lines[4:] = self._applied("ci", before[4:] if is_mismatched else lines[4:])
        if is_mismatched and shows_limits and "ci.custom" not in given:
            r_gives("other intervals, from transformed coefficients. These transform the fit's.")
        return lines
