"""The `d`, `p` and `q` functions of each distribution, as rows over scipy.stats."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from inspect import Parameter
from typing import Any

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.estimate.distributions import normal_quantiles
from nbreg.r.stats.probability import Distribution
from nbreg.runtime.context import Context
from nbreg.runtime.library import function, shortcut
from nbreg.runtime.scalars import POSITIONS, unboxed
from nbreg.runtime.session import Session
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import NAN, shaped_like

REQUIRED: Any = Parameter.empty
_WHOLE_FUZZ = 1e-7
_LEAST_LOG = -700
_STEP = 1e-9


@dataclass(frozen=True)
class Family:
    parameters: dict[str, Any]  # R's, in order, with their defaults
    distribution: Callable[..., Distribution]
    discrete: bool = False


def gamma_scale(rate: np.ndarray | None, scale: np.ndarray | None) -> np.ndarray:
    if rate is not None and scale is not None:
        raise NbregError("Give `rate` or `scale`, not both.")
    if scale is not None:
        return scale
    return np.ones(1) if rate is None else 1 / rate


def _t(df: np.ndarray, ncp: np.ndarray | None) -> Distribution:
    return Distribution("t", df) if ncp is None else Distribution("nct", df, ncp)


def _chi_squared(df: np.ndarray, ncp: np.ndarray | None) -> Distribution:
    return Distribution("chi2", df) if ncp is None else Distribution("ncx2", df, ncp)


def _f(df1: np.ndarray, df2: np.ndarray, ncp: np.ndarray | None) -> Distribution:
    if np.isinf(df2).all():  # the last row of a printed table: F is chi-squared over its df
        numerator = _chi_squared(df1, ncp)
        return Distribution(numerator.name, *numerator.parameters, 0, 1 / df1)
    df1, df2 = np.minimum(df1, 1e12), np.minimum(df2, 1e12)
    return (
        Distribution("f", df1, df2)
        if ncp is None or not ncp.any()
        else Distribution("ncf", df1, df2, ncp)
    )


def _beta(shape1: np.ndarray, shape2: np.ndarray, ncp: np.ndarray | None) -> Distribution:
    if ncp is not None and ncp.any():
        raise NbregError("nbreg's beta distribution has no `ncp`. Name `log` or `lower.tail`.")
    return Distribution("beta", shape1, shape2)


def _negative_binomial(
    size: np.ndarray, prob: np.ndarray | None, mu: np.ndarray | None
) -> Distribution:
    if (prob is None) == (mu is None):
        raise NbregError("Give `prob` or `mu`, and not both.")
    return Distribution("nbinom", size, prob if mu is None else size / (size + mu))


_LOCATION_SCALE = {"location": 0, "scale": 1}

FAMILIES = {
    "norm": Family({"mean": 0, "sd": 1}, lambda mean, sd: Distribution("norm", mean, sd)),
    "t": Family({"df": REQUIRED, "ncp": None}, _t),
    "f": Family({"df1": REQUIRED, "df2": REQUIRED, "ncp": None}, _f),
    "chisq": Family({"df": REQUIRED, "ncp": None}, _chi_squared),
    "unif": Family(
        {"min": 0, "max": 1}, lambda low, high: Distribution("uniform", low, high - low)
    ),
    "logis": Family(
        _LOCATION_SCALE, lambda location, scale: Distribution("logistic", location, scale)
    ),
    "cauchy": Family(
        _LOCATION_SCALE, lambda location, scale: Distribution("cauchy", location, scale)
    ),
    "exp": Family({"rate": 1}, lambda rate: Distribution("expon", 0, 1 / rate)),
    "lnorm": Family(
        {"meanlog": 0, "sdlog": 1}, lambda mean, sd: Distribution("lognorm", sd, 0, np.exp(mean))
    ),
    "gamma": Family(
        {"shape": REQUIRED, "rate": None, "scale": None},
        lambda shape, rate, scale: Distribution("gamma", shape, 0, gamma_scale(rate, scale)),
    ),
    "beta": Family({"shape1": REQUIRED, "shape2": REQUIRED, "ncp": None}, _beta),
    "weibull": Family(
        {"shape": REQUIRED, "scale": 1},
        lambda shape, scale: Distribution("weibull_min", shape, 0, scale),
    ),
    "binom": Family(
        {"size": REQUIRED, "prob": REQUIRED},
        lambda n, p: Distribution("binom", n, p),
        discrete=True,
    ),
    "pois": Family(
        {"lambda_": REQUIRED}, lambda mean: Distribution("poisson", mean), discrete=True
    ),
    "geom": Family({"prob": REQUIRED}, lambda p: Distribution("geom", p, -1), discrete=True),
    "nbinom": Family({"size": REQUIRED, "prob": None, "mu": None}, _negative_binomial, True),
    "hyper": Family(
        {"m": REQUIRED, "n": REQUIRED, "k": REQUIRED},
        lambda m, n, k: Distribution("hypergeom", m + n, m, k),
        discrete=True,
    ),
}


def with_signature(
    run: Callable[..., object], first: str, numeric: Mapping[str, Any], flags: Mapping[str, bool]
) -> Callable[..., object]:
    """Give `run` the signature of an R function: vectors of numbers, and then TRUE or FALSE."""
    defaults = {"context": REQUIRED, first: REQUIRED, **numeric, **flags}
    run.__annotations__ = dict.fromkeys([first, *numeric], Vector) | dict.fromkeys(flags, bool)
    for name, default in numeric.items():
        if default is not REQUIRED and default is not None:
            defaults[name] = Vector(np.array([float(default)]))
    run.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=each)
            for name, each in defaults.items()
        ]
    )
    return run


def recycled(value: Vector | None, size: int) -> np.ndarray | None:
    if value is None:
        return None
    entries = value.floats.ravel(order="F")
    return entries if len(entries) in (1, size) else np.resize(entries, size)


def _density(distribution: Distribution, x: np.ndarray, discrete: bool, log: bool) -> Any:
    if not discrete:
        return distribution.compute("logpdf" if log else "pdf", x)
    whole = np.where(np.abs(x - np.round(x)) < _WHOLE_FUZZ, np.round(x), x)
    return distribution.compute("logpmf" if log else "pmf", whole)


def _probability(
    distribution: Distribution, q: np.ndarray, discrete: bool, lower_tail: bool, log_p: bool
) -> Any:
    area = "cdf" if lower_tail else "sf"
    q = np.floor(q + _WHOLE_FUZZ) if discrete else q
    if not log_p:
        return distribution.compute(area, q)
    logs = distribution.compute(f"log{area}", q)
    if np.isneginf(logs).any():
        _note_underflow(distribution, q, logs, discrete, lower_tail)
    return logs


def _note_underflow(
    distribution: Distribution, q: np.ndarray, logs: np.ndarray, discrete: bool, lower_tail: bool
) -> None:
    """A tail has some area if the density is positive just inside it."""
    if discrete:
        inside = q if lower_tail else q + 1
    else:
        inside = q + np.maximum(np.abs(q), 1) * (-_STEP if lower_tail else _STEP)
    if (np.isneginf(logs) & np.isfinite(_density(distribution, inside, discrete, True))).any():
        r_gives(f"a finite log probability. One below about {_LEAST_LOG} is -Inf here.")


def _quantile(
    distribution: Distribution, p: np.ndarray, discrete: bool, lower_tail: bool, log_p: bool
) -> Any:
    if log_p and ((p < _LEAST_LOG) & np.isfinite(p)).any():
        raise NbregError(f"A log probability below {_LEAST_LOG} is too far in the tail for nbreg.")
    p = np.exp(p) if log_p else p
    quantile = (distribution.ppf if lower_tail else distribution.isf)(p)
    if not discrete:
        return quantile
    # scipy puts the lowest quantile below the support, and rounding may push one up a step.
    below = quantile - 1
    reached = distribution.cdf(below) if lower_tail else distribution.sf(below)
    tied = np.isclose(reached, p, rtol=1e-14, atol=0) & (p > 0) & (p < 1)
    is_lowest = p == (0 if lower_tail else 1)
    return np.maximum(np.where(tied, below, quantile + is_lowest), 0)


def _row(family: Family, compute: Callable[..., Any]) -> Callable[..., object]:
    def run(context: Context, *arguments: Any) -> Vector:
        vectors = arguments[: 1 + len(family.parameters)]
        given = [vector for vector in vectors if vector is not None]
        longest = max(given, key=lambda vector: vector.size)
        if any(not vector.size for vector in given):
            return Vector(np.empty(0))
        x, *parameters = [recycled(vector, longest.size) for vector in vectors]
        with np.errstate(all="ignore"):
            flags = arguments[len(vectors) :]
            result = compute(family.distribution(*parameters), x, family.discrete, *flags)
        if np.isnan(result).any():
            result = _with_gaps_kept(context, result, [x, *parameters])
        return shaped_like(Vector(np.asarray(result, dtype=float)), longest)

    return run


def _with_gaps_kept(
    context: Context, result: np.ndarray, arguments: list[np.ndarray | None]
) -> np.ndarray:
    """A missing argument gives a missing result, and an impossible one gives NaN."""
    impossible = np.isnan(result)
    for argument in reversed(arguments):
        if argument is not None:
            result = np.where(np.isnan(argument), argument, result)
            impossible &= ~np.isnan(argument)
    if impossible.any():
        context.note(f"`{context.name}` gave NaN, since an argument is out of its range.")
    return np.where(impossible, NAN, result)


_TAILS = {"lower_tail": True, "log_p": False}
_KINDS: dict[str, tuple[Callable[..., Any], str, dict[str, bool]]] = {
    "d": (_density, "x", {"log": False}),
    "p": (_probability, "q", _TAILS),
    "q": (_quantile, "p", _TAILS),
}

for _name, _family in FAMILIES.items():
    for _letter, (_compute, _first, _flags) in _KINDS.items():
        _run = with_signature(_row(_family, _compute), _first, _family.parameters, _flags)
        function(_letter + _name)(_run)


@lru_cache(maxsize=64)
def _normal_quantile(p: float) -> float:
    return float(normal_quantiles(np.array([p])).item())


@shortcut("qnorm")
def _quick_critical_value(session: Session, p: object) -> float | None:
    """A loop asks for the same one at every turn."""
    return _normal_quantile(p) if type(p) is float and 0 < p < 1 else None


def _of_scalars(
    compute: Callable[..., Any], distribution: Distribution, x: Any, lower_tail: Any
) -> float | None:
    lower_tail = unboxed(lower_tail)
    numbers = (x, *distribution.parameters)
    if type(lower_tail) is not bool or not all(type(each) in POSITIONS for each in numbers):
        return None
    result = float(compute(distribution, float(x), False, lower_tail, False))
    return None if math.isnan(result) else result


@shortcut("pnorm")
def _quick_normal_area(session: Session, q: Any, *, lower_tail: Any = True) -> float | None:
    return _of_scalars(_probability, Distribution("norm"), q, lower_tail)


@shortcut("pt")
def _quick_t_area(session: Session, q: Any, df: Any, *, lower_tail: Any = True) -> float | None:
    return _of_scalars(_probability, Distribution("t", df), q, lower_tail)


@shortcut("qt")
def _quick_t_quantile(session: Session, p: Any, df: Any) -> float | None:
    return _of_scalars(_quantile, Distribution("t", df), p, True)
