"""Sending a change to a server, in requests of a size that servers take."""

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from kpreason.compute.arrays import Ints
from kpreason.model.dataset import Dataset
from kpreason.model.errors import StoreError
from kpreason.model.terms import Terms
from kpreason.model.vocabulary import KP
from kpreason.store.backends.client import Client
from kpreason.store.backends.download import SKOLEM

MOST_TRIPLES, MOST_BYTES = 1000, 180_000
"""In one request, once it is encoded as a form."""
STAGE = KP + "stage:"
"""How the names start of the graphs in which a change waits until all of it has arrived."""
NIL = "<http://rdf4j.org/schema/rdf4j#nil>"
"""RDF4J's name for its unnamed graph. Without it, a pattern or a deletion reaches into every graph."""
_DAY = 86_400


class Block(NamedTuple):
    verb: str
    graph: str
    triples: str
    size: int
    length: int

    def __str__(self) -> str:
        quads = f"{{ {_within(self.graph, self.triples)} }}"
        return (
            f"{self.verb} {quads} WHERE {{ }}" if self.graph == NIL else f"{self.verb} DATA {quads}"
        )  # DATA knows no nil


def _within(graph: str, triples: str) -> str:
    return f"GRAPH {graph} {{\n{triples}}}" if graph else triples


def blocks(verb: str, dataset: Dataset, terms: Terms, default_name: str) -> Iterator[Block]:
    def texts(ids: Ints) -> pl.Series:
        return terms.decode(ids).str.replace("^_:(.*)$", f"<{SKOLEM}$1>")

    for graph, facts in dataset.graphs.items():
        subjects, predicates, objects = map(texts, facts.columns())
        lines: pl.Series = (subjects + " " + predicates + " " + objects + " .\n").sort()
        encoded = 3 * lines.str.len_bytes() - 2 * lines.str.count_matches("[A-Za-z0-9_.~ -]")
        cost = np.maximum(encoded.to_numpy().astype(np.int64), MOST_BYTES // MOST_TRIPLES)
        ends, start, name = np.cumsum(cost), 0, texts(np.array([graph]))[0] or default_name
        while start < len(lines):
            stop = max(int(ends.searchsorted(ends[start] - cost[start] + MOST_BYTES, "right")), start + 1)
            yield Block(verb, name, lines[start:stop].str.join("").item(), stop - start, int(cost[start:stop].sum()))
            start = stop


def _requests(parts: Iterable[Block]) -> Iterator[list[Block]]:
    batch: list[Block] = []
    for block in parts:
        if batch and sum(other.length for other in batch) + block.length > MOST_BYTES:
            yield batch
            batch = []
        batch.append(block)
    if batch:
        yield batch


def abandoned(graph: str) -> bool:
    """Whether this is a stage from before yesterday, which nobody can still be filling."""
    day = graph.removeprefix(f"<{STAGE}").partition(":")[0]
    return day.isdecimal() and int(day) < time.time() // _DAY - 1


@dataclass(frozen=True)
class Upload:
    client: Client
    advance: Callable[[int], object]

    def piecemeal(self, parts: Iterable[Block]) -> None:
        for batch in _requests(parts):
            self.client.update(" ;\n".join(map(str, batch)))
            self.advance(sum(block.size for block in batch))

    def at_once(self, parts: Sequence[Block]) -> None:
        """One request makes the whole change. If it is too large for one, its triples are first staged on the server.

        A stage is named after the change, so that repeating an interrupted command uses it up.
        """
        if len(list(_requests(parts))) < 2:
            self.piecemeal(parts)
            return
        digest = hashlib.sha256("".join(sorted(map(str, parts))).encode()).hexdigest()[:24]
        targets = sorted({(block.verb, block.graph) for block in parts})  # DELETE comes before INSERT
        stages = {target: f"<{STAGE}{time.time() // _DAY:.0f}:{digest}:{i}>" for i, target in enumerate(targets)}
        moves = [
            f"{verb} {{ {_within(graph, '?s ?p ?o')} }} WHERE {{ GRAPH {stage} {{ ?s ?p ?o }} }}"
            for (verb, graph), stage in stages.items()
        ]
        drops = [f"DROP SILENT GRAPH {stage}" for stage in stages.values()]
        try:
            self.piecemeal(block._replace(verb="INSERT", graph=stages[block[:2]]) for block in parts)
        except BaseException:
            with suppress(StoreError):
                self.client.update(" ;\n".join(drops))
            raise
        self.client.update(" ;\n".join(moves + drops))
