"""The steps of a generalised linear model: weighted least squares, again and again."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from nbreg.estimate.irls import Generalised
from nbreg.teach.derivation.estimates import design_matrix, error_variance, normal_equations
from nbreg.teach.derivation.notation import Notation, Step


class _LinkCode(NamedTuple):
    """As R writes them: η from μ, μ from η, and dμ/dη."""

    eta: str
    mean: str
    slope: str


_LINKS = {
    "logit": _LinkCode("log(mu / (1 - mu))", "1 / (1 + exp(-eta))", "mu * (1 - mu)"),
    "probit": _LinkCode("qnorm(mu)", "pnorm(eta)", "dnorm(eta)"),
    "cloglog": _LinkCode("log(-log(1 - mu))", "1 - exp(-exp(eta))", "exp(eta - exp(eta))"),
    "log": _LinkCode("log(mu)", "exp(eta)", "mu"),
    "identity": _LinkCode("mu", "eta", "rep(1, n)"),
}
# Each distribution's first guess at the means, and its variance.
_DISTRIBUTIONS = {
    "binomial": ("(prior * y + 0.5) / (prior + 1)", "(mu * (1 - mu))"),
    "poisson": ("y + 0.1", "mu"),
    "gaussian": ("y", "1"),
}
_IN_NUMPY = {
    "log(": "np.log(",
    "exp(": "np.exp(",
    "qnorm(": "stats.norm.ppf(",
    "pnorm(": "stats.norm.cdf(",
    "dnorm(": "stats.norm.pdf(",
    "rep(1, n)": "np.ones(n)",
    "^": "**",
    "<-": "=",
}


def _in_numpy(lines: list[str]) -> str:
    code = "\n".join(lines)
    for r, numpy in _IN_NUMPY.items():
        code = code.replace(r, numpy)
    return code


def data(notation: Notation) -> Iterator[Step]:
    problem = notation.result.problem
    yield Step(
        name="y",
        title="The response",
        maths="y",
        value=notation.by_row(problem.y),
        meaning="One value for each row. `prior` holds any weights or numbers of trials.",
        numpy=f"y = fit.y.to_numpy(){notation.rows}; prior = fit.weights.to_numpy(){notation.rows}",
        r=f"y <- fit$y{notation.r_rows}; prior <- fit$prior.weights{notation.r_rows}",
    )
    yield design_matrix(notation)
    if problem.offset is not None:
        offset = '(fit.predict(scale="link") - fit.X @ fit.coef.fillna(0))'
        yield Step(
            name="offset",
            title="The offset",
            maths="η = Xβ + offset",
            value=notation.by_row(problem.offset),
            meaning="A term whose coefficient is fixed at 1.",
            numpy=f"offset = {offset}.to_numpy(){notation.rows}",
            r=f"offset <- fit$offset{notation.r_rows}",
        )


def iterations(notation: Notation, result: Generalised) -> Iterator[Step]:
    link = _LINKS[result.link.name]
    start, variance = _DISTRIBUTIONS[result.family.distribution]
    has_offset = result.problem.offset is not None
    history = result.history()
    path = pd.DataFrame(
        [[*iteration.coef[notation.kept], iteration.deviance] for iteration in history],
        index=pd.RangeIndex(1, len(history) + 1),
        columns=[*notation.X.columns, "deviance"],
    )
    opening = [f"mu <- {start}; eta <- {link.eta}"]
    working = [
        f"    slope <- {link.slope}",
        f"    z <- eta{' - offset' if has_offset else ''} + (y - mu) / slope",
        f"    w <- prior * slope^2 / {variance}",
    ]
    plus_offset = " + offset" if has_offset else ""
    numpy = [
        f"for _ in range({len(history)}):",
        *working,
        "    beta = np.linalg.solve((X.T * w) @ X, (X.T * w) @ z)",
        f"    eta = X @ beta{plus_offset}; mu = {link.mean}",
    ]
    r = [
        f"for (iteration in 1:{len(history)}) {{",
        *working,
        f"    beta <- solve(t(X * w) %*% X, t(X * w) %*% z{notation.r_tolerance})",
        f"    eta <- drop(X %*% beta){plus_offset}; mu <- {link.mean}",
        "}",
    ]
    yield Step(
        name="iterations",
        title="Weighted least squares, repeated",
        maths="β̂ = (X′WX)⁻¹ X′Wz, where z and W depend on the last β̂",
        value=path,
        meaning="No formula gives the estimates at once. Each line is one weighted regression,"
        " and they end when the deviance stops falling.",
        numpy=_in_numpy([*opening, *numpy]),
        r="\n".join([*opening, *r]),
    )
    yield Step(
        name="z",
        title="The last working response",
        maths="z = η + (y − μ) / (dμ/dη)",
        value=notation.by_row(history[-1].working_response),
        meaning="The response, carried over to the scale of the line along the curve's tangent.",
        numpy="z",
        r="head(z)",
    )
    yield Step(
        name="W",
        title="The last weights",
        maths="w = (dμ/dη)² / Var(y)",
        value=notation.by_row(history[-1].weights),
        meaning="Each is 1 over the variance of z, as in any weighted regression.",
        numpy="w",
        r="head(w)",
    )


def last_regression(notation: Notation) -> Iterator[Step]:
    result = notation.result
    yield from normal_equations(notation, y="z")
    yield Step(
        name="resid",
        title="Working residuals",
        maths="e = (y − μ) / (dμ/dη)",
        value=notation.by_row(result.working_resid),
        meaning="What the model leaves unexplained, on the scale of the line.",
        numpy=_in_numpy([f"resid <- (y - mu) / ({_LINKS[result.link.name].slope})"]),
        r=f"resid <- (y - mu) / ({_LINKS[result.link.name].slope})",
    )
    if result.estimates_dispersion:
        yield error_variance(notation, title="The dispersion")
