"""AER and ivreg: `y ~ x + w | z + w`, where the instruments include the exogenous regressors."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.design.terms import DOT, Terms, expand
from nbreg.design.updating import dot_columns, with_offset, written_out
from nbreg.errors import NbregError, r_gives
from nbreg.inference import instruments
from nbreg.language.syntax import Chain, Group, Node, joined, split, substituted
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model, estimate
from nbreg.model.spec import Spec
from nbreg.model.testing import Test, first_stage_tests
from nbreg.model.vcov import Robust
from nbreg.present.summary import residual_lines
from nbreg.r.base.printing import grid
from nbreg.r.stats.models import fits, reports
from nbreg.r.stats.models.covariances import with_covariance
from nbreg.r.stats.models.departures import note_departures, note_zero_weights
from nbreg.r.stats.models.fits import PackageFit
from nbreg.r.stats.models.fitting import STORAGE, check_na_action, given, prepared
from nbreg.r.stats.models.formulas import formula_of, right_side
from nbreg.r.stats.models.homes import with_home
from nbreg.r.stats.models.members import PackageSummary
from nbreg.r.stats.models.shifts import hold_shifts_to_r
from nbreg.report import r_style
from nbreg.runtime.context import Context
from nbreg.runtime.convert import matrix
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import Builtin, Closure
from nbreg.runtime.values import Vector, scalar
from nbreg.runtime.vectors import names_of

# What these functions of sandwich compute for the regressions behind the diagnostics.
_CORRECTIONS = {"sandwich": "HC0", "vcovHC": "HC3"}


@dataclass(frozen=True)
class TwoParts:
    """A formula as AER, plm and dynlm read it. No `instruments` means least squares."""

    response: Node
    regressors: Node
    instruments: Node | None

    @classmethod
    def of(cls, node: Node) -> TwoParts:
        sides = split(node, "~")
        parts = split(sides[-1], "|")
        if len(sides) != 2 or len(parts) > 3:
            raise NbregError(
                "Write `y ~ x + w | z + w`: the regressors, and after the bar all instruments.",
                node.place,
            )
        if len(parts) == 3:  # exogenous | endogenous | instruments
            exogenous, endogenous, outside = map(Group, parts)
            parts = [joined("+", [endogenous, exogenous]), joined("+", [outside, exogenous])]
        return cls(sides[0], parts[0], parts[1] if len(parts) == 2 else None)

    @property
    def everything(self) -> Formula:
        """A formula that names all the variables, for finding them."""
        if self.instruments is None:
            return Formula(self.response, self.regressors)
        named = substituted(self.instruments, DOT, self.regressors)
        return Formula(self.response, joined("+", [Group(self.regressors), Group(named)]))

    def terms(self, frame: Frame) -> Terms:
        columns = dot_columns(Formula(self.response, self.regressors), frame)
        return expand(self.response, self.regressors, columns)

    def formula(self, frame: Frame) -> Formula:
        """In nbreg's own shape, `y ~ w | x ~ z`."""
        plain = Formula(self.response, self.regressors)
        if self.instruments is None:
            return plain
        regressors = self.terms(frame)
        side = substituted(self.instruments, DOT, Group(written_out(regressors)))
        listed = expand(self.response, side, ())
        if listed.intercept != regressors.intercept:
            raise NbregError(
                "Only one side of the bar has an intercept. Write `- 1` on both, or on neither.",
                self.instruments.place,
            )
        exogenous = set(map(frozenset, listed.terms)) & set(map(frozenset, regressors.terms))
        if len(exogenous) == len(regressors.terms):
            return plain

        def part(terms: Terms, is_exogenous: bool) -> Node:
            kept = tuple(
                term for term in terms.terms if (frozenset(term) in exogenous) == is_exogenous
            )
            if not is_exogenous:
                terms = replace(terms, intercept=True, offsets=())
            return self._keeping_names(replace(terms, terms=kept))

        return Formula(
            self.response,
            part(regressors, is_exogenous=True),
            endogenous=part(regressors, is_exogenous=False),
            instruments=part(listed, is_exogenous=False),
        )

    def _keeping_names(self, terms: Terms) -> Node:
        """Whichever variable is written first comes first in the name `a:b`."""
        side = written_out(terms)
        if expand(self.response, side, ()).terms == terms.terms:
            return side
        return written_out(replace(terms, terms=tuple(sorted(terms.terms, key=len, reverse=True))))

    def columns(self, model: Model) -> np.ndarray:
        """The design's columns in the order in which the regressors were written."""
        design = model.design
        spans = {frozenset(p.variable for p in term.parts): term.span for term in design.terms}
        columns = np.arange(design.width)
        runs = [
            columns[spans[frozenset(term)]]
            for term in self.terms(model.sample.frame).terms
            if frozenset(term) in spans
        ]
        return np.concatenate([columns[: int(design.intercept)], *runs])


@dataclass(frozen=True, eq=False, repr=False)
class InstrumentedFit(PackageFit):
    def parts(self) -> dict[str, object]:
        return {"sigma": self.sigma, "nobs": self.nobs}


@method("glance", InstrumentedFit)
def glance(context: Context, x: InstrumentedFit) -> Any:
    """Its `df` counts the intercept too."""
    return context.default("glance", x).with_column("df", scalar(x.model.result.rank))


@function("ivreg", ignore=STORAGE)
def ivreg(
    context: Context,
    formula: Promise,
    instruments: Promise | None = None,
    data: Promise | None = None,
    subset: Promise | None = None,
    *,
    weights: Promise | None = None,
    offset: Node | None = None,
    vcov: Promise | None = None,
    na_action: Node | None = None,
) -> Fit:
    check_na_action(na_action)
    written = formula_of(formula)
    node = written.node
    if instruments is not None and isinstance(instruments.table, RFrame):
        raise NbregError("The second argument of `ivreg` is `instruments`. Write `data =`.")
    if instruments is not None:
        sides = [right_side(node), right_side(formula_of(instruments).node)]
        node = Chain(("~",), (node.children[0], joined("|", sides)))
    parts = TwoParts.of(node)
    parts = replace(
        parts, regressors=with_offset(Formula(DOT, parts.regressors), offset).regressors
    )
    own = given(data=data, subset=subset, weights=weights, vcov=vcov)
    spec, frame = prepared(context, written.env, Spec(parts.everything, package="ivreg"), own)
    model = note_departures(estimate(replace(spec, formula=parts.formula(frame)), frame))
    hold_shifts_to_r(context.session, model.sample)
    if model.design.offsets:
        r_gives("other residuals and standard errors, since `ivreg` leaves the offset out of them.")
    call = reports.recorded_call(context, written.node)
    return with_home(InstrumentedFit(model, call, parts.columns(model)), written.env)


def _has_centred_residuals(model: Model) -> bool:
    result = model.result
    mean = np.average(result.resid, weights=result.problem.weights)
    return bool(abs(mean) <= 1e-8 * result.resid.std())


def _diagnostic_tests(model: Model) -> Iterator[tuple[str, Test | None]]:
    stages = first_stage_tests(model)
    for name, test in stages.items():
        yield "Weak instruments" if len(stages) == 1 else f"Weak instruments ({name})", test
    yield "Wu-Hausman", instruments.wu_hausman(Fit(model))
    has_surplus = model.result.first_stages[0].rank > model.result.rank
    if has_surplus:
        note_zero_weights(model, "a larger Sargan statistic")
    if has_surplus and not _has_centred_residuals(model):
        r_gives(
            "another Sargan statistic, which can be negative: it centres the R² of a model with no"
            " intercept."
        )
    yield "Sargan", instruments.sargan(Fit(model)) if has_surplus else None


def _diagnostics(fit: Fit, vcov: Promise | None) -> Vector:
    """As in AER, they follow `vcov.` only where it is a function."""
    model = fit.model
    chosen = None if vcov is None else vcov.value
    if isinstance(chosen, Builtin | Closure):
        correction = _CORRECTIONS.get(getattr(chosen, "name", "").rpartition("::")[2])
        if correction is None:
            raise NbregError(
                "The diagnostics take `vcov. = sandwich` or `vcovHC`. For others, give `ivreg`"
                " its own `vcov =`."
            )
        model = replace(model, spec=replace(model.spec, vcov=Robust(correction)))
    rows = {}
    for name, test in _diagnostic_tests(model):
        if test is None:
            rows[name] = [0, math.nan, math.nan, math.nan]
        else:
            df = test.df if isinstance(test.df, tuple) else (test.df, math.nan)
            rows[name] = [*df, test.statistic, test.p]
    table: Vector = matrix(list(rows.values()), rows, ["df1", "df2", "statistic", "p-value"])
    return table


def _diagnostic_lines(table: Vector) -> list[str]:
    df1, df2, statistic, p = table.values.T
    texts = [
        *([f"{value:.0f}" for value in df] for df in (df1, df2)),
        [f"{value:.3f}" for value in statistic],
        r_style.p_values(p, 3),
    ]
    columns = [
        [heading, *("NA" if text.lower() == "nan" else text for text in column)]
        for heading, column in zip(table.columns or (), texts, strict=True)
    ]
    return ["Diagnostic tests:", *grid(["", *(names_of(table) or ())], columns, width=80)]


@method("summary", InstrumentedFit, ignore=("digits",))
def summary(
    context: Context,
    object_: InstrumentedFit,
    vcov_: Promise | None = None,
    *,
    diagnostics: bool | None = None,
) -> PackageSummary:
    """The package ivreg shows the diagnostics by default, and AER does not."""
    fit = with_covariance(object_, vcov_)
    if diagnostics is None:
        diagnostics = "ivreg" in context.packages
    table = _diagnostics(object_, vcov_) if diagnostics and fit.model.result.first_stages else None
    test = fit.f_test
    df1, df2 = np.ravel(test.df or ()).tolist()
    r2, adjusted = (r_style.general(value) for value in fits.r_squared(fit))
    text = reports.report(
        fit,
        ["Call:", object_.call.text],
        residual_lines(fit.model),
        reports.coefficient_lines(fit),
        [] if table is None else _diagnostic_lines(table),
        [
            f"Residual standard error: {reports.number(fit.sigma, 4)} on {fit.df_resid} degrees"
            " of freedom",
            f"Multiple R-Squared: {r2},\tAdjusted R-squared: {adjusted} ",
            f"Wald test: {r_style.general(test.statistic)} on {df1} and {df2} DF,"
            f"  p-value: {reports.p_text(test.p)} ",
        ],
    )
    parts = {"waldtest": np.array([test.statistic, test.p, df1, df2]), "diagnostics": table}
    return PackageSummary(fit.model, fit, text, parts)
