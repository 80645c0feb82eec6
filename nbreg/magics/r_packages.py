"""The verbs of sandwich, lmtest, car and texreg, with those packages' defaults."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from nbreg.design.formula import Formula, is_formula
from nbreg.errors import NbregError
from nbreg.inference import diagnostics, hypotheses, serial
from nbreg.language import limits
from nbreg.language.calls import Functions
from nbreg.language.coercion import numbers
from nbreg.language.evaluator import CallSite
from nbreg.language.syntax import Argument, Call, Chain, Group, Name, Node, Number, String, call
from nbreg.language.values import one_flag, one_whole
from nbreg.magics import models
from nbreg.magics.members import coefficient_matrix, own_coefficient_matrix
from nbreg.magics.objects import to_argument, to_value
from nbreg.magics.r_stats import as_fit, word
from nbreg.magics.script import Script
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.model.spec import Spec
from nbreg.model.testing import Test
from nbreg.model.vcov import Given
from nbreg.present import comparison
from nbreg.report.page import Page
from nbreg.report.table import Table

PACKAGES = Functions()


def _flag(given: object, name: str, default: bool) -> bool:
    return one_flag(None if given is None else to_value(given, name), name, default)


def _sandwich(site: CallSite, x: object, vcov: Node) -> pd.DataFrame:
    fit = as_fit(x)
    if fit.model.spec.as_fixest:
        raise NbregError(
            f"`{site.call.function}` is for `lm` fits. Give this model its `vcov =` when you fit it."
        )
    kept = fit.model.regression.kept
    return models.with_vcov(Script.at(site), fit, vcov).vcov.loc[kept, kept]


@PACKAGES.add("vcovHC", values_only=False)
def vcov_hc(site: CallSite, x: object, type_: object = None) -> pd.DataFrame:
    return _sandwich(site, x, String(word(type_, "type", ["HC3", "const", "HC0", "HC1", "HC2"])))


@PACKAGES.add("hccm", values_only=False)
def hccm(site: CallSite, model: object, type_: object = None) -> pd.DataFrame:
    return _sandwich(site, model, String(word(type_, "type", ["hc3", "hc0", "hc1", "hc2"])))


@PACKAGES.add("vcovCL", quoted=["cluster"], values_only=False)
def vcov_cl(
    site: CallSite, x: object, cluster: Node | None = None, type_: object = None
) -> pd.DataFrame:
    word(type_, "type", ["HC1"])
    return _sandwich(site, x, String("HC1") if cluster is None else models.clustering(cluster))


@PACKAGES.add("NeweyWest", values_only=False)
def newey_west(
    site: CallSite, x: object, lag: object = None, *, prewhite: object = None, adjust: object = None
) -> pd.DataFrame:
    if lag is None or _flag(prewhite, "prewhite", True):
        raise NbregError(
            "R's defaults, an automatic `lag` and `prewhite = TRUE`, are not implemented. Write"
            " `NeweyWest(m, lag = 4, prewhite = FALSE)`."
        )
    fit, steps = as_fit(x), one_whole(to_value(lag, "lag"), "lag", 0, limits.VECTOR_LENGTH)
    scale = 1 if _flag(adjust, "adjust", False) else fit.df_resid / fit.nobs
    return _sandwich(site, fit, call("NW", Number(steps))) * scale


def _given_covariance(site: CallSite, fit: Fit, vcov: Node, extra: dict[str, Node]) -> np.ndarray:
    """`vcov` is a matrix, or the name of a function that gets the model and `extra`."""
    script, kept = Script.at(site), fit.model.regression.kept
    if (
        isinstance(vcov, Name)
        and vcov.name.rpartition("::")[2] in script.functions
        and script.scope.find(vcov) is None
    ):
        model = next(
            argument.value
            for argument in site.call.arguments
            if argument.name in (None, "x", "model")
        )
        vcov = Call(
            vcov.name,
            (Argument(None, model), *(Argument(*pair) for pair in extra.items())),
            place=vcov.place,
        )
    elif extra:
        raise NbregError(
            f"`{next(iter(extra))}` belongs inside the call that makes the covariance matrix."
        )
    matrix = script.value(vcov)
    values, names = numbers(matrix), fit.coef.index
    if values.shape == (len(kept),) * 2:
        values = values[np.ix_(kept, kept)]
    if values.shape != (kept.sum(),) * 2 or not (
        matrix.names is None or matrix.names.isin(names).all()
    ):
        raise NbregError(
            "This is not a covariance matrix of this model's coefficients.", vcov.place
        )
    return values


@PACKAGES.add(
    "coeftest", quoted=["vcov", "type_", "cluster", "lag", "prewhite", "adjust"], values_only=False
)
def coeftest(
    site: CallSite,
    x: object,
    vcov: Node | None = None,
    *,
    type_: Node | None = None,
    cluster: Node | None = None,
    lag: Node | None = None,
    prewhite: Node | None = None,
    adjust: Node | None = None,
) -> pd.DataFrame:
    given = {"type": type_, "cluster": cluster, "lag": lag, "prewhite": prewhite, "adjust": adjust}
    fit, extra = as_fit(x), {name: node for name, node in given.items() if node is not None}
    if vcov is None:
        if extra:
            raise NbregError(f"`{next(iter(extra))}` needs a `vcov`, as in `vcov = vcovHC`.")
        return own_coefficient_matrix(fit)
    errors = np.sqrt(_given_covariance(site, fit, vcov, extra).diagonal())
    return coefficient_matrix(fit.coef.dropna(), errors, fit.df_resid)


@PACKAGES.add("linearHypothesis", "lht", quoted=["vcov"], values_only=False)
def linear_hypothesis(
    site: CallSite,
    model: object,
    hypothesis_matrix: object,
    *,
    test: object = None,
    vcov: Node | None = None,
    white_adjust: object = None,
) -> Test:
    word(test, "test", ["F"])
    fit, restrictions, adjust = (
        as_fit(model),
        to_argument(hypothesis_matrix),
        to_argument(white_adjust),
    )
    if adjust:
        if vcov is not None:
            raise NbregError(
                "`vcov.` and `white.adjust` both choose the standard errors. Keep one."
            )
        kind = word(
            None if adjust is True else adjust, "white.adjust", ["hc3", "hc0", "hc1", "hc2"]
        )
        fit = models.with_vcov(Script.at(site), fit, String(kind))
    if vcov is None:
        return hypotheses.hypothesis(fit, restrictions)
    given = Given(_given_covariance(site, fit, vcov, {}), vcov)
    return hypotheses.wald(fit.model.with_vcov(given), restrictions)


def _for_lmtest(site: CallSite, formula: Node, data: Node | None, ours: str) -> Fit:
    """lmtest takes a fit or a formula, and always uses plain OLS."""
    script = Script.at(site)
    is_model = not is_formula(formula)
    fit = as_fit(script.evaluate(formula)) if is_model else models.lm(site, formula, data)
    if fit.model.sample.weights is not None or fit.model.design.offsets:
        raise NbregError(
            f"R's `{site.call.function}` doesn't test a fit with weights or an offset as it was fitted."
            f" Use `{ours}`, which does."
        )
    return (
        fit if fit.model.spec.vcov.kind == "iid" else models.with_vcov(script, fit, String("iid"))
    )


def _on_the_same_rows(model: Model, side: Node) -> Node:
    """`x - x + side`: a variable that is named and removed still drops its missing rows."""
    named = [variable for variable in model.terms.variables for _ in range(2)]
    return Chain(("-", "+") * len(model.terms.variables), (*named, Group(side))) if named else side


@PACKAGES.add("bptest", quoted=["formula", "varformula", "data"], values_only=False)
def bptest(
    site: CallSite,
    formula: Node,
    varformula: Node | None = None,
    studentize: object = None,
    data: Node | None = None,
) -> Test:
    if not _flag(studentize, "studentize", True):
        raise NbregError(
            "`studentize = FALSE` is not implemented. Leave it out for the studentised test."
        )
    script, fit = Script.at(site), _for_lmtest(site, formula, data, "breusch_pagan")
    if varformula is None:
        return diagnostics.breusch_pagan(fit)
    model = diagnostics.with_residuals(fit, "Breusch-Pagan test")
    side = Formula(model.spec.formula.response, models.without_tilde(varformula) or varformula)
    side = side.with_regressors(_on_the_same_rows(model, side.regressors))
    other = models.fitted(
        script,
        Spec(side, subset=model.spec.subset),
        models.current_frame(script, fit) if data is None else script.frame(data),
    ).model
    if not other.design.intercept or not other.sample.index.equals(model.sample.index):
        raise NbregError(
            "`varformula` needs an intercept, and a value in every row of the fit.",
            varformula.place,
        )
    return diagnostics.variance_test("Breusch-Pagan test", model, other.regression.problem.x)


@PACKAGES.add("resettest", quoted=["formula", "data"], values_only=False)
def resettest(
    site: CallSite,
    formula: Node,
    power: object = None,
    type_: object = None,
    data: Node | None = None,
) -> Test:
    word(type_, "type", ["fitted"])
    given = to_value(np.array([2, 3]) if power is None else power, "power")
    powers = [
        one_whole(given.take(slice(at, at + 1)), "power", 2, 10)
        for at in range(min(len(given), 10))
    ]
    return diagnostics.powers_test(
        diagnostics.with_residuals(_for_lmtest(site, formula, data, "reset"), "RESET test"), powers
    )


@PACKAGES.add("bgtest", quoted=["formula", "data"], values_only=False)
def bgtest(
    site: CallSite,
    formula: Node,
    order: object = None,
    *,
    type_: object = None,
    data: Node | None = None,
) -> Test:
    word(type_, "type", ["Chisq"])
    return serial.breusch_godfrey(
        _for_lmtest(site, formula, data, "breusch_godfrey"),
        1 if order is None else to_argument(order),
    )


@PACKAGES.add("dwtest", quoted=["formula", "data"], values_only=False)
def dwtest(
    site: CallSite, formula: Node, *, alternative: object = None, data: Node | None = None
) -> Test:
    side = word(alternative, "alternative", ["greater", "two.sided", "less"])
    return serial.durbin_watson(_for_lmtest(site, formula, data, "durbin_watson"), side)


@PACKAGES.add("vif", values_only=False)
def vif(mod: object) -> pd.Series[float] | pd.DataFrame:
    fit = as_fit(mod)
    found, df = diagnostics.vif(fit), np.array([term.width for term in fit.model.design.terms])
    return (
        found
        if (df == 1).all()
        else pd.DataFrame({"GVIF": found, "Df": df, "GVIF^(1/(2*Df))": found ** (0.5 / df)})
    )


@PACKAGES.add("htmlreg", "screenreg", "texreg", values_only=False)
def texreg(
    site: CallSite,
    l_: object,
    *,
    custom_model_names: object = None,
    digits: object = None,
    stars: object = None,
    caption: object = None,
    doctype: object = None,
) -> Table | Page:
    if _flag(doctype, "doctype", False):
        raise NbregError(
            "`doctype = TRUE` is not implemented: the table is shown in the notebook. Leave it out."
        )
    fits = list(l_.values()) if isinstance(l_, dict) else l_ if isinstance(l_, list) else [l_]
    names = list(l_) if isinstance(l_, dict) else [f"Model {at + 1}" for at in range(len(fits))]
    if custom_model_names is not None:
        names = [str(name) for name in np.ravel(to_argument(custom_model_names))]
    if len(names) != len(fits):
        raise NbregError(
            f"There are {len(names)} `custom.model.names` for {len(fits)} models. Give one each."
        )
    places, thresholds = (
        2 if digits is None else to_argument(digits),
        True if stars is None else to_argument(stars),
    )
    table = comparison.compare(
        *map(as_fit, fits), digits=places, stars=thresholds, title=to_argument(caption) or ""
    )
    table = replace(table, header=["", *names])
    texts = {"screenreg": repr(table), "texreg": table.to_latex()}
    return (
        Page.verbatim(texts[name])
        if (name := site.call.function.rpartition("::")[2]) in texts
        else table
    )
