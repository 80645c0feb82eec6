"""Results whose parts stand otherwise than in R, so that `x[[4]]` would take another."""

from __future__ import annotations

from typing import Any

from nbreg.errors import NbregError
from nbreg.model.testing import Test
from nbreg.r.packages.lmtest.variances import SCORE_TEST
from nbreg.r.stats.models.members import TabledTest
from nbreg.runtime import subscripts
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import method
from nbreg.runtime.objects import class_of
from nbreg.runtime.vectors import is_text

# The positions at which R has the same part, by the result's class or by the name of its test.
_AS_IN_R = {
    "bootci": (1, 2),
    "density": (1, 2, 3, 4),
    "gls": (),
    "loess": (1, 2, 3),
    "nls": (),
    "qr": (),
    "regsubsets": (1,),
    "rlm": (1, 2, 3),
    "smooth.spline": (1, 2, 3, 4),
    "summary.nls": (1, 2, 3, 4, 5),
    "summary.rlm": (),
}
_MOST_PARTS = 100  # R's result may have more of them than nbreg's
_OF_TESTS = {
    **dict.fromkeys(["Breusch-Pagan test", "Breusch-Godfrey test", "RESET test"], (1, 2, 3, 4)),
    "Durbin-Watson test": (1, 4),
    SCORE_TEST: (),
}


def _shared_positions(x: object) -> tuple[int, ...]:
    if isinstance(x, Test):
        return _OF_TESTS.get(x.claim.name, (1,))
    return next(_AS_IN_R[name] for name in class_of(x) if name in _AS_IN_R)


@method("[", Test, *_AS_IN_R)
@method("[[", Test, *_AS_IN_R)
def subscripted(context: Context, x: object, /, *dots: Promise) -> Any:
    is_frame = isinstance(x, TabledTest) and x.frame is not None
    if not is_frame and len(dots) == 1 and not is_text(dots[0].value):
        parts = as_list(context.session.library.as_r(x))
        chosen = subscripts.positions(as_atomic(dots[0].value), len(parts), most=_MOST_PARTS) + 1
        if not set(chosen.tolist()) <= set(_shared_positions(x)):
            raise NbregError(
                "R keeps the parts of this result in another order. Take one by its name, with `$`."
                " `names()` lists them."
            )
    return context.default(context.name, x, *dots)
