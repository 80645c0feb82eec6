"""The meat of each robust covariance, written out for the derivation."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from nbreg.language.syntax import Name, Node, split
from nbreg.model.newey_west import NeweyWest
from nbreg.model.vcov import Clustered, Robust
from nbreg.teach.derivation.notation import Notation

# What multiplies each row's term, as a formula and as code.
_CORRECTIONS = {
    "HC0": ("", ""),
    "HC1": (" · n / (n − k)", " * n / (n - k)"),
    "HC2": (" / (1 − hᵢ)", " / (1 - h)"),
    "HC3": (" / (1 − hᵢ)²", " / (1 - h)**2"),
}


class Meat(NamedTuple):
    maths: str
    meaning: str
    numpy: list[str]
    r: list[str]


def _heteroskedastic(notation: Notation, correction: str) -> Meat:
    factor, code = _CORRECTIONS[correction]
    times_w = notation.times_w
    meaning = "Each row brings its own squared residual, so no common variance is assumed."
    numpy = [f"meat = (X.T * ({times_w}resid)**2{code}) @ X"]
    r = [f"meat <- t(X * ({times_w}resid)^2{code.replace('**', '^')}) %*% X"]
    if correction in ("HC2", "HC3"):
        numpy.insert(0, f"h = {times_w}np.sum(X @ {notation.bread} * X, axis=1)")
        r.insert(0, f"h <- {times_w}rowSums(X %*% {notation.bread} * X)")
        meaning += " The leverages h make up for residuals that the fit has pulled in."
    return Meat(f"M = ∑ ({notation.w_i}eᵢ)² xᵢxᵢ′{factor}", meaning, numpy, r)


def _newey_west(notation: Notation, lag: int) -> Meat:
    return Meat(
        maths=f"M = n / (n − k) · ∑ (1 − |i − j| / (L + 1)) sᵢsⱼ′, with sᵢ = {notation.w_i}eᵢxᵢ",
        meaning=f"The sum is over rows up to L = {lag} apart. Their errors may be correlated, and"
        " they count less the further apart they are.",
        numpy=[
            f"S = (X.T * {notation.times_w}resid).T",
            f"near = sum((1 - l / {lag + 1}) * S[l:].T @ S[:n - l] for l in range({lag + 1}))",
            "meat = (near + near.T - S.T @ S) * n / (n - k)",
        ],
        r=[
            f"S <- X * {notation.times_w}resid; near <- 0",
            f"for (l in 0:{lag}) near <- near + (1 - l / {lag + 1}) *",
            "  crossprod(S[(l + 1):n, , drop = FALSE], S[1:(n - l), , drop = FALSE])",
            "meat <- (near + t(near) - crossprod(S)) * n / (n - k)",
        ],
    )


def _r_labels(*clusters: Node) -> str:
    variables = [variable.text for cluster in clusters for variable in split(cluster, "^")]
    labels = variables[0] if len(variables) == 1 else f'paste({", ".join(variables)}, sep = "\\t")'
    return f"with(frame, {labels})"


def _clustered(notation: Notation, ways: tuple[Node, ...]) -> Meat:
    meaning = "Errors may be correlated within a cluster, so each of the G clusters counts once."
    total = "part(g[0])"
    r_total = f"part({_r_labels(ways[0])})"
    if len(ways) == 2:
        meaning += " Two ways, the sums for both are added and that for their overlap is taken off."
        total += " + part(g[1]) - part(g[0] * n + g[1])"
        r_total += f" + part({_r_labels(ways[1])}) - part({_r_labels(*ways)})"
    columns = " + ".join(dict.fromkeys(Name(name).text for way in ways for name in way.names))
    rows = f"[{notation.r_condition}, ]" if notation.r_condition else ""
    return Meat(
        maths="M = G / (G − 1) · (n − 1) / (n − k) · ∑ ss′,"
        f" with s = ∑ {notation.w_i}eᵢxᵢ in each cluster",
        meaning=meaning,
        numpy=[
            "def part(g):",
            "    g = np.unique(g, return_inverse=True)[1]; G = g.max() + 1",
            f"    S = np.column_stack([np.bincount(g, x * {notation.times_w}resid) for x in X.T])",
            "    return S.T @ S * G / (G - 1) * (n - 1) / (n - k)",
            "g = fit.clusters.to_numpy().T",
            f"meat = {total}",
        ],
        r=[
            "part <- function(g) {",
            f"  S <- rowsum(X * {notation.times_w}resid, g); G <- nrow(S)",
            "  crossprod(S) * G / (G - 1) * (n - 1) / (n - k)",
            "}",
            f"frame <- expand.model.frame(fit, ~{columns}, na.expand = TRUE){rows}",
            f"meat <- {r_total}",
        ],
    )


def _rows_are_periods(notation: Notation, choice: NeweyWest) -> bool:
    time = choice.order(notation.model.sample)
    return time.units is None and bool((np.diff(time.periods) == 1).all())


def meat_of(notation: Notation) -> Meat | None:
    """None for a covariance that a few lines of algebra don't give, such as the bootstrap."""
    spec = notation.model.spec
    match spec.vcov.under(spec.convention):
        case Robust(correction):
            return _heteroskedastic(notation, correction)
        case NeweyWest(int(lag)) as choice if _rows_are_periods(notation, choice):
            return _newey_west(notation, lag)
        # fixest's two-way clusters and those of a GLM have other small-sample factors.
        case Clustered(ways, rule=rule) if not (spec.family or rule.fewest_clusters):
            return _clustered(notation, ways)
    return None
