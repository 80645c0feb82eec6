"""The first half of a model's R code: its data, and its expressions as R must have them."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from nbreg.design.evaluation import function_name
from nbreg.design.periods import periods_of
from nbreg.design.timeline import Declaration
from nbreg.design.variables import evaluate
from nbreg.errors import listing
from nbreg.language.parser import parse
from nbreg.language.syntax import Argument, Call, Chain, Group, Name, Node, Prefix, String, call
from nbreg.model.fitting import Model
from nbreg.present.provenance import bundled_name, outside_values, used_columns
from nbreg.runtime.values import Factor

_RENAMED = {
    "C": "factor",
    "np.where": "ifelse",
    "np.minimum": "pmin",
    "np.maximum": "pmax",
    "np.ceil": "ceiling",
    "np.absolute": "abs",
}
_IN_R_PACKAGE = {"401k": "k401k", "401ksubs": "k401ksubs"}
# Bundled sets that are not in R's package wooldridge.
_LOADERS = {
    "gapminder": 'data(gapminder, package = "gapminder"); gapminder <- as.data.frame(gapminder)',
    "mtcars": "data(mtcars)",
    "iris": "data(iris)",
    "poisson_noise": (
        "set.seed(12345); x <- rpois(100, 2)\n"
        "poisson_noise <- data.frame(x, y = 3 + 4 * x + rnorm(100, sd = 2 * x))"
    ),
    "fan_noise": (
        "set.seed(12345); x <- rep(1:100, 2)\n"
        "fan_noise <- data.frame(x, y = 3 + x + rnorm(200, sd = x))"
    ),
}
_SHIFTS = """\
# R's own lag and diff don't shift a column within units.
lag <- function(x, k = 1, n = k, by = {by}, time = {time}) {{
  step <- min(base::diff(sort(unique(time))))
  cell <- function(time) ifelse(is.na(by) | is.na(time), NA, paste(by, time))
  x[match(cell(time - n * step), cell(time), incomparables = NA)]
}}
diff <- function(x, lag = 1, ...) x - lag(x, lag, ...)"""


def texts(words: list[str]) -> Node:
    return call("c", *map(String, words))


class RScript:
    """Lines of R under way. `caveats` say why they won't run alone or give the same numbers."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.frame = model.sample.frame
        self.caveats: list[str] = []
        self.lines: list[str] = []
        self.data = Name("d")
        self._outside = outside_values(model)
        self._added: dict[Node, Name] = {}
        self._taken = set(self.frame.keys)
        self._load_data()

    def _load_data(self) -> None:
        name = self.frame.name
        if name and isinstance(whole := parse(name), Name):
            self.data = whole
        if bundled := bundled_name(self.model):
            self.data = Name(_IN_R_PACKAGE.get(bundled, bundled))
            bundled = self.data.name
            self.lines.append(_LOADERS.get(bundled, f'data({bundled}, package = "wooldridge")'))
        else:
            file = String(f"{self.data.name}.csv").text
            saved = f"`{name}`" if name else "the data"
            self.caveats.append(f"First save {saved} as {file}.")
            options = 'check.names = FALSE, na.strings = c("", "NA"), strip.white = TRUE'
            self.lines.append(f"{self.data.text} <- read.csv({file}, {options})")
        if vectors := [f"`{node.text}`" for node, text in self._outside.items() if text is None]:
            self.caveats.append(f"Make {listing(vectors, 99)} in R, as in the notebook.")
        if bundled == "gapminder":  # whose package has the same factors
            return
        for column in used_columns(self.model):
            self._restore_type(Name(column))

    def _restore_type(self, column: Name) -> None:
        """A file keeps neither dates nor the order of a factor's levels."""
        value = self.frame.column(column.name)
        place = f"{self.data.text}${column.text}"
        if value.kind == "date":
            self.lines.append(f'{place} <- as.numeric(as.POSIXct({place}, tz = "UTC")) / 86400')
        elif isinstance(value, Factor) and value.kind != "text":
            is_number = value.numeric and column not in self.model.design.parts
            if not is_number:
                self.lines.append(
                    f"{place} <- factor({place}, levels = {texts(value.levels).text})"
                )

    def add_once(self, line: str) -> None:
        if line not in self.lines:
            self.lines.append(line)

    def fresh_name(self, wish: str) -> Name:
        """A plain name that no column has."""
        name = re.sub(r"[^A-Za-z0-9]+", "_", wish).strip("_")[:30]
        if not name[:1].isalpha():
            name = f"v{name}"
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return Name(name)

    def column_of(self, node: Node, wish: str) -> Name:
        """Compute an R expression on all rows, as a new column."""
        if node not in self._added:
            name = self._added[node] = self.fresh_name(wish)
            data = self.data.text
            self.lines.append(f"{data}${name.text} <- with({data}, {node.text})")
        return self._added[node]

    def row_number(self) -> Name:
        key = call("row_number")
        if key not in self._added:
            name = self._added[key] = self.fresh_name("row_number")
            data = self.data.text
            self.lines.append(f"{data}${name.text} <- seq_len(nrow({data}))")
        return self._added[key]

    def in_r(self, node: Node) -> Node:
        """The same expression in R's own words."""
        if node in self._outside:
            return self._outside[node] or node
        match node:
            case Name(name):  # which may be a column's but for case or spaces
                return Name(self.frame.aliases.get(name, name))
            case Call():
                return self._call_in_r(node)
            case Chain(operators, operands):
                return Chain(operators, tuple(map(self.in_r, operands)))
            case Group(inner):
                return Group(self.in_r(inner))
            case Prefix(operator, operand):
                return Prefix(operator, self.in_r(operand))
        return node

    def _call_in_r(self, node: Call) -> Node:
        name = function_name(node)
        if name == "row_number":
            return self.row_number()
        if name in ("ns", "bs"):
            self.add_once("library(splines)")
        if name in ("lag", "diff"):
            self._define_shifts(node)
        arguments = tuple(Argument(each.name, self.in_r(each.value)) for each in node.arguments)
        function = _RENAMED.get(name, name.removeprefix("np."))
        return replace(node, function=function, arguments=arguments)

    def unit_and_time(self) -> tuple[Name | None, Name | None]:
        """The columns that the data declare as such."""
        declared = Declaration.of(self.frame) or Declaration()
        if isinstance(declared.unit, int) or isinstance(declared.time, int):
            self.add_caveat("Name the levels of the frame's index, so that R has units and times.")
        unit, time = (
            key if isinstance(key, str) else None for key in (declared.unit, declared.time)
        )
        return Name(unit) if unit else None, Name(time) if time else None

    def add_caveat(self, sentence: str) -> None:
        if sentence not in self.caveats:
            self.caveats.append(sentence)

    def _define_shifts(self, shift: Call) -> None:
        unit, time = self.unit_and_time()
        by = f"{self.data.text}${unit.text}" if unit else "0 * seq_along(x)"
        periods = f"{self.data.text}${time.text}" if time else "ave(seq_along(x), by, FUN = rank)"
        self.add_once(_SHIFTS.format(by=by, time=periods))
        given = next((each.value for each in shift.arguments if each.name == "time"), time)
        if given is not None and not self._has_even_steps(given):
            self.add_caveat(f"Number the periods of `{given.text}` 1, 2, 3: its gaps are uneven.")

    def _has_even_steps(self, time: Node) -> bool:
        """The R function takes the smallest gap as one period."""
        value = evaluate(time, self.frame, None)
        if isinstance(value, Factor):
            return False
        known = ~value.missing()
        elapsed = value.floats[known] - value.floats[known].min()
        periods = periods_of(value)[0][known]
        step = np.diff(np.unique(elapsed)).min(initial=np.inf)
        return bool(np.array_equal(elapsed / step, periods - periods.min()))
