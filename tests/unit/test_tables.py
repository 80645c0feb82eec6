"""Side-by-side tables and equations, in each format."""

import shutil
import subprocess
from html.parser import HTMLParser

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


@pytest.mark.system
def test_latex_compiles_and_keeps_the_names(awkward, tmp_path):
    assert shutil.which("pdflatex"), "pdflatex is needed: run `bash tests/run`"
    body = f"{nbreg.compare(awkward, awkward, beneath='interval').to_latex()}\n\n{nbreg.equation(awkward).to_latex()}"
    document = rf"\documentclass{{article}}\usepackage{{booktabs,amsmath}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "t.tex").write_text(document, encoding="utf-8")
    subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, check=True, stdin=subprocess.DEVNULL
    )
    text = subprocess.run(
        ["pdftotext", "t.pdf", "-"], cwd=tmp_path, check=True, capture_output=True, text=True
    ).stdout
    assert "".join(text.split()).count("&<i>$x$</i>|50%") == 2


def test_a_long_factor_folds_into_one_row():
    html = nbreg.lm("lifeExp ~ year + country", nbreg.dataset("gapminder"))._repr_html_()
    assert html.count('role="button"') == 1
    assert html.count("display:var(--fold1,none)") == 141
    assert html.index("country: 141 coefficients") < html.index("countryZimbabwe")
