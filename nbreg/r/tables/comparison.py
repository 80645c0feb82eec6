"""Models side by side under the names of stargazer, texreg, modelsummary and fixest."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePath

import numpy as np

from nbreg.errors import NbregError, count, did_you_mean
from nbreg.estimate.distributions import Reference
from nbreg.model.fit import Fit
from nbreg.present.comparison import compare
from nbreg.present.summary import Summary
from nbreg.r.base.files import save
from nbreg.r.packages.stepwise import SEVERAL
from nbreg.r.stats.models import accessors, fits
from nbreg.report import numbers
from nbreg.report.page import Verbatim
from nbreg.report.table import Cell, Row, Table
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.objects import RList, class_of, described
from nbreg.runtime.parameters import signature_of
from nbreg.runtime.values import Vector

INTERCEPT = "(Intercept)"
_NO_FITS = {"rlm", "nls", "ridgelm"}  # lists of their parts, and not of fits
_R_SQUARED = ("R²", "Adjusted R²", "Within R²")


def _criterion(fit: Fit, penalty: float | None) -> float:
    """The log-likelihood, or with a penalty the information criterion."""
    if not fit.model.supports("likelihood"):
        return math.nan
    loglik, parameters = accessors.likelihood(fit)
    return loglik if penalty is None else -2 * loglik + penalty * parameters


def _of_least_squares(compute: Callable[[Fit], float]) -> Callable[[Fit], float]:
    return lambda fit: math.nan if fits.is_glm(fit) else compute(fit)


# Under stargazer's names.
STATISTICS: dict[str, tuple[str, Callable[[Fit], float]]] = {
    "n": ("N", lambda fit: fit.nobs),
    "rsq": ("R²", _of_least_squares(lambda fit: fits.r_squared(fit)[0])),
    "adj.rsq": ("Adjusted R²", _of_least_squares(lambda fit: fits.r_squared(fit)[1])),
    "ll": ("Log likelihood", lambda fit: _criterion(fit, None)),
    "aic": ("AIC", lambda fit: _criterion(fit, 2)),
    "bic": ("BIC", lambda fit: _criterion(fit, accessors.bic_penalty(fit))),
    "res.dev": ("Deviance", lambda fit: fit.deviance if fits.is_glm(fit) else math.nan),
    "null.dev": ("Null deviance", lambda fit: fit.null_deviance if fits.is_glm(fit) else math.nan),
    "ser": ("Residual SE", _of_least_squares(accessors.sigma)),
    "f": ("F", _of_least_squares(lambda fit: fit.f_test.statistic)),
}


def usual_statistics(models: Sequence[Fit]) -> list[str]:
    has_glm = any(map(fits.is_glm, models))
    return ["n", "rsq", "adj.rsq", *(["ll", "aic"] if has_glm else []), "ser", "f"]


def statistic_rows(
    models: Sequence[Fit], keys: Iterable[str], digits: int, shifts: Sequence[float] | None = None
) -> list[Row]:
    """`shifts` are added to each model's values."""
    rows = []
    for key in keys:
        label, compute = STATISTICS[key]
        values = [compute(fit) + (shifts[at] if shifts else 0) for at, fit in enumerate(models)]
        if key == "n":
            texts = [f"{value:,}" for value in values]
        else:
            texts = ["" if math.isnan(value) else numbers.fixed(value, digits) for value in values]
        if any(texts):
            rows.append(Row(label, [Cell(text) for text in texts], "statistic"))
    return rows


def titled_fits(
    things: Iterable[tuple[str | None, object]], function: str
) -> list[tuple[str, Fit]]:
    """Fits, and those inside lists, each with its name or ""."""
    found: list[tuple[str, Fit]] = []
    for name, thing in things:
        if isinstance(thing, RList) and not _NO_FITS.intersection(class_of(thing)):
            titles = None if SEVERAL in class_of(thing) else thing.names
            entries = zip(titles or [""] * len(thing), thing.items, strict=True)
            found += titled_fits(entries, function)
        elif isinstance(thing, Fit):
            found.append((name or "", thing))
        elif isinstance(thing, Summary):
            found.append((name or "", getattr(thing, "fit", None) or Fit(thing.model)))
        elif isinstance(thing, Vector) and "coeftest" in class_of(thing):
            found.append((name or "", thing.attributes["fit"]))
        else:
            raise NbregError(f"`{function}` takes fits here, and this is {described(thing)}.")
    if not found:
        raise NbregError(f"`{function}` needs at least one fit.")
    return found


def pass_over(context: Context, options: Mapping[str, Promise]) -> None:
    """Each table lists the arguments that it lacks and that bear on a value. The rest are looks."""
    for name, given in options.items():
        with suppress(NbregError):  # it may call a package's own styling functions
            _ = given.value
        if given.is_evaluated and isinstance(given.value, Fit):
            raise NbregError(f"Give this fit without the name `{name}`, or in a list.", given.place)
        known = signature_of(context.session.library.functions[context.name]).formals
        hint = did_you_mean(name, map(known.spelling, known.names), 0.75)
        context.note(f"This is drawn without `{name}`, which nbreg's `{context.name}` lacks.{hint}")


def one_each(given: Sequence[object], models: int, argument: str) -> None:
    if len(given) != models:
        raise NbregError(
            f"There are {len(given)} `{argument}` for {count(models, 'model')}. Give one each."
        )


def matching(patterns: Sequence[str], name: str) -> bool:
    try:
        return any(re.search(pattern, name) for pattern in patterns)
    except re.error as error:
        raise NbregError(f"This is not a regular expression: {error}.") from None


@dataclass(frozen=True)
class Terms:
    """Which coefficients a table shows, in what order and under what names."""

    keep: Sequence[str] = ()  # regular expressions, as are `omit` and `first`
    omit: Sequence[str] = ()
    first: Sequence[str] = ()
    constant: str = INTERCEPT
    constant_last: bool = False
    labels: Sequence[str | None] = ()  # by position
    renamed: Mapping[str, str] = field(default_factory=dict)
    only_renamed: bool = False

    def in_own_names(self, fit: Fit) -> Terms:
        own = partial(fits.in_own_names, fit)
        return replace(
            self,
            keep=[*map(own, self.keep)],
            omit=[*map(own, self.omit)],
            first=[*map(own, self.first)],
            renamed={own(name): label for name, label in self.renamed.items()},
        )

    def chosen(self, names: list[str]) -> dict[str, str]:
        """The label of each coefficient that is shown."""
        if self.only_renamed:
            return {name: label for name, label in self.renamed.items() if name in names}
        called = {name: self.constant if name == INTERCEPT else name for name in names}
        shown = [
            name
            for name in names
            if (not self.keep or matching(self.keep, called[name]))
            and not matching(self.omit, called[name])
        ]

        def rank(name: str) -> tuple[int, bool]:
            places = (at for at, each in enumerate(self.first) if matching([each], called[name]))
            return next(places, len(self.first)), (name == INTERCEPT) == self.constant_last

        labels = {name: self.renamed.get(name, called[name]) for name in sorted(shown, key=rank)}
        given = zip(labels, self.labels, strict=False)
        return labels | {name: label for name, label in given if label is not None}


def _blocks(table: Table) -> tuple[dict[str, list[Row]], list[Row]]:
    """Each coefficient's rows, and the rows that follow them all."""
    blocks: dict[str, list[Row]] = {}
    rest = []
    for row in table.rows:
        if row.kind == "statistic":
            rest.append(row)
        elif row.kind == "value":
            blocks[row.label] = [row]
        else:
            blocks[next(reversed(blocks))].append(row)
    return blocks, rest


def in_one_row(block: list[Row]) -> list[Row]:
    columns = zip(*(row.cells for row in block), strict=True)
    cells = [
        Cell(" ".join(cell.text + cell.stars for cell in column).strip()) for column in columns
    ]
    return [block[0]._replace(cells=cells)]


def _packages_own(row: Row, models: Sequence[Fit]) -> Row:
    """With each package's R² in place of nbreg's, where the two differ."""
    if row.label not in _R_SQUARED:
        return row
    at = _R_SQUARED.index(row.label)
    cells = list(row.cells)
    for column, fit in enumerate(models):
        if cells[column].text and not fits.is_glm(fit):
            theirs = (*fits.r_squared(fit), fits.in_r(fit).r_within_r2())[at]
            own = (fit.r2, fit.adj_r2, fit.model.result.within_r2)[at]
            if not math.isclose(theirs, own):
                cells[column] = Cell(numbers.fixed(theirs, 3))
    return row._replace(cells=cells)


@dataclass(frozen=True, eq=False)
class _Reported(Reference):
    """Gives `compare` the tests and intervals that a package has made."""

    lines: np.ndarray

    def tidy(self, estimates: np.ndarray, errors: np.ndarray, level: float = 0.95) -> np.ndarray:
        return self.lines


def side_by_side(
    models: Sequence[Fit],
    titles: Sequence[str],
    terms: Terms,
    arranged: Callable[[list[Row]], list[Row]] = list,
    level: float = 0.95,
    lines: Sequence[np.ndarray] | None = None,
    **options: object,
) -> Table:
    """`compare` with these `options`, and the coefficients as R's packages list them.

    `lines` stand in for each model's `tidy`, and `arranged` lays out one coefficient's rows.
    """
    reported = [
        fits.with_reference(fit, _Reported(fit.model.reference.df, own))
        for fit, own in zip(
            models, lines or [fits.tidy_lines(f, level) for f in models], strict=True
        )
    ]
    table = compare(*reported, level=level, **options)  # type: ignore[arg-type]
    blocks, rest = _blocks(table)
    listed = ([fit.model.design.names[at] for at in fits.listed(fit)] for fit in models)
    for fit in models:  # an instrumented regressor shares its row with the same one under OLS
        terms = terms.in_own_names(fit)
    names = [
        name for name in dict.fromkeys(np.concatenate(list(listed)).tolist()) if name in blocks
    ]
    names += [name for name in blocks if not any(name in f.model.design.names for f in models)]
    rows = []
    for name, label in terms.chosen(names).items():
        block = [blocks[name][0]._replace(label=label), *blocks[name][1:]]
        rows += arranged(block)
    return replace(
        table, header=["", *titles], rows=[*rows, *(_packages_own(row, models) for row in rest)]
    )


def save_tables(context: Context, tables: Sequence[Table], file: str, kind: str) -> None:
    """The file's ending chooses the format. Where it names none, `kind` does."""
    ending = PurePath(file).suffix.lower()
    if ending in (".png", ".jpg", ".pdf", ".xlsx", ".rtf", ".pptx"):
        raise NbregError(f"A table can't be saved as {ending}. Use .docx, .html, .tex or .csv.")
    if ending not in (".docx", ".tex", ".html", ".md", ".txt", ".csv"):
        ending = (
            ".html" if ending == ".htm" else {"latex": ".tex", "html": ".html"}.get(kind, ".txt")
        )
    if ending == ".docx" and len(tables) > 1:
        raise NbregError("A Word file takes one table. Save each by itself.")
    save(context, file, b"\n".join(table.contents(f"table{ending}") for table in tables))


def in_format(table: Table, kind: str) -> Table | Verbatim:
    """LaTeX and Markdown show as source to copy. Anything else shows as the table itself."""
    if kind in ("latex", "latex_tabular"):
        return Verbatim(table.to_latex())
    return Verbatim(table.to_markdown()) if kind == "markdown" else table
