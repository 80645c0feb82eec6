"""Serial correlation: `acf` and `Box.test`, tseries' `adf.test`, and prais' and orcutt's fits."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from nbreg.design.evaluation import function_name
from nbreg.design.frame import Frame
from nbreg.design.panel import declare
from nbreg.design.sequence import as_they_stand
from nbreg.errors import NbregError, r_gives
from nbreg.estimate import serial
from nbreg.estimate.autoregressive import Autoregressive
from nbreg.estimate.distributions import NORMAL, chi_squared_above
from nbreg.inference import unit_root
from nbreg.language.syntax import Argument, Call, Node
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model, estimate
from nbreg.model.gls import Ar1
from nbreg.model.spec import Spec
from nbreg.r.graphics.device import show_scenes
from nbreg.r.graphics.look import Look
from nbreg.r.packages.nbreg import call_own
from nbreg.r.stats.htest.reports import htest
from nbreg.r.stats.models import fits, reports
from nbreg.r.stats.models.departures import note_departures
from nbreg.r.stats.models.fits import PackageFit
from nbreg.r.stats.models.fitting import given, prepared
from nbreg.r.stats.models.formulas import two_sided
from nbreg.r.stats.models.members import PackageSummary
from nbreg.r.stats.models.shifts import hold_shifts_to_r
from nbreg.r.stats.terms.lags import frame_of
from nbreg.r.timeseries import timing
from nbreg.report import r_style
from nbreg.report.scene import BLUE, INK, Axis, Mark, Scene
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, matrix, named, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList
from nbreg.runtime.parameters import Looks, Whole
from nbreg.runtime.values import Vector

_COSMETIC = ("col", "lwd", "xlab", "ylab", "ylim", "xlim", "ci.col", "las")
_LACKING = ("na.action", "demean", "ci", "ci.type")


def _one_series(context: Context, x: Promise) -> np.ndarray:
    value = as_atomic(x.value)
    if not isinstance(value, Vector) or value.size != len(value) or len(value) < 2:
        raise NbregError(f"`{context.name}` takes one series of numbers.", x.place)
    if not np.isfinite(value.floats).all():
        raise NbregError(f"`{x.text}` has missing values. Wrap it in `na.omit()`.", x.place)
    return value.floats.ravel()


def _correlogram(lags: np.ndarray, heights: np.ndarray, rows: int, title: str, label: str) -> Scene:
    limit = NORMAL.critical(0.95) / math.sqrt(rows)
    across = Axis.around("Lag", lags)
    ends = np.array([across.low, across.high])
    marks = [
        Mark("line", "zero", ends, np.zeros(2), colour=INK, width=1),
        Mark("segments", "acf", lags, np.zeros(len(lags)), lags, heights, BLUE, width=4),
    ]
    if label == "Autocovariance":
        return Scene(title, across, Axis.around(label, heights, [0]), marks)
    band = Mark("band", "band", ends, np.full(2, -limit), y2=np.full(2, limit), opacity=0.25)
    caption = "With no serial correlation, about 95% of the bars end in the shaded range."
    return Scene(
        title, across, Axis.around(label, heights, [-limit, limit]), [band, *marks], caption
    )


@function("acf", lacks=_LACKING)
def acf(
    context: Context,
    x: Promise,
    lag_max: int | None = None,
    type_: Literal["correlation", "covariance", "partial"] = "correlation",
    plot: bool = True,
    **options: Looks,
) -> RList:
    values = _one_series(context, x)
    most = serial.usual_lags(len(values)) if lag_max is None else min(lag_max, len(values) - 1)
    if most < 1:
        raise NbregError("`lag.max` must be 1 or more.")
    heights = serial.autocorrelations(values, most)
    lags = np.arange(most + 1) / timing.frequency_of(timing.as_series(x.value))
    if type_ == "partial":
        heights, lags = serial.partial_autocorrelations(heights), lags[1:]
    elif type_ == "covariance":
        heights = heights * values.var()
    label = {"partial": "Partial autocorrelation", "covariance": "Autocovariance"}.get(
        type_, "Autocorrelation"
    )
    parts = {"acf": heights, "type": type_, "n.used": len(values), "lag": lags, "series": x.text}
    result = named_list(parts, {"class": ("acf",), "label": label})
    if not plot:
        return result
    plot_acf(context, result, main=options.get("main"))
    return context.invisible(result)


@function("pacf", lacks=_LACKING)
def pacf(
    context: Context,
    x: Promise,
    lag_max: int | None = None,
    plot: bool = True,
    **options: Looks,
) -> RList:
    return acf(context, x, lag_max, "partial", plot, **options)


@method("plot", "acf", ignore=_COSMETIC, invisible=True)
def plot_acf(context: Context, x: RList, *, main: Promise | None = None) -> None:
    options = {} if main is None else {"main": main}
    title = Look.of(context, options).label("main", f"Series {x.get('series').labels()[0]}")
    rows = int(x.get("n.used").values[0])
    scene = _correlogram(
        x.get("lag").floats, x.get("acf").floats, rows, title, x.attributes["label"]
    )
    show_scenes(context, [scene], columns=1)


@method("[", "acf")
def at_lags(x: RList, i: np.ndarray) -> RList:
    """The subscript is a lag, in the series' units of time."""
    lags = x.get("lag").floats
    matches = np.isclose(i.reshape(-1, 1), lags)
    if not matches.any(axis=1).all():
        raise NbregError(
            f"These brackets take lags, which run from {lags[0]:g} to {lags[-1]:g} here. For a"
            " position, write `$acf[i]`."
        )
    pairs = zip(x.names or (), x.items, strict=True)
    rows = matches.argmax(axis=1)
    return replace(
        x, items=[part.take(rows) if name in ("acf", "lag") else part for name, part in pairs]
    )


@method("print", "acf")
def print_acf(x: RList) -> str:
    lags = r_style.together(x.get("lag").floats, 3)
    heights = [f"{height:.3f}" for height in x.get("acf").floats]
    title = f"{x.attributes['label']}s of series '{x.get('series').labels()[0]}', by lag"
    return "\n".join([title, "", *r_style.named_vector(lags, heights)])


@function("Box.test")
def box_test(
    context: Context,
    x: Promise,
    lag: int = 1,
    type_: Literal["Box-Pierce", "Ljung-Box"] = "Box-Pierce",
    fitdf: Whole = 0,
) -> RList:
    values = _one_series(context, x)
    timing.note_skipped_times(x.value)
    n = len(values)
    if not 0 <= fitdf < lag < n:
        raise NbregError(f"`lag` must be above `fitdf`, and below the series' length of {n:,}.")
    squares = serial.autocorrelations(values, lag)[1:] ** 2
    if type_ == "Ljung-Box":
        squares *= (n + 2) / (n - np.arange(1, lag + 1))
    statistic = n * float(squares.sum())
    return htest(
        "Box-Ljung test" if type_ == "Ljung-Box" else "Box-Pierce test",
        x.text,
        statistic={"X-squared": statistic},
        parameter={"df": lag - fitdf},
        p_value=chi_squared_above(statistic, lag - fitdf),
    )


@function("adf.test")
def adf_test(
    context: Context,
    x: Promise,
    alternative: Literal["stationary", "explosive"] = "stationary",
    k: Whole | None = None,
) -> RList:
    """Always with a trend, and with a p-value from a table that ends at 0.01 and 0.99."""
    values = _one_series(context, x)
    lags = unit_root.usual_lags(len(values)) if k is None else k
    if lags < 0:
        raise NbregError("`k` must be 0 or more.")
    slope, se = unit_root.dickey_fuller(values, lags, trend=True)
    p = unit_root.tabled_p(slope / se, len(values))
    if not 0.01 < p < 0.99:
        context.note("The p-value lies beyond the table, so the one shown is only a bound.")
    return htest(
        "Augmented Dickey-Fuller Test",
        x.text,
        statistic={"Dickey-Fuller": slope / se},
        parameter={"Lag order": lags},
        alternative=alternative,
        p_value=p if alternative == "stationary" else 1 - p,
    )


@function("adf")
def adf(context: Context, values: Promise, *dots: Promise) -> Any:
    """nbreg's own test. A column follows the time of its frame."""
    column = values.value
    frame = frame_of(values, column) if isinstance(column, Vector) else None
    is_plain = function_name(values.node) == "as.numeric"
    if frame is not None and len(frame):
        series = column.floats if is_plain else unit_root.in_time_order(column.floats, frame)
        values = Promise(values.name, values.node, values.env, Vector(series))
    return call_own(context, values, *dots)


@dataclass(frozen=True, eq=False, repr=False)
class AutoregressiveFit(PackageFit):
    @property
    def _result(self) -> Autoregressive:
        assert isinstance(self.model.result, Autoregressive)
        return self.model.result

    def r_squared(self) -> tuple[float, float]:
        """prais measures the transformed response about its own mean."""
        if self.call.function != "prais_winsten" or not self.model.design.intercept:
            return super().r_squared()
        y = self._result.transformed.problem.y
        unexplained = self._result.deviance / (len(y) * y.var())
        return 1 - unexplained, 1 - unexplained * (self.nobs - 1) / self.df_resid

    def parts(self) -> dict[str, Any]:
        """prais gives the ρ of every iteration, and orcutt the last."""
        rhos = self._result.rhos
        if self.call.function == "prais_winsten":
            return {
                "rho": matrix(np.array([[0, *rhos]]).T, map(str, range(len(rhos) + 1)), ["rho"])
            }
        lines = dict(zip(["std.error", "t.value", "p.value"], self.model.tidy()[1:], strict=False))
        parts = {name: fits.by_term(self, values) for name, values in lines.items()}
        return parts | {"rho": rhos[-1], "r.squared": self.r2, "adj.r.squared": self.adj_r2}


@method("summary", AutoregressiveFit)
def summary(object_: AutoregressiveFit) -> PackageSummary:
    """Under classical errors, F follows from the package's R²."""
    test = object_.f_test
    statistic = test.statistic
    df = np.ravel(test.df or ())
    if object_.model.spec.vcov.kind == "iid" and df[0]:
        r2 = object_.r_squared()[0]
        statistic = r2 / (1 - r2) * df[1] / df[0]
    text = reports.least_squares_report(object_, statistic, "response")
    parts = {"fstatistic": named([statistic, *df], ["value", "numdf", "dendf"])}
    return PackageSummary(object_.model, object_, text, parts | object_.parts())


@method("predict", AutoregressiveFit)
def predict(context: Context, object_: AutoregressiveFit, *dots: Promise) -> Any:
    if any(each.name in (None, "newdata") for each in dots):
        r_gives(f"the fitted values: for `{object_.call.function}` it ignores `newdata`.")
    return context.default("predict", object_, *dots)


def _autoregressive(model: Model, call: Call) -> Fit:
    return AutoregressiveFit(note_departures(model), call, np.arange(model.design.width))


def _declared(frame: Frame, unit: str | None, time: str | None) -> Frame:
    panel = declare(frame, unit, time)
    return replace(frame, source=replace(frame.source, panel=panel))


@function("prais_winsten", spelt=["max_iter"])
def prais_winsten(
    context: Context,
    formula: Promise,
    data: Promise | None = None,
    index: list[str] | None = None,
    max_iter: int = 50,
    *,
    twostep: bool = False,
    vcov: Promise | None = None,
) -> Fit:
    """`index` names the time, or the unit and the time."""
    written, env = two_sided(formula)
    if max_iter < 1 or len(index or ()) > 2:
        raise NbregError("`max_iter` must be 1 or more, and `index` one or two names.")
    spec, frame = prepared(context, env, Spec(written), given(data=data, vcov=vcov))
    if index:
        frame = _declared(frame, *[None, *index][-2:])
    errors = Ar1(iterations=1 if twostep else max_iter, gaps=False)
    model = estimate(replace(spec, errors=errors, package="prais"), frame)
    hold_shifts_to_r(context.session, model.sample)
    return _autoregressive(model, reports.recorded_call(context, written.node))


@function("cochrane.orcutt")
def cochrane_orcutt(context: Context, reg: Fit, *, max_iter: int = 100) -> Fit:
    model = reg.model
    model.require("least_squares", "`cochrane.orcutt`")
    if model.sample.weights is not None:
        raise NbregError("R's `cochrane.orcutt` would drop the weights. Write `errors = ar1()`.")
    errors = Ar1("cochrane-orcutt", max(max_iter, 1), gaps=False)
    frame = as_they_stand(model.sample.frame)
    fitted = estimate(replace(model.spec, errors=errors, package="prais"), frame)
    order = fitted.sample.time_order(gaps=False)
    if not order.is_plain:
        context.note(
            f"R gives the fit for the rows as they stand. Here they go {order.description}."
        )
    formula: Node = model.spec.formula.node
    return _autoregressive(fitted, Call(context.name, (Argument("formula", formula),)))
