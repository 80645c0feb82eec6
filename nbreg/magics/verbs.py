"""The table of everything that a script can call. A new function of nbreg's goes into `_OWN`."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import nbreg
from nbreg.design.formula import is_formula
from nbreg.design.variables import FUNCTIONS
from nbreg.errors import NbregError, did_you_mean, listing
from nbreg.language.calls import Functions
from nbreg.language.evaluator import CallSite
from nbreg.language.syntax import Call, Name, Node, String
from nbreg.magics.models import MODELS
from nbreg.magics.objects import is_frame, to_argument
from nbreg.magics.r_base import BASE
from nbreg.magics.r_packages import PACKAGES
from nbreg.magics.r_stats import STATS
from nbreg.magics.script import Script
from nbreg.model.fit import Fit
from nbreg.model.spec import OPTIONS

VERBS = Functions(FUNCTIONS | BASE | MODELS | STATS | PACKAGES)

_OWN = [
    "breusch_godfrey", "breusch_pagan", "by_hand", "chow", "compare", "dataset", "datasets", "durbin_watson",
    "equation", "first_stage", "hypothesis", "margins", "optim", "plot", "reset", "sargan", "simulate", "steps",
    "white", "wu_hausman",
]  # fmt: skip
# These take an expression, which the Python function reads from text.
_EXPRESSIONS = {"by", "x", "colour", "focus", "weights", "subset", "vcov", "formula", "residual_x"}
_R_PANELS = {1: "residuals", 2: "qq", 3: "scale_location", 5: "leverage"}
_FORMS = {
    "optim": 'nbreg\'s `optim` minimises the sum of squares of a fit: write `optim(m, method = "BFGS")`.',
    "simulate": "nbreg's `simulate` opens the heteroskedasticity simulator: write `simulate(power = 2, n = 200)`.",
    "plot": 'nbreg\'s `plot` draws fits: write `plot(m)`, or `plot(m, kind = "fit")` for the data and the line.',
}


def _argument(script: Script, name: str, node: Node) -> Any:
    if name in _EXPRESSIONS and not isinstance(node, String):
        held = script.scope.workspace.variables.get(node.name) if isinstance(node, Name) else None
        if not isinstance(held, Fit) and (name != "by" or (held is None and "$" not in node.text)):
            return node.text
    return to_argument(script.evaluate(node))


def _as_r_means_it(name: str, given: list[Any], options: dict[str, Any]) -> None:
    """R has an `optim`, a `simulate` and a `plot` of its own."""
    fits = [thing for thing in [*given, *options.values()] if isinstance(thing, Fit)]
    if (name == "simulate" and fits) or (name in ("optim", "plot") and not fits):
        raise NbregError(_FORMS[name])
    if name == "plot" and given and isinstance(given[-1], int):
        options["which"] = given.pop()
    if name == "plot" and "which" in options:
        if not isinstance(which := options.pop("which"), int) or which not in _R_PANELS:
            raise NbregError("`which` is one of 1, 2, 3 and 5. Leave it out for all four panels.")
        options |= {"kind": _R_PANELS[which], "loess": True}
    elif (
        name == "plot"
        and len(fits) == 1
        and all(isinstance(thing, Fit) for thing in options.values())
    ):
        options["kind"] = "diagnostics"


def _call_own(script: Script, site: Call) -> object:
    name = site.function.rpartition("::")[2]
    if name in ("optim", "simulate") and {a.name for a in site.arguments} & {"par", "fn", "nsim"}:
        raise NbregError(_FORMS[name])
    function = getattr(nbreg, name)
    signature = inspect.signature(function)
    named = [
        p.name
        for p in signature.parameters.values()
        if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
    ]
    positional = [
        p.name for p in signature.parameters.values() if p.kind == p.POSITIONAL_OR_KEYWORD
    ]
    takes_fits = "fits" in signature.parameters
    given: list[Any] = []
    options: dict[str, Any] = {}
    for argument in site.arguments:
        key = argument.name or (positional[len(given)] if len(given) < len(positional) else "")
        if name == "optim" and given and not isinstance(given[0], Fit):
            raise NbregError(_FORMS[name])
        value = _argument(script, key, argument.value)
        if (
            argument.name is None
            and takes_fits
            and isinstance(value, Fit)
            and isinstance(argument.value, Name)
        ):
            key = (
                "" if argument.value.name in [*named, *options] else argument.value.name
            )  # its name is its title
        if not key or (argument.name is None and not takes_fits):
            given.append(value)
        elif key in options:
            raise NbregError(f"`{key}` is given twice. Keep one.", argument.place)
        elif (
            key in named
            or (takes_fits and isinstance(value, Fit))
            or (name, key) == ("plot", "which")
        ):
            options[key] = value
        else:
            advice = (
                did_you_mean(key, named)
                or f" It takes {listing((f'`{each}`' for each in named), 14)}."
            )
            raise NbregError(f"nbreg's `{name}` has no argument `{key}`.{advice}", argument.place)
    _as_r_means_it(name, given, options)
    try:
        signature.bind(*given, **options)
    except TypeError as error:
        raise NbregError(
            f"The call of `{name}` doesn't fit: {error}. It takes {listing(named, 14)}."
        ) from None
    return function(*given, **options)


@VERBS.add(*_OWN, quoted=["*", "**"])
def own(site: CallSite, *unnamed: Node, **named: Node) -> object:
    return _call_own(Script.at(site), site.call)


def _model_or_data(script: Script, site: Call, arguments: Mapping[str, Node]) -> Any:
    first = next((a.value for a in site.arguments if a.name in (None, "formula")), None)
    if first is not None and (
        is_formula(first) or isinstance(script.evaluate(first), str) or isinstance(first, String)
    ):
        own = tuple(a for a in site.arguments if a.name in (None, "formula", "data", *OPTIONS))
        return script.evaluate(replace(site, function="lm", arguments=own))
    if first is not None and not is_frame(found := script.evaluate(first)):
        return found
    if (node := first or arguments.get("data") or script.shared.get("data")) is not None:
        return script.frame(node)
    if len(frames := script.scope.workspace.frames()) != 1:
        raise NbregError("Say what to explore, as in `%explore wage ~ educ, data = wage1`.")
    return script.frame(Name(*frames))


@VERBS.add("explore", quoted=["*", "**"])
def explore(site: CallSite, *unnamed: Node, **named: Node) -> object:
    script = Script.at(site)
    start = _model_or_data(script, site.call, named)
    just_fitted = isinstance(start, Fit) and not (
        unnamed and script.scope.find(unnamed[0]) is start
    )
    taken = ("data", "formula", *OPTIONS) if just_fitted else ("data",)
    options = {
        name: _argument(script, name, node) for name, node in named.items() if name not in taken
    }
    formula = [_argument(script, "formula", node) for node in unnamed[1:2] if not just_fitted]
    return nbreg.explore(start, *formula, **options)
