"""R's `$` on fits, summaries and tests."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, a_kind, listing
from nbreg.magics.indexing import column
from nbreg.magics.objects import is_frame, to_python
from nbreg.model import statistics
from nbreg.model.fit import Fit
from nbreg.model.summary import Summary
from nbreg.model.testing import Test
from nbreg.teach.optimisation import Optimum


def coefficient_matrix(coef: pd.Series[float], se: np.ndarray, df: int) -> pd.DataFrame:
    lines = statistics.inference(coef.to_numpy(), se, df)[:4]
    return pd.DataFrame(lines.T, coef.index, ["Estimate", "Std. Error", "t value", "Pr(>|t|)"])


def own_coefficient_matrix(fit: Fit) -> pd.DataFrame:
    kept = fit.model.regression.kept
    return coefficient_matrix(fit.coef[kept], fit.model.se[kept], fit.model.covariance.df)


def _f_statistic(fit: Fit) -> pd.Series[float]:
    test = fit.f_test
    return pd.Series([test.statistic, *np.ravel(test.df or ())], ["value", "numdf", "dendf"])


_OF_SUMMARY: dict[str, Callable[[Fit], object]] = {
    "coefficients": own_coefficient_matrix,
    "residuals": lambda fit: fit.resid * fit.weights**0.5,
    "r.squared": lambda fit: fit.r2,
    "adj.r.squared": lambda fit: fit.adj_r2,
    "sigma": lambda fit: fit.sigma,
    "fstatistic": _f_statistic,
    "df": lambda fit: np.array([fit.model.regression.rank, fit.df_resid, fit.model.design.width]),
}
_MEMBERS: dict[type, Mapping[str, Callable[[Any], object]]] = {
    Summary: _OF_SUMMARY,
    Fit: {
        "coefficients": lambda fit: fit.coef,
        "residuals": lambda fit: fit.resid,
        "fitted.values": lambda fit: fit.fitted,
        "weights": lambda fit: fit.weights,
        "df.residual": lambda fit: fit.df_resid,
        "rank": lambda fit: fit.model.regression.rank,
    },
    Test: {
        "statistic": lambda test: test.statistic,
        "parameter": lambda test: np.ravel(test.df or np.nan),
        "p.value": lambda test: test.p,
        # car lays out a linear hypothesis in two rows, with the test in the second.
        "F": lambda test: np.array([np.nan, test.statistic]),
        "Pr(>F)": lambda test: np.array([np.nan, test.p]),
    },
    Optimum: {
        "coef": lambda found: found.coef,
        "path": lambda found: found.path,
        "converged": lambda found: found.converged,
    },
}


def member(owner: object, name: str) -> object:
    """As in R, the start of a name will do: `m$coef`."""
    if type(owner) is dict and name in owner:
        return owner[name]
    if is_frame(owner):
        return column(owner, name)
    known = owner if isinstance(owner, Mapping) else _MEMBERS.get(type(owner))
    if known is None:
        kind = a_kind(to_python(owner))
        raise NbregError(
            f"`$` takes a part of a frame, a fit, a summary or a test, and this is {kind}."
        )
    matches = [name] if name in known else [other for other in known if str(other).startswith(name)]
    if len(matches) != 1:
        raise NbregError(
            f"There is no part `{name}` here. There are {listing((f'`{k}`' for k in known), 12)}."
        )
    found = known[matches[0]]
    return (
        found
        if known is owner
        else found(Fit(owner.model) if isinstance(owner, Summary) else owner)
    )
