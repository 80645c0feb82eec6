"""car: tests for an outlier, and for serial correlation by the bootstrap."""

from __future__ import annotations

from typing import Literal

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.distributions import NORMAL, Reference
from nbreg.model.fit import Fit
from nbreg.r.base.printing import Style, grid
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.influence import studentised
from nbreg.r.stats.random.functions import draw_positions
from nbreg.runtime.context import Context
from nbreg.runtime.convert import named, named_list
from nbreg.runtime.formatting import format_numbers
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Vector, one_word
from nbreg.runtime.vectors import labels, names_of

_SIDES = {"two.sided": " != ", "positive": " > ", "negative": " < "}


@function("outlierTest")
def outlier_test(model: Fit, cutoff: float = 0.05, n_max: float = 10, order: bool = True) -> RList:
    """Each studentised residual's p-value, times the number of rows as Bonferroni would have it."""
    t = fits.by_counted_row(model.model, studentised(model))
    known = np.flatnonzero(~np.isnan(t.values))
    p = (NORMAL if fits.is_glm(model) else Reference(model.df_resid - 1)).two_sided(t.values)
    bonferroni = len(known) * p
    rows = known[np.argsort(p[known], kind="stable")] if order else known
    rows = rows[bonferroni[rows] <= cutoff][: int(min(n_max, len(rows)))]
    is_found = bool(len(rows))
    rows = rows if is_found else known[[np.abs(t.values[known]).argmax()]]
    names = labels(np.array(names_of(t))[rows].tolist())
    columns = {"rstudent": t.values, "p": p, "bonf.p": bonferroni}
    parts = {name: named(values[rows], names) for name, values in columns.items()}
    return named_list(parts | {"signif": is_found, "cutoff": cutoff}, {"class": ("outlierTest",)})


@method("print", "outlierTest")
def print_outliers(x: RList) -> str:
    p, bonferroni = (
        np.array([float(f"{p:.5g}") for p in x.get(n).values]) for n in ("p", "bonf.p")
    )
    columns = [
        ["rstudent", *format_numbers(x.get("rstudent").values)],
        ["unadjusted p-value", *format_numbers(p)],
        ["Bonferroni p", *format_numbers(np.where(bonferroni > 1, np.nan, bonferroni))],
    ]
    lines = list(grid(["", *(names_of(x.get("p")) or ())], columns, Style.width))
    if not x.get("signif").values.item():
        none = f"No Studentized residuals with Bonferroni p < {x.get('cutoff').values.item():g}"
        lines = [none, "Largest |rstudent|:", *lines]
    return "\n".join(lines)


def _durbin_watson(resid: np.ndarray, lags: int) -> np.ndarray:
    """A line for each lag. The last axis of `resid` is time."""
    if not 1 <= lags < resid.shape[-1]:
        raise NbregError(f"`max.lag` must be from 1 to {resid.shape[-1] - 1:,}.")
    changes = (resid[..., lag:] - resid[..., :-lag] for lag in range(1, lags + 1))
    return np.asarray([(each**2).sum(axis=-1) for each in changes] / (resid**2).sum(axis=-1))


@function("durbinWatsonTest", "dwt")
def durbin_watson_test(
    context: Context,
    model: Fit | Vector,
    max_lag: int = 1,
    simulate: bool = True,
    reps: int = 1000,
    method: Literal["resample"] = "resample",
    alternative: Literal["two.sided", "positive", "negative"] = "two.sided",
) -> RList | np.ndarray:
    """The p-value is from fits to the fitted values plus resampled residuals."""
    if isinstance(model, Vector):
        return _durbin_watson(model.floats.ravel(), max_lag)
    result = model.model.result
    if not fits.is_lm(model) or result.problem.weights is not None or model.model.spec.errors:
        raise NbregError(f"`{context.name}` takes an `lm` without weights. Use `durbin_watson(m)`.")
    resid = model.model.resid
    observed = _durbin_watson(resid, max_lag)
    products = [resid[lag:] @ resid[:-lag] for lag in range(1, max_lag + 1)]
    parts: dict[str, object] = {"r": np.array(products) / (resid @ resid), "dw": observed}
    if simulate:
        drawn = draw_positions(context, len(resid), len(resid) * reps, replace=True)
        responses = model.model.fitted + resid[drawn].reshape(reps, -1)
        basis = result.orthonormal_columns()
        simulated = _durbin_watson(responses - responses @ basis @ basis.T, max_lag)
        above = (simulated > observed[:, None]).mean(axis=1)
        tails = {"positive": 1 - above, "negative": above}
        parts["p"] = tails.get(alternative, 2 * np.minimum(above, 1 - above))
        parts["alternative"] = alternative
    return named_list(parts, {"class": ("durbinWatsonTest",)})


@method("print", "durbinWatsonTest")
def print_durbin_watson(x: RList) -> str:
    lags = x.get("dw").size
    headings = {"r": "Autocorrelation", "dw": "D-W Statistic", "p": "p-value"}
    columns = [["lag", *map(str, range(1, lags + 1))]]
    columns += [[h, *format_numbers(x.get(n).values)] for n, h in headings.items() if x.get(n)]
    lines = list(grid([""] * (lags + 1), columns, Style.width))
    if x.get("p"):
        side = _SIDES[one_word(x.get("alternative"), "alternative")]
        lines.append(f" Alternative hypothesis: {'rho[lag]' if lags > 1 else 'rho'}{side}0")
    return "\n".join(lines)
