"""`asp`, `coord_fixed` and `aspect.ratio` fix a plot's proportions."""

import numpy as np
import pytest
from test_lenient_plots import run

from nbreg.report.as_figure import figure, painted

POINTS = "ggplot(cars, aes(speed, dist)) + geom_point()"


def drawn_axes(code):
    scenes, text = run(code)
    assert text == ""
    for drawn in (painted(scenes), figure(scenes)):
        drawn.draw_without_rendering()
        yield from drawn.axes


@pytest.mark.parametrize(
    ("code", "ratio"),
    [
        ("plot(dist ~ speed, cars, asp = 1)", 1),
        ("plot(cars$dist, cars$speed, asp = 0.5, ylim = c(30, 0))", 0.5),
        ("par(mfrow = c(1, 2)); curve(sin, 0, 7, asp = 2); hist(1:10, asp = 2)", 2),
        (f"{POINTS} + coord_equal()", 1),
        (f"{POINTS} + coord_fixed(0.1, xlim = c(0, 50)) + facet_wrap(~speed > 15)", 0.1),
    ],
)
def test_a_unit_of_y_is_so_many_units_of_x_long(code, ratio):
    for ax in drawn_axes(code):
        across, up = np.ptp(ax.transData.transform([(0, 0), (1, 1)]), axis=0)
        assert up / across == pytest.approx(ratio, rel=1e-3)


@pytest.mark.parametrize(
    "code", [f"{POINTS} + theme(aspect.ratio = 2)", "qplot(speed, dist, data = cars, asp = 2)"]
)
def test_a_ggplot_may_fix_its_panel_instead(code):
    for ax in drawn_axes(code):
        assert ax.bbox.height / ax.bbox.width == pytest.approx(2, rel=1e-3)


@pytest.mark.parametrize(
    ("code", "in_r"),
    [
        ("plot(1:10, (1:10) / 5, asp = 2)", [0.64, 10.36, -1.076875, 3.276875]),
        ("plot(1:10, asp = 1, log = 'x')", [-0.04, 1.04, 0.64, 10.36]),
        ("plot(1:10, asp = NA)", [0.64, 10.36, 0.64, 10.36]),
        ("plot(1:10, asp = -1)", [0.64, 10.36, 0.64, 10.36]),
    ],
)
def test_the_limits_are_those_on_rs_default_device(code, in_r):
    (scene,), _ = run(code)
    assert [scene.x.low, scene.x.high, scene.y.low, scene.y.high] == pytest.approx(in_r)


@pytest.mark.parametrize("code", ["plot(1:3, asp = lacking)", f"{POINTS} + coord_fixed(-1)"])
def test_an_odd_ratio_is_a_note(code):
    (scene,), text = run(code)
    assert scene.shape is None
    assert "This is drawn without" in text
