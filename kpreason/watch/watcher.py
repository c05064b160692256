"""The thread that notices change and asks for an update."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import TracebackType

from kpreason.model.errors import KpreasonError, LimitError, LockedError, StoreError
from kpreason.model.progress import log
from kpreason.runs.reports import Report
from kpreason.runs.upkeep import Upkeep
from kpreason.watch.sources import Sources

_IDLE_SHARE = 0.002
"""The share of the time that each kind of looking for changes may take."""
_QUIET, _LONGEST_DELAY = 0.02, 0.25
"""A fit starts after so many seconds without a write, or so many after the first, whichever comes sooner."""
_REST, _LULL = 3, 1.5
"""After a fit that writes have overtaken, the next waits for so many times as long as it took, or until there has
been no write for so many seconds. First answers rest likewise."""
_CHEAP_READ = 0.1


class Watcher:
    """Keeps `kp:inferred` and `kp:predicted` current until it is stopped. Made by `Plugin.watch`."""

    def __init__(
        self,
        store: Upkeep,
        sources: Sources,
        on_change: Callable[[Report], object] | None,
    ) -> None:
        self._store, self._sources, self._on_change = store, sources, on_change
        self._state = threading.Condition()
        self._asked, self._served = 0, 0  # requests for an update, and how many of them are answered
        self._reread, self._stopping, self._wrote = True, False, False
        self._is_overtaken, self._waiters, self._asked_at = False, 0, 0.0
        self._followed, self._answering = 0, 0  # the requests that first answers, and the update under way, reflect
        self._fit_cost, self._rested_at = 0.0, 0.0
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

    def _follow(self) -> None:
        """Files, deductions and first answers: all that does not wait for the model."""
        deadline = time.monotonic() + _LONGEST_DELAY
        while self._sources.have_changed() and time.monotonic() < deadline:  # let an editor finish
            listing = self._sources.listing()
            time.sleep(5 * _QUIET)
            if listing == self._sources.listing():
                break
        began, asked = time.monotonic(), self._asked
        reread, self._reread = self._reread, False
        self._followed = asked
        with self._sources.changes() as follow:
            self._latest = self._store.reason(follow, reread=reread)
        self._store.advise(self._latest)
        self._rested_at = time.monotonic() + min(_REST * (time.monotonic() - began), _LULL)

    def _follow_until(self, is_over: Callable[[], bool]) -> None:
        """What fails here is tried again, and reported, by the next update."""
        looked_at = time.monotonic()
        while True:
            with self._state:
                if is_over():
                    return
                if self._asked == self._followed or time.monotonic() < self._rested_at:
                    self._state.wait(_QUIET)
            if (now := time.monotonic()) > looked_at + self._store.least_interval and self._asked == self._followed:
                if not self._reread and self._look():
                    self._ask()
                looked_at = now + _REST * (time.monotonic() - now)
            if self._asked > self._followed and now >= self._rested_at:
                with suppress(KpreasonError):
                    self._follow()

    def _refresh(self) -> Report | None:
        """First answers come at once. The model waits for a burst of writes to pass, and nobody waits for the model."""
        self._follow()
        rested = time.monotonic() + _REST * self._fit_cost * self._is_overtaken
        calm, longest = (_LULL, rested) if self._is_overtaken else (_QUIET, time.monotonic() + _LONGEST_DELAY)
        self._follow_until(
            lambda: bool(self._waiters or self._stopping) or time.monotonic() >= min(longest, self._asked_at + calm)
        )
        self._store.let_writers_finish()  # a write that is under way belongs to the burst
        self._is_overtaken = False
        self._follow()
        run, self._answering, began = self._latest, self._followed, time.monotonic()
        if run.shortfall:
            raise LimitError(run.shortfall)
        if run.current("predicting"):
            self._store.adopt(run)
            return None
        with ThreadPoolExecutor(1, "kpreason-fitter") as fitter:
            fitting = fitter.submit(self._store.fit, run)
            fitting.add_done_callback(lambda _: self._wake())
            self._follow_until(lambda: fitting.done() or self._stopping)
        fitted, report = fitting.result()
        self._is_overtaken, self._fit_cost = self._store.publish(run, fitted), time.monotonic() - began
        if self._is_overtaken:
            self._ask()
        return report

    def _wake(self) -> None:
        with self._state:
            self._state.notify_all()

    def _update(self) -> None:
        failure, self._answering = None, self._asked
        try:
            try:
                report = self._refresh()
            finally:
                self._store.let_go()
        except Exception as error:  # the watcher outlives any one failure, and `wait` raises it
            failure, report, self._is_overtaken = error, None, False
            if str(error) != str(self._failure):
                level = logging.INFO if isinstance(error, LockedError) else logging.WARNING
                is_bug = not isinstance(error, KpreasonError)
                log.log(level, "The derived graphs are not current: %s", error, exc_info=is_bug)
        if report and self._on_change:
            try:
                self._on_change(report)
            except Exception:
                log.exception("The watcher's callback failed.")
        with self._state:
            self._served, self._failure = self._answering, failure
            self._state.notify_all()
            if isinstance(failure, StoreError):  # it may pass by itself, so try again, but not at once
                self._reread = True
                self._state.wait_for(lambda: self._stopping or self._asked > self._served, 1)
