"""Tests and tables for `lm` and `glm`, as R and a script compute them from the same lines."""

import pytest
from answers import R, d, same

from nbreg.r.session import ScriptSession

LINEAR = "m <- lm(y ~ x + z * h + k, d); small <- lm(y ~ x, d)\n"
WEIGHTED = "m <- lm(y ~ xm + gm + I(2 * xm), d, weights = w)\n"
LOGIT = "m <- glm(flag ~ xm + z * h, binomial, d); small <- update(m, . ~ xm)\n"
PROBIT = "m <- glm(flag ~ xm + k, binomial('probit'), d, weights = count + 1)\n"
QUASI = "m <- glm(count ~ x + k, quasipoisson, d, offset = log(z)); small <- update(m, ~ . - k)\n"

OF_ANY = [
    "coef(m)",
    "summary(m)$coefficients",
    "head(resid(m, 'pearson'))",
    "head(m$residuals)",
    "c(0, head(weights(m))) |> unname()",
    "head(rstudent(m))",
    "head(rstandard(m))",
    "head(cooks.distance(m))",
    "dim(m$model)",
    "c(sigma(m), deviance(m), nobs(m), AIC(m), BIC(m))",
    "summary(m)$cov.unscaled",
    *(f"diag(vcovHC(m, '{kind}'))" for kind in ["const", "HC1", "HC3", "HC4", "HC4m", "HC5"]),
    "diag(vcovCL(m, ~firm))",
    "diag(vcovCL(m, d$firm, type = 'HC0', cadjust = FALSE))",
    "diag(vcovCL(m, d[c('firm', 'year')], type = 'HC1'))",
    "diag(NeweyWest(m))",
    "diag(vcovHAC(m))",
    "diag(kernHAC(m))",
    "diag(bread(m) %*% crossprod(estfun(m)))",
    "coeftest(m, sandwich)",
    "coefci(m, 2, 0.9, vcov. = vcovHC, type = 'HC1')",
    "unlist(predict(m, d[c(1, 3), ], se.fit = TRUE, type = 'response')[1:2], use.names = FALSE)",
    "as.matrix(broom::glance(m))",
]
OF_UNALIASED = [
    "confint(m, level = 0.9)",
    "confint.default(m)",
    "anova(m)",
    "Anova(m)",
    "Anova(m, type = 3)",
    "unname(as.matrix(anova(small, m)))",
    "unname(as.matrix(anova(m, small, test = 'Chisq')))",
    "waldtest(small, m, vcov = vcovHC)",
    "waldtest(m, 1, test = 'Chisq')",
    "waldtest(m)",
    "linearHypothesis(m, matchCoefs(m, 'k|z'))[2, ]",
    "linearHypothesis(m, diag(length(coef(m)))[2:3, ] * -2, c(1, 0), test = 'F', vcov. = vcovHC)",
    "deltaMethod(m, 'b1 / exp(b2)', parameterNames = paste0('b', seq_along(coef(m)) - 1))",
    "as.matrix(broom::tidy(m, conf.int = TRUE)[-1])",
    "as.matrix(broom::tidy(coeftest(m, vcovHC), conf.int = TRUE)[-1])",
    "as.matrix(broom::augment(m)[1:3, c('.fitted', '.resid', '.hat', '.sigma', '.cooksd')])",
    "set.seed(1); diag(vcovBS(m, ~firm, R = 20))",
    "set.seed(2); diag(vcovBS(m, R = 20))",
    "s <- marginaleffects::avg_slopes(m); signif(c(s$estimate, s$std.error), 3)",
]
CASES = [
    *(start + line for start in (LINEAR, WEIGHTED, LOGIT, PROBIT, QUASI) for line in OF_ANY),
    *(start + line for start in (LINEAR, LOGIT, QUASI) for line in OF_UNALIASED),
    LINEAR + "coeftest(m, vcovHC(lm(y ~ k + z * h + x, d)), df = Inf)",
    LINEAR + "coeftest(m, unname(vcovHC(m)))",
    LINEAR + "Anova(m, white.adjust = TRUE)",
    LINEAR + "lrtest(small, m)",
    # One row has so much leverage that each of the caps on the power of 1 - h binds.
    *(
        f"d$x[1] <- 10 * max(d$x); vcovHC(lm(y ~ x, d), '{kind}')"
        for kind in ["HC4", "HC4m", "HC5"]
    ),
    LINEAR + "head(cbind(dffits(m), dfbetas(m)[, 2], dfbeta(m)[, 3]))",
    LINEAR + "linearHypothesis(m, c(0, 1, -1, 0, 0, 0, 0, 0), rhs = 0.5)",
    LINEAR + "bptest(m, ~ z + k, data = d, studentize = FALSE)$p.value",
    LINEAR + "bptest(m, ~ 0 + z + x, data = d)$p.value",
    LINEAR + "bptest(update(m, ~ x + z - 1))$p.value",
    LINEAR + "resettest(update(small, ~ . + z), type = 'regressor')$p.value",
    LINEAR + "bgtest(m, 3, type = 'F')$p.value",
    LINEAR + "encomptest(small, lm(y ~ z + u, d), data = d)",
    LOGIT + "lrtest(m, 'z:h')",
    LOGIT + "c(m$null.deviance, m$df.null, m$aic, m$iter, head(m$weights), logLik(m)) + 0",
    LOGIT + "coef(update(m, family = binomial(link = 'cloglog')))",
    LOGIT + "as.matrix(broom::tidy(m, exponentiate = TRUE)[-1])",
    "link <- 'probit'; family <- binomial(link); coef(glm(flag ~ x, family, d))",
    "sapply(c('logit', 'probit'), function(l) coef(glm(flag ~ x, binomial(l), d))[[2]])",
    "summary(glm(cbind(count, 8 - count) ~ x, 'quasibinomial', d))$coefficients",
    "summary(glm(y ~ x, data = d))$coefficients",
    "head(model.matrix(~ x * k, d))",
    "head(model.matrix(y ~ 0 + gm + xm, d))",
    "dim(model.frame(y ~ xm + log(z), d, subset = flag))",
    "coef(feols(y ~ x + x^2 + (z + u)^2 | firm, d)) |> unname()",
    "coef(feols(y ~ x | p ~ z1, d)) |> unname()",
    "a <- feols(y ~ x | firm + year, d); c(AIC(a), BIC(a), se(a, cluster = ~year)[[1]])",
    "coeftest(feols(y ~ x + z, d, cluster = ~firm))",
    "m <- estimatr::lm_robust(y ~ x, d, clusters = firm); coefci(m)",
    *(
        f"m <- update(lm(y ~ xm, d, subset = u > 0, na.action = na.exclude), ~ . + z)\n{line}"
        for line in [
            "c(resid(m), fitted(m), predict(m), length(m$residuals)) |> unname()",
            "cbind(hatvalues(m), rstudent(m), predict(m, se.fit = TRUE)$se.fit)",
        ]
    ),
    WEIGHTED + "coefci(m, vcov. = vcovHC)",
    LINEAR + "bgtest(m, 2, order.by = d$u)$p.value",
    LINEAR + "dwtest(m, order.by = ~count, data = d)$p.value",
    "d$m <- 1; m <- lm(y ~ x, d); bptest(m, ~ fitted(m) + I(fitted(m)^2))$p.value",
    "se(summary(feols(y ~ x + z | firm, d), cluster = ~year))",
    "coef(lm(d$y ~ ., d[c('y', 'x', 'u')]))",
    "m <- lm(y ~ x, d); d$firm <- d$year; vcovCL(m, ~firm)",
    "fixef(feols(y ~ x | year, d))$year",
    "f <- function(data, v) coef(lm(reformulate(v, 'y'), data)); f(d[1:50, ], c('x', 'z'))",
    "f <- function(w = NULL) coef(lm(y ~ x, d[1:2], weights = w)); c(f(), f(d$w))[c(2, 4)]",
    "coef(lm(update(y ~ x, log(.) ~ . + z), d))",
    "coef(do.call(lm, list(y ~ x, data = d, weights = d$w)))",
    "with(d, coef(lm(y ~ x + g)))",
    "cube <- function(v) v^3; predict(lm(y ~ cube(x) + tan(u), d), data.frame(x = 1:2, u = 0.5))",
    "X <- cbind(d$x, d$z); coef(lm(d$y ~ X))",
    "y <- d$y; x <- d$x; coef(lm(y[-1] ~ diff(x)))",
    "m <- lm(y ~ x, subset(d, u > 0)); d$x <- d$x * 2; coef(update(m))",
    "x <- d$x; y <- d$y; m <- lm(y ~ x); x <- x[1:9]; y <- y[1:9]; coef(update(m))",
    *(
        f"m <- estimatr::lm_robust(y ~ xm + k, d{options})\nsummary(m)$coefficients"
        for options in [
            "",
            ", weights = w",
            ", se_type = 'stata', alpha = 0.1",
            ", clusters = firm",
            ", clusters = firm, se_type = 'stata', weights = w",
            ", clusters = firm, se_type = 'CR0'",
            ", fixed_effects = ~year",
            ", fixed_effects = ~firm, clusters = firm, se_type = 'stata'",
        ]
    ),
]


@pytest.mark.parametrize("script", CASES)
def test_script_gives_what_r_gives(script):
    *before, last = script.splitlines()
    if last.startswith("linearHypothesis") and last.endswith(")"):  # a Test, in the notebook
        last += "[1:2, ]"
    same(ScriptSession({"d": d}).value("\n".join([*before, last])), R(script), 2e-5)
