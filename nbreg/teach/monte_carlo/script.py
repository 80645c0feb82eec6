"""An experiment's script, read once: its controls, and its statements at any of their positions."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from nbreg.errors import NbregError, one_of
from nbreg.language.programs import Assign, Statement
from nbreg.language.syntax import Argument, Call, Name, String
from nbreg.r.session import ScriptSession
from nbreg.runtime.objects import Closure
from nbreg.teach.live.controls import Control, Slider
from nbreg.teach.live.script import LiveScript
from nbreg.teach.live.sites import MAKERS, Site, settled
from nbreg.teach.monte_carlo.verdicts import RESULT_LABELS


def _require_fixed(site: Site, script: LiveScript) -> None:
    """Only the options of a `choice` are expressions, which each sample evaluates."""
    settings = list(site.call.arguments)
    options = [each.value for each in settings if each.name not in ("value", "label")]
    if site.call.function.endswith("choice") and len(options) > 1:
        settings = [each for each in settings if each.value not in options]
    targets = [each.target for each in script.statements if each.target]
    targets += [node.target for node in script.nodes() if isinstance(node, Assign)]
    assigned = {target.name for target in targets if isinstance(target, Name)}
    if changing := [name for each in settings for name in each.names if name in assigned]:
        raise NbregError(
            "A control's settings are fixed before the script runs, so write a number in place of"
            f" `{changing[0]}`.",
            site.call.place,
        )


@dataclass(frozen=True, eq=False)
class Script:
    """A control's `name` is its site's, with underscores added if the widget uses that itself."""

    text: LiveScript
    by_site: Mapping[Site, Control]

    @classmethod
    def read(
        cls, source: str, variables: dict[str, Any] | None = None, taken: Collection[str] = ()
    ) -> Script:
        if source.startswith("%"):
            raise NbregError("Give the script alone, without the magic on its first line.")
        session = ScriptSession(variables or {})
        own = [name for name in MAKERS if isinstance(session.function(name), Closure)]
        text = LiveScript.read(source, own)
        used = {*taken, *(site.name for site in text.sites)}
        by_site = {}
        for site in text.sites:
            _require_fixed(site, text)
            with session.running():
                control = site.declared(session.workspace)
            name = site.name
            while name in taken or (name != site.name and name in used):
                name += "_"
            by_site[site] = replace(control, name=name)
        return cls(text, by_site)

    @property
    def source(self) -> str:
        return self.text.source

    @cached_property
    def controls(self) -> dict[str, Control]:
        return {control.name: control for control in self.by_site.values()}

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return {name: control.value for name, control in self.controls.items()}

    @cached_property
    def result(self) -> str:
        """The one that the widget opens on, which a line such as `result("bias")` chooses."""
        for node in () if "result" in self.text.hidden else self.text.nodes():
            match node:
                case Call("result", (Argument(value=String(name)),)):
                    return one_of("result", name, RESULT_LABELS)
        return "coverage"

    @cached_property
    def _declarations(self) -> dict[str, Site]:
        """The lines `name <- slider(...)`. They hold for the whole script, wherever they stand."""
        found = {}
        for site, control in self.by_site.items():
            statement = self.text.statements[site.at]
            target = statement.target
            is_whole_line = statement.value is site.call and isinstance(target, Name)
            if not (is_whole_line and isinstance(control, Slider)):
                continue
            assert isinstance(target, Name)
            if target.name in found:
                raise NbregError(f"There are two sliders `{target.name}`. Keep one.", target.place)
            found[target.name] = site
        return found

    def declared(self, values: Mapping[str, Any]) -> dict[str, float]:
        """The variables that sliders set before the script begins."""
        return {name: values[self.by_site[site].name] for name, site in self._declarations.items()}

    def statements(self, values: Mapping[str, Any]) -> list[Statement]:
        """The others, with `values` in place of their controls."""
        declarations = {site.at for site in self._declarations.values()}
        statements = []
        for at, statement in enumerate(self.text.statements):
            if at == 0 or at in declarations:  # the first stands for a magic's line
                continue
            nodes = {
                site: control.node(values[control.name], as_term=site.formula is not None)
                for site, control in self.by_site.items()
                if site.at == at
            }
            statements.append(settled(statement, nodes) if nodes else statement)
        return statements
