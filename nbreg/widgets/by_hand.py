"""`by_hand`: drag a line until its squares are smallest."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError, as_typed
from nbreg.model.fit import Fit, model_of
from nbreg.present import code
from nbreg.report import as_json
from nbreg.report.page import Code, Displayable
from nbreg.report.scene import Axis, Scene
from nbreg.teach.hand_fit import Attempt, Board, LineMap
from nbreg.widgets.adapter import Live
from nbreg.widgets.controller import Controller, Json
from nbreg.widgets.inputs import Flag, Input, Quantity, Whole
from nbreg.widgets.naming import name_of, named

_HANDLES = (0.15, 0.85)  # as shares of the x axis
_NO_PATH = np.empty((0, 2))
_LARGEST = 1e100  # its square is still a float


class Moves(Input[list[list[float]]]):
    def checked(self, name: str, value: object) -> list[list[float]]:
        if not isinstance(value, list | tuple) or not all(
            isinstance(move, list | tuple) and len(move) == 3 for move in value
        ):
            raise NbregError(f"`{name}` must be a list of (point, x, y), not {as_typed(value)}.")
        number = Quantity(0).checked
        return [
            [Whole(0).checked("point", point), number("x", x), number("y", y)]
            for point, x, y in value
        ]


def _rounded(value: float, axis: Axis) -> float:
    """Finer than a pixel, and short enough to read in the widget's call."""
    return round(float(value), 4 - math.floor(math.log10(axis.high - axis.low)))


class ByHand(Controller[Attempt]):
    """Set `intercept`, `slope`, `revealed` or `moved`. Read `sum_of_squares`, `least` and `fit`."""

    kind = "by_hand"
    exposed = ("fit", "code", "sum_of_squares", "least")

    intercept = Quantity(0)
    slope = Quantity(0)
    revealed = Flag(False)
    moved = Moves([])

    def __init__(self, fit: Fit, inputs: Mapping[str, Any]) -> None:
        self._given = fit
        self._original = Board.of(fit.model)
        self._map = LineMap.of(self._original)
        self._path = _NO_PATH
        self._start = {
            "intercept": float(self._original.y.mean()),
            "slope": 0,
            "revealed": False,
            "moved": [],
        }
        frame = named(fit.model.sample.frame, None)
        self.code = f"%lm {fit.model.spec.arguments(frame)}"
        model = replace(fit.model, sample=replace(fit.model.sample, frame=frame))
        self._fit_code = name_of(fit) or code.python_code(model).splitlines()[-1]
        super().__init__({**self._start, **inputs})

    @property
    def fit(self) -> Fit:
        """The least-squares fit to the points as they now lie."""
        return self.state.board.fit if self.state.moves else self._given

    @property
    def sum_of_squares(self) -> float:
        return self.state.sum_of_squares

    @property
    def least(self) -> float:
        return self.state.board.bowl.least

    def compute(self) -> Attempt:
        line = np.array([self.intercept, self.slope], dtype=float)
        for name, values in (("intercept", line[0]), ("slope", line[1]), ("moved", self.moved)):
            if (np.abs(values) > _LARGEST).any():
                raise NbregError(f"`{name}` must be between {-_LARGEST:g} and {_LARGEST:g}.")
        if self.last and self.last.moves == self.moved:
            board = self.last.board
        else:
            board = self._original.with_moves(self.moved)
            board.fit  # noqa: B018 (points that allow no line are refused here)
        return Attempt(
            original=self._original,
            board=board,
            moves=self.moved,
            line=line,
            revealed=self.revealed,
        )

    # The browser gives positions as shares of the axes.

    def _draw_through(self, x: float, y: float, slope: float) -> None:
        self.slope = slope
        self.intercept = _rounded(y - slope * x, self._original.y_axis)
        self._path = _NO_PATH

    def _drag_handle(self, which: int, up: float) -> None:
        """The line turns about the other handle."""
        board = self._original
        dragged_x = board.x_axis.at(_HANDLES[which])
        pivot_x = board.x_axis.at(_HANDLES[1 - which])
        pivot_y = self.intercept + self.slope * pivot_x
        slope = (board.y_axis.at(up) - pivot_y) / (dragged_x - pivot_x)
        self._draw_through(pivot_x, pivot_y, _rounded(slope, self._map.slopes))

    def _drag_line(self, across: float, up: float) -> None:
        board = self._original
        self._draw_through(board.x_axis.at(across), board.y_axis.at(up), self.slope)

    def _place(self, across: float, up: float) -> None:
        slope = _rounded(self._map.slopes.at(up), self._map.slopes)
        self._draw_through(self._map.centre, self._map.heights.at(across), slope)

    def _drag_point(self, point: int, across: float, up: float) -> None:
        board = self._original
        if not self.moved:  # a point is moved to see what it does to the best line
            self.revealed = True
        x = _rounded(board.x_axis.at(across), board.x_axis)
        y = _rounded(board.y_axis.at(up), board.y_axis)
        self.moved = [*(move for move in self.moved if move[0] != point), [point, x, y]]
        self._path = _NO_PATH

    def _search(self) -> None:
        self._path = self._map.search_path(self.state.board.bowl, self.state.line)

    def _reset(self) -> None:
        self.assign(self._start)
        self._path = _NO_PATH

    def actions(self) -> Mapping[str, Callable[..., object]]:
        return {
            "drag_handle": self._drag_handle,
            "drag_line": self._drag_line,
            "drag_point": self._drag_point,
            "place": self._place,
            "search": self._search,
            "reset": self._reset,
        }

    def render(self) -> Json:
        state = self.state
        board = state.board
        intercept, slope = state.line
        heights = np.array([intercept + slope * board.x_axis.at(share) for share in _HANDLES])
        data_scene, map_scene = self.scenes()
        return {
            "points": as_json.scene(data_scene),
            "map": as_json.scene(map_scene),
            "handles": list(zip(_HANDLES, board.y_axis.share(heights).tolist(), strict=True)),
            "table": as_json.table(state.table()),
            "verdict": state.verdict(),
            "path": self._path.tolist(),
        }

    def tables(self) -> Sequence[Displayable]:
        notes = [self.state.verdict()]
        if self.state.moves:
            notes.append("Points have been moved from where the data have them.")
        return [Code(self.code), replace(self.state.table(), notes=notes)]

    def scenes(self) -> Sequence[Scene]:
        return [self.state.data_scene(), self.state.map_scene(self._map, self._path)]

    def call(self) -> str:
        state = self.state
        intercept, slope = state.line.tolist()
        inputs = {
            "intercept": intercept,
            "slope": slope,
            "revealed": state.revealed,
            "moved": state.moves,
        }
        changed = [
            f"{name}={value!r}" for name, value in inputs.items() if value != self._start[name]
        ]
        return f"nbreg.by_hand({', '.join([self._fit_code, *changed])})"


def by_hand(fit: Fit, **options: Any) -> Live:
    """Fit a line yourself, and see its residuals as squares. The fit needs one predictor.

    `options` are the traits: `intercept`, `slope`, `revealed`, and `moved`, a list of
    `(point, x, y)` with the points counted from 0.

    >>> game = nbreg.by_hand(nbreg.lm("y ~ x", nbreg.dataset("fan_noise")))
    >>> game.intercept, game.slope = -2.6, 1.3
    >>> round(game.sum_of_squares / game.least, 3)
    1.0
    """
    return Live(ByHand(fit if isinstance(fit, Fit) else Fit(model_of(fit)), options))
