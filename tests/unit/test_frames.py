"""Data as it arrives: the clean result, or an error that names the cause."""

import io
import itertools
import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from answers import d

import nbreg
from nbreg.data import catalogue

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
    "a path": ({"data": "wages.csv"}, ["nbreg.read"]),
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


def saved(sep=",", decimal=".", title="", case=str, ending="\n", total=False):
    """The clean table as someone might save it, read back with pandas' defaults."""
    table = CLEAN[["g", "y", "x", "count"]]
    if total:
        table = pd.concat([table, table.iloc[:, 1:].sum().to_frame().T.assign(g="Total")])
    head, *lines = table.to_csv(sep=sep, decimal=decimal, index=False).splitlines()
    text = title + case(head) + "\n" + ending.join(lines) + ending
    return pd.read_csv(io.StringIO(text), on_bad_lines="skip")


# Each slip in saving a file, and what the message must then say.
SLIPS = {
    "semicolons": ({"sep": ";"}, 'sep=";"'),
    "tabs": ({"sep": "\t"}, 'sep="\\t"'),
    "decimal commas": ({"decimal": ","}, 'decimal=","'),
    "title": ({"title": "Survey 2020\n"}, "header=1"),
    "padded title": ({"title": "Survey,,,\n,,,\n"}, "header=2"),
    "trailing commas": ({"ending": ",\n"}, "index_col=False"),
    "totals": ({"total": True}, "skipfooter=1"),
}
HARMLESS = [{}, {"case": str.upper}, {"ending": "\n\n"}]


@pytest.mark.parametrize("harmless", HARMLESS)
def test_a_harmless_way_of_saving_gives_the_clean_result(harmless):
    assert_same_fit(nbreg.lm("y ~ x", saved(**harmless)), nbreg.lm("y ~ x", CLEAN))


@pytest.mark.parametrize("harmless", HARMLESS)
@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_in_saving_is_named(slip, harmless):
    options, remedy = SLIPS[slip]
    with pytest.raises(nbreg.NbregError, match=re.escape(remedy)):
        nbreg.lm("y ~ x", saved(**harmless | options))


@pytest.mark.parametrize("slips", list(itertools.combinations(SLIPS, 2)), ids=" and ".join)
def test_of_two_slips_one_is_named(slips):
    (first, first_remedy), (second, second_remedy) = (SLIPS[slip] for slip in slips)
    table = saved(**first | second)
    with pytest.raises(nbreg.NbregError) as caught:
        nbreg.lm("y ~ x", table)
    assert first_remedy in str(caught.value) or second_remedy in str(caught.value)


def test_a_survey_export_with_extra_header_rows_is_named():
    head, *lines = d[["y", "count"]].to_csv(index=False).splitlines()
    extra = ["How happy are you?,How many children?", "{ImportId:QID1},{ImportId:QID2}"]
    table = pd.read_csv(io.StringIO("\n".join([head, *extra, *lines])))
    with pytest.raises(nbreg.NbregError, match=re.escape("skiprows=[1, 2]")):
        nbreg.lm("y ~ count", table)


ACCENTED = CLEAN.replace({"g": {"north": "né"}})
NOTED = {
    "case of a name": (ACCENTED.rename(columns={"x": "X"}), '`x` is "X"'),
    "spaces round a name": (ACCENTED.rename(columns={"y": " y "}), '`y` is " y "'),
    "spaces round a level": (
        ACCENTED.assign(g=ACCENTED.g.where(d.u > 0, ACCENTED.g + " ")),
        '"né"',
    ),
    "Unicode form": (
        ACCENTED.assign(g=ACCENTED.g.where(d.u > 0, ACCENTED.g.str.normalize("NFD"))),
        '"né"',
    ),
    "a name with .1": (ACCENTED.assign(**{"x.1": 1}), "`x.1`"),
    "an empty last column": (ACCENTED.assign(unused=np.nan).set_axis(d.index + 1), "`unused`"),
}


@pytest.mark.parametrize("case", NOTED)
def test_ordinary_data_give_the_clean_result_and_a_note(case):
    table, words = NOTED[case]
    fit, clean = nbreg.lm(FORMULA, table), nbreg.lm(FORMULA, ACCENTED)
    assert_same_fit(fit, clean)
    assert list(fit.coef.index) == list(clean.coef.index)
    assert words in " ".join(note for note in fit.notes if note not in clean.notes)
    np.testing.assert_allclose(fit.predict(table), clean.fitted)
    np.testing.assert_allclose(clean.predict(table), clean.fitted)


def test_names_in_another_case_work_with_the_dot():
    shouted = CLEAN.rename(columns=str.upper)
    assert_same_fit(nbreg.lm("y ~ . - g", shouted), nbreg.lm("y ~ . - g", CLEAN))


def test_a_name_in_another_case_never_hides_a_better_match():
    table = CLEAN.assign(t=5, X=d.z)
    assert_same_fit(nbreg.lm("y ~ X", table), nbreg.lm("y ~ z", d))
    assert_same_fit(nbreg.lm("y ~ I(flag == T)", table), nbreg.lm("y ~ flag", d))
    with pytest.raises(nbreg.NbregError, match='"COUNT" and "Count"'):
        nbreg.lm("y ~ count", CLEAN.rename(columns={"count": "Count", "x": "COUNT"}))


@pytest.mark.parametrize(
    "levels",
    [
        ["Marketing 101", "Marketing 102", "Junior 12"],
        ["0", "1", "2", "3+"],
        ["113803", "373450", "330877", "17463", "A/5 21171", "PC 17599", "STON/O2. 3101282"],
        [f"{year}{result}" for year in range(2001, 2014) for result in ("PASS", "FAIL")],
        [f"{number}{letter}" for number in range(1, 8) for letter in "ABC"],
        ["18-24", "25-34", "35-44"],
    ],
    ids=lambda levels: levels[-1],
)
def test_categories_with_digits_are_categories(levels):
    table = d.assign(g=np.resize(levels, len(d)))
    assert_same_fit(nbreg.lm("y ~ g", table), nbreg.lm("y ~ factor(g)", table))


def test_frames_that_only_look_misread_are_used():
    assert nbreg.lm("y ~ x", d).predict(d[["x"]].assign(y=np.nan)[100:]).notna().sum() == 20
    sums_by_chance = {
        "y": [1, -1, -1, 3, -1, -2, 3, -3, 0, -1],
        "x": [-3, 2, 3, 2, -1, 0, 2, -1, -1, 3],
    }
    assert nbreg.lm("y ~ x", sums_by_chance).nobs == 10
    with_totals = pd.concat([d[["count", "x"]], d[["count", "x"]].sum().to_frame().T])
    with pytest.raises(nbreg.NbregError, match="totals"):
        nbreg.lm("count ~ x", with_totals)


def test_a_subtracted_column_costs_no_rows_but_must_exist():
    assert_same_fit(nbreg.lm("y ~ . - xm - gm", d[["y", "x", "xm", "gm"]]), nbreg.lm("y ~ x", d))
    with pytest.raises(nbreg.NbregError, match="Did you mean `count`"):
        nbreg.lm("y ~ . - cuont", CLEAN)


def test_text_that_pandas_read_as_missing_gets_a_note():
    file = CLEAN.replace({"g": {"north": "None"}}).to_csv()
    assert "keep_default_na" in " ".join(nbreg.lm("y ~ g", pd.read_csv(io.StringIO(file))).notes)
    table = pd.read_csv(io.StringIO(file), keep_default_na=False, na_values=[""])
    assert nbreg.lm("y ~ g", table).nobs == len(d)


def long_ids(start):
    return [start + firm if kept else None for firm, kept in zip(d.firm.tolist(), GAP, strict=True)]


LONG_IDS = {
    "Int64": lambda: d.assign(id=pd.array(long_ids(10**17), "Int64")),
    "UInt64": lambda: d.assign(id=pd.array(long_ids(2**63), "UInt64")),
    "objects": lambda: d.assign(id=pd.Series(long_ids(10**25), dtype=object)),
    "floats": lambda: d.assign(id=pd.Series(long_ids(1234567890123450), dtype=float)),
    "arrow-backed": lambda: d.assign(id=pd.array(long_ids(10**17), "int64[pyarrow]")),
    "list": lambda: {"y": d.y, "x": d.x, "id": long_ids(10**17)},
    "arrow": lambda: pa.table({"y": d.y, "x": d.x, "id": long_ids(10**17)}),
    "polars": lambda: pl.DataFrame({"y": d.y, "x": d.x, "id": long_ids(10**17)}),
    "Int128": lambda: pl.DataFrame(
        {"y": d.y, "x": d.x, "id": pl.Series(long_ids(10**25), dtype=pl.Int128)}
    ),
}


@pytest.mark.parametrize("form", LONG_IDS)
def test_long_ids_stay_apart(form):
    table = LONG_IDS[form]()
    for formula in ("y ~ x | id", "y ~ x + factor(id)"):
        clean = nbreg.lm(formula, d.assign(id=d.firm)[GAP], vcov="~id")
        np.testing.assert_allclose(nbreg.lm(formula, table, vcov="~id").se, clean.se)


def test_a_long_id_is_matched_in_quotes():
    table = LONG_IDS["Int64"]()
    assert nbreg.lm("y ~ x", table, subset=f'id == "{10**17 + 16}"').nobs == (d.firm == 16).sum()
    with pytest.raises(nbreg.NbregError, match="in quotes"):
        nbreg.lm("y ~ x", table, subset=f"id == {10**17 + 16}")
    rounded = nbreg.lm("y ~ x | id", d.assign(id=1e16 + d.firm))
    assert "too long for floating point" in " ".join(rounded.notes)


def test_numpy_strings_are_text():
    words = d.g.to_numpy(object).astype(np.dtypes.StringDType())
    assert_same_fit(nbreg.lm("y ~ g", {"y": d.y.to_numpy(), "g": words}), nbreg.lm("y ~ g", d))


@pytest.mark.parametrize("library", [pl.DataFrame, pa.table])
def test_a_fit_does_not_share_memory_with_a_zero_copy_table(library):
    x = d.x.to_numpy().copy()
    fit = nbreg.lm("y ~ x", library({"y": d.y.to_numpy(), "x": x}))
    x[:] = 0
    np.testing.assert_array_equal(fit.X["x"], d.x)
    assert_same_fit(fit.update(), nbreg.lm("y ~ x", d))


def test_a_pickle_holds_only_the_columns_used():
    table = d.assign(remark=pd.Series(["private"] * len(d), dtype=object))
    fit = nbreg.lm("y ~ x + g", table, weights="w", subset="u > -1", vcov="~firm")
    fit.update(". ~ . + I(remark == g)")  # reading a column must not make it the first fit's
    pickled = pickle.dumps(fit)
    assert b"private" not in pickled
    again = pickle.loads(pickled)
    np.testing.assert_array_equal(again.update().se, fit.se)
    np.testing.assert_array_equal(again.predict(d), fit.predict(d))
    with pytest.raises(nbreg.NbregError, match="pickled"):
        again.update(". ~ . + z")


STATA = through(
    CLEAN.assign(abroad=pd.Categorical.from_codes(1 * d.flag, ["Home", "Abroad"])).to_stata,
    pd.read_stata,
)


def test_an_ordered_categorical_enters_as_dummies_and_keeps_its_order():
    assert list(nbreg.lm("y ~ abroad", STATA).coef.index) == ["(Intercept)", "abroadAbroad"]
    for term in ("abroad", "factor(abroad)", 'I(abroad > "Home")'):
        fit = nbreg.lm(f"y ~ {term}", STATA)
        assert_same_fit(fit, nbreg.lm("y ~ flag", d))
        assert fit.predict({"abroad": ["Abroad"]})[0] == pytest.approx(d.y[d.flag].mean())
    assert "ordered(abroad).L" in nbreg.lm("y ~ ordered(abroad)", STATA).coef
    assert nbreg.lm('y ~ relevel(abroad, "Abroad")', STATA).coef.index[1].endswith("Home")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"subset": "abroad != 1"}, ['"Home" and "Abroad"', "convert_categoricals=False"]),
        ({"subset": "abroad %in% c(0, 1)"}, ['"Home" and "Abroad"']),
        ({"subset": 'g == "nort"'}, ['no level "nort"', '"north"']),
        ({"formula": 'y ~ I(abroad == "home")'}, ['no level "home"', '"Home"']),
        ({"formula": "abroad ~ x"}, ["convert_categoricals=False"]),
        ({"formula": "y ~ log(abroad)"}, ["convert_categoricals=False"]),
    ],
)
def test_labels_are_not_taken_for_their_codes(options, words):
    with pytest.raises(nbreg.NbregError) as caught:
        nbreg.lm(**{"formula": "y ~ x", "data": STATA} | options)
    assert [word for word in words if word not in str(caught.value)] == []


def test_new_data_need_not_hold_the_level_that_a_term_names():
    fit = nbreg.lm('y ~ I(g == "north")', d)
    assert fit.predict({"g": ["East"]})[0] == pytest.approx(d.y[d.g != "north"].mean())


def test_a_categorical_of_numbers_gives_those_numbers():
    plain = d.assign(a=3 * d["count"] ** 2, b=10 * d.region + 5)
    labelled = plain.astype({"a": "category", "b": "category"})
    for formula in ("a ~ as.numeric(b)", "a ~ log(b)", "a ~ I(b > 10)"):
        fit, clean = nbreg.lm(formula, labelled), nbreg.lm(formula, plain)
        assert_same_fit(fit, clean)
        np.testing.assert_allclose(fit.predict({"b": [15, 99]}), clean.predict({"b": [15, 99]}))
    assert_same_fit(nbreg.lm("a ~ b", labelled), nbreg.lm("a ~ factor(b)", plain))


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
    listed = nbreg.datasets()
    assert len(listed) > 100
    for name in listed.index[listed["rows"] < 5000]:
        table = nbreg.dataset(name)
        assert len(table) > 0
        assert table.attrs["labels"].keys() <= set(table.columns)


def test_the_catalogue_displays_every_set():
    listed = nbreg.datasets()
    for shown in (repr(listed), listed._repr_html_()):
        assert [name for name in listed.index if name not in shown] == []


def test_bundled_sets_have_the_names_and_levels_of_r():
    assert nbreg.dataset("k401k").equals(nbreg.dataset("401k"))
    assert nbreg.dataset("mtcars").loc["Valiant", "mpg"] == 18.1
    assert nbreg.lm("Sepal.Length ~ Species", nbreg.dataset("iris")).coef.iloc[0] == pytest.approx(
        5.006
    )
    happiness = nbreg.dataset("happiness")
    assert list(happiness.happy.cat.categories) == ["very happy", "pretty happy", "not too happy"]
    as_saved = pd.read_csv(catalogue()["happiness"].path)
    assert happiness.isna().sum().equals(as_saved.isna().sum())


def test_row_numbers_from_outside_may_repeat_but_codes_may_not(session, wage1):
    rows = np.random.default_rng(0).integers(0, 526, 526)
    session.names.update(d=wage1, rows=rows + 1)
    resampled = session.line("wage ~ educ, data = d, subset = rows")
    np.testing.assert_allclose(resampled.se, nbreg.lm("wage ~ educ", wage1.iloc[rows]).se)
    for codes in ("exper", "d$female + 1"):
        with pytest.raises(nbreg.NbregError, match="must be a condition"):
            session.line(f"wage ~ educ, data = d, subset = {codes}")
