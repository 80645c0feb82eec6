"""The files that go along with the notebooks.

The code runs in a scratch copy of the course's folder, into which each file is brought when the
code first asks for it. So a trial changes nothing of the user's, and shows what students need.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from nbreg.errors import NbregError
from nbreg.r.packages.here import project_folder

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
        if not path.is_relative_to(self.scratch) or os.path.lexists(path):
            return
        place = path.relative_to(self.scratch)
        source = self._source(place)
        if source and source.is_dir():
            path.mkdir(parents=True)
        elif source and source.is_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, path)
            self.sources[place] = source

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
            for file in files_under(source):
                if file.parent == source:
                    self.bring(path / file.name)

    def advice(self, name: str) -> str:
        """For a file that is not where the code looks, though the course has one of its name."""
        name = name.rpartition("\\")[2].casefold()
        for file in files_under(self.course):
            if file.name.casefold() == name:
                path = self.scratch / file.relative_to(self.bound)
                self.bring(path)
                return f'Write "{Path(os.path.relpath(path)).as_posix()}".'
        return ""
