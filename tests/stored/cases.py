"""One fit of every kind, and the script that stores them beside what they answer.

With a release first on the path, `python tests/stored/cases.py NAME` writes NAME.pkl.xz and
NAME.json.xz. A file that is committed is never written again.
"""

import datetime
import json
import lzma
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import nbreg

ROWS = 36


def data():
    draw = np.random.RandomState(0)  # whose stream no numpy changes
    x, z, u, v = draw.normal(size=(4, ROWS)).round(2)
    table = pd.DataFrame({"x": x + z, "z": z, "u": u, "y": 1 + x + z + v})
    return table.assign(
        w=draw.randint(1, 5, ROWS),
        won=(x + 2 * v > 0).astype(int),
        gappy=np.where(np.arange(ROWS) % 7 == 3, np.nan, u),
        g=list("abc") * 12,
        size=pd.Categorical.from_codes(draw.randint(0, 3, ROWS), ["small", "mid", "big"]),
        firm=np.repeat(np.arange(6), 6),
        year=np.tile(np.arange(2001, 2007), 6),
        remark="private",
    )


def indexes():
    days = pd.date_range("2020-03-01", periods=ROWS)
    words = [f"é{row}" for row in range(ROWS)]
    return {
        "range": pd.RangeIndex(5, 5 + 2 * ROWS, 2, name="row"),
        "integers": pd.Index(np.arange(ROWS)[::-1] ** 2),
        "long": pd.Index([2**70 + row for row in range(ROWS)]),
        "nullable": pd.Index([*range(1, ROWS), None], dtype="Int64"),
        "words": pd.Index(["cut", None, *words[1:]])[1:],
        "strings": pd.Index(words, dtype="string[python]"),
        "mixed": pd.Index([("a", 1), 2.5, pd.Timestamp("2020-01-01", tz="UTC"), *words[3:]]),
        "days": days,
        "zoned": days.tz_localize("America/New_York"),
        "offset": days.tz_localize(datetime.timezone(datetime.timedelta(hours=5.5))),
        "dates": pd.Index(days.date),
        "spans": days - days[0],
        "months": pd.period_range("2020-01", periods=ROWS, freq="M"),
        "bands": pd.interval_range(0, ROWS),
        "categories": pd.CategoricalIndex(words, words[::-1], ordered=True),
        "levels": pd.MultiIndex.from_product([list("pqrstu"), days[:6]], names=["unit", "day"]),
    }


def python_fits():
    d, lm, glm = data(), nbreg.lm, nbreg.glm
    panel = nbreg.panel(d, unit="firm", time="year")
    labelled = d.copy()
    labelled.attrs["labels"] = {"x": "Years of school", "remark": "private label"}
    ids = pd.Series([None, *(2**62 + d.firm[1:]).tolist()], dtype="Int64")
    when = pd.date_range("2020-03-01", periods=ROWS, tz="Europe/Paris")
    return {
        "plain": lm("y ~ x * g + size + gappy", labelled),
        "aliased": lm("y ~ x + I(2 * x) + Z", d, vcov="HC3", tol=1e-9),
        "array weights": lm("y ~ x", d, weights=d.w.to_numpy() - 1, subset=(d.u > -1).to_numpy()),
        "series weights": lm("y ~ x", d, weights=d.w[::-1], subset="u > -1 && z < 2"),
        "fgls": lm("y ~ x", d, weights='fgls("log")'),
        "group variance": lm("y ~ x", d, weights="group_variance(g)"),
        "effects": lm("y ~ x | firm + year", d, vcov="~firm + g"),
        "instruments": lm("y ~ u | x ~ z", d, vcov="HC1"),
        "random": lm("y ~ x", d, errors="random(firm)"),
        "ar1": lm("y ~ x", panel, errors="ar1()"),
        "lags": lm("y ~ lag(x) + diff(z)", panel, vcov="NW(1)"),
        "bootstrap": lm("y ~ x", d, vcov="bootstrap(50, cluster = ~firm, seed = 3)"),
        "trained": lm("y ~ poly(x, 2) + ns(z, 2) + scale(u) + I(w - mean(w))", d),
        "dot": lm("y ~ . - remark", d[["y", "x", "remark", "g"]]),
        "probit": glm("won ~ x", d, "probit", vcov="~firm"),
        "trials": glm("cbind(w, 5 - w) ~ x", d, "quasibinomial"),
        "poisson": glm("w ~ x + offset(z / 9)", d, "poisson"),
        "long ids": lm("y ~ x | id", d.assign(id=ids)),
        "zoned column": lm('y ~ x + I(when > "2020-03-20")', d.assign(when=when)),
        "ifelse": lm('y ~ x + ifelse(u > 0, size, "none")', d),
        "ifelse of factors": lm("y ~ x + ifelse(u > 0, size, factor(g))", d),
    }


SCRIPT = """
# a private comment
p <- pdata.frame(d, index = c("firm", "year"))
sq <- function(v) v^2
k <- 2
a <- d$y
b <- d$x
series <- ts(d[, c("y", "x")], start = c(2000, 1), frequency = 4)
m_feols <- feols(y ~ u | firm | x ~ z, d, cluster = ~firm + year)
m_within <- plm(y ~ lag(x), p, effect = "twoways")
m_random <- plm(y ~ x, p, model = "random")
m_between <- plm(y ~ x, p, model = "between")
m_pooling <- plm(y ~ x | z, p, model = "pooling")
m_fd <- plm(y ~ x + I(x^2), p, model = "fd")
m_ivreg <- ivreg(y ~ x + u | z + u, data = d)
m_dynlm <- dynlm(y ~ L(x, 1:2) + season(y), data = series)
m_robust <- lm_robust(y ~ x, d, clusters = firm, alpha = 0.1)
m_prais <- prais_winsten(y ~ x, d[d$firm == 1, ], index = "year")
m_padded <- lm(y ~ gappy, d, na.action = na.exclude)
m_dollar <- lm(d$y ~ d$x)
m_vectors <- lm(a ~ I(b^k))
m_function <- lm(y ~ sq(x), d[d$u > -1, ])
m_gaussian <- glm(y ~ x, data = d)
m_given <- summary(m_ivreg, vcov = vcovHC(m_ivreg, type = "HC1") * 2)
"""

# Release 0.2.0 stored such a term as a column.
FUNCTIONS = """
power <- function(v, n = 2L) if (n > 0L && TRUE) v * power(v, n - 1L) else 1
settings <- list(shift = 1, f = abs, g = function(v) v + k)
centred <- function(v) settings$f(settings$g(v) - mean(v)) + d$u[1] + coef(m_dollar)[[2]]
m_closures <- lm(y ~ power(x, 3L) + centred(z) + sapply(u, function(e) max(e, 0)), d)
"""


def script_fits(script):
    shell = InteractiveShell.instance()
    shell.user_ns["d"] = data()
    nbreg.load_ipython_extension(shell)
    with capture_output():
        shell.run_cell_magic("lm", "", script)
    return {name: fit for name, fit in shell.user_ns.items() if name.startswith("m_")}


def everything(script=SCRIPT + FUNCTIONS):
    d = data()
    indexed = {name: nbreg.lm("y ~ 1", d.set_axis(index)) for name, index in indexes().items()}
    return python_fits() | script_fits(script) | indexed


def _attempted(question):
    try:
        return np.asarray(question(), dtype=float).ravel().tolist()
    except nbreg.NbregError:
        return None


def answers(stored):
    """Text, and lists of numbers. None stands for a refusal."""
    fit = getattr(stored, "fit", stored)
    new = data()[::-1][:20].assign(x=lambda d: d.x / 2)
    questions = {
        "tidy": fit.tidy,
        "vcov": lambda: fit.vcov,
        "resid": lambda: fit.resid[:5],
        "predict": lambda: fit.predict(new)[:5],
        "margins": lambda: nbreg.margins(fit),
        "update": lambda: fit.update(vcov="HC0").se,
    }
    text = {"table": repr(stored), "notes": "\n".join(fit.notes), "class": type(stored).__name__}
    return text | {name: _attempted(question) for name, question in questions.items()}


if __name__ == "__main__":
    name = sys.argv[1]
    fits = everything(SCRIPT) if name == "0.2.0" else everything()
    tables = {"data": data(), "series": data().x, "test": fits["plain"].f_test}
    folder = Path(__file__).parent
    repr(fits["m_within"])  # a fit that was shown held more than one that was not
    (folder / f"{name}.pkl.xz").write_bytes(lzma.compress(pickle.dumps({"fits": fits} | tables)))
    given = {key: answers(fit) for key, fit in fits.items()}
    (folder / f"{name}.json.xz").write_bytes(lzma.compress(json.dumps(given).encode()))
