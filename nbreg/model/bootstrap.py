"""Standard errors from the spread of the estimates over resampled rows or clusters."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nbreg.design.sample import Sample
from nbreg.errors import NbregError, count
from nbreg.estimate.batched_draws import Solver, batch_solver, reweighting
from nbreg.estimate.bootstrap import draws, seeded, spread
from nbreg.estimate.covariance import Covariance
from nbreg.estimate.gls import Whitened
from nbreg.estimate.groups import is_nested
from nbreg.estimate.result import Result
from nbreg.language import limits
from nbreg.language.syntax import Name, Node, Number, Prefix, String, call
from nbreg.model.options import called, unless_null
from nbreg.model.schemes import Reweighted, scheme_of
from nbreg.model.vcov import Choice, Clustered, Vcov, cluster_codes, cluster_terms
from nbreg.runtime.library import Library
from nbreg.runtime.values import Value, one_whole

MOST_REPS = 100_000
MOST_ROWS_DRAWN = 2_000_000_000
_PARSER = Library()
_TRIED_BEFORE_GIVING_UP = 50


@dataclass(frozen=True)
class Bootstrap(Vcov):
    reps: int = 1000
    cluster: Node | None = None
    seed: int = 0

    usage = "`bootstrap(reps, cluster = ~g, seed = 0)`"
    menu = (Choice("bootstrap(1000)", "bootstrap"),)

    @classmethod
    def parse(cls, node: Node) -> Vcov | None:
        parsed: Vcov | None = called(node, _PARSER)
        return parsed

    @property
    def kind(self) -> str:
        return "bootstrap"

    @property
    def clusters(self) -> tuple[Node, ...]:
        return () if self.cluster is None else (self.cluster,)

    @property
    def node(self) -> Node:
        options: dict[str, Node] = {}
        if self.cluster is not None:
            options["cluster"] = Prefix("~", self.cluster)
        if self.seed:
            options["seed"] = Number(self.seed)
        return call("bootstrap", Number(self.reps), **options)

    @property
    def label(self) -> str:
        drawn = "" if self.cluster is None else f" of {self.cluster.text}"
        return f"bootstrap, {count(self.reps, 'draw')}{drawn}"

    def compute(self, result: Result, sample: Sample) -> Covariance:
        codes = None if self.cluster is None else cluster_codes(self.cluster, sample)
        _require_whole_units(result, codes)
        limits.require_within(
            self.reps * result.nobs, MOST_ROWS_DRAWN, "rows to draw", "Use fewer draws."
        )
        changes = self._estimable_draws(result, codes)
        notes = []
        if len(changes) < self.reps:
            notes.append(
                f"{self.reps - len(changes):,} of {self.reps:,} bootstrap draws could not estimate"
                " every coefficient, as when a rare level is not drawn, and were left out."
            )
        if codes is None and result.absorber:
            notes.append(
                "The bootstrap draws single rows, which breaks up the absorbed groups. To draw"
                " whole groups, give it `cluster`."
            )
        sizes = () if codes is None else (int(codes.max()) + 1,)
        df = sizes[0] - 1 if sizes else result.df_resid
        return Covariance(result, spread(changes), result.reference(df), sizes, tuple(notes))

    def _estimable_draws(self, result: Result, codes: np.ndarray | None) -> np.ndarray:
        blocks = []
        tried = 0
        estimable = 0
        for block in draws(result, _solver(result, codes), codes, self.reps, seeded(self.seed)):
            blocks.append(block[~np.isnan(block[:, 0])])
            tried += len(block)
            estimable += len(blocks[-1])
            hopeless = tried >= _TRIED_BEFORE_GIVING_UP and 4 * estimable < tried
            if hopeless:
                break
        if 2 * estimable < tried or estimable < 2:
            raise NbregError(
                f"Only {estimable:,} of {tried:,} bootstrap draws can estimate every coefficient,"
                " since some rest on few rows or clusters. Merge rare levels, absorb a factor of"
                ' many levels (`y ~ x | g`), or use `vcov = "HC1"` or `vcov = ~g`.'
            )
        return np.concatenate(blocks)

    def in_r(self, fit: str) -> None:
        """R's `vcovBS` draws other rows, so no code gives these numbers."""


def _solver(result: Result, clusters: np.ndarray | None) -> Solver | None:
    if not isinstance(result, Reweighted):
        return batch_solver(result, clusters)
    scheme = scheme_of(result.scheme)
    if clusters is not None or scheme is None or scheme.group is not None:
        return None
    return reweighting(result, lambda pilot: scheme.variances(pilot, result.codes), result.offset)


def _require_whole_units(result: Result, clusters: np.ndarray | None) -> None:
    """Rows whose errors the model takes to be correlated must be drawn together."""
    if not isinstance(result, Whitened):
        return
    if not result.units.any():
        raise NbregError(
            "The bootstrap draws rows in any order, which breaks up a time series."
            " Use `vcov = NW()` instead."
        )
    if clusters is None or not is_nested(result.units, clusters):
        raise NbregError(
            "With `errors`, the bootstrap must draw whole units of the panel. Name them, as in"
            " `bootstrap(1000, cluster = ~id)`."
        )


def read_seed(seed: Value | None) -> int:
    return 0 if seed is None else one_whole(seed, "seed", 0, 2**32 - 1)


def one_cluster(given: Node) -> Node:
    clustered = Clustered.parse(given)
    side = Name(given.value, place=given.place) if isinstance(given, String) else given
    ways = clustered.clusters if clustered else cluster_terms(side)
    if len(ways) > 1:
        raise NbregError("The bootstrap draws clusters one way. Name one variable.", given.place)
    return ways[0]


@_PARSER.function("bootstrap")
def _bootstrap(
    reps: Value | None = None, cluster: Node | None = None, seed: Value | None = None
) -> Bootstrap:
    cluster = unless_null(cluster)
    return Bootstrap(
        reps=Bootstrap.reps if reps is None else one_whole(reps, "reps", 2, MOST_REPS),
        cluster=None if cluster is None else one_cluster(cluster),
        seed=read_seed(seed),
    )
