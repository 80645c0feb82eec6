"""Where R's packages differ about the same model. A `Spec` names its package, and that is all."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from nbreg.estimate.covariance import PLAIN_TWO_WAY, TwoWayRule


@dataclass(frozen=True)
class Convention:
    """The defaults are what R does with a fit whose package has no rule of its own."""

    classes: tuple[str, ...]
    fitter: Literal["lm", "feols"] = "lm"  # the function in generated R code
    keeps_call: bool = True  # whether R's functions need more of a fit than its model

    # Rows and coefficients.
    keeps_singletons: bool = False  # rows that are alone in an absorbed group
    instrumented_first: bool = False
    instrumented_prefix: str = ""  # before the name of such a coefficient
    lists_aliased: bool = True  # as NA
    lists_zero_weights: bool = True  # such rows, in residuals and fitted values
    counts_zero_weights: bool = False  # in its own n, which is a mistake
    summary_has_matrix: bool = True  # as its `coefficients`, and not just the estimates
    lists_effects: bool = False  # `fixef` gives a list, even of one effect
    passes_new_groups: bool = False  # `predict` gives NA where an absorbed effect is unknown

    scores_as_fixest: bool = False  # a GLM's iterations, which show in its errors' fourth digit

    # Small samples.
    two_way: TwoWayRule = PLAIN_TWO_WAY
    takes_sandwich: bool = True
    corrects_likelihood: bool = False  # a GLM's classical or clustered errors, by (n - 1)/(n - K)
    cluster_type: Literal["HC0", "HC1"] = "HC0"  # the default of `vcovCL`

    # Degrees of freedom.
    tests_on_clusters: bool = False  # `coeftest` takes those of the clusters, not the residuals'
    predicts_on_clusters: bool = True
    normal_intervals: bool = False  # in `confint`

    # Statistics.
    fits_second_stage: bool = False  # in fitted values and R², with instruments
    glances_within: bool = False  # `glance` has the within R², and no F test
    counts_variance: bool = True  # among the likelihood's parameters
    hypothesis_test: Literal["F", "Chisq"] = "Chisq"  # the default of `linearHypothesis`
    wald_test: Literal["F", "Chisq"] = "Chisq"  # and of `waldtest`
    tidies_intervals: bool = False  # by default


OWN = "nbreg"
_FIXEST = Convention(
    ("fixest",),
    fitter="feols",
    keeps_call=False,
    two_way=TwoWayRule(fewest_clusters=True, repairs=True),
    takes_sandwich=False,
)
PACKAGES = {
    OWN: Convention(
        ("lm",),
        keeps_call=False,
        cluster_type="HC1",
        tests_on_clusters=True,
        hypothesis_test="F",
        wald_test="F",
    ),
    "fixest": replace(
        _FIXEST,
        instrumented_first=True,
        instrumented_prefix="fit_",
        lists_aliased=False,
        lists_zero_weights=False,
        summary_has_matrix=False,
        lists_effects=True,
        passes_new_groups=True,
        fits_second_stage=True,
        glances_within=True,
        counts_variance=False,
    ),
    "plm": Convention(
        ("plm", "panelmodel"),
        keeps_singletons=True,
        counts_zero_weights=True,
        normal_intervals=True,
    ),
    "estimatr": Convention(
        ("lm_robust",),
        keeps_singletons=True,
        counts_zero_weights=True,
        predicts_on_clusters=False,
        tidies_intervals=True,
    ),
    "ivreg": Convention(("ivreg",), normal_intervals=True),
    "dynlm": Convention(("dynlm", "lm"), hypothesis_test="F", wald_test="F"),
    "prais": Convention(("prais",)),
}


@cache
def convention(package: str, has_bars: bool, has_family: bool) -> Convention:
    """Effects and instruments, which follow a `|`, bring fixest's clusters to every package."""
    rules = PACKAGES[package]
    if has_family and (has_bars or package == "fixest"):
        return replace(
            convention(package, has_bars, False), corrects_likelihood=True, scores_as_fixest=True
        )
    if has_family:
        generalised = Convention(("glm", "lm"), rules.fitter, keeps_call=False, wald_test="F")
        return replace(generalised, two_way=rules.two_way, counts_variance=rules.counts_variance)
    if not has_bars:
        return rules
    if package == OWN:
        return replace(_FIXEST, tests_on_clusters=True, hypothesis_test="F")
    return replace(rules, fitter=_FIXEST.fitter, two_way=_FIXEST.two_way)
