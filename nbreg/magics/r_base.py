"""The verbs of base R that the model part of a script leans on."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.design.frame import Frame
from nbreg.errors import NbregError
from nbreg.language import limits
from nbreg.language.calls import Functions
from nbreg.language.coercion import as_text, common_length, flat, numbers
from nbreg.language.evaluator import CallSite
from nbreg.language.syntax import Name, Node, String
from nbreg.language.values import Factor, Value, Vector, one_flag, one_number, one_whole
from nbreg.magics import indexing
from nbreg.magics.objects import is_frame, to_array, to_frame, to_python, to_value
from nbreg.magics.script import Script

BASE = Functions()
_TOLERANCE = 1.5e-8


@BASE.add(
    "library",
    "require",
    "suppressMessages",
    "suppressPackageStartupMessages",
    quoted=["*", "quietly"],
)
def passed_over(site: CallSite, *packages: Node, quietly: Node | None = None) -> None:
    if site.call.function.startswith("suppress"):
        for node in packages:
            site.evaluator.evaluate(node)


@BASE.add("data", quoted=["*", "package"])
def data(site: CallSite, *names: Node, package: Node | None = None) -> None:
    """Bundled data sets need no loading, so this only checks the names."""
    for node in names:
        site.evaluator.evaluate(
            Name(node.value, place=node.place) if isinstance(node, String) else node
        )


@BASE.add("print", values_only=False)
def print_(x: object) -> object:
    return x


@BASE.add("list", values_only=False)
def list_(*items: object, **named: object) -> object:
    if items and named:
        raise NbregError("Name every entry of the list, or none.")
    return {name: to_python(item) for name, item in named.items()} or [
        to_python(item) for item in items
    ]


@BASE.add("data.frame", "cbind", "tibble", values_only=False)
def data_frame(site: CallSite, *unnamed: object, **named: object) -> pd.DataFrame:
    named.pop("stringsAsFactors", None)  # text and factors give the same model
    things = iter(unnamed)
    columns: dict[str, Value] = {}
    for argument in site.call.arguments:
        thing = to_python(next(things, None) if argument.name is None else named.get(argument.name))
        if is_frame(thing):
            columns |= {
                str(name): to_value(values, str(name)) for name, values in to_frame(thing).items()
            }
        elif thing is not None:
            name = argument.name or getattr(argument.value, "name", argument.value.text)
            columns[name] = flat(to_value(thing, name))
    rows = common_length(*columns.values())
    labelled = (
        value.names for value in columns.values() if value.names is not None and len(value) == rows
    )
    table = pd.DataFrame(index=next(labelled, pd.RangeIndex(rows)))
    for name, value in columns.items():
        table = indexing.with_column(table, name, value)
    return table


@BASE.add("subset", quoted=["subset", "select"], values_only=False)
def subset(
    site: CallSite, x: object, subset: Node | None = None, select: Node | None = None
) -> pd.DataFrame:
    script, table = Script.at(site), to_frame(x)
    condition = None if subset is None else script.seeing(Frame.of(table)).value(subset)
    if condition is not None and condition.kind != "logical":
        raise NbregError("`subset` takes a condition, such as `year == 2007`.")
    numbered = Frame.of({str(name): [at + 1] for at, name in enumerate(table.columns)})
    columns = None if select is None else script.seeing(numbered).value(select)
    return table.iloc[
        indexing.positions(condition, table.index), indexing.positions(columns, table.columns)
    ]


@BASE.add("na.omit", values_only=False)
def na_omit(x: object) -> Any:
    return to_frame(x).dropna() if is_frame(x) else pd.Series(to_python(x)).dropna()


@BASE.add("head", "tail", values_only=False)
def head(site: CallSite, x: object, n: object = None) -> object:
    size = (
        6
        if n is None
        else one_whole(to_value(n, "n"), "n", -limits.VECTOR_LENGTH, limits.VECTOR_LENGTH)
    )
    x = to_python(x)
    table = (
        to_frame(x)
        if is_frame(x)
        else x
        if isinstance(x, pd.Series)
        else pd.Series(to_array(flat(to_value(x, "x"))))
    )
    return table.tail(size) if site.call.function == "tail" else table.head(size)


@BASE.add("nrow", "ncol", "dim", values_only=False)
def shape(site: CallSite, x: object) -> object:
    sizes = to_frame(to_python(x)).shape
    return {"nrow": sizes[0], "ncol": sizes[1]}.get(site.call.function, np.array(sizes))


@BASE.add("length", values_only=False)
def length(x: object) -> int:
    return to_frame(x).shape[1] if is_frame(x) else len(to_value(x, "x"))


@BASE.add("unname")
def unname(x: Value) -> Value:
    return replace(x, names=None)


@BASE.add("diag")
def diag(x: Value) -> Vector:
    values = numbers(x)
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        raise NbregError("`diag` takes the diagonal of a square matrix, such as `vcov(m)`.")
    return Vector(values.diagonal(), names=x.names)


@BASE.add("seq")
def seq(
    from_: Value, to: Value, by: Value | None = None, length_out: Value | None = None
) -> Vector:
    start, stop = one_number(from_, "from"), one_number(to, "to")
    if length_out is not None and by is None:
        return Vector(
            np.linspace(start, stop, one_whole(length_out, "length.out", 1, limits.VECTOR_LENGTH))
        )
    step = (1 if stop >= start else -1) if by is None else one_number(by, "by")
    if length_out is not None or not step or not (stop - start) / step >= 0:
        raise NbregError(
            "Give `seq` either `length.out`, or a step `by` that leads from `from` to `to`."
        )
    limits.require_within(
        (stop - start) / step, limits.VECTOR_LENGTH, "values in a sequence", "Use a shorter one."
    )
    return Vector(start + step * np.arange(int((stop - start) / step + 1e-10) + 1))


@BASE.add("all.equal")
def all_equal(
    target: Value,
    current: Value,
    tolerance: Value | None = None,
    check_attributes: Value | None = None,
    check_names: Value | None = None,
) -> bool | str:
    """True, or how the values differ. Labels are not compared."""
    one_flag(check_attributes, "check.attributes"), one_flag(check_names, "check.names")
    if isinstance(target, Factor) or isinstance(current, Factor):
        return (
            np.array_equal(as_text(target).labels(), as_text(current).labels())
            or "The categories differ"
        )
    one, other = target.floats.ravel(order="F"), current.floats.ravel(order="F")
    if len(one) != len(other):
        return f"Numeric: lengths ({len(one)}, {len(other)}) differ"
    if (np.isnan(one) != np.isnan(other)).any():
        return f"'is.NA' value mismatch: {np.isnan(other).sum()} in current {np.isnan(one).sum()} in target"
    limit = _TOLERANCE if tolerance is None else one_number(tolerance, "tolerance")
    if not (unequal := (one != other) & ~np.isnan(one)).any():
        return True
    gap, size = np.abs(one - other)[unequal].mean(), np.abs(one[unequal]).mean()
    kind, gap = (
        ("relative", gap / size) if np.isfinite(size) and size > limit else ("absolute", gap)
    )
    return bool(gap <= limit) or f"Mean {kind} difference: {gap:.7g}"
