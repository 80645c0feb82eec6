"""Every lab runs in a real kernel, with its solutions, and exports whole."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbconvert import HTMLExporter

LABS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def with_solutions(cells):
    """Each exercise as it stands, and then solved."""
    for before, cell in zip([None, *cells], cells, strict=False):
        yield cell
        if "solution" in cell.metadata.get("tags", ()):
            solution = re.search(r"```python\n(.*?)```", cell.source, re.S)[1]
            yield nbformat.v4.new_code_cell(before.source.replace("answer = ...\n", solution))


@pytest.mark.parametrize("path", LABS, ids=lambda path: path.stem)
def test_lab(path, monkeypatch, tmp_path):
    lab = nbformat.read(path, 4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in lab.cells)
    exercises = sum("exercise" in cell.metadata.get("tags", ()) for cell in lab.cells)
    lab.cells = list(with_solutions(lab.cells))
    monkeypatch.setenv("NBREG_STATIC", "1")
    NotebookClient(lab, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in lab.cells for output in cell.get("outputs", ())]
    printed = "".join(output.get("text", "") for output in outputs)
    assert printed.count("Not answered yet") == printed.count("Right.") == exercises > 0
    assert "Warning" not in printed

    sources = "\n".join(cell.source for cell in lab.cells if cell.cell_type == "code")
    figures = len(
        re.findall(r"^(?:nbreg\.|%)?(?:plot|explore|simulate|by_hand|optim)\b", sources, re.M)
    )
    html = HTMLExporter().from_notebook_node(lab)[0]
    assert html.count('src="data:image/png') == figures
    assert html.count("<table") >= sum(
        "<table" in output.get("data", {}).get("text/html", "") for output in outputs
    )
    assert not any("widget-view" in kind for output in outputs for kind in output.get("data", ()))
