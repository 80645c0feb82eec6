from nbreg.cli import TOUR, copy_labs


def test_a_lab_that_is_there_is_never_overwritten(tmp_path):
    assert len(copy_labs(tmp_path / "labs")) == 7
    (tmp_path / "labs" / TOUR).write_text("my work")
    assert copy_labs(tmp_path / "labs") == []
    assert (tmp_path / "labs" / TOUR).read_text() == "my work"
