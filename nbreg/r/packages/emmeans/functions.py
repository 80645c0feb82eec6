"""`emmeans`, `emtrends`, and what takes their results."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.syntax import Prefix, split
from nbreg.model.fit import Fit
from nbreg.r.packages.dplyr.grouped import as_tibble
from nbreg.r.packages.emmeans.contrasts import contrasted
from nbreg.r.packages.emmeans.estimates import Adjust, Estimates, scale_of
from nbreg.r.packages.emmeans.grid import Grid, crossed
from nbreg.r.packages.emmeans.showing import as_frame_of, is_adjusted, key_texts
from nbreg.runtime.coercion import as_factor
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method, refuse
from nbreg.runtime.objects import RFormula, RList, class_of
from nbreg.runtime.parameters import Looks
from nbreg.runtime.values import Factor, Vector, text
from nbreg.runtime.vectors import as_words

Type: TypeAlias = Literal["link", "response"]

_GRID = "emmGrid"
_SUMMARY = "summary_emm"
_LIST = "emm_list"
_EFFECTS = text(["eff"])
_OVERALL = as_factor(text(["overall"]))
_IN_BROOM = {
    **dict.fromkeys(["emmean", "lsmean"], "estimate"),
    **dict.fromkeys(["lower.CL", "asymp.LCL"], "conf.low"),
    **dict.fromkeys(["upper.CL", "asymp.UCL"], "conf.high"),
    **dict.fromkeys(["t.ratio", "z.ratio"], "statistic"),
    "SE": "std.error",
}


def _estimates(x: object) -> Estimates:
    """A frame that has been changed has lost its table, and no longer is what was estimated."""
    if isinstance(x, RList) and _LIST in class_of(x):
        return _estimates(x.items[0])
    if not isinstance(x, RFrame) or not {"display", "estimates"} <= x.attributes.keys():
        raise NbregError("This takes a result of `emmeans` or `emtrends`, with nothing changed.")
    found: Estimates = x.attributes["estimates"]
    return found


def _grouped(found: Estimates, by: Promise | None) -> Estimates:
    if by is None:
        return found
    names = tuple(as_words(as_atomic(by.value)).tolist())
    for name in names:
        if name not in found.keys:
            raise found.keys.no_column(name)
    return replace(found, by=names, are_pairs=found.are_pairs and names == found.by)


def _shown(
    found: Estimates,
    infer: Vector | None = None,
    level: float | None = None,
    adjust: Adjust | None = None,
    type_: Type | None = None,
) -> Estimates:
    if type_ == "response" and found.scale and not (found.scale.inverse or found.term):
        raise NbregError(f"nbreg can't undo `{found.scale.name}`. Leave out `type`.")
    intervals, tests = found.infer if infer is None else np.resize(infer.floats == 1, 2).tolist()
    return replace(
        found,
        infer=(intervals, tests),
        level=found.level if level is None else level,
        adjust=adjust or found.adjust,
        on_response=type_ == "response" if type_ else found.on_response,
    )


def _read(specs: object) -> tuple[str | None, list[str], list[str]]:
    """The contrast, the variables and the groups of `pairwise ~ a * b | c`."""
    if isinstance(specs, Factor):
        return None, [name for name in as_words(specs).tolist() if name != "1"], []
    if not isinstance(specs, RFormula):
        raise NbregError('Name the variables, as in `~ group`, `"group"` or `pairwise ~ group`.')
    node = specs.node
    variables, *groups = split(node.children[-1], "|")
    kind = None if isinstance(node, Prefix) else node.children[0].text
    return kind, list(variables.names), [name for each in groups for name in each.names]


def _note_interactions(context: Context, fit: Fit, kept: list[str]) -> None:
    for term in fit.model.design.terms:
        if term.inputs & set(kept) and term.inputs - set(kept):
            context.note(f"These hide the interaction `{term.label}`, and so may mislead.")


@function("emmeans", "lsmeans", "emtrends", "lstrends")
def marginal_means(
    context: Context,
    object_: Fit,
    specs: object,
    *,
    var: str | None = None,
    by: list[str] | None = None,
    at: RList | None = None,
    type_: Type | None = None,
    level: float | None = None,
    adjust: Adjust | None = None,
    infer: Vector | None = None,
) -> Any:
    if context.name.endswith("trends") != (var is not None):
        raise NbregError('`emtrends` needs the variable of the slope, as `var = "x"`.')
    if at is not None and not (at.names and all(at.names)):
        raise NbregError("Name each entry of `at`, as in `at = list(x = c(1, 2))`.")
    fixed = {} if at is None else dict(zip(at.names or (), map(as_atomic, at.items), strict=True))
    grid = Grid.of(context, object_, fixed)
    kind, variables, groups = _read(specs)
    groups = by or groups
    kept = [*(name for name in variables if name not in groups), *groups]
    grid.require(kept)
    others = {name: each for name, each in grid.values.items() if name not in kept}
    _note_interactions(context, object_, kept)
    overall = {} if len(kept) > len(groups) else {"1": _OVERALL}
    means = Estimates(
        fit=object_,
        keys=crossed(overall | {name: grid.values[name] for name in kept}),
        by=tuple(groups),
        rows=grid.averages(context, kept, var),
        title=f"{var}.trend" if var else context.name.removesuffix("s"),
        averaged=tuple(name for name, each in others.items() if len(each) > 1),
        held=tuple(f"{name} = {key_texts(x)[0]}" for name, x in others.items() if len(x) == 1),
        scale=None if var else scale_of(object_),
        are_slopes=var is not None,
    )
    means = _shown(means, infer, level, None if kind else adjust, type_)
    if kind is None:
        return as_frame_of(means, _GRID)
    contrasts = _shown(contrasted(means, text([kind]), adjust), infer, level)
    parts = {context.name: as_frame_of(means, _GRID), "contrasts": as_frame_of(contrasts, _GRID)}
    return named_list(parts, {"class": (_LIST, "list")})


@function("contrast")
def contrast(
    object_: object,
    method: object = _EFFECTS,
    *,
    by: Promise | None = None,
    adjust: Adjust | None = None,
    type_: Type | None = None,
    infer: Vector | None = None,
    level: float | None = None,
) -> RFrame:
    found = contrasted(_grouped(_estimates(object_), by), method, adjust)
    return as_frame_of(_shown(found, infer, level, type_=type_), _GRID)


@method("pairs", _GRID, _LIST)
def pairs(
    x: object,
    reverse: bool = False,
    *,
    by: Promise | None = None,
    adjust: Adjust | None = None,
    type_: Type | None = None,
    infer: Vector | None = None,
    level: float | None = None,
) -> RFrame:
    kind = text(["revpairwise" if reverse else "pairwise"])
    return contrast(x, kind, by=by, adjust=adjust, type_=type_, infer=infer, level=level)


@method("summary", _GRID, _LIST)
def summary(
    object_: RFrame | RList,
    infer: Vector | None = None,
    level: float | None = None,
    adjust: Adjust | None = None,
    by: Promise | None = None,
    type_: Type | None = None,
) -> Any:
    if isinstance(object_, RList):
        parts = [summary(each, infer, level, adjust, by, type_) for each in object_.items]
        return RList(parts, object_.names)
    found = _shown(_grouped(_estimates(object_), by), infer, level, adjust, type_)
    return as_frame_of(found, _SUMMARY)


@method("confint", _GRID, _LIST)
def intervals(
    object_: RFrame | RList,
    *,
    level: float = 0.95,
    adjust: Adjust | None = None,
    by: Promise | None = None,
    type_: Type | None = None,
) -> Any:
    return summary(object_, Vector(np.array([1, 0])), level, adjust, by, type_)


@method("test", _GRID, _LIST)
def tests(
    object_: RFrame | RList,
    *,
    adjust: Adjust | None = None,
    by: Promise | None = None,
    type_: Type | None = None,
) -> Any:
    return summary(object_, Vector(np.array([0, 1])), None, adjust, by, type_)


@method("tidy", _GRID)
def tidy(x: RFrame, conf_int: bool = False, conf_level: float = 0.95) -> RFrame:
    found = replace(_estimates(x), infer=(conf_int, True), level=conf_level)
    frame = as_frame_of(found)
    columns = {name: frame.column(name) for name in (found.by if found.term else found.keys.names)}
    if found.term:
        null = Vector(np.zeros(1))
        columns |= {"term": text([found.term]), "contrast": frame.column("contrast")}
        columns |= {"null.value": null}
    columns = {
        name: text(as_words(each)) if isinstance(each, Factor) else each
        for name, each in columns.items()
    }
    titles = _IN_BROOM | ({"p.value": "adj.p.value"} if is_adjusted(found) else {})
    for name in frame.names[len(found.keys.names) :]:
        columns[titles.get(name, name)] = frame.column(name)
    return as_tibble(RFrame.of(columns))


@method("plot", _GRID, _LIST, invisible=True)
def plot_intervals(context: Context, x: object, **options: Looks) -> None:
    """Each estimate with its interval, in a row of its own."""
    found = replace(_estimates(x), infer=(True, False))
    frame = as_frame_of(found)
    keys = len(found.keys.names)
    title, _, _, lower, upper = frame.names[keys:]
    values, lows, highs = (frame.column(name) for name in (title, lower, upper))
    labels = context.call("paste", *(frame.column(name) for name in frame.names[:keys]))
    places = np.arange(len(frame)) + 1.0
    usual = {
        "xlim": context.call("range", lows, highs, **{"na.rm": True}),
        "ylim": np.array([0.5, len(frame) + 0.5]),
        "xlab": title,
        "ylab": " ".join(frame.names[:keys]),
        "pch": 16,
    }
    context.call("plot", values, places, yaxt="n", **(usual | options))
    context.call("segments", lows, places, highs, places, lwd=2)
    context.call("axis", 2, at=places, labels=labels)


@method("rbind", _GRID)
@method("[", _GRID)
@method("coef", _GRID)
@method("length", _GRID)
@method("as.data.frame", _LIST)
def refused(x: object, i: Promise | None = None, j: Promise | None = None, /) -> None:
    """R would adjust the p-values again, for the new family."""
    raise NbregError("Take the table first, as in `summary(means)` or `summary(result$contrasts)`.")


refuse("cld", advice="Use `pairs`, which gives each difference and its p-value.")
refuse("ref_grid", "regrid", advice="Give `at` or `type` to `emmeans`.")
refuse("joint_tests", advice="Use `Anova`.")
