"""Time series as R prints them."""

from __future__ import annotations

from collections.abc import Iterator

from nbreg.r.base.printing import MOST_ENTRIES, Style, grid, printed, spelled
from nbreg.r.timeseries import periods, timing
from nbreg.r.timeseries.timing import (
    MONTHS,
    frequency_of,
    period_names,
    times_of,
    untimed,
    year_and_period,
)
from nbreg.runtime.context import Context
from nbreg.runtime.library import method
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import as_words, labels


def time_labels(x: Value) -> list[str]:
    times, frequency = times_of(x), frequency_of(x)
    if not timing.is_regular(x):
        given = x.attributes["times"]
        return list(as_words(periods.spelled(given) if "class" in given.attributes else given))
    if frequency not in (4, 12):
        return spelled(Vector(times), Style())
    names = period_names(frequency)
    pairs = (year_and_period(each, frequency) for each in times)
    form = "{1} {0:.0f}" if frequency == 12 else "{0:.0f} {1}"
    return [form.format(pair[0], names[int(pair[-1]) - 1]) for pair in pairs]


def _calendar(x: Value, style: Style) -> Iterator[str]:
    frequency = round(frequency_of(x))
    year, period = map(int, year_and_period(times_of(x)[0], frequency))
    words = [""] * (period - 1) + spelled(untimed(x), style)
    words += [""] * (-len(words) % frequency)
    headings = MONTHS if frequency == 12 else [f"Qtr{at + 1}" for at in range(frequency)]
    width = max(map(len, words))
    columns = [
        [heading, *(w.rjust(width) for w in words[at::frequency])]
        for at, heading in enumerate(headings)
    ]
    years = [str(year + at) for at in range(len(words) // frequency)]
    return grid(["", *years], columns, style.width)


def _heading(x: Value) -> Iterator[str]:
    frequency = frequency_of(x)
    yield "Time Series:"
    for word, moment in zip(("Start", "End"), times_of(x)[[0, -1]], strict=True):
        pair = year_and_period(moment, frequency)
        is_pair = frequency > 1 and len(pair) == 2
        yield f"{word} = c({pair[0]:g}, {pair[1]:g}) " if is_pair else f"{word} = {moment:.15g} "
    yield f"Frequency = {frequency:g} "


@method("print", "ts", "zoo")
def print_series(context: Context, x: Value) -> str:
    style = context.state(Style)
    has_calendar = timing.is_regular(x) and frequency_of(x) in (4, 12)
    has_calendar = has_calendar and len(year_and_period(times_of(x)[0], frequency_of(x))) == 2
    if has_calendar and x.data.ndim == 1 and len(x) <= MOST_ENTRIES:
        return "\n".join(_calendar(x, style))
    plain = untimed(x)
    if x.data.ndim == 2 or not timing.is_regular(x):
        plain.names = labels(time_labels(x))
    heading = (
        list(_heading(x))
        if timing.is_regular(x) and not (has_calendar and x.data.ndim == 2)
        else []
    )
    return "\n".join(map(str, [*heading, *printed(plain, style)]))
