"""`nbreg publish` runs a notebook, and writes it as one web page whose controls work."""

from __future__ import annotations

import math
from argparse import Namespace
from pathlib import Path
from typing import Any

from nbreg.errors import NbregError, count, listing
from nbreg.writing import write_file

_HEAD = 300  # bytes, within which a page says what made it


def _require_free(output: Path, force: bool) -> None:
    """Publishing again is usual, so a page of nbreg's own is replaced unasked."""
    from nbreg.widgets.paging.html import GENERATOR, require_page_name

    require_page_name(output)
    try:
        if output.is_dir():
            raise NbregError(f"{output} is a folder. Name another --output.")
        if output.exists() and not force and GENERATOR.encode() not in output.read_bytes()[:_HEAD]:
            raise NbregError(
                f"{output} exists, and is not nbreg's. Name another --output, or add --force."
            )
    except OSError as error:
        raise NbregError(f"{output} can't be written: {error.strerror}.") from None


def run(given: Namespace) -> None:
    from nbreg.publishing.notebook import Options, publish

    if not 0 < given.seconds < math.inf:
        raise NbregError("--seconds must be a number above 0, such as 60.")
    output = given.output or given.notebook.parent / f"{given.notebook.stem}.html"
    _require_free(output, given.force)
    options = Options(not given.no_code, given.solutions, given.allow_errors, given.seconds)
    try:
        page = publish(given.notebook, options)
    except KeyboardInterrupt:
        raise NbregError("Stopped. No page was written.") from None
    contents = page.html.encode(errors="replace")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise NbregError(f"{output} can't be written: {error.strerror}.") from None
    write_file(output, contents)
    for note in page.notes:
        print(note)
    if page.answers:
        cells = f"cell{'s' * (len(page.answers) > 1)} {listing(page.answers, len(page.answers))}"
        print(f"Left out the answers in {cells}. --solutions shows them.")
    print(f"Wrote {output}: {len(contents) / 1e6:.2f} MB, with {count(page.live, 'live widget')}.")


def add_to(commands: Any) -> None:
    publish = commands.add_parser("publish", help="write a notebook as a live web page")
    add = publish.add_argument
    add("notebook", type=Path)
    add(
        "-o", "--output", type=Path, metavar="FILE", help="default: the notebook's name, with .html"
    )
    add("--no-code", action="store_true", help="show text and results alone")
    add("--solutions", action="store_true", help="show solutions, answers and keys too")
    add("--allow-errors", action="store_true", help="show a cell's error, and go on")
    add(
        "--seconds", type=float, default=20, help="to spend on each widget's positions; default: 20"
    )
    add("--force", action="store_true", help="replace FILE even if nbreg did not make it")
    publish.set_defaults(run=run)
