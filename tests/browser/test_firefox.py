"""Each widget's main job, saving, and a saved page, in Firefox."""

import nbformat
import pytest
from firefox import ENTER, Firefox
from hosts import PANEL, SETUP, write_notebook

import nbreg

pytestmark = pytest.mark.full

CELLS = {
    "explorer": "%explore wage ~ educ",
    "simulator": "nbreg.simulate(reps=200)",
    "experiment": "%%experiment reps = 200\nb <- slider(5, 0, 9, step = 1)\nx <- rnorm(30)\n"
    "y <- b * x + rnorm(30)\nm <- lm(y ~ x)\ntruth(x = b)",
    "by_hand": "nbreg.by_hand(nbreg.lm('wage ~ educ', wage1[:40]))",
}


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with Firefox.start(tmp_path_factory.mktemp("firefox") / "profile") as started:
        yield started


def part(kind, selector=""):
    return f"document.querySelector('.nbreg-{kind} {selector}')"


def named(kind, label):
    return part(kind, f'[aria-label="{label}"]')


def worded(kind, tag, text):
    candidates = f"[...document.querySelectorAll('.nbreg-{kind} {tag}')]"
    return f"{candidates}.find((each) => each.textContent.trim().startsWith({text!r}))"


def says(kind, text):
    return f"{part(kind)}?.textContent.includes({text!r})"


def command(name):
    return f"jupyterapp.commands.execute('{name}').then(() => null)"


def test_the_widgets_work_and_are_saved(firefox, jupyter):
    path = jupyter.folder / "firefox.ipynb"
    write_notebook(path, [SETUP, *CELLS.values()])
    firefox.goto(f"{jupyter.url}/lab/workspaces/firefox/tree/{path.name}?token={jupyter.token}")
    firefox.wait_for(
        f"window.jupyterapp && {PANEL}?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    firefox.wait_for("!document.querySelector('#jupyterlab-splash')")
    firefox.evaluate(command("notebook:run-all-cells"))
    firefox.wait_for(" && ".join(map(part, CELLS)))

    firefox.click(worded("explorer", "li label", "exper"))
    firefox.wait_for(says("explorer", "0.6443"))
    firefox.click(worded("explorer", "button", "Pin"))
    firefox.wait_for(says("explorer", "Pinned models"))
    firefox.click(named("explorer", "Formula"))
    firefox.type(f" + tenure{ENTER}")
    firefox.wait_for(says("explorer", "0.5990"))
    pixels = f"{part('explorer', 'canvas')}.getContext('2d').getImageData(0, 0, 400, 400).data"
    assert firefox.evaluate(f"{pixels}.filter(Boolean).length") > 2000

    firefox.drag(named("simulator", "Heteroskedasticity"), right=300)
    firefox.wait_for(says("simulator", nbreg.simulate(power=4, reps=200).view["reading"]))
    firefox.drag(named("experiment", "b"), right=300)
    firefox.drag(named("by_hand", "Right end of the line"), down=-40)
    firefox.wait_for(f"{named('by_hand', 'Code')}.value.includes('slope=0.')")

    firefox.evaluate(command("docmanager:save"))
    cells = nbformat.read(path, 4).cells[1:]
    for cell, words in zip(cells, ["+ tenure", "power=4", "b=9", "slope=0."], strict=True):
        ((work,),) = cell.metadata.nbreg.values()
        assert words in work.call
        assert "image/png" in cell.outputs[-1].data
    images = "[...document.querySelectorAll('.jp-OutputArea img')]"
    assert firefox.evaluate(f"{images}.map((each) => each.checkVisibility())") == [False] * 4

    firefox.evaluate(command("notebook:run-all-cells"))
    firefox.wait_for(" && ".join(worded(kind, "button", "Restore") for kind in CELLS))
    firefox.click(worded("explorer", "button", "Restore"))
    firefox.wait_for(says("explorer", "0.5990"))
    firefox.evaluate(f"{PANEL}.sessionContext.shutdown()")
    firefox.wait_for(says("explorer", "Run the cell"))


def test_a_saved_page(firefox, tmp_path):
    simulator = nbreg.simulate(reps=200)
    firefox.goto(simulator.save_html(tmp_path / "fan.html", {"power": (0, 4, 1)}).as_uri())
    firefox.drag(named("simulator", "Heteroskedasticity"), right=300)
    simulator.power = 4
    firefox.wait_for(says("simulator", simulator.view["reading"]))
