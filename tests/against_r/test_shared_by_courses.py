"""Small functions of several packages that courses have in common."""

import pytest
from answers import R
from r_values import assert_as_in_r, assert_prints_as_in_r, printed, session, value_of

from nbreg import NbregError

PACKAGES = ("AER", "nlme", "dplyr", "tibble", "stringr", "modelr", "magrittr", "tidyr")
M = "m <- lm(mpg ~ wt + hp, mtcars); "
P = "p <- glm(carb ~ wt + offset(log(gear)), poisson, mtcars); "
W = "w <- c(a = 'Ab_1 ', b = NA, c = 'zx_22_3', d = ''); "
T = "t <- tibble(a = c(1, 7, 3), b = 4:6, g = c(1, 1, 2)); "
ROW_SUMS = " %>% mutate(s = sum(c(a, b))) %>% pull(s)"

VALUES = [
    *(f"qqPlot({x})" for x in (
        "mtcars$mpg", "c(1, NA, -9, 3, 4, 2, 12)", "c(1, 2, 3, 4, 10, 11, 12, 13, 30)", "precip",
        "d$x, id = list(n = 4), envelope = FALSE", "lm(dist ~ speed, cars)",
    )),
    *(M + each for each in (
        "qqPlot(resid(m))", "qqPlot(m)", "set.seed(1); qqPlot(m); runif(1)", "influencePlot(m)",
        "set.seed(1); qqPlot(m, simulate = FALSE); runif(1)",
        "rownames(influencePlot(lm(Fertility ~ ., swiss)))",
        "set.seed(1); qqPlot(m, envelope = FALSE); runif(1)", "all.vars(m$call$formula)",
        "influencePlot(m, id = list(n = 4))", "add_residuals(mtcars[5:1, c(1, 4, 6)], m)",
        "add_predictions(data.frame(wt = 1:2, hp = c(NA, 90)), m, 'p')", "attributes(m)$class",
        "weighted.residuals(update(m, weights = carb - 1))", "weighted.residuals(m)",
    )),
    *(P + each for each in (
        "influencePlot(p)", "weighted.residuals(p)", "dispersiontest(p)[1:6]",
        "dispersiontest(p, 2, 'less')[1:6]", "dispersiontest(p, 1, 'two.sided')[1:6]",
        "add_residuals(mtcars, p)$resid", "add_predictions(mtcars, p, type = 'response')$pred",
    )),
    *(f"coef(glm(am ~ wt, binomial, mtcars, {each}))" for each in (
        "maxit = 100", "control = list(maxit = 50)", "control = glm.control(maxit = 6)",
    )),
    "g <- gls(mpg ~ log(wt) + factor(am), mtcars, corAR1(0.3, fixed = TRUE));"
    " c(predict(g, data.frame(wt = 2:3, am = 1:0)), predict(g)[1:2], use.names = FALSE)",
    *(W + each for each in (
        "str_c(w, '-', 1:4)", "str_c('a', NULL, 'b', sep = '+')", "str_c(1:3, collapse = ', ')",
        "str_c(w, collapse = '')", "length(str_c('a', character(0)))", "unname(str_sub(w, 2))",
        "unname(str_sub(w, -3, -2))", "unname(str_sub(w, 0, 2))", "unname(str_sub(w, -9, 0))",
        "unname(str_detect(w, '\\\\d{2}'))", "unname(str_detect(w, '^\\\\w+$', negate = TRUE))",
        "unname(str_replace(w, '_(\\\\d)', '<\\\\1>'))", "unname(str_replace_all(w, '_|_2', '.'))",
        "unname(str_remove(w, '_'))", "unname(str_remove_all(w, '[0-9]'))", "unname(str_trim(w))",
        "unname(str_to_upper(w))", "unname(str_length(w))", "str_to_lower(factor(c('B', 'A')))",
        "enframe(w)", "enframe(4:5, 'k', 'v')", "enframe(4:5, NULL)",
    )),
    *(T + each for each in (
        "t %>% rowwise() %>% mutate(s = max(a, b), m = mean(c(a, b)), k = n(), u = a - mean(a))",
        "t %>% rowwise() %>% summarise(m = max(a, b), s = sum(a))",
        "t %>% group_by(g) %>% rowwise() %>% summarise(m = max(a, b)) %>% summarise(m = sum(m))",
        "t %>% rowwise() %>% filter(max(a, b) > 5)", "t %>% add_row(a = 9, g = 3:4)",
        "rownames(column_to_rownames(t, 'a'))", "column_to_rownames(t, 'a')",
        "set_colnames(t, c('x', 'y', 'z'))",
        *("t %>% rowwise() %>% " + step + ROW_SUMS for step in (
            "ungroup()", "group_by(g)", "as_tibble()", "as.data.frame()", "arrange(b)",
            "distinct()",
            "rename(h = g)", "select(a, b)", "bind_rows(t)", "bind_cols(z = 1:3)", "drop_na()",
            "left_join(tibble(g = 1:2, z = 3:4), by = 'g')", "head(2)", "transmute(a, b)",
        )),
    )),
    *(f"attributes({x})" for x in (
        "c(a = 1)", "matrix(1:4, 2)",
        "factor(1:2)", "ts(1:3)", "structure(1:2, unit = 'm')", "list(a = 1)",
    )),
    "attributes(cars)[c('names', 'class', 'row.names')]", "attributes(swiss)$row.names",
    "names(attributes(scale(cbind(a = 1:3))))", "is.null(attributes(1:3))",
    "decompose(UKgas)[2:6]", "decompose(window(AirPassengers, c(1949, 4)), 'mult')[2:6]",
    "decompose(ts(d$x, frequency = 7))$figure", "logit(c(a = 0.2, b = 0.9))", "getOption('digits')",
    "UCBAdmissions", "apply(Titanic, c(1, 4), sum)", "as.data.frame(HairEyeColor)",
    "coef(glm(Admit ~ Gender, binomial, UCBAdmissions, Freq))", "xtabs(Freq ~ Sex, Titanic)",
]  # fmt: skip


@pytest.mark.parametrize("code", VALUES)
def test_values(code):
    R("pdf(NULL); 0")
    assert_as_in_r(code, PACKAGES)


@pytest.mark.parametrize(
    "code",
    [
        "ptukey(c(a = -1, b = 0.5, c = 3.4, d = NA), 4, 12)",
        "ptukey(5, 10, 200, lower.tail = FALSE)",
        "c(qtukey(0.95, 4, 12), qtukey(0.01, 3, 60, lower.tail = FALSE))",
    ],
)
def test_the_studentised_range_to_the_digits_that_r_has(code):
    assert_as_in_r(code, rtol=1e-6)


@pytest.mark.parametrize(
    "code",
    [
        "lm(mpg ~ wt, mtcars)$call",
        "summary(glm(am ~ wt, binomial, mtcars))$call",
        "dispersiontest(model <- glm(carb ~ wt, poisson, mtcars))$p.value",
    ],
)
def test_printing(code):
    assert_prints_as_in_r(code)


def test_a_line_through_other_quantiles():
    (sheet,) = session().run(
        "qqnorm(0:10); qqline(0:10, distribution = qunif, probs = c(0.2, 0.9))"
    )
    line = sheet.thing.scenes[0].marks[-1]
    assert line.y == pytest.approx(10 * line.x)


def test_the_parts_of_a_series_have_a_panel_each():
    (sheet,) = session().run("plot(decompose(UKgas))")
    assert [each.y.label for each in sheet.thing.scenes] == [
        "observed",
        "trend",
        "seasonal",
        "random",
    ]


def test_a_smaller_epsilon_is_noted():
    assert "R gives" in printed(
        "g <- glm(am ~ wt, binomial, mtcars, control = list(epsilon = 1e-14))"
    )


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("glm(am ~ wt, binomial, mtcars, maxit = 5)", "more than 5 iterations"),
        ("glm(am ~ wt, binomial, mtcars, control = list(epsilon = 0.1))", "Leave it out"),
        (M + "dispersiontest(m)", "family = poisson"),
        (M + "m$call$data", "use `update`"),
        (T + "t %>% rowwise() %>% slice(1)", "ungroup"),
        (T + "t %>% rowwise() %>% tally()", "ungroup"),
        (T + "add_row(t, z = 1)", "no column `z`"),
        ("str_c(1:2, 1:4)", "different lengths"),
        ("str_replace_all('a', c(a = 'b'), 'c')", "one pattern"),
        ("str_detect('a', '[[:alpha:]]')", "no class"),
        ("logit(c(0, 0.5))", "packages differ"),
        ("decompose(Nile)", "with seasons"),
        ("qtukey(0.95, 1, 9)", "two means"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(NbregError, match=message):
        value_of(code)
