"""Which predictions the last run has added. The logbook keeps their hashes, so that no deleted name stays in it."""

from contextlib import suppress

import numpy as np

from kpreason.compute.arrays import Hashes, Ints, Mask, mix, numbered
from kpreason.model.errors import StoreError
from kpreason.model.facts import Facts
from kpreason.model.terms import Terms, checksums
from kpreason.store.logbook import Logbook


def note_new(logbook: Logbook, new: Facts, terms: Terms) -> None:
    """After they were written, so this is no refusal."""
    hashes = _hashes(new.columns(), terms).astype("<u8").tobytes()
    with suppress(StoreError):
        if _noted(logbook) != hashes:
            with logbook.transaction() as database:
                database.execute("CREATE TABLE IF NOT EXISTS news (one INTEGER PRIMARY KEY, hashes BLOB)")
                database.execute("REPLACE INTO news VALUES (1, ?)", (hashes,))


def are_new(logbook: Logbook, triples: tuple[Ints, Ints, Ints], terms: Terms) -> Mask:
    """After a store's first run, all are."""
    if (noted := _noted(logbook)) is None:
        return np.ones(len(triples[0]), np.bool_)
    return np.isin(_hashes(triples, terms), np.frombuffer(noted, "<u8"))


def _noted(logbook: Logbook) -> bytes | None:
    has_table = logbook.rows("SELECT 1 FROM sqlite_master WHERE name = 'news'")
    return bytes(logbook.rows("SELECT hashes FROM news")[0][0]) if has_table else None


def _hashes(triples: tuple[Ints, Ints, Ints], terms: Terms) -> Hashes:
    return mix(*(checksums(terms.decode(ids))[places] for ids, places in map(numbered, triples)))
