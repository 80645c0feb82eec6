"""`d$new[i] <- 1`, where the frame has no such column yet."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.language.syntax import Index, Member, Name, Node, Number, String
from nbreg.runtime.environment import Environment, Promise
from nbreg.runtime.frames import RFrame, empty_column
from nbreg.runtime.objects import class_of
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import note_dates_kept


def _is_plain(node: Node) -> bool:
    """Whether it only picks, as `d` and `parts[[i]]` do, and so may be evaluated again."""
    return all(isinstance(part, Name | Number | String | Member | Index) for part in node.walk())


class NewColumn(Promise):
    """It starts as all missing. R's starts empty, grows to the last row set, and is recycled."""

    def __init__(self, node: Node, env: Environment, owner: Promise, title: str) -> None:
        super().__init__(None, node, env, empty_column(len(owner.value)))
        self.owner = owner
        self.title = title

    def watch(self, rows: Any) -> None:
        """A loop may go on to fill the other rows, so the verdict waits for its end."""
        if _is_plain(self.owner.node):
            self.env.session.after_statement(self.node, lambda: self._note(rows))

    def _repeats(self, rows: Any, gaps: np.ndarray) -> bool:
        """Whether R has one of the values again in a row that is missing here."""
        if not isinstance(rows, Vector) or rows.kind != "number":
            return False
        places = rows.floats[rows.floats >= 1].astype(np.intp) - 1
        reach = int(places.max(initial=-1)) + 1
        if not reach or len(gaps) % reach or (reach > 1 and self._is_tibble):
            return False
        sources = np.arange(len(gaps)) % reach
        return bool((np.isin(sources, places) & gaps & ~gaps[sources]).any())

    @property
    def _is_tibble(self) -> bool:
        return "tbl_df" in class_of(self.owner.value)

    def _as_it_is_now(self) -> Value | None:
        with suppress(NbregError):  # the statement may have gone on to remove it
            frame = self.env.session.evaluate(self.owner.node, self.env)
            if isinstance(frame, RFrame) and len(frame) == len(self.owner.value):
                return frame.column(self.title)
        return None

    def _note(self, rows: Any) -> None:
        before = self.owner.value
        column = self._as_it_is_now()
        if column is None:
            return
        gaps = column.missing()
        longer = [name for name in before.names if name.startswith(self.title)]
        completes = isinstance(self.node, Member) and len(longer) == 1 and not self._is_tibble
        if completes and gaps.any():
            r_gives(
                f"`{self.title}` the values of `{longer[0]}` in the other rows, since it completes"
                " the name. Here they are missing."
            )
        elif self._repeats(rows, gaps):
            r_gives(
                "these values again in later rows, since it recycles the new column"
                f" `{self.title}`. Here the other rows are missing."
            )
        note_dates_kept("[<-", column)
