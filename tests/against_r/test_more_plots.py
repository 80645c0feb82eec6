"""Surfaces, mosaics, layouts, facets and car's plots, held to R's numbers."""

import io

import numpy as np
import pytest
from answers import R, d, numbers, same
from PIL import Image
from r_values import assert_as_in_r, printed, value_of
from test_r_plots import joined, marks, scene_of, sheets

from nbreg.report.as_figure import painted

GRID = "x <- c(1, 2, 4, 7); y <- 1:5; z <- outer(x, y, function(a, b) sin(a) * b + a / 3);"
LINEAR = "lm(y ~ x + log(z) + g, d)"
POISSON = "glm(count ~ x + z + h, poisson, d)"
LOGIT = "glm(flag ~ x + z, binomial, d)"


def named(scene, name):
    return [mark for mark in scene.marks if mark.name == name]


def in_r(code):
    return R(f"pdf(NULL); answer <- local({{{code}}}); dev.off(); answer")


@pytest.mark.parametrize(
    "code",
    [
        f"{GRID} c(persp(x, y, z))",
        f"{GRID} c(persp(x, y, z, theta = 310, phi = 30, r = 2, d = 3, expand = 0.5))",
        f"{GRID} c(persp(z, scale = FALSE, zlim = c(-9, 9)))",
        f"{GRID} unlist(trans3d(1:2, 3, 0, persp(list(x = x, y = y, z = z), theta = 20)))",
        f"{GRID} image(x, y, z); par('usr')",
        f"{GRID} image(z); par('usr')",
        f"{GRID} image(0:4, 0:5, z); par('usr')",
        "c(spineplot(factor(h) ~ x, d))",
        "c(spineplot(factor(k) ~ x, d, breaks = c(0, 4, 6, 12), ylevels = 4:1))",
        "c(spineplot(factor(k) ~ factor(g), d, off = 10), par('usr'))",
        "layout(rbind(c(1, 1), c(2, 3)))",
        "set.seed(1); stripchart(y ~ g, d, method = 'jitter'); runif(1)",
        "set.seed(1); pie(runif(3)); runif(1)",
        "unlist(qqnorm(d$x, datax = TRUE))",
        "qqnorm(d$x, datax = TRUE, ylim = c(-9, 9)); par('usr')[1:2]",
        "unlist(qqplot(d$xm, d$y[1:7]))",
        "c(barplot(table(d$h, d$g), width = 1:2, beside = TRUE), barplot(1:3, c(3, 1, 2)))",
        "hist(d$x, br = 3, include.lowest = FALSE)$counts",
        f"unlist(avPlots({LINEAR}))[seq(1, 960, 23)]",
        "c(avPlot(lm(y ~ xm + g, d, weights = w), 'gsouth')[1:9, ])",
        "length(avPlots(lm(y ~ x + z + g, d), ~ . - x, intercept = TRUE))",
        f"c(residualPlots({LINEAR}, tests = FALSE))",
        "c(residualPlots(lm(y ~ I(x^2) + u + poly(z, 2), d), ~ . - u, tests = FALSE))",
        "c(residualPlots(lm(y ~ x * u, d), fitted = FALSE, tests = FALSE))",
        f"c(residualPlots({POISSON}, tests = FALSE))",
        f"residualPlot({LINEAR})",
        f"c(confidenceEllipse({LINEAR}, segments = 5))",
        "c(confidenceEllipse(lm(y ~ x, d), segments = 5, dfn = 1))",
        f"unlist(confidenceEllipse({LINEAR}, c(5, 2), levels = c(0.5, 0.9), segments = 3))",
        f"c(confidenceEllipse({LINEAR}, c('x', 'gnorth'), vcovHC, Scheffe = TRUE, segments = 5))",
        f"c(confidenceEllipse({LOGIT}, segments = 5))",
        f"c(confidenceEllipse({POISSON}, chisq = TRUE, segments = 5))",
    ],
)
def test_returned_values(code):
    same(value_of(code).floats, in_r(code), rtol=1e-4 if "glm" in code else 1e-7, names=False)


def test_greys():
    assert_as_in_r("gray.colors(4, 0.1, rev = TRUE)")


def test_the_curvature_of_a_weighted_fit_is_the_t_test_of_the_square():
    code = "residualPlots(lm(y ~ x + z, d, weights = w))"
    expected = R("coef(summary(lm(y ~ x + z + I(x^2), d, weights = w)))[4, 3:4]")
    same(value_of(code).floats[0], expected, names=False)
    assert "R gives" in printed(code)


def test_a_square_that_is_in_the_model_has_no_test():
    code = "residualPlots(lm(y ~ x + I(x^2) + I(1 * flag), d), fitted = FALSE)"
    assert np.isnan(value_of(code).floats[:, 0]).tolist() == [True, False, True]
    assert "R gives" in printed(code)


def test_residual_plots_and_their_parabolas():
    (sheet,) = sheets(f"residualPlots({LINEAR})")
    assert [scene.x.label for scene in sheet.scenes] == ["x", "log(z)", "g", "Fitted values"]
    same(joined(sheet.scenes[1], "points", "y"), R(f"resid({LINEAR})"))
    code = f"""e <- resid({LINEAR}); v <- log(d$z)
        predict(lm(e ~ poly(v, 2)), list(v = seq(min(v), max(v), length = 80)))"""
    same(named(sheet.scenes[1], "quadratic")[0].y, R(code))


@pytest.mark.parametrize("model", [LINEAR, "lm(y ~ x + z, d, weights = w)", POISSON])
@pytest.mark.parametrize("which", [1, 3, 5, 6])
def test_the_diagnostics_have_rs_smoother(model, which):
    (curve,) = named(scene_of(f"plot({model}, which = {which})"), "lowess")
    robust = 0 if "glm" in model else 3
    keep = f"function(x, y, ...) kept <<- lowess(x, y, iter = {robust})"
    expected = in_r(f"kept <- 0; plot({model}, {which}, panel = {keep}); kept")
    same(curve.x, expected["x"], rtol=1e-4)
    same(curve.y, expected["y"], rtol=2e-3 if "glm" in model else 1e-7)


def test_contours_pass_through_rs_points():
    scene = scene_of(f"{GRID} contour(x, y, z, drawlabels = FALSE)")
    levels = numbers(R(f"{GRID} unique(sapply(contourLines(x, y, z), `[[`, 'level'))"))
    assert len(marks(scene, "line")) == len(levels)
    for line, level in zip(marks(scene, "line"), levels, strict=True):
        code = f"{GRID} l <- contourLines(x, y, z, levels = {level})"
        theirs = R(f"{code}; lapply(c(x = 'x', y = 'y'), function(s) unlist(lapply(l, `[[`, s)))")
        points = (
            zip(line.x, line.y, strict=True),
            zip(*map(numbers, theirs.values()), strict=True),
        )
        ours, expected = (
            {(round(x, 6), round(y, 6)) for x, y in each if x == x} for each in points
        )
        assert ours == expected


@pytest.mark.parametrize(
    ("options", "breaks"),
    [("", "seq(min(z), max(z), length = 4)"), (", breaks = c(-2, 0, 1, 3)", "c(-2, 0, 1, 3)")],
)
def test_each_cell_of_an_image_has_the_colour_of_its_height(options, breaks):
    scene = scene_of(f"{GRID} image(x, y, z, col = c('#000001', '#000002', '#000003'){options})")
    x, y = np.meshgrid([1, 2, 4, 7], np.arange(1, 6))
    found = np.full(x.shape, np.nan)
    for mark in scene.marks:
        for left, bottom, right, top in zip(mark.x, mark.y, mark.x2, mark.y2, strict=True):
            found[(left < x) & (x < right) & (bottom < y) & (y < top)] = int(mark.colour[-1])
    same(found, R(f"{GRID} cut(c(z), {breaks}, labels = FALSE, include.lowest = TRUE)"))


def test_facets_of_a_surface_have_their_own_colours_and_the_far_ones_come_first():
    colours = "sprintf('#0000%02d', 1:12)"
    scene = scene_of(f"{GRID} persp(x, y, z, theta = 20, col = {colours})")
    facets = {int(mark.colour[-2:]): mark for mark in named(scene, "facets")}
    code = "trans3d(x[c(2, 3, 3, 2)], y[c(3, 3, 4, 4)], z[cbind(c(2, 3, 3, 2), c(3, 3, 4, 4))], p)"
    expected = in_r(f"{GRID} p <- persp(x, y, z, theta = 20); {code}")
    same(facets[8].x[:4], expected["x"])
    same(facets[8].y[:4], expected["y"])
    assert list(facets)[::11] == [10, 3]


@pytest.mark.parametrize("code", ["plot(factor(k) ~ factor(g), d)", "plot(table(d$g, d$k))"])
def test_areas_are_counts_and_the_first_level_is_on_top(code):
    scene = scene_of(code)
    left, bottom, right, top = (joined(scene, "rects", each) for each in ("x", "y", "x2", "y2"))
    areas = (right - left) * (top - bottom)
    same(areas / areas.sum(), R("c(table(d$g, d$k)) / 120"))
    assert (np.diff(top[::3]) < 0).all()
    assert [name for _, name in sorted(scene.y.ticks)] == list("dcba")
    assert [name for _, name in scene.x.ticks] == ["East", "north", "south"]


@pytest.mark.parametrize("code", ["mosaicplot(~ g + k + h, d)", "plot(xtabs(~ g + k + h, d))"])
def test_a_mosaic_of_three_variables(code):
    scene = scene_of(code)
    no, yes = marks(scene, "rects")
    same(
        (yes.x2 - yes.x) / (yes.x2 - yes.x + no.x2 - no.x),
        R("tapply(d$h == 'yes', d[c('g', 'k')], mean)"),
    )
    assert (no.label, yes.label, scene.legend.title) == ("no", "yes", "h")


def test_points_of_small_plots():
    scene = scene_of("halfnorm(d$u, 1)")
    expected = R("list(x = qnorm((120 + 1:120) / 241), y = sort(abs(d$u)))")
    for side in "xy":
        same(np.append(joined(scene, "rings", side), joined(scene, "text", side)), expected[side])
    assert marks(scene, "text")[0].texts == [str(d["u"].abs().argmax() + 1)]
    scene = scene_of("interaction.plot(d$k, d$g, d$y, median)")
    same(joined(scene, "line", "y"), R("c(tapply(d$y, d[c('k', 'g')], median))"))
    assert [mark.label for mark in scene.marks] == ["East", "north", "south"]
    scene = scene_of("stripchart(list(a = c(5, 5, 7), b = 6), method = 'stack', at = c(1, 3))")
    assert joined(scene, "rings", "x").tolist() == [5, 5, 7, 6]
    assert joined(scene, "rings", "y").tolist() == [1, 1.05, 1, 3]
    scene = scene_of("plot(d$x, d$y); boxplot(y ~ h, d, add = TRUE, at = c(3, 8), boxwex = 2)")
    assert joined(scene, "rects", "x").tolist() == [2, 7]


def test_each_cell_of_pairs_has_its_two_variables():
    scene = scene_of("pairs(~ y + x + year, d)")
    (points,) = marks(scene, "rings")
    cell = (points.x // 1 == 2) & (points.y // 1 == 2)  # top right
    for axis, places, column in ((scene.x, points.x, "year"), (scene.y, points.y, "y")):
        ticks = np.array([(place, float(name)) for place, name in axis.ticks if place > 2])
        np.testing.assert_allclose(np.polyval(np.polyfit(*ticks.T, 1), places[cell]), d[column])


def test_a_grid_of_facets_has_every_combination():
    plot = "ggplot(subset(d, g != 'East' | flag), aes(x, y)) + geom_point()"
    plot += " + facet_grid(flag ~ g, scales = 'free')"
    cells, columns = sheets(plot)[0].arranged()
    assert (len(cells), columns, len(cells[0].marks)) == (6, 3, 0)
    assert [each.subtitle for each in cells[:4]] == ["g = East", "g = north", "g = south", ""]
    assert [each.right.label for each in cells[2::3]] == ["flag = FALSE", "flag = TRUE"]
    expected = R(f"library(ggplot2); with(layer_data({plot}), y[order(PANEL)])")
    same(np.concatenate([mark.y for each in cells for mark in each.marks]), expected)
    limits = (
        f"b <- ggplot_build({plot})$layout; sapply(1:6, function(i) b$get_scales(i)$y$range$range)"
    )
    ends = [[each.y.at(share / 1.08) for each in cells] for share in (0.04, 1.04)]
    same(ends, R(limits))


def test_facets_of_an_expression_and_of_missing_values():
    (sheet,) = sheets("ggplot(d, aes(x, y)) + geom_point() + facet_wrap(~ xm > 0, nrow = 3)")
    assert sheet.columns == 1
    same([len(each.marks[0].x) for each in sheet.scenes], R("c(table(d$xm > 0, useNA = 'ifany'))"))


@pytest.mark.parametrize(
    ("quick", "long"),
    [
        ("d$x, log(d$y)", "aes(d$x, log(d$y))) + geom_point()"),
        ("x, data = d, bins = 7, fill = I('red')", "aes(x)) + geom_histogram(bins = 7, fill = 2)"),
        ("g, data = d, fill = h", "aes(g, fill = h)) + geom_bar()"),
        ("y = y, data = d, log = 'y'", "aes(seq_along(y), y)) + geom_point() + scale_y_log10()"),
        (
            "x, y, data = d, geom = c('point', 'smooth'), method = lm, facets = h ~ ., xlim = 3:4",
            "aes(x, y)) + geom_point() + geom_smooth(method = lm) + facet_grid(h ~ .) + xlim(3, 4)",
        ),
    ],
)
def test_qplot_is_its_ggplot(quick, long):
    ours, theirs = scene_of(f"qplot({quick})"), scene_of(f"ggplot(d, {long}")
    assert (ours.x, ours.y) == (theirs.x, theirs.y)
    for one, other in zip(ours.marks, theirs.marks, strict=True):
        np.testing.assert_array_equal([one.x, one.y], [other.x, other.y])


def test_a_layout_spans_and_sizes_its_plots():
    first, second = sheets(
        "layout(rbind(c(1, 1), c(3, 2)), c(3, 1), c(1, 2)); for (i in 1:4) plot(1:3, main = i)"
    )
    drawn = painted(*first.arranged(), first.widths, first.heights)
    boxes = {ax.get_title("left"): ax.get_position() for ax in drawn.axes}
    assert (boxes["1"].x0, boxes["1"].x1) == pytest.approx((boxes["3"].x0, boxes["2"].x1))
    assert boxes["3"].width / boxes["2"].width == pytest.approx(3)
    assert boxes["3"].height / boxes["1"].height == pytest.approx(2)
    assert [scene.title for scene in second.scenes] == ["4"]


@pytest.mark.parametrize(
    "code",
    [
        "plot(d$x * 1e5, d$y * 1e9, main = strrep('long ', 30), sub = 'b', ylab = 'a\\nb')",
        "plot(1:2); par(new = TRUE); plot(3:4, 8:9, main = 'T'); mtext('r', 4); mtext('t')",
        "barplot(c(`a long name that must slant` = 1, `and another one like it too` = 2, c = 3))",
        "ggplot(d, aes(x, y, colour = k)) + geom_point() + facet_grid(h ~ g) + labs(caption = 'c')",
        f"plot({LINEAR})",
        f"{GRID} persp(x, y, z, theta = 200)",
    ],
)
def test_no_word_is_cut_off_at_the_edge_of_a_picture(code):
    pixels = np.asarray(Image.open(io.BytesIO(sheets(code)[0].picture().png)))
    assert (pixels < 128).any()
    assert min(pixels[[0, -1]].min(), pixels[:, [0, -1]].min()) == 255


def test_a_pictures_ticks_stand_at_their_values():
    (ax,) = painted([scene_of("plot(c(1990, 2010), c(-1, 3), ylim = c(3, -1), ann = FALSE)")]).axes
    ticks = {float(each.get_text().replace("−", "-")): each for each in ax.texts if each.get_text()}
    assert {1990, 2000, 2010, -1, 0, 3} <= set(ticks)
    for value, text in ticks.items():
        place = (ax.transAxes - ax.transData).transform(text.get_position())
        assert place[int(value < 100)] == pytest.approx(value, abs=1e-9)


MEANS = "ggplot(aggregate(y ~ g + h, d, mean), aes(g, y, fill = h, ymin = y - 1, ymax = y + 1))"


@pytest.mark.parametrize(
    ("plot", "kind"),
    [
        (f"{MEANS} + geom_linerange(position = position_dodge(0.9))", "segments"),
        (f"{MEANS} + geom_point(position = position_dodge(width = 0.5))", "points"),
        (f"{MEANS} + geom_text(aes(label = h), position = position_stack(vjust = 0.5))", "text"),
        (f"{MEANS} + geom_text(aes(label = h), nudge_x = 0.2, nudge_y = -1, hjust = 0)", "text"),
        ("ggplot(d, aes(x)) + geom_density() + scale_y_log10()", "line"),
        (
            "ggplot(d, aes(x)) + stat_function(fun = sqrt) + scale_x_log10() + scale_y_log10()",
            "line",
        ),
        ("ggplot(d, aes(sample = y)) + geom_qq() + scale_y_log10()", "points"),
    ],
)
def test_places_in_a_ggplot(plot, kind):
    scene = scene_of(plot)
    x, y = joined(scene, kind, "x"), joined(scene, kind, "y")
    height = "ymin" if kind == "segments" else "y"
    code = f"library(ggplot2); l <- layer_data({plot}); c(sort(l$x), sort(l${height}))"
    same([*np.sort(x), *np.sort(y)], R(code))


def test_counts_on_a_logarithmic_scale():
    plot = "ggplot(d, aes(y)) + geom_histogram(bins = 9) + scale_y_log10()"
    same(joined(scene_of(plot), "rects", "y2"), R(f"library(ggplot2); layer_data({plot})$ymax"))


def test_a_line_changes_its_colour_and_infinity_is_the_edge():
    scene = scene_of(
        """ggplot(data.frame(x = c(3, 1, 2), z = c(5, 0, 9)), aes(x, x, colour = z)) + geom_line() +
        annotate("rect", xmin = 1, xmax = 2, ymin = -Inf, ymax = Inf)"""
    )
    steps = [(mark.x.item(), mark.x2.item(), mark.colour) for mark in marks(scene, "segments")]
    assert steps == [(1, 2, "#132B43"), (2, 3, "#56B1F7")]
    (shade,) = marks(scene, "rects")
    assert (shade.y.item(), shade.y2.item()) == (scene.y.low, scene.y.high)


def test_additions_of_tables_distributions_and_several_polygons():
    scene = scene_of(
        """plot(table(c(1, 1, 10))); lines(ecdf(c(2, 4)))
        polygon(c(1:3, NA, 4:6), c(0, 1, 0, NA, 0, 1, 0), col = c("#000001", "#000002"))"""
    )
    assert [joined(scene, "segments", each).tolist() for each in ("x", "y2")] == [[1, 10], [2, 1]]
    assert np.interp([1.9, 3, 4.1], *(joined(scene, "line", each) for each in "xy")).tolist() == [
        0,
        0.5,
        1,
    ]
    shapes = marks(scene, "polygon")
    assert [(each.colour, np.nanmax(each.x)) for each in shapes] == [("#000001", 3), ("#000002", 6)]
