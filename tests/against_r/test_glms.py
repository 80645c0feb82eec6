"""Generalised linear models, against R's glm, sandwich, lmtest, car and marginaleffects."""

import itertools
import re

import numpy as np
import pytest
from answers import R, d, same

import nbreg

FAMILIES = {
    "logit": ("flag", "binomial"),
    "probit": ("flag", 'binomial("probit")'),
    "cloglog": ("flag", 'binomial("cloglog")'),
    "poisson": ("count", "poisson"),
    "quasipoisson": ("count", "quasipoisson"),
    "quasibinomial": ("I(count/20)", "quasibinomial"),
    "gaussian": ("y", "gaussian"),
}
SIDES = [
    "x + z",
    "xm + gm",
    "x * h + I(2 * x) + offset(u/4)",
    "0 + x + z",
    "1",
]
OPTIONS = [{}, {"weights": "region"}, {"weights": "w0"}, {"subset": "year > 2002"}]


def fitted(family, side, **options):
    """The fit, and the R code that makes it as `m`."""
    response, in_r = FAMILIES[family]
    formula = f"{response} ~ {side}"
    given = "".join(f", {name} = {options[name]}" for name in options if name != "vcov")
    return nbreg.glm(formula, d, family, **options), f"m <- glm({formula}, {in_r}, d{given});"


def assert_prints_as_r(fit, in_r):
    def squeezed(lines):
        return [re.sub(r"\s+", " ", line).strip() for line in lines if line.strip()]

    printed = R(f"{in_r} o <- capture.output(summary(m)); o[grep('^Coeff', o):length(o)]")
    lines = squeezed(str(fit.summary()).splitlines())
    assert [line for line in lines[2:] if not line.startswith("Note: ")] == squeezed(
        printed["values"]
    )


@pytest.mark.parametrize(
    ("family", "side", "options"), list(itertools.product(FAMILIES, SIDES, OPTIONS))
)
def test_summary_prints_as_r(family, side, options):
    if family == "gaussian" and "weights" in options:
        options = {"weights": "w"}  # R's AIC is infinite with a weight of zero
    assert_prints_as_r(*fitted(family, side, **options))


@pytest.mark.parametrize("family", ["logit", "quasibinomial"])
@pytest.mark.parametrize(
    ("response", "weights"),
    [
        ("cbind(count, region)", None),
        ("cbind(count, region)", "region"),
        ("cbind(region, region * (count > 4))", None),  # some rows have no trials
        ("I(count/(count + 3))", "count + 3"),
        ("factor(h)", None),
        ("I(x > 5)", None),
    ],
)
def test_forms_of_a_binomial_response(family, response, weights):
    fit = nbreg.glm(f"{response} ~ z + u", d, family, weights)
    in_r = f"m <- glm({response} ~ z + u, {FAMILIES[family][1]}, d, weights = {weights or 'NULL'});"
    assert_prints_as_r(fit, in_r)
    same(fit.fitted[:8], R(f"{in_r} head(fitted(m), 8)"))


@pytest.mark.parametrize(
    ("family", "side", "options"), list(itertools.product(FAMILIES, SIDES[:3], OPTIONS[:3]))
)
def test_residuals_influence_and_analysis_of_deviance(family, side, options):
    fit, in_r = fitted(family, side, **options)
    counted = fit.weights > 0
    kinds = ["response", "pearson", "deviance", "working"]
    residuals, influence, table = R(
        f"{in_r} kinds <- c{tuple(kinds)}; list("
        " head(sapply(kinds, residuals, object = m)[weights(m) > 0, ]),"
        " head(cbind(rstandard(m), hatvalues(m), cooks.distance(m))),"
        " {a <- anova(m); a[c(1:4, ncol(a))]})"
    )
    same(np.column_stack([fit.residuals(kind)[counted][:6] for kind in kinds]), residuals)
    same(fit.augment()[counted][["std_resid", "leverage", "cooks_d"]][:6], influence)
    same(nbreg.anova(fit)[["df", "deviance", "df_resid", "resid_deviance", "p"]], table, 1e-6)


COVARIANCES = {
    "iid": "vcov(m, complete = FALSE)",
    **{kind: f"vcovHC(m, type = '{kind}')" for kind in ("HC0", "HC1", "HC2", "HC3")},
    "~firm": "vcovCL(m, cluster = ~firm)",
    "~firm + year": "vcovCL(m, cluster = ~firm + year)",
    "NW(3)": "NeweyWest(m, lag = 3, prewhite = FALSE, adjust = TRUE)",
}


@pytest.mark.parametrize(
    ("family", "vcov", "weights"),
    list(itertools.product(["logit", "probit", "poisson"], COVARIANCES, [None, "w0"])),
)
def test_covariance_reaches_everything(family, vcov, weights):
    """With missing values, a factor and an aliased term."""
    fit, _ = fitted(family, "xm + z + I(2 * z) + h", weights=weights, vcov=vcov)
    response, r_family = FAMILIES[family]
    table, joint, link, effects = R(
        f"d <- subset(d, {weights or 1} > 0 & !is.na(xm)); d$ww <- with(d, {weights or 1});"
        f" m <- glm({response} ~ xm + z + h, {r_family}, d, weights = ww);"
        f" V <- {COVARIANCES[vcov]}; a <- c(1, 4, 2, 1);"
        " list(coeftest(m, V), linearHypothesis(m, c('xm = 0', 'hyes = 1'), vcov = V)[2, 3:4],"
        " sum(a * coef(m)) + c(0, -1, 1) * qnorm(0.975) * sqrt(drop(a %*% V %*% a)),"
        " as.data.frame(marginaleffects::avg_slopes(m, newdata = d, vcov = V,"
        " numderiv = 'fdcenter'))[c('estimate', 'std.error')])"
    )
    same(fit.tidy().dropna().iloc[:, :4], table, 1e-6)
    test = nbreg.hypothesis(fit, ["xm = 0", "hyes = 1"])
    same([test.statistic, test.p], joint, 1e-6)
    same(fit.predict({"xm": [4], "z": [2], "h": ["yes"]}, "confidence", scale="link"), link)
    same(nbreg.margins(fit).loc[["hyes", "xm", "z"], ["estimate", "se"]], effects, 1e-3)


@pytest.mark.parametrize("family", ["logit", "probit", "cloglog", "poisson"])
@pytest.mark.parametrize("side", ["x * h + log(z)", "poly(x, 2) + x:z + h + offset(z/5)"])
def test_average_partial_effects(family, side):
    """Differences of R's own predictions, and their gradient in the coefficients."""
    fit, in_r = fitted(family, side)
    expected = R(
        f"{in_r} effects <- function(b) {{ m$coefficients <- b;"
        " P <- function(...) mean(predict(m, transform(d, ...), type = 'response'));"
        " c((P(x = x + 1e-4) - P(x = x - 1e-4))/2e-4, (P(z = z + 1e-4) - P(z = z - 1e-4))/2e-4,"
        " P(h = 'yes') - P(h = 'no')) }; b <- coef(m); h <- diag(sqrt(diag(vcov(m))))/1e4;"
        " J <- sapply(seq_along(b), function(j) (effects(b + h[j, ]) - effects(b - h[j,"
        " ]))/h[j, j]);"
        " cbind(effects(b), sqrt(diag(J %*% vcov(m) %*% t(J)))/2)"
    )
    same(nbreg.margins(fit).loc[["x", "z", "hyes"], ["estimate", "se"]], expected, 1e-5)


@pytest.mark.parametrize("family", ["logit", "probit", "poisson", "quasipoisson"])
@pytest.mark.parametrize(("side", "level"), [("x + z", 0.95), (SIDES[2], 0.9), ("1", 0.99)])
def test_profiled_intervals(family, side, level):
    fit, in_r = fitted(family, side, weights="region")
    expected = R(f"{in_r} unname(suppressMessages(confint(m, level = {level})))")
    same(fit.confint(level, method="profile"), expected, 2e-5)


@pytest.mark.parametrize("family", ["probit", "poisson", "quasipoisson"])
def test_nested_fits(family):
    big, in_r = fitted(family, "x + z + k", weights="region")
    fits = [big.update("~ x"), big.update("~ x + z"), big]
    expected = R(
        f"{in_r} a <- anova(update(m, ~ x), update(m, ~ x + z), m); unname(a[c(1:4, ncol(a))])"
    )
    same(nbreg.anova(*fits)[["df_resid", "resid_deviance", "df", "deviance", "p"]], expected)
    same(nbreg.vif(big), R(f"{in_r} vif(m)[, 1]"))


@pytest.mark.parametrize("family", ["logit", "poisson"])
def test_likelihood_statistics(family):
    fit, in_r = fitted(family, "x + z + k + offset(u/4)")
    test = nbreg.anova(fit.update("~ . - k"), fit).iloc[1]
    same(
        [fit.loglik, fit.aic, fit.bic, fit.r2, fit.f_test.p, test.statistic, test.p],
        R(
            f"{in_r} null <- update(m, ~ offset(u/4)); t <- lrtest(update(m, ~ . - k), m);"
            " c(logLik(m), AIC(m), BIC(m), 1 - logLik(m)/logLik(null), lrtest(null, m)[2, 5],"
            " t[2, 4], t[2, 5])"
        ),
    )
    ratios = fit.tidy(exponentiate=True)[["estimate", "lower", "upper"]]
    same(ratios, R(f"{in_r} exp(cbind(coef(m), confint.default(m)))"))


@pytest.mark.parametrize(
    "function", ["x/z", "-x/(2 * z)", "exp(x) - 1", "(x + u)/(1 - z)", "x * z"]
)
@pytest.mark.parametrize("family", [None, "poisson"])
def test_delta_method(function, family):
    formula = "count ~ x + z + u"
    fit = nbreg.lm(formula, d, vcov="HC1").update(family=family)
    test = nbreg.hypothesis(fit, f"{function} = 1")
    estimate, se = R(
        f"m <- glm({formula}, {family or 'gaussian'}, d);"
        f" t <- deltaMethod(m, '{function}', vcov. = vcovHC(m, 'HC1')); list(t$Estimate, t$SE)"
    )
    same(test.estimate, estimate)
    same(test.se, se)
    assert test.t == pytest.approx((test.estimate - 1) / test.se)


def test_the_textbooks_labour_force_example():
    formula = "inlf ~ nwifeinc + educ + exper + I(exper^2) + age + kidslt6 + kidsge6"
    logit = nbreg.glm(formula, nbreg.dataset("mroz"), "logit")
    probit = logit.update(family="probit")
    assert [round(logit.coef["educ"], 3), round(logit.se["educ"], 3)] == [0.221, 0.043]
    assert [round(probit.coef["educ"], 3), round(probit.se["educ"], 3)] == [0.131, 0.025]
    assert round(nbreg.margins(probit).loc["educ", "estimate"], 3) == 0.039
    assert [round(logit.r2, 3), round(probit.r2, 3)] == [0.220, 0.221]
