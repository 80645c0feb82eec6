"""Minimising, solving and integrating a script's own function."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.model.fit import Fit
from nbreg.r.packages.nbreg import call_own
from nbreg.r.stats.searches import Search, differences, require_finite, sizes
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic, matrix, named, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import names_of

_EPSILON = float(np.finfo(float).eps)
# R stops at about 1e-8. Going further leaves R's own error as the only difference from it.
_MOST_SUBDIVISIONS = 10**6
_TIGHT = 1e-12
_MOST_STEPS = 5000
_HESSIAN_STEP = 1e-3  # the default `ndeps` of ?optim
_CONTROLS = ("fnscale", "parscale", "ndeps", "maxit", "reltol", "factr", "trace", "REPORT")


@method("optim", Fit)
def optim_of_fit(context: Context, *dots: Promise) -> Any:
    return call_own(context, *dots)


def _one_number(result: object) -> float:
    if not isinstance(result, Vector) or result.size != 1:
        raise NbregError("The function must give one number. Is a `sum()` missing?")
    return float(result.floats.item())


def _settings(control: RList | None) -> dict[str, np.ndarray]:
    names = [] if control is None else control.names or [""] * len(control)
    for name in names:
        if name not in _CONTROLS:
            raise NbregError(
                f"nbreg's `optim` has no control `{name}`. It has {', '.join(_CONTROLS)}."
            )
    return {name: as_atomic(control.get(name)).data.astype(float) for name in names if control}


@dataclass(frozen=True)
class _Control:
    fnscale: float
    parscale: np.ndarray
    ndeps: np.ndarray | None
    maxit: int
    reltol: float

    @classmethod
    def of(cls, control: RList | None, parameters: int) -> _Control:
        given = _settings(control)

        def setting(name: str, default: float, size: int = 1) -> np.ndarray:
            values = np.ravel(given.get(name, default))
            if len(values) not in (1, size) or not np.isfinite(values).all():
                wanted = "one number" if size == 1 else "a number for each parameter"
                raise NbregError(f"The control `{name}` must be {wanted}.")
            if name in ("fnscale", "parscale", "ndeps") and not values.all():
                raise NbregError(f"The control `{name}` can't be 0.")
            return np.resize(values, size)

        return cls(
            setting("fnscale", 1).item(),
            np.abs(setting("parscale", 1, parameters)),
            np.abs(setting("ndeps", 0, parameters)) if "ndeps" in given else None,
            int(setting("maxit", _MOST_STEPS).item()),
            abs(setting("reltol", setting("factr", _TIGHT / _EPSILON).item() * _EPSILON).item()),
        )


def _box(lower: np.ndarray | None, upper: np.ndarray | None, parameters: int) -> np.ndarray:
    """A row of lower bounds and a row of upper bounds."""
    sides = (-np.inf if lower is None else lower, np.inf if upper is None else upper)
    box = np.array([np.resize(side, parameters) for side in sides], dtype=float)
    if not (box[0] <= box[1]).all():
        raise NbregError("Each of `lower` must be a number no greater than its `upper`.")
    return box


@dataclass(frozen=True)
class _Problem:
    """The script's functions as the search sees them: fn / fnscale, of par / parscale."""

    fn: Callback
    gr: Callback | None
    dots: tuple[Promise, ...]
    par: Vector
    control: _Control

    def parameters(self, point: np.ndarray) -> Vector:
        names = self.par.names if self.par.values.ndim == 1 else None
        return Vector(point * self.control.parscale, names=names)

    def objective(self, point: np.ndarray) -> float:
        return _one_number(self.fn(self.parameters(point), *self.dots)) / self.control.fnscale

    def gradient(self, point: np.ndarray, box: np.ndarray) -> np.ndarray:
        """The default step balances the error of the difference against that of rounding."""
        ndeps = self.control.ndeps
        steps = _EPSILON ** (1 / 3) * sizes(point) if ndeps is None else ndeps
        return self._slopes(point, steps, *box)

    def _slopes(self, point: np.ndarray, steps: np.ndarray, *bounds: np.ndarray) -> np.ndarray:
        if self.gr is None:
            return differences(self.objective, point, steps, *bounds)
        slopes = self.gr(self.parameters(point), *self.dots)
        if not isinstance(slopes, Vector) or slopes.size != len(point):
            raise NbregError("`gr` must give one number for each parameter.")
        return np.asarray(slopes.floats.ravel() * self.control.parscale / self.control.fnscale)

    def hessian(self, point: np.ndarray) -> Any:
        scales = self.control.parscale
        ndeps = self.control.ndeps
        steps = np.full(len(point), _HESSIAN_STEP) if ndeps is None else ndeps
        curvature = differences(lambda near: self._slopes(near, steps), point, steps)
        require_finite(curvature)
        curvature *= self.control.fnscale / np.outer(scales, scales)
        titles = names_of(self.parameters(point))
        return matrix((curvature + curvature.T) / 2, titles, titles)


@function("optim")
def optim(
    context: Context,
    par: Vector,
    fn: Callback,
    gr: Callback | None = None,
    *dots: Promise,
    method: Literal["Nelder-Mead", "BFGS", "L-BFGS-B"] = "Nelder-Mead",
    lower: np.ndarray | None = None,
    upper: np.ndarray | None = None,
    control: RList | None = None,
    hessian: bool = False,
) -> RList:
    if not par.size or not np.isfinite(par.floats).all():
        raise NbregError("`par` must have a starting value for each parameter, none missing.")
    settings = _Control.of(control, par.size)
    problem = _Problem(fn, gr, dots, par, settings)
    box = _box(lower, upper, par.size) / settings.parscale
    if np.isfinite(box).any() and method != "L-BFGS-B":
        context.note('Only `method = "L-BFGS-B"` takes bounds, so `optim` has used it.')
        method = "L-BFGS-B"
    search = Search(
        problem.objective,
        lambda point: problem.gradient(point, box),
        np.clip(par.floats.ravel(order="F") / settings.parscale, *box),
        method,
        box.T if method == "L-BFGS-B" else None,
        settings.reltol,
        settings.maxit,
    )
    converged = search.converges()
    r_gives("other `counts`, and often `par` to only four digits: its `optim` stops sooner.")
    result = {
        "par": problem.parameters(search.point),
        "value": search.value * settings.fnscale,
        "counts": named([search.evaluations, search.gradients or np.nan], ["function", "gradient"]),
        "convergence": 0 if converged else 1,
        "message": None,
    }
    if hessian:
        result["hessian"] = problem.hessian(search.point)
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


@function("uniroot", ignore=["trace"], lacks=["f.lower", "f.upper", "check.conv"])
def uniroot(
    f: Callback,
    interval: np.ndarray | None = None,
    *dots: Promise,
    lower: float | None = None,
    upper: float | None = None,
    extendInt: Literal["no"] = "no",
    tol: float = _EPSILON**0.25,
    maxiter: int = 1000,
) -> RList:
    from scipy.optimize import brentq

    tried: dict[float, float] = {}

    def height(x: float) -> float:
        if x not in tried:
            tried[x] = _one_number(f(x, *dots))
        if not np.isfinite(tried[x]):
            raise NbregError(f"The function is not finite at {x:g}. Narrow the interval.")
        return tried[x]

    if not (tol > 0 and maxiter > 0):
        raise NbregError("`tol` and `maxiter` must be positive.")
    low, high = _ends("uniroot", interval, lower, upper)
    if np.sign(height(low)) * np.sign(height(high)) > 0:
        raise NbregError("The function has the same sign at both ends. Choose another interval.")
    root, run = brentq(
        height, low, high, xtol=min(tol, _TIGHT), maxiter=maxiter, full_output=True, disp=False
    )
    # The true root is no further off than the nearest point on its other side.
    side = np.sign(height(root))
    precision = min(abs(x - root) for x, y in tried.items() if y * side <= 0)
    if not run.converged and precision > tol:
        raise NbregError(
            f"`uniroot` did not settle in {maxiter:,} steps. Raise `maxiter` or `tol`."
        )
    if tol > _TIGHT and len(tried) > 3:  # a straight line is solved in one step, in R too
        r_gives(
            f"a root that can be off by its `tol`, {tol:.2g}, and other `iter` and `estim.prec`."
        )
    parts = {
        "root": root,
        "f.root": f(root, *dots),
        "iter": len(tried) - 2,
        "init.it": np.nan,
        "estim.prec": precision,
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
    tol: float = _EPSILON**0.25,
) -> RList:
    from scipy.optimize import fminbound

    lower, upper = _ends("optimize", interval, lower, upper)
    sign = -1 if maximum else 1
    best = float(
        fminbound(lambda x: sign * _one_number(f(float(x), *dots)), lower, upper, xtol=tol)
    )
    return named_list({"maximum" if maximum else "minimum": best, "objective": f(best, *dots)})


@function("integrate", lacks=["stop.on.error", "keep.xy", "aux"])
def integrate(
    f: Callback,
    lower: float,
    upper: float,
    *dots: Promise,
    subdivisions: int = 100,
    rel_tol: float = _EPSILON**0.25,
    abs_tol: float | None = None,
) -> RList:
    """R and scipy both call QUADPACK, here with R's tolerances."""
    from scipy.integrate import quad

    if not 1 <= subdivisions <= _MOST_SUBDIVISIONS:
        raise NbregError(f"`subdivisions` must be from 1 to {_MOST_SUBDIVISIONS:,}.")
    value, error, _, *trouble = quad(
        lambda x: _one_number(f(x, *dots)),
        lower,
        upper,
        full_output=True,
        epsabs=rel_tol if abs_tol is None else abs_tol,
        epsrel=rel_tol,
        limit=subdivisions,
    )
    if trouble or not np.isfinite(value):
        raise NbregError("`integrate` found no value. Check that the function is finite there.")
    return named_list({"value": value, "abs.error": error})
