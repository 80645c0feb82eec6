"""Small functions of base R and of packages that several courses call."""

import pytest
from r_values import assert_as_in_r, assert_prints_as_in_r, printed, value_of

from nbreg import NbregError
from nbreg.r.session import ScriptSession

PACKAGES = (
    "MASS", "leaps", "ggplot2", "dplyr", "tibble", "broom", "forcats", "stringr", "lubridate",
)  # fmt: skip
WORDS = "c('a,b,', NA, '', ',c')"
SPRAYS = "InsectSprays$spray"
X = "as.matrix(mtcars[c(1, 3, 6)])"


@pytest.mark.parametrize(
    "code",
    [
        *(f"unclass(oneway.test(weight ~ feed, chickwts, var.equal = {flag}))" for flag in "TF"),
        "chisq.test(table(mtcars$cyl, mtcars$am))$stdres",
        "chisq.test(c(a = 20, b = 31, c = 9), p = c(0.3, 0.5, 0.2))$stdres",
        "m <- lm(dist ~ speed, cars, weights = speed); list(studres(m), stdres(m))",
        f"c(kappa({X}, exact = TRUE), kappa(cor({X}), TRUE), logb(8, 2), logb(3))",
        f"mahalanobis({X}, colMeans({X}), cov({X}))",
        f"mahalanobis(c(20, 200, 3), colMeans({X}), cov({X}))",
        "xtable::xtable(lm(dist ~ speed, cars))",
        "xtable::xtable(table(mtcars$am, mtcars$vs))",
        "a1 <- 1; a2 <- 'b'; mget(paste0('a', 1:2))",
        "log(c(.Machine$double.xmin, .Machine$double.xmax))",
        "c(dhyper(0:5, 4, 48, 10), phyper(1, 4, 48, 10), qhyper(c(0.2, 0.99), 4, 48, 10))",
        "c(dnbinom(0:3, 2.5, 0.3), dnbinom(2, 3, mu = 4, log = TRUE), pnbinom(2, 3, mu = 4))",
        "c(qhyper(0:1, 6, 2, 4), qhyper(0:1, 6, 2, 4, FALSE), qbinom(0, 4, 0.5), qgeom(0, 0.2))",
        "qnbinom(c(0.1, 0.9), size = 3, prob = 0.2)",
        "capture.output(cat('a\\nb'), cat('c\\n'))",
        "capture.output(summary(lm(dist ~ speed, cars)))[c(1:2, 10:12)]",
        "capture.output(1:3, x <- 2, invisible(3), print('a'), head(cars, 2))",
    ],
)
def test_base(code):
    assert_as_in_r(code, PACKAGES)


@pytest.mark.parametrize(
    "code",
    [
        f"fct_reorder({SPRAYS}, InsectSprays$count)",
        f"fct_reorder({SPRAYS}, c(NA, InsectSprays$count[-1]), max, .desc = TRUE)",
        "list(fct_rev(c('b', NA, 'a')), fct_infreq(c('c', 'b', NA, 'b', 'a')))",
        f"str_split({WORDS}, ',')",
        "str_split(c('a b', 'c'), '(\\\\s)', simplify = TRUE)",
        f"list(str_count({WORDS}, ','), str_subset({WORDS}, 'c'), str_subset({WORDS}, 'c', TRUE))",
        "format(make_date(2020, c(2, 2, NA), c(29, 30, 1)))",
        "str_subset(c(a = 'x', b = 'y', c = NA), 'y')",
        "str_split(c('a,b,c', 'd'), ',', 2)",
        "str_split('a,b', ',', 3, TRUE)",
        "rename_all(cars, funs(toupper(.)))",
        "format(make_date(1999:2000))",
        "list(cut_number(airquality$Ozone, 3), cut_interval(mtcars$mpg, 2, labels = c('a', 'b')))",
        "fortify(lm(log(Ozone) ~ Wind, airquality))",
        "fortify(glm(am ~ wt, binomial, mtcars), mtcars)",
        "add_column(head(cars), z = 1:6, w = z + 1, .after = 'speed')",
        "speed <- 1; add_column(head(cars), z = speed, .before = 1)",
        "rename_with(cars, toupper, last_col())",
        "rename_with(cars, ~ paste0(.x, '_'))",
        "rename_all(cars, toupper)",
        "summarise_all(cars, funs(mean))",
        "summarise_all(cars, funs(mean, sd(., na.rm = TRUE)))",
        "summarise_at(cars, 1, funs(mean, twice = sd(.) * 2))",
        "mutate_all(cars, funs(.^2))",
        "mtcars %>% group_by(cyl, am) %>% do(tidy(lm(mpg ~ wt, data = .))[1:3])",
        "wt <- 1; mtcars %>% group_by(cyl) %>% do(data.frame(x = wt, n = nrow(.)))",
        "mtcars %>% group_by(cyl) %>% do(head(., 2)) %>% summarise(n = n())",
        "cars %>% do(head(., 2))",
        f"plyr::revalue({SPRAYS}, c(A = 'z', B = 'z'))",
        "plyr::revalue(c(x = 'a', y = 'b', z = NA), c(a = 'b', b = 'a'))",
        "plyr::mapvalues(c(1, 2, NA), c(1, NA), c(5, 0))",
        "plyr::mapvalues(1:3, 2, 'two')",
    ],
)
def test_tidyverse(code):
    assert_as_in_r(code, PACKAGES)


@pytest.mark.parametrize("method", ["Cp", "adjr2", "r2"])
@pytest.mark.parametrize("part", ["$which", "[-1]"])
def test_leaps(method, part):
    call = f"leaps(mtcars[3:7], mtcars$mpg, method = '{method}', nbest = 3)"
    assert_as_in_r(call + part, PACKAGES)


@pytest.mark.parametrize("kind", ["means", "effects"])
@pytest.mark.parametrize(
    "fit",
    [
        "aov(breaks ~ wool * tension, warpbreaks)",
        "aov(breaks ~ wool + tension, warpbreaks[-(1:4), ])",
        "aov(weight ~ feed, chickwts)",
    ],
)
def test_tables_of_means_and_effects(fit, kind):
    tables = f"t <- model.tables({fit}, '{kind}'); "
    assert_as_in_r(tables + "c(lapply(t$tables, as.vector), list(n = unname(unlist(t$n))))")


def test_a_table_of_means_is_printed_with_its_rows():
    shown = printed("model.tables(aov(weight ~ feed, chickwts), 'means')").split()
    assert shown[:6] == ["Tables", "of", "means", "Grand", "mean:", "261.3099"]
    assert {"323.6", "Rows", "14"} <= set(shown)


def test_welch_s_test_is_printed_as_in_r():
    assert_prints_as_in_r("oneway.test(weight ~ feed, chickwts)")


def test_xtable_shows_as_a_table_or_as_latex():
    assert "-17.5791" in printed("xtable(lm(dist ~ speed, cars))")
    assert "21185.4589" in printed("xtable(summary(aov(dist ~ speed, cars)))")
    assert printed("xtable(cars[1, ] / 3, digits = c(0, 1, 3))").split()[-3:-1] == ["1.3", "0.667"]
    assert "1.489836e-12" in printed("xtable(lm(dist ~ speed, cars), digits = -2)")
    assert "Mazda" not in printed("print(xtable(mtcars), include.rownames = FALSE)")
    latex = printed("print(xtable(data.frame(a = 'x & y'), '5% of it'), type = 'latex')")
    assert r"x \& y" in latex
    assert r"5\% of it" in latex


def test_files_get_what_was_captured(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session = ScriptSession({})
    session.reaches_files = True
    shown = session.run(
        "capture.output(summary(lm(dist ~ speed, cars)), file = 'fit.txt');"
        "print(xtable(cars), file = 'cars.tex'); paths <- normalizePath(c('fit.txt', 'none'))"
    )
    assert not shown
    with pytest.raises(NbregError, match='no file "none"'):
        session.run("normalizePath('none', mustWork = TRUE)")
    assert "Multiple R-squared:  0.6511" in (tmp_path / "fit.txt").read_text()
    assert "tabular" in (tmp_path / "cars.tex").read_text()
    assert session["paths"].labels().tolist() == [(tmp_path / "fit.txt").as_posix(), "none"]


def test_output_shows_again_after_a_capture_that_failed():
    assert "[1] 7" in printed("{ try(capture.output(stop('no')), silent = TRUE); print(7) }")


def test_a_plot_and_a_note_are_not_captured():
    shown = ScriptSession({}).run("x <- capture.output({ plot(1:3); warning('mind'); cat(1) })")
    assert "mind" in "".join(repr(each.thing) for each in shown)
    assert any(type(each.thing).__name__ == "Sheet" for each in shown)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("cars %>% do(fit = lm(dist ~ speed, .))", "frames only"),
        ("cars %>% do(mean(.$dist))", "must give a frame"),
        ("add_column(cars, dist = 1)", "already"),
        ("revalue(1:3, c('1' = 2))", "text or a factor"),
        ("model.tables(aov(mpg ~ factor(am) + wt, mtcars))", "factors alone"),
        ("leaps(cars$speed, cars$dist)", "takes a matrix"),
        ("studres(glm(am ~ wt, binomial, mtcars))", "takes a fit of `lm`"),
        ("dnbinom(1, 2)", "`prob` or `mu`"),
        ("normalizePath('.')", "in a `%%lm` cell only"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(NbregError, match=message):
        value_of(code)
