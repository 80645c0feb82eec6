"""fixest's `i` and `sunab`. As there, references and cohorts are judged within any `subset`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np

from nbreg.design.cells import ATT, Cell, Cells, Indicators
from nbreg.design.evaluation import TermSession
from nbreg.errors import NbregError, did_you_mean, listing, r_gives
from nbreg.language import limits
from nbreg.language.syntax import Argument, Call, Node
from nbreg.present.labels import variable_label
from nbreg.runtime.coercion import as_factor, categories, flat, numbers, relabelled
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList
from nbreg.runtime.spelling import looks_like_number
from nbreg.runtime.values import Factor, Rows, Value, Vector, label_of, positions_among

Key = tuple[str, str]  # a row's level of each of two factors
_NEVER = label_of(-np.inf)  # the time since a treatment that never comes
Aggregate = Literal["period", "cohort", "att", "none"]


@dataclass(frozen=True, eq=False)
class _Learnt:
    cells: Cells
    codes: dict[Key, int]  # of every pair that was fitted. One that is in no cell has -1.
    left_out: frozenset[str] = frozenset()  # levels of the second factor whose rows are dropped


def _column(given: Promise) -> Value:
    return flat(as_atomic(given.value))


def _chosen(context: Context) -> Rows:
    session = context.session
    return (
        session.memory.chosen
        if isinstance(session, TermSession) and session.memory
        else slice(None)
    )


def _pairs(first: Factor, second: Factor | None) -> tuple[list[Key], np.ndarray]:
    """Those that occur, in the order of the levels, and each row's. An incomplete row has -1."""
    if second is None:
        used = first.without_unused()
        return [(level, "") for level in used.levels], used.codes
    if len(first) != len(second):
        raise NbregError("Both variables need one value for each row.")
    size = len(second.keys)
    known = ~(first.missing() | second.missing())
    codes = np.full(len(first), -1)
    joint = first.codes.astype(np.int64) * size + second.codes
    found, codes[known] = np.unique(joint[known], return_inverse=True)
    return [(first.levels[each // size], second.levels[each % size]) for each in found], codes


def _present(context: Context, first: Factor, second: Factor | None) -> list[Key]:
    chosen = _chosen(context)
    return _pairs(first.take(chosen), None if second is None else second.take(chosen))[0]


def _indicators(
    context: Context,
    learnt: _Learnt,
    first: Factor,
    second: Factor | None,
    times: np.ndarray | None,
) -> Indicators:
    pairs, rows = _pairs(first, second)
    is_lost = [pair not in learnt.codes for pair in pairs]
    if isinstance(context.session, TermSession) and context.session.is_predicting:
        for level, series in compress(pairs, is_lost):
            if series not in learnt.left_out:
                levels = " with ".join(
                    f'"{each}"' for each in (level, series) if each not in ("", _NEVER)
                )
                raise NbregError(
                    f"`{context.node.text}` has the level {levels}, which was not in the data that"
                    " were fitted. Predict for known levels only."
                )
    cells = learnt.cells
    remedy = "Is it an ID? Absorb that instead, as in `y ~ x | id`."
    limits.require_within(len(cells.columns), limits.COLUMNS, "columns", remedy)
    limits.require_within(len(rows) * len(cells.columns), limits.DENSE_CELLS, "cells", remedy)
    codes = np.array([*(learnt.codes.get(pair, -1) for pair in pairs), -1])[rows]
    values = (cells.columns[:, None] == codes).astype(float).T
    if times is not None:
        values *= times[:, None]
    values[np.array([*is_lost, True])[rows]] = np.nan
    names = tuple(cells.cells[at].name for at in cells.columns)
    return Indicators(values, columns=names, cells=cells, codes=codes)


def _matched(context: Context, wanted: Value, levels: list[str], what: str) -> set[str]:
    """Text may be the start of one level, or after "@" a pattern. TRUE is the first level."""
    words = [word for word in categories(wanted).labels() if word is not None]
    if wanted.kind == "logical" and words == ["TRUE"]:
        return set(levels[:1])
    found = set()
    for word, at in zip(words, positions_among(words, levels), strict=True):
        if at >= 0:
            found.add(levels[at])
        elif isinstance(wanted, Factor) and word.startswith("@"):
            found.update(
                np.array(levels)[context.call("grepl", word[1:], levels).data == 1].tolist()
            )
        elif isinstance(wanted, Factor):
            starting = [level for level in levels if level.startswith(word)]
            found.update(starting if len(starting) == 1 else ())
    if not found:
        advice = did_you_mean("".join(words[:1]), levels) or f" Choose from {listing(levels)}."
        raise NbregError(f"`{what}` is {listing(words) or 'NA'}, which no row has.{advice}")
    return found


def _bins(context: Context, value: Value, bins: object, what: str) -> dict[str, str]:
    """The new name of each level that has one. A bin with no name takes its first level's."""
    levels = as_factor(value).without_unused().levels
    if isinstance(bins, Factor) and len(bins) == 1 and "::" in (word := bins.labels()[0]):
        kind, _, width = word.partition("::")
        if kind != "bin" or not width.isdigit() or not int(width) or value.kind != "number":
            raise NbregError(
                f'`{what}` takes a list of values, or for numbers "bin::2". Try `cut`.'
            )
        firsts: dict[float, str] = {}
        return {each: firsts.setdefault(float(each) // int(width), each) for each in levels}
    groups = bins if isinstance(bins, RList) else RList([] if bins is None else [bins])
    renamed: dict[str, str] = {}
    for name, group in zip(groups.names or [""] * len(groups), groups.items, strict=True):
        members = sorted(_matched(context, as_atomic(group), levels, what), key=levels.index)
        renamed |= dict.fromkeys(members, name or members[0])
    return renamed


def _binned(context: Context, value: Value, bins: object, what: str) -> Factor:
    coded = as_factor(value)
    if bins is None:
        return coded
    renamed = context.remember(lambda: _bins(context, value, bins, what), value, what)
    return relabelled(coded, [renamed.get(level, level) for level in coded.levels])


def _left_out(
    context: Context, value: Factor, ref: Value | None, keep: Value | None, ending: str
) -> tuple[set[str], set[str]]:
    """The references, and the levels that are not kept."""
    levels = value.take(_chosen(context)).without_unused().levels
    references = set() if ref is None else _matched(context, ref, levels, f"ref{ending}")
    kept = set(levels) if keep is None else _matched(context, keep, levels, f"keep{ending}")
    return references, set(value.levels) - kept - references


def _name(node: Node) -> str:
    """`as.factor(x = g)` is what `feols` makes of `i.g`."""
    match node:
        case Call("as.factor", [Argument("x", inner)]):
            return inner.text
    return node.text


@function("i", rows="rowwise", spelt=["factor_var"])
def interacted(
    context: Context,
    factor_var: Promise,
    var: Promise | None = None,
    ref: Value | None = None,
    keep: Value | None = None,
    bin_: object = None,
    ref2: Value | None = None,
    keep2: Value | None = None,
    bin2: object = None,
) -> Indicators:
    """A dummy for each level, times `var`. A second argument that is no column is `ref`."""
    first = _binned(context, _column(factor_var), bin_, "bin")
    other = None if var is None else _column(var)
    if context.remember(lambda: other is not None and len(other) != len(first), first, "is ref"):
        if ref is not None:
            raise NbregError("`i` multiplies by a column, which needs one value for each row.")
        ref, var, other = other, None, None
    second = _binned(context, other, bin2, "bin2") if isinstance(other, Factor) else None

    axis = variable_label(factor_var.node)

    def cell(level: str, series: str, is_reference: bool) -> Cell:
        name, label = f"{_name(factor_var.node)}::{level}", f"{axis}: {level}"
        if var is not None:
            name, label = f"{name}:{_name(var.node)}", f"{label} × {variable_label(var.node)}"
        if second is not None:
            name, label = f"{name}::{series}", f"{label}: {series}"
        return Cell(name, label, level, series, is_reference)

    def learn() -> _Learnt:
        references, dropped = _left_out(context, first, ref, keep, "")
        names = factor_var.node.names
        unused: set[str] = set()
        if var is not None and second is not None:
            unused = set.union(*_left_out(context, second, ref2, keep2, "2"))
            names += var.node.names
        present = _present(context, first, second)
        kept = [pair for pair in present if pair[0] not in dropped and pair[1] not in unused]
        is_plain = all(each is None for each in (ref, keep, ref2, keep2))
        cells = Cells(
            tuple(cell(level, series, level in references) for level, series in kept),
            axis,
            names,
            needs_baseline=is_plain and not isinstance(other, Vector),
        )
        return _Learnt(
            cells, dict.fromkeys(present, -1) | {pair: at for at, pair in enumerate(kept)}
        )

    times = numbers(other) if isinstance(other, Vector) else None
    return _indicators(context, context.remember(learn, first), first, second, times)


def _reference_periods(context: Context, given: Promise | None, since: np.ndarray) -> set[str]:
    """`.F` and `.L` are the first and the last."""
    if given is None:
        return {"-1"}
    ends = context.within({".F": float(since.min()), ".L": float(since.max())}, given.env)
    value = context.evaluate(given.node, ends)
    return set() if value is None else set(map(label_of, numbers(as_atomic(value)).tolist()))


def _average(cell: Cell, aggregate: Aggregate, period: str, is_treated: bool) -> Cell | None:
    if aggregate == "period":
        return Cell(f"{period}::{cell.level}", f"Time since treatment: {cell.level}", cell.level)
    if aggregate == "none" or not is_treated:
        return None
    if aggregate == "cohort":
        return Cell(f"cohort::{cell.series}", f"Cohort: {cell.series}", cell.series)
    return Cell(ATT, "Average effect on the treated", ATT)


def _cohort_notes(name: str, always: list[str], never: list[str], last: float) -> Iterator[str]:
    if always:
        r_gives(
            "other estimates: fixest means to drop the rows of a cohort that is always treated, but"
            " it keeps them as controls."
        )
        yield f"A cohort with no row before treatment is dropped, as missing: {listing(always)}."
    if never:
        yield f"Taken as never treated: {name} = {listing(never)}."
    # Zero is a usual code for never.
    if early := [each for each in never if looks_like_number(each) and 0 < float(each) < last]:
        yield (
            f"{name} = {listing(early)} is none of the periods, but comes before the last. If those"
            " units were treated then, they are bad controls: leave them out."
        )


@function("sunab", "sunab_att", rows="rowwise", lacks=["bin", "bin.c", "bin.p"])
def sunab(
    context: Context,
    cohort: Promise,
    period: Promise,
    ref_c: Value | None = None,
    ref_p: Promise | None = None,
    *,
    bin_rel: object = None,
    att: bool = False,
    no_agg: bool = False,
    agg: Aggregate | None = None,
) -> Indicators:
    """A dummy for each cohort at each time since its treatment. `agg` is nbreg's own."""
    starts, times = _column(cohort), _column(period)
    if times.kind != "number" and not (isinstance(times, Factor) and times.numeric):
        raise NbregError(f"`{period.text}` must hold numbers, such as years. Number the periods.")
    chosen = _chosen(context)
    clock = numbers(times)
    is_relative = context.remember(
        lambda: {-1, 0, 1} <= set(np.sign(clock[chosen]).tolist()), times, "relative"
    )
    cohorts = as_factor(starts)
    since = clock
    if not is_relative:
        periods = context.remember(lambda: np.unique(clock[chosen]), times, "periods")
        start = numbers(starts)
        unending = np.where(np.isnan(start + clock), np.nan, -np.inf)
        since = np.where(np.isin(start, periods), np.round(clock - start, 9), unending)
    lags = as_factor(Vector(since))
    att = att or context.name == "sunab_att"
    aggregate = agg or ("none" if no_agg else "att" if att else "period")

    def learn() -> _Learnt:
        present = _present(context, lags, cohorts)
        before = {series for level, series in present if float(level) < 0}
        after = {series for level, series in present if float(level) >= 0}
        if not before & after:
            raise NbregError(
                f"No cohort has rows both before and after its treatment. `{cohort.text}` must hold"
                f" the `{period.text}` in which each unit was first treated."
            )
        always = [each for each in cohorts.levels if each in after - before]
        controls = set() if ref_c is None else _matched(context, ref_c, cohorts.levels, "ref.c")
        finite = since[chosen][np.isfinite(since[chosen])]
        references = _reference_periods(context, ref_p, finite)
        bins = _bins(context, Vector(finite), bin_rel, "bin.rel")
        name = _name(period.node)
        found: dict[Cell, Cell | None] = {}
        codes = {}
        for lag, series in present:
            if series in (before & after) - controls:
                level = lag if lag in references else bins.get(lag, lag)
                label = f"Time since treatment: {level}, cohort {series}"
                cell = Cell(
                    f"{name}::{level}:cohort::{series}", label, level, series, lag in references
                )
                found.setdefault(cell, _average(cell, aggregate, name, float(lag) >= 0))
                codes[lag, series] = cell
        places = {cell: at for at, cell in enumerate(found)}
        never = [each for each in cohorts.levels if each in before - after]
        last = -np.inf if is_relative else np.nanmax(clock[chosen])
        notes = list(_cohort_notes(variable_label(cohort.node), always, never, last))
        if is_relative:
            notes.append(f"`{name}` runs through zero, so it is taken as the time since treatment.")
        cells = Cells(
            tuple(found),
            "Cohort" if aggregate == "cohort" else "Time since treatment",
            (*cohort.node.names, *period.node.names),
            is_by_time=aggregate != "cohort",
            averages=tuple(found.values()),
            shows_rest=agg not in ("att", "cohort"),
            notes=tuple(notes),
        )
        known = {pair: -1 for pair in present if pair[1] not in always}
        known |= {pair: places[cell] for pair, cell in codes.items()}
        return _Learnt(cells, known, frozenset(always))

    return _indicators(context, context.remember(learn, times), lags, cohorts, None)
