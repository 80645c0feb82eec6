"""Live cells in JupyterLab."""

import re
import time

import numpy as np
import pytest
from hosts import Jupyter, delaying_relay, redrawn
from pages import button, choose, control, in_data, marks, serious_findings, tick
from playwright.sync_api import expect
from test_sliders import DRAG, POSITIONS, views_sent_ahead

import nbreg

CELL = """%%lm
h <- slider(2, 0, 4, step = 0.1, label = "Power")
m <- lm(mpg ~ wt, mtcars, weights = wt^h)
plot(mpg ~ wt, mtcars)
abline(m)
m
"""
CARS = nbreg.dataset("mtcars")


def line_at(power):
    return np.polyfit(CARS.wt, CARS.mpg, 1, w=CARS.wt ** (power / 2))


def press_key(widget, label, key):
    with redrawn(widget):
        control(widget, label).press(key)


def test_the_keyboard_moves_it_and_the_notebook_keeps_it(run):
    notebook = run(CELL)
    widget = notebook.widget()
    press_key(widget, "Power", "End")
    slope, intercept = line_at(4)
    expect(widget).to_contain_text(f"{slope:.3f}")
    plot = widget.locator(".nbreg-plot")
    (x, y), (x2, y2) = in_data(plot, marks(widget, "line"))
    assert [(y2 - y) / (x2 - x), y - x * slope] == pytest.approx([slope, intercept], rel=0.01)
    assert notebook.python("h") == 2
    assert serious_findings(widget) == []

    saved = str(notebook.save()[1].outputs)
    assert "Power = 4" in saved and f"{slope:.3f}" in saved and "image/png" in saved

    notebook.run_cell(1)
    widget = notebook.widget()
    expect(widget.get_by_label("Earlier work")).to_contain_text("Power = 4")
    with redrawn(widget):
        button(widget, "Restore").click()
    expect(control(widget, "Power")).to_have_value("4")

    button(widget, "Keep in cell").click()
    expect(widget).to_contain_text("The cell now rebuilds this state.")
    assert notebook.source(1) == CELL.replace("slider(2,", "slider(4,")
    notebook.run_cell(1)
    expect(control(notebook.widget(), "Power")).to_have_value("4")
    expect(notebook.widget().get_by_label("Earlier work")).to_have_count(0)


def test_nothing_jumps_as_it_moves_or_fails(run):
    notebook = run(
        "%%lm\nk <- slider(4, 1, 5)\nif (k == 2) stop('Not two')\n"
        "plot(c(0, k), c(0, k))\nm <- lm(mpg ~ poly(wt, k), mtcars)\nprint(1:(40 * k))\nm"
    )
    widget = notebook.widget()
    widget.page.wait_for_timeout(300)
    ticks = widget.locator(".nbreg-axes")
    table = widget.locator("table").first

    def still():
        return widget.bounding_box()["height"], table.bounding_box()["y"], ticks.text_content()

    before = still()
    press_key(widget, "k", "ArrowLeft")
    assert still() == before
    press_key(widget, "k", "ArrowLeft")
    expect(widget.get_by_role("alert")).to_contain_text("Not two")
    assert still() == before
    press_key(widget, "k", "End")
    expect(widget.get_by_role("alert")).to_have_count(0)
    expect(widget).to_contain_text("poly(wt, k)5")
    assert ticks.text_content() != before[2]


def test_pickers_and_a_ggplot_in_the_hosts_theme(run, page):
    page.emulate_media(color_scheme="dark")
    notebook = run(
        '%%lm\nggplot(mtcars, aes(variable(mtcars, "wt", "Across"), mpg)) + geom_point()\n'
        'lm(mpg ~ variables(mtcars), mtcars, vcov = if (checkbox(label = "Robust")) "HC1")'
    )
    widget = notebook.widget()
    choose(widget, "Across", "hp")
    expect(widget.get_by_role("img", name="mpg against hp")).to_be_visible()
    tick(widget, "qsec")
    tick(widget, "Robust")
    expect(widget.locator("table").first).to_contain_text("mpg ~ qsec")
    expect(widget.locator("table").last).to_contain_text("HC1")
    expect(marks(widget, "points")).to_have_css("fill", "rgb(255, 255, 255)")


def test_a_quick_drag_behind_a_slow_network(jupyter, page):
    arrived = views_sent_ahead(page)
    with delaying_relay(jupyter.url, 0.15) as url:
        notebook = Jupyter(url, jupyter.token, jupyter.folder, jupyter.app).run(page, CELL)
        widget = notebook.widget()
        slider = control(widget, "Power")
        slider.hover()
        deadline = time.monotonic() + 60
        while len(arrived) < len(POSITIONS):
            assert time.monotonic() < deadline
            page.wait_for_timeout(50)
        page.wait_for_timeout(200)
        with redrawn(widget):
            seen = slider.evaluate(DRAG.replace(".nbreg-reading", ".nbreg-live-words"), POSITIONS)
        slopes = [float(re.search(r"\nwt(-[\d.]+)\*", text)[1]) for text in seen]
        assert slopes == pytest.approx([line_at(each)[0] for each in POSITIONS], abs=6e-4)
        notebook.shut_down()


@pytest.mark.parametrize("width", [700, 1100])
def test_tables_and_notes_show_whole(run, page, width):
    page.set_viewport_size({"width": width, "height": 1000})
    cell = CELL.replace("mpg ~ wt, mtcars, w", "mpg ~ wt * factor(cyl), mtcars, w")
    widget = run(
        f"{cell}points(1, 1, an_argument_with_a_name_that_is_long_enough_to_wrap = 1)"
    ).widget()
    words = widget.locator(".nbreg-live-words")
    expect(words).to_contain_text("97.5%")
    expect(words).to_contain_text("passes over")
    edges = words.locator("*").evaluate_all("all => all.map(x => x.getBoundingClientRect().right)")
    box = words.bounding_box()
    assert max(edges) <= box["x"] + box["width"] + 1 < width


def test_asp_keeps_a_square_square(run):
    widget = run("%%lm\nk <- slider(4, 1, 5)\nplot(c(0, k), c(0, k), type = 'l', asp = 1)").widget()
    for key in ("End", "Home"):
        press_key(widget, "k", key)
        box = marks(widget, "line").bounding_box()
        assert box["width"] == pytest.approx(box["height"], abs=2)
