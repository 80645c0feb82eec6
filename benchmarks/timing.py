"""Medians, in Python and in R."""

import os
import shutil
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

RSCRIPT = os.environ.get("NBREG_RSCRIPT") or shutil.which("Rscript")
# A trial only shows that everything runs: it has few rows, and times each job once.
TRIAL = bool(os.environ.get("NBREG_BENCHMARK_TRIAL"))
_SECONDS = 0 if TRIAL else 1.0
_LEAST_RUNS = 1 if TRIAL else 3
_MOST_RUNS = 300
_SLOW = 2.0  # seconds; beyond this, warming up makes no difference and one run will do
_PACKAGES = ("fixest", "lmtest", "plm", "prais", "sandwich")


def scaled(size):
    return max(size // 100, min(size, 500)) if TRIAL else size


def milliseconds(work, prepare=lambda: None):
    """`prepare` is not timed, and hands `work` its argument. The first run only warms up."""

    def once():
        argument = prepare()
        start = time.perf_counter()
        work(argument)
        return time.perf_counter() - start

    if TRIAL:
        return 1000 * once()
    time.sleep(0.2)  # the threads of the last contender's BLAS spin for a while
    once()
    times = [once()]
    while times[0] < _SLOW and (
        len(times) < _LEAST_RUNS or (sum(times) < _SECONDS and len(times) < _MOST_RUNS)
    ):
        times.append(once())
    return 1000 * median(times)


@cache
def has_r():
    loading = "; ".join(f"library({package})" for package in _PACKAGES)
    return (
        bool(RSCRIPT)
        and not subprocess.run([RSCRIPT, "-e", loading], capture_output=True).returncode
    )


def _sent(column, path):
    """R code that reads the column. Text stays text, as `read.csv` leaves it."""
    if not pd.api.types.is_numeric_dtype(column):
        path.write_text("\n".join(column) + "\n", encoding="utf-8")
        return f"readLines('{path.as_posix()}')"
    column.to_numpy(np.float64).tofile(path)
    read = f"readBin('{path.as_posix()}', 'double', {len(column)})"
    return f"as.integer({read})" if column.dtype.kind == "i" else read


def in_r(code, data):
    """Times `code` on the frame `d`, by the same rules. None without R."""
    if not has_r():
        return None
    with tempfile.TemporaryDirectory() as folder:
        columns = (f"{name} = {_sent(data[name], Path(folder, name))}" for name in data)
        script = Path(folder, "time.R")
        script.write_text(f"""
            options(warn = -1, fixest_notes = FALSE)
            if ({"TRUE" if "fixest::" in code else "FALSE"}) fixest::setFixest_nthreads(0)
            d <- data.frame({", ".join(columns)})
            once <- function() {{
                start <- Sys.time()
                {code}
                as.numeric(Sys.time() - start, units = "secs")
            }}
            sink(nullfile()); once(); times <- once()
            while (times[1] < {_SLOW} && (length(times) < {_LEAST_RUNS} ||
                   (sum(times) < {_SECONDS} && length(times) < {_MOST_RUNS})))
                times <- c(times, once())
            sink(); cat(1000 * median(times))
        """)
        return float(subprocess.check_output([RSCRIPT, script], text=True))


def shown(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def multiple(ratio):
    return (
        f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.1f}×" if ratio >= 0.3 else f"{ratio:.2f}×"
    )


def print_row(*cells, header=False):
    print(f"| {' | '.join(cells)} |", flush=True)
    if header:
        print("|" + "---|" * len(cells))


def print_comparison(work, ours, peers, *more):
    timed = [(time, name) for name, time in peers.items() if time is not None]
    if not timed:
        return
    (fastest, name), *others = sorted(timed)
    rest = ", ".join(f"{other} {shown(time)}" for time, other in others)
    ratio = f"**{multiple(fastest / ours)}**"
    print_row(work, shown(ours), f"{name} {shown(fastest)}", ratio, *more, rest)
