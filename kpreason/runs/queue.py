"""Acknowledging a write as soon as it is in the logbook, and bringing it into the store behind the writer's back."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import pyoxigraph as ox

from kpreason.model import vocabulary as v
from kpreason.model.errors import InputError, KpreasonError
from kpreason.model.progress import log
from kpreason.runs.run import Run
from kpreason.runs.runner import Runner
from kpreason.store.connection import with_effects
from kpreason.store.history import Action
from kpreason.store.nquads import NQUADS
from kpreason.store.sparql.changes import change_of
from kpreason.store.sparql.updates import Effect, Step, merged

MOST_BYTES = 1 << 16
MOST_WAITING = 5_000
"""A larger write, or one behind more than so many, waits for the store itself. So the logbook stays small."""
_DECISIONS = v.FIXED_TERMS[v.DECISIONS]
_SPECIAL = {v.FIXED_TERMS[graph] for graph in (*v.OWN_GRAPHS, v.DECISIONS)}


class WriteQueue:
    """All that can refuse a write is checked before it is acknowledged. Only a folder has a queue that is used."""

    def __init__(self, runner: Runner) -> None:
        self._runner, self._connection, self._history = runner, runner.connection, runner.connection.history
        self._called, self._stopping, self._deciding = threading.Event(), threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._run, name="kpreason-queue", daemon=True)
        self.problem = ""
        """Why what waits cannot be written."""

    def __enter__(self) -> WriteQueue:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._called.set()
        self._thread.join()

    def _has_room(self) -> bool:
        is_folder = self._connection.backend.place.workspace is not None
        return is_folder and not self.problem and self._history.waiting() < MOST_WAITING

    def offer(self, steps: Sequence[Step]) -> bool:
        """False for an update that needs the store: to be worked out, to be refused, or to wait its turn."""
        effects = [step for step in steps if isinstance(step, Effect) and not step.spelt]
        is_small = len(effects) == len(steps) and sum(len(e.added) + len(e.removed) for e in effects) <= MOST_BYTES
        if not is_small or not self._has_room():
            return False
        graphs = {str(quad.graph_name) for e in effects for quad in ox.parse(e.removed + e.added, NQUADS)}
        effect = merged(effects)
        if graphs == {_DECISIONS}:
            return bool(
                self._decided(
                    Action(), lambda run: replace(run, dataset=change_of(effect, run).applied_to(run.dataset))
                )
            )
        if is_plain := not graphs & _SPECIAL:
            self._history.queue(effect)
            self._called.set()
        return is_plain

    def submit(self, action: Action, decide: Callable[[Run], Run]) -> Action:
        """Record the verdicts that `decide` adds to a run. They are on the disk when this returns."""
        if known := self._history.with_key(action.key) or (self._has_room() and self._decided(action, decide)):
            return known
        with self._runner.session(trust=True) as run:
            if not self._history.with_key(action.key):  # or else an attempt that seemed to fail did not
                self._runner.commit(self._runner.readable(decide(run), keep=False)[0], action=action)
        return self._history.with_key(action.key) or action

    def _decided(self, action: Action, decide: Callable[[Run], Run]) -> Action | None:
        """Against the store as it was last seen, with all that has been acknowledged since."""
        with self._deciding:
            run, history = self._runner.run_of(self._connection.snapshot), self._history
            later = history.changes("number > ? AND state IN ('pending', 'done', 'undone')", run.version)
            with run.terms.steady():
                if effects := [*history.writes().values(), *later.values()]:
                    run = replace(with_effects(run, effects)[0], version=max(later, default=run.version))
                try:
                    after = decide(run).dataset
                    if not (action.title or after[v.DECISIONS] ^ run.dataset[v.DECISIONS]):
                        return None
                    action = history.record(action, run, after)
                except InputError:
                    if self._connection.backend.is_free():  # so the store itself can have the last word at once
                        return None
                    raise
        self._called.set()
        return action

    def _take_in(self) -> None:
        try:
            if self._history.waiting():
                with self._runner.session(trust=True):
                    pass
        except Exception as error:  # what waits stays in the logbook, and is tried again
            if (problem := f"Acknowledged writes are waiting: {error}") != self.problem:
                log.warning("%s", problem, exc_info=not isinstance(error, KpreasonError))
            self.problem = problem
        else:
            self.problem = ""

    def _run(self) -> None:
        """It works for a quarter of the time at most, so under load each session takes in many writes."""
        while not self._stopping.is_set():
            self._called.wait(1 if self.problem else None)
            self._called.clear()
            with self._connection.lock:
                began = time.monotonic()
                self._take_in()
            self._stopping.wait(min(3 * (time.monotonic() - began), 1))
        self._take_in()
