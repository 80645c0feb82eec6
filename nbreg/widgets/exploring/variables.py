"""What a frame offers the explorer: its variables, their gaps, and a first model."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.design.sample import Sample
from nbreg.design.timeline import Declaration
from nbreg.errors import NbregError, count
from nbreg.language.syntax import Name, Number
from nbreg.runtime.values import Factor, Value, Vector

_COLUMNS_TRIED = 100
_ROWS_TRIED = 5000
_COSTLY_SHARE = 0.05
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_ID_WORDS = {"id", "pid", "uid", "ident", "identifier", "identifiant", "key", "code", "zip"}
_ID_ENDING = re.compile(r"(code|[dehnstwy]id)$")  # `fcode` and `distid`, but not `paid` or `lipid`
_COUNTERS = {"index", "row", "obs", "nr", "no", "order", "unnamed", "rownames", "case", "seqn"}
_OUTCOMES = {"target", "outcome", "response", "price", "wage", "salary", "sales"}


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def _varies(numbers: np.ndarray) -> bool:
    return len(numbers) > 0 and bool(np.fmin.reduce(numbers) < np.fmax.reduce(numbers))


def is_identifier(name: str, value: Value) -> bool:
    """Whether whole numbers only label rows or units, to judge by their name or their pattern."""
    if not isinstance(value, Vector) or value.kind != "number" or value.values.ndim > 1:
        return False
    numbers = value.take(slice(_ROWS_TRIED)).floats
    numbers = numbers[np.isfinite(numbers)]
    if name in ("x", "y") or not len(numbers) or (numbers % 1).any():
        return False
    words = _words(name)
    if _ID_WORDS.intersection(words) or (len(words) == 1 and words[0] in _COUNTERS):
        return True
    if _ID_ENDING.search(name.lower()):
        return True
    if "year" in words or len(np.unique(numbers)) < len(numbers) or len(numbers) < 12:
        return False
    is_counter = np.ptp(numbers) < 1.5 * len(value)  # all different, with few numbers skipped
    is_serial = numbers.min() >= 1e7 and len(numbers) >= 20 and numbers.max() < 10 * numbers.min()
    return bool(is_counter or is_serial)


def read(frame: Frame, name: str) -> Value | None:
    """None for a column that no model could use, such as one of lists."""
    try:
        return frame.find(Name(name))
    except NbregError:
        return None


class Variables:
    """The names that the pickers offer, each with its label."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        indexed = [name for name in frame.index.names if isinstance(name, str)]
        outside = [
            text
            for text, value in frame.outside.items()
            if text.isidentifier() and len(value) == len(frame)
        ]
        self.labels = {
            name: str(frame.source.labels.get(name, ""))
            for name in [*frame.keys, *indexed, *outside]
        }

    def columns(self, name: str) -> int:
        """The most that a variable can add to a design."""
        value = read(self.frame, name)
        return len(value.keys) if isinstance(value, Factor) else 1

    @cached_property
    def _gaps(self) -> dict[str, np.ndarray]:
        """The missing rows of each variable that has any."""
        values = {name: read(self.frame, name) for name in self.labels}
        gaps = {name: value.missing() for name, value in values.items() if value is not None}
        return {name: missing for name, missing in gaps.items() if missing.any()}

    def costs(self, sample: Sample) -> dict[str, str]:
        """A warning for each variable that is missing in many of the rows in use."""
        lost = {name: np.count_nonzero(gaps[sample.rows]) for name, gaps in self._gaps.items()}
        return {
            name: f"−{count(int(rows), 'row')}"
            for name, rows in lost.items()
            if rows >= _COSTLY_SHARE * len(sample)
        }

    def _measurements(self) -> Iterator[tuple[str, np.ndarray]]:
        """The first rows of the numeric columns that vary and are no IDs."""
        declaration = Declaration.of(self.frame)
        unit = declaration.unit if declaration else None
        for name in islice(self.frame.keys, _COLUMNS_TRIED):
            value = read(self.frame, name)
            if not isinstance(value, Vector) or value.kind == "date":
                continue
            if name == unit or is_identifier(name, value) or np.isinf(value.values).any():
                continue
            if _varies(value.floats):
                yield name, value.floats[:_ROWS_TRIED]

    def first_formula(self) -> Formula:
        """The likeliest response, on the first other measurement that costs few rows."""
        found = dict(self._measurements())
        if not found:
            raise NbregError(
                "These data have no measurement to explain. Check how the file was read (`sep`,"
                " `decimal`, `header`), or give a formula."
            )

        def is_complete(name: str) -> bool:
            return bool(np.isnan(found[name]).mean() < _COSTLY_SHARE)

        def likelihood(name: str) -> tuple[bool, ...]:
            is_named_so = not _OUTCOMES.isdisjoint(_words(name))
            has_fractions = bool((found[name] % 1 > 0).any())
            has_many_values = len(np.unique(found[name])) > 10
            return name == "y", is_complete(name), is_named_so, has_fractions, has_many_values

        response = max(found, key=likelihood)
        known = ~np.isnan(found[response])
        others = [
            name
            for name, values in found.items()
            if name not in (response, f"l{response}", f"log{response}") and _varies(values[known])
        ]
        return Formula(Name(response), Name(max(others, key=is_complete)) if others else Number(1))
