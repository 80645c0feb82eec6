"""What a lab says of a control is true, and each position that it names is one that it has.

A lab names a position as "**Label** to 4" or "**Label** from 0 to 4".
"""

import re
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import nbformat
import numpy as np
import pytest
from IPython.utils.capture import capture_output
from pytest import approx

import nbreg
from nbreg.widgets.adapter import Live

LABS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
POSITION = re.compile(r"\*\*([^*]+)\*\* (?:from (\S+) )?to (−?\d+(?:\.\d+)?|[A-Z]\w+)")
# The card and the figure that answer an exercise, once its controls are where it says.
ON_SCREEN = {
    (5, 4): ("ols", "coverage"),
    (9, 1): ("short", "mean"),
    (9, 2): ("ols", "mean"),
    (9, 3): ("classical", "coverage"),
}
CLAIMS = defaultdict(list)


def value_of(word):
    return word if word[0].isalpha() else float(word.replace("−", "-"))


def names_by_label(widget):
    controls = (widget.controller.fixed() | widget.view).get("controls", ())
    return {each["label"]: each["name"] for each in controls if "label" in each}


def move(widget, label, value):
    name = names_by_label(widget)[label]
    assert value in widget.controller.sliders()[name], f"{label} can't be {value}"
    widget[name] = value
    assert widget.error == ""


class Passage:
    """A cell of text, and the widgets of the cells before and after it."""

    def __init__(self, text, before, after, names):
        self.text, self.names = text, names
        self.near = [*after[:1], *before[-1:]]
        if text.startswith("**Exercise"):
            self.near.reverse()
        self._opening = [(each, dict(each.controller.inputs)) for each in self.near]

    def reset(self):
        for widget, inputs in self._opening:
            widget.controller.assign(inputs)

    def widget(self, label):
        return next(each for each in self.near if label in names_by_label(each))

    def along(self, label, values, read):
        self.reset()
        found = []
        for value in values:
            move(self.widget(label), label, value)
            found.append(read(self.widget(label)))
        return np.array(found)


def says(lab, words):
    return lambda check: CLAIMS[lab].append((words, check))


def result(model, name):
    return lambda widget: widget.results.loc[model, name]


def rises(values):
    return (np.diff(values) > 0).all()


@says(1, "Wages rise with experience, and then fall.")
def _(passage):
    def heights(widget):
        return widget["curved"].predict({"exper": [1, 25, 50]})

    line, curve = passage.along("Degree", [1, 2], heights)
    assert rises(line)
    assert curve.argmax() == 1


@says(1, "The usual intervals then miss twice as often.")
def _(passage):
    misses = 1 - passage.along("Heteroskedasticity", [0, 4], result("ols", "coverage"))
    assert misses == approx([0.05, 0.11], abs=0.01)


@says(2, "watch the inverse grow")
def _(passage):
    label = "Bottom right entry"
    assert rises(passage.along(label, [3, 2, 1.1], lambda w: np.linalg.inv(w["P"]).max()))
    assert passage.along(label, [1], lambda w: w["inverse"] == "none").all()


@says(4, "the points stay on one side of the line for decades")
def _(passage):
    def sides(widget):
        return np.sign(widget["one"]["lifeExp"].to_numpy() - np.asarray(widget["band"])[:, 0])

    for each in passage.along("Country", ["United States", "Oman", "Zimbabwe"], sides):
        assert max(len(list(run)) for _, run in groupby(each)) >= 5  # twenty years


@says(5, "Where is the spread most even?")
def _(passage):
    def trend(widget):
        return np.corrcoef(widget["noisy"]["x"], np.abs(widget["weighted"]))[0, 1]

    assert np.abs(passage.along("Power", [0, 1, 2, 3, 4], trend)).argmin() == 2


@says(5, "Do classical intervals cover too often or too seldom?")
def _(passage):
    assert passage.along("Heteroskedasticity", [0, 4], result("ols", "mean")) == approx(1, abs=0.01)
    assert passage.along("Heteroskedasticity", [4], result("ols", "coverage")) < 0.9


@says(6, "The orange line shows the slope.")
def _(passage):
    b = passage.names["curved"].coef
    slopes = passage.along("Experience", [1, 40], lambda w: w["slope"])
    assert slopes == approx(b["exper"] + 2 * b["I(exper^2)"] * np.array([1, 40]))
    assert slopes[0] > 0 > slopes[1]


@says(6, "here 32 models")
def _(passage):
    found = passage.near[0].specifications
    assert len(found.results) == 32
    assert found.results["lower"].min() > 0


@says(7, "the estimate goes from pooled OLS to fixed effects")
def _(passage):
    bars = passage.along("Share subtracted", [0, 0.65, 1], lambda w: np.asarray(w["premium"]))
    assert bars[:, 3] == approx(bars[0, :3], abs=0.002)


@says(7, "With `age` alone, it rules out no value at all.")
def _(passage):
    explorer = passage.near[0]
    explorer.formula = "lwage ~ exper + I(exper^2) | educ ~ age"
    assert list(nbreg.anderson_rubin(explorer.fit).intervals) == [(-np.inf, np.inf)]
    assert "Anderson-Rubin" in str(explorer.view)


@says(8, "In logs the two nearly agree")
def _(passage):
    def gap(widget):
        return (np.mean(widget["pay"]) - np.median(widget["pay"])) / np.std(widget["pay"])

    levels, logs = passage.along("Logs", [False, True], gap)
    assert abs(logs) < levels / 10


@says(9, "to halve the scatter?")
def _(passage):
    few, many = passage.along("Sample size", [100, 400], result("ols", "sd"))
    assert few / many == approx(2, rel=0.05)


@says(9, "the short regression's coverage as the sample grows?")
def _(passage):
    assert rises(-passage.along("Sample size", [20, 100, 1000], result("short", "coverage")))


@says(9, "the one with w or the one without?")
def _(passage):
    label = "Effect of y on w"
    assert passage.along(label, [0, 2], result("simple", "bias")) == approx(0, abs=0.01)
    assert passage.along(label, [2], result("controlled", "bias")) < -1


@says(9, "uses a second measurement of x to undo the harm")
def _(passage):
    assert passage.along("SD of the noise in x", [1.5], result("ols", "bias")) < -1
    assert abs(passage.along("SD of the noise in x", [1.5], result("iv", "bias"))) < 0.15


@says(9, "at a correlation of 0.95, is the estimate biased?")
def _(passage):
    (both,) = passage.along("Correlation of x and z", [0.95], result("both", ["bias", "coverage"]))
    assert both == approx([0, 0.95], abs=0.015)


@says(9, "With so few groups, even clustered intervals miss too often.")
def _(passage):
    many, few = passage.along("Groups", [80, 6], result("clustered", "coverage"))
    assert few < 0.9 < many


@says(9, "in which direction is the slope biased?")
def _(passage):
    assert rises(passage.along("Highest y recorded", [0, 2, 5], result("capped", "mean")))


@says(10, "The curve is steepest near one half.")
def _(passage):
    def chance_and_gain(widget):
        (plot,) = widget.controller.scenes()
        return [float(each) for each in re.findall(r"\d+\.\d", plot.title)]

    chances, gains = passage.along("Children under six", [0, 1, 2, 3], chance_and_gain).T
    assert gains.argmax() == np.abs(chances - 50).argmin()


@says(11, "Only the Newey-West standard errors change,")
def _(passage):
    def columns(widget):
        return re.findall(r"\d\.\d+", re.search(r"unem.*\n.*", repr(widget))[0])

    none, many = passage.along("Lags", [0, 8], columns)
    assert np.flatnonzero(none != many).tolist() == [4]


@says(11, "Does a longer sample help?")
def _(passage):
    assert rises([0.5, *passage.along("Periods", [100, 500], result("in_levels", "rejects"))])


@says(12, "will the shape of the path change, or only its height?")
def _(passage):
    def path(widget):
        return np.insert(widget["moved"].coef.to_numpy(), int(widget["reference"]) - 1980, 0)

    late, early = passage.along("Reference year", [1983, 1980], path)
    assert np.diff(late) == approx(np.diff(early))


@says(12, "can the estimate be negative when every unit gains?")
def _(passage):
    flat, steep = passage.along(
        "Growth of the effect per period", [0, 2], result("two_way", "mean")
    )
    assert flat > 0 > steep


@says(12, "Their points lie below zero")
def _(passage):
    estimates = passage.names["by_period"].coef
    assert estimates[estimates.index.str.contains("::-")].max() < 0


@says(12, "The bootstrap's p is a little larger")
def _(passage):
    fit = passage.names["two_way"]
    usual, wild = (
        nbreg.hypothesis(fit, "ez", bootstrap=b).p for b in (None, "wild(9999, seed = 0)")
    )
    assert 0.05 < usual < wild < usual + 0.02


def passages(cells, session):
    """Runs the lab. Each passage comes with the cell after it."""
    widgets = {}
    for at, cell in enumerate(cells):
        if cell.cell_type == "code":
            with capture_output():
                ran = session.shell.run_cell(cell.source)
            ran.raise_error()
            if isinstance(ran.result, Live):
                widgets[at] = ran.result
    return [
        (
            Passage(
                cell.source,
                [widget for place, widget in widgets.items() if place < at],
                [widget for place, widget in widgets.items() if place > at],
                session.names,
            ),
            cells[min(at + 1, len(cells) - 1)],
        )
        for at, cell in enumerate(cells)
        if cell.cell_type == "markdown"
    ]


def read_off(widget, card, figure):
    shown = next(each for each in widget.view["cards"] if each["name"] == card)["figures"][figure]
    return value_of(shown.rstrip("%")) / (100 if shown.endswith("%") else 1)


@pytest.mark.parametrize("path", LABS, ids=lambda path: path.stem)
def test_controls(path, session, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NBREG_STATIC", "1")
    lab = int(path.stem.partition("-")[0])
    found = passages(nbformat.read(path, 4).cells, session)
    answered = set()
    for passage, following in found:
        positions = POSITION.findall(passage.text)
        if positions:
            passage.reset()
        for label, *words in positions:
            for word in filter(None, words):
                move(passage.widget(label), label, value_of(word))
        if positions and (exercise := re.match(r"\*\*Exercise (\d+)", passage.text)):
            answered.add((lab, int(exercise[1])))
            card, figure = ON_SCREEN[lab, int(exercise[1])]
            answer = read_off(passage.near[0], card, figure)
            key = re.search(r'"(2:.*)"', following.source)[1]
            # A mean is worked out on paper, and the screen only confirms it.
            assert nbreg.check(round(answer, 2 if figure == "mean" else 3), key), passage.text
    assert answered == {each for each in ON_SCREEN if each[0] == lab}

    for words, check in CLAIMS[lab]:
        (passage,) = (each for each, _ in found if words in each.text)
        check(passage)


@pytest.mark.parametrize("ending", [".csv", ".xlsx"])
def test_the_tour_reads_a_students_file_and_writes_nothing_beside_it(
    ending, session, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NBREG_STATIC", "1")
    own = tmp_path / f"houses{ending}"
    cars = nbreg.dataset("cars")
    (cars.to_csv if ending == ".csv" else cars.to_excel)(own, index=False)
    contents = own.read_bytes()
    cells = nbformat.read(LABS[0], 4).cells
    for cell in cells:
        cell.source = cell.source.replace("read(practice_file)", f'read("{own.name}")')
    last, _ = passages(cells, session)[-1]
    assert last.near[0].fit.nobs == len(cars)
    assert (list(tmp_path.iterdir()), own.read_bytes()) == ([own], contents)
