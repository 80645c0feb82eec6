"""Python, with IPython's additions and a starter's gaps, read into parts.

IPython's own transformer moves the text about. Here each line that Python refuses is masked by
one of the same length, so that every position holds for the cell as it was typed.
"""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import accumulate

from nbreg.teach.handout.r_code import line_parts
from nbreg.teach.handout.tree import HOLE, UNKNOWN, Kind, Part

_LINE = re.compile(
    r"(?P<indent>[ \t]*)(?P<target>[\w.,\[\]()'\" ]+?=(?!=)[ \t]*)?(?P<rest>(\\\n|.)*)"
)
_TIMED = re.compile(r"%(time|timeit|prun) +(-\w+ +(\d+ +)?)*")
_R_LINE = re.compile(r"%(lm|explore)\b")
_CHANGERS = ("append", "extend", "insert", "add", "update", "setdefault", "sort", "fill")


def _made(
    start: int, end: int, kind: Kind, parts: list[Part], name: str = "", value: object = UNKNOWN
) -> Part:
    return Part(kind, start, end, parts, name, value)


def _with_kind(whole: Part, kind: Kind) -> Part:
    """For the variables that it assigns, or else for the one that it changes."""
    targets = [each for each in whole.walk() if each.kind in ("target", "change")]
    for each in targets or [each for each in whole.walk() if each.kind == "name"][:1]:
        each.kind = kind
    return whole


class _Reader:
    def __init__(self, source: str, start: int) -> None:
        self.source = source
        self.text = re.sub(r".", "#", source[:start]) + source[start:]
        self.masks: dict[int, Part | None] = {}  # what the expression at a position stands for
        self._lines: list[str] = []
        self._starts: list[int] = []

    def _put(self, at: int, mask: str) -> None:
        self.text = self.text[:at] + mask + self.text[at + len(mask) :]

    def _mask_whole(self, at: int, text: str) -> None:
        kind: Kind = "magic" if text[0] in "%!?" or text.endswith("?") else "broken"
        part = Part("hole" if re.match(r"\?+$|<.*>", text) else kind, at, at + len(text))
        if (magic := _R_LINE.match(text)) and (
            parts := line_parts(text[magic.end() :], at + magic.end())
        ):
            part.kind, part.parts = "other", parts
        self.masks[at] = part
        inside = re.sub(r"\\(?!\n)|[^\\\n]", " ", text[1:-1])
        self._put(at, f'"{inside}"' if text[1:] else "0")

    def _mask(self, error: SyntaxError) -> None:
        start = self._starts[min(error.lineno or 1, len(self._lines)) - 1]
        line = _LINE.match(self.text, start)
        assert line
        rest, at = line["rest"].rstrip(), line.start("rest")
        gap = re.search(r":[ \t]*\n\s*(#.*)\s*\Z", self.text[: start if rest[:1] != "#" else None])
        if error.msg.startswith("expected an indented block") and gap:
            self.masks[gap.start(1)] = Part("hole", gap.start(1), gap.end(1))
            self._put(gap.start(1), "0" + "#" * (len(gap[1]) - 1))
        elif timed := _TIMED.match(rest):
            self.masks |= {} if line["target"] else {at: None}
            self._put(at, ("" if line["target"] else "0;").ljust(timed.end()))
        elif line["target"] and rest[:1] in ("", "#"):
            first, sign = line.end("indent"), self.text.rindex("=", start, at)
            target = Part("target", first, sign, name=line["target"].strip("= \t"))
            self.masks[first] = Part("assign", first, sign + 1, [target, Part("hole", at, at)])
            self._put(first, "0".ljust(sign + 1 - first))
        elif marks := re.search(r"(?<![\w?])(\?{2,}|…+)(?![\w?])", rest):
            self._put(at + marks.start(), "_" * len(marks[0]))
        elif rest:
            self._mask_whole(at, rest)

    def statements(self) -> list[Part]:
        while True:
            before = self.text
            self._lines = before.split("\n")
            self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
            try:
                with warnings.catch_warnings(action="ignore"):
                    return self._block(ast.parse(before).body).parts
            except SyntaxError as error:
                self._mask(error)
            if self.text == before:
                return [Part("broken", 0, len(self.source))]

    def _at(self, line: int, column: int) -> int:
        """Python counts columns in bytes."""
        return self._starts[line - 1] + len(self._lines[line - 1].encode()[:column].decode())

    def _block(self, body: list[ast.stmt]) -> Part:
        parts = [self._part(each) for each in body]
        parts = [each for each in parts if self.masks.get(each.start, each) is not None]
        return Part("block", parts[0].start if parts else 0, parts[-1].end if parts else 0, parts)

    def _inner(self, node: ast.AST) -> list[Part]:
        parts = []
        for _, value in ast.iter_fields(node):
            children = value if isinstance(value, list) else [value]
            if children and isinstance(children[0], ast.stmt):
                parts.append(self._block(children))
                continue
            for child in children:
                if isinstance(child, ast.expr | ast.keyword):
                    parts.append(self._part(child))
                elif isinstance(child, ast.AST):
                    parts += self._inner(child)
        if isinstance(node, ast.ExceptHandler | ast.Subscript):
            # Neither `except: pass` nor `x[..., 0]` is a gap.
            last = parts[-1].parts if parts[-1].kind in ("block", "list") else []
            for each in (each for each in last if each.kind == "hole"):
                each.kind = "other"
        return parts

    def _marked(self, node: ast.expr, kind: Kind) -> Part:
        return _with_kind(self._part(node), kind)

    def _parameters(self, arguments: ast.arguments) -> list[Part]:
        given = (each.arg for each in ast.walk(arguments) if isinstance(each, ast.arg))
        return [Part("local", 0, 0, name=name) for name in given]

    def _part(self, node: ast.expr | ast.stmt | ast.keyword) -> Part:
        if isinstance(node, ast.keyword):
            given = self._part(node.value)
            given.keyword = node.arg or "**"
            return given
        start = self._at(node.lineno, node.col_offset)
        end = self._at(node.end_lineno or 0, node.end_col_offset or 0)
        for first in getattr(node, "decorator_list", [])[:1]:
            start = self.text.rindex("@", 0, self._at(first.lineno, first.col_offset))
        made = partial(_made, start, end)
        if isinstance(node, ast.stmt):
            return self._statement(node, made, self.text[start:end])
        if isinstance(node, ast.Constant) and (masked := self.masks.get(start)):
            return masked
        return self._expression(node, made, self.source[start:end])

    def _statement(self, node: ast.stmt, made: Callable[..., Part], text: str) -> Part:
        match node:
            case ast.Expr(ast.Call(ast.Attribute(owner, method)) as call) if method in _CHANGERS:
                return made("other", [self._marked(owner, "change"), self._part(call)])
            case ast.Expr(value) if not text.startswith("("):
                return self._part(value)
            case ast.Pass() | ast.Raise() if text.startswith(("pass", "raise NotImplemented")):
                return made("hole", [])
            case ast.AugAssign(target, _, value):
                return made("other", [self._marked(target, "change"), self._part(value)])
            case ast.Assign():
                return made("assign", self._inner(node))
            case ast.AnnAssign(target, _, ast.expr() as value):
                return made("assign", [self._part(target), self._part(value)])
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                own = [] if isinstance(node, ast.ClassDef) else self._parameters(node.args)
                function = made("function", [*own, *self._inner(node)])
                return made("assign", [made("target", [], node.name), function])
            case ast.For(target):
                return made("loop", [self._marked(target, "local"), *self._inner(node)[1:]])
            case ast.Import(names):
                bound = {each.asname or each.name.partition(".")[0]: each.name for each in names}
                return made("import", [], value=bound)
            case ast.ImportFrom(module, names):
                bound = {each.asname or each.name: f"{module}.{each.name}" for each in names}
                return made("import", [], value=bound)
        return made("other", self._inner(node))

    def _expression(self, node: ast.expr, made: Callable[..., Part], text: str) -> Part:
        match node:
            case ast.Name(name, ast.Store()):
                return made("target", [], name)
            case ast.Name(name):
                return made("hole" if HOLE.fullmatch(name) or text[0] in "?…" else "name", [], name)
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                return _with_kind(made("other", self._inner(node)), "change")
            case ast.Constant(value):
                return made("hole" if value is ... else "literal", [], value=value)
            case ast.Call(function):
                return made("call", self._inner(node), ast.unparse(function))
            case ast.NamedExpr():
                return made("assign", self._inner(node))
            case ast.Lambda(arguments):
                return made("function", [*self._parameters(arguments), *self._inner(node)])
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
                parts = [self._part(each) for each in results]
                for loop in reversed(node.generators):
                    head = [self._marked(loop.target, "local"), self._part(loop.iter)]
                    parts = [made("loop", [*head, *map(self._part, loop.ifs), *parts])]
                return parts[0]
        kind = "list" if isinstance(node, ast.List | ast.Tuple) else "other"
        whole = made(kind, self._inner(node))
        with suppress(ValueError, TypeError):
            whole.value = ast.literal_eval(node)
        return whole


def python_parts(source: str, start: int) -> list[Part]:
    """The statements from `start` on."""
    return _Reader(source, start).statements()
