"""The four estimators of `simulate`, in many samples from one world."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nbreg.design.frame import Frame
from nbreg.design.sample import select
from nbreg.errors import NbregError
from nbreg.estimate import batch
from nbreg.estimate.batch import Batch
from nbreg.estimate.batch_steps import pilot
from nbreg.estimate.covariance import HC_SCALES
from nbreg.estimate.distributions import Reference
from nbreg.language.syntax import Name, Node
from nbreg.model.schemes import scheme_of
from nbreg.teach.monte_carlo.results import (
    LEVEL,
    Estimates,
    Outcome,
    Progress,
    require_affordable,
)
from nbreg.teach.monte_carlo.world import KeptErrors, World

LABELS = {
    "ols": "OLS, classical SE",
    "robust": "OLS, robust SE (HC3)",
    "wls": "WLS, chosen weights",
    "true_wls": "WLS, true weights",
}


@dataclass(frozen=True)
class Weighting:
    """How to get the weights from the responses and their OLS fit, and how many rows count."""

    weights: Callable[[np.ndarray, Batch], np.ndarray]
    rows: int
    failure: str = ""  # why a sample may have no weights

    @property
    def df(self) -> int:
        return self.rows - 2

    @classmethod
    def known(cls, weights: np.ndarray) -> Weighting:
        return cls(lambda y, ols: weights, int(np.count_nonzero(weights)))


def chosen_weighting(world: World, weights: Node | None) -> Weighting:
    if weights is None:
        return Weighting.known(np.ones(world.n))
    if "y" in weights.names:
        raise NbregError(
            "In repeated samples, weights can depend on `x` but not on `y`."
            " Use `fgls()` to estimate them."
        )
    scheme = scheme_of(weights)
    groups = [scheme.group] if scheme and scheme.group else []
    frame = Frame.of({"x": world.xs})
    sample = select(frame, [Name("x")], groups=groups, weights=None if scheme else weights)
    if len(sample) < world.n:
        raise NbregError(
            f"`{weights.text}` is missing for some x. Give those rows a weight, zero if need be."
        )
    if scheme is None:
        return Weighting.known(np.asarray(sample.weights))
    codes = sample.codes(groups[0]) if groups else np.empty(0)
    columns = [np.ones(world.n), world.xs]
    return Weighting(
        lambda y, ols: 1 / scheme.variances(pilot(y, columns, ols), codes),
        world.n,
        f"`{weights.text}` finds no positive variance for some row.",
    )


def _true_weighting(world: World) -> Weighting:
    """A row with no variance would need an infinite weight, so it is left out."""
    return Weighting.known(np.divide(1, world.sd**2, out=np.zeros(world.n), where=world.sd > 0))


def run(
    world: World, chosen: Weighting, reps: int, kept: KeptErrors, progress: Progress
) -> Outcome:
    require_affordable(reps, world.n)
    columns = [np.ones(world.n), world.xs]
    weightings = {"wls": chosen, "true_wls": _true_weighting(world)}
    estimates = {name: Estimates.blank(reps) for name in LABELS}
    df = world.n - 2
    critical = Reference(df).critical(LEVEL)
    done = 0
    batch.keep_freed_memory()
    with np.errstate(all="ignore"):
        scales = HC_SCALES["HC3"](batch.Basis(columns).leverage, world.n, df)
        for errors in kept.blocks(world.draws, reps):
            samples = slice(done, done + len(errors))
            y = world.responses(errors)
            ols = batch.regress(y, columns, term=1)
            estimates["ols"].record(samples, ols.estimates, ols.classical_se(df), critical)
            estimates["robust"].record(samples, ols.estimates, ols.robust_se(scales), critical)
            for name, weighting in weightings.items():
                wls = batch.regress(y, columns, term=1, weights=weighting.weights(y, ols))
                se = wls.classical_se(weighting.df)
                own_critical = Reference(weighting.df).critical(LEVEL)
                estimates[name].record(samples, wls.estimates, se, own_critical)
            done = samples.stop
            progress(done / reps)
    return Outcome("Slope", world.b1, estimates, {"wls": chosen.failure})
