"""Restore, Keep in cell and the keyboard, in JupyterLab with its default windowing."""

import json
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from hosts import PANEL, SETUP, Jupyter, offline_page, redrawn, write_notebook
from pages import button, control, press, tick
from playwright.sync_api import expect

pytestmark = pytest.mark.full

EXPLORE = 'nbreg.explore(wage1, "wage ~ educ")'
SCRIPT = "seed <- slider(1, 0, 9)\nx <- rnorm(30)\ny <- seed * x + rnorm(30)\nm <- lm(y ~ x)\n"
EXPERIMENT = f"%%experiment reps = 200\n{SCRIPT}truth(x = seed)"


@pytest.fixture(scope="module")
def jupyter(tmp_path_factory):
    with Jupyter.start(tmp_path_factory.mktemp("windowed"), windowing=True) as started:
        yield started


def cell(number):
    return f"{PANEL}.model.cells.get({number})"


def edit(notebook, number, source):
    notebook.page.evaluate(f"(source) => {cell(number)}.sharedModel.setSource(source)", source)


def keep(widget, note):
    button(widget, "Keep in cell").click()
    expect(widget).to_contain_text(note)


def run_again(notebook, number):
    old = notebook.widget().element_handle()
    notebook.run_cell(number)
    old.wait_for_element_state("hidden")
    return notebook.widget()


def test_undo_after_restore_leaves_the_work_in_the_notebook(run):
    notebook = run(EXPLORE, *["pass"] * 40)
    widget = notebook.widget()
    press(widget, "Pin")
    tick(widget, "exper")
    notebook.output(41).evaluate("(output) => output.closest('.jp-Cell').scrollIntoView()")
    saved = notebook.save()[1]
    assert "wage ~ educ + exper" in str(saved.outputs)
    ((work,),) = saved.metadata.nbreg.values()

    widget = run_again(notebook, 1)
    press(widget, "Restore")
    tick(widget, "tenure")
    expect(control(widget, "Earlier work")).to_have_count(0)
    press(widget, "Undo")
    press(widget, "Undo")
    expect(control(widget, "Earlier work")).to_contain_text("exper")
    tick(widget, "female")
    assert work in notebook.save()[1].metadata.nbreg["explorer 0"]
    press(widget, "Restore")
    expect(widget).to_contain_text("Pinned models")


def test_work_saved_by_the_second_release_restores(jupyter, page):
    saved = json.loads(Path(__file__).with_name("work_of_0.2.0.json").read_text())
    write_notebook(jupyter.folder / "old.ipynb", [SETUP, *saved])
    contents = nbformat.read(jupyter.folder / "old.ipynb", 4)
    for old in contents.cells[1:]:
        old.metadata.nbreg = saved[old.source]
    nbformat.write(contents, jupyter.folder / "old.ipynb")
    notebook = jupyter.open(page, "old.ipynb")
    notebook.command("notebook:run-all-cells")
    expect(page.locator(".nbreg")).to_have_count(3)
    for number, (label, value) in enumerate(
        [
            ("Formula", "wage ~ educ + exper"),
            ("Heteroskedasticity", "4"),
            ("Effect of the treatment", "0.8"),
        ]
    ):
        widget = notebook.widget(number)
        press(widget, "Restore")
        expect(control(widget, label)).to_have_value(value)
        expect(widget).to_have_attribute("data-stale", "false")
    expect(notebook.widget()).to_contain_text("Pinned models")
    notebook.shut_down()


def test_keep_writes_only_a_cell_that_is_its_own_to_write(run, page):
    notebook = run(f"w = {EXPLORE}\nw", "w")
    original = notebook.source(1)
    expect(page.locator(".nbreg")).to_have_count(2)
    tick(notebook.widget(), "exper")
    page.evaluate(f"() => {{ {PANEL}.content.activeCellIndex = 1; }}")
    notebook.command("notebook:deselect-all")
    notebook.command("notebook:duplicate-below")
    expect(page.locator(".nbreg")).to_have_count(3)
    keep(notebook.widget(1), "The cell now rebuilds this state")
    assert (notebook.source(1), "educ + exper" in notebook.source(2)) == (original, True)

    # A cell that only shows the widget stands for the one that made it.
    keep(notebook.widget(2), "The cell now rebuilds this state")
    assert (notebook.source(1), notebook.source(3)) == (notebook.source(2), "w")

    edited = original.replace("wage1", "wage1[:50]")
    edit(notebook, 1, edited)
    keep(notebook.widget(), "has been edited since it ran")
    assert notebook.source(1) == edited
    assert notebook.source(2).startswith("import nbreg\nnbreg.explore(wage1, ")

    edit(notebook, 1, original)
    page.evaluate(f"{cell(1)}.setMetadata('editable', false)")
    keep(notebook.widget(), "This cell is locked")
    assert notebook.source(1) == original


def test_a_script_with_a_typo_is_saved_restored_and_kept(run):
    notebook = run(EXPERIMENT)
    widget = notebook.widget()
    with redrawn(widget):
        control(widget, "seed").fill("7")
    typed = f"{SCRIPT}robust <- lm(y ~ x, vcov = 'HC1'))\ntruth(x = seed)"
    with redrawn(widget):
        control(widget, "Script").fill(typed)
        control(widget, "Script").press("Control+Enter")
    assert "robust <- lm" in str(notebook.save()[1].outputs)

    widget = run_again(notebook, 1)
    expect(control(widget, "Earlier work")).to_contain_text("an edited script, reps = 200")
    button(widget, "Restore").click()
    expect(control(widget, "Script")).to_have_value(typed)
    expect(widget.locator(".nbreg-mistaken")).to_contain_text("robust")
    expect(control(widget, "seed")).to_have_value("7")
    keep(widget, "has yet to run without an error")
    assert notebook.source(1) == f"%%experiment reps = 200, seed_ = 7\n{typed}"


def test_shift_enter_and_escape_work_after_a_control(host, page):
    notebook = host.run(page, EXPLORE, "pass")
    widget = notebook.widget()
    own = page.locator(".jp-CodeCell").nth(1)
    tick(widget, "exper")
    formula = control(widget, "Formula")
    formula.fill("wage ~ typo")
    page.keyboard.press("Escape")
    expect(formula).to_have_value("wage ~ educ + exper")
    expect(formula).to_be_focused()
    page.keyboard.press("Escape")
    expect(own).to_be_focused()

    tick(widget, "tenure")
    own.locator(".jp-InputPrompt").click()
    page.keyboard.press("b")
    expect(page.locator(".jp-CodeCell")).to_have_count(4)

    tick(widget, "female")
    page.keyboard.press("Shift+Enter")
    expect(control(notebook.widget(), "Earlier work")).to_contain_text("exper + tenure + female")
    assert page.evaluate(f"{PANEL}.content.activeCellIndex") == 2
    notebook.shut_down()


def test_saving_degrades_where_jupyterlab_lacks_a_method(run, page):
    notebook = run("pass", "pass")
    for number, lacking, may_be_behind in [
        (1, "context.saveAs = context.sessionContext.restartKernel", False),
        (2, "model.sharedModel.insertCell", True),
    ]:
        page.evaluate(f"() => {{ const {{ context, model }} = {PANEL}; {lacking} = undefined; }}")
        edit(notebook, number, EXPLORE)
        notebook.run_cell(number)
        tick(notebook.widget(number - 1), "exper")
        page.wait_for_function(f"JSON.stringify({cell(number)}.toJSON()).includes('educ + exper')")
        outputs = str(notebook.save()[number].outputs)
        assert ("educ + exper" in outputs, "may be behind" in outputs) == (True, may_be_behind)


def test_the_saved_figure_is_hidden_among_outputs_named_as_in_vs_code(run):
    notebook = run(EXPLORE)
    notebook.widget()
    figure = notebook.output(1).locator("img")
    expect(figure).to_be_attached()
    notebook.output(1).evaluate(
        "(area) => { for (const output of area.children) output.className = 'output_container'; }"
    )
    expect(figure).to_be_hidden()
    expect(notebook.widget()).to_be_visible()


@pytest.fixture(scope="module")
def collaborative(tmp_path_factory):
    """jupyter-collaboration would change every other server, so it is installed apart."""
    extras = tmp_path_factory.mktemp("extras")
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", sys.executable]
    subprocess.run([*install, "--target", extras, "jupyter-collaboration"], check=True)
    with Jupyter.start(tmp_path_factory.mktemp("shared"), windowing=True, extras=extras) as started:
        yield started


def settled_outputs(notebook, words):
    """Each output's slot or kind, once the outputs have these words and their figure."""
    outputs = f"{cell(1)}.outputs.toJSON()"
    notebook.page.wait_for_function(
        f"""(words) => JSON.stringify({outputs}).includes(words)
            && {outputs}.every(({{ metadata }}) => metadata?.nbreg?.drawn !== false)""",
        arg=words,
    )
    assert notebook.page.evaluate(f"{outputs}.length === {cell(1)}.toJSON().outputs.length")
    return notebook.page.evaluate(
        f"{outputs}.map((each) => each.metadata?.nbreg?.slot ?? each.output_type)"
    )


def test_a_shared_notebook_that_is_open_twice_keeps_one_set_of_outputs(
    collaborative, browser, page
):
    first = collaborative.run(page, f"display({EXPLORE})\nprint('done')")
    assert page.evaluate(f"{PANEL}.model.collaborative")
    slots = settled_outputs(first, '"stream"')
    with offline_page(browser) as other:
        second = collaborative.open(other, first.path.name)
        second.widget()
        for notebook, term in [(first, "exper"), (second, "tenure")]:
            tick(notebook.widget(), term)
            assert [settled_outputs(each, f"+ {term}") for each in (first, second)] == [slots] * 2

    # What two pages wrote while they were cut off from each other is mended.
    page.evaluate(
        f"""() => {{
            const {{ outputs }} = {cell(1)}.toJSON();
            const doubled = [...outputs.slice(2, -1), ...outputs.slice(2)];
            {cell(1)}.sharedModel.updateOutputs(2, outputs.length, doubled);
        }}"""
    )
    tick(first.widget(), "female")
    assert settled_outputs(first, "+ female") == slots
    first.shut_down()
