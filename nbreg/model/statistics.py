"""Statistics of a whole model, of its coefficients and of its rows."""

from __future__ import annotations

import numpy as np
import pandas as pd

from nbreg.estimate.distributions import t_critical, t_two_sided
from nbreg.model.fitting import Model

TIDY = pd.Index(["estimate", "se", "t", "p", "lower", "upper"])


def t_and_p(estimates: np.ndarray, errors: np.ndarray, df: int) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(all="ignore"):
        t = estimates / errors
    return t, t_two_sided(t, df)


def inference(
    estimates: np.ndarray, errors: np.ndarray, df: int, level: float = 0.95
) -> np.ndarray:
    """A line for each of `TIDY`."""
    reach = t_critical(level, df) * errors
    return np.array(
        [estimates, errors, *t_and_p(estimates, errors, df), estimates - reach, estimates + reach]
    )


def adjusted_r2(model: Model) -> float:
    regression = model.regression
    if not regression.df_resid:
        return np.nan
    return (
        1 - (1 - regression.r2) * (regression.nobs - regression.has_constant) / regression.df_resid
    )


def within_r2(model: Model) -> float:
    regression = model.regression
    return 1 - regression.rss / regression.within_squares if regression.within_squares else np.nan


def log_likelihood(model: Model) -> float:
    model.require_ordinary("The likelihood, and so AIC and BIC,", effects_too=False)
    n, weights = model.regression.nobs, model.regression.problem.weights
    with np.errstate(divide="ignore"):
        deviance = n * (np.log(2 * np.pi * model.regression.rss / n) + 1)
    return float((0 if weights is None else np.log(weights).sum()) - deviance) / 2


def information_criterion(model: Model, penalty: float) -> float:
    """The error variance counts as a parameter."""
    return -2 * log_likelihood(model) + penalty * (model.regression.parameters + 1)


def influence(model: Model) -> dict[str, np.ndarray]:
    """For each counted row. A row of leverage 1 has no standardised residual."""
    instead = "`fit.fitted` and `fit.resid` are there."
    model.require_ordinary("Leverage, and so influence,", effects_too=False, instead=instead)
    regression, leverage = model.regression, model.regression.leverage
    with np.errstate(all="ignore"):
        room = np.where(leverage < 1, 1 - leverage, np.nan)
        standardised = regression.weighted_resid / np.sqrt(regression.variance * room)
        cooks = standardised**2 * leverage / (room * regression.parameters)
    return {"std_resid": standardised, "leverage": leverage, "cooks_d": cooks}
