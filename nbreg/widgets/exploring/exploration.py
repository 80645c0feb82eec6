"""What the explorer shows of one model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.syntax import Node
from nbreg.plots.figures import PANELS, variable
from nbreg.plots.fitted import fit_scene
from nbreg.plots.look import Look
from nbreg.present.reading import reading
from nbreg.report.scene import Scene
from nbreg.report.table import Table
from nbreg.teach.specifications import Specifications
from nbreg.widgets.exploring.coefficients import coefficient_table
from nbreg.widgets.exploring.fits import Fits
from nbreg.widgets.exploring.specifying import Specifying


def _or_reason(draw: Callable[[], Scene]) -> Scene | str:
    """One plot that can't be drawn leaves the rest of the view alive."""
    try:
        return draw()
    except NbregError as error:
        return error.message


@dataclass(frozen=True)
class MainPlot:
    fits: Fits
    focus: Node | None
    look: Look
    added_variable: bool

    @cached_property
    def scene(self) -> Scene | str:
        fits = self.fits
        if self.added_variable:
            return _or_reason(lambda: PANELS["added_variable"](fits.model, self.focus, self.look))
        if self.focus is None and fits.model.design.layouts:
            return _or_reason(lambda: PANELS["event"](fits.model, None, self.look))
        simpler, name = fits.names
        models = [(name, fits.model)]
        # Fixed effects can't estimate what is constant within groups, and would draw it flat.
        if fits.beside and np.count_nonzero(~fits.beside.result.kept) <= np.count_nonzero(
            ~fits.model.result.kept
        ):
            models.insert(0, (simpler, fits.beside))
        return _or_reason(lambda: fit_scene(models, self.focus, self.look, fits.ghost))

    @cached_property
    def reading(self) -> str:
        try:
            with np.errstate(all="ignore"):
                return "" if self.focus is None else reading(self.fits.model, self.focus)
        except NbregError:  # such as a step that leaves a function's domain
            return ""


@dataclass(frozen=True)
class SidePlot:
    fits: Fits
    panel: str
    across: str
    look: Look

    @cached_property
    def scene(self) -> Scene | str:
        model = self.fits.model
        draw = PANELS[self.panel]
        return _or_reason(
            lambda: draw(model, variable(model, self.across, "residual_x"), self.look)
        )


@dataclass(frozen=True, eq=False)
class Exploration:
    """A plot equals another that would draw the same, so an unchanged one need not be redone."""

    inputs: Mapping[str, Any]
    main: MainPlot
    side: SidePlot
    specifying: Specifying

    @property
    def curve(self) -> Specifications | None:
        """The specifications, if they are on view."""
        return self.specifying.found if self.inputs["tab"] == "specifications" else None

    @property
    def fits(self) -> Fits:
        return self.main.fits

    @property
    def focus(self) -> Node | None:
        return self.main.focus

    @property
    def look(self) -> Look:
        return self.main.look

    @cached_property
    def table(self) -> Table:
        return coefficient_table(self.fits, self.look.level)

    @property
    def effects(self) -> Table | None:
        return self.fits.effects(self.look.level)
