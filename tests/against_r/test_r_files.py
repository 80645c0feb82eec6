"""R's own files and data sets give what they give in R. r_files/make.R writes the files."""

import gzip
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from answers import R, same

import nbreg
from nbreg.data import r_sets, unpacking
from nbreg.data.r_files import read_table
from nbreg.r.session import ScriptSession

FOLDER = Path(__file__).parents[1] / "r_files"
KINDS = FOLDER / "kinds.RData"


def words(session, expression):
    return np.atleast_1d(session.value(f"paste({expression})")).tolist()


def said(session, script):
    return "".join(output["text/plain"] for output in session.cell(script))


def words_in_r(expression, setup=""):
    return R(f"{setup}I(paste({expression}))")["values"]


QUESTIONS = [
    *(f"frame${column}" for column in ("y", "n", "ok", "word[1:4]", "size", "grade", "day")),
    *("is.na(frame$word)", "is.nan(frame$y)", "levels(frame$size)", "class(frame$grade)"),
    *("levels(frame$grade)", "frame$moment", "rownames(frame)", "rownames(part)", "dim(empty)"),
    *("rownames(years)", "class(years$x)", "tsp(quarterly)", "start(several)", "colnames(several)"),
    *("several[, 2]", "time(daily)", "time(prices)", "class(prices)", 'square["s", "b"]'),
    *('counts["8", "0"]', "names(as.data.frame(counts))", "names(things$first)", "nchar(latin)"),
    *("is.null(things$second[[2]])", "dim(things$third)", "sequence", "sorted", "spelled", "whole"),
]
IN_R = 'library(xts); load("tests/r_files/kinds.RData"); '


@pytest.mark.parametrize("question", QUESTIONS)
def test_load_gives_what_r_saved(session, question):
    session.cell(f'load("{KINDS}")')
    assert words(session, question) == words_in_r(question, IN_R)


@pytest.mark.parametrize("question", QUESTIONS)
def test_what_is_saved_comes_back(session, question, tmp_path):
    session.cell(f'saved <- load("{KINDS}"); save(list = saved, file = "{tmp_path}/again.RData")')
    session.cell(f'rm(list = saved); load("{tmp_path}/again.RData")')
    assert words(session, question) == words_in_r(question, IN_R)


def test_text_keeps_its_letters(session):
    session.cell(f'load("{KINDS}")')
    assert words(session, "c(latin, frame$word[5])") == ["crème", "été"]


def test_tibbles_keep_their_groups_and_labelled_columns_their_codes(session):
    session.cell(f'load("{KINDS}")')
    assert session.value("summarise(tibble, m = mean(x))$m").tolist() == [3.5, 2]
    assert session.value("mean(survey$party, na.rm = TRUE)") == 2
    assert session["survey"].attrs["labels"] == {"party": "Party", "age": "Age"}


def test_what_cannot_be_loaded_as_it_is_gets_a_note(session):
    notes = said(session, f'load("{KINDS}")')
    for words_ in ("Not loaded: `fit`", "Not loaded: `double`", "`nested$l` is left out"):
        assert words_ in notes
    assert list(session["nested"]) == ["x", "m.a", "m.b"]
    assert "fit" not in session.names


def test_a_fit_is_not_claimed_to_be_saved(session, tmp_path):
    notes = said(session, f'saveRDS(lm(dist ~ speed, cars), "{tmp_path}/fit.rds")')
    assert "did not write" in notes
    assert list(tmp_path.iterdir()) == []
    session.cell(f'saveRDS(warpbreaks, "{tmp_path}/w.rds")')
    assert words(session, f'levels(readRDS("{tmp_path}/w.rds")$tension)') == ["L", "M", "H"]


@pytest.mark.parametrize("name", ["frame.rds", "frame_ascii.rds", "frame_bzip2.rds"])
def test_a_frame_for_python(name):
    table = read_table(FOLDER / name)
    assert table.index.tolist() == list("vwxyz")
    assert table["size"].cat.categories.tolist() == ["small", "medium", "large", "unused"]
    assert table["grade"].cat.ordered
    assert table["word"].fillna("?").tolist() == ["None", "", "?", "NA", "été"]
    assert table["ok"].isna().tolist() == table["n"].isna().tolist() == [0, 1, 0, 0, 0]
    assert table["day"].dt.year.tolist()[2:] == [1600, 1970, 2999]
    assert table["moment"].iloc[0] == pd.Timestamp("2021-07-01 12:30", tz="America/New_York")


def test_value_labels_make_a_categorical_only_where_they_cover_the_values():
    table = read_table(KINDS, name="survey")
    assert table["party"].cat.categories.tolist() == ["left", "centre", "right"]
    assert table["party"].tolist()[:3] == ["centre", "left", "right"]
    assert table["age"].tolist() == [30, 99, 41, 52]
    assert table.attrs["labels"] == {"party": "Party", "age": "Age"}


def test_series_come_with_their_times():
    assert read_table(KINDS, name="several")["time"].tolist()[1] == pytest.approx(2001)
    assert read_table(KINDS, name="prices")["time"].iloc[2] == pd.Timestamp("2020-01-06")


def test_files_that_give_no_one_table(session, tmp_path):
    (tmp_path / "text.rds").write_text("x,y\n1,2\n")
    (tmp_path / "cut.rds").write_bytes((FOLDER / "frame.rds").read_bytes()[:-40])
    (tmp_path / "short.rds").write_bytes(gzip.decompress(KINDS.read_bytes())[:-400])
    for path, message in [
        (KINDS, r"several tables: .*`frame`.*name="),
        (FOLDER / "no_table.RData", "no data frame. It holds `sequence`"),
        (tmp_path / "text.rds", "not a file that R"),
        (tmp_path / "cut.rds", "damaged"),
        (tmp_path / "short.rds", "damaged"),
        (tmp_path / "absent.rds", "No such file"),
    ]:
        with pytest.raises(nbreg.NbregError, match=message):
            read_table(path)
    with pytest.raises(nbreg.NbregError, match="Write `load"):
        session.cell(f'readRDS("{KINDS}")')
    with pytest.raises(nbreg.NbregError, match="Write `d <- readRDS"):
        session.cell(f'load("{FOLDER}/frame.rds")')


def test_the_limit_holds_before_the_memory_is_taken(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "LIMIT", 150_000_000)
    with gzip.open(tmp_path / "large.rds", "wb", compresslevel=1) as file:
        file.writelines([b"X\n", *[bytes(10**6)] * 160])
    (tmp_path / "twice.rds").write_bytes(gzip.compress((tmp_path / "large.rds").read_bytes()))
    shutil.copy(FOLDER / "long.rds", tmp_path)
    read_table(FOLDER / "frame.rds")
    tracemalloc.start()
    for name, message in [("large", "150 MB"), ("long", "150 MB"), ("twice", "not a file")]:
        with pytest.raises(nbreg.NbregError, match=message):
            read_table(tmp_path / f"{name}.rds")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 80_000_000


@pytest.mark.parametrize(
    "call", ['readRDS("{}")', 'load("{}")', 'saveRDS(1, "{}")', 'save(pi, file = "{}")']
)
def test_a_widgets_session_touches_no_file(call, tmp_path):
    with pytest.raises(nbreg.NbregError, match="in a `%%lm` cell only"):
        ScriptSession({}).run(call.format(tmp_path / "x.rds"))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "model",
    [
        "dist ~ speed, cars",
        "breaks ~ wool * tension, warpbreaks",
        "len ~ supp + dose, ToothGrowth",
        "Ozone ~ ., airquality",
        "Employed ~ ., longley",
        "ncases ~ agegp + tobgp, esoph",
        "y ~ ., freeny",
        "Nile ~ time(Nile)",
        "log(AirPassengers) ~ factor(cycle(AirPassengers))",
        "drivers ~ law, Seatbelts",
        "Freq ~ Class + Sex, as.data.frame(Titanic)",
    ],
)
def test_fits_on_rs_own_sets(session, model):
    same(session.value(f"coef(lm({model}))"), R(f"coef(lm({model}))"))


def test_a_dynamic_model_of_a_bundled_series(session):
    same(session.value("coef(dynlm(Nile ~ L(Nile)))"), R("unname(coef(lm(Nile[-1] ~ Nile[-100])))"))


def test_each_of_rs_sets_has_its_shape_and_labels(session):
    names = sorted(set(r_sets.codebook()) - {"Titanic", "HairEyeColor", "UCBAdmissions"})
    shapes = "c({})".format(", ".join(f"NROW({name}), NCOL({name})" for name in names))
    same(session.value(shapes), R(shapes))
    for name, entry in r_sets.codebook().items():
        assert nbreg.dataset(name).attrs["labels"] == entry["labels"]


def test_times_in_the_bundled_sets(session):
    assert words(session, "beveridge$month[1:2]") == ["2000-12-01", "2001-01-01"]
    nile = nbreg.dataset("Nile")
    assert nile.iloc[-1].tolist() == [1970, 740]
    assert nbreg.lm("Nile ~ lag(Nile)", nile).nobs == 99


def test_a_users_own_names_come_first_and_errors_tell_of_the_set(session):
    session.names["cars"] = pd.DataFrame({"y": [1.0, 4, 2, 8], "trees": [2, 5, 3, 3], "precip": 1})
    assert session.value("nrow(cars)") == session.line("y ~ trees").nobs == 4
    with pytest.raises(nbreg.NbregError, match="There is no column `women`"):
        session.line("y ~ women, cars")
    with pytest.raises(nbreg.NbregError, match=r"write `cars\$trees`"):
        session.cell("mean(trees)")
    with pytest.raises(nbreg.NbregError, match="No variable is called `women`"):
        session.cell("lm(wage ~ age, women)")
    assert "write `cars$precip`" in said(session, "mean(precip)")


@pytest.mark.parametrize(
    ("ending", "text"),
    [
        ("tab", 'a b c-1\nr 1 x T\ns 2.5 "b b" F\nt NA a NA\n'),
        ("txt", "# made up\n  n  g\n 1 'a b'\n 2 c\n\n 3 NA\n"),
        ("csv", "x;x;g;h\n1;1e3;None;\n;2;;\n"),
    ],
)
def test_a_packages_text_tables(session, repository, ending, text):
    repository.add("texts", {f"data/d1.{ending}.gz": gzip.compress(text.encode())})
    session.cell(
        f'install.packages("texts", repos = "{repository.url}"); data(d1, package = "texts")'
    )
    setup = (
        'owd <- setwd(tempdir()); unlink("data", TRUE); dir.create("data");'
        f' cat({text!r}, file = "data/d1.{ending}");'
        " data(d1, package = character(), envir = environment()); setwd(owd); "
    )
    question = "c(names(d1), rownames(d1), unlist(lapply(d1, levels)), unlist(lapply(d1, paste)))"
    assert words(session, question) == words_in_r(question, setup)
