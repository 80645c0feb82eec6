"""A document as a notebook. Its code runs on the way, since options and text may depend on it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from nbreg.errors import NbregError
from nbreg.language.parser import parse_arguments
from nbreg.language.programs import Assign
from nbreg.language.syntax import Call, Name, Node, String
from nbreg.r.base.libraries import word_of
from nbreg.r.packages.knitr import CHUNK_OPTIONS, ChunkDefaults
from nbreg.r.stats.random.stream import Stream
from nbreg.runtime.convert import to_python
from nbreg.runtime.values import Factor, Vector
from nbreg.teach.importing import prose
from nbreg.teach.importing.documents import Chunk, Document, Text, line_by_line, lines_of, stretches
from nbreg.teach.importing.trial import FAILED, Finding, Trial

Cell = dict[str, Any]

_LOADERS = ("library", "require", "p_load")
_AS_TEXT = (
    *("=html", "=markdown", "asis", "block", "block2", "theorem", "lemma", "corollary", "proof"),
    *("proposition", "definition", "example", "exercise", "remark", "solution"),
)
_UNSEEN = ("css", "js", "comment", "=latex", "=tex")
_FROM_ELSEWHERE = ("child", "ref.label", "file", "code")
_SETTING_UP = {"metadata": {"tags": ["remove-cell"]}}  # seen in the notebook, but in no export
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def nodes(parts: list[Text | Chunk]) -> Iterator[Node]:
    for part in parts:
        pieces = [part.code] if isinstance(part, Chunk) else prose.inline_code(part.markdown)
        for stretch in (each for code in pieces for each in stretches(code, part.line)):
            for statement in stretch.statements:
                yield from statement.value.walk()


def packages_named(document: Document) -> list[str]:
    names: list[str] = []
    for node in nodes(document.parts):
        if isinstance(node, Name):
            names.append(node.name.rpartition("::")[0])
        elif isinstance(node, Call):
            function = node.function.rpartition("::")[2]
            given = (None, "package") if function in _LOADERS else ("package",)
            names += [word_of(each.value) for each in node.arguments if each.name in given]
    return list(filter(None, dict.fromkeys(names)))


def _as_r(value: object) -> str:
    """One of the front matter's parameters."""
    if isinstance(value, dict):
        return _as_r(value.get("value"))
    if isinstance(value, list):
        return f"c({', '.join(map(_as_r, value))})"
    if isinstance(value, Chunk):
        return value.code
    if isinstance(value, int | float):
        return str(value).upper()
    return "NULL" if value is None else String(str(value)).text


def _markdown(text: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": text}


def _code(source: str, echo: bool = True, include: bool = True, error: bool = False) -> Cell:
    """JupyterLab folds what is hidden, and the tags are those that exporters know."""
    hidden = {"source_hidden": not (echo and include), "outputs_hidden": not include}
    tags = {"remove-input": include and not echo, "remove-cell": not include}
    tags["raises-exception"] = error
    metadata = {
        "jupyter": {key: True for key, is_on in hidden.items() if is_on},
        "collapsed": not include,
        "tags": [tag for tag, is_on in tags.items() if is_on],
    }
    return {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {key: value for key, value in metadata.items() if value},
        "outputs": [],
        "source": source,
    }


def _hiding(options: dict[str, bool]) -> str:
    """The line that keeps a cell's results or plots from showing. It takes their options out."""
    output, results, *figures = map(options.pop, ("output", "results", "fig.show", "fig.keep"))
    shown = {"results": output and results, "fig.show": output and all(figures)}
    hidden = ", ".join(f'{name} = "hide"' for name in shown if not shown[name])
    return hidden and f"knitr::opts_current$set({hidden})\n"


class Conversion:
    """Makes the `cells`. With `runs_all`, code that is shown runs whatever its `eval` says."""

    def __init__(self, document: Document, trial: Trial, runs_all: bool) -> None:
        self._trial = trial
        self._runs_all = runs_all
        self.kept: list[Text | Chunk] = []  # the parts that the notebook has
        self.unevaluated = 0
        self.cells: list[Cell] = []
        front = document.front_matter
        execute = front.get("execute")
        trial.state(ChunkDefaults).update(execute if isinstance(execute, dict) else {})
        if isinstance(given := front.get("params"), dict):
            listed = ", ".join(f"{Name(str(key)).text} = {_as_r(given[key])}" for key in given)
            code = f"params <- list({listed})"
            trial.try_chunk(code, 1, may_fail=False)
            self.cells.append(_code(f"%%lm\n{code}") | _SETTING_UP)
        self._text(Text(prose.title(front), 1))
        for part in document.parts:
            if isinstance(part, Text):
                self._text(part)
            else:
                self._chunk(part)

    def _text(self, text: Text) -> None:
        self.kept.append(text)
        with_effects: list[str] = []  # later cells depend on what these assign or draw

        def text_of(code: str, line: int) -> str | None:
            statements = [each for part in stretches(code, line) for each in part.statements]
            assigns = any(each.target or isinstance(each.value, Assign) for each in statements)
            stream = self._trial.state(Stream)
            next_draws = stream.peek(2).tolist()
            value = self._trial.try_code(code, line)
            if assigns or stream.peek(2).tolist() != next_draws:
                with_effects.append(code)
            words = None if value is FAILED else prose.inline_text(value)
            if words is None and value is not FAILED:
                self._report(line, code, "This is no number or text. Move it into a chunk.")
            return words

        markdown = prose.for_jupyter(prose.filled(text.markdown, text.line, text_of))
        if with_effects:
            self.cells.append(_code("\n".join(["%%lm", *with_effects]), include=False))
        if markdown.strip():
            self.cells.append(_markdown(markdown))

    def _report(self, line: int, code: str, message: str) -> None:
        self._trial.findings.append(Finding(line, code, message))

    def _options(self, chunk: Chunk) -> dict[str, Any]:
        """Only those that matter are evaluated."""
        given: dict[str, Any] = {}
        try:
            arguments = parse_arguments(chunk.arguments)
            given |= {each.name or "": Chunk(each.value.text, 0) for each in arguments}
        except NbregError as error:
            self._report(chunk.line - 1, chunk.arguments, error.message)
        given |= chunk.settings
        for name in given.keys() & _FROM_ELSEWHERE:
            message = f"The option `{name}` takes code from elsewhere. Put that code in the chunk."
            self._report(chunk.line - 1, chunk.arguments, message)
        options = dict.fromkeys(CHUNK_OPTIONS, True) | {"error": False}
        for written, value in (self._trial.state(ChunkDefaults) | given).items():
            if (name := written.replace("-", ".")) in options:
                options[name] = self._flag(name, value, chunk, options[name])
        return options

    def _flag(self, name: str, value: object, chunk: Chunk, default: bool) -> bool:
        if isinstance(value, Chunk):
            value = self._trial.try_code(value.code, chunk.line - 1)
        if isinstance(value, Vector | Factor) and value.kind != "number" and value.size == 1:
            value = to_python(value)
        if isinstance(value, bool):
            return value
        if name == "eval" and value is not FAILED:
            message = "`eval` is not TRUE or FALSE, so all the chunk runs. Split the chunk."
            self._report(chunk.line - 1, chunk.arguments, message)
        return value not in ("hide", "none") if isinstance(value, str) else default

    def _chunk(self, chunk: Chunk) -> None:
        options = self._options(chunk)
        hiding = _hiding(options)
        is_shown = options["echo"] and options["include"]
        runs = options.pop("eval") or (is_shown and self._runs_all)
        if not chunk.code.strip() or chunk.engine in _UNSEEN or not (runs or is_shown):
            return
        if chunk.engine in _AS_TEXT:
            if options["include"]:
                self._text(Text(chunk.code, chunk.line))
            return
        self.kept.append(chunk)
        if runs and chunk.engine == "r":
            # knitr goes on past an error, where a cell that fails assigns nothing.
            for each in line_by_line(chunk) if options["error"] else [chunk]:
                self._trial.try_chunk(each.code, each.line, may_fail=options["error"])
                self.cells.append(_code(f"%%lm\n{hiding}{each.code}", **options))
        elif runs and chunk.engine == "python":
            options["include"] &= not hiding
            self.cells.append(_code(chunk.code, **options))
        else:
            self.unevaluated += not runs
            if runs:
                message = f"A chunk of {chunk.engine} doesn't run. Do this step in a Python cell."
                self._report(chunk.line, chunk.code.partition("\n")[0], message)
            if is_shown:
                self.cells.append(_markdown(prose.fenced(chunk.code, chunk.engine)))

    def notebook(self, packages: list[str], repos: list[str]) -> bytes:
        """Its first cell loads nbreg, and gets the packages' data."""

        def words(items: list[str]) -> str:
            listed = ", ".join(String(each).text for each in items)
            return f"c({listed})" if items[1:] else listed

        first = "%load_ext nbreg"
        if packages:
            place = f", repos = {words(repos)}" if repos else ""
            first += f"\n%lm install.packages({words(packages)}{place})"
        cells = [
            {**cell, "id": f"cell-{at}", "source": lines_of(cell["source"])}
            for at, cell in enumerate([_code(first) | _SETTING_UP, *self.cells])
        ]
        made = {"cells": cells, "metadata": {"kernelspec": _KERNEL}}
        text = json.dumps(made | {"nbformat": 4, "nbformat_minor": 5}, indent=1, ensure_ascii=False)
        return f"{text}\n".encode()
