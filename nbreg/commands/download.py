"""`nbreg download` keeps the data sets of CRAN packages."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from nbreg import public


def run(given: Namespace) -> None:
    public.load("download")(*given.packages, repos=given.repos, shared=given.shared)


def add_to(commands: Any) -> None:
    download = commands.add_parser("download", help="keep the data sets of CRAN packages")
    download.add_argument("packages", nargs="+", metavar="PACKAGE")
    download.add_argument("--repos", action="append", metavar="URL", help="default: CRAN")
    download.add_argument("--shared", action="store_true", help="for all users of this computer")
    download.set_defaults(run=run)
