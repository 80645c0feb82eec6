"""The order in which R lists the parts of a fit or a summary, which `summary(m)[[4]]` counts on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NoReturn

from nbreg.errors import NbregError
from nbreg.model.fit import Fit
from nbreg.r.stats.models import fits
from nbreg.runtime.library import method, underlying

# A part with a question mark is there only if the model has such a thing.
_LM = "coefficients residuals effects rank fitted.values assign qr"
_WEIGHTED_LM = "coefficients residuals fitted.values effects weights rank assign qr"
_END_OF_LM = "df.residual na.action? offset? contrasts? xlevels? call terms model"
_GLM = (
    "coefficients residuals fitted.values effects R rank qr family linear.predictors deviance aic"
    " null.deviance iter weights prior.weights df.residual df.null y converged boundary model"
    " na.action? call formula terms data offset control method contrasts xlevels"
)
_SUMMARY = "call terms weights? residuals coefficients aliased sigma df"
_WITH_SLOPES = "r.squared adj.r.squared fstatistic cov.unscaled na.action?"
_WITHOUT_SLOPES = "adj.r.squared r.squared cov.unscaled na.action?"
_GLM_SUMMARY = (
    "call terms family deviance aic contrasts df.residual null.deviance df.null iter na.action?"
    " deviance.resid coefficients aliased dispersion df cov.unscaled cov.scaled"
)


@dataclass(frozen=True, repr=False)
class Absent:
    """It holds the place of a part that nbreg doesn't keep."""

    name: str

    def __repr__(self) -> str:
        return f"<nbreg keeps no `{self.name}`>"


@underlying(Absent)
def refuse_absent(part: Absent) -> NoReturn:
    raise NbregError(
        f"nbreg keeps no part `{part.name}`. `model.frame(m)` and `model.matrix(m)` give its data."
    )


@method("$", Absent)
def part_of_absent(x: Absent, name: str) -> NoReturn:
    refuse_absent(x)


def _template(fit: Fit, of_summary: bool) -> str:
    model = fit.model
    if fits.is_glm(fit):
        return _GLM_SUMMARY if of_summary else _GLM
    if not of_summary:
        return f"{_LM if model.sample.weights is None else _WEIGHTED_LM} {_END_OF_LM}"
    has_slopes = model.result.rank > model.design.intercept
    return f"{_SUMMARY} {_WITH_SLOPES if has_slopes else _WITHOUT_SLOPES}"


def in_r_order(fit: Fit, of_summary: bool) -> list[str] | None:
    """None for a package's fit, whose order nbreg doesn't follow."""
    model = fit.model
    if fits.convention(fit).classes[0] not in ("lm", "glm"):
        return None
    has = {
        "na.action": model.sample.gaps,
        "offset": model.design.offsets,
        "contrasts": any(term.has_factor for term in model.design.terms),
        "xlevels": model.design.terms or model.design.offsets,
        "weights": model.sample.weights is not None,
    }
    parts = (word.partition("?") for word in _template(fit, of_summary).split())
    return [name for name, is_optional, _ in parts if not is_optional or has[name]]
