"""From a formula and a fresh frame to a coefficient table with standard errors and p-values."""

import numpy as np
import pandas as pd
import pyfixest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from timing import has_r, in_r, milliseconds, print_comparison, print_row

import nbreg


def simulated(rows, columns, groups=0):
    random = np.random.default_rng(rows + columns)
    data = pd.DataFrame({f"x{at}": random.normal(size=rows) for at in range(columns)})
    data["y"] = data.sum(axis=1) + random.normal(size=rows)
    return data.assign(g=random.integers(0, groups, rows)) if groups else data


def summed(columns):
    return " + ".join(f"x{at}" for at in range(columns))


def statsmodels_table(result):
    return result.params, result.bse, result.tvalues, result.pvalues


def compare_fits(work, target, formula, data, vcov="iid"):
    in_python = formula.replace("log(", "np.log(").replace("factor(", "C(")
    ours = milliseconds(lambda d: nbreg.lm(formula, d, vcov=vcov).tidy(), data.copy)
    peers = {
        "pyfixest": milliseconds(
            lambda d: pyfixest.feols(in_python, d, vcov=vcov, context={"np": np}).tidy(), data.copy
        )
    }
    if "|" not in formula:
        kind = "nonrobust" if vcov == "iid" else vcov
        peers["statsmodels"] = milliseconds(
            lambda d: statsmodels_table(smf.ols(in_python, d).fit(cov_type=kind)), data.copy
        )
    if has_r():
        peers["fixest"] = in_r(f"coeftable(feols({formula}, d, vcov = '{vcov}'))", data)
        if "|" not in formula and vcov == "iid":
            peers["R lm"] = in_r(f"coef(summary(lm({formula}, d)))", data)
    print_comparison(work, ours, peers, target)


def replications_by_statsmodels(_):
    x, random = np.tile(np.arange(1.0, 101), 2), np.random.default_rng(0)
    design = sm.add_constant(x)
    for _ in range(2000):
        y = 3 + x + x * random.normal(size=200)
        ols = sm.OLS(y, design).fit()
        weights = np.exp(-sm.OLS(np.log(ols.resid**2), design).fit().fittedvalues)
        yield ols.bse, ols.HC3_se, sm.WLS(y, design, weights).fit().bse


def main():
    if not has_r():
        print(
            "R with fixest was not found, so it is left out. Put Rscript on the PATH, or set NBREG_RSCRIPT.\n"
        )
    print_row("Work", "nbreg, ms", "Fastest peer", "Ratio", "Target", "Others", header=True)
    wage1, gapminder = nbreg.dataset("wage1"), nbreg.dataset("gapminder")
    wage1.attrs = gapminder.attrs = {}  # pandas would copy the labels at each of the peers' steps
    compare_fits(
        "wage1, 3 regressors", "1× R, 10× statsmodels", "wage ~ educ + exper + tenure", wage1
    )
    compare_fits(
        "gapminder, 145 columns", "3×", "lifeExp ~ year + country + log(pop) + gdpPercap", gapminder
    )
    compare_fits("1,000,000 × 10", "4×", f"y ~ {summed(10)}", simulated(1_000_000, 10))
    compare_fits("the same, HC1", "3×", f"y ~ {summed(10)}", simulated(1_000_000, 10), "HC1")
    compare_fits(
        "200,000 × 5 and 500 dummies",
        "20×",
        f"y ~ {summed(5)} + factor(g)",
        simulated(200_000, 5, 500),
    )
    compare_fits("the same, absorbed", "2×", f"y ~ {summed(5)} | g", simulated(200_000, 5, 500))
    simulator = nbreg.simulate()
    ours = milliseconds(lambda _: setattr(simulator, "seed", simulator.seed + 1))
    peer = milliseconds(lambda _: list(replications_by_statsmodels(_)))
    print_comparison(
        "2,000 replications, with new draws and the view", ours, {"statsmodels loop": peer}, "40×"
    )
