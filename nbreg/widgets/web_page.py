"""`save_html`: one page that holds a view for every position of its sliders."""

from __future__ import annotations

import base64
import gzip
import itertools
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

from nbreg.errors import NbregError, a_kind, did_you_mean, listing
from nbreg.model.jobs import job
from nbreg.progress import tracked
from nbreg.report.page import Page
from nbreg.widgets import wire
from nbreg.widgets.bundle import SCRIPT, STYLES
from nbreg.widgets.controller import Controller, Json
from nbreg.widgets.inputs import positions
from nbreg.writing import write_file

Sliders: TypeAlias = str | Sequence[str] | Mapping[str, Sequence[float] | None] | None

MOST_MEGABYTES = 20
MOST_VIEWS = 5000
_TRIAL_VIEWS = 8  # from which the size of the page is forecast
_FEWER = "Choose fewer sliders, or coarser ones, as in `sliders={{{name!r}: (low, high, step)}}`."
_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>body {{ max-width: 1400px; margin: 0 auto; padding: 8px }} {styles}</style>
</head>
<body>
<noscript>{tables}</noscript>
<main><script type="application/x-nbreg-views" data-version="1">{views}</script></main>
<script type="module">{script}</script>
</body>
</html>
"""


def _range(name: str, given: object) -> list[float]:
    numbers: list[Any] = list(given) if isinstance(given, tuple | list) else []
    are_finite = all(isinstance(number, Real) and math.isfinite(number) for number in numbers)
    if len(numbers) != 3 or not are_finite or numbers[0] >= numbers[1] or numbers[2] <= 0:
        raise NbregError(f"Give the slider `{name}` as (low, high, step), not {given!r}.")
    low, high, step = numbers
    _require_few((high - low) / step + 1, name)
    return positions(low, high, step)


def _require_few(views: float, name: str) -> None:
    if views > MOST_VIEWS:
        raise NbregError(
            f"The page would hold {views:,.0f} views, and the most is {MOST_VIEWS:,}. "
            + _FEWER.format(name=name)
        )


def _require_small(size: float, name: str) -> None:
    if size > MOST_MEGABYTES * 1e6:
        raise NbregError(
            f"The page would take about {size / 1e6:,.0f} MB, and the most is {MOST_MEGABYTES} MB. "
            + _FEWER.format(name=name)
        )


def _grid(controller: Controller[Any], sliders: Sliders) -> dict[str, list[float]]:
    """The positions of each chosen slider."""
    offered = controller.sliders()
    if not offered:
        raise NbregError("This widget has no slider to put on a page. Use `snapshot()` to keep it.")
    chosen = sliders or next(iter(offered))
    if not isinstance(chosen, Iterable):
        raise NbregError(f"`sliders` must name the sliders, and can't be {a_kind(chosen)}.")
    if not isinstance(chosen, Mapping):
        chosen = dict.fromkeys([chosen] if isinstance(chosen, str) else map(str, chosen))
    for name in chosen:
        if name not in offered:
            known = listing((f"`{each}`" for each in offered), 20)
            advice = did_you_mean(str(name), offered) or f" The sliders are {known}."
            raise NbregError(f"There is no slider `{name}`.{advice}")
    return {
        name: list(offered[name]) if given is None else _range(name, given)
        for name, given in chosen.items()
    }


def _packed(contents: object) -> str:
    """Two lines of JSON, the second with the arrays, gzipped and in base64."""
    buffers: list[bytes] = []
    text = wire.encoded(contents, buffers)
    arrays = wire.encoded([base64.b64encode(buffer).decode() for buffer in buffers], [])
    return base64.b64encode(gzip.compress(f"{text}\n{arrays}".encode(), mtime=0)).decode()


@job
def _views(controller: Controller[Any], grid: Mapping[str, Sequence[float]]) -> list[Json]:
    """One for each combination, with the last slider running fastest."""
    name = next(iter(grid))
    total = math.prod(map(len, grid.values()))
    _require_few(total, name)
    views = []
    combinations = itertools.product(*grid.values())
    for values in tracked(combinations, total, unit="views"):
        views.append(controller.preview(dict(zip(grid, values, strict=True))))
        if len(views) == _TRIAL_VIEWS:
            # What the views share is stored once, so go by the growth after the first.
            growth = len(_packed(views)) - len(_packed(views[:1]))
            _require_small(total * growth / (_TRIAL_VIEWS - 1), name)
    return views


def save(controller: Controller[Any], path: str | os.PathLike[str], sliders: Sliders) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise NbregError(f'`path` must be a name such as "lesson.html", not {a_kind(path)}.')
    file = Path(path).expanduser()
    if file.suffix.lower() not in (".html", ".htm"):
        raise NbregError(f"The page's name must end in .html, and `{file.name}` does not.")
    if not file.parent.is_dir():
        raise NbregError(f"There is no folder `{file.parent}`. Make it first.")
    controller.require_open()
    if controller.view["stale"]:
        raise NbregError(f"Mend the widget's mistake before saving it. {controller.error}")
    grid = _grid(controller, sliders)
    contents = {
        "fixed": controller.fixed() | {"kind": controller.kind, "grid": grid},
        "start": {name: controller.inputs[name] for name in grid},
        "views": _views(controller, grid),
    }
    page = _PAGE.format(
        title=escape(file.stem),
        styles=STYLES,
        tables=Page.of(controller.tables()).html,
        views=_packed(contents),
        script=SCRIPT,
    ).encode()
    _require_small(len(page), next(iter(grid)))
    write_file(file, page)
    return file
