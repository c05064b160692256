"""What every kind of store offers."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import pyoxigraph as ox

from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import StoreError
from kpreason.model.terms import Terms
from kpreason.store.cache import pack_datasets, unpack_datasets

FOREIGN = "_:server"
"""How the label starts of a node that SPARQL cannot name: a server's own blank node, or an invalid IRI."""


def is_address(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def names_a_store(name: str) -> bool:
    return is_address(name) or Path(name, "CURRENT").is_file()


class Access(Enum):
    READ = auto()
    """Works where nothing can be written, and leaves another program's store as it is."""
    WRITE = auto()
    CREATE = auto()


@dataclass(frozen=True)
class Place:
    name: str
    workspace: Path | None = None
    """A folder for kpreason's own files, where the store has one."""
    logbook_folder: Path | None = None
    """None keeps the logbook in memory."""
    is_remote: bool = False


class Backend(ABC):
    sees_every_write = False
    """Whether `has_changed` never misses one."""
    least_interval = 0.1
    """Seconds between two looks for a change."""

    def __init__(self, place: Place) -> None:
        self.place, self.name, self.terms = place, place.name, Terms()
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

    def engine(self) -> ox.Store | None:
        """An Oxigraph store with the content, if there is one. No reference to it may outlast `hold`."""
        return None

    @abstractmethod
    def has_changed(self) -> bool:
        """A quick look, outside `hold`, for writes by others."""

    def read(self) -> Dataset:
        if self.known is None:
            self.known = self._read()
        return self.known

    def write(self, change: Change, after: Dataset) -> None:
        """`after` is what the change makes of `read`."""
        self.known = None
        try:
            self._write(change)
        except OSError as error:
            raise StoreError(f"Cannot write to {self.name}: {error.strerror or error}.") from None
        self.known = after

    def renew_terms(self) -> None:
        """Go on with a new dictionary, which has only the terms in use."""
        packed, self.terms = pack_datasets({"": self.read()}, self.terms), Terms()
        self.known = unpack_datasets(packed, self.terms)[""]

    def save_cache(self, idle_for: float) -> None:  # noqa: B027
        """Outside `hold`. Most kinds of store have no cache."""

    def let_go(self) -> None:  # noqa: B027
        """Outside `hold`. A watched store may be kept for a moment after a write, since more is about to follow."""

    def sync(self) -> None:  # noqa: B027
        """Put what was written during this hold beyond the reach of a power cut."""

    def is_free(self) -> bool:
        """Whether `hold` would not have to wait for another kpreason."""
        return True
