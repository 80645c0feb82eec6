"""Where a script's controls stand, and the script with values in their places."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from nbreg.errors import NbregError, Place
from nbreg.language.programs import Apply, Assign, Lambda, Statement
from nbreg.language.syntax import (
    Argument,
    Call,
    Chain,
    Group,
    Name,
    Node,
    Number,
    Prefix,
    String,
    joined,
    split,
)
from nbreg.runtime import calls
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Environment, Promise
from nbreg.runtime.library import LIBRARY
from nbreg.runtime.matching import EXTRA
from nbreg.runtime.parameters import signature_of
from nbreg.teach.live.controls import Control, Terms, Variable, Variables, literal
from nbreg.teach.live.declaring import MANIPULATE, OWN, offering
from nbreg.teach.live.labels import distinct, if_short, picker_label

MOST_CONTROLS = 12
_MANIPULATE = "manipulate"
MAKERS = (*OWN.functions, _MANIPULATE)
_SEEING_COLUMNS = (
    *("aes", "with", "subset", "transform", "filter", "mutate", "summarise", "summarize"),
    *("group_by", "arrange", "count"),
)
_VAGUE = ("x", "y", "object", "e1", "e2", EXTRA, "")  # parameters that would make no name


def _short(node: Node) -> str:
    return node.function.rpartition("::")[2] if isinstance(node, Call) else ""


def _is_formula(node: Node) -> bool:
    if isinstance(node, Prefix):
        return node.operator == "~"
    return isinstance(node, Chain) and node.operators[0] == "~"


@dataclass(frozen=True, eq=False)
class Site:
    """A call that declares a control, in the statement numbered `at`."""

    call: Call
    at: int
    name: str
    is_variable: bool = False  # whether the script calls it by this name
    in_manipulate: bool = False
    formula: Node | None = None  # or another call in which a column goes by its own name
    data: Node | None = None  # of the model around it
    is_named: bool = True  # by the script, and like no other control
    around: str = ""  # the expression that it stands in
    parent: Node | None = None
    label: str = ""  # for a control that is given none

    @property
    def key(self) -> str:
        """What tells it after an edit. A number in its name may by then be another control's."""
        return self.name if self.is_named else f"{_short(self.call)} in {self.around}"

    @property
    def _is_picker(self) -> bool:
        return _short(self.call) in ("variable", "variables")

    def natural_label(self) -> str:
        """Before it is told apart from the script's other controls."""
        if self.is_named or _label(self.call):
            return _label(self.call) or self.name
        if self._is_picker:
            frames = (each.value for each in self._arguments() if each.name in (None, "data"))
            return picker_label(self.call, self.parent, self.formula, next(frames, None))
        return if_short(self.around) or self.name

    def _arguments(self) -> list[Argument]:
        given = list(self.call.arguments)
        has_frame = any(each.name in (None, "data") for each in given)
        if self._is_picker and not has_frame and self.data is not None:
            frame = Name(self.data.value) if isinstance(self.data, String) else self.data
            return [*given, Argument("data", frame)]
        return given

    @property
    def _function(self) -> Any:
        return (MANIPULATE if self.in_manipulate else OWN).functions[_short(self.call)]

    def declared(self, env: Environment) -> Control:
        """Its settings are evaluated in `env`."""
        arguments = [Promise(each.name, each.value, env) for each in self._arguments()]
        try:
            control: Control = calls.run(
                self._function, Context(_short(self.call), self.call, env, arguments)
            )
            if isinstance(control, Variable | Variables):
                control = offering(control, self._columns_in_formula())
        except calls.REJECTIONS as error:
            calls.raise_at(self.call, error)
        return replace(control, name=self.name, label=control.label or self.label)

    def _columns_in_formula(self) -> set[str]:
        if not isinstance(self.formula, Chain):
            return set()
        response, *_, regressors = self.formula.operands
        terms = (each.name for each in split(regressors, "+") if isinstance(each, Name))
        return {*terms, *(response.names if self.call not in response.walk() else ())}

    def starting_at(self, control: Control, value: object) -> str:
        """The call as typed, but with another start."""
        start = "initial" if self.in_manipulate else "value"
        slots = signature_of(self._function).formals.match(_short(self.call), self.call.arguments)
        place = _place(self.call)
        text = control.written(value).text
        added = [f"{name} = {literal(each).text}" for name, each in control.derived().items()]
        edits = []
        if start in slots:
            edits.append((_place(self.call.arguments[slots.index(start)].value), text))
        else:
            added.insert(0, f"{start} = {text}")
        if added:
            own = [each for each in self.call.arguments if _place(each).end < place.end]
            is_empty = place.source[place.start : place.end - 1].rstrip().endswith("(")
            end = place.end - 1 if is_empty else _place(own[-1]).end
            edits.append((Place(place.source, end, end), ", " * (not is_empty) + ", ".join(added)))
        return spliced(place, edits)


def _place(node: Node) -> Place:
    assert node.place is not None, "A control comes from parsed text."
    return node.place


def spliced(whole: Place, edits: Iterable[tuple[Place, str]]) -> str:
    """The text of `whole`, with each place inside it replaced."""
    pieces = []
    at = whole.start
    for place, text in sorted(edits, key=lambda edit: edit[0].start):
        pieces += [whole.source[at : place.start], text]
        at = place.end
    return "".join([*pieces, whole.source[at : whole.end]])


def _parameter_names(node: Call) -> list[str]:
    """What the function calls each argument, as far as that is known before it runs."""
    given = [each.name or "" for each in node.arguments]
    if _short(node) == "poly" and given[1:2] == [""]:  # its dots are variables, or else this
        return [given[0], "degree", *given[2:]]
    function = LIBRARY.default(node.function)
    if function is None:
        return given
    formals = signature_of(function).formals
    try:
        slots = [formals.spelling(each) for each in formals.match(node.function, node.arguments)]
    except NbregError:
        return given
    return [name or slot * (slot not in _VAGUE) for name, slot in zip(given, slots, strict=True)]


def _data_among(arguments: Iterable[Argument], otherwise: Node | None) -> Node | None:
    return next((each.value for each in arguments if each.name == "data"), otherwise)


def _label(node: Call) -> str:
    labels = (each.value for each in node.arguments if each.name == "label")
    return next((each.value for each in labels if isinstance(each, String)), "")


@dataclass(frozen=True)
class _Search:
    """What is known on the way down to a control."""

    at: int
    hidden: Collection[str]  # the script's own functions
    formula: Node | None = None
    data: Node | None = None
    parent: Node | None = None

    def declares(self, node: Node) -> bool:
        return _short(node) in OWN.functions and _short(node) not in self.hidden

    def sites(self, node: Node, name: str = "", is_variable: bool = False) -> Iterator[Site]:
        if isinstance(node, Call) and self.declares(node):
            site = self._site(node, name or _label(node) or _short(node), is_variable)
            is_named = bool(name or _label(node))
            yield replace(site, is_named=is_named, around=self._around(node), parent=self.parent)
        elif isinstance(node, Call) and _short(node) == _MANIPULATE not in self.hidden:
            yield from self._manipulated(node)
        elif isinstance(node, Call):
            inner = replace(self, data=_data_among(node.arguments, self.data), parent=node)
            for argument, parameter in zip(node.arguments, _parameter_names(node), strict=True):
                is_labelled = isinstance(argument.value, Call) and _label(argument.value)
                hint = argument.name or ("" if is_labelled else parameter)
                is_data = argument is node.arguments[0] and _short(node) != "aes"
                sees_columns = _short(node) in _SEEING_COLUMNS and not is_data
                within = replace(inner, formula=node) if sees_columns else inner
                yield from within.sites(argument.value, hint)
        elif isinstance(node, Assign) and isinstance(node.target, Name):
            yield from self.sites(node.value, node.target.name, is_variable=True)
        elif isinstance(node, Argument):
            yield from self.sites(node.value, node.name or "")
        else:
            inner = replace(self, formula=node if _is_formula(node) else self.formula, parent=node)
            for child in node.children:
                yield from inner.sites(child)

    def _around(self, node: Call) -> str:
        """The expression that it stands in, as `poly(exper, …)`."""
        parent = self.parent
        if isinstance(parent, Assign):
            return parent.target.text
        if parent is None or parent.place is None:
            return ""
        controls = (each for each in parent.walk() if self.declares(each))
        blanks = [(_place(each), "…" if each is node else "_") for each in controls]
        return " ".join(spliced(parent.place, blanks).split())

    def _site(self, node: Call, name: str, is_variable: bool, in_manipulate: bool = False) -> Site:
        for inner in (part for each in node.arguments for part in each.walk()):
            if self.declares(inner):
                raise NbregError(
                    "A control can't stand inside another. Give this one a line of its own, as in"
                    " `k <- slider(2, 1, 6)`.",
                    inner.place,
                )
        # Several columns add up to terms in a formula alone.
        is_frame = _short(node) == "variables" and isinstance(self.formula, Call)
        formula = None if is_frame else self.formula
        return Site(node, self.at, name, is_variable, in_manipulate, formula, self.data)

    def _manipulated(self, node: Call) -> Iterator[Site]:
        if len(node.arguments) < 2:
            raise NbregError(_HOW_TO_MANIPULATE, node.place)
        expression, *controls = node.arguments
        yield from self.sites(expression.value)
        for each in controls:
            declares = isinstance(each.value, Call) and _short(each.value) in MANIPULATE.functions
            if not (each.name and declares):
                raise NbregError(_HOW_TO_MANIPULATE, each.place)
            assert isinstance(each.value, Call)
            yield self._site(each.value, each.name, is_variable=False, in_manipulate=True)


_HOW_TO_MANIPULATE = (
    "`manipulate` takes an expression and then named controls, as in"
    " `manipulate(hist(x, breaks = k), k = slider(2, 50))`."
)


def _assignments(statements: Iterable[Statement]) -> Iterator[tuple[str, Node]]:
    for statement in statements:
        for node in _whole(statement).walk():
            if isinstance(node, Assign) and isinstance(node.target, Name):
                yield node.target.name, node.value


def _whole(statement: Statement) -> Node:
    value = statement.value
    return value if statement.target is None else Assign(statement.target, value)


def own_functions(statements: Sequence[Statement]) -> set[str]:
    return {name for name, value in _assignments(statements) if isinstance(value, Lambda)}


def find_sites(
    statements: Sequence[Statement], hidden: Collection[str] = (), data: Node | None = None
) -> list[Site]:
    """Each with a name of its own. A function that is `hidden` makes none."""
    found: list[Site] = []
    for at, statement in enumerate(statements):
        search = _Search(at, hidden, data=_data_among(statement.options, data))
        for part in (_whole(statement), *statement.options):
            found += search.sites(part)
    if found[MOST_CONTROLS:]:
        message = f"The limit is {MOST_CONTROLS} controls. Fix some values."
        raise NbregError(message, found[MOST_CONTROLS].call.place)
    variables = {name for name, _ in _assignments(statements)}
    names: set[str] = set()
    wanted = Counter(site.name for site in found)
    labels = distinct([site.natural_label() for site in found], [site.around for site in found])
    for at, site in enumerate(found):
        taken = names if site.is_variable else names | variables
        numbered = (f"{site.name}{number}" for number in range(2, len(taken) + 3))
        name = next(each for each in (site.name, *numbered) if each not in taken)
        names.add(name)
        is_named = site.is_named and wanted[site.name] == 1
        found[at] = replace(site, name=name, label=labels[at], is_named=is_named)
    return found


def _mapped(part: Any, change: Callable[[Node], Node]) -> Any:
    """A field of a node, with `change` applied to the nodes in it."""
    if isinstance(part, tuple):
        return tuple(_mapped(each, change) for each in part)
    return change(part) if isinstance(part, Node) else part


def _bracketed(node: Node) -> Node:
    return Group(node) if isinstance(node, Chain | Prefix) else node


def _with_terms(chain: Chain) -> Node:
    """Picked columns join a sum one by one. Where none is picked, their operator goes too."""
    steps: list[tuple[str, Node]] = []
    is_sum = chain.operators[0] in "+-"
    for operator, operand in [("+" if is_sum else "", chain.operands[0]), *chain.steps()]:
        if not isinstance(operand, Terms):
            steps.append((operator, operand))
        elif is_sum:
            steps += [(operator, column) for column in operand.columns]
        elif chain.operators[0] in "~|" and (operand.columns or operator != "|"):
            steps.append((operator, _summed(operand)))
        elif operand.columns:
            steps.append((operator, _bracketed(_summed(operand))))
    if not steps or steps[0][0] == "-":
        steps.insert(0, ("+", Number(1.0)))
    operators, operands = zip(*steps, strict=True)
    return replace(chain, operators=operators[1:], operands=operands) if steps[1:] else operands[0]


def _summed(terms: Terms) -> Node:
    return joined("+", list(terms.columns)) if terms.columns else Number(1.0)


def _filled(node: Node, values: Mapping[int, Node]) -> Node:
    """`values` go by the identity of the calls that they replace."""
    if id(node) in values:
        return replace(values[id(node)], place=values[id(node)].place or node.place)
    if not any(id(part) in values for part in node.walk()):
        return node

    def change(child: Node) -> Node:
        new = _filled(child, values)
        if isinstance(new, Terms) and not isinstance(node, Chain):
            return _summed(new)
        is_operand = isinstance(node, Chain | Prefix) and not _is_formula(node)
        is_negative = isinstance(new, Prefix) and getattr(node, "operators", ("",))[0] != "^"
        return _bracketed(new) if id(child) in values and is_operand and not is_negative else new

    parts = {each.name: _mapped(getattr(node, each.name), change) for each in fields(node)}
    new = replace(node, **parts)
    if isinstance(new, Chain) and any(isinstance(each, Terms) for each in new.operands):
        return _with_terms(new)
    if isinstance(new, Call) and _short(new) == _MANIPULATE:
        expression, *controls = new.arguments
        parameters = tuple((str(each.name), None) for each in controls)
        return Apply(Lambda(parameters, expression.value), tuple(controls), place=new.place)
    return new


def settled(statement: Statement, values: Mapping[Site, Node]) -> Statement:
    """The statement as if it had been typed with these in place of its controls."""
    by_call = {id(site.call): node for site, node in values.items()}
    target, value, options = _mapped(
        (statement.target, statement.value, statement.options), lambda each: _filled(each, by_call)
    )
    if statement.place is None or any(isinstance(node, Terms) for node in values.values()):
        # Picked columns change the operators around them.
        whole = _whole(Statement(target, value))
        text = ", ".join(each.text for each in (whole, *options))
    else:
        edits = [(_place(site.call), node.text) for site, node in values.items()]
        text = spliced(statement.place, edits)
    return Statement(target, value, options, Place(text, 0, len(text)))
