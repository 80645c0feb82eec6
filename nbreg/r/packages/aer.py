"""AER: `dispersiontest`, of whether counts vary as a Poisson fit says."""

from __future__ import annotations

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.problem import Problem
from nbreg.estimate.regression import regress
from nbreg.model.fit import Fit
from nbreg.r.stats.htest.reports import Alternative, htest, tail_area
from nbreg.r.stats.models.fits import is_stats_glm
from nbreg.r.stats.probability import Distribution
from nbreg.runtime.context import Context
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList

_TITLES = {"greater": "Overdispersion", "two.sided": "Dispersion", "less": "Underdispersion"}


@function("dispersiontest")
def dispersion_test(
    context: Context, object_: Fit, trafo: float | None = None, alternative: Alternative = "greater"
) -> RList:
    """Cameron and Trivedi's test of α = 0 in Var(y) = μ + α μ^trafo, by an auxiliary regression."""
    model = object_.model
    if not is_stats_glm(object_) or getattr(model.spec.family, "r_name", "") != "poisson":
        raise NbregError("`dispersiontest` takes a fit of `glm` with `family = poisson`.")
    if model.sample.weights is not None:
        raise NbregError("`dispersiontest` takes a fit without weights.")
    y, mean = model.y, model.fitted
    shape = Matrix.of(len(y), [mean ** (0 if trafo is None else trafo - 1)])
    auxiliary = regress(Problem(shape, ((y - mean) ** 2 - y) / mean))
    alpha = auxiliary.coef.item()
    z = alpha / np.sqrt(auxiliary.bread.item() * auxiliary.dispersion)
    name, null = ("dispersion", 1) if trafo is None else ("alpha", 0)
    return htest(
        f"{_TITLES[alternative]} test",
        context.arguments[0].text,
        statistic={"z": z},
        p_value=tail_area(Distribution("norm"), z, alternative),
        estimate={name: null + alpha},
        null_value={name: null},
        alternative=alternative,
    )
