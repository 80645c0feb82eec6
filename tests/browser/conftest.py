import pytest
from hosts import Jupyter, chromium, offline_page


@pytest.fixture(scope="session")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def jupyter(tmp_path_factory):
    with Jupyter.start(tmp_path_factory.mktemp("lab")) as started:
        yield started


@pytest.fixture(scope="session")
def notebook_7(tmp_path_factory):
    with Jupyter.start(tmp_path_factory.mktemp("notebook"), "notebook") as started:
        yield started


@pytest.fixture(params=["jupyter", "notebook_7"])
def host(request):
    """JupyterLab, then Notebook 7."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def page(browser):
    with offline_page(browser) as opened:
        yield opened


@pytest.fixture
def run(jupyter, page):
    """Runs cells in JupyterLab, after one that loads nbreg and wage1."""
    opened = []

    def start(*cells):
        opened.append(jupyter.run(page, *cells))
        return opened[-1]

    yield start
    for notebook in opened:
        notebook.shut_down()
    assert page.blocked == []
    assert [
        error for error in page.errors if "blob:" in error
    ] == []  # the bundle loads from a blob
