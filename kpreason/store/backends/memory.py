"""Stores that live in the caller's process."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import pyoxigraph as ox

from kpreason.model.dataset import Change, Dataset
from kpreason.model.terms import Terms
from kpreason.model.vocabulary import DEFAULT_GRAPH
from kpreason.store.backends.base import Access, Backend, Place
from kpreason.store.backends.transaction import transact
from kpreason.store.nquads import QuadTable, graph_name, quads


class Memory(Backend):
    """A store that nobody else has. It is only integers: Oxigraph gets a copy when a query first needs one."""

    sees_every_write = True

    def __init__(self) -> None:
        super().__init__(Place("the store in memory"))
        self._graphs: set[str] = set()

    def hold(self, access: Access, *, trust: bool) -> AbstractContextManager[None]:
        return nullcontext()

    def _read(self) -> Dataset:
        return Dataset()

    def write(self, change: Change, after: Dataset) -> None:
        self._write(change)
        self.known = after

    def _write(self, change: Change) -> None:
        self._graphs = graphs_after(change, self._graphs, self.terms)

    def graph_names(self) -> set[str]:
        return self._graphs

    def has_changed(self) -> bool:
        return False


def graphs_after(change: Change, before: set[str], terms: Terms) -> set[str]:
    made = {*change.added.graphs, *change.created} - {DEFAULT_GRAPH}
    return (before - {terms[graph] for graph in change.dropped}) | {terms[graph] for graph in made}


class Attached(Backend):
    """A `pyoxigraph.Store` that the caller may write to as well."""

    def __init__(self, store: ox.Store) -> None:
        super().__init__(Place("the attached store"))
        self._store, self._graphs = store, set[str]()

    @contextmanager
    def hold(self, access: Access, *, trust: bool) -> Iterator[None]:
        if not (trust and self.graph_names() == self._graphs):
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
        return self.known is None or len(self._store) != len(self.known)


class Replica:
    """An Oxigraph store that is made to hold one dataset after another, by their differences."""

    def __init__(self, store: ox.Store, content: Dataset, terms: Terms) -> None:
        self._store, self._content, self.terms = store, content, terms
        self.deleted = 0
        """Quads. In memory, Oxigraph never frees them."""

    def holding(self, content: Dataset, graphs: set[str]) -> ox.Store:
        if not self._content:
            self._store.bulk_extend(quads(content.columns(), self.terms))
        elif change := Change.between(self._content, content):
            transact(self._store, change, self.terms)
            self.deleted += len(change.removed)
        self._content, present = content, set(map(str, self._store.named_graphs()))
        for name in graphs - present:
            self._store.add_graph(graph_name(name))
        for name in present - graphs:
            self._store.remove_graph(graph_name(name))
        return self._store
