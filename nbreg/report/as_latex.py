"""LaTeX tables, and users' names made safe for text mode and for maths."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nbreg.report.table import Cell, Table

_NOTE_WIDTH = 70
_SPECIALS = {mark: "\\" + mark for mark in "&%$#_{}"}
_GREEK = {
    letter: "\\" + unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA").lower()
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_GREEK |= {letter.upper(): "\\" + _GREEK[letter][1:].title() for letter in "γδθλξπσυφψω"}
# Signs that pdflatex and MathJax both know, in maths mode.
_SIGNS = _GREEK | {
    "\\": r"\backslash",
    "~": r"\sim",
    "<": r"<",
    ">": r">",
    "|": r"\vert",
    "²": r"{}^2",
    "³": r"{}^3",
    "−": "-",
    "×": r"\times",
    "≤": r"\leq",
    "≥": r"\geq",
    "√": r"\surd",
    "∝": r"\propto",
}
_IN_TEXT = str.maketrans(
    _SPECIALS
    | {mark: f"${sign}$" for mark, sign in _SIGNS.items()}
    # A bracket or a star that opens a row would be read as an option of the line break before it.
    | {
        "^": r"\^{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "`": r"\`{}",
        '"': "''",
        "\n": " ",
        "\r": " ",
    }
)
_IN_MATHS = str.maketrans(
    _SPECIALS
    | {mark: f"{{{sign}}}" for mark, sign in _SIGNS.items()}
    | {"^": r"\hat{\ }", "-": r"\text{-}", "'": r"\text{'}", ":": "{:}"}
    | dict.fromkeys(" \n\r\t", r"\ ")
)


def escaped(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", text.translate(_IN_TEXT))


def maths_name(text: str) -> str:
    accented = re.sub(
        r"[^\x00-\x7f]+", lambda letters: rf"\text{{{letters[0]}}}", text.translate(_IN_MATHS)
    )
    return rf"\mathrm{{{accented}}}"


def maths_number(text: str) -> str:
    """A formatted number, with any exponent as a power of ten."""
    mantissa, _, power = text.partition("e")
    return (
        rf"{mantissa} \times 10^{{{int(power)}}}"
        if power
        else re.sub(r"NA|Inf", lambda m: maths_name(m[0]), text)
    )


def _cell(cell: Cell) -> str:
    text = re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped(cell.text))
    return text + (f"$^{{{cell.stars}}}$" if cell.stars else "")


def table(table: Table) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    def across(texts: list[str], size: str) -> list[str]:
        pieces = (piece for text in texts for piece in textwrap.wrap(text, _NOTE_WIDTH))
        return [
            line([rf"\multicolumn{{{len(table.header)}}}{{l}}{{{size}{escaped(piece)}}}"])
            for piece in pieces
        ]

    lines = [rf"\begin{{tabular}}{{l{('c' if table.centred else 'r') * (len(table.header) - 1)}}}"]
    lines += [*across([table.title, table.subtitle], ""), r"\toprule"]
    lines += [line([escaped(title) for title in table.header]), r"\midrule"]
    ruled = table.first_statistic
    for row in table.rows:
        lines += [r"\midrule"] * (row is ruled) + [
            line([escaped(row.label), *map(_cell, row.cells)])
        ]
    return "\n".join(
        [*lines, r"\bottomrule", *across(table.footer, r"\footnotesize "), r"\end{tabular}"]
    )
