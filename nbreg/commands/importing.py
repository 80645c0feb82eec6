"""`nbreg import` turns a course's R files into notebooks, and reports what won't run."""

from __future__ import annotations

from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any


def run(given: Namespace) -> None:
    from nbreg.teach.importing.course import Settings, import_course

    settings = Settings(given.repos or [], given.encoding, given.run_all)
    import_course(given.paths, given.output, settings, partial(print, flush=True))


def add_to(commands: Any) -> None:
    parser = commands.add_parser("import", help="turn .Rmd, .qmd and .R files into notebooks")
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--run-all", action="store_true", help="shown code with eval = FALSE too")
    parser.add_argument("--repos", action="append", metavar="URL", help="default: CRAN")
    parser.add_argument("--encoding", metavar="NAME", help="of the files; default: UTF-8")
    parser.set_defaults(run=run)
