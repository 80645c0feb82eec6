"""The explorer's controller, driven by the actions that the browser sends."""

import gc
import json
import tracemalloc
import weakref
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from answers import d
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from ipywidgets.widgets.widget import _remove_buffers

import nbreg
from nbreg.widgets import wire


def act(widget, name, *arguments):
    widget.controller.act(name, *arguments)


def wire_size(widget):
    """NaN in the JSON would be an error here."""
    state, _, buffers = _remove_buffers(widget.view)
    return len(json.dumps(state, allow_nan=False)) + sum(map(len, buffers))


def shown_rows(table):
    rows = (row for group in table["groups"] for row in group["rows"])
    return {hint or label: [text for text, _ in cells] for label, _, cells, hint in rows}


def marks(widget, name, plot="main"):
    scene = getattr(widget.controller.state, plot).scene
    return [mark for mark in scene.marks if mark.name == name]


def checks(widget):
    return {check["name"]: check for check in widget.view["checks"]}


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
        ("log(w) ~ x + z", ("respond", "z"), "log(z) ~ x"),
        ("y ~ x | firm", ("respond", "firm"), "firm ~ x"),
        ("y ~ x", ("log_response", True), "log(y) ~ x"),
        ("y ~ x + firm", ("absorb", "firm", True), "y ~ x | firm"),
        ("y ~ x | firm", ("include", "firm", True), "y ~ x + firm"),
        ("y ~ x | firm | p ~ z1", ("include", "z", True), "y ~ x + z | firm | p ~ z1"),
        ("y ~ x | p ~ z1", ("instrument_with", "z2", True), "y ~ x | p ~ z1 + z2"),
        ("y ~ x | p ~ z1", ("instrument_for", "p", False), "y ~ x + p"),
        ("y ~ x | log(z) ~ z1", ("instrument_for", "z", False), "y ~ x + log(z)"),
        ("y ~ x | p ~ z1", ("include", "p", False), "y ~ x"),
    ],
)
def test_a_picker_edits_its_part_of_the_formula(before, action, after):
    widget = nbreg.explore(d, before)
    act(widget, *action)
    assert (widget.formula, widget.view["stale"]) == (after, False)


@pytest.mark.parametrize("form", ["square", "log", "spline"])
def test_shaping_and_interacting_give_one_model_in_either_order(form):
    actions = [("reshape", "z", form), ("interact", "z", "h", True)]
    formulas = []
    for order in (actions, actions[::-1]):
        widget = nbreg.explore(d, "y ~ z")
        for action in order:
            act(widget, *action)
        formulas.append(widget.fit.formula)
    assert formulas[0] == formulas[1]


def test_a_response_that_has_no_log_or_suits_no_logit_says_so():
    widget = nbreg.explore(d, "log(z) ~ x")
    act(widget, "respond", "count")
    assert (widget.formula, widget.view["stale"]) == ("count ~ x", False)
    assert "has no logarithm" in widget.error
    act(widget, "respond", "flag")
    widget.family = "logit"
    act(widget, "respond", "y")
    assert (widget.family, widget.view["familyMenu"]) == ("", None)
    assert "logit model doesn't suit `y`" in widget.error


def test_a_response_of_text_needs_two_levels():
    widget = nbreg.explore(d.assign(**{"Any kids?": np.where(d.flag, "yes", "no")}), "y ~ x")
    act(widget, "respond", "g")
    assert (widget.formula, widget.view["stale"]) == ("y ~ x", False)
    assert "start the formula with `g == " in widget.error
    act(widget, "respond", "Any kids?")
    assert widget.formula == '`Any kids?` == "yes" ~ x'
    assert widget.view["picks"]["response"] == "Any kids?"
    assert [value for value, _ in widget.view["familyMenu"]["choices"]] == ["", "logit", "probit"]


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
TOGGLES = ["include", "include", "absorb", "instrument_for", "instrument_with", "cluster"]
SETTINGS = {
    "vcov": ["HC3", "NW(2)", "iid"],
    "family": ["", "logit", "poisson"],
    "errors": ["", "ar1()", "random(firm)"],
    "panel": ["leverage", "qq", "cooks", "acf", "series", "residual_series", "pearson"],
    "loess": [True],
    "added_variable": [True],
    "band": ["prediction"],
    "sizes": [True],
    "log_axis": [True],
    "formula": ["y ~ (", "y ~ 0", "flag ~ x + g", "count ~ z"],
}
ACTIONS = st.one_of(
    st.tuples(st.sampled_from(TOGGLES), NAMES, st.booleans()),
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
    st.sampled_from([("set", {name: each}) for name in SETTINGS for each in SETTINGS[name]]),
    st.sampled_from(
        [
            ("undo",),
            ("redo",),
            ("pin",),
            ("unpin", 0),
            ("log_response", True),
            ("rebase", "g", "south"),
            ("treat_effects", "random"),
            ("treat_effects", "fixed"),
            ("brush", "main", [0, 0.5, 0, 0.5]),
            ("brush", "side", [0, 0.5, 0, 0.5]),
            ("restore_rows",),
            ("choose_errors", "bootstrap(20)"),
            ("choose_errors", "HC1"),
            ("open_model", 0),
        ]
    ),
)


def assert_controls_describe_the_fit(widget):
    view, spec = widget.view, widget.fit.model.spec
    formula, picks = spec.formula, view["picks"]

    def names(*sides):
        return {name for side in sides if side for name in side.names}

    random = spec.errors.groups if spec.errors else ()
    assert {picks["response"]} == names(formula.response)
    assert picks["logged"] == formula.response.text.startswith("log(")
    assert {name for name, _ in picks["included"]} == names(formula.regressors, formula.endogenous)
    assert set(picks["effects"]) == names(*(random or [formula.effects]))
    exogenous = names(formula.regressors)  # which endogenous terms and instruments may meet
    assert set(picks["endogenous"]) - exogenous == names(formula.endogenous) - exogenous
    assert set(picks["instruments"]) - exogenous == names(formula.instruments) - exogenous
    assert set(view["clusters"]) == names(*spec.vcov.clusters)
    assert view["vcovMenu"]["value"] == spec.vcov.text
    assert (view["weighting"]["kind"] == "none") == (spec.weights is None)
    family = view["familyMenu"]["value"] if view["familyMenu"] else ""
    assert family == (spec.family.text if spec.family else "")


def assert_the_table_shows(widget, fit):
    table = widget.view["coefficients"]["table"]
    column = 2 if table["header"].count("SE") == 2 else 0
    rows = shown_rows(table)
    for name, estimate in fit.coef.dropna().items():
        text = rows[name][column]
        assert float(text) == pytest.approx(estimate, rel=1e-2, abs=10 ** -len(text.split(".")[-1]))


def without_history(view):
    keys = view.keys() - {"canUndo", "canRedo", "error"}
    if view["stale"]:  # the results are then those of whichever good model came last
        keys = {"inputs", "stale", "pins"}
    return {key: view[key] for key in keys}


@given(actions=st.lists(ACTIONS, min_size=3, max_size=9))
@settings(max_examples=70, phases=[Phase.generate])
def test_controls_code_and_results_agree_after_any_actions_and_undo(session, actions):
    session.names["d"] = d
    widget = nbreg.explore(d, "y ~ x + g")
    for action in actions:
        before = widget.view
        act(widget, *action)
        after = widget.view
        assert wire_size(widget)
        if not after["stale"]:
            assert_controls_describe_the_fit(widget)
        if after["inputs"] != before["inputs"] and action[0] not in ("undo", "redo"):
            widget.undo()
            assert without_history(widget.view) == without_history(before)
            widget.redo()
            assert without_history(widget.view) == without_history(after)
    fit = session.line(widget.code.removeprefix("%lm "))
    pd.testing.assert_frame_equal(fit.tidy(), widget.fit.tidy())
    assert_the_table_shows(widget, fit)
    rebuilt = session.shell.ev(widget.view["call"])
    assert (rebuilt.view["call"], rebuilt.view["main"]) == (
        widget.view["call"],
        widget.view["main"],
    )
    act(widget, "export", "python")
    python = widget.view["export"][1].splitlines()[-1]
    pd.testing.assert_frame_equal(session.shell.ev(python).tidy(), fit.tidy())
    for tab in ("specifications", "data"):
        act(widget, "set", {"tab": tab})
        assert wire_size(widget)
    widget.close()
    rebuilt.close()


def test_the_magic_rebuilds_pins_and_plot_options(session):
    session.names["d"] = d
    widget = session.line("y ~ x, data = d, vcov = ~firm", "explore")
    widget.pin()
    widget.formula, widget.subset = "flag ~ x + `my var`", 'g != "south"'
    widget.family, widget.colour, widget.loess, widget.level = "probit", "my var", True, 0.9
    widget.pin()
    again = session.line(widget.controller.magic().removeprefix("%explore "), "explore")
    assert again.controller.inputs == widget.controller.inputs
    assert again.pinned.to_frame().equals(widget.pinned.to_frame())


def test_a_call_overrules_the_fit_that_was_opened():
    widget = nbreg.explore(nbreg.lm("y ~ x", d[:50], weights="w"))
    widget.weights = ""
    assert widget.view["call"] == "nbreg.explore(your_data, 'y ~ x', weights='')"


def test_a_mistake_keeps_the_last_good_result():
    widget = nbreg.explore(d, "y ~ x")
    widget.formula = "y ~ cuont"
    assert "Did you mean `count`?" in widget.error
    assert (widget.view["stale"], widget.fit.formula) == (True, "y ~ x")
    widget.undo()
    assert (widget.view["stale"], widget.error, widget.formula) == (False, "", "y ~ x")


@pytest.mark.parametrize(
    "options",
    [
        {"formula": "y ~ nothing"},
        {"focus": "z"},
        {"colur": "g"},
        {"level": 95},
        {"level": "high"},
        {"pins": ["y ~ nothing"]},
        {"pins": [3]},
        {"family": "tobit"},
    ],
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


def test_pins_say_which_rows_and_can_be_undone_and_opened(wage1):
    widget = nbreg.explore(wage1, "wage ~ educ")
    for subset in ("female == 1", "female == 0"):
        widget.subset = subset
        widget.pin()
    assert shown_rows(widget.view["pins"]["table"])["Rows"] == ["female == 1", "female == 0"]
    widget.unpin(0)
    widget.undo()
    assert [fit.nobs for fit in widget.pinned] == [252, 274]
    act(widget, "recall", 0)
    assert widget.fit.nobs == 252


def test_a_refused_pin_leaves_everything_as_it_was():
    widget = nbreg.explore(d, "y ~ x")
    widget.formula = "y ~ nothing"
    widget.pin()
    assert len(widget.pinned) == 0
    for power in range(9):
        widget.formula = f"y ~ I(x^{power + 1})"
        widget.pin()
    assert (len(widget.pinned), widget.view["stale"]) == (8, False)
    assert "Unpin one" in widget.error


def test_rows_of_weight_zero_are_marked_and_each_column_has_its_n():
    data = nbreg.dataset("poisson_noise")
    widget = nbreg.explore(data, "y ~ x")
    act(widget, "weigh", "inverse", "x")
    assert marks(widget, "weightless")[0].rows.tolist() == np.flatnonzero(data.x == 0).tolist()
    table = widget.view["coefficients"]["table"]
    assert shown_rows(table)["N"][:3] == ["100", "", "86"]
    assert "N" not in dict(table["facts"])


@pytest.fixture
def many():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 20_000))
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, len(x)), "D")
    g = rng.choice(["a", 'b "2"', "c"], len(x))
    return pd.DataFrame({"x": x, "y": x + noise, "g": g, "day": day, "flag": x > 0, "k": x // 2})


@pytest.mark.parametrize("focus", ["x", "g", "day", "flag", "factor(k)"])
def test_a_brush_on_a_density_means_the_whole_region(many, focus):
    widget = nbreg.explore(many, f"y ~ {focus}")
    scene = widget.controller.state.main.scene
    right = 0.5 if focus != "g" else scene.x.share(1.5)
    right = scene.x.share(2.5) if focus == "factor(k)" else right
    inside = scene.cloud.within(scene.x.low, scene.x.at(right), scene.y.at(0.55), scene.y.high).rows
    act(widget, "brush", "main", [0, float(right), 0.55, 1])
    left_out = np.setdiff1d(np.arange(len(many)), widget.fit.y.index)
    assert len(inside) > 500
    assert len(np.setxor1d(left_out, inside)) <= 2  # the region's ends are rounded
    assert len(widget.subset) < 150
    act(widget, "toggle_row", int(left_out[0]))
    assert (widget.subset, widget.fit.nobs) == ("", len(many))


def test_a_brush_on_dense_residuals_takes_undrawn_rows_too_or_refuses(many):
    widget = nbreg.explore(many, "y ~ x")
    resid, axis = widget.fit.resid, widget.controller.state.side.scene.y
    act(widget, "brush", "side", [0, 1, 0.5, 1])
    assert (widget.subset, widget.view["stale"]) == ("", False)
    assert "at most 4,000" in widget.error
    act(widget, "brush", "side", [0, 1, float(axis.share(1.5)), 1])
    assert widget.fit.y.index.equals(resid.index[resid < 1.5])


def test_colour_by_a_number_is_a_scale(wage1):
    widget = nbreg.explore(wage1, "wage ~ educ * exper", color="exper")
    for plot in ("main", "side"):
        steps = marks(widget, "points", plot)
        assert len({mark.colour for mark in steps}) == 5
        for mark in steps:
            values = wage1.exper.iloc[mark.rows]
            assert mark.label == f"{values.min()} to {values.max()}"
    assert len(marks(widget, "fit")) == 5


def test_the_hovered_number_picks_the_row_in_subset(wage1):
    widget = nbreg.explore(wage1.iloc[100:], "wage ~ educ")
    details = widget.controller.answer({"hover": 11})["details"]
    assert dict(details["values"])["label"] == "111"
    widget.subset = details["label"].replace("Row ", "-")
    assert set(wage1.index[100:]) - set(widget.fit.y.index) == {111}


ROWS = np.arange(60)
NOISE = np.random.default_rng(1).normal(size=60)
HOUSES = {"Order": ROWS + 1, "PID": 526301100 + 7919 * ROWS, "Area": ROWS % 17, "Price": ROWS**2}
PASSENGERS = {"PassengerId": ROWS, "Survived": ROWS % 2, "Age": np.where(ROWS % 4, NOISE, np.nan)}


@pytest.mark.parametrize(
    ("columns", "formula"),
    [
        (HOUSES, "Price ~ Area"),
        (PASSENGERS | {"Fare": NOISE}, "Fare ~ Survived"),
        ({"Unnamed: 0": ROWS // 2, "n°": ROWS[::-1], "firm_id": ROWS // 6, "a": NOISE}, "a ~ 1"),
        ({"fcode": 4100 + ROWS // 3, "paid": ROWS * 7 % 23, "hours": ROWS % 5}, "paid ~ hours"),
        ({"x": ROWS, "y": ROWS**2}, "y ~ x"),
        ({"year": ROWS + 1950, "gdp": NOISE}, "gdp ~ year"),
    ],
)
def test_it_never_opens_on_an_id(columns, formula):
    assert nbreg.explore(pd.DataFrame(columns)).formula == formula


def test_the_data_view_describes_each_variable(wage1):
    data = wage1.assign(
        sector=np.where(wage1.services, "services", "other"),
        spouse=wage1.educ.where(wage1.married == 1),
        hired=pd.Timestamp("1976-01-01") - pd.to_timedelta(wage1.tenure * 365, "D"),
        notes=[[] for _ in range(526)],
        empty=np.nan,
    )
    widget = nbreg.explore(data, "wage ~ educ", tab="data")
    found = {profile["name"]: profile for profile in widget.view["data"]["profiles"]}
    assert wire_size(widget)
    assert found["educ"]["summary"] == "mean 12.56, sd 2.77\n0 to 18, median 12"
    assert found["educ"]["relation"] == f"r = {data.wage.corr(data.educ):.2f}"
    assert found["sector"]["relation"] == f"R² = {nbreg.lm('wage ~ sector', data).r2:.2f}"
    assert found["female"]["bars"] == [1, round(252 / 274, 2)]
    assert found["female"]["means"][0] > 0.5 > found["female"]["means"][1]
    assert found["spouse"]["missing"] == "206 missing (39%)"
    assert found["hired"]["summary"].endswith("to 1976-01-01")
    act(widget, "browse", "YEARS pot", 0)
    assert [profile["name"] for profile in widget.view["data"]["profiles"]] == ["exper"]
    assert dict(widget.view["costs"]) == {"spouse": "−206 rows", "empty": "−526 rows"}
    widget.subset = "married == 1"
    assert "spouse" not in dict(widget.view["costs"])


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_no_column_breaks_the_controls():
    odd = {
        "lists": [[row] for row in ROWS],
        "infinite": np.where(ROWS % 7, ROWS, np.inf),
        "huge": NOISE * 1e200,
        "empty": np.nan,
        "free text": [f"t{row}" for row in ROWS],
        "maybe": pd.array([True, False, None] * 20),
        "day": pd.date_range("2020", periods=60, tz="Europe/Paris"),
    }
    widget = nbreg.explore(pd.DataFrame({"y": NOISE, "x": ROWS} | odd))
    start = dict(widget.controller.inputs)
    for name in odd:
        for action in [("include", name, True), ("respond", name), ("set", {"colour": name})]:
            for tab in ("data", "results"):
                act(widget, "set", start | {"tab": tab})
                act(widget, *action)
                assert wire_size(widget)
                assert widget.error or not widget.view["stale"]


def test_a_probit_is_drawn_beside_ols_over_binned_shares():
    mroz = nbreg.dataset("mroz")
    widget = nbreg.explore(mroz, "inlf ~ educ + age", family="probit")
    assert [mark.label for mark in marks(widget, "fit")] == ["OLS", "Probit"]
    assert widget.view["side"]["title"] == "Binned residuals"
    assert widget.view["coefficients"]["table"]["header"][3] == "z"
    assert "percentage points" in widget.view["reading"]
    hits = ((widget.fit.fitted > 0.5) == mroz.inlf).mean()
    assert checks(widget)["Correctly predicted"]["value"] == f"{hits:.1%}"
    assert "Breusch-Pagan" not in checks(widget)


def test_overdispersion_is_flagged_until_the_menu_allows_for_it():
    widget = nbreg.explore(nbreg.dataset("crime1"), "narr86 ~ pcnv", family="poisson")
    assert checks(widget)["Dispersion"]["alarming"]
    assert ("quasipoisson", "Quasi-Poisson") in widget.view["familyMenu"]["choices"]
    widget.family = "quasipoisson"
    assert not checks(widget)["Dispersion"]["alarming"]


def test_random_effects_stand_beside_fixed_ones_with_the_test():
    wagepan = nbreg.dataset("wagepan")
    widget = nbreg.explore(wagepan, "lwage ~ married + union + educ | nr")
    fixed, verdict = widget.fit, checks(widget)["Hausman"]
    act(widget, "treat_effects", "random")
    assert (widget.formula, widget.errors) == ("lwage ~ married + union + educ", "random(nr)")
    table = widget.view["coefficients"]["table"]
    assert table["header"][1:4] == ["Fixed", "SE", "Random"]
    assert [float(text) for text in shown_rows(table)["union"][:3:2]] == pytest.approx(
        [fixed.coef["union"], widget.fit.coef["union"]], abs=1e-4
    )
    assert nbreg.hausman(fixed, widget.fit).p == pytest.approx(
        float(verdict["value"][4:]), rel=0.01
    )
    assert checks(widget)["Hausman"] == verdict | {"alarming": True}
    assert "prefer fixed" in verdict["meaning"]
    act(widget, "treat_effects", "fixed")
    assert widget.fit.coef.equals(fixed.coef)


@pytest.mark.parametrize(
    "make", [lambda fit: nbreg.explore(fit), nbreg.by_hand, lambda fit: nbreg.simulate(reps=50)]
)
def test_static_display_and_closing(make, monkeypatch):
    widget = make(nbreg.lm("y ~ x", d))
    data, metadata = widget._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in data
    assert ("<table" in data["text/html"], type(metadata)) == (True, dict)
    monkeypatch.setenv("NBREG_STATIC", "1")
    data = widget._repr_mimebundle_()[0]
    assert sorted(data) == ["text/html", "text/plain"]
    assert "<img" in data["text/html"]
    assert "%lm y ~ x" in data["text/plain"]
    frame = weakref.ref(widget.fit.model.sample.frame)
    widget.close()
    gc.collect()
    assert frame() is None


def test_the_lines_of_a_saved_simulator_give_its_fit(session):
    widget = nbreg.simulate(power=3, reps=50, seed=4)
    sample, model = repr(widget).splitlines()[:2]
    session.shell.run_cell(f"import nbreg\n{sample}\nagain = {model}").raise_error()
    assert session.names["again"].coef.tolist() == pytest.approx(widget.fit.coef.tolist())


def test_many_changes_do_not_grow_memory():
    widget = nbreg.explore(d, "y ~ x")

    def changes(steps):
        for step in steps:
            widget.subset = f"x > -{step}"
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    sizes = [changes(range(*ends)) for ends in pairwise([0, 270, 370, 470, 570, 670])]
    tracemalloc.stop()
    # A leak shows in every stretch, and Python's own tables and free lists only in some.
    assert np.diff(sizes).min() < 50_000


def test_a_million_rows_travel_as_a_density_after_their_table():
    x, noise = np.random.default_rng(0).normal(size=(2, 1_000_000))
    widget = nbreg.explore({"x": x, "y": x + noise}, "y ~ x")
    assert widget.fit.nobs == 1_000_000
    assert "All 1,000,000 rows are drawn as a density" in widget.view["main"]["caption"]
    assert wire_size(widget) < 300_000
    sent = []
    widget.controller.tell = sent.append
    act(widget, "brush", "main", [0.5, 1, 0, 1])
    assert widget.fit.X["x"].max() < (x.min() + x.max()) / 2 + 1e-3
    assert widget.view["leftOut"] == f"{1_000_000 - widget.fit.nobs:,} rows left out."
    assert sent == [{"coefficients": widget.view["coefficients"]}]


def foreseen(widget, name, wanted):
    sent = []
    widget.conversation._send = lambda message, buffers=(): sent.append(message)
    widget.conversation.receive({"foresee": ["include", [name, wanted]]})
    return json.loads(sent[0]["foreseen"]) if sent else None


@pytest.mark.parametrize(("name", "wanted"), [("z", True), ("g", True), ("x", False), ("xm", True)])
def test_a_foreseen_tick_changes_nothing_and_shows_what_the_tick_will(name, wanted):
    widget = nbreg.explore(d, "y ~ x + u", vcov="HC1")
    before = widget.view
    guess = foreseen(widget, name, wanted)
    assert (widget.view, widget.formula, widget.view["canUndo"]) == (before, "y ~ x + u", False)
    act(widget, "include", name, wanted)
    after = json.loads(wire.encoded(widget.view, []))
    assert guess | {"canUndo": True} == after
    widget.undo()
    assert widget.formula == "y ~ x + u"


def test_a_tick_that_may_be_slow_is_not_foreseen():
    labelled = d.assign(name=[f"person {at // 2}" for at in range(len(d))])
    assert foreseen(nbreg.explore(labelled, "y ~ x"), "name", True) is None
    assert foreseen(nbreg.explore(d, "y ~ x", vcov="bootstrap(20)"), "z", True) is None
    long = pd.concat([d[["y", "x", "z"]]] * 1000, ignore_index=True)
    assert foreseen(nbreg.explore(long, "y ~ x", subset="1:50"), "z", True) is None
