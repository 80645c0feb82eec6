"""The downloaded packages. Each is one zip file, so it is either there whole or not at all.

It holds `index.json`, and an .rda file in `data/` for each file of the package's data folder.
"""

from __future__ import annotations

import io
import json
import os
import re
import uuid
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path

from nbreg.data.r_objects import Saved, parse
from nbreg.errors import NbregError

VERSION = 1
PACKAGE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9.]{0,99}")


@dataclass(eq=False, repr=False)
class About:
    """One data set. `problem` says why it could not be kept."""

    file: str
    title: str = ""
    page: str = ""
    columns: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    problem: str = ""


@dataclass(eq=False, repr=False)
class Package:
    name: str
    release: str
    checksum: str  # of the source archive
    is_lazy: bool  # whether R shows its sets without `data()`
    depends: list[str]
    sets: dict[str, About]

    def loaded_by(self, name: str) -> list[str]:
        """What `data(name)` loads: all the sets in a file of that name, or else the one set."""
        in_file = [each for each, about in self.sets.items() if about.file == name]
        return in_file or ([name] if name in self.sets else [])

    def read(self, name: str) -> Saved:
        about = self.sets[name]
        if about.problem:
            raise NbregError(f"`{name}` of {self.name} can't be loaded. {about.problem}")
        path = _path_of(self.name)
        try:
            with zipfile.ZipFile(path or "") as archive:
                contents = archive.read(f"data/{about.file}.rda")
        except (OSError, KeyError, zipfile.BadZipFile):
            raise _damaged(path or self.name) from None
        found = parse(io.BytesIO(contents), f"`{name}` of {self.name}")
        return found if isinstance(found, Saved) else found[name]

    def zipped(self, files: Mapping[str, bytes]) -> bytes:
        buffer = io.BytesIO()
        index = json.dumps({"version": VERSION, **asdict(self)})
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("index.json", index, zipfile.ZIP_DEFLATED)
            for name, contents in files.items():
                archive.writestr(f"data/{name}.rda", contents)
        return buffer.getvalue()


def folder(shared: bool = False) -> Path:
    import platformdirs

    given = os.environ.get("NBREG_SHARED_STORE" if shared else "NBREG_STORE")
    usual = platformdirs.site_data_path if shared else platformdirs.user_data_path
    return Path(given) if given else usual("nbreg", appauthor=False) / "packages"


def _paths() -> dict[str, Path]:
    """The user's own copy comes before the shared one."""
    return {path.stem: path for shared in (True, False) for path in folder(shared).glob("*.zip")}


def _path_of(name: str) -> Path | None:
    return _paths().get(name)


def _damaged(path: object) -> NbregError:
    return NbregError(f"The stored package {path} can't be read. Download it again.")


@lru_cache(maxsize=256)
def _index(path: Path, stamp: tuple[int, int]) -> Package:
    """`stamp` changes with the file, so that another kernel's download is seen."""
    with zipfile.ZipFile(path) as archive:
        index = json.loads(archive.read("index.json"))
    if index.pop("version") != VERSION:
        raise NbregError(f"A later nbreg stored {path}. Upgrade nbreg, or download it again.")
    sets = {name: About(**about) for name, about in index.pop("sets").items()}
    return Package(**index, sets=sets)


def _opened(path: Path) -> Package:
    try:
        status = path.stat()
        return _index(path, (status.st_mtime_ns, status.st_ino))
    except NbregError:
        raise
    except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile):
        raise _damaged(path) from None


def package(name: str) -> Package | None:
    path = _path_of(name)
    return None if path is None else _opened(path)


def packages(shared: bool = False) -> dict[str, Package]:
    """Those that can be read; with `shared`, in the shared store alone."""
    found = {}
    for path in sorted(folder(True).glob("*.zip") if shared else _paths().values()):
        try:
            found[path.stem] = _opened(path)
        except NbregError:  # whoever asks for this very package is told
            continue
    return found


def keep(zipped: Mapping[str, bytes], shared: bool = False) -> None:
    """All are written in full before the first takes its place."""
    target = folder(shared)
    drafts = {name: target / f"{uuid.uuid4().hex}.part" for name in zipped}
    try:
        for name, draft in drafts.items():
            target.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(zipped[name])
        for name, draft in drafts.items():
            draft.replace(target / f"{name}.zip")
    except OSError as error:
        variable = "NBREG_SHARED_STORE" if shared else "NBREG_STORE"
        raise NbregError(
            f"The store {target} can't be written: {error.strerror}. To use another folder, set"
            f" the environment variable {variable}."
        ) from None
    finally:
        for draft in filter(os.path.exists, drafts.values()):
            draft.unlink()
