"""Makes the runs of one store, and writes them back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from typing import Any

from kpreason.model import vocabulary as v
from kpreason.model.errors import StoreError
from kpreason.model.progress import log
from kpreason.model.tables import count, some
from kpreason.runs.run import MODEL_FILE, Cache, Run
from kpreason.runs.stages import settled
from kpreason.store import migration
from kpreason.store.backends.base import Access
from kpreason.store.connection import Connection
from kpreason.store.news import note_new
from kpreason.store.snapshot import Snapshot
from kpreason.store.sparql.scope import Scope, whole_store


class Runner:
    """All but `session`, `reading` and `run_of` is for use within a session."""

    def __init__(self, connection: Connection, scheduler: str | None) -> None:
        self.connection, self._scheduler = connection, scheduler
        self._last = self._made(connection.snapshot, Cache(connection.snapshot.terms))
        self._settled: tuple[Run, Run, Scope | None] | None = None  # a run, what `readable` made of it, and its scope
        self._warned: Sequence[str] = ()
        self._is_model_saved = True

    def _made(self, snapshot: Snapshot, cache: Cache) -> Run:
        parts = {part.name: getattr(snapshot, part.name) for part in fields(Snapshot)}
        return Run(**parts, cache=cache, scheduler=self._scheduler)

    def run_of(self, snapshot: Snapshot) -> Run:
        """The same one for as long as the store stays the same."""
        run = self._last
        if any(getattr(run, part) != getattr(snapshot, part) for part in ("dataset", "version", "meta", "spelt")):
            run = self._last = self._made(snapshot, run.cache if run.terms is snapshot.terms else Cache(snapshot.terms))
        return run

    @contextmanager
    def session(
        self, access: Access = Access.WRITE, *, trust: bool = False, leave_waiting: bool = False
    ) -> Iterator[Run]:
        """Holds the store. The run has every acknowledged write; nothing is written unless it is committed.

        Those writes go into the store first, unless a reader would `leave_waiting` what is in the logbook.
        """
        connection, must_write = self.connection, access is not Access.READ
        with connection.session(access, trust=trust) as snapshot:
            if migration.is_due(snapshot, connection.logbook):
                targets = self.run_of(snapshot).targets
                snapshot = migration.migrate(connection, snapshot, targets, self._clashes, must_write=must_write)
            yield self.run_of(connection.take_in(snapshot, must_write=must_write, leave_waiting=leave_waiting))

    def _clashes(self, snapshot: Snapshot) -> int:
        return self.run_of(snapshot).closure.contradictions

    @contextmanager
    def reading(self) -> Iterator[Run]:
        with self.session(Access.READ, trust=self.connection.backend.is_watched) as run:
            yield self.readable(run)[0]

    def readable(self, run: Run, *, for_queries: bool = False, keep: bool = True) -> tuple[Run, Scope]:
        """`settled`, and `for_queries` with `kp:view` up to date. That is kept in the store, if it can be."""
        known = self._settled if self._settled and run in self._settled[:2] else None
        _, after, scope = known or (run, settled(run), None)
        if after.shortfall:
            log.warning("%s", after.shortfall)
        if not known and after is not run:
            self.warn(after)
        if for_queries and scope is None:
            scope, view = whole_store(after.dataset, after.terms)
            scope = replace(scope, shortfall=after.shortfall)
            after = after.with_graph(v.VIEW, view) if view ^ after.dataset[v.VIEW] else after
        if keep and after.dataset[v.META] and not after.place.is_remote:  # a reader leaves others' stores alone
            with suppress(StoreError):
                after = self.run_of(self.connection.write(after, is_durable=False))
        self._settled = run, after, scope
        return after, scope or Scope([])

    def commit(self, run: Run, *arguments: Any, **options: Any) -> Run:
        """As `Connection.commit`. A server has other readers, so there the writer brings the deductions along."""
        if run.place.is_remote and not self.connection.backend.is_watched:
            run = self.readable(run, keep=False)[0]
        self._settled, stored = None, self.run_of(self.connection.commit(run, *arguments, **options))
        if run.new is not None:
            note_new(self.connection.logbook, run.new, run.terms)
        if run.fitted is not None:
            run.cache.model, self._is_model_saved = (run.model_key, run.fitted), False
        return stored

    def warn(self, run: Run, warnings: Sequence[str] = ()) -> None:
        """Of these, and of verdicts that no longer hold. A watcher would repeat them all after every change."""
        if overruled := run.overruled:
            triples = some(sorted(map(run.show_triple, overruled)))
            way_out = "See why with kpreason explain, and remove the cause or undo the verdict."
            denied = f"{count(len(overruled), 'triple')} that a verdict denies"
            warnings = [*warnings, f"The data now asserts or implies {denied}: {triples}. {way_out}"]
        for warning in warnings:
            if warning not in self._warned:
                log.warning("%s", warning)
        self._warned = warnings

    def save_model(self) -> None:
        """That of the last commit, so that a later process can explain it."""
        cache, folder = self._last.cache, self._last.place.workspace
        if folder and cache.model[0] and not self._is_model_saved:
            from kpreason.runs.saving import save_models

            with suppress(OSError):  # it can be made again
                save_models(folder / MODEL_FILE, cache.model[1], cache.model[0], cache.terms)
        self._is_model_saved = True
