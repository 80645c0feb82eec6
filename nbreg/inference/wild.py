"""The `bootstrap` option of `hypothesis`."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nbreg.errors import NbregError, count, one_of
from nbreg.estimate import wild
from nbreg.estimate.regression import Regression
from nbreg.language import limits
from nbreg.language.syntax import Node, String
from nbreg.model.bootstrap import one_cluster, read_seed
from nbreg.model.fitting import Model
from nbreg.model.options import called, unless_null
from nbreg.model.registry import unquoted
from nbreg.model.spec import expression
from nbreg.model.testing import Test
from nbreg.model.vcov import Clustered, Robust
from nbreg.runtime.library import Library
from nbreg.runtime.values import Value, one_whole

_PARSER = Library()
_MOST_REPS = 10_000_000
_MOST_WEIGHTS = 2_000_000_000
_MOST_CROSSED_CLUSTERS = 5_000
_FEW_CLUSTERS = 10  # with fewer, two-point weights give under 512 different statistics


@dataclass(frozen=True)
class Wild:
    reps: int
    cluster: Node | None
    seed: int
    weights: str

    @classmethod
    def read(cls, given: object) -> Wild:
        parsed: Wild | None = called(unquoted(expression(given, "bootstrap")), _PARSER)
        if parsed is None:
            raise NbregError(
                '`bootstrap` is "wild(9999, seed = 0)", which also takes `cluster = ~g` and'
                " `weights = webb`. For the pairs bootstrap, fit with `vcov = bootstrap(1000)`."
            )
        return parsed

    def prepared(self, model: Model) -> Model:
        """Under the covariance that every draw estimates."""
        result, vcov = model.result, model.spec.vcov
        if type(result) is not Regression or result.first_stages:
            instead = " Use `anderson_rubin`." if result.first_stages else ""
            raise NbregError(
                "The wild bootstrap is for least squares with no instruments and no estimated"
                f" weights or errors, and this fit is {result.name}.{instead}"
                " To draw whole clusters, fit with `vcov = bootstrap(1000, cluster = ~g)`."
            )
        ways = (self.cluster,) if self.cluster else vcov.clusters
        if len(ways) == 1:
            clustered = model if vcov == Clustered(ways) else model.with_vcov(Clustered(ways))
            if clustered.result.nobs != result.nobs:
                raise NbregError(
                    f"`{ways[0].text}` is missing in some rows of the fit. Give it to `lm` as"
                    " `vcov`, which drops them."
                )
            return clustered
        if vcov.kind != "iid" and not isinstance(vcov, Robust):
            raise NbregError(
                f"The wild bootstrap draws clusters one way, and these errors are {vcov.label}."
                " Name the clusters, as in `wild(9999, cluster = ~g)`."
            )
        return model.with_vcov(Robust("HC1"))

    def applied(
        self, test: Test, model: Model, contrasts: np.ndarray, distance: np.ndarray, side: str
    ) -> Test:
        """`test` with the bootstrap's p-value. With no clusters, each row is one."""
        result, ways = model.result, model.spec.vcov.clusters
        codes = model.sample.codes(ways[0]) if ways else np.arange(result.nobs)
        size = int(codes.max()) + 1
        limits.require_within(size * self.reps, _MOST_WEIGHTS, "weights to draw", "Draw fewer.")
        cells = size * result.rank * len(contrasts)
        if wild.effects_cross(result, codes):
            what = "clusters for effects that cross them"
            limits.require_within(size, _MOST_CROSSED_CLUSTERS, what, "Cluster more coarsely.")
            cells = size * size * len(contrasts)
        limits.require_within(cells, limits.DENSE_CELLS, "cluster totals", "Test fewer terms.")
        draws = wild.restricted_draws(result, codes, contrasts, distance)
        p = wild.p_value(draws, wild.WEIGHTS[self.weights], self.reps, self.seed, side)
        name = f"{test.claim.name}, by the wild {'cluster ' if ways else ''}bootstrap"
        note = f"{test.note} {self._note(size, 'cluster' if ways else 'row')}"
        return replace(test, claim=replace(test.claim, name=name), p=p, note=note)

    def _note(self, size: int, unit: str) -> str:
        values = wild.WEIGHTS[self.weights]
        drawn = count(self.reps, "draw")
        if wild.is_exhaustive(values, size, self.reps):
            drawn = f"all {len(values) ** size:,} patterns"
        note = (
            f"The p-value is from {drawn} of {self.weights.capitalize()} weights for"
            f" {count(size, unit)}, with the null imposed."
        )
        if size < _FEW_CLUSTERS and len(values) == 2:
            return f"{note} With so few, Webb's give a finer one: add weights = webb."
        return note


@_PARSER.function("wild")
def _wild(
    reps: Value | None = None,
    cluster: Node | None = None,
    seed: Value | None = None,
    weights: Node | None = None,
) -> Wild:
    cluster = unless_null(cluster)
    word = "rademacher"
    if weights is not None:
        word = weights.value if isinstance(weights, String) else weights.text
    return Wild(
        reps=9999 if reps is None else one_whole(reps, "reps", 19, _MOST_REPS),
        cluster=None if cluster is None else one_cluster(cluster),
        seed=read_seed(seed),
        weights=one_of("weights", word.lower(), wild.WEIGHTS),
    )
