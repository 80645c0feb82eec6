"""`steps`: a fit derived by matrix algebra, with the user's own numbers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

import pandas as pd

from nbreg.errors import NbregError, did_you_mean
from nbreg.language import limits
from nbreg.model.fit import Fit, model_of
from nbreg.report import as_html, numbers
from nbreg.report.table import Cell, Row, Table
from nbreg.teach.algebra import Step, derive

_MOST_LINES = 6
_MOST_COLUMNS = 500


def _picked(size: int) -> list[int | None]:
    """The first few and the last, with None for the gap."""
    return list(range(size)) if size <= _MOST_LINES else [*range(_MOST_LINES - 2), None, size - 1]


def _elided(value: pd.Series[float] | pd.DataFrame) -> Table:
    frame = value.to_frame("") if isinstance(value, pd.Series) else value
    columns, values = _picked(frame.shape[1]), frame.to_numpy()

    def cell(line: int | None, column: int | None) -> Cell:
        return Cell(
            "⋮"
            if line is None
            else "⋯"
            if column is None
            else numbers.brief(values[line, column], 5)
        )

    rows = [
        Row("⋮" if at is None else str(frame.index[at]), [cell(at, c) for c in columns])
        for at in _picked(len(frame))
    ]
    size = f"{frame.shape[0]:,} × {frame.shape[1]:,}"
    return Table([size, *("⋯" if at is None else str(frame.columns[at]) for at in columns)], rows)


def _html(number: int, step: Step) -> str:
    value = (
        as_html.paragraph(numbers.brief(step.value, 7), "font-weight:600;font-size:1.15em")
        if isinstance(step.value, float)
        else _elided(step.value).to_html()
    )
    code = "".join(
        f'<div style="display:flex;gap:8px;align-items:baseline">'
        f'<span style="flex:0 0 3.2em;opacity:0.85">{name}</span>'
        f"{as_html.preformatted(line)}</div>"
        for name, line in (("numpy", step.numpy), ("R", step.r))
    )
    return (
        '<div style="display:flex;flex-wrap:wrap;gap:4px 28px;padding:10px 0;border-top:1px solid #8886">'
        f'<div style="flex:1 1 26em;min-width:0">{as_html.paragraph(f"{number}. {step.title}", "font-weight:600")}'
        rf'<div style="margin:8px 0;font-size:1.1em">\(\displaystyle {escape(step.maths)}\)</div>'
        f'{as_html.paragraph(step.meaning)}{code}</div><div style="flex:1 1 22em;min-width:0">{value}</div></div>'
    )


class Derivation(Mapping[str, Any]):
    """The values by name, as `steps["XtX"]` or `steps.XtX`. `steps.code` is all the numpy lines."""

    def __init__(self, title: str, steps: list[Step]) -> None:
        self._title = title
        self._steps = {step.name: step for step in steps}

    def __getitem__(self, name: str) -> Any:
        value = self._steps[name].value
        return value if isinstance(value, float) else value.copy()

    def __iter__(self) -> Iterator[str]:
        return iter(self._steps)

    def __len__(self) -> int:
        return len(self._steps)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._steps:
            raise AttributeError(
                f"There is no step `{name}`."
                + ("" if name.startswith("_") else did_you_mean(name, self._steps))
            )
        return self[name]

    def __dir__(self) -> list[str]:
        return [*self._steps, "code", "r_code"]

    @property
    def code(self) -> str:
        """It expects the fit under the name `fit`."""
        return "\n".join(
            [
                "import numpy as np",
                "from scipy import stats",
                *(step.numpy for step in self._steps.values()),
            ]
        )

    @property
    def r_code(self) -> str:
        return "\n".join(step.r for step in self._steps.values())

    def __repr__(self) -> str:
        blocks = (
            f"{number}. {step.title}\n{step.meaning}\nnumpy: {step.numpy}\nR:     {step.r}\n"
            + (
                numbers.brief(step.value, 7)
                if isinstance(step.value, float)
                else repr(_elided(step.value))
            )
            for number, step in enumerate(self._steps.values(), start=1)
        )
        return "\n\n".join([self._title, *blocks])

    def _repr_html_(self) -> str:
        head = as_html.paragraph(self._title, "font-weight:600;font-size:1.1em")
        head += as_html.paragraph(
            "The code calls the model “fit”, and needs numpy as np and scipy's stats."
        )
        return f"<div>{head}{''.join(_html(*pair) for pair in enumerate(self._steps.values(), start=1))}</div>"


def steps(fit: Fit) -> Derivation:
    """Every number of the summary by matrix algebra: the formula, the value, its meaning, numpy and R.

    >>> derived = nbreg.steps(nbreg.lm("wage ~ educ", nbreg.dataset("wage1")))
    >>> derived["XtX"].to_numpy().tolist()
    [[526.0, 6608.0], [6608.0, 87040.0]]
    """
    model = model_of(fit)
    model.require_ordinary("This derivation")
    if not model.regression.rank or not model.regression.df_resid:
        raise NbregError(
            "The derivation needs a coefficient, and more rows than coefficients. Change the model."
        )
    limits.require_within(
        model.design.width, _MOST_COLUMNS, "columns to derive by hand", "Use a smaller model."
    )
    return Derivation(f"{model.estimator} by matrix algebra: {fit.formula}", list(derive(fit)))
