"""What a value carries from one step to the next: types of keys, groups, times and options."""

import pandas as pd
import pytest
from r_values import assert_as_in_r, printed, value_of

from nbreg import NbregError
from nbreg.r.session import ScriptSession

KEYS = (
    "f <- data.frame(k = factor(c('lo', 'hi', 'mid'), c('lo', 'mid', 'hi')), x = 1:3);"
    " w <- data.frame(k = c('hi', 'lo', 'new'), y = 4:6);"
    " n <- data.frame(k = c(10, 8, 9), x = 1:3); s <- data.frame(k = c('8', '9', '10'), y = 4:6); "
)
SERIES = "x <- xts(cbind(a = 1:3, b = 4:6), as.Date('2020-01-03') + c(0, 3, 4)); "
QUARTERS = "q <- ts(c(1, 3, 2, 5, 4, 7), start = 2000, frequency = 4); z <- as.zoo(q); "
GROUPED = "G <- group_by(swiss[1:9, 1:2], g = 1:9 %% 2); "


@pytest.mark.parametrize(
    "code",
    [
        *("merge(f, w)", "merge(w, f)", "merge(f, w, all = TRUE)", "merge(f, w, all.x = TRUE)"),
        *(
            "merge(f, f, all = TRUE)",
            "merge(f, w, all.y = TRUE)",
            "merge(f[-3, ], w, all.x = TRUE)",
        ),
        *("merge(n, s)", "merge(s, n)", "merge(f, transform(w, k = factor(k)))"),
        *("left_join(f, w, 'k')", "inner_join(f, transform(w, k = factor(k)), 'k')"),
        "t <- data.frame(t = as.Date('2020-01-01')); class(merge(t, list(t = '2020-01-01'))$t)",
        "format(rbind(data.frame(t = as.Date('2020-01-01')), list(t = '2021-01-01'))$t + 1)",
        "v <- 'y'; count(w, .data[[v]], .data$k)",
        "sapply(w, as.factor)",
        f"{GROUPED} summarise(tibble::rownames_to_column(G), n = n())",
        f"{GROUPED} m <- lm(Fertility ~ Agriculture, G); summarise(broom::augment(m, G), n = n())",
        f"{GROUPED} resid(lm(Fertility ~ 1, G))",
        "summarise(as_tibble(n), m = mean(k))[, 1]",
        "data.table::copy(n)[2]",
        "t <- data.table::as.data.table(f); as.list(merge(t, t, by = 'k'))",
        "t <- data.table::as.data.table(n); as.list(merge(t, t, by = c('k', 'x')))",
    ],
)
def test_frames(code):
    assert_as_in_r(KEYS + code, ("dplyr",))


@pytest.mark.parametrize("step", ["group_by(d, g)", "augment(lm(x ~ g, d), d)"])
def test_a_named_index_stays_a_column(step):
    d = pd.DataFrame({"g": [1, 1, 2], "x": [1, 2, 4]}, pd.Index([2001, 2005, 2003], name="year"))
    assert list(ScriptSession({"d": d}).value(f"{step}$year")) == [2001, 2005, 2003]


def test_the_penalty_on_scientific_notation_reaches_text():
    assert_as_in_r(
        "old <- options(scipen = 999); a <- c(paste(1.234e-5), substr(2e5, 1, 2), toString(1e15));"
        " options(scipen = -5); b <- paste(12); options(old); c(a, b, paste(2e5))"
    )


@pytest.mark.parametrize(
    "code",
    [
        "c(format(as.Date(time(q))), format(as.Date(ts(1:2, start = 1990))))",
        "c(frequency(z), as.numeric(coef(dynlm(z ~ trend(z)))))",
        "coredata(cumsum(x))",
        "c(as.numeric(cumprod(z)), as.numeric(time(cummax(z))))",
        "c(names(x), names(merge(x$a, lag(x$a))))",
        "y <- rbind(x[3], x[1]); cbind(coredata(y), t = as.numeric(index(y)))",
        "as.numeric(c(z[4:5], z[1:2]))",
        "tsp(as.ts(x))",
        "tsp(as.ts(xts(1:3, as.Date(c('2020-01-01', '2020-02-01', '2020-03-01')))))",
        "x[2, 'a'] <- 0; x[, 'b'] <- 9; coredata(x)",
        "format(index(as.xts(data.frame(a = 1:2, row.names = c('2020-02-01', '2020-01-01')))))",
    ],
)
def test_series(code):
    assert_as_in_r(SERIES + QUARTERS + code, ("xts", "dynlm"))


@pytest.mark.parametrize(
    "call",
    [
        "cor(rnorm(9), runif(9))",
        "cov(sample(9), rexp(9))",
        "rnorm(2, sd = runif(1), mean = rexp(1))",
        "sample(size = sample(2:4, 1), x = rnorm(9))",
        "c(tapply(rnorm(9), sample(2, 9, TRUE), mean))",
        "replace(rnorm(4), 2, runif(1))",
        "setNames(rnorm(2), sample(letters, 2))",
    ],
)
def test_arguments_draw_in_the_order_of_r(call):
    assert_as_in_r(f"set.seed(1); {call}")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (SERIES + "sapply(x, mean)", r"apply\(x, 2, f\)"),
        (SERIES + "x['2020-01-03'] <- 0", "no rows by date"),
        (SERIES + "c(x, 1)", "coredata"),
        ("a <- data.table(id = 1:2, x = 1); setkey(a, id); merge(a, a)", "setkey"),
        ("k <- 1:3; f <- function() { k <- 7:9; k[2] <<- 0 }; f()", "Rename this one"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(NbregError, match=message):
        value_of(code)


def test_numbers_in_a_logical_column_of_a_data_table():
    text = printed("z <- data.table(a = 1:3); z[, k := NA]; z[a > 1, k := 5]; z$k")
    assert "R gives TRUE and FALSE" in text
    assert "NA  5  5" in text
