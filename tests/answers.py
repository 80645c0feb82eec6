"""`R(code)` gives what R answered to that code, as recorded in r/ for the test's module.

To record a whole module again, with R and the packages that r/serve.R loads:

    NBREG_RSCRIPT=Rscript .venv/bin/pytest tests/against_r/test_fits.py

In R, `d` is r/sample.csv (simulated), and the bundled sets have their own names.
"""

import atexit
import json
import os
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import nbreg
from nbreg.data import catalogue

_FOLDER = Path(__file__).parent / "r"
_RSCRIPT = os.environ.get("NBREG_RSCRIPT")

d = pd.read_csv(_FOLDER / "sample.csv")


def _save(path, recorded):
    lines = (
        f"{json.dumps(code)}: {json.dumps(answer, separators=',:')}"
        for code, answer in sorted(recorded.items())
    )
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


@cache
def _recorded(module):
    path = _FOLDER / f"{module}.json"
    if not _RSCRIPT:
        return json.loads(path.read_text(encoding="utf-8"))
    recorded = {}
    atexit.register(_save, path, recorded)
    return recorded


@cache
def _session(module):
    """Each module has its own R, so the packages that it attaches mask nothing in another."""
    command = [_RSCRIPT, _FOLDER / "serve.R", _FOLDER / "sample.csv"]
    english = os.environ | {"LANG": "en_US.UTF-8", "LC_ALL": "en_US.UTF-8"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, **pipes, encoding="utf-8", env=english), set()


def _ask(module, code):
    process, _ = _session(module)
    print(json.dumps(code), file=process.stdin, flush=True)
    line = next(line for line in process.stdout if line.startswith("answer "))
    return json.loads(line.removeprefix("answer "))


def _send_data(module, code):
    """Give R the bundled sets that the code names."""
    _, sent = _session(module)
    names = set(re.findall(r"\w+", code)) & set(catalogue())
    with tempfile.TemporaryDirectory() as folder:
        for name in names - sent:
            path = f"{folder}/{name}.csv"
            nbreg.dataset(name).to_csv(path, index=False)
            _ask(module, f'assign("{name}", read_data("{path}"), globalenv()); 0')
    sent |= names


def R(code):
    module = Path(os.environ["PYTEST_CURRENT_TEST"].partition("::")[0]).stem.removeprefix("test_")
    recorded = _recorded(module)
    if _RSCRIPT and code not in recorded:
        _send_data(module, code)
        recorded[code] = _ask(module, code)
    answer = recorded[code]
    assert "error" not in answer, f"R: {answer['error']}"
    return answer.get("parts", answer)


def numbers(answer):
    return np.array([np.nan if value == "NA" else float(value) for value in answer["values"]])


def same(ours, answer, rtol=1e-7, names=True):
    """`answer` is from `R`. Tables compare row by row, and R's names must be ours."""
    if names and "names" in answer and hasattr(ours, "index") and not callable(ours.index):
        assert list(ours.index) == answer["names"]
    expected = numbers(answer)
    slack = 1e-10 * np.abs(expected[np.isfinite(expected)]).max(initial=0)
    got = np.asarray(ours, dtype=float).ravel()
    assert got.shape == expected.shape
    np.testing.assert_allclose(got, expected, rtol=rtol, atol=slack)
