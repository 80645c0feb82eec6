"""Vectors, matrices, frames and lists laid out as R prints them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nbreg.language.syntax import Name, String
from nbreg.runtime.formatting import format_numbers
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import RList, class_of
from nbreg.runtime.session import Setting
from nbreg.runtime.sizes import require_characters, require_walkable
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import as_words, is_factor, names_of, stripped

MOST_ENTRIES = 1_000
MOST_ROWS = 60
_FIRST_ROWS = 20  # shown of a table that has more than MOST_ROWS


@dataclass
class Style(Setting):
    """R's `options`, and the arguments of `print`."""

    digits: int = 7
    scipen: float = 0
    width: int = 80
    quote: bool = True
    row_names: bool = True


def spelled(value: Value, style: Style, quote: bool = False) -> list[str]:
    """Each entry's text, unpadded. Numbers share one notation."""
    if isinstance(value, Vector) and value.kind == "number" and value.values.dtype != object:
        return format_numbers(value.values, style.digits, penalty=style.scipen)
    words = as_words(value).ravel(order="F").tolist()
    if isinstance(value, Factor):
        require_characters(len(words) * max(map(len, filter(None, words)), default=0))
    if quote and value.kind in ("text", "date"):
        return ["NA" if word is None else String(word).text for word in words]
    gap = "<NA>" if isinstance(value, Factor) else "NA"
    return [gap if word is None else word for word in words]


def type_name(value: Value) -> str:
    return class_of(stripped(value))[-1]


def _unnamed(words: list[str], width: int, left: bool) -> Iterator[str]:
    size = max(map(len, words))
    margin = len(f"[{len(words)}]")
    across = max(1, (width - margin) // (size + 1))
    for start in range(0, len(words), across):
        row = (w.ljust(size) if left else w.rjust(size) for w in words[start : start + across])
        yield " ".join([f"[{start + 1}]".rjust(margin), *row])


def _named(words: list[str], names: list[str], width: int) -> Iterator[str]:
    size = max(map(len, [*words, *names]))
    across = max(1, width // (size + 1))
    for start in range(0, len(words), across):
        for line in (names, words):
            yield "".join(word.rjust(size) + " " for word in line[start : start + across])


def _levels_line(value: Factor, width: int) -> str:
    joint = " < " if value.kind == "ordered" else " "
    levels = value.levels
    room = width - 16
    ends = np.cumsum([len(level) + len(joint) for level in levels])
    if len(levels) <= 1 or ends[-1] <= room:
        return f"Levels: {joint.join(levels)}"
    shown = max(1, int(np.argmax(ends > room)))
    return f"{len(levels)} Levels: " + joint.join([*levels[: max(1, shown - 1)], "...", levels[-1]])


def _vector(value: Value, style: Style) -> Iterator[str]:
    shown = value.take(slice(MOST_ENTRIES))
    words = spelled(shown, style, style.quote)
    names = names_of(value)
    if not words and is_factor(value):
        yield f"{value.kind}()"
    elif not words:
        yield f"{'' if names is None else 'named '}{type_name(value)}(0)"
    elif names is None:
        yield from _unnamed(words, style.width, left=isinstance(value, Factor))
    else:
        if "dimension_names" in value.attributes:
            yield value.attributes["dimension_names"][0]
        elif "table" in class_of(value):
            yield ""
        yield from _named(words, names[:MOST_ENTRIES], style.width)
    if len(value) > MOST_ENTRIES:
        yield f" [ {len(value) - MOST_ENTRIES:,} more values ]"
    if isinstance(value, Factor) and value.kind != "text":
        yield _levels_line(value, style.width)


def grid(
    stubs: Sequence[str],
    columns: Sequence[Sequence[str]],
    width: int,
    left: bool = False,
    banner: str | None = None,
) -> Iterator[str]:
    """Columns beside the stubs, each with its heading first. What doesn't fit goes below."""
    margin = max(map(len, stubs))
    blocks: list[list[list[str]]] = []
    used = width
    for column in columns:
        size = max(map(len, column))
        if used + size + 1 >= width:
            blocks.append([])
            used = margin
        blocks[-1].append([word.ljust(size) if left else word.rjust(size) for word in column])
        used += size + 1
    for block in blocks or [[]]:
        if banner is not None:
            yield f"{'':{margin}}{banner}"
        for at, stub in enumerate(stubs):
            yield " ".join([stub.ljust(margin), *(column[at] for column in block)])


def _rows_shown(rows: int) -> int:
    return rows if rows <= MOST_ROWS else _FIRST_ROWS


def _more_rows(rows: int) -> Iterator[str]:
    if rows > MOST_ROWS:
        yield f" [ {rows - _FIRST_ROWS:,} more rows ]"


def _matrix(value: Value, style: Style) -> Iterator[str]:
    rows = _rows_shown(len(value))
    width = min(value.shape[1], MOST_ROWS)
    is_table = "table" in class_of(value)
    if not any(value.shape):
        yield "<0 x 0 matrix>"
        return
    part = value.holding(value.data[:rows, :width])
    quote = style.quote and not is_table
    if is_table:  # whose numbers share one notation
        words = spelled(part, style)
        size = max(map(len, words), default=0)
        columns = [
            [w.rjust(size) for w in words[at * rows : (at + 1) * rows]] for at in range(width)
        ]
    else:
        columns = [spelled(part.holding(part.data[:, at]), style, quote) for at in range(width)]
    headings = value.columns or [f"[,{at + 1}]" for at in range(width)]
    numbered = [f"[{at + 1},]".rjust(len(f"[{rows},]")) for at in range(rows)]
    stubs = numbered if value.names is None else [str(name) for name in value.names[:rows]]
    corner, banner = value.attributes.get("dimension_names", ("", "" if is_table else None))
    if banner is not None:
        stubs = [f"  {stub}" for stub in stubs]
    headed = [[heading, *column] for heading, column in zip(headings, columns, strict=False)]
    yield from grid([corner, *stubs], headed, style.width, isinstance(value, Factor), banner)
    yield from _more_rows(len(value))
    if width < value.shape[1]:
        yield f" [ {value.shape[1] - width:,} more columns ]"


def _frame(frame: RFrame, style: Style) -> Iterator[str]:
    if not frame.names:
        yield f"data frame with 0 columns and {len(frame)} rows"
        return
    if not len(frame):
        yield from _unnamed(frame.names, style.width, left=True)
        yield "<0 rows> (or 0-length row.names)"
        return
    shown = frame.take(slice(_rows_shown(len(frame))))
    columns = [[name, *spelled(value, style)] for name, value in shown.items()]
    stubs = [str(name) if style.row_names else "" for name in shown.row_names]
    yield from grid(["", *stubs], columns, style.width)
    yield from _more_rows(len(frame))


def _list(entries: RList, style: Style, prefix: str) -> Iterator[object]:
    if not entries.items:
        yield "list()" if entries.names is None else "named list()"
    for at, item in enumerate(entries.items[:MOST_ROWS]):
        name = entries.names[at] if entries.names else ""
        tag = prefix + (f"${Name(name).text}" if name else f"[[{at + 1}]]")
        yield tag
        attributes = getattr(item, "attributes", None)
        if isinstance(item, RList) and not attributes:
            yield from _list(item, style, tag)
        elif class_of(item) and not attributes:
            yield from printed(item, style)
        else:
            yield item
        yield ""
    if len(entries) > MOST_ROWS:
        yield f" [ {len(entries) - MOST_ROWS:,} more entries ]"


def printed(thing: object, style: Style) -> Iterator[object]:
    """Lines of text, among which a list's entries that show themselves stand as they are."""
    if isinstance(thing, Vector | Factor):
        yield from (_matrix if thing.data.ndim == 2 else _vector)(thing, style)
    elif isinstance(thing, RFrame):
        yield from _frame(thing, style)
    elif isinstance(thing, RList):
        require_walkable(thing)
        yield from _list(thing, style, "")
    else:
        yield "NULL" if thing is None else repr(thing)
