"""R code for `lm` and `glm`, with the covariances of sandwich."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nbreg.design.groups import group_parts
from nbreg.design.updating import written_out
from nbreg.design.variables import evaluate
from nbreg.language.syntax import Chain, Group, Index, Name, Node, Number, Prefix, call, joined
from nbreg.model.bootstrap import Bootstrap
from nbreg.model.fitting import Model
from nbreg.model.newey_west import NeweyWest
from nbreg.model.schemes import scheme_of
from nbreg.model.spec import DEFAULT_TOL
from nbreg.model.vcov import Clustered
from nbreg.present.provenance import first_line, is_from_a_package
from nbreg.present.r_code.script import RScript
from nbreg.runtime.coercion import categories


def bracketed(node: Node) -> Node:
    return Group(node) if isinstance(node, Chain | Prefix) else node


class Writer:
    """`code` calls the other methods, which a package's writer overrides."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.spec = model.spec
        self.scheme = scheme_of(model.spec.weights)
        self.script = RScript(model)
        self.data = self.script.data.text

    # Which rows.

    def counts_zero_weights(self) -> bool:
        """`lm` leaves rows of weight zero out of n, but sandwich and the packages don't."""
        return self.spec.vcov.kind != "iid"

    def _further_conditions(self) -> list[Node]:
        """For rows that nbreg leaves out, and that R would count or stop at."""
        script, sample = self.script, self.model.sample
        conditions: list[Node] = []
        if self.spec.weights and sample.counted is not None and self.counts_zero_weights():
            conditions.append(Chain((">",), (bracketed(script.in_r(self.spec.weights)), Number(0))))
            self._check_levels()
        for part in dict.fromkeys(
            part for group in self.spec.groups for part in group_parts(group)
        ):
            if part in sample.gaps:
                conditions.append(Prefix("!", call("is.na", script.in_r(part))))
        return conditions

    def _check_levels(self) -> None:
        """Leaving out the rows of weight zero can take a factor's baseline with them."""
        sample = self.model.sample
        assert sample.counted is not None
        for variable, part in self.model.design.parts.items():
            if part.levels is not None:
                counted = categories(sample.values[variable]).take(sample.counted)
                if len(counted.without_unused().levels) < len(part.levels):
                    self.script.caveats.append(
                        f"R codes `{variable.text}` without its levels of weight zero."
                    )

    def condition(self, positions_allowed: bool) -> Node | None:
        further = self._further_conditions()
        subset = self.spec.subset
        if subset is None:
            return joined("&", further) if further else None
        own = self.script.in_r(subset)
        if not further and positions_allowed:
            return own
        if evaluate(subset, self.script.frame, None, positions=True).kind != "logical":
            row = self.script.row_number()
            own = Chain(("%in%",), (row, Index(row, (own,))))
        return joined("&", [bracketed(own), *further]) if further else own

    # The call.

    def fitter(self) -> str:
        return "glm" if self.spec.family else "lm"

    def arguments(self) -> list[str]:
        """Those of the fit without weights."""
        formula = self.spec.formula
        if "." in formula.regressors.names:  # the script adds columns, which `.` would take in
            formula = formula.with_regressors(written_out(self.model.terms))
        if self.model.sample.values[formula.response].kind == "text":
            formula = replace(formula, response=call("factor", formula.response))
        arguments = [self.script.in_r(formula.node).text, f"data = {self.data}"]
        if self.spec.family:
            arguments.insert(1, f"family = {self.spec.family.in_r}")
        if condition := self.condition(positions_allowed=True):
            arguments.append(f"subset = {condition.text}")
        if self.spec.tol != DEFAULT_TOL and not self.spec.family:
            arguments.append(f"tol = {self.spec.tol:g}")
        return arguments

    def weights_argument(self, weights: Node) -> str:
        return f"weights = {self.script.in_r(weights).text}"

    def vcov_arguments(self) -> list[str]:
        return []

    # Weights that are estimated from a first fit, `ols`.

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

    def _estimated_weights(self, arguments: list[str]) -> Node:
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

    # The table.

    def cluster(self, group: Node) -> Node:
        """sandwich reads `a^b` as a power, and counts a factor's unused levels."""
        if isinstance(group, Name):
            kind = evaluate(group, self.script.frame, None).kind
            if kind in ("number", "text"):
                return self.script.in_r(group)
        parts = map(self.script.in_r, group_parts(group))
        return self.script.column_of(call("paste", *parts), "cluster")

    def without_these_errors(self) -> str:
        label = self.spec.vcov.label
        self.script.caveats.append(f"R shows its own standard errors, not these ({label}).")
        return "summary(fit)"

    def _covariance(self) -> str | None:
        vcov = self.spec.vcov
        clusters = tuple(map(self.cluster, vcov.clusters))
        if isinstance(vcov, Bootstrap):
            self.script.caveats.append(
                "R makes other draws, so its standard errors differ a little."
            )
            if self.scheme:
                self.script.caveats.append("It also keeps the estimated weights fixed.")
            self.script.lines.append(f"set.seed({vcov.seed})")
            drawn = "".join(f", cluster = ~{each.text}" for each in clusters)
            return f"sandwich::vcovBS(fit{drawn}, R = {vcov.reps})"
        if isinstance(vcov, NeweyWest) and not (
            vcov.rows or self.model.sample.time_order().is_plain
        ):
            self.script.caveats.append(
                "R's Newey-West takes the rows as they stand, with no units or gaps, so it differs."
            )
        if is_from_a_package(vcov):
            return None
        return (Clustered(clusters) if clusters else vcov).in_r("fit")

    def table(self, matrix: str) -> str:
        """lmtest's own degrees of freedom are those of the residuals, or infinite for a `glm`."""
        usual = np.inf if self.spec.family else self.model.result.df_resid
        df = self.model.reference.df
        degrees = "" if df == usual else f", df = {Number(float(df)).text}"
        return f"lmtest::coeftest(fit, vcov = {matrix}{degrees})"

    def report(self) -> str:
        if self.spec.vcov.kind == "iid":
            return "summary(fit)"
        matrix = self._covariance()
        return self.without_these_errors() if matrix is None else self.table(matrix)

    def code(self) -> str:
        vcov_arguments = self.vcov_arguments()
        arguments = self.arguments()
        if self.spec.weights:
            weights = self._estimated_weights(arguments) if self.scheme else self.spec.weights
            arguments.append(self.weights_argument(weights))
        fit = f"fit <- {self.fitter()}({', '.join(filter(None, [*arguments, *vcov_arguments]))})"
        report = self.report()
        return "\n".join([*first_line(self.script.caveats), *self.script.lines, fit, report])
