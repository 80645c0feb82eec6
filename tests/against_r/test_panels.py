"""Fixed effects and instruments, against fixest. The panel is unbalanced and has singletons."""

import itertools

import pytest
from answers import R, d, same

import nbreg
from nbreg.model.testing import cragg_donald

FORMULAS = [
    "y ~ x + z | firm",
    "y ~ x + xm | firm + year",
    "y ~ x * h | firm + year + k",
    "y ~ x | g^h",
    "y ~ x | firm + region",
    "y ~ x | p ~ z1 + z2",
    "y ~ x | p + q ~ z1 + z2 + z3",
    "y ~ x + xm | firm | p ~ z1 + z2",
    "y ~ 1 | firm + year | p ~ z1",
]
COVARIANCES = ["iid", "HC1", "~firm", "~year", "~region", "~firm + year"]


def in_r(formula, weights=None, vcov="iid"):
    options = f"vcov = {vcov if '~' in vcov else repr(vcov)}" + (
        f", weights = ~{weights}" if weights else ""
    )
    return f"m <- feols({formula}, d, {options}, fixef.tol = 1e-10);"


@pytest.mark.parametrize(
    ("formula", "weights", "vcov"),
    list(itertools.product(FORMULAS, [None, "w", "w0"], COVARIANCES)),
)
def test_coefficient_table(formula, weights, vcov):
    fit = nbreg.lm(formula, d, weights=weights, vcov=vcov)
    table, rows = R(f"{in_r(formula, weights, vcov)} list(coeftable(m), nobs(m))")
    same(
        fit.tidy().loc[[name.removeprefix("fit_") for name in table["names"]]].iloc[:, :4],
        table,
        1e-5,
        names=False,
    )
    same(fit.nobs, rows)


@pytest.mark.parametrize(("formula", "weights"), list(itertools.product(FORMULAS[:4], [None, "w"])))
def test_statistics_and_predictions_with_effects(formula, weights):
    fit = nbreg.lm(formula, d, weights=weights)
    r2, fitted, predicted = R(
        f"{in_r(formula, weights)} list(r2(m, c('r2', 'ar2', 'wr2')), head(fitted(m)), predict(m, "
        "transform(d[4:9, ], x = 1)))"
    )
    same([fit.r2, fit.adj_r2, fit.within_r2], r2)
    same(fit.fitted[:6], fitted)
    same(fit.predict(d[3:9].assign(x=1)), predicted, 1e-5)


@pytest.mark.parametrize(
    ("formula", "vcov"), list(itertools.product(FORMULAS[5:8], ["iid", "HC1", "~year"]))
)
def test_instrument_diagnostics(formula, vcov):
    fit = nbreg.lm(formula, d, vcov=vcov)
    first, hausman, sargan = R(
        f"{in_r(formula, None, vcov)} list(sapply(fitstat(m, 'ivwald'), `[[`, 'stat'), fitstat(m, "
        "'wh')$wh$stat, fitstat(m, 'sargan')$sargan$stat)"
    )
    same(nbreg.first_stage(fit)["statistic"], first, names=False)
    same(nbreg.wu_hausman(fit.update(vcov="iid")).statistic, hausman)
    same(nbreg.sargan(fit).statistic, sargan)


def test_wu_hausman_follows_the_fits_vcov():
    expected = R(
        "d$v <- resid(lm(p ~ x + z1, d)); m <- lm(y ~ x + p + v, d); coeftest(m, vcovHC(m,"
        " 'HC1'))[4, 4]"
    )
    same(nbreg.wu_hausman(nbreg.lm("y ~ x | p ~ z1", d, vcov="HC1")).p, expected)


def test_lags_respect_units_and_gaps():
    panel = d.drop_duplicates(["firm", "year"])
    fit = nbreg.lm("diff(y, by = firm, time = year) ~ lag(x, 2, by = firm, time = year)", panel)
    expected = R(
        "coef(feols(d(y) ~ l(x, 2), d[!duplicated(d[c('firm', 'year')]), ], panel.id = ~firm"
        " + year))"
    )
    same(fit.coef, expected, names=False)


@pytest.mark.parametrize("effects", ["", "| firm"])
def test_cragg_donald(effects):
    fit = nbreg.lm(f"y ~ x {effects} | p + q ~ z1 + z2 + z3", d)
    expected = R(
        f"d <- d[{'ave(d$x, d$firm, FUN = length) > 1' if effects else ''}, ];"
        f" short <- lm(cbind(p, q) ~ x + {'factor(firm)' if effects else 1}, d);"
        " long <- update(short, ~ . + z1 + z2 + z3); S <- crossprod(resid(long));"
        " min(eigen(solve(S, crossprod(resid(short)) - S))$values) * df.residual(long)/3"
    )
    same(cragg_donald(fit.model), expected)
