"""Which terms may be left out, and the subsets of them that make a model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.design.rewriting import ONE
from nbreg.design.terms import DOT, Terms, expand
from nbreg.design.updating import written_out
from nbreg.errors import NbregError, a_kind, in_language
from nbreg.language import limits
from nbreg.language.syntax import Call, Chain, Group, Name, Node, Number, Prefix, joined, split
from nbreg.model.fitting import Model
from nbreg.model.spec import expression
from nbreg.present.labels import variable_label

Product: TypeAlias = tuple[Node, ...]  # a term, as the variables that it multiplies
_MOST_OPTIONS = 30
FEWER = "Make fewer terms optional, or put those that belong together in brackets."


def _power(variable: Node) -> tuple[Node, float]:
    match variable:
        case Call("I", [Node(children=[Chain(("^",), (base, Number(power)))])]):
            if power >= 1 and not power % 1:
                return base, power
    return variable, 1


def is_marginal(lower: Product, higher: Product) -> bool:
    """Whether `higher` is built on `lower`, as `a:b` and `I(a^2)` are on `a`."""
    powers = dict(sorted(map(_power, higher), key=lambda each: each[1]))
    is_within = all(powers.get(base, 0) >= power for base, power in map(_power, lower))
    return is_within and set(lower) != set(higher)


def term_text(term: Product) -> str:
    return joined(":", list(term)).text


@dataclass(frozen=True)
class Option:
    """Terms that come and go together."""

    terms: tuple[Product, ...]

    @property
    def text(self) -> str:
        summed = " + ".join(map(term_text, self.terms))
        return f"({summed})" if self.terms[1:] else summed

    @property
    def label(self) -> str:
        return " + ".join(" × ".join(map(variable_label, term)) for term in self.terms)

    def holds(self, term: Product) -> bool:
        return set(term) in map(set, self.terms)

    def underlies(self, term: Product) -> bool:
        return any(is_marginal(own, term) for own in self.terms)


def _summands(given: object, frame: Frame) -> list[Node]:
    if not isinstance(given, Iterable):
        example = in_language('["exper", "tenure"]', 'c("exper", "tenure")')
        raise NbregError(f"`optional` lists terms, as in {example}, not {a_kind(given)}.")
    if not isinstance(given, str):
        return [node for each in given for node in _summands(each, frame)]
    if given in frame:
        return [Name(given)]
    node = expression(given, "optional") if given.strip() else ONE
    is_formula = isinstance(node, Prefix) and node.operator == "~"
    return split(node.children[0] if is_formula else node, "+")


def read_options(given: object, model: Model) -> list[Option]:
    """Each term is an option, but those that are added up inside brackets make one."""
    options: list[Option] = []
    for node in _summands(given, model.sample.frame):
        found = expand(model.spec.formula.response, node, ())
        is_no_sum = isinstance(node, Chain) and not {"~", "|", "-"}.isdisjoint(node.operators)
        if is_no_sum or found.offsets or not found.intercept or DOT.name in node.names:
            raise NbregError(
                f"`{node.text}` can't be optional. Name regressors, as in `~ exper + tenure`.",
                node.place,
            )
        new = [term for term in found.terms if not any(old.holds(term) for old in options)]
        if isinstance(node, Group) and new:
            options.append(Option(tuple(new)))
        else:
            options += [Option((term,)) for term in new]
    return options


def usual_options(model: Model, studied: Product) -> list[Option]:
    """The model's terms, but for those made of the studied variables, and what those rest on."""
    names = {name for variable in studied for name in variable.names}
    terms = model.terms.terms
    staying = [term for term in terms if names & {name for each in term for name in each.names}]
    return [
        Option((term,))
        for term in terms
        if term not in staying and not any(is_marginal(term, other) for other in staying)
    ]


@dataclass(frozen=True, eq=False)
class Choices:
    """`terms` are those of the full model. Each subset of the options is a number, in bits."""

    formula: Formula
    terms: Terms
    options: Sequence[Option]

    @classmethod
    def of(cls, model: Model, options: Sequence[Option]) -> Choices:
        limits.require_within(len(options), _MOST_OPTIONS, "optional terms", FEWER)
        formula = model.spec.formula
        added = tuple(term for option in options for term in option.terms)
        regressors = written_out(replace(model.terms, terms=model.terms.terms + added))
        terms = expand(formula.response, regressors, ())
        return cls(formula.with_regressors(written_out(terms)), terms, options)

    def bit_of(self, term: Product) -> int:
        """Zero for a term that every model has."""
        return sum(1 << at for at, option in enumerate(self.options) if option.holds(term))

    @cached_property
    def _bits(self) -> list[int]:
        return [self.bit_of(term) for term in self.terms.terms]

    @property
    def staying(self) -> list[Product]:
        return [term for term, bit in zip(self.terms.terms, self._bits, strict=True) if not bit]

    def _needs(self) -> list[tuple[int, int]]:
        """Pairs of an option and one that it can't do without."""
        terms = list(zip(self.terms.terms, self._bits, strict=True))
        pairs = []
        for higher, bit in terms:
            for lower, needed in terms if higher[1:] or _power(higher[0])[1] > 1 else ():
                if needed in (0, bit) or not is_marginal(lower, higher):
                    continue
                if not bit:
                    raise NbregError(
                        f"`{term_text(lower)}` can't be left out while `{term_text(higher)}` stays."
                        " Make both optional, or neither."
                    )
                pairs.append((bit, needed))
        return pairs

    def subsets(self, most: int) -> np.ndarray:
        """Those that respect marginality, in increasing order."""
        needs = self._needs()
        subsets = np.zeros(1, dtype=np.int64)
        for at in reversed(range(len(self.options))):
            subsets = (subsets[:, None] | [0, 1 << at]).ravel()
            for bit, needed in needs:
                if min(bit, needed) == 1 << at:
                    subsets = subsets[subsets & (bit | needed) != bit]
            if len(subsets) > most:
                raise NbregError(f"That makes more than the limit of {most:,} models. {FEWER}")
        return subsets

    def formula_of(self, subset: int) -> Formula:
        terms = zip(self.terms.terms, self._bits, strict=True)
        kept = tuple(term for term, bit in terms if bit & subset == bit)
        return self.formula.with_regressors(written_out(replace(self.terms, terms=kept)))

    def texts(self, subsets: np.ndarray) -> list[str]:
        """`formula_of` each subset as text, without building its tree."""
        formula = self.formula
        regressors = np.full(len(subsets), "", dtype=object)
        for term, bit in zip(self.terms.terms, self._bits, strict=True):
            regressors[subsets & bit == bit] += f" + {term_text(term)}"
        regressors += "".join(f" + {offset.text}" for offset in self.terms.offsets)
        start = f"{formula.response.text} ~ "
        end = "" if self.terms.intercept else " - 1"
        end += formula.text.removeprefix(start + formula.regressors.text)
        return [f"{start}{text[3:] or 1}{end}" for text in regressors.tolist()]
