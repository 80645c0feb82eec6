"""A script's `lag` and `diff` give R's numbers, or say on the spot that they don't."""

import re

import numpy as np
import pytest
from answers import R, numbers, same

import nbreg
from nbreg.r.session import ScriptSession

DATA = (
    "e <- data.frame(id = rep(1:2, each = 4), t = rep(1:4, 2), x = c(1, 3, 2, 7, 5, 4, 9, 6),"
    " y = c(2, 1, 5, 3, 8, 6, 1, 0)); s <- e[3:4]; p <- plm::pdata.frame(e);"
    " X <- xts::xts(s, as.Date('2020-01-01') + 0:7); Z <- zoo::as.zoo(X); q <- phillips[56:1, ]; "
)


def run(code):
    """The numbers, and the notes."""
    session = ScriptSession({})
    value = np.asarray(session.value(DATA + code), dtype=float)
    return value, " ".join(str(each.thing) for each in session.transcript.outputs)


def refusal(code):
    with pytest.raises(nbreg.NbregError) as caught:
        run(code)
    return caught.value.message


@pytest.mark.parametrize(
    "code",
    [
        "coef(lm(p$y ~ lag(p$x)))",
        "coef(lm(diff(p$y) ~ diff(p$x)))",
        "coef(lm(X$y ~ lag(X$x) + stats::lag(X$x, 2)))",
        "coef(lm(Z$y ~ lag(Z$x, -1, na.pad = TRUE)))",
        "coef(lm(y ~ dplyr::lag(x), p))",
        "coef(lm(y ~ dplyr::lag(x, 2, default = 0), e))",
        "coef(lm(inf ~ dplyr::lag(unem), q))",
        "coef(plm::plm(y ~ dplyr::lag(x), p, model = 'pooling'))",
        "coef(lm(diff(y) ~ diff(x), s))",
        "dplyr::lag(p$x)",
        "dwtest(lm(y ~ x, e))$statistic",
        "bgtest(lm(inf ~ unem, q))$statistic",
        "diag(NeweyWest(lm(y ~ x, e), 2, prewhite = FALSE))",
    ],
)
def test_the_same_as_r_and_in_silence(code):
    value, notes = run(code)
    same(value, R(DATA + f"as.numeric({code})"))
    assert not notes


@pytest.mark.parametrize(
    ("code", "meant"),
    [
        ("lag(s$x)", "dplyr::lag(s$x)"),
        ("lag(s$x, -1)", "dplyr::lead(s$x)"),
        ("lag(q$unem)", "dplyr::lead(q$unem)"),
        ("coef(lm(y ~ lag(x), s))", "coef(lm(y ~ dplyr::lag(x), s))"),
        ("coef(feols(y ~ lag(x), s))", "coef(lm(y ~ dplyr::lag(x), s))"),
        ("coef(lm(y ~ lag(x), X))", "coef(lm(X$y ~ lag(X$x)))"),
        ("coef(lm(y ~ lag(x), p))", "coef(lm(p$y ~ lag(p$x)))"),
        ("coef(lm(diff(y) ~ diff(x), p))", "coef(lm(diff(p$y) ~ diff(p$x)))"),
        ("coef(lm(diff(y) ~ diff(x), s, x > 2))", "coef(lm(diff(y) ~ diff(x), s, x[-1] > 2))"),
    ],
)
def test_another_number_comes_with_a_note(code, meant):
    value, notes = run(code)
    same(value, R(DATA + f"as.numeric({meant})"))
    assert "Note: R gives" in notes
    assert not np.allclose(value, numbers(R(DATA + f"as.numeric({code})")), equal_nan=True)


@pytest.mark.parametrize(
    ("code", "is_noted"),
    [
        ("library(dplyr); lag(s$x)", False),
        ("library(plm); library(tidyverse); coef(lm(inf ~ lag(unem), phillips))", False),
        ("library(dplyr); library(plm); lag(p$x)", False),
        ("nbreg::lag(s$x)", False),
        ("u <- resid(lm(inf ~ unem_1, phillips)); coef(lm(u ~ nbreg::lag(u)))", False),
        ("v <- q[order(q$year), ]; durbin_watson(lm(v$inf ~ v$unem))$p.value", False),
        ("v <- subset(e, id == 2); adf(resid(lm(y ~ x, v)), 0)$p.value", False),
        ("coef(lm(diff(y) ~ x, p))", False),
        ("library(dplyr); lag(wagepan$lwage)", True),
        ("library(dplyr); library(plm); lag(s$x)", True),
        ("library(dplyr); library(plm); mutate(group_by(e, id), z = lag(x))$z", True),
        ("library(plm); library(dplyr); lag(p$x)", True),
        ("coef(dynlm(y ~ L(x), s))", True),
        ("coef(ivreg(y ~ x | lag(x), data = s))", True),
        ("coef(lm_robust(y ~ lag(x), s))", True),
        ("model.matrix(~ lag(x), s)", True),
    ],
)
def test_the_attached_packages_say_whose_lag_it_is(code, is_noted):
    assert ("R gives" in run(code)[1]) == is_noted


@pytest.mark.parametrize(
    ("code", "remedy"),
    [
        ("stats::lag(s$x, -1)", "`lag(s$x, 1)`"),
        ("lm(y ~ stats::lag(x, -1), s)", "`lag(x, 1)`"),
        ("dynlm(y ~ lag(x, 1), s)", "`L(x, 1)`"),
        ("dynlm(y ~ L(x), e)", 'panel(e, unit = "id", time = "t")'),
        ("dynlm(inf ~ L(unem), q)", "out of order"),
        ("library(dplyr); lm(inf ~ lag(unem), q)", "`dplyr::lag(unem)`"),
        ("lag(e[['x']])", 'panel(e, unit = "id", time = "t")'),
        ("with(wagepan, lm(lwage ~ lag(lwage)))", "`data =`"),
        ("lm(wagepan$lwage ~ wagepan$union, vcov = NW(2))", "`data =`"),
        ("durbin_watson(lm(e$y ~ e$x))", 'unit = "id"'),
        ("u <- resid(lm(lwage ~ union, wagepan)); lm(u ~ lag(u))", "`year` within `nr`"),
        ("u <- resid(lm(lwage ~ union, wagepan)); lag(u)", "`year` within `nr`"),
        ("adf(resid(lm(inf ~ unem, q)))", "by `year`"),
    ],
)
def test_two_meanings_are_refused(code, remedy):
    assert remedy in refusal(code)


@pytest.mark.parametrize("rows", ["c(1, 3, 5, 7)", "-1", "2:6"])
def test_row_numbers_beside_diff_have_a_spelling_for_r(rows):
    code = "coef(lm(diff(y) ~ diff(x), s, subset = {}))"
    as_in_r = re.search(r"`subset = (.*?)`", refusal(code.format(rows)))[1]
    same(run(code.format(as_in_r))[0], R(DATA + code.format(rows)))
