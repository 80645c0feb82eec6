"""dplyr's older verbs, such as `summarise_at` and `top_n`, in terms of the newer ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from nbreg.design.evaluation import function_name
from nbreg.errors import NbregError
from nbreg.language.parser import parse
from nbreg.language.syntax import Argument, Call, Name, Prefix
from nbreg.r.packages.dplyr.grouped import Grouped, as_tibble, group_names, rows_of, with_groups
from nbreg.r.packages.dplyr.selection import selected
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_list
from nbreg.runtime.environment import Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RFormula, RList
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
    # In a summary, positions count the columns that are not the groups'.
    is_mutation = context.name == "mutate_at"
    offered = data if is_mutation else data.select(_choose(context, data, "everything()"))
    chosen = selected(context, offered, [Promise(None, node, _vars.env)])
    if any(old != new for old, new in chosen.items()):
        raise NbregError("nbreg's `vars` doesn't rename. Use `rename` afterwards.", node.place)
    if grouping := chosen.keys() & group_names(data):
        raise NbregError(f"`{min(grouping)}` makes the groups. Leave it out, or `ungroup` first.")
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


@function("rename_all")
def rename_all(context: Context, data: RFrame, /, _funs: object) -> Any:
    is_wrapped = isinstance(_funs, RList) and len(_funs) == 1
    return context.call("rename_with", data, as_list(_funs).items[0] if is_wrapped else _funs)


@function("funs", lacks=[".args"])
def functions(*dots: Promise) -> RList:
    """Each is a function's name, or a call on `.`. Several go by their functions' names."""
    nodes = [each.node for each in dots]
    calls = [
        Call(n.name, (Argument(None, Name(".")),)) if isinstance(n, Name) else n for n in nodes
    ]
    titles = [each.name for each in dots]
    if len(dots) > 1:
        own = [function_name(call) for call in calls]
        titles = [title or name for title, name in zip(titles, own, strict=True)]
        if not all(titles):
            raise NbregError("Name each of these, as in `funs(square = .^2, mean)`.")
    formulas = [
        RFormula(Prefix("~", call), each.env) for call, each in zip(calls, dots, strict=True)
    ]
    return RList(formulas, [str(title) for title in titles] if any(titles) else None)


@function("do")
def for_each_group(context: Context, data: RFrame, /, *dots: Promise) -> Any:
    """The frames that an expression gives, with `.` for each group's rows, one below another."""
    if len(dots) != 1 or dots[0].name:
        raise NbregError("nbreg's `do` gives frames only, as in `do(tidy(lm(y ~ x, data = .)))`.")
    groups = Grouped.of(context, data)
    keys, parts = groups.key_columns(), []
    for at, rows in enumerate(context.progress(groups.members, len(groups.members))):
        own = rows_of(with_groups(data, ()), rows)
        part = context.evaluate(dots[0].node, Environment(dots[0].env, {".": own}))
        if not isinstance(part, RFrame):
            raise NbregError("What is inside `do` must give a frame. Wrap it in `data.frame`.")
        if not groups.keys:
            return part
        absent = keys.select(name for name in keys.names if name not in part)
        parts.append(absent.take(np.full(len(part), at)).renumbered().beside(part))
    return with_groups(as_tibble(context.call("bind_rows", RList(parts))), groups.keys)
