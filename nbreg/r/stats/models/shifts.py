"""Where the `lag` and `diff` of a script's model give other numbers than R's."""

from __future__ import annotations

from nbreg.design.evaluation import function_name, operand_value
from nbreg.design.frame import Frame
from nbreg.design.sample import Sample
from nbreg.design.sequence import checked_order
from nbreg.design.variables import lag_calls
from nbreg.errors import NbregError
from nbreg.language.syntax import Call, call
from nbreg.model.gls import Ar1
from nbreg.model.newey_west import NeweyWest
from nbreg.model.spec import Spec
from nbreg.r.stats.terms.lags import frames_named, keeps_rows
from nbreg.r.stats.terms.lags_in_r import Shift
from nbreg.runtime.environment import Environment
from nbreg.runtime.session import Session


def _refuse_lost_order(env: Environment, sample: Sample, what: str) -> None:
    """A model of `d$y`, or inside `with`, has the columns but not their units and times."""
    for node in filter(keeps_rows, sample.expressions):
        for table, name in frames_named(node, env):
            frame = Frame.of(table, name)
            if len(frame) != len(sample.frame):
                continue
            order = checked_order(frame, what)
            if not order.is_plain:
                raise NbregError(
                    f"The data go {order.description}, which {what} can't see in columns on their"
                    f" own. Give the model `data = {name or '...'}`, and name the columns alone."
                )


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


def hold_shifts_to_r(env: Environment, spec: Spec, sample: Sample) -> None:
    """Nothing where R's numbers are the same, and otherwise a note or a refusal."""
    vcov = spec.vcov
    frame = sample.frame
    shifts = [
        each
        for each in lag_calls(sample.expressions, frame)
        if not any(argument.name in ("by", "time") for argument in each.arguments)
    ]
    if not frame.keys:
        needs = [f"`{each.text}`" for each in shifts]
        needs += ["Newey-West"] if isinstance(vcov, NeweyWest) and not vcov.rows else []
        needs += ["`ar1()`"] if isinstance(spec.errors, Ar1) else []
        if needs:
            _refuse_lost_order(env, sample, needs[0])
    for written, shift in frame.findings.get(Shift, {}).items():
        shift.hold_to_r(env.session, written)
    diff = next((each for each in shifts if function_name(each) == "diff"), None)
    if diff is not None:
        _hold_diff_to_r(env.session, sample, diff)
