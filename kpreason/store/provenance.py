"""Which file holds which quads, and how it spelt them.

A quad that no file holds came from an update or another program, and stays until it is deleted. So a lost logbook
loses no triple, and an update need only note what it inserts.
"""

import io
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import numpy as np

from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import StoreError
from kpreason.model.progress import log
from kpreason.model.terms import Terms
from kpreason.store.cache import load_arrays, pack_datasets, unpack_datasets
from kpreason.store.logbook import Logbook
from kpreason.store.nquads import QuadTable, lines, normal

_HEADER = ("path", "relative", "graph", "digest", "folder", "is_followed")
_PART = 1 << 26
"""Bytes in one row. SQLite takes a gigabyte at most."""


@dataclass(frozen=True, eq=False)
class Source:
    """What one file has brought. One without a path has what came by other means too."""

    path: str = ""
    relative: str = ""
    """To the store's folder, so that both can move."""
    graph: str = ""
    """The one that it was loaded into. The same file in another graph is another source."""
    digest: str = ""
    """Of the file, if `quads` are exactly what it said then."""
    folder: str = ""
    """The device and inode of its folder, which tell an emptied folder from the mount point under it."""
    is_followed: bool = False
    """Whether it was watched or found in a folder, so that deleting it means something."""
    quads: Dataset = field(default_factory=Dataset)
    spelt: Dataset = field(default_factory=Dataset)
    is_unsure: bool = False
    """Whether a write was cut short that brought or replaced it. The old and the new source then both count."""


def spellings(sources: Sequence[Source], terms: Terms) -> Dataset:
    """Every spelling of each quad that some source does not spell in the canonical way."""
    spelt = Dataset.union([source.spelt for source in sources])
    if not spelt or len(files := [source for source in sources if source.path]) < 2:
        return spelt
    odd = Dataset.of(*normal(spelt, terms))
    plain = [(odd & f.quads) - Dataset.of(*normal(f.spelt, terms)) if f.spelt else odd & f.quads for f in files]
    return Dataset.union([spelt, *plain])


class Provenance:
    def __init__(self, logbook: Logbook, terms: Terms) -> None:
        self._logbook, self.terms = logbook, terms
        self._read: dict[tuple[int, str, int], Source] = {}  # by its row, whose quads never change

    def sources(self) -> list[Source]:
        rows, archives = self._logbook.rows("SELECT * FROM sources ORDER BY number"), {}
        for row in (row for row in rows if row not in self._read):
            parts = self._logbook.rows("SELECT data FROM parts WHERE source = ? ORDER BY rowid", row[0])
            if arrays := load_arrays(io.BytesIO(b"".join(data for (data,) in parts))):
                archives[row] = arrays
            else:
                log.warning("%s is damaged. What a file held until now stays until you delete it.", self._logbook.file)
        for row, datasets in zip(archives, unpack_datasets(list(archives.values()), self.terms), strict=True):
            self._read[row] = Source(**json.loads(row[1]), **datasets, is_unsure=bool(row[2]))  # type: ignore[arg-type]
        self._read = {row: self._read.get(row, Source()) for row in rows}
        return list(self._read.values())

    def inserted(self) -> Dataset:
        """By updates, while the store had sources."""
        text = "".join(f"{quad} .\n" for (quad,) in self._logbook.rows("SELECT quad FROM inserted"))
        return QuadTable.of_lines(text.encode()).coded(self.terms)

    @contextmanager
    def writing(self, sources: Sequence[Source] | None, update: Change, *, is_atomic: bool) -> Iterator[None]:
        """Around a write to the store, which brings these in place of the present `sources`, or an update."""
        old = {} if sources is None else {source: row for row, source in self._read.items()}
        new = [(source, self._packed(source)) for source in sources or () if old.pop(source, None) is None]
        has_sources = bool(update.added.own or update.removed.own) and self._logbook.rows(
            "SELECT 1 FROM sources LIMIT 1"
        )
        batch, rows = time.time_ns(), {}
        if old or new or (has_sources and update.added.own):
            with self._logbook.transaction() as database:
                database.executemany("UPDATE sources SET unsure = 1 WHERE number = ?", (r[:1] for r in old.values()))
                for source, data in new:
                    header = json.dumps({key: getattr(source, key) for key in _HEADER})
                    number = database.execute("INSERT INTO sources VALUES (NULL, ?, 1)", (header,)).lastrowid or 0
                    parts = ((number, data[start : start + _PART]) for start in range(0, len(data), _PART))
                    database.executemany("INSERT INTO parts VALUES (?, ?)", parts)
                    rows[number, header, int(source.is_unsure)] = source
                database.executemany(f"INSERT OR IGNORE INTO inserted VALUES (?, {batch})", self._quads(update.added))
        try:
            yield
        except StoreError:
            if is_atomic:
                with suppress(StoreError):
                    self._choose(list(old.values()), list(rows))
                    self._logbook.rows("DELETE FROM inserted WHERE batch = ?", batch)
            raise
        with suppress(StoreError):  # the store is written, so this is no refusal
            if old or new:
                self._choose(list(rows), list(old.values()))
                self._read |= rows
            if has_sources and update.removed.own and self._logbook.rows("SELECT 1 FROM inserted LIMIT 1"):
                with self._logbook.transaction() as database:
                    database.executemany("DELETE FROM inserted WHERE quad = ?", self._quads(update.removed))

    def _choose(self, kept: list[tuple[int, str, int]], dropped: list[tuple[int, str, int]]) -> None:
        with self._logbook.transaction() as database:
            database.executemany("UPDATE sources SET header = ?2, unsure = ?3 WHERE number = ?1", kept)
            database.executemany("DELETE FROM sources WHERE number = ?", (row[:1] for row in dropped))

    def _packed(self, source: Source) -> memoryview:
        np.savez(file := io.BytesIO(), **pack_datasets({"quads": source.quads, "spelt": source.spelt}, self.terms))
        return file.getbuffer()

    def _quads(self, dataset: Dataset) -> Iterator[tuple[str]]:
        chunks = lines(dataset.own.columns(), self.terms, "{} {} {} {}\n")
        return ((line.rstrip(" "),) for chunk in chunks for line in chunk.split("\n") if line)

    def claim(self, last_writer: str | None) -> str:
        """For a store that several machines write to: this logbook's name, which the store should record.

        Another machine's files and updates may hold any quad, so after its write the sources are forgotten.
        """
        with self._logbook.transaction() as database:
            (name,) = database.execute("SELECT name FROM name").fetchone()
            if last_writer not in (None, name) and database.execute("DELETE FROM sources").rowcount:
                database.execute("DELETE FROM inserted")
                if last_writer:
                    log.warning("kpreason has written to this store from elsewhere, so all that it holds now stays.")
        return str(name)
