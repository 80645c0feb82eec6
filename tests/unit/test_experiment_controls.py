"""An experiment has the controls of a live cell, under any names."""

import pytest
from pytest import approx

import nbreg

BODY = "x <- rnorm(30)\ny <- {0} * x + rnorm(30)\nm <- lm(y ~ x)\ntruth(x = {0})\n"
NAMES = ["blur", "close", "error", "results", "layout", "self", "`_a`", "`a b`", "lambda"]
OWN = ["script", "seed", "term", "reps", "result", "along", "intervals", "weighted"]


def slope(trial):
    return trial.results.loc["m", "mean"]


def from_magic(session, cell):
    first_line, _, script = cell.partition("\n")
    magic, _, options = first_line.partition(" ")
    return session.shell.run_cell_magic(magic.lstrip("%"), options, script)


@pytest.mark.parametrize("written", NAMES + OWN)
def test_a_slider_may_have_any_name(session, written):
    name = written.strip("`")
    script = f"{written} <- slider(1, 0, 9)\n{BODY.format(written)}"
    trial = nbreg.experiment(script, reps=50)
    trial[name] = 4
    assert (trial[name], slope(trial)) == (4, approx(4, abs=0.1))

    (control,) = trial.view["controls"]
    assert control["label"] == name
    trial.conversation.receive({"id": "1", "actions": [["set", [{control["name"]: 7}]]]})
    assert (trial[name], slope(trial), trial.reps, trial.seed) == (7, approx(7, abs=0.1), 50, 0)

    restored = nbreg.experiment(script, reps=2)
    work = trial.conversation.work
    restored.conversation.receive({"id": "1", "actions": [["restore_work", [work]]]})
    for again in (restored, eval(trial.code), from_magic(session, trial.controller.magic())):
        assert again[name] == 7
        assert again.results.equals(trial.results)
    trial.close()


def test_a_control_named_like_an_option_gets_an_underscore():
    script = "seed <- slider(1, 0, 9)\nseed_ <- slider(0, 0, 9)\n" + BODY.format("(seed + seed_)")
    trial = nbreg.experiment(script, reps=50, seed=5, seed__=2, seed_=3)
    assert (trial.seed, trial["seed"], slope(trial)) == (5, 2, approx(5, abs=0.1))


INLINE = """\
x <- rnorm(slider(50, 10, 500, label = "Sample size"))
e <- choice(normal = rnorm(length(x)), fanning = x * rnorm(length(x)))
y <- x + e
if (checkbox(label = "Doubled")) y <- y + x
m <- lm(y ~ x, vcov = choice("iid", "HC3"))
truth(x = 1)
"""


def test_controls_stand_wherever_a_value_can(session):
    trial = nbreg.experiment(INLINE, reps=400)
    trial["Sample size"] = 300
    trial["e"] = "fanning"
    assert len(trial["x"]) == 300
    assert list(trial["y"]) == approx(list(trial.fits["m"].y))
    assert trial.results.loc["m", "coverage"] == approx(0.74, abs=0.06)  # the SEs are √3 too small
    trial.vcov = "HC3"
    assert trial.results.loc["m", "coverage"] == approx(0.95, abs=0.03)
    trial["Doubled"] = True
    assert (slope(trial), trial.controller.state.run.looped) == (approx(2, abs=0.02), 0)
    assert from_magic(session, trial.controller.magic()).results.equals(trial.results)
    assert list(trial.sweep("Sample size").index.levels[0][[0, -1]]) == [10, 500]
    trial.along = "vcov"
    assert '"Sample size"' in trial.error
    with pytest.raises(nbreg.NbregError, match="Did you mean `x`"):
        trial["xx"]


def test_ticked_columns_are_kept_in_the_script(session):
    script = (
        "y <- mtcars$wt + rnorm(32)\nm <- lm(y ~ wt + variables(mtcars), mtcars)\ntruth(wt = 1)"
    )
    trial = nbreg.experiment(script, reps=20, variables=["hp"])
    assert list(trial.fits["m"].coef.index) == ["(Intercept)", "wt", "hp"]
    assert from_magic(session, trial.controller.magic()).results.equals(trial.results)


def test_an_edit_may_turn_a_slider_into_a_menu():
    trial = nbreg.experiment("b <- slider(1, 0, 9)\n" + BODY.format("b"), reps=20, b=4, along="b")
    trial.script = "b <- choice(1, 2)\n" + BODY.format("bb")
    assert (trial.view["controls"][0]["kind"], trial.view["inputs"]["b"]) == ("choice", "1")
    trial.script = "b <- choice(1, 2)\n" + BODY.format("b")
    trial.b = 2
    assert (trial.error, slope(trial)) == ("", approx(2, abs=0.2))


def test_a_script_cell_with_a_truth_is_kept_as_an_experiment(session):
    session.names["shift"] = 2
    cell = "%%lm\nb <- slider(1, 0, 9)\n" + BODY.format("(b + shift)")
    trial = from_magic(session, cell)
    trial.b = 3
    kept = trial.controller.rewritten(cell)
    assert kept == cell.replace("%%lm", "%%experiment b = 3").rstrip()
    assert slope(from_magic(session, kept)) == approx(5, abs=0.02)
    assert trial.controller.rewritten('%%lm\nexperiment("power")') is None
