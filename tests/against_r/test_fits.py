"""A fit's numbers and its printed summary."""

import itertools
import re

import numpy as np
import pytest
from answers import R, d, same

import nbreg
from nbreg.estimate.smoothers import loess

RESPONSES = ["y", "I(y * 1e6)", "I(y/1e5)", "u"]
SIDES = [
    "x",
    "x + z + g",
    "0 + x + z",
    "1",
    "xm + gm",
    "x + z + I(2 * x + z) + h",
    "I(x * 1e5) + I(z/1000)",
    "0 + g",
]
OPTIONS = [{}, {"weights": "w"}, {"weights": "w0"}, {"subset": "count > 4"}]


def arguments(options):
    return "".join(f", {name} = {text}" for name, text in options.items())


def squeezed(lines):
    return [re.sub(r"\s+", " ", line).strip() for line in lines if line.strip()]


def assert_prints_as_r(fit, call):
    expected = squeezed(
        R(f"o <- capture.output(summary({call})); o[grep('Residuals:', o):length(o)]")["values"]
    )
    lines = squeezed(str(fit.summary()).splitlines())
    assert [line for line in lines[2:] if not line.startswith("Note: ")] == expected


@pytest.mark.parametrize(
    ("response", "side", "options"), list(itertools.product(RESPONSES, SIDES, OPTIONS))
)
def test_summary_prints_as_r(response, side, options):
    formula = f"{response} ~ {side}"
    assert_prints_as_r(nbreg.lm(formula, d, **options), f"lm({formula}, d{arguments(options)})")


@pytest.mark.parametrize("rows", [3, 4, 7])
def test_summary_of_few_rows(rows):
    assert_prints_as_r(nbreg.lm("y ~ x + z", d[:rows]), f"lm(y ~ x + z, d[1:{rows}, ])")


@pytest.mark.parametrize(("side", "options"), list(itertools.product(SIDES, OPTIONS)))
def test_statistics(side, options):
    fit = nbreg.lm(f"y ~ {side}", d, **options)
    expected = R(
        f"m <- lm(y ~ {side}, d{arguments(options)}); s <- summary(m); list(confint(m, level"
        " = 0.9), head(fitted(m)),"
        " c(nobs(m), df.residual(m), s$sigma, s$r.squared, s$adj.r.squared, logLik(m),"
        " AIC(m), BIC(m)),"
        " head(cbind(rstandard(m), hatvalues(m), cooks.distance(m))), anova(m))"
    )
    same(fit.confint(0.9), expected[0])
    same(fit.fitted[:6], expected[1])
    same(
        [fit.nobs, fit.df_resid, fit.sigma, fit.r2, fit.adj_r2, fit.loglik, fit.aic, fit.bic],
        expected[2],
    )
    same(fit.augment()[fit.weights > 0][["std_resid", "leverage", "cooks_d"]][:6], expected[3])
    same(nbreg.anova(fit), expected[4])


@pytest.mark.parametrize(
    ("scheme", "variance"),
    [
        ("fgls()", "exp(fitted(lm(log(e^2) ~ x + z, d)))"),
        ('fgls("abs")', "fitted(lm(abs(e) ~ fitted(m)))^2"),
        ("group_variance(g)", "ave(e^2, d$g)"),
        ("group_variance(cut(x, 3))", "ave(e^2, cut(d$x, 3))"),
    ],
)
def test_estimated_weights(scheme, variance):
    expected = R(
        f"m <- lm(y ~ x + z, d); e <- resid(m); d$v <- {variance}; coef(summary(lm(y ~ x + z,"
        " d, weights = 1/v)))"
    )
    same(nbreg.lm("y ~ x + z", d, weights=scheme).tidy().iloc[:, :4], expected)


def test_gapminder_predictions():
    gapminder, formula = (
        nbreg.dataset("gapminder"),
        "lifeExp ~ year + country + log(pop) + gdpPercap",
    )
    fit = nbreg.lm(formula, gapminder)
    same(fit.se, R(f"sqrt(diag(vcov(lm({formula}, gapminder))))"))
    expected = R(
        f"predict(lm({formula}, gapminder), subset(gapminder, country == 'United States'))"
    )
    same(fit.predict(gapminder[gapminder.country == "United States"]), expected)


@pytest.mark.parametrize(
    ("data", "x", "y"),
    [("gapminder", "year", "lifeExp"), ("wage1", "exper", "wage"), ("hprice1", "sqrft", "price")],
)
def test_loess(data, x, y):
    frame = nbreg.dataset(data)
    grid = f"data.frame({x} = seq(min({data}${x}), max({data}${x}), length.out = 12))"
    heights = loess(
        frame[x].to_numpy(), frame[y].to_numpy(), np.linspace(frame[x].min(), frame[x].max(), 12)
    )
    same(heights, R(f"predict(loess({y} ~ {x}, {data}, surface = 'direct'), {grid})"))
