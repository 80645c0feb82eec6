"""Sliders that are drawn from views computed beforehand: behind a slow network, and with none."""

import time
from functools import cache

import pytest
from hosts import Jupyter, delaying_relay, redrawn
from pages import button, control, inked, serious_findings
from playwright.sync_api import expect

import nbreg

pytestmark = pytest.mark.full

POSITIONS = [round(0.1 * step, 1) for step in range(41)]
DRAG = """async (slider, positions) => {
    const root = slider.closest(".nbreg");
    const seen = [];
    for (const position of positions) {
        slider.value = position;
        slider.dispatchEvent(new Event("input", {bubbles: true}));
        await new Promise(requestAnimationFrame);
        seen.push(root.querySelector(".nbreg-reading").textContent);
    }
    slider.dispatchEvent(new Event("change", {bubbles: true}));
    return seen;
}"""


@cache
def readings():
    simulator = nbreg.simulate()
    found = []
    for position in POSITIONS:
        simulator.power = position
        found.append(simulator.view["reading"])
    return found


def views_sent_ahead(page):
    """A list that grows by one for each."""
    frames = []

    def note(frame):
        if b'"position"' in (frame if isinstance(frame, bytes) else frame.encode()):
            frames.append(frame)

    page.on("websocket", lambda socket: socket.on("framereceived", note))
    return frames


@pytest.mark.parametrize("round_trip", [0, 0.15])
def test_a_quick_drag_shows_each_positions_own_numbers(jupyter, page, round_trip):
    arrived = views_sent_ahead(page)
    with delaying_relay(jupyter.url, round_trip) as url:
        far = Jupyter(url, jupyter.token, jupyter.folder, jupyter.app)
        notebook = far.run(page, "s = nbreg.simulate()\ns")
        widget = notebook.widget()
        slider = control(widget, "Heteroskedasticity")
        slider.hover()
        deadline = time.monotonic() + 60
        while len(arrived) < 81:  # 0 to 4 in steps of 0.05
            assert time.monotonic() < deadline
            page.wait_for_timeout(50)
        page.wait_for_timeout(200)
        with redrawn(widget):
            seen = slider.evaluate(DRAG, POSITIONS)
        assert seen == readings()
        assert notebook.python("s.power") == 4

        # Another control outdates them all, from the moment that it is touched.
        with redrawn(widget):
            button(widget, "New sample").dispatch_event("click")
            seen_since = slider.evaluate(DRAG, POSITIONS)
        assert set(seen_since).isdisjoint(seen[:-1])
        last = nbreg.simulate(power=4, seed=1).view["reading"]
        expect(widget.locator(".nbreg-reading")).to_have_text(last)
        notebook.save()
        assert notebook.path.stat().st_size < 500_000
        notebook.shut_down()


def test_a_saved_page_works_with_no_server(page, tmp_path):
    path = nbreg.simulate().save_html(tmp_path / "fan.html")
    assert path.stat().st_size < 2_000_000
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    widget = page.locator(".nbreg")
    slider = control(widget, "Heteroskedasticity")
    expect(slider).to_have_value("2")
    assert slider.evaluate(DRAG, POSITIONS) == readings()
    assert inked(widget.locator(".nbreg-plot").first) > 500
    button(widget, "Population").click()
    expect(widget).to_contain_text("Noise1")
    expect(widget.locator(":disabled").or_(button(widget, "New sample"))).to_have_count(0)
    assert serious_findings(widget) == []
    assert (requests, page.errors) == ([path.as_uri()], [])


def test_two_sliders_of_an_experiment_on_a_page(page, tmp_path):
    trial = nbreg.experiment(
        'b <- slider(1, 0, 9, label = "</script><img src=x>")\nn <- slider(25, 10, 90)\n'
        "x <- rnorm(n)\ny <- b * x + rnorm(n)\nm <- lm(y ~ x)\ntruth(x = 0)",
        reps=100,
    )
    page.goto(trial.save_html(tmp_path / "a.html", {"b": (0, 1, 0.5), "n": (20, 60, 20)}).as_uri())
    widget = page.locator(".nbreg")
    control(widget, "</script><img src=x>").press("ArrowLeft")
    control(widget, "n").press("End")
    trial.b = 0.5
    trial.n = 60
    expect(widget).to_contain_text(f"{100 * trial.results.coverage['m']:.1f}%")
    expect(widget).to_contain_text(f"{trial.results.sd['m']:.3f}")
    expect(widget.locator("pre")).to_contain_text("truth(x = 0)")
    expect(page.locator("img")).to_have_count(0)


def test_a_tick_that_was_pointed_at_shows_before_python_hears_of_it(jupyter, page):
    with delaying_relay(jupyter.url, 0.4) as url:
        far = Jupyter(url, jupyter.token, jupyter.folder, jupyter.app)
        notebook = far.run(page, "w = %explore wage ~ educ\nw")
        widget = notebook.widget()
        box = control(widget, "exper")
        box.hover()
        page.wait_for_timeout(3000)
        assert notebook.python("w.formula") == "wage ~ educ"
        with redrawn(widget):
            table, is_pending = box.evaluate("""async (box) => {
                box.click();
                await new Promise(requestAnimationFrame);
                const root = box.closest('.nbreg');
                return [root.querySelector('tbody').textContent, root.dataset.pending];
            }""")
        assert ["0.644" in table, "0.070" in table, is_pending] == [True, True, "true"]
        assert widget.locator("tbody").first.text_content() == table
        assert notebook.python("w.formula") == "wage ~ educ + exper"
        notebook.shut_down()
