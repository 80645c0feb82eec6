"""The choices of standard errors. Each is one class, entered in `registry.COVARIANCES`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from nbreg.design.sample import Sample
from nbreg.errors import NbregError, count, listing, row_name
from nbreg.estimate import covariance
from nbreg.estimate.covariance import PLAIN_TWO_WAY, WITHOUT_LEVERAGE, Covariance, TwoWayRule
from nbreg.estimate.distributions import Reference
from nbreg.estimate.result import Feature, Result
from nbreg.language import limits
from nbreg.language.syntax import Call, Chain, Group, Name, Node, Number, Prefix, String, joined
from nbreg.model.conventions import Convention


@dataclass(frozen=True)
class Choice:
    """An entry in a menu: `value` is what the `vcov` argument would say."""

    value: str
    label: str
    needs: Feature | None = None


class Vcov(ABC):
    """How a covariance is written, named, computed, and asked for in R."""

    usage: ClassVar[str] = ""  # for the message that lists the choices
    menu: ClassVar[tuple[Choice, ...]] = ()

    @classmethod
    def parse(cls, node: Node) -> Vcov | None:
        """The choice that `node` spells, or None if it belongs to another class."""
        return None

    @property
    @abstractmethod
    def kind(self) -> str:
        """A short tag, such as "iid", "HC1", "cluster" or "NW"."""

    @property
    @abstractmethod
    def node(self) -> Node:
        """What `parse` reads back."""

    @property
    @abstractmethod
    def label(self) -> str:
        """Completes "Standard errors: "."""

    @abstractmethod
    def compute(self, result: Result, sample: Sample) -> Covariance:
        """`result` has the sample's counted rows."""

    @abstractmethod
    def in_r(self, fit: str) -> str | None:
        """R code for the same matrix from the `lm`, `glm` or `ivreg` called `fit`, if any."""

    def under(self, convention: Convention) -> Vcov:
        """With a package's small-sample rules."""
        return self

    @property
    def clusters(self) -> tuple[Node, ...]:
        """The groupings that `compute` needs from the sample. `a^b` is their combinations."""
        return ()

    @property
    def text(self) -> str:
        """As the Python argument and the widgets spell it."""
        node = self.node
        return node.value if isinstance(node, String) else node.text


def _word(node: Node) -> str:
    return node.name.lower() if isinstance(node, Name) else ""


@dataclass(frozen=True)
class Classical(Vcov):
    usage = '"iid"'
    menu = (Choice("iid", "classical"),)

    @classmethod
    def parse(cls, node: Node) -> Vcov | None:
        return cls() if _word(node) in ("iid", "const", "classical") else None

    @property
    def kind(self) -> str:
        return "iid"

    @property
    def node(self) -> Node:
        return String("iid")

    @property
    def label(self) -> str:
        return "classical"

    def compute(self, result: Result, sample: Sample) -> Covariance:
        return covariance.classical(result)

    def in_r(self, fit: str) -> str:
        return f"vcov({fit})"


CORRECTIONS = ("HC0", "HC1", "HC2", "HC3")  # those of `HC_SCALES` that `vcov` can name


@dataclass(frozen=True)
class Robust(Vcov):
    """White's estimator and its small-sample corrections."""

    correction: str

    usage = '"HC0" to "HC3"'
    menu = tuple(
        Choice(kind, f"robust ({kind})", None if kind in WITHOUT_LEVERAGE else "leverage")
        for kind in CORRECTIONS
    )

    @classmethod
    def parse(cls, node: Node) -> Vcov | None:
        word = "HC1" if _word(node) in ("hetero", "robust") else _word(node).upper()
        return cls(word) if word in CORRECTIONS else None

    @property
    def kind(self) -> str:
        return self.correction

    @property
    def node(self) -> Node:
        return String(self.correction)

    @property
    def label(self) -> str:
        return f"robust ({self.correction})"

    def compute(self, result: Result, sample: Sample) -> Covariance:
        if self.correction not in WITHOUT_LEVERAGE:
            self._check_leverage(result, sample)
        return covariance.heteroskedastic(result, self.correction)

    def _check_leverage(self, result: Result, sample: Sample) -> None:
        if "leverage" not in result.supports:
            raise NbregError(
                f"{self.correction} needs leverages, which {result.name} does not have."
                ' Use `vcov = "HC1"`.'
            )
        exact = sample.of_counted(sample.positions)[result.leverage == 1]
        rows = [row_name(sample.frame.index, position) for position in exact]
        if rows:
            raise NbregError(
                f"{self.correction} is undefined, because the model fits {count(len(rows), 'row')}"
                f' exactly (leverage 1): {listing(rows)}. Use `vcov = "HC1"`, or drop the term'
                " that singles them out."
            )

    def in_r(self, fit: str) -> str:
        return f'sandwich::vcovHC({fit}, type = "{self.correction}")'


def _operands(node: Node, operators: set[str]) -> list[Node]:
    """The leaves of a tree of these operators and of brackets."""
    if isinstance(node, Group):
        return _operands(node.inner, operators)
    if isinstance(node, Chain) and operators.issuperset(node.operators):
        return [leaf for operand in node.operands for leaf in _operands(operand, operators)]
    return [node]


def cluster_terms(side: Node) -> tuple[Node, ...]:
    """The terms of a cluster formula. `a:b` and `a^b` both become `a^b`, the combinations."""
    terms = []
    for term in _operands(side, {"+"}):
        variables = list(dict.fromkeys(_operands(term, {":", "^"})))
        if any(isinstance(variable, Chain | Prefix | Number) for variable in variables):
            raise NbregError(
                f"Clusters are terms, so `{term.text}` is not clear. Write `~a + b` to cluster two"
                " ways, `~a:b` for the combinations, or put arithmetic inside `I()`.",
                term.place,
            )
        terms.append(joined("^", variables))
    return tuple(dict.fromkeys(terms))


def cluster_codes(cluster: Node, sample: Sample) -> np.ndarray:
    codes = sample.codes(cluster)
    if not codes.any():
        raise NbregError(
            f"`{cluster.text}` has one value, and that is too few clusters."
            " Cluster by another variable.",
            cluster.place,
        )
    return codes


@dataclass(frozen=True)
class Clustered(Vcov):
    ways: tuple[Node, ...]
    rule: TwoWayRule = field(default=PLAIN_TWO_WAY, kw_only=True)

    usage = "`~g` or `~g + h` for clusters"
    menu = (Choice("cluster", "clustered"),)  # the menu then asks for the variables

    @classmethod
    def parse(cls, node: Node) -> Vcov | None:
        match node:
            case Prefix("~", side) | Call("cluster", [Node(children=[side])]):
                ways = cluster_terms(side)
                if len(ways) > 2:
                    raise NbregError(
                        "Clusters go one or two ways. Name at most two variables.", node.place
                    )
                return cls(ways)
        return None

    @property
    def kind(self) -> str:
        return "cluster"

    @property
    def clusters(self) -> tuple[Node, ...]:
        return self.ways

    @property
    def node(self) -> Node:
        return Prefix("~", joined("+", list(self.ways)))

    @property
    def label(self) -> str:
        return f"clustered by {listing(cluster.text for cluster in self.ways)}"

    def under(self, convention: Convention) -> Vcov:
        return replace(self, rule=convention.two_way) if len(self.ways) > 1 else self

    def compute(self, result: Result, sample: Sample) -> Covariance:
        codes = [cluster_codes(cluster, sample) for cluster in self.ways]
        groups = result.nobs if len(codes) > 1 else int(codes[0].max())
        limits.require_within(
            groups * result.rank, limits.DENSE_CELLS, "cluster totals", "Absorb the dummies."
        )
        return covariance.clustered(result, codes, self.rule)

    def in_r(self, fit: str) -> str:
        """sandwich takes plain columns, so combinations must first be made into one."""
        return f"sandwich::vcovCL({fit}, cluster = {self.text})"


@dataclass(frozen=True, eq=False)
class Given(Vcov):
    """A plain matrix for the coefficients that are not aliased, such as R code passes around."""

    matrix: np.ndarray
    source: Node  # the expression that gave it
    df: float | None = None  # infinite for the normal distribution; by default the fit's own

    @property
    def kind(self) -> str:
        return "given"

    @property
    def node(self) -> Node:
        return self.source

    @property
    def label(self) -> str:
        return f"from {self.source.text}"

    def compute(self, result: Result, sample: Sample) -> Covariance:
        matrix = self.matrix
        if matrix.shape == (len(result.kept), len(result.kept)):
            matrix = matrix[np.ix_(result.kept, result.kept)]
        if matrix.shape != (result.rank, result.rank):
            raise NbregError(
                f"`{self.source.text}` is not a covariance matrix of this model's"
                f" {count(result.rank, 'coefficient')}. Compute it from the same fit.",
                self.source.place,
            )
        reference = result.reference(result.df_resid) if self.df is None else Reference(self.df)
        return Covariance.of_matrix(result, matrix, reference)

    def in_r(self, fit: str) -> str:
        return self.source.text
