"""Frozen copies of a store, which other processes can query while it is being written to."""

from __future__ import annotations

import shutil
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pyoxigraph as ox
from filelock import FileLock, Timeout

from kpreason.model.dataset import Dataset
from kpreason.model.errors import StoreError
from kpreason.store.backends.memory import Replica
from kpreason.store.connection import Connection
from kpreason.store.sparql.scope import Scope


@dataclass(frozen=True, eq=False)
class Snapshot:
    path: Path
    content: Dataset
    prefixes: Mapping[str, str]
    scope: Scope


class Snapshots:
    """A snapshot is a RocksDB checkpoint: hard links, and so nearly free.

    One is taken after each commit that leaves the deductions current. After any other, the next reader waits for the
    watcher to bring them along, or does so itself with `settle`.
    """

    def __init__(self, connection: Connection, is_settled: Callable[[], bool], settle: Callable[[], None]) -> None:
        self._connection, self._is_settled, self._settle = connection, is_settled, settle
        self._latest: Snapshot | None = None
        self._readers = Counter[Snapshot]()
        self._state, self._numbers = threading.Lock(), count()
        self._is_behind, self._taking = True, False
        self._mirror: Replica | None = None

    def __enter__(self) -> Snapshots:
        with self._connection.session(create=True):
            home = self._connection.backend.workspace
            for abandoned in home.glob("snapshots-*") if home else ():
                with suppress(Timeout, OSError), FileLock(abandoned / "lock", timeout=0):
                    shutil.rmtree(abandoned)
            self._folder = Path(tempfile.mkdtemp(prefix="snapshots-", dir=home))
            self._claim = FileLock(self._folder / "lock", thread_local=False)
            self._claim.acquire()
            self._noticed()
            self._connection.listeners.append(self._noticed)
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.listeners.remove(self._noticed)
        self._mirror = None
        self._claim.release()
        shutil.rmtree(self._folder, ignore_errors=True)

    @contextmanager
    def latest(self) -> Iterator[Snapshot]:
        """One that has every write which was acknowledged before this call."""
        self._catch_up()
        with self._state:
            snapshot = self._latest
            assert snapshot is not None
            self._readers[snapshot] += 1
        try:
            yield snapshot
        finally:
            self._release(snapshot)

    @contextmanager
    def of_session(self) -> Iterator[Path]:
        """Within a session: the dataset as it is now, committed or not."""
        if self._latest is not None and self._latest.content is self._connection.dataset:
            yield self._latest.path
            return
        path = self._checkpoint()
        try:
            yield path
        finally:
            shutil.rmtree(path, ignore_errors=True)

    def _catch_up(self) -> None:
        """Also looks for another program's write, unless that would mean waiting for the watcher."""
        connection, backend = self._connection, self._connection.backend
        outdated = self._latest if self._is_behind else False
        while not connection.lock.acquire(timeout=0.005 if outdated is not False else 0):
            if outdated is not self._latest:
                return
        try:
            if self._is_behind or (backend.sees_every_write and backend.has_changed() and backend.is_free()):
                with connection.session(trust=True):
                    self._settle()
                    self._take()
        finally:
            connection.lock.release()

    def _release(self, snapshot: Snapshot) -> None:
        with self._state:
            self._readers[snapshot] -= 1
            if self._readers[snapshot]:
                return
            del self._readers[snapshot]
        shutil.rmtree(snapshot.path, ignore_errors=True)

    def _is_current(self) -> bool:
        return self._latest is not None and self._latest.content is self._connection.dataset

    def _noticed(self) -> None:
        if not self._taking and not self._is_current():
            self._is_behind = True
            if self._is_settled():
                with suppress(StoreError):  # the write itself has succeeded, so this is an error for readers alone
                    self._take()

    def _take(self) -> None:
        connection, old = self._connection, self._latest
        if not self._is_current():
            self._taking = True  # finding the scope may itself write
            try:
                scope = connection.scope(commit=True)
                snapshot = Snapshot(self._checkpoint(), connection.dataset, connection.prefixes, scope)
            finally:
                self._taking = False
            with self._state:
                self._latest = snapshot
                self._readers[snapshot] += 1
            if old is not None:
                self._release(old)
        self._is_behind = False

    def _checkpoint(self) -> Path:
        connection, path = self._connection, self._folder / str(next(self._numbers))
        try:
            if connection.backend.workspace and (store := connection.backend.engine()) is not None:
                store.backup(path)
                if not connection.is_committed:
                    fork = Replica(ox.Store(path), connection.backend.read(), connection.terms)
                    fork.holding(connection.dataset, connection.graph_names()).flush()
            else:
                self._mirror = self._mirror or Replica(ox.Store(self._folder / "mirror"), Dataset(), connection.terms)
                self._mirror.holding(connection.dataset, connection.graph_names()).backup(path)
        except OSError as error:
            raise StoreError(f"Cannot take a snapshot of the store for queries: {error}") from None
        return path
