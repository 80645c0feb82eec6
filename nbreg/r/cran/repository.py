"""A repository in CRAN's layout: `src/contrib/PACKAGES`, and beside it `NAME_VERSION.tar.gz`."""

from __future__ import annotations

import hashlib
import io
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from nbreg.data.files import Unavailable, fetched
from nbreg.data.unpacking import unpacked
from nbreg.errors import NbregError

CRAN = "https://cloud.r-project.org"
_RELEASE = re.compile(r"\d{1,12}([.-]\d{1,12})*")
_SUBFOLDER = re.compile(r"(\w[\w.-]*/)*")


def fields_of(record: str) -> dict[str, str]:
    """Of a DESCRIPTION file, or one package's part of PACKAGES. An indented line continues."""
    pairs = re.findall(r"^([^\s:]+):(.*(?:\n[ \t].*)*)", record, re.M)
    return {key: " ".join(value.split()) for key, value in pairs}


@dataclass(frozen=True)
class Offer:
    """One release of a package."""

    name: str
    release: str
    url: str
    checksum: str

    def fetch(self) -> io.BytesIO:
        archive = fetched(self.url)
        if self.checksum and checksum_of(archive) != self.checksum:
            raise NbregError(
                f"The download of {self.url} is damaged: its checksum is not the one that the"
                " repository lists. Try again."
            )
        return archive


def checksum_of(archive: io.BytesIO) -> str:
    return hashlib.md5(archive.getvalue(), usedforsecurity=False).hexdigest()


class Repository:
    def __init__(self, address: str) -> None:
        if not re.match(r"(https?|file):", address):
            if "://" in address:
                raise NbregError(f"`repos` is an https, http or file URL, and not {address}.")
            address = Path(address).expanduser().absolute().as_uri()
        self.address = address.rstrip("/")
        self._contrib = f"{self.address}/src/contrib/"
        self._records: dict[str, list[str]] = {}
        for record in re.split(r"\n\s*\n", self._index()):
            if name := re.search(r"^Package:\s*(\S+)", record, re.M):
                self._records.setdefault(name[1], []).append(record)

    def _index(self) -> str:
        try:
            index = fetched(f"{self._contrib}PACKAGES.gz")
        except Unavailable as error:
            if isinstance(getattr(error.__cause__, "reason", error.__cause__), TimeoutError):
                raise
            index = fetched(f"{self._contrib}PACKAGES")
        return unpacked(index, f"The index of {self.address}").decode(errors="replace")

    def names(self) -> Iterable[str]:
        return self._records

    def offer(self, name: str) -> Offer | None:
        """The latest release. CRAN keeps those for other versions of R under a `Path`."""
        offers = []
        for fields in map(fields_of, self._records.get(name, [])):
            release = fields.get("Version", "")
            subfolder = f"{fields['Path']}/" if "Path" in fields else ""
            if _RELEASE.fullmatch(release) and _SUBFOLDER.fullmatch(subfolder):
                url = f"{self._contrib}{subfolder}{name}_{release}.tar.gz"
                rank = (not subfolder, [int(part) for part in re.split("[.-]", release)])
                offers.append((rank, Offer(name, release, url, fields.get("MD5sum", "").lower())))
        return max(offers, key=lambda each: each[0])[1] if offers else None


def default_address() -> str:
    return os.environ.get("NBREG_REPOS") or CRAN
