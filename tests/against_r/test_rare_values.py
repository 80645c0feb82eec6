"""NaN beside NA, new columns, names that results keep, and tails too small for a double."""

import pytest
from answers import R
from r_values import assert_as_in_r, assert_prints_as_in_r, printed, value_of

UNDEFINED = "x <- c(2, 0/0, NA, 1, NaN, 2); u <- data.frame(x, y = c(1, 3, 2, 5, 4, 7)); "
RESIDUALS = "r <- resid(lm(dist ~ speed, cars)); "
DAYS = "z <- zoo(c(1, 5, 2, 8), as.Date('2020-01-01') + 0:3); "


@pytest.mark.parametrize(
    "code",
    [
        "factor(x)", "as.factor(x)", "factor(x, exclude = 1)", "table(x)", "xtabs(~ x)",
        "table(x, useNA = 'ifany')", "table(x, exclude = NULL)", "is.nan(unique(x))",
        "duplicated(x)", "match(x, c(NaN, NA))", "x %in% NA", "u$x %in% NaN", "is.nan(sort(x))",
        "tapply(u$y, x, sum)", "lengths(split(u$y, x))", "ave(u$y, x)", "aggregate(y ~ x, u, sum)",
        "aggregate(u$y, list(g = x), sum)", "coef(lm(y ~ factor(x), u))", "count(u, x)$n",
        "n_distinct(x)", "nrow(distinct(u, x))", "coef(lm(y ~ I(x %in% NA), u))",
        "coef(lm(y ~ I(u$x %in% c(1, NA)), u))", "rank(x)", "order(x)", "arrange(u, x)$y",
        "arrange(u, desc(x))$y", "slice_max(u, x)$y", "slice_min(u, x, n = 2)$y", "min_rank(x)",
        "interaction(x, u$y > 2)", "identical(x[2], x[3])", "is.nan(na_if(x, NaN))",
        "is.nan(c(max(x), min(x[1:2]), range(x)))", "summarise(u, s = sum(y), .by = x)$s",
        "data.table::setorder(data.table::as.data.table(u), -x)$y",
        "data.table::as.data.table(u)[, sum(y), keyby = x]$V1", "merge(u, u, 'x')$y.x |> sort()",
    ],
)  # fmt: skip
def test_nan_is_a_value_of_its_own(code):
    assert_as_in_r(UNDEFINED + code, ("dplyr",))


@pytest.mark.parametrize(
    "code",
    [
        f"{RESIDUALS} boxplot.stats(r)",
        f"{RESIDUALS} r[3] <- NA; list(fivenum(r), boxplot(r, plot = FALSE)$out)",
        f"{RESIDUALS} boxplot(r ~ I(cars$speed > 10), plot = FALSE)$out",
        "data.frame(table(g = c(1, NA, 1), useNA = 'ifany'))",
        "boxplot(1:3, plot = FALSE)$names",
        "dim(tidyr::drop_na(airquality, dplyr::any_of('no')))",
        "dim(tidyr::gather(airquality, k, v, dplyr::any_of('no')))",
        "dim(dplyr::distinct(airquality, dplyr::across(dplyr::any_of('no'))))",
        "data.frame(as.table(matrix(1:4, 2)))",
        "names(dimnames(tapply(mtcars$mpg, mtcars[c('am', 'vs')], mean)))",
        "g <- function(b) missing(b); f <- function(a) g(a); h <- function(a = 1) g(a); "
        "c(f(), f(1), h(), h(2))",
        "k <- data.table(w = c(TRUE, FALSE, TRUE), z = 1:3); w <- !k$w; c(k[w]$z, k[(w)]$z)",
        "unclass(summary(table(mtcars$cyl, mtcars$gear, mtcars$am)))[1:6]",
        *(f"{DAYS} s <- {call}; list(format(index(s)), as.numeric(s))"
          for call in ("rev(z)", "scale(z)", "scale(z, scale = FALSE)", "subset(z, z > 1)")),
    ],
)  # fmt: skip
def test_results_keep_what_r_keeps(code):
    assert_as_in_r(code, ("data.table", "zoo"))


@pytest.mark.parametrize(
    "table",
    [
        "table(mtcars$am)", "table(mtcars$am, mtcars$vs)", "Titanic", "UCBAdmissions",
        *(f"as.table(matrix(c({cells}), 2))" for cells in ("10, 9, 9, 10", "0, 0, 1, 2")),
    ],
)  # fmt: skip
def test_a_table_is_summarised_by_its_size_and_a_test(table):
    assert_prints_as_in_r(f"summary({table})")


@pytest.mark.parametrize(
    "code",
    [
        "k$n[2] <- 5", "k$n[1] <- 5", "k$n[which(k$a == 2)] <- 5", "k[['n']][1:2] <- 'a'",
        "for (i in 1:2) k$n[i] <- i", "for (i in 1:4) k$n[i] <- i", "k$n[k$a == 2] <- 5",
        "k$n[4] <- 5", "k$n[1] <- NA", "for (i in c(2, 4)) k$n[i] <- i",
        "l <- list(k = k); for (i in 1:4) l$k$n[i] <- i; k <- l$k",
        "l <- list(k); l[[1]]$n[2] <- 1; k <- l[[1]]",
        "k <- (function() { for (i in 1:4) k$n[i] <- i; k })()",
    ],
)  # fmt: skip
def test_a_note_says_just_when_r_recycles_a_new_column(code):
    script = f"k <- data.frame(a = 1:4); {code}"
    differs = (
        value_of(f"{script}; is.na(k$n)").values.tolist() != R(f"{script}; is.na(k$n)")["values"]
    )
    assert printed(script).startswith("Note: R gives these values again") == differs
    assert printed(script).count("\n") == 0


@pytest.mark.parametrize(
    "call",
    [
        "pt(-1e5, 300", "pchisq(5000, 3, lower.tail = FALSE", "pbinom(0, 5000, 0.5",
        "ppois(900, 1, lower.tail = FALSE", "pnorm(-100", "pexp(0", "punif(1, lower.tail = FALSE",
        "pbinom(9, 9, 0.5, lower.tail = FALSE", "ppois(-1, 2", "pt(-Inf, 3", "pt(1, 3",
    ],
)  # fmt: skip
def test_a_note_says_just_when_a_log_probability_underflows(call):
    code = f"is.finite({call}, log.p = TRUE))"
    differs = value_of(code).values.tolist() != R(code)["values"]
    assert ("R gives a finite log probability" in printed(code)) == differs


def test_prais_summarises_the_residuals_of_the_rows_as_they_were():
    fit = "prais::prais_winsten(dist ~ speed, data.frame(t = 1:50, cars), index = 't')"
    theirs = R(f"capture.output(summary({fit}))")["values"]
    quartiles = theirs[theirs.index("Residuals:") + 2]
    assert quartiles in printed(f"summary({fit})").splitlines()


@pytest.mark.parametrize(
    ("code", "note", "is_noted"),
    [
        ("stargazer(glm(dist ~ speed, data = cars), type = 'text')", "a log likelihood", True),
        ("stargazer(glm(dist ~ speed, poisson, cars), type = 'text')", "a log likelihood", False),
        ("margins::margins(lm(mpg ~ wt + w, transform(mtcars, w = 2 * wt)))", "an effect", True),
        ("set.seed(1); mvrnorm(1, 1:3, diag(3) + 1)", "other draws", True),
        ("set.seed(1); mvrnorm(1, 1:3, diag(3))", "other draws", False),
        ("margins::margins(lm(mpg ~ wt + hp, mtcars))", "an effect", False),
    ],
)
def test_r_s_plain_mistakes_get_a_note(code, note, is_noted):
    assert (f"R gives {note}" in printed(code)) == is_noted


@pytest.mark.parametrize(
    "call",
    [
        "sapply(c(a = 1, b = NA, 3), function(x) x > 1)", "sapply(c(a = 1L, b = 2L), identity)",
        "sapply(1:3, function(i) if (i > 1) i else TRUE)", "sapply(0:1, function(x) is.nan(0/x))",
        "is.nan(sapply(c(0, NA), function(x) 0/x))", "sapply(matrix(1:4, 2), sqrt)",
        "sapply(table(c('u', 'v', 'v')), function(n) n / 3)", "sapply(1:2, function(i) c(k = i))",
        "mapply(function(a, b, p) a^p + b, b = 1:4, c(x = 1, y = 2), MoreArgs = list(p = 2))",
        "lapply(c(a = 2.5), round)", "vapply(c(a = 1, b = 2), function(x) x > 1, NA)",
        "purrr::map_dbl(c(a = 1L, b = 2L), function(i) i > 1)", "purrr::map_int(1:2, ~ .x + 1)",
        "purrr::pmap_dbl(list(b = 1:2, a = 5), function(a, b) a - b)",
        "purrr::map2_dbl(1:2, 3, ~ .x / .y)", "{ set.seed(1); replicate(4, runif(1) > 0.5) }",
        "sapply(lapply(1:2, function(i) function() i), function(f) f())",
    ],
)  # fmt: skip
def test_a_function_applied_to_single_numbers(call):
    assert_as_in_r(f"r <- {call}; list(r, typeof(r))")


@pytest.mark.parametrize(
    ("code", "note"),
    [
        ("k$score[k$a > 2] <- 0", "`score` the values of `score_raw` in the other rows"),
        ("k$t[k$a > 2] <- as.Date('2020-01-01')", "days since 1970"),
    ],
)
def test_a_note_says_where_r_starts_a_new_column_otherwise(code, note):
    assert f"R gives {note}" in printed(f"k <- data.frame(a = 1:4, score_raw = 5:8); {code}")


RATIOS = "r <- c(1, 0, 4, NA, 1) / c(2, 0, 2, 1, 0); "


@pytest.mark.parametrize(
    "code",
    [
        "factor(mtcars$mpg[1:6] > 21, levels = 0:1, labels = c('no', 'yes'))",
        "list(factor(c(TRUE, NA, FALSE), levels = 1:0), factor(0:2, levels = c(TRUE, FALSE)))",
        f"{RATIOS} list(r == 'NaN', 'Inf' != r, r %in% c('NaN', '2'))",
        f"{RATIOS} matrix(r[-1], 2) == 'NaN'",
        f"{RATIOS} apply(data.frame(g = 'a', r), 2, function(v) sum(is.na(v)))",
        "f <- addNA(factor(c('a', NA))); levels(f)[is.na(levels(f))] <- 'none'; f",
        "f <- addNA(factor(c('a', NA))); levels(f)[1] <- 'b'; c(is.na(levels(f)), as.integer(f))",
        "is.na(names(table(c('a', NA), useNA = 'ifany')))",
        "class(suppressWarnings(min(as.Date('2020-01-01')[NA], na.rm = TRUE)))",
        *(f"forcats::fct_reorder(factor(c('c', 'b'), letters[1:3]), 1:2, .desc = {flag})"
          for flag in "TF"),
        "resid(lm(dist ~ speed, cars[c(1, 3, 3, 5, 9, 3), ], subset = dist > 2))",
        "r <- resid(lm(mpg ~ wt, mtcars)); cooks.distance(lm(r[-1] ~ r[-32]))",
        "r <- resid(lm(Ozone ~ Wind, airquality)); fitted(lm(r[-1] ~ r[-116]))",
        "broom::tidy(car::leveneTest(mpg ~ factor(cyl), mtcars))",
        "lapply(broom::tidy(oneway.test(mpg ~ cyl, mtcars)), unname)",
        "lapply(broom::tidy(var.test(mpg ~ am, mtcars)), unname)",
        "lapply(broom::tidy(lmtest::resettest(lm(mpg ~ wt, mtcars))), unname)",
        "lmtest::gqtest(lm(mpg ~ wt, mtcars))$statistic",
        "is.na(levels(factor(c('NA', 'EU'))))",
    ],
)  # fmt: skip
def test_untidy_preparations(code):
    assert_as_in_r(code)


OZONE = "m <- lm(Ozone ~ Wind, airquality); keep <- abs(resid(m)) < 30; "


@pytest.mark.parametrize(
    ("code", "note", "is_noted"),
    [
        (f"{OZONE} update(m, subset = cooks.distance(m) < 0.03)", "a result for other rows", True),
        (f"{OZONE} lm(Ozone ~ Wind, airquality, keep)", "a result for other rows", True),
        (f"{OZONE} t.test(Wind ~ I(Day > 9), airquality, subset = keep)", "a result for", True),
        (f"{OZONE} update(m, subset = Day > 2)", "", False),
        (f"{OZONE} update(m, subset = -(1:3))", "", False),
        ("m <- lm(dist ~ speed, cars); update(m, subset = abs(resid(m)) < 20)", "", False),
        ("lm(am ~ wt, mtcars, family = binomial)", "least squares", True),
        ("am ~ wt, data = mtcars, family = logit", "", False),
        ("recode(1:3, `1` = 10)", "NA for the values", True),
        ("recode(1:3, `1` = 10L)", "", False),
        ("as.Date(c('2020-01-05', '2020/01/06'))", "NA for the dates", True),
        ("as.Date(c('2020-01-05', 'n/a'))", "", False),
        ("rbind(data.frame(f = factor(0:1)), data.frame(f = 2))", "NA for", True),
        ("rbind(data.frame(f = factor(0:1)), data.frame(f = 1))", "", False),
        ("rbind(data.frame(f = factor(0:1)), data.frame(f = '2'))", "", False),
    ],
)
def test_a_note_says_where_r_takes_the_line_otherwise(code, note, is_noted):
    assert (f"R gives {note}" in printed(code)) == is_noted
