"""R in a Python cell. It is told that `%%lm` is missing, and Python's own mistakes stay Python's.

A cell is judged once Python has failed at it, so nothing that works is stopped. The exceptions are
cells that would run as something else: `x <- 1` as a comparison, and `ls()` as the magic `%ls`.
"""

from __future__ import annotations

import ast
import builtins
import linecache
import math
import re
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import ExecutionInfo, InteractiveShell

from nbreg.data import catalogue
from nbreg.errors import NbregError
from nbreg.language.parser import parse_script
from nbreg.language.prose import without_prose
from nbreg.language.syntax import CONSTANTS, Call, Constant, Name, Node
from nbreg.runtime.library import LIBRARY
from nbreg.runtime.objects import Closure

_REMEDY = "Put `%%lm` on the cell's first line, and run it again."
_WHOLE_CELL = f"This is R code, and `%%lm` is missing. {_REMEDY}"
_ONE_LINE = (
    "This line is R code. Move it to a cell of its own, with `%%lm` on the first line:\n  {}"
)
_PERHAPS = "If this is R code, `%%lm` is missing. " + _REMEDY
_NOT_FIRST = (
    "`%%{0}` works on a cell's first line only. Move what stands above it to a cell of its own."
)

_ARROW = re.compile(r"[\w.]+([(\[].*[)\]])?\s*<<?-(?P<gap>\s?)")
_FORMULA = r"[\w)`]\s*~\s*[\w.(`-]"
# In text that parses as R, each of these is something that Python never has.
_ONLY_IN_R = re.compile(
    rf"""
      ^\s*[\w.$]+([(\[].*[)\]])?\s*<<?- | ->\s*[\w.]+\s*$   # assignment
    | {_FORMULA} | \$ | %[\w*/<>]*% | \|>
    | ^[^\[\n]*(\w::\w|\d:[\w(])                              # outside a Python slice
    | \bfunction\s*\(.*\)\s*[\w{{(] | \)\s*\{{                # a body
    | [(,]\s*\w+\.[\w.]+\s*=[^=]                              # an argument such as na.rm
    """,
    re.VERBOSE | re.MULTILINE,
)
# The start of a line of R that has a mistake of its own further on, or the console's prompt.
_OPENS_AS_R = re.compile(r"(>\s*)?([\w.$]+\s*<-\s|([\w.]+\s*=\s*)?(?P<function>[\w.]+)\(.*[~$])")


def _nodes(code: str) -> list[Node]:
    """All the parts of a script, or none if it isn't one."""
    try:
        return [node for statement in parse_script(code) for node in statement.value.walk()]
    except NbregError:
        return []


@dataclass(frozen=True)
class _Names:
    """What each language makes of a name in this notebook."""

    notebook: Mapping[str, Any]

    def is_pythons(self, name: str) -> bool:
        """By its first part, since Python reads `read.csv` as `csv` of `read`."""
        root = name.partition(".")[0]
        return root in self.notebook or hasattr(builtins, root)

    def is_r_function(self, name: str) -> bool:
        if isinstance(self.notebook.get(name), Closure):
            return True
        is_numpys = name.startswith("np.")  # scripts have these for Python's formulas
        return not is_numpys and (bool(LIBRARY.builtin(name)) or name in LIBRARY.refusals)

    def is_r_variable(self, name: str) -> bool:
        return name in CONSTANTS or name in catalogue() or ("." in name and name in self.notebook)

    def stopped_python(self, name: str, error: BaseException) -> bool:
        """Whether the error is Python's answer to this name."""
        first, *rest = name.split(".")
        if isinstance(error, NameError):
            return error.name == first
        if isinstance(error, AttributeError):
            return error.name in rest
        if isinstance(error, TypeError):
            return isinstance(self.notebook.get(name), Closure)
        return not self.is_pythons(name)


def _is_r(code: str, error: BaseException, names: _Names) -> bool | None:
    """None where it may as well be Python that lacks an import, as `sqrt(2)` may."""
    nodes = _nodes(code)
    called = {node.function for node in nodes if isinstance(node, Call)}
    unknown = {name for name in called if not names.is_r_function(name)}
    if not nodes or any(map(names.is_pythons, unknown)):
        return False
    if _ONLY_IN_R.search(without_prose(code)):
        return True
    variables = {node.text for node in nodes if isinstance(node, Name | Constant)}
    in_r = (called - unknown) | set(filter(names.is_r_variable, variables))
    if not any(names.stopped_python(name, error) for name in in_r):
        return False
    own = (name for name in called - unknown if not (hasattr(np, name) or hasattr(math, name)))
    if any(names.stopped_python(name, error) or not names.is_pythons(name) for name in own):
        return True
    return False if unknown else None


def _opens_as_r(line: str, names: _Names) -> bool:
    opening = _OPENS_AS_R.match(without_prose(line))
    if opening is None or opening["function"] is None:
        return opening is not None
    return names.is_r_function(opening["function"]) and not names.is_pythons(opening["function"])


def _failed_line(error: BaseException) -> str:
    """Empty if the error arose inside a function."""
    if isinstance(error, SyntaxError):
        return (error.text or "").strip()
    frames = list(traceback.walk_tb(error.__traceback__))
    # pandas looks for a column of that name, in a method of its own.
    for frame, number in frames if isinstance(error, AttributeError) else frames[-1:]:
        if frame.f_code.co_name.startswith(("<module>", "<cell line")):
            return linecache.getline(frame.f_code.co_filename, number).strip()
    return ""


def _reworded(cell: str, error: BaseException, names: _Names, usual: list[str]) -> list[str]:
    """The lines to show for an error of Python's."""
    if not isinstance(error, SyntaxError | NameError | AttributeError | TypeError):
        return usual
    line = _failed_line(error)
    if not line:
        return usual
    cause = f"Python has no `{error.name}`. " if isinstance(error, NameError) else ""
    verdict = _is_r(cell, error, names)
    if verdict is None:
        return [*usual, "", _PERHAPS]
    if verdict:
        return [cause + _WHOLE_CELL]
    if _is_r(line, error, names):
        return [cause + _ONE_LINE.format(line)]
    if isinstance(error, SyntaxError) and _opens_as_r(line, names):
        return [_WHOLE_CELL]
    if isinstance(error, SyntaxError) and re.search(rf"\bnbreg\..*{_FORMULA}", without_prose(line)):
        return [*usual, 'In Python, a formula goes in quotes: `"y ~ x"`.']
    return usual


def _assigns(statement: ast.stmt, source: str, is_last: bool, names: _Names) -> bool:
    """`x<-1` may be a comparison that the user wants to see, but only as the cell's result."""
    if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Compare)):
        return False
    arrow = _ARROW.match(ast.get_source_segment(source, statement) or "")
    if arrow is None:
        return False
    held = names.notebook.get(ast.unparse(statement.value.left))
    return bool(arrow["gap"]) or not is_last or isinstance(held, int | float)


def _refuse_beforehand(cell: str, names: _Names) -> None:
    if "<-" not in cell and "%%" not in cell:
        return
    try:
        source = TransformerManager().transform_cell(cell)
        late = re.search(r"^get_ipython\(\)\.run_line_magic\('%(lm|experiment)'", source, re.M)
        if late:
            raise NbregError(_NOT_FIRST.format(late[1]))
        body = ast.parse(source).body
    except SyntaxError:
        return
    for statement in body:
        if _assigns(statement, source, statement is body[-1], names):
            line = ast.get_source_segment(source, statement)
            advice = _WHOLE_CELL if _nodes(cell) else _ONE_LINE.format(line)
            raise NbregError(f"{advice}\nIn Python, assign with `=`, or compare with `< -`.")


class Watch:
    """IPython calls it with each cell, and again with the error if the cell fails."""

    has_side_effects = True  # so IPython doesn't ask it whether a cell is complete

    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell
        self._show = shell._showtraceback
        self._cell = ""

    def __call__(self, lines: list[str]) -> list[str]:
        cell = "".join(lines)
        names = _Names(self._shell.user_ns)
        if self._is_taken_for_magic(cell, names) or self._asks_about_r(cell, names):
            raise NbregError(_WHOLE_CELL)
        other = re.match(r"%%([Rr])\b", cell)
        if other and not self._shell.find_cell_magic(other[1]):
            raise NbregError(f"nbreg runs R under `%%lm`. Write that in place of `{other[0]}`.")
        _refuse_beforehand(cell, names)
        return lines

    def _is_taken_for_magic(self, cell: str, names: _Names) -> bool:
        """IPython's automagic runs a lone `lm(...)` as `%lm (...)`. Only `%time` can use that."""
        call = re.fullmatch(r"(?!time\()(\w+)\(.*\s*", cell)
        if call is None or names.is_pythons(call[1]):
            return False
        return bool(self._shell.find_line_magic(call[1])) and names.is_r_function(call[1])

    def _asks_about_r(self, cell: str, names: _Names) -> bool:
        """To `?summary`, IPython would say only that there is no such object."""
        topic = re.fullmatch(r"\?([\w.]+)\s*", cell)
        if topic is None or names.is_pythons(topic[1]) or self._shell.find_line_magic(topic[1]):
            return False
        return names.is_r_function(topic[1]) or names.is_r_variable(topic[1])

    def _remember(self, info: ExecutionInfo) -> None:
        self._cell = info.raw_cell or ""

    def _show_error(self, kind: type, error: BaseException, lines: list[str]) -> None:
        self._show(kind, error, _reworded(self._cell, error, _Names(self._shell.user_ns), lines))

    @classmethod
    def install(cls, shell: InteractiveShell) -> None:
        """Every front end shows syntax errors and all others through `_showtraceback`."""
        if any(type(each).__module__ == __name__ for each in shell.input_transformers_cleanup):
            return
        watch = cls(shell)
        shell.input_transformers_cleanup.append(watch)
        shell.events.register("pre_run_cell", watch._remember)
        shell._showtraceback = watch._show_error  # type: ignore[method-assign,assignment]
