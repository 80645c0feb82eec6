"""Views as a page stores them: only what is on screen, and each part once. See js/src/page.ts."""

from __future__ import annotations

import base64
import gzip
import itertools
import json
from typing import Any

import numpy as np

from nbreg.widgets.controller import Json

_SHARED_FROM = 120  # characters of JSON
_PER_POINT = ("x", "y", "x2", "y2", "sizes")
_CUT_KINDS = ("points", "rings", "text", "line", "segments", "arrows", "rects")
_SLACK = 0.02  # of an axis: a point that lies this far outside may still show in part
_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def _floats(array: bytes) -> np.ndarray:
    return np.frombuffer(array, "<f4")


def _cut(mark: Json, axis: str, side: int) -> Json:
    """Without what lies wholly beyond one end of an axis."""
    ends = (_floats(mark[name]) for name in (axis, f"{axis}2") if name in mark)
    is_beyond = np.all([side * (shares - 0.5) > 0.5 + _SLACK for shares in ends], axis=0)
    if not is_beyond.any():
        return mark
    if mark["kind"] == "line":  # the stretch that leaves the plot needs its far end
        padded = np.pad(is_beyond, 1, constant_values=True)
        is_beyond &= padded[:-2] & padded[2:]
    kept = np.flatnonzero(~is_beyond)
    arrays = {name: _floats(mark[name])[kept].tobytes() for name in _PER_POINT if name in mark}
    if len(mark["texts"]) == len(is_beyond):
        return mark | arrays | {"texts": [mark["texts"][at] for at in kept]}
    return mark | arrays


def _drawn(mark: Json) -> Json:
    """That a mark has rows says how to draw it. Which rows they are is of no use on a page."""
    if "rows" in mark:
        mark = mark | {"rows": b""}
    if mark["kind"] in _CUT_KINDS:
        for axis, side in itertools.product("xy", (-1, 1)):
            mark = _cut(mark, axis, side)
    return mark


class Screen:
    """Takes from views what no reader can see. Equal arrays and texts come to share memory."""

    def __init__(
        self,
    ) -> None:
        self._known: dict[bytes | str, bytes | str] = {}

    def _visible(self, part: Any) -> Any:
        if isinstance(part, bytes | str):
            return self._known.setdefault(part, part)
        if isinstance(part, list | tuple):
            return [self._visible(each) for each in part]
        if not isinstance(part, dict):
            return part
        if isinstance(part.get("x"), bytes):
            part = _drawn(part)
        return {key: self._visible(each) for key, each in part.items()}

    def view(self, view: Json) -> Json:
        """`call` holds the script, and a page has no use for it."""
        return dict(self._visible(view | {"call": ""}))


def packed(contents: Json) -> str:
    """Lines of JSON, gzipped and in base64: the contents, the arrays, then the shared parts.

    In a view, `{"$": n}` stands for array n, and `{"#": n}` for shared part n.
    """
    arrays: dict[bytes, int] = {}
    parts: dict[str, int] = {}

    def shared(part: Any) -> Any:
        if isinstance(part, bytes):
            return {"$": arrays.setdefault(part, len(arrays))}
        if isinstance(part, dict):
            part = {key: shared(each) for key, each in part.items()}
        elif isinstance(part, list):
            part = [shared(each) for each in part]
        elif not isinstance(part, str) or len(part) < _SHARED_FROM:
            return part
        text = _json(part)
        return {"#": parts.setdefault(text, len(parts))} if len(text) >= _SHARED_FROM else part

    views = [
        {key: part if key == "inputs" else shared(part) for key, part in view.items()}
        for view in contents["views"]
    ]
    lines = [
        _json(contents | {"views": views}),
        _json([base64.b64encode(array).decode() for array in arrays]),
        *parts,
    ]
    return base64.b64encode(gzip.compress("\n".join(lines).encode(), 6, mtime=0)).decode()
