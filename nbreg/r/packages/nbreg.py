"""nbreg's own functions. A script calls them with R's values."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nbreg import public
from nbreg.design.frame import Frame
from nbreg.errors import NbregError, did_you_mean, listing
from nbreg.language.syntax import Name, String
from nbreg.model.fit import Fit
from nbreg.model.spec import OPTIONS
from nbreg.r.packages.stepwise import SEVERAL
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_frame, named_list, to_python
from nbreg.runtime.environment import MISSING, UNWRITTEN, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import LIBRARY, Function, function, method, underlying
from nbreg.runtime.matching import EXTRA, Formals
from nbreg.runtime.objects import RFormula, RList, class_of
from nbreg.runtime.session import Impure
from nbreg.runtime.values import Factor
from nbreg.runtime.vectors import is_text

# These take an expression, which the Python function reads from text.
_EXPRESSIONS = frozenset(
    {
        "x",
        "colour",
        "color",
        "focus",
        "weights",
        "subset",
        "vcov",
        "errors",
        "bootstrap",
        "formula",
        "residual_x",
    }
)
# These take a column's name, or values.
_GROUPS = frozenset({"by", "unit", "time"})
_FIRST_STAGES = "first_stages"
MODEL_ARGUMENTS = ("data", *OPTIONS)
_NOT_FOR_SCRIPTS = ("Fit", "NbregError", "Test", "load", "load_ipython_extension")


def as_python_takes_it(thing: object) -> Any:
    """R's whole numbers are floats, and its vectors stand for lists."""
    if isinstance(thing, RFormula):
        return thing.node.text
    if isinstance(thing, RList):
        items = [as_python_takes_it(item) for item in thing.items]
        return dict(zip(thing.names, items, strict=True)) if thing.names else items
    result = to_python(thing)
    if isinstance(result, np.ndarray) and result.ndim == 1:
        return result.tolist()
    if isinstance(thing, Factor) and thing.names is not None and thing.index is None:
        return dict(zip(map(str, thing.names), thing.labels(), strict=True))
    return int(result) if isinstance(result, float) and result.is_integer() else result


def python_argument(name: str, given: Promise) -> Any:
    node = given.node
    if (name in _EXPRESSIONS or name in _GROUPS) and not (
        isinstance(node, String) or node is UNWRITTEN
    ):
        held = given.env.find_variable(node.name) if isinstance(node, Name) else MISSING
        is_word = is_text(held) and len(held) == 1
        has_values = name in _GROUPS and (held is not MISSING or "$" in node.text)
        if not (is_word or has_values or isinstance(held, Fit | RFormula)):
            return None if node.text == "NULL" else node.text
    return as_python_takes_it(given.table if name == "data" else given.value)


def _titled(fits: list[Promise], taken: tuple[str, ...]) -> tuple[list[Any], dict[str, Any]]:
    """Each fit goes by the name that it is given, or that of its variable, or by its place."""
    named: dict[str, Any] = {}
    for given in fits:
        value = given.value
        if isinstance(value, RList):
            titles = None if SEVERAL in class_of(value) else value.names
            entries = zip(titles or [""] * len(value), value.items, strict=True)
        else:
            own = (
                given.node.name
                if isinstance(given.node, Name) and given.node is not UNWRITTEN
                else ""
            )
            entries = zip([given.name or own], [value], strict=True)
        for title, fit in entries:
            usable = title and title not in taken and title not in named
            named[title if usable else f"({len(named) + 1})"] = as_python_takes_it(fit)
    if all(title.startswith("(") for title in named):
        return list(named.values()), {}
    return [], named


def _public(context: Context) -> Callable[..., Any]:
    """These draw and make widgets by themselves, so only a script may call them."""
    if context.session.is_pure:
        raise Impure
    run: Callable[..., Any] = public.load(context.name)
    return run


def call_own(context: Context, *dots: Promise) -> Any:
    run = _public(context)
    signature = inspect.signature(run)
    formals = replace(Formals.of(signature.parameters.values()), literal=True)
    slots = formals.match(context.name, dots)
    extras = [given for given, slot in zip(dots, slots, strict=True) if slot == EXTRA]
    options = {
        slot: python_argument(slot, given)
        for given, slot in zip(dots, slots, strict=True)
        if slot != EXTRA
    }
    if "fits" in signature.parameters:
        _refuse_unknown_options(context, extras, formals)
        unnamed, named = _titled(extras, formals.names)
    else:
        unnamed = [python_argument("", given) for given in extras if given.name is None]
        named = {given.name: python_argument(given.name, given) for given in extras if given.name}
    leading = formals.names[: formals.positional if unnamed else formals.nameless]
    return run(
        *[options.pop(name) for name in leading if name in options], *unnamed, **options, **named
    )


def _refuse_unknown_options(context: Context, extras: list[Promise], formals: Formals) -> None:
    for given in extras:
        if given.name and not isinstance(given.value, Fit):
            advice = did_you_mean(given.name, formals.names)
            advice = advice or f" It takes {listing((f'`{name}`' for name in formals.names), 20)}."
            message = f"nbreg's `{context.name}` has no argument `{given.name}`.{advice}"
            raise NbregError(message, given.place)


for _name in public.NAMES:
    if _name not in _NOT_FOR_SCRIPTS:
        LIBRARY.fallbacks[_name] = Function(call_own)


@function("check", invisible=True)
def check(context: Context, *dots: Promise) -> bool:
    return bool(call_own(context, *dots))


@function("first_stage")
def first_stage(context: Context, fit: Fit) -> RFrame:
    frame = RFrame.from_table(_public(context)(fit))
    return frame.with_attributes(fit=fit, **{"class": (_FIRST_STAGES, "data.frame")})


@method("$", _FIRST_STAGES)
def _first_stage_part(x: RFrame, name: str) -> Any:
    if name != "fits":
        return x.column(name)
    return named_list(public.load("first_stage")(x.attributes["fit"]).fits)


@underlying(Mapping)
def _entries(mapping: Mapping[str, Any]) -> RList:
    return named_list(mapping)


@underlying("Optimum")
def _optimum(found: Any) -> RList:
    return named_list({"coef": found.coef, "path": found.path, "converged": found.converged})


@function("simulate")
def simulate(context: Context, *dots: Promise) -> Any:
    if any(each.name == "nsim" for each in dots) or any(
        each.name in (None, "object") and isinstance(each.value, Fit) for each in dots[:1]
    ):
        raise NbregError(
            "nbreg's `simulate` opens the heteroskedasticity simulator: write"
            " `simulate(power = 2, n = 200)`. To simulate from a fit, write `experiment(m)`."
        )
    return call_own(context, *dots)


def _frame_to_explore(context: Context, given: Promise | None) -> Any:
    if given is None and "data" in context.shared:
        given = Promise(None, context.shared["data"], context.env)
    if given is None:
        frames = context.session.frames()
        if len(frames) != 1:
            raise NbregError("Say what to explore, as in `%explore wage ~ educ, data = wage1`.")
        given = Promise(None, Name(*frames), context.env)
    if isinstance(given.node, String):
        given = Promise(None, Name(given.node.value, place=given.place), given.env)
    return Frame.of(as_frame(given.table), given.text)


def _opening(context: Context, dots: Sequence[Promise]) -> tuple[Any, list[Promise]]:
    """The fit or the frame that the explorer opens on, and the arguments that gave it."""
    first = next((each for each in dots if each.name in (None, "formula")), None)
    start = None if first is None else first.table
    if isinstance(start, RFormula) or is_text(start):
        for_model = [each for each in dots if each.name in (None, "formula", *MODEL_ARGUMENTS)]
        return context.call("lm", *for_model), for_model
    data = next((each for each in dots if each.name == "data"), None)
    if start is None or isinstance(start, RFrame | RList):
        start = _frame_to_explore(context, first or data)
    return start, list(filter(None, (first, data)))


@function("explore")
def explore(context: Context, *dots: Promise) -> Any:
    """Takes a model's arguments, a fit or a frame, and then the explorer's own options."""
    run = _public(context)
    start, used = _opening(context, dots)
    rest = [each for each in dots if each not in used]
    unnamed = [python_argument("formula", each) for each in rest if each.name is None]
    options = {each.name: python_argument(each.name, each) for each in rest if each.name}
    return run(start, *unnamed, **options)
