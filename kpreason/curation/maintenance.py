"""Clear, back up and compact."""

import tempfile
from dataclasses import replace
from pathlib import Path

import pyoxigraph as ox

from kpreason.model import vocabulary as v
from kpreason.model.dataset import Change
from kpreason.model.errors import InputError, StoreError
from kpreason.store.backends.folder import WORKSPACE, Folder
from kpreason.store.connection import Connection
from kpreason.store.ledger import Holding, Ledger
from kpreason.store.nquads import quads


def clear(connection: Connection) -> int:
    """Empty the derived graphs, and keep the settings of the last run. Returns the number of quads removed."""
    derived = connection.dataset.only([v.INFERRED, v.PREDICTED, v.VIEW])
    connection.apply(Change(removed=derived, dropped=frozenset(derived.graphs)))
    connection.meta = replace(
        connection.meta, runs={stage: replace(run, input="") for stage, run in connection.meta.runs.items()}
    )
    return len(derived.without([v.VIEW]))


def backup(connection: Connection, target: Path) -> None:
    """The backup is a store folder, which appears whole or not at all."""
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise InputError(f"{target} already exists. Name a new folder for the backup.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".kpreason-", dir=target.parent) as scratch:
            draft = Path(scratch, "store")
            if isinstance(connection.backend, Folder):
                with connection.lock:
                    if any(connection.logbook.waiting()):
                        with connection.session(reading=True):
                            pass
                    connection.backend.copy_to(draft)
            else:
                _write_copy(connection, draft)
            connection.logbook.copy_to(draft / WORKSPACE)
            draft.replace(target)
    except OSError as error:
        raise StoreError(f"Cannot write the backup {target}: {error.strerror or error}.") from None


def _write_copy(connection: Connection, folder: Path) -> None:
    with connection.session(reading=True):
        dataset, terms = connection.dataset, connection.terms
        holdings = [*connection.ledger.read(dataset), Holding(spelt=connection.backend.spelt)]
        store = ox.Store(folder)
        (folder / WORKSPACE).mkdir()
        with Ledger(folder / WORKSPACE, terms).writing(holdings, dataset.only([]), is_atomic=True):
            store.bulk_extend(quads(dataset.columns(), terms))


def optimize(connection: Connection) -> None:
    if not isinstance(connection.backend, Folder):
        raise InputError("Only a store in a folder can be optimized; a server does that by its own means.")
    try:
        with connection.lock:
            connection.backend.optimize()
    except OSError as error:
        raise StoreError(f"Cannot optimize {connection.backend.name}: {error}.") from None
