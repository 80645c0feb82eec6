"""Minimising, solving and integrating a script's own function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError
from nbreg.model.fit import Fit
from nbreg.r.packages.nbreg import call_own
from nbreg.r.stats import minimisers, roots
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic, matrix, named, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import names_of

_RELATIVE_TOLERANCE = float(np.finfo(float).eps) ** 0.5
_CONTROLS = ("fnscale", "maxit", "reltol", "ndeps", "trace", "REPORT")


@method("optim", Fit)
def optim_of_fit(context: Context, *dots: Promise) -> Any:
    return call_own(context, *dots)


def _one_number(result: object) -> float:
    if not isinstance(result, Vector) or result.size != 1:
        raise NbregError("The function must give one number. Is a `sum()` missing?")
    return float(result.floats.item())


def _settings(control: RList | None) -> dict[str, Any]:
    names = [] if control is None else control.names or [""] * len(control)
    for name in names:
        if name not in _CONTROLS:
            raise NbregError(
                f"nbreg's `optim` has no control `{name}`. It has {', '.join(_CONTROLS)}."
            )
    return {name: as_atomic(control.get(name)).data.astype(float) for name in names if control}


def _central_differences(
    f: Callable[[np.ndarray], Any], at: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    shifts = np.diag(steps)
    slopes = np.array([(f(at + shift) - f(at - shift)) / (2 * shift.sum()) for shift in shifts])
    if not np.isfinite(slopes).all():
        raise NbregError("The function is not finite near this point. Start from other values.")
    return slopes


@function("optim")
def optim(
    context: Context,
    par: Vector,
    fn: Callback,
    gr: Callback | None = None,
    *dots: Promise,
    method: Literal["Nelder-Mead", "BFGS"] = "Nelder-Mead",
    control: RList | None = None,
    hessian: bool = False,
) -> RList:
    for given in dots:
        if given.name in ("lower", "upper"):
            raise NbregError(
                f"nbreg's `optim` has no argument `{given.name}`. Transform the parameter, as with"
                " `exp`, or use `optimize` for one parameter."
            )
    settings = _settings(control)
    scale = float(np.squeeze(settings.get("fnscale", 1.0)))
    steps = np.resize(settings.get("ndeps", 1e-3), par.size)
    names = par.names if par.values.ndim == 1 else None

    def objective(point: np.ndarray) -> float:
        return _one_number(fn(Vector(point.copy(), names=names), *dots)) / scale

    def gradient(point: np.ndarray) -> np.ndarray:
        if gr is None:
            return _central_differences(objective, point, steps)
        return np.asarray(gr(Vector(point.copy(), names=names), *dots).floats.ravel() / scale)

    start = par.floats.ravel(order="F")
    tolerance = float(np.squeeze(settings.get("reltol", _RELATIVE_TOLERANCE)))
    most = int(np.squeeze(settings.get("maxit", 100 if method == "BFGS" else 500)))
    if method == "BFGS":
        found = minimisers.bfgs(objective, gradient, start, tolerance, most)
    else:
        found = minimisers.nelder_mead(objective, start, tolerance, most)
    result = {
        "par": Vector(found.point, names=names),
        "value": found.value * scale,
        "counts": named([found.evaluations, found.gradients or np.nan], ["function", "gradient"]),
        "convergence": 0 if found.converged else 1,
        "message": None,
    }
    if hessian:
        curvature = _central_differences(gradient, found.point, steps) * scale
        titles = None if names is None else names_of(par)
        result["hessian"] = matrix((curvature + curvature.T) / 2, titles, titles)
    return named_list(result)


def _ends(
    name: str, interval: np.ndarray | None, lower: float | None, upper: float | None
) -> tuple[float, float]:
    if interval is not None:
        lower = float(interval.min()) if lower is None else lower
        upper = float(interval.max()) if upper is None else upper
    if lower is None or upper is None or not -np.inf < lower < upper < np.inf:
        raise NbregError(f"`{name}` needs an interval to search, such as `c(0, 10)`.")
    return lower, upper


@function("uniroot")
def uniroot(
    f: Callback,
    interval: np.ndarray | None = None,
    *dots: Promise,
    lower: float | None = None,
    upper: float | None = None,
    extendint: Literal["no"] = "no",
    tol: float = _RELATIVE_TOLERANCE**0.5,
    maxiter: int = 1000,
) -> RList:
    def height(x: float) -> float:
        y = _one_number(f(x, *dots))
        if not np.isfinite(y):
            raise NbregError(f"The function is not finite at {x:g}. Narrow the interval.")
        return y

    low, high = (roots.Point(x, height(x)) for x in _ends("uniroot", interval, lower, upper))
    if low.y * high.y > 0:
        raise NbregError("The function has the same sign at both ends. Choose another interval.")
    found = roots.brent(height, low, high, tol, maxiter)
    parts = {
        "root": found.point.x,
        "f.root": f(found.point.x, *dots),
        "iter": found.steps,
        "init.it": np.nan,
        "estim.prec": found.precision,
    }
    return named_list(parts)


@function("optimize", "optimise")
def optimize(
    f: Callback,
    interval: np.ndarray | None = None,
    *dots: Promise,
    lower: float | None = None,
    upper: float | None = None,
    maximum: bool = False,
    tol: float = _RELATIVE_TOLERANCE**0.5,
) -> RList:
    from scipy.optimize import fminbound

    lower, upper = _ends("optimize", interval, lower, upper)
    sign = -1 if maximum else 1
    best = float(
        fminbound(lambda x: sign * _one_number(f(float(x), *dots)), lower, upper, xtol=tol)
    )
    return named_list({"maximum" if maximum else "minimum": best, "objective": f(best, *dots)})


@function("integrate")
def integrate(f: Callback, lower: float, upper: float, *dots: Promise) -> RList:
    """R and scipy both call QUADPACK, here with R's tolerances."""
    from scipy.integrate import quad

    tolerance = _RELATIVE_TOLERANCE**0.5
    value, error, _, *trouble = quad(
        lambda x: _one_number(f(x, *dots)),
        lower,
        upper,
        full_output=True,
        epsabs=tolerance,
        epsrel=tolerance,
        limit=100,
    )
    if trouble or not np.isfinite(value):
        raise NbregError("`integrate` found no value. Check that the function is finite there.")
    return named_list({"value": value, "abs.error": error})
