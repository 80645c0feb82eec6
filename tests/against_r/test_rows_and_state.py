"""Rows go by position, as in R, and what a script assigns or removes stays so."""

import numpy as np
import pandas as pd
import pytest
from answers import d
from r_values import assert_as_in_r, printed, value_of

import nbreg

FIT = "m <- lm(y ~ x, d); o <- d[order(d$z), ];"
WAVES = """
w1 <- data.frame(id = 1:6, x = c(1, 3, 2, 5, 4, 7), y = c(2, 1, 5, 3, 8, 6))
w2 <- data.frame(id = c(4, 1, 6, 2, 5, 3), x = c(5, 2, 8, 3, 4, 2), y = c(3, 2, 7, 1, 9, 6))
b <- w2[order(w2$id), ]
"""
COUNTS = "p <- glm(count ~ x, poisson, d, offset = log(u));"


@pytest.mark.parametrize(
    "code",
    [
        WAVES + "coef(lm(y ~ w1$y, b))",
        WAVES + "b$e <- resid(lm(y ~ x, w1)); b$e",
        WAVES + "cor(fitted(lm(y ~ x, w1)), b$y)",
        FIT + "o$k <- d$y; o$k",
        FIT + "c(cor(d$y, o$x), coef(lm(y ~ d$x, o)), head(d$y - o$y))",
        FIT + "o$e <- resid(m)[rownames(o)]; o$e",
        FIT + "o$e <- unname(resid(m)); o$e",
        FIT + "c(cor(sort(fitted(m)), o$y), cor(rev(resid(m)), o$y), cor(resid(m)[TRUE], o$y))",
        FIT + "o$e <- resid(lm(y ~ x, o)); o$e",
        FIT + "y <- o$y[TRUE]; x <- o$x[TRUE]; o$e <- resid(lm(y ~ x)); o$e",
        FIT + "o$p <- predict(m, o); o$p",
        "m <- lm(y ~ x, d[1:60, ]); d$e <- NA; d[names(resid(m)), 'e'] <- resid(m); d$e",
        "y <- d$z; x <- d$u; coef(lm(y ~ x))",
        "x <- c(1, 2); rm(x); attach(d); r <- mean(x); detach(d); r",
        "a <- 1; b <- 2; .h <- 3; rm(list = setdiff(ls(), 'a')); c(exists('b'), exists('.h'), a)",
        "f <- function() {k <- 1; j <- 2; rm(k); ls()}; f()",
        "c <- function(...) 0; rm('c'); c(1, 2)",
        "ls(d, pattern = '^x')",
        COUNTS + "c(coef(update(p, . ~ 1)), lrtest(p)$Chisq[2], coef(update(p, . ~ z)))",
        COUNTS + "c(coef(update(p, offset = NULL)), coef(update(p, offset = u)))",
        "p <- glm(count ~ x + offset(log(u)), poisson, d); coef(update(p, . ~ 1))",
        "m <- feols(y ~ x, d, offset = ~u); coef(update(m, . ~ z))",
    ],
)
def test_as_in_r(code):
    assert_as_in_r(code, rtol=1e-6)


@pytest.mark.parametrize(
    "meeting",
    [
        "o$e <- resid(m)",
        "o[, 'e'] <- log(abs(resid(m)))",
        "cor(fitted(m), o$y)",
        "o$y - fitted(m)",
        "plot(o$x, resid(m))",
        "lm(y ~ x, o, weights = 1 / fitted(m)^2)",
        "lm(resid(m) ~ o$x)",
        "data.frame(o, e = resid(m))",
        "cbind(o$y, fitted(m))",
        "o[resid(m) > 0, ]",
        "ifelse(o$x > 0, resid(m), 0)",
        "tapply(resid(m), o$g, mean)",
        "arrange(d, z) %>% mutate(e = resid(m))",
        "d$e <- hatvalues(lm(y ~ x, o))",
        "predict(m, o) - d$y",
    ],
)
def test_a_fits_values_on_its_frame_sorted_otherwise_are_refused(meeting):
    with pytest.raises(nbreg.NbregError, match=r"rownames\(d\).*unname"):
        value_of(FIT + meeting)


def test_a_frame_that_python_has_sorted_is_known(session):
    session.names.update(m=nbreg.lm("y ~ x", d), o=d.sort_values("z"))
    with pytest.raises(nbreg.NbregError, match="another order"):
        session.cell("o$e <- resid(m)")


@pytest.mark.parametrize("frame", ["d", "d[order(d$z), ]", "arrange(d, z)"])
@pytest.mark.parametrize("data", ["d", "filter(d, !is.na(xm))"])
def test_where_r_stops_values_go_to_their_own_rows(frame, data):
    script = f"m <- lm(y ~ xm, {data}); o <- {frame}; o$p <- fitted(m); o"
    table = value_of(script).to_pandas()
    slope, intercept = np.polyfit(*d[["xm", "y"]].dropna().to_numpy().T, 1)
    np.testing.assert_allclose(table["p"], intercept + slope * table["xm"])


def test_values_for_half_of_the_rows_are_not_repeated():
    with pytest.raises(nbreg.NbregError, match="R would repeat them"):
        value_of("d$e <- resid(lm(y ~ x, d[1:60, ]))")


@pytest.mark.parametrize("labels", [[2001, 2002, 2004, 2007], [1, 2, 3, 4]])
def test_years_and_numbers_from_one_stay_as_they_are(session, labels):
    table = pd.DataFrame({"y": [1, 3, 2, 5.0], "x": [1, 2, 4, 8.0]}, index=labels)
    session.names.update(t=table, s=table["y"], m=nbreg.lm("y ~ x", table))
    for named in ["rownames(t)", "names(s)", "names(resid(m))", "names(resid(lm(y ~ x, t)))"]:
        assert list(session.value(f"as.numeric({named})")) == labels
    assert session.value(f"t[2:4, ]['{labels[1]}', 'y']") == 3
    pd.testing.assert_frame_equal(session.value("t[2:3, ]"), table.iloc[1:3])


def test_a_scripts_own_rows_two_to_five_keep_their_names():
    assert value_of("names(resid(lm(y ~ x, d[2:5, ])))").levels == ["2", "3", "4", "5"]


def test_clearing_the_workspace_spares_what_python_made(session):
    session.names.update(mine=1, table=d, np=np)
    session.cell("made <- 2; table$k <- 1; np <- 3; range <- 4; f <- function() 1")
    session.cell("rm(list = ls())")
    assert not {"made", "f", "range"} & set(session.names)
    assert (session["mine"], session["np"]) == (1, np)
    assert session["table"] is d
    assert list(session.value("c(exists('made'), exists('np'), exists('f'), mine)")) == [0, 0, 0, 1]


def test_rm_by_name_removes_for_python_too_unless_the_cell_fails(session):
    session.names.update(a=1, b=2)
    with pytest.raises(nbreg.NbregError, match="no variable or data set `a`"):
        session.cell("rm(a); a")
    session.cell("rm(b); c <- a; rm(a); a <- 5")
    assert (session["a"], session["c"], "b" in session.names) == (5, 1, False)


def test_a_variable_changed_over_the_cells_data_does_not_revert(session, wage1):
    def mean_in(data):
        session.cell("r <- mean(wage)", f"data = {data}")
        return session["r"]

    session.cell("wage <- wage * 100", "data = wage1")
    assert mean_in("wage1") == pytest.approx(100 * wage1["wage"].mean())
    assert mean_in("wage2") == pytest.approx(nbreg.dataset("wage2")["wage"].mean())
    with pytest.raises(nbreg.NbregError, match=r"rm\(wage\)"):
        session.cell("lm(wage ~ educ)", "data = wage1")
    session.cell("rm(wage)")
    assert mean_in("wage1") == pytest.approx(wage1["wage"].mean())


def test_vectors_from_an_earlier_cell_ignore_an_unrelated_frame(session):
    session.names["other"] = d
    session.cell("x <- c(1, 2, 4); y <- c(1, 3, 2)")
    assert session.value("nobs(lm(y ~ x))") == 3


@pytest.mark.parametrize(
    ("term", "is_noted"),
    [
        ("I(x - mean(x))", True),
        ("I(scale(x)^2)", True),
        ("poly(x - median(x), 2)", True),
        ("(function(v) v / max(v))(x)", True),
        ("scale(x) + poly(z, 2) + ns(u, 2) + factor(g) + log(u)", False),
        ("I(x - mean(d$x))", False),
    ],
)
def test_predict_says_where_r_would_learn_from_the_new_data(term, is_noted):
    assert ("R gives" in printed(f"predict(lm(y ~ {term}, d), d[1:5, ])")) == is_noted
    assert "R gives" not in printed(f"predict(lm(y ~ {term}, d), d)")
