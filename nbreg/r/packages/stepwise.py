"""fixest's several fits from one formula: `sw`, `csw`, `mvsw`, and `c(y1, y2) ~ x`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations, product

import numpy as np

from nbreg.design.formula import Formula
from nbreg.errors import NbregError
from nbreg.language import limits
from nbreg.language.syntax import Call, Chain, Node, Number
from nbreg.model.fit import Fit
from nbreg.r.stats.models.fitting import given
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import method, refuse
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Value, Vector, text
from nbreg.runtime.vectors import as_words, is_text, names_of

SEVERAL = "fixest_multi"
_STEPWISE = ("sw", "sw0", "csw", "csw0", "mvsw")
_MOST_FITS = 256
_NOTHING = Number(1)


def _require_few(fits: int) -> None:
    limits.require_within(fits, _MOST_FITS, "fits in one formula", "Take fewer steps.")


def _steps(node: Call) -> list[Sequence[Node]]:
    """The arguments that each step adds."""
    terms = [argument.value for argument in node.arguments]
    if not terms:
        raise NbregError(f"`{node.function}` needs terms, as in `csw(x, z + w)`.", node.place)
    if node.function == "mvsw":
        _require_few(2 ** len(terms))
        return [each for size in range(len(terms) + 1) for each in combinations(terms, size)]
    is_cumulative = node.function.startswith("csw")
    steps = (terms[0 if is_cumulative else at : at + 1] for at in range(len(terms)))
    return [[], *steps] if node.function.endswith("0") else list(steps)


def _signed(side: Node) -> list[tuple[str, Node]]:
    if isinstance(side, Chain) and side.operators[0] in ("+", "-"):
        return list(zip(("+", *side.operators), side.operands, strict=True))
    return [("+", side)]


def _summed(terms: list[tuple[str, Node]]) -> Node:
    if not terms or terms[0][0] == "-":
        terms = [("+", _NOTHING), *terms]
    signs, operands = zip(*terms, strict=True)
    return Chain(signs[1:], operands) if signs[1:] else operands[0]


def _versions(side: Node) -> list[Node]:
    """One side of a formula at each step."""
    calls = [part for part in side.walk() if isinstance(part, Call) and part.function in _STEPWISE]
    if not calls:
        return [side]
    terms = _signed(side)
    if calls[1:] or ("+", calls[0]) not in terms:
        raise NbregError(
            f"Each part of a formula takes one `{calls[-1].function}` or its like, joined to the"
            " rest by `+`. Put interactions inside it, as in `sw(x:z, w:z)`.",
            calls[-1].place,
        )
    at = terms.index(("+", calls[0]))
    return [
        _summed([*terms[:at], *chain.from_iterable(map(_signed, step)), *terms[at + 1 :]])
        for step in _steps(calls[0])
    ]


def _responses(node: Node) -> list[Node]:
    if isinstance(node, Call) and node.function in ("c", "sw") and node.arguments:
        return [argument.value for argument in node.arguments]
    return [node]


def each_step(written: Formula, fit: Callable[[Formula], Fit]) -> Fit | RList:
    """One fit, or a list in fixest's order and under its names."""
    if _responses(written.response) == [written.response] and "sw" not in written.text:
        return fit(written)
    sides = {
        "fixef": _versions(written.effects or _NOTHING),
        "lhs": _responses(written.response),
        "rhs": _versions(written.regressors),
    }
    steps = list(product(*sides.values()))
    _require_few(len(steps))
    fits, names = [], []
    for step in steps:
        effects, response, regressors = step
        formula = replace(written, response=response, regressors=regressors)
        fits.append(fit(replace(formula, effects=None if effects == _NOTHING else effects)))
        varying = ((key, node) for key, node in zip(sides, step, strict=True) if sides[key][1:])
        names.append("; ".join(f"{key}: {node.text}" for key, node in varying))
    return RList(fits, names, {"class": (SEVERAL,)}) if fits[1:] else fits[0]


def _sides(fits: RList) -> dict[str, list[str]]:
    """Each fit's version of the parts of the formula."""
    formulas = [fit.model.spec.formula for fit in fits.items]
    return {
        "fixef": [(each.effects or _NOTHING).text for each in formulas],
        "lhs": [each.response.text for each in formulas],
        "rhs": [each.regressors.text for each in formulas],
    }


def _chosen(context: Context, versions: list[str], wanted: Value) -> Iterator[str]:
    """By patterns, or by their places among the different ones."""
    different = text(list(dict.fromkeys(versions)))
    if not is_text(wanted):
        yield from context.call("[", different, wanted).labels()
        return
    for pattern in as_words(wanted).tolist():
        yield from context.call("grep", pattern, different, value=True).labels()


@method("[", SEVERAL)
def some_fits(
    context: Context,
    x: RList,
    i: Value | None = None,
    *,
    lhs: Value | None = None,
    rhs: Value | None = None,
    fixef: Value | None = None,
) -> RList:
    x = x if i is None else context.call("[", replace(x, attributes={}), i)
    if not all(isinstance(fit, Fit) for fit in x.items):
        raise NbregError("There is no such fit. `names` lists them.")
    rows = list(range(len(x)))
    for versions, wanted in zip(_sides(x).values(), (fixef, lhs, rhs), strict=True):
        if wanted is not None:
            chosen = dict.fromkeys(_chosen(context, versions, wanted))
            rows = [at for version in chosen for at in rows if versions[at] == version]
    if not rows:
        raise NbregError("None of the fits matches. `names` lists them.")
    names = x.names and [x.names[at] for at in rows]
    return RList([x.items[at] for at in rows], names, {"class": (SEVERAL,)})


@method("print", SEVERAL)
def print_fits(context: Context, x: RList) -> None:
    context.show(context.call("etable", x))


@method("summary", SEVERAL)
def summary(
    context: Context,
    object_: RList,
    *,
    vcov: Promise | None = None,
    cluster: Promise | None = None,
    se: Promise | None = None,
) -> RList:
    """The fits again, under any other standard errors."""
    errors = given(vcov=vcov, cluster=cluster, se=se)
    summaries = (context.call("summary", fit, **errors) for fit in object_.items)
    return replace(object_, items=[each.fit for each in summaries])


def _identified(fits: RList, places: np.ndarray) -> dict[str, Value]:
    """Columns that say which fit each row is from."""
    varying = {key: each for key, each in _sides(fits).items() if len(set(each)) > 1}
    return {"id": Vector(places + 1), **{k: text(each).take(places) for k, each in varying.items()}}


def by_term(context: Context, object_: RList) -> RFrame:
    """A row for each fit, and a column for each coefficient."""
    found = [as_atomic(context.call(context.name, fit)) for fit in object_.items]
    rows = [dict(zip(names_of(each) or (), each.data, strict=True)) for each in found]
    columns = _identified(object_, np.arange(len(rows)))
    for term in dict.fromkeys(chain.from_iterable(rows)):
        columns[term] = Vector(np.array([row.get(term, np.nan) for row in rows]))
    return RFrame.of(columns)


def stacked(context: Context, object_: RList) -> RFrame:
    """A row for each coefficient of each fit."""
    found: list[Vector] = [context.call(context.name, fit) for fit in object_.items]
    columns = _identified(object_, np.repeat(np.arange(len(found)), list(map(len, found))))
    columns["coefficient"] = text([name for each in found for name in names_of(each) or ()])
    numbers = np.vstack([each.floats for each in found]).T
    return RFrame.of(columns | dict(zip(found[0].columns or (), map(Vector, numbers), strict=True)))


for _name in ("coeftable", "confint"):
    method(_name, SEVERAL)(stacked)
for _name in ("coef", "coefficients", "se", "tstat", "pvalue"):
    method(_name, SEVERAL)(by_term)

refuse(
    *_STEPWISE,
    advice="It makes several fits in `feols` and `fepois`. With `lm`, use `update` for each step.",
)
