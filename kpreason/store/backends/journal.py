"""Large changes to a store on disk.

A transaction is several times slower than the bulk loader, so a large change is first saved whole and then applied in
steps. Applying it again is harmless, so whoever opens the store next finishes one that a kill cut short. One that
failed was reported as refused: its file is renamed, which takes no room, and then stands for the opposite change.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyoxigraph as ox

from kpreason.model.arrays import Ints
from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import StoreError
from kpreason.model.facts import Facts
from kpreason.model.progress import progress
from kpreason.model.terms import Terms
from kpreason.model.vocabulary import META
from kpreason.store.backends.transaction import has_blank_node, transact
from kpreason.store.cache import load_datasets, pack_datasets, save_arrays
from kpreason.store.nquads import NQUADS, batches, graph_name, lines, quads

_QUADS_A_LOAD = 250_000
_QUADS_A_DELETION = 100_000
_LOADERS = 3


class Journal:
    def __init__(self, workspace: Path) -> None:
        self._forward, self._back = workspace / "journal", workspace / "undo"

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
    """`kp:meta` is last: it vouches for the rest."""

    def load(batch: tuple[Ints, ...]) -> int:
        store.bulk_load(b"".join(map(str.encode, lines(batch, terms))), NQUADS, lenient=True)
        return len(batch[0])

    removed, added = change.removed.without([META, *change.dropped]).columns(), change.added.without([META]).columns()
    blank = has_blank_node(added, terms)
    with progress("Writing", "quads", len(change)) as advance:
        for graph in change.dropped:
            store.remove_graph(graph_name(terms[graph]))
            advance(len(change.removed[graph]))
        for batch in batches(removed, _QUADS_A_DELETION):
            transact(store, Change(Dataset(), Dataset.of(*batch)), terms)
            advance(len(batch[0]))
        with ThreadPoolExecutor(_LOADERS) as pool:
            for count in pool.map(load, batches(tuple(column[~blank] for column in added), _QUADS_A_LOAD)):
                advance(count)
        store.bulk_extend(quads(tuple(column[blank] for column in added), terms))  # bulk_load would rename them
        transact(store, Change(change.added.only([META]), change.removed.only([META]), change.created), terms)
        store.flush()
