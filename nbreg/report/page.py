"""Static output that is not one table."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from nbreg.report import as_html


class Displayable(Protocol):
    def _repr_html_(self) -> str: ...


@dataclass(frozen=True, repr=False)
class Page:
    """HTML with its text twin."""

    html: str
    text: str

    @classmethod
    def of(cls, parts: Iterable[Displayable]) -> Page:
        parts = list(parts)
        html = "".join(
            f'<div style="margin-bottom:10px">{part._repr_html_()}</div>' for part in parts
        )
        return cls(html, "\n\n".join(map(repr, parts)))

    @classmethod
    def verbatim(cls, text: str) -> Page:
        return cls(as_html.preformatted(text), text)

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html
