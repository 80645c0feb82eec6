"""`summary()`, laid out as R prints it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nbreg.errors import count
from nbreg.model import statistics
from nbreg.model.display import errors_label
from nbreg.model.fitting import Model
from nbreg.model.notes import notes
from nbreg.model.testing import first_stage_tests, overall_f
from nbreg.report import as_html, r_style

_FEW_DEGREES = 5


def _residuals(model: Model) -> Iterator[str]:
    weights, df = model.sample.weights, model.regression.df_resid
    resid = model.resid if weights is None else model.resid * np.sqrt(weights)
    yield "Weighted Residuals:" if weights is not None and np.ptp(weights) else "Residuals:"
    if not df:
        yield f"ALL {model.regression.parameters} residuals are 0: no residual degrees of freedom!"
    elif df <= _FEW_DEGREES:
        # R numbers rows from 1, where pandas has given them no other labels.
        sample = model.sample
        labels = (
            sample.positions + 1
            if sample.frame.index.dtype.kind == "i" and sample.frame.index.name is None
            else sample.index
        )
        yield from r_style.named_vector(
            [str(label) for label in labels], r_style.together(resid, 4)
        )
    else:
        quartiles = np.quantile(resid, [0, 0.25, 0.5, 0.75, 1]).tolist()
        largest = max(map(abs, quartiles))
        decimals = math.floor(max(0, 5 - math.log10(largest)) + 0.5) if largest else 5
        texts = r_style.together([round(value, decimals) for value in quartiles], 4)
        yield from r_style.named_vector(["Min", "1Q", "Median", "3Q", "Max"], texts)


def _coefficients(model: Model) -> Iterator[str]:
    if not model.design.width:
        yield "No Coefficients"
        return
    aliased = model.design.width - model.regression.rank
    yield "Coefficients:" + (
        f" ({aliased} not defined because of singularities)" if aliased else ""
    )
    t, p = statistics.t_and_p(model.coef, model.se, model.covariance.df)
    yield from r_style.coefficient_matrix(model.design.names, model.coef, model.se, t, p)


def _statistics(model: Model) -> Iterator[str]:
    regression, test = model.regression, overall_f(model)
    sigma = r_style.together([float(f"{regression.variance**0.5:.4g}")], 7)[0]
    yield f"Residual standard error: {sigma} on {regression.df_resid} degrees of freedom"
    if model.sample.missing:
        yield f"  ({count(model.sample.missing, 'observation').replace(',', '')} deleted due to missingness)"
    if regression.parameters > regression.has_constant:
        r2, adjusted = (
            r_style.general(regression.r2),
            r_style.general(statistics.adjusted_r2(model)),
        )
        yield f"Multiple R-squared:  {r2},\tAdjusted R-squared:  {adjusted} "
    if regression.rank > model.design.intercept:
        degrees = f"{regression.rank - model.design.intercept} and {model.covariance.df}"
        p = "NA" if math.isnan(test.p) else r_style.p_values([test.p], 4)[0]
        yield f"F-statistic: {r_style.general(test.statistic)} on {degrees} DF,  p-value: {p}"
    if regression.absorber:
        yield f"Within R-squared:  {r_style.general(statistics.within_r2(model))}"
    for name, stage in first_stage_tests(model).items():
        yield f"First-stage F-statistic for {name}: {r_style.general(stage.statistic)}"


@dataclass(frozen=True, repr=False)
class Summary:
    model: Model

    def __repr__(self) -> str:
        model = self.model
        call = f"lm(formula = {model.spec.arguments(model.sample.frame)})"
        remarks = [f"Standard errors: {errors_label(model)}"] * (model.spec.vcov.kind != "iid")
        remarks += [f"Note: {note}".replace("R²", "R-squared") for note in notes(model)]
        blocks = [
            ["Call:", call],
            _residuals(model),
            _coefficients(model),
            _statistics(model),
            remarks,
        ]
        return "\n\n".join(filter(None, map("\n".join, blocks)))

    def _repr_html_(self) -> str:
        return as_html.preformatted(repr(self))
