"""Answers that a student can check without reading them off the page."""

from __future__ import annotations

import base64
import math
from numbers import Real

import numpy as np

from nbreg.errors import a_kind

_TOLERANCE = 0.005


def key(answer: float) -> str:
    """What `check` takes for this answer. It hides the answer from a glance, not from a determined student."""
    return base64.b64encode(f"{answer:.6g}".encode()).decode()


def check(answer: object, key: str) -> None:
    """Say whether a number is within half a percent of the one behind `key`.

    >>> from nbreg.teach.exercises import check, key
    >>> check(3.14, key(3.14159))
    Right.
    """
    if answer is ...:
        print("Not answered yet: put your answer in place of the dots.")
    elif not isinstance(answer, Real | np.ndarray) or np.size(answer) != 1:  # type: ignore[arg-type]
        print(f"The answer is a single number, and this is {a_kind(answer)}.")
    elif math.isclose(np.asarray(answer).item(), float(base64.b64decode(key)), rel_tol=_TOLERANCE):
        print("Right.")
    else:
        print("Not yet. Give at least three digits, and try again before you open the solution.")
