import pytest
from hosts import redrawn
from pages import button, centre, control, drag, in_data, marks, numbers, press, vertices
from playwright.sync_api import expect

pytestmark = pytest.mark.full


def test_on_crowded_data_the_line_wins_and_the_squares_are_whole(run, page):
    notebook = run("h = nbreg.by_hand(nbreg.lm('wage ~ educ', wage1))\nh")
    widget = notebook.widget()
    overflow = marks(widget, "squares").evaluate(
        """(path) => {
            const {x, width} = path.getBBox();
            return Math.max(-x, x + width - path.ownerSVGElement.width.baseVal.value);
        }"""
    )
    assert overflow < 1
    left, _ = centre(control(widget, "Left end of the line"))
    for step in range(27, 35):  # through the thick of the points
        right, y = centre(control(widget, "Right end of the line"))
        x = left + (right - left) * step / 40
        with redrawn(widget):
            drag(page, (x, y), (x, y + (-1) ** step * 2))
    assert notebook.python("(h.moved, h.revealed, h.slope)") == ([], False, 0)


def test_dragging_the_line_and_a_point(run, page):
    notebook = run("h = nbreg.by_hand(nbreg.lm('y ~ x', nbreg.dataset('fan_noise')[:100:5]))\nh")
    widget, table = notebook.widget(), "Sums of squares"
    flat, least = (
        numbers(widget, "Your line", table)[-1],
        numbers(widget, "Least possible (OLS)", table)[-1],
    )
    x, y = centre(control(widget, "Right end of the line"))
    with redrawn(widget):
        drag(page, (x, y), (x, y - 40))
    with redrawn(widget):
        control(widget, "Left end of the line").press("ArrowDown")
    intercept, slope, squares = numbers(widget, "Your line", table)
    assert least < squares < flat
    for across, height in in_data(
        widget.locator(".nbreg-plot").first, marks(widget, "yours").first
    ):
        assert height == pytest.approx(intercept + slope * across, abs=0.5)
    assert len(vertices(marks(widget, "squares"))) == 20
    expect(marks(widget, "contour")).to_have_count(7)

    press(widget, "Show the best line")
    expect(marks(widget, "best")).to_have_count(2)
    button(widget, "Play the optimiser").click()
    expect(widget).to_contain_text("This is the least-squares line")
    assert len(vertices(marks(widget, "path"))) > 5
    with redrawn(widget):
        page.mouse.click(*centre(widget.locator(".nbreg-surface").last))
    with redrawn(widget):  # out of the way of the points
        best = notebook.python("float(h.fit.coef['x'])", before="h.intercept = -1000")

    widget.locator(".nbreg-surface").first.press("ArrowRight")
    x, y = centre(widget.locator(".nbreg-marked"))
    with redrawn(widget):
        drag(page, (x, y), (x - 10, y - 180))
    assert notebook.python("float(h.fit.coef['x'])") < best - 0.3
    expect(widget).to_contain_text("The point you moved has leverage")
    press(widget, "Start again")
    assert notebook.python("float(h.fit.coef['x'])") == best
