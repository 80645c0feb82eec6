"""R code for fixest, plm, prais and orcutt, which take their rows before they compute terms."""

from __future__ import annotations

from dataclasses import replace

from nbreg.design.evaluation import function_name
from nbreg.design.formula import Formula
from nbreg.design.groups import group_parts
from nbreg.design.terms import Terms, expand
from nbreg.design.updating import written_out
from nbreg.design.variables import evaluate
from nbreg.language.syntax import (
    Call,
    Chain,
    Group,
    Index,
    Name,
    Node,
    Number,
    String,
    call,
    joined,
    split,
)
from nbreg.model.fitting import Model
from nbreg.model.gls import Ar1, Random
from nbreg.present.provenance import is_from_a_package
from nbreg.present.r_code.base import Writer, bracketed
from nbreg.present.r_code.script import texts
from nbreg.runtime.coercion import categories

# What these give in one row doesn't depend on which other rows there are.
_ROW_WISE = {
    *("I", "log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "round", "floor", "ceiling"),
    *("sin", "cos", "pmin", "pmax", "c", "ifelse", "is.na", "factor", "as.factor"),
}


class _PackageWriter(Writer):
    """Terms are written out, and whatever depends on other rows is made a column beforehand."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.formula = self._formula()
        offsets = [bracketed(each.children[0].children[0]) for each in model.terms.offsets]
        self.offset = self.column(joined("+", offsets)) if offsets else None

    def counts_zero_weights(self) -> bool:
        return True

    def column(self, node: Node) -> Node:
        """A plain name for any expression."""
        translated = self.script.in_r(node)
        if isinstance(translated, Name) and translated.text == translated.name:
            return translated
        return self.script.column_of(translated, translated.text)

    def variable(self, node: Node) -> Node:
        translated = self.script.in_r(node)
        part = self.model.design.parts.get(node)
        if part is not None and part.layout and isinstance(translated, Call):
            own = tuple(each for each in translated.arguments if each.name != "agg")
            return replace(translated, arguments=own)
        if part is not None and part.levels is not None:
            everywhere = categories(evaluate(node, self.script.frame, None))
            if len(everywhere.levels) > len(part.levels):  # R might keep a lost baseline
                coded = call("factor", translated, levels=texts(list(part.levels)))
                return self.script.column_of(coded, translated.text)
        calls = (each for each in translated.walk() if isinstance(each, Call))
        is_row_wise = all(function_name(each) in _ROW_WISE for each in calls)
        return translated if is_row_wise and "`" not in translated.text else self.column(node)

    def _side(self, terms: Terms) -> Node:
        renamed = tuple(tuple(map(self.variable, term)) for term in terms.terms)
        intercept = terms.intercept or bool(self.spec.formula.effects)
        return written_out(replace(terms, terms=renamed, offsets=(), intercept=intercept))

    def groups(self, groups: tuple[Node, ...]) -> Node:
        return joined("+", [joined("^", list(map(self.column, group_parts(g)))) for g in groups])

    def _formula(self) -> Formula:
        old = self.spec.formula
        new = Formula(self.variable(old.response), self._side(self.model.terms))
        if old.effects:
            absorbed = [self.groups((effect,)) for effect in old.effect_list]
            for group, slope in old.trends:
                absorbed.append(Index(self.groups((group,)), (self.column(slope),), double=True))
            new = replace(new, effects=joined("+", absorbed))
        if old.endogenous and old.instruments:
            endogenous = self._side(expand(old.response, old.endogenous, ()))
            instruments = self._side(expand(old.response, old.instruments, ()))
            new = replace(new, endogenous=endogenous, instruments=instruments)
        return new

    def net_of_offset(self) -> Formula:
        if self.offset is None:
            return self.formula
        response = Chain(("-",), (bracketed(self.formula.response), self.offset))
        return replace(self.formula, response=self.script.column_of(response, "net_of_offset"))

    def data_argument(self) -> str:
        """No column can be added after this."""
        if self.spec.weights and not self.scheme:
            self.column(self.spec.weights)
        if self.scheme and self.scheme.group:
            self.column(self.scheme.group)
        if condition := self.condition(positions_allowed=False):
            self.script.lines.append(f"used <- subset({self.data}, {condition.text})")
            self.data = "used"
        return f"data = {self.data}"


class FixestWriter(_PackageWriter):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._weights: Node | None = None
        # fixest's response is one column of numbers, so trials become weights.
        response = self.spec.formula.response
        if model.response.success:
            self._respond(Chain(("==",), (bracketed(response), String(model.response.success))))
        elif model.response.trials is not None:
            trials: Node = call("rowSums", response)
            self._respond(Chain(("/",), (Index(response, (None, Number(1))), trials)))
            factors = [trials, bracketed(self.spec.weights)] if self.spec.weights else [trials]
            self.spec = replace(self.spec, weights=joined("*", factors))

    def _respond(self, node: Node) -> None:
        column = self.script.column_of(call("as.numeric", self.script.in_r(node)), "share")
        self.formula = replace(self.formula, response=column)

    def fitter(self) -> str:
        return "fixest::feglm" if self.spec.family else "fixest::feols"

    def arguments(self) -> list[str]:
        has_singletons = self.formula.effects and self.spec.convention.keeps_singletons
        options = ['fixef.rm = "none"'] if has_singletons else []
        if self.spec.family:
            options.append(f"family = {self.spec.family.in_r}")
        if self.formula.endogenous:  # fixest would take an offset from the first stage too
            self.formula = self.net_of_offset()
        elif self.offset:
            options.append(f"offset = ~{self.offset.text}")
        return [self.formula.text, self.data_argument(), *options]

    def weights_argument(self, weights: Node) -> str:
        self._weights = self.column(weights)
        return f"weights = ~{self._weights.text}"

    def rows_used(self) -> str:
        return "fixest::obs(ols)"

    def explained(self, values: str) -> str:
        column = self.script.fresh_name(values)
        self.script.lines.append(f'{self.data}[rows, "{column.text}"] <- {values}')
        return f"fitted(fixest::feols({replace(self.formula, response=column).text}, {self.data}))"

    def variance_group(self, group: Node) -> str:
        return self.column(group).text

    def vcov_arguments(self) -> list[str]:
        """In place of the bootstrap, the covariance that it estimates."""
        vcov = self.spec.vcov
        unadjusted = ["ssc = fixest::ssc(K.adj = FALSE)"]
        # fixest multiplies a GLM's variances by (n - 1)/(n - K), and `glm` doesn't.
        as_glm = (
            unadjusted if self.spec.family and not self.spec.convention.corrects_likelihood else []
        )
        if vcov.clusters:
            return [f"vcov = ~{self.groups(vcov.clusters).text}", *as_glm]
        if vcov.kind == "HC0":
            return ['vcov = "hetero"', *unadjusted]
        if vcov.kind in ("HC1", "bootstrap"):
            return ['vcov = "hetero"']
        return ['vcov = "iid"', *as_glm] if vcov.kind == "iid" else []

    def _with_dummies(self) -> str:
        """fixest's leverages are not exact beside absorbed effects."""
        dummies: list[Node] = [
            call("interaction", *split(e, "^")) for e in self.formula.effect_list
        ]
        for group, slope in self.formula.trends:
            dummies.append(joined(":", [call("interaction", *split(group, "^")), slope]))
        if self.model.design.layouts:
            self.script.add_once("library(fixest)")
        formula = Formula(self.formula.response, joined("+", [*dummies, self.formula.regressors]))
        options = {"offset": self.offset, "weights": self._weights}
        arguments = [formula.text, f"data = {self.data}[fixest::obs(fit), ]"]
        arguments += [f"{name} = {node.text}" for name, node in options.items() if node]
        if self.spec.family:
            return f"fit <- glm({', '.join(arguments)}, family = {self.spec.family.in_r})"
        return f"fit <- lm({', '.join(arguments)})"

    def report(self) -> str:
        vcov = self.spec.vcov
        if vcov.kind == "bootstrap" or is_from_a_package(vcov):
            return self.without_these_errors()
        if vcov.kind in ("HC2", "HC3"):
            return f"{self._with_dummies()}\n{super().report()}"
        return super().report() if vcov.kind == "NW" else f"summary(fit{self._agg()})"

    def _agg(self) -> str:
        """`agg` is an argument of nbreg's `sunab`, and of fixest's `summary`."""
        calls = (node for node in self.model.design.layouts if isinstance(node, Call))
        given = [each.value for node in calls for each in node.arguments if each.name == "agg"]
        if not given:
            return ""
        return f", agg = {'FALSE' if given[0] == String('none') else given[0].text}"


class RandomWriter(_PackageWriter):
    def fitter(self) -> str:
        return "plm::plm"

    def variable(self, node: Node) -> Node:
        """plm drops a column that is a matrix, so each of its own becomes one."""
        written = super().variable(node)
        part = self.model.design.parts.get(node)
        if part is None or part.levels is not None or len(part.suffixes) == 1:
            return written
        columns: list[Node] = [
            self.script.column_of(Index(written, (None, Number(at))), f"{written.text}_{at}")
            for at in range(1, len(part.suffixes) + 1)
        ]
        return Group(joined("+", columns))

    def arguments(self) -> list[str]:
        """plm makes a factor of its index, so that is a column of its own."""
        assert isinstance(self.spec.errors, Random)
        parts = map(self.script.in_r, group_parts(self.spec.errors.group))
        unit = self.script.column_of(call("paste", *parts), "unit")
        index = f"index = {String(unit.name).text}"
        return [self.net_of_offset().text, self.data_argument(), index, 'model = "random"']

    def weights_argument(self, weights: Node) -> str:
        return f"weights = {self.column(weights).text}"

    def report(self) -> str:
        vcov = self.spec.vcov
        assert self.spec.errors is not None
        if vcov.kind == "iid":
            return "summary(fit)"
        if self.spec.weights is None and vcov.kind in ("HC0", "HC1"):
            return self.table(f'plm::vcovHC(fit, method = "white1", type = "{vcov.kind}")')
        is_by_unit = vcov.kind == "cluster" and vcov.clusters == self.spec.errors.groups
        if self.spec.weights is None and is_by_unit:
            return self.table('plm::vcovHC(fit, type = "sss")')
        return self.without_these_errors()


class AutoregressiveWriter(_PackageWriter):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        assert isinstance(model.spec.errors, Ar1)
        self.errors = model.spec.errors
        self.is_prais = self.errors.method == Ar1.method

    def fitter(self) -> str:
        return "prais::prais_winsten" if self.is_prais else "lm"

    def _check_order(self) -> None:
        order = self.model.sample.time_order(gaps=self.errors.gaps)
        follows = order.without_gaps().earlier(1)
        if self.errors.gaps and (follows != order.earlier(1)).any():
            self.script.caveats.append("R closes the gaps in time, so its numbers differ.")
        elif not self.is_prais and not order.without_gaps().is_plain:
            self.script.caveats.append("R takes the rows as one series, so its numbers differ.")

    def arguments(self) -> list[str]:
        self._check_order()
        formula = self.net_of_offset()
        if not self.is_prais:
            return [formula.text, self.data_argument()]
        index = [self.column(each).text for each in self.script.unit_and_time() if each]
        if self.script.unit_and_time()[1] is None:
            index.append(self.script.row_number().name)
        data = self.data_argument()
        if self.model.sample.gaps:  # prais misplaces its index after dropping rows
            self.script.lines.append(
                f"complete <- rownames(model.frame({formula.text}, {self.data}))"
            )
            data = f"{data}[complete, ]"
        most = f"max_iter = {self.errors.iterations or 1000}"
        return [formula.text, data, f"index = {texts(index).text}", most]

    def weights_argument(self, weights: Node) -> str:
        self.script.caveats.append("R's package takes no weights, so its numbers differ.")
        return ""

    def report(self) -> str:
        shown = "summary(fit)" if self.spec.vcov.kind == "iid" else self.without_these_errors()
        if self.is_prais:
            return shown
        most = self.errors.iterations or 1000
        return f"fit <- orcutt::cochrane.orcutt(fit, max.iter = {most})\n{shown}"
