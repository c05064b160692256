"""A store behind a SPARQL endpoint."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl
import pyoxigraph as ox

from kpreason.model.arrays import Mask
from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import InputError
from kpreason.model.progress import progress
from kpreason.model.terms import Kind
from kpreason.model.vocabulary import DEFAULT_GRAPH, KP, META, VIEW
from kpreason.store.backend import Backend
from kpreason.store.client import Client
from kpreason.store.download import FOREIGN, SKOLEM, count, download
from kpreason.store.nquads import in_memory

MOST_TRIPLES, MOST_BYTES = 1000, 1 << 18
"""In one request."""

_DATA = f"<{KP}data>"
"""Stands for the default graph on a server whose own is the union of the others."""
_VIRTUOSO_GRAPHS = (
    "http://www.openlinksw.com/schemas/virtrdf#",
    "http://www.w3.org/ns/ldp#",
    "http://www.w3.org/2002/07/owl#",
    "urn:activitystreams-owl:map",
    "urn:core:services:sparql",
    "http://localuriqaserver/sparql",
)
_NAMED = f"GRAPH ?g {{ ?s ?p ?o }} FILTER(?g NOT IN ({', '.join(f'<{graph}>' for graph in _VIRTUOSO_GRAPHS)}))"
_ABOUT_STORE = f"<{KP}store> ?p ?o"
_WRITING = f'GRAPH <{KP}meta> {{ <{KP}store> <{KP}writing> "yes" }}'


class Endpoint(Backend):
    """SPARQL runs on a copy in memory, so that the default graph and the dialect are those of every other store."""

    least_interval = 1.0

    def __init__(self, query_url: str, update_url: str | None) -> None:
        super().__init__()
        self._client = Client(query_url, update_url)
        self.name = self._client.name
        self._copy: tuple[Dataset, ox.Store] | None = None
        self._unnamed = Dataset()  # what is truly in the server's default graph
        self._size = 0  # by the server's count, if nobody else has written

    @contextmanager
    def hold(self, *, create: bool, trust: bool) -> Iterator[None]:
        with super().hold(create=create, trust=trust and self.is_watched and not self.has_changed()):
            yield

    def _patterns(self) -> list[str]:
        if self._default_is_separate():
            return [_NAMED, "?s ?p ?o"]
        if count(self._client, "?s ?p ?o") == count(self._client, "GRAPH ?g { ?s ?p ?o }") and self._sees_meta():
            return [_NAMED]
        return [_NAMED, "?s ?p ?o FILTER NOT EXISTS { GRAPH ?other { ?s ?p ?o } }"]

    def _sees_meta(self) -> bool:
        return count(self._client, _ABOUT_STORE) > 0

    def _default_is_separate(self) -> bool:
        """Known once there is a `kp:meta`, which shows in the default graph only if that is a union."""
        return count(self._client, f"GRAPH <{KP}meta> {{ {_ABOUT_STORE} }}") > 0 and not self._sees_meta()

    def has_changed(self) -> bool:
        return self.known is None or self._size != sum(count(self._client, pattern) for pattern in self._patterns())

    def _read(self) -> Dataset:
        parts = [download(self._client, pattern) for pattern in self._patterns()]
        self._size = sum(size for _, size in parts)
        content = Dataset.union([table.coded(self.terms) for table, _ in parts])
        self._unnamed = content.only([DEFAULT_GRAPH])
        (data,) = self.terms.encode([_DATA]).tolist()
        return content.without([data, VIEW]) | Dataset({DEFAULT_GRAPH: content[data]})

    def engine(self) -> ox.Store:
        content = self.read()
        if self._copy is None or self._copy[0] is not content:
            self._copy = content, in_memory(content, self.terms)
        return self._copy[1]

    def _unnameable(self) -> Mask:
        return np.asarray(self.terms.text.str.starts_with(FOREIGN).to_numpy() | (self.terms.kinds == Kind.TRIPLE))

    def writable(self, dataset: Dataset) -> Dataset:
        columns, unnameable = dataset.columns(), self._unnameable()
        out = np.logical_or.reduce([unnameable[column] for column in columns])
        return Dataset.of(*(column[~out] for column in columns)) if out.any() else dataset

    def _write(self, change: Change) -> None:
        """A mark in `kp:meta` stands from the first request to the last, so an interrupted write shows."""
        added, removed = change.added.without([VIEW]), change.removed.without([VIEW])
        if not added and not removed:
            return
        if stuck := (added | removed) - self.writable(added | removed):
            triple = " ".join(self.terms[column[0]] for column in stuck.columns()[:3])
            raise InputError(
                f"SPARQL cannot send {self.name} a triple term, or name one of the server's own blank nodes, "
                f"as in: {triple}. Make that change with the server's own tools."
            )
        self._client.update(f"INSERT DATA {{ {_WRITING} }}")
        default = "" if self._default_is_separate() else _DATA
        mark = Dataset({META: removed[META].only(self.terms.encode([f"<{KP}writing>"]).tolist())})
        steps = [
            ("DELETE", removed & self._unnamed if default else Dataset(), ""),
            ("DELETE", removed.without([META]), default),
            ("INSERT", added.without([META]), default),
            ("DELETE", removed.only([META]) - mark, default),
            ("INSERT", added.only([META]), default),
        ]
        with progress(f"Writing to {self.name}", "quads", len(change)) as advance:
            for verb, dataset, default_name in steps:
                for size, block in self._blocks(dataset, default_name):
                    self._client.update(f"{verb} DATA {{ {block} }}")
                    advance(size)
        self._client.update(f"DELETE DATA {{ {_WRITING} }}")
        self._size += len(added) - len(removed)

    def _blocks(self, dataset: Dataset, default_name: str) -> Iterator[tuple[int, str]]:
        texts = self.terms.text.str.replace("^_:(.*)$", f"<{SKOLEM}$1>") if dataset else self.terms.text
        for graph, facts in dataset.graphs.items():
            subjects, predicates, objects = (texts.gather(column) for column in facts.columns())
            lines: pl.Series = subjects + " " + predicates + " " + objects + " .\n"
            cost = np.maximum(lines.str.len_bytes().to_numpy().astype(np.int64), MOST_BYTES // MOST_TRIPLES + 1)
            ends, start, name = np.cumsum(cost), 0, texts[graph] or default_name
            while start < len(lines):
                stop = max(int(ends.searchsorted(ends[start] - cost[start] + MOST_BYTES, "right")), start + 1)
                triples = lines[start:stop].str.join("").item()
                yield stop - start, f"GRAPH {name} {{\n{triples}}}" if name else triples
                start = stop
