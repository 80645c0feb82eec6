"""Restrictions, refusals and readings."""

import pickle
import re
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from answers import d

import nbreg
from nbreg.estimate.matrix import Matrix
from nbreg.language.syntax import Name
from nbreg.model.vcov import Given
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


@pytest.mark.parametrize(
    ("text", "same_as"),
    [
        ("x = 1e-3", "x = 0.001"),
        ("x = 2.5E+1 - .5e1", "x = 20"),
        ("2e = x", "2 * e = x"),
        ("1e1 e = x", "10 * e = x"),
        ("x = 2019", "x = 2000 + 19"),
        ("`2019` = 1", "2 * `2019` = 2"),
        ("log(exp(x)) = 1", "x = 1"),
    ],
)
def test_numbers_are_never_read_as_coefficients(text, same_as):
    data = d.rename(columns={"z": "e", "u": "e1", "p": "2019"})
    fit = nbreg.lm("y ~ x + e + e1 + `2019`", data)
    assert nbreg.hypothesis(fit, text).t == pytest.approx(nbreg.hypothesis(fit, same_as).t)


def test_a_turning_point_and_a_joint_non_linear_test():
    fit = nbreg.lm("y ~ x + I(x^2) + z", d)
    _, b, c, e = fit.coef
    jacobian = np.array([[0, -1 / (2 * c), b / (2 * c * c), 0], [0, e, 0, b]])
    distance = np.array([-b / (2 * c) - 5, b * e - 1])
    test = nbreg.hypothesis(fit, ["-x/(2*I(x^2)) = 5", "x * z = 1"])
    covariance = jacobian @ fit.vcov.to_numpy() @ jacobian.T
    assert test.statistic == pytest.approx(distance @ np.linalg.solve(covariance, distance) / 2)
    with pytest.raises(nbreg.NbregError, match="undefined at the estimates"):
        nbreg.hypothesis(fit, "log(-x^2) = 0")


@pytest.mark.parametrize("terms", ["firm:h", "firm^h", "(firm:h)", "interaction(firm, h)"])
def test_clusters_are_terms(terms):
    combined = d.assign(cell=d.firm.astype(str) + d.h)
    expected = nbreg.lm("y ~ x", combined, vcov="~cell + year").se
    np.testing.assert_allclose(nbreg.lm("y ~ x", d, vcov=f"~{terms} + year").se, expected)


@pytest.mark.parametrize("terms", ["firm * year", "firm - year", "firm/year", "firm^2", "-firm"])
def test_arithmetic_is_no_cluster(terms):
    with pytest.raises(nbreg.NbregError, match="Clusters are terms"):
        nbreg.lm("y ~ x", d, vcov=f"~{terms}")


def test_a_plain_matrix_is_a_covariance():
    robust = nbreg.lm("y ~ x + I(2 * x) + g", d, vcov="HC3")
    model = robust.update(vcov="iid").model.with_vcov(Given(robust.vcov.to_numpy(), Name("V")))
    np.testing.assert_allclose(model.tidy().T, robust.tidy(), rtol=1e-9)
    assert nbreg.Fit(model).f_test.statistic == pytest.approx(robust.f_test.statistic)


@pytest.mark.parametrize(
    ("side", "rows"),
    [
        ("ifelse(flag == 1, 1, 0)", {"flag": "ifelse(flag == 1, 1, 0)"}),
        ("ifelse(x > 5, 1, 0)", {"x > 5TRUE": "ifelse(x > 5, 1, 0)"}),
        ("x + as.numeric(x > 5)", {"x": "x", "x > 5TRUE": "as.numeric(x > 5)"}),
        ("I(u > p)", {"I(u > p)TRUE": "I(u > p)TRUE"}),
        ("floor(x)", {"floor(x)": "floor(x)"}),
        ("ifelse(h == 'yes', 1, 0)", {"hyes": 'ifelse(h == "yes", 1, 0)'}),
    ],
)
def test_margins_give_every_step_a_row(side, rows):
    fit = nbreg.lm(f"y ~ {side}", d.assign(flag=1 * d.flag))
    effects = nbreg.margins(fit)
    assert list(effects.index) == list(rows)
    np.testing.assert_allclose(effects, fit.tidy().loc[list(rows.values())], rtol=1e-8)


INCOME = np.resize([0, 0, 0.002, 40, 4e4, 1e5, 2e6], len(d))


@pytest.mark.parametrize(
    ("term", "slope"),
    [
        ("log1p(income)", 1 / (1 + INCOME)),
        ("log(income + 0.001)", 1 / (0.001 + INCOME)),
        ("log(income + sqrt(income^2 + 1))", 1 / np.sqrt(INCOME**2 + 1)),
        ("I(income^2)", 2 * INCOME),
        ("I(income * (income > 100))", INCOME > 100),
    ],
)
def test_slopes_hold_over_many_orders_of_magnitude(term, slope):
    fit = nbreg.lm(f"y ~ {term}", d.assign(income=INCOME))
    effect = nbreg.margins(fit).loc["income", "estimate"]
    assert effect == pytest.approx(fit.coef.iloc[1] * slope.mean(), rel=1e-7)


def every_test():
    ols, iv = nbreg.lm("y ~ x + z", d), nbreg.lm("y ~ x | p ~ z1 + z2", d)
    plain = [nbreg.breusch_pagan, nbreg.white, nbreg.reset, nbreg.breusch_godfrey]
    yield from (test(ols) for test in plain)
    yield from (nbreg.durbin_watson(ols, side) for side in ("greater", "less", "two-sided"))
    yield from (nbreg.hypothesis(ols, "x = z", side) for side in ("greater", "two-sided"))
    yield from (ols.f_test, nbreg.chow(ols, "h"), nbreg.wu_hausman(iv), nbreg.sargan(iv))


def test_a_reading_asserts_nothing_unless_the_null_is_rejected():
    for test in every_test():
        kept, rejected = replace(test, p=0.095).reading, replace(test, p=0.049).reading
        assert kept.endswith(f"these data don't show that {test.claim.otherwise}.")
        assert not re.search(r"\b(so|not|they)\b", test.claim.otherwise)
        assert f"there is evidence that {test.claim.otherwise}." in rejected


def test_instruments_that_cannot_tell_two_regressors_apart_are_weak():
    data = d.assign(a=d.z1 + d.z2 + d.u / 4, b=d.z1 + d.z2 + d.q / 4)
    fit = nbreg.lm("y ~ x | a + b ~ z1 + z2", data)
    assert nbreg.first_stage(fit)["statistic"].min() > 100
    assert "Cragg-Donald F is" in fit.notes[0]


def test_the_heading_and_the_summary_name_absorbed_effects():
    fit = nbreg.lm(EFFECTS, d)
    assert "fixed effects for firm" in repr(fit).splitlines()[1]
    assert "Fixed effects (absorbed): firm" in str(fit.summary())


SERIES = d[["y", "x", "z"]].set_index(pd.date_range("2001-01-01", periods=len(d), freq="MS"))


def test_serial_statistics_follow_a_time_index():
    ordered = nbreg.lm("y ~ x", SERIES.reset_index(), vcov="NW(3)")
    shuffled = ordered.update(data=SERIES.sample(frac=1, random_state=0))
    np.testing.assert_allclose(shuffled.se, ordered.se)
    for test in (nbreg.durbin_watson, nbreg.breusch_godfrey):
        assert test(shuffled).p == pytest.approx(test(ordered).p)
        assert "Residuals are taken by the index" in repr(test(shuffled))
    assert "takes the rows by the index" in repr(shuffled)


@pytest.mark.parametrize("rows", [60, 120])
def test_serial_statistics_never_cross_units_or_gaps(rows):
    data = d[:rows].assign(
        unit=np.arange(rows) // 10, t=np.resize([1, 2, 3, 4, 6, 7, 8, 9, 12, 13], rows)
    )
    data = nbreg.panel(data.sample(frac=1, random_state=0), "unit", "t")
    fit = nbreg.lm("y ~ x + z", data, vcov="NW(2)")
    x, e, t, unit = fit.X.to_numpy(), fit.resid.to_numpy(), data.t.to_numpy(), data.unit.to_numpy()
    apart = np.where(unit[:, None] == unit, t[:, None] - t, np.inf)
    bread = np.linalg.inv(x.T @ x)
    meat = x.T @ (np.outer(e, e) * np.maximum(1 - np.abs(apart) / 3, 0)) @ x
    np.testing.assert_allclose(fit.vcov, bread @ meat @ bread * rows / (rows - 3))

    later, earlier = np.nonzero(apart == 1)
    test = nbreg.durbin_watson(fit)
    assert test.statistic == pytest.approx(((e[later] - e[earlier]) ** 2).sum() / (e @ e))
    noise = (np.eye(rows) - x @ bread @ x.T) @ np.random.default_rng(0).normal(size=(rows, 20_000))
    simulated = ((noise[later] - noise[earlier]) ** 2).sum(axis=0) / (noise**2).sum(axis=0)
    assert test.p == pytest.approx(np.mean(simulated < test.statistic), abs=0.015)

    lagged = nbreg.lm("e ~ x + z + before", data.assign(e=e, before=(apart == 1) @ e))
    assert nbreg.breusch_godfrey(fit).statistic == pytest.approx(rows * lagged.r2)


def test_a_forecast_from_lags_says_which_history_it_needs():
    fit = nbreg.lm("y ~ lag(y) + lag(diff(x), 2)", d[["y", "x"]])
    with pytest.raises(nbreg.NbregError, match="`y` and `x` for the 3 periods before"):
        fit.predict({"y": [np.nan], "x": [1.0]})
    future = pd.concat([d[["y", "x"]][-3:], pd.DataFrame({"x": [1.0, 2.0]})], ignore_index=True)
    with warnings.catch_warnings(action="error"):
        forecast = fit.predict(future[:4])[3]
    assert forecast == pytest.approx(fit.coef @ [1, d.y[119], d.x[118] - d.x[117]])
    with pytest.warns(UserWarning, match="no prediction for 1 row, first row 4") as caught:
        fit.predict(future)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("attempt", "reason"),
    [
        (lambda fit: fit.predict(d, interval=np.array([0.025, 0.975])), "`interval` can't be"),
        (lambda fit: fit.predict({"xx": [1]}), "no `x`, which the model needs. Is their `xx`"),
        (lambda fit: fit.confint(np.array([0.9, 0.95])), "`level` is"),
        (lambda fit: nbreg.equation(fit, digits=True), "`digits` is True"),
        (lambda fit: nbreg.hypothesis(fit, "x", np.array(["less"] * 2)), "`alternative` can't"),
        (lambda fit: nbreg.hypothesis(fit, "x = c(1, 2)"), "one number"),
        (lambda fit: nbreg.hypothesis(fit, "x = 1/0"), "not a finite number"),
        (lambda fit: nbreg.breusch_godfrey(fit, True), "`order` is True"),
        (lambda fit: fit.update(vcov=np.eye(2)), "must be text"),
    ],
)
def test_a_wrong_argument_is_named(attempt, reason):
    with pytest.raises(nbreg.NbregError, match=reason):
        attempt(nbreg.lm("y ~ x", d))


def test_running_out_of_memory_has_a_remedy(monkeypatch):
    def exhausted(*arguments):
        raise MemoryError

    monkeypatch.setattr(Matrix, "gram", exhausted)
    with pytest.raises(nbreg.NbregError, match="more memory"):
        nbreg.lm("y ~ x", d)


@pytest.mark.parametrize("options", [{}, {"weights": "group_variance(h)"}, {"vcov": "~firm"}])
def test_a_pickled_fit_works_without_the_other_columns(options):
    fit = nbreg.lm("y ~ log(x) + g", d.assign(remark="private"), **options)
    shown = repr(fit)
    stored = pickle.dumps(fit)
    assert b"private" not in stored
    copy = pickle.loads(stored)
    assert repr(copy.update()) == shown
    np.testing.assert_array_equal(nbreg.margins(copy), nbreg.margins(fit))


def test_a_refit_estimates_its_weights_again():
    rows = np.random.default_rng(0).integers(120, size=120)
    for scheme in ("fgls()", "group_variance(g)"):
        fit = nbreg.lm("y ~ x + offset(z)", d, weights=scheme)
        expected = fit.update(data=d.iloc[rows]).coef
        np.testing.assert_allclose(fit.model.result.refit(rows).coef, expected)


def test_an_infinite_slope_is_explained():
    with pytest.warns(UserWarning, match="`income` has no average effect"):
        effects = nbreg.margins(nbreg.lm("y ~ x + sqrt(income)", d.assign(income=INCOME)))
    assert effects["estimate"].isna().tolist() == [False, True]


def test_two_fits_share_no_labels_that_could_be_renamed_in_place():
    first, second = (nbreg.lm("wage ~ educ", nbreg.dataset("wage1")).tidy() for _ in range(2))
    assert not np.shares_memory(first.index.to_numpy(), second.index.to_numpy())


def test_an_error_points_at_the_text_just_typed_though_an_equal_formula_came_before():
    data = nbreg.dataset("wage1")
    for formula in ("wage~nothing", "wage   ~   nothing"):
        with pytest.raises(nbreg.NbregError) as caught:
            nbreg.lm(formula, data)
        assert caught.value.place.source == formula


@pytest.mark.parametrize("family", ["logit", "probit", "poisson"])
def test_margins_of_a_plain_variable_equal_those_of_the_same_one_computed(family):
    data = nbreg.dataset("mroz")
    plain = nbreg.glm("inlf ~ educ + age + offset(exper / 50)", data, family)
    computed = nbreg.glm("inlf ~ I(educ) + I(2 * age) + offset(exper / 50)", data, family)
    np.testing.assert_allclose(nbreg.margins(plain), nbreg.margins(computed), rtol=1e-6)


@pytest.mark.parametrize("restriction", ["x + 2*{}", "{} = 0", "x / {} = 1"])
def test_an_interaction_may_be_named_in_either_order(restriction):
    fit = nbreg.lm("y ~ x * u", d)
    usual, turned = (nbreg.hypothesis(fit, restriction.format(name)) for name in ("x:u", "u:x"))
    assert turned.statistic == pytest.approx(usual.statistic)


@pytest.mark.parametrize(
    ("function", "keyword", "advice"),
    [
        (nbreg.lm, "family", "nbreg.glm"),
        (nbreg.lm, "weight", "Did you mean `weights`"),
        (nbreg.lm, "cov_type", "vcov="),
        (nbreg.glm, "cluster", 'vcov="~g"'),
        (nbreg.glm, "maxit", "and `family`"),
    ],
)
def test_an_unknown_keyword_gets_the_nearest_option(function, keyword, advice):
    with pytest.raises(nbreg.NbregError, match=advice):
        function("flag ~ x", d, **{keyword: "x"})
