"""The wild cluster bootstrap with the null imposed.

A draw multiplies each cluster's restricted residuals by a weight v. The estimates and the clusters'
scores are linear in v, so nothing is fitted again and a draw's cost doesn't depend on the rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nbreg.estimate.groups import is_nested
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.result import Result
from nbreg.progress import tracked

WEIGHTS = {
    "rademacher": np.array([-1.0, 1.0]),
    "webb": np.outer([-1, 1], np.sqrt([0.5, 1, 1.5])).ravel(),
}
_BLOCK_CELLS = 2**16  # stays in the processor's cache
_LEAST_BLOCK = 32
_TIE = 1e-9


def effects_cross(result: Result, clusters: np.ndarray) -> bool:
    """Whether some absorbed group has rows in several clusters."""
    groups = [*result.problem.effects, *(trend.codes for trend in result.problem.trends)]
    return not all(is_nested(codes, clusters) for codes in groups)


@dataclass(eq=False)
class Draws:
    """For weights v, restriction j lies `sums[j] @ v` from its null.

    Its scores are `sums[j] * v - left[j] @ (right @ v)`: the second part is what a fit takes out.
    """

    sums: np.ndarray  # restrictions by clusters
    left: np.ndarray  # restrictions by clusters by the rows of `right`
    right: np.ndarray | None  # None stands for the identity

    def statistics(self, weights: np.ndarray) -> np.ndarray:
        """For each column of weights, t or else Wald's statistic, without small-sample factors."""
        distances = self.sums @ weights
        scores = self.sums[:, :, None] * weights
        scores -= self.left @ (weights if self.right is None else self.right @ weights)
        if len(scores) == 1:
            return np.asarray(distances[0] / np.sqrt(np.einsum("gb,gb->b", scores[0], scores[0])))
        inverses = np.linalg.pinv(np.einsum("igb,jgb->bij", scores, scores), hermitian=True)
        return np.asarray(np.einsum("ib,bij,jb->b", distances, inverses, distances))


def restricted_draws(
    result: Result, clusters: np.ndarray, contrasts: np.ndarray, distance: np.ndarray
) -> Draws:
    """The `contrasts` of the coefficients lie `distance` from the null."""
    x, root = result.solution.x, result.solution.factors.root
    size = int(clusters.max()) + 1
    # Orthonormal restrictions state the same null, and a single one keeps its sign.
    basis, triangle = np.linalg.qr((contrasts @ result.bread_root).T)
    signs = np.sign(triangle.diagonal())
    directions = x.times(root @ (basis * signs))
    resid = result.resid + directions @ (signs * np.linalg.solve(triangle.T, distance))
    weights = 1.0 if result.problem.weights is None else result.problem.weights
    pulls = directions.T * weights

    def totals(scale: np.ndarray) -> np.ndarray:
        return np.asarray(root.T @ x.group_sums(clusters, size, scale))

    right = totals(resid * weights)
    left = np.array([totals(pull).T for pull in pulls])
    sums = (basis * signs).T @ right
    if result.absorber is None or not effects_cross(result, clusters):
        return Draws(sums, left, right)
    left = left @ right
    for cluster in tracked(range(size), size, unit="clusters"):
        own = np.where(clusters == cluster, resid, 0)
        (swept,), _ = result.absorber.within(Matrix.of(len(own), [own]))
        left[:, :, cluster] += [np.bincount(clusters, pull * (own - swept)) for pull in pulls]
    return Draws(sums, left, None)


def is_exhaustive(values: np.ndarray, clusters: int, reps: int) -> bool:
    """Whether there are no more patterns of weights than draws, so that each is taken once."""
    return bool(len(values) ** min(clusters, 64) <= reps)


def _weights(values: np.ndarray, clusters: int, reps: int, seed: int) -> Iterator[np.ndarray]:
    """Blocks of clusters by draws. Random ones begin with the sample itself."""
    every = is_exhaustive(values, clusters, reps)
    total = len(values) ** clusters if every else reps + 1
    generator = np.random.default_rng(seed)
    block = max(_LEAST_BLOCK, _BLOCK_CELLS // clusters)
    starts = range(0, total, block)
    for start in tracked(starts, len(starts)):
        size = min(block, total - start)
        if every:
            places = len(values) ** np.arange(clusters)[:, None]
            yield values[np.arange(start, start + size) // places % len(values)]
            continue
        weights = values.take(
            generator.integers(len(values), size=(clusters, size), dtype=np.uint8)
        )
        if not start:
            weights[:, 0] = 1
        yield weights


@np.errstate(all="ignore")
def p_value(draws: Draws, values: np.ndarray, reps: int, seed: int, side: str) -> float:
    """The share of statistics at least as extreme as the sample's, which is one of them."""
    clusters = draws.sums.shape[1]

    def extremity(weights: np.ndarray) -> np.ndarray:
        statistics = draws.statistics(weights)
        if side == "two-sided":
            return np.asarray(np.abs(statistics))
        return statistics if side == "greater" else -statistics

    observed = extremity(np.ones((clusters, 1)))[0]
    least = observed - _TIE * max(abs(observed), 1)
    blocks = _weights(values, clusters, reps, seed)
    # A draw with no variance has no statistic, and counts against rejection.
    return float(np.concatenate([~(extremity(each) < least) for each in blocks]).mean())
