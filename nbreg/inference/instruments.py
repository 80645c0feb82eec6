"""Diagnostics of a fit with instruments."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from nbreg.errors import NbregError
from nbreg.estimate.regression import regress
from nbreg.inference.hypotheses import defined
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import Model
from nbreg.model.stages import first_stage_models
from nbreg.model.testing import Claim, Test, first_stage_tests, trailing_test


def instrumented(fit: Fit) -> Model:
    model = model_of(fit)
    if not model.supports("instruments"):
        raise NbregError("This needs a model with instruments, such as `y ~ x | endogenous ~ z`.")
    return model


class FirstStages(pd.DataFrame):
    """The table of first-stage tests. What is derived from it is a plain DataFrame."""

    _metadata = ["_model"]  # noqa: RUF012 (pandas' own way to carry an attribute)
    _model: Model

    @property
    def fits(self) -> dict[str, Fit]:
        """Each first stage, by the name of its endogenous regressor."""
        return {name: Fit(stage) for name, stage in first_stage_models(self._model).items()}


def first_stage(fit: Fit) -> FirstStages:
    """For each endogenous regressor, the F test of the instruments under the fit's `vcov`.

    The table's `fits` has each first stage as a `Fit`, by the same names.

    >>> mroz = nbreg.dataset("mroz")
    >>> fit = nbreg.lm("lwage ~ exper + expersq | educ ~ motheduc + fatheduc", mroz)
    >>> nbreg.first_stage(fit)["statistic"].round(1).tolist()
    [55.4]
    >>> nbreg.first_stage(fit).fits["educ"].formula
    'educ ~ motheduc + fatheduc + exper + expersq'
    """
    tests = {name: defined(test) for name, test in first_stage_tests(instrumented(fit)).items()}
    rows = [(test.statistic, test.df, test.p) for test in tests.values()]
    table = FirstStages(rows, list(tests), ["statistic", "df", "p"])
    table._model = fit.model
    return table


def wu_hausman(fit: Fit) -> Test:
    """The test that the instrumented regressors are exogenous after all.

    >>> mroz = nbreg.dataset("mroz")
    >>> fit = nbreg.lm("lwage ~ exper + expersq | educ ~ motheduc + fatheduc", mroz)
    >>> round(nbreg.wu_hausman(fit).p, 3)
    0.095
    """
    model = instrumented(fit)
    residuals = [stage.resid for stage in model.result.first_stages if not stage.perfect]
    if not residuals:
        raise NbregError(
            "The instruments predict the regressors exactly, so 2SLS is OLS and there is nothing"
            " to test."
        )
    claim = Claim(
        name="Wu-Hausman test",
        null="the instrumented regressors are exogenous",
        otherwise="the instrumented regressors are endogenous",
        if_rejected="If the instruments are valid, OLS is biased.",
    )
    augmented = regress(model.result.problem.with_columns(residuals))
    return defined(trailing_test(claim, model, augmented, model.design.width))


def sargan(fit: Fit) -> Test:
    """The test that surplus instruments agree with each other.

    >>> mroz = nbreg.dataset("mroz")
    >>> fit = nbreg.lm("lwage ~ exper + expersq | educ ~ motheduc + fatheduc", mroz)
    >>> round(nbreg.sargan(fit).statistic, 3)
    0.378
    """
    model = instrumented(fit)
    result, stage = model.result, model.result.first_stages[0]
    surplus = stage.rank - result.rank
    if not surplus:
        raise NbregError(
            "The Sargan test needs more instruments than endogenous regressors. Add an instrument."
        )
    if result.perfect:
        raise NbregError(
            "The fit is perfect, so the Sargan test has no residuals to examine. Use fewer terms."
        )
    exogenous = stage.problem.x.keeping(stage.kept)
    auxiliary = regress(replace(stage.problem, x=exogenous, y=result.resid))
    claim = Claim("Sargan test", "every instrument is exogenous", "some instrument is endogenous")
    note = ""
    if model.spec.vcov.kind != "iid":
        note = "It assumes a constant error variance, whatever the `vcov`."
    return Test.chi_squared(claim, result.nobs * auxiliary.r2, surplus, note)
