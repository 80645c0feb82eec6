"""Names, errors and bindings in the magics. Their numbers are held to R's in against_r/."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from answers import d
from hypothesis import given, settings
from IPython.core.completer import provisionalcompleter
from IPython.utils.capture import capture_output
from test_language import ATOMS, expressions

import nbreg
from nbreg.runtime.library import LIBRARY


def test_the_line_magic_returns_the_fit_and_shows_its_frame(session, wage1):
    session.names.update(wage1=wage1, second_name=wage1, _7=wage1.copy(), educ=3, other=d)
    session.shell.run_cell("fit = %lm wage ~ educ - 1")
    assert session["fit"].coef.tolist() == pytest.approx(
        [(wage1.educ @ wage1.wage) / (wage1.educ @ wage1.educ)]
    )
    assert "data = wage1" in repr(session["fit"])


def test_function_locals_and_plain_arrays(session):
    session.names["d"] = d[["u"]]
    session.shell.run_cell("def f(x, y, w):\n    fit = %lm y ~ x, weights = w\n    return fit")
    fit = session["f"](d.x.to_numpy(), list(d.y), d.w)
    np.testing.assert_allclose(fit.coef, nbreg.lm("y ~ x", d, "w").coef)


def test_dollars_braces_and_backticks_reach_the_parser(session):
    session.names.update(t=d.rename(columns={"x": "{x} $z"}), x=1, z=2)
    assert list(session.line("t$y ~ t$z - 1").coef.index) == ["t$z"]
    assert list(session.line("y ~ `{x} $z`, data = t").coef.index) == ["(Intercept)", "`{x} $z`"]


def test_columns_come_before_variables_and_polars_is_a_frame(session):
    session.names.update(t=pl.from_pandas(d), x=np.zeros(120))
    np.testing.assert_allclose(session.line("y ~ x, data = t").coef, nbreg.lm("y ~ x", d).coef)


@pytest.mark.parametrize(
    ("names", "line", "words"),
    [
        ({"a": d, "b": d.copy()}, "y ~ x", ["`a` and `b`", "data = a"]),
        ({"a": d, "x": d.z.to_numpy()}, "y ~ x", ["own `x`", "frame `a`"]),
        ({"a": d, "x": d.z, "y": d.u}, "y ~ x + .", ["data = a", "data = NULL"]),
        ({}, "wage ~ educ", ["`wage`", "`data =`"]),
        ({"a": d}, "lifeExp ~ pop", ["`a`", "`lifeExp`"]),
        ({"a": d}, "y ~ cuont", ["Did you mean `count`?", "^^^^^"]),
        ({}, "y ~ x, data = nothing", ["no variable or data set `nothing`"]),
        ({}, "wage ~ educ, data = wage1, weigths = exper", ["`weigths`", "weights"]),
        ({"f": print}, "wage ~ f(educ), data = wage1", ["no function `f`"]),
        ({}, "m <- wage ~ educ", ["m = %lm"]),
        ({"a": d}, "y ~ x, data = a[a.flag, ]", ["`a$flag`"]),
        ({}, "wage educ", ["Unexpected `educ`"]),
        ({}, "wage, data = wage1", ["y ~ x"]),
    ],
)
def test_it_does_not_guess(session, names, line, words):
    session.names.update(names)
    with pytest.raises(nbreg.NbregError) as caught:
        session.line(line)
    assert [word for word in words if word not in str(caught.value)] == []


def test_a_mistake_fails_the_cell_with_no_traceback(session):
    with capture_output() as captured:
        result = session.shell.run_cell("%lm wage ~ eduk, data = wage1")
    assert not result.success
    assert captured.stdout.strip().splitlines() == [
        "There is no column `eduk`. Did you mean `educ`?",
        "  wage ~ eduk, data = wage1",
        "         ^^^^",
    ]


def test_a_cell_with_shared_arguments_comments_and_continued_lines(session):
    shown = session.cell(
        """
        ols <- wage ~ educ +   # a bare formula
            exper
        wls = update(ols,
                     weights = fgls("log")); robust <- wage ~ educ, vcov = "HC1"
        summary(ols)
        compare(OLS = ols, wls)
        """,
        "data = wage1, subset = female == 1",
    )
    assert (session["ols"].nobs, session["ols"].formula) == (252, "wage ~ educ + exper")
    echo, summary, second_echo, table = (output["text/plain"] for output in shown)
    assert (echo, second_echo) == ("> summary(ols)", "> compare(OLS = ols, wls)")
    assert "Multiple R-squared" in summary
    assert table.splitlines()[1].split() == ["OLS", "wls"]
    assert "HC1" in repr(session["robust"])


@pytest.mark.parametrize("gap", [False, True])
@pytest.mark.parametrize("first", ["", "data = t"])
def test_feasible_wls_by_hand(session, first, gap):
    table = nbreg.dataset("fan_noise")
    session.names["t"] = table = table.assign(y=table.y.where(table.index != 7)) if gap else table
    script = """ols <- lm(y ~ x, data = t)
        e <- ols$residuals
        yhat <- fitted(ols)
        spread <- lm(abs(e) ~ yhat)
        w <- 1 / spread$fitted.values^2
        wls <- lm(y ~ x, data = t, weights = w)"""
    session.cell(script, first)
    np.testing.assert_allclose(
        session["wls"].tidy(), nbreg.lm("y ~ x", table, 'fgls("abs")').tidy(), rtol=1e-8
    )


def test_a_cell_that_fails_binds_and_changes_nothing(session):
    session.names.update(t=(table := d.copy()), w=(weights := np.ones(3)))
    with pytest.raises(nbreg.NbregError, match="line 5"):
        session.cell("m <- y ~ x\nt$x <- 0\nw[1] <- 5\nsummary(nothing)", "data = t")
    assert "m" not in session.names
    pd.testing.assert_frame_equal(table, d)
    assert session["t"] is table
    assert weights.tolist() == [1, 1, 1]


def test_a_variable_is_not_mistaken_for_a_column_of_the_shared_data(session):
    session.names.update(shared=d, other=d[["x", "y"]], w=d.z.to_numpy())
    session.cell("m <- lm(y ~ x, other, weights = w)", "data = shared")
    np.testing.assert_array_equal(session["m"].weights, d.z)


def test_a_new_column_is_seen_by_the_next_line_and_bound(session):
    session.cell("wage1$twice <- 2 * educ\nm <- wage ~ twice", "data = wage1")
    assert session["m"].coef["twice"] == pytest.approx(0.541359 / 2)
    assert session["wage1"].attrs["labels"]["educ"] == "years of education"
    assert "twice" not in nbreg.dataset("wage1")


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("nls(wage ~ educ)", "line 3"),
        ("fft(c(3, 4))", "Python cell"),
        ("simulate(m)", r"simulate\(power"),
        ("vcovHC(m, sandwich = FALSE)", "`sandwich`"),
        ("compare(m, digitz = 2)", "`digits`"),
        ("lm(wage ~ educ, wage1, na.action = na.pass)", "na.action"),
        ("coef(m)[9]", "1 to 2"),
        ("m$nothing", "residuals"),
        ("margins(m, att = 1)", "`at`"),
        ("w <- 1/educ", "no variable"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(session, script, words):
    with pytest.raises(nbreg.NbregError, match=words):
        session.cell(f"m <- lm(wage ~ educ, wage1)\n{script}")


def test_tables_of_texreg(session):
    script = "a <- wage ~ educ; b <- update(a, ~ . + exper)\n"
    script += "\n".join(
        f"{verb}(list(a, b), custom.model.names = c('A', 'B'), doctype = F)"
        for verb in ("htmlreg", "screenreg", "texreg")
    )
    html, text, latex = session.cell(script, "data = wage1")[1::2]
    assert ">B<" in html["text/html"]
    assert "0.54***" in text["text/plain"]
    assert r"0.54$^{***}$" in latex["text/plain"]


def test_nbregs_own_verbs(session):
    start = "m <- lm(wage ~ educ + exper, wage1)\n"
    start += "iv <- lm(lwage ~ exper | educ ~ motheduc + fatheduc, mroz)\n"
    fit = session.value(f"{start}m")
    assert (
        session.value("chow(m, female)").p
        == session.value("chow(m, wage1$female)").p
        == nbreg.chow(fit, "female").p
    )
    assert session.value("hypothesis(m, c('educ = 1', 'exper'))").df == (2, 523)
    assert session.value("breusch_godfrey(m, order = 2)").df == 2
    assert len(session.value("margins(m, at = list(exper = c(1, 2)))")) == 4
    assert session.value("sargan(iv)").df == 1
    assert session.value("steps(m)$sigma") == fit.sigma
    assert session.value("optim(m, method = 'BFGS')").converged
    assert "image/png" in session.cell("plot(m, kind = 'fit', x = exper)")[0]
    assert session.value("simulate(power = 1, reps = 50, weights = 1/x)").weights == "1/x"
    assert session.value("by_hand(update(m, ~ educ))").slope == 0
    assert session.value("explore(m, focus = exper, weights = 1/exper)").code.endswith(
        "data = wage1, weights = 1/exper"
    )
    assert session.value("all.equal(1, 1.05)") == "Mean relative difference: 0.05"


@pytest.mark.parametrize(
    "line",
    ["wage ~ educ", "wage ~ educ, data = wage1", "wage ~ educ, wage1", "wage1", "data = wage1", ""],
)
def test_explore(session, wage1, line):
    session.names["wage1"] = wage1
    assert session.line(line, "explore").code == "%lm wage ~ educ, data = wage1"


SLOW = {"experiment", "simulate", "explore", "by_hand", "plot", "datasets", "optim"}
SCRIPT_ATOMS = [
    *ATOMS[:4],
    *ATOMS[8:],
    "m",
    "m",
    "m",
    "t",
    "t$x",
    "t$g",
    "m$coef",
    "vcov(m)[1, ]",
    "t[1:3, 2]",
    "y ~ x",
    "~firm",
    "summary(m)",
]


@given(text=expressions(sorted(set(LIBRARY.loaded().names()) - SLOW), SCRIPT_ATOMS))
@settings(max_examples=150)
def test_any_script_runs_or_gives_an_error(session, text):
    session.names.update(t=d, m=nbreg.lm("y ~ x + g", d))
    for script in (text, f"t$x[{text}] <- 1", f"t$v <- {text}"):
        session.names["t"] = d
        try:
            session.cell(script, "data = t")
        except nbreg.NbregError as error:
            assert error.message


@pytest.mark.parametrize(
    ("text", "offered", "absent"),
    [
        ("%lm wage ~ ed", "educ", "exper"),
        ("fit = %lm wage~po", "poly", "pow"),
        ("%%lm data = gapminder\nm <- life", "lifeExp", "list"),
        ("%%lm\nsumm", "summary", "sum"),
        ("%%lm\nd$my", "`my var`", "x"),
        ("%lm y ~ x, data = gap", "gapminder", "g"),
    ],
)
def test_tab_completion(session, wage1, text, offered, absent):
    session.names.update(wage1=wage1, d=d)
    with provisionalcompleter():
        found = {
            each.text: text[: each.start] + each.text
            for each in session.shell.Completer.completions(text, len(text))
        }
    assert absent not in found
    assert found[offered] in {text[:-size] + offered for size in (2, 3, 4)}


def offered(session, text):
    with provisionalcompleter():
        return [each.text for each in session.shell.Completer.completions(text, len(text))]


def test_completion_knows_parts_arguments_and_choices(session, wage1):
    session.names.update(wage1=wage1, m=nbreg.lm("wage ~ educ", wage1), extra=1)
    assert "residuals" in offered(session, "%%lm\nm$res")
    assert offered(session, "%%lm\nnew <- lm(wage ~ educ)\nnew$coe") == ["coefficients"]
    assert "decreasing = " in offered(session, "%%lm\nsort(c(1, 2), dec")
    assert offered(session, '%lm wage ~ educ, vcov = "HC')[:4] == ["HC0", "HC1", "HC2", "HC3"]
    assert offered(session, '%%lm\nrank(x, ties.method = "f') == ["first"]
    assert offered(session, "%lm wage ~ ex")[:2] == ["exper", "expersq"]
    assert offered(session, "%%lm\n# ed") == []
    assert "extra" in offered(session, "ext")


def run(session, cell):
    with capture_output() as captured:
        result = session.shell.run_cell(cell)
    result.raise_error()
    return result.result, [output.data["text/plain"] for output in captured.outputs]


@pytest.mark.parametrize(
    "cell",
    [
        "# Wages\n\n%%lm\nm <- lm(wage ~ educ, wage1)",
        "%lm\nm <- lm(wage ~ educ, wage1)",
        "%lm data = wage1\nm = wage ~ educ",
        "%lm wage ~ exper, data = wage1\nm <- lm(wage ~ educ, wage1)",
        "%lm m = lm(wage ~ educ, wage1)",
        "%lm m <- lm(wage ~ educ, wage1)",
        "%lm m = wage ~ educ, data = wage1",
        "%lm wage ~ exper, data = wage1\nm = %lm wage ~ educ, data = wage1;",
    ],
)
def test_slips_do_what_was_meant(session, cell):
    session.names["m"] = None
    run(session, cell)
    assert session["m"].coef["educ"] == pytest.approx(0.541359)


def test_a_comment_above_the_magic_keeps_the_line_numbers(session):
    with pytest.raises(nbreg.NbregError, match="line 3: nothing"):
        run(session, "# Wages\n%%lm\nnothing")


@pytest.mark.parametrize("end", [";", " ; # quiet"])
def test_a_semicolon_silences_the_line_magic(session, end):
    assert run(session, f"%lm wage ~ educ, data = wage1{end}") == (None, [])
    assert run(session, "%lm wage ~ educ, data = wage1")[0].nobs == 526


def test_each_result_stands_under_its_statement(session):
    assert run(session, "%%lm\nx <- c(a = 1)\nx")[1] == ["a \n1 "]
    _, shown = run(session, '%%lm\nx <- 1:2\nsum(x)\ncat("Loop\\n")\nfor (i in x) {\n print(i)\n}')
    assert shown == ["> sum(x)\n[1] 3\nLoop\n\n> for (i in x) { ...\n[1] 1\n[1] 2"]


def test_what_ran_before_a_mistake_is_shown(session):
    with capture_output() as captured:
        session.shell.run_cell("%%lm\nattach(wage1); 1 + 1\nnothing")
    assert [output.data["text/plain"] for output in captured.outputs] == ["[1] 2"]
    with pytest.raises(nbreg.NbregError, match="no variable"):
        session.cell("educ")


def test_an_interrupted_loop_binds_nothing_and_the_next_cell_runs(session, monkeypatch):
    def interrupted(items, total):
        yield from itertools.islice(items, 5)
        raise KeyboardInterrupt

    magics = session.shell.magics_manager.registry["RegressionMagics"]
    monkeypatch.setattr(magics.session, "show_progress", interrupted)
    with pytest.raises(KeyboardInterrupt):
        session.cell("k <- 0; while (TRUE) k <- k + 1")
    monkeypatch.undo()
    assert "k" not in session.names
    assert session.value("sum(sapply(1:3, abs))") == 6


def test_a_mistake_in_a_python_call_shows_its_message_and_its_line(session):
    with capture_output() as captured:
        session.shell.run_cell('d = nbreg.dataset("wage1")\nnbreg.lm("wage ~ eduk", d)')
    assert captured.stdout.strip().splitlines() == [
        "There is no column `eduk`. Did you mean `educ`?",
        "  wage ~ eduk",
        "         ^^^^",
        'From line 2: nbreg.lm("wage ~ eduk", d)',
    ]


def test_compare_keeps_the_order_of_its_models(session):
    script = (
        "a <- wage ~ educ; b <- wage ~ exper\ncompare(a, B = b, lm(wage ~ tenure), vcov = 'HC1')"
    )
    (shown,) = session.cell(script, "data = wage1")
    assert shown["text/plain"].splitlines()[1].split() == ["a", "B", "(3)"]
    assert "HC1" in shown["text/plain"]


def test_a_row_that_a_message_names_is_picked_by_that_number(session):
    session.names["t"] = d.assign(z=d.z.mask(d.index == 30, np.inf)).iloc[10:]
    with pytest.raises(nbreg.NbregError, match=r"row 21\b"):
        session.line("y ~ z, data = t")
    with pytest.raises(nbreg.NbregError, match=r"row 21\b"):
        session.line("y ~ x, data = t, weights = abs(z), subset = -1")
    assert session.line("y ~ z, data = t, subset = -21").nobs == 109
    with pytest.raises(nbreg.NbregError, match=r"row 30\b"):
        nbreg.lm("y ~ z", session["t"])


def test_family_and_errors_reach_every_model(session):
    fit = session.line('married ~ educ, data = wage1, family = "probit"')
    session.cell("m <- married ~ educ", "data = wage1, family = binomial('probit')")
    expected = nbreg.glm("married ~ educ", nbreg.dataset("wage1"), "probit").coef
    np.testing.assert_allclose([fit.coef, session["m"].coef], [expected, expected])


def test_the_experiment_magic_passes_on_its_first_line(session):
    script = (
        "n <- slider(50, 10, 90); x <- rnorm(n); y <- x + rnorm(n); m <- lm(y ~ x); truth(x = 1)"
    )
    trial, _ = run(session, f"%%experiment reps = 40, n = 20\n{script}")
    assert (trial.reps, trial.n) == (40, 20)
    assert "m" not in session.names


def said(session, body, error):
    with capture_output() as captured, pytest.raises(error) as caught:
        session.shell.run_cell_magic("lm", "", body)
    return "".join(output.data["text/plain"] for output in captured.outputs), caught.value


def test_a_script_leaves_pythons_modules_alone(session):
    session.names["np"] = np
    (shown,) = session.cell("np <- 20 * 0.5")
    assert "Only scripts see yours" in shown["text/plain"]
    assert session["np"] is np
    assert session.value("np + 1") == 11
    session.names["np"] = 3
    assert session.value("np + 1") == 4


def test_a_cell_that_fails_says_what_it_did_not_assign(session):
    text, _ = said(session, "a1 <- lm(wage ~ educ, wage1)\nsummry(a1)", nbreg.NbregError)
    assert "has not assigned `a1`" in text


def test_the_stop_button_gives_one_line(session, monkeypatch):
    def interrupted(items, total):
        raise KeyboardInterrupt

    session.cell("1")
    magics = session.shell.magics_manager.registry["RegressionMagics"]
    monkeypatch.setattr(magics.session, "show_progress", interrupted)
    text, stop = said(session, "a <- 1; for (i in 1:9) a <- i", KeyboardInterrupt)
    assert "has not assigned `a`" in text
    assert stop._render_traceback_() == ["The script was stopped."]


def test_a_file_given_as_data_gets_the_line_that_reads_it(session):
    with pytest.raises(nbreg.NbregError, match=r'read.csv\("my data.csv"\)'):
        session.line('wage ~ educ, data = "my data.csv"')


def test_completion_knows_the_files_in_the_scripts_folder(session, tmp_path):
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/my wages.csv").touch()
    session.cell(f"setwd('{tmp_path.as_posix()}')")
    assert offered(session, '%%lm\nd <- read.csv("') == ["raw/"]
    assert offered(session, "%%lm\nread_csv(file = 'raw/my wa") == ["wages.csv"]
    assert offered(session, '%%lm\nread.csv("none/') == []
    assert offered(session, '%%lm\nread.csv("x", sep = "r') == []


@pytest.mark.parametrize("removal", ["rm(mine)", "rm(list = ls())"])
def test_a_removed_variable_is_not_suggested(session, removal):
    session.cell("mine <- 1")
    with pytest.raises(nbreg.NbregError, match="Run the cell that makes it"):
        session.cell(f"{removal}\nmine")
