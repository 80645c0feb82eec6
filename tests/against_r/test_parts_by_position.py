"""`summary(m)[[4]]` is R's fourth part, or else a refusal."""

import pytest
from r_values import assert_as_in_r, value_of

from nbreg import NbregError

DATA = "k <- transform(mtcars, g = factor(cyl)); gappy <- k; gappy$wt[2] <- NA; "
FITS = [
    "lm(mpg ~ wt, k)",
    "lm(mpg ~ 1, k)",
    "lm(mpg ~ 0 + wt, k)",
    "lm(mpg ~ wt, k, weights = hp)",
    "lm(mpg ~ wt + g + offset(qsec), gappy)",
    "lm(mpg ~ I(wt > 3), gappy, weights = hp)",
    "glm(am ~ wt, binomial, k)",
    "glm(carb ~ wt + g, poisson, gappy)",
]


@pytest.mark.parametrize("fit", FITS)
def test_parts_have_the_names_and_the_order_of_r(fit):
    assert_as_in_r(f"{DATA}m <- {fit}; list(names(m), names(summary(m)), length(m))")


@pytest.mark.parametrize(
    "code",
    [
        *(f"summary(m)[[{at}]]" for at in (4, 6, 8, 9, 10, 11)),
        *(f"m[[{at}]]" for at in (1, 2, 4, 5, 8)),
        "summary(m)[4]$coefficients[2, 1]",
        "summary(m)[c('sigma', 'df')]",
        "unlist(summary(m)[8:9])",
        "summary(update(m, weights = hp))[[5]]",
        "summary(glm(am ~ wt, binomial, mtcars))[[12]][, 1]",
        "all.vars(glm(am ~ wt, binomial, mtcars)$formula)",
        "attr(m$terms, 'term.labels')",
        "attr(summary(m)[[2]], 'term.labels')",
        "m <- lm(mpg ~ wt + hp, mtcars, x = TRUE, y = TRUE); list(m$x[3, ], m$y)",
    ],
)
def test_a_part_is_that_of_r(code):
    assert_as_in_r(f"m <- lm(mpg ~ wt + hp, mtcars); {code}")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("lm(mpg ~ wt, mtcars)[[3]]", "keeps no part `effects`"),
        ("lm(mpg ~ wt, mtcars)[7]$qr$rank", "keeps no part `qr`"),
        ("lm(mpg ~ wt, mtcars)$xlevels", "keeps no part `xlevels`"),
        ("feols(mpg ~ wt, mtcars)[[1]]", "by its name"),
        ("summary(ivreg(mpg ~ wt | hp, data = mtcars))[4]", "by its name"),
    ],
)
def test_a_part_that_would_not_be_that_of_r_is_refused(code, message):
    with pytest.raises(NbregError, match=message):
        value_of(code)


OTHERS = {
    "wilcox.test(cars$speed, cars$dist)": 7,
    "wilcox.test(c(1.1, 3, 4.5, 7, 9, 12), conf.int = TRUE)": 9,
    "cor.test(cars$speed, cars$dist)": 9,
    "cor.test(cars$speed, cars$dist, method = 'kendall', exact = FALSE)": 8,
    "cor.test(cars$speed, cars$dist, method = 'spearman', exact = FALSE)": 8,
    **{f"prop.test({each})": 9 for each in ("3, 9", "3:4, c(9, 9)", "3:5, rep(9, 3)")},
    "binom.test(3, 9)": 9,
    "t.test(mpg ~ am, mtcars)": 10,
    "var.test(cars$speed, cars$dist)": 9,
    "fisher.test(table(mtcars$am, mtcars$vs))": 7,
    "cor.test(1:3, c(2, 1, 5))": 8,
    "chisq.test(c(3, 4, 9))": 8,
    "bartlett.test(weight ~ group, PlantGrowth)": 5,
    "moments::jarque.test(precip)": 5,
    "boot::cv.glm(cars, glm(dist ~ speed, data = cars))": 4,
    "boxplot(cars, plot = FALSE)": 6,
    "unclass(lm(dist ~ speed, cars))": 12,
    "density(precip)": 4,
    "loess(dist ~ speed, cars)": 3,
    "smooth.spline(cars$speed, cars$dist)": 4,
    **{f"{test}(lm(dist ~ speed, cars))": 4 for test in ("bptest", "bgtest", "resettest")},
}


@pytest.mark.parametrize("code", OTHERS)
def test_other_results_begin_as_in_r(code):
    assert_as_in_r(f"names({code}[1:{OTHERS[code]}])")


@pytest.mark.parametrize(
    "code", ["dwtest(lm(mpg ~ wt, mtcars))[[4]]", "boxplot(cars, plot = FALSE)[[3]]"]
)
def test_values_by_position(code):
    assert_as_in_r(code, rtol=1e-6)


@pytest.mark.parametrize(
    "code", ["gqtest(m)[[5]]", "ncvTest(m)[[3]]", "dwtest(m)[2]", "loess(mpg ~ wt, mtcars)[[5]]"]
)
def test_positions_that_hold_other_parts_in_r_are_refused(code):
    with pytest.raises(NbregError, match="by its name"):
        value_of(f"m <- lm(mpg ~ wt, mtcars); {code}")
