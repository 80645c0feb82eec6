from pathlib import Path

import pytest
from r_values import session


@pytest.fixture
def among_the_files(monkeypatch):
    """A script can read `tests/files`, by the path that R's recorded answer had."""
    monkeypatch.chdir(Path(__file__).parents[2])
    monkeypatch.setattr(session(), "reaches_files", True)
