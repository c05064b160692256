"""Following source files: what a file no longer says leaves the store."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from kpreason.model.errors import InputError, KpreasonError
from kpreason.model.progress import log
from kpreason.runs.intake import Intake, located
from kpreason.store.connection import Connection
from kpreason.store.formats.files import STANDARD_INPUT, rdf_files_below
from kpreason.store.formats.parsing import Document, parse_file

Listing = dict[Path, tuple[int, int, int]]


class Sources:
    def __init__(self, connection: Connection, paths: Sequence[str | os.PathLike[str]]) -> None:
        self._connection = connection
        for path in map(Path, paths):
            if path == STANDARD_INPUT or not path.exists():
                raise InputError(f"{path}: no such file or folder to watch.")
        roots = [located(Path(path)) for path in paths]
        self._folders = {root: root if root.is_dir() else root.parent for root in roots}
        self._seen: Listing | None = None if roots else {}
        self.errors: dict[Path, str] = {}
        """Why each broken file could not be read."""

    def listing(self) -> Listing:
        found = {}
        for root in self._folders:
            for path in rdf_files_below(root) if root.is_dir() else [root]:
                with suppress(OSError):
                    stat = path.stat()
                    found[path] = stat.st_mtime_ns, stat.st_size, stat.st_ino
        return found

    def have_changed(self) -> bool:
        return self.listing() != self._seen

    def follow(self) -> None:
        """Within a session: bring the store in line with the files, and commit."""
        if (listing := self.listing()) == self._seen:
            return
        intake, seen = Intake(self._connection), self._seen or {}
        self.errors = {path: error for path, error in self.errors.items() if path in listing}
        for path in (path for path, stamp in listing.items() if seen.get(path) != stamp):
            try:
                intake.take_file(path, _parse, is_followed=True)
                self.errors.pop(path, None)
            except KpreasonError as error:
                self._complain(path, str(error))
        present = [root for root, folder in self._folders.items() if folder.is_dir()]
        for root in self._folders.keys() - present:  # moved or unmounted, which is not deleting its files
            self._complain(root, f"The folder {self._folders[root]} is gone")
        intake.miss(present)
        intake.finish(replacing=True, verdicts=False)
        self._connection.commit()
        self._seen = listing

    def _complain(self, path: Path, problem: str) -> None:
        self.errors[path] = problem
        log.warning("%s. Its last good content stays.", problem.rstrip("."))


def _parse(path: Path) -> Document:
    document = parse_file(path)
    if not len(document.table):  # how a file looks between an editor's truncating and writing it
        raise InputError(f"{path} is empty. To remove its triples, delete it.")
    return document
