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
from nbreg.estimate import absorb
from nbreg.estimate.least_squares import least_squares
from nbreg.estimate.matrix import Matrix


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
