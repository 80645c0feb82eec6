"""The checks under the explorer's table. A model gets those that are defined for it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nbreg.design.timeline import Declaration
from nbreg.errors import NbregError
from nbreg.inference.anderson_rubin import anderson_rubin
from nbreg.inference.diagnostics import breusch_pagan, inflations, reset
from nbreg.inference.instruments import sargan, wu_hausman
from nbreg.inference.panels import hausman
from nbreg.inference.serial import breusch_godfrey
from nbreg.model.fit import Fit
from nbreg.model.testing import ALPHA, Test
from nbreg.plots.fitted import is_binary
from nbreg.present.labels import term_label
from nbreg.report import numbers

if TYPE_CHECKING:
    from nbreg.widgets.exploring.fits import Fits

_HIGH_INFLATION = 10
_HIGH_DISPERSION = 1.5


class Finding(NamedTuple):
    value: str
    meaning: str
    alarming: bool = False


def _verdict(test: Test, found: str, absent: str) -> Finding | None:
    if np.isnan(test.p):
        return None
    is_found = bool(test.p < ALPHA)
    return Finding(numbers.p_equals(test.p), found if is_found else absent, is_found)


def _hausman(fits: Fits) -> Finding | None:
    pair = fits.fixed_and_random()
    if pair is None:
        return None
    test = hausman(*map(Fit, pair))
    finding = _verdict(
        test, "they differ: prefer fixed effects", "no evidence against random effects"
    )
    return finding and finding._replace(alarming=finding.alarming and pair[1] is fits.model)


def _serial_correlation(fits: Fits) -> Finding | None:
    if Declaration.of(fits.model.sample.frame) is None:
        return None
    return _verdict(breusch_godfrey(fits.fit), "serial correlation", "no serial correlation found")


def _hits(fits: Fits) -> Finding | None:
    model = fits.model
    if not is_binary(model.y):
        return None
    weights = model.sample.weights
    hits = np.average((model.fitted > 0.5) == (model.y == 1), weights=weights)
    ones = np.average(model.y, weights=weights)
    return Finding(f"{hits:.1%}", f"{max(ones, 1 - ones):.1%} by always guessing the commoner")


def _dispersion(fits: Fits) -> Finding | None:
    result = fits.model.result
    if result.link.name != "log" or not result.df_resid:
        return None
    dispersion = float((result.residuals("pearson") ** 2).sum() / result.df_resid)
    if dispersion < _HIGH_DISPERSION:
        return Finding(numbers.brief(dispersion), "Poisson assumes 1")
    if result.estimates_dispersion or fits.model.spec.vcov.kind != "iid":
        return Finding(numbers.brief(dispersion), "the standard errors allow for it")
    return Finding(numbers.brief(dispersion), "over 1: choose Quasi-Poisson", alarming=True)


def _inflation(fits: Fits) -> Finding | None:
    """A term of several columns is put on the scale of one."""
    terms = fits.model.design.terms
    if not terms:
        return None
    inflation = inflations(fits.model) ** (1 / np.array([term.width for term in terms]))
    worst = int(inflation.argmax())
    value = numbers.brief(inflation[worst])
    if inflation[worst] <= _HIGH_INFLATION:
        return Finding(value, "little overlap")
    inputs = [term.inputs for term in terms]
    own = inputs.pop(worst)
    if any(own & other for other in inputs):
        return Finding(value, "usual for powers and products")
    return Finding(value, f"{term_label(terms[worst])} overlaps with the rest", alarming=True)


def _anderson_rubin(fits: Fits) -> Finding:
    found = anderson_rubin(fits.fit)
    if not found.intervals:
        return Finding(found.set_text, "no value fits every instrument", alarming=True)
    if not found.is_bounded:
        return Finding(found.set_text, "too weak to bound the effect", alarming=True)
    return Finding(found.set_text, "95% set, even if instruments are weak")


_CHECKS: dict[str, Callable[[Fits], Finding | None]] = {
    "Hausman": _hausman,
    "Wu-Hausman": lambda fits: _verdict(
        wu_hausman(fits.fit), "OLS and 2SLS differ", "no clear gap from OLS"
    ),
    "Sargan": lambda fits: _verdict(
        sargan(fits.fit), "the instruments disagree", "the instruments agree"
    ),
    "Anderson-Rubin": _anderson_rubin,
    "Correctly predicted": _hits,
    "Dispersion": _dispersion,
    "Breusch-Godfrey": _serial_correlation,
    "Breusch-Pagan": lambda fits: _verdict(
        breusch_pagan(fits.fit), "uneven variance", "variance looks even"
    ),
    "RESET": lambda fits: _verdict(
        reset(fits.fit), "the form misses a curve", "no missed curve found"
    ),
    "Largest VIF": _inflation,
}


def checks(fits: Fits) -> Iterator[dict[str, object]]:
    for name, check in _CHECKS.items():
        with suppress(NbregError):
            if finding := check(fits):
                yield {"name": name, **finding._asdict()}
