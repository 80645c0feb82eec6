from pathlib import Path

import pytest
from playwright.sync_api import expect

from nbreg.cli import main

pytestmark = pytest.mark.full
LAB = Path(__file__).parents[2] / "docs/lab.Rmd"


def test_an_imported_lab_opens_and_runs(jupyter, page):
    main(["import", str(LAB), "--output", str(jupyter.folder / "imported")])
    notebook = jupyter.open(page, "imported/lab.ipynb")
    notebook.command("notebook:run-all-cells")
    expect(notebook.output(2)).to_contain_text("3.932")
    expect(notebook.output(3).locator("img")).to_be_visible()
    expect(page.locator(".jp-MarkdownCell mjx-container")).to_have_count(2)
    expect(page.locator(".jp-CodeCell").nth(3).locator(".cm-content")).to_be_hidden()
    expect(notebook.output(4)).to_contain_text("nbreg has no `rq`")  # as the report said
    notebook.shut_down()
