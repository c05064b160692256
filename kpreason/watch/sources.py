"""Following source files: what a file no longer says leaves the store."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from kpreason.model.errors import InputError, KpreasonError
from kpreason.model.progress import log
from kpreason.runs.intake import Intake
from kpreason.runs.loading import is_table, require_tables
from kpreason.runs.places import located
from kpreason.runs.rows import Mapped
from kpreason.runs.upkeep import Follow
from kpreason.store.formats.catalogs import with_imports
from kpreason.store.formats.files import STANDARD_INPUT, rdf_files_below
from kpreason.store.formats.parsing import Document, parse_file

Listing = dict[Path, tuple[int, int, int]]


class Sources:
    def __init__(self, paths: Sequence[str | os.PathLike[str]], mapped: Mapped) -> None:
        require_tables(paths, mapped)
        for path in map(Path, paths):
            if path == STANDARD_INPUT or not path.exists():
                raise InputError(f"{path}: no such file or folder to watch.")
        self._roots = [located(Path(path)) for path in paths]
        self._mapped = mapped
        self._seen: Listing | None = None if paths else {}
        self.errors: dict[Path, str] = {}
        """Why each broken file could not be read."""

    def listing(self) -> Listing:
        found = {}
        for root in self._roots:
            for path in with_imports(rdf_files_below(root) if root.is_dir() else [root]):
                with suppress(OSError):
                    stat = path.stat()
                    found[path] = stat.st_mtime_ns, stat.st_size, stat.st_ino
        return found

    def have_changed(self) -> bool:
        return self.listing() != self._seen

    @contextmanager
    def changes(self) -> Iterator[Follow | None]:
        """What takes the changed files in, if there are any. They count as seen unless the block fails."""
        listing = self.listing()
        yield None if listing == self._seen else partial(self._follow, listing)
        self._seen = listing

    def _follow(self, listing: Listing, intake: Intake) -> None:
        seen = self._seen or {}
        self.errors = {path: error for path, error in self.errors.items() if path in listing}
        # What a table's cells mean changes with any vocabulary.
        intake.expect(changed := [path for path, stamp in listing.items() if seen.get(path) != stamp or is_table(path)])
        for path in sorted(changed, key=is_table):
            try:
                read = partial(intake.table, mapped=self._mapped) if is_table(path) else _parse
                intake.take_file(path, read, is_followed=True)
                self.errors.pop(path, None)
            except KpreasonError as error:
                if self._seen is None and is_table(path):  # as for a missing --base, which no edit would mend
                    raise
                self._complain(path, str(error))
        for folder in intake.miss(self._roots, listing):
            self._complain(folder, f"The folder {folder} is gone, or is not mounted")

    def _complain(self, path: Path, problem: str) -> None:
        self.errors[path] = problem
        log.warning("%s. Its last good content stays.", problem.rstrip("."))


def _parse(path: Path) -> Document:
    document = parse_file(path)
    if not len(document.table):  # how a file looks between an editor's truncating and writing it
        raise InputError(f"{path} is empty. To remove its triples, delete it.")
    return document
