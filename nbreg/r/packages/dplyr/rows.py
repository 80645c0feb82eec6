"""Verbs that choose, sort or join rows."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, listing
from nbreg.language.syntax import Call
from nbreg.r.base.combining import list_of
from nbreg.r.base.grouping import Grouping, sort_codes, sorted_rows
from nbreg.r.packages.dplyr.grouped import (
    Grouped,
    as_tibble,
    group_names,
    grouping_of,
    in_one_column,
    rows_of,
    with_groups,
)
from nbreg.r.packages.dplyr.selection import selected
from nbreg.r.packages.dplyr.verbs import keyed
from nbreg.r.stats.random.functions import draw_positions
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_frame, as_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList, class_of, described
from nbreg.runtime.values import Value, Vector, text
from nbreg.runtime.vectors import as_words, concatenated, is_factor, names_of, pick, require_length


def _preserving(data: RFrame, result: RFrame) -> RFrame:
    """`.preserve` would keep a group that has lost all its rows."""
    keys = group_names(data)
    before, after = (
        Grouping.of([part.column(key) for key in keys], len(part)).size for part in (data, result)
    )
    if keys and after < before:
        raise NbregError("nbreg keeps no empty groups. Leave out `.preserve = TRUE`.")
    return result


@method("filter", "data.frame")
def filter_rows(
    context: Context,
    data: RFrame,
    /,
    *conditions: Promise,
    _by: Promise | None = None,
    _preserve: bool = False,
) -> RFrame:
    groups = Grouped.of(context, data, _by)
    kept = np.ones(len(data), dtype=bool)
    for given in conditions:
        if given.name is not None:
            raise NbregError(f"To compare, use `==`: `{given.name} == {given.text}`.", given.place)
        condition = groups.one_per_row(given)
        if condition.kind != "logical":
            message = f"A condition must be TRUE or FALSE, and this is {described(condition)}."
            raise NbregError(message, given.place)
        kept &= condition.data == 1
    result = rows_of(data, np.flatnonzero(kept))
    return _preserving(data, result) if _preserve else result


def _sort_key(groups: Grouped, given: Promise, descending: bool = False) -> np.ndarray:
    node = given.node
    if isinstance(node, Call) and node.function.endswith("desc") and len(node.arguments) == 1:
        return _sort_key(groups, Promise(None, node.arguments[0].value, given.env), not descending)
    return sort_codes(groups.one_per_row(given), descending)


@function("arrange", lacks=[".locale"], spelt=[".by_group"])
def arrange(context: Context, data: RFrame, /, *dots: Promise, _by_group: bool = False) -> RFrame:
    whole = Grouped.of(context, with_groups(data, ()))
    keys = [sort_codes(data.column(name)) for name in group_names(data) if _by_group]
    keys += [_sort_key(whole, given) for given in dots]
    return rows_of(data, sorted_rows(keys)) if keys else data


def _sliced(groups: Grouped, choose: Callable[[np.ndarray], np.ndarray]) -> RFrame:
    """`choose` takes a group's rows, and gives those to keep."""
    return rows_of(groups.frame, np.concatenate([choose(rows) for rows in groups.members]))


def _how_many(size: int, n: int | None, prop: float | None) -> int:
    """A negative number says how many to leave."""
    wanted = int(prop * size) if prop is not None else 1 if n is None else n
    return wanted if wanted >= 0 else max(0, size + wanted)


@function("slice")
def slice_rows(
    context: Context,
    data: RFrame,
    /,
    *dots: Promise,
    _by: Promise | None = None,
    _preserve: bool = False,
) -> RFrame:
    for each in dots:
        if each.name is not None:
            raise NbregError(
                f"`slice` has no argument `{each.name}`. For groups, write `.by`.",
                each.place,
            )
    groups = Grouped.of(context, data, _by)
    given = [parts for each in dots for parts in groups.results(each).values()]
    by_group = iter(zip(*given, strict=True))

    def choose(rows: np.ndarray) -> np.ndarray:
        numbers = Vector(concatenated(next(by_group)).data).floats
        numbers = numbers[(np.abs(numbers) >= 1) & (np.abs(numbers) <= len(rows)) | (numbers < 0)]
        if (numbers > 0).all():
            return np.asarray(rows[numbers.astype(int) - 1])
        if (numbers > 0).any():
            raise NbregError("Give positions to keep, or negative ones to drop, but not both.")
        return np.asarray(rows[~np.isin(np.arange(1, len(rows) + 1), -numbers)])

    result = _sliced(groups, choose) if given else data
    return _preserving(data, result) if _preserve else result


@function("slice_head", "slice_tail")
def slice_ends(
    context: Context,
    data: RFrame,
    /,
    *,
    n: int | None = None,
    prop: float | None = None,
    by: Promise | None = None,
) -> RFrame:
    def choose(rows: np.ndarray) -> np.ndarray:
        size = min(len(rows), _how_many(len(rows), n, prop))
        return rows[:size] if context.name == "slice_head" else rows[len(rows) - size :]

    return _sliced(Grouped.of(context, data, by), choose)


@function("slice_min", "slice_max", spelt=["order_by", "with_ties"])
def slice_extremes(
    context: Context,
    data: RFrame,
    /,
    order_by: Promise,
    *,
    n: int | None = None,
    prop: float | None = None,
    by: Promise | None = None,
    with_ties: bool = True,
) -> RFrame:
    groups = Grouped.of(context, data, by)
    codes = _sort_key(groups, order_by, descending=context.name == "slice_max")

    def choose(rows: np.ndarray) -> np.ndarray:
        ordered = rows[np.argsort(codes[rows], kind="stable")]
        best = ordered[: _how_many(len(rows), n, prop)]
        return ordered[codes[ordered] <= codes[best[-1]]] if with_ties and len(best) else best

    return _sliced(groups, choose)


@function("slice_sample")
def slice_sample(
    context: Context,
    data: RFrame,
    /,
    *,
    n: int | None = None,
    prop: float | None = None,
    by: Promise | None = None,
    replace: bool = False,
) -> RFrame:
    def choose(rows: np.ndarray) -> np.ndarray:
        size = _how_many(len(rows), n, prop)
        size = size if replace else min(size, len(rows))
        return np.asarray(rows[draw_positions(context, len(rows), size, replace)])

    return _sliced(Grouped.of(context, data, by), choose)


@function("sample_n", "sample_frac")
def sample_rows(context: Context, tbl: RFrame, size: float = 1.0, replace: bool = False) -> RFrame:
    def choose(rows: np.ndarray) -> np.ndarray:
        wanted = int(size) if context.name == "sample_n" else round(size * len(rows))
        return np.asarray(rows[draw_positions(context, len(rows), wanted, replace)])

    return _sliced(Grouped.of(context, tbl), choose)


@function("distinct", spelt=[".keep_all"])
def distinct(context: Context, data: RFrame, /, *dots: Promise, _keep_all: bool = False) -> RFrame:
    frame, keys = keyed(context, data, dots)
    keys = [*(key for key in group_names(data) if key not in keys), *keys] if dots else frame.names
    firsts = Grouping.of([frame.column(key) for key in keys], len(frame), sort=False).firsts
    return with_groups(
        rows_of(frame if _keep_all else frame.select(keys), firsts),
        grouping_of(data),
    )


@function("drop_na")
def drop_missing(context: Context, data: RFrame, /, *dots: Promise) -> RFrame:
    names = selected(context, data, dots) if dots else data.names
    gaps = [np.zeros(len(data), dtype=bool), *(data.column(name).missing() for name in names)]
    kept = rows_of(data, np.flatnonzero(~np.any(gaps, axis=0)))
    return with_groups(kept, group_names(data)) if grouping_of(data) else kept  # no more `rowwise`


def _as_rows(part: object) -> RFrame:
    """A named vector is one row."""
    return as_frame(as_list(part) if isinstance(part, Value) and part.data.ndim == 1 else part)


def _holds_frames(part: object) -> bool:
    """Whether it is a list of things to bind, rather than a list of columns."""
    if not isinstance(part, RList):
        return False
    return not part.names or all(
        not isinstance(item, Value) or item.names is not None for item in part.items
    )


@function("bind_rows")
def bind_rows(*dots: Promise, _id: str | None = None) -> RFrame:
    given = list_of(dots)
    if len(given) == 1 and _holds_frames(given.items[0]):
        given = given.items[0]
    elif any(map(_holds_frames, given.items)):
        nested = (each.items if _holds_frames(each) else [each] for each in given.items)
        given = RList([each for group in nested for each in group])
    return bound_rows(given, _id)


def bound_rows(frames: RList, label: str | None = None) -> RFrame:
    """A column that a frame lacks is missing there. The first frame gives the class and groups."""
    present = [at for at, each in enumerate(frames.items) if each is not None]
    parts = [_as_rows(frames.items[at]) for at in present]
    columns: dict[str, Value] = {}
    if label is not None:
        names = frames.names if frames.names and all(frames.names) else None
        tags = text(names[at] if names else str(number) for number, at in enumerate(present, 1))
        columns[label] = tags.take(np.repeat(np.arange(len(parts)), [*map(len, parts)]))
    for name in dict.fromkeys(name for part in parts for name in part.names):
        having = np.repeat([name in part for part in parts], [len(part) for part in parts])
        values = in_one_column(name, [part.column(name) for part in parts if name in part])
        columns[name] = pick(values, np.where(having, np.cumsum(having) - 1, -1))
    result = RFrame.of(columns)
    if parts and class_of(frames.items[present[0]])[0] not in ("data.frame", "data.table"):
        result = as_tibble(result)
    return with_groups(result, grouping_of(parts[0]) if parts else ())


@method("union", "data.frame")
@method("intersect", "data.frame")
@method("setdiff", "data.frame")
def set_of_rows(context: Context, x: RFrame, y: RFrame) -> RFrame:
    if set(x.names) != set(y.names):
        raise NbregError(f"`{context.name}` compares whole rows. Give both the same columns.")
    both = bound_rows(RList([x, y]))
    grouping = Grouping.of([value for _, value in both.items()], sort=False)
    rows = grouping.firsts
    if context.name != "union":
        is_shared = np.isin(grouping.codes[rows], grouping.codes[len(x) :])
        rows = rows[(rows < len(x)) & (is_shared == (context.name == "intersect"))]
    return rows_of(both, rows)


def _join_keys(context: Context, x: RFrame, y: RFrame, by: Value | None) -> dict[str, str]:
    """Each key's name in x, with its name in y."""
    if by is not None:
        theirs = as_words(by).tolist()
        ours = names_of(by) or theirs
        return {own or other: other for own, other in zip(ours, theirs, strict=True)}
    shared = [name for name in x.names if name in y.names]
    if not shared:
        raise NbregError('The frames share no column. Say how rows match: `by = c("a" = "b")`.')
    context.note(f"Rows are joined by {listing(shared)}.")
    return {name: name for name in shared}


def _matches(codes: np.ndarray, split: int, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """The rows of x and of y that go together, in x's order, with -1 for no partner."""
    tallies = [np.bincount(part, minlength=len(codes)) for part in np.split(codes, [split])]
    require_length(float(tallies[0].astype(float) @ tallies[1]))
    ours = pd.DataFrame({"key": codes[:split], "x": np.arange(split)})
    theirs = pd.DataFrame({"key": codes[split:], "y": np.arange(len(codes) - split)})
    how = {"left": "left", "right": "right", "inner": "inner", "full": "outer"}[kind]
    pairs = ours.merge(theirs, how=how, on="key").sort_values(["x", "y"])  # type: ignore[arg-type]
    rows = pairs[["x", "y"]].fillna(-1).to_numpy(dtype=np.intp)
    return rows[:, 0], rows[:, 1]


@function("left_join", "right_join", "inner_join", "full_join", "semi_join", "anti_join")
def join(
    context: Context,
    x: RFrame,
    y: RFrame,
    by: Value | None = None,
    *,
    suffix: list[str] | None = None,
) -> RFrame:
    keys = _join_keys(context, x, y, by)
    stacked = {
        own: in_one_column(own, [x.column(own), y.column(other)]) for own, other in keys.items()
    }
    codes = Grouping.of(list(stacked.values())).codes
    kind = context.name.removesuffix("_join")
    if kind in ("semi", "anti"):
        matched = np.isin(codes[: len(x)], codes[len(x) :], invert=kind == "anti")
        return rows_of(x, np.flatnonzero(matched))
    ours, theirs = _matches(codes, len(x), kind)
    added = y.select(name for name in y.names if name not in keys.values())
    first, second = suffix or (".x", ".y")
    left = x.renamed(n + first if n in added.names and n not in keys else n for n in x.names)
    right = added.renamed(name + second if name in x.names else name for name in added.names)
    result = left.take(ours).renumbered().beside(right.take(theirs))
    for name, values in stacked.items():
        # Rows from y alone bring their own keys, and a factor takes a type that holds both.
        if (ours < 0).any() or is_factor(x.column(name)):
            result = result.with_column(
                name, values.take(np.where(ours < 0, len(x) + theirs, ours))
            )
    return result
