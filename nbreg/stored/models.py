"""A model is stored as what it was fitted from, and is fitted again when it is opened.

Its covariance is kept, so a bootstrap is not drawn again. So are its estimates, as a check.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from nbreg import progress
from nbreg.design.frame import Frame
from nbreg.design.sequence import Unordered, as_they_stand, disorder
from nbreg.errors import NbregError, listing
from nbreg.estimate.covariance import Covariance
from nbreg.estimate.distributions import Reference
from nbreg.language.syntax import Name, Node
from nbreg.model.fitting import Model, estimate
from nbreg.model.spec import Spec
from nbreg.model.vcov import Classical, Given, Vcov
from nbreg.r.stats.models.covariances import ForOneResult
from nbreg.stored.arrays import Parts

_AGREEMENT = 1e-6  # of an estimate's size plus its standard error


@dataclass(frozen=True)
class _Grouped(Classical):
    """Classical errors, on the rows that have all of these groups."""

    groups: tuple[Node, ...]

    @property
    def clusters(self) -> tuple[Node, ...]:
        return self.groups


@dataclass(frozen=True, eq=False)
class Unbound(Given):
    """A `ForOneResult` until its model is fitted. Other regressions get `otherwise`."""

    otherwise: Vcov | None = None


def _bound(model: Model, vcov: Vcov) -> Model:
    if isinstance(vcov, Unbound) and vcov.otherwise:
        vcov = ForOneResult(vcov.matrix, vcov.source, vcov.df, _bound(model, vcov.otherwise))
    return replace(model, spec=replace(model.spec, vcov=vcov))


def signed(meat: np.ndarray | float, root: np.ndarray, kept: np.ndarray) -> np.ndarray | float:
    """To or from the meat for the one triangular root whose diagonal is positive."""
    if not isinstance(meat, np.ndarray):
        return meat
    signs = np.sign(root[kept].diagonal())
    return np.asarray(meat * np.outer(signs, signs))


def _signs_of_disorder(frame: Frame) -> list[Node]:
    """The columns by which a test of the opened fit knows that its rows are no single series."""
    found = None if frame.source.panel else disorder(frame)
    return [Name(name) for name in found.columns] if found else []


def parts(model: Model) -> Parts:
    sample, result, covariance = model.sample, model.result, model.covariance
    return {
        "spec": model.spec,
        "frame": sample.frame.trimmed([*sample.expressions, *_signs_of_disorder(sample.frame)]),
        "groups": tuple(sample.groups),
        "names": list(model.design.names),
        "coef": result.coef,
        "meat": signed(covariance.meat, result.bread_root, result.kept),
        "df": covariance.reference.df,
        "clusters": covariance.clusters,
        "notes": covariance.notes,
    }


@dataclass
class Stored:
    """`coef` is zero for an aliased column. The fields after it are a `Covariance`'s."""

    spec: Spec
    frame: Frame
    groups: tuple[Node, ...]
    names: list[str]
    coef: np.ndarray
    meat: np.ndarray | float
    df: float
    clusters: tuple[int, ...]
    notes: tuple[str, ...]

    def _estimated(self) -> Model:
        spec = replace(self.spec, vcov=_Grouped(self.groups))
        with progress.silence():
            try:
                return estimate(spec, self.frame)
            except Unordered:  # it was fitted, so it took the rows as they stand
                return estimate(spec, as_they_stand(self.frame))

    def _confirmed(self) -> Model | None:
        """The model, if fitting it again gives the stored estimates."""
        try:
            model = self._estimated()
        except NbregError:
            return None
        result = model.result
        has_rank = np.shape(self.meat) in ((), (result.rank, result.rank))
        if list(model.design.names) != self.names or not has_rank:
            return None
        slack = _AGREEMENT * (np.abs(self.coef) + np.nan_to_num(model.se))
        rounding = 1e-12 * np.abs(self.coef).max(initial=0)  # all that a perfect fit has
        if (np.abs(result.coef - self.coef) > slack + rounding).any():
            return None
        meat = signed(self.meat, result.bread_root, result.kept)
        covariance = Covariance(result, meat, Reference(self.df), self.clusters, self.notes)
        return _bound(replace(model, covariance=covariance), self.spec.vcov)

    def opened(self, others: Iterable[Stored] = ()) -> Model:
        """`others` are further readings of it, to try if the estimates differ."""
        confirmed = self._confirmed() or next(filter(None, map(Stored._confirmed, others)), None)
        if confirmed is not None:
            return confirmed
        formula = self.spec.formula.text
        pairs = zip(self.names, self.coef, strict=True)
        before = listing(f"{name} = {value:.7g}" for name, value in pairs)
        try:
            model = _bound(self._estimated(), self.spec.vcov)
        except NbregError as error:
            raise NbregError(
                f"This release can't fit the stored `{formula}`, whose estimates were {before}."
                f" Open it with the release that stored it. {error.message}"
            ) from None
        note = (
            f"`{formula}` was fitted again on opening, and its estimates have changed. They were"
            f" {before}. For those, open it with the release that stored it."
        )
        warnings.warn(note, stacklevel=2)
        covariance = model.covariance_of(model.result)
        return replace(model, covariance=replace(covariance, notes=(*covariance.notes, note)))
