"""The code that the explorer offers, run by R and by Python on random states of its controls."""

import random
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from answers import R, d, numbers

import nbreg
from nbreg.present.code import python_code
from nbreg.present.r_code import r_code

NUMERIC = ["x", "z", "xm", "`my var`"]
FORMS = ["{0}", "{0}", "{0} + I({0}^2)", "ns({0}, df = 3)", "scale({0})", "np.abs({0})"]
OTHERS = [
    *("g", "h", "flag", "gm", "factor(region)", 'relevel(factor(g), ref = "south")', "u:h"),
    *("(u + q + h)^2", "poly(u, 2)", "offset(u)", "offset(q/2)", "C(count > 2)", "cut(u, 3)"),
    *("lag(q)", "diff(u, by = firm)", "I(u - mean(u))", "q * g"),
]
RESPONSES = [
    *(("flag", "logit"), ("h", "probit"), ("I(y > 18)", "quasibinomial")),
    *(("count", "poisson"), ("count", "quasipoisson"), ("cbind(count, 9 - count)", "logit")),
]
CONTROLS = {
    "weights": [
        *(None, None, None, "w", "w0", "1/z^2", "ifelse(count > 0, 1/count, 0)", 'fgls("log")'),
        *('fgls("abs")', "group_variance(gm)", "group_variance(cut(x, 4))"),
    ],
    "subset": [
        *(None, None, None, "flag | x > 5", "xm > -2", "1:90", "-(1:9)", 'g != "East"'),
        "!(row_number() %in% c(2, 5, 77))",
    ],
    "vcov": [
        *("iid", "iid", "HC0", "HC1", "HC2", "HC3", "NW(2)"),
        *("~firm", "~gm", "~firm + year", "~region^h"),
    ],
}


# Estimates, standard errors, p-values and N. The dummies of absorbed effects are left out.
REPORTED = """reported <<- function(shown, fit) {
  s <- if (is.matrix(shown)) shown else
    if (inherits(shown, "fixest")) coeftable(shown) else coef(shown)
  n <- if (inherits(fit, c("prais", "orcutt"))) length(resid(fit)) else nobs(fit)
  list(signif(s[!grepl("^inter", rownames(s)), -3, drop = FALSE], 6), n)
}; 0"""


def random_fit(seed):
    """States that nbreg refuses, such as HC3 beside instruments, are drawn again."""
    draw = random.Random(seed)
    while True:
        terms = [draw.choice(FORMS).format(name) for name in draw.sample(NUMERIC, 2)]
        terms = terms[: draw.randint(1, 2)] + draw.sample(OTHERS, draw.randint(0, 2))
        formula = f"{draw.choice(['y', 'log(y)'])} ~ {' + '.join(terms)}"
        formula += draw.choice(["", "", "", " | firm", " | year + k", " | k^year"])
        formula += draw.choice(["", "", "", " | p ~ z1 + z2"])
        options = {name: draw.choice(choices) for name, choices in CONTROLS.items()}
        try:
            return nbreg.lm(formula, d, **options)
        except nbreg.NbregError:
            continue


def random_second_course_fit(seed):
    """Generalised linear models, random effects and AR(1) errors, where R has the covariance."""
    draw = random.Random(seed)
    while True:
        terms = [draw.choice(FORMS).format(draw.choice(NUMERIC)), draw.choice(OTHERS)]
        options = {name: draw.choice(choices) for name, choices in CONTROLS.items()}
        response, fitter = "y", nbreg.lm
        if seed % 3 == 0:
            options["errors"] = draw.choice(["random(firm)", "random(k^year)"])
            options["vcov"] = draw.choice(["iid", "HC1", f"~{options['errors'][7:-1]}"])
            options["weights"] = None
        elif seed % 6 == 1:
            options |= {"errors": draw.choice(["ar1()", 'ar1("cochrane-orcutt")'])}
            options |= {"vcov": "iid", "weights": None}
        else:
            fitter = nbreg.glm
            response, options["family"] = draw.choice(RESPONSES)
            if response in re.findall(r"\w+", terms[1]):
                continue
        try:
            return fitter(f"{response} ~ {' + '.join(terms)}", d, **options)
        except nbreg.NbregError:
            continue


def plain(name):
    """A coefficient's name, apart from how R and fixest must spell it."""
    for ours, theirs in [("np.", ""), ("C(", "factor("), ("I(I(", "I("), ("fit_", "")]:
        name = name.replace(ours, theirs)
    return frozenset(re.sub(r"[\W_]", "", part) for part in name.split(":"))


def assert_r_gives(fit):
    """R has the data already, so the lines that load them do nothing."""
    first, *lines = r_code(fit.model).splitlines()
    assert first == '# First save the data as "d.csv".'
    lines = [line for line in lines if "read.csv" not in line]
    R(REPORTED)
    answer = R("reported({" + "\n".join(lines) + "}, fit)")
    table = dict(
        zip(map(plain, answer[0]["names"]), numbers(answer[0]).reshape(-1, 3), strict=True)
    )
    ours = fit.tidy().dropna(subset="estimate")[["estimate", "se", "p"]]
    if fit.model.spec.formula.effects:  # for leverages, R fits them as dummies
        table.pop(plain("(Intercept)"), None)
    assert set(map(plain, ours.index)) == set(table)
    for name, row in ours.iterrows():
        np.testing.assert_allclose(row, table[plain(name)], rtol=1e-4, atol=1e-9, err_msg=name)
    assert fit.nobs == numbers(answer[1])[0]


@pytest.mark.parametrize("seed", range(330))
def test_the_code_gives_the_numbers_on_screen(seed):
    fit = random_fit(seed) if seed < 240 else random_second_course_fit(seed)
    assert_r_gives(fit)
    *setup, call = python_code(fit.model).splitlines()
    names = {"your_data": d}
    exec("\n".join(setup), names)
    pd.testing.assert_frame_equal(eval(call, names).tidy(), fit.tidy())


def test_r_gets_the_order_of_a_categorical():
    levels = ["south", "East", "north"]
    assert_r_gives(nbreg.lm("y ~ g", d.assign(g=pd.Categorical(d.g, levels))))


def test_rows_that_ols_fits_exactly_stay_out_of_the_variance_model():
    assert_r_gives(nbreg.lm("y ~ x + factor(firm)", d, weights="fgls()"))


@pytest.mark.parametrize("name", ["fan_noise", "poisson_noise"])
def test_simulated_sets_are_rebuilt_in_r(session, name):
    fit = session.line(f"y ~ x, data = {name}")
    np.testing.assert_allclose(fit.coef, numbers(R(f"{r_code(fit.model)}\ncoef(fit)")))


def test_code_for_a_bundled_set_runs_by_itself(session):
    fit = session.line("wage ~ educ, data = wage1, subset = female == 1")
    assert r_code(fit.model).startswith('data(wage1, package = "wooldridge")\nfit <- lm(')
    assert python_code(fit.model) == (
        "import nbreg\nnbreg.lm('wage ~ educ', nbreg.dataset('wage1'), subset='female == 1')"
    )


def test_a_changed_frame_is_not_taken_for_the_bundled_one(session, wage1):
    session.names["wage1"] = wage1.assign(educ=wage1.educ + 1)
    model = session.line("wage ~ educ, data = wage1").model
    assert r_code(model).startswith('# First save `wage1` as "wage1.csv".\n')
    assert python_code(model).startswith("# Needs the notebook's frame `wage1`.\n")


def test_constants_are_written_out_and_vectors_asked_for(session):
    session.names.update(knot=12, noise=np.arange(526.0))
    model = session.line("wage ~ pmax(educ - knot, 0) + noise, data = wage1").model
    for code in (r_code(model), python_code(model)):
        assert "`noise`" in code.splitlines()[0]
        assert "pmax(educ - 12, 0)" in code


def test_python_says_when_it_cannot_follow_fixest():
    model = nbreg.lm("y ~ x", d, vcov="~firm + year").model
    model = replace(model, spec=replace(model.spec, package="fixest"))
    assert "only the %lm line gives fixest's" in python_code(model).splitlines()[0]


@pytest.mark.parametrize(
    "model",
    [
        "lwage ~ lag(lwage) + diff(Hours), data = wagepan, subset = year > 1982, vcov = ~nr",
        "lwage ~ union, data = wagepan, errors = ar1()",
        "lifeExp ~ lag(pop, 2), data = gapminder",
        "inf ~ unem, data = phillips, vcov = NW()",
    ],
)
def test_r_follows_what_the_data_declare(session, model):
    fit = session.line(model)
    _, *lines = r_code(fit.model).splitlines()  # the first loads the data from their package
    R(REPORTED)
    table, n = R("reported({" + "\n".join(lines) + "}, fit)")
    np.testing.assert_allclose(
        fit.tidy()[["estimate", "se"]], numbers(table).reshape(-1, 3)[:, :2], 1e-5
    )
    assert fit.nobs == numbers(n)[0]


@pytest.mark.parametrize(
    ("model", "warning"),
    [
        ("wage ~ educ, data = wage1, vcov = bootstrap(50, cluster = ~numdep)", "other draws"),
        ("wage ~ educ | numdep, data = wage1, vcov = bootstrap(50)", "its own standard errors"),
        ("lwage ~ union, data = wagepan, vcov = NW(2)", "as they stand"),
        ("lwage ~ union, data = wagepan, errors = random(nr), vcov = ~year", "its own standard"),
        ("inf ~ unem, data = phillips, errors = ar1(), subset = year != 1970", "closes the gaps"),
        ("inf ~ unem, data = phillips, errors = ar1(), weights = unem", "no weights"),
    ],
)
def test_the_first_line_says_where_r_will_differ(session, model, warning):
    fit = session.line(model)
    first, _, *lines = r_code(fit.model).splitlines()
    assert first.startswith("# ")
    assert warning in first
    assert len(numbers(R("\n".join([*lines, "coef(fit)"])))) == len(fit.coef)
