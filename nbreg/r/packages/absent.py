"""Models that nbreg leaves to other packages, under their usual names in R."""

from __future__ import annotations

from nbreg.runtime.library import refuse

_ELSEWHERE = {
    "Tobit or other censored regression: in Python, see py4etrics": (
        *("tobit", "censReg", "survreg", "Surv", "truncreg", "vglm"),
    ),
    "Heckman's selection model: in Python, see py4etrics": ("selection", "heckit", "heckit2fit"),
    "quantile regression: in Python, use statsmodels' `quantreg`": ("rq", "qr.fit", "lad"),
    "ARIMA models: in Python, use statsmodels' `ARIMA`": (
        *("arima", "Arima", "auto.arima", "arma", "sarima", "forecast"),
    ),
    "GARCH models: in Python, use the package arch": ("garch", "garchFit", "ugarchfit"),
    "systems of equations: in Python, use linearmodels' `SUR` or `IV3SLS`": (
        *("systemfit", "nlsystemfit"),
    ),
    "vector autoregressions: in Python, use statsmodels' `VAR` or `VECM`": ("VAR", "ca.jo", "VECM"),
    "mixed models: in Python, use statsmodels' `mixedlm`": ("lmer", "glmer", "lme", "nlme"),
    "ordered or multinomial choice: in Python, use statsmodels' `OrderedModel` or `MNLogit`": (
        *("polr", "clm", "multinom", "mlogit"),
    ),
    "negative binomial or zero-inflated counts: in Python, use statsmodels' discrete models": (
        *("glm.nb", "zeroinfl", "hurdle"),
    ),
    "GMM: in Python, use linearmodels' `IVGMM`": ("gmm", "pgmm"),
    "survival models: in Python, use lifelines": ("coxph", "survfit"),
    "local polynomial regression discontinuity: in Python, use the package rdrobust": (
        *("rdrobust", "rdbwselect", "rdplot", "RDestimate", "IKbandwidth"),
    ),
    "density tests at a cutoff: in Python, use the package rddensity": (
        *("rddensity", "rdplotdensity", "DCdensity"),
    ),
    "Callaway and Sant'Anna's estimator: in Python, use `ATTgt` of the package differences": (
        *("att_gt", "aggte", "ggdid"),
    ),
    "synthetic controls: in Python, use the package pysyncon": ("synth", "dataprep", "augsynth"),
    "synthetic differences in differences: in Python, use the package diff-diff": (
        "synthdid_estimate",
    ),
    "the lasso: for ridge use `lm.ridge`, and for the lasso scikit-learn's `LassoCV`": (
        *("glmnet", "cv.glmnet"),
    ),
    "machine learning: for cross-validation use `cv.glm`, and for the rest scikit-learn": (
        *("train", "trainControl", "createDataPartition", "confusionMatrix", "knn", "lda", "qda"),
        *("randomForest", "rpart", "kmeans"),
    ),
    "ROC curves: in Python, use scikit-learn's `roc_curve`": ("roc", "auc", "performance"),
    "additive models: use `ns(x, 4)` in `lm`, or statsmodels' `GLMGam` in Python": ("gam",),
    "resistant regression: for M-estimates, use `rlm`": ("lqs", "lmsreg", "ltsreg", "lmrob"),
    "exponential smoothing: in Python, use statsmodels' `ETSModel`": ("HoltWinters", "ets"),
}

for _what, _names in _ELSEWHERE.items():
    refuse(*_names, advice=f"It doesn't do {_what}.")

refuse("tsls", advice="For instruments, write `ivreg(y ~ x + w | z + w, data = d)`.")
refuse("logitmfx", "probitmfx", "poissonmfx", advice="Fit with `glm`, then use `avg_slopes(m)`.")
refuse("getSymbols", advice="Download the series as a CSV file, and use `read.csv`.")

# Tests and tools whose nearest name here would do something else.
refuse("pbgtest", "pdwtest", "pwartest", advice="On a declared panel, use `breusch_godfrey(m)`.")
refuse("glht", advice="Use `emmeans` with `pairs` or `contrast`, or `linearHypothesis`.")
refuse("princomp", advice="Use `prcomp`, whose variances divide by n − 1.")
refuse("white_test", "white_lm", advice="For White's test, write `white(m)`.")
refuse("pp.test", "PP.test", "kpss.test", advice="For a unit root, use `adf.test` or `adf`.")
refuse("po.test", "egcm", advice="For cointegration, use statsmodels' `coint` in Python.")
refuse("vcovNW", "vcovSCC", "vcovDC", advice="For a panel, use `vcovHC`, or `vcov = ~id + year`.")
refuse("fitstat", advice="The fit shows its statistics, and `glance(m)` lists them.")
refuse("printCoefmat", advice="`coeftest(m)` shows the table of coefficients.")
refuse("pander", advice="Use `kable` for a frame, or `stargazer` for a fit.")
refuse("summ", "export_summs", "tab_model", "huxreg", advice="Use `modelsummary` or `stargazer`.")
refuse("nlm", "nlminb", advice="To minimise a function, use `optim`.")
refuse("lm.fit", "lsfit", advice="For a matrix of regressors, write `lm(y ~ 0 + X)`.")
refuse("rcorr", "corr.test", advice="Use `cor` for the matrix, and `cor.test` for a p-value.")
refuse("display", "model_parameters", advice="Use `summary(m)` or `tidy(m)`.")
refuse("model_performance", advice="Use `glance(m)`.")
refuse("describeBy", "summaryBy", advice="Use `aggregate`, or `group_by` and `summarise`.")
refuse("ols_vif_tol", advice="Use `vif`.")
refuse("ols_step_all_possible", "ols_step_best_subset", advice="Use `regsubsets`.")
refuse(
    *(f"ols_step_{way}_{by}" for way in ("forward", "backward", "both") for by in ("aic", "p")),
    advice="Use `step`, which chooses by AIC.",
)
refuse("boxCox", advice="Use `boxcox`.")
refuse("sf.test", advice="Use `shapiro.test`.")
refuse("augment_columns", advice="Use `augment`.")
