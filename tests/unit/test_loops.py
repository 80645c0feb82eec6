"""What a simulation's loop is spared changes none of its results."""

import pickle
from fractions import Fraction
from functools import cache
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nbreg
from nbreg.errors import NbregError
from nbreg.estimate import descriptive
from nbreg.model.spec import Spec
from nbreg.r.session import ScriptSession
from nbreg.r.stats.random.stream import Stream
from nbreg.runtime import operators

DATA = """
set.seed(3); n <- 12
d <- data.frame(x = rnorm(n), k = rpois(n, 3), z = runif(n), row.names = letters[1:n])
d$y <- d$x + rnorm(n); e <- d[n:1, ]; m <- lm(y ~ x, d)
M <- matrix(rnorm(6), 2); N <- M; rownames(N) <- c("a", "b")
B <- N; colnames(B) <- c("p", "q", "r")
"""


@cache
def with_data():
    session = ScriptSession()
    session.run(DATA)
    return session


def outcome(code):
    """Its notes and all that can be seen of `v`, or else its error."""
    session = with_data()
    try:
        notes = repr(session.run(f"set.seed(1); v <- {code}"))
    except NbregError as error:
        return error.message
    v = session["v"]
    labels = [None if each is None else list(each) for each in (v.names, v.columns, v.index)]
    rows = v.origin and (list(v.origin.labels), v.origin.is_keyed)
    return notes, v.kind, v.values.dtype, v.shape, v.values.tobytes(), labels, rows


OPERANDS = st.sampled_from([
    *("2", "(-0.5)", "0", "Inf", "3L", "TRUE", "NaN"),
    *("coef(m)[2]", "coef(m)", "c(1, NA)", "c(0, -Inf)"),
    *("d$x", "d$k", "e$x", "resid(m)", "(d$x > 0)", "(1:n)", "(1:n/4)", "c(a = 2L)"),
])  # fmt: skip


@settings(max_examples=400, derandomize=True, deadline=None)
@given(OPERANDS, st.sampled_from(sorted(operators.BINARY)), OPERANDS)
def test_quick_arithmetic_keeps_the_rules_of_names_rows_and_types(left, operator, right):
    code = f"{left} {operator} {right}"
    with mock.patch.object(operators, "of_doubles", return_value=None):
        general = outcome(code)
    assert outcome(code) == general


PLACES = st.sampled_from(["1", "2L", "2.9", "3", "7", "0", "0.5", "-1", "NA", "TRUE", "Inf", '"b"'])


@settings(max_examples=250, derandomize=True, deadline=None)
@given(
    st.sampled_from(
        ["M", "N", "B", "(M > 0)", "coef(m)", "resid(m)", "d$k", "(1:3)", "confint(m)"]
    ),
    st.lists(PLACES, min_size=1, max_size=2).map(", ".join),
)
def test_scalar_subscripts_pick_what_the_function_picks(owner, places):
    general = outcome(f"`[`({owner}, {places})")
    assert outcome(f"identity({owner})[{places}]") == general
    assert outcome(f"{{w <- {owner}; w[{places}]}}") == general


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.sampled_from(["numeric(3)", "logical(3)", "integer(3)", "rep(NA, 3)", "coef(m)", "M"]),
    st.sampled_from(["2", "2.5", "4", "9", "-1", "1, 2"]),
    st.sampled_from(["0.5", "2L", "TRUE", "NA", "coef(m)[2]", "coef(m)[2] > 0", "1:3 > 1"]),
)
def test_filling_in_place_gives_what_the_function_gives(start, place, value):
    start = f"w <- {start}; w[1] <- w[1]"
    general = outcome(f"{{{start}; `[<-`(w, {place}, value = {value})}}")
    assert outcome(f"{{{start}; w[{place}] <- {value}; w}}") == general


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.sampled_from(["2", "5", "9", "c(1, 1, 7)", "-1", "c(1, NA)", "w > 2", "0", '"a"']),
    st.sampled_from(["7L", "7:9", "7:8", "integer(0)"]),
)
def test_doubles_are_replaced_as_integers_are(place, value):
    doubles = outcome(f"{{w <- 1:4 + 0; w[{place}] <- {value} + 0; w}}")
    assert doubles == outcome(f"{{w <- 1:4; w[{place}] <- {value}; w + 0}}")


VARIABLES = st.sampled_from([
    *("rnorm(n)", "rnorm(n, 1e9)", "rpois(n, 4)", "rnorm(n) > 0", "rep(2, n)", "d$z", "resid(m)"),
    *("c(NA, rnorm(n - 1))", "c(Inf, rnorm(n - 1))", "rnorm(n) * 1e200", "rnorm(n - 1)", "3"),
    *("gl(2, n/2)", "matrix(rnorm(2 * n), n)", "ts(rnorm(n))", "c(2:n, sum(2:n))"),
])  # fmt: skip


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    VARIABLES,
    VARIABLES,
    st.sampled_from(["u ~ w", "u ~ w + s", "u ~ 0 + w", "u ~ 1", "u ~ w + x", "y ~ x + k"]),
    st.sampled_from(["lm({})", "lm({}, d)", "lm({}, data.frame(u, w))", "with(d, lm({}))"]),
)
def test_a_formula_of_bare_terms_fits_as_any_other(u, w, formula, call):
    code = f"""{{
        u <- {u}; w <- {w}; s <- 1:n; f <- {call.format(formula)}
        c(coef(f), sqrt(diag(vcov(f))), resid(f), predict(f))
    }}"""
    with mock.patch.object(Spec, "bare_terms", property(lambda spec: ())):
        general = outcome(code)
    assert outcome(code) == general


@settings(derandomize=True)
@given(st.lists(st.floats(-1e6, 1e6).map(lambda x: round(x, 9)), min_size=1, max_size=128))
def test_the_mean_and_median_of_a_few_values(values):
    exact = float(sum(map(Fraction, values)) / len(values))
    assert descriptive.mean(np.array(values)) == pytest.approx(exact, rel=3e-16, abs=1e-24)
    assert descriptive.median(np.array(values)) == np.median(values)


@settings(derandomize=True)
@given(st.integers(0, 4000), st.integers(1, 4000))
def test_a_share_is_its_fraction_to_the_last_digit(hits, misses):
    flags = np.repeat([1.0, 0.0], [hits, misses])
    found = [
        descriptive.mean(flags),
        *descriptive.mean(np.column_stack([flags, flags])),
        descriptive.mean(np.append(flags, np.nan), skip_missing=True),
        *descriptive.group_means(flags, np.zeros(len(flags), dtype=int)),
    ]
    assert set(map(float, found)) == {hits / (hits + misses)}


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 128), st.integers(0, 900)), min_size=30, max_size=60))
def test_normals_made_ahead_are_those_made_at_once(steps):
    ahead, at_once = Stream(7), Stream(7)
    for count, skipped in steps:
        expected = at_once.copy().normals(200)[:count]  # too many for a window
        assert ahead.normals(count).tolist() == expected.tolist()
        at_once.uniforms(2 * count)
        assert ahead.uniforms(skipped).tolist() == at_once.uniforms(skipped).tolist()
        ahead = ahead.copy()


@pytest.mark.filterwarnings("error")
def test_values_too_large_to_square_are_refused_without_a_warning():
    with pytest.raises(NbregError, match="too large or too small"):
        nbreg.lm("y ~ x", {"x": [1e200, 0, -1e200, 1], "y": [1, 2, 4, 3]})


def test_a_test_that_is_never_read_still_refuses_at_its_call():
    with pytest.raises(NbregError, match="must be between 0 and 1"):
        ScriptSession().run("a <- t.test(1:5, conf.level = 95)")


def test_a_fit_that_holds_unread_results_can_be_stored():
    fit = ScriptSession().value(f"""{DATA}
        a <- t.test(d$x); b <- confint(m); f <- function(v) v * a$conf.int[2] + b[1]
        lm(y ~ f(x), d)
    """)
    assert pickle.loads(pickle.dumps(fit)).coef.equals(fit.coef)
