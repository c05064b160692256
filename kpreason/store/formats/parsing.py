"""From an open RDF file to a table of quads, with nothing dropped in silence."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyoxigraph as ox

from kpreason.model.errors import InputError, KpreasonError
from kpreason.model.progress import log
from kpreason.store.formats.files import Source, content_digest, open_source
from kpreason.store.nquads import NQUADS, QuadTable

_TEXT_FORMATS = {"ntriples": ox.RdfFormat.N_TRIPLES, "nquads": NQUADS, "trig": ox.RdfFormat.TRIG}


@dataclass(frozen=True)
class Document:
    """What a file says. Its blank nodes have no lasting names yet."""

    table: QuadTable
    prefixes: dict[str, str]
    keys: tuple[str, ...] = ()
    """What tells that the file was loaded before: its path and the digest of its bytes."""
    skipped: tuple[str, ...] = ()


def parse_file(path: Path, *, skip_bad: bool = False) -> Document:
    skipped: list[str] = []
    try:
        digest = content_digest(path)
        with open_source(path) as source:
            table, prefixes = _parse(source, skipped if skip_bad else None)
    except KpreasonError as error:
        if not skip_bad:
            raise
        digest, table, prefixes, skipped = None, QuadTable.of_quads([]), {}, [f"the whole of {error}"]
    for message in skipped:
        log.warning("Skipped %s", message)
    if not len(table) and not skipped:
        log.warning("%s holds no triples.", path)
    return Document(table, prefixes, (str(path.resolve()), digest) if digest else (), tuple(skipped))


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
    return Document(_parse(Source(f"the {type(graph).__name__}", "", "nquads", io.BytesIO(data)), None)[0], prefixes)


def _parse(source: Source, skipped: list[str] | None) -> tuple[QuadTable, dict[str, str]]:
    title = f"Reading {source.name}"
    try:
        if source.syntax == "xml":
            from kpreason.store.formats.xml import read_xml

            table, prefixes = read_xml(source)
        elif source.syntax == "json":
            from kpreason.store.formats.jsonld import read_jsonld

            table, prefixes = read_jsonld(source)
        else:
            text = io.TextIOWrapper(source.stream, encoding="utf-8-sig")
            if skipped is not None and source.syntax != "trig":
                table, prefixes = QuadTable.of_quads(_good_lines(source, text, skipped), title), {}
            else:
                parser = ox.parse(text, _TEXT_FORMATS[source.syntax], base_iri=source.base_iri or None)
                quads = parser if skipped is None else _good_statements(source, parser, skipped)
                table, prefixes = QuadTable.of_quads(quads, title), parser.prefixes
    except SyntaxError as error:
        raise InputError(_placed(source, error)) from None
    except MemoryError as error:  # how Oxigraph reports a single token of many megabytes
        raise InputError(f"{source.name}: a term is too long to read, or a quote is never closed: {error}") from None
    nested = table.texts.str.contains(r'^<<[^"]* _:')
    if nested.any():
        term = table.texts[int(np.flatnonzero(nested)[0])]
        raise InputError(f"{source.name}: the triple term {term} holds a blank node. Give that node an IRI.")
    return table.normalised(), prefixes


def _placed(source: Source, error: SyntaxError, line: int | None = None) -> str:
    reason = re.sub(r"^Parser error (at|between) line.*?: ", "", error.msg)
    place = f", line {line or error.lineno}, column {error.offset}" if error.lineno else ""
    return f"{source.name}{place}: {reason}"


def _good_lines(source: Source, text: io.TextIOWrapper, skipped: list[str]) -> Iterator[ox.Quad]:
    def parse(lines: list[str], first: int) -> Iterator[ox.Quad]:
        try:
            yield from list(ox.parse("".join(lines), _TEXT_FORMATS[source.syntax]))
        except SyntaxError as error:
            if len(lines) == 1:
                skipped.append(_placed(source, error, first))
                return
            half = len(lines) // 2
            yield from parse(lines[:half], first)
            yield from parse(lines[half:], first + half)

    first = 1
    while lines := list(islice(text, 1024)):
        yield from parse(lines, first)
        first += len(lines)


def _good_statements(source: Source, parser: Iterator[ox.Quad], skipped: list[str]) -> Iterator[ox.Quad]:
    while True:
        try:
            yield from parser
            return
        except SyntaxError as error:
            skipped.append(f"the rest of the statement at {_placed(source, error)}")
