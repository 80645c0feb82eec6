"""Contrasts that a factor has of its own, or that a call gives it."""

import pickle

import pandas as pd
import pytest
from answers import R, same
from r_values import assert_as_in_r, printed, value_of

import nbreg
from nbreg import NbregError
from nbreg.present.code import model_call, python_code
from nbreg.r.session import ScriptSession

K = "k <- transform(mtcars, g = factor(cyl, labels = c('a', 'b', 'c')), h = factor(am)); "
SET = K + "contrasts(k$g) <- contr.treatment(levels(k$g), base = 2); "
GIVEN = K + "m <- lm(mpg ~ g * h + wt, k, contrasts = list(g = 'contr.sum', h = contr.helmert)); "


@pytest.mark.parametrize(
    "contrast",
    [
        "contr.sum(3)", "contr.helmert", "contr.treatment", "'contr.treatment'", "'contr.SAS'",
        "contr.poly(3)", "contr.treatment(3, base = 3)", "NULL",
        "cbind(up = c(-1, 0, 1), bent = c(1, -2, 1))", "matrix(c(0, 0, 1, 1, 0, 0), 3)",
    ],
)  # fmt: skip
@pytest.mark.parametrize("use", ["coef(lm(mpg ~ g * wt, k))", "contrasts(k$g)[2, ]"])
def test_setting_them(contrast, use):
    assert_as_in_r(f"{K}contrasts(k$g) <- {contrast}; {use}")


@pytest.mark.parametrize(
    "use",
    [
        "coef(summary(glm(carb ~ g + wt, poisson, k)))",
        "coef(lm(mpg ~ g - 1, k))", "coef(lm(mpg ~ h / g, k))", "coef(lm(k$mpg ~ k$g))",
        "coef(lm(mpg ~ g, k[-1, ]))", "coef(lm(mpg ~ g, k, subset = wt < 5))",
        "coef(lm(mpg ~ g, subset(k, g != 'c')))", "coef(lm(mpg ~ g, droplevels(k)))",
        "coef(lm(mpg ~ g, dplyr::filter(k, wt < 5)))", "coef(lm(mpg ~ g, na.omit(k)))",
        "coef(lm(mpg ~ g, dplyr::arrange(k, wt)))", "coef(lm(mpg ~ g, rbind(k, k)))",
        "coef(lm(mpg ~ g, dplyr::bind_rows(k, k)))",
        "coef(lm(mpg ~ g, merge(k, data.frame(am = 0:1, z = 1:2))))",
        "coef(lm(mpg ~ g, data.frame(mpg = k$mpg, g = k$g)))",
        *(
            f"k$g <- {change}; coef(lm(mpg ~ g, k))"
            for change in (
                "factor(k$g)", "as.factor(k$g)", "relevel(k$g, 'a')", "as.character(k$g)",
                "c(k$g)", "rev(k$g)", "k$g[, drop = TRUE]", "rep(k$g, 1)", "ordered(k$g)",
                "dplyr::lag(k$g)", "dplyr::lead(k$g)", "unique(k$g)[k$gear - 2]",
                "reorder(k$g, k$cyl)", "factor(k$g, c('c', 'b', 'a'))",
                "forcats::fct_recode(k$g, z = 'a')", "forcats::fct_relevel(k$g, 'a')",
            )
        ),
        "k$g[1] <- 'a'; coef(lm(mpg ~ g, k))",
        "levels(k$g) <- c('x', 'y', 'z'); coef(lm(mpg ~ g, k))",
        "predict(lm(mpg ~ g * wt, k), data.frame(g = 'c', wt = 3), interval = 'confidence')",
        "model.matrix(~ g * wt, k)[5, ]",
        "car::Anova(lm(mpg ~ g * wt, k), type = 3)[1:4, 3]",
        "drop1(lm(mpg ~ g + wt, k))$AIC", "car::vif(lm(mpg ~ g + wt, k))",
        "coef(AER::ivreg(mpg ~ g + wt | g + disp, data = k))",
        "coef(estimatr::lm_robust(mpg ~ g, k))", "coef(fixest::feols(mpg ~ g | am, k))",
        "coef(aov(mpg ~ g, k))",
    ],
)  # fmt: skip
def test_what_keeps_them(use):
    assert_as_in_r(SET + use)


@pytest.mark.parametrize(
    "use",
    [
        "coef(m)", "car::Anova(m, type = 3)[1:5, 3]", "coef(update(m, . ~ g, data = k[-1, ]))",
        "predict(m, data.frame(g = 'a', h = '1', wt = 2))", "model.matrix(m)[3, ]",
        "coef(glm(vs ~ h, binomial, k, contrasts = list(h = c(-0.5, 0.5))))",
        "coef(aov(mpg ~ factor(cyl), k, contrasts = list(`factor(cyl)` = contr.sum)))",
        "coef(lm(mpg ~ g, k, subset = cyl > 4, contrasts = list(g = 'contr.sum')))",
    ],
)  # fmt: skip
def test_as_an_argument(use):
    assert_as_in_r(GIVEN + use)


@pytest.mark.usefixtures("among_the_files")
def test_files_keep_them(tmp_path):
    fit = "coef(lm(mpg ~ g + h, readRDS('{}')))"
    assert_as_in_r(fit.format("tests/files/coded.rds"))
    again = tmp_path / "again.rds"
    value_of(f"saveRDS(readRDS('tests/files/coded.rds'), '{again}')")
    assert printed(fit.format(again)) == printed(fit.format("tests/files/coded.rds"))


def test_they_last_through_pandas_until_the_levels_change():
    k = ScriptSession({}).value(SET + "k")
    names = "names(coef(lm(mpg ~ g, k)))[-1]"
    assert list(ScriptSession({"k": k.head(20)}).value(names)) == ["ga", "gc"]
    k["g"] = k["g"].cat.reorder_categories(["c", "a", "b"])
    assert list(ScriptSession({"k": k}).value(names)) == ["ga", "gb"]
    k.attrs["contrasts"]["g"]["version"] += 1
    with pytest.raises(NbregError, match="Upgrade"):
        ScriptSession({"k": k}).value(names)


@pytest.mark.parametrize("script", [SET + "lm(mpg ~ g * h + wt, k)", GIVEN + "m"])
def test_a_fit_keeps_them(script):
    fit = ScriptSession({}).value(script)
    same(fit.coef, R(f"coef({{{script}}})"))
    for again in (pickle.loads(pickle.dumps(fit)), fit.update(), nbreg.explore(fit).fit):
        pd.testing.assert_series_equal(again.coef, fit.coef)
    plain = ScriptSession({}).value(K + "lm(mpg ~ g * h + wt, k)")
    pd.testing.assert_frame_equal(nbreg.margins(fit), nbreg.margins(plain))
    assert "leaves out the contrasts of `g`" in python_code(fit.model)


def test_the_call_of_a_fit_gives_it_again():
    given = "list(g = cbind(up = -1:1, c(1, -2, 1)), h = 'contr.sum')"
    fit = ScriptSession({}).value(f"{K}lm(mpg ~ g + h, k, contrasts = {given})")
    again = ScriptSession({}).value(K + model_call(fit.model))
    pd.testing.assert_series_equal(again.coef, fit.coef)


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (SET + "summary(lm(mpg ~ g, k))", 'Baseline: g = "b".'),
        (SET + "fct_relevel(k$g, 'c')", "Here they get the usual ones."),
        (GIVEN + "summary(m)", "`g` is coded by contrasts of its own."),
    ],
)
def test_what_is_said(script, said):
    assert said in " ".join(printed(script).split())


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("contrasts(k$g) <- contr.sum(4)", "need 3 rows and 2 columns"),
        ("contrasts(k$g) <- c(-1, 0, 1)", "These are 3 by 1"),
        ("contrasts(k$g) <- numeric(0)", "These are 0 by 1"),
        ("lm(mpg ~ ., k[c('mpg', 'g')], contrasts = list(G = contr.sum))", "Did you mean `g`"),
        ("contrasts(k$h) <- c(NA, 1)", "missing value"),
        ("contrasts(k$wt) <- contr.sum(2)", "Only a factor"),
        ("contrasts(k$g) <- 'contr.sun'", "contr.sum"),
        ("lm(mpg ~ g, k, contrasts = list(G = 'contr.sum'))", "Did you mean `g`"),
        ("lm(mpg ~ g, k, contrasts = list('contr.sum'))", "Name each factor"),
        ("lm(mpg ~ wt, k, contrasts = list(wt = 'contr.sum'))", "no factor"),
        ("lm(mpg ~ g, k, contrasts = list(g = mean))", "a matrix or a name"),
    ],
)
def test_refusals(script, said):
    with pytest.raises(NbregError, match=said):
        value_of(K + script)
