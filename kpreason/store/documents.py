"""From what a file says to the quads that a store would hold."""

import re
from dataclasses import replace

import pyoxigraph as ox

from kpreason.model import vocabulary as v
from kpreason.model.dataset import Dataset
from kpreason.model.errors import ForbiddenError
from kpreason.store.blanks import name_blank_nodes, own_labels
from kpreason.store.connection import Connection
from kpreason.store.formats.parsing import Document
from kpreason.store.meta import Meta


def target_graph(connection: Connection, graph: str | None) -> int:
    name = v.DEFAULT_GRAPH if graph is None else int(connection.terms.encode([connection.expand(graph)])[0])
    if name in v.OWN_GRAPHS:
        raise ForbiddenError(f"Only kpreason writes to {connection.show(name)}. Load into a graph of your own.")
    return name


def content_of(
    connection: Connection, document: Document, graph: str | None, keys: list[str]
) -> tuple[Dataset, Dataset]:
    """The quads, and their spellings. Notes the prefixes, and under `keys` the blank nodes' salt, in `meta`."""
    meta, terms = connection.meta, connection.terms
    earlier = next((int(meta.salts[key], 16) for key in keys if meta.salts.get(key)), None)
    unchanged = own_labels(document.table, connection.dataset, terms, is_first=earlier is None)
    table, salt = name_blank_nodes(document.table, earlier, unchanged)
    content, spelt = table.coded(terms), table.spelt(terms)
    exported = Meta.read(content[v.META], terms, "The file")
    usable = {p: iri for p, iri in document.prefixes.items() if _is_prefix(p, iri) and p not in v.PREFIXES}
    connection.meta = replace(
        meta,
        prefixes={**exported.prefixes, **usable, **meta.prefixes},
        salts=meta.salts if salt is None else {**meta.salts, **dict.fromkeys(keys, f"{salt:x}")},
        runs=meta.runs or exported.runs,
    )
    target = target_graph(connection, graph)
    # An export's results stand in for those that the store lacks. They never mix with its own.
    left_out = [v.DEFAULT_GRAPH, v.META, v.VIEW, *(g for g in (v.INFERRED, v.PREDICTED) if connection.dataset[g])]
    content, spelt = (part.without(left_out) | Dataset({target: part[v.DEFAULT_GRAPH]}) for part in (content, spelt))
    return content, spelt


def _is_prefix(prefix: str, iri: str) -> bool:
    try:
        ox.NamedNode(iri)
    except ValueError:
        return False
    return bool(re.fullmatch(r"([^\W\d_]([\w.-]*[\w-])?)?", prefix))
