"""Ordinary functions on less usual values: R's answer, a note, or a refusal."""

import pandas as pd
import pytest
from r_values import assert_as_in_r, printed, value_of

from nbreg import NbregError
from nbreg.r.session import ScriptSession

TIDY = ("dplyr", "tidyr", "broom")
AIR = "a <- as_tibble(airquality); "
DAYS = "t <- as.Date(c('2020-01-01', NA, '2020-06-02')); "


@pytest.mark.parametrize(
    "part",
    [
        "na.omit(a)", "a[a$Month > 6, ]", "subset(a, Day > 9)", "tail(a, 40)",
        "split(a, a$Month)[[3]]", "a[order(a$Wind), ]", "a[-1, ][-1, ]",
        "na.omit(data.table::as.data.table(a))", "tail(data.table::as.data.table(a), 40)",
    ],
)  # fmt: skip
def test_the_rows_of_a_tibble_are_numbered_afresh(part):
    assert_as_in_r(f"{AIR} rstudent(lm(Ozone ~ Wind, {part}))", TIDY)


@pytest.mark.parametrize(
    "code",
    [
        "replace_na(factor(c('lo', NA, 'hi'), c('lo', 'hi')), 'lo')",
        "summarise_at(group_by(datasets::iris[5:1], Species), 2, mean)",
        "summarise_at(group_by(datasets::iris[5:1], Species), 'Petal.Width', mean)",
        "as_tibble(table(a = mtcars$am, b = mtcars$vs))",
        "as_tibble(c(2, 4))",
        *(
            f"set.seed(1); spread(data.frame(replicate(4, sample({n})), k = 'a', v = 0), k, v)$X1"
            for n in (215, 216)
        ),
        "gather(data.frame(a = c(1.5, NA), b = c('x', 'y'), f = factor(c('u', 'v'))))",
        "crossing(s = datasets::iris$Species[c(60, 1, NA)], k = 1:2)",
        "select(cars, all_of(c(q = 'dist', 'speed')))",
        "v <- c('dist', 'speed'); select(cars, !!v)",
        "augment(lm(log(Fertility) ~ Catholic, swiss), newdata = swiss[1:2, c(1, 5)])",
        "augment(lm(mpg ~ wt, mtcars), newdata = data.frame(wt = 3))",
        "augment(lm(Ozone ~ Wind, airquality))[, 1:5]",
        "augment(lm(dist ~ speed, cars))[, 1]",
    ],
)
def test_tidyverse(code):
    assert_as_in_r(code, TIDY)


@pytest.mark.parametrize(
    "code",
    [
        "as.data.table(table(mtcars$am))",
        "k <- as.data.table(datasets::iris); k[1, Species := 'new']; k$Species",
    ],
)
def test_data_table(code):
    assert_as_in_r(code, ("data.table",))


@pytest.mark.parametrize(
    "code",
    [
        f"{DAYS} t[is.na(t)] <- '2021-01-01'; c(class(t), format(t))",
        f"{DAYS} t[2] <- 5; format(c(t, '2021-01-01', 3))",
        f"{DAYS} format(pmin(t, t[1] + 60))",
        f"{DAYS} format(c(mean(t, na.rm = TRUE), median(t[-2])))",
        "format(as.Date(c('20-01-15', '2020-01-15', ' 20-01-15 noon', 'on 20-01-15'), '%y-%m-%d'))",
        "c(acf(lh, plot = FALSE)[c(1, 3)]$acf, acf(AirPassengers, plot = FALSE)[0.5]$acf)",
        "c(pacf(lh, plot = FALSE)[2]$acf)",
        "c(start(tail(AirPassengers, 12)), tsp(head(Nile, -3)), tsp(tail(EuStockMarkets, 2)))",
        "model.matrix(~ Species, datasets::iris[c(51, 101, 102), ])",
        "model.matrix(~ as.character(Species), datasets::iris[c(51, 101, 102), ])",
        "sandwich::vcovCL(aov(mpg ~ wt, mtcars), ~ cyl)",
        "b <- by(mtcars$mpg, mtcars$am, mean); list(as.vector(b), b[[2]], as.vector(round(b)))",
        "as.vector(by(1:4, datasets::iris$Species[99:102], max))",
        "c(sapply(by(1:4, datasets::iris$Species[99:102], range), length))",
        "as.data.frame(table(c('a', NA, 'a'), useNA = 'ifany'))",
        "as.data.frame(ftable(mtcars$cyl, mtcars$am, mtcars$vs))",
        "within(cars, { k <- speed * 2; rm(speed) })",
        "rownames(rbind(cars[5:6, ], cars[1:2, ], cars[1:3, ], c(1, 2)))",
        "rownames(rbind(cars[1:2, ], cars[1:2, ], cars[7, ]))",
        "list(startsWith(c('a', NA), 'a'), grep('a', c('a', NA, 'b'), invert = TRUE))",
        "strsplit(c(one = 'a b', two = 'c'), ' ')",
        "class(datasets::mtcars$cyl)",
        "x <- c(0, 2); !!x",
        "findInterval(c(0, 1, 2, 3, NA), 0:2, rightmost.closed = TRUE)",
        "attach(cars); s <- search()[1:2]; detach(cars); s",
        "is.element(set = 1:3, el = c(2, 5))",
    ],
)
def test_base(code):
    assert_as_in_r(code)


POOLED = "m <- plm(Fertility ~ Catholic, k, index = 'g', model = 'pooling', weights = Education); "
ROBUST = "m <- lm_robust(Fertility ~ Catholic, k, clusters = g"


@pytest.mark.parametrize(
    "code",
    [
        f"{POOLED} list(as.numeric(resid(m)), as.numeric(m$residuals), as.numeric(fitted(m)))",
        f"{POOLED} coef(summary(m))",
        "c(sigma(fepois(Education ~ Catholic | g, k)), sigma(glm(Education ~ 1, poisson, k)))",
        f"{ROBUST}); cbind(tidy(m), k = glance(m)$df.residual)",
        f"{ROBUST}, se_type = 'stata'); list(tidy(m)$df, glance(m)$df.residual)",
        "glance(ivreg(Fertility ~ Catholic | Education, data = k))$df",
    ],
)
def test_packages_fits(code):
    packages = ("plm", "fixest", "estimatr", "AER", "broom")
    assert_as_in_r(f"k <- transform(swiss, g = 1:47 %/% 8); {code}", packages, rtol=1e-6)


def test_haven_drops_the_spaces_after_a_word(tmp_path):
    pd.DataFrame({"s": [" a  ", "b"]}).to_stata(tmp_path / "s.dta")
    session = ScriptSession()
    session.reaches_files = True
    assert list(session.value(f"read_dta('{tmp_path}/s.dta')$s")) == [" a", "b"]


def test_arguments_of_readers_that_ask_for_the_usual(tmp_path):
    pd.DataFrame({"a": [1, 2]}).to_stata(tmp_path / "s.dta", write_index=False)
    session = ScriptSession()
    session.reaches_files = True
    file = f"'{tmp_path}/s.dta'"
    read = session.value(f"read.dta({file}, convert.dates = TRUE, missing.type = FALSE)$a")
    assert list(read) == [1, 2]
    assert session.value(f"class(import({file}, setclass = 'tibble'))[1]") == "tbl_df"
    with pytest.raises(NbregError, match="always converts dates"):
        session.run(f"read.dta({file}, convert.dates = FALSE)")


def test_what_a_script_asks_of_its_console():
    loop = "pb <- txtProgressBar(0, 3, style = 3); for (i in 1:3) setTxtProgressBar(pb, i)"
    assert printed(f"{loop}; close(pb); i") == printed("3L")
    assert printed("?prop.table()") == printed("?prop.table")
    assert value_of("length(commandArgs(trailingOnly = TRUE))").values.item() == 0


def test_a_table_in_latex_is_text():
    assert r"\begin{tabular}" in printed("writeLines(kable(cars[1, ], 'latex'))")


def test_letters_of_any_alphabet():
    assert value_of("gsub('[[:alpha:]]', '', 'Café1я')").levels == ["1"]
    assert value_of("gsub('[^[:upper:]]', '', 'Éa1Я')").levels == ["ÉЯ"]


@pytest.mark.parametrize(
    ("code", "note", "answer"),
    [
        ("lrtest(lm(Ozone ~ Solar.R, airquality))$Chisq[2]", "wrong rows", "14.3589"),
        ("resettest(lm(mpg ~ wt + I(2 * wt) + hp, mtcars))$p.value", "aliased", "0.003041"),
        ("commandArgs()", "names no script", '"R"'),
        ("as.Date('2020-03', '%Y-%m')", "no `%d`", "2020-03-01"),
        (f"{DAYS} mean(t[-2])", "fraction of a day", '"2020-03-17"'),
        (f"{DAYS} ifelse(TRUE, t, t)", "`ifelse` forgets", "2020-01-01"),
        (f"{DAYS} sapply(t, max)", "`sapply` forgets", "2020-06-02"),
        (f"{DAYS} tapply(t, 1:3, max)", "`tapply` forgets", "2020-06-02"),
        (f"{DAYS} unlist(list(t))", "`unlist` forgets", "2020-06-02"),
        (f"{DAYS} for (day in t) print(day)", "`for` forgets", "2020-06-02"),
        (r"gsub('[^\\d.]', '', '$1.5')", "within square brackets", '"1.5"'),
        ("k <- data.table(n = 1:2); k[2, n := 1.5]; k$n", "whole numbers", "1.0 1.5"),
    ],
)
def test_another_answer_comes_with_a_note(code, note, answer):
    text = printed(code)
    assert "R gives" in text
    assert note in text
    assert answer in text


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("k <- 6; filter(mtcars, cyl == !!k)", "no `!!`"),
        ("f <- function(v) summarise(mtcars, mean({{ v }})); wt <- 9; f(wt)", r"\.data\[\["),
        ("f <- function(v) select(mtcars, {{ v }}); wt <- 2; f(wt)", "all_of"),
        ("acf(AirPassengers, plot = FALSE)[9]", "take lags"),
        (f"{DAYS} t[1] <- 'soon'", "year first"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(NbregError, match=message):
        value_of(code)
