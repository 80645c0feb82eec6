"""What to write in place of a keyword that `lm` or `glm` lacks."""

from __future__ import annotations

from collections.abc import Iterable

from nbreg.errors import NbregError, did_you_mean, listing

_COMMON = ("formula", "data", "weights", "subset", "vcov", "tol")
_OWN = {"lm": "errors", "glm": "family"}
_ADVICE = {
    "family": "For logit, probit or Poisson, call `nbreg.glm`.",
    "errors": 'To allow for related rows, cluster: `vcov="~g"`.',
    "offset": "Put it in the formula, as in `y ~ x + offset(z)`.",
    **dict.fromkeys(["cluster", "clusters", "groups"], 'For clusters, write `vcov="~g"`.'),
    **dict.fromkeys(["robust", "cov_type", "se", "se_type"], 'Write `vcov="HC1"`, say.'),
}


def refuse_unknown(function: str, keywords: Iterable[str]) -> None:
    for keyword in keywords:
        known = (*_COMMON, _OWN[function])
        advice = f" {_ADVICE[keyword]}" if keyword in _ADVICE else did_you_mean(keyword, known)
        advice = advice or f" It takes {listing((f'`{name}`' for name in known), most=8)}."
        raise NbregError(f"`{function}` has no argument `{keyword}`.{advice}")
