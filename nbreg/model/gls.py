"""The choices of `errors`: random effects, and first-order autocorrelation."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nbreg.design.sample import Sample
from nbreg.design.sequence import grouped
from nbreg.design.timeline import Declaration
from nbreg.errors import NbregError, count, one_of
from nbreg.estimate import autoregressive
from nbreg.estimate.problem import Problem, renumbered
from nbreg.estimate.random_effects import RandomEffects, random_effects
from nbreg.estimate.result import Result
from nbreg.language import limits
from nbreg.language.syntax import Name, Node, Number, Prefix, String, call, split
from nbreg.model.options import called, flag, unless_null
from nbreg.model.structure import Structure
from nbreg.model.vcov import cluster_terms
from nbreg.runtime.library import Library
from nbreg.runtime.values import Value, one_flag, one_whole, one_word

_RANDOM = Library()
_AR1 = Library()
_METHODS = {
    "prais-winsten": autoregressive.PRAIS_WINSTEN,
    "cochrane-orcutt": autoregressive.COCHRANE_ORCUTT,
}
_FEW_GROUPS = 10


def _require_plain(structure: Structure, problem: Problem) -> None:
    option = f"`errors = {structure.node.text}`"
    if problem.effects:
        raise NbregError(
            f"{option} can't stand beside absorbed effects. Enter those as `factor()`, or leave"
            " out `errors` and cluster the standard errors."
        )
    if problem.endogenous:
        raise NbregError(
            f"{option} can't stand beside instruments. Leave out `errors`, and use clustered or"
            " Newey-West standard errors."
        )
    cells = problem.x.rows * problem.x.width
    limits.require_within(2 * cells, limits.DENSE_CELLS, "cells", "Use fewer columns.")


@dataclass(frozen=True)
class Random(Structure):
    """One random effect for each level of `group`."""

    group: Node

    usage = "`random(g)`"

    @classmethod
    def parse(cls, node: Node) -> Structure | None:
        parsed: Structure | None = called(node, _RANDOM)
        return parsed

    @property
    def node(self) -> Node:
        return call("random", self.group)

    @property
    def groups(self) -> tuple[Node, ...]:
        return (self.group,)

    def estimate(self, problem: Problem, sample: Sample) -> Result:
        _require_plain(self, problem)
        return random_effects(problem, sample.codes(self.group))

    def notes(self, result: Result, sample: Sample) -> list[str]:
        assert isinstance(result, RandomEffects)
        groups = count(len(result.theta), "group")
        notes = [
            f"Random effects for `{self.group.text}` ({groups}), by Swamy and Arora's method."
            " They are assumed to be unrelated to the regressors, which `hausman` tests."
        ]
        if not result.unit_variance:
            notes.append("The effects' variance is estimated as zero, so this is pooled OLS.")
        elif len(result.theta) < _FEW_GROUPS:
            notes.append(f"With only {groups}, the effects' variance is poorly estimated.")
        return notes


@_RANDOM.function("random")
def _random(g: Node | None = None) -> Random:
    if (g := unless_null(g)) is None:
        raise NbregError("Name the groups of the random effects, as in `random(firm)`.")
    if isinstance(g, Prefix) and g.operator == "~":
        g = g.operand
    if split(g, "|")[:-1] == [Number(1)]:  # lme4 writes `1 | firm`
        g = split(g, "|")[-1]
    groups = cluster_terms(Name(g.value, place=g.place) if isinstance(g, String) else g)
    if len(groups) > 1:
        raise NbregError(
            "Random effects go one way. Enter the other, such as the year, as `factor()`.", g.place
        )
    return Random(groups[0])


@dataclass(frozen=True)
class Ar1(Structure):
    """Errors that are correlated from one period to the next, within the declared units."""

    method: str = "prais-winsten"
    iterations: int | None = None  # stop here, settled or not
    gaps: bool = True  # if not, a row follows the last one used, as in R's packages

    usage = "`ar1()`"

    @classmethod
    def parse(cls, node: Node) -> Structure | None:
        parsed: Structure | None = called(node, _AR1)
        return parsed

    @property
    def node(self) -> Node:
        options: dict[str, Node] = {}
        if self.method != Ar1.method:
            options["method"] = String(self.method)
        if self.iterations is not None:
            options["iterations"] = Number(self.iterations)
        if not self.gaps:
            options["gaps"] = flag(False)
        return call("ar1", **options)

    def estimate(self, problem: Problem, sample: Sample) -> Result:
        _require_plain(self, problem)
        if sample.groups and Declaration.of(sample.frame) is None:
            raise grouped(sample.frame).refusal(sample.frame, "`ar1()`")
        order = sample.time_order("`ar1()`", gaps=self.gaps)
        units = np.zeros(len(problem.y), np.intp) if order.units is None else order.units
        return autoregressive.autoregressive(
            problem, renumbered(units), order.periods, _METHODS[self.method], self.iterations
        )

    def notes(self, result: Result, sample: Sample) -> list[str]:
        assert isinstance(result, autoregressive.Autoregressive)
        order = sample.time_order(gaps=self.gaps)
        notes = [
            f"The errors are AR(1) {order.description}, with ρ estimated in"
            f" {count(len(result.rhos), 'iteration')}. R² is that of the transformed rows."
        ]
        if result.unused:
            notes.append(
                f"N includes {count(result.unused, 'row')} with none just before, used only as"
                " history for the next."
            )
        return notes


@_AR1.function("ar1")
def _ar1(
    method: Value | None = None, *, iterations: Value | None = None, gaps: Value | None = None
) -> Ar1:
    name = Ar1.method if method is None else one_word(method, "method").lower()
    most = autoregressive.MOST_ITERATIONS
    return Ar1(
        method=one_of("method", name, _METHODS),
        iterations=None if iterations is None else one_whole(iterations, "iterations", 1, most),
        gaps=one_flag(gaps, "gaps", default=True),
    )
