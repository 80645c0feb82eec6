"""dynlm: regressions on time series, with `L`, `d`, `trend` and `season` in their formulas."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.design.evaluation import function_name
from nbreg.design.frame import Frame
from nbreg.design.sequence import checked_order
from nbreg.design.timeline import Declaration
from nbreg.errors import NbregError
from nbreg.language.syntax import Call, Name, Node, substituted
from nbreg.model.fit import Fit
from nbreg.model.fitting import estimate
from nbreg.model.spec import Spec
from nbreg.r.data_sets import with_series
from nbreg.r.packages.ivreg import TwoParts
from nbreg.r.stats.models import data_lookup, reports
from nbreg.r.stats.models.departures import note_departures
from nbreg.r.stats.models.fits import PackageFit
from nbreg.r.stats.models.fitting import STORAGE, check_na_action, given, specified, with_shared
from nbreg.r.stats.models.formulas import formula_of
from nbreg.r.stats.models.homes import with_home
from nbreg.r.stats.models.scope import NO_COLUMNS, FrameColumns, Scope, Taken
from nbreg.r.stats.terms.lags import frames_named
from nbreg.r.timeseries import series, timing
from nbreg.r.timeseries.printing import time_labels
from nbreg.r.timeseries.timing import as_series, at_times, frequency_of, times_of
from nbreg.runtime.calls import run
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_frame
from nbreg.runtime.environment import Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import Library, function, method
from nbreg.runtime.values import Factor, Value, Vector

# These exist inside a formula alone, since `d` and `L` are common names for variables.
_TERMS = Library()
_ONE = np.ones(1)
_MAKE_SERIES = ("ts", "as.ts", "zoo", "as.zoo", "xts", "as.xts")


@_TERMS.function("L")
def _lags(x: object, k: np.ndarray = _ONE) -> Value:
    if (k % 1).any() or not 0 < k.size <= len(as_series(x)):
        raise NbregError("`L` takes whole numbers of periods, as in `L(x, 1:4)`.")
    shifted = [timing.lagged(as_series(x), int(periods)) for periods in k.ravel()]
    if len(shifted) == 1:
        return shifted[0]
    times = timing.shared_times(shifted)
    values = np.column_stack([numbers(timing.observed_at(each, times)) for each in shifted])
    return at_times(Vector(values, columns=tuple(f"{each:g}" for each in k)), times, shifted[0])


@_TERMS.function("d")
def _differences(x: object, lag: int = 1) -> Value:
    return series.diff(as_series(x), lag, na_pad=False)


@_TERMS.function("trend")
def _trend(x: object, scale: bool = True) -> Value:
    """In years, unless `scale` is off."""
    like = as_series(x)
    periods = np.arange(1.0, len(like) + 1)
    return at_times(
        Vector(periods / frequency_of(like) if scale else periods), times_of(like), like
    )


@_TERMS.function("season")
def _season(x: object, ref: Value | None = None) -> Value:
    like = series.as_ts_only(x, "season")
    if frequency_of(like) <= 1:
        raise NbregError("`season` needs a series with a `frequency` above 1, such as 12.")
    names = timing.period_names(frequency_of(like))
    codes = timing.cycle_of(times_of(like), frequency_of(like)) - 1
    seasons = Factor(codes, np.array(names, dtype=object))
    if ref is not None:
        baseline = (
            ref.labels()[0]
            if isinstance(ref, Factor)
            else dict(enumerate(names, 1)).get(ref.floats[0])
        )
        if baseline not in names:
            raise NbregError(f"`ref` is one of {', '.join(names)}, or its number.")
        seasons = seasons.with_levels(list(dict.fromkeys([baseline, *names])))
    return at_times(seasons, times_of(like), like)


def _terms_in(node: Node) -> Iterator[Call]:
    """The outermost ones."""
    if isinstance(node, Call) and node.function in _TERMS.functions:
        yield node
    else:
        for child in node.children:
            yield from _terms_in(child)


def _evaluated(node: Node, env: Environment) -> Any:
    inner = Environment(env)
    for term in list(_terms_in(node)):
        arguments = [
            Promise(each.name, each.value, env, _evaluated(each.value, env))
            for each in term.arguments
        ]
        context = Context(term.function, term, env, arguments)
        inner.variables[term.text] = run(_TERMS.functions[term.function], context)
        node = substituted(node, term, Name(term.text))
    return env.session.evaluate(node, inner)


@dataclass(frozen=True)
class _SeriesScope(Scope):
    def evaluated(self, node: Node, env: Environment) -> Any:
        return _evaluated(node, env)

    def arguments(self, node: Node, frame: Frame) -> None:
        """A function gets whole series, before they are cut to the times that all share."""


@dataclass(frozen=True, eq=False, repr=False)
class SeriesFit(PackageFit):
    """`timeline` is a series with a row for each row of the model's frame."""

    timeline: Value

    def by_row(self, values: np.ndarray) -> Any:
        times = times_of(self.timeline)[self.model.sample.positions]
        return at_times(Vector(values), times, self.timeline)

    def preamble(self) -> str:
        first, last = np.array(time_labels(self.timeline))[self.model.sample.positions[[0, -1]]]
        return f"Time series regression:\nStart = {first}, End = {last}"


def _data(data: Promise | None) -> tuple[Frame, Value | None]:
    """The columns, and a series with their times. A plain frame's rows are its periods."""
    table = None if data is None else data_lookup.table_of(data)
    if data is None or table is None:
        return replace(NO_COLUMNS, name=""), None
    frame = Frame.of(as_frame(table), data_lookup.data_name(data))
    declared = Declaration.of(frame)
    if declared is not None and declared.unit is not None:
        raise NbregError("These data are a panel, so `L` would cross units. Use `plm` and `lag`.")
    return frame, table if timing.is_series(table) else as_series(Vector(np.zeros(len(frame))))


def _check_plain_shifts(
    context: Context, spec: Spec, scope: Scope, frame: Frame, is_table: bool
) -> None:
    """Shifts of what is no series: R leaves the values in place, and their order may be wrong."""

    def is_plain(name: str) -> bool:
        if name in frame:
            return is_table and not timing.is_series(frame.column(name))
        held = scope.env.find_variable(name)
        is_vector = isinstance(held, Value) and len(held) > 1 and not timing.is_series(held)
        return is_vector or isinstance(held, RFrame)

    for shift in (part for node in spec.expressions() for part in node.walk()):
        name = function_name(shift)
        if name not in ("L", "d", "lag", "diff") or not shift.children:
            continue
        series = shift.children[0]
        is_made = any(function_name(part) in _MAKE_SERIES for part in series.walk())
        if is_made or not any(map(is_plain, series.names)):
            continue
        if name == "lag":
            raise NbregError(
                f"`{series.text}` is no series, so `{shift.text}` could be its value before or, as"
                f" for a `ts`, after. Write `L({series.text}, 1)` or `L({series.text}, -1)`.",
                shift.place,
            )
        named = (Frame.of(*each) for each in frames_named(series, scope.env))
        order = checked_order(next(named, frame), f"`{shift.text}`")
        if not order.is_plain:
            raise NbregError(
                f"`{shift.text}` takes each row for the next period, but {order.description} the"
                " rows are out of order or skip some. Write `lm` with `lag` and `diff`, which"
                " follow the time, or make a `ts` of the rows as they stand.",
                shift.place,
            )
        if name == "L":
            context.note(
                f"R gives `{series.text}` unshifted for `{shift.text}`, since it is no `ts`. Here"
                " each row is one period."
            )


def _row_labels(timeline: Value) -> pd.Index:
    times = times_of(timeline)
    if timeline.attributes.get("times", timeline).kind == "number" and not (times % 1).any():
        return pd.Index(times.astype(np.int64), name="period")
    return pd.Index(time_labels(timeline), dtype=object)


@function("dynlm", ignore=STORAGE)
def dynlm(
    context: Context,
    formula: Promise,
    data: Promise | None = None,
    subset: Promise | None = None,
    weights: Promise | None = None,
    *,
    start: object = None,
    end: object = None,
    vcov: Promise | None = None,
    errors: Promise | None = None,
    na_action: Node | None = None,
) -> Fit:
    """The rows are the times at which the response and every other series are observed."""
    check_na_action(na_action)
    written = formula_of(formula)
    parts = TwoParts.of(written.node)
    own = given(data=data, subset=subset, weights=weights, vcov=vcov, errors=errors)
    arguments = with_shared(context, own)
    spec, _ = specified(context, Spec(parts.everything, package="dynlm"), arguments)
    frame, like = _data(arguments.get("data"))

    def timed(value: Value) -> Value:
        if timing.is_series(value) or like is None or len(value) != len(like):
            return as_series(value)
        return at_times(value, times_of(like), like)

    env = with_series(written.env, [name for name in written.node.names if name not in frame])
    scope = _SeriesScope(env, frozenset({*_TERMS.functions, "lag", "diff"}), timed)
    is_table = like is not None and not timing.is_series(data_lookup.table_of(arguments["data"]))
    _check_plain_shifts(context, spec, scope, frame, is_table)
    outside = scope.taken(spec.expressions(), frame).values
    response = _evaluated(parts.response, FrameColumns(written.env, frame, timed))
    named = {text: timed(value) for text, value in outside.items() if len(value) > 1}
    involved = [timed(as_atomic(response)), *named.values()]
    if like is not None and any(
        name.name in frame for name in scope.free_names(spec.expressions())
    ):
        involved.append(like)
    times = timing.within(timing.shared_times(involved), involved[0], start, end)
    timeline = at_times(Vector(times), times, involved[0])

    columns = {name: timing.observed_at(timed(frame.column(name)), times) for name in frame.keys}
    outside |= {text: timing.observed_at(value, times) for text, value in named.items()}
    frame = Frame.of_columns(columns, _row_labels(timeline), {}, frame.name)
    frame = Taken(outside).into(frame)
    model = estimate(replace(spec, formula=parts.formula(frame)), frame)
    call = reports.recorded_call(context, written.node)
    fit = SeriesFit(note_departures(model), call, parts.columns(model), timeline)
    return with_home(fit, written.env)


@method("predict", SeriesFit)
def predict(context: Context, object_: SeriesFit, *dots: Promise) -> Any:
    """R would take `L(x)` of new data for x itself, and give wrong forecasts."""
    shifts = (*_TERMS.functions, "lag", "diff")
    found = [n for v in object_.model.design.parts for n in v.walk() if function_name(n) in shifts]
    if found and any(each.name in (None, "newdata") for each in dots):
        raise NbregError(
            f"To forecast, `{found[0].text}` needs the earlier periods, which `predict` doesn't"
            " have. Make it a column of the data, or fit `lm(y ~ lag(y), d)` and predict on rows"
            " that include the history."
        )
    return context.default("predict", object_, *dots)
