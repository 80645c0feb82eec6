"""Accuracy, absorption and memory."""

import subprocess
import sys
import tracemalloc
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from answers import d
from hypothesis import given
from hypothesis import strategies as st

import nbreg
from nbreg.estimate import absorb, wide
from nbreg.estimate.least_squares import least_squares
from nbreg.estimate.matrix import Dummies, Matrix
from nbreg.estimate.singletons import without_singletons


def exact_solution(x, y):
    """Gauss-Jordan on the normal equations, in rational numbers."""
    both = np.array([[Fraction(value) for value in row] for row in np.column_stack([x, y])])
    system = both[:, :-1].T @ both
    for at in range(len(system)):
        system[at] /= system[at, at]
        for other in set(range(len(system))) - {at}:
            system[other] -= system[other, at] * system[at]
    return system[:, -1].astype(float)


@pytest.mark.parametrize(
    ("degree", "start", "noise"), [(2, 1e4, 1), (5, 0, 1e4), (5, 0, 0), (7, 3, 1e-3), (4, 100, 10)]
)
def test_twelve_digits_on_ill_conditioned_polynomials(degree, start, noise):
    x = start + np.arange(21.0)
    powers = x[:, None] ** np.arange(degree + 1)
    y = powers.sum(axis=1) + noise * np.random.default_rng(degree).normal(size=21)
    data = {"y": y} | {f"x{power}": powers[:, power] for power in range(1, degree + 1)}
    np.testing.assert_allclose(
        nbreg.lm("y ~ .", data, tol=1e-12).coef, exact_solution(powers, y), rtol=1e-12
    )


@given(st.integers(0, 10_000), st.floats(0, 11), st.floats(0, 6), st.booleans(), st.booleans())
def test_the_fast_path_agrees_with_the_careful_one(seed, closeness, scaling, intercept, weighted):
    random = np.random.default_rng(seed)
    columns = random.normal(size=(5, 80))
    columns[3] = columns[0] - columns[1] + 10**-closeness * columns[3]
    y, weights = (
        columns.sum(axis=0) + random.normal(size=80),
        random.uniform(0.1, 9, 80) if weighted else None,
    )
    x = Matrix.of(80, columns * 10 ** random.uniform(-scaling, scaling, (5, 1)), intercept)
    fast, careful = (least_squares(x, y, weights, careful=careful) for careful in (False, True))
    np.testing.assert_array_equal(fast.factors.kept, careful.factors.kept)
    errors = [np.linalg.norm(solution.root, axis=1) for solution in (fast, careful)]
    np.testing.assert_allclose(*errors, rtol=1e-9)
    assert (
        np.abs(fast.coef - careful.coef) <= 1e-11 * np.maximum(np.abs(careful.coef), errors[1])
    ).all()


@given(
    st.integers(0, 10_000),
    st.sampled_from([["a"], ["a", "b"], ["a", "b", "c"]]),
    st.sampled_from([None, "w"]),
)
def test_absorbing_a_factor_equals_entering_its_dummies(seed, effects, weights):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(
        {name: random.integers(0, size, 200) for name, size in (("a", 25), ("b", 6), ("c", 3))}
    )
    data = data.assign(
        x=random.normal(size=200) + data.a, z=random.normal(size=200), w=random.uniform(0.2, 5, 200)
    )
    data["y"] = data.x + data.b + random.normal(size=200)
    absorbed = nbreg.lm(f"y ~ x + z | {' + '.join(effects)}", data, weights)
    entered = nbreg.lm(
        f"y ~ x + z + {' + '.join(f'factor({name})' for name in effects)}", data, weights
    )
    np.testing.assert_allclose(absorbed.tidy(), entered.tidy().loc[["x", "z"]], rtol=1e-7)
    np.testing.assert_allclose(absorbed.fitted, entered.fitted[absorbed.fitted.index], atol=1e-8)


def test_an_absorbed_regressor_is_aliased_and_singletons_are_counted():
    fit = nbreg.lm("y ~ x + region | firm", d)
    assert np.isnan(fit.coef["region"])
    assert f"{(d.firm.value_counts() == 1).sum()} rows dropped as singletons" in fit.notes[0]
    assert "`region`" in fit.notes[1]


def test_effects_that_do_not_converge_are_an_error(monkeypatch):
    monkeypatch.setattr(absorb, "MOST_ITERATIONS", 1)
    with pytest.raises(nbreg.NbregError, match="did not converge"):
        nbreg.lm("y ~ x | firm + year", d)


def test_a_row_of_leverage_one_gets_an_ordinary_estimated_weight():
    weights = nbreg.lm("y ~ x + factor(firm)", d, weights="fgls()").weights
    assert weights[:117].min() < weights[119] < weights[:117].max()


@pytest.mark.skipif(pd.__version__ < "3", reason="before copy-on-write, a fit must copy its frame")
@pytest.mark.parametrize(
    ("formula", "vcov"),
    [("y ~ .", "iid"), ("y ~ .", "HC3"), ("y ~ a + b + c + d + e + factor(g)", "iid")],
)
def test_a_fit_peaks_under_one_and_a_half_times_its_columns(formula, vcov):
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.normal(size=(400_000, 6)), columns=list("yabcde")).assign(
        g=random.integers(0, 200, 400_000)
    )
    nbreg.lm(formula, data[:5000], vcov=vcov).tidy()
    tracemalloc.start()
    nbreg.lm(formula, data, vcov=vcov).tidy()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * data.memory_usage().sum()


def test_importing_and_fitting_load_nothing_heavy():
    fit = "nbreg.lm('y ~ x', nbreg.dataset('fan_noise')).tidy()"
    program = f"import sys, nbreg; {fit}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"matplotlib", "IPython", "anywidget", "scipy.stats"} & set(loaded)


@pytest.mark.parametrize("seed", range(40))
def test_a_dummy_with_nothing_left_is_aliased(seed):
    random = np.random.default_rng(seed)
    rows = int(random.integers(6, 300))
    data = pd.DataFrame({"x": random.integers(9, size=rows), "y": random.normal(size=rows)})
    weights = random.uniform(0.1, 9, rows) if seed % 2 else None
    fit = nbreg.lm("y ~ x + f + I(x >= 0)", data.assign(f=True), weights)
    np.testing.assert_allclose(fit.coef, [*nbreg.lm("y ~ x", data, weights).coef, np.nan, np.nan])


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    "side",
    [
        "year + I(year^2) + I(year^3) + factor(g)",
        "factor(g) + year + I(year^2) + I(2 * year) + h + I(year^3)",
        "year + I(year^2) + I(year^3) + factor(year)",
        "year + I(year^2) + I(year^3) + x:factor(g)",
    ],
)
def test_collinear_numbers_beside_a_long_factor_need_no_dense_qr(side, weights, monkeypatch):
    random = np.random.default_rng(0)
    levels = {"year": (1980, 2020), "g": (0, 30)}
    data = pd.DataFrame({name: random.integers(*span, 600) for name, span in levels.items()})
    data = data.assign(
        x=random.normal(size=600), w=random.uniform(1, 5, 600), h=data.g % 7 > data.year % 7
    )
    data["y"] = data.x + (data.year - 2000) ** 3 / 1000 + random.normal(size=600) / 1e4
    widths = []
    qr = np.linalg.qr
    monkeypatch.setattr(np.linalg, "qr", lambda a, mode: widths.append(a.shape[1]) or qr(a, mode))
    fit = nbreg.lm(f"y ~ {side}", data, weights)
    assert max(widths) < 10
    problem = fit.model.result.problem
    dense = Matrix.of(600, problem.x.dense().T[1:], intercept=True)
    careful = least_squares(dense, problem.y, problem.weights, careful=True)
    np.testing.assert_array_equal(fit.model.result.kept, careful.factors.kept)
    errors = np.array(careful.unit_errors) * fit.sigma
    np.testing.assert_allclose(fit.se.fillna(0), errors, rtol=1e-7)
    assert (
        np.abs(fit.coef.fillna(0) - careful.coef) <= 1e-8 * (errors + np.abs(careful.coef))
    ).all()


def test_refinement_with_long_factors_gives_every_digit():
    random = np.random.default_rng(0)
    codes = np.arange(90) % 18
    x = 1e4 + random.normal(size=90)
    blocks = (
        Dummies(codes, np.append(-1, 2 + np.arange(17))),
        Dummies(codes, 19 + np.arange(18), x**2),
    )
    design = Matrix(90, 37, {1: x}, blocks, intercept=True)
    y = x + random.normal(size=90)
    solution = least_squares(design, y, tol=1e-12, careful=True)
    np.testing.assert_allclose(solution.coef, exact_solution(design.dense(), y), rtol=1e-13)


@pytest.mark.parametrize("seed", range(10))
def test_singletons_are_dropped_along_chains(seed):
    random = np.random.default_rng(seed)
    links = np.arange(200)
    effects = [
        np.append(links // 2, random.integers(90, 160, 150)),
        np.append((links + 1) // 2, random.integers(95, 160, 150)),
    ]
    active = expected = random.random(350) > 0.01
    for _ in range(350):
        for codes in effects:
            expected = expected & (np.bincount(codes, expected)[codes] > 1)
    np.testing.assert_array_equal(without_singletons(effects, active), expected)


def test_predictions_from_worker_firm_and_year_effects():
    random = np.random.default_rng(0)
    firms = np.repeat(random.integers(2000, size=20_000), 5)
    moved = random.random(100_000) < 0.02
    firms[moved] = random.integers(2000, size=moved.sum())
    data = pd.DataFrame({"worker": np.arange(100_000) // 5, "year": np.arange(100_000) % 5})
    data = data.assign(
        firm=firms, x=random.normal(size=100_000), y=100 + random.normal(size=100_000)
    )
    fit = nbreg.lm("y ~ x | worker + firm + year", data)
    np.testing.assert_allclose(fit.predict(data.loc[fit.fitted.index]), fit.fitted, atol=1e-8)


@pytest.mark.parametrize("vcov", ["HC1", "~c"])
def test_a_wide_fit_agrees_with_dense_algebra(vcov):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"g": np.arange(1500) % 300, "c": random.permutation(1500) // 2})
    data = data.assign(x=random.normal(size=1500), y=random.normal(size=1500))
    fit = nbreg.lm("y ~ x + factor(g)", data, vcov=vcov)
    x = fit.X.to_numpy()
    scores = x * fit.resid.to_numpy()[:, None]
    scale = 1500 / 1199
    if vcov == "~c":
        scores = pd.DataFrame(scores).groupby(data.c).sum().to_numpy()
        scale = 750 / 749 * 1499 / 1199
    bread = np.linalg.inv(x.T @ x)
    expected = scale * bread @ scores.T @ scores @ bread
    np.testing.assert_allclose(fit.vcov, expected, atol=1e-10)
    slopes = fit.coef.to_numpy()[1:]
    wald = slopes @ np.linalg.solve(expected[1:, 1:], slopes)
    assert fit.f_test.statistic == pytest.approx(wald / 300)
    dummies = slopes[1:] @ np.linalg.solve(expected[2:, 2:], slopes[1:])
    assert nbreg.hypothesis(fit, "factor(g)").statistic == pytest.approx(dummies / 299)
    inflation = 1 / (1 - nbreg.lm("x ~ 1 | g", data).r2)
    np.testing.assert_allclose(nbreg.vif(fit), [inflation, inflation])


@pytest.mark.parametrize("columns", [3, 300])
def test_a_cross_product_in_runs_is_the_whole_one(columns):
    left, right = np.random.default_rng(0).normal(size=(2, 5000, columns))
    np.testing.assert_allclose(wide.cross(left, right), left.T @ right, atol=1e-10)


def test_fits_that_share_a_design_share_nothing_that_a_user_can_change():
    one = nbreg.lm("y ~ x", {"y": [1, 3, 2, 5], "x": [1, 2, 3, 4]})
    np.asarray(one.tidy().index)[1] = "renamed"
    other = nbreg.lm("y ~ x", {"y": [1, 3, 2, 5], "x": list("abab")})
    again = nbreg.lm("y ~ x", {"y": [2, 4, 6, 9], "x": [1, 2, 3, 4]})
    assert [fit.coef.index[1] for fit in (one, other, again)] == ["x", "xb", "x"]
    assert [one.coef["x"], again.coef["x"]] == pytest.approx([1.1, 2.3])
