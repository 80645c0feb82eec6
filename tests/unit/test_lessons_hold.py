"""Every sentence of a ready-made experiment, held to the results that a reader would see."""

import re
from functools import cache

import numpy as np
import pytest
from pytest import approx

import nbreg
from nbreg.teach.live.script import heading

CHECKS = {}


def sentences(name):
    return re.split(r"(?<=\.) ", heading(nbreg.experiments()[name]).advice)


def says(name, sentence):
    """A reworded lesson fails until its check has been looked at again."""
    return lambda check: CHECKS.setdefault((name, sentence), check)


class Lesson:
    def __init__(self, name):
        self.at = cache(lambda **sliders: nbreg.experiment(name, **sliders))

    def along(self, model, result, **slider):
        ((name, positions),) = slider.items()
        return np.array([self.at(**{name: at}).results.loc[model, result] for at in positions])

    def verdict(self, model, **sliders):
        cards = self.at(**sliders).view["cards"]
        return next(card["verdict"] for card in cards if card["name"] == model)


def rises(values):
    return (np.diff(values) > 0).all()


@says(
    "sampling_variation",
    "Each sample gives another slope, and the slopes centre on the truth at every n.",
)
def _(lesson):
    assert lesson.at().estimates["ols"].is_unique
    assert all(lesson.verdict("ols", n=n).startswith("On target") for n in (10, 100, 400))


@says(
    "sampling_variation",
    "Four times the rows halve their spread, while 95% of the intervals cover throughout.",
)
def _(lesson):
    assert np.divide(*lesson.along("ols", "sd", n=[400, 100])) == approx(0.5, abs=0.03)
    assert all(lesson.verdict("ols", n=n).endswith("covers well") for n in (10, 100, 400))


@says(
    "non_normal_errors",
    "With few rows, skewed errors give the slope a skewed distribution, though it stays unbiased.",
)
def _(lesson):
    assert lesson.at().estimates["ols"].skew() > 0.8
    assert lesson.verdict("ols").startswith("On target")


@says(
    "non_normal_errors",
    "Raise n and the central limit theorem brings it closer to a bell,"
    " though slowly if the skew is great.",
)
def _(lesson):
    def skewness(**sliders):
        """By quantiles, since one wild slope can double the third moment."""
        slopes = lesson.at(reps=10_000, **sliders).estimates["ols"]
        low, median, high = slopes.quantile([0.01, 0.5, 0.99])
        return (high + low - 2 * median) / (high - low)

    assert skewness(n=205) < 0.4 * skewness(n=10)
    assert skewness(n=205, skew=0.5) < 0.1 < 0.2 < skewness(n=205, skew=1.5)


@says(
    "omitted_variable", "Leaving z out shifts the slope by z's effect times its correlation with x."
)
def _(lesson):
    assert lesson.along("short", "bias", gamma=[-2, 0, 1]) == approx([-0.6, 0, 0.3], abs=0.02)


@says(
    "omitted_variable",
    "More rows don't help: the short regression's intervals only close in on the wrong number.",
)
def _(lesson):
    assert lesson.along("short", "bias", n=[20, 100, 1000]) == approx(0.3, abs=0.03)
    assert rises(lesson.along("short", "mean_se", n=[1000, 100, 20]))
    assert rises(lesson.along("short", "coverage", n=[1000, 100, 20]))


@says(
    "bad_control",
    "x is assigned at random, so the simple regression is right, and w is an outcome of x and y.",
)
def _(lesson):
    assert lesson.verdict("simple") == "On target; covers well"


@says(
    "bad_control",
    "Controlling for w creates a bias, which grows with y's effect on w and can reverse the sign.",
)
def _(lesson):
    assert rises(-lesson.along("controlled", "bias", feedback=[0, 0.5, 1, 1.5, 2]))
    assert lesson.along("controlled", "mean", feedback=[2]) < 0


@says(
    "multicollinearity",
    "As x and z move together, the slope's spread grows as 1 / sqrt(1 - rho^2),"
    " but its intervals still cover.",
)
def _(lesson):
    spreads = lesson.along("both", "sd", rho=[0, 0.8, 0.98])
    assert spreads / spreads[0] == approx([1, 1 / 0.6, (1 - 0.98**2) ** -0.5], rel=0.06)
    assert lesson.verdict("both", rho=0.98).endswith("covers well")


@says("multicollinearity", "Dropping z buys a smaller spread at the price of a bias.")
def _(lesson):
    assert lesson.at().results["sd"].idxmin() == "without_z"
    assert lesson.verdict("without_z").startswith("Biased")


@says(
    "measurement_error",
    "Noise in x pulls the slope toward zero, by the factor 1 / (1 + noise^2),"
    " and noise in y only adds spread.",
)
def _(lesson):
    assert lesson.along("ols", "mean", noise=[0, 0.5, 1.5]) == approx([2, 1.6, 2 / 3.25], abs=0.01)
    assert lesson.along("ols", "mean", noise_y=[0, 3]) == approx(1.6, abs=0.015)
    assert rises(lesson.along("ols", "sd", noise_y=[0, 3]))


@says(
    "measurement_error",
    "A second measurement with its own noise is an instrument that undoes the bias.",
)
def _(lesson):
    bias = lesson.at().results["bias"].abs()
    assert bias["iv"] < bias["ols"] / 20
    assert lesson.verdict("iv").endswith("covers well")


@says(
    "serial_correlation",
    "When x and the errors are both persistent, OLS stays unbiased"
    " but its classical intervals are too short.",
)
def _(lesson):
    assert lesson.verdict("classical") == "On target; SEs too small"
    assert lesson.verdict("classical", phi=0) == "On target; covers well"


@says(
    "serial_correlation",
    "Newey-West errors close much of the gap, and nearly all of it in a long series,"
    " where their lag can grow.",
)
def _(lesson):
    lengths = [50, 200, 1000]
    gaps = [
        0.95 - lesson.along(name, "coverage", n=lengths) for name in ("newey_west", "classical")
    ]
    closed = 1 - np.divide(*gaps)
    assert rises(closed)
    assert closed[1] > 0.7
    assert closed[2] > 0.9
    assert rises([lesson.at(n=n).fits["newey_west"].model.spec.vcov.lag for n in lengths])


@says(
    "clustered_errors",
    "x is set for whole groups whose members share a shock,"
    " so the rows say less than their number suggests.",
)
def _(lesson):
    assert lesson.verdict("classical") == "On target; SEs too small"
    assert lesson.verdict("classical", rho=0) == "On target; covers well"


@says(
    "clustered_errors",
    "Only clustered errors allow for that, and they too fall short when the groups are few.",
)
def _(lesson):
    assert lesson.verdict("robust").endswith("SEs too small")
    assert lesson.verdict("clustered").endswith("covers well")
    assert lesson.verdict("clustered", groups=6).endswith("SEs too small")


@says(
    "weak_instruments",
    "x shares a shock with the error, so OLS is biased,"
    " and strong instruments remove nearly all of that.",
)
def _(lesson):
    bias = lesson.at().results["bias"].abs()
    assert bias["iv"] < bias["ols"] / 20
    assert lesson.verdict("ols").startswith("Biased")
    assert lesson.verdict("iv").endswith("covers well")


@says(
    "weak_instruments",
    "As the first-stage F falls below 10, 2SLS drifts toward OLS,"
    " spreads out and covers too seldom.",
)
def _(lesson):
    falling = [10, 8, 6, 4, 2, 0]
    share = lesson.along("iv", "bias", strength=falling) / lesson.along(
        "ols", "bias", strength=falling
    )
    assert rises([0, *share])
    assert share[-1] == approx(1, abs=0.05)
    assert rises(lesson.along("iv", "sd", strength=falling[:-1]))
    assert all(lesson.verdict("iv", strength=at).endswith("undercovers") for at in falling[1:])


@says(
    "fixed_or_random_effects",
    "While x is unrelated to the units' effects, random effects is unbiased"
    " and has the least spread.",
)
def _(lesson):
    assert lesson.verdict("random", rho=0).startswith("On target")
    assert lesson.at(rho=0).results["sd"].idxmin() == "random"


@says("fixed_or_random_effects", "Once they are related, only fixed effects stays on the truth.")
def _(lesson):
    verdicts = [lesson.verdict(name).split()[0] for name in ("pooled", "random", "fixed")]
    assert verdicts == ["Biased", "Biased", "On"]


@says(
    "spurious_regression",
    "x and y have nothing to do with each other,"
    " yet as random walks they look related in most samples.",
)
def _(lesson):
    assert lesson.at().result == "rejects"
    assert lesson.along("in_levels", "rejects", rho=[0, 1]) == approx([0.05, 0.76], abs=0.03)


@says(
    "spurious_regression",
    "A longer series makes it worse, and taking differences brings the rejections back to 5%.",
)
def _(lesson):
    assert rises(lesson.along("in_levels", "rejects", n=[20, 100, 500]))
    assert lesson.along("in_differences", "rejects", n=[20, 100, 500]) == approx(0.05, abs=0.015)


@says(
    "power",
    "With no effect the test rejects in 5% of samples,"
    " and a larger effect or more rows raise that share.",
)
def _(lesson):
    assert lesson.at().result == "rejects"
    assert lesson.along("simple", "rejects", effect=[0]) == approx(0.05, abs=0.015)
    assert rises(lesson.along("simple", "rejects", effect=[0, 0.4, 1]))
    assert rises(lesson.along("simple", "rejects", n=[20, 100, 600]))


@says("power", "A good control raises it too, by taking noise out of the outcome.")
def _(lesson):
    results = lesson.at().results
    assert results.loc["adjusted", "rejects"] > results.loc["simple", "rejects"] + 0.1
    assert results.loc["adjusted", "sd"] < results.loc["simple", "sd"]


@says(
    "staggered_adoption",
    "Two-way fixed effects takes units already treated for controls, so if the effect grows over"
    " time it falls short, and can turn negative though every unit gains.",
)
def _(lesson):
    assert lesson.verdict("two_way", growth=0) == "On target; covers well"
    assert lesson.verdict("two_way").startswith("Biased downward")
    assert rises(lesson.along("two_way", "bias", growth=[2, 1, 0.3, 0]))
    assert lesson.along("two_way", "mean", growth=[2]) < -0.5  # and the least effect is 0.5
    # The more units are never treated, the less the treated ones serve as controls.
    assert rises(lesson.along("two_way", "bias", never=[2, 10, 40]))


@says(
    "staggered_adoption",
    "Sun and Abraham's estimator compares with the never treated alone, and stays on the truth.",
)
def _(lesson):
    for growth in (0, 0.3, 2):
        assert lesson.verdict("sun_abraham", growth=growth) == "On target; covers well"
    assert rises(lesson.along("sun_abraham", "sd", never=[40, 10, 2]))


@pytest.mark.parametrize("name", nbreg.experiments())
def test_each_sentence_holds(name):
    lesson = Lesson(name)
    for sentence in sentences(name):
        CHECKS[name, sentence](lesson)
