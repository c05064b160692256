"""From a file to a table of quads, with nothing dropped in silence."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kpreason.model.arrays import concat
from kpreason.model.errors import InputError, KpreasonError
from kpreason.model.progress import log
from kpreason.model.terms import factorize
from kpreason.store.formats.files import sources_in
from kpreason.store.formats.source import Reading, Source
from kpreason.store.formats.table import FORMATS
from kpreason.store.nquads import QuadTable


@dataclass(frozen=True)
class Document:
    """What a file says. Its blank nodes have no lasting names yet."""

    table: QuadTable
    prefixes: dict[str, str]
    skipped: tuple[str, ...] = ()


def parse_file(path: Path, *, skip_bad: bool = False) -> Document:
    skipped: list[str] = []
    readings = []

    def lose(error: KpreasonError) -> None:
        if not skip_bad:
            raise error
        skipped.append(f"the whole of {error}")

    try:
        for open_source in sources_in(path, skipped if skip_bad else None):
            try:
                with open_source() as source:
                    readings.append(_parse(source))
            except InputError as error:
                lose(error)
    except KpreasonError as error:
        lose(error)
    table, prefixes = readings[0] if len(readings) == 1 else _merged(readings)
    for message in skipped:
        log.warning("Skipped %s", message)
    if not len(table) and not skipped:
        log.warning("%s holds no triples.", path)
    return Document(table.normalised(), prefixes, tuple(skipped))


def parse_graph(graph: Any) -> Document:
    """An rdflib graph or dataset, or an owlready2 world or ontology."""
    if type(graph).__module__.startswith("owlready2"):
        saved = io.BytesIO()
        graph.save(saved, format="ntriples")
        data, prefixes = saved.getvalue(), {}
    else:
        data = graph.serialize(format="nquads" if graph.context_aware else "nt", encoding="utf-8")
        data = data.replace(b" <urn:x-rdflib:default> .\n", b" .\n")
        prefixes = {prefix: str(iri) for prefix, iri in graph.namespaces() if f"<{iri}".encode() in data}
    table, _ = _parse(Source(f"the {type(graph).__name__}", "", "nquads", io.BytesIO(data)))
    return Document(table.normalised(), prefixes)


def _parse(source: Source) -> Reading:
    try:
        table, prefixes = FORMATS[source.format].read(source)
    except MemoryError as error:  # how Oxigraph reports a single token of many megabytes
        raise InputError(f"{source.name}: a term is too long to read, or a quote is never closed: {error}") from None
    nested = table.texts.str.contains(r'^<<[^"]* _:')
    if nested.any():
        for term in table.texts.filter(nested):
            source.fault(f"the triple term {term} holds a blank node. Give that node an IRI.")
        sound = ~nested.to_numpy()[table.columns[2]]
        table = QuadTable(table.texts, tuple(column[sound] for column in table.columns))
    return table, prefixes


def _merged(readings: Sequence[Reading]) -> Reading:
    """The files of an archive as one. They share no blank node."""
    tables = [QuadTable.of_quads([]), *(table for table, _ in readings)]
    texts, codes = factorize(pl.concat(table.texts.str.replace("^_:", f"_:{i}x") for i, table in enumerate(tables)))
    starts = np.cumsum([0, *(len(table.texts) for table in tables)])
    columns = (concat([table.columns[i] + starts[n] for n, table in enumerate(tables)]) for i in range(4))
    prefixes = {prefix: iri for _, declared in reversed(readings) for prefix, iri in declared.items()}
    return QuadTable(texts, tuple(codes[column] for column in columns)), prefixes
