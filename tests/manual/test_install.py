"""Installs into clean environments outside the checkout."""

import json
import os
import shutil
import subprocess
import tomllib

import pytest
from environments import ROOT, UV, built_wheel, environment
from hosts import PANEL, chromium, free_port, offline_page, server
from playwright.sync_api import expect

pytestmark = pytest.mark.full


@pytest.mark.parametrize(
    "source", [built_wheel, lambda folder: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"]
)
def test_nbreg_lab_opens_a_working_tour(source, tmp_path):
    programs, install = environment(tmp_path)
    install(f"nbreg[lab] @ {source(tmp_path)}")
    port = free_port()
    options = [
        "--port",
        str(port),
        "--ip=127.0.0.1",
        "--no-browser",
        "--allow-root",
        "--LabApp.expose_app_in_browser=True",
    ]
    offline = [
        "--LabApp.news_url=",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command = [
        shutil.which("env"),
        f"PATH={programs}",
        programs / "nbreg",
        "lab",
        "labs",
        *options,
        *offline,
    ]
    with (
        server(command, port, tmp_path) as url,
        chromium() as browser,
        offline_page(browser) as page,
    ):
        assert page.request.get(f"{url}/api/contents").status == 403
        token = json.loads(next(tmp_path.glob(".jupyter_runtime_dir/jpserver-*.json")).read_text())[
            "token"
        ]
        page.goto(f"{url}/?token={token}")
        expect(page.get_by_role("heading", name="A ten-minute tour of nbreg")).to_be_visible(
            timeout=90_000
        )
        page.wait_for_function(
            f"{PANEL}.sessionContext.session?.kernel?.status === 'idle'", timeout=90_000
        )
        page.evaluate(
            "async () => { await window.jupyterapp.commands.execute('notebook:run-all-cells'); }"
        )
        expect(page.locator(".nbreg-simulator")).to_be_visible()
        assert "0.54136" in page.evaluate(f"JSON.stringify({PANEL}.model.toJSON())")
    assert sorted(path.name for path in tmp_path.glob("labs/*.ipynb")) == sorted(
        path.name for path in ROOT.glob("notebooks/*.ipynb")
    )


def test_the_lowest_versions_that_are_allowed(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    programs, install = environment(tmp_path)
    install(
        *(need.replace(">=", "==") for need in project["dependencies"]),
        f"nbreg[test] @ {built_wheel(tmp_path)}",
    )
    tests = [ROOT / "tests" / part for part in ("unit", "against_r", "manual/test_examples.py")]
    subprocess.run(
        [programs / "pytest", "-q", "-m", "not full", "-p", "no:cacheprovider", *tests],
        check=True,
        cwd=tmp_path,
    )


def test_colab_keeps_its_versions_and_its_kernel_runs_the_labs(tmp_path):
    programs, install = environment(tmp_path)
    pins = ROOT / "tests/manual/colab.txt"
    install("--requirement", pins, "nbconvert", "pytest")
    freeze = [UV, "pip", "freeze", "--quiet", "--python", programs / "python"]
    before = set(subprocess.check_output(freeze, text=True).splitlines())
    assert "ipython==7.34.0" in before
    install(f"nbreg @ {built_wheel(tmp_path)}")
    assert before <= set(subprocess.check_output(freeze, text=True).splitlines())
    labs = [programs / "pytest", "-q", "--noconftest", ROOT / "tests/manual/test_labs.py"]
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(labs, check=True, cwd=tmp_path, env=os.environ | {"PATH": path})
