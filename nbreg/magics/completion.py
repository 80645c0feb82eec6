"""Tab completion inside the magics."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

from IPython.core.completer import Completion
from IPython.core.interactiveshell import InteractiveShell

_CELL_MAGIC = re.compile(r"(\s*#.*\n)*\s*%%(lm|experiment)\s")
_LINE_MAGIC = re.compile(r"\s*(?:[\w.]+\s*=\s*)?%(lm|explore)\s")


def _script(cell: str, cursor: int) -> tuple[str, str] | None:
    """The R code before and after the cursor; None outside the magics."""
    before = cell[:cursor]
    after = cell[cursor:]
    if magic := _CELL_MAGIC.match(before):
        options, newline, script = before[magic.end() - 1 :].partition("\n")
        return f"lm({options})\n{script}" if newline else f"lm({options}", after
    line = before.rpartition("\n")[2]
    if magic := _LINE_MAGIC.match(line):
        return f"{magic[1]}({line[magic.end() :]}", after.partition("\n")[0]
    return None


def install(shell: InteractiveShell) -> None:
    """Wraps the completer's `completions`, since before IPython 8.6 no hook sees the whole cell."""
    completer = shell.Completer
    usual = getattr(completer.completions, "without_nbreg", completer.completions)

    @functools.wraps(usual)
    def completions(text: str, offset: int) -> Iterator[Completion]:
        script = _script(text, offset)
        if script is None:
            yield from usual(text, offset)
            return
        from nbreg.r.completion import suggestions  # loads all of R's functions

        session = shell.magics_manager.registry["RegressionMagics"].session
        with session.reading(shell.user_ns):
            typed, found = suggestions(session, *script)
        for name, kind in found.items():
            yield Completion(offset - len(typed), offset, name, type=kind, _origin="nbreg")

    completions.without_nbreg = usual  # type: ignore[attr-defined]
    completer.completions = completions  # type: ignore[method-assign]
