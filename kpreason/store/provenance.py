"""Which file holds which quads, and how it spelt them.

A quad that no file holds came from an update or another program, and stays until it is deleted. So a lost logbook
loses no triple, and an update need only note what it inserts.
"""

import io
import json
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import numpy as np

from kpreason.compute.arrays import Ints
from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import StoreError
from kpreason.model.progress import log
from kpreason.model.terms import Terms
from kpreason.store.cache import load_datasets, pack_datasets
from kpreason.store.logbook import Logbook
from kpreason.store.nquads import QuadTable, lines, normal

_HEADER = ("path", "relative", "graph", "digest", "folder", "is_followed", "is_unsure")
INEXACT = "~"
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
    """Of the file. It starts with INEXACT unless `quads` are just what a file with that content says."""
    folder: str = ""
    """The device and inode of its folder, which tell an emptied folder from the mount point under it."""
    is_followed: bool = False
    """Whether it was watched or found in a folder, so that deleting it means something."""
    quads: Dataset = field(default_factory=Dataset)
    spelt: Dataset = field(default_factory=Dataset)
    is_unsure: bool = False
    """Whether a write was cut short that brought or replaced it. The old and the new source then both count."""

    @property
    def inexact(self) -> str:
        return INEXACT + self.digest.removeprefix(INEXACT) if self.digest else ""


def spellings(sources: Sequence[Source], terms: Terms) -> Dataset:
    """Every spelling of each quad that some source does not spell in the canonical way."""
    spelt = Dataset.union([source.spelt for source in sources])
    if not spelt or len(files := [source for source in sources if source.path]) < 2:
        return spelt
    odd = Dataset.of(*normal(spelt, terms))
    plain = [(odd & f.quads) - Dataset.of(*normal(f.spelt, terms)) if f.spelt else odd & f.quads for f in files]
    return Dataset.union([spelt, *plain])


class Provenance:
    """All sources are one archive. A new one is saved before the store is written, and replaces the old after that."""

    def __init__(self, logbook: Logbook, terms: Terms) -> None:
        self._logbook, self._terms = logbook, terms
        self._known: tuple[list[int], list[Source]] = [], []  # the numbers of the archives, and what they hold

    def sources(self) -> list[Source]:
        numbers = [number for (number,) in self._logbook.rows("SELECT DISTINCT archive FROM sources ORDER BY 1")]
        if numbers != self._known[0]:
            found = [source for number in numbers for source in self._unpacked(number)]
            if len(numbers) > 1:  # a write was cut short, and may have happened or not
                copies = Counter((s.path, s.graph, s.digest) for s in found if s.digest != s.inexact)
                sure = {key for key, number in copies.items() if number == len(numbers)}
                found = [s if (s.path, s.graph, s.digest) in sure else replace(s, is_unsure=True) for s in found]
            self._known = numbers, found
        return self._known[1]

    def _unpacked(self, number: int) -> list[Source]:
        parts = self._logbook.rows("SELECT part FROM sources WHERE archive = ? ORDER BY rowid", number)
        if (saved := load_datasets(io.BytesIO(b"".join(part for (part,) in parts)), self._terms)) is None:
            log.warning("%s is damaged. What the files held until now stays until you delete it.", self._logbook.file)
            return []
        names = (name for name in saved if not name.startswith("spelt "))
        return [Source(**json.loads(n.partition(" ")[2]), quads=saved[n], spelt=saved[f"spelt {n}"]) for n in names]

    def _packed(self, sources: Sequence[Source]) -> memoryview:
        datasets: dict[str, Dataset] = {}
        for number, source in enumerate(sources):
            name = f"{number} {json.dumps({key: getattr(source, key) for key in _HEADER})}"
            datasets |= {name: source.quads, f"spelt {name}": source.spelt}
        np.savez(file := io.BytesIO(), **pack_datasets(datasets, self._terms))
        return file.getbuffer()

    def inserted(self) -> Dataset:
        """By updates, while the store had sources."""
        text = "".join(f"{quad} .\n" for (quad,) in self._logbook.rows("SELECT quad FROM inserted"))
        return QuadTable.of_lines(text.encode()).coded(self._terms)

    def spelt_by_updates(self) -> Dataset:
        rows = self._logbook.rows("SELECT spelling FROM spelt") if self._has_spellings() else []
        return QuadTable.of_lines("".join(f"{quad} .\n" for (quad,) in rows).encode()).coded(self._terms)

    def _has_spellings(self) -> bool:
        return bool(self._logbook.rows("SELECT 1 FROM sqlite_master WHERE name = 'spelt'"))

    def note_spellings(self, update: Change) -> None:
        """After it was written. The table is made by the first update that needs it."""
        if update.spelt or (update and self._has_spellings()):
            with suppress(StoreError), self._logbook.transaction() as database:
                database.execute("CREATE TABLE IF NOT EXISTS spelt (quad TEXT, spelling TEXT, UNIQUE (quad, spelling))")
                database.executemany("DELETE FROM spelt WHERE quad = ?", self._quads(update.added | update.removed))
                pairs = zip(*map(self._lines, (normal(update.spelt, self._terms), update.spelt.columns())), strict=True)
                database.executemany("INSERT OR IGNORE INTO spelt VALUES (?, ?)", pairs)

    @contextmanager
    def writing(self, sources: Sequence[Source] | None, update: Change, *, is_atomic: bool) -> Iterator[None]:
        """Around a write to the store, which brings these in place of the present `sources`, or an update."""
        logbook, number = self._logbook, secrets.randbits(62)
        is_first = not logbook.rows("SELECT 1 FROM sources LIMIT 1")
        if sources is None and (is_first or not update):
            yield
            return
        data = self._packed(sources) if sources is not None else b""
        with logbook.transaction() as database:
            if is_first:  # there must be an old one, to show that the new one is unsure
                database.execute("INSERT INTO sources VALUES (0, ?)", (self._packed([]),))
            parts = ((number, data[start : start + _PART]) for start in range(0, len(data), _PART))
            database.executemany("INSERT INTO sources VALUES (?, ?)", parts)
            database.executemany(f"INSERT OR IGNORE INTO inserted VALUES (?, {number})", self._quads(update.added))
        try:
            yield
        except StoreError:
            with suppress(StoreError), logbook.transaction() as database:
                database.execute("DELETE FROM sources WHERE archive = ? AND ?", (number, is_atomic))
                database.execute("DELETE FROM inserted WHERE batch = ? AND ?", (number, is_atomic))
            raise
        with suppress(StoreError), logbook.transaction() as database:  # the store is written, so this is no refusal
            database.executemany("DELETE FROM inserted WHERE quad = ?", self._quads(update.removed))
            if sources is not None:
                database.execute("DELETE FROM sources WHERE archive != ?", (number,))
                self._known = [number], list(sources)

    def _quads(self, dataset: Dataset) -> Iterator[tuple[str]]:
        return ((line,) for line in self._lines(dataset.own.columns()))

    def _lines(self, columns: tuple[Ints, ...]) -> Iterator[str]:
        chunks = lines(columns, self._terms, "{} {} {} {}\n")
        return (line.rstrip(" ") for chunk in chunks for line in chunk.split("\n") if line)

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
