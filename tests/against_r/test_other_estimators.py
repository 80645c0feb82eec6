"""Ridge regression, M-estimates and non-linear least squares."""

import numpy as np
import pytest
from answers import R, same
from r_values import assert_as_in_r, assert_prints_as_in_r, printed, value_of
from test_r_plots import marks, scene_of

from nbreg import NbregError
from nbreg.estimate.ridge import ridge

PACKAGES = ("MASS", "broom")
RIDGES = [
    "lm.ridge(mpg ~ wt + hp + factor(cyl), mtcars, lambda = c(0, 0.5, 10))",
    "lm.ridge(mpg ~ ., mtcars, hp > 70, lambda = 3)",
    "lm.ridge(mpg ~ wt + hp + qsec - 1, mtcars, lambda = 1:3)",
    "lm.ridge(Ozone ~ Wind + Temp + offset(Day), airquality, lambda = seq(0, 20, len = 4))",
    "lm.ridge(mtcars$mpg ~ as.matrix(mtcars[3:6]))",
]
ROBUST = [
    "rlm(stack.loss ~ ., stackloss)",
    "rlm(stack.loss ~ ., stackloss, psi = psi.bisquare)",
    "rlm(stack.loss ~ ., stackloss, psi = psi.hampel, a = 1, b = 1.5, c = 3, maxit = 50)",
    "rlm(Ozone ~ Wind + factor(Month), airquality, k = 2, subset = Day > 2, acc = 1e-8)",
]
CURVES = [
    "nls(mpg ~ a + b * exp(-c * wt), mtcars, start = list(a = 5, b = 40, c = 0.3))",
    "nls(log(Ozone) ~ a * Temp^b, airquality, c(a = 1, b = 0), list(maxiter = 200))",
    "with(cars, nls(dist ~ a * speed / (b - speed), start = list(a = 10, b = 90)))",
]


@pytest.mark.parametrize("fit", RIDGES)
def test_ridge(fit):
    for part in ("r$coef", "unclass(r)[-1]", "coef(r)"):
        assert_as_in_r(f"r <- {fit}; {part}", PACKAGES)


@pytest.mark.parametrize("shape", [(30, 4), (5, 9)])
def test_ridge_solves_its_normal_equations(shape):
    random = np.random.default_rng(1)
    x, y = random.normal(size=shape), random.normal(size=shape[0])
    penalties = random.exponential(size=5)
    for coef, penalty in zip(ridge(x, y, penalties, False).coef.T, penalties, strict=True):
        assert x.T @ (y - x @ coef) == pytest.approx(penalty * coef)


@pytest.mark.parametrize("fit", ROBUST)
def test_m_estimates(fit):
    parts = "coef(r), resid(r), fitted(r), r$w, r$s, length(r$conv), summary(r)$stddev"
    for part in (f"list({parts})", "vcov(r)", "coef(summary(r))", "tidy(r)"):
        assert_as_in_r(f"r <- {fit}; {part}", PACKAGES)


@pytest.mark.parametrize("fit", CURVES)
def test_nonlinear_least_squares(fit):
    parts = "coef(n), c(fitted(n)), deviance(n), AIC(n), BIC(n), sigma(n), n$convInfo$finIter"
    for part in (f"list({parts})", "vcov(n)", "summary(n)$coefficients", "tidy(n)"):
        assert_as_in_r(f"n <- {fit}; {part}", PACKAGES, rtol=1e-5)


@pytest.mark.parametrize(
    "code",
    [
        f"predict({ROBUST[3]}, data.frame(Wind = c(3, NA), Month = 6))",
        f"predict({CURVES[0]}, data.frame(wt = 2:4))",
        f"predict({CURVES[0]}, list(wt = 3))",
        f"a <- nls(mpg ~ b * exp(-c * wt), mtcars, c(b = 40, c = 0.3)); anova(a, {CURVES[0]}, a)",
        "f <- function(k) nls(mpg ~ a * wt^k, mtcars, c(a = 1)); anova(f(-1), f(-2))",
        f"r <- {ROBUST[0]}; c(nobs(r), inherits(r, 'lm'), weights(r))",
    ],
)
def test_predictions(code):
    assert_as_in_r(code, PACKAGES, rtol=1e-6)


@pytest.mark.parametrize(
    "code", [RIDGES[0], RIDGES[4], f"MASS::select({RIDGES[0]})", "rlm(dist ~ speed, cars)"]
)
def test_what_is_printed(code):
    assert_as_in_r("1", PACKAGES)
    assert_prints_as_in_r(code)


@pytest.mark.parametrize("code", [f"summary({ROBUST[0]})", CURVES[0], f"summary({CURVES[2]})"])
def test_reports_have_r_s_words_and_numbers(code):
    assert_as_in_r("1", PACKAGES)
    theirs = "\n".join(R(f"capture.output({code})")["values"]).replace("‘", "'").replace("’", "'")
    ours, theirs = (each.partition("Achieved")[0].split() for each in (printed(code), theirs))
    assert ours == theirs


def test_an_m_estimate_says_when_it_has_not_converged():
    assert "did not converge in 2 iterations" in printed("r <- rlm(dist ~ speed, cars, maxit = 2)")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("lm.ridge(mpg ~ wt + hp, mtcars, lambda = -1)", "negative"),
        ("lm.ridge(mpg ~ wt + I(0 * hp), mtcars, lambda = 1)", "never varies"),
        ("rlm(mpg ~ wt + I(2 * wt), mtcars)", "combination of the other"),
        ("rlm(mpg ~ wt, mtcars, method = 'MM')", "can't be"),
        ("rlm(mpg ~ wt, mtcars, weights = hp)", "no argument `weights`"),
        ("rlm(mpg ~ wt, mtcars, c = 3)", "tuned by a positive `k`"),
        ("rlm(I(2 * wt) ~ wt, mtcars)", "no scale"),
        (f"wt <- 1:2; predict({CURVES[0]}, data.frame(WT = 3))", "have no `wt`"),
        (f"{ROBUST[0]}[[4]]", "by its name"),
        (f"{CURVES[0]}[[1]]", "by its name"),
        ("nls(mpg ~ a * wt^b, mtcars)", "start = list"),
        ("nls(mpg ~ a * wt^bb, mtcars, list(a = 1))", "add it to `start`"),
        ("nls(mpg ~ a * b * wt, mtcars, list(a = 1, b = 1))", "parameters apart"),
        ("nls(mpg ~ exp(a * hp), mtcars, list(a = 9))", "infinite values"),
        ("nls(mpg ~ a * wt^b, mtcars, list(a = 1, b = 1), list(maxiter = 1))", "did not converge"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(NbregError, match=message):
        value_of(code)


def test_the_ridge_trace_has_a_line_for_each_scaled_coefficient():
    lines = marks(scene_of(f"plot({RIDGES[0]})"), "line")
    same([line.y for line in lines], R(f"c(t(MASS::{RIDGES[0]}$coef))"))
    assert lines[0].x.tolist() == [0, 0.5, 10]
