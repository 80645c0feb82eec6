"""`by_hand`: drag a line until its squares are smallest."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from nbreg.model.fit import Fit, model_of
from nbreg.report import as_json
from nbreg.report.page import Displayable, Page
from nbreg.report.scene import Scene
from nbreg.report.table import Table
from nbreg.teach.hand_fit import Attempt, Board
from nbreg.teach.monte_carlo.results import require_between
from nbreg.widgets.adapter import Live
from nbreg.widgets.controller import Controller
from nbreg.widgets.inputs import Flag, Quantity
from nbreg.widgets.naming import named

_HANDLES = (0.15, 0.85)  # as shares of the x axis
_NO_PATH = np.empty((0, 2))


class ByHand(Controller[Attempt]):
    """Set `intercept`, `slope` or `revealed`. Read `sum_of_squares`, `least` and `fit`."""

    kind = "by_hand"
    exposed = ("fit", "code", "sum_of_squares", "least")

    intercept = Quantity(0)
    slope = Quantity(0)
    revealed = Flag(False)

    def __init__(self, fit: Fit) -> None:
        self._original = self._board = Board.of(fit.model)
        self._given = fit
        self._moved: int | None = None
        self._path, self._map_axes = _NO_PATH, self._board.map_axes()
        self.code = f"%lm {fit.model.spec.arguments(named(fit.model.sample.frame, None))}"
        super().__init__({"intercept": float(self._board.y.mean())})

    @property
    def fit(self) -> Fit:
        """The least-squares fit to the points as they now lie."""
        state = self.state
        return self._given if state.moved is None else state.board.fit

    @property
    def sum_of_squares(self) -> float:
        return self.state.sum_of_squares

    @property
    def least(self) -> float:
        return self.state.board.bowl.least

    def compute(self) -> Attempt:
        for name in ("intercept", "slope"):
            require_between(name, getattr(self, name), -1e100, 1e100)
        self._board.fit  # noqa: B018 (points that allow no line are refused here)
        return Attempt(
            self._board,
            np.array([self.intercept, self.slope], dtype=float),
            self.revealed,
            self._moved,
        )

    def _drag_handle(self, which: int, share: float) -> None:
        """The line turns about the other handle."""
        x = [self._board.across.at(place) for place in _HANDLES]
        pivot = self.intercept + self.slope * x[1 - which]
        self.slope = (self._board.up.at(share) - pivot) / (x[which] - x[1 - which])
        self.intercept, self._path = pivot - self.slope * x[1 - which], _NO_PATH

    def _drag_line(self, across: float, up: float) -> None:
        self.intercept, self._path = (
            self._board.up.at(up) - self.slope * self._board.across.at(across),
            _NO_PATH,
        )

    def _drag_point(self, row: int, across: float, up: float) -> None:
        self._board = self._board.moving(row, self._board.across.at(across), self._board.up.at(up))
        self._moved, self._path = row, _NO_PATH

    def _place(self, across: float, up: float) -> None:
        self.intercept, self.slope, self._path = (
            self._map_axes[0].at(across),
            self._map_axes[1].at(up),
            _NO_PATH,
        )

    def _search(self) -> None:
        self._path = self._board.path_from(self.state.line)

    def _reset(self) -> None:
        self._board, self._moved, self._path = self._original, None, _NO_PATH
        self.intercept, self.slope, self.revealed = float(self._board.y.mean()), 0, False

    def actions(self) -> Mapping[str, Callable[..., object]]:
        actions = (
            self._drag_handle,
            self._drag_line,
            self._drag_point,
            self._place,
            self._search,
            self._reset,
        )
        return {action.__name__.lstrip("_"): action for action in actions}

    def render(self) -> dict[str, Any]:
        state = self.state
        heights = state.line[0] + state.line[1] * np.array(
            [state.board.across.at(place) for place in _HANDLES]
        )
        return {
            "scenes": [as_json.scene(scene) for scene in self.scenes()],
            "handles": list(zip(_HANDLES, state.board.up.share(heights).tolist(), strict=True)),
            "table": as_json.table(state.table()),
            "verdict": state.verdict(),
            "path": self._path.tolist(),
        }

    def tables(self) -> Sequence[Displayable]:
        remarks = [
            self.state.verdict(),
            *["Points have been moved from where the data have them."] * (self._moved is not None),
        ]
        return [Page.verbatim(self.code), self.state.table(), Table(subtitle=" ".join(remarks))]

    def scenes(self) -> Sequence[Scene]:
        return [
            self.state.data_scene(self._original),
            self.state.map_scene(self._map_axes, self._path),
        ]

    def call(self) -> str:
        return "nbreg.by_hand(fit)"


def by_hand(fit: Fit) -> Live:
    """Fit a line yourself, and see its residuals as squares. The fit needs one predictor.

    >>> game = nbreg.by_hand(nbreg.lm("y ~ x", nbreg.dataset("fan_noise")))
    >>> game.intercept, game.slope = -2.6, 1.3
    >>> round(game.sum_of_squares / game.least, 3)
    1.0
    """
    return Live(ByHand(Fit(model_of(fit))))
