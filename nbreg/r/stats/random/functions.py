"""`set.seed`, `sample`, and the `r` function of each distribution."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from math import inf
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError, count
from nbreg.r.stats.distributions import FAMILIES, gamma_scale, recycled, with_signature
from nbreg.r.stats.random import counts, sampling, variates
from nbreg.r.stats.random.stream import Stream
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, shortcut
from nbreg.runtime.objects import RList
from nbreg.runtime.scalars import POSITIONS, doubles, is_plain, is_plain_text, unboxed
from nbreg.runtime.session import Session
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import (
    LARGEST_INTEGER,
    NAN,
    as_integers,
    counting,
    pruned,
    require_length,
    shaped_like,
)

_MOST_UNEQUAL_CHANCES = 200  # beyond this, R samples with replacement by another method
_DRAWS_PER_STEP = 50_000  # of the progress bar
_MOST_AT_ONCE = float(_DRAWS_PER_STEP)  # Python compares two floats twice as quickly
_ZERO = 0.0
_ONE = 1.0


@dataclass(frozen=True)
class Sampler:
    """Each function takes the parameters, as arrays with an entry for each draw."""

    draw: Callable[..., Any]  # takes the stream first
    valid: Callable[..., Any]
    # Where a distribution is a single point, R uses up no random number. NaN elsewhere.
    certain: Callable[..., Any] = lambda *parameters: np.nan


def _singly(variate: Callable[..., float]) -> Callable[..., np.ndarray]:
    def draw(stream: Stream, *parameters: np.ndarray) -> np.ndarray:
        lists = (parameter.tolist() for parameter in parameters)
        return np.fromiter(map(variate, repeat(stream), *lists), float)

    return draw


def _location_scale(standard: Callable[[Stream, int], np.ndarray]) -> Sampler:
    return Sampler(
        draw=lambda stream, location, scale: location + scale * standard(stream, len(scale)),
        valid=lambda location, scale: np.isfinite(scale) & (scale >= 0) & ~np.isnan(location),
        certain=lambda location, scale: np.where(
            (scale == 0) | np.isinf(location), location, np.nan
        ),
    )


def _logistics(stream: Stream, size: int) -> np.ndarray:
    uniforms = stream.uniforms(size)
    return np.asarray(np.log(uniforms / (1 - uniforms)))


def _geometric(stream: Stream, chance: float) -> float:
    """A Poisson count whose mean is exponential."""
    mean = stream.exponential() * (1 - chance) / chance
    return float(counts.poissons(stream, np.array([mean]))[0]) if mean else 0.0


def _beta(stream: Stream, first: float, second: float) -> float:
    part = variates.gamma(stream, first)
    return part / (part + variates.gamma(stream, second))


def _positive(*parameters: np.ndarray) -> np.ndarray:
    checks = np.broadcast_arrays(*(np.isfinite(each) & (each > 0) for each in parameters))
    return np.asarray(np.all(checks, axis=0))


_NORMAL = _location_scale(Stream.normals)

_SAMPLERS = {
    "norm": _NORMAL,
    "logis": _location_scale(_logistics),
    "cauchy": _location_scale(lambda stream, size: np.tan(np.pi * stream.uniforms(size))),
    "lnorm": Sampler(
        lambda *arguments: np.exp(_NORMAL.draw(*arguments)),
        _NORMAL.valid,
        lambda *parameters: np.exp(_NORMAL.certain(*parameters)),
    ),
    "unif": Sampler(
        lambda stream, low, high: low + (high - low) * stream.uniforms(len(low)),
        lambda low, high: np.isfinite(high - low) & (low <= high),
        lambda low, high: np.where(low == high, low, np.nan),
    ),
    "weibull": Sampler(
        lambda stream, shape, scale: scale * (-np.log(stream.uniforms(len(shape)))) ** (1 / shape),
        _positive,
    ),
    "exp": Sampler(lambda stream, rate: stream.exponentials(len(rate)) / rate, _positive),
    "gamma": Sampler(
        lambda stream, shape, scale: scale * variates.gammas(stream, shape), _positive
    ),
    "chisq": Sampler(
        lambda stream, df: 2 * variates.gammas(stream, df / 2),
        lambda df: np.isfinite(df) & (df >= 0),
    ),
    "t": Sampler(_singly(variates.student), lambda df: df > 0),
    "f": Sampler(_singly(variates.fisher), lambda df1, df2: (df1 > 0) & (df2 > 0)),
    "beta": Sampler(_singly(_beta), _positive),
    "geom": Sampler(_singly(_geometric), lambda chance: (chance > 0) & (chance <= 1)),
    "pois": Sampler(
        counts.poissons,
        lambda mean: np.isfinite(mean) & (mean >= 0),
        lambda mean: np.where(mean == 0, 0, np.nan),
    ),
    "binom": Sampler(
        counts.binomials,
        lambda size, chance: (size >= 0) & (size % 1 == 0) & (chance >= 0) & (chance <= 1),
        lambda size, chance: np.where((size == 0) | (chance % 1 == 0), size * chance, np.nan),
    ),
}


def _note_other_draws(context: Context, what: str) -> None:
    if context.state(Stream).seeded:
        context.note(
            f"R gives other random numbers from here to the next `set.seed`. {what} has the right"
            " distribution, but another algorithm."
        )


@lru_cache(maxsize=64)
def _is_proper(name: str, *parameters: float) -> bool:
    """Whether single parameters are valid and leave something to chance. A loop repeats them."""
    sampler = _SAMPLERS[name]
    arrays = np.array(parameters)[:, None]
    return bool(np.all(sampler.valid(*arrays) & np.isnan(sampler.certain(*arrays))))


def _proper_draws(context: Context, name: str, size: int, parameters: list[Any]) -> np.ndarray:
    stream = context.state(Stream)
    result = np.empty(size)
    starts = range(0, size, _DRAWS_PER_STEP)
    for start in context.progress(starts, len(starts)) if len(starts) > 1 else starts:
        stop = min(start + _DRAWS_PER_STEP, size)
        own = [p[start:stop] if len(p) > 1 else p.repeat(stop - start) for p in parameters]
        result[start:stop] = _SAMPLERS[name].draw(stream, *own)
    return result


def _draws(context: Context, name: str, size: int, parameters: list[Any]) -> np.ndarray:
    singles = [each.item() for each in parameters if len(each) == 1]
    if len(singles) == len(parameters) and _is_proper(name, *singles):
        return _proper_draws(context, name, size, parameters)
    valid = _SAMPLERS[name].valid(*parameters)
    certain = _SAMPLERS[name].certain(*parameters)
    result = np.full(size, np.where(valid, certain, NAN))
    rows = np.flatnonzero(np.full(size, valid & np.isnan(certain)))
    own = [each[rows] if len(each) > 1 else each for each in parameters]
    result[rows] = _proper_draws(context, name, len(rows), own)
    if size and not valid.all():
        context.note(f"`{context.name}` gave missing values, since a parameter is out of range.")
    return result


def _how_many(n: Vector) -> int:
    """A vector stands for its length."""
    if n.size != 1:
        return int(n.size)
    number = n.floats.item()
    if not number >= 0:
        raise NbregError("`n` is the number of draws, and must be 0 or more.")
    require_length(number)
    return int(number)


def _row(name: str) -> Callable[..., object]:
    def run(context: Context, n: Vector, *given: Vector | None) -> np.ndarray:
        size = _how_many(n)
        for vector in given:
            if size and vector is not None and not vector.size:
                raise NbregError(f"A parameter of `{context.name}` is empty. Give it a value.")
        parameters = [recycled(vector, size) for vector in given]
        if name == "beta":
            _note_other_draws(context, "`rbeta`")
        with np.errstate(all="ignore"):
            if name == "gamma":
                parameters[1:] = [gamma_scale(*parameters[1:])]
            result = _draws(context, name, size, parameters)
        if FAMILIES[name].discrete:
            return as_integers(np.where(np.isnan(result), np.nan, result))
        return result

    return run


for _name in _SAMPLERS:
    _central = {key: each for key, each in FAMILIES[_name].parameters.items() if key != "ncp"}
    function(f"r{_name}")(with_signature(_row(_name), "n", _central, {}))


def _is_small_draw(n: Any, location: Any, scale: Any) -> bool:
    """Few enough to need no progress, of a distribution that leaves something to chance."""
    are_scalars = type(n) in POSITIONS and type(location) in POSITIONS and type(scale) in POSITIONS
    return are_scalars and 1 <= n <= _DRAWS_PER_STEP and 0.0 < scale < inf and -inf < location < inf


def _placed(standard: np.ndarray, location: float, scale: float) -> np.ndarray:
    scaled = standard if scale == 1 else standard * scale
    return scaled + location if location else scaled


def _normals_by_row(session: Session, n: Any, mean: Any, sd: Any) -> Vector | None:
    """Where each row has a mean or a spread of its own, as in a regression."""
    means, spreads = (each if type(each) in POSITIONS else doubles(each) for each in (mean, sd))
    if means is None or spreads is None or not _is_small_draw(n, 0, 1):
        return None
    if {np.shape(means), np.shape(spreads)} - {(), (n,)}:
        return None
    if not (np.isfinite(means + spreads) & (spreads > 0)).all():
        return None
    return Vector(means + spreads * session.state(Stream).normals(math.trunc(n)))


@shortcut("rnorm")
def _quick_normals(
    session: Session, n: Any, mean: Any = _ZERO, sd: Any = _ONE
) -> Vector | float | None:
    if mean is _ZERO and sd is _ONE and type(n) is float and 1.0 <= n <= _MOST_AT_ONCE:
        stream = session.state(Stream)
        return stream.normal() if n < 2.0 else Vector(stream.normals(math.trunc(n)))
    if not _is_small_draw(n, mean, sd):
        return _normals_by_row(session, n, mean, sd)
    stream = session.state(Stream)
    if n < 2:
        return float(mean + sd * stream.normal())
    return Vector(_placed(stream.normals(math.trunc(n)), mean, sd))


@shortcut("runif")
def _quick_uniforms(session: Session, n: Any, min: Any = 0, max: Any = 1) -> Vector | float | None:
    are_scalars = type(min) in POSITIONS and type(max) in POSITIONS
    if not are_scalars or not _is_small_draw(n, min, max - min):
        return None
    stream = session.state(Stream)
    if n < 2:
        return float(min + (max - min) * stream.uniform())
    return Vector(_placed(stream.uniforms(math.trunc(n)), min, max - min))


@shortcut("rexp")
def _quick_exponentials(session: Session, n: Any, rate: Any = 1) -> Vector | None:
    if not _is_small_draw(n, 0, rate):
        return None
    return Vector(session.state(Stream).exponentials(int(n)) / rate)


@shortcut("rbinom")
def _quick_binomials(session: Session, n: Any, size: Any, prob: Any) -> Vector | None:
    if not _is_small_draw(n, 0, size) or size % 1 or size > LARGEST_INTEGER:
        return None
    stream = session.state(Stream)
    chances = doubles(prob)
    if type(prob) is float and 0 < prob < 1:
        drawn = counts.alike_binomials(stream, int(n), float(size), prob)
    elif chances is not None and len(chances) == n and (chances * (1 - chances)).min() > 0:
        drawn = counts.binomials(stream, np.full(len(chances), float(size)), chances)
    else:
        return None
    return Vector(drawn.astype(np.int64))


@shortcut("rpois")
def _quick_poissons(session: Session, n: Any, lambda_: Any) -> Vector | None:
    if not _is_small_draw(n, 0, lambda_):
        return None
    drawn = counts.alike_poissons(session.state(Stream), int(n), float(lambda_))
    return Vector(drawn.astype(np.int64) if lambda_ < LARGEST_INTEGER / 2 else as_integers(drawn))


@function("RNGkind")
def generator_kind(
    context: Context,
    kind: Literal["default", "Mersenne-Twister"] | None = None,
    normal_kind: Literal["default", "Inversion"] | None = None,
    sample_kind: Literal["default", "Rejection", "Rounding"] | None = None,
) -> list[str]:
    """Gives the kinds as they were."""
    stream = context.state(Stream)
    before = ["Mersenne-Twister", "Inversion", "Rounding" if stream.rounds else "Rejection"]
    if kind:  # which starts afresh, from a seed that the old stream draws
        was_seeded = stream.seeded
        stream.seed(int(stream.uniform() * (2**32 - 1)))
        stream.seeded = was_seeded
    if sample_kind:
        stream.rounds = sample_kind == "Rounding"
    return context.invisible(before) if kind or normal_kind or sample_kind else before


@function("RNGversion", invisible=True)
def generator_version(context: Context, vstr: str) -> list[str]:
    version = tuple(map(int, re.findall(r"\d+", vstr)))
    if len(version) < 2 or version < (1, 7):
        raise NbregError('nbreg has the generators of R 1.7 and later. Give a version as "3.5.0".')
    sample_kind: Any = "Rounding" if version < (3, 6) else "Rejection"
    return generator_kind(context, "default", "default", sample_kind)


@function("set.seed", invisible=True)
def set_seed(
    context: Context,
    seed: int | None,
    kind: Literal["default", "Mersenne-Twister"] | None = None,
    normal_kind: Literal["default", "Inversion"] | None = None,
    sample_kind: Literal["default", "Rejection", "Rounding"] | None = None,
) -> None:
    if seed is not None and abs(seed) > LARGEST_INTEGER:
        raise NbregError(f"A seed must be a whole number of at most {LARGEST_INTEGER:,}.")
    generator_kind(context, kind, normal_kind, sample_kind)
    context.state(Stream).seed(seed)


def _chances(weights: np.ndarray, population: int, needed: int) -> np.ndarray:
    if weights.size != population:
        raise NbregError(
            f"`prob` has {count(weights.size, 'value')}, and there are {population:,} to draw"
            " from. Give one for each."
        )
    total = weights.sum()
    if not (math.isfinite(total) and weights.min(initial=0) >= 0):
        raise NbregError("`prob` must hold numbers that are 0 or more, with none missing.")
    if np.count_nonzero(weights) < needed:
        raise NbregError("`prob` has too few positive values for a sample of this size.")
    return np.asarray(weights.ravel(order="F") / total)


def draw_positions(
    context: Context, population: int, size: int, replace: bool, weights: np.ndarray | None = None
) -> np.ndarray:
    """Counted from 0."""
    require_length(size)
    if size < 0 or population < 0 or (size and not population):
        raise NbregError(f"A sample of {size:,} can't be drawn from {count(population, 'value')}.")
    if size > population and not replace:
        raise NbregError(
            f"A sample of {size:,} is larger than the {population:,} to draw from. Ask for fewer,"
            " or add `replace = TRUE`."
        )
    stream = context.state(Stream)
    if weights is None:
        method = sampling.with_replacement if replace else sampling.without_replacement
        return method(stream, population, size)
    chances = _chances(weights, population, needed=1 if replace else size)
    is_many = replace and population > _MOST_UNEQUAL_CHANCES
    if is_many and np.count_nonzero(population * chances > 0.1) > _MOST_UNEQUAL_CHANCES:
        _note_other_draws(context, f"A sample with over {_MOST_UNEQUAL_CHANCES} values in `prob`")
    return sampling.weighted(stream, chances, size, replace)


@shortcut("sample")
def _quick_sample(
    session: Session, x: Any, size: Any = None, replace: Any = False, prob: Any = None
) -> Value | None:
    replace = unboxed(replace)
    if type(x) in POSITIONS and 1 < x <= _DRAWS_PER_STEP:
        x = counting(1, int(x))
    if not (is_plain(x) or is_plain_text(x)) or x.data.ndim != 1 or len(x) < 2:
        return None
    size = len(x) if size is None else size
    is_quick = type(size) in POSITIONS and size >= 0 and type(replace) is bool
    weights = doubles(prob)
    if not is_quick or size == inf or (weights is None and prob is not None):
        return None
    context = Context("sample", None, session.workspace)
    return pruned(x.take(draw_positions(context, len(x), int(size), replace, weights)))


@function("sample.int")
def sample_int(
    context: Context,
    n: int,
    size: int | None = None,
    replace: bool = False,
    prob: np.ndarray | None = None,
) -> np.ndarray:
    return np.asarray(draw_positions(context, n, n if size is None else size, replace, prob) + 1)


@function("sample")
def sample(
    context: Context,
    x: object,
    size: int | None = None,
    replace: bool = False,
    prob: np.ndarray | None = None,
) -> Any:
    """A single number n stands for 1:n."""
    if isinstance(x, RFrame | RList):
        population = len(x.names if isinstance(x, RFrame) else x.items)
    else:
        value = as_atomic(x)
        population = value.size
        if value.kind == "number" and population == 1 and 1 <= value.data.item() < np.inf:
            return sample_int(context, int(value.data.item()), size, replace, prob)
    return context.call("[", x, sample_int(context, population, size, replace, prob))


@function("jitter")
def jitter(context: Context, x: Vector, factor: float = 1, amount: float | None = None) -> Vector:
    """By a fifth of the smallest gap, where values that agree to four digits of the range tie."""
    finite = x.floats[np.isfinite(x.floats)]
    if not finite.size:
        return x
    span = np.ptp(finite) or abs(finite[0]) or 1
    if amount is None:
        distinct = np.unique(np.round(finite, 3 - math.floor(math.log10(span))))
        gap = np.diff(distinct).min() if len(distinct) > 1 else abs(distinct[0] or span) / 10
        amount = factor * gap / 5
    amount = amount or factor * span / 50
    noise = context.call("runif", x.size, -amount, amount).floats
    return shaped_like(Vector(x.floats.ravel(order="F") + noise), x)
