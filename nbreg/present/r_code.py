"""A model as R code that gives the same estimates, standard errors and number of rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nbreg.design.formula import Formula
from nbreg.design.terms import Terms, expand
from nbreg.design.updating import written_out
from nbreg.design.variables import evaluate, function_name
from nbreg.language.coercion import categories
from nbreg.language.syntax import (
    Call,
    Chain,
    Group,
    Index,
    Name,
    Node,
    Number,
    Prefix,
    call,
    joined,
    split,
)
from nbreg.model.fitting import Model
from nbreg.model.schemes import scheme_of
from nbreg.model.spec import DEFAULT_TOL
from nbreg.present.provenance import first_line
from nbreg.present.r_data import RScript, texts

# What these give in one row doesn't depend on which other rows there are.
_ROW_WISE = {
    *("I", "offset", "log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "round", "floor"),
    *("ceiling", "sin", "cos", "pmin", "pmax", "c", "ifelse", "is.na", "factor", "as.factor"),
}


def _bracketed(node: Node) -> Node:
    return Group(node) if isinstance(node, Chain | Prefix) else node


def _parts(group: Node) -> list[Node]:
    """The variables whose combinations make a group: `a^b` or `a:b`."""
    return [part for crossed in split(group, "^") for part in split(crossed, ":")]


class _Base:
    """A model for R's `lm`, with the covariances of sandwich."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.spec = model.spec
        self.scheme = scheme_of(model.spec.weights)
        self.script = RScript(model)
        self.data = self.script.data.text

    def _further_conditions(self) -> list[Node]:
        """Rows that nbreg leaves out, and that R's covariances would count or stop at."""
        script, conditions = self.script, list[Node]()
        if self.spec.weights and self.model.sample.counted is not None:
            weights = _bracketed(script.in_r(self.spec.weights))
            if self.spec.vcov.kind != "iid" or self.spec.as_fixest:
                conditions.append(Chain((">",), (weights, Number(0))))
                self._check_levels()
        groups = [*self.spec.vcov.clusters]
        if self.scheme and self.scheme.group:
            groups.append(self.scheme.group)
        for part in dict.fromkeys(part for group in groups for part in _parts(group)):
            if part in self.model.sample.gaps:
                conditions.append(Prefix("!", call("is.na", script.in_r(part))))
        return conditions

    def _check_levels(self) -> None:
        """Leaving out the rows of weight zero can take a factor's baseline with them."""
        sample = self.model.sample
        for variable, part in self.model.design.parts.items():
            if part.levels is not None:
                counted = categories(sample.values[variable]).take(sample.counted)
                if len(counted.without_unused().levels) < len(part.levels):
                    self.script.caveats.append(
                        f"R codes `{variable.text}` without its levels of weight zero."
                    )

    def _is_positional(self, subset: Node) -> bool:
        return evaluate(subset, self.script.frame, None, positions=True).kind != "logical"

    def condition(self, positions_allowed: bool) -> Node | None:
        """Which rows to fit."""
        further = self._further_conditions()
        if self.spec.subset is None:
            return joined("&", further) if further else None
        own = self.script.in_r(self.spec.subset)
        if not further and positions_allowed:
            return own
        if self._is_positional(self.spec.subset):
            row = self.script.row_number()
            own = Chain(("%in%",), (row, Index(row, (own,))))
        return joined("&", [_bracketed(own), *further]) if further else own

    def arguments(self) -> list[str]:
        """Those of the fit without weights."""
        formula = self.spec.formula
        if "." in formula.regressors.names:  # the script adds columns, which `.` would take in
            formula = formula.with_regressors(written_out(self.model.terms))
        arguments = [self.script.in_r(formula.node).text, f"data = {self.data}"]
        if condition := self.condition(positions_allowed=True):
            arguments.append(f"subset = {condition.text}")
        if self.spec.tol != DEFAULT_TOL:
            arguments.append(f"tol = {self.spec.tol:g}")
        return arguments

    def fitter(self) -> str:
        return "lm"

    def weights_argument(self, weights: Node) -> str:
        return f"weights = {self.script.in_r(weights).text}"

    def rows_used(self) -> str:
        return f"match(names(resid(ols)), rownames({self.data}))"

    def explained(self, values: str) -> str:
        """R for the fitted values of `values` on the model's regressors."""
        return f"fitted(lm({values} ~ model.matrix(ols)))"

    def variance_group(self, group: Node) -> str:
        return self.script.in_r(group).text

    def _log_variances(self) -> str:
        lines = self.script.lines
        lines.append("log_e2 <- log(resid(ols)^2)")
        squares = self.model.resid**2
        if np.any(squares < 1e-16 * squares.mean()):
            lines.append("exact <- resid(ols)^2 < 1e-16 * mean(resid(ols)^2)")
            lines.append("log_e2[exact] <- mean(log_e2[!exact])")
        return f"exp({self.explained('log_e2')})"

    def estimated_weights(self, arguments: list[str]) -> Node:
        assert self.scheme is not None and self.spec.weights is not None
        lines = self.script.lines
        group = self.scheme.group and self.variance_group(self.scheme.group)
        lines.append(f"ols <- {self.fitter()}({', '.join(arguments)})")
        lines.append(f"rows <- {self.rows_used()}")
        if group:
            variances = f"ave(resid(ols)^2, with({self.data}, {group})[rows])"
        elif "abs" in self.spec.weights.text.lower():
            variances = "fitted(lm(abs(resid(ols)) ~ fitted(ols)))^2"
        else:
            variances = self._log_variances()
        column = self.script.fresh_name("estimated_weight")
        lines.append(f'{self.data}[rows, "{column.text}"] <- 1 / {variances}')
        return column

    def _cluster(self, group: Node) -> Node:
        """sandwich reads `a^b` as a power, and counts a factor's unused levels."""
        parts = _parts(group)
        if len(parts) == 1 and isinstance(group, Name):
            kind = evaluate(group, self.script.frame, None).kind
            if kind in ("number", "text"):
                return self.script.in_r(group)
        return self.script.column_of(call("paste", *map(self.script.in_r, parts)), "cluster")

    def report(self) -> str:
        vcov = self.spec.vcov
        if vcov.kind == "iid":
            return "summary(fit)"
        if vcov.clusters:
            clusters = joined("+", [self._cluster(group) for group in vcov.clusters])
            matrix = f"vcovCL(fit, cluster = ~{clusters.text}), df = {self.model.covariance.df}"
        elif vcov.kind == "NW":
            matrix = f"NeweyWest(fit, lag = {vcov.lag}, prewhite = FALSE, adjust = TRUE)"
        else:
            matrix = f'vcovHC(fit, type = "{vcov.kind}")'
        return f"lmtest::coeftest(fit, vcov = sandwich::{matrix})"

    def vcov_arguments(self) -> list[str]:
        return []

    def code(self) -> str:
        vcov_arguments = self.vcov_arguments()
        arguments = self.arguments()
        if self.spec.weights:
            weights = self.estimated_weights(arguments) if self.scheme else self.spec.weights
            arguments.append(self.weights_argument(weights))
        fit = f"fit <- {self.fitter()}({', '.join([*arguments, *vcov_arguments])})"
        report = self.report()
        return "\n".join([*first_line(self.script.caveats), *self.script.lines, fit, report])


class _Fixest(_Base):
    """A model for `feols`, which reads `^` as a power and computes its terms after the subset."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.for_dummies: list[str] = []  # the same options, as `lm` takes them

    def fitter(self) -> str:
        return "fixest::feols"

    def _column(self, node: Node) -> Node:
        """A plain name for any expression."""
        translated = self.script.in_r(node)
        if isinstance(translated, Name) and translated.text == translated.name:
            return translated
        return self.script.column_of(translated, translated.text)

    def _variable(self, node: Node) -> Node:
        """As typed where fixest computes the same; otherwise a column made beforehand."""
        translated = self.script.in_r(node)
        part = self.model.design.parts.get(node)
        if part is not None and part.levels is not None:
            everywhere = categories(evaluate(node, self.script.frame, None))
            if len(everywhere.levels) > len(part.levels):  # fixest would keep a lost baseline
                coded = call("factor", translated, levels=texts(list(part.levels)))
                return self.script.column_of(coded, translated.text)
        parts = list(translated.walk())
        is_row_wise = all(function_name(p) in _ROW_WISE for p in parts if isinstance(p, Call))
        if is_row_wise and "`" not in translated.text:
            return translated
        return self._column(node)

    def _side(self, terms: Terms) -> Node:
        renamed = tuple(tuple(map(self._variable, term)) for term in terms.terms)
        intercept = terms.intercept or bool(self.spec.formula.effects)
        return written_out(replace(terms, terms=renamed, offsets=(), intercept=intercept))

    def _groups(self, groups: tuple[Node, ...]) -> Node:
        return joined("+", [joined("^", list(map(self._column, _parts(g)))) for g in groups])

    def _formula(self) -> Formula:
        old = self.spec.formula
        new = Formula(self._variable(old.response), self._side(self.model.terms))
        if old.effects:
            new = replace(new, effects=self._groups(old.effect_list))
        if old.endogenous and old.instruments:
            endogenous = self._side(expand(old.response, old.endogenous, ()))
            instruments = self._side(expand(old.response, old.instruments, ()))
            new = replace(new, endogenous=endogenous, instruments=instruments)
        return new

    def arguments(self) -> list[str]:
        self.formula = self._formula()
        options: list[str] = []
        offsets = [each.children[0].children[0] for each in self.model.terms.offsets]
        if offsets:
            total = joined("+", [_bracketed(offset) for offset in offsets])
            offset = self._column(total)
            if self.formula.endogenous:  # fixest would take it from the first stage too
                response = Chain(("-",), (_bracketed(self.formula.response), offset))
                self.formula = replace(self.formula, response=call("I", response))
            else:
                options.append(f"offset = ~{offset.text}")
                self.for_dummies.append(f"offset = {offset.text}")
        if self.spec.weights and not self.scheme:
            self._column(self.spec.weights)
        if self.scheme and self.scheme.group:
            self._column(self.scheme.group)
        if condition := self.condition(positions_allowed=False):
            self.script.lines.append(f"used <- subset({self.data}, {condition.text})")
            self.data = "used"
        return [self.formula.text, f"data = {self.data}", *options]

    def weights_argument(self, weights: Node) -> str:
        self.for_dummies.append(f"weights = {self._column(weights).text}")
        return f"weights = ~{self._column(weights).text}"

    def rows_used(self) -> str:
        return "fixest::obs(ols)"

    def explained(self, values: str) -> str:
        column = self.script.fresh_name(values)
        self.script.lines.append(f'{self.data}[rows, "{column.text}"] <- {values}')
        return f"fitted(fixest::feols({replace(self.formula, response=column).text}, {self.data}))"

    def variance_group(self, group: Node) -> str:
        return self._column(group).text

    def vcov_arguments(self) -> list[str]:
        vcov = self.spec.vcov
        if vcov.clusters:
            return [f"vcov = ~{self._groups(vcov.clusters).text}"]
        if vcov.kind == "HC0":
            return ['vcov = "hetero"', "ssc = fixest::ssc(K.adj = FALSE)"]
        return [f'vcov = "{vcov.kind}"'] if vcov.kind in ("iid", "HC1") else []

    def _with_dummies(self) -> str:
        """fixest's leverages are not exact beside absorbed effects."""
        effects = split(self.formula.effects, "+") if self.formula.effects else []
        dummies = [call("interaction", *split(effect, "^")) for effect in effects]
        regressors = joined("+", [*dummies, self.formula.regressors])
        formula = Formula(self.formula.response, regressors).text
        arguments = [formula, f"data = {self.data}[fixest::obs(fit), ]", *self.for_dummies]
        return f"fit <- lm({', '.join(arguments)})"

    def report(self) -> str:
        if self.spec.vcov.kind in ("HC2", "HC3"):
            return f"{self._with_dummies()}\n{super().report()}"
        return super().report() if self.spec.vcov.kind == "NW" else "summary(fit)"


def r_code(model: Model) -> str:
    """Code that gives the fit. Its first line says what it needs, if it can't run by itself."""
    writer = _Fixest if model.spec.as_fixest else _Base
    return writer(model).code()
