"""Mathematical labels, such as `expression(hat(beta)[1])`, written in Unicode."""

from __future__ import annotations

import unicodedata

from nbreg.language.syntax import Call, Chain, Group, Index, Name, Node, Prefix, String
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.library import function
from nbreg.runtime.vectors import as_words

_ACCENTS = {"hat": "\u0302", "widehat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}
_OPERATORS = {"*": "", "~": " ", "==": " = ", "/": "/", "<=": " ≤ ", ">=": " ≥ ", "%*%": " × "}
_LOWERED = dict(zip("0123456789+-ijknstx ", [*"₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₙₛₜₓ", ""], strict=True))
_RAISED = dict(zip("0123456789+-in ", [*"⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁱⁿ", ""], strict=True))


def _greek(name: str) -> str:
    case = "CAPITAL" if name[:1].isupper() else "SMALL"
    try:
        return unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}")
    except KeyError:
        return name


def _small(words: str, letters: dict[str, str], sign: str) -> str:
    return "".join(map(letters.__getitem__, words)) if set(words) <= set(letters) else sign + words


def _call(context: Context, node: Call) -> str:
    if node.function == "." and context.name == "bquote":
        values = (as_atomic(context.evaluate(each.value)) for each in node.arguments)
        return " ".join(str(word) for value in values for word in as_words(value))
    parts = [_written(context, each.value) for each in node.arguments]
    if node.function in ("paste", "italic", "bold", "plain"):
        return "".join(parts)
    if node.function in _ACCENTS:
        inner = "".join(parts)
        return inner[:1] + _ACCENTS[node.function] + inner[1:]
    if node.function in ("frac", "over"):
        return "/".join(parts)
    return f"{'√' if node.function == 'sqrt' else _greek(node.function)}({', '.join(parts)})"


def _chain(context: Context, node: Chain) -> str:
    words = _written(context, node.operands[0])
    for operator, operand in node.steps():
        part = _written(context, operand)
        if operator == "^":
            words += _small(part, _RAISED, "^")
        else:
            words += _OPERATORS.get(operator, f" {operator} ") + part
    return words


def _written(context: Context, node: Node) -> str:
    match node:
        case String(words):
            return words
        case Name(name):
            return _greek(name)
        case Group(inner):
            return f"({_written(context, inner)})"
        case Prefix(operator, operand):
            return operator.replace("~", " ") + _written(context, operand)
        case Index(owner, (Node() as slot,)):
            return _written(context, owner) + _small(_written(context, slot), _LOWERED, "_")
        case Chain():
            return _chain(context, node)
        case Call():
            return _call(context, node)
    return node.text


@function("expression", "bquote")
def expression(context: Context, *labels: Node) -> list[str]:
    """Only as a label: nothing evaluates it later."""
    return [_written(context, node) for node in labels]
