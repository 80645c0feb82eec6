"""Users' text made safe for LaTeX, in text mode and in maths."""

from __future__ import annotations

import re
import unicodedata
from itertools import groupby

_SPECIALS = {mark: "\\" + mark for mark in "&%$#_{}"}
_GREEK = {
    letter: "\\" + unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA").lower()
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_GREEK |= {letter.upper(): "\\" + _GREEK[letter][1:].title() for letter in "γδθλξπσυφψω"}
_RAISED = {mark: f"{{}}^{plain}" for mark, plain in zip("⁻¹²³", "-123", strict=True)}
_LOWERED = {mark: f"{{}}_{plain}" for mark, plain in zip("₀₁₂ᵢⱼₙₛ", "012ijns", strict=True)}
# Signs that pdflatex and MathJax both know, in maths mode.
_SIGNS = _GREEK | _RAISED | _LOWERED | {
    "\\": r"\backslash",
    "~": r"\sim",
    "<": r"<",
    ">": r">",
    "|": r"\vert",
    "−": "-",
    "×": r"\times",
    "≤": r"\leq",
    "≥": r"\geq",
    "≠": r"\neq",
    "≈": r"\approx",
    "√": r"\sqrt{\vphantom{X}}",
    "∝": r"\propto",
    "∑": r"\sum",
    "′": "{}'",
    "⋮": r"\vdots",
    "⋯": r"\cdots",
    "→": r"\to",
}  # fmt: skip
_IN_TEXT = str.maketrans(
    _SPECIALS
    | {mark: f"${sign}$" for mark, sign in _SIGNS.items()}
    # A bracket or a star that opens a row would be read as an option of the line break before it.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
    | {"^": r"\^{}", "`": r"\`{}", '"': "''"}
    | dict.fromkeys(map(chr, range(32)), " ")
)
_IN_MATHS = str.maketrans(
    _SPECIALS
    | {mark: f"{{{sign}}}" for mark, sign in _SIGNS.items()}
    | {"^": r"\hat{\ }", "-": r"\text{-}", "'": r"\text{'}", ":": "{:}"}
    | dict.fromkeys(map(chr, range(33)), r"\ ")
)
_ESTIMATE_ACCENTS = {"\u0302": r"\hat", "\u0304": r"\bar"}

# What pdflatex can set with no package: these signs, and Latin letters under these accents.
_BUILT_IN = frozenset("ßæÆøØœŒłŁı€£¥§°±·–—‘’“”†…¿¡\xa0")
_ACCENTED = re.compile("[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")
_LAST_LATIN = "ſ"
# Arguments: a letter, the run of letters that it opens, and their spelling in ASCII. The run is
# set as it is where the font has that letter (XeTeX, LuaTeX) or an encoding has been loaded.
_SPELL = (
    r"\providecommand{\nbregspell}[3]{\ifdefined\Umathcode\iffontchar\font`#1 #2\else#3\fi"
    r"\else\ifcsname u8:\detokenize{#1}\endcsname"
    r"\ifnum\pdfstrcmp{\encodingdefault}{OT1}=0 #3\else#2\fi\else#3\fi\fi}%"
)


def _with_accent(match: re.Match[str]) -> str:
    letter = _GREEK.get(match[1], match[1])
    return f"${_ESTIMATE_ACCENTS[match[2]]}{{{letter}}}$"


def escaped(text: str) -> str:
    pieces = re.split(
        f"([A-Za-zβσμ][{''.join(_ESTIMATE_ACCENTS)}])", unicodedata.normalize("NFC", text)
    )
    pieces[::2] = [piece.translate(_IN_TEXT) for piece in pieces[::2]]
    pieces[1::2] = [re.sub("(.)(.)", _with_accent, piece) for piece in pieces[1::2]]
    # Two hyphens would join into a dash, and two dollars would open a display.
    return re.sub(r"(?<=-)(?=-)|(?<=\$)(?=\$)", "{}", "".join(pieces))


def maths_name(text: str) -> str:
    name = unicodedata.normalize("NFC", text).translate(_IN_MATHS)
    accented = re.sub(r"[^\x00-\x7f]+", lambda letters: rf"\text{{{letters[0]}}}", name)
    return rf"\mathrm{{{accented}}}"


def maths_number(text: str) -> str:
    """A formatted number, with any exponent as a power of ten."""
    mantissa, _, power = text.partition("e")
    if power:
        return rf"{mantissa} \times 10^{{{int(power)}}}"
    return re.sub(r"NA|Inf", lambda word: maths_name(word[0]), text)


def _script(letter: str) -> str | None:
    """The writing system of a letter that a plain document may lack, such as "CYRILLIC"."""
    if letter.isascii() or letter in _BUILT_IN:
        return None
    if letter <= _LAST_LATIN and _ACCENTED.fullmatch(unicodedata.normalize("NFD", letter)):
        return None
    return unicodedata.name(letter, "UNNAMED").partition(" ")[0]


def portable(latex: str) -> str:
    """The same LaTeX, with an ASCII spelling for any letters that the document can't set."""
    if all(_script(letter) is None for letter in set(latex)):
        return latex
    from anyascii import anyascii

    pieces = [_SPELL, "\n"]
    for script, letters in groupby(latex, _script):
        run = "".join(letters)
        if script:
            run = rf"\nbregspell{{{run[0]}}}{{{run}}}{{{escaped(anyascii(run))}}}"
        pieces.append(run)
    return "".join(pieces)
