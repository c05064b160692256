"""Large changes to a store on disk.

A transaction is several times slower than the bulk loader, so a large change is first saved whole and then applied in
steps. Applying it again is harmless, and whoever opens the store next finishes an interrupted one.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyoxigraph as ox

from kpreason.model.arrays import Ints
from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import StoreError
from kpreason.model.progress import progress
from kpreason.model.terms import Terms
from kpreason.model.vocabulary import META
from kpreason.store.cache import load_datasets, save_datasets
from kpreason.store.nquads import NQUADS, batches, lines, quads
from kpreason.store.transaction import has_blank_node, transact

_QUADS_A_LOAD = 250_000
_QUADS_A_DELETION = 100_000
_LOADERS = 3


def write(journal: Path, store: ox.Store, change: Change, terms: Terms) -> None:
    save_datasets(journal, {"added": change.added, "removed": change.removed}, terms, durable=True)
    _apply(journal, store, change, terms)


def finish(journal: Path, store: ox.Store) -> None:
    terms = Terms()
    if (saved := load_datasets(journal, terms)) is None:
        raise StoreError(f"{journal} is damaged. Delete it, and run the interrupted command again.")
    _apply(journal, store, Change(saved["added"], saved["removed"]), terms)


def _apply(journal: Path, store: ox.Store, change: Change, terms: Terms) -> None:
    """`kp:meta` is last: it vouches for the rest."""

    def load(batch: tuple[Ints, ...]) -> int:
        store.bulk_load(b"".join(map(str.encode, lines(batch, terms))), NQUADS, lenient=True)
        return len(batch[0])

    removed, added = (part.without([META]).columns() for part in (change.removed, change.added))
    blank = has_blank_node(added, terms)
    with progress("Writing", "quads", len(change)) as advance:
        for batch in batches(removed, _QUADS_A_DELETION):
            transact(store, Change(Dataset(), Dataset.of(*batch)), terms)
            advance(len(batch[0]))
        with ThreadPoolExecutor(_LOADERS) as pool:
            for count in pool.map(load, batches(tuple(column[~blank] for column in added), _QUADS_A_LOAD)):
                advance(count)
        store.bulk_extend(quads(tuple(column[blank] for column in added), terms))  # bulk_load would rename them
        transact(store, Change(change.added.only([META]), change.removed.only([META])), terms)
        store.flush()
    journal.unlink()
