"""`structure`, as `dput` writes it, and setting attributes and classes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.base.naming import OWN_ATTRIBUTE
from nbreg.r.timeseries import timing
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_frame, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RFormula, RList, class_of, described
from nbreg.runtime.values import Factor, Vector
from nbreg.runtime.vectors import as_words, is_factor, shaped_like

_OLD_NAMES = {".Names": "names", ".Dim": "dim", ".Dimnames": "dimnames", ".Label": "levels"}
_OLD_NAMES[".Tsp"] = "tsp"
# In the order in which they can be set.
_MEANINGFUL = ("dim", "names", "dimnames", "levels", "tsp", "class", "row.names")
_CONVERSIONS = ("numeric", "double", "integer", "character", "logical", "Date", "table")
_FRAMES = {"data.frame", "tbl_df", "tbl", "spec_tbl_df", "data.table"}


@function("class<-")
def with_class(context: Context, x: object, value: list[str] | None) -> Any:
    if not value:
        return context.call("unclass", x)
    if tuple(value) == class_of(x) or (value[0] in ("ts", "mts") and timing.is_series(x)):
        return x
    if "data.frame" in value and {*value} <= _FRAMES:
        frame = as_frame(x).with_attributes(**{"class": None})
        return context.call("as_tibble", frame) if "tbl_df" in value else frame
    if value[-1] == "factor" and isinstance(x, Factor) and is_factor(x):
        return replace(x, kind="ordered" if "ordered" in value else "factor")
    if len(value) == 1 and value[0] in _CONVERSIONS:
        converted = context.call(f"as.{value[0]}", x)
        return converted if value == ["table"] else shaped_like(converted, as_atomic(x))
    raise NbregError(
        f'nbreg has no classes of a script\'s own, such as "{value[0]}". Keep the parts in a list,'
        " and call your functions by their whole names."
    )


@function("attr<-")
def with_attribute(context: Context, x: object, which: str, value: object) -> Any:
    if which == "levels" and isinstance(x, Vector):
        levels = as_words(as_atomic(value))
        return context.call("factor", x, levels=np.arange(len(levels)) + 1, labels=levels)
    if which == "tsp":
        start, _, frequency = as_atomic(value).data
        return timing.regular(as_atomic(x), start, frequency)
    if which == "row.names" and isinstance(value, Vector) and value.missing()[:1].all():
        return x  # R's short form of 1, 2, 3 and so on
    if which in _MEANINGFUL:
        return context.call(f"{which}<-", x, value=value)
    if not isinstance(x, Vector | Factor | RList | RFrame) or which in ("contrasts", "na.action"):
        raise NbregError(f'nbreg can\'t set "{which}" on {described(x)}. Leave it out.')
    key = OWN_ATTRIBUTE + which
    others = {name: each for name, each in x.attributes.items() if name != key}
    return replace(x, attributes=others if value is None else others | {key: value})


@function("structure")
def structure(context: Context, x: object, /, *dots: Promise) -> Any:
    if not all(each.name for each in dots):
        raise NbregError("Name each attribute, as in `structure(x, names = ...)`.")
    given = {_OLD_NAMES.get(each.name or "", each.name or ""): each.value for each in dots}
    for name in dict.fromkeys([*_MEANINGFUL, *given]):
        if name in given:
            x = with_attribute(context, x, name, given[name])
    return x


@function("attributes")
def attributes(context: Context, x: object) -> RList | None:
    """Those of a vector, a matrix, a list or a frame. Of a fit, its `names` and `class`."""
    held = getattr(x, "attributes", {})
    wanted = {
        "names": not isinstance(x, Vector | Factor) or (x.data.ndim == 1 and "dim" not in held),
        "dim": isinstance(x, Vector | Factor),
        "dimnames": isinstance(x, Vector | Factor),
        "levels": is_factor(x),
        "tsp": "tsp" in held,
        "class": not isinstance(x, Vector | Factor | RList) or is_factor(x) or "class" in held,
    }
    if isinstance(x, RFormula) or "times" in held or getattr(x, "kind", "") == "date":
        raise NbregError(f"nbreg can't list the attributes of {described(x)}. Use `attr`.")
    found = {name: context.call(name, x) for name, has in wanted.items() if has}
    if isinstance(x, RFrame):
        is_named = x.index.dtype.kind not in "iu"
        names = context.call("row.names", x)
        found["row.names"] = names if is_named else context.call("as.integer", names)
    others = (name for name in held if name.startswith((OWN_ATTRIBUTE, "scaled:")))
    found |= {name.removeprefix(OWN_ATTRIBUTE): held[name] for name in others}
    kept = {name: each for name, each in found.items() if each is not None}
    return named_list(kept) if kept and x is not None else None
