"""Controls, which make a cell live."""

from __future__ import annotations

from nbreg.errors import NbregError
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function


@function("slider", "choice", "checkbox", "variable", "variables", "manipulate", "picker")
def control(context: Context, *dots: Promise) -> None:
    """Write one in place of a value, and the cell becomes a widget:

    slider(value, min, max, step, label)
    choice(..., value, label)
    checkbox(value, label)
    variable(data, value, label) and variables(data, value, label)
    manipulate(expr, name = slider(min, max, initial), name = picker(...))
    """
    # A live script has values in their places before it runs, so this call was out of its sight.
    if context.name == "picker":
        raise NbregError("`picker` works inside `manipulate`. Elsewhere, write `choice`.")
    raise NbregError(
        f"`{context.name}` makes a control where it is written out in a `%lm` line, a `%%lm` cell"
        " or the script of `live`. Move it there."
    )
