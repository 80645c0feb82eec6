"""forcats: renaming and moving a factor's levels."""

from __future__ import annotations

from typing import Any

import numpy as np

from nbreg.errors import NbregError, did_you_mean, r_gives
from nbreg.runtime.coercion import relabelled
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.objects import Builtin
from nbreg.runtime.values import Factor, Vector, one_word


def _require_levels(factor: Factor, names: list[str]) -> None:
    for name in names:
        if name not in factor.levels:
            raise NbregError(f'There is no level "{name}".{did_you_mean(name, factor.levels)}')


@function("fct_recode")
def recode_levels(_f: Factor, *dots: Promise) -> Factor:
    if not all(each.name and each.name != "NULL" for each in dots):
        raise NbregError('Write each change as `new = "old"`.')
    changes = {one_word(each.value, str(each.name)): str(each.name) for each in dots}
    _require_levels(_f, list(changes))
    return relabelled(_f, [changes.get(level, level) for level in _f.levels])


@function("fct_relevel")
def move_levels(_f: Factor, *levels: list[str], after: float = 0) -> Factor:
    moved = list(dict.fromkeys(level for part in levels for level in part))
    _require_levels(_f, moved)
    rest = [level for level in _f.levels if level not in moved]
    place = int(min(after, len(rest)))
    reordered = _f.with_levels([*rest[:place], *moved, *rest[place:]])
    if _f.own_contrasts is not None and reordered.own_contrasts is None:
        r_gives("the moved levels the contrasts of their new places. Here they get the usual ones.")
    return reordered


@function("fct_reorder")
def reorder_levels(
    context: Context, _f: Factor, _x: Vector, _fun: Callback | None = None, *, _desc: bool = False
) -> Any:
    """By the median, unless `.fun` is given. Missing values are left out of it."""
    if _x.size != _f.size:
        raise NbregError("`fct_reorder` needs a value for each entry of the factor.")
    known = ~_x.missing()
    summary = _fun.function if _fun else Builtin("median")
    ordered = context.call("reorder", _f.take(known), _x.take(known), summary, decreasing=_desc)
    used = _f.take(known).without_unused().levels
    empty = [level for level in _f.levels if level not in used]
    levels = [level for level in ordered.levels if level in used]
    return _f.with_levels(empty + levels if _desc else levels + empty).uncontrasted()


@function("fct_rev", "fct_infreq")
def turn_levels(context: Context, f: Factor) -> Factor:
    """In reverse, or with the commonest first."""
    counts = np.bincount(f.codes[f.codes >= 0], minlength=len(f.keys))
    keys = np.arange(len(counts)) if context.name == "fct_rev" else counts
    return f.with_levels([f.levels[at] for at in np.argsort(-keys, kind="stable")]).uncontrasted()
