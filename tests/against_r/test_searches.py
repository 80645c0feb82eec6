"""`optim` and `uniroot` find what R finds, as nearly as R's own search comes to the answer."""

import numpy as np
import pytest
from answers import R, numbers
from r_values import assert_as_in_r, printed, value_of

from nbreg import NbregError

RSS = "function(b) sum((d$y - b[1] - b[2] * d$x)^2)"
NORMAL = "function(p) sum(dnorm(d$y, p[1] + p[2] * d$x, p[3], log = TRUE))"
BANANA = "function(x, a) a * (x[2] - x[1]^2)^2 + (1 - x[1])^2"
SLOPES = "function(x, a) c(4 * a * x[1] * (x[1]^2 - x[2]) + 2 * x[1] - 2, 2 * a * (x[2] - x[1]^2))"
LOGIT = "function(b) -sum(dbinom(+d$flag, 1, plogis(b[1] + b[2] * d$x), log = TRUE))"
METHODS = ["Nelder-Mead", "BFGS", "L-BFGS-B"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "arguments",
    [
        f"c(0, 0), {RSS}",
        f"c(0, 0), {RSS}, control = list(parscale = c(10, 0.5), ndeps = c(1e-4, 1e-4))",
        f"c(1, 1, 2), {NORMAL}, control = list(fnscale = -1)",
        f"c(-1.2, 1), {BANANA}, a = 100",
        f"c(-1.2, 1), {BANANA}, {SLOPES}, a = 100, control = list(parscale = c(2, 3))",
        f"c(0, 0), {LOGIT}",
    ],
)
def test_minima(arguments, method):
    call = f"optim({arguments}, method = '{method}', hessian = TRUE)"
    ours, theirs = value_of(call), R(f"{call}[c('par', 'value', 'hessian')]")
    assert ours.get("convergence").floats == 0
    assert ours.get("value").floats == pytest.approx(numbers(theirs["value"]), rel=1e-6, abs=1e-6)
    for part in ("par", "hessian"):
        expected = numbers(theirs[part])
        assert ours.get(part).floats.ravel() == pytest.approx(
            expected, abs=2e-3 * np.abs(expected).max()
        )


@pytest.mark.parametrize("method", METHODS)
def test_the_minimum_is_that_of_least_squares(method):
    found = value_of(f"optim(c(0, 0), {RSS}, method = '{method}')$par").floats
    assert found == pytest.approx(numbers(R("coef(lm(y ~ x, d))")), abs=2e-5)


@pytest.mark.parametrize(
    "code",
    [
        f"optim(c(a = 0, b = 0), {RSS}, method = 'L-BFGS-B', upper = c(Inf, 0.1))[1:2]",
        f"optim(c(1, 1, 2), {NORMAL}, lower = c(-9, -9, 0.01), control = list(fnscale = -1))$value",
        "optim(1, function(x) sqrt(x) + x, lower = 0)[1:2]",
        "optim(c(9, 9), function(x) sum((x - 2)^2), lower = c(0, 3), upper = 5)[1:2]",
        "optim(0.9, function(p) -3 * log(p) - 7 * log(1 - p), method = 'BFGS')$value",
        *(
            f"optim(c(-1.2, 1), {BANANA}, a = 9, method = '{method}', control = list(maxit = 3))[4]"
            for method in METHODS
        ),
    ],
)
def test_bounds_and_limits(code):
    assert_as_in_r(code, rtol=1e-5)


def test_a_simplex_that_straddles_the_minimum_goes_on():
    assert value_of("optim(0, function(b) (b - 0.125)^2)$par").floats == pytest.approx(0.125)


def test_bounds_change_the_method_with_a_note():
    assert "L-BFGS-B" in printed("x <- optim(2, function(b) b^2, lower = 1)")


@pytest.mark.parametrize(
    ("arguments", "root"),
    [
        ("function(x) x^2 - 2, c(0, 2)", 2**0.5),
        ("function(x) x^2 - 2, c(0, 2), maxiter = 7", 2**0.5),
        ("function(x, k) x^3 - k, lower = -3, upper = 9, k = 7, tol = 1e-9", 7 ** (1 / 3)),
        ("function(x) x - 2, c(0, 2)", 2),
        ("function(x) sign(x - 0.3) * abs(x - 0.3)^0.2, c(0, 1)", 0.3),
        ("function(x) (x - 0.3)^5, c(0, 1)", 0.3),
    ],
)
def test_roots(arguments, root):
    ours, theirs = value_of(f"uniroot({arguments})"), R(f"uniroot({arguments})")
    assert ours.names == list(theirs)
    found, precision = (ours.get(part).floats.item() for part in ("root", "estim.prec"))
    assert found == pytest.approx(numbers(theirs["root"]).item(), abs=2**-13)  # R's `tol`
    assert abs(found - root) <= precision + 1e-15 < 1e-4


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("optim(c(1, NA), sum)", "starting value"),
        ("optim(-1, log)", "not finite at `par`"),
        ("optim(1, log, method = 'L-BFGS-B')", "not finite near"),
        ("optim(1, abs, lower = 2, upper = 1)", "`lower`"),
        ("optim(1:2, sum, function(x) 1, method = 'BFGS')", "`gr`"),
        ("optim(1, abs, control = list(fnscale = 0))", "can't be 0"),
        ("optim(1:3, sum, control = list(parscale = 1:2))", "for each parameter"),
        ("optim(1, abs, control = list(temp = 1))", "no control `temp`"),
        ("uniroot(function(x) x^9 - 2, c(0, 9), maxiter = 2)", "did not settle"),
        ("uniroot(sin, c(-1, 1), tol = 0)", "positive"),
        ("uniroot(log, c(0, 2))", "not finite at 0"),
    ],
)
def test_mistakes(code, message):
    with pytest.raises(NbregError, match=message):
        value_of(code)
