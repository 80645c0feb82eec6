"""Correlated normal draws: MASS's `mvrnorm` and mvtnorm's `rmvnorm`."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.r.stats.random.stream import Stream
from nbreg.runtime.context import Context
from nbreg.runtime.convert import matrix, named
from nbreg.runtime.library import function
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import require_length

_NO_SIGMA = "`sigma` must be a symmetric matrix with a row for each entry of `mean`."


def _scaled_axes(covariance: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    """V √L and V, where the covariance is V L V', from the shortest axis to the longest."""
    from scipy.linalg import eigh

    variances, axes = eigh(covariance)
    if variances[0] < -1e-6 * abs(variances[-1]):
        raise NbregError(f"`{name}` is not positive definite, so it can't be a covariance matrix.")
    return axes * np.sqrt(np.maximum(variances, 0)), axes


def _sphered(rows: np.ndarray) -> np.ndarray:
    """The principal components, so that the sample has mean 0 and the identity as covariance."""
    if rows.shape[0] <= rows.shape[1]:
        raise NbregError("With `empirical = TRUE`, draw more rows than there are means.")
    centred = rows - rows.mean(axis=0)
    components = np.linalg.svd(centred, full_matrices=False).U
    return np.asarray(components * np.sqrt(len(rows) - 1))


@function("mvrnorm")
def multivariate_normal(
    context: Context,
    n: int = 1,
    mu: Vector | None = None,
    Sigma: Vector | None = None,
    *,
    empirical: bool = False,
) -> Any:
    """mu + V √L z."""
    if mu is None or Sigma is None or Sigma.shape != (mu.size, mu.size):
        raise NbregError("Give `mu`, and a matrix `Sigma` with a row and a column for each mean.")
    require_length(n * mu.size)
    root = _scaled_axes(Sigma.floats, "Sigma")[0][:, ::-1]
    is_diagonal = np.count_nonzero(Sigma.floats) <= mu.size
    if context.state(Stream).seeded and mu.size > 2 and not is_diagonal:
        r_gives(
            "other draws from this distribution on some computers, since the signs of the axes of"
            " `Sigma` turn on rounding."
        )
    normals = context.state(Stream).normals(n * mu.size).reshape(mu.size, n)
    if empirical:
        normals = _sphered(normals.T).T
    draws = mu.floats.ravel() + (root @ normals).T
    names = Sigma.names if mu.names is None else mu.names
    if n == 1:
        return draws[0] if names is None else named(draws[0], names)
    return matrix(draws, columns=names)


@lru_cache(maxsize=4)
def _symmetric_root(entries: bytes, size: int) -> np.ndarray:
    """A loop draws from one distribution at every turn."""
    sigma = np.frombuffer(entries).reshape(size, size)
    if not np.allclose(sigma, sigma.T, 1.5e-8, 0):
        raise NbregError(_NO_SIGMA)
    scaled, axes = _scaled_axes(sigma, "sigma")
    return np.asarray(scaled @ axes.T)


@function("rmvnorm")
def multivariate_normal_by_rows(
    context: Context,
    n: int,
    mean: Vector | None = None,
    sigma: np.ndarray | None = None,
    method: Literal["eigen", "svd"] = "eigen",
) -> Any:
    """mean + V √L V' z. Both methods find this symmetric root."""
    if mean is None:
        mean = Vector(np.zeros(0 if sigma is None else len(sigma)))
    size = mean.size
    sigma = np.eye(size) if sigma is None else sigma
    if not size or sigma.shape != (size, size):
        raise NbregError(_NO_SIGMA)
    require_length(n * size)
    root = _symmetric_root(sigma.astype(float).tobytes(), size)
    normals = context.state(Stream).normals(n * size).reshape(n, size)
    return matrix(mean.floats.ravel() + normals @ root, columns=mean.names)
