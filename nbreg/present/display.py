"""The table that a fit shows in a notebook."""

from __future__ import annotations

import math
from dataclasses import replace

from nbreg.errors import count, listing
from nbreg.estimate.irls import Generalised
from nbreg.model.fitting import Model
from nbreg.model.testing import cragg_donald, first_stage_tests, overall_test
from nbreg.present.labels import term_label
from nbreg.present.left_out import in_words
from nbreg.present.notes import notes
from nbreg.report import numbers
from nbreg.report.table import Cell, Row, Table

_LONG_TERM = 8
_LARGEST_EXPONENT = 700

Facts = list[tuple[str, str]]


def folds(model: Model) -> list[str]:
    """For each coefficient, the title under which it is folded away, if its factor is long."""
    titles = [""] * model.design.width
    for term in model.design.terms:
        if term.has_factor and term.width > _LONG_TERM:
            title = f"{term_label(term)}: {count(term.width, 'coefficient')}"
            titles[term.span] = [title] * term.width
    return titles


def estimator_label(model: Model) -> str:
    """It names absorbed effects, since ivreg would read `y ~ x | z` as an instrument."""
    effects = [effect.text for effect in model.spec.formula.absorbed_list]
    if not effects:
        return model.result.name
    return f"{model.result.name} with fixed effects for {listing(effects)}"


def effects_label(model: Model) -> str:
    """Each absorbed effect with its number of levels."""
    formula = model.spec.formula
    slopes = [int(trend.codes.max()) + 1 for trend in model.result.problem.trends]
    effects = zip(formula.absorbed_list, model.result.effect_sizes + slopes, strict=True)
    return listing(f"{effect.text} ({size:,})" for effect, size in effects)


def errors_label(model: Model) -> str:
    label, sizes = model.spec.vcov.label, model.covariance.clusters
    return f"{label} ({listing(f'{size:,}' for size in sizes)} clusters)" if sizes else label


def r2_label(model: Model) -> str:
    if model.spec.family and not model.is_linear:
        return "R² (McFadden)"
    kinds = []
    if model.sample.weights is not None:
        kinds.append("weighted")
    if not model.result.has_constant:
        kinds.append("uncentred")
    return f"R² ({', '.join(kinds)})" if kinds else "R²"


def _least_squares_facts(model: Model) -> Facts:
    result = model.result
    facts = [("Adjusted R²", numbers.fixed(result.adj_r2, 4))]
    if result.effect_sizes:
        facts.append(("Within R²", numbers.fixed(result.within_r2, 4)))
    sigma = numbers.significant(math.sqrt(result.dispersion))
    return [*facts, ("Residual SE", f"{sigma} on {result.df_resid:,} df")]


def _deviance_facts(result: Generalised) -> Facts:
    facts = [("Deviance", f"{numbers.significant(result.deviance, 5)} on {result.df_resid:,} df")]
    if result.estimates_dispersion:
        facts.append(("Dispersion", numbers.significant(result.dispersion)))
    if math.isfinite(result.loglik):
        facts.append(("Log likelihood", numbers.fixed(result.loglik, 2)))
        facts.append(("AIC", numbers.fixed(result.information_criterion(2), 2)))
    return facts


def instrument_facts(model: Model) -> Facts:
    stages = first_stage_tests(model)
    statistics = {f"First-stage F ({name})": test.statistic for name, test in stages.items()}
    if len(stages) > 1:
        statistics["Cragg-Donald F"] = cragg_donald(model)
    return [(label, numbers.significant(value)) for label, value in statistics.items()]


def facts(model: Model) -> Facts:
    result = model.result
    found = [("N", f"{result.nobs:,}"), (r2_label(model), numbers.fixed(result.r2, 4))]
    if isinstance(result, Generalised):
        found += _deviance_facts(result)
    else:
        found += _least_squares_facts(model)
    found += [(label, numbers.significant(value)) for label, value in result.extras.items()]
    test = overall_test(model)
    if not math.isnan(test.statistic):
        outcome = f"{numbers.significant(test.statistic)}, {numbers.p_equals(test.p)}"
        found.append((test.distribution, outcome))
    return found + instrument_facts(model)


def footnotes(model: Model) -> list[str]:
    found = [f"Standard errors: {errors_label(model)}. {numbers.star_legend()}."]
    if model.result.effect_sizes:
        found.append(f"Fixed effects: {effects_label(model)}.")
    if model.covariance.clusters and model.result.rank > int(model.design.intercept):
        test = overall_test(model)
        if math.isnan(test.statistic):
            found.append(f"No overall {test.symbol}. {test.note}")
    return found + notes(model)


def coefficient_rows(model: Model, level: float, brief: bool) -> list[Row]:
    """Estimate, standard error, t, p and limits. `brief` gives a row just the digits it needs."""
    decimals = numbers.row_decimals(
        model.coef.tolist(), model.se.tolist(), digits=3 if brief else 4, aligned=not brief
    )
    lines = model.tidy(level).T.tolist()
    rows = []
    for name, line, places, fold in zip(
        model.design.names, lines, decimals, folds(model), strict=True
    ):
        estimate, se, t, p, lower, upper = line
        cells = [
            Cell(numbers.fixed(estimate, places), numbers.stars(p)),
            Cell(numbers.fixed(se, places)),
            Cell(numbers.fixed(t, 3)),
            Cell(numbers.p_value(p)),
            Cell(numbers.fixed(lower, places)),
            Cell(numbers.fixed(upper, places)),
        ]
        rows.append(Row(name, cells, fold=fold))
    return rows


def _with_ratio(row: Row, coefficient: float) -> Row:
    ratio = math.inf if coefficient > _LARGEST_EXPONENT else math.exp(coefficient)
    return row._replace(cells=[*row.cells, Cell(numbers.significant(ratio))])


def fit_table(model: Model, level: float = 0.95, brief: bool = False) -> Table:
    spec, frame = model.spec, model.sample.frame
    details = [estimator_label(model)]
    if frame.name:
        details.append(
            f"data = {frame.name} (bundled)" if frame.source.bundled else f"data = {frame.name}"
        )
    typed, pointed = in_words(model.sample)
    options = replace(spec, subset=typed).options()
    details += [option.text for option in options if option.name not in ("vcov", "family")]
    details += [pointed] if pointed else []
    limits = [f"{50 - 50 * level:g}%", f"{50 + 50 * level:g}%"]
    header = ["", "Estimate", "Std. error", model.reference.symbol, "p", *limits]
    rows = coefficient_rows(model, level, brief)
    if spec.family and spec.family.ratio and not brief:
        header.append(spec.family.ratio.capitalize())
        rows = [_with_ratio(row, value) for row, value in zip(rows, model.coef, strict=True)]
    return Table(
        header=header,
        rows=[rows[at] for at in model.design.shown],
        title=spec.formula.text,
        subtitle=", ".join(details),
        facts=facts(model),
        notes=footnotes(model),
    )
