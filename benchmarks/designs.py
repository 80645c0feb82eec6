"""Absorbed effects in a GLM, and the wild cluster bootstrap, each from a fresh frame."""

import numpy as np
import pandas as pd
import pyfixest
import statsmodels.formula.api as smf
from timing import in_r, milliseconds, print_comparison, print_row, scaled
from wildboottest.wildboottest import wildboottest

import nbreg

DRAWS = 9999


def grouped(rows, first, second):
    """The regressors are related to the first effect."""
    random = np.random.default_rng(0)
    a, b = random.integers(first, size=rows), random.integers(second, size=rows)
    effect = random.normal(size=first)[a] / 2
    x1, x2, x3 = random.normal(size=(3, rows)) + effect / 2
    eta = 0.3 * x1 - 0.2 * x2 + effect + random.normal(size=second)[b] / 2
    responses = {
        "count": random.poisson(np.exp(eta)),
        "flag": (random.logistic(size=rows) < eta).astype(int),
        "y": eta + random.normal(size=rows),
    }
    return pd.DataFrame({"a": a, "b": b, "x1": x1, "x2": x2, "x3": x3} | responses)


def absorbed(work, response, family, data):
    formula = f"{response} ~ x1 + x2 + x3 | a + b"
    ours = milliseconds(lambda d: nbreg.glm(formula, d, family, vcov="~a").tidy(), data.copy)
    options = {"vcov": {"CRV1": "a"}}
    if family == "poisson":
        in_python, in_fixest = pyfixest.fepois, f"fixest::fepois({formula}, d, vcov = ~a)"
    else:
        in_python, in_fixest = pyfixest.feglm, f"fixest::feglm({formula}, d, '{family}', ~a)"
        options["family"] = family
    peers = {
        "fixest": in_r(f"fixest::coeftable({in_fixest})", data),
        "pyfixest": milliseconds(lambda d: in_python(formula, d, **options).tidy(), data.copy),
    }
    print_comparison(work, ours, peers)


def wild(rows, clusters):
    data = grouped(scaled(rows), clusters, 1)
    formula = "y ~ x1 + x2 + x3"

    def ours(d):
        return nbreg.hypothesis(nbreg.lm(formula, d, vcov="~a"), "x3", bootstrap=f"wild({DRAWS})")

    def theirs(d):
        return wildboottest(smf.ols(formula, d), DRAWS, d["a"], "x3", seed=0, show=False)

    work = f"wild bootstrap, {DRAWS:,} draws of {clusters} clusters, {len(data):,} rows"
    peers = {"wildboottest": milliseconds(theirs, data.copy)}
    print_comparison(work, milliseconds(ours, data.copy), peers)


def main():
    print_row("Work", "nbreg (ms)", "Fastest peer (ms)", "Speed", "Others (ms)", header=True)
    data = grouped(scaled(500_000), scaled(500_000) // 100, 200)
    size = f"{len(data):,} rows, {data['a'].nunique():,} and 200 levels, clustered"
    absorbed(f"Poisson, {size}", "count", "poisson", data)
    absorbed(f"logit, {size}", "flag", "logit", data)
    for rows, clusters in ((1_000, 20), (100_000, 50), (10_000, 500)):
        wild(rows, clusters)
