"""R's objects as its files hold them, from the tree that rdata parses and back to it."""

from __future__ import annotations

import gzip
import re
import warnings
from dataclasses import dataclass, field, replace
from typing import IO, Any

import numpy as np

from nbreg.data.unpacking import require_size, unpacked
from nbreg.errors import NbregError

_WORKSPACE = re.compile(rb"RD[XAB][23]\r?\n")
_ONE_OBJECT = re.compile(rb"[XAB]\r?\n")
# How ASCII text, UTF-8 text, Latin-1 text and NA begin. rdata makes two objects for each.
_TEXT_HEADERS = (b"\0\4\0\x09", b"\0\0\x80\x09", b"\0\0\x40\x09", b"\0\0\0\x09\xff\xff\xff\xff")
_BYTES_PER_TEXT = 200
_LATIN1 = 4
_UTF8 = 8
NA_BITS = np.uint64(0x7FF8 << 48 | 1954)  # R's NA is the NaN with this lower half
_NA_INTEGER = -(2**31)
_KINDS = {"LGL": "logical", "INT": "integer", "REAL": "double", "STR": "character", "VEC": "list"}
_NO_DATA = {
    **dict.fromkeys(["CLO", "BUILTIN", "SPECIAL"], "a function"),
    **dict.fromkeys(["ENV", "GLOBALENV", "BASEENV", "EMPTYENV"], "an environment"),
    **dict.fromkeys(["LANG", "SYM", "EXPR"], "code"),
    "S4": "an S4 object",
    "CPLX": "a complex vector",
}


@dataclass(eq=False)
class Saved:
    """`kind` is R's `typeof`, or "other" with a description as its `values`.

    Logicals and integers with a gap are floats with NaN. Missing text is None.
    """

    kind: str
    values: Any = None
    attributes: dict[str, Saved] = field(default_factory=dict)

    def words(self, attribute: str) -> list[str]:
        held = self.attributes.get(attribute)
        return held.as_words() if held else []

    def as_words(self) -> list[str]:
        if self.kind != "character":
            return []
        return ["NA" if word is None else word for word in self.values]

    @property
    def classes(self) -> list[str]:
        return self.words("class")

    @property
    def shape(self) -> tuple[int, ...]:
        if "dim" in self.attributes:
            return tuple(map(int, self.attributes["dim"].values))
        return (len(self.values),)

    def names_along(self, axis: int) -> list[str]:
        """A vector's names, or those of one side of an array."""
        if "dimnames" in self.attributes:
            side: Saved = self.attributes["dimnames"].values[axis]
            return side.as_words()
        return self.words("names") if len(self.shape) == 1 else []


def words(entries: Any) -> Saved:
    return Saved("character", np.array(list(entries), dtype=object))


def factor(codes: np.ndarray, levels: list[str], ordered: bool = False) -> Saved:
    """From codes that count from 0, with -1 for missing."""
    classes = words(["ordered", "factor"] if ordered else ["factor"])
    values = np.where(codes < 0, np.nan, codes + 1.0)
    return Saved("integer", values, {"levels": words(levels), "class": classes})


def data_frame(columns: dict[str, Saved], rows: int | Saved) -> Saved:
    """`rows` are the row names, or the number of rows where those are 1, 2, 3 and so on."""
    row_names = Saved("integer", np.array([np.nan, -rows])) if isinstance(rows, int) else rows
    attributes = {"names": words(columns), "class": words(["data.frame"]), "row.names": row_names}
    return Saved("list", list(columns.values()), attributes)


def _number_as_text(number: float, scipen: int) -> str | None:
    """R's `as.character`: 15 digits, in the notation that is shorter."""
    if not np.isfinite(number):
        return None if np.isnan(number) else "Inf" if number > 0 else "-Inf"
    rounded = float(f"{number:.15g}") + 0.0
    fixed = np.format_float_positional(rounded, trim="-")
    scientific = np.format_float_scientific(rounded, trim="-")
    return fixed if len(fixed) <= len(scientific) + scipen else scientific


class _Reader:
    """`size` grows by what R has stored in short form, such as `1:1e9`."""

    def __init__(self, name: str, size: int, encoding: str | None) -> None:
        self.name = name
        self.size = size
        self.encoding = encoding or "utf-8"

    def text(self, node: Any) -> str | None:
        if node.value is None:
            return None
        marked = "cp1252" if node.info.gp & _LATIN1 else "utf-8" if node.info.gp & _UTF8 else None
        try:
            return str(node.value, marked or self.encoding)
        except (UnicodeDecodeError, LookupError):  # old files don't say what they are in
            return str(node.value, "latin-1")

    def symbol(self, node: Any) -> str:
        return self.text((node.referenced_object or node).value) or ""

    def pairs(self, node: Any) -> dict[str, Saved]:
        found = {}
        while node is not None and node.info.type.name == "LIST":
            found[self.symbol(node.tag) if node.tag else ""] = self.object(node.value[0])
            node = node.value[1]
        return found

    def object(self, node: Any) -> Saved:
        type_name = (node.referenced_object or node).info.type.name
        if type_name in ("NIL", "NILVALUE"):
            return Saved("NULL", [])
        if type_name == "ALTREP":
            about, state, attributes = node.value
            expanded = self.expanded(self.symbol(about.value[0]), state)
            return replace(expanded, attributes=self.pairs(attributes))
        if type_name not in _KINDS:
            return Saved("other", _NO_DATA.get(type_name, "one of R's internal objects"))
        return Saved(_KINDS[type_name], self.values(type_name, node), self.pairs(node.attributes))

    def values(self, type_name: str, node: Any) -> Any:
        if type_name == "VEC":
            return [self.object(each) for each in node.value]
        if type_name == "STR":
            return np.array([self.text(each) for each in node.value], dtype=object)
        if np.ma.is_masked(node.value):
            return node.value.astype(float).filled(np.nan)
        return np.asarray(node.value, dtype=np.int64 if type_name == "INT" else None)

    def expanded(self, form: str, state: Any) -> Saved:
        if form.startswith("wrap_"):
            return self.object(state.value[0])
        if form in ("compact_intseq", "compact_realseq"):
            length, first, step = state.value
            self.take(8 * length)
            values = first + step * np.arange(int(length))
            is_whole = form == "compact_intseq"
            return (
                Saved("integer", values.astype(np.int64)) if is_whole else Saved("double", values)
            )
        if form == "deferred_string":
            numbers, scipen = map(self.object, state.value)
            self.take(_BYTES_PER_TEXT * len(numbers.values))
            if numbers.kind == "integer":
                entries = numbers.values.tolist()
                return words(None if np.isnan(each) else str(int(each)) for each in entries)
            return words(_number_as_text(each, scipen.values[0]) for each in numbers.values)
        return Saved("other", f"a vector in a package's own form ({form})")

    def take(self, size: float) -> None:
        self.size += int(max(size, 0))
        require_size(self.size, self.name)


def parse(file: IO[bytes], name: str) -> Saved | dict[str, Saved]:
    """The object that `saveRDS` wrote, or the variables that `save` did. No code is run."""
    from rdata.parser import parse_data

    contents = unpacked(file, name)
    is_workspace = _WORKSPACE.match(contents)
    if not is_workspace and not _ONE_OBJECT.match(contents):
        raise NbregError(f"{name} is not a file that R's `save` or `saveRDS` wrote.")
    size = len(contents) + _BYTES_PER_TEXT * sum(map(contents.count, _TEXT_HEADERS))
    require_size(size, name)
    body = contents[is_workspace.end() :] if is_workspace else contents
    try:
        if not _ONE_OBJECT.match(body):  # rdata would unpack it again, with no limit
            raise ValueError("no known format")
        with warnings.catch_warnings(action="ignore"):  # of flags that old versions of R set
            tree = parse_data(body, expand_altrep=False, extension=".rds")
        reader = _Reader(name, size, tree.extra.encoding)
        return reader.pairs(tree.object) if is_workspace else reader.object(tree.object)
    except NbregError:
        raise
    except Exception as error:  # rdata has no error of its own
        raise NbregError(
            f"{name} is damaged, or holds something other than data. In R, save the data alone."
        ) from error


def _node(saved: Saved) -> Any:
    from rdata.conversion.to_r import build_r_char, build_r_object
    from rdata.parser import RObjectType

    if saved.kind == "NULL":
        return build_r_object(RObjectType.NILVALUE)
    values = saved.values
    if saved.kind == "list":
        values = list(map(_node, values))
    elif saved.kind == "character":
        values = [build_r_char(word, encoding="utf-8") for word in values]
    elif saved.kind != "double":
        values = np.where(np.isnan(values), _NA_INTEGER, values).astype(np.int32)
    type_name = next(name for name, kind in _KINDS.items() if kind == saved.kind)
    return build_r_object(
        RObjectType[type_name],
        value=values,
        is_object="class" in saved.attributes,
        attributes=_pairs(saved.attributes) if saved.attributes else None,
    )


def _pairs(entries: dict[str, Saved]) -> Any:
    from rdata.conversion.to_r import build_r_char, build_r_list, build_r_object
    from rdata.parser import RObjectType

    def symbol(name: str) -> Any:
        return build_r_object(RObjectType.SYM, value=build_r_char(name, encoding="utf-8"))

    return build_r_list([(symbol(name), _node(each)) for name, each in entries.items()])


def serialised(contents: Saved | dict[str, Saved]) -> bytes:
    """The reverse of `parse`."""
    from rdata.parser import RData, RExtraInfo, RVersions
    from rdata.unparser import unparse_data

    is_one = isinstance(contents, Saved)
    root = _node(contents) if isinstance(contents, Saved) else _pairs(contents)
    tree = RData(
        RVersions(format=3, serialized=0x40201, minimum=0x30500), RExtraInfo("UTF-8"), root
    )
    return gzip.compress(unparse_data(tree, file_type="rds" if is_one else "rda"), 6, mtime=0)
