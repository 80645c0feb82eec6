"""fixest: generalised linear models with absorbed effects."""

from __future__ import annotations

from typing import Any

from nbreg.estimate.families import FAMILIES
from nbreg.language.syntax import Node
from nbreg.r.packages.fixest import fixest_fit
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function

_CHATTER = ("notes", "warn", "nthreads", "verbose")


@function("feglm", ignore=_CHATTER)
def feglm(
    context: Context,
    fml: Promise,
    data: Promise | None = None,
    family: Promise | None = None,
    vcov: Promise | None = None,
    offset: Node | None = None,
    weights: Promise | None = None,
    subset: Promise | None = None,
    *,
    cluster: Promise | None = None,
    se: Promise | None = None,
    panel_id: Promise | None = None,
) -> Any:
    shared = (vcov, weights, offset, subset, cluster, se, panel_id)
    return fixest_fit(context, fml, data, *shared, family, FAMILIES["gaussian"])


@function("fepois", ignore=_CHATTER)
def fepois(
    context: Context,
    fml: Promise,
    data: Promise | None = None,
    vcov: Promise | None = None,
    offset: Node | None = None,
    weights: Promise | None = None,
    subset: Promise | None = None,
    *,
    cluster: Promise | None = None,
    se: Promise | None = None,
    panel_id: Promise | None = None,
) -> Any:
    shared = (vcov, weights, offset, subset, cluster, se, panel_id)
    return fixest_fit(context, fml, data, *shared, default=FAMILIES["poisson"])
