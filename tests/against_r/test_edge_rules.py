"""R's rules where Python's own differ: empty matches, infinities, types and the order of draws."""

import numpy as np
import pytest
from answers import R
from hypothesis import given
from hypothesis import strategies as st
from r_values import assert_as_in_r, printed
from scipy import special

from nbreg import NbregError
from nbreg.estimate.distributions import quadratic_form_below_zero
from nbreg.r.session import ScriptSession

FACTORS = "x <- factor(c('b', 'a', NA), c('b', 'a', 'z')); y <- ordered(c('c', 'b')); "
EXCLUDING = "a <- airquality[1:12, ]; m <- lm(Ozone ~ Wind, a, na.action = na.exclude); "


@pytest.mark.parametrize("perl", ["TRUE", "FALSE"])
@pytest.mark.parametrize("pattern", ["(.*)", "(b*)", "(x?)", "( *)$", "([0-9]*)", "(a|b*)"])
def test_an_empty_match_after_another_is_none(pattern, perl):
    words = "c('abc', '', 'b', 'bb', 'ab  ', 'a12bab')"
    assert_as_in_r(f"gsub('{pattern}', '[\\\\1]', {words}, perl = {perl})")


def test_in_stringr_it_counts():
    assert_as_in_r("str_replace_all(c('abc', 'ab'), 'b*', 'X')", ["stringr"])


@pytest.mark.parametrize(
    "code",
    [
        "c(Inf, -Inf, Inf, 1, -1, 0, Inf, 5.5, NA) %/% c(2, -2, Inf, 0, Inf, 0, 0, 1.1, 1)",
        "log(0) %/% 2",
        "c(7L, -7L) %/% 2L",
    ],
)
def test_quotients(code):
    assert_as_in_r(code)


@pytest.mark.parametrize("name", ["union", "intersect", "setdiff"])
@pytest.mark.parametrize(
    "sides", ["x, y", "y, y", "x, 'b'", "'b', x", "1:3, '2'", "c(TRUE, FALSE), 1", "1:3, NULL"]
)
def test_the_type_of_a_set(name, sides):
    assert_as_in_r(f"{FACTORS} s <- {name}({sides}); list(as.character(s), c(levels(s), ''))")


@pytest.mark.parametrize(
    "code", ["table(factor(a))", "is.na(ordered(a))", "is.na(as.character(a))", "nlevels(a)"]
)
def test_a_new_factor_has_no_level_for_the_missing(code):
    assert_as_in_r(f"a <- addNA(factor(c('u', NA, 'v'))); {code}")


@pytest.mark.parametrize(
    "code",
    [
        "as.character(vapply(1:3, function(i) i > 1, numeric(1)))",
        "class(vapply(1:3, function(i) i > 1, 1L))",
        "class(vapply(1:3, function(i) i, 1))",
        "vapply(c(a = 1, b = 2), function(i) factor('u'), 1)",
        "vapply(c(a = 1, b = 2), function(i) i * diag(2), diag(2))",
        "vapply(c(a = 1, b = 2), function(i) i > 1:2, c(lo = 0, hi = 0))",
    ],
)
def test_vapply_gives_what_its_model_says(code):
    assert_as_in_r(code)


@pytest.mark.parametrize("table", ["mtcars", "tibble::as_tibble(mtcars)", "as.matrix(mtcars)"])
@pytest.mark.parametrize(
    "code",
    [
        "unname(as.matrix(k[sample(9, 2), sample(3)]))",
        "k[[sample(9, 1), sample(3, 1)]]",
        "k[sample(9, 2), sample(3, 1)] <- 0; unname(as.matrix(k))",
    ],
)
def test_subscripts_are_drawn_in_r_s_order(table, code):
    assert_as_in_r(f"k <- {table}; set.seed(4); {code}")


@pytest.mark.parametrize(
    "code",
    [
        f"{EXCLUDING} augment(m, a)[-(1:6)]",
        "as.matrix(Anova(lm(mpg ~ 1, mtcars)))[, 1:3]",
        f"{EXCLUDING} estfun(m)",
        "unname(weights(feols(Ozone ~ Wind, airquality[1:12, ], weights = ~I(Day - 1))))",
        "attr(logLik(glm(carb ~ wt, quasipoisson, mtcars)), 'df')",
        "coef(step(lm(mpg ~ wt + hp + qsec + drat, mtcars), scope = mpg ~ 1, trace = 0))",
    ],
)
def test_models(code):
    assert_as_in_r(code, ["broom"])


@pytest.mark.parametrize(
    "code",
    [
        *(
            f"waldtest(ivreg(mpg ~ wt + qsec | disp + qsec, data = mtcars), {n})$Chisq"
            for n in "12"
        ),
        "tidy(lm_robust(mpg ~ wt, mtcars, alpha = 0.1))$conf.low",
        "tidy(lm_robust(mpg ~ wt, mtcars, alpha = 0.1), conf.level = 0.8)$conf.low",
        "confint(iv_robust(mpg ~ wt | disp, mtcars, alpha = 0.1))",
        "k <- data.frame(id = rep(1:8, each = 4), t = 1:4, mtcars);"
        " unname(plmtest(plm(mpg ~ wt, k, model = 'pooling', weights = hp))$statistic)",
    ],
)
def test_packages(code):
    assert_as_in_r(code, ["broom", "AER", "estimatr", "plm"])


@pytest.mark.parametrize(
    ("code", "answer"),
    [
        ("c(TRUE, FALSE) == '1'", "TRUE FALSE"),
        ("tapply(factor(c('u', 'v', 'w')), c(1, 1, 2), function(x) x[1])", "u w"),
        ("readr::parse_number(c('-$1,200', 'no. 5'))", "-1200     5"),
        ("factor(c(0, 1), levels = c(FALSE, TRUE))", "FALSE TRUE"),
        ("length(diff(as.zoo(ts(1:9, frequency = 7))[-3]))", "[1] 7"),
        ("z <- c(); for (i in 1:2) z <- c(z, gl(2, 1, labels = c('u', 'v'))[i]); z", "u v"),
        ("z <- rep(NA, 2); z[1] <- as.Date('2020-01-01'); z", "2020-01-01"),
        ("length(c(NA, Sys.Date()))", "[1] 2"),
        ("length(stats::filter(zoo(1:4, c(1, 2, 5, 6)), c(1, 1)))", "[1] 4"),
        ("Box.test(zoo(c(3, 1, 4, 1), c(1, 2, 5, 6)))$parameter", "df"),
        ("Lag(Nile)[2]", "1120"),
        ("coef(lm_robust(mpg ~ wt + offset(qsec), mtcars))", "-5.02539"),
        ("add1(lm(mpg ~ 0 + wt, mtcars), ~ . + factor(cyl) + factor(am))$RSS", "278.3197"),
        ("sum(hatvalues(feols(mpg ~ wt, mtcars, weights = ~hp)))", "[1] 2"),
        ("length(studres(lm(mpg ~ wt, mtcars, weights = am)))", "[1] 13"),
        ("augment(lm(mpg ~ wt, mtcars, weights = am))$.hat[4]", "[1] NA"),
    ],
)
def test_another_answer_comes_with_a_note(code, answer):
    text = printed(code)
    assert "R gives" in text
    assert answer in text


@pytest.mark.parametrize(
    "code",
    [
        "c(TRUE, FALSE) == 'TRUE'",
        "c(TRUE, FALSE) == '7'",
        "Box.test(as.zoo(UKgas))",
        "c(NA, 1, NULL)",
        "readr::parse_number(c('$-1,200', 'x-5', '-.5', '1-2', 'a 3.5. b 4', 'n.a.'))",
        "add1(lm(mpg ~ 0 + wt, mtcars), ~ . + hp + factor(am))",
        "add1(lm(mpg ~ 0 + factor(vs), mtcars), ~ . + factor(cyl) + factor(am))",
    ],
)
def test_the_same_answer_has_none(code):
    assert "R gives" not in printed(code)


@given(st.integers(1, 60), st.integers(1, 39), st.floats(-4, 4))
def test_a_quadratic_form_of_two_weights_has_the_f_distribution(above, below, power):
    weights = np.repeat([1, -(10**power)], [above, below])
    chance = special.fdtr(above, below, 10**power * below / above)
    assert quadratic_form_below_zero(weights) == pytest.approx(chance, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    "arguments",
    ["b", "b, right = TRUE", "b, include.lowest = TRUE", "b, labels = FALSE", "3, labels = 1:3"],
)
def test_intervals_of_dates_are_closed_on_the_left(arguments):
    days = "t <- as.Date('2020-01-01') + c(0:9, NA); b <- t[c(1, 4, 10)]"
    assert_as_in_r(f"{days}; cut(t, {arguments})")


@pytest.mark.parametrize(
    "code",
    [
        "mutate(cars, across(c(pace = speed), log))",
        "mutate(cars, across(all_of(c(pace = 'speed')), log, .names = '{.col}_log'))",
        "summarise(group_by(mtcars, am), across(c(k = mpg, wt), mean))",
        "distinct(cars, across(c(k = speed)))",
        *(
            f"v <- 3:4; {verb}_at(group_by(mtcars, cyl), {columns}, mean)"
            for verb in ("mutate", "summarise")
            for columns in ("3:4", "vars(3:4)", "v", "c('hp', 'wt')", "vars(disp:drat)")
        ),
        *(
            f"g <- group_by(mtcars, cyl); summarise({step}, m = mean(mpg))"
            for step in ("round(g)", "g * 2", "cbind(g, z = 1)", "cbind(z = 1, g)")
        ),
        "mutate(cbind(rowwise(cars), z = 1), m = mean(dist))",
        "g <- group_by(mtcars, cyl); data.table::setDT(g); summarise(g, m = mean(mpg))",
        "list(class(group_by(cars, speed)), class(rowwise(cars)))",
        "na_if(scale(c(1, 2, 3)), 0)",
        "na_if(c(a = 1, b = 2), 2)",
        "a <- na.omit(cbind(as_tibble(airquality), k = 1)); cooks.distance(lm(Ozone ~ Wind, a))",
    ],
)
def test_tidyverse(code):
    assert_as_in_r(code, ["dplyr"])


@pytest.mark.parametrize("kind", ["as_tibble", "data.table::as.data.table", "identity"])
@pytest.mark.parametrize(
    "code", ["cbind(k, z = 1)", "transform(k, z = 1)", "log(k)", "round(k)", "cumsum(k)", "k * 2"]
)
def test_which_functions_keep_the_kind_of_a_frame(kind, code):
    assert_as_in_r(f"k <- {kind}(cars); class({code})", ["dplyr"])


@pytest.mark.parametrize(
    "series", ["as.zoo(presidents)", "as.zoo(Nile)", "as.zoo(nottem)", "zoo(presidents)"]
)
@pytest.mark.parametrize(
    "code",
    [
        "diff(z)",
        "stats::lag(z, -2)",
        "stats::lag(z, 1, na.pad = TRUE)",
        "diff(c(z[1:3], z[6:9]))",
        "diff(unname(z))",
        "window(z, index(z)[c(2, 5)])",
        "diff(transform(cbind(a = z, b = z), b = a * 2)$b)",
    ],
)
def test_a_zoo_from_a_ts_is_lagged_by_time(series, code):
    result = "list(as.numeric(s), as.numeric(index(s)))"
    assert_as_in_r(f"z <- na.omit({series})[-4]; s <- {code}; {result}", ["zoo"])


def test_it_still_is_after_saving(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session = ScriptSession({})
    session.reaches_files = True
    script = "saveRDS(na.omit(as.zoo(presidents)), 'z.rds'); length(diff(readRDS('z.rds')))"
    assert session.value(script) == R("length(diff(na.omit(zoo::as.zoo(presidents))))")["values"][0]


@pytest.mark.parametrize(
    "code",
    [
        "as.numeric(cycle(unname(UKgas)))",
        "as.numeric(diff(ts(c(1, 4, 9)), na.pad = TRUE))",
        "as.character(as.vector(as.Date('2020-01-01')))",
        "pmax(0, matrix(c(-1, 1, 2, -2), 2))",
        "pmax(matrix(c(-1, 1, 2, -2), 2), 0)",
        *(
            f"data.table::as.data.table(mtcars)[, {query}]"
            for query in (
                ".(wt = mean(wt)), by = .(wt > 3)",
                ".(m = mean(hp)), by = wt > 3",
                ".(m = mean(wt)), by = .(wt %/% 2, am)",
            )
        ),
        "formatC(c(2.7, -2.7), format = 'd')",
        "readr::parse_number(c('$-1,200', 'x-5', '-.5', '(5)', 'a 3.5.'))",
        "data.table::fread('y\\n1\\n\\n3\\n')$y",
        "data.table::fread('a\\tb\\n1,25\\t1\\n9,500\\t3')$a",
    ],
)
def test_values(code):
    assert_as_in_r(code)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("data.table::fread('a\\tb\\n1,200\\t1\\n950\\t3')", "decimals or thousands"),
        ("mutate_at(group_by(mtcars, cyl), 1:2, log)", "makes the groups"),
        ("cut(Sys.Date() + 0:9, 3)", "Give `labels`"),
        ("cut(Sys.Date() + 0:9, 'month')", "as dates"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(NbregError, match=message):
        printed(code)


@pytest.mark.parametrize("kind", ["as.yearmon", "as.yearqtr"])
@pytest.mark.parametrize(
    "periods",
    [
        "subset(k, y > 2)$p", "k[c(3, 1), ]$p", "filter(k, y > 1)$p", "arrange(k, -y)$p",
        "na.omit(k)$p", "merge(k, data.frame(y = 2:3))$p", "aggregate(y ~ p, k, mean)$p",
        "summarise(group_by(k, p), n = n())$p", "unique(k$p)", "range(k$p)", "max(k$p)",
        "rev(k$p)", "sort(k$p, TRUE)", "head(k$p, 2)", "rep(k$p, 2)", "c(k$p, k$p)",
        "rbind(k, k)$p", "dplyr::lag(k$p)", "seq(k$p[1], k$p[4], by = 1 / 4)",
        "split(k, k$y > 2)[[2]]$p", "split(k$p, k$y > 2)[[2]]", "count(k, p)$p",
        "left_join(data.frame(y = 2:3), k, by = 'y')$p", "distinct(k, p)$p",
        "mutate(group_by(k, y > 2), q = first(p))$q", "summarise(group_by(k, y > 2), q = min(p))$q",
        "tail(k$p, 1)",
    ],
)  # fmt: skip
def test_months_and_quarters_stay_so(kind, periods):
    frame = f"k <- data.frame(p = {kind}(2000 + c(0, 1, 1, 3) / 4), y = 1:4)"
    assert_as_in_r(f"{frame}; as.character(zoo::as.Date({periods}))", ["dplyr", "zoo"])


@pytest.mark.parametrize(
    "code",
    [
        "as.character(c(as.Date(43831, '1899-12-30'), as.Date(15000, '1960-01-01')))",
        "diff(as.yearqtr(2000 + c(0, 1, 7) / 4))",
        "as.character(as.yearqtr(2000 + c(0, 1, NA, 7) / 4) - 2001)",
        "cycle(index(as.zoo(UKgas)))",
        "cycle(as.yearmon(2000 + 0:13 / 12))",
        "as.yearqtr(2001 + 0:3 / 4) %in% c('2001 Q1', '2001 Q4')",
        "as.yearqtr(2001 + 0:3 / 4) %in% as.yearqtr('2001 Q2')",
        "as.numeric(as.ts(zoo(1:4, seq(as.Date('2000-01-01'), by = 'month', length.out = 4))))",
        "as.numeric(as.ts(zoo(1:3, as.Date('2000-01-01') + c(0, 7, 21))))",
    ],
)
def test_times(code):
    assert_as_in_r(code, ["zoo"])
