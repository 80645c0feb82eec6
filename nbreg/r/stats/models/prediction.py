"""stats: `predict`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from nbreg.design.evaluation import function_name, operand_value
from nbreg.design.frame import Frame
from nbreg.design.variables import lag_calls
from nbreg.errors import NbregError
from nbreg.estimate.distributions import Reference
from nbreg.language.programs import operands
from nbreg.language.syntax import Call, Index, Member, Name, Node
from nbreg.model import prediction
from nbreg.model.fit import Fit
from nbreg.r.stats.models.data_lookup import given_frame
from nbreg.r.stats.models.fits import (
    at_rows,
    convention,
    is_glm,
    is_stats_glm,
    padded,
    with_reference,
)
from nbreg.r.stats.models.formulas import without_tilde
from nbreg.r.stats.models.homes import with_current_globals
from nbreg.r.stats.models.scope import FrameColumns, Scope, with_outside
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, named_list, to_python
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import same_entries

_KEPT_BY_R = frozenset({"poly", "ns", "bs", "scale"})


def _is_function_of_columns(node: Node, frame: Frame) -> bool:
    parts = list(node.walk())
    has_column = any(isinstance(part, Name) and part.name in frame for part in parts)
    return has_column and not any(isinstance(part, Member | Index) for part in parts)


def new_frame(fit: Fit, newdata: Promise) -> Frame | None:
    """What the script computed for the fit, such as `sample(x)`, it computes again."""
    frame = given_frame(newdata)
    if frame is None:
        return None
    outside = fit.model.sample.frame.outside
    calls = [
        node
        for variable in (*fit.model.design.parts, *fit.model.design.offsets)
        for node in variable.walk()
        if isinstance(node, Call) and node.text in outside and len(outside[node.text]) > 1
    ]
    wanted = [node for node in calls if _is_function_of_columns(node, frame)]
    frame = with_outside(Scope(newdata.env), frame, wanted)
    return prediction.other_frame(fit.model, frame)


def _parts_that_r_computes(fit: Fit, frame: Frame) -> Iterator[Node]:
    """R keeps what a term learnt only if the whole term is a basis, such as `poly(x, 2)`."""
    for variable in (*fit.model.design.parts, *fit.model.design.offsets):
        parts = operands(variable)[:1] if function_name(variable) in _KEPT_BY_R else [variable]
        for part in parts:
            if not isinstance(part, Name) and not any(lag_calls([part], frame)):
                yield part


def relearnt_by_r(fit: Fit, frame: Frame) -> Iterator[Node]:
    """Those to which these rows give other values, since R learns a mean from them anew."""
    if not fit.model.sample.memory.learnt:
        return
    memory = prediction.memory_for_new_rows(fit.model)
    for part in _parts_that_r_computes(fit, frame):
        kept = operand_value(part, frame, memory)
        try:
            is_same = same_entries(kept, operand_value(part, frame))
        except NbregError:  # as for `scale` of one row
            is_same = False
        if not is_same and isinstance(kept, Vector):
            yield part


def changed_for_r(context: Context, fit: Fit, frame: Frame) -> Iterator[Node]:
    """Those that have other values now, since R keeps no constant and no function."""
    current = with_current_globals(fit, frame, context.env)
    for part in () if current is frame else _parts_that_r_computes(fit, frame):
        with suppress(NbregError):  # R would stop
            if not same_entries(operand_value(part, frame), operand_value(part, current)):
                yield part


def note_other_predictions(context: Context, fit: Fit, frame: Frame) -> None:
    relearnt = list(relearnt_by_r(fit, frame))
    for part in relearnt:
        context.note(
            f"R gives other predictions, since it works `{part.text}` out afresh from the"
            " new data. These use what it learnt from the data that were fitted."
        )
    for part in () if relearnt else changed_for_r(context, fit, frame):
        context.note(
            f"R gives other predictions, since it takes the constants and functions in"
            f" `{part.text}` as they are now. These use them as they were at the fit."
        )


def _new_weights(context: Context, weights: Promise | None, frame: Frame) -> Any:
    if weights is None:
        return None
    found = context.evaluate(without_tilde(weights.node), FrameColumns(weights.env, frame))
    return to_python(as_atomic(found))


def _standard_errors(fit: Fit, frame: Frame | None, on_link: bool) -> np.ndarray:
    model = fit.model
    predicted = prediction.linear_predictions(model, frame)
    errors = prediction.standard_errors(model, predicted)
    if not on_link:  # by the delta method
        link = model.result.link
        errors = errors * np.abs(link.slope(predicted.eta, link.mean(predicted.eta)))
    return predicted.spread(errors)


@function("predict", "predict.lm", "predict.glm")
def predict(
    context: Context,
    object_: Fit,
    newdata: Promise | None = None,
    *,
    se_fit: bool = False,
    interval: Literal["none", "confidence", "prediction"] = "none",
    level: float = 0.95,
    type_: Literal["response", "link"] | None = None,
    weights: Promise | None = None,
) -> Any:
    """For a `glm` the default scale is the link's, as in R."""
    if is_glm(object_) and interval != "none":
        raise NbregError(
            "R's `predict` has no `interval` for a `glm`. Write `p <- predict(m, se.fit = TRUE)`."
            " On the scale of the link, the 95% limits are `p$fit - 1.96 * p$se.fit` and"
            " `p$fit + 1.96 * p$se.fit`."
        )
    frame = None if newdata is None else new_frame(object_, newdata)
    if frame is not None:
        note_other_predictions(context, object_, frame)
    on_link = type_ == "link" or (type_ is None and is_stats_glm(object_))
    data = object_.model.sample.frame if frame is None else frame
    given = _new_weights(context, weights, data)
    if not convention(object_).predicts_on_clusters:
        object_ = with_reference(object_, Reference(object_.df_resid))
    found = object_.predict(frame, interval, level, given, "link" if on_link else "response")
    rows = object_.model.sample.rows if frame is None else slice(None)
    values = at_rows(data, rows, found.to_numpy())
    if interval != "none":
        values = replace(values, columns=("fit", "lwr", "upr"))
    if frame is None:
        values = padded(object_, values)
    if not se_fit:
        return values
    errors = at_rows(data, rows, _standard_errors(object_, frame, on_link))
    parts: dict[str, object] = {
        "fit": values,
        "se.fit": padded(object_, errors) if frame is None else errors,
    }
    if not is_glm(object_):
        parts["df"] = object_.df_resid
    return named_list(parts | {"residual.scale": math.sqrt(object_.model.result.dispersion)})
