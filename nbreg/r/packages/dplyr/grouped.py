"""A frame with its groups, and what an expression gives in each of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.syntax import NULL, Index, Member, Name, Node
from nbreg.r.base.grouping import Grouping, scattered
from nbreg.r.packages.dplyr.masks import Mask, at_once, for_all_groups
from nbreg.r.packages.dplyr.selection import selected
from nbreg.r.stats.terms.lags_in_r import note_masked_lag
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import MISSING, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import Builtin, class_of
from nbreg.runtime.values import Value, one_word, text
from nbreg.runtime.vectors import as_words, concatenated, counts_from_zero, is_factor

TIBBLE = ("tbl_df", "tbl", "data.frame")
EACH_ROW = ""  # among the groups of a frame from `rowwise`, and the name of no column
_ROW_BY_ROW = ("mutate", "transmute", "summarise", "summarize", "filter")


def grouping_of(frame: RFrame) -> tuple[str, ...]:
    """The names of its keys, and `EACH_ROW` if it has that."""
    names = frame.attributes.get("attrs", {}).get("groups", ())
    return tuple(name for name in names if name in frame or name == EACH_ROW)


def group_names(frame: RFrame) -> tuple[str, ...]:
    return tuple(filter(None, grouping_of(frame)))


def with_groups(frame: RFrame, names: Iterable[str]) -> RFrame:
    """Groups are kept in pandas' `attrs`, so they last from one cell to the next."""
    attrs = {
        key: each for key, each in frame.attributes.get("attrs", {}).items() if key != "groups"
    }
    groups = list(names)
    return frame.with_attributes(attrs=(attrs | {"groups": groups} if groups else attrs) or None)


def with_columns_named(frame: RFrame, names: Iterable[str]) -> RFrame:
    """All columns named afresh, in order. Groups follow their columns."""
    renamed = frame.renamed(names)
    keys = [renamed.names[frame.names.index(key)] for key in group_names(frame)]
    keys += [EACH_ROW] * (EACH_ROW in grouping_of(frame))
    return with_groups(renamed, keys) if keys else renamed


def as_tibble(frame: RFrame) -> RFrame:
    return frame.renumbered().with_attributes(**{"class": TIBBLE})


def without_tibble(frame: RFrame) -> RFrame:
    """As base R's `data.frame` leaves it."""
    plain = with_groups(frame, ())
    return plain.with_attributes(**{"class": None}) if "tbl_df" in class_of(frame) else plain


def without_row_names(frame: RFrame) -> RFrame:
    """As a tibble. A pandas index that has a name stays, since scripts read it as a column."""
    if any(frame.index.names):
        return frame.with_attributes(**{"class": TIBBLE})
    return as_tibble(frame)


def rows_of(frame: RFrame, rows: np.ndarray) -> RFrame:
    """Rows are numbered afresh, unless they have names."""
    taken = frame.take(rows)
    return taken.renumbered() if counts_from_zero(frame.index) else taken


def in_one_column(name: str, parts: Sequence[Value]) -> Value:
    """A factor among text counts as its labels."""
    if not all(map(is_factor, parts)):
        parts = [text(as_words(part)) if is_factor(part) else part for part in parts]
    if len({part.kind == "text" for part in parts if not part.missing().all()}) > 1:
        raise NbregError(f"`{name}` is text in one place and numbers in another. Convert one.")
    return concatenated(parts)


def column_name(given: Promise) -> str:
    match given.node:
        case _ if given.name:
            return given.name
        case Name(name) | Member(Name(".data"), name):
            return name
        case Index(Name(".data"), (Node() as slot,)):
            return one_word(Promise(None, slot, given.env).value, ".data")
    return given.text


@dataclass(frozen=True)
class Grouped:
    context: Context
    frame: RFrame
    keys: tuple[str, ...]
    grouping: Grouping
    is_split: bool

    @classmethod
    def of(cls, context: Context, frame: RFrame, by: Promise | None = None) -> Grouped:
        """`group_by` sorts its groups, and `.by` takes them as they come."""
        keys = group_names(frame)
        by = None if by is None or by.node == NULL else by
        if EACH_ROW in grouping_of(frame) and by is None:
            if context.name.partition("_")[0] not in _ROW_BY_ROW:
                raise NbregError(
                    f"The frame is `rowwise`. Put `ungroup()` before `{context.name}`."
                )
            return cls(context, frame, keys, Grouping(np.arange(len(frame)), len(frame)), True)
        if by is not None and grouping_of(frame):
            raise NbregError("The frame is grouped already. Leave out `.by`, or `ungroup()` first.")
        if by is not None:
            keys = tuple(selected(context, frame, [by.renamed(None)]))
        grouping = Grouping.of([frame.column(key) for key in keys], len(frame), sort=by is None)
        return cls(context, frame, keys, grouping, bool(keys))

    def holding(self, frame: RFrame) -> Grouped:
        return replace(self, frame=frame)

    @cached_property
    def members(self) -> list[np.ndarray]:
        """With no rows there is one empty group, so that results still get their types."""
        return self.grouping.rows or [np.empty(0, dtype=np.intp)]

    def key_columns(self) -> RFrame:
        """A row for each group."""
        return rows_of(self.frame.select(self.keys), self.grouping.firsts).renumbered()

    def results(
        self, given: Promise, earlier: dict[str, list[Value]] | None = None
    ) -> dict[str, list[Value]]:
        """Each group's value, by column. `across` gives several columns, and NULL gives none."""
        columns: dict[str, list[Value]] = {}
        name = column_name(given)
        if self.is_split and not set(given.node.names) & set(earlier or ()):
            quick = at_once(given.node, given.env, self.frame, self.grouping)
            if quick is not None:
                return {name: quick}
        hides_lag = self._hides_lag(given)
        for at, rows in enumerate(self.context.progress(self.members, len(self.members))):
            # Whatever else is loaded, `lag` is dplyr's here.
            variables: dict[str, Any] = {} if hides_lag else {"lag": Builtin("dplyr::lag")}
            variables |= {known: parts[at] for known, parts in (earlier or {}).items()}
            mask = Mask(
                given.env, self.frame, rows if self.is_split else None, self.keys, variables
            )
            result = self.context.session.library.as_r(self.context.evaluate(given.node, mask))
            if isinstance(result, RFrame) and given.name is None:
                for own, value in result.items():
                    columns.setdefault(own, []).append(value)
            elif result is not None:
                columns.setdefault(name, []).append(as_atomic(result))
        return columns

    def _hides_lag(self, given: Promise) -> bool:
        return "lag" in self.frame or given.env.find_variable("lag") is not MISSING

    def per_row(self, given: Promise) -> dict[str, Value]:
        note_masked_lag(self.context.session, given.node)
        if self.grouping.size > 1:
            has_lag = not self._hides_lag(given)
            quick = for_all_groups(given.node, given.env, self.frame, self.grouping, has_lag)
            if quick is not None:
                return {column_name(given): quick}
        columns = self.results(given)
        if self.is_split:
            return {name: scattered(parts, self.members, name) for name, parts in columns.items()}
        return {name: self._full(name, value) for name, (value,) in columns.items()}

    def _full(self, name: str, value: Value) -> Value:
        """Only a single value is recycled. One with row labels is left to line up by them."""
        if len(value) == len(self.frame) or (value.index is not None and len(value) > 1):
            return value
        return scattered([value], self.members, name)

    def one_per_row(self, given: Promise) -> Value:
        columns = self.per_row(given.renamed(column_name(given)))
        if len(columns) != 1:
            raise NbregError(f"`{given.text}` must give a value for each row.", given.place)
        ((name, value),) = columns.items()
        return self.frame.select([]).with_column(name, value).column(name)
