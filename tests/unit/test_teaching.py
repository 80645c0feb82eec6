"""The simulator, the derivation, the numerical search and the figures."""

import io
import tracemalloc

import matplotlib
import numpy as np
import pytest
from answers import d
from matplotlib.figure import Figure

import nbreg


@pytest.mark.parametrize(
    "weights",
    ["fgls()", 'fgls("abs")', "1/x", "group_variance(cut(x, 4))", "ifelse(x > 9, 1/x^2, 0)"],
)
def test_a_replication_equals_lm_on_that_sample(weights):
    simulator = nbreg.simulate(power=1, reps=10, weights=weights, errors="skewed")
    data, experiment = simulator.data, simulator._state.experiment
    options = [{}, {"vcov": "HC3"}, {"weights": weights}, {"weights": "1/x"}]
    expected = np.array(
        [nbreg.lm("y ~ x", data, **each).tidy().loc["x", ["estimate", "se"]] for each in options]
    )
    np.testing.assert_allclose(
        [experiment.slopes[:, 0], experiment.errors[:, 0]], expected.T, rtol=1e-9
    )
    assert simulator.fit.coef["x"] == expected[2, 0]


@pytest.mark.parametrize(
    ("power", "coverage"),
    [(0, [0.95, 0.95, 0.95]), (2, [0.925, 0.948, 0.949]), (4, [0.879, 0.947, 0.95])],
)
def test_coverage_in_bounded_memory(power, coverage):
    tracemalloc.start()
    results = nbreg.simulate(power=power, reps=100_000).results
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 80e6  # all the draws would take 160 MB
    np.testing.assert_allclose(
        results.loc[["ols", "robust", "true_wls"], "coverage"], coverage, atol=0.004
    )
    if power == 2:
        np.testing.assert_allclose(
            results.loc[["ols", "wls", "true_wls"], "sd"], [0.157, 0.097, 0.078], atol=0.0015
        )


def test_the_slider_reshapes_the_same_draws_and_a_seed_reproduces_them():
    simulator = nbreg.simulate(reps=10)
    x = simulator.data.x
    draws = (simulator.data.y - 3 - x) / x
    simulator.power = 0
    np.testing.assert_allclose(simulator.data.y - 3 - x, draws * np.sqrt(np.mean(x**2)))
    assert simulator.results.equals(nbreg.simulate(power=0, reps=10).results)
    simulator.seed = 1
    assert not simulator.results.equals(nbreg.simulate(power=0, reps=10).results)


def test_undefined_weights_leave_the_view_alive():
    simulator = nbreg.simulate(weights='fgls("abs")')
    assert simulator._state.experiment.undefined == pytest.approx(0.31, abs=0.03)
    simulator.power = 4
    assert "in 100% of samples" in repr(simulator)
    assert 'fgls("log")' in simulator.error
    assert not simulator.view["stale"]
    assert simulator.results["sd"].isna().tolist() == [False, False, True, False]


@pytest.mark.parametrize("x", ["even", "poisson", "lognormal"])
@pytest.mark.parametrize("shape", ["rising", "falling", "bowtie", "groups"])
def test_true_weights_cover_in_every_population(x, shape):
    simulator = nbreg.simulate(x=x, shape=shape, errors="heavy")
    assert simulator.results.loc["true_wls", "coverage"] == pytest.approx(0.95, abs=0.02)
    assert ("true variance is zero" in repr(simulator)) == (
        (x, shape) in [("poisson", "rising"), ("poisson", "falling")]
    )


@pytest.mark.parametrize("vcov", ["iid", "HC0", "HC3", "~firm", "~firm + year", "NW(2)"])
@pytest.mark.parametrize(
    ("formula", "weights"),
    [("y ~ x + g", None), ("y ~ 0 + xm + z", "w0"), ("y ~ x + I(2 * x) + offset(z)", "fgls()")],
)
def test_the_numpy_lines_give_the_values_shown(formula, weights, vcov):
    fit = nbreg.lm(formula, d, weights, vcov=vcov)
    derived, names = nbreg.steps(fit), {"fit": fit}
    with np.errstate(invalid="ignore"):  # two-way clusters can give a negative variance
        exec(derived.code, names)
    for name, value in derived.items():
        np.testing.assert_allclose(
            names["w" if name == "W" else name], value, rtol=1e-6, atol=1e-10, err_msg=name
        )
    np.testing.assert_allclose(names["se"], fit.se[fit.coef.notna()])


@pytest.mark.parametrize("method", ["Nelder-Mead", "BFGS", "CG"])
@pytest.mark.parametrize("weights", [None, "1/exper"])
def test_the_search_reaches_the_closed_form(wage1, method, weights):
    fit = nbreg.lm("wage ~ educ + exper + I(exper^2)", wage1, weights)
    found = nbreg.optim(fit, method)
    assert found.converged
    np.testing.assert_allclose(found.coef, fit.coef, rtol=1e-4)
    assert not found.path.iloc[0].any()
    assert "<img" in found._repr_html_()


def test_a_search_that_stops_short_says_so():
    found = nbreg.optim(nbreg.lm("lifeExp ~ year + pop + country", nbreg.dataset("gapminder")))
    assert not found.converged
    assert "stopped short" in repr(found)


def test_a_line_by_hand_has_its_sum_of_squares():
    game = nbreg.by_hand(fit := nbreg.lm("y ~ log(z)", d, "w"))
    game.intercept, game.slope = 19, 2
    assert game.sum_of_squares == pytest.approx((d.w * (d.y - 19 - 2 * np.log(d.z)) ** 2).sum())
    assert game.least == pytest.approx((d.w * fit.resid**2).sum())
    with pytest.raises(nbreg.NbregError, match="one predictor"):
        nbreg.by_hand(nbreg.lm("y ~ x + z", d))


def test_the_line_is_the_prediction_averaged_over_the_other_columns():
    fit = nbreg.lm("y ~ poly(x, 2) * g + log(z) + I(x * u)", d)
    for x, height in nbreg.plot(fit, x="x").axes[0].lines[0].get_xydata()[::20]:
        assert height == pytest.approx(fit.predict(d.assign(x=x)).mean())


def test_residuals_of_a_weighted_fit_are_weighted_and_labelled():
    fit = nbreg.lm("y ~ x", d, "w")
    axes = nbreg.plot(fit, kind="residuals").axes[0]
    np.testing.assert_allclose(axes.collections[0].get_offsets()[:, 1], fit.resid * np.sqrt(d.w))
    assert "√w·e" in axes.get_ylabel()


@pytest.mark.parametrize(
    "kind",
    [
        "fit",
        "residuals",
        "qq",
        "scale_location",
        "leverage",
        "added_variable",
        "coefficients",
        "diagnostics",
    ],
)
@pytest.mark.parametrize("side", ["`$\\\\bad{$` + g", "g * u", "u | firm"])
def test_every_figure_draws_and_leaves_global_style_alone(kind, side):
    before = dict(matplotlib.rcParams.copy())
    figure = nbreg.plot(
        nbreg.lm(f"y ~ {side}", d.rename(columns={"x": "$\\bad{$"}), "w0"), kind=kind
    )
    figure.savefig(io.BytesIO())
    assert len(figure.axes) == (4 if kind == "diagnostics" else 1)
    assert all(axes.collections for axes in figure.axes)
    assert dict(matplotlib.rcParams.copy()) == before


def test_fits_overlay_in_the_users_axes():
    axes, ols = Figure().add_subplot(), nbreg.lm("y ~ x", d)
    assert nbreg.plot(ols, ols.update(weights="w"), ax=axes, loess=True) is axes.figure
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["OLS", "WLS", "loess"]
