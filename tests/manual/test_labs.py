"""Every lab runs twice in one kernel, marks right and wrong answers, and exports whole."""

import re
import tomllib
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbconvert import HTMLExporter

HERE = Path(__file__).parent
LABS = sorted((HERE.parents[1] / "notebooks").glob("*.ipynb"))
SLIPS = tomllib.loads((HERE / "slips.toml").read_text(encoding="utf-8"))


def worked(cells, slips):
    """Each exercise as it stands, then solved, then with its most likely wrong answer."""
    slips = iter(slips)
    for before, cell in zip([None, *cells], cells, strict=False):
        yield nbformat.from_dict(cell | {"id": nbformat.v4.new_raw_cell().id})
        if "solution" in cell.metadata.get("tags", ()):
            solution = re.search(r"```\w+\n(.*?)\n```", cell.source, re.S)[1]
            opening, closing = re.split(r"answer (?:= \.\.\.|<- NA)", before.source)
            for answer in (solution, next(slips)):
                yield nbformat.v4.new_code_cell(opening + answer + closing)


def outputs_of(cells):
    return [output for cell in cells for output in cell.get("outputs", ())]


@pytest.mark.parametrize("path", LABS, ids=lambda path: path.stem)
def test_lab(path, monkeypatch, tmp_path):
    lab = nbformat.read(path, 4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in lab.cells)
    exercises = sum("exercise" in cell.metadata.get("tags", ()) for cell in lab.cells)
    first, second = (list(worked(lab.cells, SLIPS[path.stem])) for _ in range(2))
    lab.cells = first + second
    monkeypatch.setenv("NBREG_STATIC", "1")
    NotebookClient(lab, resources={"metadata": {"path": tmp_path}}).execute()

    for cells in (first, second):
        printed = "".join(output.get("text", "") for output in outputs_of(cells))
        verdicts = re.findall(r"Not answered yet|Right\.|Not yet\.", printed)
        assert verdicts == ["Not answered yet", "Right.", "Not yet."] * exercises != []
        assert "Try again" not in printed  # each slip gets its own hint
        assert "Warning" not in printed

    shown = [output.get("data", {}) for output in outputs_of(lab.cells)]
    draws = r"^(?:nbreg\.|%%?)?(?:plot|hist|boxplot|explore|simulate|experiment|by_hand|optim)\b"
    for cell in lab.cells:
        if cell.cell_type == "code" and re.search(draws, cell.source, re.M):
            assert any("image/png" in output.get("data", ()) for output in cell.outputs)
    html = HTMLExporter().from_notebook_node(lab)[0]
    assert html.count('src="data:image/png') == sum("image/png" in data for data in shown)
    assert not any("widget-view" in kind for data in shown for kind in data)
