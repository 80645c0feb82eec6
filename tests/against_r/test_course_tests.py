"""Exact and rank tests, power, the bootstrap, subsets, Box-Cox, GLS, unit roots and splines."""

from itertools import combinations

import numpy as np
import pytest
from answers import R, numbers
from r_values import assert_as_in_r, printed, session, value_of

from nbreg import NbregError
from nbreg.estimate import best_subsets

PACKAGES = ("MASS", "boot", "leaps", "nlme", "urca")
CARS = "k <- datasets::mtcars; "
DRAWS = "set.seed(4); x <- rnorm(12); y <- rnorm(9, 1); u <- round(rnorm(70), 1); v <- rexp(70); "
BOOT = CARS + "set.seed(1); b <- boot(k, R = 199, \\(d, i) coef(lm(mpg ~ wt, d[i, ]))); "
MEAN = "set.seed(1); x <- rexp(30); b <- boot(x, \\(x, i) c(mean(x[i]), var(x[i]) / 30), 500); "
WALK = "set.seed(2); z <- cumsum(arima.sim(list(ar = 0.5), 90)); "
SPLINE = "set.seed(1); x <- round(runif(150, 0, 9), 1); y <- sin(x) + rnorm(150); "

TESTS = [
    "fisher.test(matrix(c(3, 1, 1, 3), 2))",
    'fisher.test(matrix(c(4, 0, 0, 4), 2), alternative = "greater")',
    'fisher.test(rbind(c(2, 15), c(10, 3)), alternative = "less", conf.level = 0.9)',
    "fisher.test(rbind(c(157, 2278), c(235, 2200)), or = 0.8)",
    "fisher.test(rbind(c(0, 5), c(7, 2)), conf.int = FALSE)",
    "fisher.test(k$vs, k$am)",
    "fisher.test(table(k$cyl, k$gear))",
    "fisher.test(table(k$carb, k$gear))",
    "prop.test(table(k$vs, k$am), correct = FALSE)",
    'prop.test(table(k$am), p = 0.4, alternative = "greater")',
    "prop.test(table(k$cyl, k$am))",
    "prop.test(c(3, 5), c(10, 12), p = c(0.35, 0.6))",
    "prop.test(5, 10)",
    "wilcox.test(x, y)",
    "wilcox.test(x, y, conf.int = TRUE, mu = -0.5)",
    'wilcox.test(x, y, conf.int = TRUE, alternative = "less", conf.level = 0.9)',
    "wilcox.test(x, conf.int = TRUE, mu = 1)",
    "wilcox.test(x[1:4], conf.int = TRUE)",
    'wilcox.test(x[1:9], c(y[-1], NA), paired = TRUE, alternative = "greater", conf.int = TRUE)',
    "wilcox.test(round(x, 3), round(y, 3), exact = FALSE, correct = FALSE, conf.int = TRUE)",
    "wilcox.test(u, conf.int = TRUE)",
    'wilcox.test(u, v, conf.int = TRUE, alternative = "less")',
    "wilcox.test(v, mu = 1, exact = TRUE)",
    "wilcox.test(mpg ~ am, k, conf.int = TRUE)",
]
OTHERS = [
    'power.t.test(n = 100, delta = 0.25, type = "one.sample")',
    "power.t.test(power = 0.9, delta = -0.25, sd = 2)",
    'power.t.test(n = 20, power = 0.8, type = "paired", alternative = "one.sided")',
    "power.t.test(n = c(10, 20), delta = 0.3, strict = TRUE)",
    "power.t.test(n = 20, delta = 1, power = 0.8, sig.level = NULL)",
    "power.prop.test(n = 500, p1 = 0.05, p2 = 0.1)",
    "power.prop.test(p1 = 0.05, p2 = 0.1, power = 0.9)",
    'power.prop.test(n = 50, p1 = 0.5, power = 0.9, alternative = "one.sided")',
    'pairwise.t.test(k$mpg, k$cyl, p.adj = "none")',
    "with(k, pairwise.t.test(replace(qsec, 1, NA), gear))",
]


def load():
    R("".join(f"library({package}); " for package in PACKAGES) + "0")


def assert_prints_as_in_r(code):
    """Apart from notes, which R has as warnings, and a call that depends on R's own callers."""
    both = printed(code).splitlines(), R(f"capture.output({{{code}}})")["values"]
    ours, theirs = (
        [
            each.rstrip()
            for each in lines
            if each.strip() and not each.startswith(("Note:", "Call: "))
        ]
        for lines in both
    )
    assert ours == theirs


@pytest.mark.parametrize("code", TESTS)
def test_tests(code):
    parts = "unlist(t[names(t) %in% c('p.value', 'estimate', 'conf.int', 'statistic')])"
    assert_as_in_r(f"{CARS}{DRAWS}t <- {code}; {parts}", PACKAGES)
    assert_prints_as_in_r(CARS + DRAWS + code)


@pytest.mark.parametrize(
    "code",
    [
        *(CARS + code for code in OTHERS),
        CARS + "set.seed(1); f <- \\(d, i) colMeans(d[i, 1:2]); boot(k, f, 50)",
        BOOT + 'boot.ci(b, type = "basic", index = 2)',
        BOOT + "boot.ci(b, conf = c(0.9, 0.999), index = 1)",
        MEAN + "boot.ci(b)",
        CARS + "regsubsets(mpg ~ wt + hp + factor(cyl), k)",
        CARS + "summary(regsubsets(mpg ~ ., k, nbest = 2, nvmax = 3))",
        WALK + 'ur.df(z, "trend", 2)',
        WALK + 'summary(ur.df(z, "trend", 2))',
        WALK + "summary(ur.df(z))",
        SPLINE + "smooth.spline(x, y, spar = 0.6)",
        CARS + "gls(mpg ~ wt + hp, k)",
        CARS + "summary(gls(mpg ~ wt + log(disp) + qsec, k, corAR1(0.5, ~1 | cyl, TRUE)))",
    ],
)
def test_printing(code):
    load()
    assert_prints_as_in_r(code)


def subsets(arguments):
    parts = "s$rss, s$rsq, s$adjr2, s$cp, s$bic, s$which, coef(r, 3), unlist(coef(r, 1:2))"
    return f"r <- regsubsets({arguments}); s <- summary(r); c({parts})"


@pytest.mark.parametrize(
    "code",
    [
        *(
            f"p.adjust(c(1, NA, 4, 3, 50) / 100, '{m}')"
            for m in ["holm", "hochberg", "bonferroni", "BH", "BY"]
        ),
        BOOT + "c(b$t0, b$t, runif(1))",
        BOOT + "unlist(unname(boot.ci(b, c(0.8, 0.95), index = 2)[c('normal', 'basic', 'bca')]))",
        MEAN + "unname(unlist(boot.ci(b)[c('normal', 'student', 'percent', 'bca')]))",
        "set.seed(1); boot(cbind(1:9), \\(x, i, by) sum(x[i, ]) + rnorm(1) * by, 5, by = 2)$t",
        CARS + "set.seed(1); c(cv.glm(k, glm(mpg ~ poly(hp, 2), data = k))$delta, runif(1))",
        CARS + "set.seed(1); cv.glm(k, glm(mpg ~ wt, data = k, weights = hp), K = 10)$delta",
        CARS + "set.seed(1); cv.glm(k, glm(vs ~ wt, binomial, k), \\(y, p) mean(y - p), 5)$delta",
        CARS + "set.seed(1); cv.glm(k, glm(mpg ~ ns(hp, 3), data = k), K = 4)$delta",
        CARS + "set.seed(1); cv.glm(k, glm(mpg ~ poly(hp, 2):wt, data = k), K = 4)$delta",
        CARS + "set.seed(1); x <- rnorm(999); cv.glm(k, glm(mpg ~ wt, data = k), K = 2)$seed",
        CARS + subsets("mpg ~ ., k, nvmax = 10, nbest = 3"),
        CARS + subsets('mpg ~ ., k, method = "forward"'),
        CARS + subsets("as.matrix(k[2:7]), k$mpg"),
        CARS + subsets("x = k[2:7], y = k$mpg"),
        CARS + subsets('mpg ~ ., k, method = "backward", nvmax = 5'),
        CARS + "k$hp[3] <- NA; " + subsets("mpg ~ wt * hp + factor(gear), k"),
        CARS + subsets("mpg ~ wt * hp + factor(gear), k, weights = k$carb"),
        subsets("mpg ~ (wt + hp + qsec + drat + am + vs)^2, datasets::mtcars, nvmax = NULL"),
        "boxcox(lm(mpg ~ wt + factor(cyl), datasets::mtcars), plotit = FALSE)",
        "boxcox(lm(mpg ~ wt, datasets::mtcars), seq(-1, 1.5, by = 0.25))",
        CARS + "k$wt[2] <- NA; boxcox(hp ~ 0 + wt, data = k, lambda = -2:2, plotit = FALSE)",
        "c(attr(bs(1:10, df = 6), 'knots'), attr(ns(1:10, 3), 'Boundary.knots'))",
    ],
)
def test_values(code):
    assert_as_in_r(code, PACKAGES, 1e-7)


@pytest.mark.parametrize(
    "arguments",
    [
        "mpg ~ wt + hp, k, corAR1()",
        'mpg ~ wt, k, corAR1(form = ~ 1 | am), method = "ML"',
        "mpg ~ factor(gear), k, corAR1(form = ~t)",
        "mpg ~ drat, k[32:1, ], corAR1(0.3, form = ~ t | vs), subset = hp < 300",
        "mpg ~ gaps, k, corAR1(), na.action = na.omit",
    ],
)
def test_gls(arguments):
    fit = f"k$t <- c(1:10, 13:34); k$gaps <- replace(k$wt, 5, NA); g <- gls({arguments})"
    parts = (
        "coef(g), vcov(g), sigma(g), logLik(g), AIC(g), BIC(g), confint(g), summary(g)$tTable[, 3]"
    )
    rows = 'fitted(g), resid(g), resid(g, type = "pearson")'
    assert_as_in_r(f"{CARS}{fit}; unname(c({parts}, {rows}))", PACKAGES, 1e-4)


@pytest.mark.parametrize("kind", ["none", "drift", "trend"])
@pytest.mark.parametrize(
    ("length", "lags"),
    [(25, "0"), (26, "1"), (100, "5, 'AIC'"), (251, "6, 'BIC'"), (500, 2), (501, 2)],
)
def test_dickey_fuller(kind, length, lags):
    load()
    walk = f"cumsum(arima.sim(list(ar = c(0.5, 0.3)), {length}))"
    code = f"set.seed(2); u <- ur.df({walk}, '{kind}', {lags}); "
    theirs = R(code + "c(u@teststat, u@cval, coef(u@testreg))")
    ours = value_of(code + "c(u$teststat, u$cval, coef(u$testreg))")
    np.testing.assert_allclose(ours.floats, theirs["values"], 1e-8)


def test_phi3_has_the_published_critical_values():
    shown = printed("set.seed(1); ur.df(rnorm(101), 'trend')$cval['phi3', ]")
    assert "R gives 6.49 and 5.47" in shown
    assert shown.split()[-3:] == ["8.43", "6.34", "5.39"]


@pytest.mark.parametrize(
    "arguments",
    [
        "x, y",
        "x, y, df = 6",
        "x, y, df = 16, w = x + 1",
        "x, y, cv = TRUE",
        "x[1:30], y[1:30], lambda = 0.001",
        "cbind(x, y), spar = 0.4, all.knots = TRUE",
        "x + rnorm(150), y, nknots = 12",
    ],
)
def test_smoothing_splines(arguments):
    parts = "s$df, s$lambda, s$cv.crit, s$pen.crit, s$x, s$y, s$lev, s$w, resid(s)"
    predictions = "predict(s, -2:11)$y, predict(s, -2:11, deriv = 1)$y"
    assert_as_in_r(f"{SPLINE}s <- smooth.spline({arguments}); c({parts}, {predictions})", (), 1e-5)


def drawn(code):
    (output,) = session().run(CARS + code)
    return output.thing.scenes[0]


def test_tukeys_plot_has_each_pair_at_its_label():
    code = "TukeyHSD(aov(mpg ~ factor(cyl), k))"
    scene = drawn(f"plot({code})")
    points, intervals, _ = scene.marks
    centres, lower, upper = numbers(R(f"{CARS}{code}[[1]][, 1:3]")).reshape(3, 3).T
    np.testing.assert_allclose(points.x, centres)
    ends = np.append(intervals.x, intervals.x2)
    np.testing.assert_allclose(ends, [*lower, *upper], 1e-6)
    assert dict(scene.y.ticks) == dict(zip(points.y, ["6-4", "8-4", "8-6"], strict=True))


def test_the_box_cox_plot_marks_the_interval_and_the_best_power():
    scene = drawn("boxcox(lm(mpg ~ wt, k))")
    fine = "b <- MASS::boxcox(lm(mpg ~ wt, datasets::mtcars), -1000:1000 / 1000, plotit = FALSE); "
    expected = R(fine + "c(range(b$x[b$y > max(b$y) - qchisq(0.95, 1) / 2]), b$x[which.max(b$y)])")
    _, _, upright, _ = scene.marks
    np.testing.assert_allclose(upright.x, numbers(expected), atol=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_branch_and_bound_finds_what_trying_every_subset_does(seed):
    generator = np.random.default_rng(seed)
    data = generator.normal(size=(30, 9)) @ generator.normal(size=(9, 9))
    found = best_subsets.exhaustive(np.linalg.qr(data).R, most=6, kept=3)
    for size, ranked in enumerate(found, start=1):
        losses = {
            s: np.linalg.lstsq(data[:, s], data[:, 8])[1] for s in combinations(range(8), size)
        }
        assert [subset for _, subset in ranked] == sorted(losses, key=losses.get)[:3]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("fisher.test(matrix(100 + 1:25, 5))", "too large for the exact test"),
        ("fisher.test(table(k$cyl, k$gear), simulate.p.value = TRUE)", "no argument"),
        ("prop.test(c(3, 4))", "Give the trials"),
        ("power.t.test(n = 3)", "exactly one"),
        ("pairwise.t.test(k$mpg, k$cyl, pool.sd = FALSE)", "no argument"),
        ("boot(k, function(d, i) 1, 9, strata = k$am)", "no argument `strata`"),
        ("boot.ci(boot(k$mpg, function(x, i) mean(x[i]), 20))", "more draws than rows"),
        ("regsubsets(mpg ~ wt + I(2 * wt), k)", r"`I\(2 \* wt\)` is a combination"),
        ("regsubsets(mpg ~ ., k, force.in = 1)", "no argument"),
        ("boxcox(lm(am ~ wt, k))", "positive response"),
        ("gls(mpg ~ wt, k, corAR1(form = ~cyl))", "each once in a group"),
        ("gls(mpg ~ wt, k, weights = 1)", "no argument"),
        ("ur.df(c(1:20, NA))", "no missing value"),
        ("smooth.spline(k$cyl, k$mpg)", "3 distinct values"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(NbregError, match=message):
        value_of(CARS + code)
