"""A line that the user places, measured against the least-squares line."""

from __future__ import annotations

from collections.abc import Sequence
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
_ROOM = 0.08  # beyond the data, as a share of each axis, to drag a point away from the others
_STEEPEST = 1.25  # the map's slopes, as a multiple of the plot's diagonal


def _widened(axis: Axis) -> Axis:
    return replace(axis, low=axis.at(-_ROOM), high=axis.at(1 + _ROOM))


@dataclass(frozen=True, eq=False)
class Board:
    """The points, and axes that stay where they are while points move."""

    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None
    x_axis: Axis
    y_axis: Axis

    @classmethod
    def of(cls, model: Model) -> Board:
        model.require("least_squares", "Fitting a line by hand")
        design = model.design
        problem = model.result.problem
        is_line = design.intercept and design.width == 2 and not design.offsets
        if not (is_line and model.result.kept.all()):
            raise NbregError(
                "`by_hand` fits a straight line. Give it a fit with one predictor, such as `y ~ x`."
            )
        limits.require_within(
            len(problem.y), MOST_POINTS, "points to fit by hand", "Use a `subset`."
        )
        x = problem.x.column(1)
        return cls(
            x=x,
            y=problem.y,
            weights=problem.weights,
            x_axis=_widened(Axis.around(design.names[1], x)),
            y_axis=_widened(Axis.around(model.spec.formula.response.text, problem.y)),
        )

    def with_moves(self, moves: Sequence[Sequence[float]]) -> Board:
        """Each move is a point's position, counted from 0, and its new x and y."""
        x = self.x.astype(float)
        y = self.y.astype(float)
        for point, new_x, new_y in moves:
            if not 0 <= point < len(x):
                raise NbregError(f"There is no point {point}. They run from 0 to {len(x) - 1}.")
            x[int(point)] = new_x
            y[int(point)] = new_y
        return replace(self, x=x, y=y)

    @cached_property
    def fit(self) -> Fit:
        x_name = self.x_axis.label
        y_name = self.y_axis.label
        formula = f"{Name(y_name).text} ~ {Name(x_name).text}"
        fit = lm(formula, {x_name: self.x, y_name: self.y}, self.weights)
        if not fit.model.result.kept.all():
            raise NbregError("Every point has the same x, so no line is best. Move one aside.")
        return fit

    @cached_property
    def bowl(self) -> Bowl:
        return Bowl.of(self.fit.model)


@dataclass(frozen=True)
class LineMap:
    """Every line as a point: its height at the mean of x, and its slope.

    The intercept would not do. Far from x = 0 it moves in step with the slope, so the contours
    collapse to a stripe, and nearly every point of the map is a line that misses the plot.
    """

    centre: float
    heights: Axis
    slopes: Axis

    @classmethod
    def of(cls, board: Board) -> LineMap:
        centre = float(np.average(board.x, weights=board.weights))
        x_axis = board.x_axis
        y_axis = board.y_axis
        diagonal = (y_axis.high - y_axis.low) / (x_axis.high - x_axis.low)
        steepest = max(_STEEPEST * diagonal, 1.5 * abs(board.bowl.best[1]))
        label = f"Height at the mean of {x_axis.label}"
        heights = Axis(label, y_axis.at(_ROOM / 2), y_axis.at(1 - _ROOM / 2))
        return cls(centre, heights, Axis("Slope", -steepest, steepest))

    def places(self, lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The heights and slopes of lines, given as rows of an intercept and a slope."""
        intercepts, slopes = np.atleast_2d(lines).T
        return intercepts + slopes * self.centre, slopes

    def search_path(self, bowl: Bowl, start: np.ndarray) -> np.ndarray:
        """The lines on Nelder-Mead's way down, thinned to be watched.

        It searches in units of the map, so that its steps suit data of any scale.
        """
        height = self.heights.high - self.heights.low
        slope = self.slopes.high - self.slopes.low
        to_line = np.array([[height, -slope * self.centre], [0, slope]])
        best = np.linalg.solve(to_line, bowl.best - start)
        on_map = Bowl(best=best, triangle=bowl.triangle @ to_line, least=bowl.least)
        enough = 1e-9 * (bowl.least or bowl.excess(start))
        steps = search(on_map, "Nelder-Mead", np.zeros(2), enough)[0]
        watched = np.unique(np.linspace(0, len(steps) - 1, _PATH_POINTS).astype(int))
        return np.asarray(start + steps[watched] @ to_line.T)


@dataclass(frozen=True, eq=False)
class Attempt:
    """`line` is the intercept and the slope. `board` is `original` after `moves`."""

    original: Board
    board: Board
    moves: Sequence[Sequence[float]]
    line: np.ndarray
    revealed: bool

    @property
    def sum_of_squares(self) -> float:
        return float(self.board.bowl.least + self.board.bowl.excess(self.line))

    def _line_mark(self, name: str, line: np.ndarray, colour: str, label: str) -> Mark:
        ends = np.array([self.board.x_axis.low, self.board.x_axis.high])
        heights = line[0] + line[1] * ends
        return Mark("line", name, ends, heights, colour=colour, label=label, width=2.5)

    def _squares(self) -> Mark:
        board = self.board
        sides = self.line[0] + self.line[1] * board.x - board.y
        if board.weights is not None:  # scaled so that no square passes the line
            sides = sides * np.sqrt(board.weights / board.weights.max())
        return Mark(
            "squares",
            "squares",
            board.x,
            board.y,
            y2=board.y + sides,
            colour=VERMILION,
            width=0.8 if len(sides) <= 100 else 0.2,
            opacity=float(np.clip(2 / len(sides) ** 0.7, 0.01, 0.2)),  # fainter as they pile up
        )

    def _caption(self) -> str:
        board = self.board
        caption = "Each square's area is a squared residual."
        if board.weights is not None:
            caption = "Each square's area is in proportion to a squared residual times its weight."
        if not self.moves:
            return caption
        leverage = board.fit.model.result.leverage[int(self.moves[-1][0])]
        return (
            f"{caption} The point you moved has leverage {leverage:.2g}; "
            f"the average is {2 / len(board.x):.2g}."
        )

    def data_scene(self) -> Scene:
        board = self.board
        cloud = Cloud(board.x, board.y, np.arange(len(board.x)))
        marks = [self._squares(), *cloud.marks(board.x_axis, board.y_axis)]
        if self.revealed and self.moves:
            before = self._line_mark("before", self.original.bowl.best, GREY, "before the move")
            marks.append(replace(before, dashed=True))
        if self.revealed:
            marks.append(
                self._line_mark("best", board.bowl.best, BLUE, board.fit.model.result.name)
            )
        marks.append(self._line_mark("yours", self.line, VERMILION, "your line"))
        return Scene("Your line", board.x_axis, board.y_axis, marks, self._caption())

    def _contours(self, line_map: LineMap) -> list[Mark]:
        bowl = self.board.bowl
        angles = np.linspace(0, 2 * np.pi, 121)
        # The steps from the best line that add exactly 1 to the sum of squares.
        ring = np.linalg.solve(bowl.triangle, np.array([np.cos(angles), np.sin(angles)])).T
        height_steps, slope_steps = line_map.places(ring)
        outermost = max(
            (line_map.heights.high - line_map.heights.low) / 2 / np.abs(height_steps).max(),
            line_map.slopes.high / np.abs(slope_steps).max(),
        )
        radii = outermost * (np.arange(1, _CONTOURS + 1) / _CONTOURS) ** 1.6
        return [
            Mark("line", "contour", *line_map.places(bowl.best + radius * ring), width=1)
            for radius in radii
        ]

    def map_scene(self, line_map: LineMap, path: np.ndarray) -> Scene:
        marks = self._contours(line_map)
        if len(path):
            steps = line_map.places(path)
            marks.append(Mark("line", "path", *steps, colour=GREEN, label="the optimiser"))
        if self.revealed:
            best = line_map.places(self.board.bowl.best)
            marks.append(Mark("rings", "best", *best, colour=INK, label="least", width=7))
        yours = line_map.places(self.line)
        marks.append(Mark("points", "yours", *yours, colour=VERMILION, label="your line", width=6))
        caption = "Lines on one contour have the same sum of squares."
        return Scene("Sum of squares", line_map.heights, line_map.slopes, marks, caption)

    def table(self) -> Table:
        bowl = self.board.bowl

        def row(label: str, line: np.ndarray, squares: float, shown: bool) -> Row:
            cells = [Cell(numbers.significant(value) if shown else "?") for value in line]
            return Row(label, [*cells, Cell(numbers.significant(squares, 6))])

        least = f"Least possible ({self.board.fit.model.result.name})"
        rows = [
            row("Your line", self.line, self.sum_of_squares, shown=True),
            row(least, bowl.best, bowl.least, shown=self.revealed),
        ]
        return Table(["", "Intercept", "Slope", "Sum of squares"], rows)

    def verdict(self) -> str:
        board = self.board
        excess = board.bowl.excess(self.line)
        squares = "sum of squares" if board.weights is None else "weighted sum of squares"
        # Points on one line leave a least sum of squares that is rounding error.
        rounding = 1e-20 * float(
            np.sum(board.y**2 * (1 if board.weights is None else board.weights))
        )
        if excess <= max(1e-6 * board.bowl.least, rounding):
            return f"This is the least-squares line: no other has a smaller {squares}."
        if board.bowl.least <= rounding:
            return "One line passes through every point."
        percent = numbers.brief(100 * excess / board.bowl.least)
        return f"Your {squares} is {percent}% above the least possible."
