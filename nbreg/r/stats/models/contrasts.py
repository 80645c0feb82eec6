"""stats: how a factor falls into columns."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.design.contrasts import (
    CONTRASTS,
    POLYNOMIAL,
    TREATMENT,
    Codings,
    coded_by,
    contrast_matrix,
)
from nbreg.design.frame import Frame
from nbreg.design.terms import DOT
from nbreg.errors import NbregError, did_you_mean, one_of
from nbreg.language.syntax import Name
from nbreg.model.spec import Spec
from nbreg.r.base.console import Coding
from nbreg.runtime.coercion import categories
from nbreg.runtime.context import Context
from nbreg.runtime.convert import matrix
from nbreg.runtime.library import function
from nbreg.runtime.objects import Builtin, RList, described
from nbreg.runtime.values import Factor, Value, Vector, one_whole, one_word
from nbreg.runtime.vectors import as_words, is_factor


def _named_matrix(contrast: str, levels: list[str]) -> Any:
    found = contrast_matrix(contrast, levels)
    return matrix(found.values, None if contrast == POLYNOMIAL else levels, found.columns)


def _factor(x: Value) -> Factor:
    if not (is_factor(x) or x.kind == "logical"):
        raise NbregError("Only a factor has contrasts. Make one with `factor()`.")
    return categories(x)


def _contrast(given: object) -> str | Vector:
    if isinstance(given, Builtin) and given.name in CONTRASTS:
        return given.name
    if isinstance(given, Factor):
        return one_of("contrasts", one_word(given, "contrasts"), CONTRASTS)
    if not isinstance(given, Vector):
        raise NbregError(
            f'Contrasts are a matrix or a name, such as "contr.sum". This is {described(given)}.'
        )
    return given


@function("contrasts")
def contrasts(context: Context, x: Value) -> Any:
    """Those with which a model would code it now."""
    coded = _factor(x)
    if coded.own_contrasts is not None:
        return coded.own_contrasts
    return _named_matrix(context.state(Coding).contrasts[coded.polynomial], coded.levels)


@function("contrasts<-", lacks=["how.many"])
def with_own_contrasts(x: Value, *, value: object) -> Factor:
    coded = _factor(x)
    if value is None:
        return coded.uncontrasted()
    return coded_by(coded, _contrast(value), "the factor")


def _levels(context: Context, n: Value) -> list[str]:
    """`n` is the number of levels, or their names."""
    is_count = n.size == 1 and n.kind == "number"
    return list(as_words(context.call("seq_len", n) if is_count else n))


@function(*(name for name in CONTRASTS if name != TREATMENT))
def contrasts_of_kind(context: Context, n: Value) -> Any:
    return _named_matrix(context.name, _levels(context, n))


@function(TREATMENT)
def treatment(context: Context, n: Value, base: Value | None = None) -> Any:
    levels = _levels(context, n)
    at = 0 if base is None else one_whole(base, "base", 1, len(levels)) - 1
    found = contrast_matrix(TREATMENT, [levels[at], *levels[:at], *levels[at + 1 :]])
    return matrix(np.insert(found.values[1:], at, 0, axis=0), levels, found.columns)


def coded_as(spec: Spec, given: RList | None) -> Spec:
    """With the argument `contrasts =` of `lm` and `glm`."""
    if given is None or not given.items:
        return spec
    if not given.names or not all(given.names):
        raise NbregError('Name each factor, as in `contrasts = list(g = "contr.sum")`.')
    known = [node.text for node in spec.formula.regressors.walk()]
    names = [name if name in known else Name(name).text for name in given.names]
    codings: Codings = tuple(zip(names, map(_contrast, given.items), strict=True))
    return replace(spec, codings=codings)


def require_coded(spec: Spec, frame: Frame) -> None:
    """That each name in `contrasts =` is among the regressors."""
    known = [node.text for node in spec.formula.regressors.walk()]
    if DOT.name in spec.formula.regressors.names:
        known += [Name(column).text for column in frame.keys]
    for name, _ in spec.codings:
        if name not in known:
            raise NbregError(
                f"`contrasts` names `{name}`, which the formula lacks.{did_you_mean(name, known)}"
            )
