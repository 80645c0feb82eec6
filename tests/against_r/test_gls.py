"""Random effects, AR(1) errors, Newey-West and the tests for panels and series, against R."""

import numpy as np
import pandas as pd
import pytest
from answers import R, d, numbers, same

import nbreg
from nbreg.estimate import serial
from nbreg.inference.unit_root import tabled_p

wagepan, jtrain, barium = map(nbreg.dataset, ["wagepan", "jtrain", "barium"])

# Each covariance, as R computes it from a least-squares fit `t` and the rows used, `rows`.
COVARIANCES = {
    "iid": "vcov(t)",
    "HC0": "vcovHC(t, type = 'HC0')",
    "HC1": "vcovHC(t, type = 'HC1')",
    "~{unit}": "vcovCL(t, rows${unit}, type = 'HC1')",
    "~{unit} + {time}": "vcovCL(t, rows[c('{unit}', '{time}')], type = 'HC1')",
}
# The data, the unit, the formula, an aliased term to add to it, and weights.
PANELS = {
    "balanced": ("wagepan", "nr", "lwage ~ educ + union + factor(year)", "2 * educ", "hours"),
    "missing values": (
        "jtrain",
        "fcode",
        "lscrap ~ grant + lemploy + union",
        "2 * grant",
        "employ",
    ),
    "unbalanced": ("jtrain", "fcode", "hrsemp ~ lsales + factor(year)", "d88 + d89", "1 + union"),
    "no intercept": ("wagepan", "nr", "lwage ~ 0 + exper + union", "exper - union", "hours"),
}


def plm(case, weights):
    data, unit, formula, _, weight = PANELS[case]
    return (
        f"library(plm); rows <- {data}; rows$w <- with(rows, {weight if weights else 1});"
        f" rows <- rows[complete.cases(rows[c(all.vars({formula}), 'w')]), ];"
        f" m <- plm({formula}, rows, index = c('{unit}', 'year'), model = 'random'"
        f"{', weights = w' if weights else ''});"
    )


@pytest.mark.parametrize("vcov", COVARIANCES)
@pytest.mark.parametrize("weights", [False, True])
@pytest.mark.parametrize("case", PANELS)
def test_random_effects(case, weights, vcov):
    data, unit, formula, aliased, weight = PANELS[case]
    fit = nbreg.lm(
        f"{formula} + I({aliased})",
        nbreg.dataset(data).sample(frac=1, random_state=0),
        weights=weight if weights else None,
        errors=f"random({unit})",
        vcov=vcov.format(unit=unit, time="year"),
    )
    assert np.isnan(fit.coef.iloc[-1])
    same(fit.coef.iloc[:-1], R(plm(case, weights) + " coef(m)"))
    transformed = (
        " t <- lm(as.numeric(pmodel.response(m)) ~ 0 + model.matrix(m), weights = rows$w);"
    )
    matrix = "vcov(m)" if vcov == "iid" else COVARIANCES[vcov].format(unit=unit, time="year")
    same(
        fit.se.iloc[:-1], R(f"{plm(case, weights)}{transformed} sqrt(diag({matrix}))"), names=False
    )


def test_random_effects_report_as_plm():
    fit = nbreg.lm(PANELS["balanced"][2], wagepan, errors="random(nr)")
    m = plm("balanced", False)
    same(fit.p, R(f"{m} summary(m)$coefficients[, 4]"), rtol=1e-6)
    same([fit.r2, fit.adj_r2], R(f"{m} summary(m)$r.squared"))
    same(
        list(fit.model.result.extras.values()),
        R(f"{m} with(m$ercomp, c(sqrt(rev(sigma2)), theta))"),
    )
    same(fit.update(vcov="~nr").se, R(f"{m} sqrt(diag(vcovHC(m, type = 'sss')))"))
    np.testing.assert_allclose(fit.fitted, fit.X @ fit.coef)
    np.testing.assert_allclose(fit.predict(wagepan), wagepan.lwage - fit.resid)


def test_a_negative_variance_of_the_effects_gives_pooled_ols():
    centred = d.assign(u=d.u - d.groupby("firm").u.transform("mean"))
    fit = nbreg.lm("u ~ x", centred, errors="random(firm)")
    np.testing.assert_allclose(fit.se, nbreg.lm("u ~ x", centred).se)
    assert "pooled OLS" in " ".join(fit.notes)


@pytest.mark.parametrize(
    ("data", "unit", "formula"),
    [
        ("wagepan", "nr", "lwage ~ married + union + exper + educ"),
        ("wagepan", "nr", "lwage ~ married + union + expersq + factor(year)"),
        ("jtrain", "fcode", "hrsemp ~ lsales + grant"),
        ("crime4", "county", "lcrmrte ~ lprbarr + lpolpc + ldensity"),
    ],
)
def test_hausman(data, unit, formula):
    fixed = nbreg.lm(f"{formula} | {unit}", nbreg.dataset(data))
    random = nbreg.lm(formula, nbreg.dataset(data), errors=f"random({unit})")
    call = f"library(plm); h <- phtest({formula}, {data}, index = c('{unit}', 'year')"
    for test in (nbreg.hausman(fixed, random), nbreg.hausman(random, fixed)):
        same(
            [test.statistic, test.df, test.p],
            R(f"{call}); unlist(h[c(1, 3, 2)], use.names = FALSE)"),
            1e-6,
        )


def test_hausman_with_clusters_is_the_regression_form():
    formula = "lwage ~ married + union + exper"
    fixed = nbreg.lm(f"{formula} | nr", wagepan, vcov="~nr")
    test = nbreg.hausman(fixed, nbreg.lm(formula, wagepan, errors="random(nr)"))
    robust = "function(m) vcovHC(m, type = 'sss')"
    call = f"phtest({formula}, wagepan, index = c('nr', 'year'), method = 'aux', vcov = {robust})"
    same([test.statistic], R(f"library(plm); {call}$statistic"))


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("effects", ["g", "g + year", "gm + region + h", "g^h"])
def test_fixef(effects, weights):
    fit = nbreg.lm(f"y ~ x + xm + I(2 * x) | {effects}", d, weights=weights)
    options = ", weights = ~w" if weights else ""
    data = "transform(d, gm = ifelse(gm == '', NA, gm))"
    m = f"feols(y ~ x + xm | {effects}, {data}{options}, fixef.tol = 1e-10)"
    expected = R(f"unlist(fixef({m}, fixef.tol = 1e-12))")
    levels = nbreg.fixef(fit)
    names = [f"{key[0]}.{key[1]}" if "+" in effects else f"{effects}.{key}" for key in levels.index]
    by_name = dict(zip(expected["names"], numbers(expected), strict=True))
    assert dict(zip(names, levels, strict=True)) == pytest.approx(by_name, abs=1e-6)


SERIES = {
    "plain": "lchnimp ~ lchempi + lgas + lrtwex",
    "factor": "lchnimp ~ lchempi + factor(t %% 4) + befile6",
    "no intercept": "lchnimp ~ 0 + lchempi + lgas",
}


@pytest.mark.parametrize("options", ["", "twostep = TRUE"])
@pytest.mark.parametrize("case", SERIES)
def test_prais_winsten(case, options):
    errors = "ar1(iterations = 1)" if options else "ar1()"
    fit = nbreg.lm(f"{SERIES[case]} + I(2 * lchempi)", barium.iloc[::-1], errors=errors)
    m = f"prais::prais_winsten({SERIES[case]}, barium, index = 't', {options})".replace(", )", ")")
    assert np.isnan(fit.coef.iloc[-1])
    same(np.column_stack([fit.coef, fit.se, fit.p])[:-1], R(f"summary({m})$coefficients[, -3]"))
    same([fit.model.result.rho], R(f"tail(c({m}$rho), 1)"))


def test_prais_winsten_in_a_panel():
    fit = nbreg.lm("lwage ~ union + educ", wagepan.sample(frac=1, random_state=0), errors="ar1()")
    m = "prais::prais_winsten(lwage ~ union + educ, wagepan, index = c('nr', 'year'))"
    same(np.column_stack([fit.coef, fit.se]), R(f"summary({m})$coefficients[, 1:2]"))


def test_prais_winsten_can_close_gaps_as_r_does():
    table = barium.assign(lgas=barium.lgas.mask(barium.t % 17 == 5))
    fit = nbreg.lm(SERIES["plain"], table, errors="ar1(gaps = FALSE)")
    m = f"prais::prais_winsten({SERIES['plain']}, subset(barium, t %% 17 != 5), index = 't')"
    same(np.column_stack([fit.coef, fit.se]), R(f"summary({m})$coefficients[, 1:2]"))


@pytest.mark.parametrize("vcov", [*COVARIANCES, "NW(3, rows = TRUE)"])
@pytest.mark.parametrize("weights", [None, "1 + t %% 3"])
def test_ar1_is_gls_across_gaps(weights, vcov):
    """R whitens with the Cholesky factor of the errors' whole covariance matrix."""
    table = barium.assign(lgas=barium.lgas.mask(barium.t % 17 < 2), a=barium.t // 9, b=barium.t % 7)
    formula = "lchnimp ~ lchempi + lgas + factor(b > 3)"
    fit = nbreg.lm(
        formula, table, weights=weights, errors="ar1()", vcov=vcov.format(unit="a", time="b")
    )
    whitened = (
        "rows <- subset(transform(barium, a = t %/% 9, b = t %% 7), t %% 17 >= 2);"
        f" X <- model.matrix({formula}, rows); s <- sqrt(with(rows, {weights or 1})); rho <- 0;"
        " for (i in 1:100) { L <- t(chol(rho^abs(outer(rows$t, rows$t, '-'))));"
        " t <- lm(forwardsolve(L, s * rows$lchnimp) ~ 0 + forwardsolve(L, s * X));"
        " e <- s * c(rows$lchnimp - X %*% coef(t)); before <- e[match(rows$t - 1, rows$t)];"
        " rho <- coef(lm(e ~ 0 + before)) };"
    )
    matrix = COVARIANCES.get(vcov, "NeweyWest(t, 3, prewhite = FALSE, adjust = TRUE)")
    answer = R(f"{whitened} cbind(coef(t), sqrt(diag({matrix.format(unit='a', time='b')})))")
    same(np.column_stack([fit.coef, fit.se]), answer, rtol=2e-5)


@pytest.mark.parametrize("case", ["plain", "factor"])
def test_cochrane_orcutt(case):
    fit = nbreg.lm(SERIES[case], barium, errors='ar1("cochrane-orcutt")')
    m = f"m <- orcutt::cochrane.orcutt(lm({SERIES[case]}, barium));"
    same(np.column_stack([fit.coef, fit.se, fit.p]), R(f"{m} summary(m)$coefficients[, -3]"), 1e-6)
    same([fit.model.result.rho], R(f"{m} m$rho"), 1e-6)


NEWEY_WEST = {
    "NW()": "prewhite = FALSE, adjust = TRUE",
    "NW(prewhite = TRUE, adjust = FALSE)": "",
    "NW(2, prewhite = TRUE)": "lag = 2, adjust = TRUE",
}
FITS = {
    "plain": (SERIES["plain"], {}, "lm({}, barium)"),
    "factor": (SERIES["factor"], {}, "lm({}, barium)"),
    "no intercept": (SERIES["no intercept"], {}, "lm({}, barium)"),
    "mean": ("lchnimp ~ 1", {}, "lm({}, barium)"),
    "aliased": ("lchnimp ~ lgas + I(2 * lgas) + lrtwex", {}, "lm({}, barium)"),
    "weights": (SERIES["plain"], {"weights": "t"}, "lm({}, barium, weights = t)"),
    "subset": (SERIES["plain"], {"subset": "t > 30"}, "lm({}, barium, subset = t > 30)"),
}


@pytest.mark.parametrize("vcov", NEWEY_WEST)
@pytest.mark.parametrize("case", FITS)
def test_newey_west_chooses_its_lag_and_prewhitens(case, vcov):
    formula, options, in_r = FITS[case]
    fit = nbreg.lm(formula, barium.sample(frac=1, random_state=0), vcov=vcov, **options)
    call = ", ".join(filter(None, [in_r.format(formula), NEWEY_WEST[vcov]]))
    same(fit.se.dropna(), R(f"sqrt(diag(NeweyWest({call})))"), 1e-6)


def test_newey_west_of_other_estimators():
    iv = nbreg.lm("lchnimp ~ lgas | lchempi ~ t + lrtwex", barium, vcov="NW(prewhite = TRUE)")
    m = "AER::ivreg(lchnimp ~ lgas + lchempi | lgas + t + lrtwex, data = barium)"
    same(iv.se, R(f"sqrt(diag(NeweyWest({m}, adjust = TRUE)))"), 1e-6)
    logit = nbreg.glm("chnimp > 500 ~ lchempi + lrtwex", barium, "logit", vcov="NW()")
    m = "glm(chnimp > 500 ~ lchempi + lrtwex, binomial, barium)"
    same(logit.se, R(f"sqrt(diag(NeweyWest({m}, prewhite = FALSE, adjust = TRUE)))"), 1e-6)


def test_newey_west_stays_within_units():
    fit = nbreg.lm("lwage ~ union + educ", wagepan.sample(frac=1, random_state=0), vcov="NW(2)")
    m = "plm(lwage ~ union + educ, wagepan, index = c('nr', 'year'), model = 'pooling')"
    same(fit.se, R(f"library(plm); sqrt(diag(vcovNW({m}, maxlag = 2, type = 'HC1')))"))
    assert "by `year` within `nr`" in " ".join(fit.notes)


def test_newey_west_counts_a_gap_as_time():
    """A row of weight zero has a score of zero, and keeps its place in R."""
    table = barium.assign(lgas=barium.lgas.mask(barium.t % 9 == 4))
    fit = nbreg.lm(SERIES["plain"], table, vcov="NW(4, adjust = FALSE)")
    m = f"m <- lm({SERIES['plain']}, barium, weights = 1 * (t %% 9 != 4));"
    m += " b <- summary(m)$cov.unscaled;"
    meat = "131 * NeweyWest(m, 4, prewhite = FALSE, sandwich = FALSE)"
    same(fit.se, R(f"{m} sqrt(diag(b %*% ({meat}) %*% b))"), 1e-6)


@pytest.mark.parametrize("lags", [None, 0, 3])
@pytest.mark.parametrize(
    ("data", "column"), [("inven", "gdp"), ("phillips", "inf"), ("nyse", "return")]
)
def test_adf(data, column, lags):
    values = nbreg.dataset(data)[column]
    k = "trunc((length(x) - 1)^(1/3))" if lags is None else lags
    x = f"x <- c(na.omit({data}[['{column}']])); k <- {k};"
    same(
        [nbreg.adf(values, lags, trend=True).statistic],
        R(f"{x} tseries::adf.test(x, k = k)$statistic"),
    )
    p = tabled_p(nbreg.adf(values, lags, trend=True).statistic, values.count())
    same([p], R(f"{x} tseries::adf.test(x, k = k)$p.value"))
    regression = (
        "z <- embed(diff(x), k + 1); m <- lm(z[, 1] ~ cbind(x[(k + 1):(length(x) - 1)], z[, -1]));"
    )
    same([nbreg.adf(values, lags).statistic], R(f"{x} {regression} coef(summary(m))[2, 3]"))


@pytest.mark.parametrize("trend", [False, True])
def test_adf_p_values_are_uniform_under_a_unit_root(trend):
    walks = np.random.default_rng(0).normal(size=(1000, 300)).cumsum(axis=1)
    p = np.sort([nbreg.adf(walk, 0, trend).p for walk in walks])
    assert np.abs(p - np.linspace(0, 1, len(p))).max() < 0.05  # Kolmogorov's 1% point


def test_adf_follows_a_date_index():
    series = barium.lchnimp.set_axis(pd.period_range("1978-02", periods=131, freq="M"))
    shuffled = series.sample(frac=1, random_state=0)
    assert nbreg.adf(shuffled).statistic == nbreg.adf(barium.lchnimp.to_numpy()).statistic


def test_adf_says_what_it_cannot_see_in_a_column():
    assert "one `nr`" in nbreg.adf(wagepan.lwage[:8], lags=0).note
    with pytest.raises(nbreg.NbregError, match="have been moved"):
        nbreg.adf(barium.lchnimp[::-1])


def test_autocorrelations():
    correlations = serial.autocorrelations(barium.lchnimp.to_numpy(), serial.usual_lags(131))
    same(correlations, R("c(acf(barium$lchnimp, plot = FALSE)$acf)"))
    same(
        serial.partial_autocorrelations(correlations),
        R("c(pacf(barium$lchnimp, plot = FALSE)$acf)"),
    )


def random(formula="lwage ~ union", data=wagepan, **options):
    return nbreg.lm(formula, data, **{"errors": "random(nr)"} | options)


def fixed(formula="lwage ~ union | nr", data=wagepan):
    return nbreg.lm(formula, data)


EXPLOSIVE = {"y": 1.2 ** np.arange(40), "x": np.sin(np.arange(40))}
REFUSALS = {
    "no group": (lambda: random(errors="random()"), "random(firm)"),
    "two ways": (lambda: random(errors="random(nr + year)"), "one way"),
    "beside effects": (lambda: random("lwage ~ union | year"), "factor()"),
    "beside instruments": (lambda: random("lwage ~ 1 | union ~ south"), "instruments"),
    "one row each": (lambda: random(subset="year == 1980"), "several rows"),
    "two groups": (lambda: random(errors="random(black)"), "more groups than coefficients"),
    "no noise within": (lambda: random("educ ~ union"), "one row for each group"),
    "leverage": (lambda: random(vcov="HC3"), "HC1"),
    "random with Newey-West": (lambda: random(vcov="NW(2)"), "~id"),
    "residual test": (lambda: nbreg.breusch_pagan(random()), "without `errors`"),
    "unknown method": (lambda: random(errors='ar1("ml")'), "cochrane-orcutt"),
    "explosive": (lambda: nbreg.lm("y ~ x", EXPLOSIVE, errors="ar1()"), "differences"),
    "no neighbours": (lambda: random(errors="ar1()", subset="year %% 2 == 0"), "one period apart"),
    "fractional lag": (lambda: nbreg.lm("y ~ x", d, vcov="NW(1.5)"), "whole number"),
    "a name as lag": (lambda: nbreg.lm("y ~ x", d, vcov="NW(L)"), "the value of `L`"),
    "nothing absorbed": (lambda: nbreg.fixef(random()), "y ~ x | id"),
    "two fixed": (lambda: nbreg.hausman(fixed(), fixed()), "one of each"),
    "other rows": (lambda: nbreg.hausman(fixed(), random(subset="year > 1980")), "same data"),
    "other response": (lambda: nbreg.hausman(fixed(), random("hours ~ union")), "same data"),
    "other groups": (
        lambda: nbreg.hausman(fixed("lwage ~ union | year"), random()),
        "different groups",
    ),
    "other terms": (lambda: nbreg.hausman(fixed(), random("lwage ~ married")), "`union`"),
    "more terms": (
        lambda: nbreg.hausman(fixed(), random("lwage ~ union + hours")),
        "more regressors",
    ),
    "other weights": (lambda: nbreg.hausman(fixed(), random(weights="hours")), "different weights"),
    "one period": (lambda: random(errors=None, subset="year == 1980", vcov="NW(2)"), "one row"),
    "short series": (lambda: nbreg.adf([1, 3, 2, 5], 1), "too short"),
    "empty series": (lambda: nbreg.adf([]), "too short"),
    "constant series": (lambda: nbreg.adf(np.ones(30)), "no noise"),
    "broken series": (lambda: nbreg.adf(d.xm), "unbroken"),
    "panel series": (lambda: nbreg.adf(wagepan.set_index(["nr", "year"]).lwage), "a panel"),
    "a name": (lambda: nbreg.adf("inf"), 'data["inf"]'),
    "bad lags": (lambda: nbreg.adf(d.x, lags=True), "whole number"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_refusal_names_the_cause(case):
    action, cause = REFUSALS[case]
    with pytest.raises(nbreg.NbregError) as caught:
        action()
    assert cause in str(caught.value)
