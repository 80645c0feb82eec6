"""xtable: a frame, a matrix or a fit's coefficients as a table."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np

from nbreg.model.fit import Fit
from nbreg.present.summary import Summary
from nbreg.r.base.files import put
from nbreg.r.tables.comparison import in_format, pass_over
from nbreg.r.tables.kable import entries_table
from nbreg.report.table import Row
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_frame, as_matrix
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import class_of
from nbreg.runtime.parameters import Cosmetic, Looks


@function("xtable", ignore=("align", "display", "auto"))
def xtable(
    context: Context,
    x: object,
    caption: Cosmetic[str] = "",
    label: Cosmetic[str] = "",
    *,
    digits: Cosmetic[np.ndarray | None] = None,
    **options: Looks,
) -> RFrame:
    """Of several `digits`, the first is for the rows' names."""
    pass_over(context, options)
    if isinstance(x, Fit):
        x = context.call("summary", x)
    is_of_fit = isinstance(x, Summary) or bool({"anova", "summary.aov"} & set(class_of(x)))
    if isinstance(x, Summary):
        x = context.call("coef", x)
    elif "summary.aov" in class_of(x):
        x = context.call("[[", x, 1)
    if digits is not None and not (digits >= 0).all():
        context.note("This is drawn without negative `digits`. Small numbers keep theirs.")
        chosen = None
    elif digits is None:
        chosen = np.array([4 if is_of_fit else 2])
    else:
        chosen = digits[1:] if len(digits) > 1 else digits
    entries = context.session.library.as_r(x)
    frame = entries if isinstance(entries, RFrame) else as_frame(as_matrix(entries))
    table = replace(entries_table(frame, chosen, row_names=True), title=caption, anchor=label)
    return frame.with_attributes(**{"class": ("xtable", "data.frame"), "display": table})


@method("print.xtable", "xtable", invisible=True)
def print_table(
    context: Context,
    x: RFrame,
    type_: Cosmetic[Literal["latex", "html"] | None] = None,
    file: str = "",
    append: bool = False,
    *,
    include_rownames: Cosmetic[bool] = True,
    **options: Looks,
) -> None:
    """Unless LaTeX is asked for, it shows as the table itself."""
    table = x.attributes.get("display") or entries_table(x, 2, row_names=True)
    if not include_rownames and len(table.header) > 2:
        rows = [Row(row.cells[0].text, row.cells[1:]) for row in table.rows]
        table = replace(table, header=table.header[1:], rows=rows)
    for name in options:
        context.note(f"This is drawn without `{name}`, which nbreg's `print` lacks.")
    if file:
        put(context, file, table.to_html() if type_ == "html" else table.to_latex(), append)
    else:
        context.show(in_format(table, type_ or "html"))
