"""From a file to a table of quads, with nothing dropped in silence."""

import hashlib
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from kpreason.model.errors import InputError, KpreasonError
from kpreason.model.progress import log
from kpreason.store.formats.coding import merged, normalised
from kpreason.store.formats.files import sources_in
from kpreason.store.formats.source import RELATIVE, Source
from kpreason.store.formats.table import FORMATS, table_extension
from kpreason.store.nquads import QuadTable

_WAY_OUT = "To go on without what is bad, load with --skip-bad."
_RELATIVE = re.compile(rf"(?<=<){re.escape(RELATIVE)}([^>#?]*)/")
_NESTED_BLANK = r'^<<[^"]* _:'


@dataclass(frozen=True)
class Document:
    """What a file says. Its blank nodes have no lasting names yet."""

    table: QuadTable
    prefixes: dict[str, str]
    skipped: tuple[str, ...] = ()
    name: str = ""

    def prefix_clashes(self, known: Mapping[str, str]) -> dict[str, str]:
        """A sentence for each prefix that means something else here than it does already."""
        return {
            prefix: f"{self.name} defines the prefix {prefix}: as <{iri}>. Its triples are read so, but in queries "
            f"and commands {prefix}: stays <{known[prefix]}>."
            for prefix, iri in self.prefixes.items()
            if known.get(prefix, iri) != iri
        }


def parse_file(path: Path, *, skip_bad: bool = False, is_quiet: bool = False, is_loading: bool = True) -> Document:
    if table_extension(path):
        raise InputError(f"{path} is a table, and RDF is needed here.")
    skipped: list[str] = []
    documents = []

    def lose(error: KpreasonError) -> None:
        if not skip_bad:
            raise error
        skipped.append(f"the whole of {error}")

    try:
        for open_source in sources_in(path, skipped if skip_bad else None):
            try:
                with open_source() as source:
                    documents.append(_parse(source))
            except InputError as error:
                lose(error)
    except InputError as error:
        lose(error if skip_bad or not is_loading else InputError(f"{str(error).rstrip('.')}. {_WAY_OUT}"))
    except KpreasonError as error:
        lose(error)
    prefixes: dict[str, str] = {}
    warnings = [f"Skipped {message}" for message in skipped]
    for document in documents:
        warnings += document.prefix_clashes(prefixes).values()
        prefixes = {**document.prefixes, **prefixes}
    tables = [document.table for document in documents]
    if len(tables) != 1:  # the files of an archive share no blank node
        tables = [merged([replace(t, texts=t.texts.str.replace("^_:", f"_:{i}x")) for i, t in enumerate(tables, 1)])]
    if not len(tables[0]) and not skipped:
        warnings.append(f"{path} holds no triples.")
    for warning in () if is_quiet else warnings:
        log.warning("%s", warning)
    return Document(normalised(tables[0]), prefixes, tuple(skipped), str(path))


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
    return replace(parse_text(f"the {type(graph).__name__}", data, "nquads"), prefixes=prefixes)


def parse_text(name: str, text: str | bytes, format: str) -> Document:
    """What is in no file, and so has none beside it."""
    document = _parse(
        Source(name, f"{RELATIVE}/text/", format, io.BytesIO(text.encode() if isinstance(text, str) else text))
    )
    return replace(document, table=normalised(document.table))


def _parse(source: Source) -> Document:
    try:
        table, prefixes = FORMATS[source.format].read(source)
    except MemoryError as error:  # how Oxigraph reports a single token of many megabytes
        raise InputError(f"{source.name}: a term is too long to read, or a quote is never closed: {error}") from None
    places = np.flatnonzero(table.texts.str.contains(f"{_NESTED_BLANK}|<{re.escape(RELATIVE)}").to_numpy())
    odd = dict(zip(places.tolist(), table.texts.gather(places), strict=True)) if len(places) else {}
    for place, text in odd.items():
        if re.match(_NESTED_BLANK, text):
            source.fault(f"the triple term {text} holds a blank node. Give that node an IRI.")
            table = QuadTable(table.texts, tuple(column[table.columns[2] != place] for column in table.columns))
    table = table.with_texts(places, list(map(_without_folder, odd.values())))
    return Document(table, {name: _without_folder(f"<{iri}")[1:] for name, iri in prefixes.items()}, name=source.name)


def _without_folder(text: str) -> str:
    """What a relative IRI names follows from where its file is, but the data must not tell where that is."""
    return _RELATIVE.sub(lambda found: f"file:///{hashlib.sha256(found[1].encode()).hexdigest()[:12]}/", text)
