"""A fit among variables, functions and rows that have changed since, and their kin."""

import numpy as np
import pytest
from answers import R, d, numbers
from r_values import assert_as_in_r, value_of

from nbreg.r.session import ScriptSession

NEW = "data.frame(x = c(1, 2, 4), z = c(3, 1, 2))"


def said(code):
    return " ".join(str(output.thing) for output in ScriptSession({"d": d}).run(code))


@pytest.mark.parametrize(
    "code",
    [
        f"f <- function(x) x - sum(x) / length(x); predict(lm(y ~ f(x), d), {NEW})",
        f"f <- function(a, b) a - cov(a, b) / var(b) * b; predict(lm(y ~ f(x, z), d), {NEW})",
        "f <- function(deg) lm(y ~ I(u^deg), d); m <- f(2); deg <- 3; coef(update(m, . ~ . + z))",
        "f <- function(deg) lm(y ~ I(u^deg), d); m <- f(2); deg <- 3; coef(update(m))",
        "f <- function(deg) lm(y ~ I(u^deg), d); deg <- 3;"
        " coef(update(update(f(2), ~ . + z), ~ . + x))",
        "f <- function(deg) {m <- lm(y ~ I(u^deg), d); deg <- 3; update(m, . ~ . + z)}; coef(f(2))",
        "f <- function(a, b) lm(a ~ b); a <- d$z; b <- d$u; coef(update(f(d$y, d$x), . ~ . - 1))",
        "f <- function() {tr <- function(x) x^2; lm(y ~ tr(u), d)}; tr <- log;"
        " coef(update(f(), . ~ . + z))",
        "deg <- 2; m <- lm(y ~ I(u^deg), d); f <- function(deg) update(m, . ~ . + z); coef(f(3))",
        "f <- function(d) lm(d$y ~ d$x); coef(update(f(d[1:30, ]), . ~ . - 1))",
        "f <- function(deg) lm(y ~ I(u^deg), d); deg <- 3; coef(lm(formula(f(2)), d))",
        "n <- 0; f <- function() {n <<- n + 1; 1}; l <- list(1:2); l[[f()]][2] <- 0; n",
        "f <- function(deg) estimatr::lm_robust(y ~ I(u^deg), d); deg <- 3;"
        " coef(update(f(2), . ~ . + z))",
        "coef(lm(y[-1] ~ y[-nrow(d)], d))",
        "coef(lm(log(u[z > 0]) ~ x[z > 0], d, weights = u[z > 0]))",
        "coef(lm(tail(y, -1) ~ head(x, -1), d))",
        "e <- resid(lm(y ~ x, d)); n <- nrow(d); coef(lm(e[-1] ~ e[-n] + x[-1], d))",
        "a <- c(1, 3, 2, 6); b <- 1:4; coef(lm(a ~ b, d))",
        "l <- list(); l$a$b$c <- 1; l$a$d[2] <- 3; l",
        "l <- list(); for (k in c('a', 'b')) for (i in 1:2) l[[k]][i] <- i; l",
        "l <- list(); l[['a']]$b <- 2; l[['a']][['c']] <- 3; l",
        "d[['new']][d$x > 0] <- 1; d$new",
    ],
)
def test_as_in_r(code):
    assert_as_in_r(code)


@pytest.mark.parametrize(
    ("start", "change", "question"),
    [
        ("deg <- 2; m <- lm(y ~ I(x^deg), d)", "deg <- 3", f"predict(m, {NEW})"),
        ("f <- function(x) x^2; m <- lm(y ~ f(x), d)", "f <- function(x) x", f"predict(m, {NEW})"),
        (
            "deg <- 2; f <- function(x) x^deg; m <- lm(y ~ f(x), d)",
            "deg <- 3",
            f"predict(m, {NEW})",
        ),
        ("pows <- 2:3; m <- lm(y ~ I(x^pows[1]), d)", "pows <- 3:4", f"predict(m, {NEW})"),
        ("o <- d; m <- lm(y ~ x, o)", "o <- o[order(o$z), ]", "sandwich::vcovCL(m, ~count)"),
    ],
)
def test_a_change_that_misleads_r_is_noted(start, change, question):
    before = numbers(R(f"as.vector(local({{{start}; {question}}}))"))
    after = numbers(R(f"{start}; {change}; as.vector({question})"))
    assert not np.allclose(before, after)
    np.testing.assert_allclose(value_of(f"{start}; {change}; {question}").floats.ravel(), before)
    assert "R gives" in said(f"{start}; {change}; {question}")
    assert "R gives" not in said(f"{start}; {start}; {question}")


@pytest.mark.parametrize(
    ("code", "is_noted"),
    [
        (f"f <- function(deg) lm(y ~ I(x^deg), d); deg <- 3; predict(f(2), {NEW})", False),
        (f"deg <- 2; m <- lm(y ~ I(x^deg), d); f <- function(deg) predict(m, {NEW}); f(3)", False),
        ("avg_slopes(lm(y ~ I(x - mean(x)), d))", True),
        ("avg_slopes(lm(y ~ poly(x, 2) + scale(z) + I(u / sd(u)), d))", False),
        ("deg <- 2; m <- lm(y ~ I(x^deg), d); deg <- 3; avg_slopes(m)", True),
        ("deg <- 2; f <- function(x) x^deg; avg_slopes(lm(y ~ f(x) + I(z^deg), d))", False),
        (f"predict(lm(y ~ I(x - x[1]), d), {NEW})", True),
        (f"deg <- 2; m <- lm(y ~ poly(x, deg), d); deg <- 3; predict(m, {NEW})", False),
        ("c('10', '9') > 9", True),
        ("'01' == 1:3", True),
        ("c(c('3', NA, '5') > 4, '10' == 10, 2 %in% c('01', '2'), Inf > '1')", False),
    ],
)
def test_notes_come_only_where_r_differs(code, is_noted):
    assert ("R gives" in said(code)) == is_noted
