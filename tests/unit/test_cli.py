import json
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

import nbreg
from nbreg.cli import main
from nbreg.commands.lab import TOUR, copy_labs


def test_a_lab_that_is_there_is_never_overwritten(tmp_path):
    assert len(copy_labs(tmp_path / "labs")) == 12
    (tmp_path / "labs" / TOUR).write_text("my work")
    assert copy_labs(tmp_path / "labs") == []
    assert (tmp_path / "labs" / TOUR).read_text() == "my work"


@pytest.mark.parametrize(
    ("words", "folder"),
    [
        ("--port 8890", "nbreg-labs"),
        ("--port=8890 mine", "mine"),
        ("--ServerApp.token secret mine --ip 127.0.0.1", "mine"),
    ],
)
def test_the_value_of_an_option_is_not_the_folder(words, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    main(["lab", "--copy-only", *words.split()])
    assert [path.parent.name for path in tmp_path.glob(f"*/{TOUR}")] == [folder]


@pytest.mark.system
def test_jupyter_gets_its_flags_and_options(tmp_path, monkeypatch):
    launched = []
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", launched.extend)
    main(["lab", "--no-browser", str(tmp_path), "--port", "8890"])
    assert launched[0] == f"--ServerApp.root_dir={tmp_path}"
    assert launched[2:] == ["--no-browser", "--port=8890"]


def test_a_handout_of_each_lab_has_its_exercises_and_no_solution(tmp_path):
    for lab in copy_labs(tmp_path):
        main(["handout", str(lab), "--output", str(tmp_path / "out" / lab.name)])
        before, after = (nbformat.read(path, 4) for path in (lab, tmp_path / "out" / lab.name))
        nbformat.validate(after)
        kept = [cell.source for cell in before.cells if "<summary>Solution" not in cell.source]
        assert [cell.source for cell in after.cells] == kept
        assert len(kept) < len(before.cells)


def handed_out(folder, source, *options):
    output = new_output("stream", text="0.5414")
    metadata = {"tags": ["exercise"], "nbreg": {"formula": "wage ~ educ"}}
    cell = new_code_cell(source, outputs=[output], execution_count=3, metadata=metadata)
    nbformat.write(new_notebook(cells=[cell], metadata={"widgets": {}}), folder / "a.ipynb")
    main(["handout", str(folder / "a.ipynb"), "--output", str(folder / "b.ipynb"), *options])
    text = (folder / "b.ipynb").read_text()
    assert not re.search("0.5414|wage ~|widgets", text)
    return "".join(json.loads(text)["cells"][0]["source"])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('b = 0.5414\nanswer = b\ncheck(answer, "MC41")', 'answer = ...\ncheck(answer, "MC41")'),
        ('answer = ...\nanswer = 0.5414\ncheck(answer, "K")', 'answer = ...\ncheck(answer, "K")'),
        ('check(\n    0.5414,\n    "K",\n)', 'answer = ...\ncheck(answer, "K")'),
        ('n = 9\nb = ...\nnbreg.check(b, "K")', 'n = 9\nb = ...\nnbreg.check(b, "K")'),
        ('%%lm\nb <- 0.5414\ncheck(b, "K")', '%%lm\nb <- NA\ncheck(b, "K")'),
    ],
)
def test_answers_and_outputs_go(tmp_path, source, expected):
    assert handed_out(tmp_path, source) == expected


def test_a_key_made_in_the_cell_is_sealed(tmp_path):
    source = handed_out(tmp_path, "answer = ...\ncheck(answer, key(0.5414))")
    assert nbreg.check(0.541, source.split('"')[1])
    assert handed_out(tmp_path, 'answer = 1\ncheck(answer, "K")', "--no-checks", "--force") == (
        "answer = ..."
    )
    with pytest.raises(SystemExit, match="computed"):
        handed_out(tmp_path, "answer = ...\ncheck(answer, key(fit.r2))")


def test_a_handout_overwrites_nothing(tmp_path):
    lab, other = copy_labs(tmp_path)[:2]
    before = lab.read_bytes(), other.read_bytes()
    (tmp_path / "link.ipynb").symlink_to(lab)
    with pytest.raises(SystemExit, match="its own source"):
        main(["handout", str(lab), "--output", str(tmp_path / "link.ipynb"), "--force"])
    with pytest.raises(SystemExit, match="--force"):
        main(["handout", str(lab), "--output", str(other)])
    assert (lab.read_bytes(), other.read_bytes()) == before
