"""Fetching packages, and those that they attach, into the store."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TypeAlias

from nbreg.data import BUNDLED, store
from nbreg.data.files import Unavailable
from nbreg.data.r_sets import ATTACHES
from nbreg.errors import NbregError, as_typed, count, did_you_mean, listing, own_call
from nbreg.progress import Job
from nbreg.r.cran.archives import converted
from nbreg.r.cran.repository import Offer, Repository, default_address

Address: TypeAlias = str | os.PathLike[str]

_PART_OF_R = (
    *("base", "compiler", "graphics", "grDevices", "grid", "methods", "parallel", "splines"),
    *("stats", "stats4", "tcltk", "tools", "utils", *BUNDLED),
)


def _summary(package: store.Package) -> str:
    lost = [f"`{name}`" for name, about in package.sets.items() if about.problem]
    kept = count(len(package.sets) - len(lost), "data set")
    left_out = f" Left out, as R code or unreadable: {listing(lost)}." if lost else ""
    return f"{package.name} {package.release}: {kept}.{left_out}"


def _package_names(names: Iterable[str]) -> list[str]:
    asked = list(dict.fromkeys(names))
    for name in asked:
        if not isinstance(name, str) or not store.PACKAGE_NAME.fullmatch(name):
            raise Unavailable(f'{as_typed(name)} is not the name of a package, as "AER" is.')
    return asked


def _attached(name: str, package: store.Package | None) -> list[str]:
    """The packages that it attaches, other than R's own."""
    attached = [*ATTACHES.get(name, ()), *(package.depends if package else ())]
    return [each for each in dict.fromkeys(attached) if each not in _PART_OF_R]


class Downloader:
    """It asks each repository for its index once."""

    def __init__(self, repos: Address | Sequence[Address] | None, shared: bool = False) -> None:
        given = [repos] if isinstance(repos, str | os.PathLike) else repos or [default_address()]
        self._addresses = [os.fspath(each) for each in given]
        self._shared = shared
        self._failures: list[str] = []

    @cached_property
    def _repositories(self) -> list[Repository]:
        reached = []
        for address in self._addresses:
            try:
                reached.append(Repository(address))
            except Unavailable as error:
                self._failures.append(error.message)
        return reached

    def _offer(self, name: str) -> Offer | None:
        return next(filter(None, (each.offer(name) for each in self._repositories)), None)

    def _lacking(self, name: str) -> Unavailable:
        if self._failures:
            return Unavailable(f"{self._failures[0]} Check the network, or give other `repos`.")
        names = (each for repository in self._repositories for each in repository.names())
        advice = did_you_mean(name, names, closeness=0.8)
        return Unavailable(f"{listing(self._addresses)} has no package `{name}`.{advice}")

    def install(self, names: Iterable[str]) -> list[str]:
        """A line about each package. If one fails, the store stays as it was."""
        asked = _package_names(names)
        stored = store.packages(self._shared)
        lines = [f"{name} needs no download." for name in asked if name in _PART_OF_R]
        queue = [name for name in asked if name not in _PART_OF_R]
        zipped = {}
        with Job():
            for name in queue:
                package = stored.get(name)
                offer = self._offer(name) if name in asked or package is None else None
                if offer is None and name in asked:
                    raise self._lacking(name)
                if offer and not (package and package.checksum == offer.checksum):
                    package, zipped[name] = converted(offer.fetch(), offer)
                if package and (name in asked or (name in zipped and package.sets)):
                    lines.append(_summary(package))
                queue += [each for each in _attached(name, package) if each not in queue]
        store.keep(zipped, self._shared)
        return lines


def download(
    *packages: str, repos: Address | Sequence[Address] | None = None, shared: bool = False
) -> None:
    """Keep the data sets of CRAN packages, for `nbreg.dataset` and `%%lm`. No code of theirs runs.

    `repos` is another repository, such as a mirror or a `file://` URL. `shared` fills the store
    that all users of this computer read. `nbreg.download("AER")` brings `CASchools` and 100 more.

    >>> nbreg.download("wooldridge")
    wooldridge needs no download.
    """
    names = [name for each in packages for name in (each if isinstance(each, list) else [each])]
    if not names:
        raise NbregError("Name a package, as in " + own_call('download("AER")') + ".")
    print("\n".join(Downloader(repos, shared).install(names)))
