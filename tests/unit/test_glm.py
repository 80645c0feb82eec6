"""Generalised linear models: separation, refusals, large fits, and what they say."""

import pickle

import numpy as np
import pandas as pd
import pytest
from answers import d
from scipy.optimize import linprog
from scipy.special import expit

import nbreg
from nbreg.estimate import irls
from nbreg.language.syntax import Name
from nbreg.model.averages import Averages
from nbreg.model.curves import band
from nbreg.present.reading import reading
from nbreg.runtime.values import Vector

LOGIT = nbreg.glm("flag ~ x + z + h", d, "logit")


def is_separated(x, y, family):
    """Konis's linear programme: can some direction help a row and harm none?"""
    if family == "poisson":
        gains, fixed = -x[y == 0], x[y > 0]
    else:
        gains, fixed = x * (2 * y - 1)[:, None], np.zeros((1, x.shape[1]))
    best = linprog(
        -gains.sum(axis=0), -gains, np.zeros(len(gains)), fixed, np.zeros(len(fixed)), (-1, 1)
    )
    return -best.fun > 1e-7


@pytest.mark.parametrize("seed", range(120))
def test_separation_is_refused_exactly_when_no_estimates_exist(seed):
    random = np.random.default_rng(seed)
    family = ["logit", "probit", "cloglog", "poisson"][seed % 4]
    x = np.round(random.normal(size=(24, 2)), seed % 3)
    rare = np.arange(24) < 3
    eta = x @ random.normal(size=2)
    y = (
        random.poisson(np.exp(eta / 2 - 0.5))
        if family == "poisson"
        else eta > random.logistic(size=24)
    )
    data = {"y": 1.0 * y, "a": 1000 + x[:, 0], "b": x[:, 1] / 1000, "rare": rare}
    if is_separated(np.column_stack([np.ones(24), x, rare]), data["y"], family):
        with pytest.raises(nbreg.NbregError, match="separation"):
            nbreg.glm("y ~ .", data, family)
    else:
        assert np.isfinite(nbreg.glm("y ~ .", data, family).se).all()


@pytest.mark.parametrize(
    ("formula", "family", "said"),
    [
        ("I(x > 5) ~ z + x + h", "logit", "`x` predicts `I.x > 5.` perfectly in every row"),
        ("I(x + z > 6) ~ u + x + z", "probit", "Together, `x` and `z` predict"),
        ("I(flag & k != 'a') ~ x + k", "logit", '`k` predicts .* always 0 in "a"'),
        ("I(count * (k != 'c')) ~ x + k", "poisson", '`k` predicts .* always 0 in "c"'),
        ("I(x > 100) ~ z", "logit", "is 0 in every row"),
    ],
)
def test_separation_names_its_cause(formula, family, said):
    with pytest.raises(nbreg.NbregError, match=said):
        nbreg.glm(formula, d, family)


def test_an_outlier_on_the_right_side_is_no_separation():
    far = d.assign(x=d.x.mask(d.index == 0, 1e6), flag=d.flag.mask(d.index == 0, LOGIT.coef.x > 0))
    fit = nbreg.glm("flag ~ x + z + h", far, "logit")
    np.testing.assert_allclose(fit.coef, LOGIT.update(data=d[1:]).coef, rtol=1e-5)


def test_failing_to_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(irls, "MOST_ITERATIONS", 2)
    with pytest.raises(nbreg.NbregError, match="did not converge"):
        nbreg.glm("flag ~ x", d, "logit")


REFUSED = {
    "no family": (lambda: nbreg.glm("flag ~ x", d), "needs a `family`"),
    "mistyped family": (lambda: nbreg.glm("flag ~ x", d, "poison"), "Did you mean `poisson`"),
    "other link": (lambda: nbreg.glm("count ~ x", d, "poisson(sqrt)"), 'no link "sqrt"'),
    "counts for a logit": (lambda: nbreg.glm("count ~ x", d, "logit"), "from 0 to 1"),
    "negative counts": (lambda: nbreg.glm("u ~ x", d, "poisson"), "negative in"),
    "three levels": (lambda: nbreg.glm("g ~ x", d, "logit"), "two levels"),
    "instruments": (lambda: nbreg.glm("flag ~ x | p ~ z1", d, "probit"), "instruments"),
    "estimated weights": (lambda: LOGIT.update(weights="fgls()"), "own variance"),
    "GLS": (lambda: LOGIT.update(errors="ar1()"), "takes no `errors`"),
    "RESET": (lambda: nbreg.reset(LOGIT), "not least squares"),
    "Breusch-Pagan": (lambda: nbreg.breusch_pagan(LOGIT), "not least squares"),
    "Durbin-Watson": (lambda: nbreg.durbin_watson(LOGIT), "not least squares"),
    "prediction interval": (lambda: LOGIT.predict(d, "prediction"), '"confidence"'),
    "quasi-likelihood": (lambda: LOGIT.update(family="quasibinomial").aic, "a mean and a variance"),
    "probit ratios": (lambda: LOGIT.update(family="probit").tidy(exponentiate=True), "no odds"),
    "robust profile": (lambda: LOGIT.update(vcov="HC1").confint(method="profile"), "Wald"),
    "profile of OLS": (lambda: nbreg.lm("y ~ x", d).confint(method="profile"), "least-squares"),
    "two families": (lambda: nbreg.anova(LOGIT, LOGIT.update(family="probit")), "same `family`"),
    "not nested": (lambda: nbreg.anova(LOGIT.update("~ u"), LOGIT), "special case"),
    "scale": (lambda: LOGIT.predict(scale="odds"), '"response", "link"'),
    "kind": (lambda: LOGIT.residuals("partial"), '"pearson"'),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_a_glm_cannot_do_is_refused_with_the_reason(case):
    attempt, reason = REFUSED[case]
    with pytest.raises(nbreg.NbregError, match=reason):
        attempt()


def test_each_iteration_is_a_weighted_regression():
    history = LOGIT.model.result.history()
    for step in history:
        data = d.assign(working=step.working_response)
        again = nbreg.lm("working ~ x + z + h", data, weights=step.weights)
        np.testing.assert_allclose(step.coef, again.coef, rtol=1e-9)
    np.testing.assert_array_equal(history[-1].coef, LOGIT.coef)


def test_scores_sum_to_zero_and_with_the_bread_give_the_sandwich():
    result = LOGIT.model.result
    np.testing.assert_allclose(result.scores.sum(axis=0), 0, atol=1e-4)
    sandwich = result.bread @ result.scores.T @ result.scores @ result.bread
    np.testing.assert_allclose(sandwich, LOGIT.update(vcov="HC0").vcov, rtol=1e-9)


def test_a_refit_is_the_fit_of_those_rows():
    rows = np.random.default_rng(0).integers(120, size=120)
    fit = nbreg.glm("count ~ x + h + offset(z/4)", d, "poisson", weights="w")
    expected = fit.update(data=d.iloc[rows]).coef
    np.testing.assert_allclose(fit.model.result.refit(rows).coef, expected, rtol=1e-10)


@pytest.mark.parametrize("family", ["logit", "probit", "poisson"])
def test_starting_from_a_sample_changes_no_answer(family, monkeypatch):
    random = np.random.default_rng(1)
    data = pd.DataFrame({"x": random.normal(size=30_000), "g": random.integers(3, size=30_000)})
    data["y"] = data.x + data.g > random.logistic(size=30_000)
    cold = nbreg.glm("y ~ x + factor(g) + offset(x/2)", data, family)
    monkeypatch.setattr(irls, "MANY_ROWS", 10_000)
    warm = cold.update()
    assert warm.model.result.iterations < cold.model.result.iterations
    np.testing.assert_allclose(warm.coef, cold.coef, atol=1e-3 * cold.se.min())
    np.testing.assert_allclose(warm.se, cold.se, rtol=2e-4)


def test_text_with_two_levels_models_the_second():
    fit = nbreg.glm("h ~ x", d, "logit")
    np.testing.assert_allclose(fit.coef, nbreg.glm("I(h == 'yes') ~ x", d, "logit").coef)
    assert 'probability that `h` is "yes"' in fit.notes[0]


def test_the_display_says_z_and_mcfadden_and_gives_odds_ratios():
    table = LOGIT._table
    assert table.header[3] == "z"
    ratio = float(table.to_frame().loc["x", "Odds ratio"])
    assert ratio == pytest.approx(np.exp(LOGIT.coef["x"]), rel=1e-3)
    assert "McFadden" in repr(LOGIT)
    assert LOGIT.update(family="quasibinomial")._table.header[3] == "t"
    assert str(nbreg.equation(LOGIT)).startswith("flag = Λ(")


def test_overdispersion_is_noted_unless_the_errors_allow_for_it():
    fit = nbreg.glm("I(count^2) ~ x", d, "poisson")
    assert any("quasipoisson" in note for note in fit.notes)
    assert not fit.update(vcov="HC1").notes
    assert not fit.update(family="quasipoisson").notes


def test_the_sentence_is_in_percentage_points_or_percent():
    points = 100 * abs(nbreg.margins(LOGIT).loc["x", "estimate"])
    assert f"{points:.3g} percentage points" in reading(LOGIT.model, Name("x"))
    poisson = nbreg.glm("count ~ x", d, "poisson")
    assert f"{100 * abs(np.expm1(poisson.coef['x'])):.3g}%" in reading(poisson.model, Name("x"))


@pytest.mark.parametrize("side", ["x + z + h", "x * h + z"])
def test_the_curve_is_the_average_prediction(side):
    fit = LOGIT.update(f"~ {side}")
    grid = np.array([-20.0, 3.0, 40.0])
    curve = band(Averages(fit.model), Name("x"), Vector(grid), 0.95)
    np.testing.assert_allclose(curve.fit, [fit.predict(d.assign(x=x)).mean() for x in grid])
    assert ((curve.lower > 0) & (curve.lower < curve.fit) & (curve.upper < 1)).all()


def test_with_one_regressor_the_band_is_the_predictions_interval():
    fit = LOGIT.update("~ x")
    grid = np.array([1.0, 9.0])
    curve = band(Averages(fit.model), Name("x"), Vector(grid), 0.9)
    expected = expit(fit.predict({"x": grid}, "confidence", 0.9, scale="link"))
    np.testing.assert_allclose(np.column_stack(curve), expected)


def test_a_glm_survives_pickling():
    copy = pickle.loads(pickle.dumps(LOGIT))
    assert repr(copy) == repr(LOGIT)
    np.testing.assert_array_equal(copy.predict(d[:5]), LOGIT.predict(d[:5]))


def test_a_categorical_of_two_codes_is_binary():
    coded = d.assign(flag=pd.Categorical(1 + d.flag))
    np.testing.assert_allclose(LOGIT.update(data=coded).coef, LOGIT.coef)


def test_a_saturated_model_has_classical_errors_alone():
    fit = nbreg.glm("cbind(a, b) ~ g", {"a": [3, 5], "b": [7, 2], "g": ["u", "v"]}, "logit")
    assert fit.se["gv"] == pytest.approx((1 / 3 + 1 / 5 + 1 / 7 + 1 / 2) ** 0.5, rel=1e-5)
    with pytest.raises(nbreg.NbregError, match="saturated"):
        fit.update(vcov="HC1")
