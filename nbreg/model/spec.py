"""What to fit: the arguments of `lm` as syntax, and the data that they refer to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from nbreg.design.columns import read_variable
from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.errors import NbregError, a_kind, did_you_mean
from nbreg.language.parser import parse
from nbreg.language.syntax import Argument, Name, Node, Number, String
from nbreg.model.vcov import Vcov

DEFAULT_TOL = 1e-7
OPTIONS = ("weights", "subset", "vcov", "tol")
UNNAMED_DATA = "your_data"


def expression(given: object, what: str) -> Node:
    if isinstance(given, Node):
        return given
    if not isinstance(given, str):
        raise NbregError(f"`{what}` must be text in quotes, not {a_kind(given)}.")
    return parse(given)


def per_row(given: object, what: str, frame: Frame) -> tuple[Node | None, Frame]:
    """An expression stays one. An array joins the frame under a placeholder's name."""
    if given is None or (isinstance(given, str) and not given.strip()):
        return None, frame
    if isinstance(given, String):  # quoted in a magic, as it would be in Python
        return per_row(given.value, what, frame)
    if isinstance(given, str | Node):
        return expression(given, what), frame
    value, name = read_variable(given, what), f"your_{what}"
    if what == "subset" and value.kind != "logical":
        raise NbregError(
            "An array for `subset` must hold True or False for each row. Compare it: `x == 1`."
        )
    while name in frame:
        name += "_"
    return Name(name), frame.knowing({name: value})


@dataclass(frozen=True)
class Spec:
    formula: Formula
    weights: Node | None = None
    subset: Node | None = None
    vcov: Vcov = field(default_factory=Vcov)
    tol: float = DEFAULT_TOL
    feols: bool = False  # written as `feols(...)`

    @property
    def as_fixest(self) -> bool:
        """Whether fixest's small-sample rules apply, rather than sandwich's."""
        return self.feols or bool(self.formula.effects or self.formula.endogenous)

    def with_options(self, frame: Frame, options: Mapping[str, Any]) -> tuple[Spec, Frame]:
        changes: dict[str, Any] = {}
        for name, given in options.items():
            if name in ("weights", "subset"):
                changes[name], frame = per_row(given, name, frame)
            elif name == "vcov":
                changes[name] = (
                    Vcov()
                    if given is None or (isinstance(given, str) and given in ("", "iid"))
                    else Vcov.of(expression(given, name))
                )
            elif name == "tol":
                tol = given.value if isinstance(given, Number) else given
                if not isinstance(tol, float | int) or not 0 <= tol < 1:
                    raise NbregError("`tol` must be a number from 0 up to 1, such as 1e-7.")
                changes[name] = float(tol)
            else:
                advice = did_you_mean(name, OPTIONS) or f" The options are {', '.join(OPTIONS)}."
                raise NbregError(f"There is no option `{name}`.{advice}")
        return replace(self, **changes), frame

    def options(self) -> Iterator[Argument]:
        """Those that differ from the defaults."""
        given = {
            "weights": self.weights,
            "subset": self.subset,
            "vcov": None if self.vcov.kind == "iid" else self.vcov.node,
            "tol": None if self.tol == DEFAULT_TOL else Number(self.tol),
        }
        return (Argument(name, node) for name, node in given.items() if node is not None)

    def arguments(self, frame: Frame) -> str:
        """What follows `%lm`."""
        data = [] if frame.name == "" else [f"data = {frame.name or UNNAMED_DATA}"]
        return ", ".join([self.formula.text, *data, *(option.text for option in self.options())])

    def expressions(self) -> list[Node]:
        """Every part that names variables."""
        return [self.formula.node, *filter(None, [self.weights, self.subset]), *self.vcov.clusters]
