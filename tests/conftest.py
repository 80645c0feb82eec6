import sys

import pytest
from hypothesis import HealthCheck, settings
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from repositories import Repository
from traitlets.config import Config

import nbreg

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=100,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
pytest.register_assert_rewrite("answers")


@pytest.fixture(autouse=True)
def _no_open_figures():
    """As a notebook does after each cell. Else pyplot warns in whichever test opens the 21st."""
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(autouse=True, scope="session")
def _no_real_store(tmp_path_factory):
    """No test sees the user's downloaded packages, or reaches CRAN."""
    folder = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NBREG_STORE", str(folder / "own"))
        patch.setenv("NBREG_SHARED_STORE", str(folder / "shared"))
        patch.setenv("NBREG_REPOS", (folder / "none").as_uri())
        yield


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """An empty one, which is the default, and empty stores."""
    made = Repository(tmp_path / "cran")
    monkeypatch.setenv("NBREG_STORE", str(tmp_path / "own"))
    monkeypatch.setenv("NBREG_SHARED_STORE", str(tmp_path / "shared"))
    monkeypatch.setenv("NBREG_REPOS", made.url)
    return made


@pytest.fixture
def wage1():
    return nbreg.dataset("wage1")


class Session:
    """An IPython shell with the extension loaded and nothing else in it."""

    def __init__(self, shell):
        self.shell, self.names = shell, shell.user_ns

    def __getitem__(self, name):
        return self.names[name]

    def line(self, text, magic="lm"):
        return self.shell.run_line_magic(magic, text)

    def cell(self, body, first=""):
        """What the cell displays, as mime bundles."""
        with capture_output() as captured:
            self.shell.run_cell_magic("lm", first, body)
        return [output.data for output in captured.outputs]

    def value(self, script):
        """The value of a script's last line."""
        *before, last = script.splitlines()
        self.cell("\n".join([*before, f"result <- {last}"]))
        return self["result"]


def _empty(shell):
    """What `shell.reset()` does to names and history, without its slow garbage collection."""
    history = shell.history_manager
    history.reset(new_session=False)
    history.input_hist_parsed[:] = [""]  # a last input that ends in `;` would hide every value
    history.input_hist_raw[:] = [""]
    shell.execution_count = 1
    for name in shell.user_ns.keys() - {"__builtin__", "__builtins__", "__name__"}:
        del shell.user_ns[name]
    shell.user_ns_hidden.clear()
    shell.init_user_ns()


@pytest.fixture
def session():
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    _empty(shell)
    shell.user_ns["nbreg"] = nbreg
    nbreg.load_ipython_extension(shell)
    yield Session(shell)
    _empty(shell)
