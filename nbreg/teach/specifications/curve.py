"""The models in the order of their estimates, as numbers, as a sentence and as a plot."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nbreg.errors import NbregError, count, listing
from nbreg.estimate.descriptive import pretty
from nbreg.estimate.distributions import Reference
from nbreg.language.syntax import Node
from nbreg.model.fitting import Model
from nbreg.present.labels import coefficient_labels, variable_label
from nbreg.report.numbers import brief
from nbreg.report.scene import BLUE, GREY, INK, VERMILION, Axis, Mark, Scene, horizontal
from nbreg.teach.specifications import fitting
from nbreg.teach.specifications.fitting import Coefficient, Limits, Report
from nbreg.teach.specifications.options import Choices, Option, is_marginal, term_text

_MOST_BARS = 128
_CURVE_LINES = 12  # the height of the estimates' panel, in lines of the panel beneath
_NEGLIGIBLE = 1e-9


def _tidy(found: np.ndarray, level: float) -> np.ndarray:
    estimates, errors, df = found
    table = np.full((6, len(df)), np.nan)
    for each in np.unique(df[~np.isnan(df)]).tolist():
        alike = df == each
        table[:, alike] = Reference(each).tidy(estimates[alike], errors[alike], level)
    return table


@dataclass(frozen=True, eq=False)
class Curve:
    """`subsets` and the columns of `tidy` go from the lowest estimate up, then those with none."""

    model: Model  # the one that was given
    full: Model
    choices: Choices
    studied: Coefficient
    level: float
    subsets: np.ndarray
    tidy: np.ndarray

    @classmethod
    def of(
        cls,
        model: Model,
        studied: Coefficient,
        options: Sequence[Option],
        level: float,
        most: Limits,
        report: Report,
    ) -> Curve:
        model.reference.critical(level)  # refuses a level outside 0 to 1
        choices = Choices.of(model, options)
        if choices.bit_of(studied.variables):
            raise NbregError(
                f"`{term_text(studied.variables)}` is the term under study, so every model needs"
                " it. Take it out of `optional`."
            )
        subsets = choices.subsets(most.models)
        full = fitting.full_model(model, choices)
        tidy = _tidy(fitting.estimates(full, choices, subsets, studied, most, report), level)
        order = np.argsort(tidy[0], kind="stable")
        curve = cls(model, full, choices, studied, level, subsets[order], tidy[:, order])
        if not curve.size:
            raise NbregError(
                f"`{curve.name}` is aliased in every model, so it has no estimate. Choose another."
            )
        return curve

    @cached_property
    def size(self) -> int:
        """How many models have an estimate."""
        return int(np.count_nonzero(~np.isnan(self.tidy[0])))

    @property
    def name(self) -> str:
        return self.model.design.names[self.studied.column_in(self.model)]

    @property
    def label(self) -> str:
        return coefficient_labels(self.model.design)[self.studied.column_in(self.model)]

    @cached_property
    def included(self) -> np.ndarray:
        """Options by models."""
        bits = 1 << np.arange(len(self.choices.options))
        return np.asarray(self.subsets & bits[:, None] > 0)

    @property
    def is_significant(self) -> np.ndarray:
        return np.asarray(self.tidy[3, : self.size] < 1 - self.level)

    @cached_property
    def changes(self) -> list[np.ndarray]:
        """For each option, how the estimate moves when it joins each model that can take it."""
        order = np.argsort(self.subsets[: self.size])
        subsets = self.subsets[order]
        estimates = self.tidy[0, order]
        changes = []
        for at in range(len(self.choices.options)):
            without = subsets & ~(1 << at)
            partners = np.searchsorted(subsets, without)
            is_paired = (without != subsets) & (subsets[partners] == without)
            changes.append((estimates - estimates[partners])[is_paired])
        return changes

    @cached_property
    def sway(self) -> np.ndarray:
        """The mean size of each option's changes."""
        return np.array([np.abs(each).mean() if len(each) else 0.0 for each in self.changes])

    @property
    def ranking(self) -> list[int]:
        return [int(at) for at in np.argsort(-self.sway, kind="stable")]

    @cached_property
    def costly(self) -> dict[Node, np.ndarray]:
        """The optional variables that lack rows which the smallest model could use."""
        needed = {variable for term in self.choices.staying for variable in term}
        optional = set(self.choices.terms.variables) - needed - set(self.full.terms.offsets)
        gaps = self.full.sample.gaps
        anyway = np.concatenate([[], *(gaps[each] for each in gaps if each not in optional)])
        lost = {each: np.setdiff1d(gaps[each], anyway) for each in gaps if each in optional}
        return {variable: rows for variable, rows in lost.items() if len(rows)}

    # In words.

    def _significance(self) -> str:
        found = self.tidy[0, : self.size][self.is_significant]
        start = f"It is significant at {100 * (1 - self.level):.4g}% in"
        if not len(found):
            return f"{start} none of them."
        share = f"{len(found):,} of them ({np.clip(len(found) / self.size, 0.01, 0.99):.0%})"
        share = "all of them" if len(found) == self.size else share
        positive = np.count_nonzero(found > 0)
        if 0 < positive < len(found):
            return f"{start} {share}: {positive:,} positive and {len(found) - positive:,} negative."
        return f"{start} {share}."

    def _mover(self) -> str:
        at = self.ranking[0]
        changes = self.changes[at]
        if self.sway[at] <= _NEGLIGIBLE * np.nanmax(np.abs(self.tidy[:2])):
            return "No optional term moves it."
        way = "lowers it" if changes.max() <= 0 else "shifts it up or down"
        way = "raises it" if changes.min() >= 0 else way
        return (
            f"{self.choices.options[at].label} moves it most: adding that {way} by"
            f" {brief(self.sway[at], 2)}{' on average' if len(changes) > 1 else ''}."
        )

    @property
    def sentence(self) -> str:
        low, high = self.tidy[0, [0, self.size - 1]]
        if self.size == 1:
            return f"The estimate of {self.label} is {brief(low)} in the one model that has it."
        return (
            f"Across {self.size:,} models, the estimate of {self.label} runs from {brief(low)} to"
            f" {brief(high)}. {self._significance()} {self._mover()}"
        )

    def _rows(self) -> str:
        same = f"Every model has the same {count(self.full.result.nobs, 'row')}."
        if not self.costly:
            return same
        lost = count(len(np.unique(np.concatenate(list(self.costly.values())))), "row")
        singletons = self.full.sample.singletons
        alone = f", and leave {singletons:,} alone in their groups" if singletons else ""
        return f"{same} Gaps in {listing(map(variable_label, self.costly))} cost {lost}{alone}."

    def notes(self) -> Iterator[str]:
        yield self._rows()
        staying = [
            term for term in self.choices.staying if set(term) != set(self.studied.variables)
        ]
        if staying:
            yield f"All have {listing(Option((term,)).label for term in staying)}."
        for option in self.choices.options:
            if any(is_marginal(self.studied.variables, term) for term in option.terms):
                yield f"With {option.label}, the coefficient of {self.label} means something else."
        if lacking := len(self.subsets) - self.size:
            yield (
                f"In {count(lacking, 'other model')} it has no estimate, since it is aliased or the"
                " fit fails."
            )

    # As a plot.

    def _estimate_marks(self) -> Iterator[Mark]:
        estimates, *_, lower, upper = self.tidy[:, : self.size]
        is_few = self.size <= _MOST_BARS
        kinds = [
            (self.is_significant, BLUE, "significant"),
            (~self.is_significant, GREY, "not significant"),
        ]
        stroke, radius = (2, 3.5) if is_few else (1, 2)
        opacity = float(np.clip(250 / self.size, 0.01, 0.5))  # many strokes share a pixel
        for chosen, colour, _label in kinds:
            at = np.flatnonzero(chosen & np.isfinite(lower))
            ends = (at + 1.0, lower[at], at + 1.0, upper[at])
            yield Mark("segments", "intervals", *ends, colour, width=stroke, opacity=opacity)
        for chosen, colour, label in kinds:
            if len(at := np.flatnonzero(chosen)):
                points = Mark("points", "estimates", at + 1.0, estimates[at], rows=at)
                yield replace(points, colour=colour, label=label, width=radius)

    def _own_mark(self) -> Iterator[Mark]:
        """A ring for the model that was given."""
        subset = np.bitwise_or.reduce([0, *map(self.choices.bit_of, self.model.terms.terms)])
        terms = self.choices.formula_of(int(subset)).terms.terms  # more, if it has half a bracket
        at = np.flatnonzero(self.subsets[: self.size] == subset)
        if len(at) and len(terms) == len(self.model.terms.terms):
            y = self.tidy[0, at]
            yield Mark("rings", "own", at + 1.0, y, colour=VERMILION, label="this model", width=6)

    def _bars(self, floors: np.ndarray, tallest: float) -> Mark:
        """A bar may stand for several models, and is as high as the share that have the term."""
        edges = np.linspace(0, self.size, min(self.size, _MOST_BARS) + 1).round().astype(int)
        included = self.included[self.ranking, : self.size].astype(int)
        shares = np.add.reduceat(included, edges[:-1], axis=1) / np.diff(edges)
        lines, bars = np.nonzero(shares)
        gap = 0.15 if self.size <= _MOST_BARS else 0
        left = edges[bars] + 0.5 + gap
        right = edges[bars + 1] + 0.5 - gap
        top = floors[lines] + tallest * shares[lines, bars]
        return Mark("rects", "terms", left, floors[lines], right, top, INK, width=0, opacity=0.6)

    @cached_property
    def scene(self) -> Scene:
        """The estimates, and beneath them a line for each option, the most influential first."""
        estimates, *_, lower, upper = self.tidy[:, : self.size]
        curve = Axis.around("", estimates, lower, upper)
        numbers = [
            each for each in pretty(curve.low, curve.high) if curve.low <= each <= curve.high
        ]
        options = [self.choices.options[at] for at in self.ranking]
        line = (curve.high - curve.low) / _CURVE_LINES
        centres = curve.low - line * (1 + np.arange(len(options)))
        ticks = [(float(each), brief(each, 8)) for each in numbers]
        ticks += [(float(at), option.label) for at, option in zip(centres, options, strict=True)]
        up = Axis("", curve.low - line * (len(options) + 0.6), curve.high, ticks)
        margin = 0.5 + self.size / 100
        ranks = [each for each in pretty(1, self.size) if 1 <= each <= self.size and not each % 1]
        across = Axis(
            "Models, from the lowest estimate to the highest",
            1 - margin,
            self.size + margin,
            [(float(rank), f"{rank:,.0f}") for rank in ranks],
        )
        marks = [horizontal("zero", across, 0)] if curve.low <= 0 <= curve.high else []
        marks += [*self._estimate_marks(), *self._own_mark()]
        marks.append(self._bars(centres - 0.4 * line, 0.8 * line))
        bars = "A bar marks each term that a model has."
        if self.size > _MOST_BARS:
            bars = "A bar is as high as the share of the models above it that have the term."
        errors = self.full.spec.vcov.label
        caption = f"{100 * self.level:g}% intervals. Standard errors: {errors}. {bars}"
        return Scene(f"Estimate of {self.label}", across, up, marks, caption)
