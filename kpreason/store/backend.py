"""What every kind of store offers, and the kind that lives in the caller's process."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyoxigraph as ox

from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import StoreError
from kpreason.model.terms import Terms
from kpreason.store.nquads import QuadTable
from kpreason.store.transaction import transact


class Backend(ABC):
    name: str
    workspace: Path | None = None
    """A folder for kpreason's own files, where the store has one."""
    sees_every_write = False
    """Whether `has_changed` never misses one."""
    least_interval = 0.1
    """Seconds between two looks for a change."""

    def __init__(self) -> None:
        self.terms = Terms()
        self.known: Dataset | None = None
        """The content as last read or written. None once it may have changed."""
        self.is_watched = False
        """A watcher calls `save_cache` when it is idle rather than pay for that after every change."""

    @contextmanager
    def hold(self, *, create: bool, trust: bool) -> Iterator[None]:
        """Have the store for a while. With `trust`, assume that nobody else wrote where that is costly to check."""
        if not trust:
            self.known = None
        yield

    def read(self) -> Dataset:
        if self.known is None:
            self.known = self._read()
        return self.known

    def write(self, change: Change) -> None:
        after = change.applied_to(self.read())
        self.known = None
        try:
            self._write(change)
        except OSError as error:
            raise StoreError(f"Cannot write to {self.name}: {error.strerror or error}.") from None
        self.known = after

    def save_cache(self, idle_for: float) -> None:  # noqa: B027
        """Outside `hold`. Most kinds of store have no cache."""

    def is_free(self) -> bool:
        """Whether `hold` would not have to wait for another kpreason."""
        return True

    def writable(self, dataset: Dataset) -> Dataset:
        """The part of some derived quads that this kind of store can hold."""
        return dataset

    def _read(self) -> Dataset:
        return QuadTable.of_store(self.engine()).coded(self.terms)

    def _write(self, change: Change) -> None:
        transact(self.engine(), change, self.terms)

    @abstractmethod
    def engine(self) -> ox.Store:
        """An Oxigraph store with the content, to run SPARQL on. No reference to it may outlast `hold`."""

    @abstractmethod
    def has_changed(self) -> bool:
        """A quick look, outside `hold`, for writes by others."""


class Attached(Backend):
    """A `pyoxigraph.Store` that the caller may write to as well."""

    name = "the attached store"

    def __init__(self, store: ox.Store) -> None:
        super().__init__()
        self._store = store
        self._graphs: set[str] = set()

    @contextmanager
    def hold(self, *, create: bool, trust: bool) -> Iterator[None]:
        with super().hold(create=create, trust=trust and self._graph_names() == self._graphs):
            yield
        self._graphs = self._graph_names()

    def _graph_names(self) -> set[str]:
        return set(map(str, self._store.named_graphs()))

    def engine(self) -> ox.Store:
        return self._store

    def has_changed(self) -> bool:
        return self.known is None or len(self._store) != len(self.known)
