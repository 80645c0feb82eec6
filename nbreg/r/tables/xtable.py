"""xtable: a frame, a matrix or a fit's coefficients as a table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from nbreg.model.fit import Fit
from nbreg.present.summary import Summary
from nbreg.r.base.files import put
from nbreg.r.tables.comparison import in_format, pass_over
from nbreg.r.tables.kable import entries_table
from nbreg.report.table import Table
from nbreg.runtime.context import Context
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import class_of
from nbreg.runtime.parameters import Cosmetic, Looks


@dataclass(frozen=True, repr=False)
class Exported(Table):
    """`print` can turn it into LaTeX, or write it to a file."""


@function("xtable", ignore=("align", "display", "auto"))
def xtable(
    context: Context,
    x: object,
    caption: Cosmetic[str] = "",
    label: Cosmetic[str] = "",
    *,
    digits: Cosmetic[np.ndarray | None] = None,
    **options: Looks,
) -> Exported:
    """Of several `digits`, the first is for the rows' names."""
    pass_over(context, options)
    if isinstance(x, Fit):
        x = context.call("summary", x)
    is_of_fit = isinstance(x, Summary) or bool({"anova", "summary.aov"} & set(class_of(x)))
    if isinstance(x, Summary):
        x = context.call("coef", x)
    elif "summary.aov" in class_of(x):
        x = context.call("[[", x, 1)
    decimals = 4 if is_of_fit else 2
    chosen = decimals if digits is None else digits[1:] if len(digits) > 1 else digits
    table = entries_table(context.session.library.as_r(x), chosen, row_names=True)
    return Exported(table.header, table.rows, title=caption, anchor=label)


@method("print.xtable", Exported, invisible=True)
def print_table(
    context: Context,
    x: Exported,
    type_: Cosmetic[Literal["latex", "html"] | None] = None,
    file: str = "",
    append: bool = False,
    **options: Looks,
) -> None:
    """Unless LaTeX is asked for, it shows as the table itself."""
    table = Table(**vars(x))
    for name in options:
        context.note(f"This is drawn without `{name}`, which nbreg's `print` lacks.")
    if file:
        put(context, file, table.to_html() if type_ == "html" else table.to_latex(), append)
    else:
        context.show(in_format(table, type_ or "html"))
