"""`live`, and a `%lm` line or a `%%lm` cell that has controls."""

from __future__ import annotations

import re
import textwrap
from typing import Any

from nbreg.errors import NbregError, a_kind, did_you_mean, listing
from nbreg.progress import Job, tracked
from nbreg.r.session import ScriptSession
from nbreg.runtime.objects import Closure
from nbreg.teach.live import lessons
from nbreg.teach.live.replay import Replay
from nbreg.teach.live.script import LiveScript
from nbreg.teach.live.sites import MAKERS
from nbreg.widgets.adapter import Live
from nbreg.widgets.experiment import experiment
from nbreg.widgets.live_cell import LiveCell
from nbreg.widgets.naming import name_of, notebook_names


def _read(source: str, session: ScriptSession) -> LiveScript:
    """A function of the user's own, such as a `choice`, stays theirs."""
    own = [name for name in (*MAKERS, "truth") if isinstance(session.function(name), Closure)]
    return LiveScript.read(source, own)


def _as_experiment(script: LiveScript, **values: Any) -> Live:
    if script.statements[0].options:
        raise NbregError(
            "A script that calls `truth` is an experiment, whose first line takes no data. Give"
            " each model its own arguments."
        )
    return experiment(re.sub(r"\A%%?lm\b.*", "", script.source), **values)


def of_magic(source: str, session: ScriptSession) -> Live | None:
    """None if it has no control. Otherwise `session` gets the variables of the cell as written."""
    script = _read(source, session)
    if script.is_experiment:
        return _as_experiment(script)
    return Live(LiveCell(Replay(script, session), {})) if script.sites else None


def live(script: str, /, **values: Any) -> Live:
    """A script with controls, as a widget. It is what `%%lm` makes of such a cell.

    `script` may also name a ready-made lesson. `values` set its controls, or give it variables
    beside the notebook's. `view[name]` reads a variable, and `view[name] = value` moves a control.

    >>> view = nbreg.live('''
    ...     degree <- slider(2, 1, 6)
    ...     m <- lm(wage ~ poly(exper, degree), data = wage1)
    ...     summary(m)
    ... ''')
    >>> view["degree"] = 3
    >>> len(view["m"].coef)
    4
    """
    if not isinstance(script, str):
        raise NbregError(
            f"`live` takes a script as text, or the name of a lesson, not {a_kind(script)}."
        )
    lesson = script if re.fullmatch(r"[\w -]*", script) else ""
    source = lessons.script(lesson) if lesson == script else textwrap.dedent(script).lstrip("\n")
    variables: dict[str, Any] = {}
    # A lesson means the bundled data, whatever the notebook has under their names.
    session = ScriptSession(variables, {} if lesson else notebook_names())
    session.reaches_files = True
    session.show_progress = tracked
    read = _read(source, session)
    if read.is_experiment:
        return _as_experiment(read, **values)
    controls = [site.name for site in read.sites]
    if not controls:
        raise NbregError(
            "The script has no control. Wrap a number in one, as in `slider(2, 1, 6)`, or use"
            " `choice`, `checkbox`, `variable` or `variables`."
        )
    for name in [name for name in values if name not in controls]:
        if name not in read.inputs:
            advice = did_you_mean(name, controls)
            advice = advice or f" Its controls are {listing(f'`{each}`' for each in controls)}."
            raise NbregError(f"The script has no control `{name}`.{advice}")
        variables[name] = values.pop(name)
    arguments = [f"{name}={name_of(value) or name}" for name, value in variables.items()]
    with Job():
        return Live(LiveCell(Replay(read, session, values), values, lesson, arguments))
