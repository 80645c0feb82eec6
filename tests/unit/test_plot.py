"""`plot` as a pyplot function, and its figures as a reader meets them."""

import contextvars
import io
import itertools

import matplotlib
import matplotlib.pyplot as plt
import nbclient
import nbformat
import numpy as np
import pytest
from answers import d
from matplotlib.figure import Figure

import nbreg
from nbreg.errors import IN_R
from nbreg.plots.figures import KINDS, scenes


def mark(scene, name):
    return next(each for each in scene.marks if each.name == name)


def test_the_line_is_the_prediction_averaged_over_the_other_columns():
    fit = nbreg.lm("y ~ poly(x, 2) * g + log(z) + I(x * u)", d)
    for x, height in nbreg.plot(fit, x="x").axes[0].lines[0].get_xydata()[::20]:
        assert height == pytest.approx(fit.predict(d.assign(x=x)).mean())


def test_residuals_of_a_weighted_fit_are_weighted_and_labelled():
    fit = nbreg.lm("y ~ x", d, "w")
    axes = nbreg.plot(fit, kind="residuals").axes[0]
    np.testing.assert_allclose(axes.collections[0].get_offsets()[:, 1], fit.resid * np.sqrt(d.w))
    assert "√w·e" in axes.get_ylabel()


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "event"])
@pytest.mark.parametrize("side", ["`$\\\\bad{$` + g", "g * u", "u | firm"])
def test_every_figure_draws_and_leaves_global_style_alone(kind, side):
    plt.get_backend()  # pyplot chooses its backend at first use
    before = dict(matplotlib.rcParams.copy())
    fit = nbreg.lm(f"y ~ {side}", d.rename(columns={"x": "$\\bad{$"}), "w0")
    figure = nbreg.plot(fit, kind=kind)
    figure.savefig(io.BytesIO(), dpi=30)
    assert len(figure.axes) == (4 if kind == "diagnostics" else 1)
    assert all(axes.collections for axes in figure.axes)
    assert dict(matplotlib.rcParams.copy()) == before


@pytest.mark.parametrize(
    ("formula", "options", "refused"),
    [
        ("flag ~ x + g", {"family": "logit", "weights": "w0"}, {"added_variable"}),
        ("h ~ x", {"family": "probit"}, {"added_variable"}),
        ("cbind(count, 3) ~ x", {"family": "logit"}, {"added_variable"}),
        ("count ~ x + offset(log(z))", {"family": "quasipoisson"}, {"added_variable"}),
        ("y ~ x | p ~ z1", {}, {"leverage", "cooks", "cooks_leverage", "added_variable"}),
        ("y ~ x", {"errors": "ar1()"}, {"leverage", "cooks", "cooks_leverage", "added_variable"}),
        ("y ~ 1", {}, {"added_variable"}),
    ],
)
def test_each_estimator_gets_each_plot_whole_or_a_refusal(formula, options, refused):
    fit = (nbreg.glm if "family" in options else nbreg.lm)(formula, d, **options)
    for kind in KINDS:
        if kind in {*refused, "event"}:
            with pytest.raises(nbreg.NbregError, match=r"not defined for|needs a (regressor|term)"):
                scenes(fit, kind=kind)
            continue
        for scene in scenes(fit, kind=kind):
            for each in scene.marks:
                if each.name in ("points", "band", "fit", "bins", "acf", "series"):
                    heights = np.concatenate([each.y, each.y if each.y2 is None else each.y2])
                    assert scene.y.low <= heights.min() <= heights.max() <= scene.y.high


def test_fits_overlay_in_the_users_axes():
    axes, ols = Figure().add_subplot(), nbreg.lm("y ~ x", d)
    assert nbreg.plot(ols, ols.update(weights="w"), ax=axes, loess=True) is axes.figure
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["OLS", "WLS", "loess"]


def test_the_spellings_that_users_try_are_accepted():
    fit = nbreg.lm("y ~ x", d)
    assert nbreg.plot(fit, "qq").axes[0].get_xlabel() == "Normal quantile"
    assert len(nbreg.plot(fit, color="g").axes[0].get_legend().get_texts()) == d.g.nunique()
    titles = [scene.title for scene in scenes(fit, which=[1, 4])]
    assert titles == ["Residuals", "Cook's distance"]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["histogram"], {}, "`kind` can't be 'histogram'"),
        ([], {"which": 7}, "from 1 to 6"),
        ([], {"which": 1, "kind": "qq"}, "not both"),
        ([], {"colur": "g"}, "Did you mean `colour`?"),
        ([], {"figsize": (3, 3)}, "no option `figsize`"),
        ([], {"color": "red"}, "`red`"),
        (["coefficients"], {"x": "u"}, "No estimated coefficient belongs to `u`"),
    ],
)
def test_a_slip_is_named_and_leaves_no_figure_open(arguments, options, message):
    before = plt.get_fignums()
    with pytest.raises(nbreg.NbregError, match=message):
        nbreg.plot(nbreg.lm("y ~ x", d), *arguments, **options)
    assert plt.get_fignums() == before


def test_the_diagnostics_explain_the_smoother_and_keep_labels_apart(wage1):
    figure = nbreg.plot(nbreg.lm("wage ~ educ + exper + tenure", wage1), "diagnostics")
    figure.draw_without_rendering()
    assert "local average" in figure.axes[0].texts[-1].get_text().replace("\n", " ")
    for axes in figure.axes:
        labels = [text for text in axes.texts if text.get_text().isdigit()]
        boxes = [matplotlib.text.Text.get_window_extent(label).padded(-1) for label in labels]
        assert len(boxes) == 3
        assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_a_labelled_row_is_picked_by_its_label_in_the_same_language(wage1):
    data = wage1.iloc[::-2]
    fit = nbreg.lm("wage ~ educ", data)
    worst = fit.resid.abs().idxmax()
    assert mark(scenes(fit, which=1)[0], "labels").texts[0] == str(worst)
    as_in_a_magic = contextvars.copy_context()
    as_in_a_magic.run(IN_R.set, True)
    number = mark(as_in_a_magic.run(scenes, fit, which=1)[0], "labels").texts[0]
    assert set(data.index) - set(fit.update(subset=f"-{number}").y.index) == {worst}


def test_a_long_factor_is_captioned_truly_and_its_levels_can_be_shown():
    fit = nbreg.lm("lifeExp ~ country + year", nbreg.dataset("gapminder"))
    (scene,) = scenes(fit)
    assert "oxes" not in scene.caption
    assert {name for _, name in scene.x.ticks} <= set(nbreg.dataset("gapminder").country)
    assert 'x="country"' in scenes(fit, "coefficients")[0].caption
    (scene,) = scenes(fit, "coefficients", x="country")
    assert (len(scene.y.ticks), scene.y.ticks[0][1]) == (141, "country: Iceland")
    assert mark(scene, "estimates").x.max() == fit.coef["countryIceland"]


def test_a_wide_band_stays_inside_the_frame():
    (scene,) = scenes(nbreg.lm("y ~ poly(x, 3)", d[:6]))
    band = mark(scene, "band")
    assert scene.y.low < band.y.min() < d.y[:6].min()
    assert scene.y.high > band.y2.max()


def test_a_series_joins_no_two_units_and_crosses_no_gap():
    data = nbreg.dataset("wagepan").query("year != 1983").head(70)
    strokes = mark(scenes(nbreg.lm("lwage ~ exper", data), "series")[0], "series")
    assert set(strokes.x) == {1980, 1981, 1984, 1985, 1986}
    assert len(strokes.x) == 50


def test_a_notebook_shows_each_figure_once():
    cells = {
        "import nbreg, matplotlib.pyplot as plt": 0,
        "fit = nbreg.lm('y ~ x', nbreg.dataset('fan_noise'))": 0,
        "nbreg.plot(fit)": 1,
        "figure, ax = plt.subplots()\nnbreg.plot(fit, ax=ax)": 1,
        "for kind in ['fit', 'qq']:\n    nbreg.plot(fit, kind)": 2,
        "nbreg.plot(fit)\nplt.title('Mine')\nplt.show()": 1,
        "kept = nbreg.plot(fit)": 1,
        "kept": 1,
    }
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in cells])
    nbclient.execute(notebook)
    images = [
        sum("image/png" in output.get("data", {}) for output in cell.outputs)
        for cell in notebook.cells
    ]
    assert images == list(cells.values())


@pytest.mark.parametrize(
    ("scale", "origin"), [(1e9, 0), (1e-7, 0), (1e5, 0), (1e-3, 5000), (1, 1e9)]
)
def test_each_tick_tells_its_whole_value(scale, origin):
    figure = nbreg.plot(nbreg.lm("y ~ x", d.assign(y=d.y * scale + origin)))
    figure.draw_without_rendering()
    side = figure.axes[0].yaxis
    read = [float(label.get_text().replace("−", "-")) for label in side.get_ticklabels()]
    np.testing.assert_allclose(read, side.get_ticklocs(), rtol=0, atol=1e-6 * scale)
    assert side.get_offset_text().get_text() == ""
