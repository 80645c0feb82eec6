"""What a script can do with the result of nbreg's `specifications`."""

from __future__ import annotations

from typing import Any

from nbreg.plots.drawn import Drawn
from nbreg.r.graphics.device import show_scenes
from nbreg.runtime.context import Context
from nbreg.runtime.convert import named_list
from nbreg.runtime.library import method, underlying
from nbreg.runtime.objects import RList


@underlying("Specifications")
def _members(found: Any) -> RList:
    return named_list({name: getattr(found, name) for name in ("results", "included", "sentence")})


@method("plot", Drawn, invisible=True)
def plot(context: Context, x: Drawn) -> None:
    show_scenes(context, [x.scene])
