"""Event studies and trends from Python: against plain dummies, plotted, stored and refused."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from r_values import printed, value_of

import nbreg
from nbreg import NbregError
from nbreg.plots.figures import scenes

EVENT = "y ~ i(year, treated, ref = 2003) + x | id + year"
STAGGERED = "y ~ sunab(start, year) + x | id + year"
TRENDS = "y ~ x | id[year] + year"


def made_up(seed=0):
    """An unbalanced, shuffled panel."""
    random = np.random.default_rng(seed)
    data = pd.DataFrame({"id": np.repeat(range(30), 8), "year": np.tile(range(2000, 2008), 30)})
    data["start"] = np.array([2003, 2005, 9999, 2005, 2004])[data.id % 5]
    data["treated"] = (data.start < 9999).astype(int)
    data["g"] = np.array(list("abc"))[data.id % 3]
    data[["x", "z"]] = random.normal(size=(240, 2))
    data["w"] = random.uniform(0.2, 2, 240)
    data["y"] = data.x + (data.year - data.start + 1).clip(0) + random.normal(size=240)
    return data.sample(frac=0.9, random_state=seed)


d = made_up()


def marks(scene, name):
    return [mark for mark in scene.marks if mark.name == name]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("absorbed", "dummies"),
    [
        ("id[year]", "factor(id) * t"),
        ("id[year, z] + year", "factor(id) * (t + z) + factor(year)"),
        ("id + g[year] + year[[z]]", "factor(id) + g:t + factor(year):z"),
    ],
)
def test_trends_are_their_dummies(seed, absorbed, dummies):
    data = made_up(seed).eval("t = year - 2000")
    fit = nbreg.lm(f"y ~ x | {absorbed}", data, weights="w", vcov="HC0")
    long = nbreg.lm(f"y ~ x + {dummies}", data, weights="w", vcov="HC0")
    assert (fit.coef["x"], fit.se["x"]) == approx((long.coef["x"], long.se["x"]))
    assert fit.augment().leverage.to_numpy() == approx(long.augment().leverage.to_numpy())
    new = data.head(9).assign(x=1, z=2)
    assert fit.predict(new).to_numpy() == approx(long.predict(new).to_numpy())


def test_a_bootstrap_estimates_the_trends_afresh():
    draws = {"vcov": "bootstrap(30, seed = 1)"}
    fit = nbreg.lm("y ~ x | g[year]", d, **draws)
    assert fit.se["x"] == approx(nbreg.lm("y ~ x + g * I(year - 2000)", d, **draws).se["x"])


@pytest.mark.parametrize("seed", range(3))
def test_averages_weigh_each_cohort_by_its_rows(seed):
    data = made_up(seed)
    options = {"weights": "w", "vcov": "~id"}
    cells = nbreg.lm("y ~ sunab(start, year, agg = 'none') | id + year", data, **options)
    sizes = data[data.year >= data.start].groupby(["year", "start"]).w.sum()
    sizes.index = [f"year::{year - start}:cohort::{start}" for year, start in sizes.index]
    for agg, name, pattern in [
        ("att", "ATT", "year"),
        ("period", "year::1", "::1:"),
        ("cohort", "cohort::2005", "::2005"),
    ]:
        fit = cells.update(f"~ sunab(start, year, agg = '{agg}')")
        shares = sizes.filter(regex=pattern).pipe(lambda each: each / each.sum())
        variance = shares @ cells.vcov.loc[shares.index, shares.index] @ shares
        assert fit.coef[name] == approx(shares @ cells.coef[shares.index])
        assert fit.se[name] == approx(np.sqrt(variance))
        assert fit.fitted.to_numpy() == approx(cells.fitted.to_numpy())
        assert nbreg.wald(fit, "::-").statistic == approx(nbreg.wald(cells, "::-").statistic)


def test_only_the_averages_are_reported():
    fit = nbreg.lm(STAGGERED, d)
    assert list(fit.coef.index) == [*(f"year::{k}" for k in range(-5, 5) if k != -1), "x"]
    assert list(fit.tidy().index) == list(fit.vcov.index) == list(fit.coef.index)
    for shown in (fit, fit.summary(), nbreg.compare(fit, fit), nbreg.equation(fit)):
        assert "cohort" not in repr(shown)
    assert "Taken as never treated: start = 9999." in fit.notes


def test_a_cohort_that_is_always_treated_is_dropped():
    fit = nbreg.lm(STAGGERED, d.assign(start=d.start.replace(2004, 2000)))
    assert fit.coef.to_dict() == approx(nbreg.lm(STAGGERED, d[d.start != 2004]).coef.to_dict())
    assert any("no row before treatment is dropped, as missing: 2000" in each for each in fit.notes)


def test_a_cohort_treated_before_the_data_begin_is_pointed_out():
    fit = nbreg.lm(STAGGERED, d, subset="year > 2003 & start != 2004")
    assert any(note.startswith("start = 2003 is none of the periods") for note in fit.notes)


def test_with_no_untreated_cohort_the_aliased_cells_are_named():
    assert "left out of the averages: `year::" in " ".join(
        nbreg.lm(STAGGERED, d[d.start < 9999]).notes
    )


@pytest.mark.parametrize("formula", [EVENT, STAGGERED, TRENDS])
def test_a_fit_is_stored_predicts_and_is_explored(formula):
    fit = nbreg.lm(formula, d, weights="w", vcov="~id", subset="year > 2000")
    opened = pickle.loads(pickle.dumps(fit))
    assert opened.se.to_dict() == approx(fit.se.to_dict())
    assert opened.predict(d.loc[fit.fitted.index[:1]]).iloc[0] == approx(fit.fitted.iloc[0])
    assert nbreg.margins(fit).loc["x", "estimate"] == approx(fit.coef["x"])
    view = nbreg.explore(d, "y ~ x", weights="w", vcov="~id", subset="year > 2000")
    view.formula = formula
    assert view.error == ""
    assert view.fit.coef.to_dict() == approx(fit.coef.to_dict())


def test_absorbing_a_column_keeps_its_event_term():
    from nbreg.design.editing import Editor

    fit = nbreg.lm("y ~ i(year, treated, ref = 2003) + x | id", d)
    edited = Editor(fit.model.spec.formula, fit.model.sample.frame).absorb("year", True)
    assert edited.formula.text == EVENT


@pytest.mark.parametrize(
    ("formula", "periods", "reference"),
    [(EVENT, range(2000, 2008), 2003), (STAGGERED, range(-5, 5), -1)],
)
def test_the_event_plot(formula, periods, reference):
    fit = nbreg.lm(formula, d, vcov="~id")
    (scene,) = scenes(fit, "event", level=0.9)
    (path,), (bars,), (rings,) = (marks(scene, n) for n in ("path", "intervals", "references"))
    tidy = fit.tidy(0.9).drop("x")
    assert path.x.tolist() == list(periods)
    assert path.y == approx(np.insert(tidy.estimate, periods.index(reference), 0))
    assert (bars.y, bars.y2) == (approx(tidy.lower.to_numpy()), approx(tidy.upper.to_numpy()))
    assert (rings.x.tolist(), rings.y.tolist()) == ([reference], [0])
    (zero,), (upright,) = marks(scene, "zero"), marks(scene, "reference")
    assert (zero.x.tolist(), zero.y.tolist()) == ([scene.x.low, scene.x.high], [0, 0])
    assert (upright.x.tolist(), upright.y.tolist()) == (
        [reference] * 2,
        [scene.y.low, scene.y.high],
    )
    assert scene.caption == (
        f"90% intervals. Standard errors: clustered by id. Estimates are relative to {reference}."
    )


@pytest.mark.parametrize("never", ["-1000", "Inf"])
def test_a_code_for_the_never_treated_is_not_drawn(never):
    since = f"ifelse(treated == 1, year - start, {never})"
    fit = nbreg.lm(f"y ~ i({since}, ref = c(-1, -5, {never})) | id + year", d)
    (scene,) = scenes(fit, "event")
    assert marks(scene, "path")[0].x.tolist() == list(range(-5, 5))
    assert marks(scene, "references")[0].x.tolist() == [-5, -1]


def test_an_aliased_period_is_drawn_at_zero_and_named():
    (scene,) = scenes(nbreg.lm("y ~ i(year, treated) | id + year", d), "event")
    assert marks(scene, "references")[0].x.tolist() == [2007]
    assert scene.caption.endswith("Aliased, so held at zero: 2007.")


def test_fits_and_cohorts_share_a_plot():
    by_cell = nbreg.lm("y ~ sunab(start, year, no_agg = TRUE) | id + year", d)
    (scene,) = scenes(by_cell, "event")
    assert sorted(mark.label for mark in marks(scene, "estimates")) == ["2003", "2004", "2005"]
    (scene,) = scenes(kind="event", A=nbreg.lm(STAGGERED, d), B=nbreg.lm(STAGGERED, d, weights="w"))
    first, second = marks(scene, "estimates")
    assert (first.label, second.label) == ("A", "B")
    assert (first.x < second.x).all()


@pytest.mark.parametrize("term", ["factor(id)", "factor(id):x", "i(id)"])
def test_the_coefficient_plot_keeps_numbered_levels_in_order(term):
    fit = nbreg.lm(f"y ~ {term}", d)
    (points,) = marks(scenes(fit, "coefficients")[0], "estimates")
    assert points.x[np.argsort(-points.y)] == approx(fit.coef.to_numpy()[1:])


def test_wald_is_the_hypothesis_that_its_patterns_spell():
    fit = nbreg.lm(EVENT, d, vcov="~id")
    spelt = nbreg.hypothesis(fit, [f"year::{year}:treated" for year in (2000, 2001, 2002)])
    for test in (nbreg.wald(fit, "200[0-2]"), nbreg.wald(fit, drop=["!year", "200[4-7]"])):
        assert (test.statistic, test.df, test.p) == (
            approx(spelt.statistic),
            (3, 29),
            approx(spelt.p),
        )


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: nbreg.lm("y ~ i(year, x, ref = 1990)", d), "`ref` is 1990, which no row has"),
        (lambda: nbreg.lm("y ~ i(g, ref = 'a')", d[d.g == "a"]), "no level but its reference"),
        (lambda: nbreg.lm("y ~ sunab(treated, year)", d), "must hold the `year` in which"),
        (lambda: nbreg.lm("y ~ sunab(start, g)", d), "`g` must hold numbers"),
        (lambda: nbreg.lm("y ~ sunab(start, year):x", d), "can't be in an interaction"),
        (lambda: nbreg.lm("y ~ x | id[g]", d), "A trend needs one column of numbers"),
        (lambda: nbreg.lm("y ~ x | id[[year]]", d), r"Write `id\[year\]`"),
        (lambda: nbreg.lm("y ~ i(g)", d).predict({"g": ["q"]}), 'the level "q"'),
        (lambda: nbreg.lm("y ~ i(g)", d, subset="g != 'b'").predict({"g": ["b"]}), "known levels"),
        (lambda: nbreg.wald(nbreg.lm(EVENT, d), "1999"), "leave no coefficient"),
        (lambda: nbreg.wald(nbreg.lm(EVENT, d), "("), "takes regular expressions"),
        (lambda: scenes(nbreg.lm(TRENDS, d), "event"), "needs a term such as"),
        (lambda: nbreg.steps(nbreg.lm("y ~ sunab(start, year)", d)), "no_agg = TRUE"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(NbregError, match=message):
        attempt()


def test_sunab_says_why_it_takes_no_matrix(session):
    session.names["d"] = d
    with pytest.raises(NbregError, match="reports averages, so it can't take a matrix"):
        session.cell("m <- feols(y ~ sunab(start, year) | id + year, d); coeftest(m, vcov(m))")


@pytest.mark.parametrize(
    "fit",
    [
        "k <- 32:1; lm(y[k] ~ x[k] | g[k])",
        'v <- "cyl"; lm(y ~ x | mtcars[[v]])',
        'size <- c("s", "m", "l"); at <- g / 2 - 1; lm(y ~ x | size[at])',
        "i <- function(x) x; lm(y ~ i(x) | g)",
        "for (k in 2) m <- lm(y ~ x + i(g, ref = c(4, 6)[k])); coef(m)[2]",
    ],
)
def test_a_scripts_subscripts_and_its_own_i_keep_their_meaning(fit):
    found = value_of(f"local({{y <- mtcars$mpg; x <- mtcars$wt; g <- mtcars$cyl; {fit}}})")
    slope = found.values[0] if fit.startswith("for") else found.coef.iloc[0]
    assert slope == approx(nbreg.lm("mpg ~ wt | cyl", nbreg.dataset("mtcars")).coef["wt"])


def test_fixests_lags_come_with_no_note_on_r():
    assert "R gives" not in printed("feols(lwage ~ l(union), wagepan, panel.id = ~nr + year)")


def test_labels_stay_text_in_a_drawn_plot():
    data = d.assign(g=d.g.map({"a": "$\\bad{$", "b": "b", "c": "c"}))
    figure = nbreg.plot(nbreg.lm("y ~ i(g, x, ref = 'b')", data), "event")
    figure.savefig(io.BytesIO(), dpi=30)
    assert len(figure.axes[0].get_xticklabels()) == 3
