"""forcats: renaming and moving a factor's levels."""

from __future__ import annotations

from nbreg.errors import NbregError, did_you_mean, r_gives
from nbreg.runtime.coercion import relabelled
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.values import Factor, one_word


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
