"""Export, clear, back up and compact."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
import pyoxigraph as ox

from kpreason.model import vocabulary as v
from kpreason.model.arrays import pack
from kpreason.model.dataset import Dataset
from kpreason.model.errors import InputError, StoreError
from kpreason.model.facts import Facts
from kpreason.model.settings import EXPORT_FORMATS, EXPORT_PARTS, require, require_choice
from kpreason.predictions.reification import published, reified
from kpreason.store.connection import Connection
from kpreason.store.folder import Folder
from kpreason.store.nquads import quads
from kpreason.store.queries import GRAPH_FORMATS


def export(
    connection: Connection, output: IO[bytes], syntax: str, parts: Sequence[str], min_confidence: float, reify: bool
) -> None:
    """With no parts named: the whole store or, in a format without graphs, only what holds for certain."""
    require_choice("format", syntax, EXPORT_FORMATS)
    require(0 <= min_confidence <= 1, "A confidence lies between 0 and 1.")
    for part in parts:
        require_choice("part", part, EXPORT_PARTS)
    dataset, terms, rdf_format = connection.dataset, connection.terms, GRAPH_FORMATS[syntax]
    guesses = published(dataset[v.PREDICTED], terms)
    guesses = guesses[guesses.values >= min_confidence]
    available = {
        "asserted": dataset.own,
        "inferred": dataset.only([v.INFERRED]),
        "predicted": Dataset({v.PREDICTED: reified(guesses, terms, dataset[v.PREDICTED]) if reify else guesses.facts}),
        "accepted": Dataset({v.DECISIONS: dataset.accepted}),
    }
    if parts or not rdf_format.supports_datasets:
        chosen = Dataset.union([available[part] for part in parts or ("asserted", "inferred", "accepted")])
    else:
        chosen = Dataset.union([*available.values(), dataset.only([v.DECISIONS, v.META])])
    if not rdf_format.supports_datasets:
        chosen = Dataset({v.DEFAULT_GRAPH: Facts.union(chosen.graphs.values())})

    columns = chosen.columns()
    rank = np.argsort(terms.ordered(np.arange(len(terms))))
    order = np.lexsort((pack(rank[columns[1]], rank[columns[2]]), pack(rank[columns[3]], rank[columns[0]])))
    ordered = tuple(column[order] for column in columns)
    try:
        ox.serialize(quads(ordered, terms), output, rdf_format, prefixes=connection.prefixes)
    except ValueError as error:
        raise InputError(f"The data cannot be written as {syntax}: {error}. Use --format trig.") from None


def clear(connection: Connection) -> int:
    """Empty the derived graphs, and keep the settings of the last run. Returns the number of quads removed."""
    derived = connection.dataset.only([v.INFERRED, v.PREDICTED, v.VIEW])
    connection.dataset -= derived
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
                connection.backend.engine().backup(draft)
            else:
                ox.Store(draft).bulk_extend(quads(connection.dataset.columns(), connection.terms))
            draft.replace(target)
    except OSError as error:
        raise StoreError(f"Cannot write the backup {target}: {error.strerror or error}.") from None


def optimize(connection: Connection) -> None:
    if not isinstance(connection.backend, Folder):
        raise InputError("Only a store in a folder can be optimized; a server does that by its own means.")
    try:
        connection.backend.engine().optimize()
    except OSError as error:
        raise StoreError(f"Cannot optimize {connection.backend.name}: {error}.") from None
