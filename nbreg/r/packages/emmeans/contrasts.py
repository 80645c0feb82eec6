"""The weights by which a family of means is compared."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import numpy as np

from nbreg.errors import NbregError, count, one_of
from nbreg.language import limits
from nbreg.r.packages.emmeans.estimates import Adjust, Estimates
from nbreg.runtime.coercion import numbers
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import RList
from nbreg.runtime.spelling import looks_like_number
from nbreg.runtime.values import Factor, Value, Vector, one_word
from nbreg.runtime.vectors import as_words

Weights = dict[str, np.ndarray]

_MOST_MEANS = 100
_DEGREES = ("linear", "quadratic", "cubic", "quartic", "degree 5", "degree 6")
# Each method's adjustment. None stands for one that needs the multivariate t distribution.
METHODS: dict[str, Adjust | None] = {
    **dict.fromkeys(["pairwise", "revpairwise"], "tukey"),
    **dict.fromkeys(["trt.vs.ctrl", "trt.vs.ctrl1", "trt.vs.ctrlk", "consec"]),
    "eff": "fdr",
    "poly": "none",
}


def _words(name: str, column: Value) -> list[str]:
    """Levels that are all numbers follow their variable's name, as in `cyl4`."""
    words = as_words(column).tolist()
    return [name + word for word in words] if all(map(looks_like_number, words)) else words


def _labels(keys: RFrame) -> list[str]:
    joined = map(" ".join, zip(*(_words(*each) for each in keys.items()), strict=True))
    return [f"({label})" if re.search(r"[-+*/]", label) else label for label in joined]


def _polynomials(size: int) -> Weights:
    """Orthogonal on even steps, each in the smallest whole numbers."""
    found = [np.full(size, Fraction(1))]
    for _ in _DEGREES[: size - 1]:
        raised = found[-1] * np.arange(size, dtype=object)
        for lower in found:
            raised = raised - lower * (raised @ lower / (lower @ lower))
        whole = raised * math.lcm(*(each.denominator for each in raised))
        found.append(whole / math.gcd(*map(int, whole)))
    return {name: each.astype(float) for name, each in zip(_DEGREES, found[1:], strict=False)}


def _pairs(method: str, size: int) -> list[tuple[int, int]]:
    match method:
        case "pairwise":
            return list(combinations(range(size), 2))
        case "revpairwise":
            return [(later, earlier) for later in range(size) for earlier in range(later)]
        case "consec":
            return [(at, at - 1) for at in range(1, size)]
    control = size - 1 if method == "trt.vs.ctrlk" else 0
    return [(at, control) for at in range(size) if at != control]


def _of_method(method: str, labels: list[str]) -> Weights:
    each = np.eye(len(labels))
    if method == "poly":
        return _polynomials(len(labels))
    if method == "eff":
        return {f"{label} effect": each[at] - 1 / len(labels) for at, label in enumerate(labels)}
    return {f"{labels[a]} - {labels[b]}": each[a] - each[b] for a, b in _pairs(method, len(labels))}


def _of_list(given: RList, size: int) -> Weights:
    vectors = [numbers(as_atomic(item)).ravel() for item in given.items]
    if not vectors or any(len(each) != size or np.isnan(each).any() for each in vectors):
        raise NbregError(f"There are {count(size, 'mean')}. Give each contrast as many weights.")
    written = (f"c({', '.join(as_words(Vector(each)))})" for each in vectors)
    titles = given.names or [""] * len(vectors)
    names = [title or text for title, text in zip(titles, written, strict=True)]
    if len(set(names)) < len(names):
        raise NbregError("Two contrasts have one name. Give each its own.")
    return dict(zip(names, vectors, strict=True))


def contrasted(means: Estimates, method: object, adjust: Adjust | None) -> Estimates:
    """`method` is a name, or a list of weights."""
    families = means.families
    compared = [name for name in means.keys.names if name not in means.by]
    labels = _labels(means.keys.select(compared).take(families[0])) if compared else [""]
    if len(labels) < 2 or {len(rows) for rows in families} != {len(labels)}:
        raise NbregError("A contrast needs two or more means, and as many in each group.")
    limits.require_within(len(labels), _MOST_MEANS, "means to compare", "Divide them with `by`.")
    if isinstance(method, RList):
        word, weights = "", _of_list(method, len(labels))
    else:
        word = one_of("method", one_word(method, "method"), METHODS)
        weights = _of_method(word, labels)
    adjust = adjust or METHODS.get(word, "none") or (None if len(weights) > 1 else "none")
    if adjust is None:
        raise NbregError(
            f'nbreg lacks R\'s adjustment for "{word}". Choose one, such as `adjust = "sidak"`.'
        )
    matrix = np.array(list(weights.values()))
    sums_to_zero = np.allclose(matrix.sum(axis=1), 0)
    ratios = means.scale.of_ratios if means.scale and sums_to_zero else None
    names = Factor(np.tile(range(len(weights)), len(families)), np.array(list(weights), object))
    names.kind = "factor" if means.by else "text"
    groups = means.keys.select(means.by).take(
        np.repeat([rows[0] for rows in families], len(matrix))
    )
    return replace(
        means,
        keys=RFrame.of({"contrast": names}).beside(groups),
        rows=np.vstack([matrix @ means.rows[rows] for rows in families]),
        title="estimate",
        scale=ratios or (means.scale and replace(means.scale, inverse=None)),
        term="*".join(compared),
        are_pairs=word.endswith("pairwise"),
        adjust=adjust,
        infer=(False, True),
    )
