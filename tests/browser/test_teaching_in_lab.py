import pytest
from hosts import redrawn
from pages import (
    button,
    centre,
    choose,
    control,
    drag,
    in_data,
    marks,
    numbers,
    press,
    tick,
    vertices,
)
from playwright.sync_api import expect

import nbreg

pytestmark = pytest.mark.system
RESULTS = "Repeated samples"


def test_dragging_the_slider(run, page):
    notebook = run("s = nbreg.simulate()\ns")
    widget = notebook.widget()
    slider, plot = (
        control(widget, "Heteroskedasticity"),
        widget.locator('[data-plot="OLS residuals"]'),
    )
    ticks, (x, y) = plot.locator(".nbreg-axes").text_content(), centre(slider)
    assert in_data(plot, marks(widget, "envelope"))[99] == pytest.approx((100, -200), abs=1)
    with redrawn(widget):
        drag(page, (x, y), (x - 300, y))
    assert len({height for _, height in vertices(marks(widget, "envelope"))}) == 2
    with redrawn(widget):
        drag(page, (x, y), (x + 300, y))
    expected = nbreg.simulate(power=4)
    assert numbers(widget, "OLS, classical SE", RESULTS)[-1] == pytest.approx(
        100 * expected.results.loc["ols", "coverage"], abs=0.06
    )
    assert (
        len(vertices(marks(widget, "misses")))
        == 2 * expected.controller.state.outcome.estimates["ols"].excludes(1)[:100].sum()
    )
    assert plot.locator(".nbreg-axes").text_content() == ticks

    choose(widget, "Weights", "fgls_abs")
    expect(widget).to_contain_text("no weights in 100% of samples")
    expect(marks(widget, "ols")).to_have_count(2)
    choose(widget, "Weights", "inverse")
    press(widget, "New sample")
    tick(widget, "weighted")
    choose(widget, "Intervals of", "robust")
    button(widget, "Population").click()
    for label, value in [
        ("x values", "poisson"),
        ("Errors", "skewed"),
        ("Samples", "500"),
        ("Variance", "falling"),
    ]:
        choose(widget, label, value)
    for label in ("Sample size", "Noise", "Intercept", "Slope"):
        with redrawn(widget):
            control(widget, label).press("ArrowRight")
    expect(widget).to_contain_text("true variance is zero")
    state = (210, 1.1, 4, 1.1, 1, 500, "skewed", "falling", "ifelse(x > 0, 1/x, 0)")
    assert (
        notebook.python("(s.n, s.noise, s.b0, s.b1, s.seed, s.reps, s.errors, s.shape, s.weights)")
        == state
    )
    assert notebook.python(f"{control(widget, 'Code').input_value()}.results.equals(s.results)")


@pytest.mark.parametrize("pause", [0, 2])
def test_a_burst_of_moves_ends_on_the_last_with_no_replay(run, pause):
    notebook = run(
        "s = nbreg.simulate(power=0)\nseen = []\ns.observe(lambda change: seen.append(change.new), 'power')\ns"
    )
    widget = notebook.widget()
    with redrawn(widget):
        control(widget, "Heteroskedasticity").evaluate(
            """async (slider, pause) => {
                for (let move = 1; move <= 200; move++) {
                    slider.value = move / 50;
                    slider.dispatchEvent(new Event("input", {bubbles: true}));
                    if (pause) await new Promise((resume) => setTimeout(resume, pause));
                }
            }""",
            pause,
        )
    seen = notebook.python("seen")
    assert seen == sorted(seen)
    assert seen[-1] == 4
    assert pause or len(seen) <= 2
    expect(control(widget, "Heteroskedasticity")).to_have_value("4")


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
    best = notebook.python("float(h.fit.coef['x'])")

    widget.locator(".nbreg-surface").first.press("ArrowRight")
    x, y = centre(widget.locator(".nbreg-marked"))
    with redrawn(widget):
        drag(page, (x, y), (x - 10, y - 180))
    assert notebook.python("float(h.fit.coef['x'])") < best - 0.3
    expect(widget).to_contain_text("The point you moved has leverage")
    press(widget, "Start again")
    assert notebook.python("float(h.fit.coef['x'])") == best


def test_the_derivation_and_the_equation_are_typeset(run):
    notebook = run(
        "fit = %lm wage ~ educ + I(exper^2), weights = 1/exper, vcov = HC1\nnbreg.steps(fit)",
        "nbreg.equation(fit)",
    )
    expect(notebook.output(1).locator("mjx-container")).to_have_count(25)
    expect(notebook.output(2).locator("mjx-container")).to_have_count(1)
    expect(notebook.page.locator("mjx-merror")).to_have_count(0)
