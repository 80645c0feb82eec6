"""Where a fit is not the one that R makes of the same call, a note says what R gives."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nbreg.design.variables import evaluate
from nbreg.errors import NbregError, count, listing, r_gives
from nbreg.estimate.families import Binomial
from nbreg.estimate.regression import regress
from nbreg.model.fitting import Model
from nbreg.r.stats.variables import note_recycled_subset
from nbreg.runtime.values import Factor
from nbreg.runtime.vectors import note_codes

_GLM_TOL = 1e-11  # R's `glm` takes less for aliased than its `lm` does


def note_zero_weights(model: Model, what: str) -> None:
    """For a statistic in which R takes rows of weight zero for observations."""
    sample = model.sample
    if sample.counted is not None:
        rows = count(len(sample) - len(sample.counted), "row")
        r_gives(f"{what}, since it counts the {rows} of weight zero. nbreg leaves such rows out.")


def _subtracted(model: Model) -> Iterator[str]:
    sample = model.sample
    for variable in model.terms.subtracted:
        try:
            gaps = evaluate(variable, sample.frame, None).take(sample.rows).missing()
        except NbregError:  # R would stop
            continue
        if gaps.any():
            yield (
                f"a fit without the {count(int(gaps.sum()), 'row')} where `{variable.text}` is"
                " missing, though the formula subtracts it. For that fit, write"
                f" `subset = !is.na({variable.text})`."
            )


def _aliasing(model: Model) -> Iterator[str]:
    result, spec = model.result, model.spec
    if spec.convention.fitter != "lm" or spec.errors:
        return
    names = model.design.names
    lost = result.aliased_unless_centred(_GLM_TOL if spec.family else spec.tol)
    if lost is not None:
        yield (
            f"NA for `{names[lost]}`, whose values are so large that it takes their differences"
            " for rounding. They are whole numbers, and so exact. Centre the variable, and the two"
            " agree."
        )
    if spec.family and result.rank < len(names):
        last_step = replace(result.problem, weights=result.working_weights, tol=_GLM_TOL)
        spared = np.flatnonzero(regress(last_step).kept & ~result.kept)
        if len(spared):
            yield (
                f"an estimate for {listing(f'`{names[at]}`' for at in spared)}, though earlier"
                " terms leave almost nothing of it. For that fit, write `tol = 1e-11`."
            )


def _ordered(model: Model) -> Iterator[str]:
    parts = (part for term in model.design.terms if not term.is_plain for part in term.parts)
    for part in parts:
        value = model.sample.values[part.variable]
        if part.contrast and part.is_dummies and value.kind == "ordered":
            name = part.variable.text
            yield (
                f"polynomial contrasts to an ordered factor. `{name}` was ordered by pandas, so it"
                f" enters as dummies. Write `ordered({name})` or `factor({name})` to choose."
            )


def _note_subset(model: Model) -> None:
    frame = model.sample.frame
    parts = model.sample.subset.walk() if model.sample.subset and frame.outside else ()
    for value in (frame.outside.get(part.text) for part in parts):
        if value is not None and value.index is not None:
            note_recycled_subset(len(value), len(frame))


def note_departures(model: Model) -> Model:
    _note_subset(model)
    is_plain = not model.terms.subtracted and not model.design.computed_columns
    for topic in (_aliasing,) if is_plain else (_subtracted, _aliasing, _ordered):
        for sentence in topic(model):
            r_gives(sentence)
    if model.sample.counted is not None and model.spec.convention.counts_zero_weights:
        note_zero_weights(model, "other degrees of freedom and tests")
    response = model.sample.values[model.spec.formula.response]
    if isinstance(response, Factor) and not isinstance(model.spec.family, Binomial):
        note_codes(response)
    return model
