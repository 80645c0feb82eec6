"""Side-by-side tables and equations, in each format."""

import csv
import shutil
import subprocess
import unicodedata
import zipfile
from html.parser import HTMLParser

import docx
import pytest
from answers import d

import nbreg

AWKWARD = "a_b & <i>$x$</i> | 50%"


class Text(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.pieces, self.tags = [], set()
        self.feed(html)

    def handle_data(self, data):
        self.pieces.append(data)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)


@pytest.fixture
def awkward():
    return nbreg.lm(
        f"y ~ `{AWKWARD}` + I(z^2) + g",
        d.rename(columns={"x": AWKWARD}),
        weights="1/z",
        vcov="~firm",
    )


def test_ols_beside_wls():
    ols = nbreg.lm("y ~ x", nbreg.dataset("fan_noise"))
    table = nbreg.compare(OLS=ols, WLS=ols.update(weights='fgls("abs")'))
    frame = table.to_frame()
    assert frame[:4].to_numpy().tolist() == [
        ["-2.60", "1.82"],
        ["(8.50)", "(2.26)"],
        ["1.30***", "1.20***"],
        ["(0.15)", "(0.10)"],
    ]
    assert frame.loc["N"].tolist() == ["200", "200"]
    assert frame.loc["R²", "WLS"].endswith("†")
    assert "not comparable" in repr(table)
    assert "*** p < 0.001" in repr(table)


def test_options():
    fits = nbreg.lm("y ~ x + g", d), nbreg.lm("y ~ x + xm | firm", d)
    options = {
        "beneath": "interval",
        "digits": 1,
        "stars": False,
        "statistics": ["nobs"],
        "labels": {"x": "Size"},
    }
    table = nbreg.compare(*fits, order=["x"], collapse=["g"], **options)
    frame, (lower, upper) = table.to_frame(), fits[0].confint().loc["x"]
    assert list(frame.index) == [
        "Size",
        "",
        "(Intercept)",
        "",
        "xm",
        "",
        "g",
        "firm fixed effects",
        "N",
    ]
    assert frame.iloc[:2, 0].tolist() == [f"{fits[0].coef['x']:.1f}", f"[{lower:.1f}, {upper:.1f}]"]
    assert frame.loc[["g", "firm fixed effects"]].to_numpy().tolist() == [
        ["Yes", "No"],
        ["No", "Yes"],
    ]
    assert "different rows" in repr(table)


def test_names_stay_text_in_html(awkward):
    for html in (
        awkward._repr_html_(),
        awkward.summary()._repr_html_(),
        nbreg.compare(awkward).to_html(),
        nbreg.steps(awkward)._repr_html_(),
    ):
        text = Text(html)
        assert AWKWARD in "".join(text.pieces)
        assert "i" not in text.tags


def test_names_stay_text_in_markdown(awkward):
    from nbconvert.filters import markdown2html

    text = Text(markdown2html(nbreg.compare(awkward).to_markdown()))
    assert f"`{AWKWARD}`" in "".join(text.pieces)
    assert "table" in text.tags
    assert not {"i", "code", "em"} & text.tags


def compiled(body, folder):
    """The text of the PDF, and pdflatex's log."""
    assert shutil.which("pdflatex"), "pdflatex is needed: run `bash tests/run`"
    preamble = r"\documentclass[11pt]{article}\usepackage{booktabs,amsmath}"
    document = rf"{preamble}\begin{{document}}\noindent {body}\end{{document}}"
    (folder / "t.tex").write_text(document, encoding="utf-8")
    options = {"cwd": folder, "check": True, "stdin": subprocess.DEVNULL}
    subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], **options)
    text = subprocess.check_output(["pdftotext", "t.pdf", "-"], cwd=folder, text=True)
    return text, (folder / "t.log").read_text(encoding="latin-1")


@pytest.mark.full
def test_latex_compiles_and_keeps_the_names(awkward, tmp_path):
    table = nbreg.compare(awkward, awkward, beneath="interval")
    text, _ = compiled(f"{table.to_latex()}\n\n{nbreg.equation(awkward).to_latex()}", tmp_path)
    assert "".join(text.split()).count("&<i>$x$</i>|50%") == 2


def test_a_long_factor_folds_into_one_row():
    html = nbreg.lm("lifeExp ~ year + country", nbreg.dataset("gapminder"))._repr_html_()
    assert html.count('role="button"') == 1
    assert html.count("display:var(--fold1,none)") == 141
    assert html.index("country: 141 coefficients") < html.index("countryZimbabwe")


def test_html_reads_whole_under_the_sanitiser(awkward):
    from nbconvert.filters.strings import clean_html

    folded = nbreg.lm("lifeExp ~ year + country", nbreg.dataset("gapminder"))
    shown = [awkward, awkward.summary(), awkward.f_test, folded, nbreg.compare(awkward, awkward)]
    for thing in [*shown, nbreg.steps(awkward)]:
        html = thing._repr_html_()
        assert "".join(Text(clean_html(html)).pieces) == "".join(Text(html).pieces)


def test_formula_facts_and_notes_lie_inside_tables(wage1):
    html = nbreg.lm("wage ~ educ", wage1)._repr_html_()
    inside = "".join(Text(html[html.index("<table") : html.rindex("</table>")]).pieces)
    for part in ("wage ~ educ", "0.5413", "N 526", "R² 0.1648", "Standard errors: classical"):
        assert part in inside


def words_of(path):
    if path.suffix != ".docx":
        return path.read_text(encoding="utf-8-sig")
    return "".join(Text(zipfile.ZipFile(path).read("word/document.xml").decode()).pieces)


@pytest.mark.parametrize("ending", [".docx", ".tex", ".html", ".md", ".csv"])
def test_a_saved_table_has_its_numbers_and_notes(wage1, tmp_path, ending):
    table = nbreg.compare(nbreg.lm("wage ~ educ", wage1), title="Pay")
    table.save(tmp_path / f"pay{ending}")
    words = words_of(tmp_path / f"pay{ending}")
    for part in ("Pay", "educ", "0.541", "(0.053)", "526", "Standard errors in parentheses"):
        assert part in words


def test_word_and_csv_keep_each_cell_apart(awkward, tmp_path):
    table = nbreg.compare(awkward)
    table.save(tmp_path / "t.docx")
    table.save(str(tmp_path / "t.CSV"))
    expected = [list(table.header), *table.to_frame().reset_index().to_numpy().tolist()]
    rows = docx.Document(tmp_path / "t.docx").tables[0].rows
    assert [[cell.text for cell in row.cells] for row in rows] == expected
    with (tmp_path / "t.CSV").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[: len(expected)] == expected


@pytest.mark.parametrize(("name", "words"), [("t.xlsx", r"\.docx"), ("no/t.tex", "folder exists")])
def test_a_file_that_cannot_be_saved(awkward, tmp_path, name, words):
    with pytest.raises(nbreg.NbregError, match=words):
        nbreg.compare(awkward).save(tmp_path / name)


@pytest.mark.full
def test_long_foreign_wide_and_tall_tables_fit_the_page(tmp_path):
    names = [
        "Dépenses publicité de l'année précédente, toutes régions (k€)",
        "Доход",
        "收入",
        "mąż",
    ]
    frame = d.rename(columns=dict(zip(["x", "z", "u", "g"], names, strict=True)))
    fit = nbreg.lm("y ~ `{}` * `{}` + `{}` * {}".format(*names), frame, vcov="~firm + year")
    tall = nbreg.lm("lifeExp ~ year + country", nbreg.dataset("gapminder"))
    tables = [
        nbreg.compare(*[fit] * 8, beneath="interval"),
        nbreg.compare(fit),
        nbreg.compare(tall),
    ]
    parts = [table.to_latex() for table in tables] + [fit._table.to_latex(), tall._table.to_latex()]
    text, log = compiled("\n\n\\noindent\n".join(parts), tmp_path)
    assert "Overfull" not in log
    for part in ("Dokhod", "ShouRu", "Dépenses", "Zimbabwe", "(8)"):
        assert part in unicodedata.normalize("NFC", text)


def test_one_interaction_is_one_row():
    first, second = nbreg.lm("y ~ x * g", d), nbreg.lm("y ~ g * x", d)
    frame = nbreg.compare(first, second, beneath=None, statistics=[]).to_frame()
    assert list(frame.index) == list(first.coef.index)
    assert frame["(1)"].equals(frame["(2)"])


def test_subsets_are_named_and_three_fits_get_a_true_note(wage1):
    everyone = nbreg.lm("wage ~ educ", wage1)
    women, men = (everyone.update(subset=f"female == {flag}") for flag in (1, 0))
    table = nbreg.compare(everyone, women, men)
    assert table.to_frame().loc["Rows"].tolist() == ["all", "female == 1", "female == 0"]
    assert table.notes[-1] == "The models don't all use the same rows."


def test_vcov_reaches_every_column(wage1):
    fit = nbreg.lm("wage ~ educ", wage1)
    frame = nbreg.compare(fit, fit, vcov="HC1", digits=4).to_frame()
    assert frame.iloc[3].tolist() == ["(0.0613)", "(0.0613)"]  # sandwich's vcovHC


def test_a_small_estimate_is_never_printed_as_zero(wage1):
    fit = nbreg.lm("lwage ~ exper + expersq + educ", wage1)
    frame = nbreg.compare(fit, digits=2).to_frame()
    assert frame.loc[["expersq", "educ"], "(1)"].tolist() == ["-0.00071***", "0.09***"]
    with pytest.raises(nbreg.NbregError, match="whole number"):
        nbreg.compare(fit, digits=True)


def test_readable_labels_keep_r_names_on_hover():
    table = nbreg.compare(nbreg.lm("y ~ I(x^2) + z:factor(g)", d), readable=True, beneath=None)
    assert list(table.to_frame().index[:3]) == ["Intercept", "x²", "z × g: East"]
    assert 'title="I(x^2)"' in table.to_html()


def test_a_logit_beside_a_linear_probability_model():
    mroz = nbreg.dataset("mroz")
    table = nbreg.compare(nbreg.lm("inlf ~ educ", mroz), nbreg.glm("inlf ~ educ", mroz, "logit"))
    frame = table.to_frame()
    assert frame.loc["Estimator"].tolist() == ["OLS", "Logit"]
    assert frame.loc["R²"].tolist() == ["0.035", "0.026 (McFadden)"]
    assert "different scales" in repr(table)
