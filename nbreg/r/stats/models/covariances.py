"""A covariance that a script passes to a test: a matrix, or a function that makes one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nbreg.design.sample import Sample
from nbreg.errors import NbregError, listing
from nbreg.estimate.covariance import Covariance
from nbreg.estimate.result import Result
from nbreg.language.syntax import Name, Node
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.model.vcov import Given
from nbreg.r.packages.fixest import with_vcov
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.fits import AnyFit
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.environment import UNWRITTEN, Promise
from nbreg.runtime.objects import Builtin, Closure, RFormula
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import is_text, names_of


def _in_design_order(fit: Fit, matrix: object) -> np.ndarray:
    """For the estimated coefficients. Rows go by their names, or else in R's order."""
    wrong = "This is not a covariance matrix of this model's coefficients."
    if not isinstance(matrix, Vector) or matrix.data.ndim != 2 or len(matrix) != matrix.shape[1]:
        raise NbregError(f"{wrong} Give a square matrix, or a function such as `vcovHC`.")
    names = names_of(matrix) or matrix.columns
    if names is None:
        columns = fits.listed(fit, complete=len(matrix) > fit.model.result.rank)
        if len(matrix) != len(columns):
            raise NbregError(f"{wrong} It has {len(matrix)} rows for {len(columns)} of them.")
        names = fits.names_at(fit, columns).tolist()
    place = {name: at for at, name in enumerate(names)}
    wanted = fits.names_at(fit, np.flatnonzero(fit.model.result.kept))
    odd = set(place).difference(fits.r_names(fit)) | set(wanted).difference(place)
    if odd and len(fit.model.design.shown) < fit.model.design.width:
        raise NbregError(
            "A fit with `sunab` reports averages, so it can't take a matrix. Choose its errors"
            ' with `vcov = "hetero"` or `vcov = ~id`.'
        )
    if odd:
        differing = listing(f"`{name}`" for name in sorted(odd))
        raise NbregError(f"{wrong} The two differ in {differing}. Compute it from the same fit.")
    rows = [place[name] for name in wanted]
    return matrix.floats[np.ix_(rows, rows)]


@dataclass(frozen=True, eq=False)
class ForOneResult(Given):
    """A matrix fits one regression. Others, such as first stages, keep the old choice."""

    model: Model | None = None

    def compute(self, result: Result, sample: Sample) -> Covariance:
        assert self.model is not None
        if result is self.model.result:
            return super().compute(result, sample)
        return self.model.covariance_of(result)


def with_matrix(fit: AnyFit, matrix: Value, source: Node) -> AnyFit:
    given = ForOneResult(_in_design_order(fit, matrix), source, model=fit.model)
    return fits.with_model(fit, fit.model.with_vcov(given))


def computed(fit: Fit, vcov: Promise | None) -> Promise | None:
    """With the matrix in place of a function that makes it."""
    if vcov is None or not isinstance(vcov.value, Builtin | Closure):
        return vcov
    return Promise(vcov.name, vcov.node, vcov.env, Callback(vcov.value, vcov.env)(fit))


def with_covariance(
    fit: AnyFit, vcov: Promise | None, extra: Mapping[str, Promise] | None = None
) -> AnyFit:
    """`extra` goes to `vcov` if that is a function. nbreg's own spellings, as "HC1", serve too."""
    value = None if vcov is None else vcov.value
    if isinstance(value, Builtin | Closure):
        assert vcov is not None
        value = Callback(value, vcov.env)(fit, **(extra or {}))
    elif extra:
        name = next(iter(extra))
        if value is None:
            raise NbregError(f"`{name}` needs a `vcov` to go to, as in `vcov = vcovHC`.")
        raise NbregError(f"`{name}` belongs inside the call that makes the covariance matrix.")
    if vcov is None or value is None:
        return fit
    if is_text(value) or isinstance(value, RFormula):
        return with_vcov(fit, vcov)
    try:
        return with_matrix(fit, value, Name("vcov") if vcov.node is UNWRITTEN else vcov.node)
    except NbregError as error:
        raise NbregError(error.message, error.place or vcov.place) from None


def with_sandwich(context: Context, fit: AnyFit, vcov: Promise) -> AnyFit:
    """For packages that hand a formula of clusters to `vcovCL`. Others are as `with_covariance`."""
    clusters = vcov.value
    takes_sandwich = fits.convention(fit).takes_sandwich and not fit.model.spec.errors
    if not (isinstance(clusters, RFormula) and takes_sandwich):
        return with_covariance(fit, vcov)
    return with_matrix(fit, context.call("vcovCL", fit, cluster=vcov), clusters.node)
