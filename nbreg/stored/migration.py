"""Release 0.2.0 pickled a fit's objects as they were. Today's are made from their fields."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from nbreg.design.frame import Frame
from nbreg.estimate.families import FAMILIES, Family
from nbreg.language.parser import parse
from nbreg.language.programs import Lambda
from nbreg.language.syntax import Name
from nbreg.model.conventions import OWN
from nbreg.model.fitting import Model
from nbreg.model.spec import Spec
from nbreg.runtime.sources import Source
from nbreg.runtime.vectors import pick
from nbreg.stored.inert import Inert, Maker, refusal
from nbreg.stored.models import Stored, Unbound, signed
from nbreg.stored.records import CLASSES, closure, field_names

# The classes whose names and fields are still those of 0.2.0, but for fields that have defaults.
_UNCHANGED = {kind.__name__: kind for kind in [*CLASSES.values(), Lambda]}
_PACKAGES = {
    "PanelFit": "plm",
    "InstrumentedFit": "ivreg",
    "SeriesFit": "dynlm",
    "RobustFit": "estimatr",
    "AutoregressiveFit": "prais",
}
# A formula's `ifelse` gave a factor's labels, where R's gives its codes.
_IFELSE = """function(test, yes, no) {
  if (is.factor(yes) || is.factor(no)) ifelse(test, as.character(yes), as.character(no))
  else ifelse(test, yes, no)
}"""
_AS_COMPUTED = (
    "The terms have the values that nbreg 0.2.0 computed, and this release computes others. Fit"
    " the model again before you predict from it."
)


def _family(old: Inert) -> Family:
    family = FAMILIES[old.name.lower()]
    links = {type(link).__name__: link for link in family.links}
    return replace(family, link=links[old.state["link"].name], quasi=old.state["quasi"])


def _package(spec: dict[str, Any]) -> str:
    """As far as a fit tells without its class."""
    if spec["feols"]:
        return "fixest"
    if spec["keep_singletons"]:
        return "estimatr" if spec["vcov"].name == "EstimatrClusters" else "plm"
    return OWN


class Migration(Maker):
    has_fit = False

    def built(self, call: Inert) -> Any:
        if call.library != "nbreg":
            return super().built(call)
        state = call.state or {}
        match call.name:
            case "Model":
                return self._model(state)
            case "Frame":
                return self._frame(state)
            case "Spec":
                return Spec(**self._fields(Spec, state), package=_package(state))
            case "Binomial" | "Poisson" | "Gaussian":
                return _family(call)
            case "_ForOneResult":
                otherwise = self.made(state["model"].state["spec"].state["vcov"])
                return Unbound(**self._fields(Unbound, state), otherwise=otherwise)
            case name if name not in _UNCHANGED:
                raise refusal(call.path)
        kind = _UNCHANGED[call.name]
        fields = self._fields(kind, state)
        if call.name in _PACKAGES:
            model = fields["model"]
            fields["model"] = replace(model, spec=replace(model.spec, package=_PACKAGES[call.name]))
        return kind(*self.made(call.arguments), **fields)

    def _fields(self, kind: type, state: dict[str, Any]) -> dict[str, Any]:
        return {name: self.made(state[name]) for name in field_names(kind) if name in state}

    def _frame(self, state: dict[str, Any]) -> Frame:
        """A value from outside had its row labels as `names`."""
        source: Source = replace(self.made(state["source"]), bundled=state["bundled"])
        outside = {
            text: replace(value, names=None, index=value.names)
            for text, value in self.made(state["outside"]).items()
        }
        return Frame(source, outside, state["name"], aliases=state["aliases"])

    def _model(self, state: dict[str, Any]) -> Model:
        self.has_fit = True
        sample, covariance = state["sample"].state, state["covariance"].state
        solution = state["result"].state["solution"].state
        factors = solution["factors"].state
        stored = Stored(
            spec=self.made(state["spec"]),
            frame=self.made(sample["frame"]),
            groups=self.made(tuple(sample["groups"])),
            names=self._names(state["design"].state),
            coef=self.made(solution["coef"]),
            meat=signed(*self.made([covariance["meat"], factors["root"], factors["kept"]])),
            df=self.made(covariance["reference"].state["df"]),
            clusters=self.made(covariance["clusters"]),
            notes=covariance["notes"],
        )
        return stored.opened(self._readings(stored, sample))

    def _names(self, design: dict[str, Any]) -> list[str]:
        """A fit that was never shown has no list of them. A term's first part varies fastest."""
        names = ["(Intercept)"] if design["intercept"] else []
        for term in design["terms"]:
            labels = []
            for part in reversed(term.state["parts"]):
                variable, suffixes = self.made([part.state["variable"], part.state["suffixes"]])
                labels.append([variable.text + suffix for suffix in suffixes])
            names += [":".join(reversed(cell)) for cell in product(*labels)]
        return names

    def _readings(self, stored: Stored, sample: dict[str, Any]) -> Iterator[Stored]:
        """For a formula that would now mean another model."""
        frame = stored.frame
        yield replace(stored, frame=frame.with_outside({}, {"ifelse": closure(parse(_IFELSE))}))
        rows = np.arange(len(frame))[self.made(sample["rows"])]
        positions = np.full(len(frame), -1)
        positions[rows] = np.arange(len(rows))
        computed = {
            node.text: pick(value, positions)
            for node, value in self.made(sample["values"]).items()
            if not isinstance(node, Name)
        }
        notes = (*stored.notes, _AS_COMPUTED)
        yield replace(stored, frame=frame.with_outside(computed), notes=notes)
