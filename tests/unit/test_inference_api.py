"""Restrictions, refusals and readings."""

import numpy as np
import pytest
from answers import d

import nbreg
from nbreg.language.syntax import Name
from nbreg.present.reading import reading


@pytest.mark.parametrize(
    ("text", "weights", "target"),
    [
        ("x", {"x": 1}, 0),
        ("x = gnorth", {"x": 1, "gnorth": -1}, 0),
        ("x + 2*I(x^2) = 0.1", {"x": 1, "I(x^2)": 2}, 0.1),
        ("(Intercept) - 3 == x/2", {"(Intercept)": 1, "x": -0.5}, 3),
        ("2 I(x ** 2) = 1", {"I(x^2)": 2}, 1),
    ],
)
def test_restrictions_as_people_write_them(text, weights, target):
    fit = nbreg.lm("y ~ x + I(x^2) + g", d, vcov="HC1")
    line = np.array([weights.get(name, 0) for name in fit.coef.index])
    t = (line @ fit.coef - target) / np.sqrt(line @ fit.vcov @ line)
    test = nbreg.hypothesis(fit, text)
    assert (test.t, test.statistic) == pytest.approx((t, t**2))
    assert nbreg.hypothesis(fit, text, "greater" if t > 0 else "less").p == pytest.approx(
        test.p / 2
    )


def test_a_test_displays_its_null_its_distribution_and_a_reading(wage1):
    shown = repr(nbreg.breusch_pagan(nbreg.lm("wage ~ educ", wage1)))
    for part in ("the error variance is constant", "χ²(1)", "p: ", "the null is rejected"):
        assert part in shown


IV, EFFECTS = "y ~ x | p ~ z1", "y ~ x | firm"
REFUSED = {
    "few clusters": (
        lambda: nbreg.hypothesis(nbreg.lm("y ~ x + z", d, vcov="~h"), ["x", "z"]),
        "too few clusters",
    ),
    "other rows": (
        lambda: nbreg.anova(nbreg.lm("y ~ x", d), nbreg.lm("y ~ x + xm", d)),
        "rows 2, 11, 20",
    ),
    "not nested": (
        lambda: nbreg.anova(nbreg.lm("y ~ x", d), nbreg.lm("y ~ z + u", d)),
        "special case",
    ),
    "likelihood of 2SLS": (lambda: nbreg.lm(IV, d).aic, "instruments"),
    "leverage of 2SLS": (lambda: nbreg.lm(IV, d).augment(), "instruments"),
    "Breusch-Pagan of 2SLS": (lambda: nbreg.breusch_pagan(nbreg.lm(IV, d)), "instruments"),
    "just identified": (lambda: nbreg.sargan(nbreg.lm(IV, d)), "more instruments"),
    "RESET with effects": (lambda: nbreg.reset(nbreg.lm(EFFECTS, d)), "absorbed effects"),
    "intervals with effects": (
        lambda: nbreg.lm(EFFECTS, d).predict(d[:3], "confidence"),
        "no standard errors",
    ),
    "no instruments": (lambda: nbreg.first_stage(nbreg.lm(EFFECTS, d)), "with instruments"),
    "time twice": (lambda: nbreg.lm("y ~ lag(x, time = year)", d), "occurs twice"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_is_not_defined_is_refused_with_the_reason(case):
    attempt, reason = REFUSED[case]
    with pytest.raises(nbreg.NbregError, match=reason):
        attempt()


def test_weak_instruments_are_named():
    assert "weak for `p`" in repr(nbreg.lm("y ~ x | p ~ u", d))
    assert "weak" not in repr(nbreg.lm(IV, d))


def test_margins_at_chosen_values_and_with_effects():
    fit = nbreg.lm("y ~ x + I(x^2) | firm", d)
    found = nbreg.margins(fit, at={"x": [1, 4]})["estimate"]
    np.testing.assert_allclose(
        found, fit.coef["x"] + 2 * np.array([1, 4]) * fit.coef["I(x^2)"], rtol=1e-7
    )


@pytest.mark.parametrize(
    ("formula", "focus", "said"),
    [
        ("wage ~ educ", "educ", "One more unit of educ goes with 0.541 higher wage."),
        ("log(wage) ~ educ", "educ", "8.63% higher wage"),  # exp(0.08274) - 1
        ("wage ~ female", "female", "female = 1 goes with 2.51 lower wage than female = 0 does."),
        ("log(wage) ~ log(exper)", "exper", "1% more exper goes with 0.116% higher wage"),
        ("wage ~ exper + I(exper^2)", "exper", "peaks at exper = 24.3"),
        ("wage ~ educ * female", "educ", "it varies with female"),
    ],
)
def test_the_sentence_reads_the_coefficient(wage1, formula, focus, said):
    sentence = reading(nbreg.lm(formula, wage1).model, Name(focus))
    assert said in sentence
    assert "association" in sentence
