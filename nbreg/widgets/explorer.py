"""`explore`: a model that is built by pointing."""

from __future__ import annotations

from typing import Any

from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.model.fit import Fit
from nbreg.model.spec import OPTIONS, Spec, expression
from nbreg.widgets.adapter import Live
from nbreg.widgets.exploring.controller import Explorer
from nbreg.widgets.exploring.variables import Variables
from nbreg.widgets.naming import named


def explore(data_or_fit: Any, formula: str | None = None, **options: Any) -> Live:
    """The live explorer, for a frame or a fit.

    `options` are those of `lm` and `glm`, and the widget's other traits:

    - `tab` is "results", "specifications" (with `term` and `optional`) or "data".
    - The main plot has `focus`, `colour`, `log_axis`, `loess`, `sizes`, `added_variable`, and
      `band`: "confidence", "prediction" or "none". Only an unweighted linear fit without fixed or
      random effects has a prediction band.
    - The second plot has `panel`, a kind of `nbreg.plot`, with `residual_x` and `weighted`.
    - `pins` lists models as they follow `%lm`, without `data`.

    Read `fit`, `code`, `error`, `specifications`, and `pinned`, which is a table and a sequence of
    fits. The methods are `pin()`, `unpin(i)`, `undo()` and `redo()`.

    >>> view = nbreg.explore(nbreg.dataset("wage1"), "wage ~ educ")
    >>> view.weights = "1/exper"
    >>> view.code
    '%lm wage ~ educ, data = your_data, weights = 1/exper'
    """
    typed = {}  # texts stay as they were typed
    if isinstance(data_or_fit, Fit):
        fit = data_or_fit if formula is None else data_or_fit.update(formula)
        spec = fit.model.spec
        frame = fit.model.sample.frame
    elif formula is None:
        frame = Frame.of(data_or_fit)
        spec = Spec(Variables(frame).first_formula())
    else:
        frame = Frame.of(data_or_fit)
        spec = Spec(Formula.of(expression(formula, "formula")))
        typed = {"formula": formula} if isinstance(formula, str) else {}
    given = {name: options.pop(name) for name in OPTIONS if name in options}
    spec, frame = spec.with_options(named(frame, data_or_fit), given)
    typed |= {
        name: given[name] for name in ("weights", "subset") if isinstance(given.get(name), str)
    }
    if "color" in options:
        options["colour"] = options.pop("color")
    return Live(Explorer(spec, frame, typed | options))
