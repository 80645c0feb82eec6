"""A line that the user places, measured against the least-squares line."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nbreg.errors import NbregError
from nbreg.language import limits
from nbreg.language.syntax import Name
from nbreg.model.fit import Fit, lm
from nbreg.model.fitting import Model
from nbreg.plots.clouds import MOST_POINTS, Cloud
from nbreg.report import numbers
from nbreg.report.scene import BLUE, GREEN, GREY, INK, VERMILION, Axis, Mark, Scene
from nbreg.report.table import Cell, Row, Table
from nbreg.teach.optimisation import Bowl, search

_CONTOURS = 7
_PATH_POINTS = 40


@dataclass(frozen=True, eq=False)
class Board:
    """The points, and axes that stay where they are while points move."""

    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None
    across: Axis
    up: Axis

    @classmethod
    def of(cls, model: Model) -> Board:
        model.require_ordinary("Fitting a line by hand")
        design, problem = model.design, model.regression.problem
        if (
            not design.intercept
            or design.width != 2
            or design.offsets
            or not model.regression.kept.all()
        ):
            raise NbregError(
                "`by_hand` fits a straight line. Give it a fit with one predictor, such as `y ~ x`."
            )
        limits.require_within(
            len(problem.y), MOST_POINTS, "points to fit by hand", "Use a `subset`."
        )
        x, y = problem.x.column(1), problem.y
        across, up = (
            Axis.around(design.names[1], x),
            Axis.around(model.spec.formula.response.text, y),
        )
        # Room to drag a point well away from the others.
        wide, tall = (
            replace(axis, low=axis.at(-0.08), high=axis.at(1.08)) for axis in (across, up)
        )
        return cls(x, y, problem.weights, wide, tall)

    def moving(self, row: int, x: float, y: float) -> Board:
        moved = np.arange(len(self.x)) == row
        return replace(self, x=np.where(moved, x, self.x), y=np.where(moved, y, self.y))

    @cached_property
    def fit(self) -> Fit:
        x, y = self.across.label, self.up.label
        fit = lm(f"{Name(y).text} ~ {Name(x).text}", {x: self.x, y: self.y}, self.weights)
        if not fit.model.regression.kept.all():
            raise NbregError("Every point has the same x, so no line is best. Move one aside.")
        return fit

    @cached_property
    def bowl(self) -> Bowl:
        return Bowl.of(self.fit.model)

    def map_axes(self) -> tuple[Axis, Axis]:
        spread = float(self.y.std()) or 1.0
        slope = 1.5 * spread / self.x.std()
        reaches = abs(self.x.mean()) * slope + 1.5 * spread, slope
        first, second = (
            Axis(name, best - reach, best + reach)
            for name, best, reach in zip(
                ("Intercept", "Slope"), self.bowl.best, reaches, strict=True
            )
        )
        return first, second

    def path_from(self, line: np.ndarray) -> np.ndarray:
        """Nelder-Mead's way down, thinned to be watched."""
        enough = 1e-9 * (self.bowl.least + self.bowl.excess(line))
        path = search(self.bowl, "Nelder-Mead", line, enough)[0]
        return np.asarray(path[np.unique(np.linspace(0, len(path) - 1, _PATH_POINTS).astype(int))])


@dataclass(frozen=True, eq=False)
class Attempt:
    """`line` is the intercept and the slope. `moved` is the point that was last dragged."""

    board: Board
    line: np.ndarray
    revealed: bool
    moved: int | None

    @property
    def sum_of_squares(self) -> float:
        return float(self.board.bowl.least + self.board.bowl.excess(self.line))

    def _drawn(self, name: str, line: np.ndarray, colour: str, label: str) -> Mark:
        ends = np.array([self.board.across.low, self.board.across.high])
        return Mark(
            "line", name, ends, line[0] + line[1] * ends, colour=colour, label=label, width=2.5
        )

    def data_scene(self, original: Board) -> Scene:
        board, bowl = self.board, self.board.bowl
        gaps = self.line[0] + self.line[1] * board.x - board.y
        sides = (
            gaps if board.weights is None else gaps * np.sqrt(board.weights / board.weights.mean())
        )
        faint = float(np.clip(2 / len(gaps) ** 0.7, 0.01, 0.2))
        marks = [
            Mark(
                "squares",
                "squares",
                board.x,
                board.y,
                y2=board.y + sides,
                colour=VERMILION,
                width=0.8 if len(gaps) <= 100 else 0.2,
                opacity=faint,
            )
        ]
        marks += Cloud(board.x, board.y, np.arange(len(gaps))).marks(board.across, board.up)
        if self.moved is not None:
            marks.append(
                replace(
                    self._drawn("before", original.bowl.best, GREY, "before the move"), dashed=True
                )
            )
        if self.revealed or self.moved is not None:
            marks.append(self._drawn("best", bowl.best, BLUE, board.fit.model.estimator))
        marks.append(self._drawn("yours", self.line, VERMILION, "your line"))
        caption = "Each square's area is a squared residual" + (
            "." if board.weights is None else ", times its weight."
        )
        if self.moved is not None:
            leverage = board.fit.model.regression.leverage[self.moved]
            caption += f" The point you moved has leverage {leverage:.2g}; the average is {2 / len(gaps):.2g}."
        return Scene("Your line", board.across, board.up, marks, caption)

    def map_scene(self, axes: tuple[Axis, Axis], path: np.ndarray) -> Scene:
        bowl, angles = self.board.bowl, np.linspace(0, 2 * np.pi, 121)
        ring = np.linalg.solve(bowl.triangle, np.array([np.cos(angles), np.sin(angles)]))
        widest = (axes[1].high - axes[1].low) / 2 / np.abs(ring[1]).max()
        radii = 3 * widest * (np.arange(1, _CONTOURS + 1) / _CONTOURS) ** 1.6
        contours = (bowl.best[:, None] + radius * ring for radius in radii)
        marks = [
            Mark("line", "contour", intercepts, slopes, width=1) for intercepts, slopes in contours
        ]
        if len(path):
            marks.append(
                Mark("line", "path", path[:, 0], path[:, 1], colour=GREEN, label="the optimiser")
            )
        if self.revealed:
            marks.append(
                Mark(
                    "rings",
                    "best",
                    bowl.best[:1],
                    bowl.best[1:],
                    colour=INK,
                    label="least",
                    width=7,
                )
            )
        marks.append(
            Mark(
                "points",
                "yours",
                self.line[:1],
                self.line[1:],
                colour=VERMILION,
                label="your line",
                width=6,
            )
        )
        return Scene(
            "Sum of squares", *axes, marks, "Lines on one contour have the same sum of squares."
        )

    def table(self) -> Table:
        bowl, estimator = self.board.bowl, self.board.fit.model.estimator

        def row(label: str, line: np.ndarray, squares: float, shown: bool) -> Row:
            cells = [Cell(numbers.significant(value) if shown else "?") for value in line]
            return Row(label, [*cells, Cell(numbers.significant(squares, 6))])

        rows = [
            row("Your line", self.line, self.sum_of_squares, True),
            row(
                f"Least possible ({estimator})",
                bowl.best,
                bowl.least,
                self.revealed or self.moved is not None,
            ),
        ]
        return Table(["", "Intercept", "Slope", "Sum of squares"], rows)

    def verdict(self) -> str:
        excess, least = self.board.bowl.excess(self.line), self.board.bowl.least
        if excess <= 1e-6 * least:
            return "This is the least-squares line: no other has a smaller sum of squares."
        return (
            f"Your sum of squares is {numbers.brief(100 * excess / least)}% above the least possible."
            if least
            else "One line passes through every point."
        )
