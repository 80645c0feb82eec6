"""A widget as a web page whose controls work with no kernel: `save_html` and Save as page."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

from IPython.display import JSON
from ipywidgets import widget_serialization

from nbreg.errors import NbregError, a_kind, as_typed, did_you_mean, listing
from nbreg.model.jobs import job
from nbreg.progress import reporting, silence
from nbreg.report.page import Page
from nbreg.teach.live.controls import positions
from nbreg.widgets.controller import Controller, Json
from nbreg.widgets.paging import html
from nbreg.widgets.paging.offers import Grid, Offer, StudyOffer, offer_of
from nbreg.widgets.paging.thinning import ever_coarser, ever_fewer
from nbreg.widgets.paging.views import MOST_VIEWS, Held, Pager, Rates, forecast
from nbreg.widgets.saved import snapshot
from nbreg.writing import write_file

Sliders: TypeAlias = str | Sequence[str] | Mapping[str, Sequence[float] | None] | None
Report: TypeAlias = Callable[[float], None]

MOST_MEGABYTES = 20
USUAL_LIMITS = Rates(seconds=20, size=6e6)
_FEWER = "Choose fewer sliders, or coarser ones, as in `sliders={{{name!r}: (low, high, step)}}`."


def _range(name: str, given: object) -> list[float]:
    numbers: list[Any] = list(given) if isinstance(given, tuple | list) else []
    are_finite = all(isinstance(number, Real) and math.isfinite(number) for number in numbers)
    if len(numbers) != 3 or not are_finite or numbers[0] >= numbers[1] or numbers[2] <= 0:
        raise NbregError(f"Give the slider `{name}` as (low, high, step), not {as_typed(given)}.")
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


def _chosen(controller: Controller[Any], sliders: Sliders) -> Grid:
    """The positions of each chosen slider."""
    offered = controller.sliders()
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


def _as_chosen(offer: Offer, grid: Grid, report: Report) -> Held:
    """Every position of the chosen sliders, and the menus for which there is room."""
    name = next(iter(grid))
    views = math.prod(map(len, grid.values()))
    _require_few(views, name)
    each = forecast(offer, grid, USUAL_LIMITS.seconds)
    _require_small(views * each.size, name)
    menus = offer.menus | {name: values for name, values in offer.extras.items() if name != "seed"}
    return Pager(offer, USUAL_LIMITS, report=report).richest(ever_fewer(grid, menus), each)


def as_fits(pager: Pager) -> Held:
    """All controls, with as many of their positions as the limits allow."""
    each = forecast(pager.offer, pager.offer.controls, pager.limits.seconds)
    return pager.richest(ever_coarser(pager.offer), each)


def _require_sound(controller: Controller[Any]) -> None:
    controller.require_open()
    if controller.view["stale"]:
        raise NbregError(f"Mend the widget's mistake before saving it. {controller.error}")


def _live_html(controller: Controller[Any], held: Held, shows_script: bool = True) -> str:
    # The tables may begin with the script.
    fallback = Page.of(controller.tables()).html if shows_script else "This needs JavaScript."
    return html.widget(held.packed, held.notes, fallback)


@job
def save(controller: Controller[Any], path: str | os.PathLike[str], sliders: Sliders) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise NbregError(f'`path` must be a name such as "lesson.html", not {a_kind(path)}.')
    file = Path(path).expanduser()
    html.require_page_name(file)
    if not file.parent.is_dir():
        raise NbregError(f"There is no folder `{file.parent}`. Make it first.")
    _require_sound(controller)
    if not controller.sliders():
        raise NbregError("This widget has no slider to put on a page. Use `snapshot()` to keep it.")
    offer = offer_of(controller)
    with reporting() as report:
        if sliders or isinstance(offer, StudyOffer):
            held = _as_chosen(offer, _chosen(controller, sliders), report)
        else:
            held = as_fits(Pager(offer, USUAL_LIMITS, report=report))
    page = html.document(file.stem, _live_html(controller, held), is_live=True).encode()
    _require_small(len(page), next(iter(controller.sliders())))
    write_file(file, page)
    return file


def _section(pager: Pager) -> Json:
    """The widget as part of a page: live if it has controls that can be, and else its snapshot."""
    offer = pager.offer
    if not (offer.controls or offer.menus):
        notes = ["This widget needs Python, so the page shows its results without its controls."]
        return {"html": snapshot(offer.controller).html, "notes": notes, "is_live": False}
    _require_sound(offer.controller)
    held = as_fits(pager)
    body = _live_html(offer.controller, held, pager.shows_script)
    return {"html": body, "notes": held.notes, "is_live": True}


def _squeezed(code: str) -> str:
    return "".join(code.split())


def published(model: str, seconds: float, size: float, code: str | None) -> JSON:
    """`nbreg publish` calls this in the notebook's kernel. `code` is the cell's, if it is shown."""
    widget = widget_serialization["from_json"](f"IPY_MODEL_{model}", None)
    if isinstance(widget, str):  # it has been closed, and has left its snapshot in the notebook
        return JSON({"html": None, "notes": [], "is_live": False})
    controller = widget.controller
    script = controller.script if controller.kind == "experiment" else ""
    is_repeat = bool(script) and _squeezed(script) in _squeezed(code or "")
    shows_script = code is not None and not is_repeat
    with silence():
        return JSON(_section(Pager(offer_of(controller), Rates(seconds, size), shows_script)))


def _download(controller: Controller[Any], report: Report) -> Json:
    section = _section(Pager(offer_of(controller), USUAL_LIMITS, report=report))
    title = (controller.fixed() | controller.view).get("title") or f"nbreg {controller.kind}"
    page = html.document(title, section["html"], section["is_live"])
    return {"title": title, "html": page, "notes": section["notes"]}


def send(controller: Controller[Any], ticket: str, to_browser: Callable[[Json], None]) -> None:
    """Answers Save as page. The browser saves the file, since a widget may write none."""
    told = -1

    def report(share: float) -> None:
        nonlocal told
        if told != (percent := int(100 * share)):
            told = percent
            to_browser({"saving": {"ticket": ticket, "percent": percent}})

    answer: Json = {"notes": ["The page was not made."]}
    try:
        with silence():
            answer = _download(controller, report)
    except NbregError as error:
        answer = {"notes": [error.message]}
    finally:  # after an interrupt too, the button must stop waiting
        to_browser({"saving": {"ticket": ticket, **answer}})
