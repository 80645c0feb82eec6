"""`nbreg publish`: text, maths, outputs, what is kept off the page, and refusals."""

import base64
import contextlib
import gzip
import io
import re
import time

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbclient.output_widget import OutputWidget
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell

import nbreg
from nbreg import cli
from nbreg.publishing.cells import shown
from nbreg.publishing.prose import Prose
from nbreg.publishing.running import started
from nbreg.widgets.bundle import SCRIPT, STYLES

EXPERIMENT = "SECRET <- 2; x <- rnorm(9); y <- rnorm(9); shut <- lm(y ~ x); truth(x = 0)"
PICTURE = b"\x89PNG not really"
ADDRESS = f"data:image/png;base64,{base64.b64encode(PICTURE).decode()}"


def code(source, *tags):
    return new_code_cell(source, metadata={"tags": list(tags)})


def rendered(text, folder=None, attachments=None):
    notes = []
    prose = Prose(folder, notes)
    html = prose.formulas.typeset(prose.markdown(text, attachments), notes)
    return BeautifulSoup(html, "html.parser"), notes


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("$a*b$ and $c*d$", ["a∗b", "c∗d"]),
        (r"From $5 to $25, or \$3, for each $x$.", ["x"]),
        ("$ x_1 $ and $2y$", ["x1", "2y"]),
        ("`d$x + d$y` and\n```r\nd$x + d$y\n```\n\n    d$x + d$y", []),
        ("| a |\n|---|\n| $y|x$ |", ["y|x"]),
        ('<div class="alert">$x$</div>', ["x"]),
        ("> $$a\n> + b$$", ["a+b"]),
        (r"\\(x\\) and \\[y\\]", ["x", "y"]),
        (r"$\newcommand{\R}{Q}\DeclareMathOperator{\V}{Var}$ $\V\R$", ["", "Var\u2061Q"]),
        (r"\begin{eqnarray*}a &=& b\end{eqnarray*}", ["a=b"]),
        (r"$$\begin{split}a &= b\end{split}$$", ["a=b"]),
        (r"$\eqref{e}$ $$a \label{e}$$ $$b \tag{7}$$", ["(1)", "a(1)", "b(7)"]),
        (r"$$\text{if $x$ is} \mbox{so}$$", ["ifxisso"]),
        (r"$\text{\$5 or \$6}$", ["$5or$6"]),
    ],
)
def test_formulas_are_found_where_jupyter_finds_them(text, formulas):
    soup, notes = rendered(text)
    assert ["".join(each.text.split()) for each in soup("math")] == formulas
    assert notes == []
    assert "formula" not in soup.text


def test_the_lines_of_a_formula_stay_apart():
    soup, _ = rendered(r"$$a \\ b$$")
    assert [row.text for row in soup("mtr")] == ["a", "b"]


def test_a_formula_that_cannot_be_typeset_shows_as_text():
    soup, notes = rendered(r"$\foo <b>$ $x$")
    assert (soup.code.text, soup.math.text, soup.b) == (r"$\foo <b>$", "x", None)
    assert notes == [r"A formula can't be typeset, and shows as written: $\foo <b>$"]


def test_an_equation_of_a_fit_is_typeset():
    frame = nbreg.dataset("wage1").rename(columns={"educ": "years_$ & 100%"})
    for model in ["log(wage) ~ `years_$ & 100%` + I(exper^2) + female:married", "wage ~ exper"]:
        notes = []
        prose = Prose(None, notes)
        html = prose.latex(nbreg.equation(nbreg.lm(model, frame))._repr_latex_())
        assert "<math" in prose.formulas.typeset(html, notes)
        assert notes == []


def test_pictures_go_inside_the_page(tmp_path):
    (tmp_path / "my fig.png").write_bytes(PICTURE)
    (tmp_path / "marks.csv").write_text("Ann,3")
    text = (
        '![$x$](my%20fig.png) <img src="my fig.png"> ![](attachment:a.png) ![lost](no.png)'
        " ![](marks.csv) ![](https://example.org/a.png) [data](d.csv)"
    )
    attachments = {"a.png": {"image/png": base64.b64encode(PICTURE).decode()}}
    soup, notes = rendered(text, tmp_path, attachments)
    assert [each["src"] for each in soup("img")] == [*[ADDRESS] * 3, "https://example.org/a.png"]
    assert soup.img["alt"] == "$x$"
    assert notes == [
        "There is no picture no.png, so the page does without it.",
        "There is no picture marks.csv, so the page does without it.",
        "The page needs the network for https://example.org/a.png.",
        "A link leads to d.csv. Put that beside the page.",
    ]


def test_text_has_links_and_no_comments_or_scripts():
    soup, _ = rendered(
        "## Two words\n<!-- it is $42$ -->See https://a.org/b?c=1&d. <script>1</script>"
    )
    assert str(soup).split() == [
        *["<h2", 'id="Two-words">Two', "words</h2>", "See", "<a"],
        'href="https://a.org/b?c=1&amp;d">https://a.org/b?c=1&amp;d</a>.',
    ]


KEY = nbreg.key(524)


@pytest.mark.parametrize(
    ("cell", "source"),
    [
        (code("answer = 524", "solution"), None),
        (code(f'answer = 524\ncheck(answer, "{KEY}")'), None),
        (code(f'%%lm\nanswer <- 524\ncheck(answer, "{KEY}")'), None),
        (code("secret = nbreg.key(524)\nsecret"), None),
        (new_code_cell("a = 524", metadata={"nbgrader": {"solution": True}}), None),
        (code(f'n = 526\nanswer = ...\ncheck(answer, "{KEY}")'), "n = 526\nanswer = ..."),
        (code("f = 1\n### BEGIN SOLUTION\na = 524\n### END SOLUTION"), "f = 1\n# Your code here"),
        (code("f()\n### BEGIN HIDDEN TESTS\nassert a == 524\n### END HIDDEN TESTS"), "f()"),
    ],
)
def test_answers_stay_off_the_page_unless_asked_for(cell, source):
    (plan,) = shown([cell], with_code=True, with_solutions=False)
    assert (plan.source if plan.input == "shown" else None, plan.output) == (source, "removed")
    (whole,) = shown([cell], with_code=True, with_solutions=True)
    assert (whole.source, whole.input, whole.output) == (cell.source, "shown", "shown")


@pytest.mark.parametrize("tags", [(), ("solution",)])
def test_what_is_computed_from_an_answer_stays_off_the_page(tags):
    later = ["%%lm\nshare <- 100 * b", "print(share)", "n", "b = 1", "b"]
    cells = [code("n = 9"), code("b = n / 7", *tags), code(f"nbreg.check(b, {nbreg.key(9 / 7)!r})")]
    cells += [code("b", "given"), *map(code, later)]
    plans = shown(cells, with_code=True, with_solutions=False)[3:]
    assert [plan.source for plan in plans] == ["b", *later]
    assert [at for at, plan in enumerate(plans) if plan.output == "removed"] == [1, 2]


@pytest.mark.parametrize(
    ("cell", "with_code", "expected"),
    [
        (code("def key(x): return sorted(x, key=len)"), True, ("shown", "shown")),
        (code("1"), False, ("removed", "shown")),
        (new_markdown_cell("1"), False, ("shown", "shown")),
        (code("1", "remove_output"), True, ("shown", "removed")),
        (code("1", "hide-cell"), True, ("folded", "folded")),
        (code("#| echo: false\n1"), True, ("removed", "shown")),
        (
            new_code_cell("1", metadata={"jupyter": {"source_hidden": True}}),
            True,
            ("folded", "shown"),
        ),
    ],
)
def test_tags_say_what_is_shown(cell, with_code, expected):
    (plan,) = shown([cell], with_code, with_solutions=False)
    assert (plan.input, plan.output) == expected


def publish(folder, cells, *options, **metadata):
    """The page, and what the command printed."""
    nbformat.write(new_notebook(cells=cells, metadata=metadata), folder / "week.ipynb")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        cli.main(["publish", str(folder / "week.ipynb"), *options])
    return (folder / "week.html").read_text(encoding="utf-8"), printed.getvalue()


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    folder = tmp_path_factory.mktemp("week")
    (folder / "d.csv").write_text("x,y\n1,2\n2,3\n3,7\n4,8\n")
    cells = [
        new_raw_cell('---\ntitle: "Wages & <school>"\nauthor: SECRET\n---'),
        new_raw_cell(r"\SECRET", metadata={"raw_mimetype": "text/latex"}),
        new_raw_cell("<hr id=raw>", metadata={"raw_mimetype": "text/html"}),
        code("%load_ext nbreg\nimport nbreg, warnings, ipywidgets\nprint('SECRET')", "remove-cell"),
        code('%%lm\nd <- read.csv("d.csv")\nSECRET <- 2\nSECRET + 40\nSECRET + 41', "remove-input"),
        code("%%lm\nk <- slider(3, 1, 4)\nSECRET * k\nSECRET * 50", "remove-input"),
        code("%%lm\nnrow(d)\nslider(1, 1, 2)"),
        code("%explore y ~ x, data = d"),
        code("warnings.warn('careful')  # SECRET\nprint('1%\\r\\x1b[31m<done>')", "remove-input"),
        code("1 / 0", "raises-exception"),
        code("print('SECRET')", "remove-cell", "skip-execution"),
        code(f'answer = ...\nassert nbreg.check(answer, "{KEY}")'),
        code("ipywidgets.interact(lambda size=3: print('twice', 2 * size));"),
        code("closed = nbreg.live('cat(\"was\", slider(7, 1, 9))')\nclosed"),
        code("closed.close()"),
        code(f"trial = nbreg.experiment({EXPERIMENT!r}, reps=40)\ntrial", "remove-input"),
        code("trial.snapshot()", "remove-input"),
        code("trial.close()"),
    ]
    page, printed = publish(folder, cells, kernelspec={"name": "absent", "display_name": "A"})
    return folder, page, printed


def test_a_page_shows_each_kind_of_output(week):
    soup = BeautifulSoup(week[1], "html.parser")
    outputs = [each.text.strip() for each in soup.select(".output")]
    assert soup.title.text == soup.h1.text == "Wages & <school>"
    assert soup.select("hr#raw")
    assert {
        "[1] 42\n[1] 43",
        "UserWarning: careful",
        "<done>",
        "ZeroDivisionError: division by zero",
        "twice 6",
        "was 7",
    } <= set(outputs)
    assert "size = 3" in soup.main.text
    assert sum("shut" in text and "Coverage" in text for text in outputs) == 2
    assert any("2.2" in text and "Intercept" in text for text in outputs)  # the explorer's slope
    assert not soup.select("button, input, select")


def test_a_page_keeps_no_secret(week):
    folder, page, _ = week
    packed = re.findall(r'data-version="1">([^<]+)<', page)
    hidden, shown = (gzip.decompress(base64.b64decode(each)).decode() for each in packed)
    assert "[1] 8" in hidden
    assert "&gt; nrow(d)" in shown
    for secret in ("SECRET", KEY, str(folder), "ipykernel", "site-packages"):
        assert secret not in page + hidden + shown


def test_the_bundle_goes_in_once(week):
    assert (week[1].count(SCRIPT), week[1].count(STYLES)) == (1, 1)


def test_the_command_says_what_it_left_out(week):
    assert week[2].splitlines()[:-1] == [
        "This computer has no kernel `absent`, so the notebook ran on nbreg's own Python.",
        "Cell 8: This widget needs Python, so the page shows its results without its controls.",
        "Cell 13: A widget that is not nbreg's needs Python, so its controls are left out.",
        "Left out the answers in cell 12. --solutions shows them.",
    ]
    assert week[2].endswith("MB, with 2 live widgets.\n")


def test_a_failure_leaves_the_last_page_and_a_success_replaces_it(tmp_path):
    first, _ = publish(tmp_path, [code("1 / 0"), code("6 * 7")], "--allow-errors")
    assert "42" in first
    assert "<script" not in first
    with pytest.raises(SystemExit, match=r"(?s)Cell 2 failed.*nope\(\).*NameError"):
        publish(tmp_path, [new_markdown_cell("a"), code("nope()")])
    assert (tmp_path / "week.html").read_text(encoding="utf-8") == first
    assert "Again" in publish(tmp_path, [new_markdown_cell("Again")])[0]


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        ("{", [], "not a Jupyter notebook"),
        ('{"cells": [3], "metadata": {}}', [], "damaged"),
        ('{"cells": [], "metadata": {"kernelspec": {"language": "R"}}}', [], "nbreg import"),
        ("", ["-o", "a.ipynb"], "must end in .html"),
        ("", ["-o", "mine.html"], "add --force"),
        ("", ["--seconds", "0"], "above 0"),
    ],
)
def test_refusals(tmp_path, monkeypatch, contents, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.ipynb").write_text(contents)
    (tmp_path / "mine.html").write_text("mine")
    with pytest.raises(SystemExit, match=message):
        cli.main(["publish", "a.ipynb", *options])
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {
        "a.ipynb": contents,
        "mine.html": "mine",
    }


def test_a_reply_that_comes_while_an_output_widget_is_answered(tmp_path, monkeypatch):
    send = OutputWidget.send

    def send_late(widget, *arguments, **options):
        time.sleep(0.5)
        send(widget, *arguments, **options)

    monkeypatch.setattr(OutputWidget, "send", send_late)
    cell = code("import ipywidgets, time\nwith ipywidgets.Output(): display(7)\ntime.sleep(0.1)")
    limit = 60  # a reply that was missed is found only then, and `publish` sets no limit
    with started(new_notebook(cells=[cell]), "python3", tmp_path, limit) as kernel:
        deadline = time.monotonic() + limit
        kernel.run(0)
        assert time.monotonic() < deadline
        (outputs,) = (state["outputs"] for state in kernel.widgets.values() if "outputs" in state)
    assert outputs[0]["data"] == {"text/plain": "7"}
