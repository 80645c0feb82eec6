"""The front end, as built from js/."""

from pathlib import Path

_STATIC = Path(__file__).parent / "static"

SCRIPT = (_STATIC / "widget.js").read_text(encoding="utf-8")
STYLES = (_STATIC / "widget.css").read_text(encoding="utf-8")
