"""`d$new[i] <- 1`, where the frame has no such column yet."""

from __future__ import annotations

from typing import Any

import numpy as np

from nbreg.errors import r_gives
from nbreg.language.syntax import Name, Node
from nbreg.runtime.environment import Environment, Promise
from nbreg.runtime.frames import RFrame, empty_column
from nbreg.runtime.objects import class_of
from nbreg.runtime.values import Vector


class NewColumn(Promise):
    """It starts as all missing. R's starts empty, grows to the last row set, and is recycled."""

    def __init__(self, node: Node, env: Environment, owner: Promise, title: str) -> None:
        super().__init__(None, node, env, empty_column(len(owner.value)))
        self.owner = owner
        self.title = title

    def watch(self, rows: Any) -> None:
        """A loop may go on to fill the other rows, so the verdict waits for its end."""
        if not isinstance(rows, Vector) or rows.kind != "number":
            return
        places = rows.floats[rows.floats >= 1].astype(np.intp) - 1
        reach = int(places.max(initial=-1)) + 1
        frame = self.owner.value
        if not reach or len(frame) % reach or (reach > 1 and "tbl_df" in class_of(frame)):
            return
        sources = np.arange(len(frame)) % reach
        repeats = np.flatnonzero(np.isin(sources, places))
        self.env.session.after_statement(self.node, lambda: self._note(repeats, sources[repeats]))

    def _note(self, repeats: np.ndarray, sources: np.ndarray) -> None:
        holder = self.owner.node
        frame = self.env.find_variable(holder.name) if isinstance(holder, Name) else None
        if isinstance(frame, RFrame) and self.title in frame and len(frame) == self.known.size:
            gaps = frame.column(self.title).missing()
            if not (gaps[repeats] & ~gaps[sources]).any():
                return
        r_gives(
            f"these values again in later rows, since it recycles the new column `{self.title}`."
            " Here the other rows are missing."
        )
