"""Frozen copies of a store, which other processes can query while it is being written to."""

from __future__ import annotations

import shutil
import tempfile
import threading
import time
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

    The first reader after a write takes one, once `settle` has brought the deductions along. Those that come meanwhile
    share it.
    """

    def __init__(self, connection: Connection, settle: Callable[[], None]) -> None:
        self._connection, self._settle = connection, settle
        self._latest: Snapshot | None = None
        self._readers = Counter[Snapshot]()
        self._state, self._numbers = threading.Lock(), count()
        self._is_behind, self._turn = True, threading.Lock()
        self._taken_from = 0.0  # when the session began that took the latest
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
            self._connection.backend.engine()  # a new folder is kept only once it holds a database
            self._connection.listeners.append(self._noticed)
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.listeners.remove(self._noticed)
        self._mirror = None
        self._claim.release()
        shutil.rmtree(self._folder, ignore_errors=True)

    @contextmanager
    def latest(self, *, wait: bool = True) -> Iterator[Snapshot]:
        """One with every write that was acknowledged before this call, or without `wait` the one before that may do."""
        if wait or self._latest is None or not self._turn.locked():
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
        connection, asked = self._connection, time.monotonic()
        with self._turn:
            if self._taken_from < asked and (
                any(connection.logbook.waiting()) or self._is_behind or self._is_changed()
            ):
                with connection.lock:
                    began = time.monotonic()
                    with connection.session(trust=True, reading=True):
                        self._settle()
                        self._take()
                self._taken_from = began

    def _is_changed(self) -> bool:
        """By another program, as far as that can be told without waiting."""
        lock, backend = self._connection.lock, self._connection.backend
        if not lock.acquire(blocking=False):
            return False
        try:
            return backend.sees_every_write and backend.has_changed() and backend.is_free()
        finally:
            lock.release()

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
        self._is_behind = not self._is_current()

    def _take(self) -> None:
        connection, old = self._connection, self._latest
        if not self._is_current():
            scope = connection.scope(commit=True)
            snapshot = Snapshot(self._checkpoint(), connection.dataset, connection.prefixes, scope)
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
