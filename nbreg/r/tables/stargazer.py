"""stargazer: tables of models, of summary statistics, and of a frame's own entries."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError, listing, r_gives
from nbreg.model.fit import Fit
from nbreg.present.estimate_style import Style
from nbreg.r.stats.models import fits
from nbreg.r.tables import comparison
from nbreg.r.tables.kable import entries_table
from nbreg.r.tables.overrides import Overrides
from nbreg.report import numbers
from nbreg.report.table import Cell, Row, Table
from nbreg.runtime.context import Callback, Context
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
    *("column.sep.width", "dep.var.caption", "dep.var.labels.include", "df", "object.names"),
    *("notes.align", "notes.label", "notes.append", "flip", "table.layout", "digit.separator"),
    *("digits.extra", "multicolumn", "initial.zero"),
)
_LINES = "cstp"  # `report`'s letters for a coefficient, its standard error, t and p
_PARTS = "-=!ldmc#btoans"  # of a table, in `omit.table.layout`
_MODEL_NAMES = {
    "gaussian": "normal",
    "binomial": "logistic",
    'binomial(link = "probit")': "probit",
    "poisson": "Poisson",
    "ivreg": "instrumental variable",
    "plm": "panel linear",
    "dynlm": "dynamic linear",
}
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


def _arranged(block: list[Row], report: str, single_row: bool) -> list[Row]:
    """From a row for each of `_LINES`, those that `report` asks for, starred where it says."""
    rows = []
    for letter, star in re.findall(rf"([{_LINES}])(\*?)", report):
        pairs = zip(block[_LINES.index(letter)].cells, block[0].cells, strict=True)
        cells = [Cell(own.text, starred.stars if star else "") for own, starred in pairs]
        rows.append(Row("", cells, "beneath", block[0].fold))
    rows[0] = block[0]._replace(label=block[0].label if "v" in report else "", cells=rows[0].cells)
    return comparison.in_one_row(rows) if single_row else rows


def _model_name(fit: Fit) -> str:
    spec = fit.model.spec
    if spec.family is None:
        return _MODEL_NAMES.get(
            spec.package, "OLS" if fits.is_lm(fit) and not spec.errors else fit.model.result.name
        )
    other = f"glm: {spec.family.r_name}, link = {spec.family.link.name}"
    return _MODEL_NAMES.get(spec.family.in_r, other)


def _model_rows(models: list[Fit], is_wanted: bool | None) -> list[Row]:
    """By default, only where the models differ in kind."""
    names = [_model_name(fit) for fit in models]
    is_shown = len(set(names)) > 1 if is_wanted is None else is_wanted
    return [Row("Model", [Cell(name) for name in names], "statistic")] if is_shown else []


def _omitted_rows(models: list[Fit], omit: Words, labels: Words, answers: Words) -> list[Row]:
    """Whether each model has a coefficient that a pattern hides."""
    if labels is None:
        return []
    if len(labels) != len(omit or ()) or len(answers or "yn") != 2:
        raise NbregError(
            "`omit.labels` needs a label for each `omit`, and `omit.yes.no` two words."
        )
    yes, no = answers or ("Yes", "No")
    names = [
        [name.replace(comparison.INTERCEPT, "Constant") for name in fits.r_names(fit)]
        for fit in models
    ]
    rows = []
    for pattern, label in zip(omit or (), labels, strict=True):
        found = (any(comparison.matching([pattern], name) for name in own) for own in names)
        rows.append(Row(label, [Cell(yes if each else no) for each in found], "statistic"))
    return rows


def _require_letters(given: str, letters: str, argument: str) -> None:
    if unknown := [letter for letter in given if letter not in letters]:
        raise NbregError(f'`{argument}` has no "{unknown[0]}". Its letters are "{letters}".')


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


def _titles(models: int, labels: Words, spans: np.ndarray | None, numbered: bool) -> list[str]:
    repeats = [*([] if spans is None else spans.astype(int).tolist()), *[1] * models]
    words = [label for label, span in zip(labels or (), repeats, strict=False) for _ in range(span)]
    words += [""] * models
    return [f"{words[at]} ({at + 1})".strip() if numbered else words[at] for at in range(models)]


def _terms(keep: Words, omit: Words, order: Words, labels: Words) -> comparison.Terms:
    for name, patterns in {"keep": keep, "omit": omit, "order": order}.items():
        if any(pattern.isdigit() for pattern in patterns or ()):
            raise NbregError(f"nbreg's `{name}` takes names or patterns, not positions.")
    return comparison.Terms(
        keep=keep or (), omit=omit or (), first=order or (), labels=labels or ()
    )


def _remarks(table: Table, errors: RList | None) -> list[str]:
    """`compare`'s notes after its legend. The first names the fits' own standard errors."""
    own, *rest = table.notes[1:]
    if errors is None or all(each is None for each in errors.items):
        return [own, *rest]
    columns = [f"({at})" for at, each in enumerate(errors.items, start=1) if each is not None]
    others = "" if len(columns) >= len(table.header) - 1 else " Elsewhere they are the fit's own."
    return [f"Standard errors: from se in {listing(columns)}.{others}", *rest]


def _anchor(label: str) -> str:
    if not re.fullmatch(r"[\w:./+ -]*", label):
        raise NbregError('`label` takes letters, digits and `:._-`, as in "tab:wages".')
    return label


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
    keys = [key for key in keys if key not in dropped]
    if "ll" in keys and any(fits.is_glm(fit) and fit.model.is_linear for fit in models):
        r_gives("a log likelihood 1 less for a Gaussian `glm`. This is the one of `logLik`.")
    return keys


@function("stargazer", ignore=_COSMETIC, lacks=("perl", "summary.logical"), invisible=True)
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
    coef: RList | None = None,
    se: RList | None = None,
    t: RList | None = None,
    p: RList | None = None,
    t_auto: bool = True,
    p_auto: bool = True,
    apply_coef: Callback | None = None,
    apply_se: Callback | None = None,
    apply_t: Callback | None = None,
    apply_p: Callback | None = None,
    apply_ci: Callback | None = None,
    ci_custom: RList | None = None,
    ci: bool = False,
    ci_level: float = 0.95,
    report: str = "vc*s",
    star_cutoffs: np.ndarray | None = None,
    single_row: Cosmetic[bool] = False,
    intercept_bottom: Cosmetic[bool] = True,
    intercept_top: Cosmetic[bool] = False,
    add_lines: RList | None = None,
    omit_labels: list[str] | None = None,
    omit_yes_no: list[str] | None = None,
    model_names: Cosmetic[bool | None] = None,
    model_numbers: Cosmetic[bool] = True,
    omit_table_layout: Cosmetic[str] = "",
    label: Cosmetic[str] = "",
    notes: Cosmetic[list[str] | None] = None,
    summary: bool | None = None,
    summary_stat: list[str] | None = None,
    omit_summary_stat: list[str] | None = None,
    median: bool = False,
    iqr: bool = False,
    rownames: Cosmetic[bool] = True,
    **options: Looks,
) -> list[str]:
    """Gives the lines of the table's source, to be written to a file."""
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
        _require_letters(report, f"v{_LINES}*", "report")
        _require_letters(omit_table_layout, _PARTS, "omit.table.layout")
        if not set(report) & set(_LINES):
            raise NbregError('`report` needs a number to show, as in "vc*s".')
        overrides = Overrides(
            {"coef": coef, "se": se, "t": t, "p": p, "ci.custom": ci_custom},
            {"coef": apply_coef, "se": apply_se, "t": apply_t, "p": apply_p, "ci": apply_ci},
            t_auto,
            p_auto,
        )
        has_limits = (ci or ci_custom is not None) and "s" in report
        spread = "interval" if has_limits else "se"
        stars = _cutoffs(star_cutoffs) if "*" in report else []
        table = comparison.side_by_side(
            models,
            _titles(
                len(models),
                None if "c" in omit_table_layout else column_labels,
                column_separate,
                numbered=model_numbers and "#" not in omit_table_layout,
            ),
            replace(
                terms, constant="Constant", constant_last=intercept_bottom and not intercept_top
            ),
            partial(_arranged, report=report, single_row=single_row),
            digits=digits,
            stars=stars,
            beneath=[spread, "t", "p"],
            level=ci_level,
            lines=[overrides.lines(fit, at, ci_level, has_limits) for at, fit in enumerate(models)],
            statistics=[],
        )
        keys = _statistic_keys(context, models, keep_stat, omit_stat)
        parts = {
            "t": table.rows,
            "d": [_response_row(models, dep_var_labels)],
            "m": _model_rows(models, model_names),
            "o": _omitted_rows(models, omit, omit_labels, omit_yes_no),
            "a": _added_rows(add_lines, len(models)),
            "s": comparison.statistic_rows(models, keys, digits),
        }
        rows = [
            row for part, each in parts.items() if part not in omit_table_layout for row in each
        ]
        legend = Style([spread] if "s" in report else [], digits, stars, ci_level).legend([])
        if apply_coef and not apply_se and "s" in report and not has_limits:
            legend += " Standard errors are not transformed."
        found = [
            replace(table, rows=rows, notes=list(filter(None, [legend, *_remarks(table, se)])))
        ]
    found = [
        replace(
            table,
            title=title,
            anchor=_anchor(label),
            notes=[] if "n" in omit_table_layout else [*table.notes, *(notes or ())],
        )
        for table in found
    ]
    for file in out or ():
        comparison.save_tables(context, found, file, type_)
    for table in found:
        context.show(comparison.in_format(table, type_))
    source = {"latex": Table.to_latex, "html": Table.to_html, "text": repr}[type_]
    return [line for table in found for line in source(table).splitlines()]
