"""Panels and time series: what a frame declares, and what lags make of it."""

import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import nbreg
from nbreg.data.codebook import PANELS

RNG = np.random.default_rng(0)
PANEL = pd.DataFrame({"id": np.repeat([*"abcdef"], 8), "year": np.tile(range(1990, 2030, 5), 6)})
PANEL = PANEL.assign(x=RNG.normal(size=48), y=RNG.normal(size=48))
SERIES = PANEL[["x", "y"]]


def lagged(data, term="lag(x)"):
    """The term's values, by the response of their row."""
    fit = nbreg.lm(f"y ~ {term}", data)
    return dict(zip((fit.fitted + fit.resid).round(9), fit.X[term], strict=True))


def by_merging(table, time, step, units=()):
    """What `lagged` should give."""
    earlier = table[[*units, time, "x"]].assign(**{time: table[time] + step})
    merged = table.drop(columns="x").merge(earlier, on=[*units, time])
    return dict(zip(merged.y.round(9), merged.x, strict=True))


def refusal(action):
    with pytest.raises(nbreg.NbregError) as caught:
        action()
    return str(caught.value)


def through_parquet(table):
    return pd.read_parquet(io.BytesIO(table.to_parquet()))


CHANGES = {
    "none": lambda t: t,
    "shuffled": lambda t: t.sample(frac=1, random_state=1),
    "thinned": lambda t: t.sample(frac=0.6, random_state=2),
    "renumbered": lambda t: t.sort_values("y").reset_index(drop=True),
    "a year left out": lambda t: t.query("year != 2005"),
    "one unit": lambda t: t[t.id == "c"],
    "indexed": lambda t: t.set_index(["year", "id"]),
    "a new column": lambda t: t.assign(z=1).dropna(),
    "saved": through_parquet,
    "pickled": lambda t: pickle.loads(pickle.dumps(t)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_declaration_survives_pandas(change):
    table = CHANGES[change](nbreg.panel(PANEL, unit="id", time="year"))
    assert lagged(table) == by_merging(table.reset_index(), "year", 5, ["id"])


@pytest.mark.parametrize(
    "declared",
    [
        lambda t: t.set_index(["id", "year"]),
        lambda t: t.set_index(["year", "id"]),
        lambda t: t.set_index(["id", "year"]).rename_axis([None, None]),
        lambda t: nbreg.panel(pl.from_pandas(t), "id", "year"),
        lambda t: nbreg.panel(t.to_dict("list"), "ID", "Year"),
        lambda t: nbreg.panel(t.astype({"year": "category"}), "id", "year"),
        lambda t: nbreg.panel(
            t.set_index(pd.to_datetime(t.year.astype(str), format="%Y").values), "id"
        ),
    ],
)
def test_every_way_to_declare_a_panel(declared):
    table = PANEL.sample(frac=0.8, random_state=3)
    assert lagged(declared(table)) == by_merging(table, "year", 5, ["id"])
    assert lagged(declared(table), "lag(x, -2)") == by_merging(table, "year", -10, ["id"])


def test_times_far_apart_and_missing_ones():
    table = PANEL.assign(year=PANEL.year + 10**9 * (PANEL.year > 2005)).iloc[::-1]
    table = table.assign(year=table.year.mask(table.index == 3), id=table.id.mask(table.index == 9))
    expected = by_merging(table.dropna(), "year", 5, ["id"])
    assert lagged(nbreg.panel(table, "id", "year")) == expected
    assert "occurs twice" in refusal(lambda: nbreg.panel(table, time="year"))


def test_dropping_every_other_period_does_not_lengthen_the_period():
    table = nbreg.panel(PANEL, "id", "year").query("year % 10 == 0")
    assert "none has the row 1 period before it" in refusal(lambda: lagged(table))
    assert lagged(table, "lag(x, 2)") == by_merging(table, "year", 10, ["id"])
    assert lagged(nbreg.panel(table)) == by_merging(table, "year", 10, ["id"])
    quarters = SERIES.set_index(pd.period_range("2001Q1", periods=48, freq="Q"))
    assert lagged(quarters.iloc[::2], "lag(x, 2)") == lagged(SERIES.iloc[::2])


def test_a_series_without_a_time_column_keeps_its_order():
    table = nbreg.panel(SERIES).sample(frac=0.7, random_state=4)
    assert lagged(table) == by_merging(table.reset_index(), "index", 1)


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2021-03-01", periods=48, tz="Europe/Berlin"),
        pd.date_range("2021-10-30", periods=48, freq="h", tz="Europe/Berlin"),
        pd.date_range("2021-03-01 09:30", periods=48, tz="America/New_York"),
        *(
            pd.date_range("2021-01-01", periods=48, freq=freq)
            for freq in ("B", "W", "MS", "ME", "BME", "BMS", "WOM-3FRI", "QE", "YE", "15min")
        ),
        pd.period_range("2001Q1", periods=48, freq="Q"),
        pd.Index(pd.date_range("2021-01-01", periods=48).date),
        pd.period_range("2001-01-01", periods=48, freq="W"),
    ],
    ids=lambda times: f"{getattr(times, 'freqstr', 'objects')} {getattr(times, 'tz', '')}",
)
def test_each_calendar_has_its_periods(times):
    table = SERIES.assign(t=range(48), when=times).drop([7, 20]).iloc[::-1]
    expected = by_merging(table, "t", 1)
    assert lagged(table.set_index("when").rename_axis(None)) == expected
    assert lagged(table, "lag(x, time = when)") == expected
    assert lagged(nbreg.panel(table, time="when")) == expected


MONTHS = pd.period_range("1999-11", periods=48, freq="M")
QUARTERS = pd.period_range("1999Q3", periods=48, freq="Q")
CODED = {
    "yyyymm": MONTHS.year * 100 + MONTHS.month,
    "yyyyq": QUARTERS.year * 10 + QUARTERS.quarter,
    "yyyymmdd": MONTHS.year * 10_000 + MONTHS.month * 100 + MONTHS.days_in_month,
    "waves": pd.Categorical([f"wave {at + 1}" for at in range(48)]),
    "Stata's days": np.arange(20001, 20049),
}


@pytest.mark.parametrize("coding", CODED)
def test_times_written_as_codes_have_their_periods(coding):
    table = SERIES.assign(t=range(48), when=CODED[coding]).drop([7, 20]).iloc[::-1]
    assert lagged(nbreg.panel(table, time="when")) == by_merging(table, "t", 1)


@pytest.mark.parametrize(
    "labels",
    [
        [f"{month.year}M{month.month}" for month in MONTHS],
        [f"Q{quarter.quarter} {quarter.year}" for quarter in QUARTERS],
    ],
)
def test_labels_go_by_their_numbers_and_not_the_alphabet(labels):
    table = SERIES.assign(t=range(48), when=pd.Categorical(labels)).iloc[::-1]
    assert lagged(table, "lag(x, time = when)") == by_merging(table, "t", 1)


@pytest.mark.parametrize("levels", [["year", "quarter"], ["q", "yr"]])
def test_an_index_of_years_and_quarters_is_one_series(levels):
    table = SERIES.assign(t=range(48), year=QUARTERS.year, quarter=QUARTERS.quarter)
    table = table.assign(yr=table.year, q=table.quarter).drop([7, 20]).iloc[::-1]
    expected = by_merging(table, "t", 1)
    assert lagged(table.set_index(levels)) == expected
    assert lagged(nbreg.panel(table.set_index(levels))) == expected


def test_years_that_only_repeat_are_no_panel():
    table = SERIES.assign(t=range(48), year=MONTHS.year)
    assert lagged(table) == by_merging(table, "t", 1)


def test_dates_compare_in_their_own_zone():
    table = SERIES.assign(day=pd.date_range("2021-03-01", periods=48, tz="Asia/Tokyo"))
    for data in (table, pl.from_pandas(table), table.astype({"day": object})):
        assert nbreg.lm("y ~ x", data, subset='day >= "2021-03-11"').nobs == 38
        assert nbreg.lm("y ~ x", data, subset='day > "2021-03-10 15:00Z"').nobs == 37
    assert "factor(day)2021-03-02" in nbreg.lm("y ~ factor(day)", table[:3]).coef


DECLARED = nbreg.panel(PANEL, "id", "year")
EVENTS = pd.to_datetime(np.cumsum(RNG.integers(1, 10**6, 48)), unit="s")
REFUSALS = {
    "effects": (lambda: nbreg.lm("y ~ lag(x) | id", PANEL), "`by =`"),
    "clusters": (lambda: nbreg.lm("diff(y) ~ x", PANEL, vcov="~id"), "`by =`"),
    "merged": (lambda: lagged(DECLARED.merge(pd.DataFrame({"id": [*"abc"]}))), "are a panel"),
    "clustered AR(1)": (lambda: nbreg.lm("y ~ x", PANEL, errors="ar1()", vcov="~id"), "Declare"),
    "column of a panel": (lambda: nbreg.adf(DECLARED.y), "Pick one `id`"),
    "unclear labels": (
        lambda: nbreg.panel(SERIES[:2].assign(t=pd.Categorical(["1/2", "2/1"])), time="t"),
        "pd.to_datetime",
    ),
    "unit dropped": (lambda: lagged(DECLARED.drop(columns="id")), "`id` is gone"),
    "unit renamed": (lambda: lagged(DECLARED.rename(columns={"id": "firm"})), "`id` is gone"),
    "time dropped": (lambda: lagged(DECLARED.drop(columns="year")[::-1]), "`year` is gone"),
    "stacked": (lambda: lagged(pd.concat([DECLARED, DECLARED])), "1990 occurs twice"),
    "no unit": (lambda: nbreg.panel(PANEL, time="year"), "Name the unit"),
    "no such column": (lambda: nbreg.panel(PANEL, "id", "yaer"), "Did you mean `year`"),
    "not a name": (lambda: nbreg.panel(PANEL, PANEL.id), "name of a column"),
    "one column twice": (lambda: nbreg.panel(PANEL, "year", "year"), "same column"),
    "fractions": (lambda: nbreg.panel(PANEL, "id", "x"), "whole numbers or dates"),
    "event times": (lambda: lagged(SERIES.set_index(EVENTS)), "unevenly spaced"),
    "no history": (
        lambda: nbreg.lm("y ~ lag(x, 2)", DECLARED).predict(DECLARED[:2]),
        "the 2 periods before each row",
    ),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_refusal_names_the_cause(case):
    action, cause = REFUSALS[case]
    assert cause in refusal(action)


def test_new_data_follow_the_fitted_declaration():
    fit = nbreg.lm("y ~ lag(x)", DECLARED)
    predicted = fit.predict(PANEL.iloc[::-1]).dropna().sort_index()
    pd.testing.assert_series_equal(predicted, fit.fitted, check_names=False)
    again = pickle.loads(pickle.dumps(fit)).update(vcov="HC1")
    pd.testing.assert_series_equal(again.coef, fit.coef)


def test_the_notes_say_what_a_lag_follows():
    assert "`lag(x)` goes by `year` within `id`." in nbreg.lm("y ~ lag(x)", DECLARED).notes
    assert "in the order of the rows" in " ".join(nbreg.lm("y ~ lag(x)", SERIES).notes)


@pytest.mark.parametrize("name", PANELS)
def test_a_bundled_declaration_is_what_panel_finds(name):
    table = nbreg.dataset(name)
    unit, time, _ = PANELS[name]
    assert nbreg.panel(table, unit, time).attrs == table.attrs


def test_one_unit_of_a_panel_can_be_tested_for_a_unit_root():
    values = DECLARED.y[DECLARED.id == "b"]
    assert nbreg.adf(values, 0).statistic == nbreg.adf(values.to_numpy(), 0).statistic


def test_hausman_takes_the_same_rows_in_another_order():
    random = nbreg.lm("y ~ x", PANEL, errors="random(id)")
    tests = [nbreg.hausman(nbreg.lm("y ~ x | id", rows), random) for rows in (PANEL, PANEL[::-1])]
    assert tests[1].statistic == pytest.approx(tests[0].statistic)
