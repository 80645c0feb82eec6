"""A matter of looks never stops a cell, and a plot that nbreg lacks is a note in its place."""

import random

import numpy as np
import pytest
from answers import d

from nbreg import NbregError
from nbreg.r.graphics.device import Sheet
from nbreg.r.session import ScriptSession

POINTS = "ggplot(d, aes(x, y, colour = h)) + geom_point"


def run(code, session=None):
    """The scenes, and the text."""
    things = [each.thing for each in (session or ScriptSession({"d": d})).run(code)]
    scenes = [scene for each in things if isinstance(each, Sheet) for scene in each.scenes]
    return scenes, "\n".join(repr(each) for each in things if not isinstance(each, Sheet))


def places(scene):
    return np.concatenate([np.append(mark.x, mark.y) for mark in scene.marks])


@pytest.mark.parametrize(
    ("plot", "odd", "note"),
    [
        ("plot(d$x{})", ", col = 'reed'", "Did you mean `red`"),
        ("plot(d$x{})", ", xlim = c(0, NA)", "two finite numbers"),
        ("plot(d$x{})", ", mian = 'T'", "passes over `mian`. Did you mean `main`"),
        ("plot(y ~ x, d, subset = flag{})", ", col = lacking(3)", "no function `lacking`"),
        ("boxplot(y ~ g, d{})", ", names = 'one'", "There are 3 groups"),
        ("barplot(1:3{})", ", horiz = 1:2", "without `horiz`"),
        ("plot(lm(y ~ x, d), 1{})", ", cook.levels = 1", "passes over `cook.levels`"),
        ("plot(d$x); axis(1, 1:3{})", ", labels = 1:2", "3 ticks and 2 labels"),
        ("plot(d$x); legend({}legend = 'a')", "'up', ", "without `x`"),
        (POINTS + "({})", "size = big", "no variable"),
        ("ggplot(d, aes(x, y){}) + geom_point()", ", size = 2", "passes over `size`"),
        (POINTS + "({})", "position = position_jitterdodge()", "at their own values"),
        ("ggplot(d, aes(x, fill = h)) + geom_density({})", "position = 'fill'", "no position"),
        (POINTS + "({})", "glow = 2", "passes over `glow`"),
        (POINTS + "(){}", " + theme_ipsum(base_family = font)", "no `theme_ipsum`"),
        (POINTS + "(){}", " + scale_colour_tableau()", "no `scale_colour_tableau`"),
        (POINTS + "(){}", " + scale_colour_manual(values = 'red')", "needs 2"),
        (POINTS + "(){}", " + scale_y_continuous(labels = label_comma(scale = 9))", "`scale`"),
        (POINTS + "(){}", " + geom_violin()", "drawn without that"),
    ],
)
def test_the_plot_is_drawn_without_the_odd_part(plot, odd, note):
    (scene,), text = run(plot.format(odd))
    (plain,), nothing = run(plot.format("'top', " if "legend" in plot else ""))
    assert note in text
    assert not nothing
    assert (scene.x, scene.y) == (plain.x, plain.y)
    np.testing.assert_array_equal(places(scene), places(plain))


@pytest.mark.parametrize(
    "code",
    [
        "print({0}, vp = viewport(layout.pos.row = 1))",
        "grid.arrange(grid.arrange({0}), NULL)",
        "dev.set(2); {0}",
    ],
)
def test_a_plot_is_shown_wherever_it_was_to_go(code):
    (scene,), _ = run(code.format(POINTS + "()"))
    (plain,), _ = run(POINTS + "()")
    np.testing.assert_array_equal(places(scene), places(plain))


def test_a_normal_plot_with_the_data_across():
    (scene,), _ = run("qqnorm(d$x, datax = TRUE, ylab = 'Mine'); qqline(d$x, datax = TRUE)")
    points, line = scene.marks
    np.testing.assert_array_equal(points.x, d.x)
    assert (scene.x.label, scene.y.label) == ("Mine", "Theoretical Quantiles")
    quartiles = np.interp(d.x.quantile([0.25, 0.75]), line.x, line.y)
    np.testing.assert_allclose(quartiles, [-0.6744898, 0.6744898], rtol=1e-6)


def test_the_labels_of_pairs_come_second():
    (scene,), text = run("pairs(d[1:2], c('First', 'Second'))")
    (named,), _ = run("pairs(d[1:2], labels = c('First', 'Second'))")
    assert not text
    assert "Second" in repr(scene.marks)
    assert repr(scene.marks) == repr(named.marks)


def test_the_looks_of_arrows_and_layouts_by_position():
    (scene,), _ = run("layout(1, 1, 1, TRUE); plot(1); arrows(0, 0, 1, 1, 0.1, 30, 3, 'red')")
    (named,), _ = run("plot(1); arrows(0, 0, 1, 1, code = 3, col = 'red')")
    assert [mark.kind for mark in scene.marks[1:]] == ["arrows", "arrows"]
    assert repr(scene.marks) == repr(named.marks)


def test_what_r_understands_is_honoured():
    (scene,), text = run("plot(1:3, ty = 'line', axes = 'F', lw = '16', lty = '1F')")
    (line,) = scene.marks
    assert (line.kind, line.dashes, scene.x.bare, text) == ("line", (1, 15), True, "")
    assert line.width == pytest.approx(8 * 1.4)
    (scene,), text = run("boxplot(y ~ g, d, horiz = 'T', sub = 'S', panel.first = grid())")
    assert (scene.x.label, scene.caption, text) == ("y", "S", "")


def test_no_value_of_a_look_stops_a_plot():
    rng = random.Random(0)
    plots = ["plot(y ~ x, d", "hist(d$x", "boxplot(y ~ g, d", "barplot(1:3", "curve(x^2"]
    plots += ["image(diag(2)", "contour(diag(3)", "persp(diag(2)", "pairs(d[1:2]", "halfnorm(1:4"]
    plots += ["mosaicplot(~ g + h, d", "stripchart(d$x", "plot(1); text(1, 1, 'a'"]
    plots += ["plot(1); legend('top', 'a'", "plot(1); abline(h = 1", "plot(1); arrows(0, 0, 1, 1"]
    names = "col bg border lty lwd pch cex main xlab sub axes ann xaxt adj angle las other"
    values = "NA NULL -1 Inf 'a' '' 1:3 list(1) d sum numeric(0) y~x TRUE nothing 1e9 0"
    session = ScriptSession({"d": d})
    for turn in range(200):
        chosen = rng.sample(names.split(), 3)
        looks = "".join(f", {name} = {rng.choice(values.split())}" for name in chosen)
        code = f"{rng.choice(plots)}{looks})"
        (sheet,) = (each.thing for each in session.run(code) if isinstance(each.thing, Sheet))
        if turn % 10 == 0:
            assert sheet.picture().png, code


def test_a_lacking_layer_is_named_in_the_picture_too():
    (scene,), _ = run(POINTS + "() + stat_summary(fun = mean)")
    assert scene.caption == "Not drawn: stat_summary."


@pytest.mark.parametrize(
    "lacking",
    [
        "pie(1:3)",
        "lattice::xyplot(y ~ x | g, d, groups = h)",
        "plot(t.test(d$x))",
        "pairs(d)",
        "plot(effects::allEffects(lm(y ~ x, d)), main = 'Effects')",
        "for (k in 1:2) hist(log(lacking(d$x)))",
        "d$x |> lacking() |> boxplot()",
        "ggpairs(d) + theme_bw()",
        "ggplot(d, aes(x, y)) + geom_hex()",
        POINTS + "() + scale_x_sqrt()",
        "qplot(d$x) | qplot(d$y)",
    ],
)
def test_additions_to_a_lacking_plot_go_nowhere(lacking):
    session = ScriptSession({"d": d})
    scenes, text = run(f"plot(1:3); {lacking}; lines(1:2); legend('top', 'a'); 6 * 7", session)
    assert [len(scene.marks) for scene in scenes] == [1]
    assert "so this plot is left out" in text
    assert text.endswith("42")
    assert run("abline(h = 1); curve(sin, add = TRUE)", session)[0] == []
    (scene,), _ = run("plot(1:3); abline(h = 1)", session)
    assert len(scene.marks) == 2


def test_a_lacking_plot_keeps_its_place_in_a_layout():
    scenes, _ = run("par(mfrow = c(1, 3)); plot(1); pie(1); lines(1:2); plot(2); abline(h = 2)")
    kinds = [[mark.kind for mark in scene.marks] for scene in scenes]
    assert kinds == [["rings"], ["text"], ["rings", "segments"]]
    assert scenes[1].marks[0].texts == ["nbreg has no pie"]


def test_a_lacking_addition_leaves_the_plot_open():
    (scene,), text = run("plot(1); identify(1); symbols(1, add = TRUE); abline(h = 1)")
    assert len(scene.marks) == 2
    assert text.count("passed over") == 2


def test_an_addition_of_something_lacking_is_a_note_with_its_remedy():
    (scene,), text = run("plot(y ~ x, d); abline(rq(y ~ x, data = d)); abline(h = 1)")
    assert len(scene.marks) == 2
    assert "no `rq`, so `abline` adds nothing. It doesn't do quantile regression" in text
    assert "later draws" not in text
    assert "later draws differ" in run("set.seed(1); plot(rlacking(9))")[1]


@pytest.mark.parametrize(
    "code",
    [
        "plot(z <- lacking(1))",
        "h <- hist(lacking(1)); h$counts",
        "mean(lacking(1))",
        "plot <- function(x) x; plot(lacking(1))",
        "f <- function() { n <<- 1; lacking(1) }; plot(f())",
    ],
)
def test_what_lacks_is_refused_where_a_value_rests_on_it(code):
    with pytest.raises(NbregError, match="`lacking`"):
        run(code)


def test_a_script_keeps_its_own_names():
    assert run("my_plot <- function() 3; my_plot(); exists('geom_hex')")[1] == "[1] 3\n[1] FALSE"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("densityPlot(d$x)[1]", "can't be used"),
        ("identify(d$x) + 1", "can't be used"),
        ("hist(d$x, weig = d$w)", "no argument `weig`"),
        ("qqnorm(d$x); qqline(d$x, qtype = 1)", "no argument `qtype`"),
        ("geom_density(kernel = 'cosine')", "no argument `kernel`"),
        ("confidenceEllipse(lm(y ~ x, d), L = diag(2))", "no argument `L`"),
        ("plot(d$x, nothing)", "no variable"),
        ("lm(y ~ my_plot(x), d)", "no function `my_plot`"),
    ],
)
def test_what_would_change_a_value_is_refused(code, message):
    with pytest.raises(NbregError, match=message):
        run(code)


@pytest.mark.parametrize(
    ("layers", "where"),
    [
        ("geom_smooth(aes(colour = factor(gear)))", " where factor(gear) = 5"),
        ("geom_smooth(aes(group = gear))", " where gear = 5"),
        ("geom_smooth(aes(colour = 'all')) + facet_wrap(~gear)", " where gear = 5"),
        ("geom_smooth(data = head(mtcars, 3))", ""),
        (
            "geom_smooth(aes(colour = factor(am))) + facet_wrap(~gear)",
            " where factor(am) = 0, gear = 4; factor(am) = 1, gear = 5",
        ),
    ],
)
def test_a_group_that_is_too_small_to_smooth_is_named(layers, where):
    _, text = run(f"ggplot(mtcars, aes(wt, mpg)) + {layers}")
    assert f'x has too few values for a loess curve{where}. Use `method = "lm"`.' in text
