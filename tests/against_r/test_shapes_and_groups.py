"""Tests of a distribution's shape and of several groups, and principal components."""

import pytest
from answers import R
from r_values import assert_as_in_r, assert_prints_as_in_r, value_of

from nbreg import NbregError

PACKAGES = ("nortest",)
K = "k <- transform(mtcars, g = factor(cyl)); k$mpg[3] <- NA; "
SIDES = ("two.sided", "less", "greater")
SAMPLES = [
    "rnorm(12), 'pnorm'", "rnorm(99, 0.2), pnorm", "rnorm(100, 0.2), 'pnorm'", "0.3, 'punif'",
    "round(rnorm(40), 1), 'pnorm', 0, sd = 1.4", "rexp(150), 'pexp', rate = 1.1, exact = TRUE",
    "c(NA, rt(30, 3)), function(q) pt(q, 3), exact = FALSE", "rnorm(60, 2), 'pnorm'",
    "rnorm(9), rnorm(14, 1)", "rpois(30, 3), rpois(25, 4)", "rnorm(100), rnorm(100, 0.3)",
    "rnorm(99), rnorm(101, 0.3)", "1:3, 1:3", "rnorm(20), rnorm(20), exact = FALSE", "1, 2:9",
]  # fmt: skip


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("samples", SAMPLES)
def test_kolmogorov_smirnov(samples, side):
    # R sums the limiting distribution to six decimals.
    assert_as_in_r(f"set.seed(4); ks.test({samples}, alternative = '{side}')[1:4]", rtol=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_on_random_groups(seed):
    data = (
        f"set.seed({seed}); n <- sample(12:90, 1); g <- sample(letters[1:3], n, TRUE);"
        " y <- round(rt(n, 9) * (1 + (g == 'a')), 1); "
    )
    assert_as_in_r(
        f"{data}list(kruskal.test(y, g)[1:3], bartlett.test(y ~ g)[1:3], ad.test(y)[1:2],"
        " unlist(leveneTest(y, factor(g))), unlist(leveneTest(y ~ factor(g), center = mean)))",
        PACKAGES,
    )


@pytest.mark.parametrize(
    "code",
    [
        "ad.test(qnorm(ppoints(30)))$p.value", "ad.test(precip)$p.value",
        "kruskal.test(mpg ~ g, k, subset = am == 0)[1:5]", "kruskal.test(list(1:3, c(2, 9)))[1:3]",
        "bartlett.test(mpg ~ interaction(am, vs), data = k)[1:3]", "leveneTest(lm(mpg ~ g, k))",
        "leveneTest(mpg ~ g * factor(am), k)", "ks.test(mpg ~ am, k)[1:5]",
        "kruskal.test(ordered(gear) ~ am, k)[1:3]",
    ],
)  # fmt: skip
def test_ways_to_give_the_data(code):
    assert_as_in_r(K + code, PACKAGES)


@pytest.mark.parametrize(
    "code",
    [
        "ks.test(cars$speed, cars$dist, alternative = 'greater')",
        "ks.test(c(0.1, 0.5, 0.7), 'punif', alternative = 'less')",
        "kruskal.test(weight ~ group, PlantGrowth)",
        "bartlett.test(PlantGrowth$weight, PlantGrowth$group)",
        "ad.test(precip)",
        "summary(prcomp(USArrests, scale. = TRUE))",
    ],
)
def test_reports(code):
    R("library(nortest); 0")
    assert_prints_as_in_r(code)


# An axis may point either way.
@pytest.mark.parametrize(
    "code",
    [
        "p <- prcomp(USArrests); list(p$sdev, p$center, p$scale)",
        "p <- prcomp(USArrests); abs(rbind(p$rotation, p$x))",
        "p <- prcomp(as.matrix(swiss), scale = TRUE); rbind(summary(p)$importance, s = p$scale)",
        "abs(predict(prcomp(scale(cars)), cars[1:2, ]))",
        "abs(prcomp(~ Ozone + log(Wind), airquality, scale. = TRUE)$x)",
        "abs(prcomp(matrix(c(1, 4, 2, 8, 5, 7), 3), center = FALSE)$x)",
        "abs(predict(prcomp(iris[1:4], scale. = TRUE), iris[c(9, 70), 5:1]))",
        "abs(coef(lm(mtcars$mpg ~ prcomp(mtcars[-1], scale. = TRUE)$x[, 1:2]))[[2]])",
    ],
)
def test_principal_components(code):
    assert_as_in_r(code)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("ks.test(1:5, 'qnorm')", "a probability for each value"),
        ("ks.test(1:2000, 1:2000, exact = TRUE)", "exact = FALSE"),
        ("kruskal.test(mpg ~ am + vs, mtcars)", "one variable on each side"),
        ("kruskal.test(1:4, c(1, 1, 1, 1))", "two groups"),
        ("ks.test(1:4, 2:6, alt = 'less')", "in full"),
        ("kruskal.test(1:4)", "Give the groups"),
        ("bartlett.test(mpg ~ carb, mtcars)", "two values or more"),
        ("leveneTest(mpg ~ cyl, mtcars)", r"factor\(cyl\)"),
        ("ad.test(1:7)", "at least 8"),
        ("prcomp(iris)", "Species|factor"),
        ("prcomp(airquality)", "na.omit"),
        ("predict(prcomp(cars), mtcars)", "no column `speed`"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(NbregError, match=message):
        value_of(code)
