"""`nbreg lab` copies the labs and opens JupyterLab on them."""

from __future__ import annotations

import shutil
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from nbreg.errors import NbregError

_PACKAGE = Path(__file__).parents[1]
TOUR = "1-tour.ipynb"
_OWN_FLAGS = {"copy-only", "help", "h"}


def copy_labs(folder: Path) -> list[Path]:
    """The labs that were copied. One that is there already stays as the user left it."""
    # A wheel has the labs inside the package, and a checkout beside it.
    pattern = "notebooks/*.ipynb"
    labs = sorted(_PACKAGE.glob(pattern)) or sorted(_PACKAGE.parent.glob(pattern))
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


def with_values_joined(words: list[str]) -> list[str]:
    """`--port 8890` as `--port=8890`, so that the value can't be taken for the folder."""
    joined: list[str] = []
    for word in words:
        if joined and not word.startswith("-") and _takes_value(joined[-1]):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def run(given: Namespace) -> None:
    folder = given.folder.expanduser().resolve()
    try:
        copied = copy_labs(folder)
    except OSError as error:
        raise NbregError(
            f"The labs can't be copied to {folder}: {error.strerror}. Name another folder:"
            " nbreg lab FOLDER"
        ) from None
    print(f"The labs are in {folder} ({len(copied)} new).", flush=True)
    if given.copy_only:
        return
    if find_spec("jupyterlab") is None:
        raise NbregError("JupyterLab is not installed. Run: pip install jupyterlab")
    from jupyterlab.labapp import LabApp

    options = [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{TOUR}"]
    LabApp.launch_instance([*options, *given.for_jupyter])  # type: ignore[no-untyped-call]


def add_to(commands: Any) -> None:
    lab = commands.add_parser(
        "lab",
        help="copy the labs and open JupyterLab",
        epilog="Other options, such as --port 8890, go to JupyterLab.",
        allow_abbrev=False,
    )
    home = Path.home() / "nbreg-labs"
    lab.add_argument("folder", nargs="?", type=Path, default=home, help="default: ~/nbreg-labs")
    lab.add_argument("--copy-only", action="store_true", help="don't open JupyterLab")
    lab.set_defaults(run=run)
