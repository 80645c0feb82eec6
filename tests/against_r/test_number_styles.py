"""Formatted numbers, p-values and round breaks, held to R's on seeded random input."""

import math
import random

import pytest
from answers import R, numbers

from nbreg.estimate.descriptive import pretty
from nbreg.report.r_style import p_values, together


def in_r(values):
    return f"c({', '.join('NaN' if math.isnan(each) else repr(each) for each in values)})"


@pytest.mark.parametrize("digits", [1, 2, 3, 4, 5, 7])
def test_p_values(digits):
    choose = random.Random(digits)
    for _ in range(40):
        sizes = [choose.randint(1, 99_999) / 10 ** choose.randint(5, top) for top in (6, 10, 22)]
        pool = [0, 0, 0, 1, 0.25, 1e-3, 1e-4, 9.9996e-5, math.nan, *sizes * 2]
        p = choose.sample(pool, choose.randint(1, 4))
        assert p_values(p, digits) == R(f"format.pval({in_r(p)}, {digits})")["values"], p


@pytest.mark.parametrize("digits", [1, 3, 4, 7])
def test_one_notation_for_all(digits):
    choose = random.Random(digits)
    for _ in range(40):
        values = [
            float(f"{choose.choice([0, 1, -1, 9.9996, -9.6, 1.234567])}e{power}")
            for power in choose.sample([*range(-5, 8), -110, 100], choose.randint(1, 3))
        ]
        theirs = R(f"format({in_r(values)}, digits = {digits}, trim = TRUE)")["values"]
        assert together(values, digits) == theirs, values


def assert_pretty(low, high, intervals, fewest):
    theirs = numbers(R(f"pretty({in_r([low, high])}, {intervals}, {fewest})"))
    ours = pretty(low, high, intervals, fewest)
    assert ours == pytest.approx(theirs, rel=1e-10, abs=0), (low, high)


@pytest.mark.parametrize("intervals", [0, 1, 2, 5, 10, 13])
def test_pretty(intervals):
    """Widths of 7, 14, 28 and 35 fall just where one round step gives way to the next."""
    choose = random.Random(intervals)
    for _ in range(40):
        start = choose.choice([0, choose.randint(-12, 12), choose.randint(-300, 300)])
        width = choose.choice([0, 0, 7, 14, 28, 35, choose.randint(1, 300)])
        power = choose.randint(-3, 4)
        ends = (float(f"{end}e{power}") for end in (start, start + width))
        assert_pretty(*ends, intervals, choose.choice([intervals // 3, min(1, intervals)]))


@pytest.mark.parametrize("ends", [(0, 5 + 1e-9), (0, 5 + 1e-11), (-1e-9, 5), (9, 9 + 4e-15)])
def test_pretty_beside_a_break(ends):
    assert_pretty(*ends, 5, 1)
