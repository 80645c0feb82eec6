"""Fits side by side, as journals print them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from nbreg.errors import NbregError, did_you_mean, listing, one_of
from nbreg.inference.variance_tables import row_difference
from nbreg.model import statistics
from nbreg.model.display import folds
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import Model
from nbreg.model.testing import first_stage_tests
from nbreg.report import numbers
from nbreg.report.table import Cell, Row, Table

_WEIGHTED = "†"
_BENEATH = {
    "se": "Standard errors",
    "t": "t statistics",
    "p": "p-values",
    "interval": "confidence intervals",
    "none": "",
}


def _first_stage_f(fit: Fit) -> str:
    return ", ".join(
        numbers.fixed(test.statistic, 1) for test in first_stage_tests(fit.model).values()
    )


def _of_likelihood(name: str) -> Callable[[Fit], str]:
    return lambda fit: (
        "" if fit.model.regression.first_stages else numbers.fixed(getattr(fit, name), 1)
    )


def _marked(text: str, fit: Fit) -> str:
    return text + _WEIGHTED * (fit.model.sample.weights is not None)


def _r2(value: float, fit: Fit) -> str:
    return _marked(numbers.fixed(value, 3), fit) + " (uncentred)" * (
        not fit.model.regression.has_constant
    )


STATISTICS: dict[str, tuple[str, Callable[[Fit], str]]] = {
    "response": ("Response", lambda fit: fit.model.spec.formula.response.text),
    "instruments": (
        "Instruments",
        lambda fit: node.text if (node := fit.model.spec.formula.instruments) else "",
    ),
    "weights": ("Weights", lambda fit: node.text if (node := fit.model.spec.weights) else "none"),
    "vcov": ("Standard errors", lambda fit: fit.model.spec.vcov.label),
    "r2": ("R²", lambda fit: _r2(fit.r2, fit)),
    "adj_r2": ("Adjusted R²", lambda fit: _r2(fit.adj_r2, fit)),
    "within_r2": (
        "Within R²",
        lambda fit: _r2(fit.within_r2, fit) if fit.model.regression.absorber else "",
    ),
    "first_stage": ("First-stage F", _first_stage_f),
    "sigma": ("Residual SE", lambda fit: _marked(numbers.significant(fit.sigma), fit)),
    "f": ("F", lambda fit: numbers.fixed(fit.f_test.statistic, 2)),
    "loglik": ("Log likelihood", _of_likelihood("loglik")),
    "aic": ("AIC", _of_likelihood("aic")),
    "bic": ("BIC", _of_likelihood("bic")),
    "df_resid": ("Residual df", lambda fit: f"{fit.df_resid:,}"),
    "nobs": ("N", lambda fit: f"{fit.nobs:,}"),
}
_USUAL = (
    "response",
    "instruments",
    "weights",
    "vcov",
    "r2",
    "adj_r2",
    "within_r2",
    "first_stage",
    "nobs",
)


def readable_decimals(errors: Iterable[float]) -> int:
    """Two, or as many as give every standard error two digits."""
    return max([2, *(numbers.decimals_for(error / 0.95, 2) for error in errors if error > 0)])


def checked_digits(digits: object) -> int | None:
    if digits is None or (isinstance(digits, int) and 0 <= digits <= 8):
        return digits
    raise NbregError(f"`digits` is {digits!r}. Give a whole number from 0 to 8.")


def _words(given: object, name: str) -> list[str]:
    words = (
        [given]
        if isinstance(given, str)
        else list(given)
        if isinstance(given, Iterable)
        else [given]
    )
    if not all(isinstance(word, str) for word in words):
        raise NbregError(f"`{name}` must be a list of names.")
    return words  # type: ignore[return-value]


def _require_known(words: Iterable[str], known: Iterable[str], option: str) -> None:
    known = list(known)
    if unknown := [word for word in words if word not in known]:
        advice = (
            did_you_mean(str(unknown[0]), known)
            or f" Choose from {listing((f'`{k}`' for k in known), 15)}."
        )
        raise NbregError(f"`{option}` names `{unknown[0]}`, which the table doesn't have.{advice}")


@dataclass(frozen=True)
class _Style:
    beneath: str
    digits: int | None
    stars: Sequence[float]
    level: float

    def rows(self, label: str, fold: str, lines: list[list[float] | None]) -> Iterator[Row]:
        """`lines` has each model's entry of `tidy()` for one coefficient."""
        scales = (
            line[1] if line[1] > 1e-9 * abs(line[0]) else abs(line[0]) for line in lines if line
        )
        places = readable_decimals(scales) if self.digits is None else self.digits
        top = [
            Cell(numbers.fixed(line[0], places), numbers.stars(line[3], self.stars))
            if line
            else Cell()
            for line in lines
        ]
        yield Row(label, top, fold=fold)
        if self.beneath != "none":
            below = [
                Cell(self._under(line, places) if line and not math.isnan(line[0]) else "")
                for line in lines
            ]
            yield Row("", below, "beneath", fold)

    def _under(self, line: list[float], places: int) -> str:
        _, se, t, p, lower, upper = line
        if self.beneath == "interval":
            return f"[{numbers.fixed(lower, places)}, {numbers.fixed(upper, places)}]"
        shown = {"se": numbers.fixed(se, places), "t": numbers.fixed(t, 2), "p": numbers.p_value(p)}
        return f"({shown[self.beneath]})"

    def legend(self) -> str:
        what = _BENEATH[self.beneath]
        where = (
            f"{100 * self.level:g}% {what} in brackets."
            if self.beneath == "interval"
            else what and f"{what} in parentheses."
        )
        return " ".join(
            filter(None, [where, numbers.star_legend(self.stars) + "." * bool(self.stars)])
        )


def _term_columns(models: list[Model]) -> dict[str, dict[str, None]]:
    """The coefficients of each term, also under a lone variable's own name: `year` for `factor(year)`."""
    found: dict[str, dict[str, None]] = {}
    for design in (model.design for model in models):
        for term in design.terms:
            aliases = term.parts[0].variable.names if term.width > 1 and not term.parts[1:] else ()
            for label in {term.label, *aliases}:
                found.setdefault(label, {}).update(dict.fromkeys(design.names[term.span]))
    return found


def _yes_or_no(label: str, answers: Iterable[bool]) -> Row:
    return Row(label, [Cell("Yes" if answer else "No") for answer in answers], "statistic")


def _statistic_rows(fits: list[Fit], chosen: list[str] | None) -> Iterator[Row]:
    for key in _USUAL if chosen is None else chosen:
        label, compute = STATISTICS[key]
        texts = [compute(fit) for fit in fits]
        if chosen is not None or not (
            set(texts) <= {""} or (key == "weights" and set(texts) == {"none"})
        ):
            yield Row(label, [Cell(text) for text in texts], "statistic")


def _notes(
    models: list[Model], rows: list[Row], style: _Style, shown: Sequence[str]
) -> Iterator[str]:
    yield style.legend()
    if "vcov" not in shown:
        yield f"Standard errors: {listing(dict.fromkeys(model.spec.vcov.label for model in models))}."
    if any(_WEIGHTED in cell.text for row in rows for cell in row.cells):
        yield f"{_WEIGHTED} Weighted, so not comparable with unweighted or differently weighted fits."
    if differences := [text for model in models[1:] if (text := row_difference(models[0], model))]:
        yield f"The models use different rows ({differences[0]})."


def named_fits(fits: Sequence[object], named: Mapping[str, object]) -> list[tuple[str, Fit]]:
    """Fits without a name are numbered."""
    if len(fits) == 1 and isinstance(fits[0], list | tuple):
        fits = fits[0]
    titled = [*((f"({at})", fit) for at, fit in enumerate(fits, start=1)), *named.items()]
    return [(title, Fit(model_of(fit))) for title, fit in titled or [("", None)]]


def compare(
    *fits: Fit,
    beneath: str | None = "se",
    digits: int | None = None,
    stars: Sequence[float] | bool = True,
    statistics: Sequence[str] | None = None,
    labels: Mapping[str, str] | None = None,
    order: Sequence[str] = (),
    collapse: Sequence[str] = (),
    level: float = 0.95,
    title: str = "",
    **named: Fit,
) -> Table:
    """A table of fits side by side, with `to_html()`, `to_latex()`, `to_markdown()` and `to_frame()`.

    `beneath` is "se", "t", "p", "interval" or None. `stars` takes thresholds or False. `order` brings terms
    to the top, `labels` renames them, and `collapse` turns a factor into one Yes/No row.

    >>> ols = nbreg.lm("y ~ x", nbreg.dataset("fan_noise"))
    >>> nbreg.compare(OLS=ols, WLS=ols.update(weights='fgls("abs")')).to_frame().loc["x"].tolist()
    ['1.30***', '1.20***']
    """
    for option, given in {"title": title, "level": level, "order": order, "labels": labels}.items():
        if isinstance(given, Fit):
            raise NbregError(f"`{option}` is an option of `compare`. Give that fit another name.")
    thresholds = (
        (numbers.STARS if stars else ())
        if isinstance(stars, bool | None)
        else [stars]
        if isinstance(stars, float)
        else stars
    )
    if not isinstance(thresholds, Sequence) or not all(
        isinstance(each, float) and 0 < each < 1 for each in thresholds
    ):
        raise NbregError("`stars` takes False, or thresholds such as [0.1, 0.05, 0.01].")
    if not isinstance(labels, Mapping | None):
        raise NbregError('`labels` maps names to new ones, as in {"educ": "Education"}.')
    chosen = None if statistics is None else _words(statistics, "statistics")
    _require_known(chosen or (), STATISTICS, "statistics")
    style = _Style(
        one_of("beneath", beneath or "none", _BENEATH), checked_digits(digits), thresholds, level
    )
    layout = Layout(
        chosen, dict(labels or {}), _words(order, "order"), _words(collapse, "collapse"), str(title)
    )
    return side_by_side(named_fits(fits, named), style, layout)


@dataclass(frozen=True)
class Layout:
    statistics: list[str] | None
    labels: dict[str, str]
    order: list[str]
    collapse: list[str]
    title: str


def side_by_side(titled: list[tuple[str, Fit]], style: _Style, layout: Layout) -> Table:
    fits = [fit for _, fit in titled]
    models = [fit.model for fit in fits]
    tidy = [
        dict(
            zip(
                m.design.names,
                statistics.inference(m.coef, m.se, m.covariance.df, style.level).T.tolist(),
                strict=True,
            )
        )
        for m in models
    ]
    for model, lines in zip(models, tidy, strict=True):
        if len(lines) < model.design.width:
            twice = next(name for name in lines if model.design.names.count(name) > 1)
            raise NbregError(
                f"Two coefficients are called `{twice}`, so rows can't be matched. Rename a column."
            )
    folded = {
        name: fold for m in models for name, fold in zip(m.design.names, folds(m), strict=True)
    }
    terms, effects = (
        _term_columns(models),
        dict.fromkeys(e for m in models for e in m.spec.formula.effect_list),
    )
    _require_known(layout.collapse, terms, "collapse")
    _require_known(layout.order, [*folded, *terms], "order")
    _require_known(layout.labels, [*folded, *terms, *(effect.text for effect in effects)], "labels")
    hidden = {name for term in layout.collapse for name in terms[term]}
    first = [name for word in layout.order for name in ([word] if word in folded else terms[word])]

    def label(name: str) -> str:
        return str(layout.labels.get(name, name))

    names = [name for name in dict.fromkeys([*first, *folded]) if name not in hidden]
    rows = [
        row
        for name in names
        for row in style.rows(label(name), folded[name], [t.get(name) for t in tidy])
    ]
    rows += [
        _yes_or_no(label(term), (not terms[term].keys().isdisjoint(t) for t in tidy))
        for term in layout.collapse
    ]
    rows += [
        _yes_or_no(
            f"{label(e.text)} fixed effects", (e in m.spec.formula.effect_list for m in models)
        )
        for e in effects
    ]
    rows += _statistic_rows(fits, layout.statistics)
    notes = _notes(models, rows, style, _USUAL if layout.statistics is None else layout.statistics)
    return Table(
        ["", *(title for title, _ in titled)],
        rows,
        layout.title,
        notes=list(filter(None, notes)),
        centred=True,
    )
