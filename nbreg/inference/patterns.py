"""A joint test of the coefficients that patterns pick, as fixest's `wald` makes it."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from nbreg.errors import NbregError, listing
from nbreg.inference.hypotheses import defined
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import Model
from nbreg.model.testing import Claim, Test


def contrasts(model: Model) -> dict[str, np.ndarray]:
    """Each estimate as weights on the coefficients. `sunab` gives its cells, not their averages."""
    names, weights = model.design.by_cell
    return {names[at]: weights[at] for at in np.flatnonzero(model.result.kept)}


def all_zero(model: Model, chosen: dict[str, np.ndarray]) -> tuple[float, Test]:
    """The F statistic, and the test on the fit's own distribution."""
    weights = np.array(list(chosen.values()))
    statistic = model.covariance.f_statistic(weights, weights @ model.result.coef)
    null = f"{listing(chosen, 12)} {'is' if len(chosen) == 1 else 'are all'} zero"
    claim = Claim("Wald test", null, "it is not" if len(chosen) == 1 else "at least one is not")
    return statistic, defined(Test.wald(claim, statistic, len(chosen), model, model.covariance))


def _matches(name: str, patterns: str | Sequence[str], option: str) -> bool:
    try:
        return any(
            bool(re.search(each.removeprefix("!"), name)) != each.startswith("!")
            for each in ([patterns] if isinstance(patterns, str) else patterns)
        )
    except (re.error, AttributeError, TypeError) as error:
        raise NbregError(
            f'`{option}` takes regular expressions, such as "^year::-" ({error}).'
        ) from None


def wald(fit: Fit, keep: str | Sequence[str] = "", drop: str | Sequence[str] = ()) -> Test:
    """Test that all coefficients are zero whose names match `keep` and don't match `drop`.

    Both are regular expressions, and one that starts with "!" matches what the rest of it doesn't.
    For `sunab` it tests each cohort's own effects, which have names like `year::-2:cohort::1985`.

    >>> fit = nbreg.lm("lwage ~ i(year, black, ref = 1983) | nr + year", nbreg.dataset("wagepan"))
    >>> nbreg.wald(fit, "198[0-2]").df
    (3, 3801)
    """
    model = model_of(fit)
    everything = contrasts(model)
    chosen = {
        name: weights
        for name, weights in everything.items()
        if _matches(name, keep, "keep") and not _matches(name, drop, "drop")
    }
    if not chosen:
        names = listing(f"`{name}`" for name in everything)
        raise NbregError(f"The patterns leave no coefficient to test. There are {names}.")
    return all_zero(model, chosen)[1]
