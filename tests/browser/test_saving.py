"""Work survives reloading, running again and the loss of the kernel. The saved file is read."""

import base64
import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import nbformat
import pytest
from hosts import PANEL, redrawn
from nbclient import NotebookClient
from nbconvert import HTMLExporter
from nbformat.sign import NotebookNotary
from pages import button, control, press, tick
from playwright.sync_api import expect

pytestmark = pytest.mark.full

CELLS = [
    "%explore wage ~ educ",
    "nbreg.simulate(reps=200)",
    "%%experiment reps = 200\nb <- slider(1, 0, 9, step = 1)\nx <- rnorm(30)\n"
    "y <- b * x + rnorm(30)\nm <- lm(y ~ x)\ntruth(x = b)",
    "fit = %lm wage ~ educ, subset = exper > 40\ngame = nbreg.by_hand(fit)  # by eye\ngame",
]
LAST_TEXTS = ["%lm wage ~ educ + exper + female", "power=4", "b = 7", "have been moved"]
STRAY = "/Loading widget|model not found|JavaScript|had not been drawn/"


def widgets(notebook):
    expect(notebook.page.locator('.nbreg[data-contact="live"]')).to_have_count(len(CELLS))
    return [notebook.widget(number) for number in range(len(CELLS))]


def slide(widget, label, value):
    with redrawn(widget):
        control(widget, label).fill(value)


def shown(widget):
    """All that the widget says, but for its offers and notes about the cell."""
    return widget.evaluate(
        """(root) => [...root.querySelectorAll("table, textarea, .nbreg-reading")]
            .map((part) => part.value ?? part.textContent)"""
    )


def text(cell):
    return "\n".join(output.data["text/plain"] for output in cell.outputs)


def figure(cell):
    return base64.b64decode(cell.outputs[-1].data["image/png"])


@contextmanager
def no_kernel_starts(page):
    def refuse(route):
        return route.abort() if route.request.method == "POST" else route.continue_()

    page.route("**/api/sessions*", refuse)
    yield
    page.unroute("**/api/sessions*")


def handed_in(path):
    """A copy that this server has not signed, and so does not trust."""
    contents = nbformat.read(path, 4)
    contents.cells[0].source += "  # by a student"
    copy = path.with_stem("handed-in")
    nbformat.write(contents, copy)
    return copy


def assert_shows_the_last_results(notebook):
    for number, last in enumerate(LAST_TEXTS, start=1):
        output = notebook.output(number)
        expect(output.get_by_text(last).first).to_be_visible()
        expect(output.locator("img")).to_be_visible()
    expect(notebook.output(1).get_by_text("Pinned models")).to_be_visible()
    expect(notebook.page.locator(f"text={STRAY} >> visible=true")).to_have_count(0)


def test_work_is_never_lost(host, page):
    notebook = host.run(page, *CELLS)
    explorer, simulator, experiment, game = widgets(notebook)
    press(explorer, "Pin")
    tick(explorer, "exper")
    slide(simulator, "Heteroskedasticity", "1")
    first = notebook.save()

    # After a reload, the file still follows.
    notebook = host.open(page, notebook.path.name)
    explorer, simulator, experiment, game = widgets(notebook)
    tick(explorer, "female")
    press(explorer, "Pin")
    slide(simulator, "Heteroskedasticity", "4")
    slide(experiment, "b", "7")
    points = game.locator(".nbreg-surface").first
    points.press("ArrowRight")
    with redrawn(game):
        points.press("Shift+ArrowUp")
    last = [shown(widget) for widget in widgets(notebook)]
    expect(page.locator(".jp-OutputArea img >> visible=true")).to_have_count(0)
    saved = notebook.save()
    for before, after, words in zip(first[1:], saved[1:], LAST_TEXTS, strict=True):
        assert words in text(after)
        assert "may be behind" not in text(after)
        assert figure(after) != figure(before)
        ((work,),) = after.metadata.nbreg.values()
        assert work.version == 1
        assert len(json.dumps(work)) < 2500  # no data

    # With the kernel gone, the controls are off, and the page is as it was last seen.
    notebook.restart()
    for number in range(len(CELLS)):
        expect(notebook.widget(number)).to_contain_text("Run the cell", timeout=5000)
    expect(control(explorer, "tenure")).to_be_disabled()
    expect(control(simulator, "Heteroskedasticity")).to_be_disabled()
    notebook.save()
    notebook.shut_down()
    with no_kernel_starts(page):
        for path in (handed_in(notebook.path), notebook.path):
            assert_shows_the_last_results(host.open(page, path.name, with_kernel=False))
    notebook = host.open(page, notebook.path.name)
    assert_shows_the_last_results(notebook)

    # Running everything again gives what the code says. The work stays one click away.
    notebook.command("notebook:run-all-cells")
    tick(widgets(notebook)[0], "married")
    assert "female" not in text(notebook.save()[1])
    notebook = host.open(page, notebook.path.name)
    for widget in widgets(notebook):
        press(widget, "Restore")
    assert [shown(widget) for widget in widgets(notebook)] == last
    expect(control(notebook.widget(), "Earlier work")).to_contain_text("married")
    button(notebook.widget(), "Discard").click()

    # Once it is in the cells, the code alone rebuilds it.
    for widget in widgets(notebook):
        button(widget, "Keep in cell").click()
        expect(widget).to_contain_text("The cell now rebuilds this state")
    assert notebook.source(1).startswith("%explore wage ~ educ + exper + female")
    assert notebook.source(4).endswith("]])  # by eye\ngame")
    notebook.command("notebook:run-all-cells")
    expect(page.get_by_text("The cell now rebuilds this state")).to_have_count(0)
    assert [shown(widget) for widget in widgets(notebook)] == last
    expect(control(page, "Earlier work")).to_have_count(0)
    notebook.shut_down()
    assert [error for error in page.errors if "blob:" in error] == []


def test_a_reopened_tab_a_second_run_and_a_cell_that_cannot_be_rewritten(run, page):
    cell = "import weakref\nw = nbreg.simulate(reps=50)\nw.n = 30\n"
    notebook = run("made = []", cell + "made.append(weakref.ref(w.controller))\nw")
    slide(notebook.widget(), "Heteroskedasticity", "1")
    notebook.save()
    page.evaluate(f"{PANEL}.close()")
    expect(page.locator(".nbreg")).to_have_count(0)
    page.evaluate(
        "async (path) => { await jupyterapp.commands.execute('docmanager:open', {path}); }",
        notebook.path.name,
    )
    slide(notebook.widget(), "Heteroskedasticity", "3")
    assert "power=3" in text(notebook.save()[2])

    for _ in range(4):  # IPython also keeps the last three values, as `_`, `__` and `___`
        notebook.run_cell(2)
    assert notebook.python("[ref() is None for ref in made[:2]]") == [True, True]
    button(notebook.widget(), "Discard").click()
    button(notebook.widget(), "Keep it after all").click()
    press(notebook.widget(), "Restore")
    button(notebook.widget(), "Keep in cell").click()
    expect(notebook.widget()).to_contain_text("in a new cell below")
    assert notebook.source(2).startswith(cell)
    assert "power=3" in notebook.source(3)


def test_an_export_has_the_results_and_no_stray_text(run, page, tmp_path):
    notebook = run("%explore wage ~ educ")
    tick(notebook.widget(), "exper")
    notebook.save()
    for sanitise in (True, False):
        exporter = HTMLExporter(sanitize_html=sanitise)
        html = exporter.from_notebook_node(nbformat.read(notebook.path, 4))[0]
        (tmp_path / "export.html").write_text(html, encoding="utf-8")
        exported = page.context.new_page()
        exported.goto((tmp_path / "export.html").as_uri())
        expect(exported.get_by_text("0.6443").first).to_be_visible()
        expect(exported.locator(".jp-OutputArea img")).to_be_visible()
        expect(exported.locator(f"text={STRAY}")).to_have_count(0)
        assert "nbreg-" not in exported.inner_text("body")
    page.blocked.clear()  # nbconvert's own template asks for scripts


def test_saved_widget_state_without_its_kernel_has_its_controls_off(jupyter, page):
    """A headless run stores the widget's state, from which JupyterLab and exports draw it."""
    cell = nbformat.v4.new_code_cell("import nbreg\nnbreg.simulate(reps=50)")
    contents = NotebookClient(nbformat.v4.new_notebook(cells=[cell])).execute()
    contents.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(contents, jupyter.folder / "headless.ipynb")
    notary = NotebookNotary(data_dir=str(jupyter.folder / ".jupyter_data_dir"))
    notary.sign(nbformat.read(jupyter.folder / "headless.ipynb", 4))
    notebook = jupyter.open(page, "headless.ipynb")
    expect(notebook.widget()).to_contain_text("Run the cell", timeout=5000)
    expect(control(notebook.widget(), "Heteroskedasticity")).to_be_disabled()
    notebook.shut_down()


def test_a_notebook_saved_by_the_first_release_opens_whole(jupyter, page):
    old = Path(__file__).with_name("saved_by_0.1.0.json")
    shutil.copy(old, jupyter.folder / "old.ipynb")
    notebook = jupyter.open(page, "old.ipynb")
    expect(notebook.output(1).get_by_text("Pinned models")).to_be_visible()
    assert notebook.save()[1].outputs == nbformat.read(old, 4).cells[1].outputs
    notebook.command("notebook:run-all-cells")
    expect(control(notebook.widget(), "Formula")).to_have_value("wage ~ educ + exper")
    expect(notebook.widget()).to_contain_text("Pinned models")
    notebook.shut_down()
