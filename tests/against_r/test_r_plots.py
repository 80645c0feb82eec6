"""What scripts' plots draw, held to the numbers that R computes for the same plots."""

import numpy as np
import pytest
from answers import R, d, numbers, same
from r_values import assert_as_in_r, printed, session, value_of

from nbreg import NbregError
from nbreg.r.graphics.device import Sheet
from nbreg.r.session import ScriptSession
from nbreg.report.as_figure import figure


def sheets(code, running=None):
    outputs = (running or session()).run(code)
    return [output.thing for output in outputs if isinstance(output.thing, Sheet)]


def scene_of(code):
    (sheet,) = sheets(code)
    return sheet.scenes[0]


def marks(scene, kind):
    return [mark for mark in scene.marks if mark.kind == kind and mark.name != "key"]


def joined(scene, kind, field):
    return np.concatenate([getattr(mark, field) for mark in marks(scene, kind)])


def key_labels(scene):
    return list(dict.fromkeys(mark.label for mark in scene.marks if mark.label))


@pytest.mark.parametrize("values", ["d$x", "d$count", "1000 * d$z", "d$xm", "d$year", "c(3, 3)"])
@pytest.mark.parametrize("options", ["", ", 20", ", 'FD'", ", 'Scott', right = FALSE"])
def test_histogram_bins(values, options):
    assert_as_in_r(f"hist({values}{options}, plot = FALSE)[c('breaks', 'counts', 'density')]")


@pytest.mark.parametrize(
    "code",
    [
        "with(density(d$z), c(bw, x[c(1, 512)], y[seq(1, 512, 40)]))",
        "density(d$xm, na.rm = TRUE, adjust = 2, kernel = 'epan', n = 9)$y",
        "density(d$x, 0.4, weights = d$w / sum(d$w), from = 3, to = 6, n = 5)$y",
        "density(d$count, 'nrd', n = 5)$y",
        "with(boxplot(xm ~ g + h, d, plot = FALSE), c(stats, n, out, group, nchar(names)))",
        "with(boxplot(d$z, d$u, range = 0.5, plot = FALSE), c(stats, out))",
        "boxplot.stats(d$z)",
        "lowess(d$x, d$y)$y[seq(1, 120, 9)]",
        "lowess(d$count, d$y, f = 0.5)$y[seq(1, 120, 9)]",
        "lowess(c(0:4, 900), c(1:5, 0), f = 5 / 6, iter = 0, delta = 0)$y",
        "lowess(c(0:4, 1000), c(1:5, 0), f = 5 / 6, iter = 0, delta = 0)$y",
        "lowess(d$x[1:100], d$y[1:100], f = 0.29)$y[1:9]",
        "lowess(1:20, c(1:9, 30, 11:20))$y",
        "fitted(loess(y ~ x, data.frame(x = c(d$x[1:29], 1e4), y = d$y[1:30])))",
        "fitted(loess(y ~ xm, d, w, span = 0.5))[1:9]",
        "fitted(loess(y ~ x, d, span = 0.06))",
        "sapply(12:40, function(n) sum(resid(loess(y ~ round(3 * x), d[1:n, ]))^2))",
        "predict(loess(y ~ count, d), data.frame(count = c(0.5, 4, 20)))",
        "ecdf(d$count)(c(-1, 2, 2.5, 9))",
        "qqnorm(d$xm[1:9], plot.it = FALSE)$x",
        "c(rgb(1, 0.5, 0, 0.3), gray(0.6), adjustcolor('red', 0.5), rainbow(3))",
    ],
)
def test_computed_values(code):
    assert_as_in_r(code)


@pytest.mark.parametrize(
    "arguments",
    ["table(d$k)", "table(d$h, d$k)", "table(d$h, d$k), beside = TRUE", "1:3, space = 1"],
)
def test_bar_positions(arguments):
    expected = R(f"as.vector(barplot({arguments}, plot = FALSE))")
    same(value_of(f"as.vector(barplot({arguments}))").floats, expected)


def test_stacked_bars_pile_up_the_counts():
    scene = scene_of("barplot(table(d$h, d$k), legend = TRUE)")
    same(joined(scene, "rects", "y2"), R("apply(table(d$h, d$k), 2, cumsum)"))
    assert [name for _, name in scene.x.ticks] == list("abcd")
    assert key_labels(scene) == ["no", "yes"]


def test_a_character_is_its_own_symbol_and_a_full_stop_is_a_dot():
    scene = scene_of("plot(1:5, pch = c('a', '.', '$', ' ', 19))")
    drawn = {mark.x.item(): mark for mark in marks(scene, "points")}
    assert {x: list(mark.texts) for x, mark in drawn.items()} == {1: ["a"], 2: [], 3: ["$"], 5: []}
    assert drawn[2].width < drawn[5].width / 4
    figure([scene]).draw_without_rendering()


def test_a_scatter_plot_takes_additions():
    scene = scene_of(
        """
        m <- lm(y ~ x, d)
        plot(y ~ x, d, main = "T", xlim = c(0, 25), col = ifelse(flag, "red", "blue"), pch = 19)
        abline(m, lty = "dashed", lwd = 2)
        abline(h = c(15, 20))
        legend("topleft", c("on", "off"), col = c("red", "blue"), pch = 19)
        mtext("above")
        """
    )
    assert (scene.title, scene.subtitle, scene.x.label, scene.y.label) == ("T", "above", "x", "y")
    assert (scene.x.low, scene.x.high) == (-1, 26)
    blue, red = marks(scene, "points")
    assert red.colour.lower() == "#ff0000"
    np.testing.assert_array_equal(red.x, d["x"][d["flag"]])
    np.testing.assert_array_equal(blue.y, d["y"][~d["flag"]])
    (line,) = marks(scene, "line")
    same(line.y, R("predict(lm(y ~ x, d), data.frame(x = c(-1, 26)))"))
    assert line.dashes
    assert joined(scene, "segments", "y").tolist() == [15, 20]
    assert (key_labels(scene), scene.legend.place) == (["on", "off"], "upper left")


def test_a_histogram_takes_a_curve():
    scene = scene_of("hist(d$y, freq = FALSE); curve(dnorm(x, 18, 3), add = TRUE)")
    expected = R(
        "h <- hist(d$y, plot = FALSE); x <- seq(min(h$breaks), max(h$breaks), length = 101);"
        " list(bars = h$density, curve = dnorm(x, 18, 3))"
    )
    same(joined(scene, "rects", "y2"), expected["bars"])
    same(joined(scene, "line", "y"), expected["curve"])
    assert (scene.title, scene.y.label) == ("Histogram of d$y", "Density")


def test_logarithmic_axes_and_overlays():
    scene = scene_of("plot(c(1, 10, 100), c(2, 4, 6), log = 'x'); abline(2, 2)")
    (line,) = marks(scene, "line")
    np.testing.assert_allclose(line.y, 2 + 2 * line.x)
    assert (1.0, "10") in scene.x.ticks
    scene = scene_of("plot(1:2, c(0, 1)); par(new = TRUE); plot(1:2, c(500, 100), type = 'l')")
    np.testing.assert_allclose(joined(scene, "line", "y"), [1, 0], atol=1e-12)
    assert (scene.right.low, scene.right.high) == (84, 516)


def test_numbers_are_colours_of_the_palette():
    (sheet,) = sheets("palette(c('#000001', '#000002')); plot(1:3, col = 1:3)", ScriptSession({}))
    odd, even = sheet.scenes[0].marks
    assert (odd.colour, odd.x.tolist(), even.colour) == ("#000001", [1, 3], "#000002")


def test_series_and_columns():
    scene = scene_of("plot(ts(c(3, 1, 2), start = c(1990, 2), frequency = 4))")
    assert joined(scene, "line", "x").tolist() == [1990.25, 1990.5, 1990.75]
    scene = scene_of("matplot(1:2, cbind(3:4, 5:6), type = 'l', col = 1, lty = 1:2)")
    assert [mark.y.tolist() for mark in scene.marks] == [[3, 4], [5, 6]]
    assert [bool(mark.dashes) for mark in scene.marks] == [False, True]


def test_layout_and_later_cells():
    running = ScriptSession({})
    first = sheets("par(mfrow = c(1, 2)); plot(1:3); plot(1:4); plot(1:5)", running)
    assert [len(sheet.scenes) for sheet in first] == [2, 1]
    (again,) = sheets("abline(h = 2)", running)
    assert [len(each.scenes[0].marks) for each in (first[1], again)] == [1, 2]
    assert len(sheets("plot(1:3); plot(1:4)", running)) == 2


def test_labels_are_drawn_as_typed():
    scene = scene_of(
        r"""plot(1:2, xlab = "$\\frac$", ylab = expression(hat(beta)[1]), main = "<b>")
        legend("top", "_a $x^$", lty = 1); text(1, 1, "$\\bad$")"""
    )
    drawn = figure([scene])
    drawn.draw_without_rendering()
    ax = drawn.axes[0]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("$\\frac$", "β̂₁")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_a $x^$"]


def layer_data(plot, columns):
    return R(f"library(ggplot2); as.list(layer_data({plot})[c({', '.join(map(repr, columns))})])")


@pytest.mark.parametrize(
    ("plot", "band_tolerance"),
    [
        ("aes(x, y)) + geom_smooth(method = 'lm', n = 9)", 1e-7),
        ("aes(x, y, weight = w, colour = h)) + geom_smooth(method = lm, level = 0.9, n = 9)", 1e-7),
        ("aes(x, y)) + geom_smooth(method = 'lm', formula = y ~ poly(x, 2), n = 9)", 1e-7),
        ("aes(x, y)) + geom_smooth(method = 'lm', n = 9) + xlim(3, 7) + scale_y_log10()", 1e-7),
        (
            "aes(x, +flag)) + geom_smooth(method = 'glm', n = 9,"
            " method.args = list(family = binomial('probit')))",
            1e-5,
        ),
        ("aes(x, y)) + geom_smooth(n = 9)", 1e-3),
        ("aes(count, y, weight = w)) + geom_smooth(method = 'loess', span = 0.9, n = 9)", 1e-3),
    ],
)
def test_smooths(plot, band_tolerance):
    scene = scene_of(f"ggplot(d, {plot}")
    expected = layer_data(f"ggplot(d, {plot}", ["x", "y", "ymin", "ymax"])
    same(joined(scene, "line", "x"), expected["x"])
    same(joined(scene, "line", "y"), expected["y"], rtol=1e-6)
    same(joined(scene, "band", "y"), expected["ymin"], rtol=band_tolerance)
    same(joined(scene, "band", "y2"), expected["ymax"], rtol=band_tolerance)


@pytest.mark.parametrize(
    "plot",
    [
        "aes(x)) + geom_histogram()",
        "aes(count)) + geom_histogram(binwidth = 1)",
        "aes(x, after_stat(density))) + geom_histogram(bins = 7)",
        "aes(x)) + geom_histogram(bins = 5, boundary = 0)",
        "aes(count)) + geom_histogram(bins = 4, boundary = 0, closed = 'left')",
        "aes(x, fill = h, weight = w)) + geom_histogram(binwidth = 2, center = 1)",
        "aes(k, fill = h)) + geom_bar(position = 'fill')",
        "aes(count, fill = g)) + geom_bar(position = 'dodge')",
        "aes(x, ..count.. / sum(..count..))) + geom_histogram(bins = 7)",
        "aes(k, u)) + geom_col()",
    ],
)
def test_bars(plot):
    scene = scene_of(f"ggplot(d, {plot}")
    ours = np.column_stack([joined(scene, "rects", field) for field in ("x", "x2", "y", "y2")])
    expected = layer_data(f"ggplot(d, {plot}", ["xmin", "xmax", "ymin", "ymax"])
    theirs = np.column_stack([numbers(column) for column in expected.values()])
    ours[:, 2:].sort(axis=1)
    ours, theirs = (each[np.lexsort(each.round(7).T)] for each in (ours, theirs))
    np.testing.assert_allclose(ours, theirs, atol=1e-8)


def test_ggplot_boxes_and_densities():
    plot = "ggplot(d, aes(g, xm)) + geom_boxplot()"
    expected = layer_data(plot, ["lower", "upper"])
    same(joined(scene_of(plot), "rects", "y"), expected["lower"])
    same(joined(scene_of(plot), "rects", "y2"), expected["upper"])
    plot = "ggplot(d, aes(z)) + geom_density(adjust = 2)"
    same(joined(scene_of(plot), "line", "y"), layer_data(plot, ["y"])["y"])


def test_facets_hold_their_own_rows():
    (sheet,) = sheets("ggplot(d, aes(x, y)) + geom_point() + facet_wrap(~count)")
    assert len(sheet.scenes) == d["count"].nunique()
    for scene, (count, rows) in zip(sheet.scenes, d.groupby("count"), strict=True):
        assert scene.subtitle == f"count = {count}"
        np.testing.assert_array_equal(joined(scene, "points", "y"), rows["y"])


def test_ggplot_styles_lines_and_labels():
    scene = scene_of(
        """ggplot(d, aes(x, y, colour = h)) + geom_line() +
        geom_hline(yintercept = 18, linetype = "dashed") + geom_vline(aes(xintercept = mean(x))) +
        geom_abline(intercept = 10, slope = 2) + labs(title = "T", x = "X", colour = "H") +
        scale_colour_manual(values = c(yes = "#000001", no = "#000002")) + theme_minimal()"""
    )
    no, yes = marks(scene, "line")
    assert (no.colour, yes.colour) == ("#000002", "#000001")
    np.testing.assert_array_equal(yes.x, np.sort(d["x"][d["h"] == "yes"]))
    level, upright, sloped = marks(scene, "segments")
    assert (level.y.tolist(), bool(level.dashes)) == ([18], True)
    np.testing.assert_allclose(upright.x, d["x"].mean())
    np.testing.assert_allclose(sloped.y2, 10 + 2 * sloped.x2)
    assert (scene.title, scene.x.label, scene.y.label, scene.legend.title) == ("T", "X", "y", "H")
    assert key_labels(scene) == ["no", "yes"]


def test_a_plot_of_coefficients_lies_on_its_side():
    scene = scene_of(
        """m <- lm(y ~ x + z, d)
        ggplot(tidy(m, conf.int = TRUE), aes(estimate, term, xmin = conf.low, xmax = conf.high)) +
        geom_vline(xintercept = 0) + geom_pointrange()"""
    )
    zero, ranges = marks(scene, "segments")
    same(np.column_stack([ranges.x, ranges.x2]), R("confint(lm(y ~ x + z, d))"))
    assert (zero.x.tolist(), zero.x2.tolist()) == ([0], [0])
    assert [name for _, name in scene.y.ticks] == ["(Intercept)", "x", "z"]
    scene = scene_of("ggplot(lm(y ~ x, d), aes(.fitted, .resid)) + geom_point()")
    same(joined(scene, "points", "y"), R("resid(lm(y ~ x, d))"))
    assert scene.y.label == ".resid"


def test_notes():
    assert "leaves out 14 rows" in printed("ggplot(d, aes(xm, y)) + geom_point()")
    assert "first two of the 3" in printed("plot(d$x, d$y); abline(lm(y ~ x + z, d))")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("abline(h = 0)", "Call `plot` first"),
        ("plot(d$x, d$y[1:3])", "one length"),
        ("plot(c(NA, NA))", "no finite values"),
        ("hist(d$x, breaks = 1:3)", "span all the values"),
        ("hist(d$x, weights = d$w)", "no argument `weights`"),
        ("hist(d$g)", "text"),
        ("density(d$xm)", "na.rm = TRUE"),
        ("ggplot(d, aes(x)) + geom_point()", "needs `y`"),
        ("ggplot(d, aes(x, y)) + geom_smooth(method = 'gam')", "gam"),
        ("ggplot(d, aes(x, y)); geom_point()", "line before it"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(NbregError, match=message):
        ScriptSession({"d": d}).run(code)


@pytest.mark.parametrize("formula", ["y ~ poly(x, degree)", "y ~ x + sq(x)"])
def test_a_smooth_sees_the_scripts_variables_and_functions(formula):
    plot = "ggplot(d, aes(x, y)) + geom_smooth(method = 'lm', formula = {}, n = 9)"
    scene = scene_of("degree <- 2; sq <- function(x) x^2; " + plot.format(formula))
    expected = layer_data(plot.format("y ~ poly(x, 2)"), ["x", "y", "ymin", "ymax"])
    same(joined(scene, "line", "y"), expected["y"], rtol=1e-6)
