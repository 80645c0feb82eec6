"""Families of generalised linear models: how the variance follows from the mean, and a link."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nbreg.estimate.distributions import special
from nbreg.estimate.links import IDENTITY, ComplementaryLogLog, Link, Log, Logit, Probit
from nbreg.estimate.problem import Problem
from nbreg.estimate.regression import normal_loglik

_TINY = 1e-300


def _y_log_ratio(y: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """y log(y/mean), which is 0 where y is."""
    return np.asarray(y * np.log(np.maximum(y / mean, _TINY)))


def _log_choose(successes: np.ndarray, failures: np.ndarray) -> np.ndarray:
    log_gamma = special().gammaln
    trials = successes + failures
    return np.asarray(log_gamma(trials + 1) - log_gamma(successes + 1) - log_gamma(failures + 1))


def weighted_sum(values: np.ndarray, weights: np.ndarray | None) -> float:
    return float(values.sum() if weights is None else values @ weights)


@dataclass(frozen=True)
class Family(ABC):
    """A quasi family has the same estimates, but estimates the dispersion and has no likelihood."""

    link: Link
    quasi: bool = False

    distribution: ClassVar[str]
    links: ClassVar[tuple[Link, ...]]  # the first is the default
    bounds: ClassVar[tuple[float, float]]  # of the response

    @property
    def r_name(self) -> str:
        return f"quasi{self.distribution}" if self.quasi else self.distribution

    @property
    def in_r(self) -> str:
        if self.link == self.links[0]:
            return self.r_name
        return f'{self.r_name}(link = "{self.link.name}")'

    @property
    def text(self) -> str:
        """As the `family` argument spells it."""
        return self.link.name if self.r_name == "binomial" else self.in_r

    @property
    def label(self) -> str:
        name = self.link.name if self.distribution == "binomial" else self.distribution
        if not self.quasi:
            return name.capitalize()
        return "Quasi-Poisson" if name == "poisson" else f"Quasi-binomial {name}"

    @property
    def ratio(self) -> str:
        """What the exponential of a coefficient is called, if it means anything."""
        return {"logit": "odds ratio", "log": "rate ratio"}.get(self.link.name, "")

    @property
    def estimates_dispersion(self) -> bool:
        return self.quasi

    @abstractmethod
    def variance(self, mean: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def start(self, problem: Problem) -> np.ndarray:
        """A first mean for each row: its response, moved off the bounds."""

    @abstractmethod
    def unit_deviances(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """Twice the log-likelihood that each row loses against a perfect fit, before weights."""

    @abstractmethod
    def loglik(self, problem: Problem, mean: np.ndarray) -> float: ...

    def saturated_loglik(self, problem: Problem) -> float:
        """That of a perfect fit, defined for fractional counts too. McFadden's R² needs it."""
        return 0.0


class Binomial(Family):
    distribution = "binomial"
    links = (Logit(), Probit(), ComplementaryLogLog())
    bounds = (0, 1)

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return np.asarray(mean * (1 - mean))

    def start(self, problem: Problem) -> np.ndarray:
        trials = problem.weights if problem.trials is None else problem.trials
        if trials is None:
            return np.asarray((problem.y + 0.5) / 2)
        return np.asarray((trials * problem.y + 0.5) / (trials + 1))

    def unit_deviances(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        if not (y * (1 - y)).any():  # all 0 or 1: minus twice the log chance of what happened
            return np.asarray(-2 * np.log(np.abs(1 - y - mean)))
        return np.asarray(2 * (_y_log_ratio(y, mean) + _y_log_ratio(1 - y, 1 - mean)))

    def loglik(self, problem: Problem, mean: np.ndarray) -> float:
        """Without counted trials the weights are the trials. Both are rounded, as in R."""
        weights = np.ones(len(mean)) if problem.weights is None else problem.weights
        trials = weights if problem.trials is None or problem.trials.max() <= 1 else problem.trials
        successes = np.round(trials * problem.y)
        failures = np.round(trials) - successes
        logs = successes * np.log(mean) + failures * np.log1p(-mean)
        if (successes * failures).any():
            logs += _log_choose(successes, failures)
        return float(logs @ (weights / trials))

    def saturated_loglik(self, problem: Problem) -> float:
        y = problem.y
        if ((y == 0) | (y == 1)).all():
            return 0.0
        weights = np.ones(len(y)) if problem.weights is None else problem.weights
        trials = weights if problem.trials is None else problem.trials
        successes = trials * y
        failures = trials - successes
        logs = special().xlogy(successes, y) + special().xlogy(failures, 1 - y)
        if is_whole(successes):
            logs += _log_choose(successes, failures)
        return float(logs @ (weights / trials))


class Poisson(Family):
    distribution = "poisson"
    links = (Log(),)
    bounds = (0, np.inf)

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def start(self, problem: Problem) -> np.ndarray:
        return np.asarray(problem.y + 0.1)

    def unit_deviances(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return np.asarray(2 * (_y_log_ratio(y, mean) - (y - mean)))

    def loglik(self, problem: Problem, mean: np.ndarray) -> float:
        y = problem.y
        if not is_whole(y):  # a fraction has no Poisson probability
            return -np.inf
        return weighted_sum(y * np.log(mean) - mean - special().gammaln(y + 1), problem.weights)

    def saturated_loglik(self, problem: Problem) -> float:
        y = problem.y
        return weighted_sum(special().xlogy(y, y) - y - special().gammaln(y + 1), problem.weights)


class Gaussian(Family):
    """Least squares, reported as R's `glm` reports it."""

    distribution = "gaussian"
    links = (IDENTITY,)
    bounds = (-np.inf, np.inf)

    @property
    def estimates_dispersion(self) -> bool:
        return True

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return np.ones_like(mean)

    def start(self, problem: Problem) -> np.ndarray:
        return problem.y

    def unit_deviances(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return np.asarray((y - mean) ** 2)

    def loglik(self, problem: Problem, mean: np.ndarray) -> float:
        squares = weighted_sum(self.unit_deviances(problem.y, mean), problem.weights)
        return normal_loglik(squares, len(mean), problem.weights)


def is_whole(values: np.ndarray) -> bool:
    return bool((np.abs(values - np.round(values)) <= 1e-7 * np.maximum(1, values)).all())


# By R's names, each with its default link.
FAMILIES: dict[str, Family] = {
    "binomial": Binomial(Logit()),
    "poisson": Poisson(Log()),
    "quasibinomial": Binomial(Logit(), quasi=True),
    "quasipoisson": Poisson(Log(), quasi=True),
    "gaussian": Gaussian(IDENTITY),
}
