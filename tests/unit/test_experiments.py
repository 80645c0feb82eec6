"""`experiment`: scripts, sliders, edits and mistakes."""

import numpy as np
import pandas as pd
import pytest
from answers import d

import nbreg

SCRIPT = """\
rho <- slider(0.5, -0.9, 0.9, label = "Correlation of x and z")
n <- slider(200, 20, 1000, step = 10)
x <- rnorm(n)
z <- rho * x + sqrt(1 - rho^2) * rnorm(n)
y <- 1 + 2 * x + z + rnorm(n)
short <- lm(y ~ x)
long <- lm(y ~ x + z, vcov = "HC1")
truth(x = 2)
"""
SIMPLE = "x <- rnorm(30)\ny <- x + rnorm(30)\nm <- lm(y ~ x)\ntruth(x = 1)\n"


def cards(widget):
    return {card["name"]: card for card in widget.view["cards"]}


def first_sample(widget, model="long"):
    fit = widget.fits[model]
    return fit.X.assign(y=fit.y)


def test_results_summarise_the_estimates_of_each_model():
    trial = nbreg.experiment(SCRIPT)
    results = trial.results
    assert list(results) == ["mean", "bias", "sd", "mean_se", "coverage", "rejects"]
    assert results["mean"].tolist() == pytest.approx(trial.estimates.mean().tolist())
    assert results["sd"].tolist() == pytest.approx(trial.estimates.std().tolist())
    assert results["bias"].to_dict() == pytest.approx({"short": 0.5, "long": 0}, abs=0.01)
    assert results["coverage"].tolist() == pytest.approx([0, 0.95], abs=0.015)
    assert [card["verdict"] for card in cards(trial).values()] == [
        "Biased upward; undercovers",
        "On target; covers well",
    ]


def test_a_slider_reshapes_the_same_draws_and_more_rows_keep_the_first():
    trial = nbreg.experiment(SCRIPT, reps=60)
    before = first_sample(trial)
    trial.rho = 0
    after = first_sample(trial)
    np.testing.assert_allclose(before.z, 0.5 * after.x + 0.75**0.5 * after.z)
    trial.n = 300
    pd.testing.assert_frame_equal(first_sample(trial)[:200], after)
    assert trial.results.equals(nbreg.experiment(SCRIPT, reps=60, rho=0, n=300).results)
    trial.reps = 130
    assert trial.estimates[:60].equals(nbreg.experiment(SCRIPT, reps=60, rho=0, n=300).estimates)
    trial.seed = 1
    assert first_sample(trial).x.iloc[0] != after.x.iloc[0]


def test_the_plots_show_the_estimates_on_axes_that_hold_still():
    trial = nbreg.experiment(SCRIPT, reps=400)
    sample, histograms, intervals = trial.controller.scenes()
    slopes = {
        mark.name: np.polyfit(mark.x, mark.y, 1)[0] for mark in sample.marks if mark.kind == "line"
    }
    assert slopes == pytest.approx(trial.estimates.iloc[0].to_dict())
    short = histograms.marks[0]
    assert short.x @ short.y2 / 200 == pytest.approx(trial.estimates["short"].mean(), abs=0.01)
    misses = intervals.marks[1]
    assert (misses.y + misses.y2) / 2 == pytest.approx(trial.estimates["short"][:100])
    trial.rho = 0.1
    assert trial.controller.scenes()[1].x == histograms.x


@pytest.mark.parametrize(
    ("name", "moved"),
    [("sampling_variation", {"n": 20}), ("multicollinearity", {"rho": 0.98}), ("power", {"n": 20})],
)
def test_a_histogram_holds_its_tails(name, moved):
    histograms = nbreg.experiment(name, **moved).controller.scenes()[1]
    for bars in histograms.marks[:-1]:
        assert bars.y2.sum() / 2 == pytest.approx(100)
    assert histograms.caption == "Dashed: the truth."


def test_wild_values_are_counted_and_do_not_squeeze_the_rest():
    trial = nbreg.experiment("x <- rnorm(30); y <- x + rt(30, 1); m <- lm(y ~ x); truth(x = 1)")
    histograms = trial.controller.scenes()[1]
    beyond = (~trial.estimates["m"].between(histograms.x.low, histograms.x.high)).sum()
    assert histograms.caption == f"Dashed: the truth. {beyond} wild values beyond the axis."
    assert histograms.marks[0].y2.max() < 40


def test_term_chooses_among_the_truths():
    trial = nbreg.experiment(SCRIPT.replace("x = 2", 'x = 2, z = 1, "(Intercept)" = 1'), reps=200)
    trial.term = "z"
    assert trial.results["mean"].to_dict() == pytest.approx({"long": 1}, abs=0.03)
    assert "`short`" in trial.view["notes"][0]
    trial.term = "(Intercept)"
    assert trial.results["mean"].tolist() == pytest.approx([1, 1], abs=0.03)
    trial.term = "w"
    assert 'Choose one of "x", "z"' in trial.error


def test_an_edit_adds_and_removes_sliders_and_keeps_the_others_in_place():
    trial = nbreg.experiment(SCRIPT, reps=100, rho=0.2, along="n", intervals="long")
    edited = SCRIPT.replace(
        "n <- slider(200, 20, 1000, step = 10)", "n <- 50\nb <- slider(3, 0, 5)"
    )
    trial.script = edited.replace("+ z +", "+ b * z +").replace("long <-", "full <-")
    assert (trial.error, trial.rho, trial.b, trial.along) == ("", 0.2, 3, "")
    assert [slider["name"] for slider in trial.view["controls"]] == ["rho", "b"]
    trial.b = 5
    assert trial.results["bias"].to_dict() == pytest.approx({"short": 1, "full": 0}, abs=0.2)
    trial.script = trial.script.replace("slider(3,", "slider(1,")
    assert trial.b == 1


def test_a_mistaken_edit_keeps_the_text_the_results_and_the_sliders():
    trial = nbreg.experiment(SCRIPT, reps=50, n=100)
    results = trial.results
    for mistaken, line in [
        (SCRIPT.replace("2 * x", "2 * xx"), 5),
        (SCRIPT.replace("lm(y ~ x)", "lm(y ~ x))"), 6),
        (SCRIPT.replace("n <- slider", "m <- slider"), 3),
    ]:
        trial.script = mistaken
        assert (trial.script, trial.view["stale"]) == (mistaken, True)
        assert trial.view["mistakeLine"] == line
        assert {each["name"] for each in trial.view["controls"]} <= set(trial.view["inputs"])
        assert trial.results.equals(results)
    assert trial.sweep("n").loc[1000, "sd"].max() < results["sd"].min()
    trial.script = SCRIPT
    assert (trial.error, trial.n) == ("", 100)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (SIMPLE.replace("truth(x = 1)", ""), "no true value"),
        (SIMPLE.replace("m <- ", ""), "names no model"),
        (SIMPLE.replace("rnorm(30)", "sin(1:30)"), "nothing at random"),
        (SIMPLE.replace("x = 1", "X = 1"), "Did you mean `x`"),
        (SIMPLE.replace("x = 1", "1"), "Name the term"),
        (SIMPLE.replace("x = 1", "x = mean(x)"), "changes from sample to sample"),
        (SIMPLE.replace("rnorm(30)", "rnorm(1e9)"), "the limit is 100,000"),
        (SIMPLE.replace("rnorm(30)", "rt(30)"), "needs its argument `df`"),
        (SIMPLE + "k <- choice(x)", "a number in place of `x`"),
        (SIMPLE + "k <- choice(1, 2, value = y)", "a number in place of `y`"),
        ("%%lm data = d\n" + SIMPLE, "without the magic"),
        (SIMPLE + "k <- slider(0, 1, 0.5)", "starting value, then its least"),
        (SIMPLE + "k <- slider(0, 0, 1, step = 0)", "2 to 1,001 positions"),
        (SIMPLE + "k <- slider(0, 0, x)", "a number in place of `x`"),
        (SIMPLE + "k <- slider(0, 0, 1)\nk <- slider(0, 0, 1)", "two sliders"),
        (SIMPLE + "simulate()", "its own cell"),
        ("omitted_variables", "Did you mean `omitted_variable`"),
        (3, "not an int"),
    ],
)
def test_a_mistake_names_its_cause(script, message):
    with pytest.raises(nbreg.NbregError, match=message):
        nbreg.experiment(script, reps=20)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"roh": 0.1}, "no option `roh`"),
        ({"rho": "big"}, "must be a number"),
        ({"rho": 2}, "outside its slider's range"),
        ({"reps": 1}, "from 2 to 1,000,000"),
        ({"seed": -1}, "`seed` is -1"),
        ({"along": "x"}, 'Choose one of "rho", "n"'),
    ],
)
def test_a_mistaken_option_names_its_cause(options, message):
    with pytest.raises(nbreg.NbregError, match=message):
        nbreg.experiment(SCRIPT, **options)


@pytest.mark.parametrize(
    ("declared", "step"),
    [("0.5, -0.9, 0.9", 0.05), ("200, 20, 1000", 20), ("5, 1, 20", 1), ("0.33, 0, 1", 0.01)],
)
def test_the_default_step_is_round_and_reaches_the_start(declared, step):
    trial = nbreg.experiment(f"k <- slider({declared})\n{SIMPLE}", reps=2)
    assert trial.view["controls"][0]["step"] == step


def test_samples_without_an_estimate_are_counted():
    script = "d <- rbinom(10, 1, 0.1)\ny <- d + rnorm(10)\nm <- lm(y ~ d)\ntruth(d = 1)"
    trial = nbreg.experiment(script, reps=400)
    failures = trial.estimates["m"].isna().sum()
    assert failures / 400 == pytest.approx(0.9**10, abs=0.06)
    assert cards(trial)["m"]["failures"] == (
        f"No estimate in {failures} of 400 samples. `d` is constant, or collinear with other terms."
    )
    assert f"no estimate in {failures} of 400" in repr(trial)
    assert trial.results.loc["m", "coverage"] == pytest.approx(0.95, abs=0.04)


def test_a_pasted_seed_and_lines_that_only_show_change_nothing():
    pasted = f"set.seed(1)\n{SIMPLE}summary(m)\nb <- coef(m)\nprint(b)"
    trial = nbreg.experiment(pasted, reps=50)
    assert trial.results.equals(nbreg.experiment(SIMPLE, reps=50).results)
    assert trial.controller.state.run.looped == 0


def test_the_code_and_the_saved_choices_rebuild_an_edited_experiment():
    trial = nbreg.experiment("power", reps=40, n=60)
    assert trial.code == 'nbreg.experiment("power", reps=40, n=60)'
    trial.script += 'lambda <- slider(1, 0, 2)  # a "quoted" remark\n'
    setattr(trial, "lambda", 2)
    again = eval(trial.code)
    assert (again.script, getattr(again, "lambda")) == (trial.script, 2)
    assert again.results.equals(trial.results)
    fresh = nbreg.experiment("power", reps=10).controller
    with fresh.changing():
        fresh.restore(trial.controller.choices())
    assert fresh.inputs == trial.controller.inputs


def test_the_magic_sees_the_notebook_as_it_was_and_leaves_it_alone(session):
    session.names.update(size=25, x="mine")
    cell = "k <- slider(1, 0, 2)\n" + SIMPLE.replace("30", "size")
    trial = session.shell.run_cell_magic("experiment", "reps = 20, k = 2", cell)
    session.names["size"] = 99
    trial.k = 0
    assert (trial.fits["m"].nobs, trial.reps, session.names["x"]) == (25, 20, "mine")
    assert trial.controller.magic() == f"%%experiment reps = 20, k = 0\n{cell.rstrip()}"


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x + z", {}),
        ("log(z) ~ poly(x, 2) + g", {"vcov": "HC1", "subset": "x > -1"}),
        ("y ~ xm + z", {"weights": "w"}),
        ("y ~ x | firm", {"vcov": "~firm"}),
        ("y ~ 0 + x + z", {}),
    ],
)
def test_a_fit_gives_a_script_with_its_own_design_and_coefficients(formula, options):
    fit = nbreg.lm(formula, d, **options)
    trial = nbreg.experiment(fit, reps=1000)
    term = trial.view["term"]
    classical = trial.results.loc["classical"]
    se = fit.update(vcov="iid").se[term]
    np.testing.assert_allclose(trial.fits["classical"].X, fit.X)
    assert classical["mean"] == pytest.approx(fit.coef[term], abs=0.12 * se)
    assert classical["sd"] == pytest.approx(se, rel=0.07)
    assert classical["coverage"] == pytest.approx(0.95, abs=0.022)
    assert trial.controller.state.run.looped == 0
    trial.power = 4
    coverage = trial.results["coverage"]
    assert coverage["classical"] < 0.9 < coverage["robust"]


def test_a_fit_of_another_kind_is_refused():
    with pytest.raises(nbreg.NbregError, match="for least squares"):
        nbreg.experiment(nbreg.lm("y ~ 1 | x ~ z", d))
