"""The explorer's Python side, driven by the messages that the browser sends."""

import gc
import json
import tracemalloc
import weakref

import numpy as np
import pandas as pd
import pytest
from answers import d
from hypothesis import given, settings
from hypothesis import strategies as st
from ipywidgets.widgets.widget import _remove_buffers

import nbreg


def act(widget, name, *arguments):
    widget._received(widget, {"id": "1", "page": "p", "actions": [[name, list(arguments)]]}, [])


def wire_size(widget):
    """NaN in the JSON would be an error here."""
    state, _, buffers = _remove_buffers(widget.view)
    return len(json.dumps(state, allow_nan=False)) + sum(map(len, buffers))


@pytest.mark.parametrize(
    ("before", "action", "after"),
    [
        ("y ~ 1", ("include", "my var", True), "y ~ `my var`"),
        ("y ~ x", ("include", "x", False), "y ~ 1"),
        ("y ~ x * g + poly(z, 2) - 1", ("include", "x", False), "y ~ g + poly(z, 2) - 1"),
        ("y ~ (x + z + u)^2", ("include", "z", False), "y ~ (x + u)^2"),
        ("y ~ g/x", ("include", "x", False), "y ~ g"),
        ("y ~ x + offset(x) + z", ("include", "x", False), "y ~ offset(x) + z"),
        ("y ~ x - 1", ("include", "x", False), "y ~ 1 - 1"),
        ("y ~ x * g", ("reshape", "x", "square"), "y ~ (x + I(x^2)) * g"),
        ("y ~ x + g", ("reshape", "x", "square"), "y ~ x + I(x^2) + g"),
        ("y ~ (z + I(z^2)) * g", ("reshape", "z", "log"), "y ~ log(z) * g"),
        ("y ~ poly(x, 3)", ("reshape", "x", "plain"), "y ~ x"),
        (
            "y ~ g + x:g",
            ("rebase", "g", "south"),
            'y ~ relevel(factor(g), ref = "south") + x:relevel(factor(g), ref = "south")',
        ),
        ("y ~ log(z)", ("interact", "z", "h", True), "y ~ log(z) + h + log(z):h"),
        ("y ~ x * h + z", ("interact", "x", "h", False), "y ~ x + h + z"),
        ("y ~ x + z", ("respond", "z"), "z ~ x"),
        ("y ~ x", ("log_response", True), "log(y) ~ x"),
        ("y ~ x + firm", ("absorb", "firm", True), "y ~ x | firm"),
        ("y ~ x | firm | p ~ z1", ("include", "z", True), "y ~ x + z | firm | p ~ z1"),
        ("y ~ x | p ~ z1", ("instrument_with", "z2", True), "y ~ x | p ~ z1 + z2"),
        ("y ~ x | p ~ z1", ("instrument_for", "p", False), "y ~ x + p"),
    ],
)
def test_a_picker_edits_its_part_of_the_formula(before, action, after):
    widget = nbreg.explore(d, before)
    act(widget, *action)
    assert (widget.formula, widget.error) == (after, "")


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ (x + z)^2 - x:z + g %in% h - 1",
        "I(y/2) ~ 0 + ns(x, 3):g + offset(w)",
        "y ~ g/x | firm^h | p ~ z1",
    ],
)
def test_a_typed_formula_survives_the_pickers(formula):
    widget = nbreg.explore(d, typed := formula.replace(" + ", "+"))
    widget.weights, widget.loess = "w", True
    assert widget.formula == typed
    act(widget, "include", "u", True)
    act(widget, "include", "u", False)
    assert widget.formula == formula


@pytest.mark.parametrize(
    ("kind", "column", "weights", "assumes"),
    [
        ("inverse", "z", "1/z", "∝ z"),
        ("inverse", "count", "ifelse(count > 0, 1/count, 0)", "∝ count"),
        ("inverse_square", "z", "1/z^2", "∝ z²"),
        ("column", "w", "w", "∝ 1/w"),
        ("fgls_abs", "", 'fgls("abs")', "standard deviation linear"),
        ("groups", "g", "group_variance(g)", "each g"),
        ("groups", "x", "group_variance(cut(x, 4))", "each cut(x, 4)"),
    ],
)
def test_the_weight_selector(kind, column, weights, assumes):
    widget = nbreg.explore(d, "y ~ x")
    act(widget, "weigh", kind, column)
    assert (widget.weights, widget.view["weighting"]["kind"]) == (weights, kind)
    assert assumes in widget.view["weighting"]["assumes"]


NAMES = st.sampled_from(["x", "z", "g", "xm", "count", "flag", "my var", "firm", "p", "z1"])
ACTIONS = st.one_of(
    st.tuples(
        st.sampled_from(
            ["include", "include", "absorb", "instrument_for", "instrument_with", "cluster"]
        ),
        NAMES,
        st.booleans(),
    ),
    st.tuples(
        st.just("reshape"),
        NAMES,
        st.sampled_from(["plain", "log", "square", "spline", "scale", "factor"]),
    ),
    st.tuples(st.just("interact"), NAMES, NAMES, st.booleans()),
    st.tuples(
        st.just("weigh"),
        st.sampled_from(["none", "inverse", "inverse_square", "fgls_log", "fgls_abs", "groups"]),
        NAMES,
    ),
    st.tuples(st.just("respond"), NAMES),
    st.tuples(st.just("toggle_row"), st.integers(0, 119)),
    st.tuples(
        st.just("type_subset"),
        st.sampled_from(["", "flag | x > 5", "xm > 0 & u < 1", "1:60", "x >", "x > 9"]),
    ),
    st.tuples(
        st.just("set"),
        st.dictionaries(st.sampled_from(["focus", "colour", "residual_x"]), NAMES, max_size=1),
    ),
    st.tuples(
        st.just("set"),
        st.sampled_from(
            [
                {"vcov": "HC3"},
                {"vcov": "NW(2)"},
                {"panel": "leverage"},
                {"panel": "qq"},
                {"loess": True},
                {"added_variable": True},
                {"band": "prediction"},
                {"sizes": True},
                {"formula": "y ~ ("},
                {"formula": "y ~ 0"},
            ]
        ),
    ),
    st.sampled_from(
        [
            ("undo",),
            ("redo",),
            ("pin",),
            ("log_response", True),
            ("rebase", "g", "south"),
            ("brush", [1, 2, 3], [0, 0.5, 0, 0.5]),
            ("export", "r"),
        ]
    ),
)


@given(actions=st.lists(ACTIONS, min_size=3, max_size=10))
@settings(max_examples=100)
def test_after_any_changes_the_code_gives_the_fit(session, actions):
    session.names["d"] = d
    widget = nbreg.explore(d, "y ~ x + g")
    for action in actions:
        act(widget, *action)
        assert wire_size(widget)
    pd.testing.assert_frame_equal(
        session.line(widget.code.removeprefix("%lm ")).tidy(), widget.fit.tidy()
    )
    act(widget, "export", "python")
    pd.testing.assert_frame_equal(
        session.shell.ev(widget.view["export"][1]).tidy(), widget.fit.tidy()
    )
    widget.close()


def test_a_mistake_keeps_the_last_good_result():
    widget = nbreg.explore(d, "y ~ x")
    widget.formula = "y ~ cuont"
    assert "Did you mean `count`?" in widget.error
    assert (widget.view["stale"], widget.fit.formula) == (True, "y ~ x")
    widget.undo()
    assert (widget.view["stale"], widget.error, widget.formula) == (False, "", "y ~ x")


@pytest.mark.parametrize(
    "options",
    [{"formula": "y ~ nothing"}, {"focus": "z"}, {"colur": "g"}, {"level": 95}, {"level": "high"}],
)
def test_a_mistake_in_the_call_is_raised(options):
    with pytest.raises(nbreg.NbregError):
        nbreg.explore(d, **{"formula": "y ~ x"} | options)


def test_an_array_appears_as_a_placeholder():
    assert (
        nbreg.explore(d.copy()[:50], "y ~ x", weights=np.ones(50)).code
        == "%lm y ~ x, data = your_data, weights = your_weights"
    )


def test_pinned_is_a_table_and_a_sequence():
    widget = nbreg.explore(d, "y ~ x")
    widget.pin()
    widget.formula = "y ~ x + xm"
    widget.pin()
    assert [fit.formula for fit in widget.pinned] == ["y ~ x", "y ~ x + xm"]
    assert widget.pinned.to_frame().loc["N"].tolist() == ["120", "106"]
    assert "different rows" in widget._repr_mimebundle_()[0]["text/html"]


@pytest.mark.parametrize(
    "make", [lambda fit: nbreg.explore(fit), nbreg.by_hand, lambda fit: nbreg.simulate(reps=50)]
)
def test_static_display_and_closing(make, monkeypatch):
    widget = make(nbreg.lm("y ~ x", d))
    data, metadata = widget._repr_mimebundle_()
    assert (
        "application/vnd.jupyter.widget-view+json" in data,
        "<table" in data["text/html"],
        type(metadata),
    ) == (
        True,
        True,
        dict,
    )
    monkeypatch.setenv("NBREG_STATIC", "1")
    data = widget._repr_mimebundle_()[0]
    assert (sorted(data), "<img" in data["text/html"], "%lm y ~ x" in data["text/plain"]) == (
        ["text/html", "text/plain"],
        True,
        True,
    )
    frame = weakref.ref(widget.fit.model.sample.frame)
    widget.close()
    gc.collect()
    assert frame() is None


def test_the_lines_of_a_saved_simulator_give_its_fit(session):
    widget = nbreg.simulate(power=3, reps=50, seed=4)
    sample, model = repr(widget).splitlines()[:2]
    session.shell.run_cell(f"import nbreg\n{sample}\nagain = {model}").raise_error()
    assert session.names["again"].coef.tolist() == pytest.approx(widget.fit.coef.tolist())


def test_a_thousand_changes_do_not_grow_memory():
    widget = nbreg.explore(d, "y ~ x")

    def changes(steps):
        for step in steps:
            widget.subset = f"x > -{step}"
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    before, after = changes(range(300)), changes(range(300, 1300))
    tracemalloc.stop()
    assert after - before < 200_000


def test_a_million_rows_travel_as_a_density():
    x, noise = np.random.default_rng(0).normal(size=(2, 1_000_000))
    widget = nbreg.explore({"x": x, "y": x + noise}, "y ~ x")
    assert widget.fit.nobs == 1_000_000
    assert "All 1,000,000 rows are drawn as a density" in widget.view["main"]["caption"]
    assert wire_size(widget) < 300_000
    act(widget, "brush", [], [0.5, 1, 0, 1])
    assert widget.fit.X["x"].max() < (x.min() + x.max()) / 2
    assert widget.view["leftOut"] == 1_000_000 - widget.fit.nobs
