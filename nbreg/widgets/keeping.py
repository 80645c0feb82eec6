"""Keep in cell: a cell's source, with the call that made a widget replaced by its present one.

Only that call is touched. Where it can't be told for sure, or replacing it would not rebuild the
state, the cell is left alone and the call goes in a new one.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from nbreg.model.spec import OPTIONS, UNNAMED_DATA

# A line that IPython takes for itself, with the lines that backslashes join to it.
_IPYTHON_LINE = re.compile(
    r"^(?P<lead>[ \t]*(?:[\w.]+[ \t]*=[ \t]*)?)(?P<rest>[%!](?=[\w!])(?:.*\\\n)*.*)", re.MULTILINE
)
# What a call says for data or an array that has no name in the notebook.
_STAND_IN = re.compile(rf"\byour_(?:data|{'|'.join(OPTIONS)})\b")
_REPEATING = (
    ast.For,
    ast.While,
    ast.FunctionDef,
    ast.Lambda,
    ast.ListComp,
    ast.DictComp,
    ast.GeneratorExp,
)
_READING_METHODS = ("snapshot", "save_html", "observe")

# What the user is told.
REWRITTEN = "The cell now rebuilds this state."
UNSAFE = "This cell's code can't be rewritten safely, so the call is in a new cell below."
EDITED = "This cell has been edited since it ran, so the call is in a new cell below."
LOCKED = "This cell is locked, so the call is in a new cell below."
UNFINISHED = "The cell now has the edited script, which has yet to run without an error."
UNFINISHED_BELOW = "Its script has yet to run without an error."
WITHOUT_MISTAKE = "The change that failed is left out."


@dataclass(frozen=True)
class Rebuild:
    """The code for a widget's state, and which of its cell's `count` widgets of the kind it is."""

    call: str
    magic: str | None
    order: int = 0
    count: int = 1

    @property
    def function(self) -> str:
        return self.call.partition("(")[0].rpartition(".")[2]

    @property
    def new_cell(self) -> str:
        if self.call.startswith("%"):
            return self.call
        stand_ins = " and ".join(sorted(set(_STAND_IN.findall(self.call))))
        advice = f"# First put your own values in place of {stand_ins}.\n" if stand_ins else ""
        return f"{advice}import nbreg\n{self.call}"


@dataclass(frozen=True)
class _Source:
    """`masked` is the text as plain Python: each magic is a name, padded to the same length."""

    text: str
    masked: str

    @classmethod
    def of(cls, text: str) -> _Source:
        def as_name(line: re.Match[str]) -> str:
            return line["lead"] + "_" * len(line["rest"])

        return cls(text, _IPYTHON_LINE.sub(as_name, text))

    def span(self, node: ast.expr | ast.keyword) -> slice:
        """Python counts columns in bytes."""
        lines = self.masked.split("\n")

        def offset(number: int, column: int) -> int:
            before = sum(len(line) + 1 for line in lines[: number - 1])
            return before + len(lines[number - 1].encode()[:column].decode())

        assert node.end_lineno is not None and node.end_col_offset is not None
        return slice(
            offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset)
        )

    def __getitem__(self, node: ast.expr | ast.keyword) -> str:
        return self.text[self.span(node)]

    def replacing(self, node: ast.expr, code: str) -> str:
        span = self.span(node)
        return self.text[: span.start] + code + self.text[span.stop :]


def _makers(node: ast.AST, function: str, source: _Source) -> Iterator[ast.expr]:
    """The calls and magics that make such a widget exactly once, in the order written."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name == function:
            yield node
        case ast.Name() if re.match(rf"%{function}\b", source[node]):
            yield node
    if not isinstance(node, _REPEATING):
        for child in ast.iter_child_nodes(node):
            yield from _makers(child, function, source)


def _is_changed_later(tree: ast.Module, maker: ast.expr) -> bool:
    """Whether the cell goes on to set the widget's traits or call its methods."""
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if value is maker:
                names.add(name)
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Name(id=name), ctx=ast.Store()) if name in names:
                return True
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr=method)):
                if name in names and method not in _READING_METHODS:
                    return True
    return False


def _in_place_of_magic(rebuild: Rebuild) -> str | None:
    is_line_magic = rebuild.magic and not rebuild.magic.startswith("%%")
    code = str(rebuild.magic) if is_line_magic else rebuild.call
    return None if _STAND_IN.search(code) else code


def _in_place_of_call(old: ast.Call, source: _Source, rebuild: Rebuild) -> str | None:
    """The new call, with the user's own words for the function, the data and any array."""
    new_source = _Source(rebuild.call, rebuild.call)
    new = ast.parse(rebuild.call, mode="eval").body
    assert isinstance(new, ast.Call)
    positional = [new_source[argument] for argument in new.args]
    if new.args and old.args and not isinstance(new.args[0], ast.Constant):
        positional[0] = source[old.args[0]]
    elif UNNAMED_DATA in rebuild.call:
        return None
    keywords = {keyword.arg: new_source[keyword] for keyword in new.keywords if keyword.arg}
    for keyword in old.keywords:
        stand_in = f"your_{keyword.arg}"
        if keyword.arg and keywords.get(keyword.arg) == f"{keyword.arg}={stand_in!r}":
            keywords[keyword.arg] = source[keyword]
        elif stand_in in _STAND_IN.findall(rebuild.call):  # only a pin needs the array now
            return None
    unpacked = [new_source[keyword] for keyword in new.keywords if not keyword.arg]
    return f"{source[old.func]}({', '.join([*positional, *keywords.values(), *unpacked])})"


def rewritten(cell: str, rebuild: Rebuild, has_import: bool) -> str | None:
    """The cell's new source, or None if it must be left alone."""
    if rebuild.call.startswith("%"):  # a live cell, which rewrites itself
        return None
    if cell.lstrip().startswith("%%"):
        is_its_magic = re.match(rf"\s*%%{rebuild.function}\b", cell)
        return rebuild.magic if is_its_magic else None
    source = _Source.of(cell)
    try:
        tree = ast.parse(source.masked)
    except SyntaxError:
        return None
    makers = list(_makers(tree, rebuild.function, source))
    if len(makers) != rebuild.count or _is_changed_later(tree, makers[rebuild.order]):
        return None
    maker = makers[rebuild.order]
    if isinstance(maker, ast.Call):
        code = _in_place_of_call(maker, source, rebuild)
    else:
        code = _in_place_of_magic(rebuild)
    if code is None:
        return None
    needs_import = "nbreg." in code and not has_import and "import nbreg\n" not in cell
    header = "import nbreg\n" if needs_import else ""
    return header + source.replacing(maker, code)
