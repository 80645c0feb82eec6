"""What `.` stands for: the other columns in a new formula, and the old formula in an update."""

from __future__ import annotations

from dataclasses import replace

from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.design.terms import DOT, Terms, expand
from nbreg.errors import NbregError, in_language
from nbreg.language.syntax import (
    Chain,
    Group,
    Name,
    Node,
    Number,
    Prefix,
    call,
    joined,
    substituted,
)


def _refuse_unknown_subtracted(regressors: Node, frame: Frame) -> None:
    """What is subtracted is never computed, so `. - Cabn` would leave `Cabin` in unnoticed."""
    if frame.source.trimmed:
        return
    for chain in regressors.walk():
        if not isinstance(chain, Chain) or "-" not in chain.operators:
            continue
        for operator, operand in chain.steps():
            for name in frame.free_names(operand) if operator == "-" else ():
                if name not in frame and name != DOT.name:
                    raise NbregError(frame.not_found(Name(name)).message, operand.place)


def dot_columns(formula: Formula, frame: Frame) -> tuple[str, ...]:
    """Every column that the rest of the formula doesn't use as response, effect or instrument."""
    if DOT.name not in formula.regressors.names:
        return ()
    if not frame.keys:
        raise NbregError(
            "`.` stands for the other columns of `data`. Give `data`.", formula.regressors.place
        )
    frame = frame.matching([formula.node])
    _refuse_unknown_subtracted(formula.regressors, frame)
    others = (formula.response, formula.effects, formula.endogenous, formula.instruments)
    taken = {frame.aliases.get(name, name) for part in others if part for name in part.names}
    # A column goes under the formula's spelling of it, so that `. - cabin` removes `Cabin`.
    as_typed = {frame.aliases.get(name, name): name for name in formula.regressors.names}
    names = [name for name in frame.keys if name not in taken]
    unnamed = [name for name in names if name.startswith("Unnamed: ")]
    for name in unnamed:
        if name not in as_typed and not frame.column(name).missing().all():
            remedy = in_language("`index_col=0`", "`read.csv` and `row.names = 1`")
            raise NbregError(
                f"`.` would take in `{name}`, a column with no heading, such as saved row numbers."
                f" Read the file with {remedy}, or name that column."
            )
    return tuple(as_typed.get(name, name) for name in names if name not in unnamed)


def written_out(terms: Terms) -> Node:
    summands = [*(joined(":", list(term)) for term in terms.terms), *terms.offsets] or [Number(1)]
    if terms.intercept:
        return joined("+", summands)
    return Chain(("+",) * (len(summands) - 1) + ("-",), (*summands, Number(1)))


def _updated_side(response: Node, before: Node | None, after: Node | None) -> Node | None:
    """Effects, endogenous regressors or instruments, with `.` as what they were before."""
    if after is None or DOT.name not in after.names:
        return after
    found = expand(response, substituted(after, DOT, Group(before or Number(1))), ())
    return written_out(found) if found.terms else None


def with_offset(formula: Formula, offset: Node | None) -> Formula:
    term = None if offset is None else call("offset", offset)
    regressors = formula.regressors
    if term is None or term in regressors.walk():
        return formula
    if isinstance(regressors, Chain) and regressors.operators[0] in "+-":
        summed = Chain((*regressors.operators, "+"), (*regressors.operands, term))
    else:
        summed = Chain(("+",), (regressors, term))
    return formula.with_regressors(summed)


def without_offset(formula: Formula, offset: Node) -> Formula:
    regressors = formula.regressors
    is_sum = isinstance(regressors, Chain) and regressors.operators[0] in "+-"
    steps = [("+", regressors)]
    if isinstance(regressors, Chain) and is_sum:
        steps = [("+", regressors.operands[0]), *regressors.steps()]
    kept = [step for step in steps if step[1] != call("offset", offset)]
    if not kept or kept[0][0] == "-":
        kept.insert(0, ("+", Number(1)))
    operators, terms = zip(*kept, strict=True)
    return formula.with_regressors(Chain(operators[1:], terms) if terms[1:] else terms[0])


def updated(old: Formula, change: Node, frame: Frame) -> Formula:
    """As R's `update`. Effects and instruments stay unless the change has a `|` of its own."""
    if isinstance(change, Prefix) and change.operator == "~":
        change = Chain(("~",), (DOT, change.operand))
    new = Formula.of(change)
    regressors = Group(written_out(expand(old.response, old.regressors, dot_columns(old, frame))))
    response = substituted(new.response, DOT, old.response)
    terms = expand(response, substituted(new.regressors, DOT, regressors), ())
    result = replace(old, response=response, regressors=written_out(terms))
    drops_effects = new.node != change and new.endogenous is None  # `| 0`
    if new.effects or drops_effects:
        result = replace(result, effects=_updated_side(response, old.effects, new.effects))
    if new.endogenous is None:
        return result
    endogenous = _updated_side(response, old.endogenous, new.endogenous)
    if endogenous is None:
        return replace(result, endogenous=None, instruments=None)
    instruments = _updated_side(response, old.instruments, new.instruments)
    return replace(result, endogenous=endogenous, instruments=instruments or Number(1))
