"""The derivation, the numerical search and the figures."""

import io

import matplotlib
import numpy as np
import pytest
from answers import d
from matplotlib.figure import Figure

import nbreg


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
