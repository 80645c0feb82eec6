"""The first half of a model's R code: its data, and its expressions as R must have them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nbreg.data import home_of
from nbreg.design.contrasts import USUAL_CONTRASTS
from nbreg.design.evaluation import ROW_LAG, function_name, operand_value
from nbreg.design.periods import periods_of
from nbreg.design.timeline import Declaration
from nbreg.design.variables import evaluate
from nbreg.errors import listing
from nbreg.language.parser import parse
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
    call,
)
from nbreg.model.fitting import Model
from nbreg.present.provenance import bundled_name, outside_values, used_columns
from nbreg.runtime.coercion import SECONDS_PER_DAY, instants
from nbreg.runtime.comparison import typed_dates
from nbreg.runtime.spelling import looks_like_number
from nbreg.runtime.values import Factor, Vector

_RENAMED = {
    "C": "factor",
    "np.where": "ifelse",
    "np.minimum": "pmin",
    "np.maximum": "pmax",
    "np.ceil": "ceiling",
    "np.absolute": "abs",
}
_IN_R_PACKAGE = {"401k": "k401k", "401ksubs": "k401ksubs"}
# Bundled sets that are neither R's own nor in its package wooldridge.
_LOADERS = {
    "gapminder": 'data(gapminder, package = "gapminder"); gapminder <- as.data.frame(gapminder)',
    "poisson_noise": (
        "set.seed(12345); x <- rpois(100, 2)\n"
        "poisson_noise <- data.frame(x, y = 3 + 4 * x + rnorm(100, sd = 2 * x))"
    ),
    "fan_noise": (
        "set.seed(12345); x <- rep(1:100, 2)\n"
        "fan_noise <- data.frame(x, y = 3 + x + rnorm(200, sd = x))"
    ),
}
_AS_DAYS = 'as_days <- function(x, ...) as.numeric(as.POSIXct(x, tz = "UTC", ...)) / 86400'
_COMPARISONS = {"==", "!=", "<", "<=", ">", ">=", "%in%"}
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
        if model.spec.contrasts != USUAL_CONTRASTS:
            self.lines.append(f"options(contrasts = {texts(list(model.spec.contrasts)).text})")
        if own := [f"`{name}`" for name in model.design.with_own_contrasts]:
            self.caveats.append(f"Set the contrasts of {listing(own, 99)}, as in the notebook.")

    def _load_data(self) -> None:
        name = self.frame.name
        if name and isinstance(whole := parse(name), Name):
            self.data = whole
        if bundled := bundled_name(self.model):
            self.data = Name(_IN_R_PACKAGE.get(bundled, bundled))
            bundled = self.data.name
            package = "" if home_of(bundled) == "datasets" else ', package = "wooldridge"'
            self.lines.append(_LOADERS.get(bundled, f"data({bundled}{package})"))
        else:
            file = String(f"{self.data.name}.csv").text
            saved = f"`{name}`" if name else "the data"
            self.caveats.append(f"First save {saved} as {file}.")
            options = 'check.names = FALSE, na.strings = c("", "NA"), strip.white = TRUE'
            if classes := tuple(self._column_classes()):
                options += f", colClasses = {Call('c', classes).text}"
            self.lines.append(f"{self.data.text} <- read.csv({file}, {options})")
        if vectors := [f"`{node.text}`" for node, text in self._outside.items() if text is None]:
            self.caveats.append(f"Make {listing(vectors, 99)} in R, as in the notebook.")
        if bundled == "gapminder":  # whose package has the same factors
            return
        for column in used_columns(self.model):
            self._restore_type(Name(column))

    def _column_classes(self) -> Iterator[Argument]:
        """`read.csv` takes pandas' True for text, and the words "01" and "F" for 1 and FALSE."""
        for name in used_columns(self.model):
            value = self.frame.column(name)
            levels = set(value.levels) if isinstance(value, Factor) and not value.numeric else set()
            if value.kind == "logical" or (levels and levels <= {"TRUE", "FALSE"}):
                yield Argument(name, String("logical"))
            elif levels and (levels <= {"T", "F"} or all(map(looks_like_number, levels))):
                yield Argument(name, String("character"))

    def _restore_type(self, column: Name) -> None:
        """A file keeps neither dates nor the order of a factor's levels."""
        value = self.frame.column(column.name)
        place = f"{self.data.text}${column.text}"
        if isinstance(value, Vector) and value.kind == "date":
            self.add_once(_AS_DAYS)
            # R reads an offset as +0100, and pandas writes +01:00.
            zoned = rf'sub(":(..)$", "\\1", {place}), format = "%Y-%m-%d %H:%M:%OS%z"'
            self.lines.append(f"{place} <- as_days({place if value.zone is None else zoned})")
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
            case Chain((operator,), (left, right)) if operator in _COMPARISONS:
                return Chain(
                    (operator,), (self._compared(left, right), self._compared(right, left))
                )
            case Chain(operators, operands):
                return Chain(operators, tuple(map(self.in_r, operands)))
            case Group(inner):
                return Group(self.in_r(inner))
            case Prefix(operator, operand):
                return Prefix(operator, self.in_r(operand))
        return node

    def _is_date(self, node: Node) -> bool:
        return operand_value(node, self.frame, None).kind == "date"

    def _compared(self, side: Node, other: Node) -> Node:
        """The script holds dates as days, so text that is compared with them must be days too."""
        translated = self.in_r(side)
        if translated.names or not any(isinstance(part, String) for part in translated.walk()):
            return translated
        typed, dates = (operand_value(each, self.frame, None) for each in (side, other))
        if not (isinstance(typed, Factor) and isinstance(dates, Vector) and dates.kind == "date"):
            return translated
        given = typed_dates(typed)
        times = instants(given.floats)
        if given.zone is None and dates.zone is not None:  # it is read on that zone's clock
            local = times.tz_localize(dates.zone, np.ones(len(times), bool), "shift_forward")
            times = local.tz_convert(None)
        self.add_once(_AS_DAYS)
        words = times.dropna().astype(str).tolist()
        return call("as_days", String(words[0]) if len(words) == 1 else texts(words))

    def _call_in_r(self, node: Call) -> Node:
        name = function_name(node)
        if name == "row_number":
            return self.row_number()
        if name in ("ns", "bs"):
            self.add_once("library(splines)")
        if node.function == ROW_LAG:
            name = ROW_LAG
        if name in ("lag", "diff"):
            self._define_shifts(node)
        arguments = tuple(Argument(each.name, self.in_r(each.value)) for each in node.arguments)
        if name == "as.Date":
            return call("as.numeric", replace(node, arguments=arguments))
        if name == "format" and arguments and self._is_date(node.arguments[0].value):
            seconds = Chain(("*",), (Number(SECONDS_PER_DAY), Group(arguments[0].value)))
            times = call(".POSIXct", call("round", seconds), String("UTC"))
            arguments = (Argument(None, times), *arguments[1:])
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
