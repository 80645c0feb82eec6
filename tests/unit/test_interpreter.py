"""What a script does where R is no guide: labels, the notebook's objects, refusals and limits."""

import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nbreg
from nbreg import progress
from nbreg.language.parser import parse, parse_script
from nbreg.r.base import index
from nbreg.r.session import ScriptSession
from nbreg.runtime.library import LIBRARY
from nbreg.runtime.parameters import signature_of


def value(script, **variables):
    return ScriptSession(variables).value(script)


def text(script, **variables):
    return "".join(output.thing.text for output in ScriptSession(variables).run(script))


@pytest.fixture
def small():
    return pd.DataFrame({"x": [10.0, 20, 30, 40], "g": list("abab")})


@pytest.mark.parametrize(
    ("assigned", "expected"),
    [
        ("d$x[4:1]", [40, 30, 20, 10]),
        ("rev(d$x)", [40, 30, 20, 10]),
        ("sort(d$x, decreasing = TRUE)", [40, 30, 20, 10]),
        ("d[4:1, ]$x", [40, 30, 20, 10]),
        ("d[order(-d$x), 'x']", [40, 30, 20, 10]),
        ("unname(backwards)", [40, 30, 20, 10]),
        ("subset(d, x > 10)$x", [np.nan, 20, 30, 40]),
        ("subset(filter(d, x > 10), x > 0)$x", [np.nan, 20, 30, 40]),
        ("1:2", [1, 2, 1, 2]),
        ("head(d, 2)$x", [10, 20, 10, 20]),
        ("data.frame(m = 1:2)$m", [1, 2, 1, 2]),
    ],
)
def test_a_vector_goes_by_position_unless_r_would_stop(small, assigned, expected):
    result = value(f"d$p <- {assigned}; d", d=small, backwards=small.x[::-1])
    np.testing.assert_array_equal(result.p, expected)


@pytest.mark.parametrize("assigned", ["backwards", "log10(backwards) * 2"])
def test_a_series_in_another_order_is_refused(small, assigned):
    with pytest.raises(nbreg.NbregError, match=r"make it a column.*unname"):
        value(f"d$p <- {assigned}", d=small, backwards=small.x[::-1])


def test_assigning_to_part_of_a_new_column_makes_it(small):
    result = value("d$big[d$x > 20] <- 1; d$big[d$x < 20] <- 0; d$big", d=small)
    np.testing.assert_array_equal(result, [0, np.nan, 1, 1])
    assert value("l <- list(abc = 5); l$a[1] <- 2; unlist(l)").to_dict() == {"abc": 5, "a": 2}


@pytest.mark.parametrize("model", ["lm(b$lwage ~ a$lwage)", "lm(lwage ~ a$lwage, b)"])
def test_two_years_of_a_panel_go_side_by_side(model):
    years = nbreg.dataset("wagepan").pivot(index="nr", columns="year", values="lwage")
    script = "a <- subset(wagepan, year == 1980); b <- subset(wagepan, year == 1981)"
    slope = value(f"{script}; coef({model})[[2]]")
    assert slope == pytest.approx(np.polyfit(years[1980], years[1981], 1)[0])


def test_columns_that_a_script_leaves_alone_keep_their_types():
    table = pd.DataFrame(
        {
            "id": pd.array([2**60 + 1, None, 3], dtype="Int64"),
            "when": pd.date_range("2020-03-28", periods=3, tz="Europe/Paris"),
            "kind": pd.Categorical([3, 1, 3]),
            "blank": ["", "a", None],
        },
        index=list("pqr"),
    )
    table.attrs["labels"] = {"id": "person"}
    result = value("d$k <- 1:3; d[c(3, 1), ]", d=table)
    pd.testing.assert_frame_equal(result.drop(columns="k"), table.iloc[[2, 0]])
    assert result.attrs == table.attrs


def test_what_is_bound_is_pandas_and_numpy_and_comes_back_as_it_was():
    names = {}
    session = ScriptSession(names)
    session.run(
        """n <- 3L; word <- "a"; v <- c(1, 2); b <- c(low = 1, high = 2)
        f <- factor(c("u", "v"))[2]
        M <- matrix(1:4, 2, dimnames = list(NULL, c("p", "q"))); l <- list(k = 1, v = v)
        twice <- function(x) n * x"""
    )
    session.workspace.commit(names)
    assert (names["n"], names["word"], names["b"].to_dict()) == (3, "a", {"low": 1, "high": 2})
    assert [type(names[name]) for name in "vfMl"] == [
        np.ndarray,
        pd.Categorical,
        pd.DataFrame,
        dict,
    ]
    assert session.value("c(M[2], length(M), as.integer(f), twice(2))").tolist() == [2, 4, 2, 6]
    session.workspace.commit(names)
    names["v"][0] = 7
    names["M"].loc[1, "p"] = 9
    names["n"] = 5
    assert session.value("c(v[1], M[2, 1], twice(2))").tolist() == [7, 9, 10]


def test_a_script_never_changes_the_notebooks_objects(small):
    names = {"d": small.copy(), "a": np.zeros(3)}
    session = ScriptSession(names)
    session.run("for (i in 1:3) { a[i] <- i; d$x[i] <- 0 }; b <- a; rm(d)")
    assert names["a"].tolist() == [0, 0, 0]
    pd.testing.assert_frame_equal(names["d"], small)
    assert session.value("b").tolist() == [1, 2, 3]


def test_data_binds_a_fresh_copy(wage1):
    names = {"wage1": wage1.head()}
    session = ScriptSession(names)
    session.run("data(wage1, package = 'wooldridge'); data('k401k')")
    session.workspace.commit(names)
    pd.testing.assert_frame_equal(names["wage1"], wage1)
    assert len(names["k401k"]) == 1534


def test_attached_columns_come_after_variables(small):
    assert value("attach(d); sum(x)", d=small) == 100
    assert "hides" in text("x <- 1; attach(d)", d=small)
    with pytest.raises(nbreg.NbregError, match=r"`d\$x`"):
        value("attach(d); detach(d); x", d=small)


def test_a_formula_waits_for_its_data(small):
    session = ScriptSession({})
    (said,) = session.run("f <- x ~ g")
    assert "not yet a fit" in said.thing.text
    names = {"d": small}
    session.workspace.commit(names)
    assert value("coef(lm(f, d))", **names).tolist() == pytest.approx([20, 10])
    assert value("f <- x ~ g; m <- lm(f, d); class(f)", d=small) == "formula"


def test_magrittrs_dot():
    assert value("1:4 %>% rev %>% head(2) %>% {sum(.) * .[1]}") == 28
    assert value("3 %>% seq(1, .) %>% c(length(.))").tolist() == [1, 2, 3, 3]
    assert value("x <- 1:4; x %<>% rev() %>% head(1); x") == 4
    assert value("3 |> seq(from = 1, to = _) |> sum()") == 6


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("1:3 + 1:2", "2 and 3 values"),
        ("d$x + subset(d, g == 'a')$x", "2 and 4 values"),
        ("d$x[5]", "1 to 4"),
        ("c(a = 1)['A']", "Did you mean `a`"),
        ("wage1$Wage", "Did you mean `wage`"),
        ("d[d$x > 10]", "comma"),
        ("d[d$x<-1, ]", "`< -`"),
        ("d$z <- data.frame(k = 1:3)$k", "3 values, and the frame has 4 rows"),
        ("d$z <- 1:3", "3 values, and the frame has 4 rows"),
        ("f <- factor('a'); f[1] <- 'b'", "not a level"),
        ("matrix(1:4, 2) %*% matrix(1:3, 3)", r"2 x 2 matrix can't multiply a 3 x 1"),
        ("matrix(1:4, 2) * matrix(1:4, 1)", r"%\*%"),
        ("solve(matrix(1, 2, 2))", "singular"),
        ("mean(d)", "sapply"),
        ("mean(1, 2, 3)", "TRUE or FALSE"),
        ("mean(d$g)", "is text"),
        ("sort(1:3, partial = 2)", "no argument `partial`"),
        ("if (d$x > 1) 1", "ifelse"),
        ("if (NA) 1", "is NA"),
        ("f <- function(a) a; f()", "`a` is not given"),
        ("f <- function(n) f(n + 1); f(1)", "limit is 500"),
        ("f <- function(a = a) a; f()", "refers to itself"),
        ("return(1)", "inside a function"),
        ("sapply(1:2, function(i) break)", "inside a loop"),
        ("numeric(1e9)", "limit"),
        ("rep(1:1e4, 1e6)", "limit"),
        ("matrix(0, 1e5, 1e5)", "limit"),
        ("outer(1:1e5, 1:1e5)", "limit"),
        ("x <- 1; x[1e10] <- 1", "limit"),
        ("python(1)", "no function `python`"),
        ("sapply(1, python)", "Python function"),
        ("np$load", "Python function or module"),
        ("eval(parse(text = '1'))", "no `eval`"),
        ("options(contrasts = 'contr.sum')", "contrasts"),
        ("optim(c(0, 0), function(b) b^2)", "one number"),
        ("factor(1:3, levels = NULL)", "`levels = NULL`"),
        ("uniroot(exp, c(0, 1))", "same sign"),
        ("tryCatch(log(-1), warning = function(w) 0)", "none of R's warnings"),
        ("stop('no ', 1)", "no 1"),
    ],
)
def test_a_refusal_names_its_cause(small, script, words):
    with pytest.raises(nbreg.NbregError, match=words) as caught:
        value(script, d=small, python=print, np=np)
    assert caught.value.place is not None
    assert caught.value.__cause__ is None


def test_a_handler_hides_no_refusal():
    assert "no `tobit`" in text("b <- tryCatch(tobit(y ~ x), error = function(e) NA)")
    assert text("b <- tryCatch(stop('own'), error = function(e) NA)") == ""


def test_a_missing_bracket_is_reported_where_it_opened():
    with pytest.raises(nbreg.NbregError) as caught:
        parse_script("a <- 1\nm <- lm(y ~ log(x, data = d)\nsummary(m)\nplot(m)")
    assert str(caught.value).splitlines() == [
        "This bracket is never closed. Add `)`.",
        "  line 2: m <- lm(y ~ log(x, data = d)",
        "                 ^",
    ]


def test_the_nesting_limit_is_what_it_says(wage1):
    def nested(depth):
        return "wage ~ " + "abs(0 + " * depth + "educ" + ")" * depth

    assert nbreg.lm(nested(50), wage1).coef.iloc[1] == pytest.approx(0.541359)
    with pytest.raises(nbreg.NbregError, match="limit is 50"):
        parse(nested(51))
    assert value("f <- function(n) if (n) 1 + sum(sapply(n - 1, f)) else 0; f(499)") == 499


def test_long_output_is_cut():
    assert text("wage1$wage[rep(1:500, 4)]").endswith("[ 1,000 more values ]\n")
    assert text("wage1[, 1:2]").splitlines()[-1] == " [ 506 more rows ]"
    assert len(text("for (i in 1:1000) cat(strrep('a', 1000))")) < 201_000


def test_help():
    assert 'ties.method = "average"' in text("?rank")
    assert "years of education" in text("?wage1")
    assert " solve " in text("help()")


def test_a_long_loop_shows_one_bar_and_starts_no_thread(monkeypatch, capsys):
    monkeypatch.setattr(progress, "DELAY", 0)
    session = ScriptSession({})
    session.show_progress = progress.tracked
    threads = threading.active_count()
    with progress.Job():
        assert session.value("s <- 0; for (i in 1:7) for (j in 1:3) s <- s + 1; s") == 21
    drawn = "".join(capsys.readouterr())
    assert ["/7" in drawn, "/3" in drawn] == [True, False]
    assert threading.active_count() == threads


def test_each_function_is_defined_once_and_its_signature_is_understood():
    library = LIBRARY.loaded()
    assert library.defined_twice == []
    methods = [row for known in library.methods.values() for row in known.values()]
    assert all(signature_of(row).formals for row in [*library.functions.values(), *methods])


def test_each_function_stands_under_one_topic():
    topics = index.topics(LIBRARY.loaded())
    assert sorted(name for names in topics.values() for name in names) == LIBRARY.names()
    assert index.OTHERS not in topics, "Give the new module a topic in nbreg/r/base/index.py."
    assert all(topics.values())


def test_the_manual_lists_the_functions():
    page = Path(__file__).parents[2] / "docs" / "r-functions.md"
    assert page.read_text(encoding="utf-8") == index.as_markdown(LIBRARY.loaded()), (
        "Run `python -m nbreg.r.base.index > docs/r-functions.md`."
    )
