"""Following source files: what a file no longer says leaves the store."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from kpreason.model.dataset import Dataset
from kpreason.model.errors import InputError, KpreasonError, StoreError
from kpreason.model.progress import log
from kpreason.model.vocabulary import DECISIONS, OWN_GRAPHS
from kpreason.store.cache import load_datasets, save_datasets
from kpreason.store.connection import Connection, source_key
from kpreason.store.formats.files import STANDARD_INPUT, rdf_files_below
from kpreason.store.formats.parsing import parse_file

Listing = dict[Path, tuple[int, int, int]]


class Sources:
    """Each file owns the quads that it brought. A quad that was there by other means stays when the file drops it."""

    def __init__(self, connection: Connection, paths: Sequence[str | os.PathLike[str]]) -> None:
        self._connection = connection
        self._roots = [Path(path).absolute() for path in paths]
        for path in map(Path, paths):
            if path == STANDARD_INPUT or not path.exists():
                raise InputError(f"{path}: no such file or folder to watch.")
        self._seen: Listing = {}
        self._owned: dict[str, Dataset] | None = None
        self.errors: dict[Path, str] = {}
        """Why each broken file could not be read."""

    def listing(self) -> Listing:
        found = {}
        for root in self._roots:
            for path in rdf_files_below(root) if root.is_dir() else [root]:
                with suppress(OSError):
                    stat = path.stat()
                    found[path] = stat.st_mtime_ns, stat.st_size, stat.st_ino
        return found

    def have_changed(self) -> bool:
        return self.listing() != self._seen

    def follow(self) -> None:
        """Within a session: bring the store in line with the files, and commit."""
        connection, listing = self._connection, self.listing()
        if not self._roots or (listing == self._seen and self._owned is not None):
            return
        before = self._recall() if self._owned is None else self._owned
        owned = {name: quads for name, quads in before.items() if Path(name) in listing or not self._covers(Path(name))}
        self.errors = {path: error for path, error in self.errors.items() if path in listing}
        theirs = Dataset.union(list(before.values()))
        for path in (path for path, stamp in listing.items() if self._seen.get(path) != stamp):
            was_loaded = source_key(str(path.resolve())) in connection.meta.salts and str(path) not in before
            if (content := self._read(path, listing[path], str(path) in before)) is not None:
                owned[str(path)] = content if was_loaded else content - ((content & connection.dataset) - theirs)
        now = Dataset.union(list(owned.values()))
        # Remembered before and after, so that whenever the process ends, no quad is left without its owner.
        self._remember({name: before.get(name, Dataset()) | owned.get(name, Dataset()) for name in {*before, *owned}})
        fresh = Dataset.union([quads for name, quads in owned.items() if quads is not before.get(name)])
        connection.dataset = (connection.dataset - (theirs - now)) | fresh
        connection.commit()
        self._remember(owned)
        self._owned, self._seen = owned, listing

    def _covers(self, path: Path) -> bool:
        return any(path.is_relative_to(root) for root in self._roots)

    def _read(self, path: Path, stamp: tuple[int, int, int], is_known: bool) -> Dataset | None:
        try:
            if is_known and not stamp[1]:  # how a file looks between an editor's truncating and writing it
                raise InputError(f"{path} is empty. To remove its triples, delete it.")
            content = self._connection.content_of(parse_file(path))
        except KpreasonError as error:
            self.errors[path] = str(error)
            log.warning("%s Its last good content stays.", str(error).rstrip(".") + ".")
            return None
        self.errors.pop(path, None)
        return content.without({*OWN_GRAPHS, DECISIONS})

    def _recall(self) -> dict[str, Dataset]:
        workspace = self._connection.backend.workspace
        return (workspace and load_datasets(workspace / "sources.npz", self._connection.terms)) or {}

    def _remember(self, owned: dict[str, Dataset]) -> None:
        if workspace := self._connection.backend.workspace:
            try:
                save_datasets(workspace / "sources.npz", owned, self._connection.terms)
            except OSError as error:
                raise StoreError(f"Cannot write to {workspace}: {error.strerror}.") from None
