"""What the model functions of scripts show, bind and refuse."""

import pickle

import numpy as np
import pandas as pd
import pytest

import nbreg
from nbreg.r.session import ScriptSession

FITS = "m <- lm(wage ~ educ + exper, wage1); g <- glm(female ~ educ, binomial, wage1)\n"
PANEL = "p <- pdata.frame(wagepan, c('nr', 'year'))\n"


def shown(script):
    return [output.thing for output in ScriptSession({}).run(script)]


def table(script):
    return shown(script)[-1].to_frame()


def test_an_update_of_an_earlier_fit_takes_the_first_lines_options_but_not_its_data(session, wage1):
    session.names["women"] = wage1[wage1.female == 1]
    session.cell("m <- lm(wage ~ educ, wage1)")
    session.cell("w <- update(m, . ~ . + exper)", first='data = women, vcov = "HC1"')
    expected = nbreg.lm("wage ~ educ + exper", wage1, vcov="HC1")
    pd.testing.assert_frame_equal(session["w"].tidy(), expected.tidy())


def test_an_update_keeps_what_a_fit_of_the_same_cell_chose(session):
    session.cell("a <- lm(price ~ sqrft, hprice1); b <- update(a, ~ . + bdrms)", "data = wage1")
    assert session["b"].nobs == 88


def test_the_first_line_chooses_the_errors_of_lm_robust(session):
    session.cell("m <- lm_robust(wage ~ educ)", 'data = wage1, vcov = "HC1"')
    assert session["m"].model.spec.vcov.text == "HC1"


def test_a_variable_that_hides_a_shared_column_is_refused(session):
    with pytest.raises(nbreg.NbregError, match=r"write `wage1\$educ <- \.\.\.`"):
        session.cell("educ <- educ * 2; lm(wage ~ educ)", "data = wage1")
    session.cell("wage1$educ <- educ * 2; m <- lm(wage ~ educ)", "data = wage1")
    assert session["m"].coef["educ"] == pytest.approx(0.541359 / 2, rel=1e-5)


def test_the_display_says_when_the_data_are_bundled():
    assert "bundled" in repr(shown("lm(wage ~ educ, wage1)")[0])
    assert "bundled" not in repr(shown("wage1 <- wage1[1:50, ]; lm(wage ~ educ, wage1)")[0])


def test_advice_names_no_bundled_set_that_happens_to_have_the_columns():
    with pytest.raises(nbreg.NbregError) as caught:
        shown("lm(wage ~ educ)")
    assert "wage1" not in caught.value.message
    assert "datasets()" in caught.value.message


def test_options_take_numbers_from_the_script():
    fit = ScriptSession({}).value("lags <- 2; lm(inf ~ unem, phillips, vcov = NW(lags + 1))")
    assert fit.model.spec.vcov.text == "NW(3)"


def test_results_show_as_tables_and_bind_as_frames(session):
    session.cell(FITS + "a <- coeftest(m); b <- confint(m); v <- anova(m)")
    assert list(session["a"].columns) == ["Estimate", "Std. Error", "t value", "Pr(>|t|)"]
    assert list(session["b"].columns) == ["2.5 %", "97.5 %"]
    assert session["v"].loc["Residuals", "Df"] == 523
    assert table(FITS + "coeftest(m, vcovHC)").loc["educ", "Std. error"] == "0.06591"
    assert table(FITS + "confint(m)").loc["educ"].tolist() == ["0.53857", "0.74997"]
    assert table(FITS + "anova(m)").loc["exper", "F value"] == "40.77"
    assert table(FITS + "margins(m)").loc["educ", "Estimate"] == "0.64427***"
    assert repr(shown(FITS + "confint(m)[2, 1]")[0]) == "[1] 0.5385695"


def test_stargazer_honours_what_changes_the_table():
    found = table(
        FITS + "stargazer(m, g, type = 'text', se = list(sqrt(diag(vcovHC(m)))[3:1]), omit = 'exp',"
        " covariate.labels = 'School', keep.stat = c('n', 'rsq'), column.labels = 'OLS',"
        " add.lines = list(c('Robust', 'yes', 'no')))"
    )
    assert list(found.columns) == ["OLS (1)", "(2)"]
    assert list(found.index[:4]) == ["School", "", "Constant", ""]
    assert list(found.index[4:]) == ["Response", "Model", "Robust", "N", "R²"]
    assert found.iloc[:2, 0].tolist() == ["0.644***", "(0.066)"]
    assert found.loc["R²"].tolist() == ["0.225", ""]


def test_stargazer_gives_plm_its_own_r_squared():
    models = "lm(lwage ~ union, wagepan), plm(lwage ~ union, p)"
    found = table(f"{PANEL}stargazer({models}, type = 'html', keep.stat = 'rsq')")
    assert found.loc["R²"].tolist() == ["0.021", "0.003"]


def test_stargazer_summarises_a_frame():
    found = table("stargazer(wage1[1:2], type = 'text', median = TRUE)")
    assert found.loc["educ"].tolist() == ["526", "12.563", "2.769", "0", "12", "18"]


def test_tables_in_other_packages_words():
    found = table(FITS + "modelsummary(m, vcov = c('classical', 'HC1'), gof_map = 'nobs')")
    assert found.iloc[3].tolist() == ["(0.054)", "(0.065)"]
    assert table(FITS + "kable(tidy(m), digits = 2)").loc["educ", "std.error"] == "0.05"
    assert table(FITS + "etable(m, vcov = 'hetero')").iloc[3, 0] == "(0.065)"
    assert "\\toprule" in repr(shown(FITS + "stargazer(m)")[0])


def test_a_small_coefficient_keeps_its_digits():
    text = repr(shown("screenreg(lm(lwage ~ exper + expersq, wage1))")[0])
    assert "-0.00094***" in text


@pytest.mark.parametrize(
    ("script", "lines"),
    [
        (
            "summary(ivreg(lwage ~ educ | fatheduc + motheduc, data = mroz), diagnostics = TRUE)",
            ["Weak instruments   2 425    55.830"],
        ),
        (
            PANEL + "summary(plm(lwage ~ union, p))",
            ["Balanced Panel: n = 545, T = 8, N = 4360", "R-Squared:      0.0032"],
        ),
        (
            "summary(dynlm(inf ~ L(inf), ts(phillips, 1948), end = 1996))",
            ["Start = 1949, End = 1996", "dynlm(formula = inf ~ L(inf)"],
        ),
        ("ts(1:3, c(2000, 4), frequency = 4)", ["Qtr1 Qtr2 Qtr3 Qtr4", "2001    2    3"]),
        ("ts(c(5, 6), 1990)", ["Start = 1990 ", "[1] 5 6"]),
    ],
)
def test_packages_print_as_in_r(script, lines):
    text = repr(shown(script)[-1])
    for line in lines:
        assert line in text


def test_a_correlogram_plots_the_autocorrelations():
    (sheet,) = shown("acf(phillips$inf, lag.max = 2)")
    (bars,) = (mark for mark in sheet.scenes[0].marks if mark.kind == "segments")
    np.testing.assert_allclose(bars.y2, [1, 0.669971, 0.422061], rtol=1e-5)


def test_a_package_fit_is_a_fit_that_later_cells_still_know(session):
    session.cell(PANEL + "m <- plm(lwage ~ union + married, p)")
    session.names["m"] = pickle.loads(pickle.dumps(session["m"]))
    assert session["m"].coef["union"] == pytest.approx(0.070044, rel=1e-4)
    robust = session.value("sqrt(diag(vcovHC(m)))")
    assert robust["union"] == pytest.approx(0.02512312)


def test_residuals_line_up_with_the_rows_that_they_are_from(session):
    session.cell("mroz$u <- resid(lm(lwage ~ educ, mroz[753:1, ]))")
    assert session["mroz"].u.notna().equals(session["mroz"].lwage.notna())


def test_an_ordered_factor_outlasts_changes_in_python(session):
    session.cell("wage1$size <- ordered(pmin(wage1$numdep, 2))")
    session.names["wage1"] = session["wage1"].assign(more=1).query("educ > 8")
    names = session.value("coef(lm(wage ~ size, wage1))").index
    assert names.tolist() == ["(Intercept)", "size.L", "size.Q"]


def test_a_shared_column_does_not_hide_a_fit(session):
    session.cell("south <- lm(wage ~ educ, wage1)")
    session.cell("bigger <- update(south, . ~ . + exper)", "data = wage1")
    assert session["bigger"].formula == "wage ~ educ + exper"


@pytest.mark.parametrize("model", ["fd", "between"])
@pytest.mark.parametrize("terms", ["hours * union + I(hours^2)", "union + hours | married + hours"])
def test_the_explorer_keeps_a_transformed_fit_as_it_is(session, model, terms):
    fit = session.value(PANEL + f"plm(exp(lwage) ~ {terms}, p, model = '{model}')")
    np.testing.assert_allclose(nbreg.explore(fit).fit.coef, fit.coef)


def test_texreg_takes_null_for_no_stars():
    assert "*" in table(FITS + "htmlreg(m)").to_string()
    assert "*" not in table(FITS + "htmlreg(m, stars = NULL)").to_string()


WOMEN = "f <- filter(wage1, female == 1); m <- lm(wage ~ educ, f)\n"
REFUSED = {
    WOMEN + "lm(wage ~ educ, wage1, weights = 1/fitted(m))": "only some of the model's rows",
    FITS + "stargazer(m, g, se = list(sqrt(diag(vcov(g)))))": "one entry for each model",
    PANEL + "model.matrix(plm(lwage ~ union, p))": "transformed",
    "lm(wage1$wage ~ wage1$educ, wage1[1:99, ])": "no variable comes from `data`",
    PANEL + "phtest(lwage ~ union, p, method = 'aux')": "call `hausman`",
    "tobit(hours ~ educ, data = mroz)": "doesn't do Tobit",
    "heckit(inlf ~ educ, wage ~ educ, mroz)": "Heckman",
    "rq(wage ~ educ, data = wage1)": "statsmodels' `quantreg`",
    "arima(phillips$inf, c(1, 0, 0))": "statsmodels' `ARIMA`",
    "systemfit(list(a, b))": "linearmodels",
    "lmer(y ~ x + (1 | g), d)": "mixedlm",
    FITS + "coeftest(m, vcov(g))": "differ in `exper`",
    FITS + "coeftest(m, type = 'HC1')": "needs a `vcov`",
    FITS + "predict(m, data.frame(edu = 12, exper = 1))": "have no `educ`",
    FITS + "predict(g, interval = 'confidence')": "se.fit",
    FITS + "waldtest(m, lm(wage ~ tenure, wage1))": "not nested",
    FITS + "lrtest(m, lm(wage ~ educ, wage1[1:99, ]))": "526 and 99 rows",
    FITS + "linearHypothesis(m, c(1, 0))": "3 columns",
    FITS + "vcovCL(m, 1:10)": "10 values",
    "ivreg(wage ~ educ + exper | tenure, data = wage1)": "too few instruments",
    "ivreg(wage ~ educ | tenure, wage1)": "Write `data =`",
    "lm_robust(wage ~ educ, wage1, clusters = numdep, weights = exper)": "stata",
    "pdata.frame(wagepan, c('nr', 'educ'))": "several rows",
    PANEL + "plm(lwage ~ union, p, weights = hours)": "feols",
    PANEL + "plm(lwage ~ union, p, model = 'fd', vcov = ~nr)": "coeftest(m, vcovHC)",
    PANEL + "plm(lwage ~ union, p, model = 'between', vcov = ~nr)": "coeftest(m, vcovHC)",
    PANEL + "bptest(plm(lwage ~ union, p, model = 'fd'))": "pooled",
    "dynlm(lwage ~ L(lwage), wagepan)": "cross units",
    "s <- ts(phillips); predict(dynlm(inf ~ L(inf), s), s)": "needs the earlier periods",
    "x <- ts(phillips$inf); lm(x ~ lag(x, -1))": "dynlm",
    "lm(inf ~ lag(unem, -1), ts(phillips))": "dynlm",
    "lm(lwage ~ union + (1 | nr), wagepan)": "mixed model",
    FITS + "pbgtest(m)": "breusch_godfrey",
    "window(ts(1:5, 2000), 2010)": "from 2000 to 2004",
    "ts(1:4) + ts(1:4, frequency = 4)": "different frequencies",
    "acf(c(1, NA, 3))": "na.omit",
}


@pytest.mark.parametrize("script", REFUSED)
def test_a_refusal_names_its_cause(script):
    with pytest.raises(nbreg.NbregError) as caught:
        shown(script)
    assert REFUSED[script] in caught.value.message


def test_the_bootstrap_of_no_coefficients_is_an_empty_matrix(session):
    assert np.shape(session.value("vcovBS(lm(wage ~ 0, wage1), R = 5)")) == (0, 0)
