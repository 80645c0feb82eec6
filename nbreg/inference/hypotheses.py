"""Wald tests of linear restrictions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nbreg.errors import NbregError, listing, one_of
from nbreg.estimate.covariance import Covariance
from nbreg.estimate.distributions import t_below
from nbreg.inference.restrictions import read
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import Model
from nbreg.model.testing import Claim, Test

ALTERNATIVES = ("two-sided", "greater", "less")


def defined(test: Test) -> Test:
    if math.isnan(test.statistic):
        raise NbregError(f"{test.claim.name}: {test.note}")
    return test


def wald(model: Model, restrictions: object, covariance: Covariance, root: np.ndarray) -> Test:
    """`root` carries the coordinates of `covariance` over to the coefficients."""
    asked = read(restrictions, model.design, model.regression.kept)
    lines, estimates = asked.weights @ root, asked.weights @ model.regression.solution.coef
    distance = estimates - asked.targets
    claim = Claim("Linear hypothesis", listing(asked.texts), "this does not hold")
    test = defined(
        Test.f(claim, covariance.f_of_distance(lines, distance), len(lines), model, covariance)
    )
    if len(lines) > 1:
        return test
    se = covariance.errors(lines)[0]
    with np.errstate(all="ignore"):
        return replace(test, estimate=float(estimates[0]), se=float(se), t=float(distance[0] / se))


def hypothesis(fit: Fit, restrictions: str | Sequence[str], alternative: str = "two-sided") -> Test:
    """F test of one restriction, or of a list jointly. A factor's name stands for all its dummies.

    One restriction also gives `estimate` (of its terms in the coefficients, moved to the left), `se` and `t`,
    and may be one-sided: "greater" is the alternative that the left side exceeds the right.

    >>> fit = nbreg.lm("lwage ~ jc + univ + exper", nbreg.dataset("twoyear"))
    >>> round(nbreg.hypothesis(fit, "jc = univ", alternative="less").p, 3)
    0.071
    """
    model = model_of(fit)
    side = one_of(
        "alternative", "two-sided" if alternative == "two.sided" else alternative, ALTERNATIVES
    )
    test = wald(model, restrictions, model.covariance, model.regression.solution.root)
    if side == "two-sided":
        return test
    if test.t is None:
        raise NbregError(
            "A joint test has no sides. Test one restriction, or leave out `alternative`."
        )
    claim = replace(
        test.claim,
        name="One-sided linear hypothesis",
        otherwise=f"the left side is {side} than the right",
    )
    return replace(
        test,
        claim=claim,
        p=float(t_below(-test.t if side == "greater" else test.t, model.covariance.df)),
    )
