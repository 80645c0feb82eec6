"""`nbreg import`. What a document shows is held to what knitr makes of it."""

import json
import re
from pathlib import Path

import nbformat
import pytest
from answers import R
from hypothesis import given
from hypothesis import strategies as st

from nbreg.cli import main
from nbreg.language.parser import parse_script
from nbreg.teach.importing import documents

ROOT = Path(__file__).parents[2]
CSV = "x,y\n1,2\n2,3.5\n3,7\n"


def chunk(code, options=""):
    return f"```{{r {options}}}\n{code}\n```\n"


class Course:
    def __init__(self, folder, capsys):
        self.folder, self.out, self._capsys = folder / "home/course", folder / "out", capsys

    def write(self, files):
        for name, contents in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())

    def run(self, files, *words, path=""):
        self.write(files)
        main(["import", str(self.folder / path), "--output", str(self.out), *words])
        self.report = self._capsys.readouterr().out
        return self

    def cells(self, name="lab.ipynb"):
        notebook = nbformat.read(self.out / name, 4)
        nbformat.validate(notebook)
        return notebook.cells

    def sources(self, kind, name="lab.ipynb"):
        return [cell.source for cell in self.cells(name)[1:] if cell.cell_type == kind]

    def lines(self):
        return sorted(map(int, re.findall(r"^  \S+:(\d+): ", self.report, re.M)))

    def files(self):
        return {
            each.relative_to(self.out).as_posix() for each in self.out.rglob("*") if each.is_file()
        }


@pytest.fixture
def course(tmp_path, capsys):
    return Course(tmp_path, capsys)


def knitted(text):
    return R(f"knitr::knit(text = {json.dumps(text)}, quiet = TRUE)")["values"][0]


def test_inline_values_are_knitrs(course):
    inline = [
        *("1/3", "round(pi, 2)", "nrow(cars)", "c(1.5, 2, NA)", "'a'", "x > 1", "factor('u')"),
        *(
            "coef(lm(dist ~ speed, cars))",
            "1234.56789012",
            "NULL",
            "invisible(1)",
            "-0.00123456789",
        ),
        *("as.Date('2020-01-31')", "format(1e6, big.mark = ',')", "y <- 4", "y + x", "0"),
    ]
    text = chunk("x <- 2", "include=FALSE") + " | ".join(f"`r {each}`" for each in inline)
    assert course.run({"lab.Rmd": text}).sources("markdown") == [knitted(text).strip()]
    assert course.sources("code") == ["%%lm\nx <- 2", "%%lm\ny <- 4"]


@pytest.mark.parametrize(
    "options",
    [
        *("", "eval=FALSE", "echo=F", "include = FALSE", "a-b, eval=F, echo=FALSE", "eval=!yes"),
        *("'x', echo=yes, fig.cap='a, echo=FALSE'", "eval=FALSE, include=FALSE", "eval=T, echo=T,"),
    ],
)
@pytest.mark.parametrize("default", ["", "echo = FALSE", "eval = FALSE"])
def test_a_chunk_runs_and_shows_as_in_knitr(course, options, default):
    setup = chunk(f"yes <- TRUE; knitr::opts_chunk$set({default})", "include=FALSE")
    text = setup + chunk("cat(6 * 7)", options)
    expected = knitted(text)
    cells = course.run({"lab.Rmd": text}).cells()[2:]
    hidden = [cell.metadata.get("jupyter", {}) for cell in cells]
    shows_code = any(not each.get("source_hidden") for each in hidden)
    runs = [cell.cell_type == "code" for cell in cells] == [True]
    assert shows_code == ("6 * 7" in expected)
    assert (runs and not hidden[0].get("outputs_hidden")) == ("42" in expected)


def test_quarto_options_and_parameters(course):
    front = "---\ntitle: T\nauthor:\n  - name: A\n  - B\nexecute:\n  echo: false\n"
    front += "params:\n  n: 3\n  on:\n    value: true\n  k: !r 1 + 1\n---\n"
    body = chunk("#| label: a\n#| echo: true\nx <- params$n * params$k")
    body += chunk("#| eval: !expr x > 9\nstop('no')") + chunk("#| echo=TRUE,\n#| eval=FALSE\nz")
    course.run({"lab.qmd": front + body + chunk("x") + "::: {.callout}\n`{r} x`\n:::\n"})
    assert course.sources("markdown") == ["# T\n\nA, B", "```r\nz\n```", "6"]
    assert course.sources("code")[1:] == ["%%lm\nx <- params$n * params$k", "%%lm\nx"]
    assert [cell.metadata for cell in course.cells()[:2]] == [{"tags": ["remove-cell"]}] * 2
    assert course.cells()[-2].metadata.tags == ["remove-input"]
    assert course.lines() == []


def test_run_all_leaves_hidden_solutions_out(course):
    hidden = chunk("read.csv('key.csv'); knitr::purl('lab.Rmd')", "eval=FALSE, echo=FALSE")
    files = {"lab.Rmd": chunk("x <- 'lab.Rmd'", "eval=FALSE") + hidden, "key.csv": CSV}
    assert course.run(files, "--run-all").sources("code") == ["%%lm\nx <- 'lab.Rmd'"]
    assert course.files() == {"lab.ipynb"}


def test_text_and_maths(course):
    kept = "`\\(a\\)` $$a \\\\[2mm] b\\]$$ {x}\n\n```\n# b {-}\n\\[c\\]\n```"
    text = (
        "# One {#id .unnumbered}\n\\( \\beta \\) and\n\\[\ny\n\\]\n![a](b.png){width=50%} " + kept
    )
    assert course.run({"lab.Rmd": text, "b.png": "x"}).sources("markdown") == [
        f"# One\n$\\beta$ and\n$$\ny\n$$\n![a](b.png) {kept}"
    ]
    assert course.files() == {"lab.ipynb", "b.png"}


def test_chunks_in_lists_and_of_other_languages(course):
    text = "1. Do\n\n    ```{r}\n    x <- 1 # it's\n    nope(x)\n    ```\n``` {R}\nx\n```\n"
    text += "```{python}\nprint(1)\n```\n```{bash}\nls\n```\n```{css}\nb {}\n```\n"
    course.run({"lab.Rmd": text})
    assert course.sources("code") == ["%%lm\nx <- 1 # it's\nnope(x)", "%%lm\nx", "print(1)"]
    assert course.sources("markdown") == ["1. Do", "```bash\nls\n```"]
    assert course.lines() == [5, 14]


def test_a_script_is_cut_between_statements(course):
    function = "# Doubles\n\nf <- function(x) {\n\n  2 * x\n\n}"
    script = (
        f"#' ## Title\n\n{function}\n\ny <- f(1) +\n\n  1\nnope()\n#' It is `r y`.\n#+ eval=F\nz\n"
    )
    course.run({"lab.R": script})
    assert course.sources("code") == [f"%%lm\n{function}", "%%lm\ny <- f(1) +\n\n  1\nnope()"]
    assert course.sources("markdown") == ["## Title", "It is 3.", "```r\nz\n```"]
    assert course.lines() == [14]


@given(
    st.lists(st.sampled_from(["x <- 1", "", "# (", "{\n\n1\n\n}", "'a\n\nb'", "y +\n\n2", "  "]))
)
def test_cutting_a_script_keeps_each_statement_at_its_line(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "script.R"
    path.write_text(text := "\n".join(lines))

    def placed(code, first):
        starts = [(each.value, each.place.start) for each in parse_script(code)]
        return [(node, first + code.count("\n", 0, start)) for node, start in starts]

    parts = documents.read(path).parts
    assert [each for part in parts for each in placed(part.code, part.line)] == placed(text, 1)


# A line that ends in `# !` is one to report.
SCRIPTS = [
    "m <- lmer(y ~ x) # !\ns <- summary(m)\nprint(s)\nranef(m) # !\nm <- 1\nm + nothing # !",
    "d <- cars\nd$z <- nope(1) # !\nmean(d$z)\nlm(z ~ speed, d)\nlm(dist ~ sped, d) # !",
    "f <- function() x\nx <- nope() # !\nf()\nmean(x, no = 1) # !\ng <- nope2() # !\ng(1)",
    "f <- function(x) {\n  nope(x) # !\n}\n\nf(1)\nf(2)",
    "cars |>\n  nope() |> # !\n  head() |>\n  nope2() # !",
    "x <- c(1 2) # !\ny <- x + 1\nz <- c(1,\n  2)\nz + nothing # !",
    "x <- (1 # !\ny <- 2\ny + nothing # !",
    "load('gone.RData') # !\nmean(thing)\nits_function(1)\nrq(y ~ x) # !",
    "data(Gone) # !\nsummary(Gone)\nattach(Gone)\nmean(column)",
    "write.csv(nope(), 'a.csv') # !\nd <- read.csv('a.csv')\nread.csv('b.csv') # !",
    "plot(nothing) # !\nlines(1:2)\nabline(h = 0)",
    pytest.param("1 # !\n" + f"# {'-' * 5000}\n" * 10 + "2", id="too long for a cell"),
    "for (i in 1:2) { x <- nope() } # !\nx + i",
]


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize(("name", "form", "first"), [("lab.R", str, 1), ("lab.Rmd", chunk, 2)])
def test_the_report_has_the_first_causes_alone(course, script, name, form, first):
    marked = [at for at, line in enumerate(script.split("\n"), first) if line.endswith("# !")]
    assert course.run({name: form(script)}).lines() == marked


def test_no_value_is_filled_in_from_a_failure(course):
    text = chunk("x <- 1; d <- cars\nx <- nope()\nd$z <- x") + "`r x` `r ncol(d)` `r 2`"
    assert course.run({"lab.Rmd": text}).sources("markdown") == ["`r x` `r ncol(d)` 2"]
    assert course.lines() == [3]


def test_an_error_that_is_meant_is_not_reported(course):
    course.run({"lab.Rmd": chunk("x <- 1\n# No\n1 + 'a'", "error=TRUE")})
    assert course.lines() == []
    assert course.sources("code") == ["%%lm\nx <- 1", "%%lm\n# No\n1 + 'a'"]
    assert course.cells()[2].metadata.tags == ["raises-exception"]


def test_a_formula_for_a_later_line_is_no_fit(course):
    assert course.run({"lab.R": "f <- dist ~ speed\nlm(f, cars)"}).lines() == []


def test_listing_the_labs_folder_gives_nothing_away(course):
    script = "list.files()\nread.csv(list.files(pattern = '^a'))\nstopifnot(length(dir()) == 3)"
    course.run({"lab.R": script, "a.csv": CSV, "marks.csv": CSV})
    assert course.lines() == []
    assert course.files() == {"lab.ipynb", "a.csv"}


def test_the_manual_shows_the_report_of_its_lab(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    main(["import", "docs/lab.Rmd", "-o", str(tmp_path)])
    report = capsys.readouterr().out.replace(str(tmp_path), "imported")
    assert "quantreg" in report
    assert report in (ROOT / "docs/importing.md").read_text()


def test_files_come_along_and_the_notebook_runs(course, session, monkeypatch):
    reads = [
        *("'../shared/a.csv'", "'Data/B.csv'", "paste0('data/', 'c', '.csv')", "'top.csv'"),
        *("here::here('shared', 'e.csv')", "list.files('many', full.names = TRUE)[2]"),
    ]
    script = "".join(f"total <- total + sum(read.csv({each})$y)\n" for each in reads)
    data = ["shared/a", "labs/data/b", "labs/data/c", "top", "shared/e", "labs/many/f"]
    files = {f"{name}.csv": CSV for name in [*data, "labs/many/g", "labs/grades"]}
    files |= {"a.Rproj": "", "labs/start.r": "total <- 0"}
    course.run(files | {"labs/lab.Rmd": chunk(f"source('start.r')\n{script}")}, path="labs/lab.Rmd")
    assert course.lines() == []
    assert "labs/grades.csv" not in course.files()
    monkeypatch.chdir(course.out / "labs")
    for cell in course.cells("labs/lab.ipynb"):
        session.shell.run_cell(cell.source).raise_error()
    assert session["total"] == 6 * 12.5


def test_a_path_of_the_authors_machine_gets_the_courses_file(course):
    script = "read.csv('/Users/me/a.csv')\nread.csv('C:\\\\labs\\\\a.csv')\nread.csv('C:/x/a.csv')"
    course.run({"lab.R": script, "data/a.csv": CSV})
    assert course.lines() == [1, 2, 3]
    assert course.report.count('Change: Write "data/a.csv".') == 3
    assert course.files() == {"lab.ipynb", "data/a.csv"}


def test_nothing_of_the_users_is_changed_or_given_away(course, tmp_path):
    outside = tmp_path / "private.csv"
    outside.write_text(CSV)
    course.write({".hidden/key.csv": CSV})
    (course.folder / "link.csv").symlink_to(outside)
    script = [
        *("write.csv(cars, 'a.csv')", "file.remove('b.csv')", "write.csv(cars, tempfile())"),
        *(f"file.remove('{outside}')", f"write.csv(cars, '{outside}')", f"setwd('{tmp_path}')"),
        *("read.csv('../../private.csv')", "read.csv('.hidden/key.csv')", "read.csv('link.csv')"),
    ]
    course.run({"lab.R": "\n".join(script), "a.csv": CSV, "b.csv": CSV})
    assert course.lines() == [4, 5, 6, 7, 8, 9]
    assert course.files() == {"lab.ipynb", "a.csv", "b.csv"}
    for file in (outside, course.folder / "a.csv", course.folder / "b.csv", course.out / "a.csv"):
        assert file.read_text() == CSV


def test_it_overwrites_nothing(course):
    files = {"lab.R": "read.csv('a.csv')", "lab.Rmd": "Text", "a.csv": CSV}
    assert course.run(files).files() == {"lab.ipynb", "lab.Rmd.ipynb", "a.csv"}
    assert "Kept" not in course.run(files).report
    for name in course.files():
        (course.out / name).write_text("mine")
    assert course.run(files).report.count("Kept") == 3
    assert {(course.out / name).read_text() for name in course.files()} == {"mine"}


def test_the_first_cell_gets_the_packages_whose_data_are_used(course, repository, session):
    repository.add("toys", {"data/toy.csv": b"x;y\n1;2\n3;4\n"}, fields="LazyData: yes")
    repository.add("front", {}, fields="Depends: toys")
    repository.add("tools2", {"data/other.csv": b"x\n1\n"})
    script = "library(front); library(tools2); library(gone)\nsum(toy$y)"
    first = course.run({"lab.R": script}, "--repos", repository.url).cells()[0].source
    packages = f'c("front", "toys"), repos = "{repository.url}"'
    assert first == f"%load_ext nbreg\n%lm install.packages({packages})"
    assert course.lines() == []
    session.shell.run_cell(first).raise_error()


def test_a_package_out_of_reach_stays_in_the_first_cell(course):
    course.run({"lab.R": "library(AER)\ndata(CASchools)\nhead(CASchools)"})
    assert course.cells()[0].source.endswith('install.packages("AER")')
    assert course.lines() == [2]


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-8", "\r"), ("windows-1252", "\r\n")]
)
def test_files_as_windows_saves_them(course, encoding, ending):
    text = f"---\ntitle: Größe\n---\n{chunk('x <- 2')}é `r x`".replace("\n", ending)
    course.run({"lab.RMD": text.encode(encoding)}, "--encoding", encoding)
    assert course.sources("markdown") == ["# Größe", "é 2"]


@pytest.mark.parametrize(
    ("contents", "advice"),
    [(b"\xe9", '--encoding "windows-1252"'), ("---\ntitle: a: b\n---\n", "quotes around")],
)
def test_a_bad_file_stops_no_other(course, contents, advice):
    with pytest.raises(SystemExit, match=f"bad.Rmd was not imported.*{advice}"):
        course.run({"bad.Rmd": contents, "lab.R": "1"})
    assert course.files() == {"lab.ipynb"}


@pytest.mark.parametrize(
    ("path", "message"),
    [("", "has no .Rmd"), ("a.txt", "is no .Rmd"), ("b.R", "no file or folder")],
)
def test_paths_that_are_no_documents(course, path, message):
    with pytest.raises(SystemExit, match=message):
        course.run({"a.txt": ""}, path=path)


@pytest.mark.parametrize(
    ("options", "prints", "draws"),
    [
        ("", True, True),
        ("results='hide'", False, True),
        ("results=FALSE", False, True),
        ("results='asis', fig.show='hold'", True, True),
        ("fig.show='hide'", True, False),
        ("fig.keep='none', results='hide'", False, False),
        ("output=FALSE", False, False),
    ],
)
def test_hidden_results_and_figures(course, session, options, prints, draws):
    code = "x <- 6\nx * 7\ncat(x * 7)\nlm(I(42 * speed) ~ 0 + speed, cars)\nplot(cars)"
    (source,) = course.run({"lab.Rmd": chunk(code, options)}).sources("code")
    shown = session.cell(source.removeprefix("%%lm"))
    assert any("42" in each["text/plain"] for each in shown) == prints
    assert any("image/png" in each for each in shown) == draws
    assert "6" in session.cell("x")[0]["text/plain"]


def test_inline_draws_move_the_notebooks_stream_too(course, session):
    text = chunk("set.seed(1)") + "`r rnorm(1)` `r 1`\n" + chunk("cat(x <- rnorm(1))")
    for cell in course.run({"lab.Rmd": text}).cells():
        if cell.cell_type == "code":
            session.shell.run_cell(cell.source).raise_error()
    assert f"## {session['x']:.7f}" in knitted(text)


def test_controls_run_at_their_starts(course):
    script = "k <- slider(2, 1, 6)\nmanipulate(hist(cars$dist, breaks = b), b = slider(2, 50))\n"
    script += "lm(dist ~ poly(speed, slider(2, 1, 6)) + nothing, cars)\n#' `r k`"
    assert course.run({"lab.R": script}).sources("markdown") == ["2"]
    assert course.lines() == [3]
