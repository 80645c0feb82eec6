"""stargazer: tables of models, of summary statistics, and of a frame's own entries."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError, listing
from nbreg.estimate.distributions import NORMAL
from nbreg.language.syntax import Name
from nbreg.model.fit import Fit
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.covariances import with_matrix
from nbreg.r.tables import comparison
from nbreg.r.tables.kable import entries_table
from nbreg.report import numbers
from nbreg.report.table import Cell, Row, Table
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_frame
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList, class_of
from nbreg.runtime.parameters import Cosmetic, Looks
from nbreg.runtime.values import Factor, Vector
from nbreg.runtime.vectors import as_words

Words = list[str] | None

_COSMETIC = (
    *("header", "no.space", "font.size", "align", "float", "float.env", "table.placement"),
    *("label", "column.sep.width", "dep.var.caption", "dep.var.labels.include", "df"),
    *("model.names", "model.numbers", "notes.align", "notes.label", "notes.append", "flip"),
    *("omit.table.layout", "table.layout", "digit.separator", "digits.extra", "multicolumn"),
    *("initial.zero", "omit.labels", "object.names"),
)
_LACKING = (
    *("coef", "t", "p", "t.auto", "p.auto", "ci.custom", "perl", "summary.logical"),
    *(f"apply.{part}" for part in ("coef", "se", "t", "p", "ci")),
)
_BENEATH = {"s": "se", "t": "t", "p": "p"}
_OF_COLUMN: dict[str, tuple[str, Callable[[np.ndarray], Any]]] = {
    "n": ("N", len),
    "mean": ("Mean", np.mean),
    "sd": ("St. Dev.", lambda values: np.std(values, ddof=1)),
    "min": ("Min", np.min),
    "p25": ("Pctl(25)", lambda values: np.quantile(values, 0.25)),
    "median": ("Median", np.median),
    "p75": ("Pctl(75)", lambda values: np.quantile(values, 0.75)),
    "max": ("Max", np.max),
}


def _known(context: Context, words: Words, choices: Collection[str], argument: str) -> list[str]:
    lowered = [word.lower() for word in words or ()]
    for word in lowered:
        if word not in choices and word != "all":
            known = listing((f'"{choice}"' for choice in choices), most=12)
            context.note(f'nbreg\'s `{argument}` has no "{word}". It has {known}.')
    return list(choices) if "all" in lowered else [word for word in lowered if word in choices]


def summary_table(frame: RFrame, keys: list[str], digits: int, terms: comparison.Terms) -> Table:
    numeric = [name for name, value in frame.items() if value.kind in ("number", "logical")]
    rows = []
    for name, label in terms.chosen(numeric).items():
        column = frame.column(name)
        assert isinstance(column, Vector)
        values = column.floats[~column.missing()]
        is_whole = not (values % 1).any()
        cells = []
        for key in keys:
            is_defined = len(values) >= {"n": 0, "sd": 2}.get(key, 1)
            value = float(_OF_COLUMN[key][1](values)) if is_defined else np.nan
            is_exact = key == "n" or (is_whole and key not in ("mean", "sd") and not value % 1)
            cells.append(Cell(f"{value:,.0f}" if is_exact else numbers.fixed(value, digits)))
        rows.append(Row(label, cells))
    return Table(["Statistic", *(_OF_COLUMN[key][0] for key in keys)], rows)


def _with_errors(fit: Fit, errors: object) -> Fit:
    """Standard errors go by their names if they have them, as in stargazer."""
    if errors is None:
        return fit
    given = as_atomic(errors)
    if isinstance(given, Factor) or (given.names is None and given.size != fit.model.result.rank):
        raise NbregError("Each entry of `se` needs one standard error for each coefficient.")
    variances = Vector(np.diag(given.floats.ravel() ** 2), names=given.names)
    try:
        given_errors = with_matrix(fit, variances, Name("se"))
    except NbregError:
        raise NbregError(
            f"An entry of `se` has other coefficients than its model, `{fit.formula}`. Give one"
            " entry for each model in turn, and NULL to keep a model's own."
        ) from None
    return fits.with_reference(given_errors, NORMAL)  # as in stargazer


def _normal_limits(fit: Fit, level: float) -> np.ndarray:
    """Even beside the stars of a t test."""
    return NORMAL.tidy(fit.model.coef, fit.model.se, level)[4:]


def _padded(given: RList | None, length: int) -> list[Any]:
    return [*(given.items if given else ()), *[None] * length][:length]


def _added_rows(lines: RList | None, models: int) -> list[Row]:
    rows = []
    for line in lines.items if lines else ():
        label, *texts = (word or "" for word in as_words(as_atomic(line)).tolist())
        rows.append(
            Row(label, [Cell(text) for text in [*texts, *[""] * models][:models]], "statistic")
        )
    return rows


def _response_row(models: list[Fit], labels: list[str] | None) -> Row:
    """Neighbours with one response share a label."""
    responses = [fit.model.spec.formula.response.text for fit in models]
    runs = np.cumsum([False, *(a != b for a, b in pairwise(responses))])
    given = labels or []
    texts = [
        given[run] if run < len(given) else own for run, own in zip(runs, responses, strict=True)
    ]
    return Row("Response", [Cell(text) for text in texts], "statistic")


def _titles(models: int, labels: list[str] | None, spans: np.ndarray | None) -> list[str]:
    repeats = [*([] if spans is None else spans.astype(int).tolist()), *[1] * models]
    words = [label for label, span in zip(labels or (), repeats, strict=False) for _ in range(span)]
    words += [""] * models
    return [f"{words[at]} ({at + 1})".strip() for at in range(models)]


def _terms(keep: Words, omit: Words, order: Words, labels: Words) -> comparison.Terms:
    for name, patterns in {"keep": keep, "omit": omit, "order": order}.items():
        if any(pattern.isdigit() for pattern in patterns or ()):
            raise NbregError(f"nbreg's `{name}` takes names or patterns, not positions.")
    return comparison.Terms(
        keep=keep or (), omit=omit or (), first=order or (), labels=labels or ()
    )


def _cutoffs(given: np.ndarray | None) -> list[float]:
    return [0.1, 0.05, 0.01] if given is None else [each for each in given.tolist() if each > 0]


def _summary_keys(
    context: Context, wanted: Words, unwanted: Words, median: bool, quartiles: bool
) -> list[str]:
    optional = {"median": median, "p25": quartiles, "p75": quartiles}
    usual = [key for key in _OF_COLUMN if optional.get(key, True)]
    dropped = _known(context, unwanted, _OF_COLUMN, "omit.summary.stat")
    return [
        k for k in _known(context, wanted, _OF_COLUMN, "summary.stat") or usual if k not in dropped
    ]


def _statistic_keys(
    context: Context, models: list[Fit], wanted: Words, unwanted: Words
) -> list[str]:
    chosen = _known(context, wanted, comparison.STATISTICS, "keep.stat")
    dropped = _known(context, unwanted, [*comparison.STATISTICS, "chi2", "wald", "lr"], "omit.stat")
    keys = [key for key in comparison.STATISTICS if key in chosen] or comparison.usual_statistics(
        models
    )
    return [key for key in keys if key not in dropped]


@function("stargazer", ignore=_COSMETIC, lacks=_LACKING, invisible=True)
def stargazer(
    context: Context,
    *objects: object,
    type_: Cosmetic[Literal["latex", "text", "html"]] = "latex",
    title: Cosmetic[str] = "",
    style: Cosmetic[
        Literal["default", "aer", "ajps", "apsr", "jpam", "qje"]
    ] = "default",  # the same stars
    out: list[str] | None = None,
    digits: Cosmetic[int] = 3,
    keep: list[str] | None = None,
    omit: list[str] | None = None,
    order: list[str] | None = None,
    covariate_labels: list[str] | None = None,
    column_labels: Cosmetic[list[str] | None] = None,
    column_separate: Cosmetic[np.ndarray | None] = None,
    dep_var_labels: Cosmetic[list[str] | None] = None,
    keep_stat: list[str] | None = None,
    omit_stat: list[str] | None = None,
    se: RList | None = None,
    ci: bool = False,
    ci_level: float = 0.95,
    report: str = "vc*s",
    star_cutoffs: np.ndarray | None = None,
    single_row: Cosmetic[bool] = False,
    intercept_bottom: Cosmetic[bool] = True,
    intercept_top: Cosmetic[bool] = False,
    add_lines: RList | None = None,
    notes: Cosmetic[list[str] | None] = None,
    summary: bool | None = None,
    summary_stat: list[str] | None = None,
    omit_summary_stat: list[str] | None = None,
    median: bool = False,
    iqr: bool = False,
    rownames: Cosmetic[bool] = True,
    **options: Looks,
) -> None:
    comparison.pass_over(context, options)
    terms = _terms(keep, omit, order, covariate_labels)
    first = objects[0] if objects else None
    if isinstance(first, RFrame) and summary is not False and "anova" not in class_of(first):
        keys = _summary_keys(context, summary_stat, omit_summary_stat, median=median, quartiles=iqr)
        found = [summary_table(as_frame(each), keys, digits, terms) for each in objects]
    elif isinstance(first, RFrame | Vector | Factor) and "coeftest" not in class_of(first):
        found = [entries_table(each, digits, row_names=rownames) for each in objects]
    else:
        titled = comparison.titled_fits([(None, each) for each in objects], "stargazer")
        models = [fit for _, fit in titled]
        table = comparison.side_by_side(
            list(map(_with_errors, models, _padded(se, len(models)))),
            _titles(len(models), column_labels, column_separate),
            replace(
                terms, constant="Constant", constant_last=intercept_bottom and not intercept_top
            ),
            single_row,
            digits=digits,
            stars=_cutoffs(star_cutoffs) if "*" in report else False,
            beneath="interval" if ci else next(filter(None, map(_BENEATH.get, report)), None),
            level=ci_level,
            limits=_normal_limits,
            statistics=[],
        )
        rows = [*table.rows, _response_row(models, dep_var_labels)]
        rows += _added_rows(add_lines, len(models))
        rows += comparison.statistic_rows(
            models, _statistic_keys(context, models, keep_stat, omit_stat), digits
        )
        found = [replace(table, rows=rows)]
    found = [replace(table, title=title, notes=[*table.notes, *(notes or ())]) for table in found]
    for file in out or ():
        comparison.save_tables(context, found, file, type_)
    for table in found:
        context.show(comparison.in_format(table, type_))
