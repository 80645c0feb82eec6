import pytest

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


@pytest.mark.full
def test_jupyter_gets_its_flags_and_options(tmp_path, monkeypatch):
    launched = []
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", launched.extend)
    main(["lab", "--no-browser", str(tmp_path), "--port", "8890"])
    assert launched[0] == f"--ServerApp.root_dir={tmp_path}"
    assert launched[2:] == ["--no-browser", "--port=8890"]
