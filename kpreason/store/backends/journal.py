"""Large changes to a store on disk.

A transaction is several times slower than the bulk loader, so a large change is first saved whole and then applied in
steps. Applying it again is harmless, so whoever opens the store next finishes one that a kill cut short. One that
failed was reported as refused: its file is renamed, which takes no room, and then stands for the opposite change.
"""

from concurrent.futures import Executor, Future, ThreadPoolExecutor
from math import ceil
from pathlib import Path

import pyoxigraph as ox

from kpreason.compute.arrays import Ints
from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import StoreError
from kpreason.model.facts import Facts
from kpreason.model.progress import progress
from kpreason.model.terms import Terms
from kpreason.model.vocabulary import META
from kpreason.store.backends.transaction import has_blank_node, transact
from kpreason.store.cache import load_datasets, pack_datasets, save_arrays
from kpreason.store.nquads import NQUADS, as_nquads, batches, graph_name, quads

_QUADS_A_LOAD = 200_000
_QUADS_A_DELETION, _QUADS_A_TRANSACTION = 50_000, 10_000
_THREADS = 2


class Journal:
    def __init__(self, workspace: Path) -> None:
        self.files = self._forward, self._back = workspace / "journal", workspace / "undo"

    def exists(self) -> bool:
        return self._forward.exists() or self._back.exists()

    def write(self, store: ox.Store, change: Change, terms: Terms) -> None:
        """Every added quad must be new to the store, and every removed one in it."""
        graphs = {"created": change.created, "dropped": change.dropped}
        parts = {name: Dataset({g: Facts.of(g, g, g) for g in ids}) for name, ids in graphs.items()}
        parts |= {"added": change.added, "removed": change.removed}
        save_arrays(self._forward, pack_datasets(parts, terms), durable=True)
        try:
            _apply(store, change, terms)
        except BaseException:
            self._forward.replace(self._back)
            raise
        self._forward.unlink()

    def pending(self, terms: Terms) -> Change:
        """What the database lacks of the store's true content."""
        file = self._back if self._back.exists() else self._forward
        if (saved := load_datasets(file, terms)) is None:
            raise StoreError(f"{file} is damaged. Delete it, and run the interrupted command again.")
        if file is self._back:
            return Change(saved["removed"], saved["added"])
        created, dropped = (frozenset(saved.get(name, Dataset()).graphs) for name in ("created", "dropped"))
        return Change(saved["added"], saved["removed"], created, dropped)

    def finish(self, store: ox.Store) -> None:
        terms = Terms()
        _apply(store, self.pending(terms), terms)
        (self._back if self._back.exists() else self._forward).unlink()


def _apply(store: ox.Store, change: Change, terms: Terms) -> None:
    with ThreadPoolExecutor(_THREADS) as pool:
        _conclude(store, change, terms, _begin(store, change, terms, pool))


def _begin(store: ox.Store, change: Change, terms: Terms, pool: Executor) -> list[Future[int]]:
    """Start all that can be done in any order. Each part gives its number of quads."""
    removed = change.removed.without([META]).columns()
    parts = [pool.submit(_delete, store, part, terms) for part in batches(removed, _QUADS_A_DELETION)]
    if len((added := _added(change, terms, blank=False))[0]):
        count = _THREADS * ceil(len(added[0]) / (_THREADS * _QUADS_A_LOAD))  # so that all threads end together
        parts += [pool.submit(_load, store, part, terms) for part in batches(added, ceil(len(added[0]) / count))]
    return parts


def _delete(store: ox.Store, batch: tuple[Ints, ...], terms: Terms) -> int:
    for part in batches(batch, _QUADS_A_TRANSACTION):
        transact(store, Change(Dataset(), Dataset.of(*part)), terms)
    store.flush()  # a deletion costs more, the more of them RocksDB holds in memory
    return len(batch[0])


def _load(store: ox.Store, batch: tuple[Ints, ...], terms: Terms) -> int:
    store.bulk_load(as_nquads(batch, terms), NQUADS, lenient=True)
    return len(batch[0])


def _conclude(store: ox.Store, change: Change, terms: Terms, begun: list[Future[int]]) -> None:
    """`kp:meta` is last: it vouches for the rest."""
    try:
        with progress("Writing", "quads", len(change)) as advance:
            while begun:  # a failed part that stayed here would keep itself alive, and with it the database open
                advance(begun.pop(0).result())
    finally:
        while begun:
            begun.pop().cancel()
    store.bulk_extend(quads(_added(change, terms, blank=True), terms))  # bulk_load would rename them
    for graph in change.dropped - change.added.graphs.keys():  # emptied in parts, since one transaction is slower
        store.remove_graph(graph_name(terms[graph]))
    transact(store, Change(change.added.only([META]), change.removed.only([META]), change.created), terms)
    store.flush()


def _added(change: Change, terms: Terms, *, blank: bool) -> tuple[Ints, ...]:
    columns = change.added.without([META]).columns()
    rows = has_blank_node(columns, terms) == blank
    return tuple(column[rows] for column in columns)
