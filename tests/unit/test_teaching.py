"""The derivation and the numerical search."""

import numpy as np
import pytest
from answers import d

import nbreg


@pytest.mark.parametrize(
    "vcov", ["iid", "HC0", "HC3", "~firm", "~firm + year", "NW(2)", "bootstrap(20)"]
)
@pytest.mark.parametrize(
    ("formula", "weights"),
    [("y ~ x + g", None), ("y ~ 0 + xm + z", "w0"), ("y ~ x + I(2 * x) + offset(z)", "fgls()")],
)
def test_the_numpy_lines_give_the_values_shown(formula, weights, vcov):
    assert_the_code_gives_the_values(nbreg.lm(formula, d, weights, vcov=vcov))


@pytest.mark.parametrize("vcov", ["iid", "HC1", "HC3", "~firm"])
@pytest.mark.parametrize(
    ("formula", "family", "weights"),
    [
        ("y > 20 ~ x + g", "logit", None),
        ("y > 20 ~ x + I(2 * x)", "probit", "round(w0)"),
        ("cbind(round(z), 2) ~ x", "quasibinomial", None),
        ("round(z) ~ x + offset(log(w))", "poisson", None),
        ("z ~ xm", "quasipoisson", "w"),
    ],
)
def test_the_iterations_end_at_the_estimates(formula, family, weights, vcov):
    fit = nbreg.glm(formula, d, family, weights, vcov=vcov)
    path = assert_the_code_gives_the_values(fit)["iterations"]
    np.testing.assert_allclose(path.iloc[-1], [*fit.coef.dropna(), fit.deviance])
    assert path["deviance"].iloc[0] > fit.deviance


def assert_the_code_gives_the_values(fit):
    derived, names = nbreg.steps(fit), {"fit": fit}
    with np.errstate(invalid="ignore"):  # two-way clusters can give a negative variance
        exec(derived.code, names)
    for name, value in derived.items():
        if name != "iterations":
            computed = names["w" if name == "W" else name]
            np.testing.assert_allclose(computed, value, rtol=1e-6, atol=1e-10, err_msg=name)
    np.testing.assert_allclose(names["se"], fit.se[fit.coef.notna()])
    return derived


def test_the_derivation_folds_and_shows_no_tex(wage1):
    derived = nbreg.steps(nbreg.lm("wage ~ educ", wage1, weights="1/exper"))
    html = derived._repr_html_()
    assert html.count('class="nbreg-part"') == 6
    assert "\\" not in html
    assert "β̂ = (X′WX)⁻¹ X′Wy" in html
    assert "smaller weighted sum of squared residuals" in html


def test_code_that_cannot_reach_the_numbers_says_so_first():
    gapminder = nbreg.dataset("gapminder")
    cubic = nbreg.lm("lifeExp ~ year + I(year^2) + I(year^3)", gapminder)
    assert "will differ" in nbreg.steps(cubic).r_code.splitlines()[0]
    assert "will differ" not in nbreg.steps(cubic.update("~ pop")).code


@pytest.mark.parametrize("method", ["Nelder-Mead", "BFGS", "CG"])
@pytest.mark.parametrize("weights", [None, "1/exper"])
def test_the_search_reaches_the_closed_form(wage1, method, weights):
    fit = nbreg.lm("wage ~ educ + exper + I(exper^2)", wage1, weights)
    found = nbreg.optim(fit, method)
    assert found.converged
    np.testing.assert_allclose(found.coef, fit.coef, rtol=1e-4)
    assert not found.path.iloc[0].any()
    assert "<img" in found._repr_html_()


def test_a_search_that_stalls_says_and_shows_so():
    fit = nbreg.lm("lifeExp ~ year + country", nbreg.dataset("gapminder"))
    found = nbreg.optim(fit)
    left = ((fit.y - fit.X @ found.coef) ** 2).sum() / (fit.resid**2).sum()
    assert not found.converged
    assert f"stopped short, at {left:.2g} times the minimum" in " ".join(repr(found).split())
    scene = found.scene()
    line, goal = scene.marks
    assert scene.title.startswith("Stalled")
    assert scene.y.low < goal.y[0]
    assert scene.y.share(line.y[-1]) > 0.5
