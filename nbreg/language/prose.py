"""Telling code from strings and comments, in text that may not parse yet."""

from __future__ import annotations

import re

_PROSE = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`\n]*`|#[^\n]*""")


def _blanked(prose: re.Match[str]) -> str:
    mark = prose[0][0]
    return " " * len(prose[0]) if mark == "#" else mark + "_" * (len(prose[0]) - 2) + mark


def is_in_prose(line: str) -> bool:
    """Whether the line ends inside quotes or a comment."""
    outside = _PROSE.sub(lambda prose: "#" * prose[0].startswith("#"), line)
    return any(mark in outside for mark in "\"'#")


def without_prose(code: str) -> str:
    """Of the same length, with spaces for comments and underscores between quotes."""
    return _PROSE.sub(_blanked, code)
