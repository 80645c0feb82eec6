"""The same script, run by R and by `%%lm`. And the R code that nbreg prints, run by R."""

import pytest
from answers import R, d, same

import nbreg
from nbreg.r.session import Session

START = "m <- lm(data = d, y ~ x + z + h); s <- summary(m)\nsmall <- update(m, . ~ x)\n"
SCRIPTS = [
    "coef(m)",
    "coefficients(m)['x']",
    "m$coef[2:3]",
    "coef(m)[-1]",
    "confint(m)",
    "confint(m, 'x', level = 0.9)",
    "vcov(m)[1:3, 1:3]",
    "sqrt(diag(vcov(m)))",
    "head(fitted(m))",
    "head(fitted.values(m), 3)",
    "tail(resid(m))",
    "head(residuals(m))",
    "head(m$residuals)",
    "m$fitted.values[1:4]",
    "s$coefficients[, 2]",
    "s$coefficients",
    "coef(s)['x', 'Pr(>|t|)']",
    "head(s$residuals)",
    "c(s$r.squared, s$adj.r.squared, s$sigma)",
    "s$fstatistic",
    "head(model.matrix(m))",
    "c(nobs(m), AIC(m), BIC(m), m$df.residual)",
    "AIC(small, m)",
    "c(deviance(m), sigma(m), logLik(m))",
    "sum(resid(m)^2)",
    "d$x[d$h == 'yes' & d$z > 2]",
    "nrow(d[d$flag, ])",
    "predict(m, newdata = data.frame(x = c(1, 2), z = 1, h = 'yes'), interval = 'pred')",
    "predict(m, subset(d, count > 6), interval = 'confidence', level = 0.9)[, 'lwr']",
    "predict(small, data.frame(x = seq(0, 1, by = 0.25)))",
    "coef(lm(y ~ x, d, count > 2, w))",
    "coef(lm(d$y ~ d$x))",
    "coef(lm(y ~ x, data = d[1:50, ]))",
    "coef(lm(y ~ ., data = subset(d, select = c(y, x:u))))",
    "coef(lm(y ~ x, d, subset = -(1:9)))",
    "v <- 1/d$count; v[v == Inf] <- 0\ncoef(lm(y ~ x, d, weights = v))",
    "v <- 1/d$count; v[v == 'Inf'] <- 0\nsum(v)",
    "d$new <- log(d$z)\ncoef(update(m, ~ . + new))",
    "d$x[d$x > 7] <- NA\ncoef(lm(y ~ x, d))",
    "d[d$u > 1, 'y'] <- 0\nmean(d$y)",
    "d$g <- relevel(factor(d$g), ref = 'south')\ncoef(lm(y ~ g, d))",
    "d$e <- resid(m)\ncoef(lm(e^2 ~ x, d))",
    "resid <- resid(m); fitted <- fitted(m)\ncoef(lm(abs(resid) ~ fitted))",
    "coef(lm(resid(m)^2 ~ fitted(m) + I(fitted(m)^2)))",
    "k0 <- 4\ncoef(lm(y ~ pmax(x - k0, 0), d))",
    "coef(lm(y ~ I(x - mean(d$x)), d[1:30, ]))",
    "x <- d$x; y <- d$y\ncoef(lm(y ~ x))",
    "keep <- c('a', 'c')\ncoef(lm(y ~ x, d, subset = k %in% keep))",
    "f <- 'y ~ z'\ncoef(lm(f, d))",
    "library(lmtest)\nall.equal(coef(m), coef(update(m)))",
    "a <- lm(y ~ x, d, weights = w)\ncoef(update(a, weights = NULL))",
    "a <- lm(y ~ x, d, weights = w)\nhead(summary(a)$residuals)",
    "anova(small, m)",
    "anova(small, m)$F[2]",
    "anova(m)",
    "coeftest(m)",
    "coeftest(m, vcov = vcovHC(m, type = 'HC1'))",
    "coeftest(m, vcov = vcovHC)",
    "coeftest(m, vcovHC, type = 'HC0')",
    "lmtest::coeftest(m, vcov. = sandwich::vcovCL(m, cluster = ~firm))",
    "coeftest(m, vcov = vcovCL, cluster = ~firm + year)",
    "vcovCL(m, cluster = d$firm)",
    "vcovCL(m)",
    "vcovHC(m)",
    "hccm(m, type = 'hc1')",
    "NeweyWest(m, lag = 2, prewhite = FALSE)",
    "coeftest(m, NeweyWest(m, lag = 2, prewhite = F, adjust = T))",
    "a <- update(m, ~ . + I(2 * x))\ncoeftest(a, vcovHC(a))",
    "linearHypothesis(m, c('x = 1', 'z = hyes'))$F[2]",
    "linearHypothesis(m, 'x = 1', white.adjust = TRUE)$F[2]",
    "linearHypothesis(m, c('x = 1', 'z = 2'), vcov = vcovCL(m, ~firm))$`Pr(>F)`[2]",
    "bptest(m)$p.value",
    "bptest(m, ~ fitted(m) + I(fitted(m)^2))$p.value",
    "bptest(y ~ x, ~ z, data = d)$statistic",
    "resettest(m)$p.value",
    "resettest(m, power = 2)$statistic",
    "resettest(m, power = 3:4)$statistic",
    "bgtest(m)$p.value",
    "resettest(update(m, ~ x + z - 1))$statistic",
    "bgtest(update(m, ~ x - 1))$statistic",
    "bgtest(m, order = 4)$statistic",
    "dwtest(m)$p.value",
    "dwtest(y ~ x, data = d, alternative = 'less')$p.value",
    "vif(m)",
    "vif(update(m, ~ . + k))",
    "head(hatvalues(m))",
    "head(cooks.distance(m))",
    "head(rstandard(m))",
    "coeftest(feols(y ~ x | firm, d))[, 2]",
    "sqrt(diag(vcov(feols(y ~ x | firm + year, d, cluster = ~year, weights = ~w))))",
    "vcov(feols(y ~ x, d, vcov = 'hetero'))",
    "vcov(feols(y ~ x | firm + year, d, 'twoway'))",
    "vcov(feols(y ~ x, d, cluster = c('firm', 'year')))",
]


@pytest.mark.parametrize("script", SCRIPTS)
def test_script_gives_what_r_gives(script):
    ours = Session({"d": d}).value(START + script)
    same(ours, R(START + script), 1e-6, names="anova(small" not in script)


@pytest.mark.parametrize("vcov", ["iid", "HC1", "HC3", "~firm", "~firm + year", "NW(2)"])
@pytest.mark.parametrize("weights", [None, "w0"])
def test_the_r_lines_of_the_derivation(weights, vcov):
    formula = "y ~ xm + z + I(2 * z) + offset(u)"
    fit = nbreg.lm(formula, d, weights=weights, vcov=vcov)
    lines = nbreg.steps(fit).r_code
    expected = R(
        f"fit <- lm({formula}, d, weights = {weights or 'NULL'})\n{lines}\nunname(c(se, p, adj_r2, f_p))"
    )
    same([*fit.se.dropna(), *fit.p.dropna(), fit.adj_r2, fit.f_test.p], expected, 1e-6)
