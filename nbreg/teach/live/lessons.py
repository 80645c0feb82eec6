"""The live lessons that come with nbreg. Each is a file in `scripts/`, on real data."""

from __future__ import annotations

from importlib.resources import files

from nbreg.errors import NbregError, did_you_mean, listing

# In the order of a course.
NAMES = ("leverage", "frisch_waugh", "overfitting", "weights", "threshold", "discontinuity")


def script(name: str) -> str:
    if name not in NAMES:
        advice = did_you_mean(name, NAMES) or f" There are {listing(f'`{n}`' for n in NAMES)}."
        raise NbregError(f"There is no ready-made lesson `{name}`.{advice}")
    return (files("nbreg.teach.live") / "scripts" / f"{name}.R").read_text(encoding="utf-8")
