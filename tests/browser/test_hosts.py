"""Themes, widths, several widgets, and hosts other than JupyterLab."""

import sys
import time

import pytest
from hosts import SETUP, free_port, server, write_notebook
from pages import button, control, inked, numbers, press, serious_findings, tick
from playwright.sync_api import expect

pytestmark = pytest.mark.full


@pytest.mark.parametrize(("theme", "width"), [("light", 1920), ("dark", 600)])
def test_accessible_in_each_theme_and_width(run, page, theme, width):
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 1300})
    notebook = run(
        "%explore wage ~ educ, weights = 1/exper",
        "nbreg.simulate()",
        "nbreg.by_hand(nbreg.lm('wage ~ educ', wage1))",
    )
    explorer = notebook.widget()
    for name in (
        "Standard errors and rows",
        "Plot options",
        "Effects and instruments",
        "Shape educ",
    ):
        button(explorer, name).click()
    press(explorer, "Pin")
    for widget in map(notebook.widget, range(3)):
        paper = widget.evaluate(
            "(root) => +getComputedStyle(root).backgroundColor.match(/\\d+/)[0]"
        )
        assert (paper < 128) == (theme == "dark")
        assert widget.evaluate("(root) => root.scrollWidth <= root.clientWidth")
        assert serious_findings(widget) == []


def test_nothing_is_cut_off_at_600_pixels(run, page):
    page.set_viewport_size({"width": 790, "height": 1300})
    widget = run("%explore log(wage) ~ educ * female + exper, weights = fgls()").widget()
    assert 590 < widget.bounding_box()["width"] < 620
    assert widget.locator(".nbreg-scroll").first.evaluate(
        "(box) => box.scrollWidth <= box.clientWidth"
    )
    assert control(widget, "Code").evaluate("(box) => box.scrollHeight <= box.clientHeight")


def test_the_keyboard_works_the_widget_and_not_the_notebook(host, page):
    notebook = host.run(page, "w = %explore wage ~ educ\nw")
    widget = notebook.widget()
    control(widget, "exper").focus()
    for key in ["Space", "a", "b", "d", "d", "x", "m"]:
        page.keyboard.press(key)
    expect(control(widget, "Formula")).to_have_value("wage ~ educ + exper")
    page.keyboard.press("Control+s")
    deadline = time.monotonic() + 30
    while "educ + exper" not in notebook.path.read_text(encoding="utf-8"):
        assert time.monotonic() < deadline
        page.wait_for_timeout(100)
    expect(page.locator(".jp-CodeCell")).to_have_count(2)
    notebook.shut_down()


def test_widgets_do_not_interfere(run):
    notebook = run("a = %explore wage ~ educ\na", "a", "b = %explore wage ~ educ\nb")
    first, again, other = map(notebook.widget, range(3))
    tick(again, "exper")
    expect(control(first, "Formula")).to_have_value("wage ~ educ + exper")
    expect(control(other, "Formula")).to_have_value("wage ~ educ")
    notebook.python("a.close()")
    expect(notebook.page.locator(".nbreg")).to_have_count(1)
    expect(notebook.output(1).get_by_text("%lm wage ~ educ + exper")).to_be_visible()
    tick(notebook.widget(), "tenure")


def test_a_link_in_a_box(run):
    notebook = run(
        "import ipywidgets as iw\ns, slider = nbreg.simulate(), iw.IntSlider(2, 0, 4)\n"
        "iw.link((slider, 'value'), (s, 'power'))\niw.VBox([slider, s])"
    )
    inner, outer = (
        control(notebook.widget(), "Heteroskedasticity"),
        notebook.page.locator(".noUi-handle"),
    )
    outer.press("ArrowRight")
    expect(inner).to_have_value("3")
    inner.press("Home")
    expect(notebook.page.locator(".widget-readout")).to_have_text("0")


def assert_explores(page):
    widget = page.locator(".nbreg")
    expect(widget).to_be_visible(timeout=90_000)
    tick(widget, "exper")
    assert numbers(widget, "educ")[0] == 0.6443
    assert inked(widget.locator(".nbreg-plot").first) > 2000


def voila(folder, cells, *options):
    write_notebook(folder / "app.ipynb", [SETUP, *cells])
    port = free_port()
    command = [sys.executable, "-m", "voila", "app.ipynb", "--no-browser", *options]
    return server([*command, f"--port={port}", "--Voila.ip=127.0.0.1"], port, folder)


def test_voila(page, tmp_path):
    with voila(tmp_path, ["%explore wage ~ educ"]) as url:
        page.goto(url)
        assert_explores(page)


@pytest.mark.parametrize("preheated", [False, True])
def test_a_visitor_to_voila_reads_only_the_variables_of_the_script(page, tmp_path, preheated):
    script = "x <- rnorm(size)\ny <- x + rnorm(size)\nm <- lm(y ~ x)\ntruth(x = 1)"
    cells = ["size = 31\nprivate = 'off the page'", f"%%experiment reps = 20\n{script}"]
    with voila(tmp_path, cells, f"--preheat_kernel={preheated}") as url:
        page.goto(url)
        box = control(page, "Script")
        expect(box).to_be_visible(timeout=60_000)
        for name, said in [("size", "it is 31"), ("private", "Run the cell that makes it")]:
            box.fill(f"stop('it is ', {name})\n{script}")
            box.press("Control+Enter")
            expect(page.get_by_role("alert")).to_contain_text(said)
        assert "off the page" not in page.content()


def test_marimo(page, tmp_path):
    cell = "import nbreg\n    nbreg.explore(nbreg.dataset('wage1'), 'wage ~ educ')\n    return"
    (tmp_path / "app.py").write_text(
        f"import marimo\napp = marimo.App(width='full')\n\n@app.cell\ndef _():\n    {cell}\n"
    )
    port = free_port()
    with server(
        [sys.executable, "-m", "marimo", "run", "app.py", "--headless", f"--port={port}"],
        port,
        tmp_path,
    ) as url:
        page.goto(url)
        assert_explores(page)
