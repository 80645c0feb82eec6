"""Whether one fit is a special case of another, so that a test can compare them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nbreg.errors import NbregError, count, in_language, listing, row_name
from nbreg.estimate.least_squares import sum_of_squares
from nbreg.estimate.regression import regress
from nbreg.model.fitting import Model

_MOST_NAMED = 6


def _rows_lacking(model: Model, other: Model) -> list[str]:
    sample = model.sample
    is_odd = ~sample.counted_index.isin(other.sample.counted_index)
    positions = sample.of_counted(sample.positions)[is_odd]
    names = [row_name(sample.frame.index, position) for position in positions[:_MOST_NAMED]]
    return names + [""] * (len(positions) - len(names))  # `listing` only counts the rest


def row_difference(first: Model, second: Model) -> str:
    """Which rows only one of two fits uses; empty if they use the same."""
    one, other = first.sample.counted_index, second.sample.counted_index
    if one.equals(other):
        return ""
    sizes = f"{len(one):,} and {count(len(other), 'row')}"
    if one.nlevels != other.nlevels:  # such labels can't be matched, so only the counts tell
        return "" if len(one) == len(other) else sizes
    odd = [*_rows_lacking(first, second), *_rows_lacking(second, first)]
    if not odd:
        return f"{sizes}; their order or repeats differ"
    noun = "row" if len(odd) == 1 else "rows"
    return f"{sizes}; only one of them has {noun} {listing(odd, _MOST_NAMED)}"


def _same_weights(first: Model, second: Model) -> bool:
    weights = (model.result.problem.weights for model in (first, second))
    one, other = (1 if each is None else each for each in weights)
    return np.allclose(one, other, rtol=1e-12, atol=0)


def _is_special_case(small: Model, big: Model) -> bool:
    weights = big.result.problem.weights
    if big.spec.family:
        # The larger design must be able to give the smaller fit's linear predictor.
        problem = big.result.problem
        eta = small.sample.of_counted(small.linear_predictor)
        target = eta if problem.offset is None else eta - problem.offset
        missed = regress(replace(problem, y=target)).deviance
        return missed <= 1e-14 * sum_of_squares(eta, weights)
    # Between nested fits, the two residual vectors and their difference make a right triangle.
    gap = sum_of_squares(small.result.resid - big.result.resid, weights)
    response = sum_of_squares(small.result.problem.y, weights)
    rounding = 1e-8 * small.result.deviance + 1e-24 * response
    return abs(small.result.deviance - big.result.deviance - gap) <= rounding


def require_nested(small: Model, big: Model) -> None:
    if small.spec.family != big.spec.family:
        raise NbregError(
            f"One fit is {small.result.name} and the other {big.result.name}, so neither is a"
            " special case of the other. Give both the same `family`."
        )
    difference = row_difference(small, big)
    if difference:
        raise NbregError(
            f"The fits use different rows ({difference})."
            " Fit both on the rows that they share, with `subset`."
        )
    if not np.array_equal(small.sample.of_counted(small.y), big.sample.of_counted(big.y)):
        raise NbregError(
            "The fits have different responses, so their sums of squares don't compare. Use one."
        )
    if not _same_weights(small, big):
        example = in_language("weights=big.weights", "weights = weights(big)")
        raise NbregError(
            f"The fits have different weights. Give both the same, such as `{example}`."
        )
    if small.spec.vcov != big.spec.vcov:
        raise NbregError("The fits have different `vcov`. Give both the same.")
    if not _is_special_case(small, big):
        raise NbregError(
            "Neither model is a special case of the other, so no test compares them."
            " Compare their AIC."
        )


def added_columns(small: Model, big: Model) -> np.ndarray:
    """The estimated columns of `big` that are zero in `small`, for a Wald test."""
    shared = np.array(small.design.names)[small.result.kept]
    added = big.result.kept & ~np.isin(big.design.names, shared)
    same_offsets = set(small.design.offsets) == set(big.design.offsets)
    if added.sum() != small.result.df_resid - big.result.df_resid or not same_offsets:
        raise NbregError(
            "With this `vcov`, the larger model must just add terms."
            " State the test with `hypothesis`."
        )
    return np.asarray(added)
