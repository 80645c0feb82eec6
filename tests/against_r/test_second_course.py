"""Instruments, panels and time series, as R and a script compute them from the same lines."""

import pytest
from answers import R, d, same

from nbreg.r.session import ScriptSession

PACKAGES = "library(AER); library(plm); library(tseries); library(prais); library(orcutt)\n"

IV_FITS = [
    "y ~ p + x | z1 + x, data = d",
    "y ~ xm + p + gm + q | . - p - q + z1 + z2 + z3, data = d, weights = w",
    "y ~ h * p | h * z1 + z2, data = d, subset = x > 3",
    "y ~ p + x, ~ x + z1 + z2, d",
]
OF_IV = [
    "summary(m)$coefficients",
    "summary(m, diagnostics = TRUE)$diagnostics",
    "s <- summary(m, vcov = sandwich, diagnostics = TRUE); c(s$diagnostics[, 3], s$waldtest) + 0",
    "c(summary(m)$r.squared, summary(m)$adj.r.squared, m$sigma, nobs(m))",
    "head(cbind(resid(m), fitted(m), predict(m)))",
    "coeftest(m, vcovHC(m, 'HC1'))",
    "confint(m)",
    "diag(vcovCL(m, d$firm[as.numeric(names(resid(m)))]))",
    "linearHypothesis(m, 'p = 0')$Chisq",
]
PANEL = (
    "e <- d[!duplicated(d[c('firm', 'year')]), c(1:11, 13, 17, 20)]\n"
    "P <- pdata.frame(e, index = c('firm', 'year'))\n"
)
PANEL_FITS = [
    "y ~ xm + h, P",
    "y ~ x + year + I(2 * x), P, model = 'within'",
    "y ~ x + z, P, effect = 'twoways'",
    "y ~ x + z, e, index = c('firm', 'year'), effect = 'time'",
    "y ~ p + x | z1 + x, P",
    "y ~ xm + h, P, model = 'random'",
    "y ~ xm + k, P, model = 'fd'",
    "y ~ x + z - 1, P, model = 'fd'",
    "y ~ x + z - 1, P, model = 'pooling'",
    "y ~ p + x | z1 + x, P, model = 'fd'",
    "y ~ xm + h, P, model = 'between'",
    "diff(y) ~ lag(x, 0:1) + lead(z), P, model = 'pooling'",
    "y ~ x + z, P, subset = u > 0, model = 'pooling'",
]
OF_PANEL = [
    "summary(m)$coefficients",
    "c(summary(m)$r.squared, nobs(m), df.residual(m), pdim(m)$nT$N) + 0",
    "summary(m)$fstatistic$p.value",
    "confint(m)",
    "as.numeric(head(resid(m)))",
]
OF_CLUSTERED = [
    "coeftest(m, vcovHC)",
    "diag(vcovHC(m, type = 'sss', cluster = 'time'))",
    "diag(vcovHC(m, 'white1', 'HC1'))",
    "diag(vcovHC(m, 'white2', 'HC3'))",
]
SERIES = "a <- ts(d$x, start = c(1990, 3), frequency = 12); B <- ts(d[1:40, 1:3], end = 2000)\n"
DATED = "Z <- zoo(d[1:9, 1:3], c(9, 1, 2, 4, 5, 6, 12, 13, 20))\n"
AUTOREGRESSIVE = [
    "prais_winsten(lchnimp ~ lchempi + lgas, barium, 't')",
    "prais_winsten(lchnimp ~ lchempi, barium[131:1, ], 't', twostep = TRUE)",
    "cochrane.orcutt(lm(lchnimp ~ lchempi + lgas, barium))",
]
CASES = [
    *(f"m <- ivreg({fit})\n{line}" for fit in IV_FITS for line in OF_IV),
    *(f"m <- ivreg({fit})\ncoeftest(m, vcovHC)" for fit in IV_FITS if "weights" not in fit),
    "coeftest(ivreg(y ~ 0 + x + p | 0 + x + z1 + z2, data = d), vcovHC)",
    "m <- ivreg(y ~ p | z1, data = d); coef(update(m, . ~ . + x | . + x, subset = u > 0))",
    "m <- ivreg(y ~ p + x | z1 + x, data = d); waldtest(m, ivreg(y ~ p | z1, data = d))",
    *(f"{PANEL}m <- plm({fit})\n{line}" for fit in PANEL_FITS for line in OF_PANEL),
    *(
        f"{PANEL}m <- plm({fit})\n{line}"
        for fit in PANEL_FITS
        for line in OF_CLUSTERED
        if "between" not in fit
    ),
    *(
        f"{PANEL}as.numeric({line})"
        for line in [
            "lag(P$x)",
            "lag(P$x, 2, shift = 'row')",
            "diff(log(P$z), 2)",
            "Between(P$xm)",
            "Between(P$xm, na.rm = TRUE)",
            "Within(P$xm, 'time', na.rm = TRUE)",
            "between(P$x)",
            "lag(subset(P, x > 4)$x)",
            "pdata.frame(e, 'firm')$time",
            "pdata.frame(d[1:2], 30)$id",
            "c(pvar(P)$id.variation, pvar(P)$time.variation, unlist(pdim(P)$nT), is.pbalanced(P))",
            "fixef(plm(y ~ x, P))",
            "fixef(plm(y ~ x, P), type = 'dmean')",
            "head(fixef(plm(lwage ~ union, wagepan, effect = 'twoways')))",
            "fixef(plm(lwage ~ union, wagepan, effect = 'twoways'), 'time', 'dfirst')",
            "head(fitted(plm(y ~ p + x | z1 + x, P)))",
            "head(fitted(plm(y ~ x, P, model = 'random')))",
            "phtest(plm(y ~ x + z, P, model = 'random'), plm(y ~ x + z, P))$p.value",
            "phtest(lwage ~ union + married, data = wagepan)$p.value",
            "pFtest(plm(y ~ x, P), plm(y ~ x, P, model = 'pooling'))$p.value",
            "plmtest(plm(y ~ x, P, model = 'pooling'))$p.value",
            "plmtest(plm(y ~ x, P, model = 'pooling'), 'time', 'bp')$p.value",
            "coef(update(plm(y ~ x, P), . ~ . + z, model = 'fd'))",
            "linearHypothesis(plm(y ~ x + z, P), 'x = z', vcov. = vcovHC)$Chisq",
            "coef(lm(y ~ year, P))",
        ]
    ),
    *(
        f"{SERIES}x <- {line}; c(as.numeric(x), tsp(x))"
        for line in [
            "window(a, 1995, c(1995, 7))",
            "window(B, end = 1963)[, 'x']",
            "time(window(a, start = 1999.5))",
            "cycle(window(a, end = 1991))",
            "stats::lag(window(B, 1997), -2)",
            "diff(log(window(a, 1998)), 12)",
            "diff(window(B, 1995), differences = 2)",
            "B[, 1] - stats::lag(window(B[, 2], 1995), 1) * 2",
            "cbind(window(B[, 1], 1997), stats::lag(window(B[, 2], 1998), -1))",
            "ts.intersect(B[, 1], window(B, 1999))",
            "na.omit(ts(c(NA, 1, 2, NA), 2000, frequency = 4))",
            "c(start(a), end(a), frequency(a), a[2:3], B[2, 3])",
            "acf(a, plot = FALSE)$lag",
            "pacf(a, 4, plot = FALSE)$acf",
            "acf(d$y, 3, 'cov', FALSE)$acf",
            "Box.test(a, 5, 'Ljung', 1)$p.value",
            "unlist(adf.test(cumsum(d$u))[c('statistic', 'parameter', 'p.value')])",
            "adf.test(cumsum(d$u), 'explosive', 0)$p.value",
        ]
    ),
    *(
        f"{DATED}x <- {line}; c(as.numeric(x), index(x))"
        for line in [
            "Z$x",
            "stats::lag(Z$x, -1)",
            "diff(Z)",
            "Z$y / stats::lag(Z$x)",
            "Z[2:3, ]",
            "window(Z, start = 5)",
        ]
    ),
    *(
        f"m <- {fit}\n{line}"
        for fit in AUTOREGRESSIVE
        for line in ["summary(m)$coefficients[, -3]", "c(m$rho)", "range(resid(m))"]
    ),
    f"s <- summary({AUTOREGRESSIVE[0]})\n"
    "c(s$r.squared, s$adj.r.squared, s$sigma, s$fstatistic[[1]])",
    f"m <- {AUTOREGRESSIVE[2]}; c(m$r.squared, m$adj.r.squared)",
    "m <- lm(lwage ~ union, wagepan); c(dwtest(m)$p.value, bgtest(m, 2)$statistic[[1]])",
]


@pytest.mark.parametrize("script", CASES)
def test_script_gives_what_r_gives(script):
    same(ScriptSession({"d": d}).value(PACKAGES + script), R(PACKAGES + script), 2e-5)


# Each model of dynlm, and the same regression with its lags written out for `lm`.
DYNAMIC = {
    "y ~ L(y) + L(x, 0:2) + trend(S), S": "y[i] ~ y[i - 1] + x[i] + x[i - 1] + x[i - 2] + I(i/4)",
    "d(y) ~ L(d(log(z))) + season(S), S": "diff(y)[-1] ~ diff(log(z))[-119] + factor(i %% 4)",
    "y ~ I(L(x, 2)^2) + xm, S, weights = w": "y[i] ~ I(x[i - 2]^2) + xm[i], weights = w[i]",
    "y ~ L(x, -1), S, start = c(1990, 4), end = c(2019, 4)": "y[j] ~ x[j + 1]",
    "S[, 'y'] ~ window(S[, 'x'], c(1990, 4))": "y[i] ~ x[i]",
    "y ~ L(x, 2) + g, d": "y[i] ~ x[i - 2] + g[i]",
    "y ~ L(x, 2), zoo(d[1:2], (1:120)^2)": "y[i] ~ x[i - 2]",
}


@pytest.mark.parametrize("model", DYNAMIC)
def test_dynlm_is_lm_on_shifted_rows(model):
    start = "S <- ts(d[c('y', 'x', 'z', 'w', 'xm')], start = c(1990, 2), frequency = 4)\n"
    ours = ScriptSession({"d": d}).value(f"{start}summary(dynlm({model}))$coefficients")
    theirs = R(f"i <- 3:120; j <- 3:119; summary(with(d, lm({DYNAMIC[model]})))$coefficients")
    same(ours, theirs, names=False)
