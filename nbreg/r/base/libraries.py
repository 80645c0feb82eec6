"""Packages and their data sets."""

from __future__ import annotations

from typing import Any

import numpy as np

from nbreg import data
from nbreg.errors import NbregError, did_you_mean, listing
from nbreg.language.syntax import Name, Node, String
from nbreg.r.data_sets import DataSet, search_path
from nbreg.r.saved_values import NoData
from nbreg.runtime.context import Context
from nbreg.runtime.convert import matrix
from nbreg.runtime.environment import MISSING, UNWRITTEN, Promise
from nbreg.runtime.library import function
from nbreg.runtime.values import Factor, text
from nbreg.runtime.vectors import is_text

# Scripts attach these for their data alone, so `if (!require(ISLR))` must find out.
_ONLY_DATA = ("ISLR", "ISLR2", "Ecdat", "carData")


def word_of(node: Node) -> str:
    """A package or a data set may be named with or without quotes."""
    return node.value if isinstance(node, String) else node.name if isinstance(node, Name) else ""


def words_given(given: Promise | None) -> list[str]:
    """Text, or a name that lacks its quotes."""
    if given is None:
        return []
    node = given.node
    if isinstance(node, Name) and not given.is_evaluated and not is_text(given.env.find(node.name)):
        return [node.name]
    if given.value is not None and not is_text(given.value):
        raise NbregError('Name a package in quotes, as in "AER".', given.place)
    return [] if given.value is None else list(filter(None, given.value.labels().ravel()))


@function("library", "require", "requireNamespace", "p_load", invisible=True)
def library(context: Context, *dots: Promise, character_only: bool = False) -> bool:
    """Every function is always there. The order of loading settles a name that two packages use."""
    names = []
    for given in (each for each in dots if each.name in (None, "package", "char")):
        is_literal = isinstance(given.node, Name) and given.node is not UNWRITTEN
        is_computed = character_only or given.name == "char" or context.name == "requireNamespace"
        names += [word_of(given.node)] if is_literal and not is_computed else words_given(given)
    context.packages.extend(name for name in names if name not in context.packages)
    if not context.name.startswith("require") or not context.session.reaches_files:
        return True
    return all(name in search_path(context.session).stored for name in names if name in _ONLY_DATA)


class _Downloaders(dict[tuple[str, ...], Any]):
    """One for each `repos`, so that a cell waits once for a server that doesn't answer."""


@function("install.packages", "download", ignore="*", invisible=True)
def install(context: Context, *dots: Promise, repos: list[str] | None = None) -> None:
    """Keeps the packages' data sets. As in R, one that can't be had doesn't stop the script."""
    context.require_files()
    from nbreg.data.files import Unavailable
    from nbreg.r.cran.downloading import Downloader

    downloaders = context.cell_state(_Downloaders)
    downloader = downloaders.setdefault(tuple(repos or ()), Downloader(repos))
    for name in (
        name for each in dots if each.name in (None, "pkgs") for name in words_given(each)
    ):
        try:
            context.write("".join(f"{line}\n" for line in downloader.install([name])))
        except Unavailable as error:
            is_stored = name in search_path(context.session).stored
            outcome = (
                "The stored copy stays." if is_stored else "nbreg's functions need no download."
            )
            context.note(f"No data sets of {name} were downloaded. {error.message} {outcome}")
        search_path(context.session, afresh=True)


@function("install_github", ignore="*", invisible=True)
def install_from_github(context: Context, repo: list[str]) -> None:
    context.note(
        f"nbreg runs no package's code, so {listing(repo)} is not installed. If the script needs"
        " its data, read them from their files."
    )


@function("installed.packages")
def installed(context: Context) -> Any:
    """Those whose data are at hand, so that a script goes on to download any others."""
    names = sorted({*data.BUNDLED, *search_path(context.session).stored})
    return matrix(np.array(names)[:, None], names, ["Package"])


@function("vignette", ignore="*", invisible=True)
def vignette(context: Context, topic: str = "") -> None:
    context.note("nbreg has no vignettes. `help()` lists its functions, and `?name` shows one.")


@function("update.packages", invisible=True)
def update(*dots: Promise) -> None:
    """`install.packages` fetches a package's latest data."""


def find_sets(context: Context, name: str, packages: list[str]) -> list[DataSet]:
    """What `data(name, package = packages)` loads."""
    path = search_path(context.session)
    if not packages:
        return path.loaded_by(name)
    return next(filter(None, (path.within(each, name) for each in packages)), [])


def _missing(context: Context, name: str, packages: list[str]) -> NbregError:
    path = search_path(context.session)
    name = "::".join([*packages[:1], name])
    advice = did_you_mean(name, path.names(), closeness=0.8) or path.guess()
    advice = advice or ' For a package\'s data set, run `install.packages("PACKAGE")` first.'
    unknown = NbregError(f"There is no variable or data set `{name}`.{advice}")
    return path.remedy(name, is_surely_data=True) or unknown


def _load(context: Context, name: str, packages: list[str]) -> None:
    session = context.session
    path = search_path(session)
    found = find_sets(context, name, packages)
    if not found and session.variable(name) is not MISSING:
        # Python may have loaded it. A script's variable may be another package's set.
        if not packages and not any(path.awaits(each, name) for each in path.order):
            return
        if name not in session.workspace.names() and not {*packages} & {*path.stored}:
            context.note(f"`{name}` is not downloaded, so it stays the notebook's variable.")
            return
    found = found or ([] if packages else path.elsewhere(name))
    if not found:
        raise _missing(context, name, packages)
    for each in found:
        try:
            session.workspace.assign(each.name, each.value(session))
        except NoData as error:
            if len(found) == 1:
                raise
            context.note(error.message)


@function("data", ignore=["envir", "lib.loc", "verbose", "overwrite"], invisible=True)
def data_(
    context: Context, *names: Node, list_: list[str] | None = None, package: Promise | None = None
) -> Factor:
    """Binds a fresh copy of each set."""
    packages = words_given(package)
    wanted = [*(word_of(node) or node.text for node in names), *(list_ or ())]
    if not wanted:
        context.show(context.call("datasets", *packages[:1]))
    for name in wanted:
        _load(context, name, packages)
    return text(wanted)


@function("datasets")
def datasets(context: Context, package: str | None = None) -> Any:
    if package is not None:
        context.require_files()
    return data.datasets(package)


@function("dataset")
def dataset(context: Context, name: str, package: str | None = None) -> Any:
    if package is not None or not data.home_of(name):
        context.require_files()
    return data.dataset(name, package)
