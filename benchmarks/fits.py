"""From a formula and a fresh frame to a coefficient table with standard errors and p-values."""

import re

import numpy as np
import pyfixest
import samples
import statsmodels.api as sm
import statsmodels.formula.api as smf
from linearmodels import RandomEffects
from samples import bundled, simulated, summed
from timing import in_r, milliseconds, print_comparison, print_row, scaled

import nbreg

MROZ = "inlf ~ nwifeinc + educ + exper + expersq + age + kidslt6 + kidsge6"
HOUSES = "price ~ lotsize + sqrft + bdrms"


def statsmodels_table(result):
    return result.params, result.bse, result.tvalues, result.pvalues


def in_python(formula):
    return formula.replace("log(", "np.log(").replace("factor(", "C(").replace("^", "**")


def used(data, formula):
    """R gets only the columns that it needs."""
    return data[[name for name in data if name in re.findall(r"\w+", formula)]]


def least_squares(work, formula, data, vcov="iid", dense=True):
    """Without `dense`, the peers that build every dummy are left out: they take minutes."""
    ours = milliseconds(lambda d: nbreg.lm(formula, d, vcov=vcov).tidy(), data.copy)
    theirs = in_python(formula)
    is_clustered = vcov.startswith("~")
    options = {"vcov": {"CRV1": vcov[1:]} if is_clustered else vcov, "context": {"np": np}}
    r_vcov = vcov if is_clustered else f"'{vcov}'"
    in_fixest = f"fixest::coeftable(fixest::feols({formula}, d, vcov = {r_vcov}))"
    peers = {
        "pyfixest": milliseconds(lambda d: pyfixest.feols(theirs, d, **options).tidy(), data.copy),
        "fixest": in_r(in_fixest, used(data, formula)),
    }
    if dense and "|" not in formula:
        kind = "nonrobust" if vcov == "iid" else vcov
        peers["statsmodels"] = milliseconds(
            lambda d: statsmodels_table(smf.ols(theirs, d).fit(cov_type=kind)), data.copy
        )
        if vcov == "iid":
            peers["R lm"] = in_r(f"coef(summary(lm({formula}, d)))", used(data, formula))
    print_comparison(work, ours, peers)


def generalised(work, formula, data, family):
    ours = milliseconds(lambda d: nbreg.glm(formula, d, family).tidy(), data.copy)
    r_family = "poisson" if family == "poisson" else f"binomial('{family}')"
    model = getattr(smf, family)
    sent = used(data, formula)
    peers = {
        "statsmodels": milliseconds(
            lambda d: statsmodels_table(model(formula, d).fit(disp=False)), data.copy
        ),
        "fixest": in_r(f"fixest::coeftable(fixest::feglm({formula}, d, {r_family}))", sent),
        "R glm": in_r(f"coef(summary(glm({formula}, {r_family}, d)))", sent),
    }
    print_comparison(work, ours, peers)


def bootstrap(work, formula, data, draws):
    ours = milliseconds(
        lambda d: nbreg.lm(formula, d, vcov=f"bootstrap({draws})").tidy(), data.copy
    )
    peer = in_r(f"sandwich::vcovBS(lm({formula}, d), R = {draws})", used(data, formula))
    print_comparison(work, ours, {"sandwich": peer})


def random_effects(work, data):
    formula = f"y ~ {summed(4)}"

    def by_linearmodels(d):
        result = RandomEffects.from_formula(f"{formula} + 1", d.set_index(["id", "t"])).fit()
        return result.params, result.std_errors, result.pvalues

    in_plm = f"coef(summary(plm::plm({formula}, d, index = c('id', 't'), model = 'random')))"
    peers = {"linearmodels": milliseconds(by_linearmodels, data.copy), "plm": in_r(in_plm, data)}
    ours = milliseconds(lambda d: nbreg.lm(formula, d, errors="random(id)").tidy(), data.copy)
    print_comparison(work, ours, peers)


def autoregressive(work, data):
    formula = f"y ~ {summed(4)}"

    def by_statsmodels(d):
        return statsmodels_table(sm.GLSAR.from_formula(formula, d, rho=1).iterative_fit(50))

    in_prais = f"suppressMessages(summary(prais::prais_winsten({formula}, d, index = 't')))"
    peers = {"statsmodels": milliseconds(by_statsmodels, data.copy), "prais": in_r(in_prais, data)}
    ours = milliseconds(lambda d: nbreg.lm(formula, d, errors="ar1()").tidy(), data.copy)
    print_comparison(work, ours, peers)


def main():
    print_row("Work", "nbreg, ms", "Fastest peer", "Ratio", "Others", header=True)
    least_squares("wage1, 3 regressors", "wage ~ educ + exper + tenure", bundled("wage1"))
    least_squares("hprice1, 3 regressors", HOUSES, bundled("hprice1"))
    countries = "lifeExp ~ year + country + log(pop) + gdpPercap"
    least_squares("gapminder, 145 columns", countries, bundled("gapminder"))
    long = simulated(1_000_000, 10)
    least_squares("1,000,000 × 10", f"y ~ {summed(10)}", long)
    least_squares("the same, HC1", f"y ~ {summed(10)}", long, "HC1")
    grouped = simulated(200_000, 5, 500)
    dummies = f"y ~ {summed(5)} + factor(g)"
    least_squares("200,000 × 5 and 500 dummies", dummies, grouped, dense=False)
    least_squares("the same, absorbed", f"y ~ {summed(5)} | g", grouped)
    least_squares(
        "a cubic in the year and 800 dummies, 30,000 rows",
        "y ~ year + I(year^2) + I(year^3) + factor(g)",
        samples.trends(30_000, 800),
        dense=False,
    )
    least_squares(
        "40,000 workers, 4,000 firms and 5 years absorbed, clustered",
        f"y ~ {summed(3)} | worker + firm + year",
        samples.workers(40_000, 5, 4_000),
        vcov="~firm",
    )
    generalised("logit on mroz, 7 regressors", MROZ, bundled("mroz"), "logit")
    outcomes = samples.with_outcomes(simulated(800_000, 8))
    generalised("logit, 800,000 × 8", f"yes ~ {summed(8)}", outcomes, "logit")
    generalised("probit, the same", f"yes ~ {summed(8)}", outcomes, "probit")
    generalised("Poisson, the same", f"count ~ {summed(8)}", outcomes, "poisson")
    bootstrap("2,000 bootstrap draws on hprice1", HOUSES, bundled("hprice1"), scaled(2000))
    bootstrap("200 draws on 50,000 × 5", f"y ~ {summed(5)}", simulated(50_000, 5), 200)
    random_effects("random effects, 100 units × 5", samples.panel(500, 5))
    random_effects("random effects, 20,000 units × 10", samples.panel(200_000, 10))
    autoregressive("AR(1) errors, 100 periods", samples.series(100))
    autoregressive("AR(1) errors, 200,000 periods", samples.series(200_000))
