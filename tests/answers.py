"""`R(code)` gives what R answered to that code, as recorded in r/answers.json.

To record again, with R and the packages that r/serve.R loads:

    NBREG_RSCRIPT=Rscript .venv/bin/pytest tests/against_r

In R, `d` is r/sample.csv (simulated), and the bundled sets below have their own names.
"""

import atexit
import json
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import nbreg

_FOLDER = Path(__file__).parent / "r"
_FILE = _FOLDER / "answers.json"
_RSCRIPT = os.environ.get("NBREG_RSCRIPT")
_BUNDLED = ["wage1", "gapminder", "hprice1", "fan_noise", "poisson_noise", "phillips"]
_recorded = {} if _RSCRIPT else json.loads(_FILE.read_text(encoding="utf-8"))

d = pd.read_csv(_FOLDER / "sample.csv")


def _save():
    lines = (f"{json.dumps(code)}: {json.dumps(answer, separators=',:')}" for code, answer in sorted(_recorded.items()))
    _FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


@cache
def _session():
    folder = Path(tempfile.mkdtemp())
    for name in _BUNDLED:
        nbreg.dataset(name).to_csv(folder / f"{name}.csv", index=False)
    atexit.register(_save)
    command = [_RSCRIPT, _FOLDER / "serve.R", _FOLDER / "sample.csv", *folder.iterdir()]
    english = os.environ | {"LANG": "en_US.UTF-8", "LC_ALL": "en_US.UTF-8"}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8", env=english)


def R(code):
    if _RSCRIPT and code not in _recorded:
        print(json.dumps(code), file=_session().stdin, flush=True)
        line = next(line for line in _session().stdout if line.startswith("answer "))
        _recorded[code] = json.loads(line.removeprefix("answer "))
    answer = _recorded[code]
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
