"""Names, errors and bindings in the magics. Their numbers are held to R's in against_r/."""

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
from nbreg.magics.verbs import VERBS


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
        ({"a": d, "x": d.z, "y": d.u}, "y ~ x", ["data = a", "data = NULL"]),
        ({}, "wage ~ educ", ["data = wage1"]),
        ({"a": d}, "lifeExp ~ pop", ["data = gapminder"]),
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
    assert "Multiple R-squared" in shown[0]["text/plain"]
    assert shown[1]["text/plain"].splitlines()[1].split() == ["OLS", "wls"]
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
        ("for (i in 1:3) print(i)", "Python cell"),
        ("f <- function(x) x", "Python cell"),
        ("set.seed(1)", "line 3"),
        ("stargazer(m)", "compare"),
        ("optim(c(0, 0), ssr)", r"optim\(m"),
        ("optim(par = c(0, 0), fn = f)", r"optim\(m"),
        ("simulate(m)", r"simulate\(power"),
        ("plot(wage1$educ, wage1$wage)", "draws fits"),
        ("NeweyWest(m)", "prewhite"),
        ("vcovHC(m, type = 'HC4')", "HC4"),
        ("vcovCL(m, ~female, cadjust = FALSE)", "`cadjust`"),
        ("coeftest(m, df = Inf)", "`df`"),
        ("bptest(m, studentize = FALSE)", "studentize"),
        ("bptest(update(m, weights = exper))", "breusch_pagan"),
        ("predict(m, se.fit = TRUE)", "`se.fit`"),
        ("resid(m, type = 'pearson')", "`type`"),
        ("resettest(m, type = 'regressor')", "type"),
        ("linearHypothesis(m, 'educ', test = 'Chisq')", "test"),
        ("htmlreg(list(m), file = 'a.html')", "`file`"),
        ("lm(wage ~ educ, wage1, na.action = na.exclude)", "na.action"),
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
    html, text, latex = session.cell(script, "data = wage1")
    assert ">B<" in html["text/html"]
    assert "0.54***" in text["text/plain"]
    assert r"0.54$^{***}$" in latex["text/plain"]


def test_nbregs_own_verbs(session):
    start = "m <- lm(wage ~ educ + exper, wage1); iv <- lm(lwage ~ exper | educ ~ motheduc + fatheduc, mroz)\n"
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
    assert len(session.value("plot(m)").axes) == 4
    assert session.value("plot(m, 2)").axes[0].get_xlabel() == "Normal quantile"
    assert session.value("plot(m, kind = 'fit', x = exper)").axes[0].get_xlabel() == "exper"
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


SLOW = {"simulate", "explore", "by_hand", "plot", "datasets", "optim"}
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


@given(text=expressions(sorted(VERBS.keys() - SLOW), SCRIPT_ATOMS))
@settings(max_examples=1500)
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
