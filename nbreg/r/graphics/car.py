"""car's plots of a fit: added variables, residuals with tests of curvature, and ellipses."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from nbreg.design.coding import Term
from nbreg.errors import NbregError, listing, r_gives
from nbreg.estimate.distributions import NORMAL, Reference, chi_squared_above
from nbreg.estimate.regression import regress
from nbreg.language.parser import parse
from nbreg.language.syntax import Chain, Name, Node
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.model.statistics import added_variable, influence
from nbreg.plots import look, positions
from nbreg.plots.clouds import row_scene
from nbreg.plots.influence import added_variable_scene
from nbreg.plots.residuals import counted_cloud
from nbreg.r.graphics.device import MOST_PANELS, Extent, leave_out, panel_for, show_scenes
from nbreg.r.graphics.fits import with_lowess
from nbreg.r.graphics.lacking import Undrawn, left_out
from nbreg.r.graphics.look import Look, label_text
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.covariances import with_covariance
from nbreg.r.tables import results
from nbreg.report.scene import BLUE, Axis, Mark, Scene, horizontal
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, matrix, named, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.objects import RFormula
from nbreg.runtime.parameters import Looks
from nbreg.runtime.values import Factor, Value, Vector, text
from nbreg.runtime.vectors import as_words, require_length

_CURVE_POINTS = 80
_COSMETIC = ("ask", "layout", "id", "col.lines", "col.quad", "key")


def _labels_in(node: Node, every: list[str]) -> list[str]:
    """The terms that `~ . - x` or `~ x + z` names."""
    if not isinstance(node, Chain) or not set(node.operators) <= {"+", "-"}:
        return {".": every, "1": []}.get(node.text, [node.text])
    labels = _labels_in(node.operands[0], every)
    for operator, operand in node.steps():
        step = _labels_in(operand, every)
        labels = labels + step if operator == "+" else [each for each in labels if each not in step]
    return labels


def _chosen(model: Model, given: object) -> list[Term]:
    terms = {term.label: term for term in model.design.terms if term.parts}
    if isinstance(given, RFormula):
        labels = _labels_in(given.node.children[-1], list(terms))
    else:
        labels = list(terms) if given is None else as_words(as_atomic(given)).tolist()
    for label in labels:
        if label not in terms:
            raise NbregError(f"The model has no term `{label}`. It has {listing(terms)}.")
    return [terms[label] for label in dict.fromkeys(labels)]


def _show(context: Context, scenes: list[Scene], options: dict[str, Promise]) -> None:
    """The first has the title."""
    if not 0 < len(scenes) <= MOST_PANELS:
        leave_out(context, f"picture of {len(scenes)} panels", " Choose others with `terms`.")
        return
    scenes[0] = replace(scenes[0], title=Look.of(context, options).label("main"))
    show_scenes(context, scenes, columns=2 if len(scenes) <= 4 else 3)


def _added(context: Context, fit: Fit, columns: list[int], options: dict[str, Promise]) -> Any:
    """For each column, it and the response net of the others."""
    model = fit.model
    if not model.is_linear:
        return left_out(context, Undrawn(f"`{context.name}` for a GLM", " Use `residualPlots`."))
    columns = [at for at in columns if model.result.kept[at]]
    labelled = look.Look(labels=True)
    drawn = [added_variable_scene(model, Name(model.design.names[at]), labelled) for at in columns]
    _show(context, [replace(scene, title="") for scene in drawn], options)
    rows = fits.by_counted_row(model, model.result.resid).names
    response = model.spec.formula.response.text
    names = fits.names_at(fit, np.array(columns, dtype=int))
    pairs = (np.column_stack(added_variable(model, at)) for at in columns)
    return named_list(
        {
            name: matrix(pair, rows, [name, response])
            for name, pair in zip(names, pairs, strict=True)
        }
    )


@function("avPlots", "avp", invisible=True, ignore=_COSMETIC)
def added_variable_plots(
    context: Context, model: Fit, terms: object = None, intercept: bool = False, **options: Looks
) -> Any:
    spans = [term.span for term in _chosen(model.model, terms)]
    columns = [0] * (intercept and model.model.design.intercept)
    columns += [at for span in spans for at in range(span.start, span.stop)]
    return _added(context, model, columns, options)


@function("avPlot", invisible=True, ignore=_COSMETIC)
def added_variable_plot(context: Context, model: Fit, variable: Value, **options: Looks) -> Any:
    (column,) = _columns(model, variable, 1)
    result = _added(context, model, [column], options)
    return result if isinstance(result, Undrawn) else result.items[0]


def _columns(fit: Fit, which: Value, size: int) -> list[int]:
    """Of the design, for coefficients that go by their names or numbers in R."""
    listed = fits.listed(fit)
    names = list(fits.names_at(fit, listed))
    keys = names if isinstance(which, Factor) else list(map(str, range(1, len(names) + 1)))
    known = {key: at for key, at in zip(keys, listed, strict=True) if fit.model.result.kept[at]}
    words = as_words(which).tolist()
    if len(set(words)) != size or not set(words) <= set(known):
        raise NbregError(
            f"Choose {size} coefficients with estimates. The model has {listing(names)}."
        )
    return [int(known[word]) for word in words]


def _square_test(model: Model, values: np.ndarray) -> tuple[float, float]:
    """The t statistic of their square as a further regressor, and its degrees of freedom."""
    result = model.result
    centred = values - values.mean() * model.design.intercept
    wider = regress(result.problem.with_columns([centred**2]))
    if wider.rank == result.rank:
        r_gives("a test made of rounding errors where the square adds nothing to the model.")
        return math.nan, math.nan
    drop = result.dispersion * result.df_resid - wider.dispersion * wider.df_resid
    size = np.sqrt(max(drop, 0) / np.float64(wider.dispersion))
    return math.copysign(size, wider.coef[-1]), wider.df_resid


def _curvature(context: Context, fit: Fit, term: Term | None, x: np.ndarray) -> list[float]:
    """The statistic and its p-value. Without a term it is Tukey's test, on the fitted values."""
    model = fit.model
    if term is not None and not (term.is_plain and term.width == 1):
        return [math.nan] * 2
    if model.is_linear:
        statistic, df = _square_test(model, x)
        return [statistic, float((Reference(df) if term else NORMAL).two_sided(statistic))]
    if term is None:
        return [math.nan] * 2
    wider = context.call(
        "update", fit, RFormula(parse(f". ~ . + I(({term.label})^2)"), context.env)
    )
    if wider.model.result.rank == model.result.rank:
        return [math.nan] * 2
    before, after = (context.call("deviance", each).floats.item() for each in (fit, wider))
    return [before - after, chi_squared_above(max(before - after, 0), 1)]


def _residual_scene(
    context: Context, fit: Fit, term: Term | None, kind: str
) -> tuple[Scene, np.ndarray]:
    """And the values along x. A polynomial stands along its first column."""
    model = fit.model
    sample = model.sample
    if term is None:
        x = sample.of_counted(model.linear_predictor)
        label = "Fitted values" if model.is_linear else "Linear predictor"
        placed = positions.Positions(x, Axis.around(label, x))
    else:
        value = sample.value(term.parts[0].variable)
        value = value.holding(value.data[:, 0]) if value.data.ndim == 2 else value
        value = value if sample.counted is None else value.take(sample.counted)
        x = numbers(value) if term.is_plain else np.empty(0)
        placed = positions.of_value(term.label, value, sample.of_counted(sample.positions))
    y = influence(model)["std_resid"] if kind == "rstandard" else model.result.residuals(kind)
    cloud = counted_cloud(model, placed.values, y, look.Look())
    up = Axis.around(f"{kind.replace('rstandard', 'standardised').capitalize()} residuals", cloud.y)
    marks = [horizontal("zero", placed.axis, 0)]
    if model.is_linear and len(np.unique(x)) > 2:
        curve = np.polynomial.Polynomial.fit(cloud.x, cloud.y, 2)
        marks.append(Mark("line", "quadratic", *curve.linspace(_CURVE_POINTS), colour=BLUE))
    scene = row_scene("", cloud, placed.axis, up, marks)
    return scene if model.is_linear or not len(x) else with_lowess(scene, model), x


@function(
    "residualPlots", "residualPlot", invisible=True, ignore=_COSMETIC, lacks=["groups", "AsIs"]
)
def residual_plots(
    context: Context,
    model: Fit,
    terms: object = None,
    *,
    variable: str | None = None,
    fitted: bool = True,
    plot: bool = True,
    tests: bool = True,
    type: Literal["pearson", "response", "deviance", "working", "rstandard"] = "pearson",
    **options: Looks,
) -> Any:
    """Against each term but the interactions, and against the fitted values."""
    own = model.model
    if own.is_linear:
        own.require("sums_of_squares", "The test of curvature")
    chosen: list[Term | None] = [None]
    if context.name == "residualPlots":
        chosen = [*(each for each in _chosen(own, terms) if len(each.parts) == 1), *chosen * fitted]
    elif (name := variable or terms) is not None and label_text(name) != "fitted":
        chosen = [*_chosen(own, text([label_text(name)]))]
    drawn = [_residual_scene(context, model, term, type) for term in chosen]
    if plot:
        _show(context, [scene for scene, _ in drawn], options)
    found = {
        term.label if term else "Tukey test": _curvature(context, model, term, x)
        for term, (_, x) in zip(chosen, drawn, strict=True)
    }
    if own.is_linear and own.sample.weights is not None:
        r_gives("other tests of curvature for a weighted fit. These weight the square as well.")
    if context.name == "residualPlot":
        return named(np.array(*found.values()), ["Test", "Pvalue"])
    if not own.is_linear:
        found.pop("Tukey test", None)
    values = np.array(list(found.values())).reshape(-1, 2)
    headings = ["Test stat", "Pr(>|Test stat|)"]
    if tests:
        columns = dict(zip(headings, values.T, strict=True))
        context.show(results.analysis(columns, "Tests of curvature", list(found)))
    return matrix(values, found, headings)


def _ellipse(centre: np.ndarray, shape: np.ndarray, radius: float, segments: int) -> np.ndarray:
    """The unit circle times a root of the covariance, taken with the larger variance first."""
    order = np.argsort(-np.diag(shape), kind="stable")
    root = np.linalg.cholesky(shape[np.ix_(order, order)]).T[:, order]
    angles = np.linspace(0, 2 * np.pi, segments + 1)
    return np.asarray(centre + radius * np.column_stack([np.cos(angles), np.sin(angles)]) @ root)


@function("confidenceEllipse", invisible=True, lacks=["L"], ignore=("center.pch", "center.cex"))
def confidence_ellipse(
    context: Context,
    model: Fit,
    which_coef: Value | None = None,
    vcov_: Promise | None = None,
    *,
    levels: np.ndarray | None = None,
    Scheffe: bool = False,
    dfn: float | None = None,
    chisq: bool = False,
    segments: int = 51,
    draw: bool = True,
    **options: Looks,
) -> Any:
    """The values of two coefficients that an F test would not reject."""
    own = with_covariance(model, vcov_).model
    require_length(segments)
    if which_coef is None:
        first = 1 + (own.design.intercept and own.design.width > 2)
        which_coef = Vector(np.array([first, first + 1]))
    columns = _columns(model, which_coef, 2)
    shares = np.array([0.95]) if levels is None else np.sort(levels)[::-1]
    df = dfn or (own.design.width - own.design.intercept if Scheffe else 2)
    quantiles = context.call("qf", shares, df, math.inf if chisq else model.df_resid).floats
    centre, shape = own.coef[columns], own.covariance.matrix[np.ix_(columns, columns)]
    rings = [_ellipse(centre, shape, radius, segments) for radius in np.sqrt(df * quantiles)]
    if draw:
        chosen = Look.of(context, options, add=bool, fill=bool, **{"fill.alpha": float})
        chosen = chosen.with_defaults(context, col=BLUE, lwd=2, pch=19, cex=1.5)
        names = fits.names_at(model, np.array(columns))
        axes = (Extent(f"{names[at]} coefficient", rings[0][:, at]) for at in (0, 1))
        panel = panel_for(context, chosen, next(axes), next(axes))
        for line in (chosen.line(*ring.T) for ring in rings):
            if chosen.get("fill", bool):
                opacity = min(1, max(0, chosen.get("fill.alpha", float, 0.3)))
                panel.add([replace(line, kind="polygon", width=0, opacity=opacity)])
            panel.add([line])
        panel.add(chosen.points(*centre[:, None]))
    found = {f"{at:g}": matrix(each, None, "xy") for at, each in zip(shares, rings, strict=True)}
    return named_list(found) if len(found) > 1 else found.popitem()[1]
