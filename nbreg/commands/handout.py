"""`nbreg handout` copies a notebook without its answers."""

from __future__ import annotations

import json
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

from nbreg.errors import NbregError, count, listing
from nbreg.writing import write_file


def _write(output: Path, contents: bytes, force: bool) -> None:
    try:
        if output.exists() and not force and output.read_bytes() != contents:
            raise NbregError(f"{output} exists. Name another --output, or add --force.")
        output.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise NbregError(f"{output} can't be written: {error.strerror}.") from None
    write_file(output, contents)


def run(given: Namespace) -> None:
    from nbreg.publishing.scratch import run_in_scratch
    from nbreg.teach.handout import handout
    from nbreg.teach.handout.files import notebook_in

    source, output = given.notebook, given.output
    if output.suffix != ".ipynb":
        raise NbregError(f"The handout is a notebook, so name it like {output.stem}.ipynb.")
    notebook = notebook_in(source)
    if output.exists() and output.samefile(source):
        raise NbregError("The handout would replace its own source. Name another --output.")
    runner = partial(run_in_scratch, source, notebook.get("metadata", {}))
    try:
        made = handout(notebook, not given.no_checks, runner)
    except NbregError as error:
        raise NbregError(f"{error.message}\nNo handout was written.") from None
    except KeyboardInterrupt:
        raise NbregError("Stopped. No handout was written.") from None
    text = json.dumps(made.notebook, indent=1, ensure_ascii=False) + "\n"
    _write(output, text.encode(errors="replace"), given.force)
    for note in made.notes:
        print(note)
    removed = [count(made.solutions, "solution"), "all outputs"]
    if numbers := made.answers:
        cells = f"cell{'s' * (len(numbers) > 1)} {listing(numbers, len(numbers))}"
        removed.append(f"the answers in {cells}")
    print(f"Wrote {output}. Removed: {listing(removed)}.")


def add_to(commands: Any) -> None:
    handout = commands.add_parser("handout", help="copy a notebook without its answers")
    handout.add_argument("notebook", type=Path)
    handout.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    handout.add_argument("--no-checks", action="store_true", help="leave out the keys too")
    handout.add_argument("--force", action="store_true", help="replace FILE if it exists")
    handout.set_defaults(run=run)
