"""Data as it arrives: the clean result, or an error that names the cause."""

import io
import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from answers import d

import nbreg

CLEAN = d[["y", "x", "count", "g", "flag"]]
FORMULA = "y ~ x + I(count^4) + g + flag"
GAP = CLEAN.index != 4


def through(write, read):
    buffer = io.BytesIO()
    write(buffer)
    buffer.seek(0)
    return read(buffer)


def assert_same_fit(fit, clean):
    np.testing.assert_allclose(fit.coef, clean.coef, rtol=1e-9)
    assert fit.nobs == clean.nobs


FORMS = {
    "nullable": lambda t: t.convert_dtypes(),
    "arrow-backed": lambda t: t.convert_dtypes(dtype_backend="pyarrow"),
    "small integers": lambda t: t.astype({"count": "int8"}),
    "objects": lambda t: t.astype(object),
    "categorical": lambda t: t.assign(g=pd.Categorical(t.g, ["unused", "East", "north", "south"])),
    "repeated index": lambda t: t.set_axis(t.index % 3),
    "multi-level index": lambda t: t.set_index(["g", "count"]),
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "dict of arrays": lambda t: {name: column.to_numpy() for name, column in t.items()},
    "dict of lists": lambda t: t.to_dict("list"),
    "excel": lambda t: through(lambda f: t.to_excel(f, index=False), pd.read_excel),
    "stata": lambda t: through(lambda f: t.to_stata(f, write_index=False), pd.read_stata),
    "empty rows": lambda t: t.reindex(range(-2, 125)),
}


@pytest.mark.parametrize("gap", [None, "x", "g"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_fits_alike(form, gap):
    table = CLEAN.assign(**{gap: CLEAN[gap].where(GAP)}) if gap else CLEAN
    assert_same_fit(
        nbreg.lm(FORMULA, FORMS[form](table)), nbreg.lm(FORMULA, CLEAN[GAP] if gap else CLEAN)
    )


@pytest.mark.parametrize(
    "convert",
    [
        lambda t: t,
        lambda t: t.dt.date,
        lambda t: t.dt.tz_localize("UTC"),
        lambda t: t.astype("datetime64[s]"),
    ],
)
def test_dates_count_in_days(convert):
    dates = convert(pd.to_datetime(d["count"], unit="D"))
    assert_same_fit(nbreg.lm("y ~ day", d.assign(day=dates)), nbreg.lm("y ~ count", d))


def test_a_fit_is_not_changed_by_later_edits():
    table, weights = CLEAN.copy(), d.w.to_numpy().copy()
    fit = nbreg.lm(FORMULA, table, weights=weights)
    table.loc[:, "x"], weights[:] = 0.0, 1
    coef = fit.coef
    coef.iloc[0] = 0
    assert_same_fit(fit.update(), nbreg.lm(FORMULA, d, weights="w"))
    assert fit.coef.iloc[0] != 0
    np.testing.assert_array_equal(fit.X["x"], d.x)


def test_a_series_of_weights_lines_up_by_label():
    assert_same_fit(nbreg.lm("y ~ x", d, weights=d.w[::-1]), nbreg.lm("y ~ x", d, weights="w"))
    assert_same_fit(
        nbreg.lm("y ~ x", d[d.flag], weights=d.w), nbreg.lm("y ~ x", d, weights="w", subset="flag")
    )


TEXT = d.x.astype(str)
REFUSALS = {
    "stray text": ({"data": d.assign(x=TEXT.where(GAP, "n.a."))}, ["`x`", "n.a.", "na_values"]),
    "decimal commas": ({"data": d.assign(x=TEXT.str.replace(".", ","))}, ["`x`", 'decimal=","']),
    "currency": ({"data": d.assign(x="$" + TEXT)}, ["`x`", '"$', "currency"]),
    "dates as text": (
        {"data": d.assign(x=[f"{1 + at % 28}/03/2020" for at in d.index])},
        ["`x`", "1/03/2020", "to_datetime"],
    ),
    "case of a level": (
        {"data": d.assign(g=d.g.where(GAP, "NORTH"))},
        ["`g`", "NORTH", "factor(g)"],
    ),
    "dot after a level": ({"data": d.assign(g=d.g.where(GAP, "north."))}, ["`g`", '"north."']),
    "column twice": ({"data": pd.concat([d, d.x], axis=1)}, ["`x`", "twice"]),
    "infinite": ({"data": d.assign(x=d.x.where(GAP, np.inf))}, ["`x`", "infinite", "row 4"]),
    "log of zero": ({"formula": "y ~ log(count)"}, ["log(count)", "count is 0", "log1p"]),
    "negative weight": ({"weights": "u"}, ["`u`", "negative"]),
    "infinite weight": ({"weights": "1/count"}, ["infinite", "ifelse"]),
    "short weights": ({"weights": np.ones(5)}, ["5 values", "120 rows"]),
    "foreign labels": ({"weights": d.w.set_axis(d.index + 500)}, ["labels", "to_numpy"]),
    "no rows": ({"subset": "x > 99"}, ["No rows", "x > 99"]),
    "one level": ({"subset": "g == 'East'"}, ["`g`", '"East"']),
    "text response": ({"formula": "g ~ x"}, ["`g`", "numeric"]),
    "a path": ({"data": "wages.csv"}, ["read_csv"]),
    "spread not positive": (
        {
            "data": {"x": range(9), "y": [0, 0, 0, 0, 0, 0, 9, -9, 40]},
            "formula": "y ~ x",
            "weights": 'fgls("abs")',
        },
        ['fgls("log")'],
    ),
    "group of one": (
        {"formula": "y ~ factor(firm)", "weights": "group_variance(firm)"},
        ['"30"', "no residual variance"],
    ),
    "leverage one": ({"formula": "y ~ factor(firm)", "vcov": "HC3"}, ["117, 118 and 119", "HC1"]),
    "few instruments": ({"formula": "y ~ x | p + q ~ z1"}, ["1 instrument for 2 endogenous"]),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_refusal_names_the_cause(case):
    changes, words = REFUSALS[case]
    with pytest.raises(nbreg.NbregError) as caught:
        nbreg.lm(**{"formula": "y ~ x + g", "data": d} | changes)
    assert [word for word in words if word not in str(caught.value)] == []


def test_factor_accepts_odd_text_on_purpose():
    fit = nbreg.lm(
        "y ~ factor(g) + factor(s)",
        d.assign(g=d.g.where(GAP, "NORTH"), s=(d["count"] % 2).astype(str)),
    )
    assert list(fit.coef.index[1:]) == [
        "factor(g)north",
        "factor(g)NORTH",
        "factor(g)south",
        "factor(s)1",
    ]


def test_an_unseen_level_is_named():
    with pytest.raises(nbreg.NbregError, match=r'`g` has the level "nort".*`north`'):
        nbreg.lm("y ~ g", d).predict({"g": ["nort"]})


SAVED = itertools.product(
    [",", ";", "\t"],
    [".", ","],
    ["", "Survey 2020\n", "Survey,,,,\n,,,,\n"],
    [str, str.upper],
    ["\n", "\n\n", ",\n"],
    [False, True],
)


@pytest.mark.parametrize(("sep", "decimal", "title", "case", "ending", "total"), list(SAVED))
def test_a_saved_table_never_fits_silently_to_another_result(
    sep, decimal, title, case, ending, total
):
    table = CLEAN[["g", "y", "x", "count"]]
    table = (
        pd.concat([table, table.iloc[:, 1:].sum().to_frame().T.assign(g="Total")])
        if total
        else table
    )
    head, *lines = table.to_csv(sep=sep, decimal=decimal, index=False).splitlines()
    try:
        read = pd.read_csv(io.StringIO(title + case(head) + "\n" + ending.join(lines) + ending))
        fit = nbreg.lm("y ~ x", read)
    except (pd.errors.ParserError, nbreg.NbregError):
        assert (sep, decimal, title, case, total) != (",", ".", "", str, False) or ending == ",\n"
    else:
        assert_same_fit(fit, nbreg.lm("y ~ x", CLEAN))


@pytest.mark.parametrize(
    ("data", "coef", "word"),
    [
        ({"x": [1, 2], "z": [4, 1], "y": [3, 5]}, [1, 2, np.nan], "saturated"),
        ({"x": [1, 2, 3, 4], "z": [4, 1, 1, 0], "y": [3, 5, 7, 9]}, [1, 2, 0], "perfect"),
        ({"x": [1, 2, 3, 4], "z": [4, 1, 1, 0], "y": [3, 3, 3, 3]}, [3, 0, 0], "constant"),
    ],
)
def test_degenerate_fits_give_coefficients_and_a_note(data, coef, word):
    fit = nbreg.lm("y ~ x + z", data)
    np.testing.assert_allclose(fit.coef, coef, atol=1e-12)
    assert word in str(fit.summary())
    assert word in fit._repr_html_()
    assert len(fit.augment()) == len(data["y"])


def test_every_bundled_set_loads_with_its_labels():
    catalogue = nbreg.datasets()
    assert len(catalogue) > 100
    for name in catalogue.index[catalogue["rows"] < 5000]:
        table = nbreg.dataset(name)
        assert len(table) > 0
        assert table.attrs["labels"].keys() <= set(table.columns)
