"""What to fit: the arguments of `lm` as syntax, and the data that they refer to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from nbreg.caching import cached
from nbreg.design.contrasts import USUAL_CONTRASTS, Codings, Contrasts
from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.design.terms import DOT
from nbreg.errors import NbregError, a_kind, as_typed, did_you_mean
from nbreg.estimate.families import Family
from nbreg.language.parser import parse
from nbreg.language.syntax import Argument, Index, Name, Node, Number, String, split
from nbreg.model.conventions import OWN, Convention, convention
from nbreg.model.families import read_family
from nbreg.model.registry import read_errors, read_vcov
from nbreg.model.schemes import scheme_of
from nbreg.model.structure import Structure
from nbreg.model.vcov import Classical, Vcov
from nbreg.runtime.columns import read_variable

DEFAULT_TOL = 1e-7
OPTIONS = ("weights", "subset", "vcov", "tol", "family", "errors")
UNNAMED_DATA = "your_data"
_CLASSICAL = Classical()


def expression(given: object, what: str) -> Node:
    if isinstance(given, Node):
        return given
    if not isinstance(given, str):
        raise NbregError(f"`{what}` must be text in quotes, not {a_kind(given)}.")
    return parse(given)


def per_row(given: object, what: str, frame: Frame) -> tuple[Node | None, Frame]:
    """An expression stays one. An array joins the frame under a placeholder's name."""
    if _is_blank(given):
        return None, frame
    if isinstance(given, String):  # quoted in a magic, as it would be in Python
        return per_row(given.value, what, frame)
    if isinstance(given, str | Node):
        return expression(given, what), frame
    value = read_variable(given, what)
    if what == "subset" and value.kind != "logical":
        raise NbregError(
            f"An array for `subset` must hold {as_typed(True)} or {as_typed(False)} for each row."
            " Compare it: `x == 1`."
        )
    name = f"your_{what}"
    while name in frame:
        name += "_"
    return Name(name), frame.with_outside({name: value})


def _is_blank(given: object) -> bool:
    text = given.value if isinstance(given, String) else given
    return text is None or (isinstance(text, str) and not text.strip())


def _read_tol(given: object) -> float:
    tol = given.value if isinstance(given, Number) else given
    if isinstance(tol, bool) or not isinstance(tol, float | int) or not 0 <= tol < 1:
        raise NbregError("`tol` must be a number from 0 up to 1, such as 1e-7.")
    return float(tol)


def _read_option(name: str, given: object) -> object:
    """An option that does not depend on the data. It may also come ready made."""
    if name == "tol":
        return _read_tol(given)
    if name == "vcov":
        if _is_blank(given) or (isinstance(given, str) and given == "iid"):
            return _CLASSICAL
        return given if isinstance(given, Vcov) else read_vcov(expression(given, name))
    if name not in OPTIONS:
        advice = did_you_mean(name, OPTIONS) or f" The options are {', '.join(OPTIONS)}."
        raise NbregError(f"There is no option `{name}`.{advice}")
    if _is_blank(given):
        return None
    if name == "family":
        return given if isinstance(given, Family) else read_family(expression(given, name))
    return given if isinstance(given, Structure) else read_errors(expression(given, name))


def _is_bare(term: Node) -> bool:
    """Whether it is a name, or picks from one by names and numbers, as `X[, 1]` does."""
    pieces = term.children if isinstance(term, Index) else [term]
    return all(isinstance(piece, Name | Number) and piece != DOT for piece in pieces)


@dataclass(frozen=True)
class Spec:
    formula: Formula
    weights: Node | None = None
    subset: Node | None = None
    vcov: Vcov = _CLASSICAL
    tol: float = DEFAULT_TOL
    family: Family | None = None  # for a generalised linear model
    errors: Structure | None = None  # for GLS
    package: str = OWN  # whose conventions apply, as `conventions.PACKAGES` names it
    contrasts: Contrasts = USUAL_CONTRASTS
    offset: Node | None = None  # a term that was given as `offset =`, which `update` keeps
    codings: Codings = ()  # as `contrasts =` gave them

    @classmethod
    def of(cls, formula: Formula) -> Spec:
        """With no options. A loop's fits share it, and so all that follows from it."""
        spec: Spec | None = formula.node.kept.get("spec")
        if spec is None:
            spec = formula.node.kept["spec"] = cls(formula)
        return spec

    @cached
    def convention(self) -> Convention:
        return self.convention_in(self.package)

    def convention_in(self, package: str) -> Convention:
        has_bars = bool(self.formula.effects or self.formula.endogenous)
        return convention(package, has_bars, self.family is not None)

    @cached
    def bare_terms(self) -> tuple[Node, ...]:
        """The response and the regressors, if all are bare and nothing else names data."""
        formula = self.formula
        if formula.effects or formula.endogenous or len(self.expressions()) > 1:
            return ()
        terms = split(formula.regressors, "+")
        parts = [formula.response, *(term for term in terms if not isinstance(term, Number))]
        bare = tuple(filter(_is_bare, parts))
        return bare if len(set(bare)) == len(parts) else ()

    @property
    def groups(self) -> list[Node]:
        """The groupings that the options name: clusters, and those of weights and errors."""
        groups = list(self.vcov.clusters)
        scheme = scheme_of(self.weights)
        if scheme and scheme.group:
            groups.append(scheme.group)
        return [*groups, *self.errors.groups] if self.errors else groups

    def with_options(self, frame: Frame, options: Mapping[str, Any]) -> tuple[Spec, Frame]:
        changes: dict[str, Any] = {}
        for name, given in options.items():
            if name in ("weights", "subset"):
                changes[name], frame = per_row(given, name, frame)
            else:
                changes[name] = _read_option(name, given)
        return replace(self, **changes) if changes else self, frame

    def check(self) -> None:
        """Refuse options that no one estimator combines."""
        if self.errors and scheme_of(self.weights):
            raise NbregError("`errors` and estimated weights both model the errors. Keep one.")
        if self.family is None:
            return
        model = f"A {self.family.text} model"
        if self.errors:
            raise NbregError(
                f"{model} takes no `errors`. To allow for related rows, cluster: `vcov = ~g`."
            )
        if scheme_of(self.weights):
            raise NbregError(
                f"{model} has its own variance, so it takes no estimated weights."
                ' If you doubt that variance, use `vcov = "HC1"`.'
            )
        if self.formula.endogenous:
            raise NbregError(
                f"{model} can't take instruments. Fit a linear model with them instead.",
                self.formula.endogenous.place,
            )

    def options(self) -> Iterator[Argument]:
        """Those that differ from the defaults."""
        given = {
            "family": String(self.family.text) if self.family else None,
            "weights": self.weights,
            "subset": self.subset,
            "errors": self.errors.node if self.errors else None,
            "vcov": None if self.vcov.kind == "iid" else self.vcov.node,
            "tol": None if self.tol == DEFAULT_TOL else Number(self.tol),
        }
        return (Argument(name, node) for name, node in given.items() if node is not None)

    def arguments(self, frame: Frame) -> str:
        """What follows `%lm`."""
        data = [] if frame.name == "" else [f"data = {frame.name or UNNAMED_DATA}"]
        return ", ".join([self.formula.text, *data, *(option.text for option in self.options())])

    def expressions(self) -> list[Node]:
        """Every part that names variables."""
        per_row_options = filter(None, [self.weights, self.subset])
        groups = [*self.vcov.clusters, *(self.errors.groups if self.errors else ())]
        return [self.formula.variables, *per_row_options, *groups]
