"""A model keeps its own copy of each function of the script that its formula calls.

The copy holds the variables that the function uses, as they were at the fit. So later cells don't
change the model, and it predicts the same in a widget or after a pickle.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from nbreg.design.evaluation import Captured
from nbreg.language.programs import Lambda
from nbreg.language.syntax import Member, Name
from nbreg.runtime.compiler import Interpreter
from nbreg.runtime.environment import MISSING, PREDEFINED
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import LIBRARY
from nbreg.runtime.objects import Closure, RList, display_of
from nbreg.runtime.session import Session
from nbreg.runtime.sizes import require_walkable
from nbreg.runtime.values import Vector


def captured(value: Any, session: Session, copies: dict[Closure, Closure] | None = None) -> Any:
    """R's values never change, so only a function needs copying."""
    copies = {} if copies is None else copies
    if isinstance(value, RList):
        require_walkable(value)
        items = [captured(item, session, copies) for item in value.items]
        return RList(items, value.names, value.attributes)
    if isinstance(value, Vector | RFrame) and "display" in value.attributes:
        return replace(value, attributes=value.attributes | {"display": display_of(value)})
    if not isinstance(value, Closure):
        return value
    if value not in copies:
        home = session.enclosure(value)
        env = Captured(None, session=Interpreter(LIBRARY))
        copies[value] = replace(value, env=env)
        for name in value.node.free:
            function = home.find_function(name.name)
            found = function if isinstance(function, Closure) else home.find(name.name)
            if found is not MISSING and found is not PREDEFINED.get(name.name, MISSING):
                env.variables[name.name] = captured(_used(found, name, value.node), session, copies)
    return copies[value]


def _used(value: Any, name: Name, function: Lambda) -> Any:
    """A function that only says `d$x` needs no other column of `d`, which may be private."""
    if not isinstance(value, RFrame):
        return value
    parts = list(function.walk())
    columns = [part.name for part in parts if isinstance(part, Member) and part.owner == name]
    if len(columns) < parts.count(name):
        return value
    return value.select(column for column in dict.fromkeys(columns) if column in value)
