"""LaTeX as MathML, which browsers typeset with no script and no network.

As in Jupyter, formulas leave the text before Markdown reads it, which would take their * and |.
"""

from __future__ import annotations

import re
import secrets
from dataclasses import dataclass
from html import escape

from math_core import LatexToMathML

_FORMULA = re.compile(
    r"""
      ^[ >]*(?P<fence>`{3,}|~{3,})[^`\n]*\n.*?(?:(?P=fence)|\Z)     # code holds no formula
    | (?P<ticks>`+)(?:(?!\n\n).)+?(?P=ticks)
    | <!--.*?-->
    | \$\$(?P<display>.+?)\$\$
    | \\\\\[(?P<bracketed>.+?)\\\\\]
    | \\\\\((?P<round>.+?)\\\\\)
    | (?P<environment>\\begin\{(?P<name>[A-Za-z]+\*?)\}.*?\\end\{(?P=name)\})
    | \\.
    | \$(?!\d(?:\\.|[^$\\])*\s\$)                                   # as in "$5 for each $x$"
      (?P<inline>(?:\\text\{[^{}]*\}|\\.|(?!\n\s*\n|<!--)[^$\\`])++)\$(?!\d)
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_DISPLAYED = ("display", "bracketed", "environment")
_WORD = f"formula{secrets.token_hex(8)}n"  # that no notebook holds
_STAND_IN = re.compile(rf"{_WORD}(\d+)x")

# What MathJax takes and math-core doesn't, in other words.
_MACROS = {
    "mbox": r"\text{#1}",
    "hbox": r"\text{#1}",
    "emph": r"\textit{#1}",
    "pmb": r"\boldsymbol{#1}",
    "substack": r"\begin{subarray}{c}#1\end{subarray}",
    "ref": r"\eqref{#1}",
}
_RESPELLINGS = (
    (r"\\require\{\w+\}|\\(?:[lL]arge|LARGE|[hH]uge|small|normalsize)\b", ""),
    (r"\\DeclareMathOperator(\*?)\s*\{?(\\\w+)\}?\s*\{(.*?)\}", r"\\def\2{\\operatorname\1{\3}}"),
    (r"\\(?:re)?newcommand\*?\s*(\{\\\w+\}|\\\w+)", r"\\providecommand\1{}\\renewcommand\1"),
    (r"\\(begin|end)\{split\}", r"\\\1{aligned}"),
    (r"\\(begin|end)\{eqnarray(\*?)\}", r"\\\1{align\2}"),
)
_TEXT = re.compile(r"\\(?:text|mbox)\{((?:[^{}$]|(?<=\\)\$)*(?<!\\)\$(?:[^{}]|\{[^{}]*\})*)\}")
_OWN_LINES = re.compile(r"\\begin\{(equation|align|alignat|gather|multline)\*?\}")
_ENVIRONMENT = re.compile(r"\\begin\{(\w+\*?)\}.*\\end\{\1\}", re.DOTALL)


def _text_apart(text: re.Match[str]) -> str:
    r"""`\text{if $x$}` as `\text{if }x`."""
    pieces = re.split(r"(?<!\\)\$", text[1])
    return "".join(piece if at % 2 else rf"\text{{{piece}}}" for at, piece in enumerate(pieces))


def _respelt(latex: str, is_displayed: bool) -> str:
    if "{eqnarray" in latex:
        latex = re.sub(r"&([^&\n]{0,12})&", r"&\1 ", latex)
    for pattern, replacement in _RESPELLINGS:
        latex = re.sub(pattern, replacement, latex)
    latex = _TEXT.sub(_text_apart, latex)
    if not is_displayed or _OWN_LINES.search(latex):
        return latex
    if re.search(r"\\(tag|label)\b", latex):
        return rf"\begin{{equation}}{latex}\end{{equation}}"
    has_lines = r"\\" in _ENVIRONMENT.sub("", latex) and r"\substack" not in latex
    return rf"\begin{{gather*}}{latex}\end{{gather*}}" if has_lines else latex


@dataclass(frozen=True)
class _Formula:
    written: str
    latex: str
    is_displayed: bool


class Formulas:
    """Those of one page. They are typeset together, since they share macros and numbers."""

    def __init__(self) -> None:
        self._formulas: list[_Formula] = []

    def _stand_in(self, found: re.Match[str]) -> str:
        kind = next((kind for kind in (*_DISPLAYED, "round", "inline") if found[kind]), None)
        if kind is None:
            return found[0]
        latex = re.sub(r"\n *> ", "\n", found[kind])  # inside a quotation
        self._formulas.append(_Formula(found[0], latex, kind in _DISPLAYED))
        return f"{_WORD}{len(self._formulas) - 1}x"

    def taken_from(self, text: str) -> str:
        """The text with a word in the place of each formula."""
        return _FORMULA.sub(self._stand_in, text)

    def put_back(self, text: str) -> str:
        """For a place where a formula is not typeset, such as code or an image's description."""
        return _STAND_IN.sub(lambda found: self._formulas[int(found[1])].written, text)

    def typeset(self, html: str, notes: list[str]) -> str:
        formulas = [self._formulas[int(number)] for number in _STAND_IN.findall(html)]
        converter = LatexToMathML(
            macros=_MACROS,
            continue_on_error=True,
            allow_unreliable_rendering=True,
            global_group=True,
        )
        snippets = [
            (_respelt(each.latex, each.is_displayed), each.is_displayed) for each in formulas
        ]
        typeset = []
        for formula, mathml in zip(formulas, converter.convert_all(snippets), strict=True):
            if not mathml.startswith("<math"):
                notes.append(f"A formula can't be typeset, and shows as written: {formula.written}")
                typeset.append(f"<code>{escape(formula.written)}</code>")
            else:
                typeset.append(
                    f'<span class="formula">{mathml}</span>' if formula.is_displayed else mathml
                )
        in_order = iter(typeset)
        return _STAND_IN.sub(lambda _: next(in_order), html)
