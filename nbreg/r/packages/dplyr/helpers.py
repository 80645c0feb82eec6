"""Functions of whole columns that dplyr's verbs are used with."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nbreg.design.evaluation import TermScope, TermSession
from nbreg.design.timeline import Declaration
from nbreg.errors import NbregError, r_gives
from nbreg.language.syntax import Chain, Prefix
from nbreg.r.base.grouping import Grouping, sort_codes
from nbreg.r.packages.dplyr.masks import Mask
from nbreg.r.packages.dplyr.selection import in_mask
from nbreg.runtime.coercion import categories, relabelled
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import LIBRARY, function
from nbreg.runtime.objects import RFormula, RList, described
from nbreg.runtime.rows import paired
from nbreg.runtime.values import Factor, Value, Vector, label_of, text
from nbreg.runtime.vectors import (
    as_integers,
    as_words,
    concatenated,
    is_factor,
    is_integer,
    is_text,
    nan_entries,
    pick,
    shaped_like,
)


@function("n")
def group_size(context: Context) -> int:
    return Mask.around(context).size


@function("n_distinct", "uniqueN")
def distinct_values(x: Value, *, na_rm: bool = False) -> int:
    return Grouping.of([x.take(~x.missing()) if na_rm else x]).size


def chosen_from(options: Sequence[Value | None], choices: np.ndarray, like: Value) -> Value:
    """Row by row, the entry of the option that `choices` numbers. None and -1 are missing."""
    given = [
        (at, paired(like, option)[1])
        for at, option in enumerate(options)
        if option is not None and not (option.kind == "logical" and option.missing().all())
    ]
    parts = [option for _, option in given]
    if len({option.kind in ("text", "factor", "ordered") for option in parts}) > 1:
        raise NbregError("The results mix text with numbers. Make them all one or the other.")
    if not all(map(is_factor, parts)):
        parts = [text(as_words(part)) if is_factor(part) else part for part in parts]
    sources = np.full(len(choices), -1)
    start = 0
    for at, option in given:
        if option.size not in (1, len(choices)):
            raise NbregError(
                f"A result has {option.size:,} values for {len(choices):,} rows. Give one value,"
                " or one for each row."
            )
        sources = np.where(choices == at, start + np.arange(option.size), sources)
        start += option.size
    result = pick(concatenated(parts), sources)
    return result.indexed(like.index, like.origin) if len(like) == len(result) else result


def _flags(condition: Value) -> np.ndarray:
    if condition.kind != "logical":
        raise NbregError(
            f"A condition must be TRUE or FALSE, and this is {described(condition)}."
            " Compare, as in `female == 1`."
        )
    return np.asarray(condition.data, dtype=float).ravel()


@function("if_else", "fifelse")
def if_else(condition: Value, true: Value, false: Value, missing: Value | None = None) -> Value:
    flags = _flags(condition)
    choices = np.select([flags == 1, flags == 0], [0, 1], 2)
    return chosen_from([true, false, missing], choices, like=condition)


@function("case_when")
def case_when(context: Context, *cases: RFormula, _default: Value | None = None) -> Value:
    """The first condition that holds decides."""
    if not cases or not all(isinstance(case.node, Chain) for case in cases):
        raise NbregError('Write each case as `condition ~ value`, as in `educ < 12 ~ "low"`.')
    conditions, results = (
        [as_atomic(context.evaluate(case.node.children[side], case.env)) for case in cases]
        for side in (0, 1)
    )
    like = max([*conditions, *results], key=lambda value: (len(value) != 1, len(value)))
    holds = [np.broadcast_to(_flags(paired(like, each)[1]) == 1, len(like)) for each in conditions]
    choices = np.select(holds, list(range(len(cases))), len(cases))
    return chosen_from([*results, _default], choices, like)


@function(
    "recode",
    lacks=[
        "var",
        "recodes",
        "as.factor",
        "as.numeric",
        "levels",
        "to.value",
        "interval",
        "separator",
    ],
)
def recode(
    context: Context,
    x: Value,
    /,
    *dots: Promise,
    _default: Value | None = None,
    _missing: Value | None = None,
) -> Value:
    """dplyr's: `old = new`, or for numbers the replacements of 1, 2, 3 in turn."""
    news = [as_atomic(each.value) for each in dots]
    olds = [each.name or str(at) for at, each in enumerate(dots, start=1)]
    unnamed = [new for each, new in zip(dots, news, strict=True) if not each.name]
    if not dots or any(isinstance(x, Factor) or "=" in str(as_words(new)) for new in unnamed):
        raise NbregError('nbreg has dplyr\'s `recode`, as in `recode(x, a = "Apple", b = "Pear")`.')
    if isinstance(x, Factor) and is_factor(x) and all(map(is_text, news)):
        levels = recode(context, text(x.levels), *dots, _default=_default)
        return relabelled(x, as_words(levels).tolist())
    if isinstance(x, Vector):
        olds = [label_of(float(old)) for old in olds]
    coded = categories(x)
    choices = coded.spread([olds.index(v) if v in olds else len(olds) for v in coded.levels], -1)
    if _default is None and x.kind == news[0].kind:
        _default = x
        if is_integer(x) and not is_integer(news[0]) and (choices == len(olds)).any():
            r_gives("NA for the values that `recode` doesn't name, since they are integers.")
    elif _default is None and (choices == len(olds)).any():
        context.note("`recode` gave NA for the values that it doesn't name. `.default` sets them.")
    return chosen_from(
        [*news, _default, _missing], np.where(choices < 0, len(olds) + 1, choices), x
    )


@function("replace_na")
def replace_missing(context: Context, data: Value, replace: Value) -> Any:
    if is_factor(data):
        return context.call("[<-", data, Vector(data.missing(), "logical"), value=replace)
    return coalesce(data, replace)


@function("coalesce")
def coalesce(*values: Value) -> Value:
    like = max(values, key=len)
    known = [np.broadcast_to(~paired(like, value)[1].missing(), len(like)) for value in values]
    return chosen_from(values, np.select(known, list(range(len(values))), -1), like)


@function("na_if")
def missing_if(context: Context, x: Value, y: Value) -> Value:
    is_same = context.call("==", x, y).data == 1
    undefined = [nan_entries(each) for each in (x, y)]
    if undefined[0] is not None and undefined[1] is not None:
        is_same |= undefined[0] & undefined[1]
    return shaped_like(chosen_from([x], np.where(is_same, -1, 0).ravel(order="F"), like=x), x)


@function("dplyr::between")
def between(context: Context, x: Value, left: Value, right: Value) -> Any:
    return context.call("&", context.call(">=", x, left), context.call("<=", x, right))


def shifted(x: Value, steps: int, default: Value | None, order: Value | None = None) -> Value:
    """Each row gets the value `steps` rows before it, in the rows' order or the given one."""
    rows = np.arange(len(x)) if order is None else np.argsort(sort_codes(order), kind="stable")
    places = np.arange(len(x)) - steps
    inside = (places >= 0) & (places < len(x))
    sources = np.full(len(x), -1)
    sources[rows[inside]] = rows[places[inside]]
    moved = chosen_from([pick(x, sources), default], np.where(sources < 0, 1, 0), like=x)
    if isinstance(x, Factor) and isinstance(moved, Factor):
        moved.contrasts = x.contrasts
    return moved


def refuse_on_panel(context: Context) -> None:
    """A formula of nbreg's own must not shift a value into another unit."""
    if not isinstance(context.session, TermSession):
        return
    declared = Declaration.of(context.session.frame)
    if declared is not None and declared.unit is not None:
        raise NbregError(
            f"`{context.name}` would run from one unit into the next. Write `lag(x)` for the value"
            " before, and `lag(x, -1)` for the value after."
        )


@function("lead", spelt=["order_by"])
def lag_or_lead(
    context: Context,
    x: Value,
    n: int = 1,
    default: Value | None = None,
    order_by: Value | None = None,
) -> Value:
    if n < 0:
        raise NbregError("`n` must be 0 or more. For the other direction, swap `lag` and `lead`.")
    if context.name == "lead":
        refuse_on_panel(context)
    return shifted(x, n if context.name == "lag" else -n, default, order_by)


# Outside a verb, a bare `lag` stays the formula's, which knows about panels.
LIBRARY.functions["dplyr::lag"] = LIBRARY.functions["lead"]


@function("first", "last", lacks=["n"], spelt=["na_rm"])
def first_or_last(context: Context, x: Value, *, na_rm: bool = False) -> Value:
    rows = np.flatnonzero(~x.missing()) if na_rm else np.arange(len(x))
    end = rows[:1] if context.name == "first" else rows[-1:]
    return pick(x, end if len(end) else np.array([-1]))


@function("desc")
def descending(x: Value) -> np.ndarray:
    return -x.floats if isinstance(x, Vector) else np.where(x.missing(), np.nan, -sort_codes(x) - 1)


def _fitted_row_numbers(context: Context, index: pd.Index) -> np.ndarray:
    """Counts the fitted frame's rows from 1. In new data, a row is recognised by its label."""
    trained = context.remember(lambda: index)
    if trained.equals(index):
        return np.arange(1.0, len(index) + 1)
    if not trained.is_unique or (positions := trained.get_indexer(index)).min(initial=0) < 0:
        raise NbregError(
            "`row_number()` is unknown for new rows. Fit the trend on a column instead."
        )
    return positions + 1.0


@function("row_number", "min_rank", "dense_rank")
def ranks(context: Context, x: Value | None = None) -> np.ndarray:
    if x is None and isinstance(context.env, TermScope):
        return _fitted_row_numbers(context, context.env.session.frame.index)
    if x is None:
        return np.arange(1, Mask.around(context).size + 1)
    codes = sort_codes(x)
    if context.name == "min_rank":
        places = np.searchsorted(np.sort(codes), codes)
    elif context.name == "dense_rank":
        places = np.unique(codes, return_inverse=True)[1]
    else:
        places = np.argsort(np.argsort(codes, kind="stable"))
    return as_integers(np.where(x.missing(), np.nan, places + 1))


@function("ntile")
def tiles(context: Context, x: Value, n: int) -> np.ndarray:
    """Bins of equal size, where the first ones take the rows that are left over."""
    size, extra = divmod(int((~x.missing()).sum()), n)
    ends = np.cumsum(size + (np.arange(n) < extra))
    bins = np.searchsorted(ends, ranks(context, x)) + 1
    return as_integers(np.where(x.missing(), np.nan, bins))


def as_function(context: Context, fn: object) -> Callable[..., Any]:
    """`~ mean(.x)` is short for a function of `.x`, and of `.y` if there is a second argument."""
    if not (isinstance(fn, RFormula) and isinstance(fn.node, Prefix)):
        return Callback.of(Promise(None, context.node, context.env, fn))
    body = fn.node.operand

    def run(*arguments: Any, **named: Any) -> Any:
        values = [*arguments, *named.values()]
        variables = dict(zip((".", ".x", ".y"), [values[0], *values], strict=False))
        variables |= {f"..{at}": value for at, value in enumerate(values, start=1)}
        return context.evaluate(body, Environment(fn.env, variables))

    return run


@function("across", lacks=[".unpack"])
def across(
    context: Context, _cols: Promise, _fns: object = None, *dots: Promise, _names: str | None = None
) -> RFrame:
    columns = in_mask(context, _cols)
    if _fns is None:
        return columns
    listed = _fns if isinstance(_fns, RList) else RList([_fns])
    pattern = _names or ("{.col}_{.fn}" if listed is _fns else "{.col}")
    results = {}
    for name, column in columns.items():
        for at, fn in enumerate(listed.items):
            title = (listed.names and listed.names[at]) or str(at + 1)
            own = pattern.replace("{.col}", "{col}").replace("{.fn}", "{fn}")
            own = own.replace("{fn}", title).replace("{col}", name)
            results[own] = as_atomic(as_function(context, fn)(column, *dots))
    return RFrame.of(results)
