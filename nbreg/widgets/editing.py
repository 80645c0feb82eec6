"""The pickers' edits, made on the syntax tree so that the rest of a typed formula stays as it is."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from nbreg.design.formula import DOT, Formula
from nbreg.design.frame import Frame
from nbreg.design.terms import Terms, expand, is_operation
from nbreg.design.updating import dot_columns, written_out
from nbreg.design.variables import function_name
from nbreg.language.syntax import (
    Call,
    Chain,
    Group,
    Name,
    Node,
    Number,
    Prefix,
    String,
    call,
    joined,
    split,
)
from nbreg.present.reading import logged

_ONE = Number(1)
FORMS: dict[str, Callable[[Name], list[Node]]] = {
    "plain": lambda x: [x],
    "log": lambda x: [call("log", x)],
    "square": lambda x: [x, call("I", Chain(("^",), (x, Number(2))))],
    "spline": lambda x: [call("ns", x, df=Number(4))],
    "scale": lambda x: [call("scale", x)],
    "factor": lambda x: [call("factor", x)],
}


def _signed(node: Node) -> list[tuple[str, Node]]:
    if isinstance(node, Chain) and node.operators[0] in "+-":
        return [("+", node.operands[0]), *node.steps()]
    return [] if node == _ONE else [("+", node)]


def _summed(parts: Iterable[tuple[str, Node]]) -> Node:
    parts = list(parts)
    if not parts or parts[0][0] == "-":
        parts.insert(0, ("+", _ONE))
    signs, operands = zip(*parts, strict=True)
    return Chain(signs[1:], operands) if operands[1:] else operands[0]


def _rewritten(node: Node, change: Callable[[Node], Node | None]) -> Node | None:
    """Each variable is replaced by `change` of it, or removed where that is None."""
    if isinstance(node, Number):
        return node
    if not is_operation(node):
        return change(node)
    if isinstance(node, Group | Prefix):
        inner = _rewritten(node.children[0], change)
        if isinstance(node, Prefix):
            return inner and Prefix(node.operator, inner)
        return Group(inner) if isinstance(inner, Chain | Prefix) else inner
    assert isinstance(node, Chain)
    pairs = zip(
        (node.operators[0] if node.operators[0] != "-" else "+", *node.operators),
        node.operands,
        strict=True,
    )
    kept = [
        (operator, old, new)
        for operator, old in pairs
        if (new := _rewritten(old, change)) is not None
    ]
    if node.operators[0] in "+-":
        # A variable that became a sum needs no brackets in a sum.
        grown = [
            (
                sign,
                new.inner
                if isinstance(new, Group) and sign == "+" and not is_operation(old)
                else new,
            )
            for sign, old, new in kept
        ]
        parts = [
            part
            for sign, new in grown
            for part in (_signed(new) if sign == "+" and new != _ONE else [(sign, new)])
        ]
        return _summed(parts) if parts else None
    if not kept or (len(kept) < len(node.operands) and set(node.operators) != {"*"}):
        return None
    if node.operators == ("^",) and not is_operation(kept[0][2]) and is_operation(kept[0][1]):
        return kept[0][2]
    return (
        Chain(tuple(op for op, _, _ in kept[1:]), tuple(new for _, _, new in kept))
        if kept[1:]
        else kept[0][2]
    )


def _toggled(side: Node | None, name: str, wanted: bool) -> Node | None:
    kept = [
        part
        for part in (split(side, "+") if side else [])
        if part != _ONE and name not in part.names
    ]
    kept += [Name(name)] * wanted
    return joined("+", kept) if kept else None


@dataclass(frozen=True)
class Editor:
    """Each edit gives a new formula."""

    formula: Formula
    frame: Frame

    def _expand(self, side: Node) -> Terms:
        return expand(self.formula.response, side, dot_columns(self.formula, self.frame))

    @cached_property
    def terms(self) -> Terms:
        return self._expand(self.formula.regressors)

    @cached_property
    def own(self) -> dict[str, list[Node]]:
        """Each column in the model, with the variables that are made of it alone."""
        found: dict[str, list[Node]] = {}
        for variable in dict.fromkeys(variable for term in self.terms.terms for variable in term):
            for name in variable.names:
                found.setdefault(name, []).extend([variable] * (len(variable.names) == 1))
        return found

    @property
    def _spelled_out(self) -> Node:
        return (
            written_out(self.terms)
            if DOT.name in self.formula.regressors.names
            else self.formula.regressors
        )

    def _adding(self, *summands: Node) -> Formula:
        return self.formula.with_regressors(
            _summed([*_signed(self.formula.regressors), *(("+", s) for s in summands)])
        )

    def _keeping(self, wanted: Callable[[tuple[Node, ...]], bool], attempt: Node | None) -> Formula:
        """`attempt` keeps the user's way of writing. If it means something else, the terms are written out."""
        terms = replace(self.terms, terms=tuple(filter(wanted, self.terms.terms)))
        found = self._expand(attempt or _ONE)
        same = set(map(frozenset, found.terms)) == set(map(frozenset, terms.terms))
        same = same and (found.intercept, found.offsets) == (terms.intercept, terms.offsets)
        return self.formula.with_regressors((attempt or _ONE) if same else written_out(terms))

    def _without(self, unwanted: Callable[[Node], bool]) -> Formula:
        offsets = self.terms.offsets
        attempt = _rewritten(
            self._spelled_out, lambda v: None if unwanted(v) and v not in offsets else v
        )
        return self._keeping(lambda term: not any(map(unwanted, term)), attempt)

    def form(self, name: str) -> str:
        """One of `FORMS`, or "typed"."""
        own = self.own.get(name, [])
        if len(own) == 1 and function_name(own[0]) == "relevel" and isinstance(own[0], Call):
            own = [own[0].arguments[0].value]
        return next(
            (form for form, make in FORMS.items() if set(make(Name(name))) == set(own)), "typed"
        )

    def partners(self, name: str) -> list[str]:
        pairs = (
            term
            for term in self.terms.terms
            if len(term) == 2 and any(v in self.own.get(name, ()) for v in term)
        )
        return list(
            dict.fromkeys(
                other for term in pairs for v in term for other in v.names if other != name
            )
        )

    def include(self, name: str, wanted: bool) -> Formula:
        if not wanted:
            return (
                self._without(lambda variable: name in variable.names)
                if name in self.own
                else self.formula
            )
        return self.formula if name in self.own else self._adding(Name(name))

    def _replacing(self, name: str, variables: list[Node]) -> Formula:
        own = self.own.get(name, [])
        if not own:
            return self._adding(*variables)
        base = Name(name) if Name(name) in own else own[0]
        side = self._without(lambda variable: variable in own and variable != base).regressors
        new = Group(joined("+", variables)) if variables[1:] else variables[0]
        changed = (
            joined("+", variables)
            if side == base
            else _rewritten(side, lambda v: new if v == base else v)
        )
        return self.formula.with_regressors(changed or _ONE)

    def reshape(self, name: str, form: str) -> Formula:
        return self._replacing(name, FORMS[form](Name(name)))

    def rebase(self, name: str, level: str) -> Formula:
        value, factor = self.frame.find(Name(name)), call("factor", Name(name))
        if value is not None and value.kind == "ordered":
            factor = call("factor", Name(name), ordered=Name("F"))
        return self._replacing(name, [call("relevel", factor, ref=String(level))])

    def interact(self, name: str, other: str, wanted: bool) -> Formula:
        if wanted:
            both = Editor(
                Editor(self.include(name, True), self.frame).include(other, True), self.frame
            )
            pair = [(both.own.get(each) or [Name(each)])[0] for each in (name, other)]
            return both.formula if other in both.partners(name) else both._adding(joined(":", pair))

        def apart(term: tuple[Node, ...]) -> bool:
            return not (
                term[1:] and {name, other} <= {each for variable in term for each in variable.names}
            )

        parts = [
            (s, part)
            for s, part in _signed(self._spelled_out)
            if all(map(apart, self._expand(part).terms))
        ]
        return self._keeping(apart, _summed(parts))

    def respond(self, name: str) -> Formula:
        return replace(self.include(name, False), response=Name(name))

    def log_response(self, wanted: bool) -> Formula:
        plain = logged(self.formula.response) or self.formula.response
        return replace(self.formula, response=call("log", plain) if wanted else plain)

    def absorb(self, name: str, wanted: bool) -> Formula:
        formula = self.include(name, False) if wanted else self.formula
        return replace(formula, effects=_toggled(formula.effects, name, wanted))

    def instrument_for(self, name: str, wanted: bool) -> Formula:
        """Move a regressor between the exogenous and the endogenous ones."""
        formula, old = self.include(name, not wanted), self.formula.endogenous
        endogenous = _toggled(old, name, False)
        if wanted:
            endogenous = joined(
                "+",
                [
                    *(split(endogenous, "+") if endogenous else []),
                    *(self.own.get(name) or [Name(name)]),
                ],
            )
        return replace(
            formula,
            endogenous=endogenous,
            instruments=(formula.instruments or _ONE) if endogenous else None,
        )

    def instrument_with(self, name: str, wanted: bool) -> Formula:
        if self.formula.endogenous is None:
            return self.formula
        formula = self.include(name, False) if wanted else self.formula
        return replace(formula, instruments=_toggled(formula.instruments, name, wanted) or _ONE)
