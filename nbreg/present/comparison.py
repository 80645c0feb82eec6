"""Fits side by side, as journals print them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from numbers import Number
from typing import Any

from nbreg.design.coding import INTERCEPT, Design
from nbreg.errors import NbregError, as_typed, did_you_mean, in_language, listing, takes_words
from nbreg.inference.nesting import row_difference
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import Model
from nbreg.present.display import folds
from nbreg.present.estimate_style import BENEATH, Estimate, Style, checked_beneath, checked_stars
from nbreg.present.labels import coefficient_labels
from nbreg.present.model_statistics import STATISTICS, WEIGHTED, statistic_rows, usual_statistics
from nbreg.present.own_rows import one_for_each, own_rows
from nbreg.report.numbers import checked_digits
from nbreg.report.table import Cell, Row, Table


def _words(given: object, option: str) -> list[str]:
    if given is None:
        return []
    words = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(word, str) for word in words):
        raise NbregError(
            f"`{option}` must be a list of {'sentences' if option == 'notes' else 'names'}."
        )
    return [str(word) for word in words]


def _require_known(words: Iterable[str], known: Iterable[str], option: str) -> None:
    known = list(dict.fromkeys(known))
    for word in words:
        if word not in known:
            choices = listing((f"`{each}`" for each in known), most=20)
            advice = did_you_mean(str(word), known) or f" Choose from {choices}."
            raise NbregError(f"`{option}` names `{word}`, which the table doesn't have.{advice}")


def _factors(design: Design) -> list[frozenset[str]]:
    """What each column is the product of, so that `x:z` and `z:x` are known to be one."""
    found = [frozenset([INTERCEPT])] if design.intercept else []
    for term in design.terms:
        names = [part.names for part in term.parts]
        found += map(frozenset, product(*reversed(names)))
    return found


class _Coefficients:
    """The models' coefficients lined up in rows. A row has the name that its first model gives."""

    def __init__(self, models: Sequence[Model], level: float, ratios: Sequence[bool]) -> None:
        self.models = models
        self.row_of: dict[str, str] = {}  # for each spelling of a coefficient
        self.estimates: list[dict[str, Estimate]] = []
        self.listed: set[str] = set()  # all but those that only serve to make an average
        first_names: dict[frozenset[str], str] = {}
        for model, is_ratio in zip(models, ratios, strict=True):
            names = model.design.names
            if len(set(names)) < len(names):
                twice = next(name for name in names if names.count(name) > 1)
                raise NbregError(
                    f"Two coefficients are called `{twice}`, so rows can't be matched."
                    " Rename a column."
                )
            for name, factors in zip(names, _factors(model.design), strict=True):
                self.row_of.setdefault(name, first_names.setdefault(factors, name))
            self.listed.update(self.row_of[names[at]] for at in model.design.shown.tolist())
            lines = (Estimate(*line) for line in model.tidy(level).T.tolist())
            shown = (line.exponentiated() if is_ratio else line for line in lines)
            self.estimates.append(
                dict(zip(map(self.row_of.__getitem__, names), shown, strict=True))
            )

    def by_row(self, per_model: Iterable[Sequence[str]]) -> dict[str, str]:
        found: dict[str, str] = {}
        for model, texts in zip(self.models, per_model, strict=True):
            for name, text in zip(model.design.names, texts, strict=True):
                found.setdefault(self.row_of[name], text)
        return found

    @cached_property
    def terms(self) -> dict[str, list[str]]:
        """The rows of each term, also under a lone variable's name: `year` for `factor(year)`."""
        found: dict[str, list[str]] = {}
        for design in (model.design for model in self.models):
            for term in design.terms:
                is_lone = term.width > 1 and len(term.parts) == 1
                for label in {term.label, *(term.parts[0].variable.names if is_lone else ())}:
                    rows = (self.row_of[name] for name in design.names[term.span])
                    found.setdefault(label, []).extend(rows)
        return found

    def rows_named(self, word: str) -> list[str]:
        return [self.row_of[word]] if word in self.row_of else self.terms.get(word, [])

    def rows_matching(self, pattern: str, option: str) -> list[str]:
        """A name such as `I(x^2)` means itself too, whatever it would mean as a pattern."""
        rows = self.rows_named(pattern)
        try:
            rows = [*rows, *(row for name, row in self.row_of.items() if re.search(pattern, name))]
        except re.error as error:
            if not rows:
                raise NbregError(
                    f"`{pattern}` in `{option}` is no term and no regular expression: {error}."
                ) from None
        if not rows:
            _require_known([pattern], [*self.row_of, *self.terms], option)
        return rows

    def terms_matching(self, word: str) -> list[set[str]]:
        """The rows of the term of this name, or else of each term that it matches."""
        if named := self.rows_named(word):
            return [set(named)]
        rows = set(self.rows_matching(word, "collapse"))
        return list(filter(None, map(rows.intersection, self.terms.values()))) or [rows]

    def presence(self, terms: Sequence[set[str]]) -> list[str]:
        """Whether each model has these terms. A factor needn't have every level."""
        found = ([not term.isdisjoint(own) for term in terms] for own in self.estimates)
        return ["Yes" if all(each) else "Some" if any(each) else "No" for each in found]


@dataclass(frozen=True)
class _Layout:
    labels: Mapping[str, str]
    order: Sequence[str]
    keep: Sequence[str]
    drop: Sequence[str]
    readable: bool

    def label(self, name: str) -> str:
        return str(self.labels.get(name, name))


def _collapsed(coefficients: _Coefficients, collapse: object) -> dict[str, list[set[str]]]:
    """The terms that each Yes/No row stands for."""
    if not isinstance(collapse, Mapping):
        terms = _words(collapse, "collapse")
        _require_known(terms, coefficients.terms, "collapse")
        return {term: [set(coefficients.terms[term])] for term in terms}
    groups = {str(label): _words(words, "collapse") for label, words in collapse.items()}
    if "" in groups or not all(groups.values()):
        raise NbregError("Each entry of `collapse` needs a name, which labels its row, and terms.")
    return {
        label: [term for word in words for term in coefficients.terms_matching(word)]
        for label, words in groups.items()
    }


def _coefficient_rows(
    coefficients: _Coefficients, style: Style, layout: _Layout, hidden: set[str]
) -> Iterator[Row]:
    models = coefficients.models
    folded = coefficients.by_row(map(folds, models))
    labels = {}
    if layout.readable:
        labels = coefficients.by_row(coefficient_labels(model.design) for model in models)
    for name, label in layout.labels.items():
        labels[coefficients.row_of.get(name, name)] = str(label)
    kept = {row for each in layout.keep for row in coefficients.rows_matching(each, "keep")}
    dropped = {row for each in layout.drop for row in coefficients.rows_matching(each, "drop")}
    shown = coefficients.listed.intersection(kept or folded) - dropped - hidden
    first = [name for word in layout.order for name in coefficients.rows_named(word)]
    for name in dict.fromkeys([*first, *folded]):
        if name in shown:
            label = labels.get(name, name)
            fold = "" if kept else folded[name]  # what was asked for stays in view
            heading = Row(label, (), fold=fold, hint="" if label == name else name)
            yield from style.rows(heading, [each.get(name) for each in coefficients.estimates])


def _said(label: str, words: Iterable[str]) -> Row:
    return Row(label, [Cell(word) for word in words], "statistic")


def _absorbed(model: Model, layout: _Layout) -> dict[str, str]:
    """The label of each effect and trend, by its text."""
    formula, label = model.spec.formula, layout.label
    labels = [f"{label(effect.text)} fixed effects" for effect in formula.effect_list]
    labels += [f"Trends in {slope.text} by {label(group.text)}" for group, slope in formula.trends]
    return dict(zip((each.text for each in formula.absorbed_list), labels, strict=True))


def _term_rows(
    coefficients: _Coefficients, style: Style, layout: _Layout, collapse: object
) -> Iterator[Row]:
    absorbed = [_absorbed(model, layout) for model in coefficients.models]
    effects = {text: label for each in absorbed for text, label in each.items()}
    names = [*coefficients.row_of, *coefficients.terms]
    collapsed = _collapsed(coefficients, collapse)
    _require_known(layout.order, names, "order")
    _require_known(layout.labels, [*names, *effects], "labels")
    hidden = {row for terms in collapsed.values() for term in terms for row in term}
    yield from _coefficient_rows(coefficients, style, layout, hidden)
    for label, terms in collapsed.items():
        yield _said(layout.label(label), coefficients.presence(terms))
    for text, label in effects.items():
        yield _said(label, ("Yes" if text in each else "No" for each in absorbed))


def _ratios(exponentiate: object, fits: int) -> list[bool]:
    answers = one_for_each(exponentiate, fits, "`exponentiate`")
    if not all(answer in (True, False) for answer in answers):
        raise NbregError(
            f"`exponentiate` is {as_typed(True)}, {as_typed(False)}, or one of those for each fit."
        )
    return [bool(answer) for answer in answers]


def _scale(model: Model, is_ratio: bool) -> str:
    family = model.spec.family
    return ((family and family.ratio) or "exp(coefficient)") if is_ratio else "coefficient"


def _ratio_note(style: Style) -> str:
    errors = " Its standard error is by the delta method." if "se" in style.beneath else ""
    return f"A ratio is exp(coefficient), and is tested against 1.{errors}"


def _notes(models: Sequence[Model], rows: list[Row], shown: Sequence[str]) -> Iterator[str]:
    if "vcov" not in shown:
        labels = dict.fromkeys(model.spec.vcov.label for model in models)
        yield f"Standard errors: {listing(labels)}."
    if any(cell.text.partition(" ")[0].endswith(WEIGHTED) for row in rows for cell in row.cells):
        yield f"{WEIGHTED} Weighted, so not comparable with fits that are weighted otherwise."
    if len({model.result.link for model in models}) > 1:
        yield "The models' coefficients are on different scales. `margins` puts them on one."
    differences = [row_difference(models[0], model) for model in models[1:]]
    if len(models) == 2 and differences[0]:
        yield f"The models use different rows ({differences[0]})."
    elif any(differences):
        yield "The models don't all use the same rows."


def named_fits(fits: Sequence[object], named: Mapping[str, object]) -> list[tuple[str, Fit]]:
    """Fits without a name are numbered."""
    only = fits[0] if len(fits) == 1 else None
    if isinstance(only, list | tuple):
        fits = only
    elif isinstance(only, Mapping):
        fits, named = (), {str(title): fit for title, fit in only.items()} | dict(named)
    titled = [*((f"({at})", fit) for at, fit in enumerate(fits, start=1)), *named.items()]
    return [(title, Fit(model_of(fit))) for title, fit in titled or [("", None)]]


def _with_vcov(fit: Fit, vcov: object) -> Fit:
    spec, _ = fit.model.spec.with_options(fit.model.sample.frame, {"vcov": vcov})
    return Fit(fit.model.with_vcov(spec.vcov))


def _refuse_misplaced(options: Mapping[str, object], named: Mapping[str, object]) -> None:
    """Any other keyword names a fit, so a mistyped option would be taken for one."""
    for option, given in options.items():
        if isinstance(given, Fit):
            raise NbregError(f"`{option}` is an option of `compare`. Give that fit another name.")
    for name, given in named.items():
        if isinstance(given, Number | Collection | None):
            known = listing((f"`{option}`" for option in options), most=20)
            advice = did_you_mean(name, options) or f" It takes fits, and {known}."
            raise NbregError(f"`compare` has no option `{name}`.{advice}")


@takes_words(beneath=BENEATH)
def compare(
    *fits: Fit,
    beneath: str | Sequence[str] | None = "se",
    digits: int | None = None,
    stars: Sequence[float] | bool = True,
    statistics: Sequence[str] | None = None,
    labels: Mapping[str, str] | None = None,
    readable: bool = False,
    order: Sequence[str] = (),
    keep: Sequence[str] = (),
    drop: Sequence[str] = (),
    collapse: Sequence[str] | Mapping[str, Sequence[str]] = (),
    rows: Mapping[str, Any] | None = None,
    notes: Sequence[str] = (),
    exponentiate: bool | Sequence[bool] = False,
    level: float = 0.95,
    vcov: str | None = None,
    title: str = "",
    **named: Fit,
) -> Table:
    """A table of fits side by side, with `save(path)`, `to_html()`, `to_latex()` and more.

    `beneath` is "se", "t", "p", "interval", a list of those, or None. `stars` takes thresholds or
    False. `order` brings terms to the top, `keep` and `drop` choose them by name or regular
    expression, `labels` renames them, and `readable` puts R's names into words. `collapse` turns
    a factor into one Yes/No row, or several terms: `{"Controls": ["exper", "tenure"]}`. `rows`
    maps labels to a value for each fit, and `notes` go below. `exponentiate` shows odds ratios
    and their like. `vcov` gives every fit those standard errors.

    >>> ols = nbreg.lm("y ~ x", nbreg.dataset("fan_noise"))
    >>> wls = ols.update(weights='fgls("abs")')
    >>> nbreg.compare(OLS=ols, WLS=wls).to_frame().loc["x"].tolist()
    ['1.30***', '1.20***']
    """
    given = locals()
    _refuse_misplaced({option: given[option] for option in compare.__kwdefaults__ or ()}, named)
    if not isinstance(labels, Mapping | None):
        example = in_language('{"educ": "Education"}', '`c(educ = "Education")`')
        raise NbregError(f"`labels` maps names to new ones, as in {example}.")
    style = Style(
        beneath=checked_beneath(beneath),
        digits=checked_digits(digits),
        stars=checked_stars(stars),
        level=level,
    )
    chosen = _words(order, "order"), _words(keep, "keep"), _words(drop, "drop")
    layout = _Layout(labels or {}, *chosen, readable)

    titled = named_fits(fits, named)
    columns = [fit if vcov is None else _with_vcov(fit, vcov) for _, fit in titled]
    models = [fit.model for fit in columns]
    shown = usual_statistics(columns) if statistics is None else _words(statistics, "statistics")
    _require_known(shown, STATISTICS, "statistics")

    ratios = _ratios(exponentiate, len(models))
    lines = list(_term_rows(_Coefficients(models, level, ratios), style, layout, collapse))
    lines += own_rows(rows, len(models), style.digits)
    remarks = [style.legend(model.reference.symbol for model in models)]
    if any(ratios):
        lines.append(_said("Estimate", map(_scale, models, ratios)))
        remarks.append(_ratio_note(style))
    lines += statistic_rows(columns, shown, readable)
    remarks += [*_notes(models, lines, shown), *_words(notes, "notes")]
    return Table(
        header=["", *(name for name, _ in titled)],
        rows=lines,
        title=str(title),
        notes=list(filter(None, remarks)),
        centred=True,
    )
