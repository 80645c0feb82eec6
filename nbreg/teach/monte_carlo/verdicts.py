"""An estimator's results in words. Nothing is claimed that the simulation's own noise explains."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nbreg.errors import count
from nbreg.report import numbers
from nbreg.report.table import Cell, Row, Table
from nbreg.teach.monte_carlo.results import LEVEL, Estimates, Outcome, Summary

RESULT_LABELS = {
    "mean": "Mean",
    "bias": "Bias",
    "sd": "SD",
    "mean_se": "Mean SE",
    "rejects": "Rejects 0",
    "coverage": "Coverage",
}
SHARES = ("coverage", "rejects")
_CHANCE = 3.0  # Monte Carlo standard errors; a sound estimator passes 997 times in 1,000
_TOLERATED = 0.01  # of coverage, however many samples there are
_VAGUEST = 0.05  # a margin that can't tell 90% from 95% is no ground for praise
_WILD = 2.0  # the SD, over what the quartiles would imply for a normal distribution
_SLIGHT = 0.2  # a bias of this many SDs costs half a point of coverage
_INTERVALS = {"holds": "covers well", "fails": "undercovers", "conservative": "overcovers"}

Standing = Literal["holds", "fails", "conservative", "unknown"]


@dataclass(frozen=True)
class Verdict:
    standing: Standing  # of the intervals' claim to cover 95%
    text: str


def standing_of(outcome: Outcome, name: str) -> Standing:
    estimates = outcome.estimates[name]
    if not estimates.can_be_judged:
        return "unknown"
    coverage = outcome.summaries[name].coverage
    margin = max(_TOLERATED, _CHANCE * math.sqrt(LEVEL * (1 - LEVEL) / len(estimates.known)))
    if abs(coverage - LEVEL) > margin:
        return "fails" if coverage < LEVEL else "conservative"
    return "holds" if margin <= _VAGUEST else "unknown"


def _centre_in_words(estimates: Estimates, summary: Summary, truth: float) -> str:
    """What is wrong with where the estimates lie, or nothing."""
    if len(estimates.known) >= 100 and summary.sd > _WILD * estimates.robust_sd:
        # 2SLS with one instrument has no mean at all, so the average of any run is noise.
        return f"Wild values; median {numbers.brief(float(np.median(estimates.known)))}"
    if abs(summary.bias) <= _CHANCE * summary.sd / math.sqrt(len(estimates.known)):
        return ""
    size = "Slightly biased" if abs(summary.bias) < _SLIGHT * summary.sd else "Biased"
    return f"{size} {'upward' if summary.mean > truth else 'downward'}"


def _why_unjudged(estimates: Estimates) -> str:
    if not len(estimates.known):
        return "No estimates"
    if estimates.mostly_fails:
        return "No verdict: most samples fail"
    return f"No verdict from {count(len(estimates.known), 'sample')}"


def verdict(outcome: Outcome, name: str) -> Verdict:
    estimates = outcome.estimates[name]
    summary = outcome.summaries[name]
    standing = standing_of(outcome, name)
    fault = _centre_in_words(estimates, summary, outcome.truth) if estimates.can_be_judged else ""
    if standing == "unknown":
        text = f"{fault}; too few samples for coverage" if fault else _why_unjudged(estimates)
        return Verdict(standing, text)
    intervals = _INTERVALS[standing]
    is_centred = not fault.startswith(("Biased", "Wild"))
    if standing == "fails" and is_centred and summary.mean_se < 0.97 * summary.sd:
        intervals = "SEs too small"
    return Verdict(standing, f"{fault or 'On target'}; {intervals}")


def figures(outcome: Outcome, name: str) -> dict[str, str]:
    """An estimator's results as text. The least spread sets the decimals for all of them."""
    spreads = [each.robust_sd for each in outcome.estimates.values() if each.robust_sd > 0]
    decimals = numbers.decimals_for(min(spreads, default=1), 2)
    decimals = max(decimals, 3) if decimals > 0 else 0

    def written(result: str, value: float) -> str:
        if result in SHARES and not math.isnan(value):
            return f"{value:.1%}"
        return numbers.fixed(value, decimals)

    results = outcome.summaries[name]._asdict()
    return {result: written(result, value) for result, value in results.items()}


def failures_in_words(outcome: Outcome, name: str) -> str:
    failures = outcome.estimates[name].failures
    if not failures:
        return ""
    cause = outcome.causes.get(name, "").partition(". ")[0].removesuffix(".")
    counted = f"No estimate in {failures:,} of {count(outcome.reps, 'sample')}."
    return f"{counted} {cause}." if cause else counted


def results_table(outcome: Outcome, labels: Mapping[str, str], notes: Sequence[str]) -> Table:
    rows = []
    remarks = []
    for name, label in labels.items():
        written = figures(outcome, name)
        cells = [Cell(written[result]) for result in RESULT_LABELS]
        rows.append(Row(label, [*cells, Cell(verdict(outcome, name).text)]))
        if failures := failures_in_words(outcome, name):
            remarks.append(f"{label}: {failures[0].lower()}{failures[1:]}")
    about = f"{outcome.term} in {count(outcome.reps, 'sample')}; true value {outcome.truth:g}"
    header = ["", *RESULT_LABELS.values(), "Verdict"]
    return Table(header, rows, subtitle=about, notes=[*remarks, *notes])
