"""What importing and the magic add, and how time and memory grow."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from statistics import median

from fits import simulated, summed
from IPython.core.interactiveshell import InteractiveShell
from timing import milliseconds, print_row, shown

import nbreg

IMPORT = "import time, numpy, pandas, scipy.linalg; t = time.perf_counter(); {}; print(time.perf_counter() - t)"


def import_time(statement):
    """With bytecode, as after an install."""
    with tempfile.TemporaryDirectory() as cache:
        settings = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
        command = [sys.executable, "-c", IMPORT.format(statement)]
        return 1000 * median(
            float(subprocess.check_output(command, env=settings)) for _ in range(7)
        )


def magic_overhead():
    shell, wage1 = InteractiveShell.instance(), nbreg.dataset("wage1")
    shell.run_line_magic("load_ext", "nbreg")
    shell.user_ns.update(
        {f"frame{at}": simulated(100_000 + at, 20) for at in range(20)},
        wage1=wage1,
        wide=simulated(1000, 2000),
    )
    magic = milliseconds(
        lambda _: shell.display_formatter.format(shell.run_line_magic("lm", "wage ~ educ + exper"))
    )
    return magic - milliseconds(lambda _: nbreg.lm("wage ~ educ + exper", wage1))


def cost(rows):
    data, formula = simulated(rows, 10), f"y ~ {summed(10)}"
    time = milliseconds(lambda _: nbreg.lm(formula, data).tidy())
    tracemalloc.start()
    nbreg.lm(formula, data).tidy()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return time, peak, data.memory_usage().sum()


def main():
    print_row("Measure", "Result", "Target", header=True)
    for statement in ("import nbreg", "from nbreg import lm"):
        print_row(
            f"`{statement}`, after numpy, pandas and scipy.linalg",
            f"{shown(import_time(statement))} ms",
            "150 ms",
        )
    print_row("`%lm` and its display add, among 22 frames", f"{shown(magic_overhead())} ms", "5 ms")
    (time, peak, size), (long_time, long_peak, _) = cost(1_000_000), cost(10_000_000)
    print_row(
        "peak memory of 1,000,000 × 10, over its columns' size", f"{peak / size:.2f}×", "1.5×"
    )
    print_row(
        "ten times the rows: time, memory",
        f"{long_time / time:.1f}×, {long_peak / peak:.1f}×",
        "12×",
    )
