"""The files that go along with the notebooks.

The code runs in a scratch copy of the course's folder, into which each file is brought when the
code first asks for it. So a trial changes nothing of the user's, and shows what students need.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nbreg.errors import NbregError
from nbreg.r.packages.here import project_folder
from nbreg.teach.importing.documents import SUFFIXES

MARK = ".here"
_LISTERS = ("list.files", "dir")


def files_under(folder: Path) -> Iterator[Path]:
    """In order, and without hidden ones or R's own libraries."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(each for each in folders if each[0] != "." and each != "renv")
        yield from (Path(parent, name) for name in sorted(names) if name[0] != ".")


def _as_spelt(folder: Path, parts: tuple[str, ...]) -> Path | None:
    """Windows and macOS take `Data` for `data`. A hidden file is never found."""
    for part in parts:
        names = os.listdir(folder) if os.path.isdir(folder) and part[0] != "." else []
        alike = [name for name in sorted(names) if name.casefold() == part.casefold()]
        if not alike:
            return None
        folder /= part if part in alike else alike[0]
    return folder


class Luggage:
    """`course` holds the documents. No file comes from beyond `bound`, which `scratch` mirrors."""

    def __init__(self, course: Path, scratch: Path) -> None:
        project = project_folder(course)
        self.course = project or course
        self.bound = project or course.parent
        self.scratch = scratch
        self.sources: dict[Path, Path] = {}  # by their place, relative to the bound
        self._only_listed: dict[Path, Path] = {}

    def stage(self, folder: Path) -> Path:
        """The scratch copy of one of the course's folders."""
        staged = self.scratch / folder.relative_to(self.bound)
        staged.mkdir(parents=True, exist_ok=True)
        (self.scratch / self.mark_for(folder)).touch()
        return staged

    def mark_for(self, folder: Path) -> Path:
        """The place of the file by which `here` finds this folder's project."""
        return (project_folder(folder) or folder).relative_to(self.bound) / MARK

    def _source(self, place: Path) -> Path | None:
        """A script in an RStudio project names its files from the project's folder."""
        tries = [(self.bound, place.parts)]
        staged = Path.cwd().relative_to(self.scratch)
        if place.is_relative_to(staged):
            above = (self.bound / staged).parents
            parts = place.relative_to(staged).parts
            tries += [(each, parts) for each in above if each.is_relative_to(self.course)]
        found = filter(None, (_as_spelt(*each) for each in tries))
        return next((each for each in found if each.resolve().is_relative_to(self.bound)), None)

    def bring(self, path: Path) -> None:
        """Has the course's file or folder at this scratch path, if there is one."""
        if not path.is_relative_to(self.scratch):
            return
        place = path.relative_to(self.scratch)
        if place in self._only_listed:
            self.sources[place] = self._only_listed.pop(place)
        with suppress(OSError):  # whoever reads it will say that it isn't there
            source = None if os.path.lexists(path) else self._source(place)
            if source and source.is_dir():
                path.mkdir(parents=True)
            elif source and source.is_file():
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, path)
                self.sources[place] = source

    def _bring_listed(self, path: Path, folder: Path) -> None:
        """A folder of data below the lab goes along whole. Others may hold solutions or marks."""
        files = [file for file in files_under(folder) if file.parent == folder]
        is_below = path.is_relative_to(Path.cwd()) and path != Path.cwd()
        holds_data = is_below and not any(file.suffix.lower() in SUFFIXES for file in files)
        for file in files:
            place = (path / file.name).relative_to(self.scratch)
            is_new = place not in self.sources
            self.bring(path / file.name)
            if is_new and place in self.sources and not holds_data:
                self._only_listed[place] = self.sources.pop(place)

    def bring_named(self, name: str) -> None:
        """For any text that may be a file's name."""
        if "." in name[1:] and name.isprintable():
            self.bring(Path(os.path.abspath(name)))

    def watch(self, path: Path, function: str) -> None:
        if not path.is_relative_to(self.scratch):
            change = "Remove the line." if function == "setwd" else self.advice(path.name)
            raise NbregError(
                f"{path} is outside the course's folder, so students won't have it. "
                + (change or "Name a file in the course's folder.")
            )
        self.bring(path)
        if function in _LISTERS and (source := self._source(path.relative_to(self.scratch))):
            self._bring_listed(path, source)

    def advice(self, name: str) -> str:
        """For a file that is not where the code looks, though the course has one of its name."""
        name = name.rpartition("\\")[2].casefold()
        for file in files_under(self.course):
            if file.name.casefold() == name:
                path = self.scratch / file.relative_to(self.bound)
                self.bring(path)
                return f'Write "{Path(os.path.relpath(path)).as_posix()}".'
        return ""
