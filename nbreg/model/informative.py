"""The rows that a generalised linear model with absorbed effects can learn from."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nbreg.design.sample import Sample, without_idle_groups
from nbreg.errors import NbregError, count
from nbreg.estimate.families import Family
from nbreg.estimate.reabsorbing import informative
from nbreg.estimate.singletons import without_singletons
from nbreg.model.families import read_response
from nbreg.model.spec import Spec


def _on_bounds(family: Family) -> str:
    return " or ".join(f"always {bound:g}" for bound in family.bounds if np.isfinite(bound))


def informative_sample(spec: Spec, family: Family, sample: Sample) -> Sample:
    """Without singletons, and without the groups whose effect would be infinite."""
    name = spec.formula.response
    response = read_response(name, sample, family)
    effects = spec.formula.effect_list
    codes = [sample.groups[effect].codes for effect in effects]
    counted = np.ones(len(sample), dtype=bool) if sample.weights is None else sample.weights > 0
    if response.trials is not None:
        counted &= response.trials > 0
    shared = without_singletons(codes, counted)
    active = informative(codes, shared, response.y, family.bounds)
    if shared.any() and not active.any():
        raise NbregError(
            f"No rows are left: within the fixed-effect groups, `{name.text}` is"
            f" {_on_bounds(family)}. Drop the effect that decides it.",
            name.place,
        )
    kept = without_idle_groups(sample, effects, lambda codes, counted: active)
    return replace(kept, unvarying=int(np.count_nonzero(shared & ~active)))


def unvarying_note(spec: Spec, sample: Sample) -> list[str]:
    if not sample.unvarying or spec.family is None:
        return []
    return [
        f"{count(sample.unvarying, 'row')} dropped: `{spec.formula.response.text}` is"
        f" {_on_bounds(spec.family)} in their fixed-effect groups, which say nothing about the"
        " slopes."
    ]
