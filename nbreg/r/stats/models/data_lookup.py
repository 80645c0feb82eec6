"""Which data a model means. Where two readings are possible, neither is taken."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from nbreg.design.frame import Frame
from nbreg.errors import NbregError, did_you_mean, listing
from nbreg.language.syntax import Name, Node, String, split
from nbreg.model.spec import Spec
from nbreg.r.stats.models.scope import Scope, frame_of_variables, with_outside
from nbreg.runtime.convert import as_frame, from_python
from nbreg.runtime.environment import UNWRITTEN, Columns, Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.parameters import data_of
from nbreg.runtime.sources import column_names
from nbreg.runtime.values import Value
from nbreg.runtime.vectors import as_words, from_words, same_entries


def _quoted(names: Iterable[str]) -> str:
    return listing(f"`{name}`" for name in names)


def table_of(data: Promise) -> Any:
    """The value of `data =`, which may also be a name in quotes."""
    if isinstance(data.node, String):
        data = Promise(None, Name(data.node.value, place=data.place), data.env)
    return data_of(data)


def data_name(data: Promise) -> str | None:
    if isinstance(data.node, String):
        return Name(data.node.value).text
    return None if data.node is UNWRITTEN else data.text


def given_frame(data: Promise) -> Frame | None:
    table = table_of(data)
    try:
        return None if table is None else Frame.of(as_frame(table), data_name(data))
    except NbregError as error:
        raise NbregError(error.message, data.place) from None


def _columns(table: Any) -> set[str]:
    names = table.names if isinstance(table, RFrame) else map(str, column_names(table) or ())
    return {*names, *getattr(getattr(table, "index", None), "names", ())}


def _differs(variable: Value, column: Value) -> bool:
    if type(variable) is not type(column):  # numbers may be a factor's levels
        variable, column = from_words(as_words(variable)), from_words(as_words(column))
    return not same_entries(variable, column, 0)


def _clashes(scope: Scope, names: Iterable[Name], frame: Frame) -> list[Name]:
    """The names that are a column, and also a vector with other values."""
    held = ((name, scope.variable(name.name)) for name in names if name.name in frame)
    return [
        name
        for name, value in held
        if value is not None and len(value) > 1 and _differs(value, frame.column(name.name))
    ]


def _none_has(scope: Scope, needed: list[Name], frames: Mapping[str, Any]) -> NbregError:
    if frames:
        words = {name.name for name in needed}
        closest = max(frames, key=lambda key: len(_columns(frames[key]) & words))
        absent = [name for name in needed if name.name not in _columns(frames[closest])]
        name = next((name for name in absent if not scope.has(name.name)), absent[0])
        error = Frame.of(from_python(frames[closest])).not_found(name)
        return NbregError(f"In `{closest}`: {error.message}", name.place)
    name = next(name for name in needed if not scope.has(name.name))
    advice = did_you_mean(name.name, scope.env.visible_names())
    advice = advice or " Give `data =` a frame, or one of the bundled sets that `datasets()` lists."
    return NbregError(
        f"No frame or variable in the notebook has `{name.name}`.{advice}", name.place
    )


def _is_vector(scope: Scope, name: Name) -> bool:
    value = scope.variable(name.name)
    return value is not None and len(value) != 1


def _refuse_clashes(scope: Scope, vectors: list[Name], frame: Frame, remedy: str) -> None:
    clashes = _clashes(scope, vectors, frame)
    if clashes:
        raise NbregError(
            f"The notebook has its own {_quoted(name.name for name in clashes)}, and so has the"
            f" frame `{frame.name}`. Write `data = {frame.name}` for the columns, or {remedy}.",
            clashes[0].place,
        )


def _frames_with(scope: Scope, names: list[Name]) -> list[Frame]:
    wanted = {name.name for name in names}
    return [
        Frame.of(from_python(table), Name(key).text)
        for key, table in scope.env.session.frames().items()
        if wanted and wanted <= _columns(table)
    ]


def _frame_with_columns(scope: Scope, needed: list[Name], vectors: list[Name]) -> Frame | None:
    """For a model that names something which no variable holds."""
    having = _frames_with(scope, needed)
    if not having:
        if all(scope.has(name.name) for name in needed):
            return None
        raise _none_has(scope, needed, scope.env.session.frames())
    if len(having) > 1:
        raise NbregError(
            f"Several frames have these columns: {_quoted(str(frame.name) for frame in having)}."
            f" Say which, as in `data = {having[0].name}`."
        )
    _refuse_clashes(scope, vectors, having[0], "rename the variable")
    return having[0]


def _implied_frame(scope: Scope, spec: Spec, names: list[Name]) -> Frame | None:
    """None if the script's own variables make up the model."""
    formula = spec.formula
    vectors = [name for name in names if _is_vector(scope, name)]
    if len(vectors) == len(names) and "." not in formula.regressors.names:
        return None
    # A single number, such as a loop's leftover `x`, can't be a whole term.
    terms = [formula.response, *split(formula.regressors, "+")]
    needed = [n for n in names if n not in vectors and (n in terms or not scope.has(n.name))]
    if needed:
        return _frame_with_columns(scope, needed, vectors)
    in_formula = [name for name in vectors if name.name in formula.node.names]
    if "." not in formula.regressors.names or all(scope.is_local(n.name) for n in in_formula):
        return None
    having = _frames_with(scope, in_formula)
    for frame in having:
        _refuse_clashes(scope, vectors, frame, "`data = NULL` for the variables")
    return having[0] if len(having) == 1 else None


def frames_in_scope(env: Environment) -> list[RFrame]:
    """Those of `with` and `attach`."""
    frames = [frame for _, frame in env.session.attached] if env.session.attached else []
    inner: Environment | None = env
    while inner is not None:
        if isinstance(inner, Columns):
            frames.append(inner.frame)
        inner = inner.parent
    return frames


def _columns_in_scope(scope: Scope, names: list[Name]) -> bool:
    """Whether `with` or `attach` has made a column of the model visible."""
    return any(name.name in frame for frame in frames_in_scope(scope.env) for name in names)


def found_frame(scope: Scope, spec: Spec) -> Frame:
    """For a model with no `data`."""
    nodes = spec.expressions()
    names = list({name.name: name for name in scope.free_names(nodes)}.values())
    if _columns_in_scope(scope, names):
        return frame_of_variables(replace(scope, sees_columns=True), nodes)
    frame = _implied_frame(scope, spec, names)
    return frame_of_variables(scope, nodes) if frame is None else with_outside(scope, frame, nodes)


def beside_shared(scope: Scope, frame: Frame, nodes: list[Node]) -> Frame | None:
    """The data of the cell's first line, or None for a model of the script's own vectors."""
    names = list(dict.fromkeys(scope.free_names(nodes)))
    clashes = _clashes(scope, (name for name in names if scope.is_local(name.name)), frame)
    if clashes:
        name = clashes[0]
        raise NbregError(
            f"A script has assigned `{name.text}`, and the data have a column of that name. To"
            f" change the column, write `{frame.name}${name.text} <- ...` and `rm({name.text})`. Or"
            " give the model `data = NULL` for variables alone.",
            name.place,
        )
    has_dot = any("." in node.names for node in nodes)
    is_own = all(name.name not in frame and scope.has(name.name) for name in names)
    return None if is_own and not has_dot else frame
