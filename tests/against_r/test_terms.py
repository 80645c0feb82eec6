"""A formula's terms are R's expressions: with any pure function, and the script's own."""

import numpy as np
import pytest
from answers import R, d, same
from r_values import assert_as_in_r, value_of

import nbreg

TERMS = [
    "tanh(x) + rank(z)",
    "pnorm(x) + atan2(x, z) + signif(z, 2)",
    "ifelse(x > 0, factor(g), 0)",
    "ave(x, g) + I(x - ave(x, g))",
    "cumsum(x) + seq_along(x) + rev(z)",
    "c(NA, diff(x))",
    "I(x/x[1]) + replace(z, which(z < 0), 0)",
    "cut(x, quantile(x), include.lowest = TRUE)",
    "paste(g, x > 0)",
    "sapply(x, function(v) max(v, 0)) + z",
    "scale(cbind(x, z))",
    "as.integer(x) + nchar(as.character(round(z, 1)))",
]
# Each defines functions, and gives a right-hand side in x and z.
OWN = [
    ("sq <- function(v) v^2", "x + sq(x) + z"),
    ("k <- 3; p <- function(v, j = 1) j * v^k", "x + p(x, 2) * z"),
    ("a <- function(v) v^2; b <- function(v) a(v) + exp(v)", "b(x) + tanh(a(z))"),
    ("power <- function(k) function(v) v^k; cube <- power(3)", "cube(x) + z"),
    ("settings <- list(k = 2); f <- function(v, s) v^s$k", "f(x, settings) + z"),
    ("log <- function(v) v^2", "log(x) + z"),
    ("f <- function(v) {o <- v; for (i in seq_along(v)) o[i] <- max(v[i], 0.123); o}", "f(x) + z"),
    ("f <- function(v, k) if (k == 0) 1 else v * f(v, k - 1)", "f(x, 3) + z"),
    ("NULL", "pnorm(x) + (function(v) v^3)(z)"),
]
NEW = "data.frame(x = c(-0.5, 2), z = c(1, 0.3))"


@pytest.mark.parametrize("terms", TERMS)
def test_python_and_scripts_fit_what_r_does(terms):
    answer = R(f"coef(lm(y ~ {terms}, d))")
    same(nbreg.lm(f"y ~ {terms}", d).coef, answer)
    same(value_of(f"coef(lm(y ~ {terms}, d))").values, answer)


@pytest.mark.parametrize(("functions", "terms"), OWN)
@pytest.mark.parametrize("data", [", d", ""])
def test_predictions_and_slopes_go_through_a_scripts_function(functions, terms, data):
    vectors = "" if data else "x <- d$x; y <- d$y; z <- d$z;"
    fit = f"{functions}; {vectors} m <- lm(y ~ {terms}{data})"
    assert_as_in_r(f"{fit}; unname(predict(m, {NEW}))")
    moved = "predict(m, transform(d, x = x + 1e-5)) - predict(m, transform(d, x = x - 1e-5))"
    slopes = nbreg.margins(value_of(f"{fit}; m"))["estimate"]
    assert list(slopes.index) == ["x", "z"]
    same([slopes["x"]], R(f"{fit}; mean({moved}) / 2e-5"), rtol=1e-6)


@pytest.mark.parametrize(
    "code",
    [
        "set.seed(1); c(coef(lm(y ~ sample(x), d)), runif(1))",
        "set.seed(1); f <- function(v) v + rnorm(length(v)); c(coef(lm(y ~ f(x), d)), runif(1))",
        "n <- 0; counted <- function(v) {n <<- n + 1; v}; m <- lm(y ~ counted(x), d); n",
        "x <- d$x; y <- d$y; c(coef(lm(head(y, 20) ~ head(x, 20))), coef(lm(y[-1] ~ diff(x))))",
        "y <- ts(d$y, start = 1990); coef(lm(y ~ time(y)))",
        "u <- function(v) v^2; coef(lm(y ~ u(x) + log(u), d))",
        "coef(lm(c(1, 2, 4, 3) ~ c(2, 3, 5, 9)))",
        "f <- function(v) factor(v); unname(predict(lm(y ~ f(g), d), d[3, ]))",
        "unname(predict(lm(y ~ rank(x), d), d[1:5, ]))",
    ],
)
def test_what_is_no_function_of_the_row_runs_once_as_in_r(code):
    assert_as_in_r(code)


@pytest.mark.parametrize(
    "body",
    ["(v - mean(v)) / sd(v)", "v / max(v)", "scale(v)", "poly(v, 2)", "v - quantile(v, 0.2)"],
)
def test_a_function_keeps_its_training_values(body):
    fit = value_of(f"f <- function(v) {body}; lm(y ~ f(x) + f(z), d)")
    np.testing.assert_allclose(fit.predict(d.head(3)), fit.fitted.head(3))
    written = " + ".join(f"I({body.replace('v', name)})" for name in "xz")
    same_model = nbreg.margins(nbreg.lm(f"y ~ {written}", d))["estimate"]
    np.testing.assert_allclose(nbreg.margins(fit)["estimate"], same_model, rtol=1e-6)


def test_a_term_that_depends_on_other_rows_has_its_own_effect():
    fit = nbreg.lm("y ~ x + ave(x, g) + rank(z)", d)
    effects = nbreg.margins(fit)["estimate"]
    assert effects.to_dict() == pytest.approx(fit.coef.iloc[1:].to_dict())


def test_a_jump_inside_a_function_is_no_slope():
    at = d["x"].iloc[0]
    fit = value_of(f"f <- function(v) v * (v > {at}); lm(y ~ x + f(x), d)")
    expected = fit.coef["x"] + fit.coef["f(x)"] * (d["x"] > at).mean()
    assert nbreg.margins(fit).loc["x", "estimate"] == pytest.approx(expected, rel=1e-6)


def test_a_fit_keeps_the_function_as_it_was():
    fit = value_of("k <- 2; f <- function(v) v^k; m <- lm(y ~ f(x), d); k <- 3; f <- sqrt; m")
    assert fit.predict({"x": [3]}).item() == pytest.approx(fit.coef @ [1, 9])
    assert fit.update(". ~ . + f(z)").coef.tolist() == pytest.approx(
        nbreg.lm("y ~ I(x^2) + I(z^2)", d).coef.tolist()
    )


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("rnorm(length(x))", "only computes"),
        ("print(x)", "only computes"),
        ("plot(x)", "only computes"),
        ("I(explore(y ~ x))", "only computes"),
        ("sapply(x, function(v) k <<- v)", "only computes"),
        ("I(for (i in x) i)", "loop"),
        ("I(x * c(1, 2))", "2 and 120 values"),
        ("tanh(pmax(x, 1:3))", "3 and 120 values"),
        ("I(xm - var(xm))", "na.rm"),
        ("time", "no column `time`"),
        ("list(x)", "this is a list"),
        ("cbind(g, g)", "matrix of text"),
    ],
)
def test_a_formula_keeps_its_guards(term, message):
    with pytest.raises(nbreg.NbregError, match=message):
        nbreg.lm(f"y ~ {term}", d)


@pytest.mark.parametrize("term", ["lead(union)", "shift(union)"])
def test_a_formula_shifts_no_value_into_another_unit(term):
    with pytest.raises(nbreg.NbregError, match="one unit into the next"):
        nbreg.lm(f"lwage ~ {term}", nbreg.dataset("wagepan"))
