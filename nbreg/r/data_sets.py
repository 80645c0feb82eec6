"""Which data set a name means in a script, given the packages that `library` has attached."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from nbreg import data
from nbreg.data import r_files, r_sets, store
from nbreg.data.r_objects import Saved
from nbreg.errors import NbregError
from nbreg.r.saved_values import restored
from nbreg.runtime.environment import MISSING, PREDEFINED, Environment
from nbreg.runtime.frames import RFrame
from nbreg.runtime.session import Session
from nbreg.runtime.sources import column_names
from nbreg.runtime.values import Value

_DESCRIBED = ("title", "labels", "source")
# Often attached, and never for a data set.
WITHOUT_DATA = (
    *("broom", "data.table", "foreign", "haven", "here", "knitr", "magrittr", "marginaleffects"),
    *("modelsummary", "readr", "readxl", "splines", "stargazer", "stats", "zoo"),
    *("estimatr", "forcats", "gridExtra", "janitor", "kableExtra", "pacman", "purrr", "rmarkdown"),
    *("scales", "skimr", "texreg", "tibble", "writexl"),
)

_ALL_DOUBLES = {"mtcars"}  # in R, where Python gets its whole numbers as integers


def _is_plain_table(saved: Saved) -> bool:
    """Whether pandas holds all of it, as it doesn't a column that is a `ts`."""
    return r_files.is_frame(saved) and not any(each.classes == ["ts"] for each in saved.values)


class DataSet(NamedTuple):
    """A bundled set has no `package`."""

    name: str
    package: store.Package | None = None

    def value(self, session: Session) -> Any:
        loaded = session.state(_Loaded)
        if self not in loaded:
            notes: list[str] = []
            loaded[self] = self._read(notes), notes
        value, notes = loaded[self]
        for sentence in notes:
            session.note(sentence)
        return value

    def _read(self, notes: list[str]) -> Any:
        name = self.name
        if self.package is not None:
            labels = self.package.sets[name].labels
            return restored(self.package.read(name), name, notes.append, labels)
        if name in data.catalogue() or _is_plain_table(r_sets.objects()[name]):
            table = data.dataset(name)
            return RFrame.from_table(
                table.astype(float) if name in _ALL_DOUBLES else table, bundled=True
            )
        labels = r_sets.codebook()[name]["labels"]
        return restored(r_sets.objects()[name], name, notes.append, labels)

    def columns(self) -> Iterable[str]:
        if self.package is not None:
            return self.package.sets[self.name].columns
        entry = data.catalogue().get(self.name)
        return entry.labels if entry else r_sets.codebook()[self.name]["labels"]

    def help(self) -> str:
        if self.package is not None:
            about = self.package.sets[self.name]
            title = f"{self.name} ({self.package.name} {self.package.release}): {about.title}"
            body = about.problem or about.page or ", ".join(about.columns)
            return f"{title.removesuffix(': ')}\n\n{body}"
        if entry := data.catalogue().get(self.name):
            title, labels, source = f"{entry.rows:,} rows", entry.labels, entry.source
        else:
            title, labels, source = map(r_sets.codebook()[self.name].__getitem__, _DESCRIBED)
        margin = max(map(len, labels), default=0)
        lines = [f"  {column:{margin}}  {label}" for column, label in labels.items()]
        return "\n".join([f"{self.name}: {title}", *lines, source])


class _Loaded(dict[DataSet, tuple[Any, list[str]]]):
    """Each set that the session has read, with the notes about it."""


def packages_read(session: Session) -> set[str]:
    """The downloaded packages from which the session has taken a set."""
    return {each.package.name for each in session.state(_Loaded) if each.package}


class SearchPath:
    """The packages as they are while `attached` stay the same. A widget sees no downloaded one."""

    def __init__(self, session: Session, also: Iterable[str] = ()) -> None:
        self.attached = list(session.packages)
        self._also = list(also)
        self._reaches_files = session.reaches_files
        self.found: dict[str, Any] = {}

    @cached_property
    def stored(self) -> dict[str, store.Package]:
        return store.packages() if self._reaches_files else {}

    @cached_property
    def order(self) -> list[str]:
        """The latest first. A package comes after those that it depends on, and so hides them."""
        seen: set[str] = set()
        order: list[str] = []

        def attach(name: str) -> None:
            if name not in seen:
                seen.add(name)
                depends = self.stored[name].depends if name in self.stored else []
                for each in [*depends, *r_sets.ATTACHES.get(name, ())]:
                    attach(each)
                order.append(name)

        for name in [*self.attached, *self._also]:
            attach(name)
        return order[::-1]

    def within(self, package: str, name: str) -> list[DataSet]:
        """What `data(name, package = package)` loads."""
        stored = None if package in data.BUNDLED else self.stored.get(package)
        if stored is not None:
            return [DataSet(each, stored) for each in stored.loaded_by(name)]
        if (package, name) == ("datasets", "state"):
            return [DataSet(each) for each in r_sets.codebook() if each.startswith("state.")]
        return [DataSet(name)] if data.home_of(name) == package else []

    def awaits(self, package: str, name: str) -> bool:
        """Whether the package is known to have this set, and is not downloaded."""
        return package not in self.stored and name in r_sets.on_cran().get(package, ())

    def loaded_by(self, name: str, bare: bool = False) -> list[DataSet]:
        """What `data(name)` loads. R sees a `bare` name only in a package with LazyData."""
        package, _, name = name.rpartition("::")
        if package:
            return self.within(package.rstrip(":"), name)
        later = [
            each
            for each in self.order
            if bare and each in self.stored and not self.stored[each].is_lazy
        ]
        first = [each for each in self.order if each not in later]
        for each in [*first, data.home_of(name) or "datasets", *later]:
            found = [one for one in self.within(each, name) if not bare or one.name == name]
            # A set that R would take from that package must not be mixed up with a bundled one.
            if found or (each in self.order and self.awaits(each, name) and data.home_of(name)):
                return found
        return []

    def named(self, name: str) -> DataSet | None:
        short = name.rpartition("::")[2]
        return next((each for each in self.loaded_by(name, bare=True) if each.name == short), None)

    def elsewhere(self, name: str) -> list[DataSet]:
        """As `loaded_by`, from the one downloaded package that has it, though it isn't attached."""
        if any(self.awaits(each, name) for each in self.order):
            return []
        homes = [each for each in self.stored if self.within(each, name)]
        if len(homes) > 1:
            raise data.several(name, homes, f'data({name}, package = "{{}}")')
        return self.within(homes[0], name) if homes else []

    def names(self, package: str | None = None) -> list[str]:
        """Those that a script can use as they are, or those of one package."""
        if package is not None:
            return data.names_in(package, self.stored.get(package))
        attached = (self.stored[each].sets for each in self.order if each in self.stored)
        return [*(name for sets in attached for name in sets), *data.bundled_names()]

    def remedy(
        self, name: str, other_advice: str = "", is_surely_data: bool = False
    ) -> NbregError | None:
        """The line to run for a missing set. A word like `survey` may as well be a variable."""
        package, _, name = name.rpartition("::")
        if package in data.BUNDLED:
            return data.not_in(package, name, None)
        if package and not self._reaches_files:
            return NbregError(
                f"A downloaded data set loads in a `%%lm` cell only. There, write"
                f' `data({name}, package = "{package}")`.'
            )
        if package:
            return data.not_in(package, name, store.package(package))
        is_likely = is_surely_data or not (name.islower() or other_advice)
        for each in [*self.order, *([*self.stored, *r_sets.on_cran()] if is_likely else ())]:
            if each in self.stored and name in self.stored[each].sets:
                line = f"library({each})"
            elif self.awaits(each, name):
                line = f'install.packages("{each}")'
                line += "" if each in self.order else f"; library({each})"
            else:
                continue
            return NbregError(
                f"There is no variable or data set `{name}`.{other_advice} For the data set of"
                f" {each}, run `{line}`."
            )
        return None

    def guess(self) -> str:
        """For a set that no list has: the attached packages about which nothing is known."""
        known = {*self.stored, *data.BUNDLED, *r_sets.on_cran(), *r_sets.ATTACHES, *WITHOUT_DATA}
        unknown = [each for each in self.attached if each not in known]
        if not unknown:
            return ""
        lines = " or ".join(f'`install.packages("{each}")`' for each in unknown[:-4:-1])
        return f" If it is a package's data set, run {lines}."


class _Current:
    path: SearchPath | None = None


def search_path(session: Session, afresh: bool = False, also: Iterable[str] = ()) -> SearchPath:
    """It is made again in each cell, since Python may have downloaded a package meanwhile."""
    current = session.cell_state(_Current)
    if afresh or current.path is None or current.path.attached != session.packages:
        current.path = SearchPath(session, also)
    return current.path


def _column_hint(session: Session, name: str) -> str:
    for key, table in session.frames().items():
        if name in (table.names if isinstance(table, RFrame) else column_names(table) or ()):
            return f" For the column, write `{key}${name}`."
    return ""


def _is_a_set(name: str) -> str:
    return f"No variable is called `{name}`, so it is the data set of that name."


def hints(session: Session, names: Iterable[str]) -> str:
    """For the end of an error. Whoever writes `cars` may mean something of their own."""
    found = search_path(session).found
    sets = (name for name in names if found.get(name) is not None and "::" not in name)
    return "".join(
        f" {_is_a_set(name)}{_column_hint(session, name)}"
        for name in sorted(sets)
        if name not in data.catalogue() and session.variable(name) is MISSING
    )


def visible(session: Session, name: str) -> Any:
    """The data set that a name stands for when no variable has it, or None."""
    if name in PREDEFINED:
        return None
    path = search_path(session)
    if name not in path.found:
        found = path.named(name)
        value = path.found[name] = found and found.value(session)
        # A frame in place of a column fails by itself, but a vector would pass for it.
        if isinstance(value, Value) and (hint := _column_hint(session, name)):
            session.note(_is_a_set(name) + hint)
    return path.found[name]


def with_series(env: Environment, names: Iterable[str]) -> Environment:
    """For a model with no `data`, as `Nile ~ time(Nile)`. Variables and columns come first."""
    session = env.session
    free = [name for name in names if env.find_variable(name) is MISSING]
    path = search_path(session) if free and not session.is_pure else None
    sets = [name for name in free if path and path.named(name) and not _column_hint(session, name)]
    values = {name: env.find(name) for name in sets if env.find(name) is session.bundled(name)}
    series = {name: value for name, value in values.items() if isinstance(value, Value)}
    return Environment(env, series) if series else env
