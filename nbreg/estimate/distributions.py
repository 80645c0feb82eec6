"""Tail areas and critical values. scipy.special is loaded at first use, to keep `import nbreg` quick."""

from __future__ import annotations

from typing import Any

import numpy as np

from nbreg.errors import NbregError


def _special() -> Any:
    import scipy.special

    return scipy.special


def t_below(t: np.ndarray | float, df: int) -> np.ndarray:
    return np.asarray(_special().stdtr(df, t))


def t_two_sided(t: np.ndarray | float, df: int) -> np.ndarray:
    return np.asarray(2 * t_below(-np.abs(t), df))


def t_critical(level: float, df: int) -> float:
    if not isinstance(level, float | np.floating) or not 0 < level < 1:
        raise NbregError(f"`level` is {level!r}. Give a number between 0 and 1, such as 0.95.")
    return -float(_special().stdtrit(df, (1 - level) / 2))


def f_above(statistic: float, numerator: int, denominator: int) -> float:
    return float(_special().fdtrc(numerator, denominator, statistic))


def chi_squared_above(statistic: float, df: int) -> float:
    return float(_special().chdtrc(df, statistic))


def normal_below(z: float) -> float:
    return float(_special().ndtr(z))


def normal_quantiles(shares: np.ndarray) -> np.ndarray:
    return np.asarray(_special().ndtri(shares))


def quadratic_form_below_zero(weights: np.ndarray) -> float:
    """The chance that a weighted sum of squared standard normals is negative.

    The moment generating function is inverted along the line through its saddle point, which keeps
    the digits of a far tail.
    """
    from scipy import integrate, optimize

    if weights.sum() < 0:
        return 1 - quadratic_form_below_zero(-weights)
    if weights.min() >= -1e-12:
        return 0.0

    def log_integrand(s: Any) -> Any:
        return -np.log(1 + 2 * s * weights).sum() / 2 - np.log(s)

    saddle = optimize.minimize_scalar(
        log_integrand, bounds=(0, -0.5 / weights.min()), method="bounded"
    )
    area = integrate.quad(
        lambda u: np.exp(log_integrand(saddle.x * (1 + 1j * u)) - saddle.fun).real, 0, np.inf
    )[0]
    return float(area * saddle.x * np.exp(saddle.fun) / np.pi)
