"""A store in a folder. It is open only while in use, so that other programs can take their turn."""

import os
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import pyoxigraph as ox
from filelock import FileLock, Timeout

from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import LockedError, StoreError
from kpreason.model.progress import log
from kpreason.store.backends import database, layout
from kpreason.store.backends.base import Access, Backend, Place
from kpreason.store.backends.journal import Journal
from kpreason.store.backends.layout import WORKSPACE
from kpreason.store.backends.memory import graphs_after
from kpreason.store.backends.transaction import transact
from kpreason.store.cache import load_datasets, pack_datasets, save_arrays
from kpreason.store.disk import replacing
from kpreason.store.nquads import QuadTable

LARGE_CHANGE = 20_000
_LINGER, _LONGEST = 0.1, 0.5
"""Seconds that a watched store stays open after a write, and in all. To open it takes longer than most writes."""


class Folder(Backend):
    sees_every_write = True

    def __init__(self, path: Path) -> None:
        self.path, self.workspace = path.absolute(), path.absolute() / WORKSPACE
        super().__init__(Place(str(path), self.workspace, self.workspace))
        self._journal = Journal(self.workspace)
        self._store: ox.Store | None = None
        self._access, self._held, self._using = Access.READ, ExitStack(), threading.RLock()
        self._taken_at = self._kept_until = 0.0  # 0 while it is not held, and while it is not kept
        self._obstacle = ""  # why nothing can be written during this hold
        self._is_unfinished = False  # true from the start of a new database until its first write has succeeded
        self._manifest, self._used_at = "", 0.0
        self._known_at = ""  # the stamp at which `known` was true
        self._cached: Dataset | None = None  # what the cache file holds, if that is known
        self._cache_label = ""
        self._graphs: tuple[Dataset | None, set[str]] = None, set()  # the names that go with that content

    @contextmanager
    def hold(self, access: Access, *, trust: bool) -> Iterator[None]:
        with self._using:
            self._let_go_if_due()
            self._access = access
            try:
                if not self._taken_at:
                    self._take(access)
                yield
            except BaseException as error:
                _release(error)
                self.let_go()
                raise
            if self._store is None or self._obstacle:
                self.let_go()
            self._let_go_if_due()

    def _take(self, access: Access) -> None:
        existed = self.path.exists()
        layout.require_store(self.path, self.name, may_create=access is Access.CREATE)
        self._held.callback(layout.tidy_away, self.path, existed=existed)
        if access is Access.READ and not self.workspace.exists():
            self._obstacle = f"{self.name} is another program's store."
        else:
            self._obstacle = self._take_turn(self._held, access)
        self._taken_at = time.monotonic()
        self._begin()

    def let_go(self) -> None:
        with self._using, self._held:
            was_held, self._taken_at, self._kept_until = self._taken_at, 0.0, 0.0
            if was_held:
                self._end()

    def _let_go_if_due(self) -> None:
        with self._using:
            if time.monotonic() >= self._kept_until:
                self.let_go()

    def _linger(self) -> None:
        def wait() -> None:
            while until := self._kept_until:
                time.sleep(max(until - time.monotonic(), 0))
                self._let_go_if_due()

        was_kept, self._kept_until = self._kept_until, min(time.monotonic() + _LINGER, self._taken_at + _LONGEST)
        if not was_kept:
            threading.Thread(target=wait, name="kpreason-closer").start()

    def _take_turn(self, held: ExitStack, access: Access) -> str:
        try:
            held.enter_context(database.turn(self.workspace, self.name))
        except StoreError as error:
            if access is not Access.READ or isinstance(error, LockedError):
                raise
            return str(error)
        return ""

    def _exists(self) -> bool:
        return database.exists(self.path)

    def is_free(self) -> bool:
        if self._kept_until:
            return True
        with suppress(Timeout, OSError), FileLock(self.workspace / "lock", timeout=0):
            return True
        return False

    def _begin(self) -> None:
        stamp = database.stamp(self.path)
        if stamp != self._known_at:
            self.known = self._cached = None
            try:
                label, _, vouched = (self.workspace / "stamp").read_text("ascii").partition(" ")
            except (OSError, ValueError):
                label = vouched = ""
            self._cache_label = label if vouched == stamp else ""
        self._known_at = stamp
        if self._journal.exists():
            self._forget()
            try:
                self._journal.finish(self._writer())
                log.info("Cleared up after an interrupted write to %s.", self.name)
            except (OSError, StoreError) as error:
                self._store, self._obstacle = None, f"Cannot clear up after a write to {self.name}: {error}"
                if self._access is not Access.READ:
                    raise StoreError(self._obstacle) from None

    def _forget(self) -> None:
        self.known, self._cache_label = None, ""

    def _end(self) -> None:
        self._used_at = time.monotonic()
        was_open, self._store = self._store is not None, None  # closes the database
        if self._is_unfinished:
            self._is_unfinished = False
            database.discard(self.path, self._journal.files)
        if self._obstacle or not self._exists():
            return
        if was_open:
            self._known_at = database.stamp(self.path)
            # Every opening starts a new manifest, so this notices a program that slipped in before the stamp.
            if self._current_manifest() != self._manifest:
                self._forget()
        with suppress(OSError):  # the cache is optional, on a full disk too
            for diary in self.path.glob("LOG.old.*"):  # RocksDB's diagnostics: 150 KB more at every opening
                diary.unlink()
            if self.known is not None and self.known is not self._cached:
                self._cache_label = ""
                if not self.is_watched:
                    label = os.urandom(8).hex()
                    save_arrays(self.workspace / "cache.npz", pack_datasets({"": self.known}, self.terms, label))
                    self._cached, self._cache_label = self.known, label
            with replacing(self.workspace / "stamp") as file:
                file.write(f"{self._cache_label} {self._known_at}".encode())

    def save_cache(self, idle_for: float) -> None:
        if self.known is not self._cached and not self.has_changed() and time.monotonic() >= self._used_at + idle_for:
            self.let_go()
            deferring, self.is_watched = self.is_watched, False
            try:
                with self.hold(Access.WRITE, trust=True):
                    self._cached = None
            finally:
                self.is_watched, self._cached = deferring, self.known

    def _current_manifest(self) -> str:
        return (self.path / "CURRENT").read_text()

    def has_changed(self) -> bool:
        with self._using:
            return self.known is None or (not self._kept_until and database.stamp(self.path) != self._known_at)

    def _writer(self) -> ox.Store:
        if self._obstacle:
            raise StoreError(self._obstacle)
        if self._store is None:
            untouched = database.stamp(self.path) == self._known_at
            self._store = database.open_to_write(self.path, self.name)
            self._manifest = self._current_manifest()
            if not untouched:
                self._forget()
        return self._store

    def _opened(self) -> ox.Store:
        try:
            return self._store if self._store is not None else self._writer()
        except StoreError as error:
            if self._access is not Access.READ or isinstance(error, LockedError):
                raise
            self._obstacle = str(error)
        self._store = database.open_to_read(self.path, self.name, self._held)
        return self._store

    def engine(self) -> ox.Store | None:
        return None if self._journal.exists() else self._opened()

    def graph_names(self) -> set[str]:
        if self.known is None or self._graphs[0] is not self.known:
            names = set(map(str, self._opened().named_graphs())) if self._exists() else set()
            self._graphs = self.known, names
        return self._graphs[1]

    def _read(self) -> Dataset:
        if not self._exists():
            return Dataset()
        if self._cache_label and (found := load_datasets(self.workspace / "cache.npz", self.terms, self._cache_label)):
            self._cached = found[""]
            return self._cached
        try:
            content = QuadTable.of_store(self._opened()).coded(self.terms)
        except (OSError, RuntimeError) as error:
            raise StoreError(f"Cannot read the store {self.name}: {error}") from None
        return self._journal.pending(self.terms).applied_to(content) if self._journal.exists() else content

    def write(self, change: Change, after: Dataset) -> None:
        is_first = not self._exists()
        self._writer()  # first, since opening may show that another program has written meanwhile
        after, before = after if self.known is not None else change.applied_to(self.read()), self.read()
        (named_in, names), self._graphs = self._graphs, (None, set())
        self._is_unfinished = is_first and not before
        super().write(replace(change, added=change.added - before, removed=change.removed & before), after)
        self._is_unfinished = False
        if named_in is before:
            self._graphs = after, graphs_after(change, names, self.terms)
        if self.is_watched:
            self._linger()

    def _write(self, change: Change) -> None:
        self._cache_label = ""
        try:
            if len(change) < LARGE_CHANGE:
                transact(self._writer(), change, self.terms)
            else:
                self._journal.write(self._writer(), change, self.terms)
        except OSError as error:
            self._obstacle = f"Cannot write to {self.name}: {error.strerror or error}."
            if self._journal.exists():
                with suppress(OSError):  # or else the next command does
                    self._journal.finish(self._opened())
            raise

    def sync(self) -> None:
        try:
            if self._store is not None and not self._obstacle:
                self._store.flush()
        except OSError as error:
            raise StoreError(f"Cannot write to {self.name}: {error.strerror or error}.") from None

    def copy_to(self, target: Path) -> None:
        """Within `hold`."""
        self._store = None
        self._held.enter_context(database.unchanging(self.path, self.name))
        layout.copy(self.path, target)

    def optimize(self) -> None:
        """Within `hold`."""
        self._writer().optimize()


def _release(error: BaseException | None) -> None:
    """Whoever keeps an error keeps the variables of its frames, and one with the database would keep that locked."""
    while error is not None:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__
