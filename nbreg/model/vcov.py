"""The choice of standard errors. To add a kind, enter it in `KINDS`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nbreg.design.sample import Sample
from nbreg.errors import NbregError, count, listing
from nbreg.estimate import covariance
from nbreg.estimate.covariance import Covariance
from nbreg.estimate.regression import Regression
from nbreg.language import limits
from nbreg.language.parser import parse
from nbreg.language.syntax import Call, Name, Node, Number, Prefix, String, call, joined, split

_ALIASES = {"hetero": "HC1", "robust": "HC1", "const": "iid", "classical": "iid"}
_CHOICES = '"iid", "HC0" to "HC3", `~g` or `~g + h` for clusters, or `NW(lag)` with a whole number'


@dataclass(frozen=True)
class Vcov:
    kind: str = "iid"
    clusters: tuple[Node, ...] = ()
    lag: int = 0

    @classmethod
    def of(cls, node: Node) -> Vcov:
        match node:
            case String(word) if word.strip():
                return cls.of(parse(word))
            case Name(word):
                plain = {
                    kind.lower(): kind for kind in KINDS if kind not in ("cluster", "NW")
                } | _ALIASES
                if word.lower() in plain:
                    return cls(plain[word.lower()])
            case Prefix("~", side) | Call("cluster", [Node(children=[side])]):
                clusters = tuple(dict.fromkeys(split(side, "+")))
                if len(clusters) > 2:
                    raise NbregError(
                        "Clusters go one or two ways. Name at most two variables.", node.place
                    )
                return cls("cluster", clusters)
            case Call(name, [argument]) if name.upper() == "NW" and argument.name in (None, "lag"):
                if isinstance(argument.value, Number) and not argument.value.value % 1:
                    return cls("NW", lag=int(argument.value.value))
        raise NbregError(f"`vcov` can't be {node.text}. Choose {_CHOICES}.", node.place)

    @property
    def node(self) -> Node:
        if self.clusters:
            return Prefix("~", joined("+", list(self.clusters)))
        return call("NW", Number(self.lag)) if self.kind == "NW" else String(self.kind)

    @property
    def text(self) -> str:
        """As the Python argument and the widgets spell it."""
        return self.kind if isinstance(self.node, String) else self.node.text

    @property
    def label(self) -> str:
        if self.clusters:
            return f"clustered by {listing(cluster.text for cluster in self.clusters)}"
        names = {"iid": "classical", "NW": f"Newey-West, {count(self.lag, 'lag')}"}
        return names.get(self.kind, f"robust ({self.kind})")

    def compute(self, regression: Regression, sample: Sample, as_fixest: bool) -> Covariance:
        if not regression.df_resid or not regression.rank:
            return covariance.classical(regression)
        with np.errstate(all="ignore"):
            return KINDS[self.kind](self, regression, sample, as_fixest)


def _classical(vcov: Vcov, regression: Regression, sample: Sample, as_fixest: bool) -> Covariance:
    return covariance.classical(regression)


def _heteroskedastic(
    vcov: Vcov, regression: Regression, sample: Sample, as_fixest: bool
) -> Covariance:
    if vcov.kind in ("HC2", "HC3"):
        if regression.first_stages:
            raise NbregError(
                f'{vcov.kind} needs leverages, which 2SLS does not have. Use `vcov = "HC1"`.'
            )
        if (exact := regression.leverage == 1).any():
            rows = sample.counted_index[exact]
            raise NbregError(
                f"{vcov.kind} is undefined, because the model fits {count(len(rows), 'row')} exactly (leverage"
                f' 1): {listing(rows)}. Use `vcov = "HC1"`, or drop the term that singles them out.'
            )
    return covariance.heteroskedastic(regression, vcov.kind)


def _clustered(vcov: Vcov, regression: Regression, sample: Sample, as_fixest: bool) -> Covariance:
    codes = [sample.codes(cluster) for cluster in vcov.clusters]
    for cluster, each in zip(vcov.clusters, codes, strict=True):
        if not each.any():
            message = f"`{cluster.text}` has one value, and that is too few clusters. Cluster by another variable."
            raise NbregError(message, cluster.place)
    groups = regression.nobs if codes[1:] else int(codes[0].max())
    limits.require_within(
        groups * regression.rank, limits.DENSE_CELLS, "cluster totals", "Absorb the dummies."
    )
    return covariance.clustered(regression, codes, as_fixest)


def _newey_west(vcov: Vcov, regression: Regression, sample: Sample, as_fixest: bool) -> Covariance:
    if regression.absorber:
        raise NbregError(
            "Newey-West is for one time series, and this is a panel. Cluster by the unit: `vcov = ~id`."
        )
    if vcov.lag >= regression.nobs:
        raise NbregError(
            f"The lag {vcov.lag:,} is too long for {count(regression.nobs, 'row')}. Use a shorter one."
        )
    limits.require_within(
        regression.nobs * regression.rank, limits.DENSE_CELLS, "cells", "Use fewer columns."
    )
    return covariance.newey_west(regression, vcov.lag)


KINDS: dict[str, Callable[[Vcov, Regression, Sample, bool], Covariance]] = {
    "iid": _classical,
    **dict.fromkeys(covariance.HC_SCALES, _heteroskedastic),
    "cluster": _clustered,
    "NW": _newey_west,
}
