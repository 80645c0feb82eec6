"""Running a script on the interpreter, for one sample or for a batch."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from nbreg.errors import NbregError
from nbreg.estimate.distributions import Reference
from nbreg.language.programs import Assign, Statement
from nbreg.language.syntax import Call, Name, Node
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.r.session import ScriptSession
from nbreg.r.stats.random.stream import Stream
from nbreg.runtime.objects import Closure
from nbreg.runtime.values import Vector, scalar
from nbreg.teach.monte_carlo.draws import Draws, Pass
from nbreg.teach.monte_carlo.functions import FUNCTIONS
from nbreg.teach.monte_carlo.guard import Guarded
from nbreg.teach.monte_carlo.samples import SAMPLEWISE
from nbreg.teach.monte_carlo.script import Script

# A line that only shows something is run once, to check it. These show nothing, but have no use
# in later samples either.
_DRAWING = {"print", "cat", "message", "plot", "hist", "abline", "lines", "points", "legend"}


def _model_in(value: object) -> Model | None:
    """A fit's model. The table that `coeftest` gives stands for its fit, with its own errors."""
    if isinstance(value, Fit):
        return value.model
    if not isinstance(value, Vector) or "fit" not in value.attributes:
        return None
    model: Model = value.attributes["fit"].model
    reference = Reference(value.attributes["df"].values.item())
    return replace(model, covariance=replace(model.covariance, reference=reference))


@dataclass(frozen=True)
class NamedModel:
    """`name <- call`, and the fit that it gave in one sample."""

    name: str
    call: Node
    fit: Model


@dataclass(frozen=True)
class Step:
    """A statement that every sample runs."""

    node: Node
    model: NamedModel | None

    @classmethod
    def of(cls, node: Node, value: object) -> Step:
        model = _model_in(value)
        if model and isinstance(node, Assign) and isinstance(node.target, Name):
            return cls(node, NamedModel(node.target.name, node.value, model))
        return cls(node, None)

    def assigns(self, names: Container[str]) -> bool:
        targets = (part.target for part in self.node.walk() if isinstance(part, Assign))
        return any(name in names for target in targets for name in target.names)


@dataclass(eq=False)
class Plan:
    """A script at one position of its controls, as one sample's run has shown it to be.

    `start` holds the variables before the first random draw, which all samples share.
    """

    draws: Draws
    sample: int
    start: dict[str, Any] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    variables: dict[str, Any] = field(default_factory=dict)  # at the end of that sample
    models: dict[str, Model] = field(default_factory=dict)
    truths: dict[str, float] = field(default_factory=dict)
    estimators: list[str] = field(default_factory=list)  # empty if the script leaves it open
    lengths: list[int] = field(default_factory=list)  # of the standard draws
    uses_stream: bool = False  # R's own generator, as `sample` does

    @property
    def is_random(self) -> bool:
        return bool(self.lengths) or self.uses_stream

    @property
    def steps_to_last_model(self) -> list[Step]:
        """What follows, such as `b <- coef(m)`, changes no estimate, so a batch can skip it."""
        steps = list(self.steps)
        while steps and not steps[-1].assigns(self.models):
            steps.pop()
        return steps


class Replicator:
    """`variables` are the notebook's, as far as the script mentions them."""

    def __init__(self, script: Script, variables: dict[str, Any]) -> None:
        self._single = ScriptSession(variables, library=FUNCTIONS)
        self._batch = ScriptSession(variables, library=FUNCTIONS.extended(SAMPLEWISE))
        self._batch.library = Guarded(**vars(self._batch.library))
        self._script = script

    def _begin(self, session: ScriptSession, plan: Plan, samples: range) -> Pass:
        session.start_cell()
        session.workspace.variables = dict(plan.start)
        session.workspace.unshared.clear()
        current = session.state(Pass)
        current.begin(plan.draws, samples, is_batch=session is self._batch)
        return current

    def _only_shows(self, statement: Statement, node: Node) -> bool:
        if statement.target is not None or not isinstance(node, Call | Name):
            return False
        session = self._single
        name = node.function if isinstance(node, Call) else node.name
        is_own = isinstance(session.workspace.variables.get(name), Closure)
        if is_own or any(isinstance(part, Assign) for part in node.walk()):
            return False
        return session.visible or name in _DRAWING

    def _models(self, plan: Plan) -> dict[str, Model]:
        """The fits that this sample has named."""
        return {
            name: model
            for name, value in self._single.workspace.variables.items()
            if value is not plan.start.get(name) and (model := _model_in(value))
        }

    def explore(self, values: Mapping[str, Any], draws: Draws, sample: int) -> Plan:
        """Run the whole script for one sample, with its controls at `values`. A mistake raises."""
        session = self._single
        sliders = self._script.declared(values)
        plan = Plan(draws, sample, {name: scalar(value) for name, value in sliders.items()})
        current = self._begin(session, plan, range(sample, sample + 1))
        session.attached.clear()
        stream = session.state(Stream)
        stream.seed(draws.seed_of(sample))
        plan.lengths = current.lengths
        plan.truths = current.truths
        plan.estimators = current.estimators
        statements = self._script.statements(values)
        for at, statement in enumerate(statements):
            node = session.meaning(statement, statements[at + 1 :])
            calls = len(current.lengths)
            upcoming = stream.peek(1).item()
            value = session.value_of(node)
            used_stream = stream.peek(1).item() != upcoming
            plan.uses_stream |= used_stream
            has_drawn = used_stream or len(current.lengths) > calls
            if not plan.is_random:
                plan.start = dict(session.workspace.variables)
                session.workspace.unshared.clear()  # nothing may change these in place
            elif has_drawn or not self._only_shows(statement, node):
                plan.steps.append(Step.of(node, value))
        plan.models = self._models(plan)
        plan.variables = dict(session.workspace.variables)
        return plan

    def replicate(
        self, plan: Plan, sample: int, mistakes: dict[str, str] | None = None
    ) -> dict[str, Model]:
        """The models of one sample, less those that it gives no fit for. `mistakes` learns why."""
        mistakes = {} if mistakes is None else mistakes
        session = self._single
        current = self._begin(session, plan, range(sample, sample + 1))
        if plan.uses_stream:
            session.state(Stream).seed(plan.draws.seed_of(sample))
        for step in plan.steps:
            try:
                session.value_of(step.node)
            except NbregError as error:
                if step.model is None:
                    mistakes |= dict.fromkeys(plan.models.keys() - mistakes.keys(), error.message)
                    break
                mistakes[step.model.name] = error.message
                session.workspace.assign(step.model.name, None)
        for term, value in current.truths.items():
            if value != plan.truths.get(term):
                raise NbregError(
                    f"The truth of `{term}` changes from sample to sample."
                    " Make it a number, or a function of the sliders."
                )
        return self._models(plan)

    def batch_session(self, plan: Plan, samples: range) -> ScriptSession:
        """A session at the start of the plan's steps, in which each draw gives `Samples`."""
        self._begin(self._batch, plan, samples)
        return self._batch
