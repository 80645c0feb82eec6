"""stats: `aov`, which is `lm` shown term by term, and Tukey's comparisons of its means."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations, product
from typing import Any

import numpy as np

from nbreg.design.coding import Term
from nbreg.errors import NbregError
from nbreg.estimate.distributions import studentised_range_above
from nbreg.estimate.roots import zero
from nbreg.language import limits
from nbreg.language.syntax import Call, Node
from nbreg.model.fit import Fit
from nbreg.model.spec import Spec
from nbreg.r.base.printing import Style, grid, printed
from nbreg.r.stats.models.contrasts import coded_as
from nbreg.r.stats.models.fits import RFit
from nbreg.r.stats.models.fitting import STORAGE, check_na_action, given, new_fit
from nbreg.r.stats.models.formulas import two_sided
from nbreg.r.stats.models.reports import call_text
from nbreg.r.tables.results import analysis_lines, zapped
from nbreg.report.r_style import aligned
from nbreg.runtime.context import Context
from nbreg.runtime.convert import matrix, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.formatting import format_numbers
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList
from nbreg.runtime.parameters import Whole
from nbreg.runtime.values import Vector, text
from nbreg.runtime.vectors import names_of, shaped_like

_MOST_MEANS = 200


@dataclass(frozen=True, eq=False, repr=False)
class VarianceFit(RFit):
    @property
    def r_columns(self) -> np.ndarray:
        return np.flatnonzero(self.model.result.kept)


@function("aov", ignore=STORAGE)
def aov(
    context: Context,
    formula: Promise,
    data: Promise | None = None,
    *,
    subset: Promise | None = None,
    weights: Promise | None = None,
    na_action: Node | None = None,
    contrasts: RList | None = None,
) -> Fit:
    written, env = two_sided(formula)
    check_na_action(na_action)
    has_strata = any(isinstance(n, Call) and n.function == "Error" for n in written.node.walk())
    if has_strata or written.effects or written.endogenous:
        raise NbregError("nbreg's `aov` has one error term. Enter the blocks as `factor(block)`.")
    own = given(data=data, subset=subset, weights=weights)
    return new_fit(context, env, coded_as(Spec(written), contrasts), own, kind=VarianceFit)


@method("class", VarianceFit)
def class_of_aov(x: Fit) -> list[str]:
    return ["aov", "lm"]


def _call(fit: Fit) -> str:
    return "aov" + call_text(fit).removeprefix("lm")


@method("print", VarianceFit)
def print_aov(context: Context, x: Fit) -> str:
    table = context.call("anova", x)
    squares = aligned(format_numbers(zapped(table.column("Sum Sq").values, 7)))
    df = format_numbers(table.column("Df").values)
    columns = [*zip(table.row_names, squares, df, strict=True)]
    lines = ["Call:", f"   {_call(x)}", "", "Terms:"]
    lines += grid(["", "Sum of Squares", "Deg. of Freedom"], columns, Style.width)
    lines += ["", f"Residual standard error: {format_numbers(np.array([x.sigma]))[0]}"]
    result = x.model.result
    if aliased := len(result.kept) - result.rank:
        lines.append(f"{aliased} out of {len(result.kept)} effects not estimable")
    is_orthogonal = np.allclose(result.bread, np.diag(result.bread.diagonal()))
    lines.append(f"Estimated effects {'are balanced' if is_orthogonal else 'may be unbalanced'}")
    return "\n".join(lines + _gaps(x))


def _gaps(fit: Fit) -> list[str]:
    gaps = fit.model.sample.gaps
    rows = len(np.unique(np.concatenate(list(gaps.values())))) if gaps else 0
    return [f"{rows} observation{'s' * (rows > 1)} deleted due to missingness"] if rows else []


@method("summary", VarianceFit)
def summary_of_aov(context: Context, object_: Fit) -> RList:
    table = context.call("anova", object_)
    return RList([table], attributes={"class": ("summary.aov", "listof"), "gaps": _gaps(object_)})


@method("print", "summary.aov")
def print_summary(x: RList) -> str:
    (table,) = x.items
    names = [str(name).ljust(len("(Intercept)")) for name in table.row_names]
    columns = {heading: column.values for heading, column in table.items()}
    return "\n".join([*analysis_lines(names, columns, 4), *x.attributes["gaps"]])


@method("tidy", VarianceFit)
def tidy_aov(context: Context, x: Fit) -> Any:
    return context.call("tidy", context.call("anova", x))


def cell_means(
    fit: Fit, term: Term, alone: bool = False
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Each cell's name, size, and distance from the grand mean.

    That adds up the effects of the terms within this one, each net of the terms before it.
    With `alone`, it is the effect of this term only.
    """
    model = fit.model
    levels = [part.levels or () for part in term.parts]
    shape = [len(each) for each in levels]
    limits.require_within(math.prod(shape), _MOST_MEANS, "means", "Choose terms with `which`.")
    codes = [model.sample.values[part.variable].data for part in term.parts]
    basis = model.result.orthonormal_columns()
    variables = {part.variable for part in term.parts}
    within = np.zeros(model.design.width, dtype=bool)
    for inner in model.design.terms:
        is_inside = all(part.variable in variables for part in inner.parts)
        within[inner.span] = inner is term if alone else is_inside
    effects = basis @ (model.result.rotated_coef * within[model.result.kept])
    cells = np.ravel_multi_index(codes, shape, order="F")
    sizes = np.bincount(cells, minlength=math.prod(shape))
    names = [":".join(reversed(cell)) for cell in product(*reversed(levels))]
    return names, sizes, np.bincount(cells, effects, len(sizes)) / sizes


def _comparisons(fit: Fit, term: Term, ordered: bool, level: float) -> Vector:
    names, sizes, means = cell_means(fit, term)
    order = np.argsort(means, kind="stable") if ordered else np.arange(len(means))
    first, second = np.array(list(combinations(order, 2))).T
    differences = means[second] - means[first]
    errors = fit.sigma * np.sqrt((1 / sizes[first] + 1 / sizes[second]) / 2)

    def above(q: Any) -> Any:
        return studentised_range_above(q, len(means), fit.df_resid)

    widths = errors * range_quantile_above(1 - level, len(means), fit.df_resid)
    lines = [
        differences,
        differences - widths,
        differences + widths,
        above(abs(differences) / errors),
    ]
    pairs = [f"{names[b]}-{names[a]}" for a, b in zip(first, second, strict=True)]
    table: Vector = matrix(np.column_stack(lines), pairs, ["diff", "lwr", "upr", "p adj"])
    return table


def factor_terms(fit: Fit, function: str) -> dict[str, Term]:
    model = fit.model
    is_plain = model.sample.weights is None and model.design.intercept and not model.design.offsets
    if not (isinstance(fit, VarianceFit) and is_plain and model.spec.vcov.kind == "iid"):
        raise NbregError(f"`{function}` takes a fit of `aov` with an intercept and no weights.")
    return {
        term.label: term
        for term in model.design.terms
        if all(part.levels for part in term.parts) and model.result.kept[term.span].any()
    }


@function("TukeyHSD")
def tukey(
    x: Fit, which: list[str] | None = None, ordered: bool = False, conf_level: float = 0.95
) -> RList:
    terms = factor_terms(x, "TukeyHSD")
    if not 0 < conf_level < 1 or x.df_resid < 2:
        raise NbregError("This needs a `conf.level` between 0 and 1, and two rows more than means.")
    if not terms or not set(which or ()) <= terms.keys():
        raise NbregError("`TukeyHSD` compares the levels of the fit's factors. Use `factor(g)`.")
    tables = {name: _comparisons(x, terms[name], ordered, conf_level) for name in which or terms}
    kept = {"conf.level": conf_level, "ordered": ordered, "call": _call(x)}
    return named_list(tables, {"class": ("TukeyHSD", "multicomp"), **kept})


@method("print", "TukeyHSD")
def print_tukey(x: RList) -> str:
    lines = [
        "  Tukey multiple comparisons of means",
        f"    {100 * x.attributes['conf.level']:g}% family-wise confidence level",
        *["    factor levels have been ordered"] * x.attributes["ordered"],
        f"\nFit: {x.attributes['call']}\n",
    ]
    rounded = [
        replace(table, values=np.column_stack([table.values[:, :3], table.values[:, 3].round(7)]))
        for table in x.items
    ]
    return "\n".join([*lines, *map(str, printed(RList(rounded, x.names), Style()))])


@method("tidy", "TukeyHSD")
def tidy_tukey(x: RList) -> RFrame:
    values = np.vstack([table.values for table in x.items]).T
    headings = ["estimate", "conf.low", "conf.high", "adj.p.value"]
    words = {
        "term": text(np.repeat(np.array(x.names, object), [len(table) for table in x.items])),
        "contrast": text(name for table in x.items for name in names_of(table) or ()),
    }
    numbers = {heading: Vector(line) for heading, line in zip(headings, values, strict=True)}
    return RFrame.of({**words, "null.value": Vector(np.zeros(1)), **numbers})


@lru_cache(maxsize=16)
def range_quantile_above(above: float, means: int, df: int) -> float:
    return zero(lambda q: studentised_range_above(q, means, df).item() - above, 0, 1e4, 1e-10)


def _require_range(means: int, df: int) -> None:
    if means < 2 or df < 2:
        raise NbregError("The studentised range needs two means and two degrees of freedom.")


@function("ptukey", lacks=["nranges", "log.p"])
def range_probability(q: Vector, nmeans: Whole, df: Whole, *, lower_tail: bool = True) -> Vector:
    _require_range(nmeans, df)
    above = studentised_range_above(np.maximum(q.floats.ravel(order="F"), 0), nmeans, df)
    return shaped_like(Vector(1 - above if lower_tail else above), q)


@function("qtukey", lacks=["nranges", "log.p"])
def range_quantile(p: float, nmeans: Whole, df: Whole, *, lower_tail: bool = True) -> float:
    _require_range(nmeans, df)
    if not 1e-5 <= p <= 1 - 1e-5:
        raise NbregError("`p` must lie well between 0 and 1, such as 0.95.")
    return range_quantile_above(1 - p if lower_tail else p, nmeans, df)
