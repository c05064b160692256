"""Frozen copies of a store, which other processes can query while it is being written to."""

from __future__ import annotations

import shutil
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pyoxigraph as ox
from filelock import FileLock, Timeout

from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import StoreError
from kpreason.store.connection import Connection
from kpreason.store.folder import Folder
from kpreason.store.queries import Query
from kpreason.store.transaction import transact


@dataclass(frozen=True, eq=False)
class Snapshot:
    path: Path
    content: Dataset
    template: Query
    """A query without a text, which has the prefixes and the default graph."""


class Snapshots:
    """Takes one after every commit. A snapshot is a RocksDB checkpoint: hard links, and so nearly free."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._latest: Snapshot | None = None
        self._readers = Counter[Snapshot]()
        self._state = threading.Lock()
        self._taken, self._taking, self._failure = 0, False, ""
        self._mirror: tuple[ox.Store, Dataset] | None = None

    def __enter__(self) -> Snapshots:
        with self._connection.session(create=True):
            home = self._connection.backend.workspace
            for abandoned in home.glob("snapshots-*") if home else ():
                with suppress(Timeout, OSError), FileLock(abandoned / "lock", timeout=0):
                    shutil.rmtree(abandoned)
            self._folder = Path(tempfile.mkdtemp(prefix="snapshots-", dir=home))
            self._claim = FileLock(self._folder / "lock", thread_local=False)
            self._claim.acquire()
            self._take()
            self._connection.listeners.append(self._take)
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.listeners.remove(self._take)
        self._mirror = None
        self._claim.release()
        shutil.rmtree(self._folder, ignore_errors=True)

    @contextmanager
    def latest(self) -> Iterator[Snapshot]:
        self._catch_up()
        with self._state:
            if self._failure or (snapshot := self._latest) is None:
                raise StoreError(self._failure)
            self._readers[snapshot] += 1
        try:
            yield snapshot
        finally:
            self._release(snapshot)

    def _catch_up(self) -> None:
        """Look for another program's write, unless that would mean waiting for the watcher."""
        connection, backend = self._connection, self._connection.backend
        if connection.lock.acquire(blocking=False):
            try:
                if self._failure or (backend.sees_every_write and backend.has_changed() and backend.is_free()):
                    with connection.session(trust=True):
                        pass
            finally:
                connection.lock.release()

    def _release(self, snapshot: Snapshot) -> None:
        with self._state:
            self._readers[snapshot] -= 1
            if self._readers[snapshot]:
                return
            del self._readers[snapshot]
        shutil.rmtree(snapshot.path, ignore_errors=True)

    def _take(self) -> None:
        connection, old = self._connection, self._latest
        if self._taking or (old is not None and old.content is connection.dataset):
            return
        self._taking, self._taken = True, self._taken + 1  # preparing a query may itself write, and call this again
        try:
            template, path = connection.prepare(""), self._folder / str(self._taken)
            self._on_disk().backup(path)
        except OSError as error:  # the write itself has succeeded, so this is an error for readers alone
            self._failure = f"Cannot take a snapshot of the store for queries: {error}"
            return
        finally:
            self._taking = False
        with self._state:
            self._latest, self._failure = Snapshot(path, connection.dataset, template), ""
            self._readers[self._latest] += 1
        if old is not None:
            self._release(old)

    def _on_disk(self) -> ox.Store:
        connection = self._connection
        if isinstance(connection.backend, Folder):
            return connection.backend.engine()
        store, content = self._mirror or (ox.Store(self._folder / "mirror"), Dataset())
        transact(store, Change.between(content, connection.dataset), connection.terms)
        self._mirror = store, connection.dataset
        return store
