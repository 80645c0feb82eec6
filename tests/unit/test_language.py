"""Whatever is typed gives a fit or a clear error, quickly."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from answers import d
from hypothesis import given, settings
from hypothesis import strategies as st

import nbreg
from nbreg.language.parser import parse
from nbreg.runtime.library import LIBRARY

ATOMS = [
    "x",
    "z",
    "g",
    "xm",
    "flag",
    "count",
    "`my var`",
    "größe",
    "0",
    "1",
    "2",
    "0.5",
    "1e308",
    "TRUE",
    "NA",
    "Inf",
    "'a'",
    ".",
    "NULL",
]
OPERATORS = ["+", "-", "*", "/", ":", "^", "%in%", "%%", "%/%", "<", "==", "&", "|", "~"]
KEYWORDS = [
    "",
    "",
    "",
    "degree = ",
    "df = ",
    "knots = ",
    "levels = ",
    "labels = ",
    "by = ",
    "time = ",
    "na.rm = ",
    "ref = ",
]


def expressions(functions, atoms=ATOMS):
    def grow(inner):
        arguments = st.lists(
            st.builds("{}{}".format, st.sampled_from(KEYWORDS), inner), max_size=3
        ).map(", ".join)
        return st.one_of(
            st.builds("{} {} {}".format, inner, st.sampled_from(OPERATORS), inner),
            st.builds("{}({})".format, st.sampled_from(functions), arguments),
            st.builds("{}({})".format, st.sampled_from([*functions, "-", "!", ""]), inner),
        )

    return st.recursive(st.sampled_from(atoms), grow, max_leaves=6)


EXPRESSIONS = expressions(LIBRARY.names())


def fit_or_error(formula, **options):
    try:
        fit = nbreg.lm(formula, d, **options)
    except nbreg.NbregError as error:
        assert error.message.strip()
    else:
        assert "Coefficients" in str(fit.summary())
        assert fit._repr_html_().startswith("<div")


@given(st.text() | st.text("xyzg~+-*/:^()[]$,.=!<>|&%'\"` 01\n#"))
@settings(max_examples=400)
def test_any_text_gives_a_fit_or_an_error(text):
    fit_or_error(text)
    fit_or_error(f"y ~ {text}")


@given(
    EXPRESSIONS,
    st.sampled_from(
        [
            "y ~ {}",
            "y ~ I({})",
            "{} ~ x",
            "y ~ x | {}",
            "y ~ x | p ~ {}",
            "weights",
            "subset",
            "vcov",
        ]
    ),
)
@settings(max_examples=1500)
def test_any_expression_gives_a_fit_or_an_error(text, place):
    if "{}" in place:
        fit_or_error(place.format(text))
    else:
        fit_or_error("y ~ x", **{place: "~" * (place == "vcov") + text})


@given(EXPRESSIONS)
@settings(max_examples=400)
def test_printing_and_reparsing_gives_the_same_tree(text):
    try:
        tree = parse(text)
    except nbreg.NbregError:
        return
    assert parse(tree.text) == tree


@given(st.text(min_size=1).filter(lambda name: name != "." and name.strip()))
def test_any_column_name_can_be_written(name):
    from nbreg.language.syntax import Name

    assert parse(Name(name).text) == Name(name)


TERMS = [
    "x",
    "g",
    "poly(z, 2)",
    "ns(x, 3)",
    "bs(u, df = 4)",
    "scale(u)",
    "cut(x, 3)",
    "I(z - mean(z))",
    "ordered(k)",
    "factor(count > 2)",
    "xm",
    "relevel(factor(k), 'c')",
    "interaction(g, h)",
    "x:h",
    "offset(w)",
    "as.numeric(factor(k))",
    "I(u > median(u))",
]


@given(
    st.sets(st.sampled_from(TERMS), min_size=1, max_size=4),
    st.sets(st.integers(0, 100), min_size=1, max_size=6),
    st.sampled_from(["", " | year"]),
)
def test_predicting_training_rows_gives_their_fitted_values(terms, rows, effects):
    fit = nbreg.lm(f"y ~ {' + '.join(sorted(terms))}{effects}", d)
    expected = fit.fitted.iloc[sorted(rows)]
    np.testing.assert_allclose(fit.predict(d.loc[expected.index]), expected, rtol=1e-8)


@pytest.mark.parametrize(
    "formula",
    [
        f"y ~ ({' + '.join(f'x{at}' for at in range(40))})^40",
        "y ~ poly(x0, 1e9)",
        "y ~ I(x0 %in% 1:1e12)",
        "y ~ " + "(" * 10_000 + "x0" + ")" * 10_000,
        "y ~ I(" + "-" * 10_000 + "x0)",
        "y ~ factor(a):factor(b)",
        "y ~ interaction(a, b)",
        "y ~ " + "x0 + " * 20_000 + "x1",
        "y ~ ns(x0, 1e9)",
        "y ~ cut(x0, 1e9)",
    ],
    ids=lambda formula: formula[:25],
)
def test_input_past_a_limit_is_refused_before_memory_is_taken(formula):
    random = np.random.default_rng(0)
    data = pd.DataFrame(
        random.normal(size=(3000, 41)), columns=["y", *(f"x{at}" for at in range(40))]
    )
    data = data.assign(a=range(3000), b=range(3000))
    tracemalloc.start()
    with pytest.raises(nbreg.NbregError, match=r"limit|whole number from"):
        nbreg.lm(formula, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6


@pytest.mark.parametrize(
    "formula",
    ["y ~ I(x.__class__(x))", "y ~ __import__('os')", "y ~ np.load('f')", "y ~ eval('1')"],
)
def test_no_python_object_can_be_called(formula):
    with pytest.raises(nbreg.NbregError):
        nbreg.lm(formula, d)


def test_a_mistake_has_a_caret_and_a_suggestion(wage1):
    with pytest.raises(nbreg.NbregError) as caught:
        nbreg.lm("wage ~ eduk + exper", wage1)
    assert str(caught.value).splitlines() == [
        "There is no column `eduk`. Did you mean `educ`?",
        "  wage ~ eduk + exper",
        "         ^^^^",
    ]


def test_a_bare_power_keeps_its_meaning_and_gets_a_note():
    fit = nbreg.lm("y ~ x + x^2", d)
    assert list(fit.coef.index) == ["(Intercept)", "x"]
    assert "I(x^2)" in fit.notes[0]
