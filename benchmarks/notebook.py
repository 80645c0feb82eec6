"""From moving a control to the next painted frame, in JupyterLab under Chromium."""

import tempfile
from pathlib import Path
from statistics import median

from hosts import Jupyter, chromium, offline_page
from playwright.sync_api import expect
from timing import TRIAL, print_row, scaled, shown

EMPTY = """
import anywidget, traitlets
class Empty(anywidget.AnyWidget):
    _esm = '''export default {render({model, el}) {
        el.innerHTML = '<div id="empty"><button>go</button><span></span></div>';
        el.querySelector('button').onclick = () => {
            model.set('asked', model.get('asked') + 1);
            model.save_changes();
        };
        model.on('change:answer', () => {
            el.querySelector('span').textContent = model.get('answer');
        });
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
    left.scatter(fan.x, fan.y); left.plot(fan.x, fit.fittedvalues)
    right.scatter(fit.fittedvalues, fit.wresid)
    plt.show()
"""
LIVE = """%%lm
m <- lm(y ~ x, fan_noise, weights = x^-slider(2, 0, 4, step = 0.1))
par(mfrow = c(1, 2))
plot(y ~ x, fan_noise); abline(m)
plot(fitted(m), sqrt(weights(m)) * resid(m))
m
"""
PROBIT = '%explore inlf ~ educ + age, data = mroz, family = "probit"'
LARGE = f"""
values = np.random.default_rng(0).normal(size=({scaled(1_000_000)}, 11))
large = pd.DataFrame(values, columns=['y', *'abcdefghij'])
nbreg.explore(large, 'y ~ .')
"""
# Runs `move`, waits until `state` is something new, and then for the frame that shows it.
TIMER = """async (root, [move, state, step]) => {
    const read = () => new Function('root', `return ${state}`)(root);
    const before = read(), start = performance.now();
    await new Promise((done) => {
        const changed = () => read() && read() !== before && (watch.disconnect(), done());
        const watch = new MutationObserver(changed);
        const all = {subtree: true, childList: true, attributes: true, characterData: true};
        watch.observe(root, all);
        new Function('root', 'step', move)(root, step);
    });
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}"""
TABLE = "root.querySelector('[data-table] tbody').textContent"
EVERYTHING = "root.dataset.revision"
POINTING_MS = 100  # from reaching a box to clicking it
WORKERS = "exper nonwhite female married numdep smsa south west"
WOMEN = "exper kidslt6 kidsge6 hushrs husage huseduc motheduc city"
LETTERS = "b c d e f g h i j"
CARDS = "root.querySelector('.nbreg-cards').textContent"
SLIDE = """
const slider = root.querySelector('[type=range]');
slider.focus();
slider.value = (step % 40 + 21) % 41 / 10;
slider.dispatchEvent(new Event('input'));
"""
UNFORESEEN = SLIDE.replace("slider.focus();", "")


def click(selector):
    return f"root.querySelector('{selector}').click()"


def tick(names):
    """In turn, since the explorer remembers its last few fits."""
    name = f"{names.split()}[step % {len(names.split())}]"
    return f"root.querySelector(`[type=checkbox][aria-label=${{{name}}}]`).click()"


def timed(root, move, state, trials=40, pointing=None):
    root.scroll_into_view_if_needed()
    times = []
    for step in range(4 if TRIAL else trials):
        root.page.wait_for_timeout(60 + step % 17)  # out of step with the screen's frames
        if pointing:
            root.get_by_label(pointing[step % len(pointing)], exact=True).hover()
            root.page.wait_for_timeout(POINTING_MS)
        expect(root).not_to_have_attribute("data-pending", "true")
        times.append(root.evaluate(TIMER, [move, state, step]))
    root.page.mouse.move(0, 0)
    root.page.wait_for_timeout(2000)
    return median(times[3:])


def main():
    cells = [
        EMPTY,
        INTERACT,
        "%explore wage ~ educ + tenure",
        "nbreg.simulate()",
        PROBIT,
        LARGE,
        LIVE,
    ]
    with (
        tempfile.TemporaryDirectory() as folder,
        Jupyter.start(Path(folder)) as jupyter,
        chromium() as browser,
        offline_page(browser, height=900) as page,
    ):
        notebook = jupyter.run(page, *cells)
        explorer, simulator, probit, large, live = map(notebook.widget, range(5))
        empty = timed(page.locator("#empty"), click("button"), "root.lastChild.textContent")
        interact = page.locator(".widget-interact")
        peer = timed(interact, click("input"), "root.querySelector('img')?.src", 15)
        rows = {
            "explorer on wage1: point at a variable, then tick it": timed(
                explorer, tick(WORKERS), TABLE, pointing=WORKERS.split()
            ),
            "the same, with no pointing": timed(explorer, tick(WORKERS), EVERYTHING),
            "a probit on mroz: point, then tick": timed(
                probit, tick(WOMEN), TABLE, pointing=WOMEN.split()
            ),
            "the probit, with no pointing": timed(probit, tick(WOMEN), EVERYTHING),
            "explorer on 1,000,000 × 10: its table": timed(large, tick(LETTERS), TABLE, 18),
            "the same: table and plots": timed(large, tick(LETTERS), EVERYTHING, 18),
            "the simulator's slider, computed ahead": timed(simulator, SLIDE, CARDS),
            "a live cell with a fit, its table and two plots": timed(live, UNFORESEEN, EVERYTHING),
            "the same, computed ahead": timed(live, SLIDE, TABLE.replace("[data-table] ", "")),
        }
    print(f"`interact` takes {shown(peer)} ms, and an empty round trip {shown(empty)} ms.\n")
    print_row("Work", "nbreg, ms", "Ratio to `interact`", "Round trips", header=True)
    for work, ours in rows.items():
        print_row(work, shown(ours), f"**{peer / ours:.1f}×**", f"{ours / empty:.1f}")
