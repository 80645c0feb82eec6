"""The quick paths of compiled code agree with the general ones."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbreg.r.session import ScriptSession
from nbreg.runtime.library import LIBRARY
from nbreg.runtime.operators import BINARY

INTEGERS = ["0L", "1L", "(-7L)", "3L", "2147483647L", "46341L", "TRUE", "FALSE", "NA"]
DOUBLES = ["0", "2.5", "(-2.5)", "0.1", "1e308", "NaN", "Inf", "(-Inf)"]
SCALARS = st.sampled_from(INTEGERS + DOUBLES)


def described(code):
    """Its first value, whether that is NaN and not NA, the next uniform, and its type."""
    session = ScriptSession()
    session.run(f"set.seed(1); v <- ({code}); kind <- typeof(v); nan <- is.nan(v); u <- runif(1)")
    values = (float(session[name].data.ravel()[0]) for name in ("v", "nan", "u"))
    return [f"{value + 0.0:.14g}" for value in values] + session["kind"].levels


@settings(max_examples=600)
@given(SCALARS, st.sampled_from(sorted(BINARY)), SCALARS)
def test_scalars_compute_as_vectors_do(left, operator, right):
    as_vectors = described(f"c(a = {left}, b = {left}) {operator} {right}")
    assert described(f"{left} {operator} {right}") == as_vectors
    assert described(f"c({left}, {left}) {operator} {right}") == as_vectors


@given(st.sampled_from("-+!"), SCALARS)
def test_a_sign_on_a_scalar(operator, operand):
    assert described(operator + operand) == described(f"{operator}c(a = {operand})")


ALONE = [
    "3",
    "1",
    "2L",
    "0.5",
    "c(0.1, 0.2, 0.3)",
    "c(1, NA)",
    "numeric(0)",
    "1:3",
    "200",
    "1:3 > 1",
    "c(a = -1, b = 4, c = NaN)",
    "c(3, -Inf, 1, 2)",
]
SEVERAL = ["1, 2, 3", "4, -1, 0.5", "2, 1, 0", "2, 3, 1", "2, NA", "2.7", "3", "200", "1:3", "1"]
PAIRS = [
    *("rnorm(9), runif(9)", "c(1, 2), c(2, 4)", "c(1, 1), c(2, 4)", "c(1, NA, 2), c(1, 2, 4)"),
    *("1:3, c(1, 5, 2)", "1, 2", "c(1, Inf), c(1, 2)", "rnorm(300, 1e6), rnorm(300)"),
]
FITS = ["lm(mpg ~ wt + hp, mtcars)", "glm(am ~ wt, binomial, mtcars)", "list(coefficients = 2)"]
BY_ROW = [
    *("2, c(1, 5)", "2, 1, c(1, 5)", "2, c(1, 5), c(2, 3)", "4, c(1, 5)", "2, c(1, NA)"),
    *("1, c(1, 5)", "2, sd = c(0, 1)", "2, c(Inf, 1)", "2.5, c(1, 5)"),
    *("2, 1:2", "2, c(a = 1, b = 2)"),
]  # fmt: skip
ARGUMENTS = {
    "rnorm": [*SEVERAL, "sd = 2, 3", "mean = 1, n = 2", "3, 4, mean = 2", *BY_ROW],
    "runif": [*SEVERAL, "max = 2, 3"],
    "rbinom": ["50, 1, 0.5", "9, 40, 0.9", "9, prob = 0.4, 900", "9, 1e6, 1e-5", "2, 3, 1"]
    + [f"2, {size}, c(0.3, {other})" for size in (1, 900, 0) for other in (0.99, 1, -1, "NA")],
    "rpois": ["9, 0.5", "9, lambda = 30", "2, 0", "3L, 4L", "200, 10", "2, 3e9"],
    "sample": [
        *("5:9, 3", "size = 9, c(0.5, 2), TRUE", "1:3 > 1, 2", "7, 2", "1:5000, 2", "1:3, 0"),
        *("0:1, 9, prob = c(0.9, 0.1), replace = T", "1:3, 2.5, FALSE, c(1, 2, 3)"),
        *("9", "9, replace = TRUE", "2.5", "1", "c(0.5, 2, 7)", "4L, 9, TRUE, c(1, 2, 3, 4)"),
    ],
    "rexp": ["3", "2, 0.5", "rate = 4L, 1", "2, 0", "2, NA"],
    "coef": FITS,
    "coefficients": FITS,
    "pnorm": [*ALONE, "-9, lower.tail = F", "1, 1", "NaN", "2, lower.tail = 0"],
    "pt": ["-2, 5", "df = 3L, 1.5", "2, 4, lower.tail = FALSE", "1, -1", "1, Inf", "1, 3, FALSE"],
    "qt": ["0.975, 28", "0.01, df = 2L", "0.5, 3", "1, 3", "2, 3", "0.9, 0", "0.9, Inf"],
    "cov": PAIRS,
    "cor": PAIRS,
    "rep": ["0.5, 3", "times = 2L, 1", "1L, 2", "1, 0", "1, 2.5", "NaN, 2"],
    "c": [*ALONE, "1, 2.5", "1, 2L", "c(1, 2), c(3, NaN)", "c(1, 2), TRUE", "2, c(1, 3), 4"],
    "crossprod": ["c(1, 2), c(3, 4)", "c(1, NA), c(1, 2)", "1:2, c(3, 4)"],
}  # fmt: skip


@pytest.mark.parametrize("name", sorted(LIBRARY.loaded().shortcuts))
def test_a_shortcut_agrees_with_its_function(name):
    for given_ in ARGUMENTS.get(name, ALONE):
        for form in ("c({}, FALSE)", "x <- {}; sum(x * seq_along(x))"):
            ours, general = (
                "{" + form.format(f"{each}({given_})") + "}" for each in (name, f"base::{name}")
            )
            assert described(ours) == described(general)


@pytest.mark.parametrize("ends", ["1, 3", "0L, 2", "1.5, 4", "2, 2", "3, 1", "1, 2.5"])
def test_a_range_of_scalars_is_that_of_the_function(ends):
    assert described("rev({}:{})".format(*ends.split(","))) == described(f"rev(`:`({ends}))")


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("2147483647L + 1L", 2**31),
        ("(c(50000L, 2L) * 50000L)[1] * 50000L * 50000L * 50000L", 50000.0**5),
        ("k <- 1L; for (i in 1:25) k <- k * i; k", 1.5511210043330986e25),
        ("k <- c(1L, 1L); for (i in 1:25) k <- k * i; k[1]", 1.5511210043330986e25),
        ("sum(c(2147483647L, 1L))", 2**31),
    ],
)
def test_integers_that_overflow_become_doubles(code, value):
    found = ScriptSession().value(code)
    assert type(found) is float
    assert found == pytest.approx(value, rel=1e-15)


@pytest.mark.parametrize(
    "sharing",
    [
        "y <- x",
        "y <- x[]",
        "y <- x[TRUE]",
        "y <- (function() x)()",
        "y <- list(x)[[1]]",
        "y <- I(x)",
        "y <- x[{y <- x; 1:3}]",
        "M <- matrix(0, 3, 2); M[1, 1] <- 1; y <- M[, 1]; M[2, 1] <- 5",
    ],
)
def test_filling_in_place_changes_no_other_variable(sharing):
    code = f"x <- numeric(3); x[1] <- 1; {sharing}; x[2] <- 2; x[3] <- 3; c(x, y)"
    assert ScriptSession().value(code).tolist() == [1, 2, 3, 1, 0, 0]


def test_an_overflow_is_noted_only_where_r_has_one():
    def notes(code):
        return repr(ScriptSession({"long": np.array([2**40, 1])}).run(f"v <- {code}"))

    assert "R gives NA" in notes("c(50000L, 1L) * 50000L")
    assert notes("long * 2L") == notes("50000L * 50000") == "[]"


def test_a_long_sum_needs_no_deep_stack():
    assert ScriptSession().value(" + ".join(["1"] * 10_000)) == 10_000


def test_a_fit_from_python_loads_only_the_functions_that_it_needs():
    code = """
import sys, nbreg
nbreg.lm("log(mpg) ~ I(wt^2) + factor(cyl) + poly(hp, 2)", nbreg.dataset("mtcars"))
print([name for name in sys.modules if "graphics" in name or "packages" in name])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize(
    "mean",
    [
        "mean(x)",
        "mean(c(x, NA), na.rm = TRUE)",
        "mean(rep(x, 100))",
        "colMeans(cbind(x, x))",
        "rowMeans(rbind(x, x))",
        "ave(x, c(1, 1, 1))",
        "0.1 + scale(x, scale = FALSE)",
        "Between(pdata.frame(data.frame(i = 1, t = 1:3, x))$x)",
        "0.1 + model.matrix(~ 0 + I(x - mean(x)))",
    ],
)
def test_the_mean_of_a_constant_is_that_constant(mean):
    assert ScriptSession().value(f"x <- rep(0.1, 3); all({mean} == 0.1)")


def test_a_variable_called_x_is_not_taken_for_an_argument_that_no_one_typed():
    code = "x <- mtcars; nrow(do.call(as.data.frame, list(diag(4))))"
    assert ScriptSession().value(code) == 4
