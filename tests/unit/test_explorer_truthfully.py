"""The explorer says what it does, and saved work comes back as it was meant."""

import json

import numpy as np
import pandas as pd
import pytest
from answers import d

import nbreg
from nbreg.plots.figures import scenes


def act(view, name, *arguments):
    view.controller.act(name, *arguments)


def exported(view, form):
    act(view, "export", form)
    return view.view["export"][1]


def keys(scene):
    """What the legend shows for each label."""
    return {
        mark.label: (mark.kind, mark.colour, mark.dashed, tuple(mark.dashes))
        for mark in scene.marks
        if mark.label
    }


def test_a_row_has_one_number_in_every_table(wage1):
    view = nbreg.explore(wage1, "wage ~ educ", tab="data")
    view.pin()
    act(view, "toggle_row", 76)
    view.pin()
    assert view.controller.answer({"hover": 76})["details"]["label"] == "Row 77"
    for text in (repr(view), repr(view.pinned), exported(view, "latex"), exported(view, "word")):
        assert "has row 77)" in " ".join(text.split())


def test_the_magics_count_rows_from_one_and_python_by_label(session, wage1):
    session.names["w"] = wage1
    session.cell("a <- lm(wage ~ educ, w); b <- lm(wage ~ educ, w, subset = -c(1, 3))")
    assert "rows 1 and 3)" in session.line("compare(a, b)").notes[-1]
    assert "rows 0 and 2)" in nbreg.compare(session["a"], session["b"]).notes[-1]

    def first_rows(derived):
        lines = repr(derived).partition("524 × 2")[2].splitlines()
        return [line.split()[0] for line in lines[2:5]]

    assert first_rows(session.line("steps(b)")) == ["2", "4", "5"]
    assert first_rows(nbreg.steps(session["b"])) == ["1", "3", "4"]


def test_copied_tables_count_the_rows_left_out(wage1):
    data = wage1.assign(educ=wage1.educ.mask(wage1.index < 10))
    region = "!(exper >= 0 & exper <= 5 & wage >= 0 & wage <= 4)"
    view = nbreg.explore(data, "wage ~ educ + exper", subset="female == 1")
    whole = view.fit.nobs
    for row in data.index[data.female == 1][-3:]:
        act(view, "toggle_row", int(row))
    assert "subset = female == 1, 3 rows left out" in exported(view, "word")
    view.subset += f" & {region}"
    view.pin()
    words = f"{whole - view.fit.nobs} rows left out"
    assert view.view["leftOut"] == f"{words}."
    for form in ("latex", "word"):
        assert f"female == 1; {words}" in exported(view, form)
        assert "number" not in exported(view, form)


@pytest.mark.parametrize("colour", ["continent", "country", "pop"])
def test_a_group_keeps_its_colour_when_another_is_brushed_out(colour):
    view = nbreg.explore(nbreg.dataset("gapminder"), "lifeExp ~ continent", colour=colour)

    def colours(plot):
        marks = getattr(view.controller.state, plot).scene.marks
        return {row: m.colour for m in marks if m.name == "points" for row in m.rows.tolist()}

    before = colours("main")
    act(view, "brush", "main", [0, 0.2, 0, 1])
    assert view.fit.nobs == 1704 - 624
    assert colours("main") == colours("side") == {row: before[row] for row in colours("side")}


@pytest.mark.parametrize("colour", [None, "female"])
@pytest.mark.parametrize("others", [0, 1, 2, 3])
def test_no_two_lines_share_a_key(wage1, colour, others):
    fits = {f"m{at}": nbreg.lm(f"wage ~ poly(educ, {at + 1})", wage1) for at in range(others + 1)}
    (scene,) = scenes(**fits, loess=True, colour=colour)
    assert len(set(keys(scene).values())) == len(keys(scene)) >= others + 1
    lines = {mark.name: mark.colour for mark in scene.marks}
    assert lines["loess"] != lines["fit"]


def test_the_bootstrap_draws_the_clusters():
    view = nbreg.explore(d, "y ~ x", vcov="~firm")
    act(view, "choose_errors", "bootstrap(1000)")
    assert (view.vcov, view.error) == ("bootstrap(1000, cluster = ~firm)", "")
    assert view.view["clusters"] == ["firm"]
    act(view, "cluster", "g", True)
    assert "one way" in view.error
    assert not view.view["stale"]
    act(view, "cluster", "firm", False)
    assert view.vcov == "bootstrap(1000)"
    act(view, "cluster", "firm", True)
    assert (view.vcov, view.error) == ("bootstrap(1000, cluster = ~firm)", "")
    assert ("~firm", "clustered by firm") in view.view["vcovMenu"]["choices"]


@pytest.mark.parametrize(
    ("formula", "vcov", "action", "notice"),
    [
        ("y ~ x", "~firm", ("choose_errors", "HC1"), "no longer cluster by firm"),
        ("y ~ x", "~firm + g", ("choose_errors", "bootstrap(1000)"), "draws clusters one way"),
        ("y ~ x", "HC3", ("cluster", "firm", True), "take the place of robust (HC3)"),
        ("y ~ x * g", "iid", ("include", "x", False), "takes out the term `x:g`"),
        ("y ~ x * g", "iid", ("absorb", "g", True), "takes out the term `x:g`"),
        ("y ~ x * z", "iid", ("respond", "z"), "takes out the term `x:z`"),
        ("y ~ x | firm", "iid", ("interact", "x", "firm", True), "the fixed effect `firm`"),
        ("y ~ x | p ~ z1", "iid", ("interact", "x", "p", True), "the endogenous term `p`"),
        ("y ~ x | p ~ z1", "iid", ("instrument_for", "p", False), "the instrument `z1`"),
        ("y ~ x * g", "iid", ("reshape", "x", "square"), ""),
        ("y ~ x * g", "iid", ("interact", "x", "g", False), ""),
        ("y ~ x + z", "iid", ("include", "z", False), ""),
    ],
)
def test_nothing_is_dropped_without_a_word(formula, vcov, action, notice):
    view = nbreg.explore(d, formula, vcov=vcov)
    act(view, *action)
    assert notice in view.error
    assert bool(notice) == bool(view.error)
    assert not view.view["stale"]


def test_an_endogenous_variable_keeps_its_interactions():
    view = nbreg.explore(d, "y ~ x + p * h")
    act(view, "instrument_for", "p", True)
    act(view, "instrument_with", "z1", True)
    assert (view.formula, view.error) == ("y ~ x + h | p + p:h ~ z1 + z1:h", "")
    picks = view.view["picks"]
    assert (picks["endogenous"], picks["instruments"]) == (["p"], ["z1"])
    act(view, "instrument_with", "z2", True)
    act(view, "instrument_with", "z1", False)
    assert view.formula == "y ~ x + h | p + p:h ~ z2 + z2:h"
    act(view, "instrument_for", "p", False)
    assert view.formula == "y ~ x + h + p + p:h"


def test_a_mistake_in_the_lags_shows_and_can_be_cleared():
    view = nbreg.explore(d, "y ~ x", vcov="NW(4)")
    for typed in ("four", "4)", "-1", "99999"):
        view.vcov = f"NW({typed})"
        assert view.view["stale"]
        assert view.view["lags"] == typed
        assert view.view["vcovMenu"]["value"] == view.vcov
    act(view, "choose_errors", "NW(4)")
    assert (view.error, view.view["lags"]) == ("", "4")


def saved_work(data, subset="", **inputs):
    view = nbreg.explore(data, "wage ~ educ + exper", subset=subset, **inputs)
    if not subset:
        act(view, "toggle_row", 76)
    view.pin()
    return json.loads(json.dumps(view.controller.choices()))


def restored(data, choices, **options):
    view = nbreg.explore(data, "wage ~ educ", **options)
    with view.controller.changing():
        view.controller.restore(choices)
    return view


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data[data.educ > 8],
        lambda data: data[data.educ > 8].reset_index(drop=True),
        lambda data: data.sort_values("wage").reset_index(drop=True),
        lambda data: pd.concat([data[-1:], data[:-1]], ignore_index=True),
    ],
)
@pytest.mark.parametrize("subset", ["", "-77", "row_number() != 77 & wage > 0"])
def test_restoring_on_other_rows_leaves_none_out_by_number(wage1, change, subset):
    data = change(wage1)
    view = restored(data, saved_work(wage1, subset))
    assert view.formula == "wage ~ educ + exper"
    assert view.fit.nobs == view.pinned[0].nobs == len(data)
    assert "The data have changed" in view.error
    assert "77" in view.error
    assert not view.view["stale"]


def test_restoring_on_the_same_rows_leaves_them_out(wage1):
    work = saved_work(wage1)
    view = restored(wage1.drop(columns="tenure").assign(new=1).set_index(wage1.index + 5), work)
    assert (view.fit.nobs, view.pinned[0].nobs, view.error) == (525, 525, "")
    assert work["rows"]["count"] == 526
    assert [len(digest) for digest in work["rows"]["digests"].values()] == [4, 4, 4]
    assert "rows" not in saved_work(wage1, "educ > 8")


def test_the_rows_that_the_cell_itself_leaves_out_stay_out(wage1):
    view = nbreg.explore(wage1, "wage ~ educ", subset="!(row_number() %in% c(5))")
    act(view, "toggle_row", 76)
    view = restored(wage1[1:], view.controller.choices(), subset="!(row_number() %in% c(5))")
    assert view.subset == "!(row_number() %in% c(5))"


def test_work_of_0_2_0_still_restores(wage1):
    subset = "!(row_number() %in% c(77))"
    work = {
        "formula": "wage ~ educ + exper", "family": "", "weights": "", "subset": subset,
        "errors": "", "vcov": "HC1", "level": 0.95, "focus": "exper", "colour": "",
        "band": "confidence", "loess": True, "sizes": False, "added_variable": False,
        "panel": "qq", "residual_x": "", "weighted": True, "pins": ["wage ~ educ"],
        "tab": "results",
    }  # fmt: skip
    view = restored(wage1, work)
    assert {name: view.view["inputs"][name] for name in work} == work
    assert view.fit.nobs == 525
    assert "no record of them" in view.error


def test_a_pin_whose_column_is_gone_blocks_nothing(wage1):
    work = saved_work(wage1, pins=["wage ~ tenure", "wage ~ educ"])
    view = restored(wage1.drop(columns="tenure"), work)
    assert (view.fit.formula, view.fit.nobs, len(view.pinned)) == ("wage ~ educ + exper", 525, 2)
    assert "`wage ~ tenure` can't be fitted" in view.error
    view.vcov = "HC1"
    assert view.error == ""
    ((text, reason),) = view.view["pins"]["unfit"]
    assert (text, reason[:27]) == ("wage ~ tenure", "There is no column `tenure`")
    view.unpin(2)
    assert (len(view.pinned), view.view["pins"]["unfit"]) == (2, [])


def test_a_model_whose_column_is_gone_can_be_mended(wage1):
    view = restored(wage1[1:].drop(columns="exper"), saved_work(wage1, focus="exper", term="exper"))
    assert view.view["stale"]
    view.formula = "wage ~ educ"
    assert view.error.startswith("The data have changed")
    assert (view.controller.focus, view.term, view.fit.nobs) == ("educ", "", 525)


def test_the_data_view_finds_and_describes_text(wage1):
    days = pd.date_range("2020-01-01", periods=526)
    data = wage1[["wage", "educ"]].assign(
        Région=[f"r{at % 20}x" for at in range(526)], day=days.strftime("%d/%m/%Y")
    )
    view = nbreg.explore(data, "wage ~ educ", tab="data")

    def found(query):
        act(view, "browse", query, 0)
        (profile,) = view.view["data"]["profiles"]
        return profile

    assert found("REGION")["summary"].startswith("20 levels, of which the 16 commonest are drawn")
    assert found("régi")["name"] == "Région"
    assert found("day")["type"].startswith("dates stored as text")


@pytest.mark.parametrize("family", ["logit", "probit"])
def test_every_average_effect_is_shown(family):
    mroz = nbreg.dataset("mroz")
    formula = "inlf ~ educ + exper + I(exper^2) + city + factor(kidslt6 > 0)"
    view = nbreg.explore(mroz, formula, family=family, vcov="HC1", level=0.9)
    wanted = 100 * nbreg.margins(view.fit, level=0.9)
    rows = view.view["effects"]["groups"][0]["rows"]
    assert [row[3] for row in rows] == wanted.index.tolist()
    for (_, _, cells, _), line in zip(rows, wanted.itertuples(), strict=True):
        shown = [float(text) for text in [cells[0].text, *cells[3].text.split(" to ")]]
        assert shown == pytest.approx([line.estimate, line.lower, line.upper], abs=line.se / 20)
    assert "percentage points" in repr(view)
    view.family = ""
    assert view.view["effects"] is None


def test_plot_has_a_log_axis():
    data = nbreg.dataset("gapminder")
    fit = nbreg.lm("lifeExp ~ log(gdpPercap)", data)
    (scene,) = scenes(fit, x="log(gdpPercap)")
    line = next(mark for mark in scene.marks if mark.name == "fit")
    np.testing.assert_allclose(scene.cloud.x, np.log10(data.gdpPercap))
    np.testing.assert_allclose(line.y, fit.predict({"gdpPercap": 10**line.x}))
    np.testing.assert_allclose(np.diff(line.x), np.ptp(scene.cloud.x) / 59)
    assert (4, "10,000") in scene.x.ticks
    assert nbreg.plot(fit, x="log(gdpPercap)").axes[0].get_xlabel() == "gdpPercap (log scale)"
    with pytest.raises(nbreg.NbregError, match="not always positive"):
        nbreg.plot(nbreg.lm("pop ~ x", data.assign(x=data.year - 1952)), x="log(x)")


def test_the_explorer_offers_a_log_axis_and_brushes_on_it():
    r = np.random.default_rng(0)
    data = pd.DataFrame({"x": r.lognormal(3, 3, 6000).round(), "z": r.normal(size=6000)})
    data["y"] = np.log1p(data.x) + r.normal(size=6000)
    view = nbreg.explore(data, "y ~ log(x + 1) + z", focus="log(x + 1)")
    assert (view.controller.focus, view.log_axis, view.view["canLogAxis"]) == ("x", True, True)
    axis = view.controller.state.main.scene.x
    act(view, "brush", "main", [0.2, 0.5, 0, 1])
    inside = np.log10(data.x + 1).between(axis.at(0.2), axis.at(0.5))
    assert "x >= " in view.subset
    assert view.fit.nobs == (~inside).sum()
    act(view, "set", {"focus": "z"})
    assert (view.view["canLogAxis"], view.view["main"]["x"]["label"]) == (False, "z")
