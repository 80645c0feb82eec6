"""tidyr: frames made longer or wider."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, count, listing
from nbreg.language import limits
from nbreg.language.parser import parse
from nbreg.language.syntax import Node
from nbreg.r.base.grouping import Grouping
from nbreg.r.base.libraries import word_of
from nbreg.r.packages.dplyr.grouped import as_tibble, group_names, in_one_column, with_groups
from nbreg.r.packages.dplyr.helpers import as_function, chosen_from
from nbreg.r.packages.dplyr.selection import selected
from nbreg.r.packages.stringr import pattern_of
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.values import Factor, Value, one_word, text
from nbreg.runtime.vectors import as_words, concatenated, is_factor, pick, require_length

_VALUE = ".value"  # among `names_to`, the part of a name that says which column its values go to


def _chosen(context: Context, data: RFrame, choice: Promise | None, usual: str = "") -> list[str]:
    given = Promise(None, parse(usual), context.env) if choice is None else choice.renamed(None)
    names = list(selected(context, data, [given]))
    if not names:
        raise NbregError(f"`{given.text}` chooses no column.", given.place)
    return names


def _tibble(data: RFrame, kept: RFrame, columns: Sequence[tuple[str, Value]]) -> RFrame:
    """Groups stay if their columns do."""
    names = [*kept.names, *(name for name, _ in columns)]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise NbregError(f"Two columns would be called `{twice}`. Rename one first.")
    frame = as_tibble(kept.renumbered().beside(RFrame.of(dict(columns))))
    return with_groups(
        frame.with_attributes(attrs=None), [n for n in group_names(data) if n in kept]
    )


def _name_parts(
    context: Context, name: str, sep: str | None, pattern: str | None, wanted: int
) -> list[str]:
    parts = [name]
    if sep:
        parts = as_words(context.call("strsplit", name, sep, perl=True).items[0]).tolist()
    elif pattern and context.call("grepl", pattern, name, perl=True).data.item():
        groups = (f"\\{at + 1}" for at in range(wanted))
        parts = [_replaced(context, f"^.*?(?:{pattern}).*$", group, name) for group in groups]
    elif pattern:
        parts = []
    if len(parts) != wanted:
        raise NbregError(
            f"`names_to` has {count(wanted, 'name')}, and `{name}` doesn't fall into as many parts."
            " Check `names_sep` or `names_pattern`."
        )
    return parts


def _replaced(context: Context, pattern: str, replacement: str, name: str) -> str:
    return one_word(context.call("sub", pattern, replacement, name, perl=True), "name")


@function(
    "pivot_longer",
    spelt=[
        *(f"names_{end}" for end in ("to", "prefix", "sep", "pattern")),
        "values_to",
        "values_drop_na",
    ],
)
def pivot_longer(
    context: Context,
    data: RFrame,
    cols: Promise,
    *,
    names_to: list[str] | None = None,
    names_prefix: str = "",
    names_sep: str | None = None,
    names_pattern: str | None = None,
    values_to: str = "value",
    values_drop_na: bool = False,
) -> RFrame:
    """Each row becomes one row for each key, which is a column's name or parts of it."""
    headings = names_to or ["name"]
    chosen = _chosen(context, data, cols)
    sources: dict[str, dict[tuple[str, ...], str]] = {}  # by new column, and then by key
    keys: dict[tuple[str, ...], None] = {}
    for name in chosen:
        stem = _replaced(context, f"^{names_prefix}", "", name)
        parts = dict(
            zip(
                headings,
                _name_parts(context, stem, names_sep, names_pattern, len(headings)),
                strict=True,
            )
        )
        by_key = sources.setdefault(parts.pop(_VALUE, values_to), {})
        key = tuple(parts.values())
        if key in by_key:
            raise NbregError(f"`{name}` and `{by_key[key]}` would get the same key. Rename one.")
        by_key[key] = name
        keys[key] = None
    require_length(len(data) * len(keys))
    rows, places = np.divmod(np.arange(len(data) * len(keys)), len(keys))
    values = {}
    for heading, by_key in sources.items():
        stacked = in_one_column(heading, [data.column(name) for name in by_key.values()])
        order = {key: at for at, key in enumerate(by_key)}
        block = np.array([order.get(key, -1) for key in keys])[places]
        values[heading] = pick(stacked, np.where(block < 0, -1, block * len(data) + rows))
    labels = zip(
        (each for each in headings if each != _VALUE), zip(*keys, strict=True), strict=True
    )
    columns = [*((heading, text(words).take(places)) for heading, words in labels), *values.items()]
    others = data.select(name for name in data.names if name not in chosen)
    longer = _tibble(data, others.take(rows), columns)
    if not values_drop_na:
        return longer
    return longer.take(~np.all([each.missing() for each in values.values()], axis=0)).renumbered()


@function(
    "pivot_wider",
    spelt=[
        "id_cols",
        *(f"names_{end}" for end in ("from", "prefix", "sep", "sort")),
        *(f"values_{end}" for end in ("from", "fill", "fn")),
    ],
)
def pivot_wider(
    context: Context,
    data: RFrame,
    *,
    id_cols: Promise | None = None,
    names_from: Promise | None = None,
    names_prefix: str = "",
    names_sep: str = "_",
    names_sort: bool = False,
    values_from: Promise | None = None,
    values_fill: Value | None = None,
    values_fn: object = None,
) -> RFrame:
    naming = _chosen(context, data, names_from, "name")
    keys = [data.column(name) for name in naming]
    measured = _chosen(context, data, values_from, "value")
    ids = data.select(name for name in data.names if name not in naming + measured)
    if id_cols is not None:
        ids = ids.select(_chosen(context, ids, id_cols))
    down = Grouping.of([column for _, column in ids.items()], len(data), sort=False)
    across = Grouping.of(keys, sort=names_sort)
    limits.require_within(across.size, limits.FRAME_COLUMNS, "columns", "Check `names_from`.")
    require_length(down.size * across.size)
    filled, codes = np.unique(across.codes * down.size + down.codes, return_inverse=True)
    cells = Grouping(codes, len(filled))
    if cells.size < len(data) and values_fn is None:
        raise NbregError(
            f"Some rows agree in {listing(f'`{name}`' for name in ids.names + naming)},"
            " so their values would share a cell. Add a column that tells them apart, or combine"
            " them with `values_fn = mean`."
        )
    sources = np.full((across.size, down.size), -1)
    sources.flat[filled] = np.arange(cells.size)
    words = ([word or "NA" for word in as_words(key.take(across.firsts))] for key in keys)
    headings = [names_prefix + names_sep.join(parts) for parts in zip(*words, strict=True)]
    values = {name: _in_cells(context, data.column(name), cells, values_fn) for name in measured}
    columns = []
    for name, (heading, rows) in product(measured, zip(headings, sources, strict=True)):
        column = pick(values[name], rows)
        if values_fill is not None:
            column = chosen_from([column, values_fill], (rows < 0).astype(int), column)
        columns.append((heading if len(measured) == 1 else name + names_sep + heading, column))
    return _tibble(data, ids.take(down.firsts), columns)


def _in_cells(context: Context, column: Value, cells: Grouping, summary: object) -> Value:
    if summary is None:
        return column.take(cells.firsts)
    run = as_function(context, summary)
    parts = [as_atomic(run(pick(column, rows))) for rows in cells.rows]
    if any(part.size != 1 for part in parts):
        raise NbregError("`values_fn` must give one value for each cell, as `mean` does.")
    return concatenated(parts)


@function("expand_grid", "crossing", lacks=[".name_repair", ".vary"])
def combinations(context: Context, *dots: Promise) -> RFrame:
    """The last part varies fastest. `crossing` first sorts each, and drops its repeats."""
    result = RFrame.of({}, pd.RangeIndex(1))
    for given in dots:
        part = context.call("tibble", given)
        if context.name == "crossing" and is_factor(given.value):  # its unused levels count too
            levels = given.value.holding(np.arange(len(given.value.keys)))
            part = RFrame.of({part.names[0]: concatenated([levels, given.value])})
        if context.name == "crossing":
            part = part.take(Grouping.of([column for _, column in part.items()]).firsts)
        require_length(len(result) * len(part))
        earlier, own = np.divmod(np.arange(len(result) * len(part)), len(part))
        result = _tibble(part, result.take(earlier), list(part.take(own).renumbered().items()))
    return result


@function("gather", lacks=["convert", "factor_key"])
def gather(
    context: Context,
    data: RFrame,
    key: Node | None = None,
    value: Node | None = None,
    *dots: Promise,
    na_rm: bool = False,
) -> RFrame:
    """The older `pivot_longer`, which goes column by column."""
    chosen = list(selected(context, data, dots)) if dots else data.names
    if not chosen:
        return data
    places, rows = np.divmod(np.arange(len(chosen) * len(data)), len(data))
    parts = [data.column(name) for name in chosen]
    if any(isinstance(part, Factor) for part in parts) and not all(map(is_factor, parts)):
        parts = [text(as_words(part)) for part in parts]  # where `pivot_longer` refuses
    values = in_one_column("value", parts)
    longer = data.select(name for name in data.names if name not in chosen).take(rows)
    longer = longer.renumbered().with_column(
        word_of(key) if key else "key", text(chosen).take(places)
    )
    longer = longer.with_column(word_of(value) if value else "value", values)
    return longer.take(~values.missing()) if na_rm else longer


@function("spread")
def spread(
    context: Context, data: RFrame, key: Promise, value: Promise, fill: Value | None = None
) -> RFrame:
    """The older `pivot_wider`, which sorts the rows and the new columns."""
    wider = pivot_wider(context, data, names_from=key, names_sort=True, values_from=value)
    ids = len(data.names) - 2
    for name, column in list(wider.items())[ids:] if fill is not None else ():
        wider = wider.with_column(name, context.call("coalesce", column, fill))
    keys = [wider.column(name) for name in wider.names[:ids]]
    # R leaves the rows unsorted where an integer can't number all the keys' combinations.
    is_sorted = math.prod(Grouping.of([key]).size for key in keys) <= 2**31
    order = Grouping.of(keys, len(wider), sort=is_sorted).firsts
    return wider.take(order).renumbered().with_attributes(**{"class": data.attributes.get("class")})


def _in_place_of(data: RFrame, old: list[str], new: dict[str, Value], at: int) -> RFrame:
    """Without the `old` columns, and with the `new` ones where column `at` was."""
    others = [name for name in data.names if name not in old and name not in new]
    before = [name for name in data.names[:at] if name in others]
    for name, column in new.items():
        data = data.with_column(name, column)
    return data.select([*before, *new, *others[len(before) :]])


@function("separate")
def separate(
    context: Context,
    data: RFrame,
    col: Promise,
    into: list[str],
    sep: str = "[^[:alnum:]]+",
    remove: bool = True,
    *,
    extra: Literal["warn", "drop"] = "warn",
    fill: Literal["warn", "right"] = "warn",
) -> RFrame:
    """A part whose name is NA is left out."""
    name, *more = _chosen(context, data, col)
    if more:
        raise NbregError(f"`{col.text}` chooses several columns. Separate one at a time.")
    words = text(as_words(data.column(name)))
    cut = re.compile(r"[\W_]+") if sep == "[^[:alnum:]]+" else pattern_of(text([sep]))
    if cut.groups:
        raise NbregError("`sep` can't have a group in brackets. Write `(?:...)`.")
    pieces = [cut.split(word) for word in words.levels]
    if extra == "warn" and any(len(each) > len(into) for each in pieces):
        context.note(f"Some values of `{name}` have over {len(into)} parts. The rest are dropped.")
    if fill == "warn" and any(len(each) < len(into) for each in pieces):
        context.note(f"Some values of `{name}` have under {len(into)} parts. The rest are missing.")
    new: dict[str, Value] = {
        title: pick(text(each[at] if at < len(each) else None for each in pieces), words.codes)
        for at, title in enumerate(into)
        if title is not None
    }
    return _in_place_of(data, [name] if remove else [], new, data.names.index(name) + 1)


@function("unite", lacks=["na.rm"])
def unite(
    context: Context, data: RFrame, col: Node, *dots: Promise, sep: str = "_", remove: bool = True
) -> RFrame:
    chosen = list(selected(context, data, dots)) if dots else data.names
    joined = context.call("paste", *map(data.column, chosen), sep=sep)
    first = min(map(data.names.index, chosen))
    return _in_place_of(data, chosen if remove else [], {word_of(col): joined}, first)
