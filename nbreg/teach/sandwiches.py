"""The middle of each robust covariance, written out for the derivation."""

from __future__ import annotations

from typing import NamedTuple

from nbreg.errors import NbregError
from nbreg.language.syntax import Name
from nbreg.model.fitting import Model


class Meat(NamedTuple):
    maths: str
    meaning: str
    numpy: str
    r: str


def _heteroskedastic(kind: str, score: str, times_w: str, bread: str) -> Meat:
    maths, scale = {
        "HC0": ("", ""),
        "HC1": (r"\frac{n}{n - k}", " * n / (n - k)"),
        "HC2": (r"\frac{1}{1 - h_i}", " / (1 - h)"),
        "HC3": (r"\frac{1}{(1 - h_i)^2}", " / (1 - h)**2"),
    }[kind]
    numpy = f"meat = (X.T * ({times_w}resid)**2{scale}) @ X"
    r = f"meat <- t(X * ({times_w}resid)^2{scale.replace('**', '^')}) %*% X"
    meaning = "Each row brings its own squared residual, so no common variance is assumed."
    if "h" in scale:
        numpy = f"h = {times_w}np.sum(X @ {bread} * X, axis=1)\n{numpy}"
        r = f"h <- {times_w}rowSums(X %*% {bread} * X)\n{r}"
        meaning += " The leverages h make up for residuals that the fit has pulled in."
    return Meat(rf"M = \sum_i {maths} ({score})^2 x_i x_i'", meaning, numpy, r)


def _newey_west(lag: int, score: str, times_w: str) -> Meat:
    return Meat(
        rf"M = \frac{{n}}{{n - k}} \sum_{{|i - j| \le L}} \Big(1 - \frac{{|i - j|}}{{L + 1}}\Big) s_i s_j',"
        rf" \quad s_i = {score} x_i",
        f"Rows up to L = {lag} apart may have correlated errors, and count less the further apart they are.",
        f"S = (X.T * {times_w}resid).T\n"
        f"near = sum((1 - l / {lag + 1}) * S[l:].T @ S[:n - l] for l in range({lag + 1}))\n"
        "meat = (near + near.T - S.T @ S) * n / (n - k)",
        f"S <- X * {times_w}resid\nnear <- Reduce(`+`, lapply(0:{lag}, function(l) (1 - l / {lag + 1}) * "
        "crossprod(tail(S, n - l), head(S, n - l))))\nmeat <- (near + t(near) - crossprod(S)) * n / (n - k)",
    )


def _clustered(model: Model, score: str, times_w: str) -> Meat:
    clusters = model.spec.vcov.clusters
    if model.spec.as_fixest and clusters[1:]:
        raise NbregError(
            "The derivation follows `lm`'s two-way clusters, not fixest's. Fit the model with `lm`."
        )
    numpy = [
        "def part(g):",
        "    g = np.unique(g, return_inverse=True)[1]; G = g.max() + 1",
        f"    S = np.column_stack([np.bincount(g, x * {times_w}resid) for x in X.T])",
        "    return S.T @ S * G / (G - 1) * (n - 1) / (n - k)",
        "g = fit.clusters.to_numpy().T",
    ]
    r = [
        f"part <- function(g) {{ S <- rowsum(X * {times_w}resid, g); G <- nrow(S);"
        " crossprod(S) * G / (G - 1) * (n - 1) / (n - k) }"
    ]
    named = " + ".join(
        cluster.text if isinstance(cluster, Name) else f"I({cluster.text})" for cluster in clusters
    )
    r += [
        f"g <- model.frame(~ {named}, eval(fit$call$data), na.action = NULL)[rownames(X), , drop = FALSE]"
    ]
    meaning = "Errors may be correlated within a cluster, so each of the G clusters counts as one observation."
    if clusters[1:]:
        meaning += (
            " Two ways, the sums for both are added and the sum for their overlap is taken off."
        )
    numpy += ["meat = part(g[0])" + " + part(g[1]) - part(g[0] * n + g[1])" * len(clusters[1:])]
    r += [
        "meat <- part(g[[1]])" + " + part(g[[2]]) - part(paste(g[[1]], g[[2]]))" * len(clusters[1:])
    ]
    maths = rf"M = \frac{{G}}{{G - 1}} \frac{{n - 1}}{{n - k}} \sum_g s_g s_g', \quad s_g = \sum_{{i \in g}} {score} x_i"
    return Meat(maths, meaning, "\n".join(numpy), "\n".join(r))


def meat_of(model: Model, w: str, times_w: str, bread: str) -> Meat:
    """`w` and `times_w` are the weight in maths and in code, or empty."""
    vcov, score = model.spec.vcov, f"{w}e_i"
    if vcov.clusters:
        return _clustered(model, score, times_w)
    if vcov.kind == "NW":
        return _newey_west(vcov.lag, score, times_w)
    return _heteroskedastic(vcov.kind, score, times_w, bread)
