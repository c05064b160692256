"""A store in a folder. It is open only while in use, so that other programs can take their turn."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pyoxigraph as ox
from filelock import FileLock, Timeout

from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import LockedError, StoreError
from kpreason.model.progress import log
from kpreason.store import journal
from kpreason.store.backend import Backend
from kpreason.store.cache import load_datasets, save_datasets
from kpreason.store.disk import replacing

WORKSPACE = "kpreason"
LARGE_CHANGE = 20_000
OWN_PATIENCE = 3600.0
"""Seconds to wait for another kpreason, which will let go. $KPREASON_LOCK_WAIT replaces both patiences."""
FOREIGN_PATIENCE = 3.0
"""Seconds to wait for any other program, which may never let go."""


class Folder(Backend):
    workspace: Path
    sees_every_write = True

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path, self.name, self.workspace = path.absolute(), str(path), path.absolute() / WORKSPACE
        self._store: ox.Store | None = None
        self._manifest, self._used_at = "", 0.0
        self._known_at = ""  # the stamp at which `known` was true
        self._cached: Dataset | None = None  # what the cache file holds, if that is known
        self._cache_label = ""

    @contextmanager
    def hold(self, *, create: bool, trust: bool) -> Iterator[None]:
        existed = self.path.exists()
        self._check_is_store(create)
        try:
            self.workspace.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(f"Cannot use {self.name} as a store: {error.strerror}.") from None
        try:
            with self._turn():
                self._begin()
                try:
                    yield
                finally:
                    self._end()
        finally:
            if not self._exists():  # nothing was written, so leave nothing behind
                self._tidy_away(existed)

    def _exists(self) -> bool:
        return (self.path / "CURRENT").exists()

    def _check_is_store(self, create: bool) -> None:
        if self._exists() or (self.workspace / "journal").exists():
            return
        if self.path.is_file():
            raise StoreError(f"{self.name} is a file. A store is a folder, and comes first: kpreason COMMAND STORE ...")
        being_made = (self.workspace / "lock").exists()
        if self.path.exists() and not being_made and any(self.path.iterdir()):
            raise StoreError(f"{self.name} is not a store, and not empty either. Name a store, or a new folder.")
        if not create and not being_made:
            raise StoreError(f"There is no store at {self.name}. Make one with: kpreason load {self.name} FILE")

    def _tidy_away(self, existed: bool) -> None:
        with suppress(Timeout, OSError), FileLock(self.workspace / "queue", timeout=0):  # unless someone waits
            with FileLock(self.workspace / "lock", timeout=0):
                if not self._exists() and not (self.workspace / "journal").exists():
                    shutil.rmtree(self.workspace)
            if not existed:
                self.path.rmdir()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Whoever waits holds the queue, so a busy server cannot take the lock again and again ahead of them."""
        patience = _patience(OWN_PATIENCE)
        with ExitStack() as held:
            try:
                with FileLock(self.workspace / "queue").acquire(patience, 0.005):
                    lock = FileLock(self.workspace / "lock")
                    try:
                        held.enter_context(lock.acquire(min(2.0, patience), 0.005))
                    except Timeout:
                        log.info("Waiting for another kpreason to finish with %s", self.name)
                        held.enter_context(lock.acquire(patience, 0.02))
            except Timeout:
                raise LockedError(f"{self.name} is locked: another kpreason is still working on it.") from None
            except OSError as error:
                raise StoreError(f"Cannot lock {self.name}: {error.strerror}.") from None
            yield

    def is_free(self) -> bool:
        with suppress(Timeout, OSError), FileLock(self.workspace / "lock", timeout=0):
            return True
        return False

    def _begin(self) -> None:
        stamp = self.stamp()
        if stamp != self._known_at:
            self.known = self._cached = None
            try:
                label, _, vouched = (self.workspace / "stamp").read_text("ascii").partition(" ")
            except (OSError, ValueError):
                label = vouched = ""
            self._cache_label = label if vouched == stamp else ""
        self._known_at = stamp
        if (self.workspace / "journal").exists():
            log.warning("Finishing a write to %s that was interrupted.", self.name)
            self.known, self._cache_label = None, ""
            try:
                journal.finish(self.workspace / "journal", self.engine())
            except OSError as error:
                self._store = None
                raise StoreError(f"Cannot finish an interrupted write to {self.name}: {error}") from None

    def _end(self) -> None:
        self._used_at = time.monotonic()
        if self._store is not None:
            self._store = None  # closes the database
            self._known_at = self.stamp()
            # Every opening starts a new manifest, so this notices a program that slipped in before the stamp.
            if self._current_manifest() != self._manifest:
                self.known, self._cache_label = None, ""
        if not self._exists():
            return
        with suppress(OSError):  # the cache is optional, on a full disk too
            for diary in self.path.glob("LOG.old.*"):  # RocksDB's diagnostics: 150 KB more at every opening
                diary.unlink()
            if self.known is not None and self.known is not self._cached:
                self._cache_label = ""
                if not self.is_watched:
                    label = os.urandom(8).hex()
                    save_datasets(self.workspace / "cache.npz", {"": self.known}, self.terms, label)
                    self._cached, self._cache_label = self.known, label
            with replacing(self.workspace / "stamp") as file:
                file.write(f"{self._cache_label} {self._known_at}".encode())

    def save_cache(self, idle_for: float) -> None:
        if self.known is not self._cached and not self.has_changed() and time.monotonic() >= self._used_at + idle_for:
            deferring, self.is_watched = self.is_watched, False
            try:
                with self.hold(create=False, trust=True):
                    self._cached = None
            finally:
                self.is_watched, self._cached = deferring, self.known

    def _current_manifest(self) -> str:
        return (self.path / "CURRENT").read_text()

    def has_changed(self) -> bool:
        return self.known is None or self.stamp() != self._known_at

    def stamp(self) -> str:
        """RocksDB writes only by making or growing these files."""
        found = []
        with suppress(FileNotFoundError):
            for entry in os.scandir(self.path):
                if entry.name.endswith((".log", ".sst")) or entry.name.startswith("MANIFEST"):
                    with suppress(FileNotFoundError):
                        found.append((entry.name, entry.stat().st_mtime_ns, entry.stat().st_size))
        return hashlib.sha256(repr(sorted(found)).encode()).hexdigest()

    def engine(self) -> ox.Store:
        deadline = time.monotonic() + _patience(FOREIGN_PATIENCE)
        while self._store is None:
            untouched = self.stamp() == self._known_at
            try:
                self._store = ox.Store(self.path)
            except (OSError, RuntimeError) as error:
                if "lock" not in str(error).lower().replace(str(self.path).lower(), ""):
                    raise StoreError(f"Cannot open the store {self.name}: {error}") from None
                if time.monotonic() > deadline:
                    raise LockedError(
                        f"{self.name} is locked: another program has it open. Close that program and try again."
                    ) from None
                time.sleep(0.05)
                continue
            self._manifest = self._current_manifest()
            if not untouched:
                self.known, self._cache_label = None, ""
        return self._store

    def _read(self) -> Dataset:
        if not self._exists():
            return Dataset()
        if self._cache_label and (found := load_datasets(self.workspace / "cache.npz", self.terms, self._cache_label)):
            self._cached = found[""]
            return self._cached
        try:
            return super()._read()
        except (OSError, RuntimeError) as error:
            raise StoreError(f"Cannot read the store {self.name}: {error}") from None

    def write(self, change: Change) -> None:
        self.engine()  # first, since opening may show that another program has written meanwhile
        super().write(change)

    def _write(self, change: Change) -> None:
        self._cache_label = ""
        if len(change) < LARGE_CHANGE:
            super()._write(change)
        else:
            journal.write(self.workspace / "journal", self.engine(), change, self.terms)


def _patience(default: float) -> float:
    try:
        return float(os.environ.get("KPREASON_LOCK_WAIT", default))
    except ValueError:
        raise StoreError("KPREASON_LOCK_WAIT must be a number of seconds.") from None
