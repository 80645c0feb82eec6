"""A script gets R's answer, or the right one under a note that says what R gives."""

import numpy as np
import pandas as pd
import pytest
from answers import R, d, numbers, same

from nbreg.r.session import ScriptSession

PACKAGES = "for (p in c('AER', 'plm', 'estimatr', 'broom', 'data.table', 'ggplot2', 'prais',"
PACKAGES += " 'marginaleffects')) library(p, character.only = TRUE); pdf(NULL); 0"
ZEROS = "e <- transform(mtcars, w = ifelse(carb == 4, 0, gear)); "
POSITIVE = ZEROS + "e <- e[e$w > 0, ]; "
IV = "m <- feols(mpg ~ hp + I(2 * hp) | cyl | wt ~ disp, mtcars); "
LINEAR = "m <- lm(mpg ~ wt + hp, mtcars); "
PANEL = "p <- pdata.frame(wagepan, c('nr', 'year')); "
WITHIN = PANEL + "m <- plm(lwage ~ union + married, p); "
UNUSED = "e <- transform(mtcars, g = factor(carb)); e <- e[e$carb < 6, ]; "
TABLE = "t <- data.table(y = 3:1); u <- t; "


def run(script, **variables):
    """The numbers of the last line, and all that is shown."""
    session = ScriptSession({"d": d, **variables})
    shown = session.run(f"result <- {{{script}}}")
    result = session.value("if (is.character(result)) result else as.numeric(unlist(result))")
    return np.atleast_1d(result), "\n".join(repr(output.thing) for output in shown)


def in_r(script):
    R(PACKAGES)
    return R(f"r <- {{{script}}}; if (is.character(r)) r else as.numeric(unlist(r))")


def shown(script):
    return "\n".join(repr(output.thing) for output in ScriptSession({"d": d}).run(script))


AS_IN_R = [
    IV + "c(coef(m), coef(summary(m)), vcov(m), summary(m)$coeftable, m$se)",
    IV + "c(fitted(m), resid(m), predict(m), predict(m, mtcars[1:2, ]))",
    IV + "c(glance(m)[1:3], augment(m, mtcars)$.fitted)",
    IV + "c(linearHypothesis(m, 'fit_wt = hp')$Chisq[2], deltaMethod(m, 'fit_wt / hp')$SE)",
    IV + "coeftest(m, vcov(m, vcov = 'hetero'))[, 2]",
    "glance(feols(mpg ~ wt | cyl, mtcars))",
    "smooth.spline(cars$speed, cars$dist)$df",
    "logLik(nlme::gls(dist ~ speed, cars, nlme::corAR1()))",
    "c(dwtest(y ~ x, data = d[1:44, ])$p.value, dwtest(y ~ x, data = d[1:100, ])$p.value)",
    ZEROS + "m <- feols(mpg ~ wt, e, weights = ~w); c(resid(m), fitted(m), predict(m))",
    ZEROS + "m <- lm(mpg ~ wt, e, weights = w); c(estfun(m), bread(m), AIC(m), BIC(m))",
    "m <- lm(y ~ x, d); c(vcovCL(m, ~ firm:year), vcovCL(m, ~ firm * year))",
    UNUSED + "vcovCL(lm(mpg ~ wt, e), ~g, cadjust = FALSE)",
    "set.seed(1); diag(vcovBS(glm(gear ~ wt + factor(cyl), poisson, mtcars), ~cyl, R = 20))",
    *(
        LINEAR + f"avg_slopes(m, vcov = {choice})$std.error"
        for choice in ["'robust'", "'stata'", "'HC1'", "'HC4'", "'HAC'", "'NeweyWest'", "~carb"]
    ),
    "avg_slopes(ivreg(mpg ~ wt | hp, data = mtcars), vcov = ~cyl)$std.error",
    "avg_slopes(glm(am ~ wt, binomial, mtcars), vcov = 'robust')$std.error",
    LINEAR + "tidy(linearHypothesis(m, c('wt = 1', 'hp - 2*wt = 3')))[-1]",
    LINEAR + "tidy(linearHypothesis(m, c('wt', 'hp'), vcov. = vcovHC, test = 'Chisq'))[-1]",
    LINEAR + "glance(linearHypothesis(m, 'wt'))",
    PANEL + "head(fitted(plm(lwage ~ union, p, model = 'fd')))",
    WITHIN + "summary(m, vcov = vcovHC)$fstatistic$parameter",
    WITHIN + "summary(m, vcov = vcovHC(m, cluster = 'time'))$fstatistic$p.value",
    PANEL + "head(fixef(plm(lwage ~ union, p[-2, ], effect = 'twoways')))",
    "set.seed(3); rbinom(57, rep(c(99, 199, 399), each = 19), 1:19 / 20)",
    "set.seed(1); print(ggplot(mtcars, aes(wt, mpg)) + geom_jitter()); runif(1)",
    TABLE + "l <- list(t); v <- copy(t); u[, y := 0L]; c(t$y, l[[1]]$y, v$y)",
    TABLE + "u$z <- 1; u[, y := 0L]; t",
    TABLE + "setDT(u); u[, a := 1][, b := 2]; setorder(u, y); t",
    TABLE + "f <- function(a) { b <- a; b[, y := 9L] }; f(u); t",
    TABLE + "for (each in list(u)) each[, z := 2 * y]; t",
    "e <- mtcars[1:3]; e$disp[1:5] <- NA; coef(update(lm(mpg ~ ., e), . ~ . - disp))",
    "coef(lm(mpg ~ . - disp, mtcars[1:3]))",
    "coef(lm(mpg ~ t, transform(mtcars, t = 1990 + 1:32)))",
    "coef(glm(carb ~ wt + I(2 * wt), poisson, mtcars))",
    "merge(wagepan[1:40, c('nr', 'year')], data.frame(nr = unique(wagepan$nr)))",
]
WORDS = [
    IV + "c(names(coef(m)), tidy(m)$term, colnames(vcov(m)), names(glance(m))[1:6])",
    LINEAR + "t <- tidy(linearHypothesis(m, c('wt = 1', '-wt = 2*hp'))); c(t$term, names(t))",
    LINEAR + "c(tidy(anova(lm(mpg ~ wt, mtcars), m))$term, names(tidy(lrtest(m, 'hp'))))",
    "c(all.equal(c(a = 1), c(b = 2)), all.equal(1, c(b = 1)), all.equal(c(a = 1), c(a = 1)))",
]
WEIGHTED = "m <- lm(mpg ~ wt, e, weights = w); "
OF_ZERO_WEIGHTS = [
    WEIGHTED + "vcovHC(m, 'HC1')",
    WEIGHTED + "vcovCL(m, ~cyl)",
    WEIGHTED + "linearHypothesis(m, 'wt', white.adjust = 'hc1')$F[2]",
    WEIGHTED + "extractAIC(m)",
    "BIC(glm(carb ~ wt, poisson, e, weights = w))",
    "AIC(glm(mpg ~ wt, gaussian, e, weights = w))",
    "lm_robust(mpg ~ wt, e, weights = w, se_type = 'HC1')$std.error",
    "m <- ivreg(mpg ~ wt | hp + disp, data = e, weights = w)"
    "; summary(m, diagnostics = TRUE)$diagnostics[3, 3]",
]
# Each script, and one for which R gives the right answer to it.
NOTED = [
    (
        "set.seed(1); x <- rnorm(90); replicate(20, {y <- rnorm(90); dwtest(y ~ x)$p.value})",
        # Imhof's integral
        "set.seed(1); x <- rnorm(90); Q <- qr.Q(qr(cbind(1, x)), complete = TRUE)[, -(1:2)];"
        " replicate(20, {y <- rnorm(90); a <- svd(diff(Q))$d^2 - dwtest(y ~ x)$statistic;"
        " f <- function(u) sin(sum(atan(a * u)) / 2) / u / prod((1 + (a * u)^2)^0.25);"
        " 0.5 - integrate(Vectorize(f), 0, Inf, rel.tol = 1e-9)$value / pi})",
    ),
    (
        "logLik(feols(mpg ~ wt, mtcars, weights = ~gear))",
        "logLik(lm(mpg ~ wt, mtcars, weights = gear))",
    ),
    (
        "r2(fepois(carb ~ wt | am, mtcars, weights = ~gear), 'pr2')",
        "f <- function(g) c(logLik(glm(g, poisson, mtcars, weights = gear)));"
        " 1 - f(carb ~ wt + am) / f(carb ~ 1)",
    ),
    tuple(
        "set.seed(23); e <- data.frame(t = 1:10, h = sample(rep(1:2, 5)), y = rnorm(10));"
        f" logLik(nlme::gls(y ~ 1, e, nlme::corAR1({start}, ~t | h)))"
        for start in (0, -0.8)
    ),
    *((ZEROS + line, POSITIVE + line) for line in OF_ZERO_WEIGHTS),
    (UNUSED + "vcovCL(lm(mpg ~ wt, e), ~g)", UNUSED + "vcovCL(lm(mpg ~ wt, e), ~carb)"),
    (
        "e <- mtcars[1:3]; e$disp[1:5] <- NA; coef(lm(mpg ~ . - disp, e))",
        "coef(lm(mpg ~ cyl, mtcars))",
    ),
    (
        "coef(lm(mpg ~ t, transform(mtcars, t = 1e9 + 1:32)))[2]",
        "coef(lm(mpg ~ t, transform(mtcars, t = 1:32)))[2]",
    ),
    (
        "coef(glm(carb ~ wt + I(wt + 1e-8 * qsec), poisson, mtcars))[1:2]",
        "coef(glm(carb ~ wt, poisson, mtcars))",
    ),
    (
        PANEL + "coef(plm(lwage ~ union + offset(married), p))",
        PANEL + "coef(plm(I(lwage - married) ~ union, p))",
    ),
    (WITHIN + "sigma(m)", WITHIN + "sqrt(deviance(m) / df.residual(m))"),
    (
        PANEL + "fixef(plm(lwage ~ union, p[-(9:12), ], effect = 'twoways'))[2]",
        "f <- fixef(feols(lwage ~ union | nr + year, wagepan[-(9:12), ])); f$nr[2] + f$year[1]",
    ),
    (
        "m <- prais_winsten(inf ~ unem, phillips, 'year'); predict(m, data.frame(unem = 1))",
        "sum(coef(prais_winsten(inf ~ unem, phillips, 'year')))",
    ),
    (
        "m <- ivreg(mpg ~ wt - 1 | hp + disp - 1, data = mtcars)"
        "; summary(m, diagnostics = TRUE)$diagnostics[3, 3]",
        "e <- resid(ivreg(mpg ~ wt - 1 | hp + disp - 1, data = mtcars))"
        "; 32 * summary(lm(e ~ hp + disp - 1, mtcars))$r.squared",
    ),
    (
        "glance(feols(mpg ~ 1 | wt ~ disp, mtcars, weights = ~gear))$r.squared",
        "summary(lm(mpg ~ disp, mtcars, weights = gear))$r.squared",
    ),
    (
        "set.seed(1); vcovBS(lm(mpg ~ factor(cyl) + wt, mtcars), ~cyl, R = 20)['wt', 'wt']",
        "set.seed(1); vcovBS(lm(mpg ~ wt + factor(cyl), mtcars), ~cyl, R = 20)['wt', 'wt']",
    ),
]


@pytest.mark.parametrize("script", AS_IN_R)
def test_rs_answer_needs_no_note(script):
    ours, text = run(script)
    same(ours, in_r(script), 1e-4)
    assert "R gives" not in text


@pytest.mark.parametrize("script", WORDS)
def test_rs_words(script):
    assert list(run(script)[0]) == in_r(script)["values"]


@pytest.mark.parametrize(("script", "right"), NOTED)
def test_a_mistake_of_rs_is_put_right_under_a_note(script, right):
    ours, text = run(script)
    same(ours, in_r(right), 1e-4)
    assert "Note: R gives" in text
    theirs = numbers(in_r(script))
    assert theirs.shape != ours.shape or not np.allclose(theirs, ours, rtol=1e-4, atol=0)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("coef(lm(y ~ graded, e))", "polynomial contrasts"),
        ("as.numeric(e$sizes)", "the codes"),
        ("smooth.spline(1:8, sin(1:8))$df", "nearly meets every point"),
        ("smooth.spline(1:8, sin(1:8), df = 7)$df", ""),
        ("coef(lm(sizes ~ y, e))", "the codes"),
        ("table(e$spaced)", '"a " in `spaced`'),
        ("coef(lm(y ~ spaced, e))", '"a " in `spaced`'),
        ("coef(lm(y ~ ordered(graded), e))", None),
        ("coef(lm(y ~ factor(graded) + as.numeric(factor(sizes)), e))", None),
        ("as.numeric(e$ranks)", None),
    ],
)
def test_columns_from_pandas(script, words):
    columns = {
        "y": [1.0, 3, 2, 5, 4, 7],
        "graded": pd.Categorical(list("abcabc"), ordered=True),
        "sizes": pd.Categorical([4, 4, 6, 6, 8, 8]),
        "ranks": pd.Categorical([1, 2, 3, 1, 2, 3]),
        "spaced": ["a", "a ", "b", "b", "a", "b"],
    }
    text = run(script, e=pd.DataFrame(columns))[1]
    assert (words in text.partition("R gives")[2]) if words else "R gives" not in text


def test_a_table_changes_under_each_of_its_names_in_later_cells(session):
    session.cell("t <- data.table(y = 1:3); u <- t; l <- list(a = t); v <- copy(t)")
    session.cell("u[, y := 0L]")
    assert list(session.value("c(t$y[1], l$a$y[1], v$y[1])")) == [0, 0, 1]
    assert session["t"]["y"].tolist() == [0, 0, 0]


def test_gapminder_has_factors():
    assert list(run("c(nlevels(gapminder$country), as.numeric(gapminder$continent[1]))")[0]) == [
        142,
        3,
    ]


FEW = "m <- lm(mpg ~ wt, mtcars[1:8, ]); "
LOGIT = "m <- glm(am ~ wt, binomial, mtcars); "
CR2 = "m <- lm_robust(mpg ~ wt, mtcars, clusters = carb); "


@pytest.mark.parametrize(
    ("fit", "table", "limits"),
    [
        (FEW, "stargazer(m, type = 'text', ci = TRUE)", "confint.default(m)"),
        (FEW, "screenreg(m, ci.force = TRUE, digits = 3)", "confint.default(m)"),
        (LOGIT, "modelsummary(m, statistic = 'conf.int')", "confint(m)"),
        (CR2, "modelsummary(m, statistic = 'conf.int')", "confint(m)"),
        (
            LINEAR,
            "modelsummary(m, statistic = 'conf.int', vcov = ~carb)",
            "coefci(m, vcov. = vcovCL(m, ~carb))",
        ),
    ],
)
def test_a_table_has_its_packages_intervals(fit, table, limits):
    lower, upper = numbers(in_r(f"{fit}{limits}[2, ]"))
    assert f"[{lower:.3f}, {upper:.3f}]" in shown(fit + table)


def test_stargazers_stars_stay_those_of_the_t_test():
    assert "-4.445* " in shown(FEW + "stargazer(m, type = 'text', ci = TRUE)").replace("\n", " ")


def test_etable_has_fixests_r2_and_in_latex_other_stars():
    r2 = numbers(in_r(IV + "r2(m, c('r2', 'ar2', 'wr2'))"))
    assert all(f"{each:.3f}" in shown(IV + "etable(m)") for each in r2)
    assert f"R gives the second stage's R², {r2[0]:.4f}" in shown(IV + "summary(m)")
    fit = "m <- feols(mpg ~ wt + qsec + drat, mtcars); "
    for tex, stars in [("FALSE", 2), ("TRUE", 3)]:  # qsec has p = 0.001
        lines = shown(f"{fit}etable(m, tex = {tex})").splitlines()
        assert next(line for line in lines if line.strip().startswith("qsec")).count("*") == stars
