"""Points and lines: `plot`, `points`, `lines`, `curve`, `matplot` and `pairs`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError, takes_words
from nbreg.language.syntax import Name, Prefix, call
from nbreg.r.graphics.boxes import by_groups
from nbreg.r.graphics.coordinates import (
    Points,
    extent,
    is_series,
    of_each_term,
    of_formula,
    points_of,
    positions,
    times_of,
)
from nbreg.r.graphics.device import (
    Extent,
    current_panel,
    leave_out,
    new_panel,
    show_scenes,
    without_margins,
)
from nbreg.r.graphics.histograms import SORTED_VALUES, plot_steps
from nbreg.r.graphics.look import TYPES, Look
from nbreg.r.stats.variables import require_one_length, variables_of
from nbreg.report.scene import PALETTE, Axis, Scene
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Context, promised
from nbreg.runtime.convert import as_atomic, as_frame, as_matrix, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import Builtin, Closure, RFormula, RList, class_of, described
from nbreg.runtime.parameters import Looks
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import is_factor, require_length

_MOST_SERIES = 10


def _draw(context: Context, points: Points, options: dict[str, Promise], usual: str = "p") -> None:
    if isinstance(points.x, Factor) and not isinstance(points.y, Factor):
        samples = by_groups(points.y, points.y_label, {points.x_label: points.x})
        context.call("boxplot", samples, **options)
    elif isinstance(points.x, Factor):
        context.call("spineplot", points, **options)
    else:
        look = Look.of(context, options)
        across = extent(points.x_label, points.x)
        up = extent(points.y_label, points.y)
        new_panel(context, look, across, up).add(look.traced(across.values, up.values, usual))


def _with_type(options: dict[str, Promise], given: Promise | None) -> dict[str, Promise]:
    return options if given is None else options | {"type": given}


def _is_unknown(thing: object) -> bool:
    """Whether R would have a method of its own for this."""
    if isinstance(thing, RList):
        return "class" in thing.attributes and (thing.get("x") is None or thing.get("y") is None)
    return not isinstance(thing, Value | RFrame | None)


def _stacked_series(context: Context, series: Any, look: Look) -> None:
    """One panel for each column, on a common time axis."""
    frame = as_frame(series)
    if len(frame.names) > _MOST_SERIES:
        advice = ' Choose some, as in `x[, "gdp"]`.'
        leave_out(context, f"room for over {_MOST_SERIES} series", advice)
        return
    time = extent("", times_of(context, series))
    scenes = []
    for at, (name, column) in enumerate(frame.items()):
        label = look.label("xlab", "Time") if name == frame.names[-1] else ""
        across = replace(Axis.around(label, time.values), ticks=time.ticks)
        line = replace(look, series=at).line(time.values, positions(column))
        scenes.append(
            Scene("" if at else look.label("main"), across, Axis.around(name, line.y), [line])
        )
    show_scenes(context, scenes, columns=1 if len(scenes) <= 4 else 2)


def _overlaid_series(context: Context, series: Any, look: Look) -> None:
    frame = as_frame(series)
    time = extent("Time", times_of(context, series))
    look = look.with_defaults(context, col=list(PALETTE))
    panel = new_panel(context, look, time, extent("", as_matrix(frame)))
    for at, (name, column) in enumerate(frame.items()):
        line = replace(look, series=at).line(time.values, positions(column))
        panel.add([replace(line, label=name)])


@function("plot", invisible=True)
@takes_words(type=TYPES)
def plot(
    context: Context,
    x: Promise,
    y: Promise | None = None,
    type: Promise | None = None,
    **options: Looks,
) -> None:
    options = _with_type(options, type)
    thing = context.session.library.as_r(x.value)
    is_alone = y is None or y.value is None
    if _is_unknown(thing):
        leave_out(context, f"`plot` for {described(x.value)}")
    elif thing is None:  # an empty plot, to be added to
        look = Look.of(context, options)
        if not (look.has("xlim") and look.has("ylim")):
            raise NbregError(f"`{x.text}` is NULL. If a column was meant, check its spelling.")
        new_panel(context, look, Extent("", np.empty(0)), Extent("", np.empty(0)))
    elif is_alone and is_series(thing) and as_matrix(thing).shape[1] > 1:
        look = Look.of(context, options)
        together = look.get("plot.type", str) == "single" or "xts" in class_of(thing)
        (_overlaid_series if together else _stacked_series)(context, thing, look)
    elif is_alone and isinstance(thing, RFrame) and len(thing.names) > 2:
        context.call("pairs", thing, **options)
    elif is_alone and is_factor(thing):
        context.call("barplot", context.call("table", thing), **options)
    else:
        usual = "l" if is_alone and is_series(thing) else "p"
        _draw(context, points_of(context, x, y), options, usual)


@method("plot", "formula", invisible=True)
def plot_formula(
    context: Context, formula: RFormula, data: RFrame | None = None, **options: Looks
) -> None:
    """A plot for each variable on the right, or with none on the left, for each pair."""
    if isinstance(formula.node, Prefix) and len(variables_of(context, formula, data).right) > 2:
        context.call("pairs", formula, data, **options)
        return
    for points, own in of_each_term(context, formula, data, options):
        if isinstance(points.y, Factor):
            context.call("spineplot", points, **own)
        else:
            _draw(context, points, own)


@function("points", "lines", invisible=True)
@takes_words(type=TYPES)
def add_points(
    context: Context,
    x: Promise,
    y: Promise | None = None,
    type: Promise | None = None,
    *,
    data: RFrame | None = None,
    **options: Looks,
) -> None:
    if isinstance(x.value, RFormula):
        frame = data if y is None else as_frame(y.table)
        points, options = of_formula(context, x.value, frame, options)
    else:
        points = points_of(context, x, y)
    look = Look.of(context, _with_type(options, type))
    current_panel(context).add(look.traced(*points.arrays, usual=context.name[0]))


@function("curve", invisible=True)
@takes_words(type=TYPES)
def curve(
    context: Context,
    expr: Promise,
    from_: float | None = None,
    to: float | None = None,
    n: int = 101,
    add: bool = False,
    type: Promise | None = None,
    xname: str = "x",
    **options: Looks,
) -> RList:
    look = Look.of(context, _with_type(options, type))
    node = call(expr.node.name, Name(xname)) if isinstance(expr.node, Name) else expr.node
    ends = look.get("xlim", np.ndarray, np.array([0.0, 1.0]))
    log = "x" in look.get("log", str, "")
    if add:
        scale = current_panel(context).x
        log = scale.log
        if not look.has("xlim"):
            ends = scale.unmeasured(np.array(without_margins(scale.axis)))
    require_length(n)
    space = np.geomspace if log else np.linspace
    x = space(ends[0] if from_ is None else from_, ends[-1] if to is None else to, n)
    if expr.is_evaluated and isinstance(expr.value, Closure | Builtin):
        heights = context.call(expr.value, x)
    else:
        heights = context.evaluate(node, context.within({xname: x}, expr.env))
    y = positions(as_atomic(heights))
    if len(y) != n:
        raise NbregError(f"`{node.text}` must give a value for each `{xname}`.", expr.place)
    if add:
        panel = current_panel(context)
    else:
        panel = new_panel(context, look, Extent(xname, x), Extent(node.text, y))
    panel.add(look.traced(x, y, "l"))
    return named_list({"x": x, "y": y})


@method("plot", "function", invisible=True)
@method("lines", "function", invisible=True)
def plot_function(context: Context, x: Promise, *ends: Promise, **options: Looks) -> Any:
    if context.name == "lines":
        (options["add"],) = promised(context.env, (), {"add": True})
    if isinstance(x.value, Closure) and SORTED_VALUES in x.value.env.variables:
        values = x.value.env.variables[SORTED_VALUES].floats
        plot_steps(context, values, x.text, Look.of(context, options, add=bool))
        return None
    return context.call("curve", x.renamed(None), *ends, **options)


@function("matplot", "matlines", "matpoints", invisible=True)
@takes_words(type=TYPES)
def matplot(
    context: Context,
    x: Promise,
    y: Promise | None = None,
    type: Promise | None = None,
    *,
    add: bool = False,
    **options: Looks,
) -> None:
    """A line, or a set of points, for each column."""
    heights = as_matrix(context.session.library.as_r((y or x).value))
    places = as_matrix(x.value if y else Vector(np.arange(1.0, len(heights) + 1)))
    require_one_length({x.text: places, "y": heights})
    styles = {"col": np.arange(1, 7), "lty": np.arange(1, 6), "pch": np.arange(1, 7)}
    look = Look.of(context, _with_type(options, type)).with_defaults(context, **styles)
    if add or context.name != "matplot":
        panel = current_panel(context)
    else:
        panel = new_panel(
            context, look, extent(x.text if y else "", places), extent((y or x).text, heights)
        )
    usual = "l" if context.name == "matlines" else "p"
    columns = [numbers(places).T, numbers(heights).T]
    for at in range(max(map(len, columns))):
        across, up = (each[at % len(each)] for each in columns)
        panel.add(replace(look, series=at).traced(across, up, usual))


@function("ts.plot", invisible=True)
def plot_series_together(context: Context, *series: Value, **options: Looks) -> None:
    look = Look.of(context, options)
    lines = [
        (
            positions(times_of(context, each))
            if is_series(each)
            else np.arange(1.0, len(each) + 1),
            y,
        )
        for each in series
        for y in numbers(as_matrix(each)).T
    ]
    times, heights = (np.concatenate(parts) for parts in zip(*lines, strict=True))
    panel = new_panel(context, look, Extent("Time", times), Extent("", heights))
    panel.add(replace(look, series=at).line(*line) for at, line in enumerate(lines))


@method("plot", "decomposed.ts", invisible=True)
def plot_parts(context: Context, x: RList, **options: Looks) -> Any:
    parts = {name: x.get(name) for name in ("trend", "seasonal", "random")}
    return context.call("plot", context.call("cbind", observed=x.get("x"), **parts), **options)
