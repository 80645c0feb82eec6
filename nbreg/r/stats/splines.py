"""stats: `smooth.spline`."""

from __future__ import annotations

from typing import Any

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.estimate.splines import Smooth, Smoother, usual_knots
from nbreg.language import limits
from nbreg.r.graphics.coordinates import points_of
from nbreg.r.stats.models.reports import matched_call
from nbreg.runtime.context import Context
from nbreg.runtime.convert import named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.formatting import format_numbers
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList

_MOST_KNOTS = 1_000
_NEARLY_ALL = 0.75  # degrees of freedom for each distinct x


@function("smooth.spline", ignore=["keep.data"])
def smooth_spline(
    context: Context,
    x: Promise,
    y: Promise | None = None,
    w: np.ndarray | None = None,
    df: float | None = None,
    spar: float | None = None,
    lambda_: float | None = None,
    cv: bool = False,
    all_knots: bool = False,
    nknots: int | None = None,
) -> RList:
    """Rows with the same x are pooled. By default, generalised cross-validation sets λ."""
    xs, ys = points_of(context, x, y).arrays
    w = np.ones(len(xs)) if w is None else w
    if w.shape != xs.shape or not np.isfinite([xs, ys, w]).all() or w.min() <= 0:
        raise NbregError("`smooth.spline` takes no missing values, and a positive weight for each.")
    w = w / w.mean()
    grain = 1e-6 * np.ptp(np.percentile(xs, [25, 75])) or np.inf
    _, firsts, groups = np.unique(np.round((xs - xs.mean()) / grain), True, True)
    distinct, weights = xs[firsts], np.bincount(groups, w)
    knots = len(distinct) if all_knots else nknots or usual_knots(len(distinct))
    if not 4 <= knots <= len(distinct) or not (df is None or 1 < df <= len(distinct)):
        raise NbregError(
            f"x has {len(distinct):,} distinct values. The knots must be from 4 to that many, and"
            " `df` from 1 to that many."
        )
    limits.require_within(knots, _MOST_KNOTS, "knots", "Set `nknots`.")
    means = np.bincount(groups, w * ys) / weights
    within = w @ (ys - means[groups]) ** 2
    smoother = Smoother((distinct - distinct[0]) / np.ptp(distinct), means, weights, knots)

    def criterion(fit: Smooth) -> float:
        if df is not None:
            return float(3 + (df - fit.leverage.sum()) ** 2)
        if cv:
            return float(within + weights @ ((means - fit.fitted) / (1 - fit.leverage)) ** 2) / len(
                w
            )
        return cross_validated(fit, False)

    def cross_validated(fit: Smooth, row_by_row: bool) -> float:
        shares = (fit.leverage / weights)[groups] * w if row_by_row else fit.leverage.sum() / len(w)
        return float(w @ ((ys - fit.fitted[groups]) / (1 - shares)) ** 2 / len(w))

    tries = 0
    if lambda_ is not None:
        spar, fit = np.nan, smoother.at_penalty(lambda_)
    elif spar is not None:
        fit = smoother.at_spar(spar)
    else:
        spar, fit, tries = smoother.best(criterion)
        if df is None and fit.leverage.sum() > _NEARLY_ALL * len(distinct):
            r_gives(
                "a curve that may differ from this one. It nearly meets every point, and there"
                " rounding steers the cross-validation. Give `df` for a smoother curve."
            )
    parts = {
        "x": distinct,
        "y": fit.fitted,
        "w": weights,
        "yin": means,
        "lev": fit.leverage,
        "cv.crit": cross_validated(fit, cv),
        "pen.crit": weights @ (means - fit.fitted) ** 2,
        "df": fit.leverage.sum(),
        "spar": spar,
        "lambda": fit.penalty,
    }
    kept = {"call": matched_call(context), "curve": fit.curve, "tries": tries, "cv": cv}
    return named_list(
        parts, {"class": ("smooth.spline",), "data": (ys, fit.fitted[groups]), **kept}
    )


@method("print", "smooth.spline")
def print_spline(x: RList) -> str:
    spar, penalty, df, rss, score = (
        format_numbers(x.get(name).floats)[0]
        for name in ("spar", "lambda", "df", "pen.crit", "cv.crit")
    )
    tries = f" ({x.attributes['tries']} iterations)" if x.attributes["tries"] else ""
    return (
        f"Call:\n{x.attributes['call']}\n\n"
        f"Smoothing Parameter  spar= {spar}  lambda= {penalty}{tries}\n"
        f"Equivalent Degrees of Freedom (Df): {df}\nPenalized Criterion (RSS): {rss}\n"
        f"{'PRESS(l.o.o. CV)' if x.attributes['cv'] else 'GCV'}: {score}"
    )


@method("predict", "smooth.spline")
def predict(object_: RList, x: np.ndarray | None = None, deriv: int = 0) -> RList:
    """Beyond the data the curve goes straight on."""
    known, curve = object_.get("x").floats, object_.attributes["curve"]
    x = known if x is None else x.ravel()
    scaled = (x - known[0]) / np.ptp(known)
    inside = np.clip(scaled, 0, 1)
    heights = curve(inside, deriv) / np.ptp(known) ** deriv
    if deriv == 0:
        heights += curve(inside, 1) * (scaled - inside)
    return named_list({"x": x, "y": np.where((scaled != inside) & (deriv > 1), 0, heights)})


@method("fitted", "smooth.spline")
@method("resid", "smooth.spline")
@method("residuals", "smooth.spline")
def by_row(context: Context, object_: RList) -> Any:
    y, fitted = object_.attributes["data"]
    return fitted if context.name == "fitted" else y - fitted
