"""Importing a course: each document's notebook, the files beside them, and the report."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from nbreg.data.files import Unavailable
from nbreg.errors import NbregError, count, listing
from nbreg.language.syntax import Call, String
from nbreg.r import data_sets
from nbreg.r.base.files import watch_files
from nbreg.r.cran.downloading import Downloader
from nbreg.teach.importing import documents, prose
from nbreg.teach.importing.luggage import Luggage, files_under
from nbreg.teach.importing.notebooks import Conversion, nodes, packages_named
from nbreg.teach.importing.trial import Finding, Trial

_WIDTH = 100
_WITHOUT_A_SERVER = "Check the address, or put the file in the course's folder and name that."


def _documents(paths: list[Path], output: Path) -> dict[Path, Path]:
    """Each one's whole path, and its path as the user would write it."""
    found: dict[Path, Path] = {}
    for path in paths:
        if path.is_dir():
            inside = [file for file in files_under(path) if _is_document(file)]
            if output.is_relative_to(path.resolve()) and output != path.resolve():
                inside = [file for file in inside if not file.resolve().is_relative_to(output)]
            if not inside:
                raise NbregError(f"{path} has no .Rmd, .qmd or .R file.")
        elif not path.exists():
            raise NbregError(f"There is no file or folder {path}.")
        elif not _is_document(path):
            raise NbregError(f"{path} is no .Rmd, .qmd or .R file. Name one, or a folder of them.")
        else:
            inside = [path]
        found |= {file.parent.resolve() / file.name: file for file in inside}
    return found


def _is_document(file: Path) -> bool:
    return file.suffix.lower() in documents.SUFFIXES


@dataclass(frozen=True)
class Settings:
    repos: list[str]
    encoding: str | None
    runs_all: bool


def _wrapped(label: str, words: str) -> str:
    return textwrap.fill(
        words,
        _WIDTH,
        initial_indent=label,
        subsequent_indent=" " * len(label),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _lines_to_change(findings: list[Finding]) -> int:
    return len({each.line for each in findings if each.fails})


def _report(name: Path, trial: Trial, findings: list[Finding]) -> Iterator[str]:
    """Lines of one cause stand together, and failures come before notes."""
    lines = _lines_to_change(findings)
    verdict = f"{count(lines, 'line')} to change" if lines else "nothing to change"
    yield f"{name}: {verdict}. {trial.ran:,} of {count(trial.statements, 'statement')} ran."
    groups: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda each: (not each.fails, each.line)):
        groups.setdefault(finding.message, []).append(finding)
    for message, group in groups.items():
        yield from (f"  {name}:{each.line}: {each.code[:_WIDTH]}" for each in group)
        if group[0].fails:
            yield from map(_wrapped, ("    Cause:  ", "    Change: "), group[0].cause_and_remedy())
        else:
            yield _wrapped("    Note:   ", message)


@dataclass
class _Importer:
    luggage: Luggage
    settings: Settings
    say: Callable[[str], None]

    def __post_init__(self) -> None:
        self.made: dict[Path, bytes] = {}  # by their place, as the luggage is
        self.lines_to_change: list[int] = []
        self._downloader = Downloader(self.settings.repos)
        self._failures: dict[str, str | None] = {}

    def _download(self, packages: list[str]) -> None:
        for name in packages:
            if name not in self._failures:
                self._failures[name] = None
                try:
                    self._downloader.install([name])
                except Unavailable as error:
                    self._failures[name] = error.message

    def _needed(self, packages: list[str], trial: Trial) -> list[str]:
        """Those that gave a data set, or attach one that did. Any that is out of reach may."""
        used = data_sets.packages_read(trial)
        lacks_data = any("install.packages" in each.message for each in trial.findings)
        needed: list[str] = []
        for name in packages:
            path = data_sets.SearchPath(Trial(), also=[name])
            is_unknown = lacks_data and self._failures[name] and name not in path.stored
            if is_unknown:
                self.say(f"No data sets of {name} were downloaded. {self._failures[name]}")
            if is_unknown or not used.isdisjoint(path.order):
                needed += [name] if is_unknown or name in path.stored else []
        return [*needed, *sorted(used - set(needed))]

    def _as_for_the_course(self, finding: Finding) -> Finding:
        """With the course's folder for the scratch one, and its file for one that is missing."""
        message = finding.message
        missing = re.search(r'There is no file "(.+?)" in |([^/]+) can\'t be fetched', message)
        if missing and finding.fails:
            advice = self.luggage.advice(missing[1] or missing[2])
            if advice or missing[2]:
                message = f"{finding.cause_and_remedy()[0]} {advice or _WITHOUT_A_SERVER}"
        scratch, bound = self.luggage.scratch, self.luggage.bound
        return replace(finding, message=message.replace(str(scratch), str(bound)))

    def _pack(self, parts: list[documents.Text | documents.Chunk], folder: Path) -> None:
        """What the text links to, and what code that didn't run would have read."""
        texts = (part.markdown for part in parts if isinstance(part, documents.Text))
        names = [name for text in texts for name in prose.linked_files(text)]
        for node in nodes(parts):
            if isinstance(node, String):
                names.append(node.value)
            elif isinstance(node, Call) and node.function.rpartition("::")[2] == "here":
                self.made[self.luggage.mark_for(folder)] = b""
        for name in names:
            if not name.lower().endswith((".rmd", ".qmd")):  # they may hide solutions
                self.luggage.bring_named(name)

    def add(self, file: Path, name: Path, document: documents.Document) -> None:
        named = [each for each in packages_named(document) if each not in data_sets.WITHOUT_DATA]
        self._download(named)
        trial = Trial()
        watch_files(trial, self.luggage.watch)
        with contextlib.chdir(self.luggage.stage(file.parent)):
            conversion = Conversion(document, trial, self.settings.runs_all)
            self._pack(conversion.kept, file.parent)
            findings = [self._as_for_the_course(each) for each in trial.findings]
        place = file.relative_to(self.luggage.bound).with_suffix(".ipynb")
        if place in self.made:
            place = place.with_name(f"{file.name}.ipynb")
        self.made[place] = conversion.notebook(self._needed(named, trial), self.settings.repos)
        self.lines_to_change.append(_lines_to_change(findings))
        self.say("\n".join(_report(name, trial, findings)))
        if chunks := conversion.unevaluated:
            self.say(f"  Kept as text: {count(chunks, 'chunk')} with eval = FALSE. See --run-all.")
        self.say("")

    def deliver(self, output: Path) -> None:
        """The output mirrors the smallest folder that has it all. What is there already stays."""
        sources = self.luggage.sources
        top = Path(os.path.commonpath([each.parent for each in (*self.made, *sources)]))
        written: list[Path] = []
        for place in (*self.made, *sources):
            target = output / place.relative_to(top)
            try:
                contents = self.made[place] if place in self.made else sources[place].read_bytes()
                if not os.path.lexists(target):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("xb") as stream:
                        stream.write(contents)
                    written.append(place)
                elif not target.is_file() or target.read_bytes() != contents:
                    self.say(f"Kept {target} as it was. To have it made anew, remove it first.")
            except OSError as error:
                raise NbregError(f"{target} can't be written: {error.strerror}.") from None
        notebooks = [each for each in written if each in self.made and each.suffix == ".ipynb"]
        self.say(f"Wrote {count(len(notebooks), 'notebook')} to {output}.")
        if copied := [each.relative_to(top).as_posix() for each in written if each in sources]:
            self.say(_wrapped("Copied ", f"{listing(copied, len(copied))}."))


def import_course(
    paths: list[Path], output: Path, settings: Settings, say: Callable[[str], None]
) -> None:
    """A file that can't be read doesn't stop the others. It is an error at the end."""
    if output.exists() and not output.is_dir():
        raise NbregError(f"{output} is a file. Name a folder as --output.")
    files = _documents(paths, output.resolve())
    course = Path(os.path.commonpath([file.parent for file in files]))
    unread = []
    with tempfile.TemporaryDirectory(prefix="nbreg-import-") as scratch:
        importer = _Importer(Luggage(course, Path(scratch).resolve()), settings, say)
        for file, name in files.items():
            try:
                document = documents.read(file, settings.encoding)
            except NbregError as error:
                unread.append(f"{name} was not imported. {error.message}")
            else:
                importer.add(file, name, document)
    if lines := importer.lines_to_change:
        importer.deliver(output)
        say(f"Ready to run: {lines.count(0)} of {len(lines)}. Lines to change: {sum(lines):,}.")
    if unread:
        raise NbregError("\n".join(unread))
