"""What `.` stands for: the other columns in a new formula, and the old formula in an update."""

from __future__ import annotations

from dataclasses import replace

from nbreg.design.formula import DOT, Formula
from nbreg.design.frame import Frame
from nbreg.design.terms import Terms, expand
from nbreg.errors import NbregError
from nbreg.language.syntax import Chain, Group, Node, Number, Prefix, joined, substituted


def dot_columns(formula: Formula, frame: Frame) -> tuple[str, ...]:
    """Every column that the rest of the formula doesn't use as response, effect or instrument."""
    if DOT.name not in formula.regressors.names:
        return ()
    others = (formula.response, formula.effects, formula.endogenous, formula.instruments)
    taken = {name for part in others if part for name in part.names}
    names = [name for name in frame.keys if name not in taken]
    unnamed = [name for name in names if name.startswith("Unnamed: ")]
    for name in unnamed:
        if name not in formula.regressors.names and not frame.column(name).missing().all():
            raise NbregError(
                f"`.` would take in `{name}`, a column with no heading, such as saved row numbers. Read the"
                " file with `index_col=0`, or name that column."
            )
    if not frame.keys:
        raise NbregError(
            "`.` stands for the other columns of `data`. Give `data`.", formula.regressors.place
        )
    return tuple(name for name in names if name not in unnamed)


def written_out(terms: Terms) -> Node:
    summands = [*(joined(":", list(term)) for term in terms.terms), *terms.offsets] or [Number(1)]
    if terms.intercept:
        return joined("+", summands)
    return Chain(("+",) * (len(summands) - 1) + ("-",), (*summands, Number(1)))


def updated(old: Formula, change: Node, frame: Frame) -> Formula:
    """As R's `update`. Effects and instruments stay unless the change has a `|` of its own."""
    if isinstance(change, Prefix) and change.operator == "~":
        change = Chain(("~",), (DOT, change.operand))
    new = Formula.of(change)
    regressors = Group(written_out(expand(old.response, old.regressors, dot_columns(old, frame))))
    response = substituted(new.response, DOT, old.response)
    terms = expand(response, substituted(new.regressors, DOT, regressors), ())
    result = replace(old, response=response, regressors=written_out(terms))
    if new.node == change and not (new.effects or new.endogenous):
        return result

    def side(before: Node | None, after: Node | None) -> Node | None:
        if after is None or DOT.name not in after.names:
            return after
        found = expand(response, substituted(after, DOT, Group(before or Number(1))), ())
        return written_out(found) if found.terms else None

    result = replace(
        result,
        effects=side(old.effects, new.effects)
        if new.effects or not new.endogenous
        else old.effects,
    )
    if new.endogenous is None:
        return result
    endogenous, instruments = (
        side(old.endogenous, new.endogenous),
        side(old.instruments, new.instruments),
    )
    return replace(
        result,
        endogenous=endogenous,
        instruments=(instruments or Number(1)) if endogenous else None,
    )
