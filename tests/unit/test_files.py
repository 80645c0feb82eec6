"""Files as people save them, and what guards the reading and writing of files."""

import functools
import gzip
import http.server
import re
import shutil
import threading
import zipfile
from pathlib import Path

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from matplotlib.image import imread

import nbreg
from nbreg.data import unpacking
from nbreg.r.session import ScriptSession
from nbreg.runtime.library import LIBRARY

FILES = Path(__file__).parents[1] / "files"
CLEAN = pd.DataFrame(
    {
        "id": range(1, 13),
        "y": [1.5, 2.25, 0.5, 4.0, 3.75, 6.5, 5.25, 9.0, 7.5, 8.25, 12.5, 1100.5],
        "x": [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8],
        "g": ["None", "Zürich", "a, b; c"] * 4,
    }
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(FILES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def saved(above="", ending="\n", encoding="utf-8", name="d.csv", below="", **options):
    head, *lines = CLEAN.to_csv(index=False, **options).splitlines()
    text = above + head + "\n" + "".join(line + ending for line in lines) + below
    Path(name).write_bytes(text.encode(encoding))
    return name


def said(session, script):
    return "\n".join(each["text/plain"] for each in session.cell(script))


def assert_clean(table):
    assert table.to_dict("list") == CLEAN.to_dict("list")
    assert table.x.dtype == np.int64
    assert table.index.equals(CLEAN.index)


@pytest.mark.parametrize("sep", [",", ";", "\t", "|"])
@pytest.mark.parametrize("decimal", [".", ","])
@pytest.mark.parametrize("slip", ["", "mark", "windows", "empty rows", "trailing", "quoted"])
def test_read_gives_the_clean_result(sep, decimal, slip):
    empty = f"{sep * 3}\n\n"
    options = {
        "mark": {"encoding": "utf-8-sig"},
        "windows": {"ending": "\r\n"},
        "empty rows": {"above": empty, "ending": "\n" + empty},
        "trailing": {"ending": sep + "\n"},
        "quoted": {"quoting": 1},
    }
    assert_clean(nbreg.read(saved(sep=sep, decimal=decimal, **options.get(slip, {}))))


SLIPS = {
    "title": {"above": "Survey of 2020\n"},
    "title and a gap": {"above": "Survey of 2020\nSource: ours\n\n"},
    "padded title": {"above": "Survey,,,\n,,,\n"},
    "Windows": {"encoding": "cp1252"},
    "UTF-16": {"encoding": "utf-16"},
    "semicolons": {"sep": ";"},
    "semicolons and commas": {"sep": ";", "decimal": ","},
    "tabs": {"sep": "\t"},
    "trailing": {"ending": ",\n"},
    "mark": {"encoding": "utf-8-sig"},
}


@pytest.mark.parametrize("slip", SLIPS)
def test_the_option_that_read_names_gives_the_clean_result(slip):
    name = saved(**SLIPS[slip])
    try:
        table = nbreg.read(name)
    except nbreg.NbregError as error:
        option, value = re.search(r'add `(\w+)="?([\w-]+)"?`', error.message).groups()
        table = nbreg.read(name, **{option: int(value) if value.isdigit() else value})
    assert_clean(table)


@pytest.mark.parametrize("reader", ["read.csv", "read_csv", "fread"])
@pytest.mark.parametrize("slip", SLIPS)
def test_the_argument_that_a_script_is_told_gives_the_clean_result(session, reader, slip):
    script = f"m <- lm(y ~ x + g, {reader}('{saved(**SLIPS[slip])}'%s))"
    try:
        session.cell(script % "")
    except nbreg.NbregError as error:
        session.cell(script % (", " + re.search(r"`([\w.]+ = [^`]+)`", error.message)[1]))
    np.testing.assert_allclose(session["m"].coef, nbreg.lm("y ~ x + g", CLEAN).coef)


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("d.xlsx")
    return "d.xlsx"


def test_workbooks_as_people_lay_them_out():
    head, *rows = [list(CLEAN), *CLEAN.to_numpy().tolist()]
    assert_clean(nbreg.read(workbook([[], *([None, *row] for row in [head, [], *rows])])))
    typed = [[str(id_), str(y).replace(".", ","), x, f" {g}"] for id_, y, x, g in rows]
    assert_clean(nbreg.read(workbook([head, *typed])))
    with pytest.raises(nbreg.NbregError, match="skiprows=2"):
        nbreg.read(workbook([["Survey"], [], head, *rows]))
    assert_clean(nbreg.read("d.xlsx", skiprows=2))


def test_a_cover_sheet_is_pointed_out(session):
    book = openpyxl.load_workbook("survey.xlsx")
    book.create_sheet("About", 0).append(["Exported in 2020"])
    book.save("d.xlsx")
    with pytest.raises(nbreg.NbregError, match='sheet_name="Survey"'):
        nbreg.read("d.xlsx")
    assert 'sheet = "Survey"' in said(session, "d <- read_excel('d.xlsx')")


@pytest.mark.parametrize(
    "typed", ["−1,234.5;0.5;#DIV/0!", "-1.234,5;0,5;N/A", "-1\u00a0234,5;0,5;."], ids=ascii
)
def test_numbers_as_they_are_typed(typed):
    rows = [f"{at};{cell}\n" for at, cell in enumerate(typed.split(";"))]
    Path("d.csv").write_text("".join(["id;y\n", *rows]), encoding="utf-8")
    np.testing.assert_equal(nbreg.read("d.csv").y.to_numpy(), [-1234.5, 0.5, np.nan])


def test_options_of_read():
    Path("d.txt").write_text("zip n\nwhat how\n007 -99.0\n010 .\n020 3\nTotal 3\n")
    table = nbreg.read("d.txt", skiprows=[1], skipfooter=1, na_values=[-99], dtype={"zip": str})
    assert table.zip.tolist() == ["007", "010", "020"]
    np.testing.assert_equal(table.n.to_numpy(), [np.nan, np.nan, 3])
    Path("d.csv").write_text('id,k\n12345678901234567,"1,234"\n,"5,678"\n')
    assert nbreg.read("d.csv").id[0] == 12345678901234567
    assert nbreg.read("d.csv").k.tolist() == ["1,234", "5,678"]
    assert nbreg.read("d.csv", thousands=",").k.tolist() == [1234, 5678]
    with pytest.raises(nbreg.NbregError, match="Did you mean `skiprows`"):
        nbreg.read("d.csv", skiprow=1)


@pytest.mark.parametrize("name", ["survey.dta", "survey12.dta", "survey.sav"])
def test_value_labels_make_a_categorical_only_where_they_cover_the_values(name):
    table, codes = nbreg.read(name), nbreg.read("survey.csv")
    assert list(table.health.cat.categories) == ["Poor", "Fair", "Good"]
    assert (table.health.cat.codes + 1).tolist() == codes.health.fillna(0).tolist()
    assert table.age.tolist() == codes.age.tolist()
    assert table.day[1] == pd.Timestamp("2020-01-03")
    assert nbreg.read(name, convert_categoricals=False).health.max() == 3
    assert "Hourly wage" in str(nbreg.explore(table, "wage ~ age", tab="data").view)


@pytest.mark.parametrize("ending", ["xlsx", "dta", "sav", "rds"])
def test_every_kind_of_file_holds_the_same_numbers(ending):
    assert nbreg.read(f"survey.{ending}").wage.tolist() == nbreg.read("survey.csv").wage.tolist()


@pytest.mark.parametrize("flag", [" b", " bp", "*", " (p)", "E"])
@pytest.mark.parametrize("every", [1, 2, 12])
def test_numbers_with_flags_never_become_dummies(session, flag, every):
    table = CLEAN.assign(x=[f"{120 + at}{'' if at % every else flag}" for at in range(12)])
    table.to_csv("d.csv", index=False)
    with pytest.raises(nbreg.NbregError, match=re.escape(f'"120{flag}"')):
        nbreg.lm("y ~ x", nbreg.read("d.csv"))
    for reading in ("read.csv('d.csv')", "read.csv('d.csv', stringsAsFactors = TRUE)"):
        with pytest.raises(nbreg.NbregError, match=r"parse_number\(x\)"):
            session.line(f"y ~ x, data = {reading}")
        fit = session.line(f"y ~ parse_number(x), data = {reading}")
        np.testing.assert_allclose(fit.fitted, nbreg.lm("y ~ id", CLEAN).fitted)
        assert len(session.line(f"y ~ factor(x), data = {reading}").coef) == 12
    assert nbreg.describe(table).notes == [
        f'`x` holds numbers stored as text, such as "120{flag}".'
    ]
    profiles = nbreg.explore(table, "y ~ id", tab="data").view["data"]["profiles"]
    assert [each["name"] for each in profiles if "stored as text" in each["type"]] == ["x"]


@pytest.mark.parametrize("first", ["y", "name"])
def test_a_frame_that_pandas_has_shifted_is_refused(first):
    table = CLEAN.assign(name=list("abcdefghijkl"), z=CLEAN.x**2, w=CLEAN.id**2)
    head, *lines = table[[first, "x", "z", "w"]].to_csv(index=False).splitlines()
    Path("d.csv").write_text(",\n".join([head + "\n" + lines[0], *lines[1:], ""]))
    with pytest.raises(nbreg.NbregError, match="index_col=False"):
        nbreg.lm("x ~ z", pd.read_csv("d.csv"))


@pytest.mark.parametrize(
    ("text", "call", "rows"),
    [
        ("a,b\n1,2,\n3,4,\n", "read.csv", 2),
        ('a,b\n1,5" nail\n2,x\n3,6" nail\n', "read.csv", 3),
        ('a,b\n1,"1,5"\n2,"2,25"\n', "read_csv", 2),
        ("a,b\n1,2\n\n3,4\n", "fread", 2),
    ],
)
def test_a_plain_mistake_of_r_gets_a_note(session, text, call, rows):
    Path("d.csv").write_text(text)
    assert "R gives" in said(session, f"d <- {call}('d.csv')")
    assert session["d"].shape == (rows, 2)
    assert session["d"].a[0] == 1


@pytest.mark.parametrize(
    ("text", "call", "words"),
    [
        ("a,b\n1,2\n3,4,5,6\n", "read.csv(f)", "Line 3 has too many"),
        ("a,b\n1,2\n3,4,5\n", "read_csv(f)", "Row 2 of the data has too many"),
        ("a b c\n1 2 3\n4 5\n", "read.table(f)", "Line 3 has too few.*fill = TRUE"),
        ('a,b\n1,"2\n3,4\n', "read.csv(f)", "never closed"),
        ("", "read.csv(f)", "is empty"),
        ("a,b\n", "read.csv(f, skip = 5)", "no lines"),
        ("a b\n1 2\n", "lm(a ~ b, read.table(f))", "header = TRUE"),
        ("a;b\n1;2\n", "lm(a ~ b, read.csv(f))", "its `sep`"),
        ("a,b\n1,x\n", "read.csv(f, colClasses = 'numeric')", 'because of "x"'),
        ("a,b\n1,2\n1,3\n", "read.csv(f, row.names = 1)", '"1" twice'),
        ("a,b\n1,2\n", "read.csv(f, numerals = 'no.loss')", "`numerals`"),
        ("<!DOCTYPE html><html>", "read.csv(f)", "web page"),
        *(("a,b\n", f"{reader}(f)", "can't be read as") for reader in ("read_excel", "read_dta")),
        ("", "read.csv('survey.xlsx')", "not a text file"),
        ("", "read_excel('survey.xlsx', 3)", '"Survey" and "Mixed"'),
        ("", "read.csv('survy.csv')", "Did you mean `survey.csv`"),
        ("", r"read.csv('C:\\Users\\me\\survey.csv')", "The notebook's folder has one"),
        ("", r"read.csv('C:\Users\me\survey.csv')", r"`\\U` stands for no character.*`/`"),
        *(("", rf"gsub('\{code}', '', f)", "For a backslash") for code in (".", "8", "0", "ud800")),
        ("a b,c,d e\n1,2,3\n", "write_dta(read.csv(f), 'd.dta')", "Rename `a.b` and `d.e`"),
        ("a b,c\n1,2\n", "write_sav(read_csv(f), 'd.sav')", "Rename `a b`"),
        ("", "read.dta('WAGE1.DTA')", "bundled `wage1`"),
        ("x <- 1\ny <- z", "source(f)", '(?s)In "d.csv": There is no variable.*line 2'),
        ("source('d.csv')", "source(f)", "too deep"),
    ],
)
def test_a_refusal_names_its_cause(session, text, call, words):
    Path("d.csv").write_text(text)
    with pytest.raises(nbreg.NbregError, match=words):
        session.cell(f"f <- 'd.csv'\n{call}")


def test_the_limit_is_on_the_unpacked_size(monkeypatch):
    data = b"a\n" + b"1\n" * 10_000
    Path("d.csv.gz").write_bytes(gzip.compress(data))
    with zipfile.ZipFile("d.csv.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("d.csv", data)
    assert [len(nbreg.read(name)) for name in ("d.csv.gz", "d.csv.zip")] == [10_000] * 2
    monkeypatch.setattr(unpacking, "LIMIT", 10_000)
    for name in ("d.csv.gz", "d.csv.zip", "survey.xlsx"):
        assert Path(name).stat().st_size < 10_000
        with pytest.raises(nbreg.NbregError, match="once unpacked"):
            nbreg.read(name)


class _Handler(http.server.SimpleHTTPRequestHandler):
    def send_header(self, keyword, value):
        is_cut = keyword == "Content-Length" and "cut" in self.path
        super().send_header(keyword, "9999" if is_cut else value)


def test_urls(session, folder, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(_Handler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/survey"
        try:
            for reader, ending in {"read.csv": "csv", "read_dta": "dta", "readRDS": "rds"}.items():
                assert session.value(f"nrow({reader}(url('{url}.{ending}')))") == 40
                assert len(nbreg.read(f"{url}.{ending}?raw=true")) == 40
            with pytest.raises(nbreg.NbregError, match="not found"):
                nbreg.read(f"{url}.tsv")
            Path("old.csv").write_text("old")
            with pytest.raises(nbreg.NbregError, match="cut short"):
                session.cell(f"download.file('{url}.csv?cut', 'old.csv')")
            assert Path("old.csv").read_text() == "old"
        finally:
            server.shutdown()


def test_setwd_moves_scripts_alone(session, folder):
    Path("project.Rproj").touch()
    assert "no folder" in said(session, "setwd('C:/Users/author/labs')")
    session.cell("d <- read.csv('survey.csv'); dir.create('out'); setwd('out')")
    session.cell("write.csv(d, 'd.csv'); saveRDS(d, 'd.rds'); e <- read('d.csv'); readRDS('d.rds')")
    assert sorted(path.name for path in Path("out").iterdir()) == ["d.csv", "d.rds"]
    assert Path.cwd() == folder
    assert session.value("nrow(read.csv(here('survey.csv')))") == 40


@pytest.mark.parametrize(
    "call",
    [
        "write.csv(d, f)",
        "write_dta(d, f)",
        "write_xlsx(d, f)",
        "saveRDS(d, f)",
        "stargazer(d, out = f)",
        "ggsave(f, ggplot(d, aes(age, wage)) + geom_point(), 'png', dpi = 30)",
    ],
)
def test_a_failed_write_leaves_the_old_file_whole(session, folder, monkeypatch, call):
    def until_the_disk_is_full(path, contents):
        with path.open("wb") as file:
            file.write(contents[:10])
        if contents:
            raise OSError(28, "No space left on device")

    Path("old").write_text("a year's work")
    before = set(folder.iterdir())
    monkeypatch.setattr(Path, "write_bytes", until_the_disk_is_full)
    with pytest.raises(nbreg.NbregError, match="No space left"):
        session.cell(f"d <- read.csv('survey.csv'); f <- 'old'; {call}")
    assert Path("old").read_text() == "a year's work"
    assert set(folder.iterdir()) == before


@pytest.mark.parametrize(
    "reading", ["read.csv('survey.csv')", "read_excel('survey.xlsx')", "read_dta('survey.dta')"]
)
def test_from_a_file_to_a_saved_table(session, reading):
    session.cell(f"d <- {reading}")
    session.cell("""
        m <- lm(wage ~ health + town_name, d)
        stargazer(m, type = "text", out = c("a.txt", "a.tex", "a.doc"))
        htmlreg(m, file = "b.doc", digits = 3); etable(m, file = "c.tex", digits = 3)
        modelsummary(m, output = "d.docx")
    """)
    slope = f"{abs(session['m'].coef['town_nameNone']):.3f}"
    for name, mark in {"a.txt": "N ", "a.tex": "tabular", "b.doc": "<table", "c.tex": "&"}.items():
        assert mark in Path(name).read_text(encoding="utf-8")
        assert slope in Path(name).read_text(encoding="utf-8")
    assert any(slope in cell.text for cell in docx.Document("d.docx").tables[0].columns[1].cells)


def test_plots_are_saved(session):
    session.cell("""
        p <- ggplot(wage1, aes(educ, wage)) + geom_point()
        ggsave("a.png", width = 4, height = 3, dpi = 50)
        png("b.png", 300, 200); plot(wage ~ educ, wage1); abline(h = 5); dev.off()
        dev.copy(png, "c.png", 300, 200); dev.off()
        pdf(file = "d.pdf"); plot(1:3); print(p); dev.off()
    """)
    assert [imread(f"{name}.png").shape[:2] for name in "ab"] == [(150, 200), (200, 300)]
    np.testing.assert_equal(imread("b.png"), imread("c.png"))
    assert b"/Count 2" in Path("d.pdf").read_bytes()


# Every function of these modules touches a file, but for those that only compute.
MODULES = ("files", "read_table", "write_table", "saving", "readr", "fread", "readxl", "haven")
MODULES += ("foreign", "here")
COMPUTING = re.compile(
    r"col_|cols|cell_|zap_|locale|parse_number|as_factor|is.labelled|basename|dirname|url|gzfile"
    r"|file$|file.path|sink|flush|Sys|dev.off|graphics.off|capabilities"
)
CALLS = {
    "download.file": "download.file('survey.csv', 'new')",
    "save": "save(pi, file = 'new')",
    "dev.copy": "dev.copy(png, 'new.png')",
    "dev.print": "dev.print(png, 'new.png')",
    "getwd": "getwd()",
    "read": "read('survey.csv')",
    "capture.output": "capture.output(1, file = 'new')",
    "print.xtable": "print(xtable(data.frame(ab = 1)), file = 'new')",
    "cat": "cat(1, file = 'new')",
    "writeLines": "writeLines('a', 'new')",
    "ggsave": "ggsave('new.png')",
    "stargazer": "stargazer(data.frame(ab = 1:3), out = 'new')",
}
for _name, _function in LIBRARY.loaded().functions.items():
    if _function.run.__module__.rpartition(".")[2] in MODULES and not COMPUTING.match(_name):
        _data = "data.frame(ab = 1), " * bool(re.search("write|saveRDS", _name))
        CALLS.setdefault(_name, f"{_name}({_data}'survey.csv')")


@pytest.mark.parametrize("call", CALLS.values())
def test_only_a_cell_reaches_files(session, folder, call):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    term = f"I(x + length({call}))"
    refusal = "read, write and download nothing"
    with pytest.raises(nbreg.NbregError, match=refusal):
        nbreg.lm(f"y ~ {term}", CLEAN)
    with pytest.raises(nbreg.NbregError, match=refusal):
        nbreg.experiment(f"x <- rnorm(9); y <- rnorm(9); k <- {call}; m <- lm(y ~ x)", reps=9)
    session.names["d"] = CLEAN
    for box, typed in {"formula": f"y ~ {term}", "subset": f"{term} > 0", "weights": term}.items():
        view = session.line("y ~ x, data = d", "explore")
        view.controller.act("set", {box: typed})
        assert refusal in str(view.view)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    "call", ["texreg(m, 'new')", "modelsummary(m, 'new.tex')", "etable(m, file = 'new')"]
)
def test_only_a_cell_saves_tables(call):
    with pytest.raises(nbreg.NbregError, match="download nothing"):
        ScriptSession({}).run(f"m <- lm(wage ~ educ, wage1); {call}")


def test_text_is_no_path_for_lm():
    with pytest.raises(nbreg.NbregError, match=r"nbreg\.read"):
        nbreg.lm("wage ~ age", "survey.csv")


@pytest.mark.parametrize(
    ("words", "options", "numbers"),
    [
        ("'107,5', '125 b', '98,25 p', '1.234,5', '1,234'", "", [107.5, 125, 98.25, 1234.5, 1.234]),
        ("'107,5', '2.5', '1,234'", "", [107.5, 2.5, 1234]),
        ("'2.5 kg', '3'", ", locale = locale(decimal_mark = ',')", [2.5, 3]),
    ],
)
def test_a_decimal_mark_is_not_dropped_from_a_number(session, words, options, numbers):
    assert "R gives" in said(session, f"x <- parse_number(c({words}){options})")
    assert list(session["x"]) == numbers


@pytest.mark.parametrize("stray", ["125 b", "12,5 p", ":"])
def test_the_remedy_for_commas_among_other_marks_works(session, stray):
    table = CLEAN.assign(x=[stray, *(f"{at},5" for at in range(11))])
    first = {"125 b": 125, "12,5 p": 12.5, ":": np.nan}[stray]
    table.to_csv("d.csv", sep=";", decimal=",", index=False)
    with pytest.raises(nbreg.NbregError, match=f'because of "{stray}"') as refusal:
        session.cell("lm(y ~ x, read.csv2('d.csv'))")
    remedy = re.search("use `(.*?)`", refusal.value.message)[1]
    assert not said(session, f"v <- with(read.csv2('d.csv'), {remedy})")
    np.testing.assert_array_equal(session["v"], [first, *np.arange(11) + 0.5])
    with pytest.raises(nbreg.NbregError) as refusal:
        nbreg.lm("y ~ x", table)
    remedy = re.search("use `(.*?)`", refusal.value.message)[1]
    np.testing.assert_array_equal(eval(remedy, {"pd": pd, "column": table.x}), session["v"])
    how = "because of" if stray == ":" else "such as"
    assert nbreg.describe(table).notes == [f'`x` holds numbers stored as text, {how} "{stray}".']


@pytest.mark.parametrize("gap", [0, 1, 2])
@pytest.mark.parametrize("reader", ["read.csv", "read_csv", "read.delim", "read_tsv", "read_excel"])
def test_a_title_gets_a_note_with_the_lines_to_skip(session, reader, gap):
    if reader == "read_excel":
        name = "d.xlsx"
        with pd.ExcelWriter(name) as book:
            CLEAN.to_excel(book, startrow=1 + gap, index=False)
            book.sheets["Sheet1"]["A1"] = "Wages"
    else:
        sep = "," if "csv" in reader else "\t"
        name = saved("".join([f"Wages{sep * 3}\n", f"{sep * 3}\n", "\n"][: 1 + gap]), sep=sep)
    note = said(session, f"d <- {reader}('{name}')")
    assert (
        f'"Wages", looks like a title above the column names. If so, use `skip = {1 + gap}`' in note
    )
    assert not said(session, f"d <- {reader}('{name}', skip = {1 + gap})")
    assert session["d"].y.tolist() == CLEAN.y.tolist()


@pytest.mark.parametrize(("ending", "reader"), [("dta", "read_dta"), ("rds", "readRDS")])
def test_a_reader_of_text_names_the_right_one(session, ending, reader):
    with pytest.raises(nbreg.NbregError, match=re.escape(f'`{reader}("survey.{ending}")`')):
        session.cell(f"read_csv('survey.{ending}')")


def test_user_missing_text_is_missing(session):
    assert nbreg.read("answers.sav").isna().sum().tolist() == [2, 2, 1]
    assert "R gives" in said(session, "d <- read.spss('answers.sav', to.data.frame = TRUE)")
    assert session["d"].long.isna().tolist() == [False, True, False, False, False]
