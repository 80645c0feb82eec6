"""What could be typed next in a script. Nothing is run to find out."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator

from nbreg.errors import NbregError
from nbreg.language.syntax import Name
from nbreg.model import families
from nbreg.model.fit import Fit
from nbreg.model.schemes import SCHEMES
from nbreg.present.summary import Summary
from nbreg.r.base.files import folder_of
from nbreg.r.base.help import argument_names, choices
from nbreg.r.data_sets import search_path
from nbreg.r.packages.nbreg import MODEL_ARGUMENTS
from nbreg.r.session import ScriptSession
from nbreg.r.stats.models.members import part_names
from nbreg.runtime.environment import MISSING
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import RList
from nbreg.runtime.sources import column_names

_QUOTED = re.compile(r""""[^"\n]*"|'[^'\n]*'|`[^`\n]*`|#[^\n]*""")
_PATH = re.compile(
    r"\b(?:read[\w.]*|fread|load|source|excel_sheets|setwd)"
    r"""\(\s*(?:(?:file|path|dir)\s*=\s*)?["']([^"'\n]*)\Z"""
)
_WORDS: dict[str, tuple[str, ...]] = {
    "vcov": ("iid", "HC0", "HC1", "HC2", "HC3"),
    "family": tuple(families.NAMES),
}
# For a fit that an earlier line of the cell makes, which doesn't exist yet.
_PARTS_OF_FITS = ("coefficients", "residuals", "fitted.values", "df.residual", "rank", "model")


def _open_call(before: str) -> str:
    """The function inside whose brackets the cursor is."""
    calls: list[str] = []
    for bracket in re.finditer(r"([\w.]*)[(\[{]|[)\]}]", _QUOTED.sub("", before)):
        if bracket[1] is None:
            calls = calls[:-1]
        else:
            calls.append(bracket[1] if bracket[0].endswith("(") else "")
    return calls[-1] if calls else ""


def _is_in_prose(line: str) -> bool:
    """Whether the line ends inside quotes or a comment."""
    outside_quotes = re.sub(r""""[^"]*"|'[^']*'|`[^`]*`""", "", line)
    return any(mark in outside_quotes for mark in "\"'#")


def _columns(session: ScriptSession, name: str) -> list[str]:
    own = column_names(session.workspace.notebook.get(name))
    found = None if own else search_path(session).named(name)
    return list(map(str, own or (found.columns() if found else ())))


def _parts(session: ScriptSession, name: str, before: str) -> Iterable[str]:
    try:
        held = session.variable(name)
        if isinstance(held, Fit | Summary):
            return part_names(held)
        held = session.library.as_r(held)
    except NbregError:
        return ()
    if isinstance(held, RList | RFrame):
        return held.names or ()
    is_fit = re.search(rf"{re.escape(name)}\s*(<-|=).*~", before)
    return _columns(session, name) or (_PARTS_OF_FITS if is_fit and held is MISSING else ())


def _kinds(names: Iterable[str], kind: str) -> Iterator[tuple[str, str]]:
    return ((Name(name).text, kind) for name in names if name)


def _anything(session: ScriptSession, before: str, after: str) -> Iterator[tuple[str, str]]:
    """Columns first, since those are the names that nobody remembers."""
    script = before + after
    named = [
        word for word in dict.fromkeys(re.findall(r"[\w.]+", script)) if _columns(session, word)
    ]
    for frame in re.findall(r"\bdata\s*=\s*([\w.]+)", script) or [*named, *session.frames()]:
        yield from _kinds(_columns(session, frame), "column")
    for _, attached in session.attached:
        yield from _kinds(attached.names, "column")
    function = _open_call(before)
    if re.search(r"[(,]\s*$", before):
        own = MODEL_ARGUMENTS if function in ("lm", "explore") else ()
        for name in (*own, *argument_names(session.library, function)):
            yield f"{name} = ", "param"
    yield from _kinds(re.findall(r"([\w.]+)\s*<-", before), "instance")
    notebook = [*session.workspace.names(), *map(str, session.workspace.notebook)]
    yield from _kinds((name for name in notebook if not name.startswith("_")), "instance")
    functions = (name for name in session.library.names() if Name(name).text == name)
    yield from _kinds([*functions, *SCHEMES.functions], "function")
    yield from _kinds(search_path(session).names(), "data")


def _files(session: ScriptSession, start: str) -> Iterator[tuple[str, str]]:
    """What may follow `start`, the part of a path that is typed before the last word."""
    folder, slash, stem = start.rpartition("/")
    inside = folder_of(session) / os.path.expanduser(folder + slash)
    for name in sorted(glob.glob(f"{glob.escape(stem)}*", root_dir=inside)):
        yield name.removeprefix(stem) + "/" * (inside / name).is_dir(), "path"


def _candidates(session: ScriptSession, before: str, after: str) -> Iterator[tuple[str, str]]:
    if path := _PATH.search(before):
        yield from _files(session, path[1])
    elif setting := re.search(r"""([\w.]+)\s*=\s*["']$""", before):
        words = choices(session.library, _open_call(before[:-1]), setting[1])
        yield from ((word, "value") for word in words or _WORDS.get(setting[1], ()))
    elif _is_in_prose(before.rpartition("\n")[2]):
        return
    elif re.search(r"\b((new)?data\s*=|data\()\s*$", before):
        yield from _kinds([*session.frames(), *search_path(session).names()], "data")
    elif package := re.search(r"([\w.]+)::$", before):
        yield from _kinds(search_path(session).names(package[1]), "data")
        yield from _kinds(session.library.names(), "function")
    elif owner := re.search(r"((?:[\w.]+::)?[\w.]+)\$$", before):
        yield from _kinds(_parts(session, owner[1], before), "column")
    else:
        yield from _anything(session, before, after)


def suggestions(session: ScriptSession, before: str, after: str) -> tuple[str, dict[str, str]]:
    """The word being typed at the cursor, and its completions with their kinds, best first."""
    typed = re.findall(r"`?[\w.]*$", before.rpartition("\n")[2])[0]
    found: dict[str, str] = {}
    # The cell's own `library` lines have not run yet.
    attaching = re.findall(
        r"""(?:\b(?:library|require)\(|package\s*=)\s*["']?([\w.]+)""", before + after
    )
    search_path(session, afresh=True, also=attaching)
    for name, kind in _candidates(session, before.removesuffix(typed), after):
        if name.startswith(typed) or name.lstrip("`").startswith(typed):
            found.setdefault(name, kind)
    return typed, found
