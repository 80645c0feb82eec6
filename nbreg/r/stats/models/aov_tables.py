"""stats: `model.tables`, the means or the effects of each term of an `aov`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError
from nbreg.model.fit import Fit
from nbreg.r.base.printing import Style, printed
from nbreg.r.base.tabulation import as_table
from nbreg.r.stats.models.aov import cell_means, factor_terms
from nbreg.runtime.context import Context
from nbreg.runtime.convert import named, named_list
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Vector

_GRAND = "Grand mean"


@function("model.tables", ignore=["digits"])
def model_tables(x: Fit, type_: Literal["effects", "means"] = "effects") -> RList:
    terms = factor_terms(x, "model.tables")
    if len(terms) < len(x.model.design.terms):
        raise NbregError("`model.tables` takes a model of factors alone. Use `emmeans`.")
    grand = float(x.model.y.mean())
    tables: dict[str, Any] = {_GRAND: grand} if type_ == "means" else {}
    sizes: dict[str, Vector] = {}
    for label, term in terms.items():
        _, counts, values = cell_means(x, term, alone=type_ == "effects")
        levels = [list(part.levels or ()) for part in term.parts]
        titles = [part.variable.text for part in term.parts]
        shape = list(map(len, levels))
        values = values + grand * (type_ == "means")
        tables[label] = as_table(values.reshape(shape, order="F"), levels, titles)
        sizes[label] = as_table(counts.reshape(shape, order="F"), levels, titles)
    is_balanced = not any(np.ptp(each.values) for each in sizes.values())
    each_size = [each.values.flat[0] for each in sizes.values()]
    n = named(each_size, sizes) if is_balanced else named_list(sizes)
    return named_list({"tables": named_list(tables), "n": n}, {"class": ("tables_aov", "list.of")})


@method("print", "tables_aov")
def print_tables(context: Context, x: RList, digits: int = 4) -> str:
    tables, sizes = x.get("tables"), x.get("n")
    lines = [f"Tables of {'means' if _GRAND in tables.names else 'effects'}"]
    for label, table in zip(tables.names, tables.items, strict=True):
        rounded = replace(table, values=context.call("zapsmall", table).values)
        if label == _GRAND:
            lines += ["", f"{_GRAND}: {rounded.values.item():.7g}"]
            continue
        lines += ["", *map(str, printed(rounded, Style(digits=digits)))]
        if isinstance(sizes, RList):
            lines += ["Rows in each:", *map(str, printed(sizes.get(label), Style()))]
    return "\n".join(lines)
