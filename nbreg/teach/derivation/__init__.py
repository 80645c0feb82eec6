"""`steps`: a fit derived by matrix algebra, with the user's own numbers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from nbreg.errors import NbregError, did_you_mean
from nbreg.estimate.irls import Generalised
from nbreg.language import limits
from nbreg.model.fit import Fit, model_of
from nbreg.teach.derivation import display, estimates, goodness, iterations, uncertainty
from nbreg.teach.derivation.notation import Notation, Part

_MOST_COLUMNS = 500
_NEEDS_FIT = "The code needs the fitted model under the name fit."
_LOSES_DIGITS = "The columns are so nearly collinear that its numbers will differ from the fit's."


class Derivation(Mapping[str, Any]):
    """The values by name, as `steps["XtX"]` or `steps.XtX`; the code as `code` and `r_code`."""

    def __init__(self, title: str, caveat: str, parts: list[Part]) -> None:
        self._heading = [title, caveat]
        self._caveat = caveat
        self._parts = parts
        self._steps = {step.name: step for part in parts for step in part.steps}

    def __getitem__(self, name: str) -> Any:
        value = self._steps[name].value
        return value if isinstance(value, float) else value.copy()

    def __iter__(self) -> Iterator[str]:
        return iter(self._steps)

    def __len__(self) -> int:
        return len(self._steps)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._steps:
            raise AttributeError(f"There is no step `{name}`.{did_you_mean(name, self._steps)}")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*self._steps, "code", "r_code"]

    @property
    def code(self) -> str:
        opening = [f"# {self._caveat}", "import numpy as np", "from scipy import stats"]
        return "\n".join([*opening, *(step.numpy for step in self._steps.values())])

    @property
    def r_code(self) -> str:
        return "\n".join([f"# {self._caveat}", *(step.r for step in self._steps.values())])

    def __repr__(self) -> str:
        return display.text(self._heading, self._parts)

    def _repr_html_(self) -> str:
        return display.html(self._heading, self._parts)

    def _repr_markdown_(self) -> str:
        return display.markdown(self._heading, self._parts)

    def _repr_latex_(self) -> str:
        return display.latex(self._heading, self._parts)


def _parts(notation: Notation) -> list[Part]:
    inference = [
        Part("Standard errors", list(uncertainty.covariance(notation))),
        Part("Tests and intervals", list(uncertainty.tests(notation))),
    ]
    if isinstance(notation.result, Generalised):
        return [
            Part("The data", list(iterations.data(notation))),
            Part("The iterations", list(iterations.iterations(notation, notation.result))),
            Part("The last regression", list(iterations.last_regression(notation))),
            *inference,
        ]
    return [
        Part("The data", list(estimates.data(notation))),
        Part("The coefficients", list(estimates.normal_equations(notation))),
        Part("Residuals and their variance", list(estimates.residuals(notation))),
        *inference,
        Part("R² and F", [*goodness.sums_of_squares(notation), *goodness.f_test(notation)]),
    ]


def steps(fit: Fit) -> Derivation:
    """The numbers of the summary by matrix algebra: formula, value, meaning, numpy and R.

    It takes OLS, WLS and generalised linear models, without absorbed effects.

    >>> derived = nbreg.steps(nbreg.lm("wage ~ educ", nbreg.dataset("wage1")))
    >>> derived["XtX"].to_numpy().tolist()
    [[526.0, 6608.0], [6608.0, 87040.0]]
    """
    model = model_of(fit)
    if not model.supports("deviance") or model.result.effect_sizes:
        model.require("least_squares", "This derivation")
    if len(model.design.shown) < model.design.width:
        raise NbregError("The derivation is of every coefficient. Give `sunab` `no_agg = TRUE`.")
    if not model.result.rank or not model.result.df_resid:
        raise NbregError(
            "The derivation needs a coefficient, and more rows than coefficients. Change the model."
        )
    limits.require_within(
        model.design.width, _MOST_COLUMNS, "columns to derive by hand", "Use a smaller model."
    )
    notation = Notation(fit)
    caveat = f"{_NEEDS_FIT} {_LOSES_DIGITS}" if notation.loses_digits else _NEEDS_FIT
    title = f"{model.result.name} by matrix algebra: {fit.formula}"
    parts = [
        Part(part.title, [notation.with_row_names(step, display.MOST_ROWS) for step in part.steps])
        for part in _parts(notation)
    ]
    return Derivation(title, caveat, parts)
