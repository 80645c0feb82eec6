"""dplyr's older verbs, such as `summarise_at` and `top_n`, in terms of the newer ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from nbreg.errors import NbregError
from nbreg.language.parser import parse
from nbreg.language.syntax import Call, String
from nbreg.r.packages.dplyr.grouped import group_names
from nbreg.r.packages.dplyr.selection import selected
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, refuse
from nbreg.runtime.objects import RList
from nbreg.runtime.values import text

_VERBS = ("summarise", "summarize", "mutate")


def _choose(context: Context, data: RFrame, choice: str, **variables: Any) -> list[str]:
    """The columns that a selection gives, apart from those of the groups."""
    given = Promise(None, parse(choice), Environment(context.env, variables))
    return [name for name in selected(context, data, [given]) if name not in group_names(data)]


def _titled(functions: object, columns: int) -> list[tuple[str, object]]:
    """Each function, with the pattern of its results' names."""
    if not isinstance(functions, RList):
        return [("{.col}", functions)]
    if len(functions) == 1 and not functions.names:
        return [("{.col}", functions.items[0])]
    names = functions.names or [""] * len(functions)
    start = "" if columns == 1 else "{.col}_"
    titles = (f"{start}{name or f'fn{at + 1}'}" for at, name in enumerate(names))
    return list(zip(titles, functions.items, strict=True))


def _across(
    context: Context, data: RFrame, columns: list[str], functions: object, dots: Sequence[Promise]
) -> Any:
    node = parse("across(all_of(.chosen), .function, ..., .names = .pattern)")
    steps = []
    for pattern, each in _titled(functions, len(columns)):
        variables = {".chosen": text(columns), ".function": each, ".pattern": text([pattern])}
        steps.append(Promise(None, node, Environment(context.env, variables | {"...": list(dots)})))
    return context.call(context.name.partition("_")[0], data, *steps)


@function(*(f"{verb}_all" for verb in _VERBS))
def on_all(context: Context, data: RFrame, /, _funs: object, *dots: Promise) -> Any:
    return _across(context, data, _choose(context, data, "everything()"), _funs, dots)


@function(*(f"{verb}_at" for verb in _VERBS), lacks=[".cols"])
def on_named(
    context: Context, data: RFrame, /, _vars: Promise, _funs: object, *dots: Promise
) -> Any:
    node = _vars.node
    if isinstance(node, Call) and node.function == "vars":
        node = Call("c", node.arguments, place=node.place)
    # Positions count the columns that are not the groups'.
    is_numbers = not node.names and not any(isinstance(part, String) for part in node.walk())
    offered = data.select(_choose(context, data, "everything()")) if is_numbers else data
    chosen = selected(context, offered, [Promise(None, node, _vars.env)])
    if any(old != new for old, new in chosen.items()):
        raise NbregError("nbreg's `vars` doesn't rename. Use `rename` afterwards.", node.place)
    return _across(context, data, list(chosen), _funs, dots)


@function(*(f"{verb}_if" for verb in _VERBS))
def on_matching(
    context: Context, data: RFrame, /, _predicate: object, _funs: object, *dots: Promise
) -> Any:
    columns = _choose(context, data, "where(test)", test=_predicate)
    return _across(context, data, columns, _funs, dots)


@function("select_if")
def select_if(context: Context, data: RFrame, /, _predicate: object) -> RFrame:
    kept = {*group_names(data), *_choose(context, data, "where(test)", test=_predicate)}
    return data.select(name for name in data.names if name in kept)


@function("top_n")
def top_n(context: Context, x: RFrame, n: float, wt: Promise) -> Any:
    """Unlike `slice_max`, it keeps the order of the rows. A negative `n` takes the lowest."""
    key = f"desc({wt.text})" if n > 0 else wt.text
    return context.call("filter", x, Promise(None, parse(f"min_rank({key}) <= {abs(n)}"), wt.env))


refuse("funs", advice="Write `list(mean = mean, sd = sd)`.")
