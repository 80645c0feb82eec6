"""Every other feature, beside the Python peers that have it."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pyfixest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from fits import statsmodels_table
from matplotlib.figure import Figure
from samples import awkward, simulated, summed
from statsmodels.iolib.summary2 import summary_col
from statsmodels.stats import diagnostic, outliers_influence, stattools
from statsmodels.tsa.stattools import adfuller
from timing import milliseconds, print_comparison, print_row

import nbreg
from nbreg.estimate.smoothers import loess

FORMULA = f"y ~ {summed(6)}"


def by_fgls(data):
    ols = smf.ols(FORMULA, data).fit()
    weights = np.exp(-sm.OLS(np.log(ols.resid**2), ols.model.exog).fit().fittedvalues)
    return statsmodels_table(sm.WLS(ols.model.endog, ols.model.exog, weights).fit())


def fit_rows(data):
    def table(formula, **options):
        return lambda _: nbreg.lm(formula, data, **options).tidy()

    def peers(formula, weights=None, vcov="iid", **robust):
        found = {
            "pyfixest": lambda _: pyfixest.feols(formula, data, weights=weights, vcov=vcov).tidy()
        }
        if "|" not in formula:
            model = (
                (lambda: smf.wls(formula, data, weights=data[weights]))
                if weights
                else (lambda: smf.ols(formula, data))
            )
            found["statsmodels"] = lambda _: statsmodels_table(model().fit(**robust))
        return found

    yield "correlated, badly scaled", table(FORMULA), peers(FORMULA)
    for work, formula in [
        ("missing values", f"{FORMULA} + gappy"),
        ("a text factor", f"{FORMULA} + text"),
    ]:
        yield work, table(formula), peers(formula)
    yield "weights", table(FORMULA, weights="w"), peers(FORMULA, "w")
    yield "FGLS", table(FORMULA, weights="fgls()"), {"statsmodels": lambda _: by_fgls(data)}
    clustered = peers(
        FORMULA, vcov={"CRV1": "firm"}, cov_type="cluster", cov_kwds={"groups": data.firm}
    )
    yield "clusters", table(FORMULA, vcov="~firm"), clustered
    yield "HC3", table(FORMULA, vcov="HC3"), peers(FORMULA, vcov="HC3", cov_type="HC3")
    newey_west = peers(FORMULA, cov_type="HAC", cov_kwds={"maxlags": 4})["statsmodels"]
    yield "Newey-West", table(FORMULA, vcov="NW(4)"), {"statsmodels": newey_west}
    for work, formula in [
        ("two-way effects", f"{FORMULA} | firm + year"),
        ("2SLS", f"y ~ {summed(5)} | x5 ~ z"),
    ]:
        yield work, table(formula), peers(formula)


def axes():
    return Figure(figsize=(6.6, 4.5), layout="constrained").add_subplot()


def saved(figure):
    figure.savefig(io.BytesIO())
    plt.close(figure)


def influence(result):
    found = result.get_influence()
    return found.hat_matrix_diag, found.resid_studentized_internal, found.cooks_distance[0]


def after_fit_rows(data):
    """Each gets a fit that nothing has been asked of yet."""
    new, columns, grid = data.sample(frac=1, random_state=0), range(1, 7), np.linspace(-2, 2, 80)
    yield "predict", lambda f: f.predict(new), lambda r: r.predict(new)
    yield (
        "prediction intervals",
        lambda f: f.predict(new, "prediction"),
        lambda r: r.get_prediction(new).conf_int(obs=True),
    )
    yield "augment", lambda f: f.augment(), influence
    yield (
        "hypothesis",
        lambda f: nbreg.hypothesis(f, ["x1 = x2", "x5 = 1"]),
        lambda r: r.f_test("x1 = x2, x5 = 1"),
    )
    yield "anova", nbreg.anova, sm.stats.anova_lm
    yield (
        "Breusch-Pagan",
        nbreg.breusch_pagan,
        lambda r: diagnostic.het_breuschpagan(r.resid, r.model.exog),
    )
    yield "White", nbreg.white, lambda r: diagnostic.het_white(r.resid, r.model.exog)
    yield "RESET", nbreg.reset, lambda r: diagnostic.linear_reset(r, 3, use_f=True)
    yield (
        "Breusch-Godfrey",
        lambda f: nbreg.breusch_godfrey(f, 2),
        lambda r: diagnostic.acorr_breusch_godfrey(r, 2),
    )
    yield (
        "Durbin-Watson (the peer gives no p)",
        nbreg.durbin_watson,
        lambda r: stattools.durbin_watson(r.resid),
    )
    yield (
        "Chow",
        lambda f: nbreg.chow(f, "half"),
        lambda r: smf.ols(f"y ~ ({summed(6)}) * half", data).fit().compare_f_test(r),
    )
    yield (
        "VIF",
        nbreg.vif,
        lambda r: [
            outliers_influence.variance_inflation_factor(r.model.exog, at) for at in columns
        ],
    )
    glm = smf.glm(FORMULA, data).fit()  # statsmodels has marginal effects for GLM, not for OLS
    yield "margins", nbreg.margins, lambda r: glm.get_margeff().margeff_se
    x, y = data.x5.to_numpy(), data.y.to_numpy()
    yield (
        "loess (the peer's is linear)",
        lambda f: loess(x, y, grid),
        lambda r: sm.nonparametric.lowess(y, x, 0.75, it=0, xvals=grid),
    )
    yield (
        "plot, to PNG",
        lambda f: saved(nbreg.plot(f, x="x5")),
        lambda r: saved(sm.graphics.plot_fit(r, "x5", ax=axes(), vlines=False)),
    )
    yield (
        "Q-Q plot, to PNG",
        lambda f: saved(nbreg.plot(f, "qq")),
        lambda r: saved(sm.qqplot(r.resid, line="q", ax=axes())),
    )
    yield (
        "autocorrelations, to PNG",
        lambda f: saved(nbreg.plot(f, "acf")),
        lambda r: saved(sm.graphics.tsa.plot_acf(r.resid, axes(), fft=True)),
    )
    yield (
        "compare",
        lambda f: nbreg.compare(f, f).to_html(),
        lambda r: summary_col([r, r], stars=True).as_html(),
    )
    yield "HTML display", lambda f: f._repr_html_(), lambda r: r.summary().as_html()


def by_refitting(model):
    leading = (model.exog[:, :width] for width in range(1, model.exog.shape[1]))
    return [sm.Logit(model.endog, x).fit(disp=False).llf for x in leading]


def logit_rows(data):
    """What follows a logit."""
    new = data.sample(frac=1, random_state=0)
    yield "logit: margins", nbreg.margins, lambda r: r.get_margeff().margeff_se
    yield (
        "logit: predictions with intervals",
        lambda f: f.predict(new, "confidence"),
        lambda r: r.get_prediction(new).conf_int(),
    )
    yield "logit: augment", lambda f: f.augment(), lambda r: r.get_influence().cooks_distance
    yield "logit: anova", nbreg.anova, lambda r: by_refitting(r.model)
    yield "logit: display", lambda f: f._repr_html_(), lambda r: r.summary().as_html()


def data_rows(data):
    yield (
        "Dickey-Fuller",
        lambda _: nbreg.adf(data.y, lags=4),
        {"statsmodels": lambda _: adfuller(data.y, 4, autolag=None)},
    )
    numbers = data.select_dtypes("number")
    yield "describe", lambda _: nbreg.describe(numbers), {"pandas": lambda _: numbers.describe()}
    yield (
        "describe, by group",
        lambda _: nbreg.describe(numbers, by="half"),
        {"pandas": lambda _: (numbers.describe(), numbers.groupby("half").describe())},
    )
    absorbed = f"{FORMULA} | firm + year"
    yield (
        "two-way effects and their levels",
        lambda _: nbreg.fixef(nbreg.lm(absorbed, data)),
        {"pyfixest": lambda _: pyfixest.feols(absorbed, data).fixef()},
    )


def measured(data):
    for work, ours, peers in [*fit_rows(data), *data_rows(data)]:
        yield work, milliseconds(ours), {name: milliseconds(peer) for name, peer in peers.items()}
    model = smf.ols(FORMULA, data)
    for work, ours, peer in after_fit_rows(data):
        yield (
            work,
            milliseconds(ours, lambda: nbreg.lm(FORMULA, data)),
            {"statsmodels": milliseconds(peer, model.fit)},
        )
    binary = "yes ~ x5 + z + w + year"
    logit = smf.glm(binary, data, family=sm.families.Binomial())
    for work, ours, peer in logit_rows(data):
        ours = milliseconds(ours, lambda: nbreg.glm(binary, data, "logit"))
        yield work, ours, {"statsmodels": milliseconds(peer, logit.fit)}


def main():
    print_row(
        "Work", "nbreg, ms", "Fastest peer", "Ratio", "Ratio on 500 rows", "Others", header=True
    )
    small = {work: min(peers.values()) / ours for work, ours, peers in measured(awkward(500))}
    for work, ours, peers in measured(awkward(200_000)):
        print_comparison(work, ours, peers, f"{small[work]:.1f}×")
    wide = simulated(20_000, 400)
    formula = f"y ~ {summed(400)}"
    peers = {
        "statsmodels, no formula": milliseconds(
            lambda _: statsmodels_table(sm.OLS(wide.y, sm.add_constant(wide.iloc[:, :-1])).fit())
        )
    }
    print_comparison(
        "20,000 × 400", milliseconds(lambda _: nbreg.lm(formula, wide).tidy()), peers, ""
    )
