"""`specifications`: how much one estimate depends on the choice of controls."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from nbreg.errors import NbregError
from nbreg.model.fit import Fit, model_of
from nbreg.model.jobs import job
from nbreg.plots.drawn import Drawn
from nbreg.progress import reporting
from nbreg.report.numbers import decimals_for, fixed
from nbreg.report.page import Page
from nbreg.report.scene import Scene
from nbreg.report.table import Cell, Row, Table
from nbreg.teach.specifications.curve import Curve
from nbreg.teach.specifications.fitting import Coefficient, Limits
from nbreg.teach.specifications.options import read_options, usual_options

_LIMITS = Limits(models=65_536, refits=4096, rows=5_000_000_000)


@dataclass(frozen=True, eq=False, repr=False)
class Specifications(Drawn):
    """One coefficient in many models. It displays as a plot and a table."""

    curve: Curve  # the arrays behind it, for nbreg's own use

    @property
    def results(self) -> pd.DataFrame:
        """A row for each model, from the lowest estimate to the highest."""
        curve = self.curve
        estimate, se, _, p, lower, upper = curve.tidy
        numbers = {"estimate": estimate, "se": se, "p": p, "lower": lower, "upper": upper}
        formulas = curve.choices.texts(curve.subsets)
        return pd.DataFrame({"formula": formulas, **numbers, "nobs": curve.full.result.nobs})

    @property
    def included(self) -> pd.DataFrame:
        """For each row of `results`, whether it has each optional term."""
        names = [option.text for option in self.curve.choices.options]
        return pd.DataFrame(self.curve.included.T, columns=names, copy=True)

    @property
    def sentence(self) -> str:
        return self.curve.sentence

    @cached_property
    def table(self) -> Table:
        """How the estimate changes when each term joins a model."""
        curve = self.curve
        decimals = decimals_for(curve.sway.max(), 3)
        rows = []
        for at in curve.ranking:
            changes = curve.changes[at]
            shown = [changes.mean(), changes.min(), changes.max()] if len(changes) else []
            cells = [Cell(fixed(each, decimals)) for each in shown] or [Cell()] * 3
            rows.append(Row(curve.choices.options[at].label, cells))
        return Table(
            header=["Adding", "Mean change", "Lowest", "Highest"],
            rows=rows,
            subtitle=self.sentence,
            notes=list(curve.notes()),
        )

    @property
    def scene(self) -> Scene:
        return self.curve.scene

    @cached_property
    def _page(self) -> Page:
        from nbreg.report.as_figure import picture

        return Page.of([picture([self.scene]), self.table])

    def __repr__(self) -> str:
        return repr(self.table)

    def _repr_html_(self) -> str:
        return self._page.html

    def _ipython_display_(self) -> None:
        self._page._ipython_display_()


@job
def specifications(
    fit: Fit, term: str, optional: str | Iterable[str] | None = None, level: float = 0.95
) -> Specifications:
    """The coefficient `term` under every subset of the `optional` terms, on the same rows.

    `optional` is a list of terms, or a sum of them; by default, the fit's other terms. Those in
    brackets come and go together, and an interaction or a power needs the terms that it is built
    on. Every model has the fit's options. The limit is 65,536 models, or 4,096 where each needs a
    fit of its own.

    >>> fit = nbreg.lm("log(wage) ~ educ", nbreg.dataset("wage1"), vcov="HC1")
    >>> found = nbreg.specifications(fit, "educ", ["exper", "tenure", "female"])
    >>> len(found.results), found.results.formula[0]
    (8, 'log(wage) ~ educ + female')
    """
    model = model_of(fit)
    studied = Coefficient.named(term, model)
    if optional is None:
        options = usual_options(model, studied.variables)
    else:
        options = read_options(optional, model)
    if not options:
        raise NbregError("No term is optional. Name some controls in `optional`.")
    with reporting() as report:
        return Specifications(Curve.of(model, studied, options, level, _LIMITS, report))
