"""The verbs that fit a model: `lm`, `feols` and `update`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from nbreg.design.formula import Formula, is_formula
from nbreg.design.frame import Frame
from nbreg.design.updating import updated
from nbreg.errors import NbregError
from nbreg.language.calls import Functions
from nbreg.language.evaluator import CallSite
from nbreg.language.parser import parse
from nbreg.language.syntax import Call, Chain, Constant, Name, Node, Prefix, String, joined
from nbreg.magics.finding import frame_for
from nbreg.magics.objects import to_python
from nbreg.magics.outside import free_names, with_outside_values
from nbreg.magics.script import Script
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import estimate
from nbreg.model.spec import OPTIONS, Spec
from nbreg.model.vcov import Vcov

MODELS = Functions()
_NULL = Constant("NULL")
_ARGUMENTS = ("formula", "fml", "data", "na_action", "cluster", "se", *OPTIONS)


def formula_of(script: Script, node: Node) -> Node:
    """A formula as typed, in quotes, in a variable, or that of a fit."""
    if is_formula(node):
        return node
    if isinstance(node, Chain) or (isinstance(node, Name) and script.scope.find(node) is None):
        return Formula.of(node).node
    found = to_python(script.evaluate(node))
    if isinstance(found, Fit):
        return found.model.spec.formula.node
    return parse(found) if isinstance(found, str) else Formula.of(node).node


def _given(site: CallSite, **nodes: Node | None) -> dict[str, Node]:
    """The evaluator passes over `NULL`, which here switches an option off."""
    nulls = {
        argument.name: _NULL
        for argument in site.call.arguments
        if argument.value == _NULL and argument.name
    }
    return nulls | {name: node for name, node in nodes.items() if node is not None}


def _options(script: Script, given: Mapping[str, Node]) -> dict[str, object]:
    """`vcov` and `tol` may be held in a variable."""
    options: dict[str, object] = {
        name: None if given[name] == _NULL else given[name] for name in OPTIONS if name in given
    }
    for name in ("vcov", "tol"):
        node = given.get(name)
        if isinstance(node, Name) and isinstance(held := script.scope.find(node), str | float):
            options[name] = held
    return options


def _specified(script: Script, spec: Spec, given: Mapping[str, Node]) -> Spec:
    return spec.with_options(Frame.of({}), _options(script, given))[0]


def fitted(script: Script, spec: Spec, frame: Frame | None) -> Fit:
    return Fit(estimate(spec, with_outside_values(script, frame, spec.expressions())))


def _new_fit(script: Script, spec: Spec, own: Mapping[str, Node]) -> Fit:
    given = {**script.shared, **own}
    spec = _specified(script, spec, given)
    if "data" not in given:
        return fitted(script, spec, frame_for(script, spec))
    frame = None if given["data"] == _NULL else script.frame(given["data"])
    if (
        frame is not None and "data" not in own
    ):  # a model of the cell's own vectors keeps their rows
        names = [name.name for node in spec.expressions() for name in free_names(node, script)]
        if (
            all(name not in frame and name in script.scope.workspace.variables for name in names)
            and "." not in spec.formula.node.names
        ):
            frame = None
    return fitted(script, spec, frame)


@MODELS.add("lm", quoted=_ARGUMENTS)
def lm(
    site: CallSite,
    formula: Node,
    data: Node | None = None,
    subset: Node | None = None,
    weights: Node | None = None,
    *,
    vcov: Node | None = None,
    tol: Node | None = None,
    na_action: Node | None = None,
) -> Fit:
    if na_action not in (None, Name("na.omit"), String("na.omit")):
        raise NbregError("nbreg's `na.action` is always `na.omit`. Leave the argument out.")
    script = Script.at(site)
    spec = Spec(Formula.of(formula_of(script, formula)))
    return _new_fit(
        script, spec, _given(site, data=data, subset=subset, weights=weights, vcov=vcov, tol=tol)
    )


def without_tilde(node: Node | None) -> Node | None:
    return node.operand if isinstance(node, Prefix) and node.operator == "~" else node


def clustering(node: Node) -> Node:
    """`~g`, from that, from `"g"`, from `c("g", "h")` or from a vector."""
    parts = (
        [argument.value for argument in node.arguments]
        if isinstance(node, Call) and node.function == "c"
        else [without_tilde(node) or node]
    )
    return Prefix(
        "~",
        joined("+", [Name(p.value, place=p.place) if isinstance(p, String) else p for p in parts]),
        place=node.place,
    )


def fixest_vcov(formula: Formula, vcov: Node | None, cluster: Node | None) -> Node | None:
    """fixest's own spellings."""
    if cluster is not None:
        if vcov not in (None, String("cluster"), String("twoway")):
            raise NbregError(
                "`vcov` and `cluster` both choose the standard errors. Keep one.", cluster.place
            )
        return clustering(cluster)
    match vcov:
        case String("cluster" | "twoway" as word):
            ways = 1 + (word == "twoway")
            if len(formula.effect_list) < ways:
                raise NbregError(
                    f'"{word}" clusters by the fixed effects. Name the clusters: `vcov = ~g`.',
                    vcov.place,
                )
            return Prefix("~", joined("+", list(formula.effect_list[:ways])))
        case Chain(("~",), (Name("cluster" | "twoway"), side)):
            return Prefix("~", side)
        case String("standard"):
            return String("iid")
    return vcov


@MODELS.add("feols", quoted=_ARGUMENTS)
def feols(
    site: CallSite,
    fml: Node,
    data: Node | None = None,
    vcov: Node | None = None,
    weights: Node | None = None,
    *,
    subset: Node | None = None,
    cluster: Node | None = None,
    se: Node | None = None,
) -> Fit:
    script = Script.at(site)
    formula = Formula.of(formula_of(script, fml))
    if vcov and se:
        raise NbregError("`vcov` and `se` both choose the standard errors. Keep one.", se.place)
    vcov = fixest_vcov(formula, vcov or se, cluster)
    if isinstance(vcov, Call | String) and Vcov.of(vcov).kind == "NW":
        raise NbregError(
            "fixest's Newey-West is not implemented. Use `lm` with `vcov = NW(lag)`.", vcov.place
        )
    given = _given(
        site, data=data, vcov=vcov, weights=without_tilde(weights), subset=without_tilde(subset)
    )
    return _new_fit(script, Spec(formula, feols=True), given)


def current_frame(script: Script, fit: Fit) -> Frame:
    """As in R, the data are looked up again, so that a column added since is there."""
    old = fit.model.sample.frame
    node = parse(old.name) if old.name else None
    if isinstance(node, Name) and node.name in script.scope.workspace.variables:
        return replace(script.frame(node), outside=old.outside)
    return old


@MODELS.add("update", quoted=_ARGUMENTS, values_only=False)
def update(
    site: CallSite,
    object_: object = None,
    formula: Node | None = None,
    *,
    data: Node | None = None,
    subset: Node | None = None,
    weights: Node | None = None,
    vcov: Node | None = None,
    tol: Node | None = None,
) -> Fit:
    script, fit = Script.at(site), Fit(model_of(object_))
    frame, spec = current_frame(script, fit) if data is None else script.frame(data), fit.model.spec
    if formula is not None:
        spec = replace(
            spec, formula=updated(spec.formula, formula_of(script, formula), fit.model.sample.frame)
        )
    return fitted(
        script,
        _specified(script, spec, _given(site, subset=subset, weights=weights, vcov=vcov, tol=tol)),
        frame,
    )


def with_vcov(script: Script, fit: Fit, vcov: Node) -> Fit:
    """The same estimates with other standard errors."""
    other = fitted(
        script, _specified(script, fit.model.spec, {"vcov": vcov}), fit.model.sample.frame
    )
    if other.nobs != fit.nobs:
        raise NbregError(
            "The clusters are missing in some rows of the fit. Give `vcov =` to `lm`, which drops them."
        )
    return other


@MODELS.add("formula", "as.formula", quoted=["x"])
def formula_text(site: CallSite, x: Node) -> str:
    return formula_of(Script.at(site), x).text
