"""Wald tests of restrictions on the coefficients: exact if linear, else by the delta method."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nbreg.errors import NbregError, listing, one_of, takes_words
from nbreg.inference.restrictions import Restriction, as_texts, read, stated
from nbreg.inference.wild import Wild
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import Model
from nbreg.model.jobs import job
from nbreg.model.testing import Claim, Test

_ALTERNATIVES = ("two-sided", "greater", "less")


def checked_alternative(alternative: object) -> str:
    if isinstance(alternative, str) and alternative == "two.sided":  # as R spells it
        return "two-sided"
    return one_of("alternative", alternative, _ALTERNATIVES)


def defined(test: Test) -> Test:
    if math.isnan(test.statistic):
        raise NbregError(f"{test.claim.name}: {test.note}")
    return test


def _stacked(asked: list[Restriction]) -> tuple[np.ndarray, np.ndarray]:
    """The contrasts, and how far each lies from the null."""
    contrasts = np.array([restriction.gradient for restriction in asked])
    return contrasts, np.array([each.estimate - each.target for each in asked])


def wald(model: Model, restrictions: object) -> Test:
    texts = as_texts(restrictions)
    return _wald(model, texts, read(texts, model))


def _wald(model: Model, texts: list[str], asked: list[Restriction]) -> Test:
    contrasts, distance = _stacked(asked)
    linear = all(restriction.linear for restriction in asked)
    claim = Claim(
        name="Linear hypothesis" if linear else "Non-linear hypothesis (delta method)",
        null=listing(map(stated, texts)),
        otherwise="the restriction is false" if len(asked) == 1 else "some restriction is false",
    )
    statistic = model.covariance.f_statistic(contrasts, distance)
    test = defined(Test.wald(claim, statistic, len(asked), model, model.covariance))
    if len(asked) > 1:
        return test
    se = model.covariance.standard_errors(contrasts)[0]
    with np.errstate(all="ignore"):
        return replace(test, estimate=asked[0].estimate, se=float(se), t=float(distance[0] / se))


@takes_words(alternative=_ALTERNATIVES)
@job
def hypothesis(
    fit: Fit,
    restrictions: str | Sequence[str],
    alternative: str = "two-sided",
    bootstrap: str | None = None,
) -> Test:
    """Test one restriction, or a list jointly. A factor's name stands for all its dummies.

    The test is F, or χ² for logit, probit and Poisson. A restriction that is not linear, such as a
    ratio, goes by the delta method. One restriction also gives `estimate` (of its terms in the
    coefficients, moved to the left), `se` and `t`, and may be one-sided: "greater" is the
    alternative that the left side exceeds the right.

    With few clusters, `bootstrap="wild(9999, seed = 0)"` takes the p-value from the wild bootstrap
    of the fit's clusters. It also takes `cluster = ~g`, and `weights = webb` for very few.

    >>> fit = nbreg.lm("lwage ~ jc + univ + exper", nbreg.dataset("twoyear"))
    >>> round(nbreg.hypothesis(fit, "jc = univ", alternative="less").p, 3)
    0.071
    >>> round(nbreg.hypothesis(fit, "jc / univ").estimate, 3)
    0.868
    """
    model = model_of(fit)
    side = checked_alternative(alternative)
    if bootstrap is None:
        return _sided(wald(model, restrictions), side, model)
    wild = Wild.read(bootstrap)
    model = wild.prepared(model)
    texts = as_texts(restrictions)
    asked = read(texts, model)
    if not all(restriction.linear for restriction in asked):
        raise NbregError(
            "The wild bootstrap imposes linear restrictions only. Write `a / b = 2` as `a = 2 * b`."
        )
    test = _sided(_wald(model, texts, asked), side, model)
    return wild.applied(test, model, *_stacked(asked), side)


def _sided(test: Test, side: str, model: Model) -> Test:
    if side == "two-sided":
        return test
    if test.t is None:
        raise NbregError(
            "A joint test has no sides. Test one restriction, or leave out `alternative`."
        )
    name = test.claim.name
    claim = replace(
        test.claim,
        name=f"One-sided {name[0].lower()}{name[1:]}",
        otherwise=f"the left side is {side} than the right",
    )
    p = model.reference.below(-test.t if side == "greater" else test.t)
    return replace(test, claim=claim, p=float(p))
