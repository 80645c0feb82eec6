"""Choosing a model, checking its rows, and the analysis of variance."""

import pickle

import numpy as np
import pytest
from r_values import assert_as_in_r, assert_prints_as_in_r, printed, value_of
from scipy import stats

from nbreg import NbregError
from nbreg.estimate.distributions import studentised_range_above

PACKAGES = ("MASS", "car", "broom")
CARS = "k <- datasets::mtcars; "
GAPS = CARS + "k$hp[c(3, 9)] <- NA; "
BIG = "mpg ~ wt + hp + qsec + drat + factor(cyl)"

STEPS = [
    f"step(lm({BIG}, k))",
    f"step(lm({BIG}, k, weights = carb), k = log(32))",
    f'step(lm({BIG}, k), direction = "both", test = "F")',
    f"step(lm({BIG}, k), list(lower = ~qsec), steps = 1)",
    f"stepAIC(lm({BIG}, k), ~ .^2, steps = 3)",
    'step(lm(mpg ~ 1, k), ~ wt * hp + qsec, direction = "forward")',
    'step(lm(mpg ~ 1, k), formula(lm(mpg ~ ., k)), direction = "forward")',
    "step(lm(mpg ~ drat + qsec, k), list(lower = lm(mpg ~ 1, k), upper = lm(mpg ~ ., k)))",
    "step(lm(mpg ~ wt + I(2 * wt) + hp + drat, k))",
    "step(lm(mpg ~ wt * factor(am) * hp, k, subset = carb < 8))",
    'step(glm(am ~ drat + disp + carb + hp, binomial, k), test = "Chisq")',
    "stepAIC(glm(carb ~ wt + vs, poisson, k), ~ . + hp + factor(gear))",
    "step(glm(mpg ~ wt + hp + drat, gaussian, k), k = 3)",
]
FITS = [
    CARS + "m <- lm(mpg ~ log(disp) + I(hp^2) + factor(cyl) * wt, k); ",
    CARS + "m <- lm(mpg ~ wt + I(2 * wt) + hp, k, weights = carb); ",
    GAPS + "m <- lm(mpg ~ wt + hp, k); ",
    GAPS + "m <- lm(mpg ~ wt + hp, k, na.action = na.exclude); ",
    CARS + "m <- lm(mpg ~ wt + factor(carb), k); ",
    CARS + "m <- glm(am ~ wt, binomial, k); ",
    CARS + "m <- glm(carb ~ wt + hp, quasipoisson, k); ",
]
WARP = "w <- datasets::warpbreaks; "
AOVS = [
    WARP + "a <- aov(breaks ~ wool * tension, data = w); ",
    WARP + "w$breaks[c(1:4, 30)] <- NA; a <- aov(breaks ~ tension * wool, data = w); ",
    CARS + "a <- aov(formula = mpg ~ factor(cyl) + factor(gear), data = k); ",
    CARS + "a <- aov(mpg ~ factor(cyl) * factor(gear), data = k); ",
]


@pytest.mark.parametrize("code", STEPS)
def test_a_search_prints_each_step_and_ends_as_in_r(code):
    found = "list(b = coef(s), step = as.character(s$anova$Step), path = as.matrix(s$anova[-1]))"
    assert_as_in_r(
        f"{CARS}s <- {code[:-1]}, trace = 0); {found}".replace("as.matrix", "unlist"),
        PACKAGES,
        1e-6,
    )
    if "~ ., k" not in code and "^2" not in code:  # R breaks a long formula into lines
        assert_prints_as_in_r(f"{{{CARS}invisible({code})}}")


@pytest.mark.parametrize(
    "code",
    [
        'add1(lm(mpg ~ wt, k), ~ . * hp + factor(cyl), test = "F")',
        'add1(lm(mpg ~ wt, k, weights = carb), c("hp", "qsec"), test = "Chisq", k = 3)',
        'add1(glm(am ~ wt, binomial, k), ~ . + hp + drat, test = "LRT")',
        'add1(glm(mpg ~ wt, gaussian, k), ~ . + hp, test = "Chisq")',
        'add1(glm(carb ~ wt, quasipoisson, k), ~ . + hp, test = "F")',
        'drop1(glm(carb ~ wt + hp, quasipoisson, k), test = "Chisq")',
        'drop1(glm(mpg ~ wt + hp, gaussian, k), test = "F")',
        'drop1(lm(mpg ~ wt * hp, k), ~ ., test = "F")',
        "hat(k$wt)",
        "hat(model.matrix(mpg ~ wt + hp, k))",
        "hat(cbind(k$wt, k$hp), intercept = FALSE)",
        "unclass(outlierTest(lm(mpg ~ wt, k), cutoff = Inf, n.max = 5, order = FALSE))",
        "set.seed(1); x <- durbinWatsonTest(lm(mpg ~ wt, k), 3); c(x$r, x$dw, x$p, runif(1))",
        'set.seed(1); dwt(lm(mpg ~ 0 + wt + qsec, k), reps = 99, alternative = "negative")$p',
        "durbinWatsonTest(k$mpg - 20, max.lag = 2)",
        'linearHypothesis(lm(mpg ~ wt + hp, k), c("wt", "hp"), vcov = vcovHC, type = "HC1")$F',
        "m <- lm(mpg ~ wt, k); n <- m; n$se <- 1; n[['k']] <- 2; c(n$se, n$k, predict(n), AIC(n))",
        "f <- function(p) lm(mpg ~ I(wt^p), k); m <- f(2); m$x <- 1; coef(update(m, . ~ . + hp))",
        'coef(feols(mpg ~ wt * hp + am, k), keep = "wt", drop = "!:")',
        'se(feols(mpg ~ wt + hp, k), vcov = "hc1", keep = "w")',
        "vcov(summary(feols(mpg ~ wt, k), vcov = 'hetero'))[2, 2] * feols(mpg ~ wt, k)$nobs",
        "lht(glm(am ~ wt, binomial, k), 'wt', vcov = vcovHC, type = 'HC1')$Chisq",
        "lht(AER::ivreg(mpg ~ wt | hp, data = k), 'wt', vcov = vcovHC, type = 'HC1')$Chisq",
        "lht(plm::plm(y ~ x, d, index = 'g'), 'x', vcov = vcovHC, type = 'HC1')$Chisq",
        "contrasts(factor(k$cyl))",
        "contrasts(ordered(k$gear))",
        "contrasts(k$am == 1)",
        "cbind(contr.sum(3), contr.helmert(3), contr.SAS(3), contr.treatment(3))[, 5:8]",
        'contr.helmert(c("a", "b", "c", "d"))',
        "attr(terms(y ~ a * b + log(c) - 1), 'order') + attr(terms(y ~ a - 1), 'intercept')",
        "labels(terms(mpg ~ . - wt, data = k))",
        "coef(lm(terms(lm(mpg ~ wt, k)), k))",
        "all.vars(update(terms(y ~ x), . ~ . + z))",
        'rstandard(lm(mpg ~ wt, k, weights = hp), type = "pred")',
        'rstandard(glm(carb ~ wt, quasipoisson, k), type = "pearson")',
        "dplyr::pull(tidy(lm(mpg ~ wt, k))[2, 2]) + faraway::ilogit(0.3)",
        'r2(feols(mpg ~ wt | cyl, k), c("wr2", "r2", "ar2"))',
        'r2(feols(mpg ~ 0 + wt + hp, k, weights = ~carb), c("r2", "ar2"))',
        "glance(feols(mpg ~ 0 + wt | hp ~ disp, k))$adj.r.squared",
        "se(feols(y ~ x | firm, d, panel.id = ~ firm + year))",
        *(
            f"m <- estimatr::iv_robust(mpg ~ hp + wt | wt + disp + qsec, k{more});"
            " c(summary(m)$coefficients, tidy(m)[2, 6], m$r.squared,"
            " confint(m), coef(update(m, data = k[-1, ])))"
            for more in ("", ", weights = carb", ", se_type = 'HC3'", ", se_type = 'stata'")
        ),
        "all.vars(formula(lm(mpg ~ ., k)))",
    ],
)
def test_values(code):
    assert_as_in_r(CARS + code, PACKAGES, 1e-6)


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize(
    "code",
    [
        "lapply(lm.influence(m), as.vector)",
        "lapply(influence(m), as.vector)",
        "influence.measures(m)$infmat",
        "influence.measures(m)$is.inf",
        "cbind(a = dffits(m), b = covratio(m), c = rstudent(m), dfbetas(m))",
        "unclass(outlierTest(m))",
    ],
)
def test_influence(fit, code):
    assert_as_in_r(fit + code, PACKAGES, 1e-6)


@pytest.mark.parametrize("fit", AOVS)
@pytest.mark.parametrize(
    "code",
    [
        "coef(a)",
        "class(a)",
        "summary.lm(a)$coefficients",
        "summary(a)[[1]]",
        "tidy(a)",
        "tidy(TukeyHSD(a))",
        "tidy(TukeyHSD(a, attr(terms(a), 'term.labels')[2], TRUE, conf.level = 0.9))",
    ],
)
def test_analysis_of_variance(fit, code):
    assert_as_in_r(fit + code, PACKAGES, 1e-5)


@pytest.mark.parametrize(
    "code",
    [
        *(fit + "summary(a)" for fit in AOVS),
        *(fit + "a" for fit in AOVS),
        WARP + "summary(aov(breaks ~ 1, w))",
        WARP + "TukeyHSD(aov(breaks ~ wool + tension, data = w), ordered = TRUE)",
        CARS + "summary(influence.measures(lm(mpg ~ wt + hp, data = k)))",
        CARS + "influence.measures(lm(mpg ~ wt + hp, data = k))",
        CARS + "outlierTest(lm(mpg ~ wt, k))",
        CARS + "outlierTest(lm(hp ~ wt, k), cutoff = 5)",
        CARS + "set.seed(3); durbinWatsonTest(lm(mpg ~ wt + hp, k))",
        CARS + 'set.seed(3); dwt(lm(mpg ~ wt + hp, k), alternative = "positive")',
        CARS + "faraway::sumary(lm(mpg ~ wt + hp, k, weights = carb))",
        CARS + "faraway::sumary(glm(am ~ wt, binomial, k))",
        CARS + "faraway::sumary(glm(carb ~ wt, quasipoisson, k))",
    ],
)
def test_printing(code):
    assert_as_in_r("0", PACKAGES)
    assert_prints_as_in_r(f"{{{code}}}")


def test_an_aov_is_stored():
    fit = value_of(AOVS[0] + "a")
    assert type(pickle.loads(pickle.dumps(fit))) is type(fit)


def test_a_hypothesis_shows_its_two_sums_of_squares():
    shown = " ".join(printed(CARS + 'linearHypothesis(lm(mpg ~ wt + hp, k), "hp")').split())
    assert "Restricted 30 278.32 Unrestricted 29 195.05 1 83.27" in shown


@pytest.mark.parametrize(("means", "df"), [(2, 2), (3, 5), (10, 30), (150, 3), (40, 5000)])
def test_the_studentised_range_is_scipys(means, df):
    q = np.array([0.5, 3, 5.5, 12])
    expected = stats.studentized_range.sf(q, means, df)
    np.testing.assert_allclose(studentised_range_above(q, means, df), expected, 1e-7, 1e-10)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (GAPS + "step(lm(mpg ~ wt, k), ~ . + hp)", r"`\+ hp` the model has 30 rows, and it had 32"),
        (GAPS + "add1(lm(mpg ~ wt, k), ~ . + hp)", "na.omit"),
        (CARS + "m <- lm(mpg ~ wt + drat, k); k$mpg <- k$hp; step(m)", "data have changed"),
        (CARS + "step(lm(mpg ~ wt + hp, k), ~ wt + qsec)", "`hp`, which the upper scope lacks"),
        (CARS + "step(glm(carb ~ wt, quasipoisson, k))", "no finite AIC"),
        (CARS + "step(lm(mpg ~ wt, k), scale = 2)", "no argument `scale`"),
        (CARS + "aov(mpg ~ wt + Error(cyl), k)", "one error term"),
        (CARS + "TukeyHSD(aov(mpg ~ cyl, k))", "factor"),
        (CARS + "dwt(lm(mpg ~ wt, k, weights = hp))", "without weights"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(NbregError, match=message):
        value_of(code)
