"""The controller, its adapter, and what they put in a notebook or on a page."""

import asyncio
import base64
import gc
import gzip
import json
import re
import time
import uuid
import weakref
from unittest.mock import Mock

import ipywidgets
import numpy as np
import pytest
from IPython.utils.capture import capture_output

import nbreg
from nbreg.report.scene import Axis, Mark, Scene
from nbreg.report.table import Table
from nbreg.teach.live.controls import positions
from nbreg.widgets import ahead, web_page
from nbreg.widgets.adapter import Live
from nbreg.widgets.controller import Controller
from nbreg.widgets.inputs import Quantity, Text
from nbreg.widgets.keeping import Rebuild, rewritten


class Root(Controller):
    """The smallest widget: a square root, and a slider for each word of `extra`."""

    kind = "root"
    exposed = ("state", "data")

    x = Quantity(4)
    extra = Text("")

    def __init__(self, **inputs):
        self.data = np.zeros(3)
        super().__init__(inputs)

    def compute(self):
        self.declare({name: Quantity(1) for name in self.extra.split()})
        if self.x < 0:
            raise nbreg.NbregError("`x` is negative.")
        return self.x**0.5

    def render(self):
        return {"root": self.state, "constant": b"1234"}

    def tables(self):
        return [Table(subtitle=f"{word} {self.state:g}") for word in ["Root", *self.extra.split()]]

    def scenes(self):
        point = Mark("points", "root", np.ones(1), np.full(1, self.state))
        return [Scene("Root", Axis("x", 0, 2), Axis("y", 0, 9), [point])]

    def call(self):
        return f"root(x={self.state**2:g})"

    def sliders(self):
        return {"x": positions(0, 9, 1)} | {name: [1, 2] for name in self.extra.split()}


class Browser:
    """Stands at the other end of a widget's comm."""

    def __init__(self, widget):
        self.widget = widget
        self.messages = []
        comm = Mock(comm_id=widget.model_id, send=lambda data, buffers: self.messages.append(data))
        comm.close = widget.comm.close
        widget._trait_values["comm"] = comm

    def say(self, **message):
        self.messages.clear()
        self.widget._handle_custom_msg(message, [])
        return self.messages

    def act(self, name, *arguments):
        (update,) = self.say(id=str(self.widget.controller.revision), actions=[[name, arguments]])
        return update["state"]

    def positions_ahead(self):
        contents = [message.get("content", {}) for message in self.messages]
        return [content["position"] for content in contents if "ahead" in content]


def test_a_mistake_keeps_the_last_state_and_a_preview_changes_nothing():
    root = Root()
    assert root.preview({"x": 9})["root"] == 3
    assert (root.x, root.view["root"], root.revision) == (4, 2, 1)
    root.x = -1
    assert (root.view["root"], root.view["stale"], root.error) == (2, True, "`x` is negative.")
    with pytest.raises(nbreg.NbregError, match="Did you mean `extra`"):
        Root(extras="a")


def test_a_number_prints_the_same_after_a_trip_through_the_browser():
    assert repr(Root(x=9.0).inputs) == repr(Root(x=9).inputs)


def test_a_sliders_positions_are_the_browsers():
    assert positions(-0.2, 0.45, 0.1) == [-0.2, -0.1, 0, 0.1, 0.2, 0.3, 0.4]


def test_inputs_are_traits_and_may_come_and_go():
    widget = Live(Root())
    widget.extra = "a layout"
    slider = ipywidgets.FloatSlider(3)
    link = ipywidgets.link((slider, "value"), (widget, "a"))
    assert widget.view["inputs"] == {"x": 4, "extra": "a layout", "a": 3, "layout": 1}
    Browser(widget).act("set", {"a": 5})
    assert slider.value == 5
    link.unlink()
    with widget.hold_trait_notifications():
        widget.x = 16
        widget.extra = ""
    assert (widget.state, widget.extra) == (4, "")
    with pytest.raises(nbreg.NbregError, match="no option `a`"):
        widget.a = 2
    with pytest.raises(nbreg.NbregError, match="must be a number"):
        widget.x = "four"
    with pytest.raises(AttributeError):
        widget.data = None


def test_only_what_changed_is_sent_and_in_one_message():
    browser = Browser(Live(Root()))
    state = browser.act("set", {"x": 9})
    assert (state["_view.root"], state["x"]) == (3, 9)
    assert browser.messages[0]["buffer_paths"] == []
    assert "_view.error" not in state
    assert browser.widget.get_state()["_view.constant"] == b"1234"


def test_work_is_versioned_and_only_good_states_count():
    widget = Live(Root())
    widget.x = 1
    assert widget.get_state()["_view.work"] is None  # code rebuilds it
    browser = Browser(widget)
    work = browser.act("set", {"x": 9})["_view.work"]
    assert work == {"version": 1, "call": "root(x=9)", "choices": {"x": 9, "extra": ""}}
    assert "_view.work" not in browser.act("set", {"x": -1})

    fresh = Browser(Live(Root()))
    assert "newer nbreg" in fresh.act("restore_work", work | {"version": 2})["_view.error"]
    assert "can't be read" in fresh.act("restore_work", work | {"choices": [1]})["_view.error"]
    assert fresh.act("restore_work", work)["_view.root"] == 3


@pytest.fixture
def notebook(session):
    """Runs code as the cell with a given id."""
    shell = session.shell
    session.names.update(Live=Live, Root=Root)

    def run(code, cell=None):
        shell.parent_header = {"metadata": {"cellId": cell}, "header": {"msg_id": uuid.uuid4().hex}}
        shell.run_cell(code, store_history=True).raise_error()

    yield run
    del shell.parent_header


def texts(outputs):
    return "\n".join(output.data["text/plain"] for output in outputs)


def test_a_headless_run_saves_the_last_tables_and_figure(notebook):
    with capture_output() as first:
        notebook("w = Live(Root())\ndisplay(w)")
    assert "Root 2" in texts(first.outputs)
    assert base64.b64decode(first.outputs[-1].data["image/png"]).startswith(b"\x89PNG")
    with capture_output() as second:
        notebook("w.x = 1\nw.x = 9\nw.extra = 'a b c d'")
    assert re.findall(r"\w+ \d", texts(second.outputs)) == ["Root 3", "a 3", "b 3", "c 3", "d 3"]
    assert second.outputs[-1].data["image/png"] != first.outputs[-1].data["image/png"]
    assert "may be behind" not in texts(second.outputs)


def test_other_hosts_say_that_they_may_be_behind_and_save_no_old_figure(notebook, session):
    notebook("w = Live(Root())\ndisplay(w)")
    browser = Browser(session["w"])
    browser.act("set", {"x": 9})
    with capture_output() as updates:
        browser.say(host="other", draw=False)
    assert re.search(r"(?s)Root 3.*may be behind.*root\(x=9\)", texts(updates.outputs))
    assert "image/png" not in updates.outputs[-1].data


def test_running_a_cell_again_frees_its_widget_unless_the_user_holds_it(notebook, session):
    notebook("w = Live(Root())", cell="one")
    notebook("other = Live(Root())\nget_ipython().run_cell('1;')", cell="two")
    data = weakref.ref(session["w"].data)
    session["_oh"][99] = session.names["_99"] = session["w"]
    Browser(session["w"]).act("set", {"x": 9})
    gc.disable()
    try:
        notebook("w = Live(Root())", cell="one")
    finally:
        gc.enable()
    assert data() is None
    assert session["w"]._fixed["earlier"]["call"] == "root(x=9)"
    assert session["other"].comm is not None

    held = session["w"]
    notebook("w = Live(Root())", cell="one")
    held.x = 25
    assert (held.comm, held.state) == (None, 5)
    held._ipython_display_()
    assert held.comm is not None


def computed_ahead(widget, interrupt=lambda: None):
    browser = Browser(widget)

    async def wait():
        browser.say(ahead="x", ticket="t")
        assert browser.positions_ahead() == []  # the handler returns at once
        while widget.conversation.ahead._is_scheduled:
            await asyncio.sleep(0)
            if len(browser.positions_ahead()) == 2:
                interrupt()

    asyncio.run(wait())
    return browser.positions_ahead()


def test_positions_are_computed_nearest_first_and_stay_out_of_the_state():
    widget = Live(Root())
    before = widget.get_state()
    assert computed_ahead(widget) == [4, 3, 5, 2, 6, 1, 7, 0, 8, 9]
    assert widget.get_state() == before


def test_computing_ahead_stops_for_a_cell_and_at_its_cap(notebook, monkeypatch):
    assert computed_ahead(Live(Root()), lambda: notebook("1;")) == [4, 3]
    monkeypatch.setattr(ahead, "MOST_BYTES", 1)
    assert computed_ahead(Live(Root())) == [4]


def test_a_slow_position_is_broken_off_and_those_beyond_it_are_left():
    class Slow(Root):
        def compute(self):
            deadline = time.monotonic() + 30
            while self.x > 5 and time.monotonic() < deadline:
                self.tell({"progress": 0.5})
            return super().compute()

    assert computed_ahead(Live(Slow())) == [4, 3, 5, 2, 1, 0]


def page_contents(path):
    packed = re.search(r'data-version="1">([^<]*)<', path.read_text(encoding="utf-8"))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)).splitlines()[0])


def test_a_page_has_a_view_for_each_combination(tmp_path):
    widget = Live(Root(extra="a"))
    path = widget.save_html(tmp_path / "<b>.html", {"x": (1, 9, 8), "a": None})
    views = page_contents(path)["views"]
    assert [(view["root"], view["inputs"]["a"]) for view in views] == [
        (1, 1),
        (1, 2),
        (3, 1),
        (3, 2),
    ]
    assert "<title>&lt;b&gt;</title>" in path.read_text(encoding="utf-8")
    assert (widget.x, widget.a) == (4, 1)


@pytest.mark.parametrize(
    ("name", "sliders", "message"),
    [
        ("a.html", "y", "no slider `y`"),
        ("a.html", 3, "must name the sliders"),
        ("a.html", {"x": (3, 1, 1)}, r"\(low, high, step\)"),
        ("a.html", {"x": (0, 1e300, 1e-300)}, "the most is 5,000"),
        ("a.ipynb", None, "must end in .html"),
        ("missing/a.html", None, "no folder"),
    ],
)
def test_a_page_is_refused(tmp_path, name, sliders, message):
    with pytest.raises(nbreg.NbregError, match=message):
        Live(Root()).save_html(tmp_path / name, sliders)
    assert list(tmp_path.iterdir()) == []


def test_a_page_that_would_be_too_large_is_refused_early(tmp_path):
    class Bulky(Root):
        def render(self):
            rendered.append(self.x)
            return {"noise": np.random.default_rng(self.x).bytes(50_000)}

    rendered = []
    with pytest.raises(nbreg.NbregError, match=f"the most is {web_page.MOST_MEGABYTES} MB"):
        Live(Bulky()).save_html(tmp_path / "a.html", {"x": (0, 1000, 1)})
    assert len(rendered) < 20


CALL = "nbreg.explore(d, 'y ~ z')"
UNNAMED = "nbreg.explore(your_data, 'y ~ z')"
WEIGHTED = "nbreg.explore(d, 'y ~ z', weights='your_weights', loess=True)"
MAGIC = "%explore y ~ z, data = d"


@pytest.mark.parametrize(
    ("cell", "call", "expected"),
    [
        ("%explore y ~ x", CALL, MAGIC),
        ("# %explore\nv = %explore y ~ \\\n  x\nv", CALL, f"# %explore\nv = {MAGIC}\nv"),
        ("é = 'é'; v = explore(d,\n 'y ~ x')  # é", CALL, "é = 'é'; v = explore(d, 'y ~ z')  # é"),
        ("%time f()\ndisplay(nb.explore(d))", CALL, "%time f()\ndisplay(nb.explore(d, 'y ~ z'))"),
        ("nbreg.explore(d[d.x > 0], 'y ~ x')", UNNAMED, "nbreg.explore(d[d.x > 0], 'y ~ z')"),
        ("explore(fits[0])", CALL, "explore(fits[0], 'y ~ z')"),
        ("explore(d, weights=w[1:])", WEIGHTED, "explore(d, 'y ~ z', weights=w[1:], loess=True)"),
        ("explore(d, weights=w)", "nbreg.explore(d, pins=['y ~ x, weights = your_weights'])", None),
        ("explore?\nexplore(d)", CALL, None),
        ("explore(d", CALL, None),
        ("print('explore(d)')", CALL, None),
        ("explore(d)\nexplore(d)", CALL, None),
        ("for d in ds:\n    explore(d)", CALL, None),
        ("v = explore(d)\nv.pin()\nv", CALL, None),
        ("v = %explore d\nv.formula = 'y ~ 1'", CALL, None),
        ("%%lm\nexplore(m)", CALL, None),
        ("explore(data_or_fit=d[:5])", UNNAMED, None),
    ],
)
def test_keeping_touches_only_the_call(cell, call, expected):
    assert rewritten(cell, Rebuild(call, MAGIC), has_import=True) == expected


def test_keeping_picks_its_own_call_and_imports_what_it_needs():
    second = Rebuild(CALL, magic=None, order=1, count=2)
    kept = rewritten("a = %explore d\nb = %explore d", second, has_import=False)
    assert kept == f"import nbreg\na = %explore d\nb = {CALL}"
    script = Rebuild("nbreg.experiment('...')", "%%experiment n = 5\nx <- 2")
    assert rewritten("%%experiment\nx <- 1", script, has_import=False) == script.magic
