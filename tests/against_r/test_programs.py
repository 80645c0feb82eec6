"""Random programs print what R printed, or are refused in plain words."""

import json
import os
import subprocess
import zlib
from functools import cache
from pathlib import Path

import pytest
from programs import SETUP, program

from nbreg import NbregError
from nbreg.r.session import ScriptSession

RECORD = Path(__file__).parent.parent / "r" / "programs.json"
COUNT = 2000
PROGRAMS = [program(seed) for seed in range(COUNT)]
CHECKSUM = zlib.crc32("".join([SETUP, *PROGRAMS]).encode())
DRIVER = """
options(warn = -1)
given <- jsonlite::fromJSON(file("stdin"))
printed <- function(code) tryCatch({
  value <- eval(parse(text = c(given$setup, code)), new.env())
  paste(capture.output(print(value)), collapse = " ")
}, error = function(e) "error")
cat(jsonlite::toJSON(vapply(given$programs, printed, "", USE.NAMES = FALSE)))
"""


def words(text):
    return " ".join(text.split())


@pytest.fixture(scope="module")
def answers():
    if rscript := os.environ.get("NBREG_RSCRIPT"):
        reply = subprocess.run(
            [rscript, "-e", DRIVER],
            input=json.dumps({"setup": SETUP, "programs": PROGRAMS}),
            env=os.environ | {"LANG": "en_US.UTF-8", "LC_ALL": "en_US.UTF-8"},
            capture_output=True,
            encoding="utf-8",
            check=True,
        )
        record = {"checksum": CHECKSUM, "printed": list(map(words, json.loads(reply.stdout)))}
        RECORD.write_text(json.dumps(record, indent=0) + "\n", encoding="utf-8")
    record = json.loads(RECORD.read_text(encoding="utf-8"))
    assert record["checksum"] == CHECKSUM, "The programs have changed. Record R's answers again."
    return record["printed"]


@cache
def starting_variables():
    session = ScriptSession()
    session.run(SETUP)
    return {name: session[name] for name in session.workspace.names()}


def printed(code):
    session = ScriptSession()
    for name, value in starting_variables().items():
        session[name] = value
    lines = "\n".join(repr(output.thing) for output in session.run(code)).splitlines()
    return words(" ".join(line for line in lines if not line.startswith("Note:")))


def test_each_program_gives_rs_value_or_a_refusal(answers):
    wrong = []
    refused = []
    for code, expected in zip(PROGRAMS, answers, strict=True):
        try:
            ours = printed(code)
        except NbregError as error:
            if error.__cause__ is not None:  # numpy's words are no refusal
                wrong.append(f"{code}\n  R: {expected}\n  nbreg: {error.message}")
            elif expected != "error":
                refused.append(f"{code}\n  {error.message}")
            continue
        if expected not in (ours, "error"):
            wrong.append(f"{code}\n  R:     {expected}\n  nbreg: {ours}")
    assert not wrong, f"{len(wrong)} differ:\n" + "\n".join(sorted(wrong, key=len)[:40])
    assert len(refused) < 0.02 * COUNT, "\n".join(sorted(refused, key=len)[:40])
    assert answers.count("error") < 0.05 * COUNT
