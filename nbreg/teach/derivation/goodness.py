"""The steps from sums of squares to R² and F."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from nbreg.teach.derivation.notation import Notation, Step
from nbreg.teach.derivation.uncertainty import degrees


def _total(notation: Notation) -> Step:
    problem = notation.result.problem
    weights = np.ones(len(problem.y)) if problem.weights is None else problem.weights
    if notation.result.has_constant:
        centre = np.average(problem.y, weights=weights)
        about, maths = "its mean", "(yᵢ − ȳ)"
        numpy = "(y - np.average(y, weights=w))" if notation.weighted else "(y - y.mean())"
        r = "(y - weighted.mean(y, w))" if notation.weighted else "(y - mean(y))"
    else:
        centre = np.float64(0)
        about, maths = "zero, as there is no intercept", "yᵢ"
        numpy = r = "y"
    return Step(
        name="tss",
        title="The total sum of squares",
        maths=f"TSS = ∑ {notation.w_i}{maths}²",
        value=float(weights @ (problem.y - centre) ** 2),
        meaning=f"How much the response varies about {about}.",
        numpy=f"tss = np.sum({notation.times_w}{numpy}**2)",
        r=f"tss <- sum({notation.times_w}{r}^2)",
    )


def _arithmetic(name: str, title: str, maths: str, value: float, meaning: str, code: str) -> Step:
    """A step whose code is the same in both languages."""
    return Step(
        name=name,
        title=title,
        maths=maths,
        value=float(value),
        meaning=meaning,
        numpy=f"{name} = {code}",
        r=f"{name} <- {code}",
    )


def sums_of_squares(notation: Notation) -> Iterator[Step]:
    fit, rss = notation.fit, float(notation.result.deviance)
    error = "an error of weight 1" if notation.weighted else "an error"
    yield Step(
        name="sigma",
        title="The residual standard error",
        maths="σ̂ = √σ̂²",
        value=fit.sigma,
        meaning=f"The typical size of {error}.",
        numpy="sigma = np.sqrt(sigma2)",
        r="sigma <- sqrt(sigma2)",
    )
    total = _total(notation)
    yield total
    yield Step(
        name="rss",
        title="The residual sum of squares",
        maths=f"RSS = ∑ {notation.w_i}eᵢ²",
        value=rss,
        meaning="The part that is left: the quantity that least squares minimises.",
        numpy=f"rss = np.sum({notation.times_w}resid**2)",
        r=f"rss <- sum({notation.times_w}resid^2)",
    )
    yield _arithmetic(
        name="ess",
        title="The explained sum of squares",
        maths="ESS = TSS − RSS",
        value=np.asarray(total.value).item() - rss,
        meaning="The part that the regressors account for.",
        code="tss - rss",
    )
    yield _arithmetic(
        name="r2",
        title="R²",
        maths="R² = ESS / TSS",
        value=fit.r2,
        meaning="The share of the variation that the regressors account for.",
        code="ess / tss",
    )
    rows = "(n - 1)" if notation.result.has_constant else "n"
    yield _arithmetic(
        name="adj_r2",
        title="Adjusted R²",
        maths=f"1 − (1 − R²) · {rows} / (n − k)".replace("-", "−"),
        value=fit.adj_r2,
        meaning="R², with a charge for each coefficient.",
        code=f"1 - (1 - r2) * {rows} / (n - k)",
    )


def f_test(notation: Notation) -> Iterator[Step]:
    test = notation.fit.f_test
    if math.isnan(test.statistic):
        return
    first = 1 if notation.result.has_constant else 0
    slopes = "(k - 1)" if first else "k"
    if notation.model.spec.vcov.kind == "iid":
        maths = f"F = ESS / {slopes} / σ̂²"
        numpy = r = f"ess / {slopes} / sigma2"
    else:
        maths = f"F = β̂ₛ′ Vₛ⁻¹ β̂ₛ / {slopes}, where s picks the slopes"
        b, V = f"beta[{first}:]", f"vcov[{first}:, {first}:]"
        numpy = f"{b} @ np.linalg.solve({V}, {b}) / {slopes}"
        b, V = f"beta[{first + 1}:k]", f"vcov[{first + 1}:k, {first + 1}:k, drop = FALSE]"
        r = f"sum({b} * solve({V}, {b}{notation.r_tolerance})) / {slopes}"
    yield Step(
        name="f",
        title="The F statistic",
        maths=maths.replace("-", "−"),
        value=test.statistic,
        meaning=f"It tests whether {test.null}.",
        numpy=f"f = {numpy}",
        r=f"f <- {r}",
    )
    yield Step(
        name="f_p",
        title="Its p-value",
        maths=f"p = Pr({test.distribution} > F)",
        value=test.p,
        meaning="The chance of an F this large if that were so.",
        numpy=f"f_p = stats.f.sf(f, {slopes}, {degrees(notation)})",
        r=f"f_p <- pf(f, {slopes}, {degrees(notation)}, lower.tail = FALSE)",
    )
