"""Many samples from one world, fitted a block at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from nbreg.design.frame import Frame
from nbreg.design.sample import select
from nbreg.errors import NbregError
from nbreg.estimate.covariance import HC_SCALES
from nbreg.estimate.distributions import t_critical
from nbreg.estimate.lines import Lines
from nbreg.estimate.variance_models import Pilot
from nbreg.language import limits
from nbreg.language.syntax import Name, Node
from nbreg.model.schemes import scheme_of
from nbreg.teach.world import Draws, World, require_between

ESTIMATORS = ("ols", "robust", "wls", "true_wls")
MOST_REPLICATIONS = 1_000_000
_MOST_DRAWS = 2_000_000_000
_KEPT_DRAWS = 4_000_000


class KeptDraws:
    """The last draws, if they are few, so that a moving slider doesn't draw them again."""

    def __init__(self) -> None:
        self._draws: Draws | None = None
        self._blocks: list[np.ndarray] = []

    def blocks(self, draws: Draws, reps: int) -> Iterator[np.ndarray]:
        if draws != self._draws:
            self._draws, self._blocks = draws, []
        for number, start in enumerate(range(0, reps, draws.per_block)):
            block = self._blocks[number] if number < len(self._blocks) else draws.block(number)
            if number == len(self._blocks) and start * draws.n < _KEPT_DRAWS:
                self._blocks.append(block)
            yield block[: reps - start]


@dataclass(frozen=True, eq=False)
class Experiment:
    """A line for each of `ESTIMATORS` and a column for each replication; NaN where weights are undefined."""

    world: World
    slopes: np.ndarray
    errors: np.ndarray
    dfs: tuple[int, ...]

    @cached_property
    def reach(self) -> np.ndarray:
        """Half of each 95% interval."""
        return np.asarray(
            self.errors * np.array([t_critical(0.95, df) for df in self.dfs])[:, None]
        )

    @cached_property
    def covered(self) -> np.ndarray:
        return np.asarray(np.abs(self.slopes - self.world.b1) <= self.reach)

    @property
    def undefined(self) -> float:
        """The share of samples in which the chosen scheme gives no weights."""
        return float(np.isnan(self.slopes[ESTIMATORS.index("wls")]).mean())

    @cached_property
    def results(self) -> pd.DataFrame:
        lines = np.full((len(ESTIMATORS), 4), np.nan)
        for line, slopes, errors, covered in zip(
            lines, self.slopes, self.errors, self.covered, strict=True
        ):
            if (known := ~np.isnan(slopes + errors)).sum() > 1:
                line[:] = (
                    slopes[known].mean(),
                    slopes[known].std(ddof=1),
                    errors[known].mean(),
                    covered[known].mean(),
                )
        return pd.DataFrame(lines, list(ESTIMATORS), ["mean", "sd", "mean_se", "coverage"])


def _weigher(world: World, weights: Node | None) -> tuple[Callable[[Lines], np.ndarray], int]:
    """How to get the chosen weights from an OLS fit, and how many rows they leave in."""
    ones = np.ones(world.n)
    if weights is None:
        return lambda ols: ones, world.n
    if "y" in weights.names:
        raise NbregError(
            "In repeated samples, weights can depend on `x` but not on `y`. Use `fgls()` to estimate them."
        )
    frame, scheme = Frame.of({"x": world.xs}), scheme_of(weights)
    sample = select(
        frame,
        [Name("x")],
        (),
        [scheme.group] if scheme and scheme.group else (),
        None if scheme else weights,
    )
    if len(sample) < world.n:
        raise NbregError(
            f"`{weights.text}` is missing for some x. Give those rows a weight, zero if need be."
        )
    if scheme is None:
        known = np.asarray(sample.weights)
        return lambda ols: known, int(np.count_nonzero(known))
    codes = sample.codes(scheme.group) if scheme.group else np.empty(0)

    def explain(values: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        return Lines(world.xs, values, ones if rows is None else rows.astype(float)).fitted

    return lambda ols: 1 / scheme.variances(Pilot(ols.fitted, ols.resid, explain), codes), world.n


def run(
    world: World,
    weights: Node | None,
    reps: int,
    kept: KeptDraws,
    progress: Callable[[int], object],
) -> Experiment:
    """`progress` hears how many replications each block adds."""
    require_between("reps", reps, 2, MOST_REPLICATIONS, whole=True)
    limits.require_within(reps * world.n, _MOST_DRAWS, "draws (reps × n)", "Use fewer of either.")
    weigh, weighted_rows = _weigher(world, weights)
    x, ones, noisy = world.xs, np.ones(world.n), world.sd > 0
    # A row with no variance would need an infinite weight, so true WLS leaves it out.
    true_weights = np.divide(1, world.sd**2, out=np.zeros(world.n), where=noisy)
    dfs = (world.n - 2, world.n - 2, weighted_rows - 2, int(noisy.sum()) - 2)
    slopes, errors, done = np.empty((len(dfs), reps)), np.empty((len(dfs), reps)), 0
    with np.errstate(all="ignore"):
        scales = HC_SCALES["HC3"](Lines(x, x, ones).leverage, world.n, dfs[0])
        for draws in kept.blocks(world.draws, reps):
            y, block = world.responses(draws), slice(done, done := done + len(draws))
            ols = Lines(x, y, ones)
            wls, true = Lines(x, y, weigh(ols)), Lines(x, y, true_weights)
            slopes[:, block] = ols.slope, ols.slope, wls.slope, true.slope
            errors[:, block] = (
                ols.classical_se(dfs[0]),
                ols.sandwich_se(scales),
                wls.classical_se(dfs[2]),
                true.classical_se(dfs[3]),
            )
            progress(len(draws))
    slopes[~(errors > 0) | np.isinf(errors)] = np.nan
    return Experiment(world, slopes, errors, dfs)
