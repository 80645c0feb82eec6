"""Choosing terms by AIC: `drop1` and `add1`, and `step` and MASS's `stepAIC`, which repeat them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from nbreg.design.coding import Term
from nbreg.design.terms import expand
from nbreg.design.updating import updated
from nbreg.errors import NbregError, r_gives
from nbreg.estimate.distributions import chi_squared_above, f_above
from nbreg.estimate.irls import Generalised, fit_glm
from nbreg.estimate.regression import regress
from nbreg.estimate.result import Result
from nbreg.language.parser import parse
from nbreg.language.syntax import Node
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.departures import note_zero_weights
from nbreg.r.stats.models.formulas import formula_of
from nbreg.r.stats.models.members import with_part
from nbreg.r.tables.results import analysis, analysis_lines
from nbreg.runtime.context import Context, promised
from nbreg.runtime.convert import as_frame, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RFormula, RList
from nbreg.runtime.vectors import is_text

Variables: TypeAlias = tuple[Node, ...]  # of one term
TestName: TypeAlias = Literal["none", "F", "Chisq", "LRT"]
_NONE = "<none>"
_NO_GAIN = 1e-7  # in AIC


def _plain_result(context: Context, fit: Fit, test: TestName = "none") -> Result:
    spec = fit.model.spec
    if "lm" not in fits.convention(fit).classes or spec.errors:
        raise NbregError(
            f"nbreg's `{context.name}` takes a plain `lm` or `glm`. To test each term, use"
            " `Anova(m)`."
        )
    if test != "none" and spec.vcov.kind != "iid":
        raise NbregError(
            f"The tests of `{context.name}` are classical. For this fit's errors, use `Anova`."
        )
    note_zero_weights(fit.model, "another AIC")
    return fit.model.result


def _criterion(result: Result, k: float) -> float:
    """For least squares, without the constants that `AIC` has. A quasi-likelihood has none."""
    if not isinstance(result, Generalised):
        return float(result.nobs * np.log(result.deviance / result.nobs) + k * result.rank)
    if result.family.quasi:
        return np.nan
    return result.information_criterion(2) + (k - 2) * result.rank


@function("extractAIC")
def extract_aic(context: Context, fit: Fit, *, k: float = 2) -> np.ndarray:
    result = _plain_result(context, fit)
    return np.array([result.rank, _criterion(result, k)])


def _label(term: Variables) -> str:
    return ":".join(variable.text for variable in term)


def _named_terms(fit: Fit, scope: Promise) -> tuple[Variables, ...]:
    """Those of a formula in which `.` is the fit's own, of another fit, or of their labels."""
    if is_text(scope.value) and "~" not in str(scope.value.labels()):
        change = parse(f"~ {' + '.join(scope.value.labels())}")
    else:
        change = formula_of(scope).node
    formula = updated(fit.model.spec.formula, change, fit.model.sample.frame)
    return expand(formula.response, formula.regressors, ()).terms


def _variables(term: Term) -> set[Node]:
    return {part.variable for part in term.parts}


def _droppable(fit: Fit, lower: Sequence[Variables] = ()) -> list[Term]:
    """The terms that are part of no interaction, and are not to be kept."""
    present = [_variables(term) for term in fit.model.design.terms]
    return [
        term
        for term, own in zip(fit.model.design.terms, present, strict=True)
        if not any(own < other for other in present) and own not in map(set, lower)
    ]


def _addable(fit: Fit, upper: Sequence[Variables]) -> list[Variables]:
    """An interaction waits for the terms within it."""
    present = [*map(set, fit.model.terms.terms)]
    absent = [term for term in upper if set(term) not in present]
    return [term for term in absent if not any(set(other) < set(term) for other in absent)]


def _require_within(inner: Sequence[Variables], outer: Sequence[Variables], problem: str) -> None:
    for term in inner:
        if set(term) not in map(set, outer):
            raise NbregError(problem.format(f"`{_label(term)}`"))


def _without(result: Result, term: Term) -> Result:
    kept = np.ones(len(result.kept), dtype=bool)
    kept[term.span] = False
    problem = replace(result.problem, x=result.problem.x.keeping(kept))
    return fit_glm(problem, result.family) if isinstance(result, Generalised) else regress(problem)


def _changed(context: Context, fit: Fit, change: str) -> Fit:
    """With a term added or dropped, as in "+ x"."""
    new: Fit = context.call("update", fit, RFormula(parse(f". ~ . {change}"), context.env))
    if new.nobs != fit.nobs:
        raise NbregError(
            f"With `{change}` the model has {new.nobs:,} rows, and it had {fit.nobs:,}, so the two"
            " can't be compared. First take out the rows with missing values, with `na.omit`."
        )
    if not np.array_equal(new.model.y, fit.model.y):
        raise NbregError("The data have changed since this model was fitted. Fit it again.")
    return new


def _has_baseline(model: Model) -> bool:
    """Without one, a factor that enters gets a column for every level."""
    return model.design.intercept or any(term.has_factor for term in model.design.terms)


def _enlarged(context: Context, fit: Fit, terms: Sequence[Variables]) -> dict[str, Result]:
    """By each term in turn."""
    larger = {
        label: _changed(context, fit, f"+ {label}").model
        for label in context.progress([*map(_label, terms)])
    }
    if not _has_baseline(fit.model) and sum(map(_has_baseline, larger.values())) > 1:
        r_gives("only the first of these factors all its levels. Here each has them in turn.")
    return {label: model.result for label, model in larger.items()}


def _tests(small: Result, big: Result, base: Result, test: TestName) -> dict[str, float]:
    """A term with no degree of freedom has no test."""
    df = big.rank - small.rank
    fall = max(small.deviance - big.deviance, 0) if df else np.nan
    if test == "F":
        statistic = fall / max(df, 1) / (big.deviance / big.df_resid) if big.df_resid else np.nan
        return {"F value": statistic, "Pr(>F)": f_above(statistic, df, big.df_resid)}
    is_normal = not isinstance(base, Generalised) or base.family.r_name == "gaussian"
    ratio = base.nobs * np.log1p(fall / big.deviance) if is_normal else fall / base.dispersion
    name = "scaled dev." if base.estimates_dispersion else "LRT"
    shown = {name: ratio} if isinstance(base, Generalised) else {}
    return shown | {"Pr(>Chi)": chi_squared_above(ratio, df)}


def _line(base: Result, other: Result, k: float, test: TestName) -> dict[str, float]:
    """The row of a model that has one term more or less than `base`, or of `base` itself."""
    small, big = sorted((base, other), key=lambda result: result.rank)
    blank = np.nan if other is base else 0
    line = {"Df": big.rank - small.rank + blank}
    if isinstance(base, Generalised):
        line["Deviance"] = other.deviance
    else:
        line |= {"Sum of Sq": small.deviance - big.deviance + blank, "RSS": other.deviance}
    if not np.isnan(criterion := _criterion(other, k)):
        line["AIC"] = criterion
    return line if test == "none" else line | _tests(small, big, base, test)


def _columns(lines: Sequence[dict[str, float]]) -> dict[str, np.ndarray]:
    return {heading: np.array([line[heading] for line in lines]) for heading in lines[0]}


def _table(fit: Fit, others: dict[str, Result], k: float, test: TestName, title: str) -> RFrame:
    base = fit.model.result
    lines = [_line(base, other, k, test) for other in (base, *others.values())]
    return analysis(_columns(lines), f"Single term {title}: {fit.formula}", [_NONE, *others])


@function("drop1")
def drop_each(
    context: Context,
    object_: Fit,
    scope: Promise | None = None,
    *,
    test: TestName = "none",
    k: float = 2,
) -> RFrame:
    full = _plain_result(context, object_, test)
    terms = _droppable(object_)
    if scope is not None:
        wanted = _named_terms(object_, scope)
        _require_within(wanted, object_.model.terms.terms, "The model has no term {}.")
        known = object_.model.design.terms
        terms = [term for each in wanted for term in known if _variables(term) == set(each)]
    return _table(object_, {t.label: _without(full, t) for t in terms}, k, test, "deletions")


@function("add1")
def add_each(
    context: Context, object_: Fit, scope: Promise, *, test: TestName = "none", k: float = 2
) -> RFrame:
    _plain_result(context, object_, test)
    terms = _addable(object_, _named_terms(object_, scope))
    if not terms:
        raise NbregError("`scope` has no term to add. Name some, as in `~ . + x + z`.")
    return _table(object_, _enlarged(context, object_, terms), k, test, "additions")


def _limits(
    context: Context, fit: Fit, scope: Promise | None
) -> tuple[Sequence[Variables], Sequence[Variables]]:
    """The terms that must stay, and those that may enter."""
    own = fit.model.terms.terms
    if scope is None:
        return (), own
    given = {"upper": scope}
    if isinstance(scope.value, RList):
        ends = promised(context.env, (), {end: scope.value.get(end) for end in ("lower", "upper")})
        given = {str(each.name): each for each in ends if each.value is not None}
    found = {name: _named_terms(fit, each) for name, each in given.items()}
    _require_within(found.get("lower", ()), own, "The lower scope has {}, which the model lacks.")
    upper = found.get("upper", ())
    _require_within(own, upper or own, "The model has {}, which the upper scope lacks.")
    return found.get("lower", ()), upper


def _best_move(
    context: Context, base: Result, moves: dict[str, Result], k: float, test: TestName, trace: bool
) -> str:
    """Among equals the model stays as it is, and else a term goes before one comes."""
    lines = {name: _line(base, other, k, test) for name, other in {_NONE: base, **moves}.items()}
    ranked = sorted(lines, key=lambda name: lines[name]["AIC"])
    if trace and moves:
        table = analysis_lines(ranked, _columns([lines[name] for name in ranked]), 5)
        context.write("\n".join([*table, ""]))
    return ranked[0]


def _path(context: Context, path: list[tuple[str, Result]], k: float) -> RFrame:
    moves, results = zip(*path, strict=True)
    left = np.array([result.df_resid for result in results])
    deviances = np.array([result.deviance for result in results])
    df = np.append(np.nan, np.diff(left))
    columns = {
        "Step": list(moves),
        "Df": df if context.name == "step" else np.abs(df),
        "Deviance": np.append(np.nan, np.abs(np.diff(deviances))),
        "Resid. Df": left,
        "Resid. Dev": deviances,
        "AIC": np.array([_criterion(result, k) for result in results]),
    }
    return as_frame(named_list(columns))


@function("step", "stepAIC")
def step(
    context: Context,
    object_: Fit,
    scope: Promise | None = None,
    *,
    direction: Literal["both", "backward", "forward"] | None = None,
    trace: float = 1,
    steps: int = 1000,
    k: float = 2,
    test: TestName = "none",
) -> Fit:
    """The fit's part `anova` lists the steps."""
    fit = object_
    if not np.isfinite(_criterion(_plain_result(context, fit, test), k)):
        raise NbregError("This model has no finite AIC to compare. Use `drop1` with an F test.")
    direction = direction or ("backward" if scope is None else "both")
    lower, upper = _limits(context, fit, scope)
    path = [("", fit.model.result)]
    while True:
        base = fit.model.result
        if trace:
            opening = "Start" if len(path) == 1 else "\nStep"
            context.write(f"{opening}:  AIC={round(_criterion(base, k), 2):.7g}\n{fit.formula}\n\n")
        if len(path) > steps:
            break
        dropped = _droppable(fit, lower) if direction != "forward" else []
        moves = {f"- {term.label}": _without(base, term) for term in context.progress(dropped)}
        # An aliased term goes at once.
        move = next((name for name in reversed(moves) if moves[name].rank == base.rank), None)
        if move is None:
            added = _addable(fit, upper) if direction != "backward" else []
            for label, larger in _enlarged(context, fit, added).items():
                moves |= {f"+ {label}": larger} if larger.rank > base.rank else {}
            move = _best_move(context, base, moves, k, test, bool(trace))
        if move == _NONE:
            break
        changed = _changed(context, fit, move)
        if _criterion(changed.model.result, k) >= _criterion(base, k) + _NO_GAIN:
            break
        if move.startswith("+") and scope is not None and isinstance(scope.value, Fit):
            r_gives("a fit as `scope` no terms to add, unless you write `formula()` around it.")
        fit = changed
        path.append((move, fit.model.result))
    chosen: Fit = with_part(context, fit, "anova", _path(context, path, k))
    return chosen
