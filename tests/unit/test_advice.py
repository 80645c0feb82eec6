"""A script is advised in R, and a Python caller in Python. The advice works."""

import ast
import re
from pathlib import Path

import pandas as pd
import pytest

import nbreg

PYTHON = re.compile(
    r"""
      (?<!-m\s)\bnbreg\.\w | \b(pd|np)\.\w | \b(True|False)\b
    | (?<!^)(?<![."]\s)(?<!")(?<!\|\s)\bNone\b
    | \b(dict|dictionary|tuple|DataFrame|ndarray)\b
    | \.(to_\w+|set_index|reset_index|sort_\w+|reindex|i?loc|astype|assign|dropna|fillna|attrs)\b
    | `(fit|view|data|model|big)\.(?!frame|table|matrix)\w
    | \b(index_col|dtype=|keep_default_na) | \{"\w+": | (\s|=)\[("\w|\d[\d.]*,)
    """,
    re.VERBOSE,
)
# What no script calls, and what writes Python code on purpose.
FOR_PYTHON = (
    "commands/",
    "magics/",
    "publishing/",
    "stored/",
    "model/keywords.py",
    "teach/derivation/",
    "teach/handout",
    "widgets/exploring/specifying.py",
)


def texts(node):
    """The sentences in a module, but for docstrings and Python's side of `in_language`."""
    match node:
        case ast.Expr(ast.Constant()):
            return
        case ast.Call(ast.Attribute(ast.Name("re"))):
            return
        case ast.Call(ast.Name("in_language"), [_, for_r]):
            yield from texts(for_r)
        case ast.Constant(str() as text):
            yield node.lineno, text
        case ast.JoinedStr(parts):
            words = (part.value if isinstance(part, ast.Constant) else "x" for part in parts)
            yield node.lineno, "".join(words)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from texts(child)


def offences(source):
    tree = ast.parse(source)
    found = [(line, text) for line, text in texts(tree) if " " in text or "`" in text]
    found = [(line, text) for line, text in found if PYTHON.search(text)]
    for error in (node for node in ast.walk(tree) if isinstance(node, ast.Raise)):
        if re.search(r"\b(not|is|be) \{\w+!r\}", ast.unparse(error)):
            found.append((error.lineno, "a value in Python's spelling: use `as_typed`"))
    return found


def test_no_message_has_python_outside_in_language():
    root = Path(nbreg.__file__).parent
    modules = {path.relative_to(root).as_posix(): path for path in root.rglob("*.py")}
    found = [
        f"{name}:{line}: {text}"
        for name, path in modules.items()
        if not name.startswith(FOR_PYTHON)
        for line, text in offences(path.read_text(encoding="utf-8"))
    ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    "message",
    [
        "'Pass `.to_numpy()`.'",
        "f'Give {name} True or False.'",
        "'Call `nbreg.panel`.'",
        """'As in {"a": 1}.'""",
        "f'It is {value!r}.'",
        "in_language('Give a list.', 'Give a dict.')",
    ],
)
def test_the_search_finds_an_offender(message):
    assert offences(f"raise NbregError({message})")


@pytest.mark.parametrize(
    ("mistake", "advice", "mended"),
    [
        ('compare(m, labels = "a")', 'c(educ = "Education")', "compare(m, labels = {})"),
        ('compare(m, stars = "a")', "c(0.1, 0.05, 0.01)", "compare(m, stars = {})"),
        ("margins(m, at = 3)", "at = list(exper = c(0, 10))", "margins(m, {})"),
        ("specifications(m, 'educ', 3)", 'c("exper", "tenure")', "specifications(m, 'educ', {})"),
        ("adf(wage1$wage, trend = 'a')", "TRUE", "adf(wage1$wage, trend = {})"),
        ("describe('wage1')", "dataset(name)", "name <- 'wage1'; describe({})"),
        ("experiment('nothing')", "experiments()", "{}"),
        ("read(file, header = FALSE)", "header=NULL", "read(file, {})"),
        ("read(file, dtype = 'a')", 'dtype = list(id = "str")', "read(file, {})"),
        ("anova(m, big)", "weights = weights(big)", "anova(update(m, {}), big)"),
        (
            "m <- glm(married ~ educ, binomial, wage1); predict(m, interval = 'confidence')",
            "p <- predict(m, se.fit = TRUE)",
            "m <- glm(married ~ educ, binomial, wage1); {}; p$fit - 1.96 * p$se.fit",
        ),
        ("lm(y ~ lag(y), uneven)", "panel(data)", "data <- uneven; lm(y ~ lag(y), {})"),
    ],
)
def test_a_scripts_advice_runs(session, tmp_path, mistake, advice, mended):
    (tmp_path / "a.csv").write_text("id,y\n01,2\n02,3\n")
    days = pd.to_datetime("2020-01-01") + pd.to_timedelta([0, 1, 5, 12, 20, 31, 45, 57], "D")
    d = pd.DataFrame({"y": [3.0, 1, 4, 1.5, 5, 9, 2, 6]})
    session.names.update(file=(tmp_path / "a.csv").as_posix(), uneven=d.set_axis(days))
    session.cell("m <- lm(wage ~ educ + exper, wage1)")
    session.cell("big <- update(m, ~ . + tenure, weights = exper)")
    with pytest.raises(nbreg.NbregError, match=re.escape(advice)) as caught:
        session.cell(mistake)
    assert not PYTHON.search(caught.value.message)
    session.cell(mended.format(advice))


def test_python_keeps_its_own_advice(wage1):
    fit = nbreg.lm("wage ~ educ + exper", wage1)
    with pytest.raises(nbreg.NbregError, match=re.escape('`at={"exper": [0, 10]}`')):
        nbreg.margins(fit, at=3)
    with pytest.raises(nbreg.NbregError, match=r"not a str.*`nbreg.dataset\(name\)`"):
        nbreg.describe("wage1")


def test_values_and_help_are_spelt_in_r(session):
    with pytest.raises(nbreg.NbregError, match=re.escape("`lags` is c(1, 2).")):
        session.cell("adf(wage1$wage, lags = c(1, 2))")
    with pytest.raises(nbreg.NbregError, match="not a data frame"):
        session.cell("steps(wage1)")
    (shown,) = session.cell("?compare")
    assert '`list(Controls = c("exper", "tenure"))`' in shown["text/plain"]
    assert not re.search("None|False", shown["text/plain"])
