"""A notebook's numbers, notes and figures come through each way of exporting it."""

import re
import subprocess
import zipfile
from html import unescape

import nbformat
import pytest
from hosts import SETUP, Jupyter, chromium, offline_page, write_notebook
from nbclient import NotebookClient
from nbconvert import LatexExporter

pytestmark = pytest.mark.system
CELLS = [
    'fit = %lm wage ~ educ, data = wage1, vcov = "HC1"\nfit',
    "nbreg.compare(fit, fit.update('~ . + exper'))",
    "nbreg.breusch_pagan(fit)",
    "nbreg.steps(fit)",
    "nbreg.plot(fit)",
    "nbreg.optim(fit)",
    "%%lm data = wage1\nmean(wage)\nhist(wage)",
    "%explore wage ~ tenure, data = wage1",
]
FIGURES = 4
# An estimate, a robust SE, R², N, a note, a second model, a test, X'X, a mean, the explorer.
WORDS = ["0.5413", "0.0612", "0.1648", "526", "robust (HC1)", "0.644", "Breusch-Pagan", "87,040"]
WORDS += ["5.896103", "0.177"]


def assert_whole(text):
    text = " ".join(text.split())
    assert [words for words in WORDS if words not in text] == []
    assert not re.search(r"</?(t[dhr]|thead|tbody|sup|details|img)\b|base64|Loading widget", text)


@pytest.fixture(scope="module")
def executed(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "work.ipynb"
    write_notebook(path, [SETUP, *CELLS])
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, resources={"metadata": {"path": path.parent}}).execute()
    nbformat.write(notebook, path)
    return path


def test_the_file_menu(tmp_path):
    with Jupyter.start(tmp_path) as jupyter, chromium() as browser, offline_page(browser) as page:
        notebook = jupyter.run(page, *CELLS)
        notebook.widget()
        notebook.python("0")
        notebook.command("docmanager:save")
        for sanitise in (True, False):
            page.get_by_role("menuitem", name="File", exact=True).click()
            page.get_by_text("Save and Export Notebook As").click()
            page.get_by_role("menuitem", name="HTML", exact=True).click()
            page.locator(".jp-Dialog input[type=checkbox]").set_checked(sanitise)
            with page.expect_download() as download:
                page.locator(".jp-Dialog .jp-mod-accept").click()
            download.value.save_as(tmp_path / "export.html")
            with offline_page(browser) as exported:
                exported.goto((tmp_path / "export.html").as_uri())
                for button in exported.locator("[aria-expanded=false]:visible").all()[::-1]:
                    button.click()
                text = exported.locator("body").inner_text()
                assert_whole(text)
                assert "\\hat" not in text
                widths = exported.evaluate("[...document.images].map(each => each.naturalWidth)")
                assert len(widths) == FIGURES
                assert min(widths) > 300


def test_nbconvert_to_latex(executed):
    latex, resources = LatexExporter().from_filename(executed)
    assert_whole(latex)
    assert latex.count(r"\toprule") > 5
    assert len(re.findall(r"\\adjustimage\{.*\.png\}", latex)) == FIGURES
    assert len(resources["outputs"]) == FIGURES


def rendered(path, kind):
    subprocess.run(["quarto", "render", path, "--to", kind, "--quiet"], check=True)
    return path.with_suffix(f".{kind}")


def without_tags(markup):
    return unescape(re.sub(r"<[^>]*>", "", re.sub(r"(?s)<(script|style).*?</\1>", "", markup)))


def test_quarto_to_html(executed):
    html = rendered(executed, "html").read_text(encoding="utf-8")
    assert_whole(without_tags(html))
    assert len(re.findall(r'<img src="[^"]*\.png"', html)) == FIGURES


def test_quarto_to_word(executed):
    with zipfile.ZipFile(rendered(executed, "docx")) as word:
        document = word.read("word/document.xml").decode()
    assert_whole(without_tags(document))
    assert document.count("<pic:pic>") == FIGURES
    assert document.count("<w:tbl>") > 5
