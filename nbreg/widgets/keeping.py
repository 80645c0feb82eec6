"""Keep in cell: a cell's source, with the call that made a widget replaced by its present one.

Only that call is touched. Where it can't be told for sure, or replacing it would not rebuild the
state, the cell is left alone and the call goes in a new one.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

# A line that IPython takes for itself, with the lines that backslashes join to it.
_IPYTHON_LINE = re.compile(
    r"^(?P<lead>[ \t]*(?:[\w.]+[ \t]*=[ \t]*)?)(?P<rest>[%!](?=[\w!])(?:.*\\\n)*.*)", re.MULTILINE
)
_STAND_IN = re.compile(r"\byour_\w+")  # for data that has no name in the notebook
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
        return f"import nbreg\n{self.call}"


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

    def span(self, node: ast.expr) -> slice:
        """Python counts columns in bytes."""
        lines = self.masked.split("\n")

        def offset(number: int, column: int) -> int:
            before = sum(len(line) + 1 for line in lines[: number - 1])
            return before + len(lines[number - 1].encode()[:column].decode())

        assert node.end_lineno is not None and node.end_col_offset is not None
        return slice(
            offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset)
        )

    def __getitem__(self, node: ast.expr) -> str:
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


def _in_place_of(maker: ast.expr, source: _Source, rebuild: Rebuild) -> str:
    if not isinstance(maker, ast.Call):
        is_line_magic = rebuild.magic and not rebuild.magic.startswith("%%")
        return str(rebuild.magic) if is_line_magic else rebuild.call
    # Keep the user's spelling of the function, and their own words for the data or the fit.
    new = _Source(rebuild.call, rebuild.call)
    call = ast.parse(rebuild.call, mode="eval").body
    assert isinstance(call, ast.Call)
    code = rebuild.call
    if call.args and maker.args and not isinstance(call.args[0], ast.Constant):
        code = new.replacing(call.args[0], source[maker.args[0]])
    return source[maker.func] + code[new.span(call.func).stop :]


def rewritten(cell: str, rebuild: Rebuild, has_import: bool) -> str | None:
    """The cell's new source, or None if it must be left alone."""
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
    code = _in_place_of(makers[rebuild.order], source, rebuild)
    if set(_STAND_IN.findall(code)) - set(_STAND_IN.findall(cell)):
        return None
    needs_import = "nbreg." in code and not has_import and "import nbreg\n" not in cell
    header = "import nbreg\n" if needs_import else ""
    return header + source.replacing(makers[rebuild.order], code)
