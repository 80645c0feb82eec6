"""Marking: what counts as right, and what a wrong answer is told."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbreg
from nbreg import check, key, lm


@pytest.mark.parametrize(
    ("answer", "wanted", "right"),
    [
        (0.541, 0.5413593, True),
        (0.5414, 0.5413593, True),
        (0.5413593 + 1e-9, 0.5413593, True),
        (0.5413593, 0.5414, True),
        (0.5412, 0.5413593, False),
        (0.54137, 0.5413593, False),
        (0.54, 0.5413593, False),
        (2.5, 2.5, True),
        (2.53, 2.5, False),
        (526, 524, False),
        (3800, 3803, False),
        (np.int64(3803), 3803, True),
        (12300, 12345.6, True),
        (3e-13, 0, True),
        (0.001, 0, False),
        (2.78e-22, 2.7826e-22, True),
        (0, 2.7826e-22, False),
        (np.inf, 3, False),
        ("  Logit", "logit", True),
        ("probit", "logit", False),
        (np.True_, True, True),
        ([1.23, 4.57], np.array([1.2345, 4.5678]), True),
        ([4.57, 1.23], [1.2345, 4.5678], False),
        ({"b": 4.57, "a": 1.23}, pd.Series({"a": 1.2345, "b": 4.5678}), True),
    ],
)
def test_what_is_right(answer, wanted, right, capsys):
    assert bool(check(answer, key(wanted))) is right
    assert (capsys.readouterr().out == "Right.\n") is right


@given(st.floats(1e-12, 1e12), st.integers(3, 17), st.sampled_from([-1, 1]))
def test_any_honest_rounding_is_right_and_two_units_off_is_not(size, digits, sign):
    value = sign * size * np.pi
    assert check(float(f"{value:.{digits}g}"), key(value))
    assert not check(value * (1 + 2e-2 + 1e-9), key(value))


def test_near_misses_of_the_course_are_wrong(wage1):
    fit = lm("wage ~ educ", wage1, vcov="HC1")
    assert not check(fit.update(vcov="HC0").se["educ"], key(fit.se["educ"]))
    assert not check(fit.r2, key(fit.adj_r2))
    assert not check(np.sqrt((fit.resid**2).mean()), key(fit.sigma))
    assert check(fit.predict({"educ": [12]}), key(-0.9048516 + 12 * 0.5413593))


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (..., "Not answered yet"),
        (np.array([np.nan]), "Not answered yet"),
        (0.2601234, "unrounded"),
        (-0.260, "sign"),
        (26.0, "too large"),
        (0.0026, "too small"),
        (0.301, "That is the coefficient."),
        (0.7, "Try again"),
        ([1, 2], "a single number, and this is 2 numbers"),
        (print, "a single number"),
    ],
)
def test_what_a_wrong_answer_is_told(answer, words):
    verdict = check(answer, key(0.26003, hints={0.30115: "That is the coefficient."}))
    assert not verdict
    assert words in verdict.message
    assert "digits" not in verdict.message


def test_only_a_short_answer_is_asked_for_more_digits():
    assert "three digits" in check(0.54, key(0.54136)).message


def test_a_tolerance_replaces_the_digits():
    assert check(0.94, key(0.951, tolerance=0.02))
    assert not check(0.93, key(0.951, tolerance=0.02))


def test_a_model(wage1):
    fit = lm("wage ~ educ * female + expersq", wage1, vcov="HC1")
    wanted = key(fit)
    assert check(lm("wage ~ I(exper^2) + female * educ", wage1, vcov="HC1"), wanted)
    assert "standard errors" in check(fit.update(vcov="HC0"), wanted).message
    assert "fewer coefficients" in check(fit.update("~ educ"), wanted).message
    assert "coefficients differ" in check(fit.update("lwage ~ ."), wanted).message
    assert "rows" in check(fit.update(subset="educ > 0"), wanted).message


def test_keys_of_version_1():
    assert check(0.541, "MC41NDE0")
    assert check(3.166073, "My4xNjYwNw==")
    assert not check(3.154012, "My4xNjYwNw==")
    assert check(-0.415, "LTAuNDE0NjUz")


@pytest.mark.parametrize(("text", "words"), [(0.54, "not a key"), ("3:abcd", "later nbreg")])
def test_what_is_no_key(text, words):
    with pytest.raises(nbreg.NbregError, match=words):
        check(1, text)
