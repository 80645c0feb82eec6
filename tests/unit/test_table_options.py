"""`compare`'s choice of rows, odds ratios, balance tables and effects by group."""

import io
import subprocess

import docx
import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from r_values import printed

import nbreg
from nbreg import NbregError

AWKWARD = ["1. <b>a</b> & $b$", "- 50% [x]_y #1", "    \\input{z} | *c*", "(a) =1+1"]


@pytest.fixture(scope="module")
def fits():
    short = nbreg.lm("lwage ~ educ", nbreg.dataset("wage1"))
    middle = short.update("~ . + exper + I(exper^2)")
    return short, middle, middle.update("~ . + tenure + factor(numdep)")


def labels(table):
    return [row.label for row in table.rows if row.kind == "value"]


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ({"keep": "exper"}, ["exper", "I(exper^2)"]),
        ({"keep": ["I(exper^2)", "^educ$"]}, ["educ", "I(exper^2)"]),
        ({"keep": "e", "drop": ["factor(numdep)", "(Intercept)", "^ex|2"]}, ["educ", "tenure"]),
        ({"keep": ["educ", "ten"], "order": "tenure"}, ["tenure", "educ"]),
    ],
)
def test_terms_are_chosen_by_name_or_pattern(fits, options, shown):
    assert labels(nbreg.compare(*fits, **options)) == shown


def test_several_terms_make_one_row(fits):
    groups = {"Controls": ["exper", "I(exper^2)", "tenure"], "Family": "numdep", "Powers": r"\^"}
    table = nbreg.compare(*fits, collapse=groups)
    assert labels(table) == ["(Intercept)", "educ"]
    assert table.to_frame().loc[list(groups)].to_numpy().tolist() == [
        ["No", "Some", "Yes"],
        ["No", "No", "Yes"],
        ["No", "Yes", "Yes"],
    ]


def test_rows_of_ones_own(fits):
    rows = {
        "Mean": [1.6233, 0.04, None],
        "Units": np.array([5.0, 60, 7]),
        "Trend": [True, False, "?"],
    }
    found = nbreg.compare(*fits, rows=rows | {"Sample": "All"}).to_frame()
    assert found.loc[[*rows, "Sample"]].to_numpy().tolist() == [
        ["1.6233", "0.0400", ""],
        ["5", "60", "7"],
        ["Yes", "No", "?"],
        ["All", "All", "All"],
    ]


def test_odds_ratios_beside_coefficients():
    linear = nbreg.lm("inlf ~ kidslt6", nbreg.dataset("mroz"))
    logit = linear.update(family="logit")
    options = {"beneath": ["se", "interval", "t"], "digits": 3, "keep": "kids"}
    found = nbreg.compare(linear, logit, exponentiate=[False, True], **options).to_frame()
    b, se, t, _, lower, upper = logit.tidy().loc["kidslt6"]
    assert found.iloc[:4, 1].tolist() == [
        f"{np.exp(b):.3f}***",
        f"({np.exp(b) * se:.3f})",
        f"[{np.exp(lower):.3f}, {np.exp(upper):.3f}]",
        f"t = {t:.3f}",
    ]
    assert found.iloc[0, 0] == f"{linear.coef['kidslt6']:.3f}***"
    assert found.loc["Estimate"].tolist() == ["coefficient", "odds ratio"]


def test_the_magics_take_the_same_options(fits):
    options = {"keep": ["educ"], "collapse": {"Controls": ["exper", "tenure"]}, "notes": "Mine."}
    options |= {"rows": {"K": [1, 2.5], "S": ["a", "b"]}, "exponentiate": [False, True]}
    script = (
        f"compare(lm({fits[0].formula}, wage1), lm({fits[2].formula}, wage1), keep = 'educ',"
        " collapse = list(Controls = c('exper', 'tenure')), notes = 'Mine.',"
        " rows = list(K = c(1, 2.5), S = c('a', 'b')), exponentiate = c(FALSE, TRUE))"
    )
    assert printed(script).endswith(repr(nbreg.compare(fits[0], fits[2], **options)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"exponentiat": True}, "no option `exponentiat`. Did you mean `exponentiate`"),
        ({"omit": ["educ"]}, "no option `omit`.*`drop`"),
        ({"keep": "edcu"}, "Did you mean `educ`"),
        ({"drop": "log("}, "no regular expression"),
        ({"rows": {"A": [1, 2]}}, "2 values for 3 fits"),
        ({"rows": ["A", 1, 2, 3]}, "maps each label"),
        ({"exponentiate": "yes"}, "True, False"),
        ({"collapse": {"Controls": []}}, "and terms"),
    ],
)
def test_a_mistaken_option_is_named(fits, options, cause):
    with pytest.raises(NbregError, match=cause):
        nbreg.compare(*fits, **options)


def awkward_table(fits):
    rows = {AWKWARD[0]: AWKWARD[1:]}
    return nbreg.compare(*fits, rows=rows, notes=AWKWARD, collapse={AWKWARD[1]: "exper"})


def test_the_users_text_stays_text(fits):
    table = awkward_table(fits)
    tokens = MarkdownIt("commonmark").enable("table").parse(table.to_markdown())
    assert not {token.type for token in tokens} & {"list_item_open", "code_block"}
    inline = [token.children for token in tokens if token.type == "inline"]
    texts = ["".join(part.content for part in each if part.type == "text") for each in inline]
    assert texts[-4:] == [note.strip() for note in AWKWARD]
    assert "<b>a" not in table.to_html()
    page = docx.Document(io.BytesIO(table.contents("t.docx")))
    assert [each.text for each in page.paragraphs][-4:] == AWKWARD
    assert AWKWARD in [[cell.text for cell in row.cells] for row in page.tables[0].rows]


@pytest.mark.full
def test_latex_compiles_and_a_label_is_found(fits, tmp_path):
    labelled = printed("stargazer(lm(mpg ~ wt, mtcars), label = 'tab:a_b', title = 'Доход & 5%')")
    balance = nbreg.describe(nbreg.dataset("iris"), by="Sepal.Length > 6", test=True)
    body = "\n\n".join(
        [awkward_table(fits).to_latex(), labelled[labelled.index("\\begin") :], balance.to_latex()]
    )
    opening = r"\documentclass{article}\usepackage{booktabs}\begin{document}See \ref{tab:a_b}."
    (tmp_path / "t.tex").write_text(f"{opening}\n\n{body}\n\\end{{document}}", encoding="utf-8")
    for command in [
        *["pdflatex -halt-on-error -interaction=batchmode t.tex"] * 2,
        "pdftotext t.pdf",
    ]:
        subprocess.run(command.split(), cwd=tmp_path, check=True)
    text = (tmp_path / "t.txt").read_text(encoding="utf-8")
    for expected in ["See 1.", "Table 1: Dokhod & 5%", r"\input{z}", "Welch"]:
        assert expected in text


@pytest.mark.parametrize("seed", range(4))
def test_effects_by_group_on_rows_and_with_weights_agree(seed):
    random = np.random.default_rng(seed)
    d = pd.DataFrame({"x": random.normal(size=200), "w": random.integers(0, 4, 200)})
    d["f"], d["g"] = random.choice(list("abc"), (2, 200))
    d["y"] = random.poisson(np.exp(d.x / 3))
    d.loc[:9, "x"] = np.nan
    fit = nbreg.glm("y ~ scale(x) * f + I(x > 1)", d, family="poisson")
    grouped = nbreg.margins(fit, by=["f", "g"], weights="w")
    part = d[(d.f == "b") & (d.g == "c")]
    alone = nbreg.margins(fit, data=part.loc[part.index.repeat(part.w)].reset_index())
    np.testing.assert_allclose(grouped.xs(("b", "c"), level=["f", "g"]), alone, rtol=1e-6)
    shares = d.dropna().g.value_counts(normalize=True)
    parts = nbreg.margins(fit, by="g").estimate.unstack()
    whole = nbreg.margins(fit).estimate
    np.testing.assert_allclose((parts @ shares)[whole.index], whole, rtol=1e-6)


def test_groups_and_chosen_values_label_the_rows():
    shown = printed("margins(lm(wage ~ educ * exper, wage1), list(exper = 1:2), by = female)")
    assert "educ, female = 1 at exper = 2" in shown


def test_a_balance_table_says_what_it_left_out():
    d = pd.DataFrame({"g": [0, 0, 0, 1, 1, 1, None], "x": [1, 2, None, 4, 6, 8, 9], "k": 0.1})
    d["day"], d["f"] = pd.date_range("2020", periods=7), list("aabbbaa")
    table = nbreg.describe(d, by="g", test=True)
    assert table.to_frame().loc["x"].tolist() == ["1.50", "6.00", "4.50*", "3.00", "0.0460", "5"]
    assert table.to_frame().loc["k", "p"] == ""
    assert [note.split()[-1] for note in table.notes[1:]] == ["f.", "day.", "row."]
    with pytest.raises(NbregError, match="two groups"):
        nbreg.describe(d, test=True)


def test_the_levels_of_i_are_contrasted_with_a_named_one():
    fit = nbreg.lm("lwage ~ i(year, ref = 1983)", nbreg.dataset("wagepan"))
    effect = nbreg.margins(fit).loc["year1983 - 1980", "estimate"]
    assert effect == pytest.approx(-fit.coef["year::1980"])
