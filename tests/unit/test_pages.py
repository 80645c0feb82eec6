"""What a widget's page holds: right views, none that fails, and nothing that is off screen."""

import base64
import gzip
import itertools
import json
import random

import numpy as np
import pandas as pd
import pytest

import nbreg
from nbreg.widgets import web_page
from nbreg.widgets.paging import views
from nbreg.widgets.paging.offers import offer_of
from nbreg.widgets.paging.thinning import thinned, without_failures
from nbreg.widgets.paging.views import Pager, Rates


class Held:
    """A widget's page, read as the browser reads it."""

    def __init__(self, widget, seconds=600, size=6e6, shows_script=True):
        held = web_page.as_fits(
            Pager(offer_of(widget.controller), Rates(seconds, size), shows_script)
        )
        self.text = gzip.decompress(base64.b64decode(held.packed)).decode()
        self.contents, self._arrays, *self._parts = map(json.loads, self.text.split("\n"))
        self.size = len(held.packed)
        self.grid = self.contents["fixed"]["grid"]
        self.notes = " ".join(held.notes)

    def _whole(self, part):
        if isinstance(part, list):
            return [self._whole(each) for each in part]
        if not isinstance(part, dict):
            return part
        if "$" in part:
            return base64.b64decode(self._arrays[part["$"]])
        if "#" in part:
            return self._whole(self._parts[part["#"]])
        return {key: self._whole(each) for key, each in part.items()}

    def positions(self):
        return [
            dict(zip(self.grid, each, strict=True))
            for each in itertools.product(*self.grid.values())
        ]

    def view(self, **moved):
        place = self.positions().index(self.contents["start"] | moved)
        return self._whole(self.contents["views"][self.contents["places"][place]])


def test_thinning_keeps_the_ends_and_the_opening_position():
    draw = random.Random(1)
    for _ in range(500):
        values = list(range(draw.randint(2, 200)))
        start, most = draw.choice(values), draw.randint(3, 40)
        kept = thinned(values, start, most)
        assert {values[0], start, values[-1]} <= set(kept)
        assert kept == sorted(set(kept))
        assert min(len(values), most) / 2 <= len(kept) <= most


def test_thinned_columns_can_each_be_ticked_from_any_subset():
    frame = pd.DataFrame(np.eye(6), columns=list("abcdef"))
    subsets = nbreg.live("ncol(variables(d))", d=frame).controller.sliders()["variables"]
    kept = thinned(subsets, [], 11)
    assert sorted(map("".join, kept)) == ["", "a", "ab", "abc", "ac", "b", "bc", "c"]


def test_no_combination_of_what_is_kept_fails():
    draw = random.Random(2)
    for _ in range(200):
        sizes = [draw.randint(1, 5) for _ in range(draw.randint(1, 3))]
        failed = {place: draw.random() < 0.2 for place in itertools.product(*map(range, sizes))}
        opening = draw.choice(list(failed))
        failed[opening] = False
        kept = list(itertools.product(*without_failures(failed, opening)))
        assert opening in kept
        assert not any(failed[place] for place in kept)


def test_positions_that_fail_are_left_out_and_named():
    script = 'k <- slider(2, 1, 6)\nv <- choice("a", "b")\nif (k == 4) stop("four")\ncat(v, k^2)'
    page = Held(nbreg.live(script))
    assert page.grid == {"k": [1, 2, 3, 5, 6], "v": ["a", "b"]}
    assert page.notes == "“k” leaves out 4, where the code can fail."
    assert "b 25" in page.view(k=5, v="b")["words"][0]
    assert "four" not in page.text


def test_too_many_combinations_are_thinned(monkeypatch):
    monkeypatch.setattr(views, "MOST_VIEWS", 200)
    script = (
        'a <- slider(13, 0, 100, 1, label = "First")\nb <- slider(0, 0, 50, 1)\ncat(a * 1000 + b)'
    )
    page = Held(nbreg.live(script))
    a, b = page.grid.values()
    assert 100 < len(a) * len(b) <= 200
    assert f"“First” has {len(a)} of its 101 positions and “b” has {len(b)} of its 51" in page.notes
    assert ">13050<" in page.view(b=50)["words"][0]


def test_the_last_controls_stay_put_when_there_is_no_time():
    script = "a <- slider(5, 0, 9)\nb <- checkbox(TRUE)\ncat(a, b)"
    page = Held(nbreg.live(script), seconds=1e-9)
    assert page.grid == {"a": [0, 5, 9]}
    assert "it does without “b”" in page.notes
    assert "9 TRUE" in page.view(a=9)["words"][0]


def test_a_bulky_widget_keeps_within_its_size():
    page = Held(nbreg.live("plot(rnorm(2000)^slider(1, 1, 60))"), size=100_000)
    assert 30_000 < page.size <= 100_000


def test_a_forecast_that_proves_wrong_is_given_up(monkeypatch):
    monkeypatch.setattr(web_page, "forecast", lambda *_: Rates(seconds=0, size=0))
    page = Held(nbreg.live("cat(slider(1, 1, 1000, 1))"), seconds=0.002)
    assert len(page.positions()) < 500


def test_a_page_holds_nothing_that_is_off_screen():
    frame = pd.DataFrame(
        {"x": [1.0, 2, 3, 900], "y": [2.0, 1, 4, 700], "salary": 123456.0},
        index=["Ann", "Bob", "Cy", "Di"],
    )
    script = """# a private remark
        v <- choice("x", "salary")
        if (v == "salary") stop("no")
        plot(d$x, d$y, xlim = c(0, slider(4, 4, 5, 1)), ylim = c(0, 5))
        lines(c(1, 2, 60, 70, 80, 3), rep(1, 6))
        segments(c(1, 50), 1, c(90, 60), 2)"""
    page = Held(nbreg.live(script, d=frame))
    marks = page.view()["figures"][0]["plots"][0]["scene"]["marks"]
    assert [len(mark["x"]) // 4 for mark in marks] == [3, 5, 1]
    for secret in ("private", "salary", "Ann", "123456"):
        assert secret not in page.text


@pytest.mark.parametrize("shows_script", [True, False])
def test_a_script_is_on_the_page_only_if_it_is_shown(shows_script):
    trial = nbreg.experiment(
        "x <- rnorm(21)\ny <- x + rnorm(21)\nm <- lm(y ~ x)\ntruth(x = 1)", reps=20
    )
    for widget, code in [(trial, "rnorm(21)"), (nbreg.live("leverage"), "slider(")]:
        assert (code in Held(widget, 0.05, shows_script=shows_script).text) == shows_script


def drawn(plots):
    lines = (mark for plot in plots for mark in plot["marks"] if mark["kind"] != "points")
    return [(mark["name"], mark["x"], mark["y"]) for mark in lines]


def test_each_view_of_an_experiment_is_the_one_that_the_notebook_gives():
    script = """b <- slider(0.5, 0, 1, step = 0.5)
        n <- slider(20, 20, 30, step = 10)
        x <- rnorm(n); z <- rnorm(n); y <- b * x + z + rnorm(n)
        short <- lm(y ~ x); long <- lm(y ~ x + z)
        truth(x = b)"""
    trial = nbreg.experiment(script, reps=40)
    page = Held(trial)
    assert list(page.grid) == ["b", "n", "result", "intervals", "along", "seed"]
    for position in random.Random(3).sample(page.positions(), 40):
        if position["along"]:  # the curves have no New sample
            position["seed"] = 0
        held, own = page.view(**position), trial.controller.preview(position)
        assert (held["cards"], held["reading"]) == (own["cards"], own["reading"])
        assert drawn(held["plots"]) == drawn(own["plots"])


def test_a_menu_that_the_lesson_speaks_of_always_works():
    script = (
        "b <- slider(1, 0, 2, 1)\nx <- 1:9\ny <- b * x + rnorm(9)\nm <- lm(y ~ x)\ntruth(x = b)"
    )
    for advice, has_menu in [("Plot it along the slider.", True), ("Move the slider.", False)]:
        page = Held(nbreg.experiment(f"# Title\n#\n# {advice}\n{script}", reps=20), seconds=1e-9)
        assert ("along" in page.grid) == has_menu


def test_save_html_gives_a_live_cell_all_its_controls(tmp_path):
    view = nbreg.live('cat(slider(1, 1, 3), choice("p", "q"))')
    packed = view.save_html(tmp_path / "a.html").read_text().split('data-version="1">')[1]
    contents = gzip.decompress(base64.b64decode(packed.partition("<")[0])).splitlines()[0]
    assert list(json.loads(contents)["fixed"]["grid"].values()) == [[1, 2, 3], ["p", "q"]]


def test_save_as_page_answers_a_widget_that_has_a_mistake():
    simulator = nbreg.simulate(reps=20)
    simulator.n = -1
    answers = []
    web_page.send(simulator.controller, "t", answers.append)
    [answer] = answers
    assert "html" not in answer["saving"]
    assert answer["saving"]["notes"][0].startswith("Mend the widget's mistake")
