"""`capture.output`: what some code shows, as lines of text."""

from __future__ import annotations

from nbreg.errors import r_gives
from nbreg.language.syntax import Call
from nbreg.present.summary import Summary
from nbreg.r.base.files import put
from nbreg.r.transcript import Captured
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.values import Factor, text

_OF_PLAIN_TEXT = {"cat", "writeLines", "paste", "paste0", "sprintf", "c"}


def _as_text(piece: object) -> str:
    """R sets a fit's summary between empty lines, which count where lines are taken by number."""
    if isinstance(piece, str):
        return piece
    return f"\n{piece!r}\n\n" if isinstance(piece, Summary) else f"{piece!r}\n"


@function("capture.output", lacks=["type", "split"])
def capture_output(
    context: Context, *dots: Promise, file: str | None = None, append: bool = False
) -> Factor | None:
    """Notes and plots are shown all the same."""
    if file:
        context.require_files()
    captured = context.cell_state(Captured)
    outer, captured.pieces = captured.pieces, []
    try:
        for each in dots:
            value = context.evaluate(each.node, each.env)
            if context.session.visible:
                context.show(value)
        pieces = captured.pieces
    finally:
        captured.pieces = outer
    words = "".join(map(_as_text, pieces))
    if file:
        put(context, file, words, append)
        return context.invisible(None)
    called = {node.function for each in dots for node in each.node.walk() if isinstance(node, Call)}
    if not called or not called <= _OF_PLAIN_TEXT:
        r_gives("lines that may be laid out otherwise. Check any that you take by their number.")
    return text(words.splitlines())
