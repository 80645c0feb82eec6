"""CR2, which corrects each cluster's residuals for its leverage (Bell and McCaffrey, 2002)."""

from __future__ import annotations

import numpy as np

from nbreg.estimate.result import Result

_SINGULAR = 1e-12


def _adjusted_clusters(result: Result, codes: np.ndarray) -> list[tuple[np.ndarray, ...]]:
    """For each cluster: its orthonormal columns Q, (I - QQ')^(-1/2) Q, and its residuals."""
    order = np.argsort(codes, kind="stable")
    ends = np.cumsum(np.bincount(codes))[:-1]
    blocks: list[tuple[np.ndarray, ...]] = []
    pieces = (np.split(each[order], ends) for each in (result.orthonormal_columns(), result.resid))
    for columns, resid in zip(*pieces, strict=True):
        # (I - QQ')^(-1/2) Q = Q (I - Q'Q)^(-1/2), whose matrix is small.
        shares, vectors = np.linalg.eigh(np.eye(result.rank) - columns.T @ columns)
        roots = np.where(shares > _SINGULAR, shares, np.inf) ** -0.5
        blocks.append((columns, columns @ (vectors * roots) @ vectors.T, resid))
    return blocks


def cr2_meat(result: Result, codes: np.ndarray) -> np.ndarray:
    totals = np.array([resid @ each for _, each, resid in _adjusted_clusters(result, codes)])
    return np.asarray(totals.T @ totals)


def satterthwaite(result: Result, codes: np.ndarray) -> np.ndarray:
    """Bell and McCaffrey's degrees of freedom for each coefficient: (tr G)²/tr G²."""
    blocks = _adjusted_clusters(result, codes)
    df = np.full(len(result.kept), np.nan)
    for at in np.flatnonzero(result.kept):
        weights = [(columns, adjusted @ result.bread_root[at]) for columns, adjusted, _ in blocks]
        # G = diag(lengths) - projections projections'
        lengths = np.array([each @ each for _, each in weights])
        projections = np.array([columns.T @ each for columns, each in weights])
        projected = np.vecdot(projections, projections)
        inner = projections.T @ projections
        squares = lengths @ lengths - 2 * lengths @ projected + np.vdot(inner, inner)
        df[at] = (lengths.sum() - projected.sum()) ** 2 / squares
    return df
