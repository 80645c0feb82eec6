"""Links: the function g with g(mean) = η, where η = Xb is the linear predictor."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nbreg.estimate.distributions import special

# Means stay this far inside their range, so that no variance or weight is ever exactly zero.
_MARGIN = float(np.finfo(float).eps)
_LARGEST_EXPONENT = 700


@dataclass(frozen=True)
class Link(ABC):
    name: ClassVar[str]

    @abstractmethod
    def of(self, mean: np.ndarray) -> np.ndarray:
        """η = g(mean)."""

    @abstractmethod
    def mean(self, eta: np.ndarray) -> np.ndarray:
        """The inverse of g."""

    @abstractmethod
    def slope(self, eta: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """d mean / dη."""

    @abstractmethod
    def curvature(self, eta: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """d² mean / dη², which the standard errors of partial effects need."""


class Identity(Link):
    name = "identity"

    def of(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return eta

    def slope(self, eta: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return np.ones_like(eta)

    def curvature(self, eta: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return np.zeros_like(eta)


def _probability(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.minimum(np.maximum(values, _MARGIN), 1 - _MARGIN))


def _exp(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(np.minimum(values, _LARGEST_EXPONENT)))


class Logit(Link):
    name = "logit"

    def of(self, mean: np.ndarray) -> np.ndarray:
        return np.asarray(np.log(mean / (1 - mean)))

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return _probability(1 / (1 + _exp(-eta)))

    def slope(self, eta: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return np.asarray(mean * (1 - mean))

    def curvature(self, eta: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return np.asarray(mean * (1 - mean) * (1 - 2 * mean))


class Probit(Link):
    name = "probit"

    def of(self, mean: np.ndarray) -> np.ndarray:
        return np.asarray(special().ndtri(mean))

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return _probability(special().ndtr(eta))

    def slope(self, eta: np.ndarray, mean: np.ndarray) -> np.ndarray:
        density = np.exp(-0.5 * eta * eta) / math.sqrt(2 * math.pi)
        return np.asarray(np.maximum(density, _MARGIN))

    def curvature(self, eta: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return np.asarray(-eta * self.slope(eta, mean))


class ComplementaryLogLog(Link):
    name = "cloglog"

    def of(self, mean: np.ndarray) -> np.ndarray:
        return np.asarray(np.log(-np.log1p(-mean)))

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return _probability(-np.expm1(-_exp(eta)))

    def slope(self, eta: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return np.asarray(np.maximum(np.exp(eta - _exp(eta)), _MARGIN))

    def curvature(self, eta: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp(eta - _exp(eta)) * (1 - _exp(eta)))


class Log(Link):
    name = "log"

    def of(self, mean: np.ndarray) -> np.ndarray:
        return np.asarray(np.log(mean))

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return np.asarray(np.maximum(_exp(eta), _MARGIN))

    def slope(self, eta: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return mean

    def curvature(self, eta: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return mean


IDENTITY = Identity()
