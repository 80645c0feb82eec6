"""Fits side by side, as journals print them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from nbreg.design.coding import INTERCEPT, Design
from nbreg.errors import NbregError, did_you_mean, listing, one_of
from nbreg.inference.nesting import row_difference
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import Model
from nbreg.present.display import folds
from nbreg.present.estimate_style import BENEATH, Estimate, Style, checked_stars
from nbreg.present.labels import coefficient_labels
from nbreg.present.model_statistics import STATISTICS, WEIGHTED, statistic_rows, usual_statistics
from nbreg.report.numbers import checked_digits
from nbreg.report.table import Cell, Row, Table


def _words(given: object, option: str) -> list[str]:
    words = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(word, str) for word in words):
        raise NbregError(f"`{option}` must be a list of names.")
    return [str(word) for word in words]


def _require_known(words: Iterable[str], known: Iterable[str], option: str) -> None:
    known = list(known)
    for word in words:
        if word not in known:
            choices = listing((f"`{each}`" for each in known), most=20)
            advice = did_you_mean(str(word), known) or f" Choose from {choices}."
            raise NbregError(f"`{option}` names `{word}`, which the table doesn't have.{advice}")


def _factors(design: Design) -> list[frozenset[str]]:
    """What each column is the product of, so that `x:z` and `z:x` are known to be one."""
    found = [frozenset([INTERCEPT])] if design.intercept else []
    for term in design.terms:
        names = [[part.variable.text + suffix for suffix in part.suffixes] for part in term.parts]
        found += map(frozenset, product(*reversed(names)))
    return found


class _Coefficients:
    """The models' coefficients lined up in rows. A row has the name that its first model gives."""

    def __init__(self, models: Sequence[Model], level: float) -> None:
        self.models = models
        self.row_of: dict[str, str] = {}  # for each spelling of a coefficient
        self.estimates: list[dict[str, Estimate]] = []
        first_names: dict[frozenset[str], str] = {}
        for model in models:
            names = model.design.names
            if len(set(names)) < len(names):
                twice = next(name for name in names if names.count(name) > 1)
                raise NbregError(
                    f"Two coefficients are called `{twice}`, so rows can't be matched."
                    " Rename a column."
                )
            for name, factors in zip(names, _factors(model.design), strict=True):
                self.row_of.setdefault(name, first_names.setdefault(factors, name))
            lines = zip(names, model.tidy(level).T.tolist(), strict=True)
            self.estimates.append({self.row_of[name]: Estimate(*line) for name, line in lines})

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
        return [self.row_of[word]] if word in self.row_of else self.terms[word]


@dataclass(frozen=True)
class _Layout:
    labels: Mapping[str, str]
    order: Sequence[str]
    collapse: Sequence[str]
    readable: bool

    def label(self, name: str) -> str:
        return str(self.labels.get(name, name))


def _coefficient_rows(coefficients: _Coefficients, style: Style, layout: _Layout) -> Iterator[Row]:
    models = coefficients.models
    folded = coefficients.by_row(map(folds, models))
    labels = {}
    if layout.readable:
        labels = coefficients.by_row(coefficient_labels(model.design) for model in models)
    for name, label in layout.labels.items():
        labels[coefficients.row_of.get(name, name)] = str(label)
    hidden = {name for term in layout.collapse for name in coefficients.terms[term]}
    first = [name for word in layout.order for name in coefficients.rows_named(word)]
    for name in dict.fromkeys([*first, *folded]):
        if name not in hidden:
            label = labels.get(name, name)
            heading = Row(label, (), fold=folded[name], hint="" if label == name else name)
            yield from style.rows(heading, [each.get(name) for each in coefficients.estimates])


def _yes_or_no(label: str, answers: Iterable[bool]) -> Row:
    return Row(label, [Cell("Yes" if answer else "No") for answer in answers], "statistic")


def _term_rows(coefficients: _Coefficients, style: Style, layout: _Layout) -> Iterator[Row]:
    absorbed = [model.spec.formula.effect_list for model in coefficients.models]
    effects = dict.fromkeys(effect for each in absorbed for effect in each)
    names = [*coefficients.row_of, *coefficients.terms]
    _require_known(layout.collapse, coefficients.terms, "collapse")
    _require_known(layout.order, names, "order")
    _require_known(layout.labels, [*names, *(effect.text for effect in effects)], "labels")
    yield from _coefficient_rows(coefficients, style, layout)
    for term in layout.collapse:
        rows = set(coefficients.terms[term])
        present = (not rows.isdisjoint(each) for each in coefficients.estimates)
        yield _yes_or_no(layout.label(term), present)
    for effect in effects:
        label = f"{layout.label(effect.text)} fixed effects"
        yield _yes_or_no(label, (effect in each for each in absorbed))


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
    if len(fits) == 1 and isinstance(fits[0], list | tuple):
        fits = fits[0]
    titled = [*((f"({at})", fit) for at, fit in enumerate(fits, start=1)), *named.items()]
    return [(title, Fit(model_of(fit))) for title, fit in titled or [("", None)]]


def _with_vcov(fit: Fit, vcov: object) -> Fit:
    spec, _ = fit.model.spec.with_options(fit.model.sample.frame, {"vcov": vcov})
    return Fit(fit.model.with_vcov(spec.vcov))


def compare(
    *fits: Fit,
    beneath: str | None = "se",
    digits: int | None = None,
    stars: Sequence[float] | bool = True,
    statistics: Sequence[str] | None = None,
    labels: Mapping[str, str] | None = None,
    readable: bool = False,
    order: Sequence[str] = (),
    collapse: Sequence[str] = (),
    level: float = 0.95,
    vcov: str | None = None,
    title: str = "",
    **named: Fit,
) -> Table:
    """A table of fits side by side, with `save(path)`, `to_html()`, `to_latex()` and more.

    `beneath` is "se", "t", "p", "interval" or None. `stars` takes thresholds or False. `order`
    brings terms to the top, `labels` renames them, `readable` puts R's names into words, and
    `collapse` turns a factor into one Yes/No row. `vcov` gives every fit those standard errors.

    >>> ols = nbreg.lm("y ~ x", nbreg.dataset("fan_noise"))
    >>> wls = ols.update(weights='fgls("abs")')
    >>> nbreg.compare(OLS=ols, WLS=wls).to_frame().loc["x"].tolist()
    ['1.30***', '1.20***']
    """
    options = {"title": title, "level": level, "order": order, "labels": labels, "vcov": vcov}
    for option, given in options.items():
        if isinstance(given, Fit):
            raise NbregError(f"`{option}` is an option of `compare`. Give that fit another name.")
    if not isinstance(labels, Mapping | None):
        raise NbregError('`labels` maps names to new ones, as in {"educ": "Education"}.')
    style = Style(
        beneath=one_of("beneath", beneath or "none", BENEATH),
        digits=checked_digits(digits),
        stars=checked_stars(stars),
        level=level,
    )
    layout = _Layout(labels or {}, _words(order, "order"), _words(collapse, "collapse"), readable)

    titled = named_fits(fits, named)
    columns = [fit if vcov is None else _with_vcov(fit, vcov) for _, fit in titled]
    models = [fit.model for fit in columns]
    shown = usual_statistics(columns) if statistics is None else _words(statistics, "statistics")
    _require_known(shown, STATISTICS, "statistics")

    rows = list(_term_rows(_Coefficients(models, level), style, layout))
    rows += statistic_rows(columns, shown, readable)
    legend = style.legend(model.reference.symbol for model in models)
    return Table(
        header=["", *(name for name, _ in titled)],
        rows=rows,
        title=str(title),
        notes=list(filter(None, [legend, *_notes(models, rows, shown)])),
        centred=True,
    )
