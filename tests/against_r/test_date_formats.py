"""Dates from text, by a format."""

from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from r_values import assert_as_in_r, printed

from nbreg import NbregError
from nbreg.r.base.date_formats import days_from


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("%F", "2020-01-31|2020-01-32|2020-13-01|2020-02-30|2020-1-5| 2020-1-5 10:00|x2020-01-05"),
        ("%Y%m%d", "20200131|20201301|2020131|202001011"),
        ("%d%m%Y", "05012020|5012020"),
        ("%Y-%d-%m", "2020-25-12|2020-12-25"),
        ("%e/%m/%y", "5/1/2020|5/1/20|5/1/5|5/1/68|5/1/69"),
        ("%Y %j", "2020 366|2021 366|2021 1|2021 0"),
        ("%Y %U %w", "2021 53 1|2021 10 1|2021 0 6"),
        ("%F %T", "2020-01-05 24:00:00|2020-01-05 25:00:00|2020-01-05 10:00:00|2020-01-05"),
        ("%F %R %z", "2020-01-05 23:00 -0500|2020-01-05 01:00 +0500"),
        ("%FT%H:%M:%OSZ", "2020-01-05T10:00:00.5Z"),
        ("%F %I:%M %p", "2020-01-05 3:04 PM"),
        ("%F %X", "2020-01-05 10:00:00"),
        ("%c", "Sun Jan  5 10:00:00 2020"),
        ("%Y%%%m%%%d", "2020%01%05"),
        ("%d %b %Y", "5 Jan 2020|5 January 2020|5 JAN 2020|5 Sept 2020|5 may 2020"),
        ("%A, %B %d, %Y", "Sunday, January 5, 2020|Sun, Jan 5, 2020"),
    ],
)  # fmt: skip
def test_as_in_r(form, words):
    code = f"as.character(as.Date(strsplit('{words}', '|', fixed = TRUE)[[1]], '{form}'))"
    assert_as_in_r(code)
    assert "R gives" not in printed(code)


def test_a_thirteenth_month_is_missing():
    assert_as_in_r("as.numeric(as.yearmon(c('2020-01', '2020-13')))", ["zoo"])
    assert "R gives" not in printed("as.yearmon('2020-01')")


def test_a_month_may_be_named_in_full():
    assert_as_in_r("as.numeric(as.yearmon(c('March 2020', 'Apr 2020')))", ["zoo"])


def test_with_no_year_it_is_this_one():
    assert f"{date.today().year}-01-05" in printed("as.Date('5/1', '%d/%m')")


def test_a_short_year_has_a_note():
    text = printed("as.Date(c('5/1/2020', '32/1/19', '5/1/20'), '%d/%m/%Y')")
    assert 'R gives the year 20 for "5/1/20". Here it is NA.' in text


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("as.Date('5/1/20', '%d/%m/%Y')", "one of two is `%y`"),
        ("as.Date('01/05/20', '%x')", "Spell the `format` out"),
        ("as.Date('2020-01-05 10:11', '%F %H:%m')", "minutes are `%M`"),
        ("read_csv(I('d\\n5.1.2020'), col_types = cols(d = col_date('%d.%m.%m')))", "read_csv"),
    ],
)
def test_refusals(code, message):
    with pytest.raises(NbregError, match=message):
        printed(code)


@given(st.integers(1700, 2200), st.integers(0, 19), st.integers(0, 39), st.permutations("Ymd"))
def test_only_days_of_the_calendar_are_read(year, month, day, order):
    parts = {"Y": year, "m": month, "d": day}
    word = "/".join(str(parts[letter]) for letter in order)
    try:
        expected = (date(year, month, day) - date(1970, 1, 1)).days
    except ValueError:
        expected = np.nan
    np.testing.assert_equal(days_from([word], "/".join(f"%{x}" for x in order)), [expected])
