"""Packages' data sets, from repositories on loopback and in folders."""

import json
import tarfile
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

import nbreg
from nbreg import NbregError, cli
from nbreg.data import store, unpacking
from nbreg.r.completion import suggestions
from nbreg.r.session import ScriptSession

KINDS = (Path(__file__).parents[1] / "r_files/kinds.RData").read_bytes()
PAGE = rb"""% a comment
\name{Schools}\alias{Schools}
\title{Scores in \emph{some} Schools}
\description{Made up, 100\% of it. See \href{https://example.org}{the site}.}
\format{A frame. \describe{
  \item{\code{score}}{mean score, \eqn{\bar{y}}{ybar}.}
  \item{size, staff}{counts
    of people}}}
\source{\enc{M\"uller}{Mueller} (1999)}
\examples{unlink("everything")}
"""
SCHOOLS = {"data/Schools.tab": b"score size staff\n1 2 3\n4 5 7\n", "man/Schools.Rd": PAGE}


def said(session, script):
    return "".join(output["text/plain"] for output in session.cell(script))


def stored(tmp_path):
    return {path: path.read_bytes() for path in tmp_path.glob("own/**/*")}


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        self.server.asked.append(self.path)

    def copyfile(self, source, target):
        is_cut = self.server.cuts and self.path.endswith(".tar.gz")
        target.write(source.read()[: -20 if is_cut else None])


@pytest.fixture
def server(repository, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=repository.folder)) as running:
        running.asked, running.cuts = [], False
        running.url = f"http://127.0.0.1:{running.server_port}"
        monkeypatch.setenv("NBREG_REPOS", running.url)
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


def test_a_download_then_works_offline(session, repository, server):
    repository.add("course", SCHOOLS | {"data/kinds.rda": KINDS})
    assert "course 1.0-2" in said(session, 'install.packages("course", dependencies = TRUE)')
    server.asked.clear()
    assert session.value("course::Schools$staff").tolist() == [3, 7]
    assert session.value(
        "library(course); data(kinds); tsp(several)[3]\nlevels(frame$grade)"
    ).tolist() == list("cba")
    assert session.value("frequency(several)") == 12
    table = nbreg.dataset("Schools")
    counts = "counts of people"
    assert table.attrs["labels"] == {"score": "mean score, ybar", "size": counts, "staff": counts}
    assert nbreg.datasets("course").loc["Schools", "title"] == "Scores in some Schools"
    assert server.asked == []


def test_help_and_completion(session, repository):
    repository.add("course", SCHOOLS)
    nbreg.download("course")
    for asking in ("?Schools", "?course::Schools", 'help(Schools, package = "course")'):
        page = said(session, asking)
        assert "Made up, 100% of it. See the site." in page
        assert "- size, staff: counts of people" in page
        assert "unlink" not in page and "comment" not in page
    assert "stopping distance" in said(session, "?cars")
    script = ScriptSession({})
    script.reaches_files = True
    for before, wanted in [
        ("course::Sc", ["Schools"]),
        ("library(course)\ndata(Sch", ["Schools"]),
        ("library(course)\nSchools$st", ["staff"]),
        ("data(Sch", []),
        ("women$h", ["height"]),
    ]:
        assert list(suggestions(script, before, "")[1]) == wanted


def test_only_an_explicit_call_downloads(session, repository, server):
    repository.add("AER", {"data/CASchools.tab": b"x\n1\n"})
    for script in ("library(AER); data(CASchools)", "AER::CASchools", "CASchools"):
        with pytest.raises(NbregError, match=r'`install.packages\("AER"\)`'):
            session.cell(script)
    assert '`install.packages("AER")`' in session.cell("?CASchools")[0]["text/plain"]
    with pytest.raises(NbregError, match=r'`nbreg.download\("AER"\)`'):
        nbreg.dataset("CASchools")
    for script in ("library(course); data(Schools)", "library(course); Schools"):
        with pytest.raises(NbregError, match=r'`install.packages\("course"\)`'):
            session.cell(script)
    assert session.value("require(ISLR)") is False
    assert server.asked == []


def test_a_widget_downloads_and_reads_nothing(repository, server, wage1):
    repository.add("course", SCHOOLS)
    nbreg.download("course")
    server.asked.clear()
    for script in (
        *('install.packages("course")', 'download("course")', 'dataset("Schools")'),
        *("course::Schools", 'data(Schools, package = "course")', 'datasets("course")'),
    ):
        with pytest.raises(NbregError, match="in a `%%lm` cell only"):
            ScriptSession({}).run(script)
    with pytest.raises(NbregError):
        nbreg.lm('wage ~ I(install.packages("course"))', wage1)
    assert server.asked == []


def test_depends_are_downloaded_and_attached(session, repository):
    repository.add("course", {}, fields="Depends: R (>= 3.5), stats,\n  middle (>= 1.0), absent")
    repository.add("middle", {}, fields="Depends: bottom, course")
    repository.add("bottom", SCHOOLS, fields="LazyData: yes")
    nbreg.download("course")
    with pytest.raises(NbregError, match=r"`library\(bottom\)`"):
        session.cell("Schools")
    assert session.value('lapply("course", library, character.only = TRUE)\nnrow(Schools)') == 2


def test_sets_of_one_name_are_not_mixed_up(session, repository):
    repository.add(
        "lazy", {"data/wage1.tab": b"x\n1\n", "data/Both.tab": b"x\n1\n"}, fields="LazyData: true"
    )
    repository.add("eager", {"data/cars.tab": b"x\n1\n2\n", "data/Both.tab": b"x\n1\n2\n"})
    nbreg.download("lazy", "eager")
    with pytest.raises(NbregError, match=r'package = "eager".*package = "lazy"'):
        session.cell("data(Both)")
    with pytest.raises(NbregError, match=r'dataset\("Both", "eager"\)'):
        nbreg.dataset("Both")
    assert [len(nbreg.dataset("wage1", each)) for each in (None, "lazy", "wooldridge")] == [
        526,
        1,
        526,
    ]
    for script, rows in [
        ("nrow(wage1)", 526),
        ("library(lazy); library(eager)\nnrow(wage1)", 1),
        ("nrow(cars)", 50),  # without LazyData, R sees a set only after `data`
        ("data(cars)\nnrow(cars)", 2),
        ('data(wage1, package = "wooldridge")\nnrow(wage1)', 526),
        ('data(list = c("Both", "wage1"), package = "lazy")\nnrow(Both) + nrow(wage1)', 2),
        ("data(Both); Both <- Both[0, , drop = FALSE]; data(Both)\nnrow(Both)", 2),
        ("library(wooldridge); data(wage1)\nnrow(wage1)", 526),
    ]:
        assert session.value(script) == rows, script
    with pytest.raises(NbregError, match="eager has no data set `wage1`"):
        session.cell('data(wage1, package = "eager")')
    with pytest.raises(NbregError, match=r'install.packages\("MASS"\)'):
        session.cell("library(MASS); cement")  # Wooldridge has another `cement`


def test_no_code_of_a_package_runs(session, repository, tmp_path, capsys):
    code = f'saveRDS(1, "{tmp_path}/ran"); one <- 1'.encode()
    files = {"data/made.R": code, "data/made.tab": b"x\n1\n", "data/datalist": b"made: one two\n"}
    repository.add("course", SCHOOLS | files | {"R/zzz.R": code, "data/bad.rda": b"nonsense"})
    nbreg.download("course")
    assert (
        "1 data set. Left out, as R code or unreadable: `bad`, `one` and `two`"
        in capsys.readouterr().out
    )
    for script in ("library(course); data(made)", "course::two"):
        with pytest.raises(NbregError, match="runs no code of a package"):
            session.cell(script)
    assert not (tmp_path / "ran").exists()


def _link(name, kind):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, "../outside"
    return member


STRAY = ["../outside", "course/../../outside", "/outside", "other/data/x.tab", "course/..\\outside"]


@pytest.mark.parametrize(
    "member",
    [
        *map(tarfile.TarInfo, STRAY),
        *(_link("course/data/x.tab", kind) for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE)),
    ],
)
def test_stray_paths_leave_the_store_as_it_was(repository, tmp_path, member):
    repository.add("course", SCHOOLS)
    nbreg.download("course")
    before = stored(tmp_path)
    repository.add("good", SCHOOLS)
    repository.add("course", {}, version="1.0-10", members=[member])
    with pytest.raises(NbregError, match="stray path"):
        nbreg.download("good", "course")
    assert stored(tmp_path) == before


@pytest.mark.parametrize("fault", ["checksum", "cut file", "web page", "cut connection", "large"])
def test_a_broken_download_leaves_the_store_as_it_was(
    session, repository, server, tmp_path, monkeypatch, fault
):
    repository.add("course", SCHOOLS)
    nbreg.download("course")
    before = stored(tmp_path)
    path = repository.add(
        "course", {"data/x.tab": bytes(10**6)}, "2.0", checksum=fault == "checksum"
    )
    whole = path.read_bytes()
    path.write_bytes(
        {"checksum": whole + b"\0", "cut file": whole[:-9], "web page": b"<html>" * 200}.get(
            fault, whole
        )
    )
    server.cuts = fault == "cut connection"
    monkeypatch.setattr(unpacking, "LIMIT", 10**6 if fault == "large" else 10**7)
    with pytest.raises(NbregError, match=r"damaged|cut short|limit"):
        session.cell('install.packages("course")')
    assert stored(tmp_path) == before
    assert session.value("nrow(course::Schools)") == 2


def test_a_later_release_replaces_the_last_and_the_same_is_not_fetched_again(
    session, repository, server
):
    repository.add("course", SCHOOLS, "1.9")
    assert session.value('install.packages("course")\nnrow(course::Schools)') == 2
    repository.add("course", {"data/Schools.tab": b"x\n1\n"}, "1.10")
    (repository.contrib / "PACKAGES.gz").unlink()
    assert session.value('install.packages("course")\nnrow(course::Schools)') == 1
    server.asked.clear()
    nbreg.download("course")
    assert not [path for path in server.asked if path.endswith(".tar.gz")]


def test_a_package_that_cannot_be_had_stops_python_but_not_a_script(session, repository, tmp_path):
    script = (
        'install.packages(c("dplyr", "AER")); library(dplyr); n <- nrow(filter(cars, speed > 24))'
    )
    assert "No data sets of dplyr were downloaded" in said(session, script)
    assert session["n"] == 1
    repository.add("course", SCHOOLS)
    for name, message in [
        ("Course", "Did you mean `course`"),
        ("../x", "not the name of a package"),
    ]:
        with pytest.raises(NbregError, match=message):
            nbreg.download("course", name)
    assert not (tmp_path / "own").exists()


def test_an_administrator_fills_one_store_for_everyone(repository, tmp_path, monkeypatch):
    repository.add("course", SCHOOLS)
    monkeypatch.setenv("NBREG_REPOS", (tmp_path / "none").as_uri())
    cli.main(["download", "--shared", "course", "--repos", repository.url])
    assert [path.name for path in (tmp_path / "shared").iterdir()] == ["course.zip"]
    assert not (tmp_path / "own").exists()
    assert len(nbreg.dataset("Schools")) == 2
    repository.add("course", {"data/Schools.tab": b"x\n1\n"}, "2.0")
    nbreg.download("course", repos=repository.folder)
    assert len(nbreg.dataset("Schools")) == 1
    with pytest.raises(SystemExit, match="can't be fetched"):
        cli.main(["download", "course"])


def test_a_store_that_is_later_damaged_or_unwritable(repository, tmp_path, monkeypatch):
    repository.add("course", SCHOOLS)
    nbreg.download("course")
    with zipfile.ZipFile(tmp_path / "own/later.zip", "w") as archive:
        archive.writestr("index.json", json.dumps({"version": store.VERSION + 1}))
    (tmp_path / "own/broken.zip").write_bytes(b"nonsense")
    assert len(nbreg.dataset("Schools")) == 2
    for package, message in [("later", "Upgrade nbreg"), ("broken", "Download it again")]:
        with pytest.raises(NbregError, match=message):
            nbreg.dataset("x", package)
    monkeypatch.setenv("NBREG_STORE", str(tmp_path / "own/course.zip/inside"))
    with pytest.raises(NbregError, match="NBREG_STORE"):
        nbreg.download("course")
