"""Anderson and Rubin's test and confidence set, which hold however weak the instruments are."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from nbreg.errors import NbregError, count
from nbreg.estimate.distributions import f_critical
from nbreg.estimate.quadratic_sets import Ratio
from nbreg.estimate.regression import regress
from nbreg.inference.hypotheses import defined
from nbreg.inference.instruments import instrumented
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.model.jobs import job
from nbreg.model.testing import Claim, Test, trailing_test
from nbreg.report import numbers
from nbreg.report.table import Table


@dataclass(frozen=True, repr=False)
class InvertedTest(Test):
    """A test, and the `intervals` of values that it does not reject."""

    intervals: tuple[tuple[float, float], ...] = ()
    level: float = 0.95

    @property
    def is_bounded(self) -> bool:
        return bool(np.isfinite(self.intervals).all())

    @property
    def set_text(self) -> str:
        def end(value: float, closed: str, unbounded: str) -> str:
            return closed.format(numbers.significant(value)) if math.isfinite(value) else unbounded

        pieces = (
            f"{end(lower, '[{}', '(−∞')}, {end(upper, '{}]', '∞)')}"
            for lower, upper in self.intervals
        )
        return " and ".join(pieces) or "empty"

    def _table(self) -> Table:
        table = super()._table()
        notes = list(table.notes)
        if not self.intervals:
            notes.insert(1, "Every value is rejected, so the instruments contradict each other.")
        elif not self.is_bounded:
            notes.insert(1, "The instruments are too weak to bound the coefficient.")
        fact = (f"{100 * self.level:g}% confidence set", self.set_text)
        return replace(table, facts=[*table.facts, fact], notes=notes)


def _ratio(model: Model, unit: float) -> Ratio:
    """The instruments' coefficients in a regression of y - bx, where b is 2SLS plus t units."""
    result, stage = model.result, model.result.first_stages[0].problem
    instruments = model.result.first_stages[0].kept.copy()
    instruments[: model.design.width - 1] = False

    def at(t: float) -> tuple[np.ndarray, np.ndarray]:
        fitted = regress(replace(stage, y=result.resid - t * unit * stage.y))
        variance = model.covariance_of(fitted).matrix
        return fitted.coef[instruments], variance[np.ix_(instruments, instruments)]

    (_, before), (first, middle), (second, after), (_, further) = map(at, (-1, 0, 1, 2))
    variances = np.array([middle, (after - before) / 2, (after + before) / 2 - middle])
    ratio = Ratio(np.array([first, second - first]), variances)
    # Repairs of a covariance, and lags chosen from the data, are no polynomials.
    slack = 1e-6 * np.sqrt(np.outer(further.diagonal(), further.diagonal()))
    if not (np.abs(ratio.variance(2) - further) <= slack).all():
        raise NbregError(
            f"The Anderson-Rubin set can't be solved for these errors ({model.spec.vcov.label})."
            ' Cluster one way, or use `vcov = "HC1"`.'
        )
    return ratio


def _require_one_noisy_stage(model: Model) -> None:
    stages = model.result.first_stages
    if len(stages) > 1:
        raise NbregError(
            "The Anderson-Rubin set is for one endogenous regressor, and this fit has"
            f" {count(len(stages), 'endogenous regressor')}. Instrument one at a time."
        )
    if model.result.perfect or stages[0].perfect:
        raise NbregError(
            "One of the two stages fits perfectly, so weak instruments are no concern."
            " Use `confint`."
        )


@job
def anderson_rubin(fit: Fit, value: float = 0, level: float = 0.95) -> InvertedTest:
    """Test that the endogenous regressor's coefficient is `value`, under the fit's `vcov`.

    `intervals` has the values that are not rejected, as (lower, upper) pairs. Weak instruments give
    infinite ends, and instruments that contradict each other give no pair.

    >>> fit = nbreg.lm("lwage ~ exper + expersq | educ ~ fatheduc", nbreg.dataset("mroz"))
    >>> [round(end, 3) for end in nbreg.anderson_rubin(fit).intervals[0]]
    [-0.001, 0.137]
    """
    model = instrumented(fit)
    _require_one_noisy_stage(model)
    model.reference.critical(level)  # checks the level
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise NbregError("`value` must be one finite number, such as 0.")
    result, stage = model.result, model.result.first_stages[0]
    name, estimate = model.design.names[-1], float(result.coef[-1])
    claim = Claim(
        "Anderson-Rubin test", f"{name} = {value:g}", f"the coefficient differs from {value:g}"
    )
    net = result.resid - (value - estimate) * stage.problem.y
    reduced = regress(replace(stage.problem, y=net))
    test = defined(trailing_test(claim, model, reduced, model.design.width - 1))
    assert isinstance(test.df, tuple)
    unit = math.sqrt(result.deviance / stage.deviance)
    found = _ratio(model, unit).below(test.df[0] * f_critical(level, *test.df))
    intervals = tuple((estimate + unit * lower, estimate + unit * upper) for lower, upper in found)
    return InvertedTest(**vars(test), intervals=intervals, level=level)
