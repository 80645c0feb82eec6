"""`summary()`, laid out as R prints it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbreg.estimate.irls import Generalised
from nbreg.model.fitting import Model
from nbreg.model.jobs import job
from nbreg.model.pickling import Storable
from nbreg.model.testing import cragg_donald, first_stage_tests, overall_test
from nbreg.present.display import effects_label, errors_label
from nbreg.present.notes import notes
from nbreg.report import r_style
from nbreg.report.page import Verbatim

_FEW_DEGREES = 5  # with no more than these, R lists every residual


def _call(model: Model) -> list[str]:
    spec, family = model.spec, model.spec.family
    arguments = spec.arguments(model.sample.frame)
    is_fixest = spec.package == "fixest"
    if family is None:
        return ["Call:", f"{'feols(fml' if is_fixest else 'lm(formula'} = {arguments})"]
    # R puts the family, in its own spelling, straight after the formula.
    ours = next(option.text for option in spec.options() if option.name == "family")
    rest = arguments.removeprefix(spec.formula.text).replace(f", {ours}", "", 1)
    opening = "feglm(fml" if is_fixest else "glm(formula"
    return ["Call:", f"{opening} = {spec.formula.text}, family = {family.in_r}{rest})"]


def _row_names(model: Model) -> list[str]:
    """R numbers rows from 1, where pandas has given them no other labels."""
    sample = model.sample
    numbered = sample.frame.index.dtype.kind == "i" and sample.frame.index.name is None
    return [str(label) for label in (sample.positions + 1 if numbered else sample.index)]


def residual_lines(model: Model, kind: str = "pearson") -> Iterator[str]:
    weights, df = model.sample.weights, model.result.df_resid
    resid = model.residuals(kind)
    yield "Weighted Residuals:" if weights is not None and np.ptp(weights) else "Residuals:"
    if not df:
        yield f"ALL {model.result.parameters} residuals are 0: no residual degrees of freedom!"
    elif df <= _FEW_DEGREES:
        yield from r_style.named_vector(_row_names(model), r_style.together(resid, 4))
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
    aliased = model.design.width - model.result.rank
    if aliased:
        yield f"Coefficients: ({aliased} not defined because of singularities)"
    else:
        yield "Coefficients:"
    shown = model.design.shown
    estimate, se, t, p, _, _ = model.tidy()[:, shown]
    names, symbol = [model.design.names[at] for at in shown], model.reference.symbol
    yield from r_style.coefficient_matrix(names, estimate, se, t, p, symbol)


def _deleted(model: Model) -> Iterator[str]:
    missing = model.sample.missing
    if missing:
        noun = "observation" if missing == 1 else "observations"
        yield f"  ({missing} {noun} deleted due to missingness)"


def _overall_test(model: Model) -> str:
    test = overall_test(model)
    p = "NA" if math.isnan(test.p) else r_style.p_values([test.p], 4)[0]
    statistic = r_style.general(test.statistic)
    if isinstance(test.df, tuple):
        return f"F-statistic: {statistic} on {test.df[0]} and {test.df[1]} DF,  p-value: {p}"
    return f"Chisq: {statistic} on {test.df} DF,  p-value: {p}"


def _sums_of_squares(model: Model) -> Iterator[str]:
    result = model.result
    sigma = r_style.together([float(f"{math.sqrt(result.dispersion):.4g}")], 7)[0]
    yield f"Residual standard error: {sigma} on {result.df_resid} degrees of freedom"
    yield from _deleted(model)
    if result.parameters > int(result.has_constant):
        r2, adjusted = r_style.general(result.r2), r_style.general(result.adj_r2)
        yield f"Multiple R-squared:  {r2},\tAdjusted R-squared:  {adjusted} "
    if result.rank > int(model.design.intercept):
        yield _overall_test(model)


def _absorbed(model: Model) -> str:
    return f"Fixed effects (absorbed): {effects_label(model)}"


def _beyond_lm(model: Model) -> Iterator[str]:
    """What R's `lm` has no line for: effects, instruments and the errors' structure."""
    result = model.result
    if result.effect_sizes:
        yield f"Within R-squared:  {r_style.general(result.within_r2)}"
        yield _absorbed(model)
    for name, stage in first_stage_tests(model).items():
        yield f"First-stage F-statistic for {name}: {r_style.general(stage.statistic)}"
    if len(result.first_stages) > 1:
        yield f"Cragg-Donald F-statistic: {r_style.general(cragg_donald(model))}"
    for label, value in result.extras.items():
        yield f"{label}: {r_style.general(value)}"


def _deviances(model: Model, result: Generalised) -> Iterator[list[str]]:
    dispersion = r_style.together([result.dispersion], 7)[0]
    yield [f"(Dispersion parameter for {result.family.r_name} family taken to be {dispersion})"]
    deviances = r_style.aligned(r_style.together([result.null_deviance, result.deviance], 5))
    degrees = r_style.aligned([str(result.df_null), str(result.df_resid)])
    aic = result.information_criterion(2)
    yield [
        f"    Null deviance: {deviances[0]}  on {degrees[0]}  degrees of freedom",
        f"Residual deviance: {deviances[1]}  on {degrees[1]}  degrees of freedom",
        *_deleted(model),
        f"AIC: {'NA' if math.isnan(aic) else r_style.together([aic], 5)[0]}",
    ]
    yield [f"Number of Fisher Scoring iterations: {result.iterations}"]


def remark_lines(model: Model) -> Iterator[str]:
    if model.spec.vcov.kind != "iid":
        yield f"Standard errors: {errors_label(model)}"
    for note in notes(model):
        yield f"Note: {note}".replace("R²", "R-squared")


def _paragraphs(model: Model) -> Iterator[list[str]]:
    yield _call(model)
    if isinstance(model.result, Generalised):
        yield list(_coefficients(model))
        if model.result.effect_sizes:
            yield [_absorbed(model)]
        yield from _deviances(model, model.result)
    else:
        yield list(residual_lines(model))
        yield list(_coefficients(model))
        yield [*_sums_of_squares(model), *_beyond_lm(model)]
    yield list(remark_lines(model))


@dataclass(frozen=True, repr=False)
class Summary(Storable):
    model: Model

    @cached_property
    @job
    def _text(self) -> str:
        return "\n\n".join("\n".join(lines) for lines in _paragraphs(self.model) if lines)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return Verbatim(repr(self))._repr_html_()
