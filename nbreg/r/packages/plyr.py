"""plyr: replacing some values by others."""

from __future__ import annotations

import numpy as np

from nbreg.errors import NbregError, listing
from nbreg.r.base.ordering import matches
from nbreg.runtime.coercion import relabelled
from nbreg.runtime.context import Context
from nbreg.runtime.library import function
from nbreg.runtime.objects import Entries
from nbreg.runtime.values import Factor, Value, text
from nbreg.runtime.vectors import as_words, is_factor, names_of


@function("mapvalues", spelt=["from", "warn_missing"])
def map_values(
    context: Context, x: Entries, from_: Entries, to: Entries, warn_missing: bool = True
) -> Value:
    if from_.size != to.size:
        raise NbregError("`from` and `to` must have one length.")
    if isinstance(x, Factor) and is_factor(x):
        levels = map_values(context, text(x.levels), from_, to, warn_missing)
        if levels.missing().any():
            raise NbregError("A level can't become NA here. Write `x[x == level] <- NA`.")
        return relabelled(x, as_words(levels).tolist())
    absent = [word or "NA" for word in as_words(from_)[matches(from_, x) < 0]]
    if warn_missing and absent:
        context.note(f"These values are not there to be replaced: {listing(absent)}.")
    places = matches(x, from_)
    rows = np.flatnonzero(places >= 0)
    replaced: Value = context.call("replace", x, rows + 1, to.take(places[rows]))
    return replaced


@function("revalue", spelt=["warn_missing"])
def revalue(context: Context, x: Entries, replace: Entries, warn_missing: bool = True) -> Value:
    old = names_of(replace)
    if not isinstance(x, Factor) or old is None:
        raise NbregError('`revalue` takes text or a factor, and changes such as `c(old = "new")`.')
    return map_values(context, x, text(old), replace, warn_missing)
