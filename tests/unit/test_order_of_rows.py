"""Whatever needs the order of time refuses rows that are no single series, and no others."""

import ast
import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import nbreg
from nbreg.data import catalogue
from nbreg.data.codebook import PANELS
from nbreg.design.frame import Frame
from nbreg.design.sequence import disorder
from nbreg.r.session import ScriptSession

RNG = np.random.default_rng(0)
SERIES = pd.DataFrame({"x": RNG.normal(size=48), "y": RNG.normal(size=48)})
PANEL = SERIES.assign(
    shop=np.repeat([11, 25, 32, 47, 58, 60], 8), year=np.tile(range(1990, 1998), 6)
)
MONTHS = pd.date_range("2001-01-01", periods=48, freq="MS")
CALENDAR = SERIES.assign(year=MONTHS.year, month=MONTHS.month)

NEEDS = {
    "lag": lambda d: nbreg.lm("y ~ lag(x)", d).coef,
    "diff": lambda d: nbreg.lm("diff(y) ~ x", d).coef,
    "NW": lambda d: nbreg.lm("y ~ x", d, vcov="NW(2)").se,
    "ar1": lambda d: nbreg.lm("y ~ x", d, errors="ar1()").coef,
    "DW": lambda d: nbreg.durbin_watson(nbreg.lm("y ~ x", d)).statistic,
    "BG": lambda d: nbreg.breusch_godfrey(nbreg.lm("y ~ x", d)).statistic,
    "stored": lambda d: nbreg.durbin_watson(reopened(nbreg.lm("y ~ x", d))).statistic,
}


def reopened(fit):
    return pickle.loads(pickle.dumps(fit))


def shuffled(table):
    return table.sample(frac=1, random_state=1).reset_index(drop=True)


def refusal(action, *arguments):
    with pytest.raises(nbreg.NbregError) as caught:
        action(*arguments)
    return caught.value.message


def follow(line, table):
    """What the Python line of a refusal does."""
    call = ast.parse(line).body[0].value
    return nbreg.panel(table, **{each.arg: each.value.value for each in call.keywords})


PANELS_LOST = {
    "merged": pd.DataFrame({"year": range(1990, 1998), "cpi": range(8)}).merge(PANEL),
    "shuffled": shuffled(PANEL),
    "backwards": PANEL[::-1],
    **{name: PANEL.rename(columns={"year": name}) for name in ("wave", "t", "survey_year")},
    "dates": PANEL.assign(when=MONTHS[PANEL.year - 1990]).drop(columns="year"),
    "dates as text": PANEL.assign(date=MONTHS[PANEL.year - 1990].astype(str)).drop(columns="year"),
    "words": PANEL.assign(wave=[f"w{year - 1985}" for year in PANEL.year]).drop(columns="year"),
    "old row numbers": PANEL.set_index(["shop", PANEL.index]),
    "keys": pd.concat({at: part.reset_index(drop=True) for at, part in PANEL.groupby("year")}),
    "polars": pl.from_pandas(PANEL),
}
SERIES_LOST = {
    "shuffled": shuffled(SERIES.assign(t=range(48))),
    "newest first": SERIES.assign(Date=MONTHS.astype(str))[::-1],
    "halves swapped": pd.concat([SERIES.assign(when=MONTHS)[24:], SERIES.assign(when=MONTHS)[:24]]),
}


@pytest.mark.parametrize("need", NEEDS)
@pytest.mark.parametrize(
    ("table", "right"),
    [
        *(
            pytest.param(table, nbreg.panel(PANEL, "shop", "year"), id=name)
            for name, table in PANELS_LOST.items()
        ),
        *(pytest.param(table, SERIES, id=name) for name, table in SERIES_LOST.items()),
    ],
)
def test_the_lines_of_a_refusal_do_what_they_say(need, table, right):
    run = NEEDS[need]
    declaring, standing = re.findall(r"`(\w+ = nbreg.panel.*?)`", refusal(run, table))
    np.testing.assert_allclose(run(follow(declaring, table)), run(right))
    bare = {name: np.asarray(table[name]) for name in "xy"}
    np.testing.assert_allclose(run(follow(standing, table)), run(bare))


@pytest.mark.parametrize(
    "table", [shuffled(PANEL), shuffled(CALENDAR), shuffled(SERIES.assign(t=range(48)))]
)
def test_a_script_is_given_its_line_in_r(table):
    session = ScriptSession({"d": table})
    test = "durbin_watson(lm(y ~ x, d))$statistic"
    line = re.search(r"`(d <- panel.*?)`", refusal(session.value, test))[1]
    right = nbreg.panel(PANEL, "shop", "year") if "shop" in table else SERIES
    assert session.value(f"{line}; {test}") == pytest.approx(NEEDS["DW"](right))


@pytest.mark.parametrize("columns", [["shop"], ["year"], ["shop", "year"]])
@pytest.mark.parametrize("by", ["shop", "year"])
def test_dummies_still_show_a_panel(columns, by):
    table = pd.get_dummies(PANEL.sort_values(by, kind="stable"), columns=columns, drop_first=True)
    assert "beside the dummies" in refusal(NEEDS["NW"], table)


ONE_SERIES = {
    "years and months": CALENDAR,
    "months alone": CALENDAR.drop(columns="year"),
    "years alone": CALENDAR.drop(columns="month"),
    "named months": CALENDAR.assign(month=MONTHS.month_name()),
    "months called otherwise": CALENDAR.rename(columns={"month": "mes"}),
    "years called otherwise": CALENDAR.rename(columns={"year": "anno"}),
    "dummies of months": pd.get_dummies(CALENDAR, columns=["month"]),
    "one year from July": CALENDAR.drop(columns="year")[6:18],
    "hours": SERIES.assign(date=MONTHS[np.arange(48) // 24], hour=np.arange(48) % 24),
    "filtered": SERIES.assign(t=range(48)).query("x > 0"),
    "durations": SERIES.assign(time=RNG.integers(1, 500, 48)),
    "pooled": SERIES.assign(year=RNG.integers(1990, 1994, 48), age=RNG.integers(18, 80, 48)),
}


@pytest.mark.parametrize("case", ONE_SERIES)
def test_rows_that_show_no_disorder_are_taken_as_they_stand(case):
    table = ONE_SERIES[case]
    for run in NEEDS.values():
        np.testing.assert_allclose(run(table), run(table[["x", "y"]]))


def test_only_the_panels_among_the_bundled_sets_are_refused():
    refused = set()
    for name in catalogue():
        table = nbreg.dataset(name)
        table.attrs = {}
        versions = [table, table.sample(frac=0.5, random_state=1).sort_index()]
        versions += [] if name in PANELS else [shuffled(table)]
        if any(disorder(Frame.of(each)) for each in versions):
            refused.add(name)
    panels = {name for name, (unit, *_) in PANELS.items() if unit}
    assert refused == panels | {"crime2", "infmrt"}  # two years of each city, and of each state


def test_row_numbers_in_an_index_are_no_times():
    stacked = pd.concat([SERIES, SERIES], keys=["a", "b"])
    assert "no times" in refusal(NEEDS["lag"], stacked)
    named = stacked.rename_axis(["shop", None])
    assert 'panel(data, unit="shop")' in refusal(NEEDS["lag"], named)
    assert nbreg.lm("y ~ lag(x)", nbreg.panel(named, unit="shop")).nobs == 94


def test_only_the_rows_used_count():
    one = nbreg.lm("y ~ x", PANEL, subset="shop == 25", vcov="NW(2)")
    np.testing.assert_allclose(one.se, NEEDS["NW"](SERIES[8:16]))
    standing = nbreg.lm("y ~ x", PANEL, vcov="NW(2, rows = TRUE)")
    np.testing.assert_allclose(standing.se, NEEDS["NW"](SERIES))


def test_by_alone_needs_each_unit_in_order():
    assert nbreg.lm("y ~ lag(x, by = shop)", PANELS_LOST["merged"]).nobs == 42
    assert "not sorted by `year`" in refusal(nbreg.lm, "y ~ lag(x, by = shop)", shuffled(PANEL))


@pytest.mark.parametrize("need", NEEDS)
def test_a_period_that_resampling_has_outdated(need):
    quarters = nbreg.panel(SERIES.set_index(MONTHS)).resample("QS").mean()
    assert "`data = nbreg.panel(data)`" in refusal(NEEDS[need], quarters)
    bare = quarters.to_dict("list")
    np.testing.assert_allclose(NEEDS[need](nbreg.panel(quarters)), NEEDS[need](bare))


def test_adf_follows_the_declared_time():
    table = SERIES.assign(t=range(48))
    right = nbreg.adf(SERIES.y).statistic
    declared = nbreg.panel(table, time="t")
    for moved in (declared.sample(frac=1, random_state=1), nbreg.panel(shuffled(table), time="t")):
        assert 'data.set_index("t")["y"]' in refusal(nbreg.adf, moved.y)
        assert nbreg.adf(moved.set_index("t").y).statistic == right
        assert ScriptSession({"d": moved}).value("adf(d$y)$statistic") == pytest.approx(right)
    assert "left out" in refusal(nbreg.adf, declared.query("t != 9").y)
    assert nbreg.adf(nbreg.panel(SERIES).y[::-1]).statistic == right
