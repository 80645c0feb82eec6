"""A model as a `%lm` line and as Python code."""

from __future__ import annotations

import numpy as np

from nbreg.design.contrasts import USUAL_CONTRASTS
from nbreg.errors import listing
from nbreg.language.syntax import Argument, Call, Node, Number, String, call, substituted
from nbreg.model.conventions import OWN
from nbreg.model.fitting import Model
from nbreg.model.spec import UNNAMED_DATA
from nbreg.present.provenance import bundled_name, first_line, is_from_a_package, outside_values
from nbreg.runtime.values import Vector


def _needs_feols(model: Model) -> bool:
    """Only small-sample rules tell a plain `feols` from `lm`, and `feglm` from `glm`."""
    spec = model.spec
    theirs, own = spec.convention, spec.convention_in(OWN)
    if theirs.corrects_likelihood and not own.corrects_likelihood:
        return True
    return len(spec.vcov.clusters) > 1 and theirs.two_way != own.two_way


def _contrast_node(contrast: str | Vector) -> Node:
    if isinstance(contrast, str):
        return String(contrast)
    columns = np.atleast_2d(contrast.floats.T).tolist()
    titles = [title or None for title in contrast.columns or [""] * len(columns)]
    vectors = (call("c", *map(Number, column)) for column in columns)
    return Call("cbind", tuple(map(Argument, titles, vectors)))


def _arguments(model: Model) -> str:
    arguments = model.spec.arguments(model.sample.frame)
    given = tuple(Argument(name, _contrast_node(each)) for name, each in model.spec.codings)
    return f"{arguments}, contrasts = {Call('list', given).text}" if given else arguments


def model_call(model: Model) -> str:
    """The call that gives the fit in a script."""
    linear, generalised = ("feols", "feglm") if _needs_feols(model) else ("lm", "glm")
    function = generalised if model.spec.family else linear
    return f"{function}({_arguments(model)})"


def lm_line(model: Model) -> str:
    return f"%lm {model_call(model) if _needs_feols(model) else _arguments(model)}"


def _python_data(model: Model) -> tuple[str, list[str]]:
    """The expression for the data, and what the reader must do for it to work."""
    if bundled := bundled_name(model):
        return f"nbreg.dataset({bundled!r})", []
    name = model.sample.frame.name
    if name and name.isidentifier():
        return name, [f"Needs the notebook's frame `{name}`."]
    if name:
        return UNNAMED_DATA, [f"First make `{UNNAMED_DATA}`, which is `{name}`."]
    return UNNAMED_DATA, [f"Put your frame in place of `{UNNAMED_DATA}`."]


def python_code(model: Model) -> str:
    """Code that gives the fit. Its first line says what it needs, if it can't run by itself."""
    data, caveats = _python_data(model)
    outside = outside_values(model)
    if vectors := [f"`{node.text}`" for node, literal in outside.items() if literal is None]:
        caveats.append(f"First make {listing(vectors, 99)} part of the data.")
    if _needs_feols(model):
        caveats.append("These standard errors follow sandwich: only the %lm line gives fixest's.")
    if model.spec.contrasts != USUAL_CONTRASTS:
        caveats.append("This leaves out R's `options(contrasts)`, so factors are coded otherwise.")
    if own := [f"`{name}`" for name in model.design.with_own_contrasts]:
        caveats.append(f"This leaves out the contrasts of {listing(own, 99)}.")
    options = list(model.spec.options())
    if is_from_a_package(model.spec.vcov):
        caveats.append(
            f"This leaves out the standard errors of R's package ({model.spec.vcov.label})."
        )
        options = [option for option in options if option.name != "vcov"]
    if model.spec.convention.keeps_singletons and model.spec.formula.effects:
        caveats.append("Rows that are alone in their group don't count in N here.")

    def as_argument(node: Node) -> str:
        for name, literal in outside.items():
            node = substituted(node, name, literal or name)
        return repr(node.value if isinstance(node, Number | String) else node.text)

    arguments = [as_argument(model.spec.formula.node), data]
    arguments += [f"{option.name}={as_argument(option.value)}" for option in options]
    line = f"nbreg.{'glm' if model.spec.family else 'lm'}({', '.join(arguments)})"
    return "\n".join([*first_line(caveats), "import nbreg", line])
