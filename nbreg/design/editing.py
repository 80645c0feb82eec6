"""Edits of a formula, made on its syntax tree so that the rest of it stays as it was typed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from nbreg.design.cells import has_cells
from nbreg.design.evaluation import function_name
from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.design.rewriting import ONE, rewritten, summands, summed
from nbreg.design.terms import DOT, Terms, expand
from nbreg.design.updating import dot_columns, written_out
from nbreg.language.syntax import (
    Call,
    Chain,
    Group,
    Name,
    Node,
    Number,
    String,
    call,
    joined,
    split,
)


class Form(NamedTuple):
    """A way for a column to enter a model."""

    label: str
    variables: Callable[[Name], list[Node]]
    needs_numbers: bool = True


FORMS = {
    "plain": Form("as it is", lambda x: [x], needs_numbers=False),
    "log": Form("log", lambda x: [call("log", x)]),
    "square": Form("with its square", lambda x: [x, call("I", Chain(("^",), (x, Number(2))))]),
    "spline": Form("spline", lambda x: [call("ns", x, df=Number(4))]),
    "scale": Form("standardised", lambda x: [call("scale", x)]),
    "factor": Form("as a factor", lambda x: [call("factor", x)], needs_numbers=False),
}


def _bracketed(variables: list[Node]) -> Node:
    return Group(joined("+", variables)) if len(variables) > 1 else variables[0]


def _extended(side: Node | None, variables: list[Node]) -> Node:
    """For the effects, the endogenous regressors or the instruments, which are plain sums."""
    old = [] if side is None or side == ONE else split(side, "+")
    return joined("+", [*old, *variables])


def _lacking(side: Node | None, name: str) -> Node | None:
    kept = [part for part in split(side, "+") if name not in part.names] if side else []
    return joined("+", kept) if kept else None


@dataclass(frozen=True)
class Editor:
    """Each edit gives a new editor. A column has one role, so a new role ends its old one."""

    formula: Formula
    frame: Frame

    @cached_property
    def terms(self) -> Terms:
        return self._expand(self.formula.regressors)

    @cached_property
    def own(self) -> dict[str, list[Node]]:
        """Each column among the regressors, with the variables that are made of it alone."""
        found: dict[str, list[Node]] = {}
        for variable in dict.fromkeys(variable for term in self.terms.terms for variable in term):
            for name in variable.names:
                found.setdefault(name, [])
            if len(variable.names) == 1:
                found[variable.names[0]].append(variable)
        return found

    @cached_property
    def partners(self) -> dict[str, list[str]]:
        """Each column in a two-way interaction, with those that it meets there."""
        found: dict[str, dict[str, None]] = {}
        for term in self.terms.terms:
            names = [name for variable in term for name in variable.names]
            if len(term) == len(set(names)) == 2:
                found.setdefault(names[0], {})[names[-1]] = None
                found.setdefault(names[-1], {})[names[0]] = None
        return {name: list(others) for name, others in found.items()}

    def principals(self, side: Node | None) -> list[str]:
        """The endogenous columns, or the instruments, without the regressors that they meet."""
        terms = [joined(":", list(term)) for term in self._expand(side).terms] if side else []
        lone = {name for term in terms if len(term.names) == 1 for name in term.names}
        found = [
            name
            for term in terms
            for name in term.names
            if name in lone or (name not in self.own and lone.isdisjoint(term.names))
        ]
        return list(dict.fromkeys(found))

    def form(self, name: str) -> str:
        """One of `FORMS`, or "typed"."""
        own = self.own.get(name, [])
        if len(own) == 1 and isinstance(own[0], Call) and function_name(own[0]) == "relevel":
            own = [own[0].arguments[0].value]
        for key, form in FORMS.items():
            if set(form.variables(Name(name))) == set(own):
                return key
        return "typed"

    def include(self, name: str, wanted: bool) -> Editor:
        if not wanted:
            return self._without_roles(name)
        if name in self.own:
            return self
        return self._without_roles(name)._adding(Name(name))

    def reshape(self, name: str, form: str) -> Editor:
        return self._replacing(name, FORMS[form].variables(Name(name)))

    def rebase(self, name: str, level: str) -> Editor:
        value = self.frame.find(Name(name))
        options = {"ordered": Name("F")} if value is not None and value.kind == "ordered" else {}
        factor = call("factor", Name(name), **options)
        return self._replacing(name, [call("relevel", factor, ref=String(level))])

    def interact(self, name: str, other: str, wanted: bool) -> Editor:
        """Every variable of one column meets those of the other, as after a later `reshape`."""
        if not wanted:
            return self._without_interaction({name, other})
        editor = self.include(name, True).include(other, True)
        if other in editor.partners.get(name, ()):
            return editor
        sides = [_bracketed(editor.own.get(each) or [Name(each)]) for each in (name, other)]
        return editor._adding(joined(":", sides))

    def respond(self, response: Node) -> Editor:
        editor = self
        for name in response.names:
            editor = editor._without_roles(name)
        return editor._with(response=response)

    def absorb(self, name: str, wanted: bool) -> Editor:
        if not wanted:
            return self._with(effects=_lacking(self.formula.effects, name))
        editor = self._without_roles(name, keeps_cells=True)  # an event study has both
        return editor._with(effects=_extended(editor.formula.effects, [Name(name)]))

    def instrument_for(self, name: str, wanted: bool) -> Editor:
        """Move a regressor and its interactions between the exogenous and the endogenous ones."""
        endogenous = split(self.formula.endogenous, "+") if self.formula.endogenous else []
        if not wanted:
            others = set(self.principals(self.formula.endogenous)) - {name}
            staying = [part for part in endogenous if others.intersection(part.names)]
            freed = [part for part in endogenous if name in part.names and part not in staying]
            editor = self._with(endogenous=joined("+", staying) if staying else None)
            return editor._without_instrument(name)._adding(*freed)
        terms = (joined(":", list(term)) for term in self.terms.terms)
        moved = [term for term in terms if name in term.names] or [Name(name)]
        editor = self._without_roles(name)
        editor = editor._with(
            endogenous=joined("+", list(dict.fromkeys([*endogenous, *moved]))),
            instruments=_lacking(self.formula.instruments, name) or ONE,
        )
        for instrument in editor.principals(editor.formula.instruments):
            editor = editor._with_products_of(instrument)
        return editor

    def _with_products_of(self, instrument: str) -> Editor:
        """Where `x:w` is endogenous and `w` is not, `z:w` is an instrument as `z` is."""
        formula = self.formula
        principals = set(self.principals(formula.endogenous))
        known = list(map(set, self._expand(formula.instruments or ONE).terms))
        products = []
        for term in self._expand(formula.endogenous or ONE).terms:
            partners = [each for each in term if principals.isdisjoint(each.names)]
            if partners and {Name(instrument), *partners} not in known:
                known.append({Name(instrument), *partners})
                products.append(joined(":", [Name(instrument), *partners]))
        return (
            self._with(instruments=_extended(formula.instruments, products)) if products else self
        )

    def instrument_with(self, name: str, wanted: bool) -> Editor:
        if not wanted:
            return self._without_instrument(name)
        editor = self._without_roles(name)
        if editor.formula.endogenous is None:
            return self
        instruments = _extended(editor.formula.instruments, [Name(name)])
        return editor._with(instruments=instruments)._with_products_of(name)

    def _with(self, **sides: Node | None) -> Editor:
        return Editor(replace(self.formula, **sides), self.frame)  # type: ignore[arg-type]

    def _expand(self, side: Node) -> Terms:
        return expand(self.formula.response, side, dot_columns(self.formula, self.frame))

    @property
    def _spelled_out(self) -> Node:
        has_dot = DOT.name in self.formula.regressors.names
        return written_out(self.terms) if has_dot else self.formula.regressors

    def _adding(self, *added: Node) -> Editor:
        parts = [*summands(self.formula.regressors), *(("+", node) for node in added)]
        return self._with(regressors=summed(parts))

    def _keeping(self, is_wanted: Callable[[tuple[Node, ...]], bool], attempt: Node) -> Editor:
        """`attempt` keeps the user's spelling. If it means other terms, they are written out."""
        wanted = replace(self.terms, terms=tuple(filter(is_wanted, self.terms.terms)))
        found = self._expand(attempt)
        is_same = (
            set(map(frozenset, found.terms)) == set(map(frozenset, wanted.terms))
            and found.intercept == wanted.intercept
            and found.offsets == wanted.offsets
        )
        return self._with(regressors=attempt if is_same else written_out(wanted))

    def _without(self, is_unwanted: Callable[[Node], bool]) -> Editor:
        def kept(variable: Node) -> Node | None:
            goes = is_unwanted(variable) and variable not in self.terms.offsets
            return None if goes else variable

        attempt = rewritten(self._spelled_out, kept) or ONE
        return self._keeping(lambda term: not any(map(is_unwanted, term)), attempt)

    def _without_instrument(self, name: str) -> Editor:
        if self.formula.endogenous is None:
            return self._with(instruments=None)
        return self._with(instruments=_lacking(self.formula.instruments, name) or ONE)

    def _without_roles(self, name: str, keeps_cells: bool = False) -> Editor:
        def is_unwanted(variable: Node) -> bool:
            return name in variable.names and not (keeps_cells and has_cells(variable))

        editor = self
        if name in self.own:
            editor = self._without(is_unwanted)
        editor = editor._with(
            effects=_lacking(self.formula.effects, name),
            endogenous=_lacking(self.formula.endogenous, name),
        )
        return editor._without_instrument(name)

    def _without_interaction(self, pair: set[str]) -> Editor:
        def is_wanted(term: tuple[Node, ...]) -> bool:
            names = {name for variable in term for name in variable.names}
            return len(term) == 1 or not pair <= names

        parts = [
            (sign, part)
            for sign, part in summands(self._spelled_out)
            if all(map(is_wanted, self._expand(part).terms))
        ]
        return self._keeping(is_wanted, summed(parts))

    def _replacing(self, name: str, variables: list[Node]) -> Editor:
        """The new variables take the place of the column's first one, in every term."""
        own = self.own.get(name, [])
        if not own:
            return self._without_roles(name)._adding(*variables)
        first = Name(name) if Name(name) in own else own[0]
        side = self._without(lambda each: each in own and each != first).formula.regressors
        if side == first:
            return self._with(regressors=joined("+", variables))
        changed = rewritten(side, lambda each: _bracketed(variables) if each == first else each)
        return self._with(regressors=changed or ONE)
