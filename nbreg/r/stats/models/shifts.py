"""Where the `lag` and `diff` of a script's model give other numbers than R's."""

from __future__ import annotations

from nbreg.design.evaluation import function_name, operand_value
from nbreg.design.sample import Sample
from nbreg.design.sequence import checked_order
from nbreg.design.variables import lag_calls
from nbreg.errors import NbregError
from nbreg.language.syntax import Call, call
from nbreg.r.stats.terms.lags_in_r import Shift
from nbreg.runtime.session import Session


def _rows_lost_in_r(sample: Sample) -> int:
    """How much shorter R's `diff` makes the variables; 0 if they differ, so that R stops."""
    try:
        lengths = {
            len(operand_value(call("identity", node), sample.frame)) for node in sample.values
        }
    except NbregError:
        return 0
    return len(sample.frame) - lengths.pop() if len(lengths) == 1 else 0


def _hold_diff_to_r(session: Session, sample: Sample, diff: Call) -> None:
    order = checked_order(sample.frame, f"`{diff.text}`")
    subset = sample.subset
    lost = 0 if order.is_plain and subset is None else _rows_lost_in_r(sample)
    if lost and not order.is_plain:
        session.note(
            "R gives the differences of the rows as they stand, even across units and gaps. Here"
            f" `diff` goes {order.description}."
        )
    if not lost or subset is None:
        return
    rows = len(sample.frame)
    if operand_value(subset, sample.frame).kind != "logical":
        raise NbregError(
            f"Beside `{diff.text}`, `subset` could count the differences, as in R, or the rows of"
            f" the data. Write `subset = row_number() %in% ({lost + 1}:{rows})[{subset.text}]` for"
            f" R's, or else `subset = row_number() %in% (1:{rows})[{subset.text}]`.",
            subset.place,
        )
    if "row_number" not in map(function_name, subset.walk()):
        session.note(
            f"R gives the differences that start at the rows where `{subset.text}`, since its"
            " `diff` is shorter than the data. Here they are those that end there."
        )


def hold_shifts_to_r(session: Session, sample: Sample) -> None:
    """Nothing where R's numbers are the same, and otherwise a note or a refusal."""
    for written, shift in sample.frame.findings.get(Shift, {}).items():
        shift.hold_to_r(session, written)
    for each in lag_calls(sample.expressions, sample.frame):
        is_placed = any(argument.name in ("by", "time") for argument in each.arguments)
        if function_name(each) == "diff" and not is_placed:
            _hold_diff_to_r(session, sample, each)
            return
