"""Markdown, code and HTML for a page, with the pictures that they name put inside it."""

from __future__ import annotations

import base64
import mimetypes
import re
import warnings
from collections.abc import Mapping
from html import escape
from pathlib import Path
from urllib.parse import unquote

from bs4 import BeautifulSoup, Comment, Tag, UnusualUsageWarning
from markdown_it import MarkdownIt
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from nbreg.publishing.maths import Formulas

Attachments = Mapping[str, Mapping[str, str]]  # by name, then by media type

_BARE_ADDRESS = re.compile(r"https?://(?:[^\s<>\"()]|\([^\s<>\"()]*\))+(?<![.,;:!?'])")
_MEDIA = ("image/", "audio/", "video/")


def highlighted(code: str, language: str) -> str:
    try:
        lexer = get_lexer_by_name(language)
    except ClassNotFound:
        return escape(code)
    return str(highlight(code, lexer, HtmlFormatter(nowrap=True)))


_MARKDOWN = MarkdownIt(
    "commonmark", {"highlight": lambda code, language, _: highlighted(code, language)}
).enable(["table", "strikethrough"])


def data_address(kind: str, contents: bytes | str) -> str:
    """A notebook holds an SVG image as text, and any other in base 64 already."""
    if isinstance(contents, str) and contents.lstrip().startswith("<"):
        contents = contents.encode()
    if isinstance(contents, bytes):
        contents = base64.b64encode(contents).decode()
    return f"data:{kind};base64,{''.join(contents.split())}"


def _parsed(html: str) -> BeautifulSoup:
    """Parsing closes the tags that a cell leaves open. Comments may hold private notes."""
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        soup = BeautifulSoup(html, "html.parser")
    for comment in soup.find_all(string=lambda text: isinstance(text, Comment)):
        comment.extract()
    return soup


def _link_addresses(soup: BeautifulSoup) -> None:
    for text in soup.find_all(string=_BARE_ADDRESS):
        if not text.find_parent(["a", "code", "pre"]):
            linked = _BARE_ADDRESS.sub(r'<a href="\g<0>">\g<0></a>', escape(text, quote=False))
            text.replace_with(_parsed(linked))


class Prose:
    """`folder` is the notebook's. `notes` collects what the author should hear of."""

    def __init__(self, folder: Path, notes: list[str]) -> None:
        self._folder = folder
        self._notes = notes
        self.formulas = Formulas()
        self.title = ""  # the first main heading

    def _contents(self, path: str, attachments: Attachments) -> str | None:
        if path.startswith("attachment:"):
            forms = attachments.get(path.removeprefix("attachment:"), {})
            return next((data_address(*form) for form in forms.items()), None)
        kind = mimetypes.guess_type(path)[0] or ""
        try:
            return (
                data_address(kind, (self._folder / path).read_bytes())
                if kind.startswith(_MEDIA)
                else None
            )
        except OSError:
            return None

    def _embed(self, element: Tag, attachments: Attachments) -> None:
        address = str(element["src"])
        if address.startswith("data:"):
            return
        if re.match(r"(https?:)?//", address, re.IGNORECASE):
            self._notes.append(f"The page needs the network for {address}.")
            return
        path = unquote(re.split(r"[?#]", address)[0].removeprefix("file://"))
        if contents := self._contents(path, attachments):
            element["src"] = contents
        elif element.name == "img":
            self._notes.append(f"There is no picture {path}, so the page does without it.")
            element.replace_with(f"[{element.get('alt') or 'picture'}]")
        else:
            self._notes.append(f"The page needs the file {path} beside it.")

    def _whole(self, soup: BeautifulSoup, attachments: Attachments) -> str:
        for element in soup.select("[src]"):
            self._embed(element, attachments)
        for link in soup.select("a[href]"):
            address = str(link["href"])
            if not re.match(r"#|/|$|[A-Za-z][\w+.-]*:", address):
                self._notes.append(f"A link leads to {unquote(address)}. Put that beside the page.")
        return str(soup)

    def html(self, html: str) -> str:
        return self._whole(_parsed(html), {})

    def latex(self, text: str) -> str:
        return f"<p>{escape(self.formulas.taken_from(text))}</p>"

    def markdown(self, text: str, attachments: Attachments | None = None) -> str:
        soup = _parsed(_MARKDOWN.render(self.formulas.taken_from(text)))
        put_back = self.formulas.put_back
        for element in soup.select("script, style"):  # as Jupyter does
            element.decompose()
        _link_addresses(soup)
        for element in soup.find_all():
            for name, value in element.attrs.items():
                if isinstance(value, str):
                    element[name] = put_back(value)
        for code in soup.select("pre, code"):
            for piece in code.find_all(string=True):
                piece.replace_with(put_back(str(piece)))
        for heading in soup.select("h1, h2, h3, h4, h5, h6"):
            words = put_back(heading.get_text())
            heading["id"] = heading.get("id") or words.replace(
                " ", "-"
            )  # as Jupyter's links expect
            if heading.name == "h1":
                self.title = self.title or words
        return self._whole(soup, attachments or {})
