"""The rows that describe whole models, at the foot of a side-by-side table."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable, Iterator, Sequence

from nbreg.estimate.result import Feature
from nbreg.language.syntax import Node
from nbreg.model.fit import Fit
from nbreg.model.testing import first_stage_tests
from nbreg.present.labels import variable_label
from nbreg.present.left_out import in_words
from nbreg.report import numbers
from nbreg.report.table import Cell, Row

WEIGHTED = "†"
_LONGEST_OPTION = 60  # a subset may list thousands of rows


def _option(node: Node | None, otherwise: str) -> str:
    if node is None:
        return otherwise
    return textwrap.shorten(node.text, _LONGEST_OPTION, placeholder=" …")


def _rows(fit: Fit) -> str:
    typed, pointed = in_words(fit.model.sample)
    return "; ".join(filter(None, [_option(typed, ""), pointed])) or "all"


def _number(value: float, decimals: int) -> str:
    return "" if math.isnan(value) else numbers.fixed(value, decimals)


def _marked(text: str, fit: Fit) -> str:
    return text + WEIGHTED if text and fit.model.spec.weights is not None else text


def _r2(value: float, fit: Fit) -> str:
    text = _marked(_number(value, 3), fit)
    if not text:
        return ""
    if not fit.model.is_linear:
        return f"{text} (McFadden)"
    return text if fit.model.result.has_constant else f"{text} (uncentred)"


def _first_stage_f(fit: Fit) -> str:
    tests = first_stage_tests(fit.model).values()
    return ", ".join(numbers.fixed(test.statistic, 1) for test in tests)


def _if_supported(feature: Feature, read: Callable[[Fit], float]) -> Callable[[Fit], str]:
    return lambda fit: _number(read(fit), 1) if fit.model.supports(feature) else ""


def _readable_response(fit: Fit) -> str:
    return variable_label(fit.model.spec.formula.response)


def _sigma(fit: Fit) -> str:
    return _marked(numbers.significant(fit.sigma), fit) if fit.model.is_linear else ""


def _f(fit: Fit) -> str:
    return _number(fit.f_test.statistic, 2) if fit.f_test.symbol == "F" else ""


STATISTICS: dict[str, tuple[str, Callable[[Fit], str]]] = {
    "response": ("Response", lambda fit: fit.model.spec.formula.response.text),
    "estimator": ("Estimator", lambda fit: fit.model.result.name),
    "instruments": ("Instruments", lambda fit: _option(fit.model.spec.formula.instruments, "")),
    "subset": ("Rows", _rows),
    "weights": ("Weights", lambda fit: _option(fit.model.spec.weights, "none")),
    "vcov": ("Standard errors", lambda fit: fit.model.spec.vcov.label),
    "r2": ("R²", lambda fit: _r2(fit.model.result.r2, fit)),
    "adj_r2": ("Adjusted R²", lambda fit: _r2(fit.model.result.adj_r2, fit)),
    "within_r2": ("Within R²", lambda fit: _r2(fit.model.result.within_r2, fit)),
    "first_stage": ("First-stage F", _first_stage_f),
    "sigma": ("Residual SE", _sigma),
    "f": ("F", _f),
    "deviance": ("Deviance", _if_supported("deviance", lambda fit: fit.model.result.deviance)),
    "loglik": ("Log likelihood", _if_supported("likelihood", lambda fit: fit.loglik)),
    "aic": ("AIC", _if_supported("likelihood", lambda fit: fit.aic)),
    "bic": ("BIC", _if_supported("likelihood", lambda fit: fit.bic)),
    "df_resid": ("Residual df", lambda fit: f"{fit.df_resid:,}"),
    "nobs": ("N", lambda fit: f"{fit.nobs:,}"),
}


def usual_statistics(fits: Sequence[Fit]) -> list[str]:
    """Those that say something about at least one of these fits."""
    specs = [fit.model.spec for fit in fits]
    wanted = {
        "response": True,
        "estimator": any(spec.family or spec.errors for spec in specs),
        "instruments": any(spec.formula.instruments for spec in specs),
        "subset": any(spec.subset for spec in specs),
        "weights": any(spec.weights for spec in specs),
        "vcov": True,
        "r2": True,
        "adj_r2": any(not math.isnan(fit.model.result.adj_r2) for fit in fits),
        "within_r2": any(spec.formula.effects for spec in specs),
        "first_stage": any(spec.formula.instruments for spec in specs),
        "deviance": any(spec.family for spec in specs),
        "nobs": True,
    }
    return [name for name, is_wanted in wanted.items() if is_wanted]


def statistic_rows(fits: Sequence[Fit], names: Sequence[str], readable: bool) -> Iterator[Row]:
    for name in names:
        label, text_of = STATISTICS[name]
        if readable and name == "response":
            text_of = _readable_response
        yield Row(label, [Cell(text_of(fit)) for fit in fits], "statistic")
