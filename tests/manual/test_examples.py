"""Every example in the README, the docs and the docstrings runs."""

import doctest
import importlib
import pkgutil
import re
import sys
from pathlib import Path

import pytest
from IPython.utils.capture import capture_output

import nbreg

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODULES = ["nbreg", *(module.name for module in pkgutil.walk_packages(nbreg.__path__, "nbreg."))]


def run_cells(session, cells):
    """`%run` and `!` only show a failure, so their cells would pass for having run."""
    assert cells
    sys.modules.pop("nbreg.cli", None)  # as in a new kernel; else `%run -m` warns of it
    for cell in cells:
        sys.last_value = None
        with capture_output():
            result = session.shell.run_cell(cell)
        result.raise_error()
        assert sys.last_value is None, cell
        assert not session.names.get("_exit_code"), cell


@pytest.mark.filterwarnings("ignore:Unknown failure")
@pytest.mark.parametrize("cell", ["%run -m nbreg.cli no-such-command", "!exit 1"])
def test_an_example_that_only_shows_its_failure_fails(session, cell):
    with pytest.raises(AssertionError):
        run_cells(session, [cell])


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


@pytest.mark.parametrize("page", list(filter(python_blocks, PAGES)), ids=lambda page: page.name)
def test_page(session, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_cells(session, python_blocks(page))


def test_docstrings():
    results = [
        doctest.testmod(importlib.import_module(name), extraglobs={"nbreg": nbreg})
        for name in MODULES
    ]
    assert sum(result.failed for result in results) == 0
    assert [name for name in nbreg.__all__ if ">>>" not in getattr(nbreg, name).__doc__] == [
        "load_ipython_extension"
    ]


@pytest.mark.parametrize("magic", ["lm", "explore"])
def test_help_of_the_magics(session, magic):
    blocks = re.findall(r"::\n\n((?: +\S.*\n)+)", session.shell.find_line_magic(magic).__doc__)
    run_cells(session, [re.sub(r"(?m)^ +", "", block) for block in blocks])
