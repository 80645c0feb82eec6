"""The `nbreg` command: `lab` opens the labs, `handout` strips one, and `download` fetches data."""

from __future__ import annotations

import argparse
import json
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from nbreg import public
from nbreg.errors import NbregError, count

_HERE = Path(__file__).parent
TOUR = "1-tour.ipynb"
_OWN_FLAGS = {"copy-only", "help", "h"}


def copy_labs(folder: Path) -> list[Path]:
    """The labs that were copied. One that is there already stays as the user left it."""
    # A wheel has the labs inside the package, and a checkout beside it.
    labs = sorted(_HERE.glob("notebooks/*.ipynb")) or sorted(_HERE.parent.glob("notebooks/*.ipynb"))
    folder.mkdir(parents=True, exist_ok=True)
    missing = [lab for lab in labs if not (folder / lab.name).exists()]
    return [Path(shutil.copyfile(lab, folder / lab.name)) for lab in missing]


def _takes_value(word: str) -> bool:
    name = word.lstrip("-")
    if not word.startswith("-") or "=" in word or name in _OWN_FLAGS:
        return False
    if find_spec("jupyterlab") is None:
        return True
    from jupyterlab.labapp import LabApp

    return name not in LabApp.flags


def _with_values_joined(words: list[str]) -> list[str]:
    """`--port 8890` as `--port=8890`, so that the value can't be taken for the folder."""
    joined: list[str] = []
    for word in words:
        if joined and not word.startswith("-") and _takes_value(joined[-1]):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _lab(folder: Path, copy_only: bool, for_jupyter: list[str]) -> None:
    folder = folder.expanduser().resolve()
    try:
        copied = copy_labs(folder)
    except OSError as error:
        raise NbregError(
            f"The labs can't be copied to {folder}: {error.strerror}. Name another folder:"
            " nbreg lab FOLDER"
        ) from None
    print(f"The labs are in {folder} ({len(copied)} new).", flush=True)
    if copy_only:
        return
    if find_spec("jupyterlab") is None:
        raise NbregError("JupyterLab is not installed. Run: pip install jupyterlab")
    from jupyterlab.labapp import LabApp

    options = [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{TOUR}"]
    LabApp.launch_instance([*options, *for_jupyter])  # type: ignore[no-untyped-call]


def _handout(source: Path, output: Path, with_checks: bool, force: bool) -> None:
    from nbreg.teach.handout import handout

    if output.suffix != ".ipynb":
        raise NbregError(f"The handout is a notebook, so name it like {output.stem}.ipynb.")
    try:
        notebook = json.loads(source.read_bytes())
    except OSError as error:
        raise NbregError(f"{source} can't be read: {error.strerror}.") from None
    except ValueError:
        notebook = None
    if not isinstance(notebook, dict) or "cells" not in notebook:
        raise NbregError(f"{source} is not a Jupyter notebook. Name an .ipynb file.")
    made = handout(notebook, with_checks)
    contents = (json.dumps(made.notebook, indent=1, ensure_ascii=False) + "\n").encode()
    try:
        if output.exists() and output.samefile(source):
            raise NbregError("The handout would replace its own source. Name another --output.")
        if output.exists() and not force and output.read_bytes() != contents:
            raise NbregError(f"{output} exists. Name another --output, or add --force.")
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(contents)
    except OSError as error:
        raise NbregError(f"{output} can't be written: {error.strerror}.") from None
    removed = f"{count(made.solutions, 'solution')}, {count(made.answers, 'answer')}"
    print(f"Wrote {output}. Removed: {removed} and all outputs.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="nbreg", description="R's lm in a Python notebook, live.")
    commands = parser.add_subparsers(dest="command", required=True)
    lab = commands.add_parser(
        "lab",
        help="copy the labs and open JupyterLab",
        epilog="Other options, such as --port 8890, go to JupyterLab.",
        allow_abbrev=False,
    )
    home = Path.home() / "nbreg-labs"
    lab.add_argument("folder", nargs="?", type=Path, default=home, help="default: ~/nbreg-labs")
    lab.add_argument("--copy-only", action="store_true", help="don't open JupyterLab")
    handout = commands.add_parser("handout", help="copy a notebook without its answers")
    handout.add_argument("notebook", type=Path)
    handout.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    handout.add_argument("--no-checks", action="store_true", help="leave out the keys too")
    handout.add_argument("--force", action="store_true", help="replace FILE if it exists")
    download = commands.add_parser("download", help="keep the data sets of CRAN packages")
    download.add_argument("packages", nargs="+", metavar="PACKAGE")
    download.add_argument("--repos", action="append", metavar="URL", help="default: CRAN")
    download.add_argument("--shared", action="store_true", help="for all users of this computer")
    return parser


def main(words: list[str] | None = None) -> None:
    words = sys.argv[1:] if words is None else words
    try:
        if words[:1] == ["lab"]:
            given, for_jupyter = _parser().parse_known_args(_with_values_joined(words))
            _lab(given.folder, given.copy_only, for_jupyter)
        elif words[:1] == ["download"]:
            given = _parser().parse_args(words)
            public.load("download")(*given.packages, repos=given.repos, shared=given.shared)
        else:
            given = _parser().parse_args(words)
            _handout(given.notebook, given.output, not given.no_checks, given.force)
    except NbregError as error:
        sys.exit(error.message)


if __name__ == "__main__":
    main()
