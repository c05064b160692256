"""Snapshots on the disk, which other processes can query while the store is being written to."""

import shutil
import tempfile
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pyoxigraph as ox
from filelock import FileLock, Timeout

from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import StoreError
from kpreason.model.terms import Terms
from kpreason.store.backends.memory import Replica
from kpreason.store.connection import Connection
from kpreason.store.nquads import as_lines
from kpreason.store.snapshot import Snapshot
from kpreason.store.sparql.copies import Patched
from kpreason.store.sparql.scope import Scope

_MOST_PATCHED, _FRESH = 2000, 5.0
"""Up to so many quads, and for so many seconds, a patch on the last backup stands in for a new one."""


@dataclass(frozen=True, eq=False)
class _Backup:
    """Of RocksDB: hard links, and so nearly free. Its folder lasts as long as this object."""

    path: Path
    dataset: Dataset
    terms: Terms
    graphs: set[str]
    taken_at: float = field(default_factory=time.monotonic)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """Its `content` can be opened for as long as this object lasts."""

    content: Patched
    dataset: Dataset
    prefixes: Mapping[str, str]
    scope: Scope
    _backup: _Backup


class Checkpoints:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._numbers = connection, count()
        self._mirror: Replica | None = None
        self._last: _Backup | None = None

    @contextmanager
    def kept(self) -> Iterator[None]:
        home = self._connection.backend.place.workspace
        for abandoned in home.glob("snapshots-*") if home else ():
            with suppress(Timeout, OSError), FileLock(abandoned / "lock", timeout=0):
                shutil.rmtree(abandoned)
        with tempfile.TemporaryDirectory(prefix="snapshots-", dir=home, ignore_cleanup_errors=True) as folder:
            self._folder = Path(folder)
            with FileLock(self._folder / "lock"):
                try:
                    yield
                finally:
                    self._mirror = self._last = None

    @property
    def can_patch(self) -> bool:
        return self._last is not None and time.monotonic() < self._last.taken_at + _FRESH

    def patched(self, snapshot: Snapshot, scope: Scope, update: Change) -> Checkpoint | None:
        """As `take`, and at far less cost; None unless the last backup is recent and nearly the same."""
        dataset, terms, last = snapshot.dataset, snapshot.terms, self._last
        if last is None or last.terms is not terms or not self.can_patch:
            return None
        change = Change.between(last.dataset, dataset)
        if len(change) > _MOST_PATCHED or last.graphs != self._connection.graph_names(dataset, update):
            return None
        content = Patched(last.path, as_lines(change.removed, terms), as_lines(change.added, terms))
        return Checkpoint(content, dataset, snapshot.prefixes, scope, last)

    def take(self, snapshot: Snapshot, scope: Scope, update: Change) -> Checkpoint:
        """Within a session. The snapshot need not be committed; `update` is what has led to it."""
        dataset, graphs = snapshot.dataset, self._connection.graph_names(snapshot.dataset, update)
        last = self._last = _Backup(self._backed_up(snapshot, graphs, update), dataset, snapshot.terms, graphs)
        weakref.finalize(last, shutil.rmtree, last.path, True)
        return Checkpoint(Patched(last.path), dataset, snapshot.prefixes, scope, last)

    def _backed_up(self, snapshot: Snapshot, graphs: set[str], update: Change) -> Path:
        connection, dataset = self._connection, snapshot.dataset
        path = self._folder / str(next(self._numbers))
        try:
            if snapshot.place.workspace and connection.backend.engine() is not None:
                connection.engine(connection.snapshot.dataset).backup(path)
                if update or dataset is not connection.snapshot.dataset:
                    fork = Replica(ox.Store(path), connection.snapshot.dataset, snapshot.terms)
                    fork.holding(dataset, graphs).flush()
            else:
                if self._mirror is None or self._mirror.terms is not snapshot.terms:
                    self._mirror = None
                    shutil.rmtree(self._folder / "mirror", ignore_errors=True)
                    self._mirror = Replica(ox.Store(self._folder / "mirror"), Dataset(), snapshot.terms)
                self._mirror.holding(dataset, graphs).backup(path)
        except OSError as error:
            raise StoreError(f"Cannot take a snapshot of the store for queries: {error}") from None
        return path
