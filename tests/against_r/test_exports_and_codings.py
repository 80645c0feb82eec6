"""Contrasts, conditions as terms, margins of trials, and what survives a CSV file."""

import csv
import pickle

import numpy as np
import pandas as pd
import pytest
from answers import R, d, same

import nbreg
from nbreg.language.syntax import String
from nbreg.present.r_code import r_code
from nbreg.r.packages.ggplot2.drawing import _Built
from nbreg.r.session import ScriptSession
from nbreg.runtime.context import Context

USUAL = 'options(contrasts = c("contr.treatment", "contr.poly"))'
CODINGS = [
    'c("contr.sum", "contr.poly")',
    'c("contr.helmert", "contr.treatment")',
    'c("contr.poly", "contr.sum")',
    'c("contr.SAS", "contr.helmert")',
]
FIT = "lm(mpg ~ factor(cyl) * wt + ordered(gear) + I(am == 1), mtcars)"
USES = [
    f"coef({FIT})",
    f"predict({FIT}, data.frame(cyl = 8, wt = 3, gear = 4, am = 0))[[1]]",
    "Anova(lm(mpg ~ factor(cyl) * factor(am), mtcars), type = 3)[1:4, 3]",
    "coef(update(before, . ~ . + wt))",
    "model.matrix(~ factor(cyl), mtcars)[5, ]",
    "{options(old); coef(lm(mpg ~ factor(cyl), mtcars))}",
]


def value(script, **variables):
    return ScriptSession(variables).value(script)


@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("use", USES)
def test_contrasts(coding, use):
    script = (
        f"before <- lm(mpg ~ factor(cyl), mtcars); old <- options(contrasts = {coding});"
        f" r <- {use}; {USUAL}; r"
    )
    same(value(script), R(script.replace("Anova", "car::Anova")))


def test_a_fit_keeps_its_contrasts():
    fit = value(f"options(contrasts = {CODINGS[0]}); lm(y ~ g * x, d)", d=d)
    for again in (pickle.loads(pickle.dumps(fit)), fit.update(), nbreg.explore(fit).fit):
        pd.testing.assert_series_equal(again.coef, fit.coef)
    pd.testing.assert_frame_equal(nbreg.margins(fit), nbreg.margins(nbreg.lm("y ~ g * x", d)))
    assert "coded by `contr.sum`" in " ".join(repr(fit.summary()).split())
    lines = [line for line in r_code(fit.model).splitlines()[1:] if "read.csv" not in line]
    same(fit.coef, R("\n".join([*lines, USUAL, "coef(fit)"])))


TRIALS = "d <- data.frame(a = 0:1, x = c(1, 1, 2, 4), s = c(9, 3, 40, 1), n = c(99, 4, 80, 7));"


@pytest.mark.parametrize(
    "script",
    [
        "coef(lm(mpg ~ wt + (cyl == 4 | gear == 3), mtcars))",
        "coef(lm(mpg ~ (am | vs), mtcars))",
        "within(mtcars, z<-1)$z",
        'sapply(c("a", "b", "c", "d"), function(k) switch(k, a = , b = 2, c = , 7))',
        'length(switch("b", a = 1, b = ))',
        f"local({{{TRIALS} avg_slopes(glm(cbind(s, n - s) ~ a + x, binomial, d))$estimate}})",
    ],
)
def test_scripts(script):
    same(value(script), R(script.replace("avg_slopes", "marginaleffects::avg_slopes")), 1e-6)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        *((f"lm(mpg ~ {term}, mtcars)", "mixed model") for term in ("(1 | am)", "(wt | cyl)")),
        ("subset(mtcars, wt<-1)", "`< -`"),
        ("mean(x = )", "Give `x` a value"),
        ('options(contrasts = "contr.sum")', "two codings"),
        ('options(contrasts = c("contr.sun", "contr.poly"))', "contr.sum"),
    ],
)
def test_refusals(script, message):
    with pytest.raises(nbreg.NbregError, match=message):
        value(script)


@pytest.mark.parametrize("terms", ["a + x", "g * x + I(x * a)", "a + log(x) + I(x > 0.5)"])
@pytest.mark.parametrize("at", [None, {"x": [0.3, 0.6]}])
def test_margins_of_counted_trials_are_those_of_single_ones(terms, at):
    draw = np.random.default_rng(0)
    n = draw.integers(1, 40, 30)
    groups = pd.DataFrame({"n": n, "s": draw.binomial(n, 0.3), "x": draw.random(30)})
    groups = groups.assign(a=draw.integers(0, 2, 30), g=draw.choice(list("uvw"), 30))
    single = groups.loc[groups.index.repeat(n)]
    single = single.assign(y=single.groupby(level=0).cumcount() < single["s"])
    expected = nbreg.margins(nbreg.glm(f"y ~ {terms}", single.reset_index(), "logit"), at)
    for response, weights in (("cbind(s, n - s)", None), ("I(s/n)", "n")):
        fit = nbreg.glm(f"{response} ~ {terms}", groups, "logit", weights=weights)
        pd.testing.assert_frame_equal(nbreg.margins(fit, at), expected, rtol=1e-3)


def test_margins_says_what_r_gives():
    shown = ScriptSession().run(f"{TRIALS} margins(glm(cbind(s, n - s) ~ a, binomial, d))")
    assert repr(shown[0].thing).startswith("Note: R gives")


def test_a_logistic_smooth_of_a_factor_runs_between_its_levels():
    session = ScriptSession()
    smooth = 'geom_smooth(method = "glm", method.args = list(family = binomial), n = 5)'
    plot = session.value(f"ggplot(mtcars, aes(wt, factor(am))) + {smooth}")
    (curve,) = _Built.of(Context("print", None, session.workspace), plot).tables
    grid = "data.frame(wt = seq(min(mtcars$wt), max(mtcars$wt), length.out = 5))"
    chances = R(f'predict(glm(am ~ wt, binomial, mtcars), {grid}, type = "response")')
    same(curve["y"] - 1, chances, 1e-6, names=False)


DAYS = pd.date_range("2020-01-01", periods=12, freq="9D")
SAVED = pd.DataFrame(
    {
        "y": [2, 1, 5, 3, 8, 6, 1, 0, 7, 4, 9, 12],
        "x": [1, 3, 2, 5, 4, 7, 6, 9, 12, 10, 13, 11],
        "day": DAYS,
        "local": (DAYS + pd.Timedelta("90min")).tz_localize("Europe/Paris"),
        "on": [True, False, True] * 4,
        "maybe": pd.array([True, False, None, True] * 3, dtype="boolean"),
        "kind": pd.Categorical([True, False] * 6),
        "zip": ["01", "02", "02"] * 4,
    }
)


@pytest.mark.parametrize(
    ("formula", "subset"),
    [
        ("y ~ x", 'day > "2020-02-06"'),
        ("y ~ day", '"2020-02" <= day'),
        ("y ~ x", '!(day %in% c("2020-01-10", "2020-01-19"))'),
        ('y ~ I(day >= "2020-02-06 12:00")', None),
        ("y ~ local", 'local > "2020-01-19 01:00"'),
        ("y ~ x", 'local > "2020-01-19 01:00+00:00"'),
        ('y ~ I(format(day, "%m") == "02")', None),
        ("y ~ x", "on"),
        ("y ~ I(x * on) + maybe", None),
        ("y ~ x + kind", "on == TRUE"),
        ("y ~ x", 'zip == "02"'),
    ],
)
def test_generated_r_reads_the_file_as_the_frame_was(formula, subset):
    fit = nbreg.lm(formula, SAVED, subset=subset)
    contents = String(SAVED.to_csv(index=False, lineterminator="\n")).text
    _, code = r_code(fit.model).split("\n", 1)
    code = code.replace('"d.csv"', f"text = {contents}")
    same([*fit.coef, fit.nobs], R(f"local({{{code}\nc(coef(fit), nobs(fit))}})"), 1e-6)


def test_a_spreadsheet_runs_no_name(tmp_path):
    names = ["=1+1", "+a", "-1+cmd|x", "@SUM(A1)", "\t=1"]
    frame = pd.DataFrame({name: [-1e-9, -2e-9, -4e-9] for name in names} | {"x": [-1, -2, -6]})
    nbreg.describe(frame).save(tmp_path / "t.csv")
    rows = list(csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))[1:7]
    assert [row[0] for row in rows] == [*(f"'{name}" for name in names), "x"]
    assert [float(row[3]) for row in rows] == pytest.approx([-2.333e-9] * 5 + [-3])
