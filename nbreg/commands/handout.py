"""`nbreg handout` copies a notebook without its answers."""

from __future__ import annotations

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from nbreg.errors import NbregError, count


def _handout(source: Path, output: Path, with_checks: bool, force: bool) -> None:
    from nbreg.teach.handout import handout, notebook_in

    if output.suffix != ".ipynb":
        raise NbregError(f"The handout is a notebook, so name it like {output.stem}.ipynb.")
    made = handout(notebook_in(source), with_checks)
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


def run(given: Namespace) -> None:
    _handout(given.notebook, given.output, not given.no_checks, given.force)


def add_to(commands: Any) -> None:
    handout = commands.add_parser("handout", help="copy a notebook without its answers")
    handout.add_argument("notebook", type=Path)
    handout.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    handout.add_argument("--no-checks", action="store_true", help="leave out the keys too")
    handout.add_argument("--force", action="store_true", help="replace FILE if it exists")
    handout.set_defaults(run=run)
