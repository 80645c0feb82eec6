"""Marking: what counts as right, and what a wrong answer is told."""

import json
import lzma
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbreg
from nbreg import NbregError, check, key, lm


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
        (0.0598 - 0.0391, 0.0207193, True),
        (1000.0598 - 1000.0391, 0.0207193, True),
        (0.0598 - 0.0392, 0.0207193, False),
        (100 * 0.0747, 7.46846, True),
        ([0.1 + 0.2, 1.1 * 1.1], [0.30004, 1.2149], True),
        (np.float32(0.541), 0.5413593, True),
        (2.50, 2.4965, True),
        (10.0, 9.9963, True),
        (2.49, 2.5, False),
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
        (0, 1e-6, False),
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


def test_the_residuals_sum_to_zero(wage1, capsys):
    secret = key(lm("wage ~ educ", wage1).resid.sum() + 1e-12)
    assert "make the key from 0" in capsys.readouterr().out
    assert check(0, secret)
    assert not check(0.001, secret)


def test_a_count_is_never_near_and_a_printed_verdict_is_its_truth(capsys):
    print(check(525, key(524)))
    assert capsys.readouterr().out == "Not yet. Try again.\nFalse\n"


def test_pythons_blank_in_a_script_is_explained(session):
    with pytest.raises(NbregError, match="`NA` for none"):
        session.cell("answer <- ...  # your code here")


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


@pytest.mark.parametrize(
    ("answer", "wanted", "is_asked"),
    [
        (0.54, key(0.54136), True),
        (0.0059, key(0.0058631), True),
        (0.06 - 0.039, key(0.0207193), True),
        ([0.54, 1.23], key([0.54136, 1.2345]), True),
        (2.49, key(2.5), False),
        (1.14, key(1.1), False),
        (8.4, key(8), False),
        (520, key(524), False),
        (0.54, key(0.54136, tolerance=1e-4), False),
        ([0.54, 9], key([0.54136, 1.2345]), False),
    ],
)
def test_only_a_short_answer_is_asked_for_more_digits(answer, wanted, is_asked):
    verdict = check(answer, wanted)
    assert not verdict
    assert ("three digits" in verdict.message) is is_asked


@given(st.integers(100, 999), st.integers(0, 99_999), st.integers(0, 8), st.floats(-0.49, 0.49))
def test_a_difference_of_figures_is_marked_as_its_result_would_be(gap, base, places, rest):
    difference = (base + gap) / 10**places - base / 10**places
    assert check(difference, key((gap + abs(rest)) / 10**places))
    assert not check(difference, key((gap + 2) / 10**places))


@pytest.mark.parametrize(
    ("cell", "wanted", "words"),
    [
        ("answer = 0.0059 * 3.534", 0.0207193, "Right."),
        ("answer = 0.005863 * 3.534  # by the formula", 0.0207193, "Right."),
        ("answer = 0.0598 - 0.0391", 0.02078, "Right."),
        ("b = -0.301\nanswer = 100 * (1 - np.exp(\n  b))", 26.0030173, "Right."),
        ("answer = [0.268 / (2 * 0.00461), 1.23]", [29.1234, 1.2345], "Right."),
        ("%%lm\nanswer <- sqrt(0.268^2 + 0.0532^2)", 0.273512, "Right."),
        ("answer = 0.0598 - 0.0391", 0.02085, "Not yet."),
        ("answer = 0.0059 * 3.534", 0.02063, "Not yet."),
        ("answer = 0.059800 - 0.039100", 0.02078, "Not yet."),
        ("answer = 175 / 525", 175 / 526, "Not yet."),
        ("answer = 0.0208", 0.0207193, "Not yet."),
        ("answer = 2.62 * 199.9", 523, "Not yet."),
        ("answer = 0.060 - 0.039", 0.0203, "figures with more digits"),
        ("answer = 0.54 * 1", 0.5413593, "figures with more digits"),
    ],
)
def test_working_carries_the_rounding_of_its_figures(session, cell, wanted, words):
    session.names["np"] = np
    session.shell.run_cell(cell, store_history=True).raise_error()
    assert words in check(session["answer"], key(wanted)).message


def test_rounding_does_not_excuse_a_known_slip(session):
    session.shell.run_cell("answer = 0.59534 - 1.96 * 0.05303", store_history=True)
    assert "Use t." in check(session["answer"], key(0.491174, hints={0.491414: "Use t."})).message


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


def test_a_script_gets_true_or_false(session):
    session.names["k"] = key(2)
    assert session.value("(if (check(2, k)) 1 else 0) + 10 * !check(3, k)") == 11
    assert session.cell("check(2, k)") == []


def test_keys_of_version_1():
    assert check(0.541, "MC41NDE0")
    assert check(3.166073, "My4xNjYwNw==")
    assert not check(3.154012, "My4xNjYwNw==")
    assert check(-0.415, "LTAuNDE0NjUz")


@pytest.mark.parametrize(("text", "words"), [(0.54, "not a key"), ("3:abcd", "later nbreg")])
def test_what_is_no_key(text, words):
    with pytest.raises(nbreg.NbregError, match=words):
        check(1, text)


RELEASED = json.loads(lzma.decompress((Path(__file__).parents[1] / "stored/labs.xz").read_bytes()))


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_lab_runs_and_accepts_its_answers(name, session, tmp_path, monkeypatch, capsys):
    """labs.xz holds the kind, tags and text of each cell of 0.1.0's and 0.2.0's labs."""
    monkeypatch.chdir(tmp_path)
    solutions = 0
    for kind, tags, source in RELEASED[name]:
        if "exercise" in tags:
            exercise = source
        elif "solution" in tags:
            solutions += 1
            opening, closing = re.split(r"answer (?:= \.\.\.|<- NA)", exercise)
            kind, source = "code", opening + re.search(r"```\w+\n(.*?)\n```", source, re.S)[1]
            source += closing
        if kind == "code":
            session.shell.run_cell(source, store_history=True).raise_error()
    assert solutions
    assert capsys.readouterr().out.count("Right.\n") == solutions
