"""What a server may do with a store. Its readers get the last settled state, and wait for no model."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

from kpreason.model.dataset import Change
from kpreason.runs.answering import update
from kpreason.runs.queue import WriteQueue
from kpreason.runs.reports import UpdateReport
from kpreason.runs.run import Run
from kpreason.runs.runner import Runner
from kpreason.store.backends.base import Access
from kpreason.store.meta import short_hash
from kpreason.store.snapshot import Snapshot
from kpreason.store.sparql.checkpoints import Checkpoint, Checkpoints
from kpreason.store.sparql.scope import Scope
from kpreason.store.sparql.updates import Effect, Modify, Step

_PATIENCE = 0.3
"""Seconds to wait for the store, before the run before will do."""
_PAUSE = 0.1
"""Seconds that an update waits for a checkpoint to be taken, which then serves all who have asked meanwhile."""


class Service:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._connection, self._checkpoints = runner, runner.connection, Checkpoints(runner.connection)
        self.queue, self.history = WriteQueue(runner), runner.connection.history
        self.store_id = short_hash(str(runner.connection.backend.place.logbook_folder))
        self.revision = os.urandom(6).hex()
        """It changes whenever the store does."""
        self._run: tuple[Run, str] | None = None
        self._checkpoint: tuple[Checkpoint, Snapshot] | None = None
        self._turn, self._taken_from = threading.Lock(), 0.0  # the checkpoint has all writes up to then
        self._may_write = threading.Event()
        self._may_write.set()

    @contextmanager
    def open(self) -> Iterator[Service]:
        with self._runner.session(Access.CREATE):
            self._connection.backend.engine()  # a new folder is kept only once it holds a database
            self._connection.listeners.append(self._noticed)
        try:
            with self._checkpoints.kept(), self._connection.logbook.kept_open(), self.queue:
                yield self
        finally:
            self._connection.listeners.remove(self._noticed)

    @property
    def prefixes(self) -> dict[str, str]:
        return self._connection.snapshot.prefixes

    def _noticed(self) -> None:
        self.revision = os.urandom(6).hex()

    def run(self) -> tuple[Run, str]:
        """With its closure and its model, and calling terms by their labels; and the revision that it is."""
        is_behind = self._run is None or self._run[1] != self.revision or self.history.waiting()
        if is_behind and self._connection.lock.acquire(timeout=_PATIENCE if self._run else -1):
            try:
                with self._runner.session(Access.READ, trust=True) as run:
                    run, _ = self._runner.readable(run)
                    run = replace(run, fitted=run.model, naming=cache(run.names.of_text))
                    _ = run.shortfall or run.closure
                    self._run = run, self.revision
            finally:
                self._connection.lock.release()
        assert self._run is not None
        return self._run

    def checkpoint(self, *, wait: bool = True) -> Checkpoint:
        """One with every write that was acknowledged before this call, or without `wait` the one before that may do.

        The first reader after a write takes one, and those that come meanwhile share it.
        """
        asked = time.monotonic()
        if wait or self._checkpoint is None or not self._turn.locked():
            with self._turn:
                if self._taken_from < asked and self._is_behind():
                    self._take_checkpoint()
        assert self._checkpoint is not None
        return self._checkpoint[0]

    def _is_behind(self) -> bool:
        """Also by another program's write, as far as that can be told without waiting."""
        connection, backend = self._connection, self._connection.backend
        if self._checkpoint is None or self.history.waiting() or self._checkpoint[1] is not connection.snapshot:
            return True
        if not connection.lock.acquire(blocking=False):
            return False
        try:
            return backend.sees_every_write and backend.has_changed() and backend.is_free()
        finally:
            connection.lock.release()

    def _take_checkpoint(self) -> None:
        """A patch needs no write: what waits in the logbook then goes into the store in the queue's own time."""
        with self._connection.lock, self._writes_paused():
            began, acknowledged = time.monotonic(), self.history.last_numbers()
            for is_patch in (True, False) if self._checkpoints.can_patch else (False,):
                with self._runner.session(Access.READ, trust=True, leave_waiting=is_patch) as run:
                    run, scope = self._runner.readable(run, for_queries=True, keep=not is_patch)
                    if found := (self._checkpoints.patched if is_patch else self._checkpoint_of)(run, scope, Change()):
                        self._checkpoint, ended = (found, self._connection.snapshot), time.monotonic()
                        self._taken_from = ended if acknowledged == self.history.last_numbers() else began
                        return

    @contextmanager
    def _writes_paused(self) -> Iterator[None]:
        self._may_write.clear()
        try:
            yield
        finally:
            self._may_write.set()

    def _checkpoint_of(self, run: Run, scope: Scope, change: Change) -> Checkpoint:
        if self._checkpoint and self._checkpoint[0].dataset is run.dataset:
            return self._checkpoint[0]
        return self._checkpoints.patched(run, scope, change) or self._checkpoints.take(run, scope, change)

    def update(self, steps: Sequence[Step], match: Callable[[Modify, Checkpoint], Effect]) -> UpdateReport | None:
        """None if it was queued. A WHERE is first tried without holding the store, so a runaway blocks nobody."""
        self._may_write.wait(_PAUSE)
        if self.queue.offer(steps):
            return None
        matching = [step for step in steps if isinstance(step, Modify)]
        first: Any = matching and self.checkpoint()
        tried = {(id(step), first.dataset): match(step, first) for step in matching}

        def evaluate(step: Modify, run: Run, scope: Scope, change: Change) -> Effect:
            return tried.get((id(step), run.dataset)) or match(step, self._checkpoint_of(run, scope, change))

        with self._runner.session(trust=True) as run:
            return update(self._runner, run, steps, evaluate)
