"""The subsets of regressors with the least residual sum of squares, for each size."""

from __future__ import annotations

from bisect import insort
from typing import TypeAlias

import numpy as np

from nbreg.progress import pulse

Ranked: TypeAlias = list[tuple[float, tuple[int, ...]]]  # a loss, and the regressors that leave it


def _without(swept: np.ndarray, at: int) -> np.ndarray:
    """A step of Gauss's elimination: a regressor leaves an inverse, or is partialled out."""
    left = swept - np.outer(swept[at], swept[at] / swept[at, at])
    others = np.arange(len(swept)) != at
    return np.asarray(left[others][:, others])


def _inverted(triangle: np.ndarray) -> np.ndarray:
    """[(X'X)⁻¹ b; b' -RSS], from the triangle of [X y]."""
    root = np.linalg.inv(triangle[:-1, :-1])
    coef = root @ triangle[:-1, -1:]
    return np.block([[root @ root.T, coef], [coef.T, -(triangle[-1:, -1:] ** 2)]])


def _rises(inverse: np.ndarray) -> np.ndarray:
    """What leaving out each regressor adds to the loss."""
    return np.asarray(inverse[-1, :-1] ** 2 / inverse.diagonal()[:-1])


def forward(triangle: np.ndarray, most: int) -> list[Ranked]:
    gram = triangle.T @ triangle
    outside = list(range(len(gram) - 1))
    inside: list[int] = []
    path = []
    for _ in range(most):
        at = int(_rises(gram).argmax())
        gram = _without(gram, at)
        inside.append(outside.pop(at))
        path.append([(float(gram[-1, -1]), tuple(sorted(inside)))])
    return path


def backward(triangle: np.ndarray, most: int) -> list[Ranked]:
    inverse = _inverted(triangle)
    inside = list(range(len(inverse) - 1))
    path = []
    while inside:
        path.append([(-float(inverse[-1, -1]), tuple(inside))])
        at = int(_rises(inverse).argmin())
        inverse = _without(inverse, at)
        del inside[at]
    return path[::-1][:most]


def exhaustive(triangle: np.ndarray, most: int, kept: int) -> list[Ranked]:
    """Branch and bound: no part of a set fits better than the set itself."""
    best: list[Ranked] = [[] for _ in range(most)]

    def bound(size: int) -> float:
        return best[size - 1][-1][0] if len(best[size - 1]) == kept else np.inf

    def search(inverse: np.ndarray, fixed: list[int], free: list[int]) -> None:
        """All sets of `fixed` and some of `free`. `inverse` has the rows of `free` alone."""
        pulse()
        loss, size = -float(inverse[-1, -1]), len(fixed) + len(free)
        if 1 <= size <= most and loss < bound(size):
            insort(best[size - 1], (loss, tuple(sorted(fixed + free))))
            del best[size - 1][kept:]
        # The branches that lack the strongest regressors are the largest, and so are cut soonest.
        rises = _rises(inverse)
        order = np.argsort(-rises).tolist()
        for place in reversed(range(min(len(free), most - len(fixed) + 1))):
            sizes = range(max(1, len(fixed) + place), min(size - 1, most) + 1)
            if any(loss + rises[order[place]] < bound(each) for each in sizes):
                rows = [*order[place:], -1]
                members = [free[at] for at in order]
                smaller = _without(inverse[rows][:, rows], 0)
                search(smaller, fixed + members[:place], members[place + 1 :])

    search(_inverted(triangle), [], list(range(len(triangle) - 1)))
    return best
