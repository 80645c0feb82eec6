"""Holds the value of a line of R, as nbreg computes it, to what R answered."""

from functools import cache

import numpy as np
from answers import R, d, numbers
from numpy.testing import assert_equal

from nbreg.r.base.arrays import cells_of, sides_of
from nbreg.r.session import ScriptSession
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Factor
from nbreg.runtime.vectors import as_words, is_factor, names_of

# A frame goes as a list of its columns, so that each keeps its own type.
_PARTS = (
    "parts <<- function(v) if (is.data.frame(v)) as.list(v) else if (is.array(v)) list("
    "cells = as.vector(v), dim = dim(v), labels = as.character(unlist(dimnames(v)))) else v; 0"
)


@cache
def session():
    return ScriptSession({"d": d})


def value_of(code):
    running = session()
    running.workspace.discard()
    running.run(f"result <- {{{code}}}")
    return running["result"]


def printed(code):
    return "\n".join(repr(output.thing) for output in session().run(code))


def _assert_same(ours, theirs, rtol):
    theirs = theirs.get("parts", theirs) if isinstance(theirs, dict) else theirs
    if isinstance(ours, RFrame | RList):
        items = [each for _, each in ours.items()] if isinstance(ours, RFrame) else ours.items
        if isinstance(theirs, dict):
            assert_equal(ours.names, list(theirs))
            theirs = theirs.values()
        for own, other in zip(items, theirs, strict=True):
            _assert_same(own, other, rtol)
    elif "cells" in theirs:
        _assert_same(ours.holding(ours.data.ravel(order="F")), theirs["cells"], rtol)
        assert list(cells_of(ours).shape) == theirs["dim"]["values"]
        labels = [label for side in sides_of(ours) for label in side or ()]
        assert_equal(
            [label.strip("<>") or "NA" for label in labels],
            [label or "NA" for label in theirs["labels"]["values"]],
        )
    elif isinstance(ours, Factor):
        assert_equal(
            [word or "NA" for word in as_words(ours)], [word or "NA" for word in theirs["values"]]
        )
        assert (ours.levels if is_factor(ours) else None) == theirs.get("levels")
    else:
        expected = numbers(theirs)
        slack = 1e-11 * np.abs(expected[np.isfinite(expected)]).max(initial=0.01)
        assert_equal(ours.shape, expected.shape)
        np.testing.assert_allclose(ours.floats, expected, rtol=rtol, atol=slack)
        assert "names" not in theirs or names_of(ours) == theirs["names"]


def assert_as_in_r(code, packages=(), rtol=1e-8):
    R("".join(f"library({package}); " for package in packages) + _PARTS)
    _assert_same(value_of(code), R(f"parts({{{code}}})"), rtol)


def assert_prints_as_in_r(code):
    """Blank lines and spaces at the ends of lines don't count."""
    theirs = R(f"capture.output({code})")["values"]
    ours = printed(code).splitlines()
    kept = ([line.rstrip() for line in lines if line.strip()] for lines in (ours, theirs))
    assert_equal(*kept)
