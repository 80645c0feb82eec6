"""Where a model's variables were found: in the function that fitted it, or among the globals.

R keeps the formula's whole environment. Here only the local variables that it names are kept.
"""

from __future__ import annotations

import weakref
from dataclasses import dataclass, field

from nbreg.design.frame import Frame
from nbreg.errors import NbregError
from nbreg.language.syntax import Argument, Node
from nbreg.model.fit import Fit
from nbreg.model.prediction import constants
from nbreg.r.stats.models.capture import captured
from nbreg.r.stats.models.fits import AnyFit
from nbreg.r.stats.models.scope import FrameColumns
from nbreg.runtime.compiler import Interpreter
from nbreg.runtime.environment import MISSING, Environment
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import LIBRARY
from nbreg.runtime.objects import Closure
from nbreg.runtime.session import Session, Setting
from nbreg.runtime.values import Value
from nbreg.runtime.vectors import same_entries


@dataclass
class _Home:
    env: weakref.ref[Environment]  # which may hold the fit, and must not keep it alive
    local: dict[str, object]


@dataclass
class _Homes(Setting):
    of: weakref.WeakKeyDictionary[Fit, _Home] = field(default_factory=weakref.WeakKeyDictionary)


def _outside_names(fit: Fit) -> set[str]:
    frame = fit.model.sample.frame
    names = {name for node in fit.model.spec.expressions() for name in node.names}
    return {name for name in names if name not in frame} | frame.captured.keys()


def with_home(fit: AnyFit, env: Environment) -> AnyFit:
    """`env` is where the formula was written."""
    frame = fit.model.sample.frame
    if not frame.outside and not frame.captured:
        return fit
    env.session.state(_Homes).of[fit] = _Home(
        weakref.ref(env), _locals(fit, env) if env.parent else {}
    )
    return fit


def _locals(fit: Fit, env: Environment) -> dict[str, object]:
    frame = fit.model.sample.frame
    *inner, _ = env.chain()
    names = _outside_names(fit)
    local = {}
    for name in {name for each in inner for name in names if name in each.variables}:
        value = env.find(name, columns=False)
        is_data = isinstance(value, (Value, RFrame))
        local[name] = value if is_data else frame.captured.get(name, MISSING)
    return local


def with_home_of(original: Fit, copy: AnyFit, session: Session) -> AnyFit:
    homes = session.state(_Homes).of
    if original in homes:
        homes[copy] = homes[original]
    return copy


def formula_environment(fit: Fit, caller: Environment) -> Environment:
    """The caller's, except that the model's own variables mean what they did in its formula."""
    home = caller.session.state(_Homes).of.get(fit)
    if home is None or home.env() is caller:
        return caller
    chain = list(caller.chain())
    written = next((env for env in chain if env is home.env()), None)
    written = written or Environment(chain[-1], home.local)
    shadowed = (
        name
        for name in _outside_names(fit)
        if name in home.local or any(name in env.variables for env in chain[:-1])
    )
    found = {name: written.find_variable(name) for name in shadowed}
    return Environment(caller, {name: each for name, each in found.items() if each is not MISSING})


def _computed_now(node: Node, top: Environment, frame: Frame) -> object:
    """In a pure session, so that nothing is drawn or printed. None if it can't be."""
    variables = {name: top.find_variable(name) for name in node.names}
    session = Interpreter(LIBRARY)
    try:
        with session.running():
            return session.evaluate(
                node, FrameColumns(Environment(None, variables, session), frame)
            )
    except NbregError:
        return None


def with_current_globals(fit: Fit, frame: Frame, caller: Environment) -> Frame:
    """The data, with the model's constants and functions as R would find them now."""
    home = caller.session.state(_Homes).of.get(fit)
    if home is None:
        return frame
    *_, top = caller.chain()
    kept = constants(fit.model)
    values = {}
    for node in (part for each in fit.model.spec.expressions() for part in each.walk()):
        is_constant = node.text in kept and not isinstance(node, Argument)
        if is_constant and home.local.keys().isdisjoint(node.names):
            now = _computed_now(node, top, frame)
            if isinstance(now, Value) and not same_entries(now, kept[node.text]):
                values[node.text] = now
    functions = {name: top.find_function(name) for name in frame.captured if name not in home.local}
    copies = {
        name: captured(function, caller.session)
        for name, function in functions.items()
        if isinstance(function, Closure)
    }
    return frame.with_outside(values, copies)
