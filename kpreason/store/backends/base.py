"""What every kind of store offers."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from enum import Enum, auto
from pathlib import Path

import pyoxigraph as ox

from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import StoreError
from kpreason.model.terms import Terms


class Access(Enum):
    READ = auto()
    """Works where nothing can be written, and leaves another program's store as it is."""
    WRITE = auto()
    CREATE = auto()


class Backend(ABC):
    name: str
    workspace: Path | None = None
    """A folder for kpreason's own files, where the store has one."""
    ledger_folder: Path | None = None
    """Where the sources of the triples are kept; None keeps them in memory."""
    is_remote = False
    sees_every_write = False
    """Whether `has_changed` never misses one."""
    least_interval = 0.1
    """Seconds between two looks for a change."""

    def __init__(self) -> None:
        self.terms = Terms()
        self.known: Dataset | None = None
        """The content as last read or written. None once it may have changed."""
        self.spelt = Dataset()
        """The spellings that the store itself keeps, where they are not canonical."""
        self.is_watched = False
        """A watcher calls `save_cache` when it is idle rather than pay for that after every change."""

    @abstractmethod
    def hold(self, access: Access, *, trust: bool) -> AbstractContextManager[None]:
        """Have the store for a while. With `trust`, assume that nobody else wrote where that is costly to check."""

    @abstractmethod
    def _read(self) -> Dataset: ...

    @abstractmethod
    def _write(self, change: Change) -> None: ...

    @abstractmethod
    def graph_names(self) -> set[str]:
        """In N-Triples syntax, the empty graphs included."""

    @abstractmethod
    def engine(self) -> ox.Store | None:
        """An Oxigraph store with the content, if there is one. No reference to it may outlast `hold`."""

    @abstractmethod
    def has_changed(self) -> bool:
        """A quick look, outside `hold`, for writes by others."""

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

    def sync(self) -> None:  # noqa: B027
        """Put what was written during this hold beyond the reach of a power cut."""

    def is_free(self) -> bool:
        """Whether `hold` would not have to wait for another kpreason."""
        return True

    def writable(self, dataset: Dataset) -> Dataset:
        """The part of some derived quads that this kind of store can hold."""
        return dataset
