"""The Specifications view, and what the explorer does with mistakes and with the screen's width."""

import pytest
from hosts import redrawn
from pages import button, centre, control, enter, marks, numbers, press, serious_findings, tick
from playwright.sync_api import expect

import nbreg

pytestmark = pytest.mark.full


def pick(widget, label, text):
    with redrawn(widget):
        control(widget, label).fill(text)
        control(widget, label).press("Enter")


def test_hovering_shows_a_model_and_a_click_opens_it(run, page, wage1):
    widget = run("%explore wage ~ married + educ + exper, data = wage1").widget()
    press(widget, "Specifications")
    pick(widget, "Optional terms", "female")
    found = nbreg.specifications(nbreg.lm("wage ~ married", wage1), "married", "educ+exper+female")
    expect(widget.locator(".nbreg-reading")).to_have_text(found.sentence)
    assert serious_findings(widget) == []

    surface = widget.locator(".nbreg-surface")
    box = surface.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.95, centre(surface)[1])
    expect(widget.locator(".nbreg-tip")).to_contain_text("no optional term")
    with redrawn(widget):
        page.mouse.click(box["x"] + 30, box["y"] + box["height"] - 10)
    lowest = found.results.loc[0]
    expect(control(widget, "Formula")).to_have_value(lowest.formula)
    assert numbers(widget, "married")[0] == pytest.approx(lowest.estimate, abs=0.001)

    press(widget, "Specifications")
    expect(marks(widget, "own")).to_have_count(1)
    surface.press("End")
    with redrawn(widget):
        surface.press("Enter")
    expect(control(widget, "Formula")).to_have_value("wage ~ married")


def test_results_mistakes_and_widths(run, page):
    notebook = run(
        "w = %explore inlf ~ log(faminc) + educ, data = mroz, family = 'logit', vcov = NW(4)\nw"
    )
    widget = notebook.widget()
    effect = notebook.python("float(nbreg.margins(w.fit).estimate['educ'])")
    assert numbers(widget, "educ", "Average effects")[0] == pytest.approx(100 * effect, abs=0.01)
    tick(widget, "log axis")
    expect(widget.locator(".nbreg-plot").first).to_contain_text("faminc (log scale)")

    widget.get_by_role("button", name="Standard errors and rows").click()
    enter(widget, "Lags", "four")
    expect(widget.get_by_role("alert")).to_be_visible()
    enter(widget, "Lags", "4")
    expect(widget.get_by_role("alert")).to_have_count(0)
    pick(widget, "Cluster by", "age")
    pick(widget, "Standard errors", "bootstrap")
    expect(widget).to_contain_text("1,000 draws of age")

    notebook.python("None", before="w.pins = ['inlf ~ gone']")
    expect(widget.locator(".nbreg-pins")).to_contain_text("There is no column gone")
    press(widget, "Unpin inlf ~ gone")
    expect(button(widget, "Unpin inlf ~ gone")).to_have_count(0)

    page.set_viewport_size({"width": 2560, "height": 1440})
    page.wait_for_function("document.querySelector('.nbreg-drawing').offsetHeight > 600")
    assert widget.locator(".nbreg-drawing").first.bounding_box()["width"] > 950

    page.set_viewport_size({"width": 700, "height": 1000})
    press(widget, "Data")
    assert widget.locator('[data-variable="hours"] td').nth(1).bounding_box()["width"] > 130
    assert widget.locator(".nbreg-data .nbreg-scroll").evaluate(
        "(list) => list.scrollWidth <= list.clientWidth"
    )
