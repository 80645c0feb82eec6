"""A notebook's numbers, notes and figures come through each way of exporting it."""

import re
import subprocess
import sys
import zipfile
from html import unescape
from pathlib import Path

import nbformat
import pytest
from hosts import SETUP, Jupyter, chromium, offline_page, write_notebook
from nbclient import NotebookClient
from nbconvert import HTMLExporter, LatexExporter

pytestmark = pytest.mark.full
CELLS = [
    'fit = %lm wage ~ educ, data = wage1, vcov = "HC1"\nfit',
    "nbreg.compare(fit, fit.update('~ . + exper'))",
    "nbreg.breusch_pagan(fit)",
    "nbreg.steps(fit)",
    "nbreg.plot(fit)",
    "nbreg.optim(fit)",
    "%%lm data = wage1\nmean(wage)\nhist(wage)",
    "%explore wage ~ tenure, data = wage1",
    "%%lm\nsummary(fit)\nanova(lm(wage ~ educ, wage1))\nhead(wage1)\nt.test(wage1$wage)",
    "%lm wage ~ poly(exper, slider(2, 1, 6)), data = wage1",
    "nbreg.specifications(fit, 'educ', ['tenure', 'female'])",
    "nbreg.experiment('omitted_variable', reps=100)",
    "nbreg.describe(wage1[['wage', 'educ']])",
]
FIGURES = 6
RIGHT_MARGIN = 550  # points, a little beyond the text of nbconvert's page
# An estimate, a robust SE, R², N, a note, a second model, a test, X'X, a mean, the explorer.
WORDS = ["0.5413", "0.0612", "0.1648", "526", "robust (HC1)", "0.644", "Breusch-Pagan", "87,040"]
WORDS += ["5.896103", "0.177"]


def assert_whole(text):
    text = " ".join(text.split())
    assert [words for words in WORDS if words not in text] == []
    assert not re.search(r"</?(t[dhr]|thead|tbody|sup|details|img)\b|base64|Loading widget", text)


def run(source, folder):
    notebook = nbformat.read(source, 4)
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    nbformat.write(notebook, folder / "work.ipynb")
    return folder / "work.ipynb"


@pytest.fixture(scope="module")
def executed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    write_notebook(folder / "work.ipynb", [SETUP, *CELLS])
    return run(folder / "work.ipynb", folder)


def test_sanitised_html_keeps_its_layout(executed):
    html, _ = HTMLExporter(sanitize_html=True).from_filename(executed)
    executed.with_name("sanitised.html").write_text(html, encoding="utf-8")
    with chromium() as browser, offline_page(browser, width=1000) as page:
        page.goto(executed.with_name("sanitised.html").as_uri())
        fit, _, _, steps = (page.locator(".jp-Cell").nth(at) for at in range(1, 5))
        # The notes don't stretch the column of names, and the names start at one margin.
        names = [
            fit.get_by_text(name, exact=True).bounding_box() for name in ("(Intercept)", "educ")
        ]
        assert names[0]["x"] == names[1]["x"]
        assert fit.get_by_text("0.5413").bounding_box()["x"] - names[0]["x"] < 150
        assert steps.bounding_box()["height"] < 5_000
        assert "more rows" not in steps.inner_text()
        summary = page.locator("pre code", has_text="Signif. codes")
        assert "monospace" in summary.evaluate("each => getComputedStyle(each).fontFamily")


def printed(path):
    """The text of the PDF, whose pages hold all of it, and its number of pictures."""
    export = [sys.executable, "-m", "jupyter", "nbconvert", "--to", "pdf", "--log-level", "ERROR"]
    subprocess.run([*export, path], check=True)
    pdf = path.with_suffix(".pdf")
    boxes = subprocess.check_output(["pdftotext", "-bbox", pdf, "-"], text=True)
    ends = re.findall(r'xMax="([\d.]+)"[^>]*>[^<]{1,60}<', boxes)  # an exercise's key is longer
    assert max(map(float, ends)) < RIGHT_MARGIN
    images = subprocess.check_output(["pdfimages", "-list", pdf], text=True)
    pictures = len(re.findall(r"\d image ", images))
    text = subprocess.check_output(["pdftotext", "-layout", pdf, "-"], text=True)
    assert not re.search("[\ufffd\uffff]", text)  # a letter that the font lacks
    return text, pictures


def test_nbconvert_to_pdf(executed):
    text, pictures = printed(executed)
    assert_whole(text)
    assert pictures == FIGURES


def test_a_lab_as_a_pdf(tmp_path):
    lab = run(Path(__file__).parents[2] / "notebooks/5-heteroskedasticity.ipynb", tmp_path)
    outputs = (each for cell in nbformat.read(lab, 4).cells for each in cell.get("outputs", ()))
    text, pictures = printed(lab)
    assert pictures == sum("image/png" in each.get("data", ()) for each in outputs) > 0
    assert "Breusch-Pagan" in text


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
