"""The steps of the derivation. Values come from the fit itself; the code lines are the textbook's way there."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nbreg.estimate.distributions import t_critical
from nbreg.model.fit import Fit
from nbreg.teach.sandwiches import meat_of


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    title: str
    maths: str
    value: Any
    meaning: str
    numpy: str
    r: str


class _Notation:
    """What differs between a plain and a weighted derivation, and the rows and columns that count."""

    def __init__(self, fit: Fit) -> None:
        model = fit.model
        self.fit, self.model, self.kept = fit, model, model.regression.kept
        self.weighted = model.sample.weights is not None
        self.W, self.w, self.times_w = ("W", "w_i ", "w * ") if self.weighted else ("", "", "")
        self.Xt, self.r_Xt = ("(X.T * w)", "t(X * w)") if self.weighted else ("X.T", "t(X)")
        some_zero = model.sample.counted is not None
        self.rows, self.r_rows = (
            ("[fit.weights.to_numpy() > 0]", "weights(fit) > 0") if some_zero else ("", "")
        )
        self.counted = fit.weights.to_numpy() > 0
        self.X = fit.X.loc[self.counted, self.kept]

    def by_row(self, values: np.ndarray) -> pd.Series[float]:
        return pd.Series(values, self.X.index)

    def square(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, self.X.columns, self.X.columns)


def _data(n: _Notation) -> Iterator[Step]:
    offsets, r_rows = n.model.design.offsets, n.r_rows and f"[{n.r_rows}]"
    meaning = (
        "The response, one value for each row that counts."
        + " The offset is taken off first." * bool(offsets)
    )
    # What the columns of X don't explain of the fitted values is the offset.
    y = "(fit.resid + fit.X @ fit.coef.fillna(0))" if offsets else "fit.y"
    r_y = (
        "(model.response(model.frame(fit)) - fit$offset)"
        if offsets
        else "model.response(model.frame(fit))"
    )
    yield Step(
        "y",
        "The response",
        "y",
        n.by_row(n.model.regression.problem.y),
        meaning,
        f"y = {y}.to_numpy(){n.rows}",
        f"y <- {r_y}{r_rows}",
    )
    columns, r_columns = (
        ("", "") if n.kept.all() else (".loc[:, fit.coef.notna()]", "!is.na(coef(fit))")
    )
    r_part = f"[{n.r_rows}, {r_columns}, drop = FALSE]" if n.r_rows or r_columns else ""
    meaning = "A row for each of the n observations and a column for each of the k coefficients."
    meaning += " Aliased columns are left out." * bool(columns)
    numpy, r = (
        f"X = fit.X{columns}.to_numpy(){n.rows}; n, k = X.shape",
        f"X <- model.matrix(fit){r_part}; n <- nrow(X); k <- ncol(X)",
    )
    yield Step("X", "The design matrix", "X", n.X, meaning, numpy, r)
    if n.weighted:
        meaning = (
            "Each weight is 1 over a variance. Only the diagonal is kept, as the rest of W is zero."
        )
        yield Step(
            "W",
            "The weights",
            r"W = \operatorname{diag}(w_1, \dots, w_n)",
            n.fit.weights[n.counted],
            meaning,
            f"w = fit.weights.to_numpy(){n.rows}",
            f"w <- weights(fit){r_rows}",
        )


def _estimates(n: _Notation) -> Iterator[Step]:
    W, regression = n.W, n.model.regression
    xtx, xty, root = f"Xt{W}X", f"Xt{W}y", regression.solution.root[n.kept]
    weighted = n.X.to_numpy().T * n.fit.weights.to_numpy()[n.counted]
    yield Step(
        xtx,
        "Cross-products of the regressors",
        f"X'{W}X",
        n.square(weighted @ n.X.to_numpy()),
        "Sums of squares on the diagonal, and sums of products off it.",
        f"{xtx} = {n.Xt} @ X",
        f"{xtx} <- {n.r_Xt} %*% X",
    )
    yield Step(
        f"{xtx}_inv",
        "Their inverse",
        f"(X'{W}X)^{{-1}}",
        n.square(root @ root.T),
        "It exists because no column is a combination of the others.",
        f"{xtx}_inv = np.linalg.inv({xtx})",
        f"{xtx}_inv <- solve({xtx})",
    )
    yield Step(
        xty,
        "Cross-products with the response",
        f"X'{W}y",
        pd.Series(weighted @ regression.problem.y, n.X.columns),
        "Each regressor times the response, summed over the rows.",
        f"{xty} = {n.Xt} @ y",
        f"{xty} <- {n.r_Xt} %*% y",
    )
    yield Step(
        "beta",
        "The coefficients",
        rf"\hat\beta = (X'{W}X)^{{-1}} X'{W}y",
        n.fit.coef[n.kept],
        "No other coefficients give a smaller sum of squared residuals.",
        f"beta = {xtx}_inv @ {xty}",
        f"beta <- drop({xtx}_inv %*% {xty})",
    )
    yield Step(
        "fitted",
        "Fitted values",
        r"\hat y = X \hat\beta",
        n.by_row(regression.problem.y - regression.resid),
        "What the model predicts for each row.",
        "fitted = X @ beta",
        "fitted <- drop(X %*% beta)",
    )
    yield Step(
        "resid",
        "Residuals",
        r"e = y - \hat y",
        n.by_row(regression.resid),
        "What the model leaves unexplained.",
        "resid = y - fitted",
        "resid <- y - fitted",
    )
    yield Step(
        "sigma2",
        "The error variance",
        rf"\hat\sigma^2 = \frac{{e'{W}e}}{{n - k}}",
        regression.variance,
        "Dividing by n − k, not n, allows for the k coefficients that were fitted.",
        f"sigma2 = np.sum({n.times_w}resid**2) / (n - k)",
        f"sigma2 <- sum({n.times_w}resid^2) / (n - k)",
    )


def _uncertainty(n: _Notation) -> Iterator[Step]:
    fit, bread, inverse = n.fit, f"Xt{n.W}X_inv", f"(X'{n.W}X)^{{-1}}"
    vcov, df = fit.vcov.loc[n.kept, n.kept], n.model.covariance.df
    if n.model.spec.vcov.kind == "iid":
        yield Step(
            "vcov",
            "The covariance matrix",
            rf"\hat V = \hat\sigma^2 {inverse}",
            vcov,
            "How the estimates would vary, and vary together, from sample to sample.",
            f"vcov = sigma2 * {bread}",
            f"vcov <- sigma2 * {bread}",
        )
    else:
        meat = meat_of(n.model, n.w, n.times_w, bread)
        factor = np.linalg.inv(n.model.regression.solution.root[n.kept])
        yield Step(
            "meat",
            "The sandwich's filling",
            meat.maths,
            n.square(n.model.covariance.of(factor.T)),
            meat.meaning,
            meat.numpy,
            meat.r,
        )
        yield Step(
            "vcov",
            "The covariance matrix",
            rf"\hat V = {inverse} M {inverse}",
            vcov,
            f"The sandwich, which gives {n.model.spec.vcov.label} standard errors.",
            f"vcov = {bread} @ meat @ {bread}",
            f"vcov <- {bread} %*% meat %*% {bread}",
        )
    degrees, sign = (str(df), "G-1") if n.model.covariance.clusters else ("n - k", "n-k")
    yield Step(
        "se",
        "Standard errors",
        r"\operatorname{se}_j = \sqrt{\hat V_{jj}}",
        fit.se[n.kept],
        "The typical distance of each estimate from the truth.",
        "se = np.sqrt(np.diag(vcov))",
        "se <- sqrt(diag(vcov))",
    )
    yield Step(
        "t",
        "t statistics",
        r"t_j = \hat\beta_j / \operatorname{se}_j",
        fit.t[n.kept],
        "How many standard errors each estimate lies from zero.",
        "t = beta / se",
        "tvalue <- beta / se",
    )
    yield Step(
        "p",
        "p-values",
        rf"p_j = 2 \Pr(T_{{{sign}}} > |t_j|)",
        fit.p[n.kept],
        "The chance of a t this far from zero if the true coefficient were zero.",
        f"p = 2 * stats.t.sf(np.abs(t), {degrees})",
        f"p <- 2 * pt(-abs(tvalue), {degrees})",
    )
    yield Step(
        "critical",
        "The critical value",
        rf"c: \Pr(|T_{{{sign}}}| > c) = 0.05",
        t_critical(0.95, df),
        "A t beyond this is significant at the 5% level.",
        f"critical = stats.t.ppf(0.975, {degrees})",
        f"critical <- qt(0.975, {degrees})",
    )
    yield Step(
        "confint",
        "95% confidence intervals",
        r"\hat\beta_j \pm c \cdot \operatorname{se}_j",
        fit.confint().loc[n.kept],
        "Intervals made this way cover the truth in 95% of samples.",
        "confint = np.column_stack([beta - critical * se, beta + critical * se])",
        "confint <- cbind(beta - critical * se, beta + critical * se)",
    )


def _goodness(n: _Notation) -> Iterator[Step]:
    fit, regression, w, times = n.fit, n.model.regression, n.w, n.times_w
    one = int(regression.has_constant)
    mean, r_mean = (
        ("np.average(y, weights=w)", "weighted.mean(y, w)")
        if n.weighted
        else ("y.mean()", "mean(y)")
    )
    about, spread, r_spread = (
        (r"(y_i - \bar y)", f"(y - {mean})", f"(y - {r_mean})") if one else ("y_i", "y", "y")
    )
    less = " - 1" * one
    yield Step(
        "sigma",
        "The residual standard error",
        r"\hat\sigma = \sqrt{\hat\sigma^2}",
        fit.sigma,
        "The typical size of an error" + (" of weight 1." if n.weighted else "."),
        "sigma = np.sqrt(sigma2)",
        "sigma <- sqrt(sigma2)",
    )
    yield Step(
        "tss",
        "The total sum of squares",
        rf"\mathrm{{TSS}} = \sum {w}{about}^2",
        regression.explained + regression.rss,
        "How much the response varies"
        + (" about its mean." if one else " about zero, as there is no intercept."),
        f"tss = np.sum({times}{spread}**2)",
        f"tss <- sum({times}{r_spread}^2)",
    )
    yield Step(
        "rss",
        "The residual sum of squares",
        rf"\mathrm{{RSS}} = \sum {w}e_i^2",
        regression.rss,
        "The part that is left: the quantity that least squares minimises.",
        f"rss = np.sum({times}resid**2)",
        f"rss <- sum({times}resid^2)",
    )
    yield Step(
        "ess",
        "The explained sum of squares",
        r"\mathrm{ESS} = \mathrm{TSS} - \mathrm{RSS}",
        regression.explained,
        "The part that the regressors account for.",
        "ess = tss - rss",
        "ess <- tss - rss",
    )
    yield Step(
        "r2",
        "R²",
        r"R^2 = \mathrm{ESS} / \mathrm{TSS}",
        fit.r2,
        "The share of the variation that the regressors account for.",
        "r2 = ess / tss",
        "r2 <- ess / tss",
    )
    yield Step(
        "adj_r2",
        "Adjusted R²",
        rf"\bar R^2 = 1 - (1 - R^2) \frac{{n{less}}}{{n - k}}",
        fit.adj_r2,
        "R², with a charge for each coefficient.",
        f"adj_r2 = 1 - (1 - r2) * (n{less}) / (n - k)",
        f"adj_r2 <- 1 - (1 - r2) * (n{less}) / (n - k)",
    )
    if np.isnan((test := fit.f_test).statistic):
        return
    maths, line = (
        rf"F = \frac{{\mathrm{{ESS}} / (k{less})}}{{\hat\sigma^2}}",
        f"ess / (k{less}) / sigma2",
    )
    r_line, degrees = line, str(n.model.covariance.df) if n.model.covariance.clusters else "n - k"
    if n.model.spec.vcov.kind != "iid":
        maths, slopes = (
            rf"F = \hat\beta_s' \hat V_s^{{-1}} \hat\beta_s / (k{less}), \quad s = \text{{the slopes}}",
            f"{one + 1}:k",
        )
        line = f"beta[{one}:] @ np.linalg.solve(vcov[{one}:, {one}:], beta[{one}:]) / (k{less})"
        r_line = (
            f"sum(beta[{slopes}] * solve(vcov[{slopes}, {slopes}], beta[{slopes}])) / (k{less})"
        )
    yield Step(
        "f",
        "The F statistic",
        maths,
        test.statistic,
        f"It tests whether {test.null}.",
        f"f = {line}",
        f"f <- {r_line}",
    )
    yield Step(
        "f_p",
        "Its p-value",
        rf"p = \Pr(F_{{{regression.rank - one},\,{n.model.covariance.df}}} > F)",
        test.p,
        "The chance of an F this large if that were so.",
        f"f_p = stats.f.sf(f, k{less}, {degrees})",
        f"f_p <- pf(f, k{less}, {degrees}, lower.tail = FALSE)",
    )


def derive(fit: Fit) -> Iterator[Step]:
    notation = _Notation(fit)
    for part in (_data, _estimates, _uncertainty, _goodness):
        yield from part(notation)
