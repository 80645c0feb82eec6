"""The fitted equation as textbooks print it."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

from nbreg.design.coding import INTERCEPT
from nbreg.errors import listing
from nbreg.model.display import folds, r2_label
from nbreg.model.fit import Fit, model_of
from nbreg.present.comparison import checked_digits, readable_decimals
from nbreg.report import numbers
from nbreg.report.as_latex import maths_name, maths_number

_TERMS_PER_LINE = 4


@dataclass(frozen=True, repr=False)
class Equation:
    latex: str
    text: str

    def to_latex(self) -> str:
        """Display maths that needs the amsmath package."""
        return f"\\[\n{self.latex}\n\\]"

    def __repr__(self) -> str:
        return self.text

    def _repr_latex_(self) -> str:
        return f"$${self.latex}$$"


def _typeset(name: str) -> str:
    power = re.fullmatch(r"I\(([\w.]+)\^(\d+)\)", name)
    return f"{maths_name(power[1])}^{{{power[2]}}}" if power else maths_name(name)


def equation(fit: Fit, digits: int | None = None) -> Equation:
    """The fitted equation, with standard errors beneath the estimates.

    >>> print(str(nbreg.equation(nbreg.lm("wage ~ educ", nbreg.dataset("wage1")))).splitlines()[0])
    wage = -0.90  + 0.541 educ
    """
    model, digits = model_of(fit), checked_digits(digits)
    response, titles = model.spec.formula.response.text, folds(model)
    maths: list[str] = []
    top, bottom = f"{response} =", " " * (len(response) + 2)
    for name, value, se, fold in zip(model.design.names, model.coef, model.se, titles, strict=True):
        if fold or math.isnan(value):
            continue
        places = readable_decimals([se]) if digits is None else digits
        sign = "-" if value < 0 else "+" if maths else ""
        size, error = numbers.fixed(abs(value), places), numbers.fixed(se, places)
        variable = "" if name == INTERCEPT else name
        lead = f" {sign}{' ' * bool(maths)}"
        bottom = bottom.ljust(len(top) + len(lead) - 1) + f"({error})"
        top = f"{top}{lead}{size} {variable}".rstrip().ljust(len(bottom))
        maths.append(
            rf"{sign} \underset{{({maths_number(error)})}}{{{maths_number(size)}}}"
            + (rf"\,{_typeset(name)}" if variable else "")
        )
    effects = [t.label for t in model.design.terms if titles[t.start]] + [
        e.text for e in model.spec.formula.effect_list
    ]
    for rest in [
        *(offset.text for offset in model.design.offsets),
        *([f"{listing(effects)} effects"] if effects else []),
    ]:
        maths.append(f"+ {maths_name(rest)}")
        top += f" + {rest}"
    lines = [
        " ".join(maths[start : start + _TERMS_PER_LINE])
        for start in range(0, len(maths), _TERMS_PER_LINE)
    ]
    errors = f"{model.spec.vcov.label} standard errors in parentheses"
    r2, kind = numbers.fixed(fit.r2, 3), r2_label(model).removeprefix("R²")
    facts = rf"n = {fit.nobs},\quad R^2{maths_name(kind)} = {r2},\quad {maths_name(errors)}"
    body = r" \\ & ".join([*(lines or ["0"]), facts])
    latex = rf"\begin{{aligned}} \widehat{{{maths_name(response)}}} ={{}} & {body} \end{{aligned}}"
    return Equation(latex, f"{top}\n{bottom}\nn = {fit.nobs}, {r2_label(model)} = {r2}, {errors}")
