"""The fitted equation as textbooks print it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from nbreg.design.coding import INTERCEPT
from nbreg.errors import listing
from nbreg.language.syntax import Call
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import Model
from nbreg.present.display import folds, r2_label
from nbreg.report import numbers, tex
from nbreg.report.tex import maths_name, maths_number

_TERMS_PER_LINE = 4
# The inverse of each link, which is applied to the whole right-hand side: in text and in LaTeX.
_INVERSE_LINKS = {
    "logit": ("Λ", r"\Lambda"),
    "probit": ("Φ", r"\Phi"),
    "cloglog": ("cloglog⁻¹", r"\mathrm{cloglog}^{-1}"),
    "log": ("exp", r"\exp"),
}


@dataclass(frozen=True, repr=False)
class Equation:
    latex: str
    text: str

    def to_latex(self) -> str:
        """Display maths that needs the amsmath package."""
        return tex.portable(f"\\[\n{self.latex}\n\\]")

    def __repr__(self) -> str:
        return self.text

    def _repr_latex_(self) -> str:
        return f"$${self.latex}$$"


@dataclass(frozen=True)
class _Summand:
    sign: str
    size: str
    error: str
    name: str  # empty for the intercept


def _summands(model: Model, digits: int | None) -> list[_Summand]:
    found: list[_Summand] = []
    lines = list(zip(model.design.names, model.coef, model.se, folds(model), strict=True))
    for name, value, se, fold in (lines[at] for at in model.design.shown):
        if fold or math.isnan(value):
            continue
        places = numbers.readable_decimals([se]) if digits is None else digits
        plus = "+" if found else ""
        summand = _Summand(
            sign="-" if value < 0 else plus,
            size=numbers.fixed(abs(value), places),
            error=numbers.fixed(se, places),
            name="" if name == INTERCEPT else name,
        )
        found.append(summand)
    return found


def _unestimated(model: Model) -> Iterator[str]:
    """What is added with no coefficient shown: offsets, long factors and absorbed effects."""
    yield from (offset.text for offset in model.design.offsets)
    titles = folds(model)
    effects = [term.label for term in model.design.terms if titles[term.start]]
    effects += [effect.text for effect in model.spec.formula.absorbed_list]
    if effects:
        yield f"{listing(effects)} effects"


def _response(model: Model) -> str:
    response = model.spec.formula.response
    if model.response.success:
        return f"P({response.text} = {model.response.success})"
    if model.response.trials is not None and isinstance(response, Call):
        return f"P({response.arguments[0].value.text})"
    return response.text


def _text(model: Model, summands: list[_Summand]) -> str:
    """Two lines, with each standard error under its estimate."""
    inverse, _ = _INVERSE_LINKS.get(model.result.link.name, ("", ""))
    top = f"{_response(model)} = {inverse}(" if inverse else f"{_response(model)} = "
    bottom = ""
    for at, summand in enumerate(summands):
        top += f" {summand.sign} " if at else summand.sign
        bottom = bottom.ljust(len(top) - 1) + f"({summand.error})"
        top = f"{top}{summand.size} {summand.name}".rstrip().ljust(len(bottom))
    top = top.rstrip() + "".join(f" + {rest}" for rest in _unestimated(model))
    return f"{top})\n{bottom}" if inverse else f"{top}\n{bottom}"


def _typeset(name: str) -> str:
    power = re.fullmatch(r"I\(([\w.]+)\^(\d+)\)", name)
    return f"{maths_name(power[1])}^{{{power[2]}}}" if power else maths_name(name)


def _maths(model: Model, summands: list[_Summand]) -> list[str]:
    """The lines of the right-hand side."""
    terms = []
    for summand in summands:
        stacked = rf"\underset{{({maths_number(summand.error)})}}{{{maths_number(summand.size)}}}"
        variable = rf"\,{_typeset(summand.name)}" if summand.name else ""
        terms.append(f"{summand.sign} {stacked}{variable}")
    terms += [f"+ {maths_name(rest)}" for rest in _unestimated(model)]
    starts = range(0, len(terms), _TERMS_PER_LINE)
    lines = [" ".join(terms[start : start + _TERMS_PER_LINE]) for start in starts] or ["0"]
    _, inverse = _INVERSE_LINKS.get(model.result.link.name, ("", ""))
    if inverse:
        lines[0] = rf"{inverse}\bigl({lines[0]}"
        lines[-1] += r"\bigr)"
    return lines


def equation(fit: Fit, digits: int | None = None) -> Equation:
    """The fitted equation, with standard errors beneath the estimates.

    >>> fit = nbreg.lm("wage ~ educ", nbreg.dataset("wage1"))
    >>> print(str(nbreg.equation(fit)).splitlines()[0])
    wage = -0.90  + 0.541 educ
    """
    model = model_of(fit)
    summands = _summands(model, numbers.checked_digits(digits))
    errors = f"{model.spec.vcov.label} standard errors in parentheses"
    r2 = numbers.fixed(fit.r2, 3)
    r2_kind = maths_name(r2_label(model).removeprefix("R²"))
    facts = rf"n = {fit.nobs},\quad R^2{r2_kind} = {r2},\quad {maths_name(errors)}"
    body = r" \\ & ".join([*_maths(model, summands), facts])
    left = rf"\widehat{{{maths_name(_response(model))}}}"
    return Equation(
        latex=rf"\begin{{aligned}} {left} ={{}} & {body} \end{{aligned}}",
        text=f"{_text(model, summands)}\nn = {fit.nobs}, {r2_label(model)} = {r2}, {errors}",
    )
