"""R's workspace owns its variables, and the notebook has copies."""

import numpy as np
import pandas as pd
import pytest
from IPython.core.completer import provisionalcompleter

import nbreg

SERIES = "y <- ts(c(3, 5, 4, 9), start = 1960)"


@pytest.mark.parametrize("typed", ["%%lm\nsumm", "%%lm\ny$", "%lm y ~ "])
def test_tab_changes_nothing(session, typed):
    session.cell(SERIES)
    before = dict(session.names)
    with provisionalcompleter():
        list(session.shell.Completer.completions(typed, len(typed)))
    assert all(session.names[name] is before[name] for name in session.names)
    assert list(session.value("c(time(y)[1], y - lag(y, -1))")) == [1960, 2, -1, 5]


def test_ls_lists_what_scripts_have_made(session):
    session.names["from_python"] = 1
    session.cell("b <- 1; A <- 2; gone <- 3; taken <- 4")
    del session.names["gone"]
    session.names["taken"] = "by Python"
    assert list(session.value("c <- 3\nls()")) == ["A", "b", "c"]
    assert list(session.value("(function(q, p = 1) ls())(2)")) == ["p", "q"]


def reorder(frame):
    frame["g"] = frame["g"].cat.reorder_categories(["b", "a"])


@pytest.mark.parametrize(
    ("edit", "code", "expected"),
    [
        (reorder, "levels(q$g)[1]", "b"),
        (lambda q: q.__setitem__("g", q["g"].cat.as_ordered()), "is.ordered(q$g)", True),
        (lambda q: q.__setitem__("g", q["g"].cat.add_categories("c")), "nlevels(q$g)", 3),
        (lambda q: q.__setitem__("y", q["y"].astype(int)), "class(q$y)", "integer"),
        (lambda q: q.iloc.__setitem__((0, 1), 7.0), "sum(q$y)", 9),
        (lambda q: setattr(q, "columns", ["g", "w"]), "names(q)[2]", "w"),
        (lambda q: setattr(q.index, "name", "id"), "sum(q$id)", 1),
    ],
)
def test_an_edit_in_python_is_seen(session, edit, code, expected):
    session.cell('q <- data.frame(g = factor(c("a", "b")), y = c(1, 2))')
    edit(session["q"])
    assert session.value(code) == expected


def test_neither_side_can_change_the_others_arrays(session):
    session.names["a"] = np.array([1.0, 2, 4, 8])
    session.names["s"] = pd.Series([1.0, 3, 2, 5])
    session.cell("b <- a; m <- lm(s ~ a); a[1] <- 0; a[2] <- 0; k <- list(a)")
    session.names["c"] = original = np.array([1.0, 2, 3])
    session.cell("kept <- c; c[1] <- 5; c[2] <- 6")
    assert original.tolist() == [1, 2, 3]
    original[:] = 0
    session["a"][3] = -1
    assert list(session.value("c(kept, b, k[[1]])")) == [1, 2, 3, 1, 2, 4, 8, 0, 0, 4, 8]


def test_a_fit_is_safe_from_later_edits_to_the_notebooks_array(session):
    session.names.update(x=np.array([1.0, 2, 4, 8]), y=np.array([1.0, 3, 2, 5]))
    fit = session.line("y ~ x")
    session["x"][:] = 0
    assert fit.X["x"].tolist() == [1, 2, 4, 8]


@pytest.mark.parametrize("magic", [("reset", "-f"), ("reload_ext", "nbreg")])
def test_reset_and_reload_clear_the_workspace(session, magic):
    session.cell(f"{SERIES}; range <- 4; attach(mtcars)")
    session.shell.run_line_magic(*magic)
    assert len(session.value("ls()")) == 0
    assert session.value("is.function(range)")
    with pytest.raises(nbreg.NbregError, match="no variable"):
        session.cell("mpg")


def test_pythons_builtins_keep_their_names(session):
    shown = session.cell("range <- 4; max <- mtcars")
    assert "`range` stays a builtin in Python" in str(shown)
    assert session.shell.ev("max(range(3))") == 2
    assert session.value("range * nobs(lm(mpg ~ wt))") == 128
    session.names["range"] = 5
    assert session.value("range") == 5


def test_a_failed_cell_leaves_the_workspace_as_it_was(session):
    session.cell("x <- c(1, 2); f <- function() 1")
    with pytest.raises(nbreg.NbregError):
        session.cell("x[1] <- 5; x[2] <- 6; f <- function() 2; z <- 1; stop()")
    assert list(session.value("c(x, f(), exists('z'))")) == [1, 2, 1, 0]
