"""R in a Python cell is told about `%%lm`, and Python's mistakes are left as they are."""

import numpy as np
import pytest
from IPython.utils.capture import capture_output

import nbreg


@pytest.fixture
def shown(session, wage1):
    session.cell("m <- lm(wage ~ educ, wage1); x <- 3; my.rows <- 1:3; twice <- function(a) 2 * a")
    session.names.update(d=wage1, data=wage1, np=np, resid=np.array([-3.0, 1.0]))

    def run(cell):
        with capture_output() as captured:
            result = session.shell.run_cell(cell, store_history=True)
        return result.success, captured.stdout + captured.stderr

    return run


@pytest.mark.parametrize(
    "cell",
    [
        "lm(wage ~ educ, data = wage1)",
        "m2 = lm(wage ~ educ, data = wage1)",
        "wage ~ educ, data = wage1",
        "y <- c(1, 2)",
        "x <- 5",
        "x<-5",
        "y<-5",
        "y<-5\ny",
        "my.fit <- 2",
        "5 -> y",
        "summary(m)",
        "# Look at it\n\nsummary(m)\nplot(m)",
        "print(coef(m))",
        "library(AER)",
        'install.packages("AER")',
        "d$wage",
        "d$double <- 2 * d$wage",
        "head(wage1)",
        "data.frame(a = 1)",
        'e = read.csv("wages.csv")',
        "t.test(x)",
        "mean(x, na.rm = TRUE)",
        "y = 1:10",
        "for (i in 1:3) {\n  print(i)\n}",
        "f = function(a) a + 1",
        "d %>% filter(educ > 12)",
        "d |> head()",
        "car::vif(m)",
        "twice(2)",
        "ls()",
        "?summary",
        'cat("Hello")',
        "names(d)[1] <- 'pay'",
        "lmer(y ~ x + (1 | g), d)",
        "lm(wage ~ educ, data = wage1",
        "> y <- c(1, 2)",
    ],
)
def test_r_is_told_that_the_magic_is_missing(shown, cell):
    succeeded, text = shown(cell)
    assert not succeeded
    assert "This is R code, and `%%lm` is missing. Put `%%lm` on the cell's first line" in text
    assert "Traceback" not in text


@pytest.mark.parametrize("line", ["summary(m)", "d$wage", "y <- 2", "lm(wage ~ educ, d)"])
@pytest.mark.parametrize("python", ["import os", "m = %lm wage ~ educ, data = d"])
def test_one_line_of_r_among_python_is_named(shown, python, line):
    succeeded, text = shown(f"{python}\n{line}")
    assert not succeeded
    assert f"Move it to a cell of its own, with `%%lm` on the first line:\n  {line}" in text


@pytest.mark.parametrize("cell", ["sqrt(2)", "mean(x)", "wage1", "y = TRUE", "my.rows"])
def test_what_could_be_either_keeps_pythons_error(shown, cell):
    _, text = shown(cell)
    assert text.index("NameError") < text.index("If this is R code, `%%lm` is missing.")


@pytest.mark.parametrize(
    ("cell", "kind"),
    [
        ("nothing", "NameError"),
        ("nothing(3)", "NameError"),
        ("df.head()", "NameError"),
        ("print(df)", "NameError"),
        ("wage1.head()", "NameError"),
        ("np.mean(c)", "NameError"),
        ("def f():\n    return summary(m)\nf()", "NameError"),
        ("d.wgae", "AttributeError"),
        ("d('wage')", "TypeError"),
        ("len(3)", "TypeError"),
        ("1 / 0", "ZeroDivisionError"),
        ("print(x", "SyntaxError"),
        ("if (x > 1) print(x)", "SyntaxError"),
        ("for i in range(3)\n    print(i)", "SyntaxError"),
        ("print(sep='$ ~ a <- b', 1)", "SyntaxError"),
        ("y = resid[1:3]\n  print(y)", "IndentationError"),
        ("np.log(x ~ y)", "SyntaxError"),
    ],
)
def test_pythons_mistakes_stay_pythons(shown, cell, kind):
    _, text = shown(cell)
    assert kind in text
    assert "R code" not in text


@pytest.mark.parametrize(
    "cell",
    [
        "resid<-2",
        "x < -1",
        "low = resid <- 2",
        "text = '''\nx <- 1\n%%lm\n'''",
        "exec('summary = repr')\nsummary(m)",
        "# Wages\n%%lm\ny <- 1",
        "%% LM\ny <- 1",
        "%%capture\n%%lm\ny <- 1",
    ],
)
def test_what_works_still_works(session, shown, cell):
    nbreg.load_ipython_extension(session.shell)
    assert shown(cell)[0]


@pytest.mark.parametrize("script", ["summary(m)", "m <- lm(wage ~ educ, d)"])
def test_the_magic_below_python_is_told_to_move(shown, script):
    succeeded, text = shown(f"import os\n%%lm\n{script}")
    assert not succeeded
    assert text.startswith("`%%lm` works on a cell's first line only.")


@pytest.mark.parametrize(
    ("cell", "advice"),
    [
        ("%%lm\nimport pandas as pd", "If this cell is Python, remove `%%lm`"),
        ("%%lm\nwage1.head()", "In R, write `head(wage1)`."),
        ("%%lm\nm.summary()", "In R, write `summary(m)`."),
        ("%%lm\ny <- [1, 2]", "A vector is written `c(1, 2)`"),
        ("%%lm\n1\n%%lm\n2", "This cell is R already. Remove `%%lm`"),
        ("%%R\ny <- 1", "Write that in place of `%%R`."),
    ],
)
def test_other_mixtures_of_the_languages(shown, cell, advice):
    succeeded, text = shown(cell)
    assert not succeeded
    assert advice in " ".join(text.split())


def test_a_formula_in_a_python_call_is_told_to_take_quotes(shown):
    _, text = shown("nbreg.lm(wage ~ educ, d)")
    assert "SyntaxError" in text
    assert 'In Python, a formula goes in quotes: `"y ~ x"`.' in text
    assert shown('nbreg.lm("wage ~ educ", d)')[0]
