"""A repository in CRAN's layout, in a folder."""

import gzip
import hashlib
import io
import tarfile


class Repository:
    def __init__(self, folder):
        self.folder = folder
        self.url = folder.as_uri()
        self.contrib = folder / "src/contrib"
        self.contrib.mkdir(parents=True)
        self.records = {}

    def add(self, name, files, version="1.0-2", fields="", members=(), checksum=True):
        """`members` are further entries of the archive, with no contents."""
        description = f"Package: {name}\nVersion: {version}\n{fields}".strip() + "\n"
        path = self.contrib / f"{name}_{version}.tar.gz"
        with tarfile.open(path, "w:gz") as tar:
            for inside, contents in {"DESCRIPTION": description.encode(), **files}.items():
                member = tarfile.TarInfo(f"{name}/{inside}")
                member.size = len(contents)
                tar.addfile(member, io.BytesIO(contents))
            for member in members:
                tar.addfile(member)
        listed = f"MD5sum: {hashlib.md5(path.read_bytes()).hexdigest()}\n" if checksum else ""
        self.records[name, version] = description + listed
        index = "\n".join(self.records.values()).encode()
        (self.contrib / "PACKAGES").write_bytes(index)
        (self.contrib / "PACKAGES.gz").write_bytes(gzip.compress(index))
        return path
