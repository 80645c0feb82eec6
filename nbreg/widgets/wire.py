"""Views as text, for those that travel outside the widget's own state. See js/src/wire.ts."""

from __future__ import annotations

import json


def encoded(views: object, buffers: list[bytes]) -> str:
    """JSON in which each array is `{"$": its place in buffers}`. Equal arrays share a place."""
    places: dict[bytes, int] = {}

    def reference(array: bytes) -> dict[str, int]:
        if array not in places:
            places[array] = len(buffers)
            buffers.append(array)
        return {"$": places[array]}

    return json.dumps(views, default=reference, separators=(",", ":"), allow_nan=False)
