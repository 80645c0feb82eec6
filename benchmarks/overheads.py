"""What importing and the magic add, and how time and memory grow."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from statistics import median

import samples
from IPython.core.interactiveshell import InteractiveShell
from samples import simulated, summed
from timing import TRIAL, milliseconds, print_row, shown

import nbreg

IMPORT = """
import time, numpy, pandas, scipy.linalg
start = time.perf_counter()
from nbreg import lm
print(time.perf_counter() - start)
"""
FORMULA = f"y ~ {summed(4)}"
BINARY = f"yes ~ {summed(4)}"


def experiment(data):
    script = "x <- rnorm(n); y <- x + rnorm(n); m <- lm(y ~ x); truth(x = 1)"
    nbreg.experiment(f"n <- {len(data) // 100}; {script}", reps=500).close()


JOBS = {
    "least squares": lambda d: nbreg.lm(FORMULA, d).tidy(),
    "absorbed effects, clustered": lambda d: nbreg.lm(f"{FORMULA} | id + t", d, vcov="~id").tidy(),
    "a lag in a panel": lambda d: nbreg.lm("y ~ lag(x0)", nbreg.panel(d, "id", "t")).tidy(),
    "logit": lambda d: nbreg.glm(BINARY, d, "logit").tidy(),
    "logit and `margins`": lambda d: nbreg.margins(nbreg.glm(BINARY, d, "logit")),
    "random effects": lambda d: nbreg.lm(FORMULA, d, errors="random(id)").tidy(),
    "AR(1) errors": lambda d: nbreg.lm(FORMULA, nbreg.panel(d), errors="ar1()").tidy(),
    "50 bootstrap draws": lambda d: nbreg.lm(FORMULA, d, vcov="bootstrap(50)").tidy(),
    "`adf`": lambda d: nbreg.adf(d.y, lags=4),
    "`describe`": nbreg.describe,
    "opening the explorer": lambda d: nbreg.explore(d, FORMULA).close(),
    "an experiment on a hundredth of the rows": experiment,
    "for comparison, pandas' own `copy`": lambda d: d.copy(),
}


def import_time():
    """With bytecode, as after an install."""
    with tempfile.TemporaryDirectory() as cache:
        settings = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
        command = [sys.executable, "-c", IMPORT]
        runs = range(1 if TRIAL else 7)
        return 1000 * median(float(subprocess.check_output(command, env=settings)) for _ in runs)


def magic_overhead(options, formula, data, function):
    shell = InteractiveShell.instance()
    nbreg.load_ipython_extension(shell)
    shell.reset()
    others = {f"frame{at}": simulated(100_000 + at, 20) for at in range(20)}
    shell.user_ns.update(others, data=data, wide=simulated(1000, 2000))
    line = f"{formula}{options}"
    magic = milliseconds(lambda _: shell.display_formatter.format(shell.run_line_magic("lm", line)))
    return magic - milliseconds(lambda _: function(formula, data))


def cost(job, data):
    time = milliseconds(lambda _: job(data))
    tracemalloc.start()
    job(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return time, peak


def main():
    print_row("Measure", "ms", header=True)
    print_row("`from nbreg import lm`, after numpy, pandas and scipy.linalg", shown(import_time()))
    added = magic_overhead("", "wage ~ educ + exper", nbreg.dataset("wage1"), nbreg.lm)
    print_row("what `%lm` and its display add, among 22 frames", shown(added))
    added = magic_overhead(
        ', family = "logit"',
        "inlf ~ educ + exper",
        nbreg.dataset("mroz"),
        lambda formula, data: nbreg.glm(formula, data, "logit"),
    )
    print_row("the same for a logit", shown(added))
    print()

    print_row("Work", "200,000 rows, ms", "Ten times the rows: time", "Memory", header=True)
    short, long = (samples.with_outcomes(samples.panel(rows, 10)) for rows in (200_000, 2_000_000))
    for work, job in JOBS.items():
        time, peak = cost(job, short)
        long_time, long_peak = cost(job, long)
        print_row(work, shown(time), f"{long_time / time:.1f}×", f"{long_peak / peak:.1f}×")
