"""The R lines of `steps` give the fit's numbers, in R and in `%%lm`."""

import numpy as np
import pytest
from answers import R, d, same

import nbreg

gapminder = nbreg.dataset("gapminder")
LINEAR = [
    ("lm(y ~ x + g, d)", {}),
    ("lm(y ~ 0 + xm + z, d, weights = w0)", {"weights": "w0"}),
    ("lm(y ~ x + I(2 * x) + offset(z), d)", {}),
]
GENERALISED = [
    ("glm(y > 20 ~ x + g, binomial('probit'), d)", {"family": "probit"}),
    ("glm(cbind(round(z), 2) ~ x, quasibinomial, d)", {"family": "quasibinomial"}),
    ("glm(round(z) ~ x + offset(log(w)), poisson, d, w0)", {"family": "poisson", "weights": "w0"}),
]
CASES = [
    *(
        (call, options | {"vcov": vcov})
        for call, options in LINEAR
        for vcov in ["iid", "HC1", "HC3", "~firm", "~firm:g", "~firm + year", "NW(2)"]
    ),
    *((call, options | {"vcov": vcov}) for call, options in GENERALISED for vcov in ["iid", "HC2"]),
    ("lm(lifeExp ~ pop, gapminder)", {}),
    ("lm(lifeExp ~ pop + gdpPercap, gapminder)", {"vcov": "HC1"}),
]


@pytest.mark.parametrize(("call", "options"), CASES, ids=str)
def test_the_r_lines(call, options, session):
    formula = call.partition("(")[2].replace(", 2)", ",2)").partition(", ")[0]
    data = gapminder if "gapminder" in call else d
    fit = (nbreg.glm if "family" in options else nbreg.lm)(formula, data, **options)
    kept = fit.coef.notna()
    expected = [*fit.coef[kept], *fit.se[kept], *fit.p[kept]]
    last = "beta, se, p"
    if "family" not in options and not np.isnan(fit.f_test.p):
        expected += [fit.adj_r2, fit.f_test.p]
        last += ", adj_r2, f_p"
    lines = f"{nbreg.steps(fit).r_code}\nunname(c({last}))"
    same(expected, R(f"fit <- {call}\n{lines}"), 1e-6)
    session.names["fit"] = fit
    np.testing.assert_allclose(session.value(lines), expected, rtol=1e-6, atol=1e-12)
