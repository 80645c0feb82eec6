"""stats: `lm` and `glm`, and the reading of arguments that every fitting function shares."""

from __future__ import annotations

import weakref
from dataclasses import dataclass, field, replace

import numpy as np

from nbreg.design.evaluation import function_name, operand_value
from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.design.timeline import Declaration, time_order
from nbreg.design.updating import with_offset, without_offset
from nbreg.design.variables import lag_calls
from nbreg.errors import NbregError, count, r_gives
from nbreg.estimate.families import FAMILIES, Family
from nbreg.estimate.irls import CONVERGED
from nbreg.language.parser import parse
from nbreg.language.programs import Block, If
from nbreg.language.syntax import (
    NULL,
    Argument,
    Call,
    Group,
    Member,
    Name,
    Node,
    Number,
    String,
    joined,
    split,
)
from nbreg.model.families import read_family
from nbreg.model.fit import Fit
from nbreg.model.fitting import estimate
from nbreg.model.options import unless_null
from nbreg.model.spec import OPTIONS, Spec
from nbreg.r.base.console import Coding
from nbreg.r.data_sets import with_series
from nbreg.r.packages.fixest_terms import with_subscripts
from nbreg.r.stats.models import data_lookup
from nbreg.r.stats.models.contrasts import coded_as, require_coded
from nbreg.r.stats.models.departures import note_departures
from nbreg.r.stats.models.fits import PaddedFit
from nbreg.r.stats.models.formulas import two_sided
from nbreg.r.stats.models.homes import with_home
from nbreg.r.stats.models.scope import (
    NO_COLUMNS,
    FrameColumns,
    Scope,
    Taken,
    frame_of_bare_terms,
    frame_of_variables,
)
from nbreg.r.stats.models.shifts import hold_shifts_to_r
from nbreg.r.timeseries.timing import is_series
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, named_list, to_python
from nbreg.runtime.environment import MISSING, UNWRITTEN, Environment, Promise
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import Builtin, RFormula, RList, class_of
from nbreg.runtime.operators import one_condition
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import is_text

Given = dict[str, Promise]
# These only say what R is to keep in its own object.
STORAGE = ("model", "x", "y", "qr")
_ONLY_DATA = {"data"}
_OMIT = (None, Name("na.omit"), String("na.omit"))
_EXCLUDE = (Name("na.exclude"), String("na.exclude"))


def given(**arguments: Promise | None) -> Given:
    return {name: promise for name, promise in arguments.items() if promise is not None}


def with_shared(context: Context, own: Given) -> Given:
    """A model's own arguments, over those on the first line of the cell."""
    top = context.session.workspace
    return {name: Promise(name, node, top) for name, node in context.shared.items()} | own


def _with_numbers(node: Call, env: Environment) -> Node:
    """`NW(lags)` or `bootstrap(reps)`, where the script holds the number."""

    def settled(argument: Argument) -> Argument:
        names = () if argument.name == "cluster" else argument.value.names
        if not names or not all(_is_number(env.find_variable(name)) for name in names):
            return argument
        return replace(argument, value=Number(to_python(Promise(None, argument.value, env).value)))

    return replace(node, arguments=tuple(map(settled, node.arguments)))


def _is_number(value: object) -> bool:
    return isinstance(value, Vector) and value.kind == "number" and value.size == 1


def _branch(node: Node, env: Environment) -> Node:
    """The side of an `if` that holds, as it is written."""
    match node:
        case Group(If() as inner) | Block((inner,)):
            return _branch(inner, env)
        case If(condition, then, otherwise):
            holds = one_condition(Promise(None, condition, env).value, "if")
            if holds is None:
                raise NbregError("`if` needs TRUE or FALSE, and this is NA.", condition.place)
            return _branch(then if holds else otherwise or NULL, env)
    return node


def _option(name: str, promise: Promise) -> object:
    """Syntax stays syntax. A variable that holds a word, a formula or a family stands for it."""
    node = _branch(promise.node, promise.env)
    if node.text == "NULL" or (name, node.text) == ("subset", "TRUE"):
        return None
    promise = promise if node is promise.node else Promise(name, node, promise.env)
    if name in ("vcov", "errors") and isinstance(node, Call) and node.function != "random":
        return _with_numbers(node, promise.env)
    is_family_call = name == "family" and function_name(node) in FAMILIES
    is_variable = isinstance(node, Name) and promise.env.find_variable(node.name) is not MISSING
    if not (is_family_call or is_variable or node is UNWRITTEN):
        return node
    value = promise.value
    if value is None or isinstance(value, Family):
        return value
    if name in ("weights", "subset"):
        return to_python(as_atomic(value)) if node is UNWRITTEN else node
    if isinstance(value, RFormula):
        return value.node
    if isinstance(value, Builtin):
        return Name(value.name)
    return to_python(value) if is_text(value) or name == "tol" else node


def options_of(arguments: Given) -> dict[str, object]:
    return {name: _option(name, arguments[name]) for name in OPTIONS if name in arguments}


def with_contrasts(context: Context, spec: Spec) -> Spec:
    """Under those that `options` has set."""
    contrasts = context.state(Coding).contrasts
    return spec if contrasts == spec.contrasts else replace(spec, contrasts=contrasts)


def specified(context: Context, spec: Spec, arguments: Given) -> tuple[Spec, Frame]:
    """With the options set. The frame holds any that came as values rather than expressions."""
    return with_contrasts(context, spec).with_options(NO_COLUMNS, options_of(arguments))


def _refuse_idle_data(scope: Scope, formula: Formula, frame: Frame, taken: Taken) -> None:
    """For `lm(d$y ~ d$x, data = part_of_d)` R fits all of `d`, which may not be what is meant."""
    response = taken.values.get(formula.response.text)
    if response is None or len(response) <= len(frame) or "." in formula.regressors.names:
        return
    if not any(name.name in frame for name in scope.free_names([formula.node])):
        raise NbregError(
            f"`{formula.response.text}` has {len(response):,} values and `data` has"
            f" {count(len(frame), 'row')}, but no variable comes from `data`. Write the columns"
            " without `$`, or leave out `data`.",
            formula.response.place,
        )


def _has_own_rows(scope: Scope, nodes: list[Node], frame: Frame, taken: Taken) -> bool:
    """Whether the data only supply vectors of another length, as in `y[-1] ~ x[-n]`."""
    parts = nodes[0].children[0].walk()
    lengths = {len(taken.values[part.text]) for part in parts if part.text in taken.values}
    if lengths <= {1} or len(frame) in lengths or "." in nodes[0].names:
        return False
    return not any(name.name in frame for name in scope.free_names(nodes))


def _shortens(nodes: list[Node], frame: Frame) -> bool:
    """Whether a series' model is written for R's shorter `diff`, as `diff(y) ~ x[-1]` is."""
    if not any(lag_calls(nodes, frame)):
        return False
    matches = (split(part, "%in%") for node in nodes for part in node.walk())
    choices = {part.text for sides in matches for side in sides[1:] for part in side.walk()}
    values = (value for text, value in frame.outside.items() if text not in choices)
    is_short = (1 < len(value) < len(frame) and value.index is None for value in values)
    if not any(is_short):
        return False
    declared = Declaration.of(frame)
    return declared is None or time_order(frame, declared).is_plain


def frame_for(scope: Scope, spec: Spec, data: Promise | None, is_shared: bool = False) -> Frame:
    """The data, with whatever else the model names."""
    if data is None:
        scope = replace(scope, env=with_series(scope.env, spec.formula.node.names))
        return data_lookup.found_frame(scope, spec)
    nodes = spec.expressions()
    frame = data_lookup.given_frame(data)
    if data.is_evaluated and is_series(data.value) and "xts" not in class_of(data.value):
        scope = replace(scope, has_series=True)
    if frame is not None and is_shared:
        frame = data_lookup.beside_shared(scope, frame, nodes)
    if frame is None:
        return frame_of_variables(scope, nodes)
    taken = scope.taken(nodes, frame)
    joint = taken.into(frame)
    if not joint.outside:
        return joint
    _refuse_idle_data(scope, spec.formula, frame, taken)
    if _shortens(nodes, joint):
        columns = replace(scope, env=FrameColumns(scope.env, frame), sees_columns=True)
        return frame_of_variables(columns, nodes)
    return taken.alone() if _has_own_rows(scope, nodes, frame, taken) else joint


@dataclass
class FittedHere:
    """The fits of this cell, which have had its first line already."""

    fits: weakref.WeakSet[Fit] = field(default_factory=weakref.WeakSet)


def _is_condition(node: Node, frame: Frame) -> bool:
    value = operand_value(node, frame, None)
    if not node.names or not isinstance(value, Vector):
        return False
    return bool(np.isin(value.floats[~value.missing()], (0, 1)).all())


def _refuse_random_terms(regressors: Node, frame: Frame) -> None:
    """R's `lm` would read lme4's `(1 | g)` as a logical "or", which only conditions can mean."""
    for term in split(regressors, "+"):
        sides = split(term.inner, "|") if isinstance(term, Group) else []
        if len(sides) > 1 and not all(_is_condition(side, frame) for side in sides):
            raise NbregError(
                f"`{term.text}` is a term of a mixed model. For a random intercept write"
                " `errors = random(g)`; for more, use statsmodels' `mixedlm` in Python.",
                term.place,
            )


def _without_response(formula: Formula, frame: Frame) -> Formula:
    """In `d$y ~ .`, the dot leaves out the column y, as it does in `y ~ .`."""
    if "." not in formula.regressors.names:
        return formula
    members = (node.name for node in formula.response.walk() if isinstance(node, Member))
    columns = [Name(name) for name in members if name in frame]
    if not columns:
        return formula
    return formula.with_regressors(joined("-", [Group(formula.regressors), *columns]))


def _bare_frame(env: Environment, terms: tuple[Node, ...], data: Promise | None) -> Frame | None:
    """For a loop's model, whose terms are all columns of `data`, or else all plain vectors."""
    if data is None:
        return None if data_lookup.frames_in_scope(env) else frame_of_bare_terms(env, terms)
    frame = data_lookup.given_frame(data)
    columns = () if frame is None else frame.keys
    return frame if all(isinstance(term, Name) and term.name in columns for term in terms) else None


def prepared(context: Context, env: Environment, spec: Spec, own: Given) -> tuple[Spec, Frame]:
    """What to estimate, from a formula written in `env` and the arguments of its call."""
    if spec.bare_terms and not context.shared and own.keys() <= _ONLY_DATA:
        frame = _bare_frame(env, spec.bare_terms, own.get("data"))
        if frame is not None:
            return with_contrasts(context, spec), frame
    arguments = with_shared(context, own)
    spec, values = specified(context, spec, arguments)
    if spec.formula.effects and "[" in spec.formula.effects.text:
        data = data_lookup.given_frame(arguments["data"]) if "data" in arguments else None
        spec = replace(spec, formula=with_subscripts(spec.formula, env, data))
    frame = frame_for(Scope(env), spec, arguments.get("data"), is_shared="data" not in own)
    formula = _without_response(spec.formula, frame)
    spec = spec if formula is spec.formula else replace(spec, formula=formula)
    return spec, frame.with_outside(values.outside)


def fitted(context: Context, env: Environment, spec: Spec, frame: Frame, kind: type[Fit]) -> Fit:
    fit = kind(note_departures(estimate(with_contrasts(context, spec), frame)))
    if not spec.bare_terms:
        hold_shifts_to_r(context.session, fit.model.sample)
    if context.shared:
        context.cell_state(FittedHere).fits.add(fit)
    return with_home(fit, env)


def new_fit(
    context: Context,
    env: Environment,
    spec: Spec,
    own: Given,
    na_action: Node | None = None,
    kind: type[Fit] = Fit,
) -> Fit:
    pads = na_action is not None and na_action in _EXCLUDE
    if na_action is not None and not pads:
        check_na_action(na_action)
    spec, frame = prepared(context, env, spec, own)
    if not spec.bare_terms:
        _refuse_random_terms(spec.formula.regressors, frame)
    if spec.codings:
        require_coded(spec, frame)
    return fitted(context, env, spec, frame, PaddedFit if pads else kind)


def check_na_action(na_action: Node | None) -> None:
    if na_action not in _OMIT:
        raise NbregError("nbreg's `na.action` is `na.omit`, or `na.exclude` for `lm` and `glm`.")


def offset_by(spec: Spec, offset: Node | None) -> Spec:
    """With the argument `offset =` in place of any that it had."""
    if offset is None:
        return spec
    formula = spec.formula
    if spec.offset is not None:
        formula = without_offset(formula, spec.offset)
    offset = unless_null(offset)
    return replace(spec, formula=with_offset(formula, offset), offset=offset)


@function("lm", ignore=STORAGE)
def lm(
    context: Context,
    formula: Promise,
    data: Promise | None = None,
    subset: Promise | None = None,
    weights: Promise | None = None,
    *,
    vcov: Promise | None = None,
    tol: Promise | None = None,
    family: Promise | None = None,
    errors: Promise | None = None,
    offset: Node | None = None,
    na_action: Node | None = None,
    contrasts: RList | None = None,
) -> Fit:
    written, env = two_sided(formula)
    spec = coded_as(offset_by(Spec.of(written), offset), contrasts)
    own = given(
        data=data, subset=subset, weights=weights, vcov=vcov, tol=tol, family=family, errors=errors
    )
    fit = new_fit(context, env, spec, own, na_action)
    if family is not None and not fit.model.is_linear and _is_typed_as_lm(context.node):
        r_gives("least squares, since its `lm` ignores `family`. This is the fit of `glm`.")
    return fit


def _is_typed_as_lm(call: Call) -> bool:
    """A bare formula is a call of `lm` too, but no line of R."""
    return call.place is not None and call.place.source.startswith("lm(", call.place.start)


@function("glm", ignore=(*STORAGE, "trace"))
def glm(
    context: Context,
    formula: Promise,
    family: Promise | None = None,
    data: Promise | None = None,
    weights: Promise | None = None,
    subset: Promise | None = None,
    *,
    vcov: Promise | None = None,
    tol: Promise | None = None,
    offset: Node | None = None,
    na_action: Node | None = None,
    control: RList | None = None,
    maxit: int | None = None,
    contrasts: RList | None = None,
) -> Fit:
    written, env = two_sided(formula)
    spec = coded_as(offset_by(Spec(written, family=FAMILIES["gaussian"]), offset), contrasts)
    own = given(data=data, subset=subset, weights=weights, vcov=vcov, tol=tol, family=family)
    fit = new_fit(context, env, spec, own, na_action)
    if control is not None:
        settings = context.call("do.call", "glm.control", control)
        maxit = int(settings.get("maxit").floats.item())
        if settings.get("epsilon").floats.item() != CONVERGED:
            r_gives(f"other last digits. nbreg's `epsilon` is always {CONVERGED:g}.")
    if maxit is not None and context.call("$", fit, "iter").floats.item() > maxit:
        raise NbregError(f"The fit needs more than {count(maxit, 'iteration')}. Raise `maxit`.")
    return fit


@function("glm.control")
def glm_control(epsilon: float = CONVERGED, maxit: int = 25, trace: bool = False) -> RList:
    if epsilon > CONVERGED:
        raise NbregError(f"nbreg's fits run until `epsilon` is {CONVERGED:g}. Leave it out.")
    return named_list({"epsilon": epsilon, "maxit": maxit, "trace": trace})


@function(*FAMILIES)
def family_of(context: Context, link: Promise | None = None) -> Family:
    if link is None:
        return FAMILIES[context.name]
    is_bare = isinstance(link.node, Name) and link.env.find_variable(link.node.name) is MISSING
    word = link.node if is_bare else String(str(to_python(link.value)))
    return read_family(Call(context.name, (Argument("link", word),), place=context.node.place))


@method("print", Family)
def print_family(x: Family) -> str:
    return f"Family: {x.r_name}\nLink function: {x.link.name}"


@method("$", Family)
def family_part(x: Family, name: str) -> str:
    parts = {"family": x.r_name, "link": x.link.name}
    if name not in parts:
        raise NbregError(f"There is no part `{name}` here. There are `family` and `link`.")
    return parts[name]


def current_frame(env: Environment, old: Frame) -> Frame:
    """As in R, the data are looked up again, if what their expression names is still there."""
    if not old.name:
        return old
    try:
        frame = data_lookup.given_frame(Promise(None, parse(old.name), env))
    except NbregError:
        return old
    return old if frame is None else frame.with_outside(old.outside, old.captured)
