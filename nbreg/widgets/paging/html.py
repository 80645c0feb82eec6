"""The HTML around a page's contents."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from importlib.resources import files
from pathlib import Path

from nbreg.errors import NbregError
from nbreg.widgets.bundle import SCRIPT, STYLES

GENERATOR = '<meta name="generator" content="nbreg">'
_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
{generator}
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{styles}</style>
</head>
<body>
<main>
{body}
</main>
{script}
</body>
</html>
"""


def require_page_name(file: Path) -> None:
    if file.suffix.lower() not in (".html", ".htm"):
        raise NbregError(f"The page's name must end in .html, and `{file.name}` does not.")


def widget(packed: str, notes: Sequence[str], fallback: str) -> str:
    """The bundle puts the widget in the place of its views."""
    views = f'<script type="application/x-nbreg-views" data-version="1">{packed}</script>'
    remarks = f'<p class="remark">{escape(" ".join(notes))}</p>' if notes else ""
    return f'<div class="widget"><noscript>{fallback}</noscript>{views}{remarks}</div>'


def document(title: str, body: str, is_live: bool, styles: str = "") -> str:
    """The bundle goes in once, and only if a widget needs it."""
    own = (files(__package__) / "page.css").read_text(encoding="utf-8")
    return _PAGE.format(
        generator=GENERATOR,
        title=escape(title),
        styles=(STYLES if is_live else "") + own + styles,
        body=body,
        script=f'<script type="module">{SCRIPT}</script>' if is_live else "",
    )
