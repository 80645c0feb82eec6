"""Saving plots. They show in the notebook as well."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError, listing
from nbreg.r.base.files import path_of, save
from nbreg.r.graphics.device import Pages, Sheet
from nbreg.r.graphics.layouts import new_device
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import named
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function, refuse

_FORMATS = ("png", "pdf", "jpeg", "jpg", "svg", "tiff", "tif", "eps")
_MOST_PIXELS = 100_000_000


def inches(size: float, units: str, dpi: float) -> float:
    return size / {"in": 1, "cm": 2.54, "mm": 25.4, "px": dpi}[units]


@dataclass(frozen=True)
class Target:
    file: str
    kind: str
    width: float  # in inches
    height: float
    dpi: float

    def __post_init__(self) -> None:
        if self.kind.lower() not in _FORMATS:
            raise NbregError(f"A plot's file must end in one of {listing(_FORMATS, most=8)}.")
        pixels = self.width * self.height * self.dpi**2
        if min(self.width, self.height, self.dpi) <= 0 or pixels > _MOST_PIXELS:
            raise NbregError(
                f"A picture can't be {self.width:g} by {self.height:g} inches at {self.dpi:g} dots"
                " to the inch. Check `width`, `height` and `units`."
            )

    def _contents(self, sheets: Sequence[Sheet]) -> bytes:
        from matplotlib.backends.backend_pdf import PdfPages

        from nbreg.report.as_figure import painted

        size = (self.width, self.height)
        drawn = [painted(*each.arranged(), each.widths, each.heights, size) for each in sheets]
        buffer = io.BytesIO()
        if self.kind.lower() == "pdf":
            with PdfPages(buffer) as pages:
                for each in drawn:
                    each.savefig(pages, format="pdf")
        else:
            drawn[0].savefig(buffer, format=self.kind.lower(), dpi=self.dpi)
        return buffer.getvalue()

    def write(self, context: Context, sheets: Sequence[Sheet]) -> None:
        """A PDF file has a page for each. Others keep the last, unless `%d` numbers them."""
        if re.search(r"%\d*d", self.file):
            for at, sheet in enumerate(sheets, start=1):
                save(context, self.file % at, self._contents([sheet]))
        else:
            kept = sheets if self.kind.lower() == "pdf" else sheets[-1:]
            save(context, self.file, self._contents(kept))


@dataclass
class _Open:
    target: Target | None = None


@function("dev.off", "graphics.off", ignore="*", invisible=True)
def close_device(context: Context, *which: object) -> None:
    new_device(context)
    pages, opened = context.state(Pages), context.state(_Open)
    target, sheets = opened.target, pages.sheets
    opened.target = pages.sheets = None
    if target and sheets:
        target.write(context, sheets)
    elif target:
        context.note(f'"{target.file}" was not written, since no plot was drawn for it.')


@function("png", "jpeg", "tiff", "pdf", "svg", ignore="*", invisible=True)
def open_device(
    context: Context,
    filename: str | None = None,
    width: float | None = None,
    height: float | None = None,
    *,
    units: Literal["px", "in", "cm", "mm"] = "px",
    res: float = 72,
) -> None:
    """`dev.off` writes the file."""
    kind = context.name
    file = path_of(context, filename or f"Rplots.{kind}")
    unit, usual = ("in", 7) if kind in ("pdf", "svg") else (units, 480)
    size = [inches(side or usual, unit, res) for side in (width, height)]
    target = Target(str(file), kind, size[0], size[1], res)
    close_device(context)
    context.state(_Open).target = target
    context.state(Pages).sheets = []


@function("dev.copy", "dev.print", invisible=True)
def copy_device(context: Context, device: Callback, *dots: Promise) -> None:
    context.require_files()
    pages = context.state(Pages)
    if pages.latest is None:
        raise NbregError(f"`{context.name}` saves a plot, and there is none. Call `plot` first.")
    device(*dots)
    pages.sheets = [pages.latest]
    if context.name == "dev.print":
        close_device(context)


refuse("bmp", advice="Use `png`.")
refuse("postscript", "cairo_ps", "cairo_pdf", advice="Use `pdf` or `svg`.")


@function("capabilities")
def capabilities(what: list[str]) -> Any:
    """Whether there is each of these devices."""
    return named(np.isin(what, ("png", "jpeg", "tiff")), what)
