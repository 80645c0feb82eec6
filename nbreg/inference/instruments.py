"""Diagnostics of a fit with instruments."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from nbreg.errors import NbregError
from nbreg.estimate.regression import regress
from nbreg.inference.hypotheses import defined
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import Model
from nbreg.model.testing import Claim, Test, first_stage_tests, trailing_f


def _instrumented(fit: Fit) -> Model:
    model = model_of(fit)
    if not model.regression.first_stages:
        raise NbregError("This needs a model with instruments, such as `y ~ x | endogenous ~ z`.")
    return model


def first_stage(fit: Fit) -> pd.DataFrame:
    """For each endogenous regressor, the F test of the instruments under the fit's `vcov`.

    >>> fit = nbreg.lm("lwage ~ exper + expersq | educ ~ motheduc + fatheduc", nbreg.dataset("mroz"))
    >>> nbreg.first_stage(fit)["statistic"].round(1).tolist()
    [55.4]
    """
    tests = {name: defined(test) for name, test in first_stage_tests(_instrumented(fit)).items()}
    return pd.DataFrame(
        [(t.statistic, t.df, t.p) for t in tests.values()], list(tests), ["statistic", "df", "p"]
    )


def wu_hausman(fit: Fit) -> Test:
    """The test that the instrumented regressors are exogenous after all.

    >>> fit = nbreg.lm("lwage ~ exper + expersq | educ ~ motheduc + fatheduc", nbreg.dataset("mroz"))
    >>> round(nbreg.wu_hausman(fit).p, 3)
    0.095
    """
    model = _instrumented(fit)
    stages = model.regression.first_stages
    residuals = [stage.resid for stage in stages if not stage.perfect]
    if not residuals:
        raise NbregError(
            "The instruments predict the regressors exactly, so 2SLS is OLS and there is nothing to test."
        )
    claim = Claim(
        "Wu-Hausman test",
        "the instrumented regressors are exogenous",
        "they are endogenous, so OLS is biased",
    )
    return defined(
        trailing_f(
            claim,
            model,
            regress(model.regression.problem.with_columns(residuals)),
            model.design.width,
        )
    )


def sargan(fit: Fit) -> Test:
    """The test that surplus instruments agree with each other.

    >>> fit = nbreg.lm("lwage ~ exper + expersq | educ ~ motheduc + fatheduc", nbreg.dataset("mroz"))
    >>> round(nbreg.sargan(fit).statistic, 3)
    0.378
    """
    model = _instrumented(fit)
    regression, stage = model.regression, model.regression.first_stages[0]
    if not (surplus := stage.rank - regression.rank):
        raise NbregError(
            "The Sargan test needs more instruments than endogenous regressors. Add an instrument."
        )
    if regression.perfect:
        raise NbregError(
            "The fit is perfect, so the Sargan test has no residuals to examine. Use fewer terms."
        )
    auxiliary = regress(
        replace(stage.problem, x=stage.problem.x.keeping(stage.kept), y=regression.resid)
    )
    claim = Claim("Sargan test", "every instrument is exogenous", "at least one is not")
    note = "It assumes a constant error variance, whatever the `vcov`." * (
        model.spec.vcov.kind != "iid"
    )
    return Test.chi_squared(claim, regression.nobs * auxiliary.r2, surplus, note)
