"""Running the statements of a cell."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from nbreg.design.formula import is_formula
from nbreg.design.frame import Frame
from nbreg.design.sources import column_names
from nbreg.errors import NbregError, did_you_mean
from nbreg.language.calls import Function
from nbreg.language.evaluator import PREDEFINED, CallSite, Evaluator
from nbreg.language.parser import NOT_AN_INTERPRETER
from nbreg.language.programs import Statement
from nbreg.language.syntax import (
    Argument,
    Call,
    Chain,
    Index,
    Member,
    Name,
    Node,
    String,
)
from nbreg.language.values import Value
from nbreg.magics import indexing
from nbreg.magics.members import member
from nbreg.magics.objects import is_data, to_python, to_value
from nbreg.magics.workspace import Workspace

_INSTEAD = {
    **dict.fromkeys(["stargazer", "etable", "modelsummary"], "For a table, write `compare(a, b)`."),
    **dict.fromkeys(["abline", "lines", "ggplot"], 'To draw a fit, write `plot(m, kind = "fit")`.'),
    **dict.fromkeys(
        ["read.csv", "read_csv", "read_dta", "read_excel"],
        "Read the file with pandas, in a Python cell.",
    ),
    **dict.fromkeys(["ivreg", "tsls"], "For instruments, write `y ~ x | endogenous ~ z`."),
    **dict.fromkeys(["plm", "felm"], "For fixed effects, write `y ~ x | id`."),
    "attach": "Start the cell with `%%lm data = d` instead.",
    "glm": "nbreg fits linear models only: use `lm`, or statsmodels in a Python cell.",
    "ln": "The natural logarithm is `log`.",
    "waldtest": "Write `anova(a, b)` or `hypothesis(m, ...)`.",
}


@dataclass(frozen=True)
class Names:
    """A scope: columns of `nearest`, this cell's variables, columns of `shared`, the notebook, bundled data."""

    workspace: Workspace
    shared: Frame | None = None
    nearest: Frame | None = None

    @property
    def index(self) -> pd.Index:
        for frame in (self.nearest, self.shared):
            if frame is not None:
                return frame.index
        raise NbregError("There are no rows to number here. Write `1:nrow(d)`.")

    def find(self, node: Node) -> object | None:
        if not isinstance(node, Name):
            return None
        name, workspace = node.name, self.workspace
        for frame in (self.nearest, None if name in workspace.staged else self.shared):
            if frame is not None and name in frame:
                return replace(frame.column(name), names=frame.index)
        found = workspace.variables.get(name)
        if name in PREDEFINED and not is_data(found):
            return None
        return workspace.bundled(name) if found is None else found

    def not_found(self, name: Name) -> NbregError:
        frames = self.workspace.frames()
        if owner := next(
            (key for key, table in frames.items() if name.name in (column_names(table) or ())), None
        ):
            return NbregError(
                f"There is no variable `{name.name}`. For the column, write `{owner}${name.text}`."
            )
        if (dotted := name.name.partition("."))[0] in frames:
            return NbregError(
                f"In R's language a column is written `{dotted[0]}${dotted[2]}`, not with a dot."
            )
        columns = [
            key for frame in (self.nearest, self.shared) if frame is not None for key in frame.keys
        ]
        known = [*columns, *(key for key in self.workspace.variables if not key.startswith("_"))]
        advice = (
            did_you_mean(name.name, known) or " Run the cell that makes it, or check its spelling."
        )
        return NbregError(f"There is no variable or data set `{name.name}`.{advice}")


class Script(Evaluator):
    """`shared` are the arguments on the first line of `%%lm`, which every model of the cell gets."""

    scope: Names

    def __init__(
        self, scope: Names, verbs: Mapping[str, Function], shared: Iterable[Argument] = ()
    ) -> None:
        super().__init__(scope, verbs)
        self.shared = {argument.name or "data": argument.value for argument in shared}

    @classmethod
    def at(cls, site: CallSite) -> Script:
        assert isinstance(site.evaluator, Script)
        return site.evaluator

    def seeing(self, frame: Frame) -> Evaluator:
        inner = Script(replace(self.scope, nearest=frame), self.functions)
        inner.shared = self.shared
        return inner

    def apart(self) -> Script:
        """The same variables, with no columns before them."""
        return Script(Names(self.scope.workspace), self.functions)

    def frame(self, node: Node) -> Frame:
        """The table that `data =` names."""
        node = Name(node.value, place=node.place) if isinstance(node, String) else node
        # A column called like its frame must not hide the frame.
        outer = self.apart() if isinstance(node, Name) else self
        table = to_python(outer.evaluate(node))
        try:
            return Frame.of(table, node.text)
        except NbregError as error:
            raise NbregError(error.message, node.place) from None

    def value(self, node: Node) -> Value:
        result = self.evaluate(node)
        try:
            return to_value(result, node.text)
        except NbregError as error:
            raise NbregError(error.message, node.place) from None

    def _slots(self, node: Index) -> list[Value | None]:
        return [None if slot is None else self.value(slot) for slot in node.slots]

    def _owner(self, node: Member | Index) -> object:
        """In `wage$educ`, the frame `wage` is meant, even where a column has that name too."""
        if isinstance(node.owner, Name) and (isinstance(node, Member) or node.slots[1:]):
            return self.apart().evaluate(node.owner)
        return self.evaluate(node.owner)

    def _other(self, node: Node) -> object:
        if isinstance(node, Member):
            return member(self._owner(node), node.name)
        if isinstance(node, Index):
            return indexing.part(self._owner(node), self._slots(node), node.double)
        if isinstance(node, Chain):
            return self.evaluate(Call("lm", (Argument(None, node),), place=node.place))
        raise NbregError("A model needs a response before `~`, as in `y ~ x`.")

    def _unknown_function(self, call: Call) -> NbregError:
        name = call.function.rpartition("::")[2]
        advice = (
            _INSTEAD.get(name)
            or f"{did_you_mean(name, self.functions, closeness=0.8)} {NOT_AN_INTERPRETER}".strip()
        )
        return NbregError(f"There is no function `{name}`. {advice}")

    def _assign(self, target: Node, result: object) -> None:
        match target:
            case Name(name) | String(name):
                self.scope.workspace.staged[name] = to_python(result)
            case Member(owner, name):
                value = None if result is None else to_value(result, name)
                self._assign(owner, indexing.with_column(self._owner(target), name, value))
            case Index(owner):
                new = to_value(result, target.text)
                self._assign(
                    owner, indexing.with_part(self._owner(target), self._slots(target), new)
                )
            case _:
                raise NbregError(
                    f"Only a name, `d$x` or `x[i]` can be assigned to. {NOT_AN_INTERPRETER}"
                )

    def _run(self, statement: Statement) -> object:
        node = statement.value
        if statement.options:
            if not is_formula(node):
                message = "Options can follow a bare formula only. Put this one inside the call's brackets."
                raise NbregError(message, statement.options[0].place)
            node = Call("lm", (Argument(None, node), *statement.options), place=node.place)
        result = self.evaluate(node)
        if statement.target is None:
            return to_python(result)
        try:
            self._assign(statement.target, result)
        except NbregError as error:
            raise NbregError(error.message, error.place or statement.target.place) from None
        return None

    def run(self, statements: Iterable[Statement]) -> list[object]:
        """What the cell shows."""
        shown = []
        for statement in statements:
            if (data := self.shared.get("data")) and (
                self.scope.shared is None or set(data.names) & set(self.scope.workspace.staged)
            ):
                self.scope = replace(self.scope, shared=self.frame(data))
            shown.append(self._run(statement))
        return [thing for thing in shown if thing is not None]
