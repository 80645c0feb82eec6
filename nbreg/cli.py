"""`nbreg lab`: put the labs in a folder of the user's, and open JupyterLab there."""

from __future__ import annotations

import argparse
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

_HERE = Path(__file__).parent
TOUR = "1-tour.ipynb"


def copy_labs(folder: Path) -> list[Path]:
    """The labs that were copied. One that is there already stays as the user left it."""
    # A wheel has the labs inside the package, and a checkout beside it.
    labs = sorted(_HERE.glob("notebooks/*.ipynb")) or sorted(_HERE.parent.glob("notebooks/*.ipynb"))
    folder.mkdir(parents=True, exist_ok=True)
    return [
        Path(shutil.copyfile(lab, folder / lab.name))
        for lab in labs
        if not (folder / lab.name).exists()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="nbreg", description="R's lm in a Python notebook, live.")
    lab = parser.add_subparsers(dest="command", required=True).add_parser(
        "lab",
        help="copy the labs and open JupyterLab",
        epilog="Other options, written as --port=8890, go to JupyterLab.",
        allow_abbrev=False,
    )
    lab.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path.home() / "nbreg-labs",
        help="default: ~/nbreg-labs",
    )
    lab.add_argument("--copy-only", action="store_true", help="don't open JupyterLab")
    arguments, for_jupyter = parser.parse_known_args()
    folder = arguments.folder.expanduser().resolve()
    try:
        copied = copy_labs(folder)
    except OSError as error:
        sys.exit(
            f"The labs can't be copied to {folder}: {error.strerror}. Name another folder: nbreg lab FOLDER"
        )
    print(f"The labs are in {folder} ({len(copied)} new).", flush=True)
    if arguments.copy_only:
        return
    if find_spec("jupyterlab") is None:
        sys.exit("JupyterLab is not installed. Run: pip install jupyterlab")
    from jupyterlab.labapp import LabApp

    options = [
        f"--ServerApp.root_dir={folder}",
        f"--LabApp.default_url=/lab/tree/{TOUR}",
        *for_jupyter,
    ]
    LabApp.launch_instance(options)  # type: ignore[no-untyped-call]


if __name__ == "__main__":
    main()
