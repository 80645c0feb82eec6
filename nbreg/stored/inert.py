"""Reading a pickle without running it. Each call that it asks for is only noted down.

Arrays, indexes and frames are then built from those notes by the functions here. So a file can run
nothing else, and it opens whichever numpy and pandas wrote it.
"""

from __future__ import annotations

import datetime as dt
import pickle
from collections.abc import Callable
from decimal import Decimal
from itertools import pairwise
from typing import IO, Any, ClassVar, Self
from uuid import UUID

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.stored import arrays

_PYTHON_2 = {"__builtin__": "builtins", "copy_reg": "copyreg"}  # as protocol 2 spells them
# A fit of 0.2.0 holds objects of these that are never built, such as sparse matrices.
_PASSED_OVER = ("nbreg", "numpy", "pandas", "scipy", "dateutil")
_UNITS: dict[int, Any] = {7: "s", 8: "ms", 9: "us", 10: "ns"}  # numpy's codes
_ARROW_OFFSETS = {"string": np.int32, "large_string": np.int64}


class Inert:
    """A subclass stands for a function or a class, and an instance for a call of it."""

    path: ClassVar[str]
    library: ClassVar[str]
    name: ClassVar[str]
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any) -> Self:
        if cls.path == "copyreg._reconstructor":  # how protocols 0 and 1 make an object
            kind, _, items = arguments
            return Inert.__new__(kind, *items or ())  # type: ignore[no-any-return]
        call = super().__new__(cls)
        call.arguments = arguments
        return call

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __call__(self, *arguments: Any) -> Inert:
        """A call of what `getattr` gave, which is how a `ZoneInfo` is pickled."""
        owner, _ = self.arguments
        call: Inert = Inert.__new__(owner, *arguments)
        return call


def refusal(path: str) -> NbregError:
    return NbregError(
        f"The file names `{path}`, which is no part of a fit or of plain data, so `load` won't"
        " open it. If you trust the file, use `pickle.load`."
    )


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[Inert]:
        module = _PYTHON_2.get(module, module)
        library = module.partition(".")[0]
        path = f"{module}.{name}"
        is_known = (library, name) in _BUILDERS or path in _NEVER_CALLED
        if not is_known and library not in _PASSED_OVER:
            raise refusal(path)
        return type("Named", (Inert,), {"path": path, "library": library, "name": name})


def unpickled(file: IO[bytes]) -> Any:
    return _Unpickler(file).load()


class Maker:
    """Builds what the calls stand for, each once."""

    def __init__(self) -> None:
        self._made: dict[int, Any] = {}

    def made(self, thing: Any) -> Any:
        if isinstance(thing, Inert):
            if id(thing) not in self._made:
                self._made[id(thing)] = self.built(thing)
            return self._made[id(thing)]
        if isinstance(thing, list | tuple | set | frozenset):
            return type(thing)(map(self.made, thing))
        if isinstance(thing, dict):
            return {self.made(key): self.made(value) for key, value in thing.items()}
        if isinstance(thing, type) and issubclass(thing, Inert):
            return _constant(thing)
        return thing

    def built(self, call: Inert) -> Any:
        if call.path.startswith(("pandas._libs.tslibs.offsets.", "pandas.DateOffset")):
            return _offset(call.name, *self.made(call.arguments))
        if call.library == "dateutil":
            return self._dateutil_zone(call)
        build = _BUILDERS.get((call.library, call.name))
        if build is None:
            raise refusal(call.path)
        # A class among the arguments only says what is to be made.
        given = [
            each.name if isinstance(each, type) and issubclass(each, Inert) else self.made(each)
            for each in call.arguments
        ]
        if call.state is None:
            return build(*given)
        return build(*given, state=self.made(_without_cache(call.state)))

    def _dateutil_zone(self, call: Inert) -> dt.tzinfo:
        """Its versions differ in all but the name of the zone's file, which is the last text."""
        if call.name in ("tzfile", "_unpickle"):
            *_, file = (each for each in call.arguments if isinstance(each, str))
            return arrays.zone(file)
        if call.name == "tzoffset":
            offset = call.arguments[1] if call.arguments else call.state["_offset"]
            return arrays.zone(None, self.made(offset))
        if call.name == "tzutc":
            return dt.UTC
        raise refusal(call.path)


def _without_cache(state: Any) -> Any:
    if isinstance(state, dict):
        return {name: value for name, value in state.items() if name != "_cache"}
    return tuple(map(_without_cache, state)) if isinstance(state, tuple) else state


def _constant(named: type[Inert]) -> Any:
    if (named.library, named.name) != ("pandas", "NA"):
        raise refusal(named.path)
    return pd.NA


def _dtype(code: str, *flags: bool, state: tuple[Any, ...]) -> Any:
    if code[0] in "mM":
        unit, multiple, *_ = state[-1][1]
        code += f"[{multiple}{unit.decode()}]"
    return np.dtype(state[1] + code)


def _array(*empty: object, state: tuple[Any, ...]) -> np.ndarray:
    _, shape, dtype, by_column, data = state
    return arrays.array(dtype, shape, data, "F" if by_column else "C")


def _from_buffer(data: bytes, dtype: Any, shape: Any, order: str, axes: Any = None) -> np.ndarray:
    if axes is None:
        return arrays.array(dtype, shape, data, order)
    return arrays.array(dtype, shape, data).transpose(axes)


def _offset(name: str, *arguments: Any) -> Any:
    """The frequency of dates, where its arguments are all that there is to it."""
    kind = getattr(pd.offsets, name, None)
    is_offset = isinstance(kind, type) and issubclass(kind, pd.offsets.BaseOffset)
    return kind(*arguments) if kind and is_offset and arguments else None


def _backed(kind: str, *checks: object, state: tuple[Any, ...]) -> Any:
    """One of pandas' arrays that wrap one of numpy's. The dtype is what `_BUILDERS` made of it."""
    dtype, values, *rest = state
    flat = values.ravel()  # a frame's block of dates is a matrix of one row
    freq = rest[0].get("_freq") if rest else None
    if isinstance(dtype, np.dtype):
        return arrays.with_frequency(pd.Index(flat), freq) if values.ndim == 1 else values
    if kind == "Categorical":
        return pd.Categorical.from_codes(flat, dtype=dtype)
    if kind == "DatetimeArray":
        return arrays.with_frequency(arrays.zoned(flat, dtype), freq)
    return arrays.periods(flat, dtype) if kind == "PeriodArray" else arrays.words(flat, dtype)


def _from_arrow(parts: tuple[Any, ...]) -> np.ndarray:
    """Arrow's layout: a bit for each entry that is present, then numbers, or offsets and text."""
    kind, length, _, start, (bits, *buffers), *_ = parts
    if kind in _ARROW_OFFSETS:
        ends = np.frombuffer(buffers[0], _ARROW_OFFSETS[kind], start + length + 1).tolist()
        entries = [buffers[1][first:last].decode() for first, last in pairwise(ends[start:])]
    elif isinstance(kind, tuple):
        unit, zone = kind
        times = np.frombuffer(buffers[0], f"M8[{unit}]", start + length)[start:]
        entries = arrays.zoned(times, zone and pd.DatetimeTZDtype(tz=zone).tz).tolist()
    elif kind == "date32[day]":
        days = np.frombuffer(buffers[0], np.int32, start + length)[start:]
        entries = days.astype("M8[D]").tolist()
    elif kind.startswith(("int", "uint", "double")):
        entries = np.frombuffer(buffers[0], kind, start + length)[start:].tolist()
    else:
        raise refusal(f"pyarrow.{kind}")
    values = np.array(entries, dtype=object)
    if bits is not None:
        present = np.unpackbits(np.frombuffer(bits, np.uint8), bitorder="little")
        values[present[start : start + length] == 0] = np.nan
    return values


def _index(kind: str, parts: dict[str, Any]) -> Any:
    if kind in ("RangeIndex", "MultiIndex"):
        return pd.RangeIndex(**parts) if kind == "RangeIndex" else pd.MultiIndex(**parts)
    if kind == "IntervalIndex":
        return pd.IntervalIndex.from_arrays(**parts)
    index = arrays.plain_index(parts["data"], parts["name"])
    return arrays.with_frequency(index, parts.get("freq"))


def _frame(state: dict[str, Any]) -> pd.DataFrame:
    blocks, (names, index) = state["_mgr"]
    columns = {}
    for values, places, _ in blocks:
        rows = values if values.ndim == 2 else [values]
        for at, row in zip(np.arange(len(names))[places], rows, strict=True):
            columns[at] = pd.Series(row, dtype=row.dtype)
    frame = pd.DataFrame(dict(sorted(columns.items())), pd.RangeIndex(len(index)))
    frame = frame.set_axis(names, axis=1).set_axis(index)
    frame.attrs = state.get("attrs", {})
    return frame


def _series(state: dict[str, Any]) -> pd.Series[Any]:
    (index,), (values,), *_ = state["_mgr"]
    series: pd.Series[Any] = pd.Series(values, index, values.dtype, state.get("_name"))
    series.attrs = state.get("attrs", {})
    return series


def _timestamp(value: int, _: None, zone: dt.tzinfo | None, unit: int) -> Any:
    return arrays.zoned(np.array([value], f"M8[{_UNITS[unit]}]"), zone)[0]


def _ignored(*arguments: object, state: object = None) -> None:
    """What the rest of an array tells already, such as the dtype of one with a mask."""


_NUMBERS = [f"{kind}{bits}" for kind in ("Int", "UInt", "Float") for bits in (8, 16, 32, 64)]
_BY_LIBRARY: dict[str, dict[str, Callable[..., Any]]] = {
    "builtins": {
        "slice": slice,
        "range": range,
        "xrange": range,
        "complex": complex,
        "set": set,
        "frozenset": frozenset,
        "bytes": lambda: b"",
        "bytearray": lambda data=b"": data,
    },
    "_codecs": {"encode": lambda text, _: text.encode("latin-1")},
    "datetime": {name: getattr(dt, name) for name in ("date", "time", "datetime", "timedelta")}
    | {"timezone": dt.timezone},
    "decimal": {"Decimal": Decimal},
    "uuid": {"UUID": lambda state: UUID(int=state["int"])},
    "zoneinfo": {"ZoneInfo": lambda name, _: arrays.zone(name)},
    "pytz": {
        "_p": lambda name, *_: arrays.zone(name),
        "_UTC": arrays.zone,
        "FixedOffset": lambda minutes: arrays.zone(None, dt.timedelta(minutes=minutes)),
    },
    "numpy": {
        "dtype": _dtype,
        "_reconstruct": _array,
        "_frombuffer": _from_buffer,
        "scalar": lambda dtype, data: arrays.array(dtype, (1,), data)[0],
    },
    "pyarrow": {
        "type_for_alias": str,
        "timestamp": lambda unit, zone: (unit, zone),
        "py_buffer": lambda data: data,
        "_restore_array": _from_arrow,
    },
    "pandas": {
        **{f"_new_{kind}Index": _index for kind in ("", "Datetime", "Timedelta", "Interval")},
        "__pyx_unpickle_NDArrayBacked": _backed,
        "CategoricalDtype": lambda state: pd.CategoricalDtype(**state),
        "DatetimeTZDtype": lambda state: state["tz"],
        "PeriodDtype": str,
        "StringDtype": lambda storage=None, missing="NA", state=None: missing == "NA",
        **{f"{kind}Dtype": _ignored for kind in (*_NUMBERS, "Boolean", "Arrow")},
        "IntervalDtype": lambda state: state["closed"],
        **dict.fromkeys(
            ["IntegerArray", "FloatingArray", "BooleanArray"],
            lambda state: arrays.masked(state["_data"], state["_mask"]),
        ),
        "ArrowStringArray": lambda state: arrays.words(state["_pa_array"], state["_dtype"]),
        "ArrowExtensionArray": lambda state: pd.array(state["_pa_array"]),
        "__pyx_unpickle_IntervalMixin": lambda *_, state: pd.arrays.IntervalArray.from_arrays(
            *(state[-1][part] for part in ("_left", "_right", "_dtype"))
        ),
        "Interval": pd.Interval,
        "_unpickle_timestamp": _timestamp,
        "_timedelta_unpickle": lambda value, unit: pd.Timedelta(value, _UNITS[unit]),
        "Period": lambda _, freq, ordinal: pd.Period(ordinal=ordinal, freq=freq),
        "_nat_unpickle": lambda _: pd.NaT,
        "__nat_unpickle": lambda _: pd.NaT,
        "_unpickle_block": lambda *parts: parts,
        "BlockManager": lambda *parts: parts,
        "SingleBlockManager": lambda state: state,
        "DataFrame": _frame,
        "Series": _series,
    },
}
_BUILDERS = {(key, name): build for key, row in _BY_LIBRARY.items() for name, build in row.items()}
_NEVER_CALLED = ("builtins.getattr", "builtins.object", "builtins.tuple", "copyreg._reconstructor")
