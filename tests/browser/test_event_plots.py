import pytest
from pages import enter, in_data, marks, numbers

pytestmark = pytest.mark.full
ZONES = """zones = nbreg.dataset("ezunem")[["city", "year", "luclms", "ez"]].copy()
first = zones.year.where(zones.ez == 1).groupby(zones.city).transform("min")
zones["start"] = first.fillna(10000)
nbreg.explore(zones, "luclms ~ ez | city + year", vcov="~city")"""


def test_an_event_study_typed_into_the_explorer_is_drawn(run):
    widget = run(ZONES).widget()
    enter(widget, "Formula", "luclms ~ sunab(start, year) | city + year")
    estimate, *_ = numbers(widget, "Time since treatment: 2")
    path = marks(widget, "path")
    plot = widget.locator("svg", has=widget.page.locator('[data-mark="path"]')).first
    drawn = {round(x): y for x, y in in_data(plot, path)}
    assert list(drawn) == list(range(-5, 5))
    assert (drawn[-1], drawn[2]) == pytest.approx((0, estimate), abs=0.005)
