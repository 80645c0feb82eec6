"""A model as R code that gives the same estimates, standard errors and number of rows."""

from __future__ import annotations

from nbreg.model.fitting import Model
from nbreg.model.gls import Ar1, Random
from nbreg.present.r_code.base import Writer
from nbreg.present.r_code.packages import AutoregressiveWriter, FixestWriter, RandomWriter

_WRITERS = {"lm": Writer, "feols": FixestWriter}


def r_code(model: Model) -> str:
    """Code that gives the fit. Its first line says what it needs, if it can't run by itself."""
    if isinstance(model.spec.errors, Random):
        return RandomWriter(model).code()
    if isinstance(model.spec.errors, Ar1):
        return AutoregressiveWriter(model).code()
    fitter = "feols" if model.design.layouts else model.spec.convention.fitter
    return _WRITERS[fitter](model).code()
