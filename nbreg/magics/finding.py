"""Which frame a model means when it has no `data`. Where two readings are possible, neither is taken."""

from __future__ import annotations

from typing import Any

import numpy as np

from nbreg.data import catalogue
from nbreg.design.frame import Frame
from nbreg.design.sources import column_names
from nbreg.errors import NbregError, did_you_mean, listing
from nbreg.language.evaluator import PREDEFINED
from nbreg.language.syntax import Name, split
from nbreg.magics.objects import is_column, is_data
from nbreg.magics.outside import free_names
from nbreg.magics.script import Script
from nbreg.model.spec import Spec


def _quoted(names: Any) -> str:
    return listing(f"`{name}`" for name in names)


def _columns(table: Any) -> set[str]:
    return {
        *map(str, column_names(table) or ()),
        *getattr(getattr(table, "index", None), "names", ()),
    }


def _differs(variable: Any, table: Any, name: str) -> bool:
    if name not in (column_names(table) or ()):
        return True
    one, other = np.asarray(variable), np.asarray(table[name])
    return not np.array_equal(one, other, equal_nan=one.dtype.kind == other.dtype.kind == "f")


def _none_has(script: Script, needed: list[Name], frames: dict[str, Any]) -> NbregError:
    words = [name.name for name in needed]
    bundled = [key for key, entry in catalogue().items() if set(words) <= set(entry.labels)]
    bundled.sort(key=lambda key: not key.startswith(words[0]))
    advice = (
        f" The bundled data set `{bundled[0]}` has what the model needs: add `data = {bundled[0]}`."
        if bundled
        else ""
    )
    variables = script.scope.workspace.variables
    if frames:
        closest = max(frames, key=lambda key: len(_columns(frames[key]).intersection(words)))
        absent = [name for name in needed if name.name not in _columns(frames[closest])]
        name = next((name for name in absent if not is_data(variables.get(name.name))), absent[0])
        error = Frame.of(frames[closest]).not_found(name)
        return NbregError(f"In `{closest}`: {error.message}{advice}", name.place)
    name = next(name for name in needed if not is_data(variables.get(name.name)))
    advice = advice or did_you_mean(
        name.name, (key for key, thing in variables.items() if is_column(thing))
    )
    advice = advice or " Load a data frame first, or give `data =`."
    return NbregError(
        f"No frame or variable in the notebook has `{name.name}`.{advice}", name.place
    )


def frame_for(script: Script, spec: Spec) -> Frame | None:
    """None if the notebook's own variables make up the model."""
    workspace, formula = script.scope.workspace, spec.formula
    names = list(
        dict.fromkeys(name for node in spec.expressions() for name in free_names(node, script))
    )
    held = {name: workspace.variables.get(name.name) for name in names}
    loose = [name for name in names if is_column(held[name])]
    # A single number, such as a loop's leftover `x`, can't be a whole term.
    terms = [formula.response, *split(formula.regressors, "+")]
    needed = [
        n
        for n in names
        if n not in loose and (n in terms or not (is_data(held[n]) or n.name in PREDEFINED))
    ]
    wanted = {
        name.name
        for name in needed or [name for name in loose if name in free_names(formula.node, script)]
    }
    frames = workspace.frames()
    having = {key: table for key, table in frames.items() if wanted and wanted <= _columns(table)}
    if needed and not having:
        if all(is_data(held[name]) for name in needed):
            return None
        raise _none_has(script, needed, frames)
    if not needed and wanted <= set(workspace.staged):
        return None
    if needed and len(having) > 1:
        raise NbregError(
            f"Several frames have these columns: {_quoted(having)}. Say which, as in `data = {next(iter(having))}`."
        )
    for key, table in having.items():
        if clashes := [
            n for n in loose if n.name in _columns(table) and _differs(held[n], table, n.name)
        ]:
            other = "rename the variable" if needed else "`data = NULL` for the variables"
            raise NbregError(
                f"The notebook has its own {_quoted(name.name for name in clashes)}, and so has the frame `{key}`."
                f" Write `data = {key}` for the columns, or {other}.",
                clashes[0].place,
            )
    if not needed and not (len(having) == 1 and "." in formula.regressors.names):
        return None
    ((key, table),) = having.items()
    return Frame.of(table, Name(key).text)
