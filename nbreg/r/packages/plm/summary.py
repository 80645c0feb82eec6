"""plm: the summary of a panel model."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from nbreg.estimate.random_effects import RandomEffects
from nbreg.model.testing import Test
from nbreg.r.packages.plm.models import PanelFit, with_plm_tests
from nbreg.r.stats.models import reports
from nbreg.r.stats.models.covariances import computed, with_covariance
from nbreg.r.stats.models.members import PackageSummary
from nbreg.report import r_style
from nbreg.runtime.convert import named
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import method


def _variance_lines(result: RandomEffects, effect: str) -> Iterator[str]:
    variances = np.array([result.idiosyncratic_variance, result.unit_variance])
    texts = (r_style.aligned(r_style.together(each, 4)) for each in (variances, variances**0.5))
    columns = list(
        zip(*texts, [f"{share:.3f}" for share in variances / variances.sum()], strict=True)
    )
    width = max(len(columns[0][0]), 3)
    yield "Effects:"
    yield f"{'':13} {'var':>{width}} {'std.dev':>7} share"
    for label, (variance, sd, share) in zip(("idiosyncratic", effect), columns, strict=True):
        yield f"{label:13} {variance:>{width}} {sd:>7} {share}"
    low, high = (reports.number(end(result.theta), 4) for end in (np.min, np.max))
    yield f"theta: {low}" if low == high else f"theta: from {low} to {high}"


def _overall_test(fit: PanelFit, vcov: Promise | None) -> Test:
    """Under `vcovHC`, F has one degree of freedom less than there are clusters."""
    test = fit.f_test
    clusters = getattr(vcov and vcov.value, "attributes", {}).get("clusters")
    if clusters is None or not isinstance(test.df, tuple):
        return test
    return Test.f(test.claim, test.statistic, (test.df[0], clusters - 1))


def _closing_lines(fit: PanelFit, test: Test) -> Iterator[str]:
    y, resid = fit.transformed_y, fit.r_residuals()
    r2, adjusted = fit.r_squared()
    yield f"Total Sum of Squares:    {reports.number(len(y) * y.var(), 5)}"
    yield f"Residual Sum of Squares: {reports.number(resid @ resid, 5)}"
    yield f"R-Squared:      {reports.number(r2, 5)}"
    yield f"Adj. R-Squared: {reports.number(adjusted, 5)}"
    if np.isfinite(test.statistic):
        name = "F-statistic" if test.symbol == "F" else "Chisq"
        df = " and ".join(map(str, np.ravel(test.df or ())))
        outcome = f"{reports.number(test.statistic, 6)} on {df} DF"
        yield f"{name}: {outcome}, p-value: {reports.p_text(test.p, 5)}"


@method("summary", PanelFit, ignore=("digits",))
def summary(object_: PanelFit, vcov: Promise | None = None) -> PackageSummary:
    vcov = computed(object_, vcov)
    fit = with_plm_tests(with_covariance(object_, vcov))
    test = _overall_test(fit, vcov)
    result = fit.model.result
    rows = [str(fit.panel)]
    if fit.estimator in ("fd", "between"):
        rows.append(f"Observations used in estimation: {fit.nobs}")
    quartiles = r_style.together(np.quantile(fit.r_residuals(), [0, 0.25, 0.5, 0.75, 1]), 4)
    headings = ["Min.", "1st Qu.", "Median", "3rd Qu.", "Max."]
    text = reports.report(
        fit,
        [fit.heading],
        ["Call:", fit.call.text],
        rows,
        _variance_lines(result, fit.effect) if isinstance(result, RandomEffects) else [],
        ["Residuals:", *r_style.named_vector(headings, quartiles)],
        reports.coefficient_lines(fit),
        _closing_lines(fit, test),
    )
    r_squared = named(fit.r_squared(), ["rsq", "adjrsq"])
    return PackageSummary(fit.model, fit, text, {"r.squared": r_squared, "fstatistic": test})
