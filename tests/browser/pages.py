"""Reading and working the widgets as a user sees them."""

import re
from pathlib import Path

from hosts import redrawn

AXE = Path(__file__).parents[2] / "js/node_modules/axe-core/axe.min.js"


def control(widget, label):
    return widget.get_by_label(label, exact=True)


def button(widget, name):
    return widget.get_by_role("button", name=name, exact=True)


def choose(widget, label, value):
    with redrawn(widget):
        control(widget, label).select_option(value)


def tick(widget, label):
    with redrawn(widget):
        control(widget, label).click()


def press(widget, name):
    with redrawn(widget):
        button(widget, name).click()


def enter(widget, label, text):
    with redrawn(widget):
        control(widget, label).fill(text)
        control(widget, label).press("Enter")


def row(widget, term, table="Coefficients"):
    return widget.locator(f'[data-table="{table}"] tr').filter(
        has=widget.page.get_by_text(term, exact=True)
    )


def numbers(widget, term, table="Coefficients"):
    texts = row(widget, term, table).locator("td").all_inner_texts()
    return [
        float(number) for text in texts for number in re.findall(r"-?\d[\d.]*(?:e-?\d+)?", text)
    ]


def marks(widget, name):
    return widget.locator(f'[data-mark="{name}"]')


def vertices(mark):
    return [
        (float(x), float(y))
        for x, y in re.findall(r"[ML](-?[\d.]+),(-?[\d.]+)", mark.get_attribute("d"))
    ]


def in_data(plot, mark):
    """A line's vertices in the data's units, read off the ticks that the plot shows."""
    ticks = plot.evaluate(
        """(plot) => [...plot.querySelectorAll('.nbreg-axes > g')].map((tick) => {
            const {e, f} = tick.transform.baseVal[0].matrix;
            const inner = plot.querySelector('svg svg');
            const across = tick.firstChild.hasAttribute('y2');
            const value = +tick.textContent.replace('−', '-');
            return [across, across ? e - inner.x.baseVal.value : f - inner.y.baseVal.value, value];
        })"""
    )

    def value(pixel, across):
        (_, first, low), *_, (_, last, high) = (tick for tick in ticks if tick[0] == across)
        return low + (pixel - first) * (high - low) / (last - first)

    return [(value(x, True), value(y, False)) for x, y in vertices(mark)]


def inked(plot):
    """How many pixels of the plot's canvas are painted."""
    return plot.locator("canvas").evaluate(
        "(c) => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.filter((v, "
        "at) => v && at % 4 === 3).length"
    )


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=8)
    page.mouse.up()


def serious_findings(widget):
    widget.page.evaluate(AXE.read_text(encoding="utf-8"))
    found = widget.evaluate("async (root) => (await axe.run(root)).violations")
    return [
        (each["id"], each["nodes"][0]["html"])
        for each in found
        if each["impact"] in ("serious", "critical")
    ]
