"""Every shell command that the README and the docs show runs, in a fresh copy and environment."""

import json
import os
import re
import shutil
import subprocess
import sys
from urllib.request import urlopen

import pytest
from environments import ROOT, UV
from hosts import free_port, server

pytestmark = pytest.mark.full
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# The docs' `pip install` goes to uv, which does the same in a fraction of the time.
PIP = f'pip() {{ if [ "$1" = install ]; then "{UV}" pip "$@"; else command pip "$@"; fi; }}'


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
    return [line.partition("  #")[0].strip() for block in blocks for line in block.splitlines()]


class Shell:
    """A user with a copy of the checkout, an empty home and an empty Python environment."""

    def __init__(self, folder):
        self.folder = folder / "nbreg"
        ignored = shutil.ignore_patterns(".*", "node_modules", "__pycache__")
        shutil.copytree(ROOT, self.folder, ignore=ignored)
        python = ["--python", sys.executable]
        subprocess.run([UV, "venv", "--quiet", "--seed", *python, folder / "env"], check=True)
        self.opening = f'set -e; . "{folder}/env/bin/activate"; {PIP}\n'
        self.home = folder

    def script(self, command):
        command = command.replace("~/", f"{self.home}/")
        return ["bash", "-c", self.opening + command]

    def run(self, command):
        settings = os.environ | {"NBREG_BENCHMARK_TRIAL": "1", "PYTHONPATH": ""}
        done = subprocess.run(
            self.script(command), cwd=self.folder, env=settings, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{command}\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}"
        return done.stdout

    def serve(self, command):
        """`nbreg lab` runs until it is stopped, so it passes once it answers."""
        port = free_port()
        settings = {"port": port, "ip": "127.0.0.1", "allow_root": True, "open_browser": False}
        (self.folder / ".jupyter_config_dir").mkdir()
        path = self.folder / ".jupyter_config_dir/jupyter_server_config.json"
        path.write_text(json.dumps({"ServerApp": settings, "LabApp": {"open_browser": False}}))
        script = self.script(command.replace("nbreg lab", f'HOME="{self.home}" exec nbreg lab'))
        with server(script, port, self.folder) as url, urlopen(f"{url}/api") as reply:
            assert "version" in json.load(reply)
        assert (self.home / "nbreg-labs/1-tour.ipynb").exists()


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)


def test_the_readme(shell):
    start, test, *others = commands(PAGES[0])
    shell.serve(start)
    assert test in (ROOT / ".ci/run").read_text()
    for command in others:
        shell.run(command)
    assert "x-nbreg-views" in (shell.folder / "wages.html").read_text(encoding="utf-8")
    assert (shell.folder / "labs/lab.ipynb").exists()


@pytest.mark.parametrize("page", list(filter(commands, PAGES[1:])), ids=lambda page: page.name)
def test_page(shell, page):
    shell.run('pip install ".[lab]"')
    for command in commands(page):
        shell.run(command)


def test_check_drives_nbgrader(shell):
    validate = "nbgrader validate docs/graded.ipynb"
    assert validate in commands(ROOT / "docs/teaching.md")
    shell.run("pip install . nbgrader")
    assert "passes all the tests" in shell.run(validate)
    example = shell.folder / "docs/graded.ipynb"
    example.write_text(example.read_text().replace("fit.df_resid", "fit.nobs"))
    assert "VALIDATION FAILED" in shell.run(validate)
