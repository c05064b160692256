"""The thread that notices change and asks for an update."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from types import TracebackType

from kpreason.model.errors import KpreasonError, LimitError, LockedError, StoreError
from kpreason.model.progress import log
from kpreason.runs.reports import Report
from kpreason.runs.upkeep import Upkeep
from kpreason.watch.sources import Sources

_IDLE_SHARE = 0.002
"""The share of the time that each kind of looking for changes may take."""
_QUIET, _LONGEST_DELAY = 0.02, 0.25
"""An update starts after so many seconds without a write, or so many after the first, whichever comes sooner."""
_REST, _LULL = 3, 1.5
"""After an update that writes have overtaken, the watcher rests for so many times as long as it took, or until there
has been no write for so many seconds."""
_CHEAP_READ = 0.1


class Watcher:
    """Keeps `kp:inferred` and `kp:predicted` current until it is stopped. Made by `Plugin.watch`."""

    def __init__(
        self,
        store: Upkeep,
        sources: Sequence[str | os.PathLike[str]],
        on_change: Callable[[Report], object] | None,
    ) -> None:
        self._store, self._sources, self._on_change = store, Sources(sources), on_change
        self._state = threading.Condition()
        self._asked, self._served = 0, 0  # requests for an update, and how many of them are answered
        self._reread, self._stopping, self._wrote = True, False, False
        self._is_overtaken, self._waiters, self._asked_at = False, 0, 0.0
        self._update_cost = 0.0
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="kpreason-watcher", daemon=True)

    def start(self) -> Watcher:
        with self._sources.changes() as follow:  # here, so that a store that cannot be opened is the caller's error
            self._store.begin(follow, self._noticed)
        self._ask()
        self._thread.start()
        return self

    @property
    def is_current(self) -> bool:
        """As far as the watcher has noticed."""
        return self._served == self._asked and self._failure is None

    @property
    def problems(self) -> list[str]:
        """Broken source files, and why the last update failed if it did."""
        return [*self._sources.errors.values(), *([str(self._failure)] if self._failure else [])]

    def wait(self, timeout: float | None = None) -> bool:
        """Block until the derived graphs reflect every write made before this call. False if time runs out first.

        Raises the error of the update, if it failed. After a write through the plugin to a large attached store,
        a write behind its back that leaves the size unchanged is left to the next periodic check.
        """
        with self._state:
            self._reread |= not self._wrote or self._store.read_cost < _CHEAP_READ
            self._wrote = False
            wanted = self._ask()
            self._waiters += 1
            try:
                if not self._state.wait_for(lambda: self._served >= wanted or self._stopping, timeout):
                    return False
            finally:
                self._waiters -= 1
            if self._failure is not None:
                raise self._failure
            return self._served >= wanted

    def stop(self, timeout: float | None = None) -> None:
        """Let an update that is under way finish, and end the thread."""
        with self._state:
            self._stopping = True
            self._state.notify_all()
        if self._thread.is_alive() and threading.current_thread() is not self._thread:
            self._thread.join(timeout)

    def __enter__(self) -> Watcher:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.stop()

    def _ask(self) -> int:
        with self._state:
            self._asked, self._asked_at = self._asked + 1, time.monotonic()
            self._state.notify_all()
            return self._asked

    def _noticed(self) -> None:
        """Another thread has changed the store. The watcher's own writes never count."""
        if threading.current_thread() is not self._thread:
            self._wrote = True
            self._ask()

    def _run(self) -> None:
        store, pause = self._store, 0.0
        while True:
            with self._state:
                self._state.wait_for(lambda: self._asked > self._served or self._stopping, pause)
                if self._stopping:
                    break
            began = time.monotonic()
            if self._asked > self._served or self._look():
                self._update()
                pause = store.least_interval
            else:
                pause = max(store.least_interval, min((time.monotonic() - began) / _IDLE_SHARE, 2 * pause + 0.1))
                store.save(idle_for=2)
        store.end(self._noticed)

    def _look(self) -> bool:
        store = self._store
        if not store.sees_every_write and time.monotonic() > store.read_at + max(store.read_cost / _IDLE_SHARE, 1):
            self._reread = True
        try:
            return self._reread or store.has_changed() or self._sources.have_changed()
        except KpreasonError:
            return True

    def _settle(self) -> int:
        """Let a burst of writes pass. Returns the number of requests that the coming update answers."""
        rested = time.monotonic() + _REST * self._update_cost * self._is_overtaken
        with self._state:
            while not (self._waiters or self._stopping) and time.monotonic() < min(rested, self._asked_at + _LULL):
                self._state.wait(_QUIET)
        deadline = time.monotonic() + _LONGEST_DELAY
        while True:
            state = self._asked, self._sources.listing()
            time.sleep(_QUIET * (5 if self._sources.have_changed() else 1))
            self._store.let_writers_finish()  # a write that is under way belongs to the burst
            if state == (self._asked, self._sources.listing()) or time.monotonic() > deadline:
                return self._asked

    def _update(self) -> None:
        asked, failure, began = self._settle(), None, time.monotonic()
        self._is_overtaken = False
        try:
            report = self._refresh()
            self._update_cost = time.monotonic() - began
        except Exception as error:  # the watcher outlives any one failure, and `wait` raises it
            failure, report = error, None
            if str(error) != str(self._failure):
                level = logging.INFO if isinstance(error, LockedError) else logging.WARNING
                log.log(
                    level,
                    "The derived graphs are not current: %s",
                    error,
                    exc_info=not isinstance(error, KpreasonError),
                )
        if report and self._on_change:
            try:
                self._on_change(report)
            except Exception:
                log.exception("The watcher's callback failed.")
        with self._state:
            self._served, self._failure = asked, failure
            self._state.notify_all()
            if isinstance(failure, StoreError):  # it may pass by itself, so try again, but not at once
                self._reread = True
                self._state.wait_for(lambda: self._stopping or self._asked > asked, 1)

    def _refresh(self) -> Report | None:
        """Reason while holding the store, then predict without it, so that nobody waits for the model."""
        reread, self._reread = self._reread, False
        with self._sources.changes() as follow:
            run = self._store.reason(follow, reread=reread)
        if run.shortfall:
            raise LimitError(run.shortfall)
        if run.current("predicting"):
            return None
        report, self._is_overtaken = self._store.predict(run)
        if self._is_overtaken:
            self._ask()
        return report
