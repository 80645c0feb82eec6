"""Cells that IPython would take for faulty Python, though what they mean is plain."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable

from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import InteractiveShell

from nbreg.errors import NbregError, Place
from nbreg.language.parser import parse_script

_CELL_MAGIC = re.compile(r"\s*%% *(lm|experiment)\b(.*)", re.DOTALL | re.IGNORECASE)
_LINE_MAGIC = re.compile(r"%(lm|experiment)\b(.*)", re.DOTALL)
# Nothing, or options with no model: these can only be the first line of a cell magic.
_FIRST_LINE = re.compile(r"\s*((data|reps|seed)\s*=([^~]|=\s*~)*)?")
_SILENCED = re.compile(
    r"""^(\s*)(get_ipython\(\)\.run_line_magic\('(?:lm|explore)', .*;\s*(?:#[^'"`]*)?['"]\))$"""
)


def _is_python(lines: list[str]) -> bool:
    try:
        ast.parse(TransformerManager().transform_cell("".join(lines)))
    except SyntaxError:
        return False
    return True


def _is_r(lines: list[str]) -> bool:
    """Whether these lines are R, and either say so with an arrow or can't be Python."""
    try:
        parse_script("".join(lines))
    except NbregError:
        return False
    assigns = any(re.match(r"[\w.$]+\s*<-", line) for line in lines)
    return assigns or not _is_python(lines)


def as_meant(lines: list[str]) -> list[str]:
    """Comments above `%%lm` move below it, and `%lm` above a script becomes `%%lm`."""
    start = next((at for at, line in enumerate(lines) if line.strip()[:1] not in ("", "#")), None)
    if start is None:
        return lines
    comments = lines[:start]
    first = lines[start].rstrip("\n") + "\n"
    rest = lines[start + 1 :]
    if magic := _CELL_MAGIC.match(first):
        return [f"%%{magic[1].lower()}{magic[2]}", *comments, *rest]
    magic = _LINE_MAGIC.match(first)
    if magic is None or not "".join(rest).strip():
        return lines
    name, arguments = magic.groups()
    if _FIRST_LINE.fullmatch(arguments):
        return [f"%{first}", *comments, *rest]
    return [f"%%{name}\n", *comments, arguments, *rest] if _is_r(rest) else lines


def require_script(cell: str) -> None:
    """The reverse slips: Python under `%%lm`, and a second magic, which would parse as `%%`."""
    if again := re.search(r"^%%?(lm|explore|experiment)\b", cell, re.MULTILINE):
        raise NbregError(
            f"This cell is R already. Remove `{again[0]}`, or start a new cell with it.",
            Place(cell, *again.span()),
        )
    try:
        parse_script(cell)
    except NbregError as error:
        if "<-" not in cell and "%" not in cell and _is_python([cell]):
            error.message += " If this cell is Python, remove `%%lm` from its first line."
        raise


def silenced(lines: list[str]) -> list[str]:
    """IPython hides a result after `;`, but doesn't see a `;` that ends a magic's line."""
    return [_SILENCED.sub(r"\1(\2, None)[1]", line) for line in lines]


def _put_once(transformers: list[Callable[..., list[str]]], ours: Callable[..., list[str]]) -> None:
    """In the same place on every load, since `stray_r` must see a cell after it is mended."""
    homes = [getattr(each, "__module__", "") for each in transformers]
    at = homes.index(__name__) if __name__ in homes else len(homes)
    transformers[at : at + 1] = [ours]


def install(shell: InteractiveShell) -> None:
    _put_once(shell.input_transformers_cleanup, as_meant)
    _put_once(shell.input_transformers_post, silenced)
