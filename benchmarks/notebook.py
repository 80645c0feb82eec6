"""From moving a control to the next painted frame, in JupyterLab under Chromium."""

import tempfile
from pathlib import Path
from statistics import median

from hosts import Jupyter, chromium, offline_page
from timing import print_row, shown

EMPTY = """
import anywidget, traitlets
class Empty(anywidget.AnyWidget):
    _esm = '''export default {render({model, el}) {
        el.innerHTML = '<div id="empty"><button>go</button><span></span></div>';
        el.querySelector('button').onclick = () => {
            model.set('asked', model.get('asked') + 1);
            model.save_changes();
        };
        model.on('change:answer', () => { el.querySelector('span').textContent = model.get('answer'); });
    }}'''
    asked, answer = traitlets.Int().tag(sync=True), traitlets.Int().tag(sync=True)
empty = Empty()
empty.observe(lambda change: setattr(empty, 'answer', change.new), 'asked')
empty
"""
INTERACT = """
import ipywidgets, matplotlib.pyplot as plt, statsmodels.formula.api as smf
fan = nbreg.dataset('fan_noise')
@ipywidgets.interact(weighted=False)
def draw(weighted):
    fit = smf.wls('y ~ x', fan, weights=fan.x ** -float(weighted)).fit()
    print(fit.summary().tables[1])
    _, (left, right) = plt.subplots(1, 2, figsize=(9, 3))
    left.scatter(fan.x, fan.y); left.plot(fan.x, fit.fittedvalues); right.scatter(fit.fittedvalues, fit.wresid)
    plt.show()
"""
LARGE = """
large = pd.DataFrame(np.random.default_rng(0).normal(size=(10**6, 11)), columns=['y', *'abcdefghij'])
nbreg.explore(large, 'y ~ .')
"""
# Runs `move`, waits until `state` is something new, and then for the frame that shows it.
TRIAL = """async (root, [move, state, step]) => {
    const read = () => new Function('root', `return ${state}`)(root), before = read(), start = performance.now();
    await new Promise((done) => {
        const watch = new MutationObserver(() => read() && read() !== before && (watch.disconnect(), done()));
        watch.observe(root, {subtree: true, childList: true, attributes: true, characterData: true});
        new Function('root', 'step', move)(root, step);
    });
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}"""
REVISION = "root.dataset.revision"
SLIDE = "const s = root.querySelector('[type=range]'); s.value = 1 + step / 20; s.dispatchEvent(new Event('input'))"


def click(selector):
    return f"root.querySelector('{selector}').click()"


def timed(root, move, state, trials=40):
    root.scroll_into_view_if_needed()
    times = []
    for step in range(trials):
        root.page.wait_for_timeout(60 + step % 17)  # out of step with the screen's frames
        times.append(root.evaluate(TRIAL, [move, state, step]))
    root.page.wait_for_timeout(2000)
    return median(times[3:])


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Jupyter.start(Path(folder)) as jupyter,
        chromium() as browser,
        offline_page(browser, height=900) as page,
    ):
        notebook = jupyter.run(
            page, EMPTY, INTERACT, "%explore wage ~ educ + tenure", "nbreg.simulate()", LARGE
        )
        explorer, simulator, large = map(notebook.widget, range(3))
        empty = timed(page.locator("#empty"), click("button"), "root.lastChild.textContent")
        peer = timed(
            page.locator(".widget-interact"), click("input"), "root.querySelector('img')?.src", 15
        )
        rows = [
            (
                "explorer on wage1: tick a variable",
                timed(explorer, click("[aria-label=exper]"), REVISION),
                "8×, and 2 round trips",
            ),
            ("the slider, with 2,000 replications", timed(simulator, SLIDE, REVISION), "5×"),
            (
                "explorer on 1,000,000 × 10",
                timed(large, click("[type=checkbox][aria-label=j]"), REVISION, 15),
                "1×",
            ),
        ]
    print(
        "`interact` with statsmodels and matplotlib, "
        f"on 200 rows: {shown(peer)} ms. An empty round trip: {shown(empty)} ms.\n"
    )
    print_row("Work", "nbreg, ms", "Ratio to `interact`", "Round trips", "Target", header=True)
    for work, ours, target in rows:
        print_row(work, shown(ours), f"**{peer / ours:.1f}×**", f"{ours / empty:.1f}", target)
