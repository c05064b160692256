"""A store of any kind: snapshots of it come out, and changed ones go in."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import pyoxigraph as ox

from kpreason.compute.arrays import concat
from kpreason.model import vocabulary as v
from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import InputError, StoreError
from kpreason.model.facts import Facts
from kpreason.model.verdicts import without_verdicts
from kpreason.store.backends.base import Access, Backend, is_address
from kpreason.store.backends.folder import Folder
from kpreason.store.backends.memory import Attached, Memory, Replica, graphs_after
from kpreason.store.history import Action, History
from kpreason.store.logbook import Logbook
from kpreason.store.meta import Meta
from kpreason.store.nquads import respelt
from kpreason.store.provenance import Provenance, Source, spellings
from kpreason.store.snapshot import Snapshot
from kpreason.store.sparql.changes import change_of
from kpreason.store.sparql.updates import Effect, merged

_SLACK = 1 << 22
"""Bytes of terms, or a hundred times fewer quads, that deletions may leave behind in memory at any size of store."""
_NOTHING = Change()
Some = TypeVar("Some", bound=Snapshot)


def _backend(store: str | os.PathLike[str] | ox.Store | None, update_url: str | None) -> Backend:
    if store is None or isinstance(store, ox.Store):
        return Memory() if store is None else Attached(store)
    if isinstance(store, str) and is_address(store):
        from kpreason.store.backends.endpoint import Endpoint

        return Endpoint(store, update_url)
    return Folder(Path(store))


def with_effects(snapshot: Some, effects: Sequence[Effect]) -> tuple[Some, Change]:
    """Of acknowledged writes. Their verdicts replace any opposite ones that another program has given since."""
    change = change_of(merged(effects), snapshot)
    dataset = change.applied_to(snapshot.dataset)
    if opposed := dataset.opposed - snapshot.dataset.opposed:
        decisions = without_verdicts(dataset[v.DECISIONS], opposed) | change.added[v.DECISIONS]
        dataset = dataset.with_graph(v.DECISIONS, decisions)
    return replace(snapshot, dataset=dataset), change


def _require_writable(snapshot: Snapshot, change: Change) -> None:
    changed = Facts.union((change.added | change.removed).without([v.VIEW]).graphs.values())
    for triple in changed - snapshot.writable(changed):
        raise InputError(
            f"SPARQL cannot send {snapshot.place.name} a triple term, or name one of the server's own blank nodes, "
            f"as in: {snapshot.show_triple(triple)}. Make that change with the server's own tools."
        )


class Connection:
    """All but `session` and `snapshot` is for use within a session."""

    def __init__(self, store: str | os.PathLike[str] | ox.Store | None, update_url: str | None = None) -> None:
        self.backend, self.lock = _backend(store, update_url), threading.RLock()
        self.logbook = Logbook(self.backend.place.logbook_folder)
        self.history, self.provenance = History(self.logbook), Provenance(self.logbook, self.backend.terms)
        self.snapshot = Snapshot(self.backend.place, self.backend.terms, Dataset(), Meta())
        """What the store held when it was last read or written. Any thread may take it."""
        self.listeners: list[Callable[[], None]] = []
        """Called within a session, when there is a new `snapshot`."""
        self._replica: Replica | None = None
        self._lean_size = 0

    @contextmanager
    def session(self, access: Access = Access.WRITE, *, trust: bool = False) -> Iterator[Snapshot]:
        backend = self.backend
        with self.lock, backend.hold(access, trust=trust), self.logbook.kept_open():
            self._forget_unused_terms(backend.read())
            backend.read()  # before the dictionary is held steady
            with backend.terms.steady():
                yield self._look()

    def _forget_unused_terms(self, dataset: Dataset) -> None:
        """Whenever the dictionary has doubled: if deletions have left half of it unused, start a new one."""
        terms = self.backend.terms
        if self._lean_size and terms.size > 2 * self._lean_size + _SLACK:
            sizes, self._lean_size = terms.text.str.len_bytes().to_numpy(), 0
            if 2 * sizes[terms.mask(concat(list(dataset.columns())))].sum() < sizes.sum():
                self.backend.renew_terms()
                self.provenance, self._replica = Provenance(self.logbook, self.backend.terms), None
        self._lean_size = self._lean_size or self.backend.terms.size + 1

    def _look(self, meta: Meta | None = None, *, is_respelt: bool = False) -> Snapshot:
        old, terms, dataset, version = self.snapshot, self.backend.terms, self.backend.read(), self.history.version()
        if dataset is not old.dataset or version != old.version or is_respelt:
            if meta is None and dataset.graphs.get(v.META) is not old.dataset.graphs.get(v.META):
                meta = Meta.read(dataset[v.META], terms, old.place.name)
            self.snapshot = self.for_shapes(Snapshot(old.place, terms, dataset, meta or old.meta, version))
            for listener in self.listeners:
                listener()
        return self.snapshot

    def take_in(self, snapshot: Snapshot, *, must_write: bool, leave_waiting: bool) -> Snapshot:
        """Carry out what waits in the logbook. After a crash that may happen twice, which changes nothing more."""
        history = self.history
        for number, effect in history.changes("state = 'writing'").items():
            was_written = not Change.between(snapshot.dataset, with_effects(snapshot, [effect])[0].dataset)
            with suppress(StoreError):
                history.conclude([number]) if was_written else history.give_up(number)
        writes, actions = history.writes(), history.changes("state = 'pending'")
        if not (writes or actions):
            return snapshot
        snapshot, change = with_effects(snapshot, [*writes.values(), *actions.values()])
        if leave_waiting:
            return snapshot
        try:
            self.write(snapshot, change, is_durable=True)
            history.conclude(actions, max(writes, default=0))
        except StoreError:
            if must_write:
                raise
            return snapshot
        return self._look()

    def commit(
        self,
        after: Snapshot,
        update: Change = _NOTHING,
        *,
        sources: Sequence[Source] | None = None,
        action: Action | None = None,
    ) -> Snapshot:
        """Write the difference from what is stored. A change to the verdicts becomes one action of the history.

        A user's `update` is written even where it seems to change nothing, since another program may have written too.
        """
        before, numbers = self.snapshot, []
        if before.place.is_remote:
            _require_writable(before, Change.between(before.dataset, after.dataset))
        if action or before.dataset[v.DECISIONS] ^ after.dataset[v.DECISIONS]:
            numbers = [self.history.record(replace(action or Action(), state="writing"), before, after.dataset).number]
        self.write(after, update, sources, is_durable=bool(numbers) or sources is not None)
        if numbers:
            with suppress(StoreError):  # the store is written, so this is no refusal
                self.history.conclude(numbers)
        return self._look()

    def write(
        self, after: Snapshot, update: Change = _NOTHING, sources: Sequence[Source] | None = None, *, is_durable: bool
    ) -> Snapshot:
        """Past the history. What the logbook will call done must be `is_durable`."""
        before, backend = self.snapshot, self.backend
        if after.dataset is before.dataset and after.meta == before.meta and not update and sources is None:
            return before
        writer = self.claimed(before).meta.writer if update.added.own else after.meta.writer
        meta = replace(after.meta, writer=writer, interrupted=False)
        dataset = after.dataset
        if meta != before.meta or not dataset[v.META]:
            dataset = dataset.with_graph(v.META, meta.facts(after.terms))
        change = Change.between(before.dataset, dataset)
        if deleted := Facts.union(change.removed.own.graphs.values()) & dataset[v.VIEW]:  # which must not linger there
            dataset = dataset.with_graph(v.VIEW, dataset[v.VIEW] - deleted)
            change = Change.between(before.dataset, dataset)
        spelt = Dataset.union([source.spelt for source in sources or () if before.place.is_remote]) | update.spelt
        change = Change(
            change.added | update.added, change.removed | update.removed, update.created, update.dropped, spelt
        )
        with self.provenance.writing(sources, update, is_atomic=not before.place.is_remote):
            if change or before.meta.interrupted:
                backend.write(change, dataset)
                if is_durable:
                    backend.sync()
        self.provenance.note_spellings(update)
        return self._look(meta, is_respelt=bool(sources or update.spelt))

    def claimed(self, snapshot: Some) -> Some:
        """Before the provenance is used for a write to a server."""
        meta = snapshot.meta
        if not snapshot.place.is_remote:
            return snapshot
        name = self.provenance.claim(None if meta.interrupted and not meta.writer else meta.writer)
        return replace(snapshot, meta=replace(meta, writer=name))

    def with_spellings(self, snapshot: Some, sources: Sequence[Source] | None = None) -> Some:
        """A file's spelling outranks what a server made of it."""
        spelt = spellings(self.provenance.sources() if sources is None else sources, snapshot.terms)
        spelt |= self.provenance.spelt_by_updates()
        if self.backend.spelt:
            own = snapshot.dataset.own
            spelt |= respelt(respelt(own, spelt, snapshot.terms), self.backend.spelt, snapshot.terms) - own
        return replace(snapshot, spelt=spelt)

    def for_shapes(self, snapshot: Some, sources: Sequence[Source] | None = None) -> Some:
        return self.with_spellings(snapshot, sources) if snapshot.has_shapes else snapshot

    def graph_names(self, dataset: Dataset, update: Change = _NOTHING) -> set[str]:
        """The named graphs, empty or not, of a dataset that is not written yet."""
        return graphs_after(replace(update, added=dataset), self.backend.graph_names(), self.backend.terms)

    def engine(self, dataset: Dataset, update: Change = _NOTHING) -> ox.Store:
        """An Oxigraph store with the dataset: the backend's own if that has it, or else a copy in memory."""
        if dataset is self.snapshot.dataset and not update and (store := self.backend.engine()) is not None:
            self._replica = None
            return store
        if self._replica is None or self._replica.deleted > len(dataset) + _SLACK // 100:
            self._replica = Replica(ox.Store(), Dataset(), self.backend.terms)
        return self._replica.holding(dataset, self.graph_names(dataset, update))
