"""What the `vcov` and `errors` options can be. To add a kind, enter its class here."""

from __future__ import annotations

from nbreg.errors import NbregError
from nbreg.estimate.result import Result
from nbreg.language.parser import parse
from nbreg.language.syntax import Node, String
from nbreg.model.bootstrap import Bootstrap
from nbreg.model.gls import Ar1, Random
from nbreg.model.newey_west import NeweyWest
from nbreg.model.structure import Structure
from nbreg.model.vcov import Choice, Classical, Clustered, Robust, Vcov

COVARIANCES: list[type[Vcov]] = [Classical, Robust, Clustered, NeweyWest, Bootstrap]
STRUCTURES: list[type[Structure]] = [Random, Ar1]


def unquoted(node: Node) -> Node:
    """A magic may quote an option, as Python must."""
    while isinstance(node, String) and node.value.strip():
        node = parse(node.value)
    return node


def read_vcov(node: Node) -> Vcov:
    node = unquoted(node)
    for kind in COVARIANCES:
        if vcov := kind.parse(node):
            return vcov
    choices = ", ".join(kind.usage for kind in COVARIANCES)
    raise NbregError(f"`vcov` can't be {node.text}. Choose from {choices}.", node.place)


def read_errors(node: Node) -> Structure:
    node = unquoted(node)
    for kind in STRUCTURES:
        if structure := kind.parse(node):
            return structure
    choices = " or ".join(kind.usage for kind in STRUCTURES)
    raise NbregError(f"`errors` can't be {node.text}. Choose {choices}.", node.place)


def vcov_menu(result: Result | None = None) -> list[Choice]:
    """Every choice of standard errors, or those that suit a result."""
    choices = [choice for kind in COVARIANCES for choice in kind.menu]
    if result is None:
        return choices
    return [choice for choice in choices if choice.needs in (None, *result.supports)]
