"""The table that a fit shows in a notebook."""

from __future__ import annotations

import math

from nbreg.errors import count, listing
from nbreg.model import statistics
from nbreg.model.fitting import Model
from nbreg.model.notes import notes
from nbreg.model.testing import first_stage_tests, overall_f
from nbreg.report import numbers
from nbreg.report.table import Cell, Row, Table

_LONG_TERM = 8


def folds(model: Model) -> list[str]:
    """For each coefficient, the title under which it is folded away, if its factor is long."""
    titles = [""] * model.design.width
    for term in model.design.terms:
        if term.has_factor and term.width > _LONG_TERM:
            titles[term.span] = [f"{term.label}: {count(term.width, 'coefficient')}"] * term.width
    return titles


def errors_label(model: Model) -> str:
    sizes = model.covariance.clusters
    return model.spec.vcov.label + (
        f" ({listing(f'{size:,}' for size in sizes)} clusters)" if sizes else ""
    )


def r2_label(model: Model) -> str:
    kinds = ["weighted"] * (model.sample.weights is not None) + ["uncentred"] * (
        not model.regression.has_constant
    )
    return f"R² ({', '.join(kinds)})" if kinds else "R²"


def facts(model: Model) -> list[tuple[str, str]]:
    regression, test = model.regression, overall_f(model)
    found = [
        ("N", f"{regression.nobs:,}"),
        (r2_label(model), numbers.fixed(regression.r2, 4)),
        ("Adjusted R²", numbers.fixed(statistics.adjusted_r2(model), 4)),
    ]
    if regression.absorber:
        found.append(("Within R²", numbers.fixed(statistics.within_r2(model), 4)))
    found.append(
        (
            "Residual SE",
            f"{numbers.significant(regression.variance**0.5)} on {regression.df_resid:,} df",
        )
    )
    if not math.isnan(test.statistic):
        found.append(
            (
                test.distribution,
                f"{numbers.significant(test.statistic)}, {numbers.p_equals(test.p)}",
            )
        )
    stages = first_stage_tests(model).items()
    return found + [
        (f"First-stage F ({name})", numbers.significant(stage.statistic)) for name, stage in stages
    ]


def footnotes(model: Model) -> list[str]:
    found = [f"Standard errors: {errors_label(model)}. {numbers.star_legend()}."]
    if absorber := model.regression.absorber:
        effects = zip(model.spec.formula.effect_list, absorber.sizes, strict=True)
        found.append(
            f"Fixed effects: {listing(f'{node.text} ({size:,})' for node, size in effects)}."
        )
    test = overall_f(model)
    if (
        model.covariance.clusters
        and math.isnan(test.statistic)
        and model.regression.rank > model.design.intercept
    ):
        found.append(f"No overall F. {test.note}")
    return found + notes(model)


def coefficient_rows(model: Model, level: float, brief: bool) -> list[Row]:
    """Estimate, standard error, t, p and the interval's ends. `brief` gives each row just the digits it needs."""
    lines = statistics.inference(model.coef, model.se, model.covariance.df, level).T.tolist()
    decimals = numbers.row_decimals(
        model.coef.tolist(), model.se.tolist(), 3 if brief else 4, aligned=not brief
    )
    rows = []
    for name, line, places, fold in zip(
        model.design.names, lines, decimals, folds(model), strict=True
    ):
        estimate, se, t, p, lower, upper = line
        rest = [numbers.fixed(se, places), numbers.fixed(t, 3), numbers.p_value(p)]
        rest += [numbers.fixed(lower, places), numbers.fixed(upper, places)]
        rows.append(
            Row(
                name,
                [Cell(numbers.fixed(estimate, places), numbers.stars(p)), *map(Cell, rest)],
                fold=fold,
            )
        )
    return rows


def fit_table(model: Model, level: float = 0.95, brief: bool = False) -> Table:
    spec, frame = model.spec, model.sample.frame
    details = [model.estimator, *([f"data = {frame.name}"] if frame.name else [])]
    details += [option.text for option in spec.options() if option.name != "vcov"]
    header = [
        "",
        "Estimate",
        "Std. error",
        "t",
        "p",
        f"{50 - 50 * level:g}%",
        f"{50 + 50 * level:g}%",
    ]
    rows = coefficient_rows(model, level, brief)
    return Table(
        header, rows, spec.formula.text, ", ".join(details), facts(model), footnotes(model)
    )
