"""Static output that is not one table: code, a picture, and several outputs in a row."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Protocol, TypeAlias

from nbreg.report import as_html

Bundle: TypeAlias = tuple[dict[str, Any], dict[str, Any]]  # an output's data and metadata
_CODE_TAG = '<div class="nbreg-source">'


class Displayable(Protocol):
    def _repr_html_(self) -> str: ...


def bundle(part: Displayable) -> Bundle:
    """One output of a notebook, in every form that an export may ask for."""
    if isinstance(part, Picture):
        return part._repr_mimebundle_()
    data = {"text/plain": repr(part), "text/html": part._repr_html_()}
    if hasattr(part, "_repr_latex_"):
        data["text/latex"] = part._repr_latex_()
    return data, {}


@dataclass(frozen=True, repr=False)
class Verbatim:
    """Text in typewriter type. Exports to LaTeX and Word take its plain form."""

    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return as_html.preformatted(self.text)


class Code(Verbatim):
    """The code behind a result, which a page leaves out where it hides the cell's input."""

    def _repr_html_(self) -> str:
        return f"{_CODE_TAG}{super()._repr_html_()}</div>"


def without_code(html: str) -> str:
    return re.sub(f"{_CODE_TAG}.*?</div>", "", html, flags=re.DOTALL)


@dataclass(frozen=True, repr=False)
class Picture:
    """A PNG image. As an output it has no HTML form, which sanitisers would show as text."""

    png: bytes
    description: str
    width: int  # on screen, in pixels

    def __repr__(self) -> str:
        return f"[Figure: {self.description}]"

    def _repr_mimebundle_(self, **options: object) -> Bundle:
        data = {"text/plain": repr(self), "image/png": base64.b64encode(self.png).decode()}
        return data, {"image/png": {"width": self.width, "alt": self.description}}

    def _ipython_display_(self) -> None:
        Page([self])._ipython_display_()

    def _repr_html_(self) -> str:
        source = f"data:image/png;base64,{base64.b64encode(self.png).decode()}"
        size = f"width:{self.width}px;max-width:100%"
        return f'<img src="{source}" alt="{escape(self.description)}" style="{size}">'


@dataclass(frozen=True, repr=False)
class Page:
    """Parts that a notebook shows as one output each, so that every export keeps them all."""

    parts: Sequence[Displayable]

    @classmethod
    def of(cls, parts: Iterable[Displayable]) -> Page:
        nested = (part.parts if isinstance(part, Page) else [part] for part in parts)
        return cls([part for group in nested for part in group])

    @property
    def text(self) -> str:
        return "\n\n".join(map(repr, self.parts))

    @property
    def html(self) -> str:
        spaced = '<div style="margin-bottom:10px">{}</div>'
        return "".join(spaced.format(part._repr_html_()) for part in self.parts)

    def bundles(self) -> list[Bundle]:
        return [bundle(part) for part in self.parts]

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html

    def _ipython_display_(self) -> None:
        from IPython.display import display

        for data, metadata in self.bundles():
            display(data, metadata=metadata, raw=True)
