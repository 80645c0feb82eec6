"""A live cell's controller: a script's controls, and all that the script shows."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nbreg.errors import NbregError, did_you_mean
from nbreg.progress import silence
from nbreg.r.graphics.device import Sheet
from nbreg.r.transcript import Printed, as_shown
from nbreg.report import as_html, for_browser
from nbreg.report.page import Displayable, Page, Picture, Verbatim
from nbreg.report.scene import Scene
from nbreg.runtime.convert import to_python
from nbreg.runtime.scalars import boxed
from nbreg.teach.live.replay import Replay, Run
from nbreg.teach.live.script import heading
from nbreg.widgets.controller import Controller, Json
from nbreg.widgets.inputs import Controlled
from nbreg.widgets.python_code import as_literal, keywords

_TELLING_SECONDS = 0.02
_NOTE = re.compile(r"^(Note: .*)\n?", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Shown:
    inputs: Json
    run: Run
    figures: Sequence[Sheet]
    words: Sequence[Displayable]  # tables and printed text


def _as_it_is(sheet: Sheet) -> Sheet:
    """A later run may add other things to the sheet itself."""
    return replace(sheet, panels=[replace(panel) for panel in sheet.panels])


def _places(magic: str, cell: str) -> list[re.Match[str]]:
    """IPython has joined continued lines, and trimmed the rest."""
    words = r"(?:\s|\\\n)+".join(map(re.escape, magic.split()))
    return list(re.finditer(rf"{words}(?=[ \t]*$)", cell, re.MULTILINE))


class _Console(Verbatim):
    """Printed columns keep their lines, and notes wrap to the width that there is."""

    def _repr_html_(self) -> str:
        pieces = filter(None, _NOTE.split(self.text))
        return "".join(
            as_html.paragraph(each) if _NOTE.match(each) else as_html.preformatted(each)
            for each in pieces
        )


def _displayable(thing: Any) -> Displayable:
    if isinstance(thing, Printed) or not hasattr(thing, "_repr_html_"):
        return _Console(repr(thing))
    displayable: Displayable = thing
    return displayable


class LiveCell(Controller[Shown]):
    """Each control is an input of its own name."""

    kind = "live"
    exposed = ("code",)

    def __init__(
        self,
        replay: Replay,
        values: Mapping[str, Any],
        lesson: str = "",
        variables: Sequence[str] = (),
    ) -> None:
        """`variables` are arguments of `live` that gave the script its data, as Python code."""
        self._replay = replay
        self._lesson = lesson
        self._variables = variables
        self._versions = [replay.script.source]  # that its cell may hold, by way of Keep in cell
        self._html: dict[int, tuple[object, str]] = {}
        self.declare({name: Controlled(control) for name, control in replay.controls.items()})
        super().__init__(values)

    @property
    def code(self) -> str:
        """The script, with its controls starting where they now stand."""
        return self._replay.script.starting_at(self._replay.controls, self.state.inputs)

    def _telling(self, items: Iterable[Any], total: int | None) -> Iterator[Any]:
        due = time.monotonic() + _TELLING_SECONDS
        for done, item in enumerate(items):
            if time.monotonic() > due:
                self.tell({"progress": done / total if total else 0})
                due = time.monotonic() + _TELLING_SECONDS
            yield item

    def compute(self) -> Shown:
        replay = self._replay
        if self.last is None:
            run = replay.opening
        else:
            with silence():
                run = replay.run(self.inputs, self.last.run, self._telling)
        sheets = [each.thing for each in run.outputs if isinstance(each.thing, Sheet)]
        others = [each for each in run.outputs if not isinstance(each.thing, Sheet)]
        words = [each.thing for each in others] if self._lesson else as_shown(others)
        return Shown(
            inputs=dict(self.inputs),
            run=run,
            figures=[_as_it_is(sheet) for sheet in sheets if sheet.panels],
            words=Page.of(map(_displayable, words)).parts,
        )

    def fixed(self) -> Json:
        source = self._replay.script.source
        title, advice = heading(source) if self._lesson else ("", "")
        controls = [control.described() for control in self._replay.controls.values()]
        return {"controls": controls, "title": title, "advice": advice}

    def render(self) -> Json:
        state = self.state
        known = self._html
        self._html = {
            id(part): known.get(id(part)) or (part, part._repr_html_()) for part in state.words
        }
        return {
            "figures": [for_browser.sheet(*each.arranged(), each.widths) for each in state.figures],
            "words": [self._html[id(part)][1] for part in state.words],
            "remark": self._remark,
            "script": self.code if self._lesson else "",
        }

    def read(self, name: str) -> Any:
        variables = self.state.run.variables
        if name in variables:
            return to_python(boxed(variables[name]))
        if name in self.inputs:
            return self.state.inputs[name]
        advice = did_you_mean(str(name), [*variables, *self.inputs])
        raise NbregError(f"The script has no variable or control `{name}`.{advice}")

    def _keys(self) -> dict[str, str]:
        """Each control's name, by what its saved choice goes by."""
        keys: dict[str, str] = {}
        for site in self._replay.script.sites:
            keys[site.name if site.key in keys else site.key] = site.name
        return keys

    def choices(self) -> Json:
        return {key: self.inputs[name] for key, name in self._keys().items()}

    def restore(self, choices: Json) -> None:
        """The cell may have been edited since, so each choice is taken up if it can be."""
        keys = self._keys()
        reasons = [f"The cell no longer has `{key}`." for key in choices if key not in keys]
        fitting: Json = {}
        for key in filter(keys.__contains__, choices):
            try:
                fitting |= self.checked({keys[key]: choices[key]})
            except NbregError as error:
                reasons.append(error.message)
        if not fitting:
            raise NbregError(" ".join(["Nothing was restored.", *reasons]))
        self.assign(fitting)
        self._remark = " ".join(["Not all was restored.", *reasons]) if reasons else ""

    def assign(self, inputs: Mapping[str, Any]) -> None:
        self._remark = ""
        super().assign(inputs)

    def sliders(self) -> Mapping[str, Sequence[Any]]:
        return {name: control.positions() for name, control in self._replay.controls.items()}

    def summary(self) -> str:
        controls = self._replay.controls
        inputs = self.state.inputs.items()
        return ", ".join(f"{controls[n].label} = {controls[n].written(v).text}" for n, v in inputs)

    def call(self) -> str:
        """A magic stays a magic, since `live` would not give the notebook its variables."""
        if self.code.startswith("%") and not self._variables:
            return self.code.rstrip()
        arguments = [as_literal(self.code), *self._variables]
        if self._lesson:
            controls = self._replay.controls
            inputs = self.state.inputs.items()
            moved = {name: value for name, value in inputs if value != controls[name].value}
            arguments = [f'"{self._lesson}"', *keywords(moved)]
        return f"nbreg.live({', '.join(arguments)})"

    def rewritten(self, cell: str) -> str | None:
        """Only a magic that still reads as it did is touched."""
        for version in self._versions if self._versions[0].startswith("%") else ():
            if len(found := _places(version, cell)) == 1:
                self._versions.insert(0, self.code)
                return cell[: found[0].start()] + self.code.rstrip() + cell[found[0].end() :]
        return None

    def tables(self) -> Sequence[Displayable]:
        return [Verbatim(self.summary()), *self.state.words]

    def scenes(self) -> Sequence[Scene]:
        return [scene for figure in self.state.figures for scene in figure.scenes]

    def picture(self) -> Picture | None:
        figures = self.state.figures
        return figures[0].picture() if len(figures) == 1 else super().picture()
