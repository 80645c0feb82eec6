"""The `family` option, and the forms that a response can take under each."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nbreg.design.coding import as_response
from nbreg.design.sample import Sample
from nbreg.errors import NbregError, count, did_you_mean, listing, row_name
from nbreg.estimate.families import FAMILIES, Binomial, Family
from nbreg.language.syntax import Argument, Call, Name, Node, String
from nbreg.model.registry import unquoted
from nbreg.runtime.coercion import numbers, plain_categories
from nbreg.runtime.values import Factor, Vector

NAMES = ("logit", "probit", "poisson", "quasibinomial", "quasipoisson")
CHOOSE = "Choose one of " + ", ".join(f'"{name}"' for name in NAMES) + "."
_BY_LINK: dict[str, Family] = {link.name: Binomial(link) for link in Binomial.links}


def _with_link(family: Family, word: str, node: Node) -> Family:
    links = {link.name: link for link in family.links}
    if word not in links:
        choices = listing(f'"{name}"' for name in links)
        raise NbregError(
            f'`{family.r_name}` has no link "{word}" here. It has {choices}.', node.place
        )
    return replace(family, link=links[word])


def read_family(node: Node) -> Family:
    """One of `NAMES`, or a family as R writes it: `binomial`, `binomial(link = "probit")`."""
    node = unquoted(node)
    match node:
        case Name(name) | Call(name, []) if name.lower() in FAMILIES | _BY_LINK:
            return (FAMILIES | _BY_LINK)[name.lower()]
        case Call(name, [Argument(None | "link", Name(link) | String(link))]) if name in FAMILIES:
            return _with_link(FAMILIES[name], link, node)
    advice = did_you_mean(node.text, [*NAMES, *FAMILIES])
    raise NbregError(f"`family` can't be {node.text}.{advice} {CHOOSE}", node.place)


@dataclass(eq=False)
class Response:
    """The response as numbers. With `trials`, it is the share of them that are successes."""

    y: np.ndarray
    trials: np.ndarray | None = None
    success: str = ""  # the level that counts as 1, where the response has two


def _two_levels(node: Node, value: Factor) -> Response:
    """As in R, the first level is failure."""
    coded = plain_categories(value.without_unused())
    if len(coded.levels) != 2:
        levels = listing(f'"{level}"' for level in coded.levels)
        raise NbregError(
            f"The response `{node.text}` must have two levels, and the rows used have {levels}."
            f' To set one against the rest, write `{node.text} == "{coded.levels[-1]}"`. R sets the'
            f' rest against the first: `{node.text} != "{coded.levels[0]}"`.',
            node.place,
        )
    return Response(coded.codes.astype(float), success=coded.levels[1])


def _holds_shares(value: Factor) -> bool:
    """A categorical of numbers stands for them, unless they are codes such as 1 and 2."""
    return value.numeric and bool(((numbers(value) >= 0) & (numbers(value) <= 1)).all())


def _successes_and_failures(node: Node, counts: np.ndarray) -> Response:
    if counts.shape[1] != 2 or counts.min() < 0:
        raise NbregError(
            f"`{node.text}` must have two columns, the successes and the failures, and neither"
            " can be negative.",
            node.place,
        )
    trials = counts.sum(axis=1)
    if not trials.any():
        raise NbregError(
            f"`{node.text}` counts no trials in any row. Check the counts.", node.place
        )
    return Response(counts[:, 0] / np.where(trials > 0, trials, 1), trials)


def _require_within_bounds(node: Node, y: np.ndarray, family: Family, sample: Sample) -> None:
    lower, upper = family.bounds
    if lower <= y.min() and y.max() <= upper:
        return
    outside = (y < lower) | (y > upper)
    first = int(outside.argmax())
    row = row_name(sample.frame.index, sample.positions[first])
    where = f"in {count(int(outside.sum()), 'row')}, first in row {row}"
    if isinstance(family, Binomial):
        raise NbregError(
            f"A {family.text} model needs a response from 0 to 1, and `{node.text}` is outside that"
            f" {where} ({y[first]:g}). Write a condition such as `{node.text} == {y.max():g}`,"
            " or `cbind(successes, failures)` for counts.",
            node.place,
        )
    raise NbregError(
        f"A {family.text} model needs counts, and `{node.text}` is negative {where}"
        f" ({y[first]:g}). Leave those rows out, or use `lm`.",
        node.place,
    )


def read_response(node: Node, sample: Sample, family: Family | None) -> Response:
    value = sample.values[node]
    if family is None:
        return Response(as_response(node, value))
    if isinstance(family, Binomial):
        if isinstance(value, Factor) and not _holds_shares(value):
            return _two_levels(node, value)
        if isinstance(value, Vector) and value.values.ndim == 2:
            return _successes_and_failures(node, value.floats)
    y = as_response(node, value)
    _require_within_bounds(node, y, family, sample)
    return Response(y)
