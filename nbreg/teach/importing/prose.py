"""R Markdown's text as Jupyter's, with the values of its inline code filled in."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from nbreg.runtime.objects import RList
from nbreg.runtime.values import Factor, Vector
from nbreg.runtime.vectors import as_words

_DECIMALS = 7  # knitr rounds an inline number to these
_INLINE = re.compile(r"(?<!`)`(?:r[ #]|\{r\} )([^`]+)`")
_CODE = re.compile(r"((?<!`)(`+)(?!`).+?(?<!`)\2(?!`))", re.S)
_DOLLARS = r"\$\$.+?\$\$|\$[^$\n]+\$"
# Maths between dollars, and a line break such as `\\[2mm]`, are matched only to be kept.
_MATHS = re.compile(rf"{_DOLLARS}|\\\\|\\\[(?P<shown>.+?)\\\]|\\\((?P<inline>.+?)\\\)", re.S)
_LAYOUT = re.compile(r"(?m)^(?::::+.*|\\(?:newpage|pagebreak|clearpage)[ \t]*)$|\(\\#eq:[\w/-]+\)")
_HEADING_ATTRIBUTES = re.compile(r"(?m)^(#+ .*?)[ \t]*\{(?:-|[#.][^{}\n]*|- [^{}\n]*)\}[ \t]*$")
_LINK_ATTRIBUTES = re.compile(r"(\]\([^()\n]*\))\{[^{}\n]*\}")
_LINKED = re.compile(r"""\]\(<?([^()<>"\n]+?)>?(?: +"[^"\n]*")?\)|\bsrc *= *["']([^"']+)["']""")


def inline_text(value: Any) -> str | None:
    """As knitr writes a value into a sentence. None if it is no vector."""
    if value is None:
        return ""
    if isinstance(value, RList):
        parts = [inline_text(each) for each in value.items]
        return None if None in parts else ", ".join(map(str, parts))
    if isinstance(value, Vector) and value.kind == "number":
        return ", ".join(map(_number, value.floats.ravel(order="F")))
    if isinstance(value, Vector | Factor):
        return ", ".join("NA" if each is None else each for each in as_words(value).ravel("F"))
    return None


def _number(number: float) -> str:
    if 0 < abs(number) < 1e-4:  # rounding would leave few digits, or none
        return np.format_float_scientific(number, _DECIMALS, trim="-")
    return as_words(Vector(np.round([number], _DECIMALS)))[0] or "NA"


def filled(markdown: str, line: int, text_of: Callable[[str, int], str | None]) -> str:
    """`text_of` takes inline code and its line. Where it gives None, the code stays."""

    def value(found: re.Match[str]) -> str:
        words = text_of(found[1], line + markdown.count("\n", 0, found.start()))
        return found[0] if words is None else words

    return _INLINE.sub(value, markdown)


def inline_code(markdown: str) -> list[str]:
    return _INLINE.findall(markdown)


def _with_dollars(found: re.Match[str]) -> str:
    if found["shown"]:
        return f"$${found['shown']}$$"
    return f"${found['inline'].strip()}$" if found["inline"] else found[0]


def for_jupyter(markdown: str) -> str:
    """Maths between dollars, and none of pandoc's attributes. Code stays as it is."""
    kept: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        kept.append(found[0])
        return f"\0{len(kept) - 1}\0"

    text = _LAYOUT.sub("", _CODE.sub(set_aside, markdown))
    text = _LINK_ATTRIBUTES.sub(r"\1", _HEADING_ATTRIBUTES.sub(r"\1", text))
    text = _MATHS.sub(_with_dollars, text)
    return re.sub(r"\0(\d+)\0", lambda found: kept[int(found[1])], text).strip("\n")


def linked_files(markdown: str) -> list[str]:
    """What its links and pictures point at."""
    return ["".join(each).replace("%20", " ") for each in _LINKED.findall(markdown)]


def title(front_matter: dict[str, Any]) -> str:
    def words(entry: object) -> str:
        if isinstance(entry, list):
            return ", ".join(map(words, entry))
        return words(entry.get("name")) if isinstance(entry, dict) else str(entry or "").strip()

    heading, subtitle, author, date = (
        words(front_matter.get(key)) for key in ("title", "subtitle", "author", "date")
    )
    below = [subtitle, author, "" if date in ("today", "now", "last-modified") else date]
    return "\n\n".join(filter(None, [heading and f"# {heading}", " · ".join(filter(None, below))]))


def fenced(code: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"
