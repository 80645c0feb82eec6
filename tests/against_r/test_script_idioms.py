"""NULL as an argument, errors caught, roots, and other turns of phrase, held to R's answers."""

import pytest
from answers import R, same
from r_values import assert_as_in_r, value_of

PACKAGES = ("data.table", "dplyr")
ONE = "data.frame(a = 1:2, b = 3:4)"
OTHER = "data.frame(a = 2:4, z = 5:7)"
MIXED_CASE = "e <- data.table(g = c('b', 'C', NA, 'a', 'D', 'a'), v = 1:6)"

NULLS = [
    "as.vector(table(factor(d$gm, exclude = NULL)))",
    "coef(lm(y ~ factor(gm, exclude = NULL), d))",
    "coef(lm(y ~ addNA(gm), d))",
    "coef(lm(y ~ factor(gm, exclude = 'a'), d))",
    "coef(lm(y ~ factor(count, exclude = c(NA, 0)), d))",
    "unname(predict(lm(y ~ factor(gm, exclude = NULL), d), data.frame(gm = c('b', NA))))",
    "cut(1:3, c(1, 2, 3), NULL, TRUE)",
    "i <- 5; for (i in seq_len(0)) {}; is.null(i)",
    "unname(coef(lm(y ~ ns(x, NULL, c(4, 6)), d)))",
    f"merge({ONE}, {OTHER}, by = NULL)",
    f"merge({ONE}, {OTHER}, by.x = NULL, by.y = NULL)",
    f"merge({ONE}, {OTHER})",
    "as.vector(xtabs(~h, d, subset = NULL))",
    "aggregate(y ~ h, d, mean, subset = NULL)",
    "count(d, h, wt = NULL)",
    "as.data.table(d)[, mean(y), by = NULL]",
    "chisq.test(c(10, 20), NULL)$p.value",
    "unname(head(broom::augment(lm(y ~ x, d), newdata = NULL)$.fitted))",
    "f <- function(by) se(feols(y ~ x, d, cluster = by)); c(f(NULL), f(~firm), f('year'))",
    "m <- feols(y ~ x, d, cluster = ~firm); se(update(m, cluster = NULL))",
    "m <- feols(y ~ x, d); se(update(m, cluster = ~firm))",
]
FRAMES = [
    *(
        f"d %>% group_by(h) %>% {step} %>% summarise(n = n()) %>% pull(n)"
        for step in ("as.data.frame()", "data.frame()", "transform(a = 1)", "subset(u > 0)")
    ),
    "as.vector(xtabs(xm ~ k, d[1:12, ]))",
    "as.vector(xtabs(xm ~ k, d, na.rm = TRUE))",
    "table(d$h, d$x > -99)",
    "xtabs(~ h + I(x > -99), d)",
    "tapply(d$y, list(d$h, d$x > -99), mean)",
    "as.vector(xtabs(~gm, d, addNA = TRUE))",
    f"{MIXED_CASE}; e[order(g)]$v",
    f"{MIXED_CASE}; e[order(-g, -v)]$v",
    f"{MIXED_CASE}; e[order(g, decreasing = TRUE)]$v",
]
FRAMES += [
    f"d[1:24, c('y', 'xm', 'count', 'h')] %>% {step}"
    for step in [
        "select(-h) %>% summarise_all(mean, na.rm = TRUE)",
        "group_by(h) %>% summarise_all(list(mean = mean, top = max))",
        "group_by(h) %>% summarise_at(vars(y), list(m = mean, s = sd))",
        "summarize_at(c('y', 'count'), list(min, max))",
        "group_by(count) %>% summarise_if(is.numeric, ~ sum(.x^2))",
        "mutate_at(vars(y:xm), ~ . - 1)",
        "mutate_at(vars(-h, -xm), list(root = sqrt))",
        "group_by(h) %>% mutate_if(is.numeric, cumsum)",
        "select_if(is.numeric)",
        "group_by(h) %>% top_n(2, count)",
        "top_n(-3, xm)",
        "na.exclude()",
    ]
]
MODELS = [
    "summary.lm(lm(y ~ x, d))$sigma",
    "unname(coef(lm(diff(inf) ~ unem[-1], phillips)))",
    "unname(coef(lm(inf[-1] ~ diff(unem), phillips, subset = 1:30)))",
    "c(lm(y ~ xm + gm, d, subset = u > 0)$na.action)",
]
MODELS += [
    f"t <- gqtest(lm(y ~ x + k, d[-1, ]), {arguments})\n"
    "unname(c(t$statistic, t$parameter, t$p.value))"
    for arguments in [
        "order.by = ~x, data = d[-1, ]",
        "fraction = 0.2, order.by = d$z[-1]",
        "point = 0.4, fraction = 13, alternative = 'less'",
        "point = 50, fraction = 7, alternative = 'two.sided'",
        "point = 60, fraction = 0.1",
    ]
]
MODELS += [
    f"m <- {model}; unname(c(extractAIC(m, k = 3), as.matrix(drop1(m, test = '{test}'))))"
    for model, test in [
        ("lm(y ~ xm + z * h + k, d, weights = w)", "F"),
        ("lm(y ~ x + I(2 * x) + k + offset(u), d)", "Chisq"),
        ("glm(flag ~ xm + z * h + k, binomial, d)", "Chisq"),
        ("glm(count ~ x + k, poisson, d, offset = log(z))", "none"),
    ]
]
MODELS += [
    f"t <- ncvTest({arguments}); c(t$ChiSquare, t$Df, t$p)"
    for arguments in ["lm(y ~ x + k, d)", "lm(y ~ xm, d, weights = w)", "lm(y ~ x, d), ~ z + u + k"]
]
ERRORS = [
    "tryCatch(stop('a', 1), error = function(e) conditionMessage(e))",
    "tryCatch(2, error = function(e) NA, finally = {k <- 3}) + k",
    "tryCatch(solve(matrix(1, 2, 2)), error = function(e) -1)",
    "tryCatch(tryCatch(stop('in'), error = function(e) stop(e)), error = function(e) e$message)",
    "f <- function() {tryCatch(return(1), finally = 2); 3}; f()",
    "c(class(try(log('a'), silent = TRUE)), class(try(log(2))))",
]

# Work that is done for all rows, groups or words at once, and the cases that must not be.
AT_ONCE = [
    *(
        f"apply({table}, {margin}, {summary})"
        for summary in ("sum", "mean", "median", "min", "max", "sd", "var")
        for table, margin in [
            ("cbind(a = d$x, b = d$z, c = d$u)[1:9, ]", 1),
            ("cbind(a = d$x, b = d$z, c = d$u)", 2),
            ("cbind(c(1, NA, 3), 4:6)", 1),
            ("matrix(1:6, 2)", 1),
        ]
    ),
    "max <- function(x) -1; apply(cbind(d$x, d$z)[1:3, ], 1, max)",
    *(f"as.vector(tapply(d${name}, d$firm, {f}))" for name in ("y", "xm") for f in ("sd", "var")),
    "as.vector(tapply(c(1, 2, 4, 1e9 + 1:3), c(1, 2, 2, 3, 3, 3), sd))",
    "d %>% group_by(g) %>% summarise(s = sd(count), v = var(y)) %>% as.data.frame()",
    *(
        f"{setup}d %>% group_by(firm) %>% mutate(v = {expression}) %>% pull(v)"
        for setup, expression in [
            ("", "(y - mean(y)) / sd(y)"),
            ("", "xm - mean(xm)"),
            ("", "log(z) - lag(log(z))"),
            ("", "lag(lag(count)) * n()"),
            ("", "count - sum(count) + 1L"),
            ("", "2^-1 * x^2^0.5"),
            ("", "lag(2)"),
            ("", "y + lag(mean(y))"),
            ("mean <- function(x) x[1]; ", "y - mean(y)"),
            ("abs <- function(x) rev(x); ", "abs(y)"),
        ]
    ),
    "as.vector(tapply(c(rep(0.1, 10), 1:10), rep(1:2, each = 10), sd)) == 0",
    "c(sd(rep(0.1, 3)), mean(rep(0.1, 3)) - 0.1, apply(matrix(0.1, 3000, 2), 2, sd)) == 0",
    *(
        f"e <- transform(d, s = log(firm + 1)); {demeaned}; is.na(coef(lm(y ~ x + v, e)))"
        for demeaned in [
            "e$v <- e$s - ave(e$s, e$firm)",
            "e$v <- ave(e$s, e$firm, FUN = function(s) s - mean(s))",
            "e <- e %>% group_by(firm) %>% mutate(v = s - mean(s))",
        ]
    ),
    "k <- rep(c('b', 'D', 'a', 'c'), 30); set.seed(1); sandwich::vcovBS(lm(y ~ x, d), k, R = 20)",
    "c(max(c(2, NA, 7), na.rm = TRUE), min(c(NA, 5, 3), na.rm = TRUE), max(c(2, NA, 7)))",
    "c(max(c('b', NA, 'c'), na.rm = TRUE), min('b', 'a'))",
    "substr(c('ab', NA, 'ac', 'b'), 1, 1)",
    "toupper(factor(c('a', 'A', NA, 'a'), levels = c('z', 'a', 'A')))",
    "gsub('1', 'x', c(11, 2, NA, 11))",
    "paste(1:6, c('a', NA), character(0), sep = '-')",
    "as.character(c(0.001, 0.00099, 0.0012, 1e4, 99998.5, 1e5, 100001, -1/3, 0.1 + 0.2))",
    "k <- (1:2000 * 7919) %% 13; order(k, -((1:2000) %% 5))[c(1:20, 1981:2000)]",
    "k <- (1:2000 * 7919) %% 13 / 4 - 2; order(k, decreasing = TRUE)[c(1:20, 1981:2000)]",
    "c(1 > 0, 0 != 0, 2 * 0, 1 / 0, -1 / 0, 3L - 0L)",
    "set.seed(4); c(rexp(3000, 2)[c(1, 700, 3000)], runif(1), rexp(2), rgamma(1, 0.5))",
]


@pytest.mark.parametrize("code", [*NULLS, *FRAMES, *MODELS, *ERRORS, *AT_ONCE])
def test_value_is_as_in_r(code):
    assert_as_in_r(code, PACKAGES, rtol=1e-7)


def test_jarque_test_is_that_of_tseries():
    same(value_of("jarque.test(d$y)$p.value").floats, R("tseries::jarque.bera.test(d$y)$p.value"))
