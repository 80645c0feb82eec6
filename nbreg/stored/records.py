"""Objects to plain data and back. Each becomes a record: a tag, and a dict of its parts.

The tags and the parts' names are the format. To change one, raise `loading.VERSION` and migrate.
"""

from __future__ import annotations

import contextlib
from dataclasses import fields
from functools import cache
from typing import Any

from nbreg.design.evaluation import Captured
from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.errors import NbregError
from nbreg.estimate.covariance import TwoWayRule
from nbreg.estimate.families import Family
from nbreg.language import programs, syntax
from nbreg.language.parser import parse
from nbreg.model.bootstrap import Bootstrap
from nbreg.model.families import read_family
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.model.gls import Ar1, Random
from nbreg.model.newey_west import NeweyWest
from nbreg.model.spec import Spec
from nbreg.model.testing import Claim, Test
from nbreg.model.vcov import Classical, Clustered, Given, Robust
from nbreg.present.summary import Summary
from nbreg.r.packages.dynlm import SeriesFit
from nbreg.r.packages.estimatr import EstimatrClusters, RobustFit
from nbreg.r.packages.fixest import SecondStageFit
from nbreg.r.packages.ivreg import InstrumentedFit
from nbreg.r.packages.plm.models import Column, PanelFit, TransformedFormula
from nbreg.r.packages.plm.panels import Panel
from nbreg.r.stats.models.aov import VarianceFit
from nbreg.r.stats.models.covariances import ForOneResult
from nbreg.r.stats.models.fits import PaddedFit, RFit
from nbreg.r.stats.models.members import PackageSummary
from nbreg.r.timeseries.autocorrelation import AutoregressiveFit
from nbreg.report.table import Cell, Row, Table
from nbreg.runtime.compiler import Interpreter
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import LIBRARY
from nbreg.runtime.objects import Builtin, Closure, RList, described
from nbreg.runtime.sources import Source
from nbreg.runtime.values import Factor, Vector
from nbreg.stored import arrays, models
from nbreg.stored.arrays import Kind, Parts, attributes

_PLAIN = frozenset({type(None), bool, int, float, str})

# These are stored field by field, without the `place` that holds the text of a whole cell,
# or the `origin` that holds a whole table.
CLASSES: dict[str, Any] = {
    "name": syntax.Name,
    "constant": syntax.Constant,
    "number": syntax.Number,
    "string": syntax.String,
    "group": syntax.Group,
    "prefix": syntax.Prefix,
    "chain": syntax.Chain,
    "argument": syntax.Argument,
    "call": syntax.Call,
    "member": syntax.Member,
    "subscript": syntax.Index,
    "empty": programs.Empty,
    "assign": programs.Assign,
    "block": programs.Block,
    "if": programs.If,
    "for": programs.For,
    "while": programs.While,
    "apply": programs.Apply,
    "transformed column": Column,
    "vector": Vector,
    "factor": Factor,
    "list": RList,
    "builtin": Builtin,
    "source": Source,
    "frame": Frame,
    "formula": Formula,
    "transformed formula": TransformedFormula,
    "spec": Spec,
    "iid": Classical,
    "robust": Robust,
    "clustered": Clustered,
    "two-way rule": TwoWayRule,
    "estimatr clusters": EstimatrClusters,
    "Newey-West": NeweyWest,
    "bootstrap": Bootstrap,
    "given": Given,
    "random": Random,
    "ar1": Ar1,
    "panel": Panel,
    "fit": Fit,
    "R fit": RFit,
    "padded fit": PaddedFit,
    "aov fit": VarianceFit,
    "second-stage fit": SecondStageFit,
    "plm fit": PanelFit,
    "ivreg fit": InstrumentedFit,
    "dynlm fit": SeriesFit,
    "estimatr fit": RobustFit,
    "prais fit": AutoregressiveFit,
    "summary": Summary,
    "package summary": PackageSummary,
    "claim": Claim,
    "test": Test,
    "cell": Cell,
    "row": Row,
    "table": Table,
}


def field_names(kind: Any) -> list[str]:
    names = getattr(kind, "_fields", None) or [each.name for each in fields(kind) if each.init]
    return [name for name in names if name not in ("place", "origin")]


def _lambda(source: str = "", **parts: Any) -> syntax.Node:
    return parse(f"({source})").children[0] if source else programs.Lambda(**parts)


def _lambda_parts(node: programs.Lambda) -> Parts:
    """As it was typed, since that is how it prints. One that was never typed is a tree."""
    source = node.place.source[node.place.start : node.place.end] if node.place else ""
    with contextlib.suppress(NbregError):
        if source and _lambda(source) == node:
            return {"source": source}
    return {"parameters": node.parameters, "body": node.body}


def closure(node: syntax.Node) -> Closure:
    """With no variables yet, since it may be one of them."""
    session = Interpreter(LIBRARY)
    function: Closure = session.evaluate(node, Captured(None, session=session))
    return function


def _closure_parts(function: Closure) -> Parts:
    if type(function.env) is not Captured:  # it would bring the whole workspace
        raise _unstorable(function)
    return {"node": function.node, "variables": function.env.variables}


def _data_frame_parts(frame: RFrame) -> Parts:
    columns = {name: column.indexed(None) for name, column in frame.items()}
    return {"columns": columns, "index": frame.index, "attributes": frame.attributes}


KINDS = {
    **arrays.KINDS,
    **{tag: Kind(kind, attributes(*field_names(kind)), kind) for tag, kind in CLASSES.items()},
    "tuple": Kind(tuple, lambda x: {"items": list(x)}, lambda items: tuple(items)),
    "lambda": Kind(programs.Lambda, _lambda_parts, _lambda),
    "closure": Kind(Closure, _closure_parts, closure),
    "data frame": Kind(RFrame, _data_frame_parts, RFrame.of),
    "family": Kind(Family, attributes("text"), lambda text: read_family(parse(text))),
    "given for one": Kind(
        ForOneResult,
        lambda x: attributes("matrix", "source", "df")(x) | {"otherwise": x.model.spec.vcov},
        models.Unbound,
    ),
    "model": Kind(Model, models.parts, lambda **parts: models.Stored(**parts).opened()),
}
_TAGS = {kind.type: tag for tag, kind in KINDS.items()}


@cache
def _tag(kind: type) -> str | None:
    """A subclass of one of `CLASSES` needs a tag of its own, or it would lose what it adds."""
    base = next((base for base in kind.__mro__ if base in _TAGS), None)
    return None if base is None or (base is not kind and _TAGS[base] in CLASSES) else _TAGS[base]


def _unstorable(thing: object) -> NbregError:
    return NbregError(
        f"This fit can't be pickled, since it holds {described(thing)}. If a function in the"
        " formula uses that, make the term a column of the data. If it is a row label, use"
        " `reset_index`."
    )


class Writer:
    """An object that is met twice gives the same record, which pickle then writes once."""

    def __init__(self, has_bytes: bool) -> None:
        self.has_bytes = has_bytes
        self._written: dict[int, tuple[object, Any]] = {}  # an object that is kept keeps its id

    def write(self, thing: Any) -> Any:
        kind: type = type(thing)
        if kind in _PLAIN:
            return thing
        if kind is bytes:
            return thing if self.has_bytes else ("bytes", {"latin-1": thing.decode("latin-1")})
        if kind is list:
            return [self.write(item) for item in thing]
        if kind is dict:
            return {self._key(key): self.write(value) for key, value in thing.items()}
        if id(thing) not in self._written:
            tag = _tag(kind)
            if tag is None:
                raise _unstorable(thing)
            parts: Parts = {}
            self._written[id(thing)] = thing, (tag, parts)
            parts.update(self.write(KINDS[tag].parts(thing)))
        return self._written[id(thing)][1]

    def _key(self, key: object) -> object:
        if type(key) in _PLAIN:
            return key
        if isinstance(key, str):  # numpy's
            return str(key)
        raise _unstorable(key)


class Reader:
    def __init__(self) -> None:
        self._read: dict[int, Any] = {}

    def read(self, data: Any) -> Any:
        kind = type(data)
        if kind in _PLAIN or kind is bytes:
            return data
        if kind is list:
            return [self.read(item) for item in data]
        if kind is dict:
            return {key: self.read(value) for key, value in data.items()}
        tag, parts = data
        if tag == "bytes":
            return parts["latin-1"].encode("latin-1")
        key = id(parts)
        if key not in self._read and tag == "closure":
            function = self._read[key] = closure(self.read(parts["node"]))
            function.env.variables.update(self.read(parts["variables"]))
        elif key not in self._read:
            self._read[key] = KINDS[tag].build(**self.read(parts))
        return self._read[key]
