"""Live cells: a position gives what the cell would give with that value typed in."""

import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nbreg
from nbreg.r.graphics.device import Sheet
from nbreg.r.session import ScriptSession
from nbreg.report import for_browser
from nbreg.widgets.adapter import Live

pytestmark = pytest.mark.usefixtures("session")


def cell(session, body, first=""):
    view = session.shell.run_cell_magic("lm", first, body)
    assert isinstance(view, Live)
    return view


def controls(view):
    return {each["name"]: each for each in view.controller.fixed()["controls"]}


def rerun(view, name, value):
    """The numbers of the statements that a move runs, from 1."""
    before = view.controller.state.run.steps
    view[name] = value
    assert view.error == ""
    after = view.controller.state.run.steps
    return [at for at, step in enumerate(after) if step is not before[at]]


def contents(outputs):
    def plotted(sheet):
        marks = (mark for scene in sheet.scenes for mark in scene.marks)
        return [(mark.kind, mark.colour, mark.x.tolist(), mark.y.tolist()) for mark in marks]

    things = (each.thing for each in outputs)
    return repr([plotted(each) if isinstance(each, Sheet) else each for each in things])


def slopes(y, *columns):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), *columns]), y)[0][1:]


# Controls


def test_a_line_with_controls_is_a_widget(session, wage1):
    line = 'wage ~ poly(exper, slider(2, 1, 6), raw = TRUE), wage1, vcov = choice("iid", "HC0")'
    view = session.line(line)
    assert controls(view) == {
        "degree": {"name": "degree", "label": "degree", "kind": "slider"}
        | {"min": 1, "max": 6, "step": 1},
        "vcov": {"name": "vcov", "label": "vcov", "kind": "choice", "options": ["iid", "HC0"]},
    }
    view["degree"] = 1
    view.vcov = "HC0"
    x = wage1.exper - wage1.exper.mean()
    (slope,) = slopes(wage1.wage, x)
    error = np.sqrt(np.sum(x**2 * (wage1.wage - wage1.wage.mean() - slope * x) ** 2)) / (x @ x)
    (html,) = view.view["words"]
    assert f"{slope:.5f}" in html and f"{error:.5f}" in html


@pytest.mark.parametrize(
    ("script", "name", "label"),
    [
        ("h <- slider(1)", "h", "h"),
        ('h <- slider(1, label = "Width")', "h", "Width"),
        ("rnorm(5, sd = slider(1))", "sd", "sd"),
        ("rnorm(slider(5))", "n", "n"),
        ("n <- 3; rnorm(slider(5))", "n2", "n"),
        ('rnorm(slider(5, label = "How many"))', "How many", "How many"),
        ("1:9 < slider(5)", "slider", "1:9 < …"),
        ("d <- cars; d$dist[1] <- slider(1)", "slider", "d$dist[1]"),
        ("blur <- slider(1)", "blur", "blur"),
        ("self <- slider(1)", "self", "self"),
        ("error <- slider(1)", "error", "error"),
        ("`_view` <- slider(1)", "_view", "_view"),
        ("code <- slider(1)", "code", "code"),
    ],
)
def test_any_name_will_do(script, name, label):
    view = nbreg.live(script)
    assert controls(view)[name]["label"] == label
    view[name] = 2
    assert (view[name], view.error) == (2, "")


@pytest.mark.parametrize(
    ("script", "labels"),
    [
        ("lm(variable(cars) ~ variables(cars), cars)", ["Response", "Predictors"]),
        (
            "lm(mpg ~ variable(mtcars) | variables(mtcars), mtcars)",
            ["Predictor", "Columns of mtcars"],
        ),
        ("plot(variable(cars), variable(cars))", ["x axis", "y axis"]),
        ("summary(variables(cars, 'dist'))", ["Columns of cars"]),
        ("rnorm(slider(5)); runif(slider(5))", ["n in rnorm(…)", "n in runif(…)"]),
        ("rnorm(slider(5)); rnorm(slider(5))", ["n (1 of 2)", "n (2 of 2)"]),
        (
            "lm(mpg ~ wt + variables(mtcars), mtcars); lm(hp ~ variables(mtcars), mtcars)",
            ["Predictors in wt + …", "Predictors in hp ~ …"],
        ),
    ],
)
def test_labels_tell_controls_apart_without_made_up_names(script, labels):
    assert [each["label"] for each in controls(nbreg.live(script)).values()] == labels


@pytest.mark.parametrize(
    ("call", "low", "high", "step"),
    [
        ("slider(2, 1, 3)", 1, 3, 1),
        ("slider(0, -1, 1)", -1, 1, 0.05),
        ("slider(200, 20, 1000)", 20, 1000, 20),
        ("slider(0.37, 0, 1)", 0, 1, 0.01),
        ("slider(30)", 1, 60, 1),
        ("slider(-0.5)", -1, 0, 0.02),
        ("slider(5, 1, nrow(mtcars))", 1, 32, 1),
    ],
)
def test_a_sliders_range(call, low, high, step):
    found = controls(nbreg.live(f"k <- {call}"))["k"]
    assert (found["min"], found["max"], found["step"]) == (low, high, step)


@pytest.mark.parametrize(
    ("script", "value", "expected"),
    [
        ("slider(1, -3, 3)^2", -2, 4),
        ("2^slider(1, -3, 3)", -2, 0.25),
        ("5 - slider(1, -3, 3)", -2, 7),
        ("-slider(1, -3, 3)", -2, 2),
        ("2 * choice(1, 1 + 2)", "1 + 2", 6),
        ("choice(mean, median)(c(1, 2, 9))", "median", 2),
        ("choice(small = 1, large = 100)", "large", 100),
        ("choice(small = 1, large = 100)", 100, 100),
        ("choice(c(1, 10))", 10, 10),
        ("nchar(choice(levels(iris$Species)))", "virginica", 9),
        ("if (checkbox()) 1 else 2", True, 1),
        ("(function(x) x * slider(1, 0, 5))(3)", 4, 12),
        ("sum(sapply(1:3, function(i) i * slider(1, 0, 5)))", 2, 12),
        ("max(variable(mtcars))", "hp", 335),
        ("with(mtcars[1:2, ], sum(variable(mtcars)))", "hp", 220),
        ("summarise(group_by(mtcars, am), m = max(variable(mtcars)))$m[1]", "hp", 245),
        ("with(mtcars, ncol(variables(mtcars)))", ["wt", "hp"], 2),
        ("ncol(variables(mtcars))", ["wt", "hp"], 2),
        ("3 %>% slider(1, 9)", 4, 4),
    ],
)
def test_a_control_stands_wherever_a_value_can(script, value, expected):
    view = nbreg.live(f"answer <- identity({script}) + 0")
    (name,) = controls(view)
    view[name] = value
    assert view["answer"] == expected
    assert nbreg.live(view.code)["answer"] == expected


@pytest.mark.parametrize(
    ("right", "chosen", "terms"),
    [
        ("variables(d)", [], []),
        ("variables(d)", ["hp", "wt"], ["hp", "wt"]),
        ("am + variables(d)", [], ["am"]),
        ("variables(d) + am", ["hp", "wt"], ["hp", "wt", "am"]),
        ("am * variables(d)", ["hp", "wt"], ["am", "hp", "wt", "am:hp", "am:wt"]),
        ("am * variables(d)", [], ["am"]),
        ("am + hp - variables(d)", [], ["am", "hp"]),
        ("(variables(d))^2", ["hp", "wt"], ["hp", "wt", "hp:wt"]),
        ("log(variable(d))", "hp", ["log(hp)"]),
        ("variable()", "a b", ["`a b`"]),
        ("am + choice(hp, log(hp))", "log(hp)", ["am", "log(hp)"]),
    ],
)
def test_picked_columns_go_by_their_own_names(right, chosen, terms):
    d = nbreg.dataset("mtcars").rename(columns={"qsec": "a b"})
    view = nbreg.live(f"m <- lm(mpg ~ {right}, data = d)", d=d)
    ((name, control),) = controls(view).items()
    assert "mpg" not in control["options"]
    view[name] = chosen
    assert list(view["m"].coef.index) == ["(Intercept)", *terms]


def test_a_column_that_names_each_row_is_not_offered():
    d = pd.DataFrame({"y": range(8), "name": list("abcdefgh"), "group": list("aabbccdd")})
    for call, options in [("variables(d)", ["group"]), ('variable(d, "name")', ["name", "group"])]:
        (control,) = controls(nbreg.live(f"lm(y ~ {call}, d)", d=d)).values()
        assert control["options"] == options


def test_the_echo_is_the_line_that_ran():
    view = nbreg.live("lm(mpg ~ variables(mtcars) * wt - variables(mtcars), mtcars); pi")
    assert "> lm(mpg ~ wt, mtcars)" in repr(view)


def test_picked_effects_may_be_none():
    view = nbreg.live("m <- lm(mpg ~ wt | variables(mtcars), mtcars)")
    cars = nbreg.dataset("mtcars")
    assert view["m"].coef["wt"] == pytest.approx(slopes(cars.mpg, cars.wt)[0])
    view["variables"] = ["am"]
    assert view["m"].coef["wt"] == pytest.approx(slopes(cars.mpg, cars.wt, cars.am)[0])


def test_the_first_line_may_hold_controls(session):
    session.cell("a <- mtcars; b <- mtcars[1:10, ]")
    view = cell(session, "m <- mpg ~ wt\nn <- length(wt)\nk <- 1", "data = choice(a, b)")
    assert rerun(view, "data", "b")[:3] == [0, 1, 2]
    assert (view["m"].nobs, view["n"]) == (10, 10)
    assert view.code.startswith('%%lm data = choice(a, b, value = "b")\n')


def test_manipulate_takes_its_own_arguments(session):
    session.cell("line <- function(beta) cat(beta * 2)")
    view = cell(
        session,
        "library(manipulate)\n"
        "manipulate({ line(beta); cat('', kind, on) }, beta = slider(0.6, 1.2, step = 0.02),\n"
        '  kind = picker("a", "b", initial = "b"), on = checkbox(TRUE, "On"))',
    )
    assert "1.2 b TRUE" in repr(view)
    view.beta = 1
    view.on = False
    assert "2 b FALSE" in repr(view)
    assert "2 b FALSE" in repr(nbreg.live(view.code))
    assert "beta" not in session.names


def test_a_function_of_the_users_own_is_no_control(session):
    assert session.value("choice <- function(a) a + 1\nchoice(1)") == 2
    assert session.value("choice(5)") == 6


def test_truth_makes_an_experiment(session):
    view = cell(
        session,
        "b <- slider(2, 0, 4)\nx <- rnorm(50)\nm <- lm(b * x + rnorm(50) ~ x)\ntruth(x = b)",
    )
    assert view.results.loc["m", "mean"] == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("x <- 1", "has no control"),
        ("slider(5, 0, 1)", "starting value, then its least"),
        ("slider(0, 0, 1, step = 1e-6)", "2 to 1,001 positions"),
        ("slider(1, 0, nothing)", "no variable or data set `nothing`"),
        ("choice(1, slider(1))", "inside another"),
        ("choice()", "Give the options"),
        ('choice("a", "b", value = "c")', "no option `c`"),
        ('variable(mtcars, "wtt")', "Did you mean `wt`"),
        ("variable()", "Name the data frame"),
        ("choice(1:5000)", "up to 1,000 options"),
        ("manipulate(plot(k), k = 3)", "named controls"),
        ("manipulate(plot(k), k = slider(2, 1, 6))", "least value, its greatest"),
        ("c(" + ", ".join(["checkbox()"] * 13) + ")", "limit is 12 controls"),
        ("explore(mtcars); slider(1)", "widget of its own"),
        ("levrage", "Did you mean `leverage`"),
    ],
)
def test_mistakes_name_their_remedy(script, words):
    with pytest.raises(nbreg.NbregError, match=words):
        nbreg.live(script)


def test_inputs_named_like_ipywidgets_methods_are_traits(wage1):
    view = nbreg.live("blur <- slider(1); twice <- 2 * blur")
    view.blur = 2
    explorer = nbreg.explore(wage1, "wage ~ educ + exper")
    explorer.focus = "exper"
    assert (view["twice"], explorer.controller.focus) == (4, "exper")


def test_a_wrong_value_raises_where_it_is_set():
    view = nbreg.live('k <- slider(1, 0, 5); w <- choice("a", "b")')
    for name, value, words in [("k", 9, "from 0 to 5"), ("w", "system('x')", "no option")]:
        with pytest.raises(nbreg.NbregError, match=words):
            view[name] = value
    with pytest.raises(nbreg.NbregError, match="Did you mean `k`"):
        view["kk"]
    with pytest.raises(nbreg.NbregError, match="no control `kk`"):
        nbreg.live(view.code, kk=1)
    assert (view["k"], view["w"]) == (1, "a")


# Running again

LINES = [
    "x <- x + A",
    "x[2] <- B",
    "y <- x * 2",
    "y <- rnorm(3 + A)[1:3]",
    "x <- runif(3) * B",
    "set.seed(A)",
    "if (B == 2) RNGkind(sample.kind = 'Rounding')",
    "x <- sample(9, 3)",
    "if (A > 2) z <- 5",
    "if (B > 2) y <- c(0, 1, 0)",
    "z <- 1",
    "f <- function(v) v * z",
    "f <- function(v) v + B",
    "y <- f(x)",
    "for (i in 1:A) x[1] <- x[1] + i",
    "g <- y ~ I(x^z)",
    "print(coef(lm(g)))",
    "d <- data.frame(u = x, v = y)",
    "d$v <- d$v + A",
    "print(coef(lm(v ~ u)))",
    "print(with(d, sum(v)))",
    "plot(x, y)",
    "plot(1:B)",
    "abline(h = A)",
    "if (B > 1) points(x, y, col = 2)",
    "par(mfrow = c(1, A))",
    "p <- ggplot(d, aes(u, v * z)) + geom_point()",
    "print(p)",
    "options(digits = 2 + B)",
    "print(x / 7)",
    "if (A == 2) w <- 1",
    "print(exists('w'))",
    "print(ls())",
    "if (A > 1) attach(data.frame(inside = B))",
    "print(exists('inside'))",
    "print(get('z'))",
    "counter <- local({ n <- 0; function() { n <<- n + 1; n } }); print(counter() + A)",
]
START = """set.seed(1); x <- c(1, 2, 4); y <- c(2, 1, 7); z <- 2; f <- function(v) v
d <- data.frame(u = x, v = y); g <- formula(y ~ x); p <- ggplot(d, aes(u, v)); plot(x)
"""
POSITIONS = st.tuples(st.sampled_from("AB"), st.integers(1, 3))


@settings(max_examples=150)
@given(st.lists(st.sampled_from(LINES), min_size=3, max_size=9), st.lists(POSITIONS, max_size=4))
def test_every_position_gives_what_typing_it_would(lines, moves):
    body = START + "\n".join(lines).replace("g <- y ~ I(x^z)", "g <- formula(y ~ I(x^z))")
    body += "\nprint(c(x, y, z))"
    view = nbreg.live(f"A <- slider(1, 1, 3); B <- slider(1, 1, 3)\n{body}")
    for name, value in moves:
        view.controller.preview({name: 4 - value})
        view[name] = value
        typed = ScriptSession({}).run(f"A <- {view.A}; B <- {view.B}\n{body}")
        assert view.error == ""
        assert contents(view.controller.state.run.outputs) == contents(typed)


def test_only_what_depends_on_the_control_runs_again():
    view = nbreg.live(
        """
        set.seed(1)
        x <- rnorm(50)
        y <- slider(1, 0, 2, label = "b") * x + rnorm(50)
        e <- rnorm(50)
        h <- slider(0, -1, 1)
        m <- lm(y ~ x)
        other <- lm(e ~ x)
        summary(other)
        plot(x, y)
        abline(v = h)
        """
    )
    assert rerun(view, "h", 0.5) == [5, 10]
    assert rerun(view, "b", 2) == [3, 6, 9, 10]


def test_draws_with_no_seed_replay_and_grow():
    view = nbreg.live("n <- slider(20, 10, 90); x <- rnorm(n); e <- rnorm(n)")
    x, e = view["x"], view["e"]
    view["n"] = 90
    assert (view["x"][:20] == x).all() and (view["e"][:20] == e).all()
    assert not set(view["x"]) & set(view["e"])
    assert not set(nbreg.live(view.code)["x"]) & set(x)


def test_a_position_that_fails_leaves_the_control_working():
    view = nbreg.live("k <- slider(1, 1, 5)\nif (k == 3) stop('no good')\nk * 11")
    view["k"] = 3
    assert "no good" in view.error and "line 2" in view.error
    assert (view.view["stale"], view.view["inputs"]) == (True, {"k": 3})
    view["k"] = 4
    assert (view.error, "44" in view.view["words"][0]) == ("", True)


# The notebook


def test_the_notebook_has_the_variables_of_the_cell_as_written(session):
    session.cell("set.seed(4); old <- 1; gone <- 2")
    view = cell(
        session,
        "k <- slider(2, 1, 5); x <- runif(k); old <- old + k; rm(gone)\n"
        "g <- formula(mpg ~ I(wt^k)); f <- function() k; options(digits = k); plot(1:k)",
    )
    view["k"] = 5
    assert (session["k"], len(session["x"]), session["old"], view["old"]) == (2, 2, 3, 6)
    assert "gone" not in session.names
    assert session.value("runif(1)") == ScriptSession({}).value("set.seed(4); runif(3)[3]")
    assert session.cell("pi")[0]["text/plain"] == "[1] 3.1"
    session.cell("k <- 3")
    assert session.value("f()") == 3
    cars = nbreg.dataset("mtcars")
    assert session.value("coef(lm(g, mtcars))[[2]]") == pytest.approx(slopes(cars.mpg, cars.wt**3))
    (added,) = (each.thing for each in session["_nbreg_session"].run("abline(h = 1)"))
    assert added.scenes[0].marks[0].y.tolist() == [1, 2]


def test_it_keeps_the_notebooks_values_from_when_it_ran(session):
    session.names.update(t=pd.DataFrame({"u": [1.0, 2, 4], "v": [1.0, 3, 4]}), a=np.ones(2), c=7)
    session.cell("shift <- 1; add <- function(v) v + shift; g <- formula(v ~ I(u^k))")
    view = cell(
        session,
        "k <- slider(1, 1, 3)\nlate <- if (k > 1) sum(a) + add(c) else 0\n"
        "m <- lm(g, t); n <- lm(v ~ I(u * k))",
    )
    session.names["a"][:] = 100
    session.names["t"].loc[0, "v"] = 99
    session.cell("shift <- 50; k <- 9; c <- 0")
    view["k"] = 2
    assert view["late"] == 10
    assert view["m"].coef.iloc[1] == pytest.approx(slopes([1, 3, 4], [1, 4, 16])[0])
    assert view["n"].coef.iloc[1] == pytest.approx(slopes([1, 3, 4], [2, 4, 8])[0])


def test_it_holds_nothing_that_it_does_not_name(session):
    session.names["secret"] = pd.DataFrame({"salary": [1, 2]})
    alive = weakref.ref(session.names["secret"])
    view = cell(session, 'get(paste0(choice("p", "secre"), if (checkbox()) "t" else "i"))')
    view.controller.assign({"choice": "secre", "checkbox": True})
    assert "secret" in view.error
    del session.names["secret"]
    gc.collect()
    assert alive() is None


def test_a_cell_that_fails_shows_what_ran_and_binds_nothing(session, capsys):
    with pytest.raises(nbreg.NbregError, match="line 3"):
        session.shell.run_cell_magic("lm", "", "k <- slider(1); k + 41\nnothing")
    assert "42" in capsys.readouterr().out
    assert "k" not in session.names


def test_files_are_read_and_written_once(session, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("x\n1\n2\n3\n")
    (tmp_path / "b.csv").write_text("x\n10\n20\n30\n")
    view = cell(
        session,
        """k <- slider(2, 1, 3)
        total <- sum(read.csv(choice("a.csv", "b.csv", label = "file"))$x[1:k])
        write.csv(data.frame(total), "out.csv", row.names = FALSE)
        if (k == 3) write.csv(mtcars, "late.csv")
        stargazer(lm(mpg ~ poly(wt, k), mtcars), type = "text", out = "table.txt")
        png("plot.png"); plot(1:3); abline(h = k); dev.off()""",
    )
    assert (tmp_path / "out.csv").read_text().split() == ['"total"', "3"]
    for name in ("a.csv", "out.csv", "table.txt", "plot.png"):
        (tmp_path / name).unlink()
    view["k"] = 3
    assert view["total"] == 6 and "poly(wt, k)3" in repr(view)
    assert view.controller.scenes()[0].marks[-1].y.tolist() == [3]
    view["file"] = "b.csv"
    assert view["total"] == 60
    assert [each.name for each in tmp_path.iterdir()] == ["b.csv"]


def test_no_control_acts_through_a_file(session, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = (
        'k <- slider(2); d <- head(cars, {}); write.csv(d, "t.csv"); k * nrow(read.csv("./t.csv"))'
    )
    with pytest.raises(nbreg.NbregError, match="use the variable that was written"):
        cell(session, script.format("k"))
    assert "[1] 6" in repr(cell(session, script.format("3")))


# Keeping


def restored(before, after, **moves):
    view = nbreg.live(before, **moves)
    edited = nbreg.live(after).controller
    with edited.changing():
        edited.restore(view.controller.choices())
    return edited


def test_restore_finds_each_control_after_an_edit():
    old = "sum(cars$dist < slider(15, 1, 40))"
    edited = restored(old, f"sum(cars$speed > slider(18, 1, 39)) + {old}", slider=25)
    assert (edited.inputs, edited.view["remark"]) == ({"slider": 18, "slider2": 25}, "")
    twice = restored("rnorm(slider(5))", "runif(slider(5)); rnorm(slider(5))", n=9)
    assert (twice.inputs, twice.error[:20]) == ({"n": 5, "n2": 5}, "Nothing was restored")


def test_restore_takes_up_what_still_fits():
    script = "h <- slider(5, 1, {}); on <- checkbox()".format
    edited = restored(script(20) + "; gone <- checkbox()", script(12), h=16, on=True)
    assert edited.inputs == {"h": 5, "on": True}
    assert "no longer has `gone`. `h` goes from 1 to 12, and can't be 16" in edited.view["remark"]
    edited.move("h", 6)
    assert edited.view["remark"] == ""


def test_a_magic_that_cannot_be_rewritten_is_kept_as_a_magic(session):
    view = cell(session, "k <- slider(2, 1, 6, 1)\n")
    view["k"] = 4
    kept = view.conversation._kept("%%lm\n# edited\nk <- slider(2, 1, 6, 1)", is_locked=False)
    assert (kept["source"], kept["isNew"]) == ("%%lm\nk <- slider(4, 1, 6, 1)", True)


@pytest.mark.parametrize(
    ("call", "value", "kept"),
    [
        ("slider(2, 1, 6, step=1)", 4, "slider(4, 1, 6, step=1)"),
        ("slider(0.5, 0, 4)", 2, "slider(2, 0, 4, step = 0.1)"),
        ("slider( 3 )", 5, "slider( 5, min = 1, max = 6, step = 1 )"),
        ("slider(max = 1, 0, min = -1, step = 1)", -1, "slider(max = 1, -1, min = -1, step = 1)"),
        ("checkbox()", True, "checkbox(value = TRUE)"),
        ("choice('a', 'q\"')", 'q"', "choice('a', 'q\"', value = \"q\\\"\")"),
        ('variables(mtcars, "wt")', [], "variables(mtcars, character(0))"),
    ],
)
def test_keep_in_cell_changes_only_the_start(session, call, value, kept):
    source = "%%lm\n# é\nk <- {}  # note\n".format
    view = cell(session, source(call).removeprefix("%%lm\n"))
    view["k"] = value
    assert view.controller.rewritten(source(call)) == source(kept)
    again = cell(session, source(kept).removeprefix("%%lm\n"))
    assert controls(again) == controls(view)
    assert again.view["call"] == view.view["call"]


def test_keep_in_cell_twice_among_other_lines(session):
    view = session.line("mpg ~ poly(wt,  slider(2, 1, 6, 1)), mtcars")
    source = "%lm mpg ~ wt, mtcars\nv = %lm mpg ~ poly(wt,  slider({}, 1, 6, 1)), mtcars\nv".format
    for before, after in [(2, 3), (3, 5), (5, 2)]:
        view["degree"] = after
        assert view.controller.rewritten(source(before)) == source(after)
    assert view.controller.rewritten(source(2).replace("6, 1", "9, 1")) is None
    assert view.controller.rewritten(source(2).replace("mtcars\nv", "mtcars[-1, ]\nv")) is None


def test_the_call_rebuilds_the_state(session):
    session.names["mine"] = nbreg.dataset("mtcars")
    view = nbreg.live('k <- choice("a\\\\b", "c"); n <- nrow(d)', d=session["mine"], k="c")
    view["k"] = "a\\b"
    again = eval(view.view["call"], session.names)
    assert (again["k"], again["n"]) == ("a\\b", 32)
    lesson = nbreg.live("overfitting", Degree=5)
    assert lesson.view["call"] == 'nbreg.live("overfitting", Degree=5)'


def test_users_text_stays_text():
    view = nbreg.live('w <- choice("<img src=x>", "b"); cat(w); data.frame(a = w); table(w)')
    assert "<img" not in "".join(view.view["words"]) + view.snapshot().html


# Plots


def drawn(script):
    (figure,) = nbreg.live(f"k <- slider(1)\n{script}").view["figures"]
    return figure


def in_data(scene, mark, side):
    shares = np.frombuffer(mark[side], "<f4")
    return scene[side[0]]["low"] + shares * (scene[side[0]]["high"] - scene[side[0]]["low"])


def test_the_browser_gets_only_the_points_in_sight():
    figure = drawn("plot(c(1, 2, 50, NA), c(3, 4, 5, 6), xlim = c(0, 10), col = '#ff000080')")
    scene = figure["plots"][0]["scene"]
    (mark,) = scene["marks"]
    assert in_data(scene, mark, "x") == pytest.approx([1, 2], abs=1e-5)
    assert (mark["colour"], round(mark["opacity"], 2)) == ("#ff0000", 0.5)
    assert (scene["x"].get("given"), scene["y"].get("given")) == (True, None)


def test_a_straight_line_reaches_past_any_held_axes():
    scene = drawn("plot(1:10); abline(2, 0.5)")["plots"][0]["scene"]
    x, y = (in_data(scene, scene["marks"][-1], side) for side in "xy")
    assert y == pytest.approx(2 + 0.5 * x, abs=1e-3)
    assert x.min() < -50 and x.max() > 50


def test_a_large_cloud_is_sent_as_the_pixels_that_it_covers():
    (mark,) = drawn("plot(rep(1:100, 2000), rep(1:2, 100000))")["plots"][0]["scene"]["marks"]
    assert (len(mark["x"]) // 4, "rows" in mark) == (100, True)


def test_plots_keep_their_places_on_the_sheet():
    figure = drawn("par(mfcol = c(2, 2)); plot(1); plot(2); plot(3)")
    assert [each["area"] for each in figure["plots"]] == [[1, 1, 2, 2], [1, 2, 2, 3], [2, 1, 3, 2]]
    (wide,) = ScriptSession({}).run("plot(1)")[0].thing.scenes
    assert for_browser.sheet([wide, wide], 2, [3, 1])["plots"][0]["area"] == [1, 1, 2, 3]
