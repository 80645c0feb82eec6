"""The explorer's inputs are its whole state: controls, results and code follow from them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.errors import NbregError, one_of, speaking_r
from nbreg.inference.margins import plain_name
from nbreg.language.parser import parse
from nbreg.language.syntax import Node
from nbreg.model.conventions import OWN, PACKAGES
from nbreg.model.fit import Fit
from nbreg.model.spec import Spec
from nbreg.plots.figures import PANELS, variable
from nbreg.plots.focus import checked_focus, has_prediction_band, unlogged
from nbreg.plots.log_axis import LogAxis
from nbreg.plots.look import BANDS, Look
from nbreg.present.code import lm_line
from nbreg.present.left_out import Subset
from nbreg.report.page import Displayable
from nbreg.report.scene import Scene
from nbreg.teach.specifications import Specifications
from nbreg.teach.specifications.fitting import Coefficient
from nbreg.teach.specifications.options import read_options
from nbreg.widgets import weighting
from nbreg.widgets.controller import Controller, Json
from nbreg.widgets.exploring import calls, results
from nbreg.widgets.exploring.brushing import brushed
from nbreg.widgets.exploring.controls import LEVELS, controls
from nbreg.widgets.exploring.draft import MODEL_INPUTS, Draft, model_inputs
from nbreg.widgets.exploring.exploration import Exploration, MainPlot, SidePlot
from nbreg.widgets.exploring.fits import Fits, Fitter
from nbreg.widgets.exploring.history import History
from nbreg.widgets.exploring.pins import MOST_PINS, Pinned, Pins, pin_text, pinned_spec
from nbreg.widgets.exploring.profiles import data_view
from nbreg.widgets.exploring.restoring import Rows
from nbreg.widgets.exploring.specifying import Specifying
from nbreg.widgets.exploring.variables import Variables
from nbreg.widgets.inputs import Flag, Quantity, Text

_FORMULA_EDITS = ("include", "reshape", "rebase", "interact", "instrument_for", "instrument_with")
_DRAFT_EDITS = (
    Draft.respond,
    Draft.log_response,
    Draft.absorb,
    Draft.treat_effects,
    Draft.cluster,
    Draft.choose_errors,
    Draft.type_subset,
    Draft.toggle_row,
    Draft.restore_rows,
)


class Explorer(Controller[Exploration]):
    """A live model. Set a trait and the view follows. Read `fit`, `code`, `error` and `pinned`."""

    kind = "explorer"
    exposed = ("fit", "code", "pinned", "specifications", "pin", "unpin", "undo", "redo")

    formula = Text("")
    family = Text("")
    weights = Text("")
    subset = Text("")
    errors = Text("")
    vcov = Text("iid")
    level = Quantity(0.95)
    focus = Text("")
    log_axis = Flag(False)
    colour = Text("")
    band = Text("confidence")
    loess = Flag(False)
    sizes = Flag(False)
    added_variable = Flag(False)
    panel = Text("residuals")
    residual_x = Text("")
    weighted = Flag(True)
    pins = Pins([])
    term = Text("")
    optional = Text("")
    tab = Text("results")

    def __init__(self, spec: Spec, frame: Frame, options: Mapping[str, Any]) -> None:
        self.pinned = Pinned.of(())
        self._unfit: dict[str, str] = {}  # pins that these data don't allow, with the reason
        self._tried: Json = {}  # the inputs that were last computed, mistaken or not
        self._untold = ""  # what Restore changed, which waits for a model that can be fitted
        self._rows = Rows(frame, Subset.of_node(spec.subset))
        self._opening = spec
        self._frame = frame
        self._variables = Variables(frame)
        self._fitter = Fitter(frame)
        self._history = History[Json]()
        self._export = "lm"
        self._browsed = ("", 0)  # the Data view's search and page
        self._data = ""
        super().__init__({**model_inputs(spec), **options})

    @property
    def fit(self) -> Fit:
        """The last model that could be fitted."""
        return self.state.fits.fit

    @property
    def code(self) -> str:
        """The `%lm` line that gives `fit`."""
        return lm_line(self.fit.model)

    @property
    def specifications(self) -> Specifications:
        """What the Specifications view shows."""
        return self.state.specifying.required()

    # From the inputs to the state.

    def _in_dialect(self, spec: Spec) -> Spec:
        """Opening on `feols` keeps fixest's rule for two-way clusters. Any fit's contrasts stay."""
        package = self._opening.package
        has_own_rule = PACKAGES[package].two_way != PACKAGES[OWN].two_way
        package = package if has_own_rule and spec.vcov.clusters[1:] else OWN
        opening = self._opening
        return replace(spec, package=package, contrasts=opening.contrasts, codings=opening.codings)

    def _fits(self) -> Fits:
        options = {name: self.inputs[name] for name in MODEL_INPUTS if name != "formula"}
        spec = Spec(Formula.of(parse(self.formula)), tol=self._opening.tol)
        spec = self._in_dialect(spec.with_options(self._frame, options)[0])
        if self.last and self.last.fits.model.spec == spec:
            return self.last.fits
        return Fits.of(spec, self._fitter)

    def _pin(self, text: str) -> Fit | str:
        """The fit, or why there is none. Only the pins of the cell's own code must be right."""
        try:
            return Fit(self._fitter.model(self._in_dialect(pinned_spec(text, self._frame))))
        except NbregError as error:
            if self.last is None:
                raise
            self.error = f"{self.error} The pin `{text}` can't be fitted. {error.message}".strip()
            return error.message

    def _fit_pins(self) -> None:
        """Those that can't be fitted go last, so a place in the table is a place in `pins`."""
        known = {pin_text(fit.model.spec): fit for fit in self.pinned} | self._unfit
        found = [(text, known.get(text) or self._pin(text)) for text in self.pins]
        fits = tuple(fit for _, fit in found if isinstance(fit, Fit))
        self._unfit = {text: reason for text, reason in found if isinstance(reason, str)}
        if fits != self.pinned.fits:
            self.pinned = Pinned.of(fits)
        self.pins = [*(pin_text(fit.model.spec) for fit in fits), *self._unfit]

    def _is_old(self, name: str) -> bool:
        return bool(self.inputs[name] == self._tried.get(name))

    def _focus(self, fits: Fits) -> Node | None:
        focus = variable(fits.model, self.focus, "focus")
        inner, log = unlogged(fits.model, focus)
        if log and LogAxis.in_model(fits.model, inner):
            focus = inner
            self.log_axis = True
        if self._is_old("focus") and focus not in fits.focus_choices:
            focus = None  # it has left the model
        return checked_focus(fits.model, focus)

    def _term(self, fits: Fits) -> str:
        names = fits.model.design.names
        if not self.term or (self._is_old("term") and self.term not in names):
            return ""  # it has left the model
        return names[Coefficient.named(self.term, fits.model).column_in(fits.model)]

    def _report(self, share: float) -> None:
        self.tell({"progress": share})

    def _look(self, fits: Fits) -> Look:
        model = fits.model
        model.reference.critical(self.level)  # refuses a level outside 0 to 1
        band = one_of("band", self.band or "none", BANDS)
        return Look(
            level=self.level,
            band="confidence" if band == "prediction" and not has_prediction_band(model) else band,
            loess=self.loess,
            colour=variable(model, self.colour, "colour"),
            sizes=self.sizes,
            weighted=self.weighted,
        )

    @speaking_r()
    def compute(self) -> Exploration:
        try:
            self._fit_pins()
            fits = self._fits()
            focus = self._focus(fits)
            self.focus = "" if focus is None else plain_name(focus)
            self.term = self._term(fits)
            read_options(self.optional, fits.model)  # refuses what is no sum of terms
        finally:  # a mistake is a step too, which Undo takes back
            self._tried = dict(self.inputs)
            if not self.is_preview:
                self._history.record({n: v for n, v in self.inputs.items() if n != "tab"})
        one_of("tab", self.tab, ["results", "specifications", "data"])
        look = self._look(fits)
        log = LogAxis.in_model(fits.model, focus) if self.log_axis else None
        main = MainPlot(fits, focus, replace(look, log=log), self.added_variable)
        side = SidePlot(fits, one_of("panel", self.panel, PANELS), self.residual_x, look)
        specifying = Specifying(fits, focus, self.term, self.optional, self.level, self._report)
        if self.last:
            specifying = self.last.specifying if specifying == self.last.specifying else specifying
            main = self.last.main if main == self.last.main else main
            side = self.last.side if side == self.last.side else side
        self.error = f"{self._untold} {self.error}".strip()
        self._untold = ""
        self._data = self._data or calls.data_in_python(fits.model)
        return Exploration(dict(self.inputs), main, side, specifying)

    # From the state to what is shown and saved.

    def fixed(self) -> Json:
        return {
            "variables": list(self._variables.labels.items()),
            "weightings": weighting.LABELS,
            "levels": LEVELS,
            "exports": list(results.EXPORTS.items()),
        }

    @speaking_r()
    def render(self) -> Json:
        state = self.state
        model = state.fits.model
        draft = self._draft()
        view = controls(draft, state) | {
            "costs": list(self._variables.costs(model.sample).items()),
            "canUndo": self._history.can_move(-1),
            "canRedo": self._history.can_move(1),
            "export": [self._export, results.exported(self._export, state, self.pinned)],
            "data": None,
            "specifications": None,
        }
        if self.tab == "specifications":
            return view | {"specifications": state.specifying.view(self._variables.labels)}
        if self.tab == "data":
            return view | {"data": data_view(self._variables, model, *self._browsed)}
        coefficients = results.coefficients(state)
        if not state.fits.is_small:
            self.tell({"coefficients": coefficients})  # the browser paints while the plots are made
        view |= {"coefficients": coefficients, "pins": results.pins(self.pinned, self._unfit)}
        return view | results.diagnostics(state, draft.subset)

    def answer(self, message: Json) -> Json | None:
        fits = self.state.fits
        if "hover" in message:
            pointed = self.state.specifying if self.tab == "specifications" else fits
            return {"details": pointed.details(message["hover"])}
        if "settled" in message and self.tab == "results" and not fits.is_small:
            return results.appraisal(self.state) | {"revision": self.revision}
        return None

    def is_quick(self, name: str, *arguments: Any) -> bool:
        if name != "include" or self.view["stale"] or self.tab == "specifications":
            return False
        return self.state.fits.is_quick_with(self._variables.columns(arguments[0]))

    @speaking_r()
    def tables(self) -> Sequence[Displayable]:
        return results.saved_tables(self.state, self.pinned)

    def scenes(self) -> Sequence[Scene]:
        if self.state.curve:
            return [self.state.curve.scene]
        drawn = (self.state.main.scene, self.state.side.scene)
        return [scene for scene in drawn if isinstance(scene, Scene)]

    def choices(self) -> Json:
        return self.inputs | self._rows.record(self.inputs)

    def restore(self, choices: Json) -> None:
        """Work that was saved before an input existed leaves that at its default."""
        kinds = self.input_kinds
        given = self.checked({name: choices.get(name, kinds[name].default) for name in kinds})
        inputs, self._untold = self._rows.restored(given, choices.get("rows"))
        self.assign(inputs)

    def _view_options(self) -> Json:
        """The last good inputs beyond the model that differ from their defaults."""
        state = self.state
        defaults = {name: kind.default for name, kind in self.input_kinds.items()}
        defaults["focus"] = next(map(plain_name, state.fits.focus_choices), "")
        inputs = {**state.inputs, "pins": [pin_text(fit.model.spec) for fit in self.pinned]}
        return {
            name: value
            for name, value in inputs.items()
            if name not in MODEL_INPUTS and value != defaults[name]
        }

    def call(self) -> str:
        return calls.python_call(self.fit.model, self._data, self._opening, self._view_options())

    def magic(self) -> str | None:
        return calls.magic_line(self.fit.model, self._view_options())

    # What the controls do.

    def _draft(self) -> Draft:
        return Draft(dict(self.inputs), self._frame, self.fit.model.spec)

    def _edit(self, edit: Callable[..., Draft], *arguments: Any) -> None:
        """An edit that is refused changes nothing, so the results stay good beside the message."""
        try:
            draft = edit(self._draft(), *arguments)
        except NbregError as error:
            self.error = error.message
            return
        self.assign(draft.inputs)
        self.error = draft.notice

    def _weigh(self, draft: Draft, kind: str, column: str) -> Draft:
        column = column or self.focus or next(iter(self._variables.labels), "")
        return draft.setting(weights=weighting.written(kind, column, self._frame))

    def _brush(self, draft: Draft, plot: str, shares: list[float]) -> Draft:
        brushed_plot = self.state.main if plot == "main" else self.state.side
        return draft.with_subset(brushed(draft.subset, brushed_plot, shares))

    def _recall(self, draft: Draft, at: int) -> Draft:
        return draft.setting(**model_inputs(self.pinned[at].model.spec))

    def _make_optional(self, draft: Draft, text: str, wanted: bool) -> Draft:
        return self.state.specifying.toggled(draft, text, wanted)

    def _open_model(self, draft: Draft, rank: int) -> Draft:
        return self.state.specifying.opened(draft, rank)

    def _browse(self, query: str, page: int) -> None:
        self._browsed = (query, page)

    def _choose_export(self, form: str) -> None:
        self._export = one_of("export", form, results.EXPORTS)

    def pin(self) -> None:
        """Add the present model to `pinned`. Nothing is pinned while the inputs hold a mistake."""
        with self.changing():
            text = pin_text(self._fits().model.spec)
            if text in self.pins:
                return
            if len(self.pins) < MOST_PINS:
                self.pins = [*self.pins, text]
            else:
                self.error = (
                    f"{MOST_PINS} models are pinned, and no more fit side by side. Unpin one."
                )

    def unpin(self, at: int) -> None:
        """Remove the pinned model at this position, counted from 0."""
        self.pins = [text for place, text in enumerate(self.pins) if place != at]

    def undo(self) -> None:
        self.assign(self._history.move(-1))

    def redo(self) -> None:
        self.assign(self._history.move(1))

    def actions(self) -> Mapping[str, Callable[..., object]]:
        edits: dict[str, Callable[..., Draft]] = {edit.__name__: edit for edit in _DRAFT_EDITS}
        edits |= {"weigh": self._weigh, "brush": self._brush, "recall": self._recall}
        edits |= {"make_optional": self._make_optional, "open_model": self._open_model}
        return {
            **{name: partial(self._edit, edit) for name, edit in edits.items()},
            **{name: partial(self._edit, Draft.edit, name) for name in _FORMULA_EDITS},
            **{action.__name__: action for action in (self.pin, self.unpin, self.undo, self.redo)},
            "browse": self._browse,
            "export": self._choose_export,
        }
