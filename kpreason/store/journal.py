"""Large changes to a store on disk.

A transaction is several times slower than the bulk loader, so a large change is first written out whole and then
applied in steps. Applying it again is harmless, and whoever opens the store next finishes an interrupted one.
"""

import os
import shutil
from itertools import islice
from pathlib import Path

import pyoxigraph as ox

from kpreason.model.dataset import Change, Dataset
from kpreason.model.progress import progress
from kpreason.model.terms import Terms
from kpreason.model.vocabulary import META
from kpreason.store.nquads import NQUADS, QuadTable, lines
from kpreason.store.transaction import has_blank_node, transact

_QUADS_A_FILE = 2_000_000
_QUADS_A_DELETION = 100_000


def record(journal: Path, change: Change, terms: Terms) -> None:
    """The files sort in the order in which to apply them. `kp:meta` is last: it vouches for the rest."""
    draft = journal.with_name("journal.partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    added = change.added.without([META]).columns()
    blank = has_blank_node(added, terms)
    steps = {
        "1-remove": change.removed.without([META]).columns(),
        "2-load": tuple(column[~blank] for column in added),
        "3-extend": tuple(column[blank] for column in added),
        "4-remove": change.removed.only([META]).columns(),
        "5-add": change.added.only([META]).columns(),
    }
    try:
        for step, columns in steps.items():
            for start in range(0, len(columns[0]), _QUADS_A_FILE):
                with (draft / f"{step}-{start:012}.nq").open("w", encoding="utf-8", newline="") as file:
                    file.writelines(lines(tuple(column[start : start + _QUADS_A_FILE] for column in columns), terms))
                    file.flush()
                    os.fsync(file.fileno())
        draft.rename(journal)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def apply(journal: Path, store: ox.Store) -> None:
    steps = sorted(journal.iterdir())
    with progress("Writing", "B", sum(step.stat().st_size for step in steps)) as advance:
        for step in steps:
            if "load" in step.name:
                store.bulk_load(path=step, format=NQUADS, lenient=True)  # faster, but would rename blank nodes
            elif "remove" in step.name:
                _remove(step, store)
            else:
                add = store.bulk_extend if "extend" in step.name else store.extend
                add(ox.parse(path=step, format=NQUADS, lenient=True))
            store.flush()
            advance(step.stat().st_size)
            step.unlink()
    journal.rmdir()


def _remove(step: Path, store: ox.Store) -> None:
    with step.open("rb") as file:
        while batch := b"".join(islice(file, _QUADS_A_DELETION)):
            terms = Terms()
            transact(store, Change(Dataset(), QuadTable.of_lines(batch).coded(terms)), terms)
