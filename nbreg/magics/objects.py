"""Between the evaluator's values and the Python objects that the notebook holds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nbreg.design.columns import read_variable
from nbreg.design.frame import Frame
from nbreg.design.sources import is_table
from nbreg.errors import NbregError, a_kind
from nbreg.language.coercion import SECONDS_PER_DAY
from nbreg.language.values import Factor, Value, Vector, as_value


def is_column(thing: object) -> bool:
    if isinstance(thing, type) or is_table(thing):
        return False
    return isinstance(thing, list | tuple | range) or (
        hasattr(thing, "__array__") and np.shape(thing) != ()
    )


def is_data(thing: object) -> bool:
    return np.isscalar(thing) or is_column(thing) or isinstance(thing, pd.DataFrame | np.ndarray)


def to_value(thing: object, name: str) -> Value:
    return (
        as_value(thing)
        if thing is None or isinstance(thing, Vector | Factor)
        else read_variable(thing, name)
    )


def to_array(value: Value) -> Any:
    if isinstance(value, Factor):
        if value.kind == "text":
            return value.labels()
        return pd.Categorical.from_codes(
            value.codes, pd.Index(value.levels), ordered=value.kind == "ordered"
        )
    if value.kind == "date":
        return pd.to_datetime(np.round(value.floats * SECONDS_PER_DAY, 6), unit="s").to_numpy()
    if value.kind == "logical" and value.values.ndim == 1:
        return (
            pd.array(value.floats, dtype="boolean")
            if value.missing().any()
            else value.values.astype(bool)
        )
    return value.values.copy()


def to_python(thing: object) -> Any:
    """A single value, an array, or a Series or DataFrame where there are labels."""
    if not isinstance(thing, Vector | Factor):
        return thing
    array = to_array(thing)
    if isinstance(thing, Vector) and array.ndim == 2:
        return pd.DataFrame(array, thing.names, thing.columns and list(thing.columns))
    if thing.names is not None:
        return pd.Series(array, thing.names)
    return (
        pd.Series(array).tolist()[0]
        if len(thing) == 1 and not thing.missing().any() and thing.kind != "date"
        else array
    )


def to_argument(thing: object) -> Any:
    """As one of nbreg's Python functions takes it: R has no integers, and its lists may be dicts."""
    thing = to_python(thing)
    if isinstance(thing, np.ndarray):
        return thing.tolist()
    return int(thing) if isinstance(thing, float) and thing.is_integer() else thing


def is_frame(thing: object) -> bool:
    return is_table(thing) or type(thing) is dict


def to_frame(thing: object) -> pd.DataFrame:
    if isinstance(thing, pd.DataFrame):
        return thing
    if not (is_table(thing) or isinstance(thing, Mapping)):
        raise NbregError(f"A data frame is needed here, not {a_kind(to_python(thing))}.")
    source = Frame.of(thing).source
    return pd.DataFrame({key: source.column(key) for key in source.keys}, source.index)
