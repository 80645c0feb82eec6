"""knitr's settings, and pictures from files."""

from __future__ import annotations

import mimetypes
from base64 import b64encode
from dataclasses import dataclass
from typing import Any

from nbreg.data import files
from nbreg.errors import NbregError
from nbreg.r.base.files import place_of
from nbreg.r.graphics.device import Sheet
from nbreg.runtime.context import Context
from nbreg.runtime.convert import named_list
from nbreg.runtime.environment import PREDEFINED, Promise
from nbreg.runtime.library import function
from nbreg.runtime.objects import Builtin

# These say whether a chunk runs and is seen. The rest are for looks.
CHUNK_OPTIONS = ("eval", "echo", "include", "error", "results", "fig.show", "fig.keep", "output")
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/svg+xml")


class ChunkDefaults(dict[str, Any]):
    """What `opts_chunk$set` has said. A notebook has no use for it, and `nbreg import` has."""


@function("opts_chunk$set", invisible=True)
def set_chunk_options(context: Context, *options: Promise) -> None:
    given = {str(each.name): each.value for each in options if each.name in CHUNK_OPTIONS}
    context.state(ChunkDefaults).update(given)


def is_figure(thing: object) -> bool:
    return isinstance(thing, Sheet | Picture)


@dataclass
class Hidden:
    """What the rest of the cell doesn't show. Notes are always shown."""

    results: bool = False
    figures: bool = False

    def covers(self, thing: object) -> bool:
        return self.figures if is_figure(thing) else self.results


@function("opts_current$set", ignore="*", invisible=True)
def hide(context: Context, *, results: str = "markup", fig_show: str = "asis") -> None:
    hidden = context.cell_state(Hidden)
    hidden.results = results == "hide"
    hidden.figures = fig_show == "hide"


@function("opts_knit$set", "knit_hooks$set", invisible=True)
def set_knit_options(context: Context, *options: Promise) -> None:
    for option in options:
        if option.name == "root.dir":
            context.call("setwd", option.value)


for _name in ("opts_chunk", "opts_current", "opts_knit", "knit_hooks"):
    PREDEFINED[_name] = PREDEFINED[f"knitr::{_name}"] = named_list({"set": Builtin(f"{_name}$set")})


@function("is_html_output", "is_latex_output", ignore="*")
def output_format(context: Context) -> bool:
    return context.name == "is_html_output"


@dataclass
class Picture:
    name: str
    kind: str
    contents: bytes

    def __repr__(self) -> str:
        return f"<picture {self.name}>"

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        is_text = self.kind.endswith("xml")
        encoded = self.contents if is_text else b64encode(self.contents)
        return {self.kind: encoded.decode(errors="replace")}


@function("include_graphics", ignore="*", invisible=True)
def include_graphics(context: Context, path: list[str]) -> None:
    context.require_files()
    for name in path:
        kind = mimetypes.guess_type(name)[0] or ""
        try:
            if kind not in _PICTURES:
                raise NbregError("Save it as a PNG, JPEG, GIF or SVG file.")
            context.show(Picture(name, kind, files.as_stored(place_of(context, name))))
        except NbregError as error:
            context.note(f'The picture "{name}" is not shown. {error.message}')
