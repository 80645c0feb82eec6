"""What could be typed next in a script. The script is not run to find out."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from nbreg.language.prose import is_in_prose, without_prose
from nbreg.language.syntax import Name
from nbreg.model import families
from nbreg.model.registry import vcov_menu
from nbreg.model.schemes import SCHEMES
from nbreg.model.vcov import Clustered
from nbreg.r.base.files import folder_of
from nbreg.r.base.help import argument_names, choices
from nbreg.r.data_sets import search_path
from nbreg.r.packages.nbreg import MODEL_ARGUMENTS
from nbreg.r.session import ScriptSession
from nbreg.r.sketch import FITTERS, Sketch

_PATH = re.compile(
    r"\b(?:read[\w.]*|fread|load|source|excel_sheets|setwd)"
    r"""\(\s*(?:(?:file|path|dir)\s*=\s*)?["']([^"'\n]*)\Z"""
)
_LONGEST_STATEMENT = 30  # lines
_PIPE = r"%>%|\|>"
# Every function that fits or tests takes these.
_MODEL_WORDS = {
    "vcov": [choice.value for choice in vcov_menu() if choice not in Clustered.menu],
    "family": families.NAMES,
}


class _OpenCall(NamedTuple):
    """The function inside whose brackets the cursor is, and the arguments so far."""

    function: str
    arguments: list[str]


def _open_calls(code: str) -> list[_OpenCall]:
    """From the outermost, which is the statement itself."""
    calls = [_OpenCall("", [""])]
    for piece in re.finditer(r"([\w.:]*[(\[{])|[\w.:]+|(?s:.)", code):
        text = piece[0]
        if piece[1]:
            calls.append(_OpenCall(text[:-1] if text.endswith("(") else "", [""]))
        elif text in ")]}":
            calls = calls[:-1] or calls
            calls[-1].arguments[-1] += "()"
        elif text in ",;" or (text == "\n" and _ends_statement(calls[-1])):
            calls[-1].arguments.append("")
        else:
            calls[-1].arguments[-1] += text
    return calls


def _ends_statement(call: _OpenCall) -> bool:
    return not call.function and not call.arguments[-1].rstrip().endswith(tuple("+-*:|~>%"))


def _operand(before: str) -> str:
    """The name, with any calls, subscripts and `$` after it, in which the text ends."""
    code = without_prose(before)
    depth = 0
    for at in reversed(range(len(code))):
        depth += (code[at] in ")]") - (code[at] in "([")
        is_inside = depth > 0 or (depth == 0 and re.match(r"[\w.$`(\[]", code[at]))
        if not (is_inside or "::" in code[max(at - 1, 0) : at + 2]):
            return before[at + 1 :]
    return before


def _kinds(names: Iterable[str], kind: str) -> Iterator[tuple[str, str]]:
    return ((Name(name).text, kind) for name in names if name)


def _rest_of_statement(before: str, after: str) -> str:
    """The lines of `after` for which the cursor's statement goes on."""
    lines = after.split("\n")[:_LONGEST_STATEMENT]
    for count in range(1, len(lines)):
        rest = "\n".join(lines[:count])
        calls = _open_calls(without_prose(f"{before}x{rest}"))
        if not any(call.function for call in calls) and _ends_statement(calls[-1]):
            return rest
    return "\n".join(lines)


def _columns(session: ScriptSession, sketch: Sketch, before: str, after: str) -> Iterator[str]:
    """Of the data that the statement names, or else of any frame in sight."""
    code = without_prose(before + after)
    start = before[sketch.start :]
    statement = without_prose(start + _rest_of_statement(start, after))
    first_line = code.partition("\n")[0]
    given = re.findall(r"\bdata\s*=\s*([\w.:]+)(?![\w.:(])", statement)
    words = (dict.fromkeys(re.findall(r"[\w.]+", part)) for part in (statement, first_line, code))
    *piped, _ = re.split(f"({_PIPE})", start)
    upstream = ["".join(piped[:-1])] if piped else []
    for frames in chain([upstream, given], words, [session.frames()]):
        if columns := [name for frame in frames for name in sketch.columns(frame)]:
            yield from columns
            break
    for _, attached in session.attached:
        yield from attached.names
    for frame in re.findall(r"\battach\(([\w.]+)", code):
        yield from sketch.columns(frame)


def _names(session: ScriptSession, sketch: Sketch, before: str) -> Iterator[tuple[str, str]]:
    """All but the columns."""
    code = without_prose(before)
    function = _open_calls(code)[-1].function
    if re.search(r"[(,]\s*$", code):
        own = MODEL_ARGUMENTS if function in ("lm", "explore") else ()
        for name in (*own, *argument_names(session.library, function)):
            yield f"{name} = ", "param"
    yield from _kinds(sketch.assigned, "instance")
    yield from _kinds(session.workspace.visible_names(), "instance")
    functions = (name for name in session.library.names() if Name(name).text == name != ".")
    yield from _kinds([*functions, *SCHEMES.functions], "function")
    yield from _kinds(search_path(session).names(), "data")


def _words(session: ScriptSession, sketch: Sketch, before: str) -> Iterable[str]:
    """For a string that opens where `before` ends."""
    if subscript := re.search(r"\[(\[|[^\[\]]*,)?\s*$", without_prose(before)):
        return sketch.parts(_operand(before[: subscript.start()]))
    *outer, call = _open_calls(without_prose(before))
    if call.function == "c":
        call = outer[-1]
    if setting := re.fullmatch(r"\s*([\w.]+)\s*=\s*", call.arguments[-1]):
        declared = choices(session.library, call.function, setting[1])
        return declared or _MODEL_WORDS.get(setting[1], ())
    place = sum("=" not in each for each in call.arguments[:-1])
    return choices(session.library, call.function, place)


def _files(session: ScriptSession, start: str) -> Iterator[tuple[str, str]]:
    """What may follow `start`, the part of a path that is typed before the last word."""
    folder, slash, stem = start.rpartition("/")
    inside = folder_of(session) / os.path.expanduser(folder + slash)
    for name in sorted(glob.glob(f"{glob.escape(stem)}*", root_dir=inside)):
        yield name.removeprefix(stem) + "/" * (inside / name).is_dir(), "path"


def _starting(typed: str, candidates: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return [
        (name, kind)
        for name, kind in candidates
        if name.startswith(typed) or name.lstrip("`").startswith(typed)
    ]


def _candidates(
    session: ScriptSession, sketch: Sketch, before: str, typed: str, after: str
) -> Iterator[tuple[str, str]]:
    line = without_prose(before.rpartition("\n")[2])
    if path := _PATH.search(before):
        yield from _files(session, path[1])
    elif is_in_prose(before.rpartition("\n")[2]):
        if line.endswith(("'", '"')):
            yield from ((word, "value") for word in _words(session, sketch, before[:-1]))
    elif re.search(r"\b((new)?data\s*=|data\()\s*$", before):
        made = filter(sketch.columns, sketch.assigned)
        yield from _kinds([*made, *session.frames(), *search_path(session).names()], "data")
    elif package := re.search(r"([\w.]+)::$", before):
        yield from _kinds(search_path(session).names(package[1]), "data")
        yield from _kinds(session.library.names(), "function")
    elif before.endswith("$"):
        yield from _kinds(sketch.parts(_operand(before[:-1])), "part")
    else:
        columns = _starting(typed, _kinds(_columns(session, sketch, before, after), "column"))
        yield from columns
        # JupyterLab sorts what it gets by name, so columns come first only if they come alone.
        if not (columns and _is_in_formula(before, after)):
            yield from _names(session, sketch, before)


def _is_in_formula(before: str, after: str) -> bool:
    calls = _open_calls(without_prose(before))
    if any("~" in call.arguments[-1] for call in calls) or re.match(r"[\w.]*\)*\s*~", after):
        return True
    return calls[-1].arguments == [""] and calls[-1].function in FITTERS


def suggestions(session: ScriptSession, before: str, after: str) -> tuple[str, dict[str, str]]:
    """The word being typed at the cursor, and its completions with their kinds, best first."""
    line = before.rpartition("\n")[2]
    typed = re.findall(r"`?[\w.]*$", line)[0]
    word = re.search(r"""["']([\w.-]*)$""", line)  # such as "Ljung-Box"
    if word and is_in_prose(line) and not _PATH.search(before):
        typed = word[1]
    # The cell's own `library` lines have not run yet.
    attaching = re.findall(
        r"""(?:\b(?:library|require)\(|package\s*=)\s*["']?([\w.]+)""", before + after
    )
    search_path(session, afresh=True, also=attaching)
    before = before.removesuffix(typed)
    found: dict[str, str] = {}
    candidates = _candidates(session, Sketch(session, before), before, typed, after)
    for name, kind in _starting(typed, candidates):
        found.setdefault(name, kind)
    return typed, found
