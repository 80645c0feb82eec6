"""Average partial effects: nbreg's `margins`, and marginaleffects' `avg_slopes`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from nbreg.design.evaluation import function_name
from nbreg.design.frame import Frame
from nbreg.design.variables import RECODINGS
from nbreg.errors import NbregError, count, did_you_mean, listing, r_gives
from nbreg.estimate.distributions import NORMAL
from nbreg.inference import margins as marginal
from nbreg.inference.grouping import Group, group_nodes, populations
from nbreg.language.syntax import Name, String
from nbreg.model.averages import Population
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.model.prediction import other_frame
from nbreg.model.vcov import CORRECTIONS
from nbreg.r.packages.broom import ESTIMATES, frame_of
from nbreg.r.packages.nbreg import python_argument
from nbreg.r.stats.models import accessors, fits
from nbreg.r.stats.models.covariances import with_covariance, with_matrix, with_sandwich
from nbreg.r.stats.models.prediction import changed_for_r, relearnt_by_r
from nbreg.r.tables import results
from nbreg.report.table import Table
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_frame, from_python, to_python
from nbreg.runtime.environment import MISSING, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RFormula, RList
from nbreg.runtime.spelling import sort_key
from nbreg.runtime.values import Value, Vector, text
from nbreg.runtime.vectors import as_words, is_text

# marginaleffects' words for a type of `vcovHC`, and for sandwich's other functions.
_TYPES = {"robust": "HC3", "hc": "HC3", "stata": "HC2", "hc4": "HC4", "hc4m": "HC4m", "hc5": "HC5"}
_FUNCTIONS = {"hac": "vcovHAC", "neweywest": "NeweyWest", "kernhac": "kernHAC"}
_BASES = ("poly", "scale", "ns", "bs")
_STEP = 1e-4  # of a variable's range

_NOT_IN_NAMES = re.compile(r"^(?:as\.)?factor\((.+?)\)|TRUE$")


def _table(
    fit: Fit, names: list[str], lines: np.ndarray, symbol: str, level: float, averaging: str
) -> Table:
    return replace(
        results.estimates_table(names, lines, symbol, level),
        title=f"Average marginal effects on {fit.model.spec.formula.response.text}",
        subtitle=averaging,
        notes=[accessors.errors_note(fit)],
    )


def _other_rows(fit: Fit, data: Promise | None) -> Frame | None:
    if data is None or data.value is None:
        return None
    if is_text(data.value):
        raise NbregError(
            "Give the rows as a frame. For the effect at the means, write"
            " `data.frame(x = mean(d$x), ...)` with each of the model's variables.",
            data.place,
        )
    return other_frame(fit.model, as_frame(data.table))


def _averaging(fit: Fit, frame: Frame | None, data: Promise | None, weights: Promise | None) -> str:
    """Says what the average is over, where that is not the plain sample."""
    parts = []
    if frame is not None and data is not None:
        _, everyone = next(populations(fit.model, frame, None, None))
        parts.append(f"over {count(len(everyone.places), 'complete row')} of {data.text}")
    if weights is not None and weights.text not in ("NULL", "FALSE", "F"):
        parts.append(
            f"weighted by {'the weights of the fit' if weights.text == 'TRUE' else weights.text}"
        )
    return f"The average is {', '.join(parts)}" if parts else ""


def _row_weights(fit: Fit, frame: Frame | None, given: Promise | None) -> Any:
    """TRUE, a column by its name, or numbers: one for each row of the data or of the fit."""
    if given is None:
        return None
    columns = fit.model.sample.frame if frame is None else frame
    names = given.node.names
    if any(name in columns and given.env.find_variable(name) is MISSING for name in names):
        return given.node
    value = given.value
    if not isinstance(value, Vector) or (value.kind == "logical" and len(value) == 1):
        return to_python(value)
    weights = value.floats
    sample = fit.model.sample
    if frame is None and len(weights) == len(sample) != len(columns):
        return np.bincount(sample.positions, weights, len(columns))
    return weights


def _row_label(key: Any, variables: Sequence[object], groups: int) -> str:
    """A key may hold the term, then its group, and then the values of `at`."""
    if not variables:
        return str(key)
    name, *values = key
    texts = [f"{value:g}" if isinstance(value, float) else str(value) for value in values]
    pairs = [
        f"{str(each).removesuffix(' set to')} = {'missing' if value in ('nan', 'None') else value}"
        for each, value in zip(variables, texts, strict=True)
    ]
    label = ", ".join([name, *pairs[:groups]])
    return f"{label} at {', '.join(pairs[groups:])}" if pairs[groups:] else label


def _has_unequal_trials(fit: Fit) -> bool:
    return fit.model.trials is not None and bool(np.ptp(fit.model.trials))


def _note_dummies(context: Context, fit: Fit) -> None:
    """Under a link, a dummy's slope is not its effect from 0 to 1."""
    values = fit.model.sample.values
    names = [
        f"`{node.text}`"
        for node in (() if fit.model.is_linear else fit.model.design.parts)
        if isinstance(node, Name) and values[node].kind == "number"
        if marginal.is_discrete(values[node])
    ]
    if names:
        context.note(
            f"R gives a slope for {listing(names)}, as `library(margins)` does here. This is the"
            " change from 0 to 1."
        )


def _note_conditions(context: Context, fit: Fit) -> None:
    steps = [
        f"`{node.text}`"
        for node, part in fit.model.design.parts.items()
        if part.levels and not isinstance(node, Name)
        if function_name(node) not in RECODINGS
        or not isinstance(node.children[0].children[0], Name)
    ]
    if steps:
        context.note(
            f"R gives no row to {listing(steps)}, but a slope in the variable, which misses the"
            " step. Here the step has its own effect."
        )


@function("margins")
def margins(
    context: Context,
    fit: Fit,
    at: RList | None = None,
    level: float = 0.95,
    *,
    vcov: Promise | None = None,
    by: Promise | None = None,
    data: Promise | None = None,
    weights: Promise | None = None,
) -> RFrame:
    rows = _other_rows(fit, data)
    shares = _row_weights(fit, rows, weights)
    if _has_unequal_trials(fit) and rows is None and shares is None:
        context.note("R gives every row the same weight. These effects are averaged over trials.")
    fit = with_covariance(fit, vcov)
    settings = None if at is None else to_python(at)
    splits = None if by is None else python_argument("by", by)
    as_package = "margins" in context.packages or context.node.function == "margins::margins"
    found = marginal.average_effects(fit.model, settings, level, splits, rows, shares, as_package)
    (_note_conditions if as_package else _note_dummies)(context, fit)
    if as_package and found["estimate"].isna().any():
        r_gives("an effect of 0 for an aliased term. It has no estimate, so here it is NA.")
    groups = len(group_nodes(splits, fit.model.sample.frame if rows is None else rows))
    names = [_row_label(key, found.index.names[1:], groups) for key in found.index]
    averaging = _averaging(fit, rows, data, weights)
    table = _table(fit, names, found.to_numpy().T, fit.model.reference.symbol, level, averaging)
    frame: RFrame = from_python(found)
    summary = partial(_summary, fit, found, settings or {}, names, level, averaging)
    return frame.with_attributes(
        **{"class": ("margins", "data.frame"), "display": table, "summary": (table, summary)}
    )


def _summary(
    fit: Fit,
    found: pd.DataFrame,
    at: dict[str, Any],
    names: list[str],
    level: float,
    averaging: str,
) -> RFrame:
    """As the package margins has it: in the order of the names, and on the normal distribution."""
    keys = found.index.to_frame(index=False).rename(columns={"variable": "factor"})
    keys = keys.assign(**{name: np.ravel(each)[0] for name, each in at.items() if name not in keys})
    keys["factor"] = [_NOT_IN_NAMES.sub(r"\1", name) for name in keys["factor"]]
    order = sorted(range(len(keys)), key=lambda row: sort_key(keys["factor"][row]))
    lines = NORMAL.tidy(found["estimate"].to_numpy(), found["se"].to_numpy(), level)[:, order]
    columns = dict(zip(("AME", "SE", "z", "p", "lower", "upper"), lines, strict=True))
    frame: RFrame = from_python(keys.take(order).reset_index(drop=True).assign(**columns))
    table = _table(fit, [names[row] for row in order], lines, "z", level, averaging)
    return frame.with_attributes(display=table)


@method("summary", "margins")
def margins_summary(object_: RFrame) -> RFrame:
    """A frame that has been changed has lost its table, and is its own summary."""
    table, summary = object_.attributes.get("summary", (None, None))
    return summary() if table and table is object_.attributes.get("display") else object_


def _term(change: marginal.Change) -> str:
    """`factor(g)` goes under the name of g."""
    is_recoded = function_name(change.node) in RECODINGS and len(change.node.names) == 1
    return change.node.names[0] if is_recoded else marginal.plain_name(change.node)


def _contrast(change: marginal.Change) -> str:
    return "dY/dX" if change.level is None else f"{change.level} - {change.baseline}"


def _label(change: marginal.Change, group: Group) -> str:
    term = _term(change) if change.level is None else f"{_term(change)}: {_contrast(change)}"
    return f"{term}, {group.label}" if group.key else term


def _of_regressors(model: Model, on_link: bool, population: Population) -> list[marginal.Change]:
    """Without those of an offset's variables."""
    if not model.result.kept.all():
        raise NbregError("The model has an aliased term. Drop it, or use `margins`.")
    regressors = {name for variable in model.design.parts for name in variable.names}
    changes = marginal.Changes(model, on_link=on_link, population=population).of_all()
    return [each for each in changes if regressors & set(each.node.names)]


def _chosen(changes: list[marginal.Change], variables: list[str] | None) -> list[marginal.Change]:
    if variables is None:
        return changes
    known = [_term(change) for change in changes]
    for name in variables:
        if name not in known:
            raise NbregError(f"The model has no variable `{name}`.{did_you_mean(name, known)}")
    return [each for each in changes if _term(each) in variables]


def _note_moving_centres(fit: Fit, changes: list[marginal.Change]) -> None:
    """R shifts a whole column to find a slope, and the mean in `I(x - mean(x))` goes with it."""
    frame = fit.model.sample.frame
    if not fit.model.sample.memory.learnt:
        return
    names = (name for node in fit.model.spec.expressions() for name in node.names)
    columns = {name: frame.column(name) for name in names if name in frame}
    for name in dict.fromkeys(_term(change) for change in changes if change.level is None):
        if isinstance(column := columns.get(name), Vector):
            step = _STEP * (np.nanmax(column.floats) - np.nanmin(column.floats))
            shifted = columns | {name: Vector(column.floats + step)}
            moved = Frame.of_columns(shifted, frame.index, {})
            for part in relearnt_by_r(fit, moved.with_outside(frame.outside, frame.captured)):
                r_gives(
                    f"another slope for `{name}`, since it works `{part.text}` out afresh as"
                    f" `{name}` moves. This one uses what it learnt from the data that were fitted."
                )


def _note_relearnt(fit: Fit, rows: Frame | None) -> None:
    """In a `glm`, marginaleffects also loses the bases that `predict` would keep."""
    parts = [] if rows is None else list(relearnt_by_r(fit, rows))
    if "glm" in fits.convention(fit).classes:
        bases = (part for part in fit.model.design.parts if function_name(part) in _BASES)
        parts += [part for part in bases if "raw = T" not in part.text]
    if parts:
        r_gives(
            f"other slopes, since it works `{parts[0].text}` out afresh for the rows that it"
            " averages. These use what it learnt from the data that were fitted."
        )


def _under(context: Context, fit: Fit, vcov: Promise | None) -> Fit:
    if vcov is None or to_python(vcov.value) is True:
        return fit
    word = str(to_python(vcov.value)).lower() if is_text(vcov.value) else ""
    if word in _FUNCTIONS:
        return with_matrix(fit, context.call(_FUNCTIONS[word], fit), vcov.node)
    kind = _TYPES.get(word, word.upper())
    is_own = kind in CORRECTIONS and (fits.is_lm(fit) or not fits.convention(fit).takes_sandwich)
    if is_own:
        return with_covariance(fit, Promise(None, String(kind), vcov.env))
    if word in _TYPES or (kind in CORRECTIONS and not fit.model.spec.errors):
        return with_matrix(fit, context.call("vcovHC", fit, type=kind), String(kind))
    if isinstance(vcov.value, RFormula) and "fixest" in fits.convention(fit).classes:
        r_gives("the fit's own standard errors: for `feols`, `avg_slopes` ignores these clusters.")
    return with_sandwich(context, fit, vcov)


@function("avg_slopes", spelt=["conf_level"])
def avg_slopes(
    context: Context,
    model: Fit,
    newdata: Promise | None = None,
    variables: list[str] | None = None,
    *,
    type_: Literal["response", "link"] = "response",
    by: Value | None = None,
    vcov: Promise | None = None,
    conf_level: float = 0.95,
    wts: Promise | None = None,
) -> RFrame:
    """In the order of the variables' names, and on the normal distribution, as in R."""
    rows = _other_rows(model, newdata)
    shares = _row_weights(model, rows, wts)
    if _has_unequal_trials(model) and rows is None and shares is None:
        context.note("As in R, a row counts once whatever its trials. `margins` counts each trial.")
    fit = _under(context, model, vcov)
    splits = None if by is None or by.kind == "logical" else as_words(by).tolist()
    found = []
    for group, population in populations(fit.model, rows, splits, shares, trials=False):
        changes = _of_regressors(fit.model, type_ == "link", population)
        found += [(each, group) for each in _chosen(changes, variables)]
    found.sort(key=lambda pair: _term(pair[0]))
    changes = [change for change, _ in found]
    _note_moving_centres(fit, changes)
    _note_relearnt(fit, rows)
    for part in changed_for_r(context, model, model.model.sample.frame):
        r_gives(
            f"other slopes: a constant or a function in `{part.text}` has changed since the fit."
        )
    gradients = np.array([change.effect.gradients[0] for change in changes])
    errors = fit.model.covariance.standard_errors(gradients.reshape(-1, fit.model.design.width))
    lines = NORMAL.tidy(np.array([change.value for change in changes]), errors, conf_level)
    columns = {"term": text([*map(_term, changes)]), "contrast": text([*map(_contrast, changes)])}
    for node in found[0][1].key if found else ():
        keys = (group.key[node] for _, group in found)
        columns[marginal.plain_name(node)] = context.call("c", *keys)
    columns |= dict(zip(ESTIMATES[:4], lines[:4], strict=True))
    columns |= {"s.value": -np.log2(lines[3]), **dict(zip(ESTIMATES[4:], lines[4:], strict=True))}
    names = [_label(change, group) for change, group in found]
    table = _table(fit, names, lines, "z", conf_level, _averaging(fit, rows, newdata, wts))
    return frame_of(columns).with_attributes(
        **{"class": ("margins", "data.frame"), "display": table}
    )
