"""What would exhaust memory or the stack is refused before the memory is taken."""

import pandas as pd
import pytest

import nbreg
from nbreg import NbregError
from nbreg.r.session import ScriptSession

DEEP = "x <- list(1); for (i in 1:5000) x <- list(x); "
DOUBLED = "x <- list(1); for (i in 1:40) x <- list(x, x); "
LONG = 's <- strrep("a", 1e6); '
WALKS = ["x", "print(x)", "str(x)", "unlist(x)", "identical(x, x)", "data.frame(x)"]
TEXTS = [
    *('paste(rep(s, 1e4), collapse = "")', "paste(s, 1:1e4)", "paste(1:1e4, collapse = s)"),
    *("toString(rep(s, 1e4))", "cat(rep(s, 1e4))", "writeLines(rep(s, 1e4))", "strrep(s, 1e4)"),
    *('sprintf("%s%d", s, 1:1e4)', "formatC(1:1e5, width = 9999)", "format(c(s, 1:1e4))"),
    *('gsub("a", s, s)', r'sub("(.+)", strrep("\\1", 1e4), s)', "factor(1:1e4, labels = s)"),
    *("unlist(setNames(list(1:1e4), s))", "interaction(s, 1:1e4)", "print(rep(s, 1e4))"),
]
REFUSED = {
    **{DEEP + walk: "Too many lists are inside" for walk in WALKS},
    **{DOUBLED + walk: "Too many entries" for walk in WALKS},
    **{LONG + call: "Too many characters" for call in TEXTS},
    "rep(list(numeric(1e6)), 1e4)": "Too many values in a list",
    "x <- list(1); for (i in 1:40) x <- c(x, x)": "Too many entries",
    "cor(matrix(0, 3, 1e5))": "Too many values",
    "cbind(ts(1:3), ts(1:3, start = 1e10))": "Too many values.*`start`",
    "diag(2)[rep(1, 1e5), rep(1, 1e5)]": "Too many values",
}


@pytest.mark.parametrize("script", REFUSED)
def test_refused(script):
    with pytest.raises(NbregError, match=REFUSED[script]):
        ScriptSession().value(script)


def test_a_list_at_the_limit():
    assert ScriptSession().value("x <- 7; for (i in 1:100) x <- list(x); unlist(x)") == 7


def test_a_model_does_not_copy_a_doubled_list():
    slopes = "coef(lm(mpg ~ wt, mtcars))[[2]] / coef(lm(mpg ~ I(wt * length(x)), mtcars))[[2]]"
    assert ScriptSession().value(DOUBLED + slopes) == pytest.approx(2)


def test_a_list_of_pythons_that_holds_itself():
    ring = []
    ring.append(ring)
    with pytest.raises(NbregError, match="Too many lists are inside"):
        ScriptSession({"ring": ring}).value("length(ring)")


def test_an_index_that_starts_with_a_gap():
    d = pd.DataFrame({"x": [1, 2, 4], "y": [1, 3, 2]}, pd.array([None, 1, 2], dtype="Int64"))
    assert nbreg.lm("y ~ x", d).coef["x"] == pytest.approx(3 / 14)
