"""Opening a checkpoint in another process. One with a patch is opened as a private copy, which later patches reuse."""

import tempfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pyoxigraph as ox

from kpreason.model.errors import StoreError
from kpreason.store.backends import database


@dataclass(frozen=True)
class Patched:
    """A database that nobody writes to, and the N-Quads that it has too many and too few."""

    path: Path
    removed: bytes = b""
    added: bytes = b""

    def opened(self) -> ox.Store:
        try:
            return _copy_of(self.path).holding(self)
        except OSError as error:
            _copy_of.cache_clear()
            raise StoreError(f"Cannot open the snapshot of the store for queries: {error}") from None


class _Copy:
    def __init__(self) -> None:
        self._store: ox.Store | None = None
        self._is_private = False
        self._removed, self._added = set[bytes](), set[bytes]()

    def holding(self, wanted: Patched) -> ox.Store:
        removed, added = set(wanted.removed.splitlines()), set(wanted.added.splitlines())
        if (removed or added) and not self._is_private:
            database.copy(wanted.path, folder := Path(tempfile.mkdtemp(dir=wanted.path)))
            self._store, self._is_private = ox.Store(folder), True
        elif self._store is None:
            self._store = ox.Store.read_only(str(wanted.path))
        for quad in _parsed((self._added - added) | (removed - self._removed)):
            self._store.remove(quad)
        if missing := _parsed((added - self._added) | (self._removed - removed)):
            self._store.extend(missing)
        self._removed, self._added = removed, added
        return self._store


@lru_cache(1)
def _copy_of(path: Path) -> _Copy:
    return _Copy()


def _parsed(lines: set[bytes]) -> list[ox.Quad]:
    return list(ox.parse(b"\n".join(lines), ox.RdfFormat.N_QUADS, lenient=True))
