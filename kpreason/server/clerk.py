"""Acknowledging a write as soon as it is in the logbook, and bringing it into the store behind the writer's back."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence

import pyoxigraph as ox

from kpreason.model import vocabulary as v
from kpreason.model.errors import KpreasonError
from kpreason.model.facts import Facts
from kpreason.model.progress import log
from kpreason.store.connection import Connection
from kpreason.store.history import as_text
from kpreason.store.nquads import NQUADS
from kpreason.store.sparql.updates import Effect, Step, merged

MOST_BYTES = 1 << 16
MOST_WAITING = 5_000
"""A larger write, or one behind more than so many, waits for the store itself. So the logbook stays small."""
_DECISIONS = v.FIXED_TERMS[v.DECISIONS]
_DERIVED = {v.FIXED_TERMS[graph] for graph in v.OWN_GRAPHS}


class Clerk:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._logbook = connection, connection.logbook
        self._called, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="kpreason-clerk", daemon=True)
        self._decisions = Facts()
        self._verdicts = set[bytes]()  # those of `_decisions`, as lines of N-Quads
        self.problem = ""
        """Why what waits cannot be written."""

    def __enter__(self) -> Clerk:
        with self._connection.session(trust=True):
            self._noticed()
            self._connection.listeners.append(self._noticed)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._called.set()
        self._thread.join()
        self._connection.listeners.remove(self._noticed)

    def queue(self, steps: Sequence[Step]) -> bool:
        """False for an update that needs the store: to be worked out, to be refused, or to wait its turn."""
        effects = [step for step in steps if isinstance(step, Effect)]
        is_small = len(effects) == len(steps) and sum(len(e.added) + len(e.removed) for e in effects) <= MOST_BYTES
        if not is_small or self.problem or not self._connection.backend.workspace:
            return False
        graphs = {str(quad.graph_name) for e in effects for quad in ox.parse(e.removed + e.added, NQUADS)}
        effect = merged(effects)
        with self._logbook.transaction():
            writes, actions = self._logbook.waiting()
            if graphs & _DERIVED or writes >= MOST_WAITING:
                return False
            if _DECISIONS in graphs and (actions or self._opposes(effect)):
                return False
            self._logbook.queue(effect.removed, effect.added)
        self._called.set()
        return True

    def call(self) -> None:
        """After an action was submitted. A server has other readers, so there it is carried out at once."""
        self._called.set()
        if not self._connection.backend.workspace:
            self._take_in()

    def _opposes(self, effect: Effect) -> bool:
        """Whether a type would then be both accepted and rejected."""
        waiting = merged([*(Effect(removed, added) for _, removed, added in self._logbook.writes()), effect])
        added, removed = set(waiting.added.splitlines()), set(waiting.removed.splitlines())
        negative = {v.FIXED_TERMS[p].encode() for p in (v.NOT_A, v.REMOVED_FROM)}
        used = {self._connection.terms[p].encode() for p in self._decisions.predicates}
        used |= {line.split(b" ", 2)[1] for line in added}
        parts = (line.split(b" ", 2) for line in effect.added.splitlines() if line.endswith(f"{_DECISIONS} .".encode()))
        others = (b" ".join((s, q, rest)) for s, p, rest in parts for q in used if (p in negative) != (q in negative))
        return any(line in added or (line in self._verdicts and line not in removed) for line in others)

    def _noticed(self) -> None:
        now, terms = self._connection.dataset[v.DECISIONS], self._connection.terms
        if now is not self._decisions:
            self._verdicts -= set(as_text(self._decisions - now, terms).splitlines())
            self._verdicts |= set(as_text(now - self._decisions, terms).splitlines())
            self._decisions = now

    def _take_in(self) -> None:
        try:
            if any(self._logbook.waiting()):
                with self._connection.session(trust=True):
                    self.problem = ""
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
