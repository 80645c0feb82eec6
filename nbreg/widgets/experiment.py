"""`experiment`: a few lines of script as a live Monte Carlo."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from nbreg.errors import NbregError, a_kind, did_you_mean, listing, one_of, own_call
from nbreg.language.syntax import Name
from nbreg.model.fit import Fit
from nbreg.report.page import Code, Displayable
from nbreg.report.table import Table
from nbreg.runtime.convert import to_python
from nbreg.runtime.scalars import boxed
from nbreg.teach.live.controls import Control, Slider, Variables, literal
from nbreg.teach.live.script import LiveScript, heading
from nbreg.teach.monte_carlo import pictures
from nbreg.teach.monte_carlo.engine import Engine, Run
from nbreg.teach.monte_carlo.own_design import script_for
from nbreg.teach.monte_carlo.results import Outcome, Progress
from nbreg.teach.monte_carlo.sample_view import Axes, sample_scene
from nbreg.teach.monte_carlo.script import Script
from nbreg.teach.ready_made import NAMES, experiments
from nbreg.widgets.adapter import Live
from nbreg.widgets.controller import Json
from nbreg.widgets.inputs import Controlled, Quantity, Text
from nbreg.widgets.monte_carlo import DISPLAY_INPUTS, MonteCarlo, Study, differing
from nbreg.widgets.naming import is_served, notebook_names
from nbreg.widgets.python_code import as_literal, keywords

_EXCERPT = re.compile(r"^  line (\d+): ", re.MULTILINE)
_OWN_INPUTS = ("script", "term", "reps", "seed", *DISPLAY_INPUTS)
_UNFINISHED = "This edit of the script has a mistake, so the results are from before it."


@dataclass(frozen=True, eq=False, kw_only=True)
class ScriptStudy(Study):
    run: Run
    engine: Engine

    @property
    def script(self) -> Script:
        return self.engine.script


class Experiment(MonteCarlo[ScriptStudy]):
    """`variables` stay as they were when its cell ran. An edit reads any others afresh."""

    kind = "experiment"
    exposed = ("results", "estimates", "fits", "code", "sweep")

    script = Text("")
    term = Text("")

    def __init__(self, inputs: Mapping[str, Any], variables: dict[str, Any]) -> None:
        self._variables = variables
        self._first_script: str = inputs["script"]
        self._engine: Engine | None = None
        self._axes: dict[str, Axes] = {}  # by term
        super().__init__(inputs)

    @property
    def results(self) -> pd.DataFrame:
        """Each model's `mean`, `bias`, `sd`, `mean_se`, `coverage` and `rejects` for the term."""
        return self.state.outcome.to_frame()

    @property
    def estimates(self) -> pd.DataFrame:
        """A row for each sample and a column for each model; NaN where there is no estimate."""
        estimates = self.state.outcome.estimates
        return pd.DataFrame({name: each.values for name, each in estimates.items()})

    @property
    def fits(self) -> dict[str, Fit]:
        """Each model in the sample on screen."""
        return {name: Fit(model) for name, model in self.state.run.models.items()}

    @property
    def code(self) -> str:
        """The call that makes this experiment again."""
        return self.call()

    def assign(self, inputs: Mapping[str, Any]) -> None:
        """A script goes first, since it says which sliders there are."""
        others = dict(inputs)
        if "script" not in others:
            super().assign(others)
            return
        script = self.input_kinds["script"].checked("script", others.pop("script"))
        with self.changing():
            super().assign({"script": script})
            self._current_engine()
            super().assign(others)

    def choices(self) -> Json:
        """An edit that doesn't run yet is kept apart, as `unfinished`."""
        return dict(self.state.inputs)

    def restore(self, choices: Json) -> None:
        self.assign({"script": choices.get("script", self.script)})
        super().restore(choices)

    def actions(self) -> Mapping[str, Any]:
        return {**super().actions(), "rerun": self._rerun}

    def _rerun(self) -> None:
        """The notebook may by now have the variable that the script lacked."""
        if self.view["stale"]:  # a click on Run first leaves the box, which may have mended it
            self._engine = None

    def _input_of(self, name: str) -> str:
        """A control goes before an input of the widget's own, such as `seed`."""
        by_site = self.state.script.by_site
        return next((each.name for site, each in by_site.items() if site.name == name), name)

    def read(self, name: str) -> Any:
        variables = self.state.run.variables
        if name in variables:
            return to_python(boxed(variables[name]))
        if self._input_of(name) in self.inputs:
            return self.inputs[self._input_of(name)]
        advice = did_you_mean(str(name), [*variables, *self.inputs])
        raise NbregError(f"The script has no variable or control `{name}`.{advice}")

    def move(self, name: str, value: object) -> None:
        super().move(self._input_of(name), value)

    def _current_engine(self) -> Engine:
        """After an edit a control keeps its position, unless its own line has moved it."""
        if self._engine and self._engine.script.source == self.script:
            return self._engine
        # A visitor who edits the script must not read what the author kept off the page.
        is_authors_edit = self.last is not None and not is_served()
        others = _named_in(self.script) if is_authors_edit else {}
        variables = others | self._variables
        script = Script.read(self.script, variables, taken=_OWN_INPUTS)
        if self.last is None or self.last.script.result != script.result:
            self.inputs["result"] = script.result
        # Until the new script has run, the view still shows the controls of the last good one.
        shown = self.last.script.controls if self.last else {}
        self._declare(shown | script.controls)
        for name, control in script.controls.items():
            is_as_before = name in shown and shown[name].value == control.value
            if not (is_as_before and _can_take(control, self.inputs[name])):
                self.inputs[name] = control.value
        if not isinstance(script.controls.get(self.along), Slider):
            self.inputs["along"] = ""
        self._engine = Engine(script, variables)
        self._axes = {}
        return self._engine

    def _declare(self, controls: Mapping[str, Control]) -> None:
        """From Python, a slider may be set beyond its ends."""
        self.declare(
            {
                name: Quantity(each.value) if isinstance(each, Slider) else Controlled(each)
                for name, each in controls.items()
            }
        )

    def shown_controls(self) -> Sequence[Control]:
        """An edit that doesn't run may already have made one of them a control of another kind."""
        edited = self._engine.script.controls if self._engine else {}
        return [edited.get(each.name, each) for each in self.state.controls]

    def _run_at(self, inputs: Json, progress: Progress) -> Run:
        is_current = inputs["script"] == self.script  # it isn't, for `sweep` after a mistaken edit
        engine = self._current_engine() if is_current else self.state.engine
        plan, term = engine.plan(inputs, inputs["seed"], inputs["term"])
        return engine.run(plan, term, inputs["reps"], progress)

    def outcome_at(self, inputs: Json, progress: Progress) -> Outcome:
        return self._run_at(inputs, progress).outcome

    def _run(self, script: Script) -> Run:
        last = self.last
        is_edited = last is not None and last.script is not script
        if last and not is_edited and not differing(last.inputs, self.inputs):
            return last.run
        if is_edited and self.term not in script.source:
            self.inputs["term"] = ""
        try:
            with self.progress() as progress:
                return self._run_at(self.inputs, progress)
        except NbregError as error:
            outside = [
                n for n, each in script.controls.items() if not _can_take(each, self.inputs[n])
            ]
            message = error.message
            if outside:
                name = outside[0]
                message = f"`{name}` is {self.inputs[name]}, outside its slider's range. {message}"
            raise NbregError(message, error.place) from None

    def _axes_for(self, engine: Engine, term: str) -> Axes:
        if term not in self._axes:
            with self.progress() as progress:
                self._axes[term] = Axes.of(engine, term, progress)
        return self._axes[term]

    def study(self) -> ScriptStudy:
        engine = self._current_engine()
        script = engine.script
        run = self._run(script)
        outcome = run.outcome
        labels = {name: name for name in outcome.estimates}
        if self.last and self.intervals in self.last.labels and self.intervals not in labels:
            self.inputs["intervals"] = ""  # an edit has removed that model
        shown = one_of("intervals", self.intervals or next(iter(labels)), labels)
        colours = pictures.colours(labels)
        distinct = {first: listing(all_) for first, all_ in pictures.alike(outcome).items()}
        axes = self._axes_for(engine, outcome.term).holding(run)
        plots = [
            sample_scene(run, distinct, colours, axes),
            pictures.distribution_scene(outcome, distinct, colours, axes["estimates"]),
            pictures.interval_scene(outcome, shown, shown, axes[f"intervals of {shown}"]),
        ]
        self._declare(script.controls)
        return ScriptStudy(
            inputs=dict(self.inputs),
            outcome=outcome,
            labels=labels,
            colours=colours,
            controls=list(script.controls.values()),
            plots=plots,
            reading=heading(script.source).advice,
            notes=run.notes,
            run=run,
            engine=engine,
        )

    def render(self) -> Json:
        state = self.state
        excerpt = _EXCERPT.search(self.error)
        return super().render() | {
            "title": heading(state.script.source).title,
            "term": state.outcome.term,
            "terms": list(state.run.truths),
            "mistakeLine": int(excerpt[1]) if excerpt else None,
            "unfinished": self._unfinished(),
        }

    def _options(self) -> Json:
        script = self.state.script
        return self.changed({"script": script.source, "result": script.result, **script.defaults})

    def call(self) -> str:
        return _call(self.state.script.source, self._options())

    def magic(self) -> str:
        """The first line has no words for a list, so ticked columns go into the script."""
        script = self.state.script
        options = self._options()
        controls = {site.name: each for site, each in script.by_site.items()}
        starts = {
            name: options.pop(each.name, each.value) if isinstance(each, Variables) else each.value
            for name, each in controls.items()
        }
        return _magic(script.text.starting_at(controls, starts), options)

    def rewritten(self, cell: str) -> str | None:
        """A `%%lm` cell that calls `truth` becomes `%%experiment`, which can take the options."""
        first_line, _, script = cell.strip().partition("\n")
        if first_line.strip() != "%%lm" or _tidied(script).strip() != self._first_script.strip():
            return None
        unfinished = self._unfinished()
        return unfinished["magic"] if unfinished else self.magic()

    def summary(self) -> str:
        changes = [f"{name} = {value}" for name, value in self._options().items()]
        if self.script != self._first_script:
            changes.insert(0, "an edited script")
        return ", ".join(changes)

    def _unfinished(self) -> Json | None:
        """An edit that doesn't run yet is work too, which saving and Keep in cell must not lose."""
        if self.script == self.state.script.source:
            return None
        # The edit may have removed a slider, or the model or term that an option names.
        words = {*re.findall(r"[\w.]+", self.script), "reps", "seed", "result"}
        options = {
            name: value
            for name, value in self._options().items()
            if name.rstrip("_") in words and not isinstance(value, list)
        }
        return {
            "call": _call(self.script, options),
            "magic": _magic(self.script, options),
            "inputs": {"script": self.script},
        }

    def tables(self) -> Sequence[Displayable]:
        tables = [Code(self.magic()), self.results_table()]
        if unfinished := self._unfinished():
            return [*tables, Table(subtitle=_UNFINISHED), Code(unfinished["magic"])]
        return tables


def _named_in(source: str) -> dict[str, Any]:
    """The notebook's variables that a script names."""
    notebook = notebook_names()
    return {name: notebook[name] for name in LiveScript.read(source).words if name in notebook}


def _can_take(control: Control, value: object) -> bool:
    try:
        control.checked(value)
    except NbregError:
        return False
    return True


def _tidied(source: str) -> str:
    return textwrap.dedent(source).lstrip("\n")


def _call(source: str, options: Json) -> str:
    name = next((name for name, script in experiments().items() if script == source), None)
    script = f'"{name}"' if name else as_literal(source)
    return f"nbreg.experiment({', '.join([script, *keywords(options)])})"


def _magic(source: str, options: Json) -> str:
    written = [f"{Name(name).text} = {literal(value).text}" for name, value in options.items()]
    first_line = f"%%experiment {', '.join(written)}".rstrip()
    return f"{first_line}\n{source.rstrip()}"


def _source(script: object) -> tuple[str, dict[str, Any]]:
    """The script's text, and the variables that come with it."""
    if isinstance(script, Fit):
        return script_for(script.model)
    if not isinstance(script, str):
        raise NbregError(
            "`experiment` takes a script as text, the name of a ready-made one, or a fit,"
            f" not {a_kind(script)}."
        )
    if not re.fullmatch(r"[\w -]*", script):
        return script, {}
    if script not in NAMES:
        advice = did_you_mean(script, NAMES) or f" {own_call('experiments()')} lists them."
        raise NbregError(f"There is no ready-made experiment `{script}`.{advice}")
    return experiments()[script], {}


def experiment(script: str | Fit, reps: int = 2000, seed: int = 0, **sliders: Any) -> Live:
    """A live Monte Carlo of a script that declares sliders, draws data and fits named models.

    `script` may also be the name of one of `experiments()`, or a fit, whose regressors and
    coefficients then make the population. Each slider is a trait, and so are `script`, `term`,
    `along` and `result`. Read `results`, `estimates`, `fits`, `code` and `error`.

    `term` is the coefficient of `truth` to follow, and `intervals` the model whose intervals are
    drawn. `sweep(slider)` gives `results` at up to 21 positions. `trial[name]` reads a variable of
    the sample on screen, and `trial[name] = value` moves a control. A control that is named like
    another trait gets an underscore, as in `seed_`.

    Lines before the first random draw run once, and a model that is fitted there is no estimator.

    >>> trial = nbreg.experiment('''
    ...     rho <- slider(0.5, -0.9, 0.9)
    ...     x <- rnorm(200)
    ...     z <- rho * x + sqrt(1 - rho^2) * rnorm(200)
    ...     y <- 2 * x + z + rnorm(200)
    ...     short <- lm(y ~ x)
    ...     truth(x = 2)
    ... ''')
    >>> trial.rho = -0.3
    >>> float(trial.results.loc["short", "bias"].round(1))
    -0.3
    """
    source, own = _source(script)
    source = _tidied(source)
    inputs = {"script": source, "reps": reps, "seed": seed, **sliders}
    return Live(Experiment(inputs, _named_in(source) | own))
