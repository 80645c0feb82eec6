"""Each kind of model, fitted and shown through each interface, beside the fastest Python peer."""

from dataclasses import dataclass

import numpy as np
import pyfixest
import samples
import scipy.stats
import statsmodels.api as sm
import statsmodels.formula.api as smf
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from linearmodels import RandomEffects
from timing import milliseconds, print_row, shown

import nbreg

SIDE = "x0 + x1 + log(1 + x2^2)"
PEER_SIDE = "x0 + x1 + np.log(1 + x2**2)"
DRAWS = 100


@dataclass
class Job:
    work: str
    formula: str
    options: dict
    script: str  # as an R user would write it
    peer: object  # from the frame to a summary in HTML


def by_statsmodels(model, response, **options):
    return lambda d: model(f"{response} ~ {PEER_SIDE}", d).fit(**options).summary().as_html()


def by_linearmodels(d):
    model = RandomEffects.from_formula(f"y ~ 1 + {PEER_SIDE}", d.set_index(["id", "t"]))
    return model.fit().summary.as_html()


def by_glsar(d):
    return sm.GLSAR.from_formula(f"y ~ {PEER_SIDE}", d, rho=1).iterative_fit(50).summary().as_html()


def by_pyfixest(d):
    formula = f"y ~ {PEER_SIDE} | id + t"
    return pyfixest.feols(formula, d, vcov={"CRV1": "id"}, context={"np": np}).tidy().to_html()


def by_shifting(d):
    lagged = d.assign(past=d.groupby("id").x0.shift())
    return smf.ols("y ~ x0 + past", lagged).fit().summary().as_html()


def by_scipy(d):
    model = smf.ols(f"y ~ {PEER_SIDE}", d)

    def slopes(rows):
        return np.linalg.lstsq(model.exog[rows], model.endog[rows])[0]

    rows = np.arange(len(d))
    return scipy.stats.bootstrap([rows], slopes, n_resamples=DRAWS, batch=1, method="basic")


def poisson_glm(formula, d):
    return smf.glm(formula, d, family=sm.families.Poisson())


def generalised(family, response, in_r, peer):
    formula = f"{response} ~ {SIDE}"
    return Job(family, formula, {"family": family}, f"summary(glm({formula}, {in_r}, d))", peer)


JOBS = [
    Job(
        "least squares",
        f"y ~ {SIDE}",
        {},
        f"summary(lm(y ~ {SIDE}, d))",
        by_statsmodels(smf.ols, "y"),
    ),
    generalised("logit", "yes", "binomial", by_statsmodels(smf.logit, "yes", disp=False)),
    generalised(
        "probit", "yes", "binomial('probit')", by_statsmodels(smf.probit, "yes", disp=False)
    ),
    generalised("poisson", "count", "poisson", by_statsmodels(smf.poisson, "count", disp=False)),
    generalised(
        "quasipoisson", "count", "quasipoisson", by_statsmodels(poisson_glm, "count", scale="X2")
    ),
    Job(
        "random effects",
        f"y ~ {SIDE}",
        {"errors": "random(id)"},
        f"summary(plm(y ~ {SIDE}, d, index = c('id', 't'), model = 'random'))",
        by_linearmodels,
    ),
    Job(
        "two-way effects, clustered",
        f"y ~ {SIDE} | id + t",
        {"vcov": "~id"},
        f"summary(feols(y ~ {SIDE} | id + t, d, cluster = ~id))",
        by_pyfixest,
    ),
    Job(
        "a lag in a panel",
        "y ~ x0 + lag(x0)",
        {},
        "summary(plm(y ~ x0 + lag(x0), d, index = c('id', 't'), model = 'pooling'))",
        by_shifting,
    ),
    Job(
        "AR(1) errors",
        f"y ~ {SIDE}",
        {"errors": "ar1()"},
        f"summary(cochrane.orcutt(lm(y ~ {SIDE}, d)))",
        by_glsar,
    ),
    Job(
        f"{DRAWS} bootstrap draws",
        f"y ~ {SIDE}",
        {"vcov": f"bootstrap({DRAWS})"},
        f"m <- lm(y ~ {SIDE}, d); coeftest(m, vcovBS(m, R = {DRAWS}))",
        by_scipy,
    ),
]


def timings(shell, job, plain):
    """The peer's time, then those of the function, `%lm`, `%%lm` and the explorer."""
    data = shell.user_ns["d"] = nbreg.panel(plain, "id", "t")
    fit = nbreg.glm if "family" in job.options else nbreg.lm
    line = ", ".join([job.formula, "data = d", *(f'{k} = "{v}"' for k, v in job.options.items())])
    show = shell.display_formatter.format
    explorers = []

    def opened():
        while explorers:
            explorers.pop().close()
        explorers.append(nbreg.explore(data, "x3 ~ x0"))
        return explorers[0]

    def changed(explorer):
        explorer.controller.assign({"formula": job.formula, **job.options})
        assert not explorer.error, explorer.error

    with capture_output():
        return [
            milliseconds(job.peer, plain.copy),
            milliseconds(lambda d: show(fit(job.formula, d, **job.options)), data.copy),
            milliseconds(lambda _: show(shell.run_line_magic("lm", line))),
            milliseconds(lambda _: shell.run_cell_magic("lm", "", job.script)),
            milliseconds(changed, opened),
        ]


def main():
    shell = InteractiveShell.instance()
    nbreg.load_ipython_extension(shell)
    print_row("Work", "Peer, ms", "Function", "`%lm`", "`%%lm`", "Explorer", header=True)
    sizes = [samples.with_outcomes(samples.panel(rows, 10)) for rows in (500, 200_000)]
    for job in JOBS:
        small, large = (timings(shell, job, data) for data in sizes)
        ratios = (
            f"{small[0] / one:.1f}×, {large[0] / other:.1f}×"
            for one, other in zip(small[1:], large[1:], strict=True)
        )
        print_row(job.work, f"{shown(small[0])}, {shown(large[0])}", *ratios)
