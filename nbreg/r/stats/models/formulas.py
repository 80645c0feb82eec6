"""Formulas as values: reading, building and changing them."""

from __future__ import annotations

from nbreg.design.formula import Formula, is_formula
from nbreg.design.frame import Frame
from nbreg.design.terms import DOT
from nbreg.design.updating import updated
from nbreg.errors import NbregError
from nbreg.language.parser import parse
from nbreg.language.syntax import Chain, Name, Node, Prefix
from nbreg.model.fit import Fit
from nbreg.r.stats.models.fits import in_r
from nbreg.r.stats.models.homes import formula_environment
from nbreg.runtime.context import Context
from nbreg.runtime.environment import MISSING, UNWRITTEN, Environment, Promise
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RFormula
from nbreg.runtime.vectors import is_text


def _without_dot(fit: Fit) -> Node:
    """A fit's formula, with the columns that its `.` stood for."""
    node = in_r(fit).r_formula
    if node != fit.model.spec.formula.node or DOT.name not in node.names:
        return node
    return updated(fit.model.spec.formula, Prefix("~", DOT), fit.model.sample.frame).node


def formula_of(given: Promise) -> RFormula:
    """A formula as typed, in quotes, in a variable, or that of a fit."""
    node = given.node
    if is_formula(node):
        return RFormula(node, given.env)
    is_unknown = isinstance(node, Name) and given.env.find_variable(node.name) is MISSING
    if node is UNWRITTEN or not (isinstance(node, Chain) or is_unknown):
        value = given.value
        if isinstance(value, RFormula):
            is_current = value.env.session is given.env.session
            return value if is_current else RFormula(value.node, given.env)
        if isinstance(value, Fit):
            return RFormula(_without_dot(value), formula_environment(value, given.env))
        if is_text(value) and value.size == 1:
            node = parse(str(value.labels().item()))
    if not is_formula(node):
        raise NbregError("A formula has a response, `~` and regressors, as in `y ~ x`.", node.place)
    return RFormula(node, given.env)


def two_sided(given: Promise) -> tuple[Formula, Environment]:
    """With the environment whose variables it sees."""
    found = formula_of(given)
    return Formula.of(found.node), found.env


def right_side(formula: Node) -> Node:
    return formula.children[-1]


def without_tilde(node: Node) -> Node:
    return node.operand if isinstance(node, Prefix) and node.operator == "~" else node


@function("formula", "as.formula")
def formula(x: Promise) -> RFormula:
    return formula_of(x)


@function("reformulate")
def reformulate(
    context: Context, termlabels: list[str], response: str = "", intercept: bool = True
) -> RFormula:
    regressors = " + ".join(map(str, termlabels)) + ("" if intercept else " - 1")
    return RFormula(parse(f"{response} ~ {regressors}"), context.env)


@function("all.vars")
def all_vars(expr: Promise) -> list[str]:
    return list(formula_of(expr).node.names)


@method("update", "formula")
def update_formula(old: RFormula, new: Promise) -> RFormula:
    change = formula_of(new).node
    if isinstance(old.node, Chain):
        return RFormula(updated(Formula.of(old.node), change, Frame.of({})).node, old.env)
    changed = updated(Formula(DOT, right_side(old.node)), change, Frame.of({}))
    node = Prefix("~", changed.regressors) if changed.response == DOT else changed.node
    return RFormula(node, old.env)


@method("as.character", "formula")
def formula_parts(x: RFormula) -> list[str]:
    return ["~", *(side.text for side in x.node.children)]


@method("format", "formula")
@method("deparse", "formula")
def formula_text(x: RFormula) -> str:
    return x.node.text
