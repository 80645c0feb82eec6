"""What R makes of `lag` on a plain column, so that a script is told where nbreg's differs.

stats' `lag`, which plm hands on, leaves the values where they are. dplyr's takes the row before.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from nbreg.design.evaluation import FIXEST_LAG, ROW_LAG
from nbreg.design.timeline import TimeOrder
from nbreg.errors import NbregError, count
from nbreg.language.syntax import Call, Node
from nbreg.runtime.session import Session

_OWN = "nbreg::lag"
_PACKAGES = {"dplyr": "dplyr", "tidyverse": "dplyr", "plm": "plm"}


def lag_package(session: Session) -> str:
    """Whose `lag` the bare name is in R: that of the package which was attached last."""
    attached = dict.fromkeys(_PACKAGES[name] for name in session.packages if name in _PACKAGES)
    return next(reversed(attached), "stats")


def _series(call: Call) -> str:
    named = (each for each in call.arguments if each.name in (None, "x"))
    return next(named).value.text


def unshifted(call: Call, steps: int) -> NbregError:
    """For `stats::lag`, whose sign is the opposite of every other's."""
    x = _series(call)
    return NbregError(
        f"`{x}` is no `ts`, so R's `{call.text}` would leave its values where they are. Write"
        f" `lag({x}, {abs(steps)})` for earlier values, or `{_OWN}({x}, {-abs(steps)})` for"
        f" later ones. To move its times, make it a series: `ts({x})`."
    )


def note_masked_lag(session: Session, node: Node) -> None:
    """In dplyr's verbs, `lag` is dplyr's whatever was attached after it."""
    if lag_package(session) == "plm" and not session.is_pure:
        for call in node.walk():
            if isinstance(call, Call) and call.function == "lag":
                session.note(
                    f"R gives `{_series(call)}` unshifted for `{call.text}`, since plm's `lag`"
                    " hides dplyr's. This is `dplyr::lag`."
                )


@dataclass(frozen=True)
class Shift:
    """What a call of `lag` did."""

    order: TimeOrder
    steps: int

    def hold_to_r(self, session: Session, call: Call) -> None:
        """Nothing if R's values are the same, and otherwise a note or a refusal."""
        if call.function in (_OWN, FIXEST_LAG) or not self.steps or session.is_pure:
            return
        if call.function == "lag" and lag_package(session) == "dplyr":
            self._hold_to_dplyr(session, call)
            return
        periods = f"{count(abs(self.steps), 'period')} {'earlier' if self.steps > 0 else 'later'}"
        session.note(
            f"R gives `{_series(call)}` unshifted for `{call.text}`, since it is no series."
            f" Here it is the value {periods}, {self.order.description}."
        )

    def _hold_to_dplyr(self, session: Session, call: Call) -> None:
        if self.steps < 0 or self.order.is_plain:  # dplyr stops at a negative lag
            return
        earlier = self.order.earlier(self.steps)
        above = TimeOrder.of_rows(len(earlier)).earlier(self.steps)
        by_row, by_time = (replace(call, function=name).text for name in (ROW_LAG, _OWN))
        if self.order.order is not None and ((earlier != above) & (earlier >= 0)).any():
            raise NbregError(
                f"The rows are not sorted {self.order.description}, so `{call.text}` could mean two"
                f" things. Write `{by_time}` to follow the time, or `{by_row}` for the rows as"
                " they stand.",
                call.place,
            )
        if (earlier != above).any():
            session.note(
                f"R gives `{call.text}` from the rows above, even across units and gaps, as"
                f" `{by_row}` does. Here it goes {self.order.description}."
            )
