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
    serious_findings,
    tick,
    vertices,
)
from playwright.sync_api import expect

import nbreg

pytestmark = pytest.mark.full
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
        "s = nbreg.simulate(power=0)\nseen = []\n"
        "s.observe(lambda change: seen.append(change.new), 'power')\ns"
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


def test_the_simulator_fits_a_lecture_hall(run, page):
    page.set_viewport_size({"width": 1280, "height": 720})
    notebook = run("nbreg.simulate(power=4)")
    widget = notebook.widget()
    assert widget.locator(".nbreg-study").bounding_box()["height"] <= 590
    failing = widget.locator('[data-standing="fails"] .nbreg-large-figure')
    expect(failing).to_have_text("✗88.6%")
    assert serious_findings(widget) == []

    def size():
        return failing.evaluate("(figure) => parseFloat(getComputedStyle(figure).fontSize)")

    usual = size()
    notebook.command("application:toggle-presentation-mode")
    assert size() > 1.15 * usual > 28
    top = control(widget, "Heteroskedasticity").bounding_box()["y"]
    last = widget.locator(".nbreg-large-figure").last.bounding_box()
    assert last["y"] + last["height"] - top < 580


def test_editing_a_script(run):
    notebook = run("e = nbreg.experiment('omitted_variable', reps=500)\ne")
    widget = notebook.widget()
    box = control(widget, "Script")
    script = box.input_value()
    bias = numbers(widget, "short", RESULTS)[0]
    assert bias == pytest.approx(0.3, abs=0.02)

    def edit(text):
        with redrawn(widget):
            box.fill(text)
            box.press("Control+Enter")

    edit(script.replace("gamma * z", "gamma * zz"))
    expect(widget.get_by_role("alert")).to_contain_text("zz")
    expect(widget.locator(".nbreg-mistaken")).to_contain_text("y <- 1 + 2 * x + gamma * zz")
    assert numbers(widget, "short", RESULTS)[0] == bias

    edit(script.replace("gamma * z", "k * z") + "k <- slider(2, 0, 4)\nthird <- lm(y ~ x + I(x^2))")
    expect(widget.get_by_role("alert")).to_have_count(0)
    assert numbers(widget, "third", RESULTS)[0] == pytest.approx(0.6, abs=0.04)
    with redrawn(widget):
        control(widget, "k").press("End")
    assert numbers(widget, "short", RESULTS)[0] == pytest.approx(1.2, abs=0.07)
    assert notebook.python("(e.k, list(e.results.index))") == (4, ["short", "long", "third"])
    assert serious_findings(widget) == []

    choose(widget, "Result", "bias")
    choose(widget, "View", "k")
    curve = in_data(widget.locator('[data-plot="Bias along the slider"]'), marks(widget, "short"))
    assert [bias for _, bias in curve] == pytest.approx([0.3 * k for k, _ in curve], abs=0.07)


def test_a_script_runs_again_once_the_notebook_has_its_variable(run):
    notebook = run("nbreg.experiment('omitted_variable', reps=500)")
    widget = notebook.widget()
    box = control(widget, "Script")
    expect(button(widget, "Run script")).to_be_disabled()
    with redrawn(widget):
        box.fill(box.input_value().replace("gamma * z", "strength * z"))
        box.press("Control+Enter")
    expect(widget.get_by_role("alert")).to_contain_text("strength")
    notebook.python("(strength := 4)")
    press(widget, "Run script")
    expect(widget.get_by_role("alert")).to_have_count(0)
    assert numbers(widget, "short", RESULTS)[0] == pytest.approx(1.2, abs=0.07)


def test_ctrl_s_saves_a_script_that_is_still_being_typed(run):
    notebook = run("nbreg.experiment('omitted_variable', reps=200)")
    widget = notebook.widget()
    box = control(widget, "Script")
    box.fill(box.input_value() + "just_typed <- lm(y ~ x + I(x^2))")
    with redrawn(widget):
        box.press("Control+s")
    for _ in range(100):
        if "just_typed" in notebook.path.read_text(encoding="utf-8"):
            break
        notebook.page.wait_for_timeout(200)
    assert "just_typed" in notebook.path.read_text(encoding="utf-8")
