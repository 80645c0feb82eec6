"""Each ready-made experiment against theory. Tolerances are about three Monte Carlo errors."""

import re

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import nbreg
from nbreg.teach.live.script import heading

COVERS = approx(0.95, abs=0.015)


def results(name, **sliders):
    return nbreg.experiment(name, **sliders).results.T


@pytest.mark.parametrize("name", nbreg.experiments())
def test_each_has_two_sentences_and_runs_in_batches_at_every_end(name):
    trial = nbreg.experiment(name, reps=20)
    assert len(re.findall(r"\.( |$)", heading(trial.script).advice)) == 2
    for slider in trial.view["controls"]:
        for end in (slider["max"], slider["min"]):
            setattr(trial, slider["name"], end)
            assert (trial.error, trial.controller.state.run.looped) == ("", 0)
            assert trial.results.notna().all().all()


def test_there_are_thirteen():
    assert len(nbreg.experiments()) == 13
    assert "Weak instruments" in repr(nbreg.experiments())


@pytest.mark.parametrize("n", [20, 320])
def test_sampling_variation(n):
    ols = results("sampling_variation", n=n).ols
    assert ols.sd == approx(2 / np.sqrt(n - 3), rel=0.05)
    assert (ols.bias, ols.coverage) == (approx(0, abs=0.07 * ols.sd), COVERS)


@pytest.mark.parametrize("n", [10, 200])
def test_non_normal_errors(n):
    slopes = nbreg.experiment("non_normal_errors", n=n, skew=0.5, reps=20_000).estimates["ols"]
    x = np.resize([1, 0, 0, 0, 0], n)
    centred = x - x.mean()
    # The slope is a weighted sum of the errors, so its cumulants are sums of theirs.
    skewness = stats.lognorm(0.5).stats("s") * (centred**3).sum() / (centred @ centred) ** 1.5
    assert slopes.skew() == approx(skewness, abs=0.1)
    assert slopes.std() == approx((centred @ centred) ** -0.5, rel=0.03)
    assert slopes.mean() == approx(2, abs=0.02)


def test_omitted_variable():
    found = results("omitted_variable", rho=-0.6, gamma=1.5)
    assert found.short.bias == approx(-0.6 * 1.5, abs=0.012)
    assert (found.long.bias, found.long.coverage) == (approx(0, abs=0.01), COVERS)


def test_bad_control():
    found = results("bad_control", feedback=2)
    # With e the error of y, w = (1 + f) x + f e + u, and e's coefficient on f e + u is f/(1 + f²).
    assert found.controlled.bias == approx(-(1 + 2) * 2 / (1 + 2**2), abs=0.01)
    assert (found.simple.bias, found.simple.coverage) == (approx(0, abs=0.01), COVERS)


def test_multicollinearity():
    found = results("multicollinearity", rho=0.96)
    assert found.both.sd == approx(1 / np.sqrt((50 - 4) * (1 - 0.96**2)), rel=0.05)
    assert found.both.coverage == COVERS
    assert found.without_z.bias == approx(0.5 * 0.96, abs=0.012)


def test_measurement_error():
    found = results("measurement_error", noise=1, noise_y=2, n=1000)
    assert found.ols["mean"] == approx(2 / (1 + 1), abs=0.005)
    assert (found.iv.bias, found.iv.coverage) == (approx(0, abs=0.02), COVERS)


def test_serial_correlation():
    found = results("serial_correlation", n=1000)
    inflation = np.sqrt((1 + 0.49) / (1 - 0.49))
    assert found.classical.sd / found.classical.mean_se == approx(inflation, rel=0.05)
    assert found.classical.coverage == approx(2 * stats.norm.cdf(1.96 / inflation) - 1, abs=0.03)
    # Bartlett's weights take in this share of the long-run variance.
    lags = np.arange(1, 20)
    share = (1 + 2 * (1 - lags / 20) @ 0.49**lags) / inflation**2
    assert found.newey_west.mean_se / found.newey_west.sd == approx(np.sqrt(share), rel=0.05)


def test_clustered_errors():
    found = results("clustered_errors", groups=100, size=10)
    moulton = np.sqrt(1 + (10 - 1) * 0.3)
    assert found.classical.sd / found.classical.mean_se == approx(moulton, rel=0.05)
    assert found.robust.coverage < 0.73
    assert found.clustered.coverage == approx(0.945, abs=0.015)
    assert results("clustered_errors", groups=4).clustered.coverage < 0.9


def test_weak_instruments():
    strong = results("weak_instruments", strength=80)
    assert strong.ols.bias == approx(0.9 / (1 + 3 * 80 / 200), abs=0.005)
    # Nagar's bias is ρ (K − 2) / μ², and the concentration μ² is K times the strength.
    assert strong.iv.bias == approx(0.9 * (3 - 2) / (3 * 80), abs=0.005)
    assert strong.iv.coverage == COVERS
    assert results("weak_instruments", strength=0).iv.bias == approx(0.9, abs=0.04)


def test_fixed_or_random_effects():
    unrelated = results("fixed_or_random_effects", rho=0, units=200)
    assert unrelated.loc["bias"].tolist() == approx([0, 0, 0], abs=0.004)
    assert unrelated.loc["sd"].idxmin() == "random"
    assert unrelated.fixed.sd == approx((200 * 3) ** -0.5, rel=0.05)
    related = results("fixed_or_random_effects", rho=0.8, units=200)
    assert related.pooled.bias == approx(0.8 / 2, abs=0.006)
    # GLS averages the within and the between estimate, each by its precision.
    between_bias = 0.8 / (1 + 1 / 4)
    between_precision = (1 + 1 / 4) / (1 + 1 / 4 - 0.8 * between_bias)
    expected = between_bias * between_precision / (between_precision + 3)
    assert related.random.bias == approx(expected, abs=0.01)
    assert (related.fixed.bias, related.fixed.coverage) == (approx(0, abs=0.004), COVERS)


def test_spurious_regression():
    walks = results("spurious_regression")
    assert walks.in_levels.rejects == approx(0.76, abs=0.03)  # Granger and Newbold's three in four
    assert walks.in_differences.rejects == approx(0.05, abs=0.015)
    assert results("spurious_regression", n=500).in_levels.rejects > 0.86
    assert results("spurious_regression", rho=0).in_levels.rejects == approx(0.05, abs=0.015)


def test_the_power_curve_is_the_noncentral_t():
    trial = nbreg.experiment("power", along="effect", result="rejects")
    simple, adjusted = trial.controller.scenes()[0].marks[:2]
    critical = stats.t.ppf(0.975, 98)
    shifted = stats.nct(98, simple.x * np.sqrt(100 / 4))
    power = shifted.sf(critical) + np.nan_to_num(shifted.cdf(-critical))
    assert (simple.x[0], simple.x[-1]) == (0, 1)
    assert simple.y / 100 == approx(power, abs=0.033)
    assert (adjusted.y > simple.y)[3:15].all()
