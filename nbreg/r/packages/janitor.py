"""janitor: column names in snake case."""

from __future__ import annotations

import re
from collections import Counter
from typing import Literal

from nbreg.r.packages.dplyr.grouped import with_columns_named
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function

_SPELT_OUT = str.maketrans({"%": "_percent_", "#": "_number_", "'": "", '"': ""})
_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def _snake_case(name: str) -> str:
    from anyascii import anyascii

    letters = "".join(anyascii(each) if each.isalnum() else each for each in name)
    words = re.findall(r"[a-z\d]+", _JOINT.sub("_", letters.translate(_SPELT_OUT)).lower(), re.A)
    return re.sub(r"^(?![a-z])", "x", "_".join(words))


@function("make_clean_names")
def make_clean_names(string: list[str], case: Literal["snake"] = "snake") -> list[str]:
    """A name that comes again ends in `_2`, then `_3`."""
    seen: Counter[str] = Counter()
    names = []
    for name in map(_snake_case, string):
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return names if len(set(names)) == len(names) else make_clean_names(names)


@function("clean_names")
def clean_names(dat: RFrame, case: Literal["snake"] = "snake") -> RFrame:
    return with_columns_named(dat, make_clean_names(dat.names))
