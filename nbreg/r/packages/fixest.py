"""fixest: `feols`, with its spellings of formulas and standard errors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nbreg.design.evaluation import LAGS, function_name
from nbreg.design.formula import Formula
from nbreg.design.panel import declare
from nbreg.errors import NbregError, one_of
from nbreg.estimate.families import Family
from nbreg.language.syntax import (
    NULL,
    Call,
    Chain,
    Name,
    Node,
    Prefix,
    String,
    call,
    joined,
    split,
)
from nbreg.model.fit import Fit
from nbreg.model.fitting import estimate
from nbreg.model.registry import read_vcov
from nbreg.model.spec import Spec
from nbreg.model.stages import first_stage_models
from nbreg.model.staggered import aggregated
from nbreg.present.summary import Summary
from nbreg.r.packages import stepwise
from nbreg.r.packages.fixest_terms import in_our_words
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.fitting import (
    current_frame,
    fitted,
    given,
    new_fit,
    offset_by,
    options_of,
    prepared,
)
from nbreg.r.stats.models.formulas import two_sided, without_tilde
from nbreg.r.stats.models.scope import Scope, with_outside
from nbreg.report.table import Table
from nbreg.runtime.coercion import categories
from nbreg.runtime.context import Context
from nbreg.runtime.environment import MISSING, Promise
from nbreg.runtime.library import function, method, refuse
from nbreg.runtime.objects import RFormula
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import is_text, labels, names_of


@dataclass(frozen=True, eq=False, repr=False)
class SecondStageFit(fits.RFit):
    """`feols` with instruments. It shows nbreg's R², and R's functions get fixest's."""

    @property
    def r2_note(self) -> str:
        theirs = ""
        if self.model.sample.weights is None:
            theirs = ", {:.4f} (adjusted {:.4f})".format(*self.r_squared())
        return f"R gives the second stage's R²{theirs}. This one is from the model's own residuals."

    @cached_property
    def _table(self) -> Table:
        table = super()._table
        if not self.model.result.first_stages:
            return table
        return replace(table, notes=[*table.notes, self.r2_note])


@method("predict", SecondStageFit)
def predict(context: Context, object_: SecondStageFit, *dots: Promise) -> Any:
    """Without new data, fixest gives the second stage's fitted values."""
    predicted = context.default("predict", object_, *dots)
    has_rows = any(each.name in (None, "newdata") and each.node != NULL for each in dots)
    is_plain = isinstance(predicted, Vector) and predicted.values.ndim == 1
    return context.call("fitted", object_) if is_plain and not has_rows else predicted


def clustering(node: Node) -> Node:
    """`~g`, from that, from `"g"`, from `c("g", "h")` or from a vector."""
    parts = [without_tilde(node)]
    if isinstance(node, Call) and node.function == "c":
        parts = [argument.value for argument in node.arguments]
    names = [Name(p.value, place=p.place) if isinstance(p, String) else p for p in parts]
    return Prefix("~", joined("+", names), place=node.place)


def _vcov_in_our_words(groups: Sequence[Node], vcov: Node) -> Node:
    match vcov:
        case String("cluster" | "twoway" as word):
            ways = 2 if word == "twoway" else 1
            if len(groups) < ways:
                raise NbregError(
                    f'"{word}" clusters by the fixed effects. Name the clusters: `vcov = ~g`.',
                    vcov.place,
                )
            return Prefix("~", joined("+", list(groups[:ways])))
        case Chain(("~",), (Name("cluster" | "twoway"), side)):
            return Prefix("~", side)
        case String("standard"):
            return String("iid")
    return vcov


def _as_written(given: Promise | None) -> Promise | None:
    """A variable that holds NULL, a formula or a word or two stands for them."""
    if given is None or given.node == NULL:
        return None
    held = given.env.find_variable(given.node.name) if isinstance(given.node, Name) else MISSING
    if held is None:
        return None
    if isinstance(held, RFormula):
        return Promise(given.name, held.node, held.env)
    if is_text(held) and len(held) <= 2:
        words = [String(word, place=given.place) for word in held.labels()]
        return Promise(given.name, words[0] if len(words) == 1 else call("c", *words), given.env)
    return given


def chosen_vcov(
    formula: Formula,
    vcov: Promise | None,
    se: Promise | None,
    cluster: Promise | None,
    panel: Sequence[Node] = (),
) -> Promise | None:
    """From any of fixest's three ways to ask. "cluster" is by the panel's unit or first effect."""
    vcov, se, cluster = map(_as_written, (vcov, se, cluster))
    if vcov and se:
        raise NbregError("`vcov` and `se` both choose the standard errors. Keep one.", se.place)
    vcov = vcov or se
    if cluster is None:
        return vcov and Promise(
            "vcov", _vcov_in_our_words(panel or formula.effect_list, vcov.node), vcov.env
        )
    if vcov and vcov.node not in (String("cluster"), String("twoway")):
        raise NbregError(
            "`vcov` and `cluster` both choose the standard errors. Keep one.", cluster.place
        )
    return Promise("vcov", clustering(cluster.node), cluster.env)


def _panel_columns(given: Promise) -> list[Node]:
    """From `~id + year`, `c("id", "year")` or `"id,year"`."""
    written = _as_written(given) or given
    node = written.node
    if isinstance(node, String):
        node = call("c", *(String(word.strip()) for word in node.value.split(",")))
    columns = split(without_tilde(clustering(node)), "+")
    if len(columns) != 2 or not all(isinstance(each, Name) for each in columns):
        raise NbregError("`panel.id` names the unit and the time: `~id + year`.", given.place)
    return columns


def _untilded(given: Promise | None) -> Promise | None:
    return given and Promise(given.name, without_tilde(given.node), given.env)


@function("feols", ignore=("notes", "warn", "nthreads", "verbose"))
def feols(
    context: Context,
    fml: Promise,
    data: Promise | None = None,
    vcov: Promise | None = None,
    weights: Promise | None = None,
    offset: Node | None = None,
    subset: Promise | None = None,
    *,
    cluster: Promise | None = None,
    se: Promise | None = None,
    panel_id: Promise | None = None,
) -> Any:
    return fixest_fit(context, fml, data, vcov, weights, offset, subset, cluster, se, panel_id)


def fixest_fit(
    context: Context,
    fml: Promise,
    data: Promise | None,
    vcov: Promise | None,
    weights: Promise | None,
    offset: Node | None,
    subset: Promise | None,
    cluster: Promise | None,
    se: Promise | None,
    panel_id: Promise | None,
    family: Promise | None = None,
    default: Family | None = None,
) -> Any:
    """What fixest's estimators share. `default` is the family where none is given."""
    written, env = two_sided(fml)
    panel = None if panel_id is None else _panel_columns(panel_id)
    own = given(data=data, weights=_untilded(weights), subset=_untilded(subset), family=family)

    def one(written: Formula) -> Fit:
        formula = in_our_words(written, env, has_panel=panel is not None)
        chosen = chosen_vcov(formula, vcov, se, cluster, panel or ())
        if (
            chosen
            and isinstance(chosen.node, Call | String)
            and read_vcov(chosen.node).kind == "NW"
        ):
            raise NbregError(
                "fixest's Newey-West is not implemented. Use `lm` with `vcov = NW(lag)`.",
                chosen.place,
            )
        spec = Spec(formula, family=default, package="fixest")
        spec = offset_by(spec, offset and without_tilde(offset))
        kind = SecondStageFit if formula.endogenous else Fit
        if panel is None or not any(function_name(part) in LAGS for part in formula.node.walk()):
            return new_fit(context, env, spec, own | given(vcov=chosen), kind=kind)
        spec, frame = prepared(context, env, spec, own | given(vcov=chosen))
        declared = replace(frame.source, panel=declare(frame, *(each.names[0] for each in panel)))
        return fitted(context, env, spec, replace(frame, source=declared), kind)

    return stepwise.each_step(written, one)


def with_vcov(fit: fits.AnyFit, vcov: Promise | None) -> fits.AnyFit:
    """The same estimates under the standard errors that `lm`'s `vcov` would name."""
    if vcov is None:
        return fit
    model = fit.model
    spec, frame = model.spec.with_options(model.sample.frame, options_of({"vcov": vcov}))
    clusters = spec.vcov.clusters
    if any(name not in frame for cluster in clusters for name in cluster.names):
        current = current_frame(vcov.env, frame)
        frame = current if current.index.equals(frame.index) else frame
    sample = replace(model.sample, frame=with_outside(Scope(vcov.env), frame, clusters))
    other = replace(model, sample=sample).with_vcov(spec.vcov)
    if other.result.nobs != model.result.nobs:
        raise NbregError(
            "The clusters are missing in some rows of the fit. Give `vcov =` to `lm`, which"
            " drops them."
        )
    return fits.with_model(fit, other)


def is_staggered(fit: Fit) -> bool:
    return any(each.source.averages for each in fit.model.design.layouts.values())


def with_agg(fit: fits.AnyFit, agg: Value | str | None) -> fits.AnyFit:
    """With the averages of `sunab` by "period", "cohort" or "att", or with FALSE its cells."""
    if agg is None or not is_staggered(fit):
        return fit
    word = agg if isinstance(agg, str) else str(categories(agg).labels()[0]).lower()
    if word == "true":
        return fit
    word = one_of("agg", "none" if word == "false" else word, ["period", "cohort", "att", "none"])
    spec = fit.model.spec
    if spec.vcov.kind == "given":
        raise NbregError("With `agg`, name the standard errors, as in `cluster = ~id`.")
    spec = replace(spec, formula=aggregated(spec.formula, word))
    return fits.with_model(fit, estimate(spec, fit.model.sample.frame))


def stages(fit: Fit, wanted: list[float]) -> list[Fit]:
    """Stage 1 is a fit for each endogenous regressor, and stage 2 the fit itself."""
    if not set(wanted) <= {1, 2}:
        raise NbregError("`stage` is 1, 2, or both.")
    if not fit.model.result.first_stages:
        return [fit]
    first = [Fit(model) for model in first_stage_models(fit.model).values()] if 1 in wanted else []
    return [each for stage in wanted for each in (first if stage == 1 else [fit])]


def chosen_rows(
    context: Context, table: Vector, keep: list[str] | None, drop: list[str] | None
) -> Vector:
    """By patterns of their names. One that starts with "!" matches what the rest of it doesn't."""
    names = names_of(table) or []

    def matching(patterns: list[str]) -> np.ndarray:
        found = [
            context.call("grepl", each.removeprefix("!"), names).data != each.startswith("!")
            for each in patterns
        ]
        return np.asarray(np.any(found, axis=0))

    rows = np.flatnonzero(matching(keep or [""]) & ~matching(drop or []))
    return replace(table, values=table.values[rows], names=labels([names[at] for at in rows]))


@function("coeftable", "se", "tstat", "pvalue")
def coefficient_part(
    context: Context,
    object_: Fit | Summary,
    vcov: Promise | None = None,
    *,
    cluster: Promise | None = None,
    keep: list[str] | None = None,
    drop: list[str] | None = None,
    agg: Value | None = None,
) -> Any:
    fit = object_ if isinstance(object_, Fit) else Fit(object_.model)
    fit = with_vcov(
        with_agg(fit, agg), chosen_vcov(object_.model.spec.formula, vcov, None, cluster)
    )
    table = fits.coefficient_matrix(fit, fits.tidy_lines(fit), fit.model.reference)
    table = chosen_rows(context, table, keep, drop) if keep or drop else table
    if context.name == "coeftable":
        return table
    column = ["se", "tstat", "pvalue"].index(context.name) + 1
    return Vector(table.values[:, column], names=table.names)


refuse("felm", advice="For fixed effects, write `feols(y ~ x | id, data)`.")
