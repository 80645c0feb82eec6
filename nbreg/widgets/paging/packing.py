"""Views as a page stores them: only what is on screen, and each part once. See js/src/page.ts."""

from __future__ import annotations

import base64
import gzip
import json
from typing import Any

import numpy as np

from nbreg.widgets.controller import Json

_SHARED_FROM = 120  # characters of JSON
_PER_POINT = ("x", "y", "sizes")
_SLACK = 0.02  # of an axis: a point that lies this far outside may still show in part
_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def _within_axes(mark: Json) -> Json:
    """Without the points that the axes cut off."""
    x, y = (np.frombuffer(mark[name], "<f4") for name in ("x", "y"))
    is_seen = np.maximum(abs(x - 0.5), abs(y - 0.5)) <= 0.5 + _SLACK
    if is_seen.all():
        return mark
    arrays = {name: np.frombuffer(mark[name], "<f4") for name in _PER_POINT if name in mark}
    seen = {name: values[is_seen].tobytes() for name, values in arrays.items()}
    if len(mark["texts"]) == len(x):
        return mark | seen | {"texts": [mark["texts"][at] for at in np.flatnonzero(is_seen)]}
    return mark | seen


def _drawn(mark: Json) -> Json:
    mark = {name: value for name, value in mark.items() if name != "rows"}
    return _within_axes(mark) if mark["kind"] in ("points", "rings", "text") else mark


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
        is_mark = isinstance(part.get("x"), bytes)
        return {
            key: self._visible(each) for key, each in (_drawn(part) if is_mark else part).items()
        }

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
