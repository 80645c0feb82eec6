"""What each row contributes to a fit."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nbreg.estimate.regression import regress
from nbreg.model.fitting import Model


def influence(model: Model) -> dict[str, np.ndarray]:
    """For each counted row. A row of leverage 1 has no standardised residual."""
    instead = "Its fitted values and residuals are there."
    model.require("leverage", "Leverage, and so influence,", instead)
    result = model.result
    leverage = result.leverage
    with np.errstate(all="ignore"):
        # A residual's variance is σ²(1 - h), since the fit is drawn towards its own row.
        remainder = np.where(leverage < 1, 1 - leverage, np.nan)
        spread = np.sqrt(result.dispersion * remainder)
        standardised = result.residuals("deviance") / spread
        pearson = result.residuals("pearson") / spread
        cooks = pearson**2 * leverage / (remainder * result.parameters)
    return {"std_resid": standardised, "leverage": leverage, "cooks_d": cooks}


def added_variable(model: Model, at: int) -> tuple[np.ndarray, np.ndarray]:
    """Column `at` and the response, each net of the other columns, on the counted rows."""
    model.require("sums_of_squares", "The added-variable plot")
    result, problem = model.result, model.result.problem
    others = result.kept & (np.arange(model.design.width) != at)
    column = regress(replace(problem, x=problem.x.keeping(others), y=problem.x.column(at))).resid
    # Frisch-Waugh-Lovell: what is left of y is the slope times that, plus the full fit's residuals.
    return column, result.resid + result.coef[at] * column
