"""R's own data sets, which ship here, and the names of those that well-known packages have."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

from nbreg.data.r_files import read_objects
from nbreg.data.r_objects import Saved
from nbreg.errors import in_language

_HERE = Path(__file__).parent
# What `library` attaches besides. A downloaded package's DESCRIPTION adds to this.
ATTACHES = {
    "AER": ["car", "lmtest", "sandwich", "survival"],
    "car": ["carData"],
    "tidyverse": ["ggplot2", "tidyr", "dplyr"],
}


def _toml(name: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads((_HERE / name).read_text(encoding="utf-8"))


@cache
def codebook() -> dict[str, dict[str, Any]]:
    """Each of R's own sets, with its `title`, `source` and `labels`."""
    return {
        name: {"labels": {}, **entry, "source": f"{entry['source']} From R's package datasets."}
        for name, entry in _toml("r_sets.toml").items()
    }


@cache
def objects() -> dict[str, Saved]:
    found = read_objects(_HERE / "r_sets.rda")
    assert isinstance(found, dict)
    return found


@cache
def on_cran() -> dict[str, frozenset[str]]:
    return {package: frozenset(sets.split()) for package, sets in _toml("cran_sets.toml").items()}


def line_to_download(package: str) -> str:
    """In the language that the user is typing."""
    return in_language(f'`nbreg.download("{package}")`', f'`install.packages("{package}")`')
