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
_SECONDS = 1.5


def milliseconds(work, prepare=lambda: None):
    """`prepare` is not timed, and hands `work` its argument. The first run only warms up."""
    times = []
    time.sleep(0.2)  # the threads of the last contender's BLAS spin for a while
    while len(times) < 4 or (sum(times[1:]) < _SECONDS and len(times) < 300):
        argument = prepare()
        start = time.perf_counter()
        work(argument)
        times.append(time.perf_counter() - start)
    return 1000 * median(times[1:])


@cache
def has_r():
    return (
        bool(RSCRIPT)
        and subprocess.run([RSCRIPT, "-e", "library(fixest)"], capture_output=True).returncode == 0
    )


def in_r(code, data):
    """Times `code` on the frame `d`. Text columns stay text, as `read.csv` leaves them."""
    with tempfile.TemporaryDirectory() as folder:
        lines = [
            "suppressMessages(library(fixest))",
            "setFixest_nthreads(0)",
            "setFixest_notes(FALSE)",
            "d <- list()",
        ]
        for name, column in data.items():
            path = Path(folder, name)
            if pd.api.types.is_numeric_dtype(column):
                column.to_numpy(np.float64).tofile(path)
                read = f"readBin('{path.as_posix()}', 'double', {len(data)})"
                read = f"as.integer({read})" if column.dtype.kind == "i" else read
            else:
                path.write_text("\n".join(column) + "\n", encoding="utf-8")
                read = f"readLines('{path.as_posix()}')"
            lines.append(f"d${name} <- {read}")
        lines += [
            "d <- as.data.frame(d); times <- c()",
            f"while (length(times) < 4 || (sum(times[-1]) < {_SECONDS} && length(times) < 300)) {{",
            f"  start <- Sys.time(); {code}; times <- c(times, as.numeric(Sys.time() - start, units = 'secs')) }}",
            "cat(1000 * median(times[-1]))",
        ]
        (script := Path(folder, "time.R")).write_text("\n".join(lines))
        return float(
            subprocess.run([RSCRIPT, script], capture_output=True, text=True, check=True).stdout
        )


def shown(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_row(*cells, header=False):
    print(f"| {' | '.join(cells)} |" + ("\n|" + "---|" * len(cells) if header else ""), flush=True)


def print_comparison(work, ours, peers, *more):
    (name, fastest), *others = sorted(peers.items(), key=lambda peer: peer[1])
    rest = ", ".join(f"{other} {shown(time)}" for other, time in others)
    print_row(
        work, shown(ours), f"{name} {shown(fastest)}", f"**{fastest / ours:.1f}×**", *more, rest
    )
