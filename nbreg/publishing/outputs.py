"""A cell's outputs as HTML."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, TypeAlias

from nbreg.publishing.prose import Prose, data_address
from nbreg.publishing.running import uncoloured

Output: TypeAlias = Mapping[str, Any]

WIDGET = "application/vnd.jupyter.widget-view+json"
_IMAGES = ("image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp")
# Python puts a warning's file before it, and its line of code after it.
_WARNING = re.compile(r"^.+?:\d+: (\w*Warning: .*\n)(?:  \S.*\n)?", re.M)
_OVERWRITTEN = re.compile(r"[^\n]*\r(?!\n|$)")


def error_text(output: Output) -> str:
    """Without the traceback, which names the author's folders."""
    message = uncoloured(output["evalue"])
    return message if output["ename"] == "NbregError" else f"{output['ename']}: {message}"


def _text(text: str, kind: str = "printed") -> str:
    text = _OVERWRITTEN.sub("", uncoloured(text)).rstrip()
    return f'<pre class="{kind}">\n{escape(text)}</pre>' if text else ""


def _image(kind: str, output: Output) -> str:
    given = output["metadata"].get(kind, {})
    description = escape(str(given.get("alt", "A figure")))
    width = f' width="{escape(str(given["width"]))}"' if "width" in given else ""
    return f'<img src="{data_address(kind, output["data"][kind])}" alt="{description}"{width}>'


@dataclass(frozen=True)
class Outputs:
    """`own` gives one of nbreg's widgets by its model's id, or None if it has been closed."""

    prose: Prose
    widgets: Mapping[str, Mapping[str, Any]]
    own: Callable[[str], str | None]
    notes: list[str]

    def _foreign(self, state: Mapping[str, Any]) -> str:
        """What another library's widget shows, without its controls."""
        if "children" in state:
            children = (child.removeprefix("IPY_MODEL_") for child in state["children"])
            return "".join(self._widget(child) or "" for child in children)
        if "outputs" in state:
            return self.html(state["outputs"])
        if state["_model_name"] in ("HTMLModel", "HTMLMathModel"):
            return self.prose.html(state["value"])
        if state["_model_name"] == "LabelModel":
            return _text(state["value"])
        self.notes.append(
            "A widget that is not nbreg's needs Python, so its controls are left out."
        )
        value = state.get("value")
        if isinstance(state.get("index"), int):
            value = state["_options_labels"][state["index"]]
        is_plain = state.get("description") and state["_model_name"] != "PasswordModel"
        return _text(f"{state['description']} = {value}") if is_plain and value is not None else ""

    def _widget(self, model: str) -> str | None:
        state = self.widgets[model]
        return self.own(model) if "_view_keys" in state else self._foreign(state)

    def _rich(self, output: Output) -> str:
        """The form that JupyterLab would choose, among those that need no extension."""
        data = output["data"]
        if "text/html" in data:
            return self.prose.html(data["text/html"])
        if "text/markdown" in data:
            return f'<div class="prose">{self.prose.markdown(data["text/markdown"])}</div>'
        if "text/latex" in data:
            return self.prose.latex(data["text/latex"])
        if kind := next((kind for kind in _IMAGES if kind in data), None):
            return _image(kind, output)
        if any(kind.endswith("javascript") for kind in data):
            return ""
        if "text/plain" not in data and data:
            self.notes.append(f"An output of the type {next(iter(data))} is left out.")
        return _text(data.get("text/plain", ""))

    def _displays(self, outputs: Iterator[Output], replaced: set[str]) -> Iterator[str]:
        for output in outputs:
            if output["output_type"] == "error":
                yield _text(error_text(output), "failure")
            elif WIDGET in output["data"]:
                model = output["data"][WIDGET]["model_id"]
                if (html := self._widget(model)) is not None:
                    replaced.add(f"nbreg-{model}")
                    yield html
            # The tables and figure that a notebook saves beneath a widget.
            elif output["metadata"].get("nbreg", {}).get("widget") not in replaced:
                yield self._rich(output)

    def html(self, outputs: Sequence[Output]) -> str:
        parts: list[str] = []
        replaced: set[str] = set()
        for stream, run in itertools.groupby(outputs, key=lambda output: output.get("name")):
            if stream is None:
                parts += self._displays(run, replaced)
                continue
            text = "".join(output["text"] for output in run)
            parts.append(
                _text(text) if stream == "stdout" else _text(_WARNING.sub(r"\1", text), "warning")
            )
        return "".join(f'<div class="output">{part}</div>' for part in parts if part)
