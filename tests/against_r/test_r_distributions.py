"""Densities, tail areas, quantiles and seeded draws, held to R's."""

import random

import numpy as np
import pytest
from r_values import assert_as_in_r, printed, value_of

import nbreg
from nbreg import NbregError
from nbreg.r.session import ScriptSession

PARAMETERS = {
    "norm": ["", "2, 3", "sd = c(0.5, 4)"],
    "t": ["1", "df = 24", "2.5", "Inf", "10, ncp = 1.5"],
    "f": ["3, 347", "df2 = 7, df1 = 1", "4, Inf"],
    "chisq": ["1", "df = c(2, 9)", "3, ncp = 2"],
    "unif": ["", "-2, 5"],
    "logis": ["", "1, scale = 2"],
    "cauchy": ["", "1, 2"],
    "exp": ["", "rate = 0.2"],
    "lnorm": ["", "1, 0.5"],
    "gamma": ["0.4", "2, 3", "9, scale = 2", "20"],
    "beta": ["2, 5"],
    "weibull": ["2", "0.7, 3"],
    "binom": ["10, 0.2", "size = 1, prob = 0.5", "400, 0.7", "c(5, 90), 0.5", "4, c(0, 1)"],
    "pois": ["2", "lambda = 30", "c(0, 4)", "c(9.9, 10)"],
    "geom": ["0.3"],
}


def random_calls(count):
    choose = random.Random(15)
    for _ in range(count):
        family = choose.choice(list(PARAMETERS))
        letter = choose.choice("dpq")
        if letter == "q":
            first = [choose.choice([0, 1, 0.5, 0.025, 0.975, 0.999, 1e-6, "NA"]) for _ in range(4)]
        else:
            first = [choose.choice([0, 1, 2, 7, -1.5, 0.3, 2.1, 4.07, 25, "NA"]) for _ in range(4)]
        flags = ["", "log = TRUE"] if letter == "d" else ["", "", "lower.tail = FALSE", "lower = F"]
        arguments = [f"c({', '.join(map(str, first))})", choose.choice(PARAMETERS[family])]
        yield f"{letter}{family}({', '.join(filter(None, [*arguments, choose.choice(flags)]))})"


def test_random_calls():
    wrong = []
    for code in dict.fromkeys(random_calls(400)):
        try:
            assert_as_in_r(code, rtol=1e-7)
        except AssertionError as error:
            wrong.append(f"{code}: {error}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    "code",
    [
        "pnorm(c(a = -40, b = 3), log.p = TRUE)",
        "qnorm(-3, log.p = TRUE)",
        "pt(matrix(1:4, 2), 5)",
        "2 * pt(-abs(12.3), 500)",
        "qbinom(pbinom(0:9, 10, 0.3), 10, 0.3)",
        "pnorm(numeric(0))",
        "dnorm(1, sd = -1)",
    ],
)
def test_corners(code):
    assert_as_in_r(code)


DRAWS = [
    f"r{family}({', '.join(filter(None, ['600', each]))})"
    for family, choices in PARAMETERS.items()
    for each in choices
    if family != "beta" and "ncp" not in each
]


@pytest.mark.parametrize("call", DRAWS)
def test_draws_and_the_stream_after_them(call):
    assert_as_in_r(f"set.seed(42); x <- {call}; c(x[1:3], sum(x * seq_along(x)), runif(1))")


@pytest.mark.parametrize(
    "call",
    [
        "rbinom(20000, 2000, 0.05)",
        "rbinom(20000, 59, 0.5)",
        "rbinom(20000, 1e6, 2.9e-5)",
        "rpois(20000, 9.99)",
        *(f"rpois(20000, {mean})" for mean in (10, 11.3, 400, 1e5, 3e9)),
        "c(replicate(500, c(rpois(30, 12), runif(1), rpois(7, 90), rchisq(20, 5))))",
        "c(replicate(200, rbinom(51, 1000, 1:51 / 52)))",
        *(f"rgamma(20000, {shape})" for shape in (1, 3.5, 8, 300)),
        "unlist(lapply(c(2:70, 2^15 + -1:2, 2^16 + 0:1), sample))",
        "c(replicate(300, c(sample(300, 30), sample(2^15 + 9, 20), sample(1:1e5, 100))))",
        "c(replicate(50, nchar(sample(c('a', 'bb', 'a', 'cccc'), 9, TRUE, 1:4))))",
        "rgamma(20000, c(1, 3, 8, 20))",
        "rexp(100000)",
        "unlist(lapply(2:60, function(n) sample(n, prob = 1 + (1:n * 7) %% 3)))",
    ],
)
def test_rare_turns_of_the_samplers(call):
    """The first needs BTPE's Stirling terms, which decide about one draw in 10,000."""
    assert_as_in_r(f"set.seed(1); x <- {call}; c(sum(x * seq_along(x) %% 97), runif(1))")


def test_draws_of_several_kinds_share_one_long_stream():
    turn = "sum(rexp(3), rt(2, 4), rnorm(i), rchisq(2, 1:2), runif(i %% 7), rpois(1, 50))"
    assert_as_in_r(
        f"set.seed(3); x <- sapply(1:300, function(i) {turn});"
        " c(sum(x * 1:300), sum(rexp(30000)), sum(rchisq(10000, 3)), runif(1))"
    )


@pytest.mark.parametrize(
    "call",
    [
        "sample(10)",
        "sample(1)",
        "sample(70000, 5)",
        "sample(2e7, 5)",
        "sample(526, 20, replace = TRUE)",
        "sample(c(a = 3, b = 9, c = 4), 2)",
        "sample(0:1, 20, TRUE, c(0.5, 0.5))",
        "sample(6, 20, TRUE, c(1, 1, 2, 1, 2, 1))",
        "sample(6, 4, prob = c(1, 1, 2, 1, 2, 1))",
        "sample.int(9, 3)",
        "rnorm(c(5, 5, 5), mean = 1:2, sd = c(1, 0, 2))",
        "runif(3, c(0, 1), 1)",
        "rnorm(0)",
        "rnorm(3, c(1, NA, 2))",
        "as.vector(MASS::mvrnorm(4, c(1, 2), matrix(c(2, 0.7, 0.7, 1), 2)))",
        "as.vector(MASS::mvrnorm(3, rep(0, 3), 0.5^abs(outer(1:3, 1:3, '-'))))",
        "as.vector(MASS::mvrnorm(3, c(0, 0), diag(2)))",
        "as.vector(arima.sim(list(ar = 0.8), 6))",
        "as.vector(arima.sim(list(ar = c(0.5, 0.2), ma = 0.4), n = 6, sd = 2))",
        "as.vector(arima.sim(list(order = c(1, 1, 0), ar = 0.7), 5))",
        "as.vector(stats::filter(rnorm(6), 0.5, method = 'recursive', init = 2))",
        "as.vector(stats::filter(rnorm(8), 1:4))",
        "as.vector(stats::filter(rnorm(8), 1:3, sides = 1))",
    ],
)
def test_sampling(call):
    assert_as_in_r(f"set.seed(-7); c({call}, runif(1))")


def test_the_seed_rebuilds_the_bundled_simulations():
    scripts = {
        "poisson_noise": "x <- rpois(100, 2); 3 + 4 * x + rnorm(100, sd = 2 * x)",
        "fan_noise": "x <- rep(1:100, 2); 3 + x + rnorm(200, sd = x)",
    }
    for name, script in scripts.items():
        rebuilt = value_of(f"set.seed(12345); {script}").floats
        np.testing.assert_allclose(rebuilt, nbreg.dataset(name)["y"], rtol=1e-12)


def test_the_stream_goes_on_in_the_next_cell():
    session = ScriptSession({})
    session.run("set.seed(1); runif(1)")
    assert session.value("runif(1)") == pytest.approx(0.372123899637)


def test_draws_that_are_not_rs_say_so():
    assert "R gives other" in printed("set.seed(1); x <- rbeta(3, 2, 5)")
    assert "R gives other" in printed("set.seed(1); x <- sample(300, 2, TRUE, 301:600)")
    assert value_of("set.seed(1); mean(rbeta(4000, 2, 6))").floats == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("rnorm(-1)", "0 or more"),
        ("qnorm(-2000, log.p = TRUE)", "too far"),
        ("rnorm(1e12)", "Too many"),
        ("sample(3, 5)", "replace = TRUE"),
        ("sample(3, 2, prob = 1:2)", "one for each"),
        ("rt(3, 5, ncp = 1)", "no argument `ncp`"),
        ("set.seed(1, kind = 'Super-Duper')", "kind"),
        ("qt(0.975)", "needs its argument `df`"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(NbregError, match=message):
        value_of(code)
