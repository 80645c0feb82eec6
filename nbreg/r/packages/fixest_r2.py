"""fixest's measures of fit."""

from __future__ import annotations

import math

import numpy as np

from nbreg.errors import one_of, r_gives, takes_words
from nbreg.model.fit import Fit
from nbreg.present.summary import Summary
from nbreg.r.stats.models import accessors, fits
from nbreg.runtime.library import function
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import labels

_PSEUDO = ("pr2", "apr2", "wpr2")
_SQUARES = ("r2", "ar2", "wr2")


def squared_correlation(fit: Fit) -> float:
    return float(np.corrcoef(fit.model.y, fits.in_r(fit).r_fitted())[0, 1] ** 2)


def _baseline(fit: Fit, loglik: float, r2: float) -> float:
    """The log-likelihood of the smaller model against which the fit has this R²."""
    if fit.model.result.estimates_dispersion:
        return loglik + fit.nobs / 2 * math.log1p(-r2)  # normal errors: ℓ = c − n/2 log RSS
    return loglik / (1 - r2)


def pseudo_r2(fit: Fit) -> dict[str, float]:
    """McFadden's 1 − ℓ/ℓ₀: plain, less each parameter but the constant, and within the effects."""
    result = fit.model.result
    loglik, parameters = accessors.likelihood(fit)
    if math.isnan(loglik):
        return dict.fromkeys(_PSEUDO, np.nan)
    if result.problem.weights is not None or result.problem.offset is not None:
        r_gives("another pseudo-R² with weights or an offset. Here the null model has them too.")
    null = _baseline(fit, loglik, fit.r2)
    return {
        "pr2": 1 - loglik / null,
        "apr2": 1 - (loglik - parameters + 1) / null,
        "wpr2": 1 - loglik / _baseline(fit, loglik, fit.within_r2),
    }


_TYPES = (*_SQUARES, *_PSEUDO, "cor2")


@function("r2")
@takes_words(type=_TYPES)
def r_squared(x: Fit | Summary, type_: list[str]) -> Vector:
    fit = fits.in_r(x if isinstance(x, Fit) else getattr(x, "fit", None) or Fit(x.model))
    asked = [one_of("type", each, _TYPES) for each in type_]
    squares = [np.nan] * 3 if fits.is_glm(fit) else [*fit.r_squared(), fit.r_within_r2()]
    kinds = dict(zip(_SQUARES, squares, strict=True)) | {"cor2": squared_correlation(fit)}
    if set(asked).intersection(_PSEUDO):
        kinds |= pseudo_r2(fit)
    return Vector(np.array([kinds[each] for each in asked]), names=labels(type_))
