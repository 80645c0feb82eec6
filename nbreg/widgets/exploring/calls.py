"""The explorer's whole state as the line of code that rebuilds it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from nbreg.language.syntax import Constant, Node, Number, String, call
from nbreg.model.fitting import Model
from nbreg.model.spec import DEFAULT_TOL, UNNAMED_DATA, Spec
from nbreg.present.code import lm_line
from nbreg.present.provenance import bundled_name
from nbreg.widgets.exploring.draft import model_inputs
from nbreg.widgets.naming import notebook_names


def data_in_python(model: Model) -> str:
    name = model.sample.frame.name
    if name and name in notebook_names():
        return name
    bundled = bundled_name(model)
    return f"nbreg.dataset({bundled!r})" if bundled else UNNAMED_DATA


def python_call(model: Model, data: str, opening: Spec, options: Mapping[str, Any]) -> str:
    """`data` may be put back to the fit that was opened, so what it set is overruled by name."""
    inputs = model_inputs(model.spec)
    defaults = model_inputs(Spec(model.spec.formula))
    opened = model_inputs(opening)
    formula = inputs.pop("formula")
    named = {
        name: text
        for name, text in inputs.items()
        if text != defaults[name] or text != opened[name]
    }
    tol = {} if model.spec.tol == DEFAULT_TOL else {"tol": model.spec.tol}
    arguments = (f"{name}={value!r}" for name, value in {**named, **tol, **options}.items())
    return f"nbreg.explore({', '.join([data, repr(formula), *arguments])})"


def _in_r(value: Any) -> Node:
    if isinstance(value, bool):
        return Constant("TRUE" if value else "FALSE")
    if isinstance(value, list):
        return call("c", *map(_in_r, value))
    return String(value) if isinstance(value, str) else Number(value)


def magic_line(model: Model, options: Mapping[str, Any]) -> str | None:
    if model.sample.frame.name is None:
        return None
    arguments = (f"{name} = {_in_r(value).text}" for name, value in options.items())
    return ", ".join([f"%explore {lm_line(model).removeprefix('%lm ')}", *arguments])
