"""Covariances and tests, against sandwich, lmtest and car."""

import itertools

import pytest
from answers import R, d, same

import nbreg

COVARIANCES = {
    "iid": ("vcov(m, complete = FALSE)", "df.residual(m)"),
    **{
        kind: (f"vcovHC(m, type = '{kind}')", "df.residual(m)")
        for kind in ("HC0", "HC1", "HC2", "HC3")
    },
    "~firm": ("vcovCL(m, cluster = ~firm)", "length(unique(d$firm)) - 1"),
    "~firm + year": ("vcovCL(m, cluster = ~firm + year)", "6"),
    "NW(3)": ("NeweyWest(m, lag = 3, prewhite = FALSE, adjust = TRUE)", "df.residual(m)"),
}
GRID = list(itertools.product(COVARIANCES, [None, "w", "w0"], ["u", "xm"], ["", "I(2 * x + z) + "]))


@pytest.mark.parametrize(("vcov", "weights", "third", "aliased"), GRID)
def test_covariance_reaches_everything(vcov, weights, third, aliased):
    formula, (matrix, df) = f"y ~ x + z + {aliased}{third}", COVARIANCES[vcov]
    fit = nbreg.lm(formula, d, weights=weights, vcov=vcov)
    table, intervals, f, restriction, prediction = R(
        f"d <- subset(d, {weights or 1} > 0 & !is.na({third})); "
        f"m <- lm(y ~ x + z + {third}, d, weights = {weights or 'NULL'});"
        f" V <- {matrix}; df <- {df}; b <- coef(m); F <- drop(b[-1] %*% solve(V[-1, -1],"
        " b[-1]))/3; a <- c(1, 4, 2, 1);"
        " list(coeftest(m, V, df = df), coefci(m, vcov = V, df = df), c(F, pf(F, 3, df,"
        " lower.tail = FALSE)),"
        " linearHypothesis(m, 'x + 2*z = 4', vcov = V)$F[2], sum(a * b) + c(0, -1, 1) * qt(0.975, "
        "df) * sqrt(drop(a %*% V %*% a)))"
    )
    same(fit.tidy().dropna().iloc[:, :4], table)
    same(fit.confint().dropna(), intervals)
    same([fit.f_test.statistic, fit.f_test.p], f)
    same(nbreg.hypothesis(fit, "x + 2*z = 4").statistic, restriction)
    same(fit.predict({"x": [4], "z": [2], third: [1]}, "confidence"), prediction)
    assert fit.coef.isna().sum() == bool(aliased)


MODEL = "y ~ x + z + h"
TESTS = {
    "bptest(m)": nbreg.breusch_pagan,
    "bptest(m, ~ (x + z + h)^2 + I(x^2) + I(z^2), data = d)": nbreg.white,
    "resettest(m)": nbreg.reset,
    "bgtest(m, order = 3)": lambda fit: nbreg.breusch_godfrey(fit, 3),
    "dwtest(m)": nbreg.durbin_watson,
    "dwtest(m, alternative = 'two.sided')": lambda fit: nbreg.durbin_watson(fit, "two-sided"),
}


@pytest.mark.parametrize("rows", [20, 60, 120])
@pytest.mark.parametrize("call", TESTS)
def test_diagnostic(call, rows):
    test = TESTS[call](nbreg.lm(MODEL, d[:rows]))
    same(
        [test.statistic, test.p],
        R(f"d <- d[1:{rows}, ]; m <- lm({MODEL}, d); t <- {call}; c(t$statistic, t$p.value)"),
        1e-5,
    )


def test_diagnostics_of_a_weighted_fit_use_weighted_residuals():
    fit, in_r = (
        nbreg.lm("y ~ x + z", d, weights="w"),
        "m <- lm(y ~ x + z, d, weights = w); e <- weighted.residuals(m);",
    )
    same(
        nbreg.breusch_pagan(fit).statistic, R(f"{in_r} 120 * summary(lm(e^2 ~ x + z, d))$r.squared")
    )
    same(
        nbreg.reset(fit).statistic,
        R(f"{in_r} f <- fitted(m); anova(m, update(m, ~ . + I(f^2) + I(f^3)))$F[2]"),
    )
    scaled = "s <- sqrt(d$w); t <- lm(I(s * y) ~ 0 + s + I(s * x) + I(s * z), d);"
    same(nbreg.durbin_watson(fit).p, R(f"{scaled} dwtest(t)$p.value"))
    same(nbreg.breusch_godfrey(fit, 2).statistic, R(f"{scaled} bgtest(t, 2)$statistic"))


@pytest.mark.parametrize("weights", [None, "w"])
def test_chow_vif_and_nested_anova(weights):
    fit, in_r = (
        nbreg.lm("y ~ x + z + k", d, weights=weights),
        f"m <- lm(y ~ x + z + k, d, weights = {weights or 'NULL'});",
    )
    same(nbreg.chow(fit, "h").p, R(f"{in_r} anova(m, update(m, ~ . * h))[2, 6]"))
    same(nbreg.vif(fit), R(f"{in_r} vif(m)[, 1]"))
    same(nbreg.hypothesis(fit, "k").p, R(f"{in_r} drop1(m, test = 'F')['k', 6]"))
    table = nbreg.anova(fit.update("~ x"), fit.update("~ x + z"), fit)
    same(
        table[["df", "sum_sq", "statistic", "p"]],
        R(f"{in_r} anova(update(m, ~ x), update(m, ~ x + z), m)[3:6]"),
    )


@pytest.mark.parametrize("side", ["x * h + log(z)", "poly(x, 2) * z + h", "ns(x, 3) + x:z + h + z"])
def test_margins(side):
    expected = R(
        f"m <- lm(y ~ {side}, d); X <- function(...)"
        " colMeans(model.matrix(delete.response(terms(m)), "
        "transform(d, ...), xlev = m$xlevels));"
        " J <- rbind((X(x = x + 1e-5) - X(x = x - 1e-5))/2e-5, (X(z = z + 1e-5) - X(z = z -"
        " 1e-5))/2e-5, "
        "X(h = 'yes') - X(h = 'no'));"
        " cbind(J %*% coef(m), sqrt(diag(J %*% vcovHC(m, 'HC1') %*% t(J))))"
    )
    same(
        nbreg.margins(nbreg.lm(f"y ~ {side}", d, vcov="HC1")).loc[
            ["x", "z", "hyes"], ["estimate", "se"]
        ],
        expected,
        1e-6,
    )
