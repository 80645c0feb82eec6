"""Terms, names and functions."""

import random

import pytest
from answers import R, d, same

import nbreg

VARIABLES = [
    "x",
    "z",
    "u",
    "g",
    "h",
    "flag",
    "log(z)",
    "I(x^2)",
    "poly(u, 2)",
    "factor(count > 2)",
    "ordered(k)",
]


def random_formula(seed):
    pick = random.Random(seed)

    def side(depth):
        if not depth or pick.random() < 0.25:
            return pick.choice(pool)
        operator = pick.choice(["+", "+", "+", "*", ":", ":", "/", "-", "%in%", "^"])
        if operator == "^":
            return f"({side(depth - 1)} + {pick.choice(pool)})^2"
        text = f"{side(depth - 1)} {operator} {side(depth - 1)}"
        return f"({text})" if pick.random() < 0.5 else text

    pool = pick.sample(VARIABLES, 4)
    start = pick.choice(["", "", "", "0 + "])
    return f"y ~ {start}{side(3)}{pick.choice(['', '', '', '', ' - 1', ' + 1'])}"


@pytest.mark.parametrize("formula", [random_formula(seed) for seed in range(400)])
def test_random_formula(formula):
    same(nbreg.lm(formula, d).coef, R(f"coef(lm({formula}, d))"), rtol=1e-6)


TERMS = [
    "I(x^2) + I(-x^2 + u) + I(2^-u) + I(x**3)",
    "I(count %% 2) + I(count %/% 2) + I(-x %% 3)",
    "I(x/z * u) + I(1e-3 * x)",
    "I(g %in% c('north', 'East'))",
    "I(count %in% 2:4)",
    "I(x > 5 & !flag | u < -1)",
    "I(xm > 0 | flag)",
    "I(xm > 0 & flag)",
    "I(g == 'north') + I(h != 'no')",
    "I(flag == T) + I(pi * x) + I(u < Inf & F | x >= 4)",
    "ifelse(u > 1, NA, x)",
    "x + offset(2 * z)",
    "log(z) + log2(z + 1) + log10(z + 2) + log1p(z^2) + log(z + 5, base = 3)",
    "log(u)",
    "exp(u) + sqrt(z) + abs(u)",
    "round(x) + round(z, 1) + round(u, digits = 1)",
    "floor(x) + ceiling(z)",
    "sin(x) + cos(x)",
    "pmin(x, 5) + pmax(u, 0, z - 1)",
    "pmax(xm, 0, na.rm = TRUE)",
    "ifelse(flag, x, -z)",
    "ifelse(x > 5, 'high', 'low')",
    "is.na(xm) + is.na(gm)",
    "as.numeric(flag) + as.numeric(factor(k))",
    "I(x - mean(x)) + I(z/sd(z)) + I(u/var(u))",
    "I(x > median(x)) + I((z - min(z))/max(z)) + I(u/sum(z))",
    "I(xm - mean(xm, na.rm = TRUE))",
    "factor(count)",
    "as.factor(year)",
    "factor(k, levels = c('c', 'a', 'b'))",
    "factor(h, labels = c('N', 'Y'))",
    "ordered(k)",
    "ordered(year)",
    "factor(k, ordered = TRUE) * x",
    "relevel(factor(g), ref = 'south')",
    "relevel(factor(k), 3)",
    "interaction(g, h)",
    "interaction(h, k, sep = '_', drop = TRUE)",
    "cut(x, 3)",
    "cut(z, c(0, 1, 2, Inf))",
    "cut(count, breaks = c(0, 2, 4, 20), include.lowest = TRUE)",
    "cut(u, c(-Inf, 0, 1, Inf), right = FALSE)",
    "cut(x, 2, labels = c('lo', 'hi'))",
    "cut(x * 1000, 3)",
    "cut(x, 3, labels = FALSE)",
    "scale(x) + scale(z, scale = FALSE)",
    "scale(x, center = FALSE) + scale(u, center = 1, scale = 2)",
    "poly(x, 3)",
    "poly(x, degree = 2, raw = TRUE)",
    "poly(x, z, degree = 2)",
    "poly(x, 1)",
    "ns(x, df = 4)",
    "ns(x, 2)",
    "ns(z, knots = c(1, 2))",
    "ns(x, df = 1)",
    "ns(x, df = 3, Boundary.knots = c(3, 7))",
    "0 + ns(x, df = 4, intercept = TRUE)",
    "bs(x, df = 6)",
    "bs(x)",
    "bs(z, knots = 1, degree = 1)",
    "bs(pmax(u, 0), df = 5, degree = 2)",
    "splines::ns(x, 3) * h",
    "`my var` + a.b + größe + class + C + I + I(C * I)",
    "x + x^2",
    "xm + gm",
    "1",
    "0 + g:h",
    "x:g + g - 1",
]


@pytest.mark.parametrize("terms", TERMS)
def test_function(terms):
    same(nbreg.lm(f"y ~ {terms}", d).coef, R(f"coef(lm(y ~ {terms}, d))"))


@pytest.mark.parametrize("formula", ["y ~ .", "log(y) ~ . - z", "y ~ .^2", "y ~ x * ."])
def test_dot(formula):
    same(
        nbreg.lm(formula, d[["x", "y", "z", "g"]]).coef,
        R(f"coef(lm({formula}, d[c('x', 'y', 'z', 'g')]))"),
    )


def test_spellings_from_statsmodels_and_dplyr():
    fit = nbreg.lm("y ~ np.log(z) + C(count) + row_number()", d)
    same(fit.coef, R("coef(lm(y ~ log(z) + factor(count) + seq_along(y), d))"), names=False)


@pytest.mark.parametrize(
    "terms", ["poly(x, 3)", "ns(x, 3)", "bs(x, df = 5)", "scale(x) * g", "x + offset(z)"]
)
def test_prediction_inside_and_beyond_the_data(terms):
    new = {"x": [-3, 4.5, 14], "z": [1, 2, 3], "g": ["south", "East", "south"]}
    in_r = "data.frame(x = c(-3, 4.5, 14), z = 1:3, g = c('south', 'East', 'south'))"
    for interval in ("confidence", "prediction"):
        expected = R(f"predict(lm(y ~ {terms}, d), {in_r}, interval = '{interval}', level = 0.9)")
        same(nbreg.lm(f"y ~ {terms}", d).predict(new, interval, 0.9), expected)


@pytest.mark.parametrize(
    "change",
    [". ~ . + z", "log(.) ~ . - u", "~ . * h", ". ~ . - x:u + 1", "z ~ .", ". ~ (. + z)^2"],
)
def test_update(change):
    fit = nbreg.lm("y ~ x * u + offset(w) - 1", d).update(change)
    same(fit.coef, R(f"coef(update(lm(y ~ x * u + offset(w) - 1, d), {change}))"))


def test_text_sorts_as_in_an_english_locale():
    words = [
        "b",
        "Ab",
        "a b",
        "a_b",
        "Zoo",
        "étang",
        "ez",
        "B2",
        "b10",
        "Côte",
        "Congo, Rep.",
        "Congo, Dem.",
    ]
    fit = nbreg.lm("y ~ 0 + s", d.assign(s=words * 10))
    same(fit.coef, R(f"d$s <- c({str(words)[1:-1]}); coef(lm(y ~ 0 + s, d))"))
