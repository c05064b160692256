"""Snapshots on the disk, which other processes can query while the store is being written to."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pyoxigraph as ox
from filelock import FileLock, Timeout

from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import StoreError
from kpreason.store.backends.memory import Replica
from kpreason.store.connection import Connection
from kpreason.store.snapshot import Snapshot
from kpreason.store.sparql.scope import Scope


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """Of RocksDB: hard links, and so nearly free. Its folder lasts as long as this object."""

    path: Path
    dataset: Dataset
    prefixes: Mapping[str, str]
    scope: Scope


class Checkpoints:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._numbers = connection, count()
        self._mirror: Replica | None = None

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
                    self._mirror = None

    def take(self, snapshot: Snapshot, scope: Scope, update: Change) -> Checkpoint:
        """Within a session. The snapshot need not be committed; `update` is what has led to it."""
        connection, dataset = self._connection, snapshot.dataset
        path = self._folder / str(next(self._numbers))
        try:
            if snapshot.place.workspace and connection.backend.engine() is not None:
                connection.engine(connection.snapshot.dataset).backup(path)
                if update or dataset is not connection.snapshot.dataset:
                    fork = Replica(ox.Store(path), connection.snapshot.dataset, snapshot.terms)
                    fork.holding(dataset, connection.graph_names(dataset, update)).flush()
            else:
                if self._mirror is None or self._mirror.terms is not snapshot.terms:
                    self._mirror = None
                    shutil.rmtree(self._folder / "mirror", ignore_errors=True)
                    self._mirror = Replica(ox.Store(self._folder / "mirror"), Dataset(), snapshot.terms)
                self._mirror.holding(dataset, connection.graph_names(dataset, update)).backup(path)
        except OSError as error:
            raise StoreError(f"Cannot take a snapshot of the store for queries: {error}") from None
        checkpoint = Checkpoint(path, dataset, snapshot.prefixes, scope)
        weakref.finalize(checkpoint, shutil.rmtree, path, True)
        return checkpoint
