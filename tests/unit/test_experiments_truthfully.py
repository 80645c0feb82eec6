"""An experiment draws, judges and keeps only what it has grounds for."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import nbreg

DATA = "x <- rnorm(200)\nz <- 5 + rnorm(200)\ny <- 1 + x + rnorm(200)\n"
WHOLE_TRUTH = 'truth(x = 1, "(Intercept)" = 1)\n'
HECKMAN = """\
x <- rnorm(300); z <- rnorm(300); u <- rnorm(300)
works <- x + z + u > 0
y <- 1 + x + 0.8 * u + 0.6 * rnorm(300)
first <- glm(works ~ x + z, family = binomial("probit"))
mills <- dnorm(predict(first)) / pnorm(predict(first))
heckit <- lm(y ~ x + mills, subset = works)
truth(x = 1)
"""


def sample(trial):
    return trial.controller.scenes()[0]


def curves(trial):
    return {mark.name: mark for mark in sample(trial).marks if mark.kind == "line"}


def lines(trial):
    """Each one's intercept and slope."""
    return {name: np.polyfit(mark.x, mark.y, 1)[::-1] for name, mark in curves(trial).items()}


def card(widget, name):
    return next(card for card in widget.view["cards"] if card["name"] == name)


def test_the_true_line_is_the_same_in_every_sample():
    for seed in range(3):
        trial = nbreg.experiment("sampling_variation", reps=2, n=10, seed=seed)
        assert lines(trial)["true"] == approx([1, 2])


@pytest.mark.parametrize("order", [1, -1])
def test_a_model_of_other_rows_has_its_own_line(order):
    models = ["cut <- lm(y ~ x, subset = y > 2)\n", "whole <- lm(y ~ x)\n"][::order]
    trial = nbreg.experiment(DATA + "".join(models) + WHOLE_TRUTH, reps=2)
    assert lines(trial)["true"] == approx([1, 1])
    for name, fit in trial.fits.items():
        assert lines(trial)[name] == approx(np.polyfit(fit.X["x"], fit.y, 1)[::-1])
        assert curves(trial)[name].x[[0, -1]] == approx([fit.X["x"].min(), fit.X["x"].max()])
    assert len(sample(trial).marks[0].x) > 190


def test_the_true_line_is_drawn_only_where_it_is_known():
    unstated = nbreg.experiment(DATA + "m <- lm(y ~ x)\ntruth(x = 1)", reps=2)
    assert list(curves(unstated)) == ["m"]
    assert "needs a true intercept" in sample(unstated).caption

    script = DATA + "y <- y + 3 * z\nm <- lm(y ~ x + z)\n" + WHOLE_TRUTH
    assert list(curves(nbreg.experiment(script, reps=2))) == ["m"]
    stated = nbreg.experiment(script + "truth(z = 3)", reps=2)
    assert lines(stated)["true"] == approx([1 + 3 * stated.fits["m"].X["z"].mean(), 1])


def test_each_curve_has_its_own_link_and_scale():
    data = "x <- rnorm(200)\ny <- rbinom(200, 1, pnorm(1 + x))\n"
    probit = 'probit <- glm(y ~ x, family = binomial("probit"))\n'
    true = curves(nbreg.experiment(data + probit + WHOLE_TRUTH, reps=2))["true"]
    assert true.y == approx(stats.norm.cdf(1 + true.x))

    others = "linear <- lm(y ~ x)\nlogged <- lm(log(1 + y) ~ x)\n"
    trial = nbreg.experiment(data + probit + others + WHOLE_TRUTH, reps=2)
    drawn = curves(trial)
    assert list(drawn) == ["probit", "linear"]
    assert drawn["linear"].y == approx(np.polyval(trial.fits["linear"].coef[::-1], true.x))
    assert sample(trial).caption.endswith("Another response: logged.")


def test_a_censored_response_has_its_own_line_among_the_points():
    models = "capped <- pmin(y, 1)\nwhole <- lm(y ~ x)\ncut <- lm(capped ~ x)\n"
    trial = nbreg.experiment(DATA + models + WHOLE_TRUTH, reps=2)
    assert lines(trial)["cut"] == approx(np.polyfit(trial["x"], trial["capped"], 1)[::-1])


def test_a_fits_own_design_has_its_fit_as_the_true_line():
    fit = nbreg.lm("mpg ~ wt", nbreg.dataset("mtcars"))
    assert lines(nbreg.experiment(fit, reps=2))["true"] == approx(fit.coef.to_numpy())


def test_a_first_stage_is_no_estimator_unless_it_is_chosen():
    trial = nbreg.experiment(HECKMAN, reps=2)
    assert list(trial.results.index) == list(curves(trial)) == ["heckit"]
    assert np.diff(curves(trial)["heckit"].y, 2) == approx(0, abs=1e-9)
    assert "`estimators(heckit, first)`" in trial.view["notes"][0]
    trial.script = "estimators(heckit, first)\n" + HECKMAN
    assert (list(trial.results.index), trial.view["notes"]) == (["heckit", "first"], [])
    trial.script = HECKMAN + 'estimators("first")'
    assert list(trial.results.index) == ["first"]


@pytest.mark.parametrize(
    ("models", "estimators"),
    [
        ("m <- lm(y ~ x)\naux <- lm(resid(m)^2 ~ x)", ["m"]),
        ("m <- lm(y ~ x)\ne2 <- resid(m)^2\na <- lm(e2 ~ x)\nb <- lm(log(e2) ~ x)", ["m"]),
        ("a <- lm(y ~ x)\nb <- lm(y ~ x + z)\nbalance <- lm(z ~ x)", ["a", "b"]),
        ("seen <- pmax(y + rnorm(200), 0)\na <- lm(y ~ x)\nb <- lm(seen ~ x)", ["a", "b"]),
        ("seen <- y > 2\na <- lm(seen ~ x)\nb <- lm(y ~ x, subset = seen)", ["b"]),
        ("later <- x + y + rnorm(200)\na <- lm(y ~ x)\nb <- lm(later ~ x)", ["b"]),
        ("d <- data.frame(x, y)\na <- lm(d$y ~ x)\nb <- lm(I(2 * y) ~ x)", ["a", "b"]),
    ],
)
def test_only_models_of_the_response_are_estimators(models, estimators):
    trial = nbreg.experiment(f"{DATA}{models}\ntruth(x = 1)", reps=2)
    assert list(trial.estimates) == estimators


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("estimators(olz)", "`olz`, which is no model here. Did you mean `ols`"),
        ("estimators(lm(y ~ x))", "Give the models' names"),
        ("other <- lm(y ~ z)\nestimators(other)", "no estimator has that coefficient"),
        ('result("power")', 'Choose one of "mean"'),
    ],
)
def test_a_mistaken_choice_names_its_cause(line, message):
    with pytest.raises(nbreg.NbregError, match=message):
        nbreg.experiment(f"{DATA}ols <- lm(y ~ x)\n{WHOLE_TRUTH}{line}", reps=2)


def test_two_estimates_are_no_verdict_and_the_card_says_why():
    simulator = nbreg.simulate(weights='fgls("abs")', power=3.2)
    wls = card(simulator, "wls")
    assert (wls["standing"], wls["verdict"]) == ("unknown", "No verdict: most samples fail")
    assert wls["failures"] == (
        'No estimate in 1,998 of 2,000 samples. `fgls("abs")` finds no positive variance'
        " for some row."
    )
    assert simulator.view["reading"].endswith("WLS has too few estimates to judge.")
    assert simulator.controller.scenes()[2].marks[1].y2.max() <= 0.1  # per cent of the samples


def test_a_curve_stops_where_most_samples_fail():
    simulator = nbreg.simulate(weights='fgls("abs")', reps=200, along="power")
    scene = simulator.controller.scenes()[0]
    last = scene.marks[2].x[-1]
    for power, is_drawn in [(last, True), (round(last + 0.2, 1), False)]:
        simulator.power = power
        assert (simulator.controller.state.outcome.estimates["wls"].failures <= 100) == is_drawn
    assert "most samples give no estimate" in scene.caption


@pytest.mark.parametrize(
    ("reps", "verdicts"),
    [
        (2, ["No verdict from 2 samples"] * 2),
        (100, ["Biased upward; undercovers", "No verdict from 100 samples"]),
        (200, ["Biased upward; undercovers", "On target; covers well"]),
    ],
)
def test_praise_takes_more_samples_than_a_plain_failure(reps, verdicts):
    trial = nbreg.experiment("omitted_variable", reps=reps)
    assert [card["verdict"] for card in trial.view["cards"]] == verdicts


def test_the_simulators_sentence_claims_nothing_from_a_few_samples():
    assert "of 20 samples, too few to judge by" in nbreg.simulate(reps=20).view["reading"]


def test_a_card_gives_the_error_that_stopped_a_fit():
    script = (
        "x <- rnorm(8)\ny <- x + rlogis(8) > 0\nm <- glm(y ~ x, family = binomial)\ntruth(x = 1)"
    )
    assert "perfectly" in card(nbreg.experiment(script, reps=60), "m")["failures"]


def test_a_script_says_which_result_it_opens_on():
    trial = nbreg.experiment("power", reps=2)
    assert (trial.result, trial.code) == ("rejects", 'nbreg.experiment("power", reps=2)')
    trial.result = "coverage"
    assert eval(trial.code).result == "coverage"
    trial.script += "# edited\n"
    assert trial.result == "coverage"
    trial.script = trial.script.replace('"rejects"', '"sd"')
    assert trial.result == "sd"
    trial.script = "result <- function(word) word\n" + trial.script
    assert (trial.error, trial.result) == ("", "coverage")


def test_the_intervals_name_their_estimator():
    trial = nbreg.experiment("omitted_variable", reps=2, intervals="long")
    assert trial.controller.scenes()[-1].title == "Intervals of long"
    assert nbreg.simulate(reps=2).controller.scenes()[-1].title == "Intervals of OLS, classical SE"


PLAIN = DATA + "m <- lm(y ~ x)\n" + WHOLE_TRUTH
STEEPER = PLAIN.replace("1 + x", "1 + slope * x")


@pytest.mark.parametrize(
    ("making", "term"),
    [
        ("slope = 3", "slope * x"),
        ("%%lm\nslope <- 3", "slope * x"),
        ("%%lm\nslope <- c(a = 2, b = 3)", "slope[['b']] * x"),
        ("%%lm\nsteep <- function(v) 3 * v", "steep(x)"),
    ],
)
def test_an_edit_can_name_another_variable_of_the_notebook(session, making, term):
    trial = session.shell.run_cell_magic("experiment", "reps = 20", PLAIN)
    before = trial.estimates["m"]
    session.shell.run_cell(making).raise_error()
    trial.script = PLAIN.replace("1 + x", f"1 + {term}")
    assert trial.error == ""
    assert trial.estimates["m"].tolist() == approx((before + 2).tolist())


def test_a_failed_edit_runs_once_the_notebook_has_its_variable(session):
    trial = session.shell.run_cell_magic("experiment", "reps = 20", PLAIN)
    before = trial.estimates["m"]
    trial.script = STEEPER
    assert "Run the cell that makes it" in trial.error
    assert "1 + slope * x" in repr(trial)
    session.names.update(slope=3)
    first_line, _, kept = trial.view["unfinished"]["magic"].partition("\n")
    again = session.shell.run_cell_magic("experiment", first_line.partition(" ")[2], kept)
    assert again.estimates["m"].mean() == approx(3, abs=0.1)
    trial.controller.act("rerun")
    assert trial.error == ""
    assert trial.estimates["m"].tolist() == approx((before + 2).tolist())


def test_a_script_that_has_just_run_is_not_run_again():
    trial = nbreg.experiment(PLAIN, reps=20)
    trial.script = STEEPER
    trial.script = PLAIN + "# mended"
    run = trial.controller.state.run
    trial.controller.act("rerun")
    assert trial.controller.state.run is run


def test_only_an_edit_reads_the_notebook_again(session):
    session.names.update(shift=0, slope=3)
    script = PLAIN.replace("1 + x", "1 + x + shift * x")
    trial = session.shell.run_cell_magic("experiment", "reps = 20", script)
    before = trial.estimates["m"]
    trial.script = edited = script.replace("1 + x", "1 + slope * x")
    session.names.update(shift=10, slope=5)
    trial.reps = 30
    assert trial.estimates["m"][:20].tolist() == approx((before + 2).tolist())
    trial.script = edited + "mistake()"
    trial.script = edited
    assert trial.estimates["m"][:20].tolist() == approx((before + 4).tolist())
