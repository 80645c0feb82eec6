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
_WILD = 2.0  # the SD, over what the quartiles would imply for a normal distribution
_SLIGHT = 0.2  # a bias of this many SDs costs half a point of coverage

Standing = Literal["holds", "fails", "conservative", "unknown"]


@dataclass(frozen=True)
class Verdict:
    standing: Standing  # of the intervals' claim to cover 95%
    text: str


def standing_of(coverage: float, samples: int) -> Standing:
    if math.isnan(coverage):
        return "unknown"
    margin = max(_TOLERATED, _CHANCE * math.sqrt(LEVEL * (1 - LEVEL) / samples))
    if abs(coverage - LEVEL) <= margin:
        return "holds"
    return "fails" if coverage < LEVEL else "conservative"


def _centre_in_words(estimates: Estimates, summary: Summary, truth: float) -> str:
    """What is wrong with where the estimates lie, or nothing."""
    if len(estimates.known) >= 100 and summary.sd > _WILD * estimates.robust_sd:
        # 2SLS with one instrument has no mean at all, so the average of any run is noise.
        return f"Wild values; median {numbers.brief(float(np.median(estimates.known)))}"
    if abs(summary.bias) <= _CHANCE * summary.sd / math.sqrt(len(estimates.known)):
        return ""
    size = "Slightly biased" if abs(summary.bias) < _SLIGHT * summary.sd else "Biased"
    return f"{size} {'upward' if summary.mean > truth else 'downward'}"


def verdict(outcome: Outcome, name: str) -> Verdict:
    estimates = outcome.estimates[name]
    summary = outcome.summaries[name]
    standing = standing_of(summary.coverage, len(estimates.known))
    if standing == "unknown":
        return Verdict(standing, "No estimates")
    fault = _centre_in_words(estimates, summary, outcome.truth)
    if standing == "fails" and not fault.startswith(("Biased", "Wild")):
        intervals = "SEs too small" if summary.mean_se < 0.97 * summary.sd else "undercovers"
    else:
        intervals = {
            "holds": "covers well",
            "fails": "undercovers",
            "conservative": "overcovers",
        }[standing]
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
    return f"No estimate in {failures:,} of {count(outcome.reps, 'sample')}"


def results_table(outcome: Outcome, labels: Mapping[str, str], notes: Sequence[str]) -> Table:
    rows = []
    remarks = []
    for name, label in labels.items():
        written = figures(outcome, name)
        cells = [Cell(written[result]) for result in RESULT_LABELS]
        rows.append(Row(label, [*cells, Cell(verdict(outcome, name).text)]))
        if failures := failures_in_words(outcome, name):
            remarks.append(f"{label}: {failures.lower()}.")
    about = f"{outcome.term} in {count(outcome.reps, 'sample')}; true value {outcome.truth:g}"
    header = ["", *RESULT_LABELS.values(), "Verdict"]
    return Table(header, rows, subtitle=about, notes=[*remarks, *notes])
