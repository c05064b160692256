"""Stores that live in the caller's process."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyoxigraph as ox

from kpreason.model.dataset import Change, Dataset
from kpreason.model.terms import Terms
from kpreason.store.backends.base import Access, Backend
from kpreason.store.backends.transaction import transact
from kpreason.store.nquads import QuadTable, graph_name, quads


class Attached(Backend):
    """A `pyoxigraph.Store` that the caller may write to as well, or else a new one that nobody else has."""

    name = "the attached store"

    def __init__(self, store: ox.Store | None) -> None:
        super().__init__()
        self._store, self.sees_every_write = ox.Store() if store is None else store, store is None
        self._graphs: set[str] = set()

    @contextmanager
    def hold(self, access: Access, *, trust: bool) -> Iterator[None]:
        if not (self.sees_every_write or (trust and self.graph_names() == self._graphs)):
            self.known = None
        yield
        self._graphs = self.graph_names()

    def _read(self) -> Dataset:
        return QuadTable.of_store(self._store).coded(self.terms)

    def _write(self, change: Change) -> None:
        transact(self._store, change, self.terms)

    def graph_names(self) -> set[str]:
        return set(map(str, self._store.named_graphs()))

    def engine(self) -> ox.Store:
        return self._store

    def has_changed(self) -> bool:
        return self.known is None or (not self.sees_every_write and len(self._store) != len(self.known))


class Replica:
    """An Oxigraph store that is made to hold one dataset after another, by their differences."""

    def __init__(self, store: ox.Store, content: Dataset, terms: Terms) -> None:
        self._store, self._content, self._terms = store, content, terms

    def holding(self, content: Dataset, graphs: set[str]) -> ox.Store:
        if not self._content:
            self._store.bulk_extend(quads(content.columns(), self._terms))
        elif change := Change.between(self._content, content):
            transact(self._store, change, self._terms)
        self._content, present = content, set(map(str, self._store.named_graphs()))
        for name in graphs - present:
            self._store.add_graph(graph_name(name))
        for name in present - graphs:
            self._store.remove_graph(graph_name(name))
        return self._store
