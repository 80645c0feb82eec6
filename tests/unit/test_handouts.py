"""`nbreg handout`: no answer stays, given code does, and what can't be made safe is refused."""

import json
import lzma
import random
import re
from pathlib import Path

import nbformat
import pytest
from IPython.utils.capture import capture_output
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from nbreg import NbregError, key
from nbreg.cli import main
from nbreg.commands.lab import copy_labs
from nbreg.teach.exercises import OBSERVERS
from nbreg.teach.handout import handout
from nbreg.teach.handout.draft import Draft
from nbreg.teach.handout.running import Outcome

ROOT = Path(__file__).parents[2]
SLOPE, DF = 0.5413592547, 524
KEYS = {"K": key(SLOPE), "L": key(DF), "T": key("fixed"), "S": key(2)}
SETUP = 'import nbreg\nfrom nbreg import check, key\nd = nbreg.dataset("wage1")'
FIT = 'fit = nbreg.lm("wage ~ educ", d)'
BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
HIDE, SHOW = "### BEGIN HIDDEN TESTS", "### END HIDDEN TESTS"


def keyed(source):
    """In this file, "K" stands for the key of the slope, and so on."""
    return re.sub(r'"([KLTS])"', lambda found: f'"{KEYS[found[1]]}"', source)


def code(source, *tags, **metadata):
    return new_code_cell(keyed(source), metadata={"tags": list(tags), **metadata})


def text(source, *tags, **metadata):
    return new_markdown_cell(keyed(source), metadata={"tags": list(tags), **metadata})


def sources(notebook):
    return ["".join(cell["source"]) for cell in notebook["cells"]]


@pytest.fixture
def run(session, tmp_path, monkeypatch):
    """A kernel's stand-in, in this process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(session.shell, "showtraceback", lambda *_, **__: None)
    start = set(session.names)

    def outcome(piece):
        with capture_output() as captured:
            result = session.shell.run_cell(piece, store_history=False)
        error = result.error_before_exec or result.error_in_exec
        shown = "".join(each.data.get("text/plain", "") for each in captured.outputs)
        return Outcome(captured.stdout + shown, f"{type(error).__name__}: {error}" if error else "")

    def run(pieces):
        for name in set(session.names) - start:
            del session.names[name]
        return list(map(outcome, pieces))

    yield run
    OBSERVERS.clear()


@pytest.fixture
def made(run):
    def made(*cells, with_checks=True):
        cells = [code(cell) if isinstance(cell, str) else cell for cell in (SETUP, *cells)]
        result = handout(new_notebook(cells=cells), with_checks, run).notebook
        nbformat.validate(nbformat.v4.to_notebook_json(result))
        assert sources(result)[0] == SETUP
        return sources(result)[1:]

    return made


@pytest.mark.parametrize(
    "test",
    [
        'check(answer, "K")',
        'if check(answer, "K"):\n    print("Well done")\nelse:\n    print("No")',
        'ok = check(answer, "K")',
        'print(check(answer, "K"))  # run me',
        'assert nbreg.check(key="K", answer=answer), "Try again"',
        'check(\n    answer,\n    "K",\n);',
        'import nbreg as nb\nnb.check(answer, "K")',
        'from nbreg import check as mark\nmark(answer, "K")',
        'mark = nbreg.check\nmark(answer, "K")',
        'def mark(x):\n    return check(x, "K")\nmark(answer)',
        'mark = lambda x: check(x, "K")\nmark(x=answer)',
        'def grade():\n    return check(answer, "K")',
        'for each in [answer]:\n    check(each, "K")',
        'marks = [check(a, k) for a, k in zip([answer], ["K"])]',
        'secret = "K"\ntry:\n    assert check(answer, secret)\nexcept AssertionError:\n    pass',
        '%time check(answer, "K")',
        '!echo it\'s é\n%lm check(answer, "K")',
    ],
)
def test_a_check_is_found_wherever_it_stands(made, test):
    (cell,) = made(f'{FIT}\nanswer = fit.coef["educ"]  # the slope\n{test}')
    assert cell == keyed(f"answer = ...\n{test.removesuffix('  # run me')}")


@pytest.mark.parametrize(
    "cell",
    [
        'n = len(d)\nanswer = ...  # your code here\nprint("n is", n)\ncheck(answer, "K")  # run',
        'fit = nbreg.lm(...)\nanswer = fit.coef["educ"]\ncheck(answer, "K")',
        'fit = ...\ncheck(fit.coef["educ"], "K")\ncheck(fit.df_resid, "L")',
        'answer = None\nanswer2 = 0  # TODO\ncheck(answer, "K")\ncheck(answer2, "L")',
        'answer =   # your code here\ncheck(answer, "K")',
        'answer = ??? / d.educ.var()\ncheck(answer, "K")',
        'answer = ...\nanswer = round(answer, 3)\ncheck(answer, "K")',
        'def slope(x, y):\n    # your code here\n\ncheck(slope(d.educ, d.wage), "K")',
        'answer = 0\nfor x in d.educ:\n    pass\ncheck(answer, "K")',
        'b = 0\nwhile ...:\n    b += 1\ncheck(b, "K")',
        'answer = ...  # "fixed" or "random"\ncheck(answer, "T")',
        '# Exercise 2. Hint: use d.shape\nanswer = ...\ncheck(answer, "S")',
        '%%lm data = d\nm <- lm(wage ~ educ)\nanswer <- NA  # your code\ncheck(answer, "K")',
        '%%lm\nanswer <- # your code here\ncheck(answer, "K")',
        '%%lm\nm <- lm(___ ~ educ, d)\nanswer <- coef(m)[2]\ncheck(answer, "K")',
        "def check(x, y):\n    return x\nanswer = 3\ncheck(answer, 4)",
        'def key(x):\n    return -x\nsorted([1], key=key), key(2), "check(1, 2)"',
    ],
)
def test_a_starter_stays_as_it_is(made, cell):
    assert made(cell) == [keyed(cell)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([f'{FIT}\ncheck(fit.coef["educ"], "K")'], ['answer = ...\ncheck(answer, "K")']),
        (
            [FIT, 'check(0.541, "K")\nassert check(fit.df_resid, "L")'],
            [FIT, 'answer = ...\ncheck(answer, "K")\nanswer2 = ...\nassert check(answer2, "L")'],
        ),
        (
            ['for a, k in [(0.541, "K"), (524, "L")]:\n    check(a, k)'],
            [
                "answer = ...\nanswer2 = ...\n"
                'for a, k in [(answer, "K"), (answer2, "L")]:\n    check(a, k)'
            ],
        ),
        (
            [FIT, 'for name in ["educ"]:\n    check(fit.coef[name], "K")'],
            [FIT, 'for name in ["educ"]:\n    check(..., "K")'],
        ),
        (
            ['def grade():\n    df = len(d) - 2\n    return check(df, "L")'],
            ['def grade():\n    df = ...\n    return check(df, "L")'],
        ),
        (
            ['answer = ...\nanswer = 0.5414\ncheck(answer, "K")'],
            ['answer = ...\ncheck(answer, "K")'],
        ),
        (['é = "é"; b = 0.541; check(b, "K")'], ['é = "é"; b = ...; check(b, "K")']),
        (
            ['a = len(d) - 2\ncheck(a, "L")\nb = a - 522\ncheck(b, "S")'],
            ['a = ...\ncheck(a, "L")\nb = ...\ncheck(b, "S")'],
        ),
        (
            ['answer = 0\nfor x in d.educ:\n    answer += 1\nanswer -= 2\ncheck(answer, "L")'],
            ['answer = ...\ncheck(answer, "L")'],
        ),
        (
            [
                "# Find the slope.\nimport numpy as np\nw = nbreg.dataset('wage1')\n# For plots\n"
                "size = 3\n\n# It is the ratio.\nfit = %lm wage ~ educ, data = w\nfit.summary()\n"
                'answer = fit.coef["educ"]\nprint(answer)\ncheck(answer, "K")  # 0.54'
            ],
            [
                "# Find the slope.\nimport numpy as np\nw = nbreg.dataset('wage1')\n# For plots\n"
                'size = 3\n\nanswer = ...\nprint(answer)\ncheck(answer, "K")'
            ],
        ),
        (
            ['# Predict it.\nn = len(d)  # given\nk = 2\nb = n - k  # TODO\ncheck(b, "L")'],
            ['# Predict it.\nn = len(d)  # given\nb = ...  # TODO\ncheck(b, "L")'],
        ),
        ([f'{FIT}\nanswer = 0.541\ncheck(answer, "K")'], ['answer = ...\ncheck(answer, "K")']),
        (
            [f'{FIT}\nanswer = fit.df_resid\ncheck(answer, "L")', "fit.r2"],
            [f'{FIT}\nanswer = ...\ncheck(answer, "L")', "fit.r2"],
        ),
        (
            [f"{FIT}\nanswer = fit.df_resid", "1", 'check(answer, "L")'],
            ["answer = ...", "1", 'check(answer, "L")'],
        ),
        (
            [f'{FIT}\nb = fit.coef["educ"]', 'answer = round(b, 3)\ncheck(answer, "K")'],
            [f"{FIT}\nb = ...", 'answer = ...\ncheck(answer, "K")'],
        ),
        (
            [code("answer = 524", "Solution"), 'check(answer, "L")'],
            ['answer = ...\ncheck(answer, "L")'],
        ),
        (
            ["# Your code here", code("answer = 524", "solution"), 'check(answer, "L")'],
            ["# Your code here", 'check(answer, "L")'],
        ),
        (
            [
                code('def df(n):\n    "Of a line."\n    return n - 2', "exercise"),
                'check(df(526), "L")',
            ],
            ['def df(n):\n    "Of a line."\n    ...', 'check(df(526), "L")'],
        ),
        ([code(f"import os\n{FIT}\nfit.r2  # low", "exercise")], ["import os\nanswer = ..."]),
        ([code("answer = ...\nanswer = len(d)", "exercise")], ["answer = ..."]),
        (
            ['answer = ...  # d.educ.mean()\n# answer = len(d)\n# It is 2.\ncheck(answer, "S")'],
            ['answer = ...\ncheck(answer, "S")'],
        ),
        (
            ['answer = ...\n# Solution:\n# count the terms\ncheck(answer, "S")'],
            ['answer = ...\ncheck(answer, "S")'],
        ),
        (
            ['%%lm d\nm <- lm(wage ~ educ)\ncoef(m)[2] -> b\nif (TRUE) nbreg::check(b, "K")'],
            ['%%lm d\nb <- NA\nif (TRUE) nbreg::check(b, "K")'],
        ),
        (
            ['# R\n%%lm\nlibrary(car)\n(nrow(d) - 2) |> check(key = "L")'],
            ['# R\n%%lm\nlibrary(car)\nanswer <- NA\nanswer |> check(key = "L")'],
        ),
        (
            ["%%lm\ndf = nrow(d) - 2", 'check(df, "L")'],
            ["%%lm\ndf <- NA", 'check(df, "L")'],
        ),
        (['%lm check(nrow(d) - 2, "L")'], ['answer = ...\n%lm check(answer, "L")']),
        (
            ['%%time\nanswer = 524\ncheck(answer, "L")'],
            ['%%time\nanswer = ...\ncheck(answer, "L")'],
        ),
    ],
)
def test_an_answer_and_its_work_go(made, cells, expected):
    assert made(*cells) == list(map(keyed, expected))


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (
            f'n = len(d)\n{BEGIN}\nk = 2\nanswer = n - k\n{END}\nprint(n)\ncheck(answer, "L")',
            'n = len(d)\n# Your code here\nanswer = ...\nprint(n)\ncheck(answer, "L")',
        ),
        (
            f'# begin solution\n{FIT}\n#End_Solution\nanswer = fit.df_resid\ncheck(answer, "L")',
            '# Your code here\nfit = ...\nanswer = fit.df_resid\ncheck(answer, "L")',
        ),
        (
            f'def df(n):\n    {BEGIN}\n    return n - 2\n    {END}\ncheck(df(526), "L")',
            'def df(n):\n    ...  # Your code here\ncheck(df(526), "L")',
        ),
        (
            f'%%lm\nn <- nrow(d)\n{BEGIN}\nanswer <- n - 2\n{END}\ncheck(answer, "L")',
            '%%lm\nn <- nrow(d)\n# Your code here\nanswer <- NA\ncheck(answer, "L")',
        ),
        (
            f"secret = key(524)\nanswer = len(d) - 2\n{HIDE}\nassert check(answer, secret)\n{SHOW}",
            "answer = ...",
        ),
    ],
)
def test_markers_say_what_goes(made, cell, expected):
    assert made(cell) == [keyed(expected)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["answer = ...\ncheck(answer, key(524))"], 'answer = ...\ncheck(answer, "L")'),
        (["%%lm\nb <- NA\ncheck(b, key(nrow(d) - 2))"], '%%lm\nb <- NA\ncheck(b, "L")'),
        ([FIT, "k = nbreg.key(fit.df_resid)", "b = ...\ncheck(b, k)"], 'k = "L"'),
        (["true = len(d) - 2\nb = ...\ncheck(b, key(true))"], 'b = ...\ncheck(b, "L")'),
        (["print(key(524))\nk = key(2)\nk\nn = 1"], "n = 1"),
    ],
)
def test_a_key_is_made_and_its_answer_goes(made, cells, expected):
    assert keyed(expected) in made(*cells)


def test_without_checks_no_key_stays(made):
    cell = (
        'k = "L"\nb = 524\nok = check(b, k)\nif ok:\n    print(1)\nfor _ in "a":\n    check(b, k)'
    )
    assert made(cell, "print(ok)", "n = 1", with_checks=False) == ["b = ...", "n = 1"]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (text("It rises with school.", "exercise"), "*Your answer here.*"),
        (
            text("Why?\n\n**Answer:** ability.", "exercise"),
            "Why?\n\n**Answer:** *Your answer here.*",
        ),
        (
            text("(a) Sign?\n\nAnswer: +1.\n\nAlways.\n\n(b) Why?\nAnswer:\n1. IQ", "exercise"),
            "(a) Sign?\n\nAnswer: *Your answer here.*\n\n(b) Why?\nAnswer: *Your answer here.*",
        ),
        (text("1. Sign?\nAnswer:\n2. Why?\nAnswer:", "exercise"), None),
        (text("Why is it biased?", "exercise"), "Why is it biased?"),
        (
            text("Why?\n<!-- BEGIN SOLUTION -->\nAbility\n<!-- END SOLUTION -->"),
            "Why?\n*Your answer here.*",
        ),
        (text("Why? Ability.", nbgrader={"solution": True}), "*Your answer here.*"),
        (text("Do.\n=== BEGIN MARK SCHEME ===\n2 points\n=== END MARK SCHEME ==="), "Do."),
        (text("Why? <!-- ability --> `<!-- a -->`"), "Why?  `<!-- a -->`"),
        (text("Why?\n<details><summary><b>Show answer</b></summary>Ability</details>"), "Why?"),
        (text(f"Write below `{BEGIN}`.\n<details><summary>Hint</summary>IQ</details>"), None),
    ],
)
def test_text_loses_its_answers(made, cell, expected):
    assert made(cell) == [expected or cell.source]


CHECKED = 'answer = ...\ncheck(answer, "K")'


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ([f"{BEGIN}\nanswer = 1"], "Cell 2 has BEGIN SOLUTION with no END"),
        ([f"a = 1\n{SHOW}"], "Cell 2 has END HIDDEN TESTS with no BEGIN"),
        ([f"{BEGIN}\na = 1\n{BEGIN}\nb = 1\n{END}"], "Cell 2 has BEGIN SOLUTION with no END"),
        ([f"{HIDE}\na = 1\n{END}"], "Cell 2 has BEGIN HIDDEN TESTS with no END"),
        (['getattr(nbreg, "check")(len(d) - 2, "L")'], "In cell 2, a check passes"),
        (['%%capture\nb = ...\nb + 1\n[check][0](len(d) - 2, "L")'], "In cell 2, a check passes"),
        (
            ['pairs = [(len(d) - 2, "L")]\nfor a, k in pairs:\n    check(a, k)'],
            "In cell 2, a check",
        ),
        ([CHECKED, f'{FIT}\nanswer = fit.coef["educ"]'], "Cell 3 leaves an answer in `answer`"),
        (['r = {"df": len(d) - 2}', 'check(r["df"], "L")'], "Cell 2 leaves an answer in `r`"),
        ([CHECKED, text("So a year adds $0.54136.")], "Cell 3 has 0.54136 in it"),
        ([f"{CHECKED}\nassert abs(answer - .541) < 0.01"], "Cell 2 has 0.541 in it"),
        ([CHECKED, text("So the slope is 0.54.")], "Cell 3 has 0.54 in it"),
        ([CHECKED, f'{FIT}\nfit.coef["educ"]'], "Cell 3 shows an exercise's answer"),
        (["%%lm\ncoef(lm(wage ~ educ, d))[2]", CHECKED], "Cell 2 shows an exercise's answer"),
        ([text("Sign?\nAnswer: +\nAnd why?\nAnswer: IQ", "exercise")], "Cell 2 has several"),
        ([text("Sign?\nAnswer: +\n(b) Why?", "exercise")], "Cell 2 has several"),
        ([text("1. Sign?\nAnswer:\n1. +\n2. Why?\nAnswer:", "exercise")], "Cell 2 has several"),
        ([text("Sign?\nAnswer:\n1. +\nAnd why?\nAnswer: IQ", "exercise")], "Cell 2 has several"),
        ([CHECKED, text("### Solution\n\nRegress wage on educ.")], "Cell 3 reads as a solution"),
        ([CHECKED, text("Answer: Ability, don't you think?")], "Cell 3 reads as a solution"),
        ([CHECKED, f"# Solution\n{FIT}"], "Cell 3 reads as a solution"),
        ([text("Why?\n\nAbility.", "exercise")], "Cell 2 is text tagged as an exercise"),
        (['check(len(d) - 2, "L"'], "Cell 2 has a check or a key in code that can't be read"),
        (["ks = [key(n) for n in (1, 2)]\nb = ...\ncheck(b, ks[0])"], "In cell 2, `key.n.` would"),
        (["b = ...\ncheck(b, key(fit.r2))"], "In cell 2, `key.fit.r2.` would"),
        (
            [f'ks = ["K", "L"]\nb = ...\ncheck(b, ks[0])\n{HIDE}\ncheck(b, ks[1])\n{SHOW}'],
            "Cell 2 would show a key",
        ),
        (
            ['w = open("lost.csv")', 'b = ...\nc = b or w\ncheck(c, "L")'],
            "Cell 2 fails .FileNotFoundError.*check in cell 3 can't be tried",
        ),
    ],
)
def test_what_is_refused(made, cells, words):
    with pytest.raises(NbregError, match=words):
        made(*cells)


def test_kept_work_and_an_answer_in_a_later_table_are_reported(run):
    table = "%lm wage ~ educ, data = d"
    cells = [SETUP, table, f'{FIT}\nb = fit.coef["educ"]\ncheck(b, "K")', "fit.r2", table]
    assert handout(new_notebook(cells=list(map(code, cells))), True, run).notes == [
        "Cell 5 shows 0.54136, an earlier exercise's answer.",
        "Cell 3 keeps the work for `fit`, since later code needs it. To blank it, put it between"
        " solution markers.",
    ]


def test_a_given_cell_may_show_an_answer(made):
    example = code("answer = 3.14\ncheck(answer, key(3.14159))  # as here", "given")
    assert made(example, CHECKED) == [example.source, keyed(CHECKED)]


def test_outputs_metadata_and_attachments_go(run):
    saved = {"nbreg": {"explorer 0": "SECRET"}, "colab": {"outputId": "SECRET"}}
    cell = code(CHECKED, "exercise", nbgrader={"grade_id": "a", "checksum": "SECRET"}, **saved)
    cell |= {"outputs": [new_output("stream", text="SECRET")], "execution_count": 3}
    prose = text(f"![](attachment:a%20b.png)\n{BEGIN}\n![](attachment:c.png)\n{END}")
    prose["attachments"] = {"a b.png": {"image/png": "given"}, "c.png": {"image/png": "SECRET"}}
    metadata = {"widgets": {"state": "SECRET"}, "jupytext": {"formats": "SECRET"}, "title": "One"}
    result = handout(new_notebook(cells=[code(SETUP), cell, prose], metadata=metadata), True, run)
    assert "SECRET" not in json.dumps(result.notebook)
    assert result.notebook["metadata"] == {"title": "One"}
    _, cell, prose = result.notebook["cells"]
    assert cell["metadata"] == {"tags": ["exercise"], "nbgrader": {"grade_id": "a"}}
    assert list(prose["attachments"]) == ["a b.png"]


def generated(draw, number):
    """An exercise's cells, its given lines, and its answer. The work has SECRET in every line."""
    is_r = draw.random() < 0.4
    arrow, opening = ("<-", ["%%lm"]) if is_r else ("=", [])
    value, name = draw.randrange(1001, 9999, 2), draw.choice(["answer", f"b{number}"])
    given = [f"given{number}_{at} {arrow} {at}  # kept {at}" for at in range(3)]
    work = [f"SECRET{number} {arrow} {value - 7}", f"SECRET{number} {arrow} SECRET{number} + 3"]
    result = draw.choice([f"SECRET{number} + 4", f"(SECRET{number} +\n  4)"])
    secret = draw.choice([f'"{key(value)}"', f"key({value})", f"key({value - 1} + 1)"])
    function = draw.choice(["check", "nbreg::check" if is_r else "nbreg.check"])
    arguments = draw.choice(
        ["{0}, {1}", "{0}, key={1}", "key={1}, answer={0}", "\n  {0},\n  {1}\n"]
    )
    forms = ["if ({}) print(1)", "ok <- {}", "for (i in 1:2) {{\n  {}\n}}"] if is_r else []
    forms = forms or ["assert {}", "ok = {}", "for i in [1, 2]:\n    {}", "[{} for _ in 'ab']"]
    style = draw.choice(["assigned", "inside", "marked", "apart", "after a blank"])
    call = f"{function}({arguments.format(result if style == 'inside' else name, secret)})"
    test = draw.choice(["{}", "print({})", *forms]).format(call)
    if style != "inside":
        work.append(f"{name} {arrow} {result}" + draw.choice(["", "  # SECRET", f"  # {value}"]))
    if style == "marked":
        work = [
            draw.choice([BEGIN, "# begin solution"]),
            *work,
            draw.choice([END, "#END SOLUTION"]),
        ]
    elif style == "after a blank":
        work.insert(0, f"{name} {arrow} {'NA' if is_r else '...'}")
    first, second = [given[0], *work, given[1]], [test, given[2]]
    bodies = [first, second] if style == "apart" else [first + second]
    tags = draw.choice([[], ["exercise"]]) if style != "apart" else []
    return [code("\n".join(opening + body), *tags) for body in bodies], given, value


@pytest.mark.parametrize("seed", range(40))
def test_no_answer_survives_and_all_given_code_does(made, run, seed):
    draw = random.Random(seed)
    exercises = [generated(draw, number) for number in range(3)]
    cells = made(*(cell for own, _, _ in exercises for cell in own))
    whole = re.sub(r'"2:\S+"', "", "\n".join(cells))
    assert "SECRET" not in whole
    filled = iter(cells)
    for own, given, value in exercises:
        assert str(value) not in whole
        assert all(line in whole.splitlines() for line in given)
        answered = [re.sub(r"(?m)(\.\.\.|NA)$", str(value), next(filled)) for _ in own]
        outcomes = run([SETUP, *answered])
        assert [each.error for each in outcomes if each.error] == []
        assert "Right." in outcomes[-1].text


def labs():
    released = json.loads(lzma.decompress((ROOT / "tests/stored/labs.xz").read_bytes()))
    for name, cells in released.items():
        yield name, [(code if kind == "code" else text)(s, *tags) for kind, tags, s in cells]
    for path in sorted(ROOT.glob("notebooks/*.ipynb")):
        yield path.stem, nbformat.read(path, 4).cells


@pytest.mark.parametrize("cells", dict(labs()).values(), ids=dict(labs()))
def test_a_lab_loses_its_solutions_and_nothing_else(cells):
    """So the right answers, with which the labs are run elsewhere, pass in the handout too."""
    nothing_passes = lambda pieces: [Outcome("[false, []]")] * len(pieces)  # noqa: E731
    result = handout(new_notebook(cells=cells), True, nothing_passes)
    kept = [cell.source for cell in cells if "solution" not in cell.metadata.get("tags", ())]
    assert sources(result.notebook) == kept
    assert len(kept) < len(cells)


def test_the_graded_example_hides_its_key_and_can_be_passed(run):
    source = nbformat.read(ROOT / "docs/graded.ipynb", 4)
    result = handout(source, True, run).notebook
    assert not re.search("2:eN|df_resid|HIDDEN", json.dumps(result))
    _, work, test = sources(result)
    assert run([work, test])[1].error.startswith("AssertionError")
    outcomes = run([work.replace("...", "524"), test, source.cells[2].source])
    assert [(each.text, each.error) for each in outcomes] == [("", ""), ("", ""), ("Right.\n", "")]


def test_a_notebook_in_r_is_blanked_without_a_run():
    metadata = {"kernelspec": {"name": "ir", "language": "R"}}
    notebook = new_notebook(cells=[code("library(AER)\nb <- mean(x)", "exercise")])
    draft = Draft(notebook | {"metadata": metadata}, True, None)
    assert list(draft.sources.values()) == ["library(AER)\nanswer <- NA"]


def test_the_command_runs_in_a_scratch_copy(tmp_path, capsys):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/d.csv").write_text("x\n500\n24\n")
    (tmp_path / "helper.py").write_text("import nbreg\ndef mark(x, k): return nbreg.check(x, k)")
    cells = [
        code("%load_ext nbreg\nimport os, pathlib, helper\n%pip install no-such-thing"),
        code('%%lm\nd <- read.csv("data/d.csv")\nb <- sum(d$x)\ncheck(b, key(sum(d$x)))'),
        code('os.remove(pathlib.Path("data") / "d.csv")'),
    ]
    words = ["handout", str(tmp_path / "a.ipynb"), "--output", str(tmp_path / "out/a.ipynb")]
    nbformat.write(new_notebook(cells=cells), tmp_path / "a.ipynb")
    main(words)
    assert capsys.readouterr().out.endswith("all outputs and the answers in cell 2.\n")
    expected = keyed('%%lm\nd <- read.csv("data/d.csv")\nb <- NA\ncheck(b, "L")')
    assert nbformat.read(tmp_path / "out/a.ipynb", 4).cells[1].source == expected
    assert (tmp_path / "data/d.csv").exists()

    cells = [code('import helper\nhelper.mark(1 + 1, "S")')]
    nbformat.write(new_notebook(cells=cells), tmp_path / "a.ipynb")
    with pytest.raises(SystemExit, match=r"(?s)In cell 1, a check passes.*No handout was written"):
        main([*words, "--force"])
    assert nbformat.read(tmp_path / "out/a.ipynb", 4).cells[1].source == expected


def test_a_handout_overwrites_nothing(tmp_path):
    source, other = tmp_path / "a.ipynb", copy_labs(tmp_path)[0]
    nbformat.write(new_notebook(cells=[code("1")]), source)
    before = source.read_bytes(), other.read_bytes()
    (tmp_path / "link.ipynb").symlink_to(source)
    with pytest.raises(SystemExit, match="its own source"):
        main(["handout", str(source), "--output", str(tmp_path / "link.ipynb"), "--force"])
    with pytest.raises(SystemExit, match="--force"):
        main(["handout", str(source), "--output", str(other)])
    assert (source.read_bytes(), other.read_bytes()) == before


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (b"x,y", "not a Jupyter notebook"),
        (b'{"worksheets": []}', "old format"),
        (b'{"cells": [{"cell_type": "code"}]}', "damaged"),
        ('{"cells": ["é"]}'.encode("cp1252"), "UTF-8"),
    ],
)
def test_what_is_no_notebook(tmp_path, contents, words):
    (tmp_path / "a.ipynb").write_bytes(contents)
    with pytest.raises(SystemExit, match=words):
        main(["handout", str(tmp_path / "a.ipynb"), "--output", str(tmp_path / "b.ipynb")])
