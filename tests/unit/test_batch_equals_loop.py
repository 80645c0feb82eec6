"""Random scripts, run in batches and one sample at a time. Most lines matter in few samples."""

import random

import numpy as np
import pytest

from nbreg.teach.monte_carlo.engine import Engine, coefficient_of
from nbreg.teach.monte_carlo.script import Script

REPS = 40
WORLD = "n <- 12; x <- rnorm(n); z <- rnorm(n); b <- rbinom(n, 1, 0.1); y <- x + rnorm(n)\n"
MODEL = "\ny <- y + rnorm(n)\nm <- lm(y ~ x)\ntruth(x = 1)"


def looped_after_checking(source):
    engine = Engine(Script.read(source), {})
    plan, term = engine.plan({}, 0, "")
    run = engine.run(plan, term, REPS, lambda share: None)
    estimates = run.outcome.estimates["m"]
    fits = (engine.replicator.replicate(plan, sample).get("m") for sample in range(REPS))
    expected = np.array([coefficient_of(term, fit)[:2] for fit in fits])
    found = np.column_stack([estimates.values, estimates.errors])
    np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-12, err_msg=source)
    return run.looped


RARE = "z[1] > 1.3"
BATCHED = [
    f"y <- y + ifelse({RARE}, x, 0)",
    f"y <- y + x * ifelse({RARE}, 1:n, 0)",
    "y <- y + ifelse(rep(FALSE, n), rnorm(n), x)",
    "y <- y + ifelse(no = x^2, test = z > 1, yes = 0)",
    f"d <- data.frame(x, k = mean(z)); y <- y + x * ({RARE}) * sum(d$k)",
    f"d <- data.frame(x); d$k <- 1; y <- y + x * ({RARE}) * with(d, sum(k))",
    "k <- rep(0.1, n) + b * 0; y <- y + x * (k[1] == mean(k))",
    "flag <- z > 1; flag[1] <- TRUE; y[as.vector(flag)] <- 0",
    "y <- y + rt(n, df = 3 + sum(b))",
    f"f <- function(t) t + x * ({RARE}); w <- 1:n; m <- lm(y ~ x + f(w)); y <- resid(m)",
]
LOOPED = [
    f"y <- y + ({RARE}) * ifelse(TRUE, x, 0)",
    "y <- y + ifelse(z > 2, rnorm(n), 0)",
    "k <- 0; y <- y + ifelse(z > 2, k <- 1, 0); y <- y + k * x * (z[1] > 1)",
    f"if (isTRUE({RARE})) y <- y + x",
    "if (identical(b[1], 1)) y <- y + x",
    f"y <- tryCatch(if ({RARE}) y + x else y, error = function(e) y)",
    f"k <- 0; for (v in z) k <- k + 1; y <- y + k * x * ({RARE})",
    f"y <- y + x * ({RARE}) * length(seq_along(z))",
    f"y <- y + x * ({RARE}) * NROW(data.frame(x))",
    'q <- quantile(z); y[z > 2 + q["75%"]] <- 9',
    f"y <- y + x * ({RARE}) * rnorm(1, mean = z)",
    f"d <- tibble(z = 2 * z, k = z); y <- y + d$k * ({RARE})",
    "y <- y + x * dplyr::lag(b, 1, 0)",
]


@pytest.mark.parametrize("line", BATCHED)
def test_lines_that_stay_in_batches(line):
    assert looped_after_checking(WORLD + line + MODEL) < REPS


@pytest.mark.parametrize("line", LOOPED)
def test_lines_that_need_the_loop(line):
    assert looped_after_checking(WORLD + line + MODEL) == REPS


def test_an_exact_fit_has_no_estimate():
    assert looped_after_checking(WORLD + "m <- lm(b ~ x)\ntruth(x = 0)") > 0


def test_a_sample_that_is_odd_in_an_earlier_model():
    lines = "first <- lm(log(z + 2.3) ~ y); y[resid(first) > 0] <- 0"
    assert 0 < looped_after_checking(WORLD + lines + MODEL) < REPS


FORMS = [
    *("({} + {})", "({} * {})", "({} - {})", "({} > {})", "({} == {})", "({} & {})", "(!{})"),
    *("ifelse({} > 1, {}, {})", "ifelse({}, {}, {})", "pmax({}, {})", "round({})", "abs({})"),
    *("mean({})", "sum({})", "max({})", "median({})", "{}[1]", "rev({})", "cumsum({})"),
    *("sort({})", "rank({})", "as.integer({})", "as.numeric({})", "is.na(log({}))", "length({})"),
    *("rnorm(n, {})", "rbinom(n, 2, plogis({}))", "c(0, diff({}))", "head({}, 1)", "({} %% 2)"),
]
LEAVES = ["x", "z", "b", "z", "b", "mean(z)", "b[2]", "2", "TRUE", "(1:n)", "rnorm(n)", "runif(1)"]


def expression(draw, depth):
    if not depth:
        return draw.choice(LEAVES)
    return draw.choice(FORMS).format(*(expression(draw, draw.randrange(depth)) for _ in range(3)))


def random_script(seed):
    draw = random.Random(seed)
    first, second = (expression(draw, 3) for _ in range(2))
    lines = [f"y <- y + x * ({RARE}) * {first}", f"y[{second} > 1] <- 3"]
    return WORLD + "\n".join(draw.sample(lines, 2)) + MODEL


def test_random_scripts():
    looped = [looped_after_checking(random_script(seed)) for seed in range(60)]
    assert sum(each < REPS for each in looped) > 40
