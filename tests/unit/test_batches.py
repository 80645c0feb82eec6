"""Samples fitted in batches, held to `lm` on the same samples, one at a time."""

import numpy as np
import pytest
from scipy import stats

import nbreg
from nbreg.teach.monte_carlo.draws import DISTRIBUTIONS, Draws
from nbreg.teach.monte_carlo.engine import Engine
from nbreg.teach.monte_carlo.script import Script

REPS = 6
WORLD = """
n <- 60
g <- rep(1:12, times = 5)
h <- rep(1:6, each = 10)
trend <- 1:n
z <- rnorm(n)
v <- rnorm(n)
w <- runif(n, 0.5, 2)
x <- 100 + z + 0.5 * w + v
y <- 1 + 2 * x + rnorm(12)[g] + v + rnorm(n, sd = w)
"""


def looped_after_checking(source):
    """How many samples the batch left to the loop. Every sample must agree with its own fit."""
    engine = Engine(Script.read(source), {})
    plan, term = engine.plan({}, 0, "")
    run = engine.run(plan, term, REPS, lambda share: None)
    for sample in range(REPS):
        models = engine.replicator.replicate(plan, sample)
        for name, estimates in run.outcome.estimates.items():
            expected = [np.nan] * 3
            if name in models:
                tidy = nbreg.Fit(models[name]).tidy()
                label = next(each for each in tidy.index if each.startswith((term, f"fit_{term}")))
                estimate, se, *_, upper = tidy.loc[label]
                expected = [estimate, se, upper - estimate]
            found = [estimates.values, estimates.errors, estimates.half_widths]
            np.testing.assert_allclose([each[sample] for each in found], expected, rtol=1e-7)
    return run.looped


@pytest.mark.parametrize("weights", ["", ", weights = w", ", weights = 1/trend"])
@pytest.mark.parametrize("vcov", ['"iid"', '"HC0"', '"HC1"', "~g", "~h"])
@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x",
        "y ~ 0 + trend + x + log(w)",
        "y ~ x + z | g",
        "y ~ trend | x ~ z",
        "y ~ 1 | g | x + w ~ z + v + I(z^2)",
    ],
)
def test_every_estimator_and_covariance(formula, vcov, weights):
    model = f"m <- lm({formula}, vcov = {vcov}{weights})"
    assert looped_after_checking(f"{WORLD}{model}\ntruth(x = 2)") == 0


@pytest.mark.parametrize(
    "lines",
    [
        'm <- lm(y ~ x + z, vcov = "HC2", weights = w)',
        'm <- lm(y ~ x + factor(h), vcov = "HC3")',
        'm <- lm(y ~ x | g, vcov = "HC3")',
        "m <- lm(y ~ x + trend, vcov = NW(3))",
        "m <- lm(y ~ 1 | x ~ z, vcov = NW(2), weights = w)",
        "m <- lm(y ~ x, weights = fgls())",
        "m <- lm(y ~ x | g, weights = group_variance(h))",
        "m <- lm(y ~ x * factor(h) + poly(trend, 2) + I(z > 0) + z:w + offset(v))",
        "m <- lm(y ~ x, subset = trend > 10, weights = trend %% 3)",
        "x <- sqrt(trend); m <- lm(y ~ x + z)",
        "m <- feols(y ~ x | g)",
        "m <- lm_robust(y ~ x)",
        'd <- data.frame(y, x, h, trend); m <- plm(y ~ x, d, index = c("h", "trend"))',
        'ols <- lm(y ~ x); m <- coeftest(ols, vcov = vcovHC(ols, type = "HC1"))',
        "m <- ivreg(y ~ x + trend | z + trend)",
        "d <- data.frame(a = y, x = z); d$b <- d$a^2; m <- lm(b ~ x, data = d)",
        "first <- lm(x ~ z); r <- resid(first); m <- lm(y ~ x + r)",
        "ols <- lm(y ~ x); m <- update(ols, . ~ . + z)",
        "e <- numeric(n); for (t in 2:n) e[t] <- 0.5 * e[t - 1] + v[t]; m <- lm(e ~ x)",
        "noise <- function(k) rt(k, 5) * rexp(k); y <- y + noise(n); m <- lm(y ~ x)",
        "y <- ifelse(z > 0, y, pmax(y, 200)) - mean(y) / sd(x); m <- lm(y ~ x)",
        "y[z > 1] <- 0; y <- cumsum(y) + c(0, diff(x)) + rev(v); m <- lm(y ~ x)",
        "x <- rbinom(n, 4, pnorm(z)) + rpois(n, 3 * w) + rchisq(n, 2); m <- lm(y ~ x)",
        "d <- data.frame(trend); d$y <- y; m <- lm(y ~ x + lag(z), d); b <- coef(m)",
        "y[3] <- NA; m <- lm(y ~ x)",
        "m <- glm(z + rlogis(n) > 0 ~ x, family = binomial)",
        'b <- rbinom(n, 1, pnorm(z)); m <- glm(b ~ x + w, family = binomial("probit"))',
        "k <- rpois(n, exp(z)); m <- glm(k ~ x + offset(log(w)), family = quasipoisson)",
        'k <- rpois(n, exp(z)); m <- glm(k ~ x, family = poisson, vcov = "HC1")',
        "k <- rpois(n, exp(z)); m <- glm(k ~ x, family = poisson, vcov = ~g)",
        "m <- lm(y ~ x + trend, errors = random(g))",
        "m <- lm(y ~ x + h, errors = random(h), vcov = ~h)",
    ],
)
def test_other_scripts_that_run_in_batches(lines):
    assert looped_after_checking(f"{WORLD}{lines}\ntruth(x = 2)") == 0


@pytest.mark.parametrize(
    "lines",
    [
        "m <- lm(y ~ x | g + h)",
        "m <- lm(y ~ x, vcov = ~g + h)",
        "m <- lm(y ~ x, subset = y > 200)",
        "m <- lm(y ~ x + poly(z, 2))",
        "m <- lm(y ~ x + factor(z > 0))",
        "m <- lm(y ~ x, errors = ar1())",
        "x <- sample(x); m <- lm(y ~ x)",
        "if (mean(z) > 0) y <- -y; m <- lm(y ~ x)",
        "y <- rowSums(matrix(rnorm(2 * n), n)); m <- lm(y ~ x)",
        "y <- y + rnorm(2); m <- lm(y ~ x)",
        "if (is.numeric(y)) y <- 2 * y; m <- lm(y ~ x)",
        'if (z[1] > 0) stop("unlucky"); m <- lm(y ~ x)',
    ],
)
def test_any_other_script_loops(lines):
    assert looped_after_checking(f"{WORLD}{lines}\ntruth(x = 2)") == REPS


@pytest.mark.parametrize(
    "lines",
    [
        "m <- lm(log(z + 2.6) ~ x)",
        "rare <- as.numeric(z > 2.3); m <- lm(y ~ x + rare)",
        "m <- lm(y ~ x, weights = as.numeric(z < 2.5))",
        "b <- as.numeric(z + v > 2.6); m <- glm(b ~ x, family = binomial)",
    ],
)
def test_odd_samples_are_left_to_lm(lines):
    assert looped_after_checking(f"{WORLD}{lines}\ntruth(x = 2)") > 0


@pytest.mark.parametrize(
    ("name", "parameters", "law"),
    [
        ("rnorm", (1, 2), stats.norm(1, 2)),
        ("rlnorm", (1, 0.5), stats.lognorm(0.5, scale=np.e)),
        ("runif", (-1, 3), stats.uniform(-1, 4)),
        ("rlogis", (1, 2), stats.logistic(1, 2)),
        ("rexp", (4,), stats.expon(scale=0.25)),
        ("rt", (1,), stats.t(1)),
        ("rchisq", (1,), stats.chi2(1)),
        ("rbinom", (1, 0.3), stats.binom(1, 0.3)),
        ("rbinom", (40, 0.9), stats.binom(40, 0.9)),
        ("rpois", (0.4,), stats.poisson(0.4)),
        ("rpois", (500,), stats.poisson(500)),
    ],
)
def test_each_draw_is_the_same_quantile_of_its_distribution(name, parameters, law):
    distribution = DISTRIBUTIONS[name]
    standard = {"standard_normal": stats.norm, "random": stats.uniform}
    draws = Draws(0).read(0, distribution.standard, range(30, 70), 50)
    shares = standard.get(distribution.standard, stats.expon).cdf(draws)
    values = distribution.shape(draws, *(np.array([each], dtype=float) for each in parameters))
    np.testing.assert_allclose(values, law.ppf(shares), rtol=1e-5, atol=1e-5)
