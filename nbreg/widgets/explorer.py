"""`explore`: a model that is built by pointing."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.design.variables import evaluate
from nbreg.errors import NbregError, one_of
from nbreg.estimate.distributions import t_critical
from nbreg.inference.margins import plain_name
from nbreg.language.parser import parse
from nbreg.language.syntax import Name
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model, estimate
from nbreg.model.spec import OPTIONS, Spec, expression
from nbreg.plots.figures import BANDS, PANELS, variable
from nbreg.plots.fitted import Look, checked_focus, focus_choices, has_prediction_band
from nbreg.present import code
from nbreg.report import as_json
from nbreg.report.page import Displayable, Page
from nbreg.report.scene import Scene
from nbreg.widgets import picks, weighting
from nbreg.widgets.editing import Editor
from nbreg.widgets.exploration import Exploration, Fits
from nbreg.widgets.history import History
from nbreg.widgets.left_out import Subset
from nbreg.widgets.live import Live
from nbreg.widgets.naming import named, notebook_frames
from nbreg.widgets.pins import Pinned
from nbreg.widgets.traits import Flag, Quantity, Text

_MOST_PINS = 8
_EDITS = (
    "include",
    "reshape",
    "rebase",
    "interact",
    "respond",
    "log_response",
    "absorb",
    "instrument_for",
    "instrument_with",
)
_EXPORTS: dict[str, Callable[[Explorer], str]] = {
    "lm": lambda explorer: explorer.code,
    "python": lambda explorer: code.python_call(explorer.fit.model, notebook_frames()),
    "r": lambda explorer: code.r_code(explorer.fit.model),
    "latex": lambda explorer: (explorer.pinned or explorer._state.table).to_latex(),
    "word": lambda explorer: (explorer.pinned or explorer._state.table).to_html(),
}


class Explorer(Live[Exploration]):
    """Set a trait and the view follows. Read `fit`, `code`, `error` and `pinned`."""

    formula = Text("")
    weights = Text("")
    subset = Text("")
    vcov = Text("iid")
    focus = Text("")
    level = Quantity(0.95)
    colour = Text("")
    band = Text("confidence")
    loess = Flag(False)
    sizes = Flag(False)
    added_variable = Flag(False)
    panel = Text("residuals")
    residual_x = Text("")
    weighted = Flag(True)

    def __init__(self, spec: Spec, frame: Frame, options: Mapping[str, Any]) -> None:
        self._spec, self._frame, self._history = spec, frame, History()
        self._pinned, self._export = Pinned.of(()), "lm"
        texts = {name: node.text for name in ("weights", "subset") if (node := getattr(spec, name))}
        fixed = {
            "kind": "explorer",
            "variables": picks.variables(frame),
            "weightings": weighting.LABELS,
        }
        super().__init__(
            {"formula": spec.formula.text, "vcov": spec.vcov.text, **texts, **options}, fixed
        )

    @property
    def fit(self) -> Fit:
        """The last model that could be fitted."""
        return self._state.fits.fit

    @property
    def code(self) -> str:
        """The `%lm` line that gives `fit`."""
        return code.lm_line(self.fit.model)

    @property
    def pinned(self) -> Pinned:
        """A side-by-side table, which is also the sequence of the pinned fits."""
        return self._pinned

    def _model(self, spec: Spec) -> Model:
        last = self._last and self._last.fits
        known = filter(None, [last.fit.model, last.unweighted, last.ghost]) if last else ()
        return next((model for model in known if model.spec == spec), None) or estimate(
            spec, self._frame
        )

    def _companion(self, spec: Spec) -> Model | None:
        with suppress(NbregError):
            return self._model(spec)
        return None

    def _fits(self) -> Fits:
        options = {"weights": self.weights, "subset": self.subset, "vcov": self.vcov}
        spec = replace(self._spec, formula=Formula.of(parse(self.formula))).with_options(
            self._frame, options
        )[0]
        spec = replace(spec, feols=spec.feols and bool(spec.vcov.clusters[1:]))
        if self._last and self.fit.model.spec == spec:
            return self._last.fits
        fit, subset = Fit(self._model(spec)), Subset.of(self.subset)
        unweighted = self._companion(replace(spec, weights=None)) if spec.weights else None
        return Fits(
            fit,
            unweighted,
            self._companion(replace(spec, subset=subset.typed)) if subset.is_pointed else None,
        )

    def _compute(self) -> Exploration:
        try:
            fits = self._fits()
            model, last = fits.fit.model, self._last
            focus = variable(model, self.focus, "focus")
            if last and focus == last.focus and focus not in focus_choices(model):
                focus = None  # it has left the model
            focus = checked_focus(model, focus)
            self.focus = "" if focus is None else plain_name(focus)
        finally:
            self._history.record({name: getattr(self, name) for name in self._input_names})
        t_critical(self.level, 1)
        band = one_of("band", self.band or "none", BANDS)
        band = "confidence" if band == "prediction" and not has_prediction_band(model) else band
        look = Look(
            self.level,
            band,
            self.loess,
            variable(model, self.colour, "colour"),
            self.sizes,
            self.weighted,
        )
        return Exploration(
            fits,
            focus,
            look,
            self.added_variable,
            one_of("panel", self.panel, PANELS),
            self.residual_x,
        )

    def _editor(self) -> Editor:
        """On the formula in the box, or on the last good one if that can't be read."""
        with suppress(NbregError):
            editor = Editor(Formula.of(parse(self.formula)), self._frame)
            if (
                all(name in self._frame or name in self._frame.outside for name in editor.own)
                or not self._last
            ):
                return editor
        return Editor(self.fit.model.spec.formula, self._frame)

    def _edit(self, name: str, *arguments: Any) -> None:
        self.formula = getattr(self._editor(), name)(*arguments).text

    def _subset(self) -> Subset:
        with suppress(NbregError):
            return Subset.of(self.subset)
        return Subset.of(node.text if (node := self.fit.model.spec.subset) else "")

    def _point(self, change: Callable[[Subset], Subset]) -> None:
        subset = change(self._subset())
        if (
            subset.is_pointed
            and subset.typed
            and evaluate(subset.typed, self._frame, None, positions=True).kind != "logical"
        ):
            raise NbregError(
                "Rows can't be left out of a subset of row numbers. Write it as a condition."
            )
        self.subset = subset.text

    def _brush(self, rows: list[int], box: list[float] | None) -> None:
        """`box` comes with a brush over a density, as shares of the axes."""
        scene, axes = self._state.main_scene, self._state.box_axes
        if box and axes and isinstance(scene, Scene):
            ends = [*map(scene.x.at, box[:2]), *map(scene.y.at, box[2:])]
            self._point(lambda subset: subset.without_box(*axes, *ends))
        else:
            self._point(lambda subset: subset.without(row + 1 for row in rows))

    def _type_subset(self, text: str) -> None:
        pointed, self.subset = self._subset(), text
        typed = Subset.of(text)
        if pointed.is_pointed:
            self._point(
                lambda _: Subset(
                    typed.typed, pointed.rows | typed.rows, pointed.boxes + typed.boxes
                )
            )

    def _weigh(self, kind: str, column: str) -> None:
        self.weights = weighting.written(
            kind, column or self.focus or next(iter(self._frame.keys), ""), self._frame
        )

    def _cluster(self, name: str, wanted: bool) -> None:
        kept = [node.text for node in self.fit.model.spec.vcov.clusters if plain_name(node) != name]
        kept += [Name(name).text] * wanted
        self.vcov = f"~{' + '.join(kept)}" if kept else "iid"

    def pin(self) -> None:
        """Add the present model to `pinned`."""
        with self._changing():
            if len(self._pinned) == _MOST_PINS:
                raise NbregError(
                    f"{_MOST_PINS} models are pinned, and no more fit side by side. Unpin one."
                )
            if all(fit.model.spec != self.fit.model.spec for fit in self._pinned):
                self._pinned = Pinned.of((*self._pinned, self.fit))

    def unpin(self, at: int) -> None:
        """Remove the pinned model at this position, counted from 0."""
        with self._changing():
            self._pinned = Pinned.of(
                tuple(fit for place, fit in enumerate(self._pinned) if place != at)
            )

    def undo(self) -> None:
        with self._changing():
            self._assign(self._history.move(-1))

    def redo(self) -> None:
        with self._changing():
            self._assign(self._history.move(1))

    def _actions(self) -> Mapping[str, Callable[..., object]]:
        return {
            **{name: partial(self._edit, name) for name in _EDITS},
            **{action.__name__: action for action in (self.pin, self.unpin, self.undo, self.redo)},
            "weigh": self._weigh,
            "cluster": self._cluster,
            "type_subset": self._type_subset,
            "toggle_row": lambda row: self._point(lambda subset: subset.toggling(row + 1)),
            "brush": self._brush,
            "restore_rows": lambda: self._point(lambda subset: Subset(subset.typed)),
            "export": partial(setattr, self, "_export"),
        }

    def _answer(self, message: dict[str, Any]) -> None:
        fits = self._state.fits
        if "hover" in message:
            self.send({"details": fits.details(message["hover"])})
        if "settled" in message and not fits.checks_are_quick:
            self.send({"checks": fits.checks, "revision": self._revision})
        super()._answer(message)

    def _render(self) -> dict[str, Any]:
        state, subset = self._state, self._subset()
        fits, model = state.fits, self.fit.model
        typed = (
            (subset.typed.text if subset.typed else "")
            if subset.is_pointed and subset.text == self.subset
            else self.subset
        )
        return {
            "table": as_json.table(state.table),
            "extras": list(fits.row_extras(state.look.level).items()),
            "main": as_json.scene(state.main_scene),
            "side": as_json.scene(state.side_scene),
            "reading": state.reading,
            "checks": fits.checks if fits.checks_are_quick else None,
            "picks": picks.picks(self._editor(), model),
            "focusChoices": [plain_name(node) for node in focus_choices(model)],
            "weighting": weighting.described(self.weights),
            "canPredict": has_prediction_band(model),
            "clusters": [plain_name(node) for node in model.spec.vcov.clusters],
            "typedSubset": typed,
            "leftOut": len(fits.ghost.sample) - len(model.sample)
            if fits.ghost
            else len(subset.rows),
            "isPointed": subset.is_pointed,
            "pinned": as_json.table(self._pinned) if self._pinned else None,
            "pinnedLines": [code.lm_line(fit.model) for fit in self._pinned],
            "canUndo": self._history.can_move(-1),
            "canRedo": self._history.can_move(1),
            "export": [self._export, _EXPORTS[self._export](self)],
        }

    def _tables(self) -> Sequence[Displayable]:
        lines = [
            f"({at}) {code.lm_line(fit.model)}" for at, fit in enumerate(self._pinned, start=1)
        ]
        pinned: list[Displayable] = [self._pinned, Page.verbatim("\n".join(lines))] if lines else []
        return [Page.verbatim(self.code), self._state.table, *pinned]

    def _scenes(self) -> Sequence[Scene]:
        return [
            scene
            for scene in (self._state.main_scene, self._state.side_scene)
            if isinstance(scene, Scene)
        ]

    def close(self) -> None:
        super().close()
        self._frame, self._pinned = Frame.of({}), Pinned.of(())


def explore(data_or_fit: Any, formula: str | None = None, **options: Any) -> Explorer:
    """The live explorer, for a frame or a fit. `options` are those of `lm`, and the widget's other traits.

    >>> view = nbreg.explore(nbreg.dataset("wage1"), "wage ~ educ")
    >>> view.weights = "1/exper"
    >>> view.code
    '%lm wage ~ educ, data = your_data, weights = 1/exper'
    """
    if isinstance(data_or_fit, Fit):
        fit = data_or_fit if formula is None else data_or_fit.update(formula)
        spec, frame = fit.model.spec, fit.model.sample.frame
    else:
        frame = Frame.of(data_or_fit)
        spec = Spec(
            picks.first_formula(frame)
            if formula is None
            else Formula.of(expression(formula, "formula"))
        )
    given = {name: options.pop(name) for name in OPTIONS if name in options}
    spec, frame = spec.with_options(named(frame, data_or_fit), given)
    typed = {name: text for name, text in given.items() if isinstance(text, str) and name != "tol"}
    typed |= (
        {"formula": formula}
        if isinstance(formula, str) and not isinstance(data_or_fit, Fit)
        else {}
    )
    return Explorer(spec, frame, typed | options)
