"""Where a package treats a kind of fit in a way of its own."""

import re

import pytest
from answers import R
from r_values import assert_as_in_r, printed, value_of

from nbreg import NbregError

K = "k <- transform(swiss, g = 1:47 %/% 8, high = Fertility > 70); "
MODEL = "Fertility ~ Catholic"
PACKAGES = "library(modelsummary); library(plm); library(fixest); library(estimatr); "


def cells(table, label, below=0):
    rows = [line.split("|")[1:-1] for line in table.splitlines() if line.startswith("|")]
    at = next(at for at, row in enumerate(rows) if row[0].strip() == label)
    return float(re.sub(r"[()\s]", "", rows[at + below][1]))


@pytest.mark.parametrize(
    "arguments",
    [
        f"plm({MODEL}, k, index = 'g'), vcov = 'HC1'",
        f"plm({MODEL}, k, index = 'g', model = 'pooling'), vcov = 'robust'",
        f"feols({MODEL}, k), vcov = 'robust'",
        f"lm({MODEL}, k), vcov = 'robust'",
        f"feols({MODEL} | g, k), vcov = ~g, statistic = 'p.value'",
    ],
)
def test_the_standard_errors_that_modelsummary_chooses(arguments):
    call = f"modelsummary({arguments}, fmt = 5, output = "
    theirs = R(f"{PACKAGES}{K} t <- {call}'data.frame'); t[t$term == 'Catholic', 4][2]")
    ours = cells(printed(f"{K}{call}'markdown')"), "Catholic", below=1)
    expected = float(theirs["values"][0].strip("()"))
    assert ours == (round(expected, 3) if "p.value" in arguments else expected)


@pytest.mark.parametrize(
    "fit",
    [
        "lm(log(Fertility) ~ Catholic, k)",
        "glm(log(Fertility) ~ Catholic, data = k)",
        "feols(log(Fertility) ~ Catholic, k)",
        f"lm({MODEL}, k)",
        "lm(k$Fertility ~ k$Catholic)",
    ],
)
def test_modelsummarys_criteria_are_for_the_response_before_its_log(fit):
    theirs = R(f"{PACKAGES}{K} unname(unlist(get_gof({fit})[c('aic', 'bic')]))")["values"]
    table = printed(f"{K} modelsummary({fit}, output = 'markdown')")
    assert [cells(table, "AIC"), cells(table, "BIC")] == pytest.approx(theirs, abs=6e-4)
    assert "R gives" not in table
    assert ("on the scale of y" in table) == ("log" in fit and "feols" not in fit)


@pytest.mark.parametrize(
    "code",
    [
        "faraway::vif(lm(Fertility ~ Catholic + factor(g), k))",
        "faraway::vif(k[2:5])",
        "s <- summary(table(k$g, k$high)); unname(c(s$statistic, s$parameter, s$p.value))",
        "c(pf(2, Inf, 5), qf(0.95, Inf, 5))",
    ],
)
def test_values(code):
    assert_as_in_r(K + code, rtol=1e-6)


def test_without_simulation_qqplot_gives_the_rows_numbers():
    call = "car::qqPlot(lm(Ozone ~ Temp, airquality), simulate = FALSE)"
    theirs = R(f"pdf(NULL); rows <- {call}; dev.off(); rows")
    assert value_of(call).values.tolist() == theirs["values"]


LOGIT = "glm(high ~ Catholic, binomial, k)"


@pytest.mark.parametrize(
    ("code", "note"),
    [
        ("modelsummary(lm(sqrt(Fertility) ~ Catholic, k))", "AIC and BIC"),
        ("modelsummary(lm_robust(log(Fertility) ~ Catholic, k))", "AIC and BIC"),
        (f"modelsummary(plm({MODEL}, k, index = 'g'))", "AIC and BIC"),
        (f"modelsummary(glm({MODEL}, data = k), stars = TRUE)", "p-values from the normal"),
        (f"modelsummary(lm_robust({MODEL}, k), vcov = 'classical')", "a fit of `lm_robust`"),
        (f"linearHypothesis({LOGIT}, 'Catholic', white.adjust = 'hc1')", "no effect to"),
        (f"linearHypothesis(feols({MODEL}, k, cluster = ~g), 'Catholic', test = 'F')", "F 45 deg"),
        (f"Anova({LOGIT}, vcov. = vcovHC)", "likelihood-ratio tests"),
        (f"step(lm(Fertility ~ 1, k), lm({MODEL}, k), direction = 'forward')", "a fit as `scope`"),
        ("cv.glm(k, glm(k$Fertility ~ k$Catholic))$delta", "a meaningless error"),
        ("faraway::vif(glm(high ~ Catholic + Education, binomial, k))", "other numbers"),
        ("influencePlot(lm(Ozone ~ Wind, airquality, na.action = na.exclude))", "other rows'"),
        (f"ivreg({MODEL} + offset(g) | Education, data = k)", "other residuals"),
    ],
)
def test_notes(code, note):
    assert f"R gives {note}" in printed(K + code)


def test_normalized_residuals_of_unsorted_rows():
    fit = "gls(Employed ~ GNP, longley[16:1, ], corAR1(form = ~Year))"
    with pytest.raises(NbregError, match="Sort by group and time"):
        value_of(f"resid({fit}, type = 'normalized')")
