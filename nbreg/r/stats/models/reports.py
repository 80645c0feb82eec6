"""The pieces from which packages lay out their summaries, and the calls that they record."""

from __future__ import annotations

import math
from collections.abc import Iterable

from nbreg.estimate.distributions import f_above
from nbreg.language.syntax import Argument, Call, Node
from nbreg.model.fit import Fit
from nbreg.present.summary import Summary, remark_lines, residual_lines
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.fits import PackageFit
from nbreg.report import r_style
from nbreg.runtime.context import Context
from nbreg.runtime.matching import EXTRA, IGNORED, r_spelling
from nbreg.runtime.parameters import signature_of


def _named_arguments(context: Context) -> dict[str, Argument]:
    """Those of the running call, by parameter."""
    row = context.session.library.default(context.name)
    assert row is not None
    typed = [each for each in context.node.arguments if each.value.text != EXTRA]
    formals = signature_of(row).formals
    return {
        slot: Argument(each.name if each.name == slot else r_spelling(slot), each.value)
        for each, slot in zip(typed, formals.match(context.name, typed), strict=True)
        if slot not in (EXTRA, IGNORED)
    }


def recorded_call(context: Context, formula: Node) -> Call:
    """The running call, with every argument named and the formula written out and first."""
    rest = (each for slot, each in _named_arguments(context).items() if slot != "formula")
    return Call(context.name, (Argument("formula", formula), *rest))


def matched_call(context: Context) -> str:
    """The running call, with every argument named."""
    return Call(context.name, tuple(_named_arguments(context).values())).text


def coefficient_lines(fit: Fit) -> list[str]:
    columns = fits.listed(fit)
    estimate, se, statistic, p = fits.tidy_lines(fit)[:4, columns]
    names = fits.names_at(fit, columns).tolist()
    symbol = fit.model.reference.symbol
    return ["Coefficients:", *r_style.coefficient_matrix(names, estimate, se, statistic, p, symbol)]


def p_text(p: float, digits: int = 4) -> str:
    return r_style.p_values([p], digits)[0]


def number(value: float, digits: int) -> str:
    return r_style.together([float(f"{value:.{digits}g}")], digits)[0]


def report(fit: Fit, *paragraphs: Iterable[str]) -> str:
    """With nbreg's notes on the fit at the end."""
    texts = ("\n".join(lines) for lines in (*paragraphs, remark_lines(fit.model)))
    return "\n\n".join(text for text in texts if text)


def least_squares_report(fit: PackageFit, f_statistic: float, residuals: str = "pearson") -> str:
    """As `lm` lays it out, with the package's own p-values, R² and F."""
    r2, adjusted = map(r_style.general, fit.r_squared())
    closing = [
        f"Residual standard error: {number(fit.sigma, 4)} on {fit.df_resid} degrees of freedom",
        f"Multiple R-squared:  {r2},\tAdjusted R-squared:  {adjusted} ",
    ]
    df = fit.f_test.df
    if isinstance(df, tuple) and math.isfinite(f_statistic):
        outcome = f"{r_style.general(f_statistic)} on {df[0]} and {df[1]} DF"
        closing.append(f"F-statistic: {outcome},  p-value: {p_text(f_above(f_statistic, *df))}")
    closing += [f"{name}: {number(value, 4)}" for name, value in fit.model.result.extras.items()]
    opening = ["Call:", fit.call.text]
    spread = residual_lines(fit.model, residuals)
    return report(fit, opening, spread, coefficient_lines(fit), closing)


def call_text(fit: Fit) -> str:
    """As `summary` shows it."""
    return repr(Summary(fit.model)).splitlines()[1]
