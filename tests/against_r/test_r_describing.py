"""Summaries, tables, groups and classical tests, held to R's values and to what R prints."""

import random

import numpy as np
import pandas as pd
import pytest
from answers import R, d, numbers
from r_values import assert_as_in_r, assert_prints_as_in_r, printed, value_of

import nbreg
from nbreg import NbregError

CHOICES = {
    "x": ["d$x", "d$count", "d$y[1:9]", "log(d$w)", "d$year", "d$u[d$flag]", "1000 * d$z"],
    "full": ["d$x", "d$count", "d$y", "d$xm", "d$flag", "d$u^2"],
    "column": ["x", "count", "xm", "log(w)"],
    "g": ["d$g", "d$gm", "d$flag", "d$region", "cut(d$x, 3)", "factor(d$h, c('yes', 'no', 'un'))"],
    "key": ["g", "gm", "flag", "region", "I(x > 5)"],
    "f": ["mean", "sum", "sd", "length", "max", "function(v) sum(v > 1)", "median"],
    "p": ["0.5", "c(0.1, 0.9)", "seq(0, 1, 0.2)", "1/3", "c(0.025, 0.975)"],
    "type": list("123456789"),
    "use": ["'everything'", "'complete.obs'", "'pairwise'"],
    "method": ["'pearson'", "'spearman'", "'kendall'"],
    "side": ["'two.sided'", "'less'", "'g'"],
    "flag": ["TRUE", "FALSE"],
    "level": ["0.9", "0.95", "0.99"],
    "margin": ["1", "2"],
    "k": ["0", "7", "19", "40"],
}
PARTS = "unlist(t[names(t) %in% c('statistic', 'parameter', 'p.value', 'conf.int', 'estimate')])"
TEMPLATES = [
    "quantile({x}, {p}, type = {type})",
    "quantile(d$xm, {p}, na.rm = TRUE)",
    "c(IQR({x}), fivenum({x}), var({x}), var({full}, na.rm = {flag}))",
    "c(summary({x}))",
    "pretty({x}, {type})",
    "weighted.mean({full}, d$w0, na.rm = {flag})",
    "cor({full}, {full}, use = {use}, method = {method})",
    "cov({full}, {full}, use = {use})",
    "cor(d[, c('y', 'xm', 'count')], use = {use}, method = {method})",
    "var(d[, c('y', 'xm')], {full}, na.rm = {flag})",
    "table({g})",
    "table({g}, {g}, useNA = 'ifany')",
    "prop.table(table({g}, {g}), {margin})",
    "addmargins(table({g}, {g}))",
    "margin.table(table({g}, {g}), {margin})",
    "as.data.frame(table({g}, b = {g}))",
    "xtabs(w ~ {key} + h, d)",
    "c(tapply({full}, {g}, {f}))",
    "tapply({full}, list({g}, {g}), {f})",
    "ave({full}, {g}, FUN = {f})[1:20] + 0",
    "aggregate({column} ~ {key} + h, d, {f})[[3]]",
    "aggregate(cbind(y, xm) ~ k, data = d, FUN = {f})",
    "aggregate(d[c('y', 'xm')], list({g}), {f})",
    "t <- t.test({x}, mu = 1, alternative = {side}, conf.level = {level}); " + PARTS,
    "t <- t.test({x}, {x}, var.equal = {flag}, alternative = {side}); " + PARTS,
    "t <- t.test({full}, d$z, paired = TRUE, alternative = {side}); " + PARTS,
    "t <- t.test({column} ~ h, d, var.equal = {flag}, subset = u > 0); " + PARTS,
    "t <- var.test({x}, {x}, alternative = {side}); " + PARTS,
    "t <- cor.test(d$z, +{full}, {side}, {method}, exact = FALSE); " + PARTS,
    "t <- shapiro.test({x}); round(c(t$statistic, t$p.value), 6)",
    "t <- chisq.test({g}, d$h, correct = {flag}); " + PARTS,
    "t <- binom.test({k}, 40, 0.3, {side}, {level}); " + PARTS,
    "t <- prop.test({k}, 40, 0.3, {side}, {level}, {flag}); " + PARTS,
    "t <- prop.test(c({k}, 20), c(40, 55), alternative = {side}, correct = {flag}); " + PARTS,
]


class Filling(dict):
    def __init__(self, seed):
        self.choose = random.Random(seed)

    def __missing__(self, name):
        return self.choose.choice(CHOICES[name])


@pytest.mark.parametrize("template", TEMPLATES)
def test_random_calls(template):
    filling = Filling(template)
    for code in dict.fromkeys(template.format_map(filling) for _ in range(12)):
        print(code)
        assert_as_in_r(code, rtol=1e-7)


@pytest.mark.parametrize(
    "code",
    [
        "transform(d[1:3, c('x', 'y')], x = x * 2, s = x + y, y = NULL)",
        "tapply(d$y, d$g, range)[['south']]",
        "aggregate(y ~ h, d, mean, subset = c(0, 3:40))",
        "d |> aggregate(y ~ g, mean)",
        "c(summary(factor(d$gm)))",
        "c(summary(d$xm, digits = 2))",
        "c(e1071::skewness(d$z), e1071::kurtosis(d$xm, na.rm = TRUE))",
        "table(d[c('g', 'h')])",
        "table(d$gm, exclude = NULL)",
        "sort(table(d$k), decreasing = TRUE)[[1]]",
        "t <- cor.test(~ x + y, d[1:9, ], method = 'kendall'); " + PARTS,
        "t <- chisq.test(c(12, 30, 8), p = c(0.2, 0.6, 0.2)); " + PARTS,
        "t <- tseries::jarque.bera.test(d$u); " + PARTS,
    ],
)
def test_values(code):
    assert_as_in_r(code)


@pytest.mark.parametrize(
    "code",
    [
        "summary(d$y)",
        "summary(d$xm)",
        "summary(d$u - mean(d$u))",
        "summary(gapminder$pop)",
        "summary(d$flag)",
        "summary(d$g)",
        "summary(factor(d$gm))",
        "summary(d[, 1:12])",
        "summary(transform(d[c('xm', 'gm', 'firm')], gm = factor(gm), firm = factor(firm)))",
        "summary(gapminder[3:6])",
        "summary(cbind(a = 1:5, b = c(2, 3, 5, 7, 11)))",
        "str(d[, 1:11])",
        "str(transform(d[c('xm', 'g', 'k')], g = factor(g), k = ordered(k)))",
        "str(d$count)",
        "str(c(1.5, 2, 1e6))",
        "str(list(a = 1, b = list(c = 'x', d = 1:3)))",
        "table(d$g, d$h)",
        "with(d, table(g, flag))",
        "with(d, table(count))",
        "round(prop.table(table(d$k)), 2)",
        "t.test(y ~ h, data = d)",
        "t.test(d$y, mu = 18, alternative = 'greater')",
        "t.test(d$z1, d$z2, paired = TRUE)",
        "t.test(d$z1, d$z2, var.equal = TRUE)",
        "var.test(y ~ h, d)",
        "cor.test(d$x, d$y)",
        "shapiro.test(d$z)",
        "chisq.test(table(d$h, d$flag))",
        "prop.test(15, 40)",
        "binom.test(15, 40)",
    ],
)
def test_printing(code):
    assert_prints_as_in_r(code)


def test_by_shows_each_group_under_its_name():
    assert printed("by(d$count, d$h, length)") == "d$h: no\n[1] 58\nd$h: yes\n[1] 62"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("quantile(d$xm)", "na.rm = TRUE"),
        ("quantile(d$x, 95)", "from 0 to 1"),
        ("cor(d)", "`g` is not numeric"),
        ("cor(d$x, d$y[1:5])", "one length"),
        ("table(d$nothing)", "NULL|no column"),
        ("t.test(y ~ g, d)", "two values"),
        ("t.test(rep(1, 5))", "never vary"),
        ("cor.test(1:5, c(2, 1, 4, 3, 5), method = 'spearman')", "exact = FALSE"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(NbregError, match=message):
        value_of(code)


def test_describe_gives_rs_numbers():
    table = nbreg.describe(d, by="h").to_frame()
    statistics = ["N", "Missing", "Mean", "SD", "Min", "Median", "Max"]
    for label, rows in [("xm", "TRUE"), ("xm: h = no", "d$h == 'no'")]:
        expected = R(
            f"v <- d$xm[{rows}]; k <- na.omit(v);"
            " c(length(k), sum(is.na(v)), mean(k), sd(k), min(k), median(k), max(k))"
        )
        shown = table.loc[label, statistics].astype(float)
        np.testing.assert_allclose(shown, numbers(expected), atol=0.0051)
    assert table.loc["g: south", ["N", "Mean"]].tolist() == ["45", "37.5%"]
    assert "h" not in table.index


def test_describe_takes_untidy_columns():
    frame = pd.DataFrame(
        {
            "day": pd.to_datetime(["2020-01-01", "2020-01-03", None]),
            "empty": np.nan,
            "huge": [1, np.inf, 2],
            "group": ["a", None, "a"],
        }
    )
    frame.attrs["labels"] = {"day": "<b>when</b>"}
    table = nbreg.describe(frame, by=["group"])
    rows = table.to_frame()
    assert rows.loc["day", ["Missing", "Median"]].tolist() == ["1", "2020-01-02"]
    assert rows.loc["empty", ["N", "Mean"]].tolist() == ["0", ""]
    assert rows.loc["huge: group = missing", "Max"] == "Inf"
    assert "&lt;b&gt;when" in table.to_html()
    with pytest.raises(NbregError, match="cut"):
        nbreg.describe(d, by="y")
