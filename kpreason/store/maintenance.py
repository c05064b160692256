"""Backing up and compacting, within a session."""

import os
import shutil
import stat
import tempfile
from dataclasses import replace
from pathlib import Path

import pyoxigraph as ox

from kpreason.model.dataset import Change
from kpreason.model.errors import InputError, StoreError
from kpreason.store.backends.folder import Folder
from kpreason.store.backends.layout import WORKSPACE
from kpreason.store.connection import Connection
from kpreason.store.logbook import Logbook
from kpreason.store.nquads import quads, respelt
from kpreason.store.provenance import Provenance, Source
from kpreason.store.snapshot import Snapshot


def backup(connection: Connection, snapshot: Snapshot, target: Path) -> None:
    """The backup is a store folder, which appears whole or not at all. The store is held until all is copied."""
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise InputError(f"{target} already exists. Name a new folder for the backup.")
    backend = connection.backend
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".kpreason-", dir=target.parent) as scratch:
            draft = Path(scratch, "store")
            if isinstance(backend, Folder):
                backend.copy_to(draft)
            else:
                ox.Store(draft).bulk_extend(quads(snapshot.dataset.columns(), snapshot.terms))
            connection.logbook.copy_to(draft / WORKSPACE)
            if backend.spelt:
                copy = Provenance(Logbook(draft / WORKSPACE), snapshot.terms)
                with copy.writing([*copy.sources(), Source(spelt=backend.spelt)], Change(), is_atomic=True):
                    pass
            for like in (backend.path, target) if isinstance(backend, Folder) else (target,):
                if like.exists():  # what was private stays so
                    shutil.copymode(like, draft)
            draft.chmod(draft.stat().st_mode | stat.S_IRWXU)
            draft.replace(target)
    except OSError as error:
        raise StoreError(f"Cannot write the backup {target}: {error.strerror or error}.") from None


def optimize(connection: Connection, snapshot: Snapshot) -> None:
    """The logbook forgets what has been deleted, unless a file that is still there holds it."""
    if not isinstance(connection.backend, Folder):
        raise InputError("Only a store in a folder can be optimized; a server does that by its own means.")

    def pruned(source: Source) -> Source:
        own = snapshot.dataset.own
        quads, spelt = source.quads & own, source.spelt & respelt(own, source.spelt, snapshot.terms)
        is_whole = len(quads) + len(spelt) == len(source.quads) + len(source.spelt)
        return (
            source if is_whole or os.path.lexists(source.path) else replace(source, quads=quads, spelt=spelt, digest="")
        )

    if sources := connection.provenance.sources():
        connection.commit(snapshot, sources=[source for source in map(pruned, sources) if source.quads or source.spelt])
    try:
        connection.backend.optimize()
    except OSError as error:
        raise StoreError(f"Cannot optimize {snapshot.place.name}: {error}.") from None
