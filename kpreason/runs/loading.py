"""Adding files and in-memory graphs to a store."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from kpreason.model.dataset import Dataset, digest
from kpreason.model.errors import InputError
from kpreason.model.vocabulary import OWN_GRAPHS
from kpreason.runs.reports import LoadReport
from kpreason.store.connection import Connection, source_key
from kpreason.store.formats.files import content_digest, find_files
from kpreason.store.formats.parsing import parse_file, parse_graph


def load(connection: Connection, sources: Sequence[Any], graph: str | None, skip_bad: bool) -> LoadReport:
    """Within a session, which writes all of it or nothing."""
    paths = find_files(source for source in sources if isinstance(source, str | os.PathLike))
    graphs = [source for source in sources if not isinstance(source, str | os.PathLike)]
    for source in graphs:
        if not type(source).__module__.startswith("owlready2") and not hasattr(source, "context_aware"):
            raise InputError(
                f"Cannot load a {type(source).__name__}. Give a path, an rdflib graph or an owlready2 world."
            )
    before = connection.dataset
    digests = [content_digest(path) for path in paths]

    def token() -> str:
        content = sorted(
            (connection.terms[g], digest(f, connection.terms))
            for g, f in connection.dataset.graphs.items()
            if g not in OWN_GRAPHS
        )
        return source_key(repr((digests, [str(path.resolve()) for path in paths], graph, content)))

    repeatable = all(digests) and not graphs and not skip_bad
    if repeatable and connection.meta.loaded == token():
        return LoadReport(len(paths), 0, len(before.own))
    parts, skipped = [], list[str]()
    for document in chain((parse_file(path, skip_bad=skip_bad) for path in paths), map(parse_graph, graphs)):
        parts.append(connection.content_of(document, graph))
        skipped += document.skipped
    connection.dataset = before | Dataset.union(parts)
    connection.meta = replace(connection.meta, loaded=token() if repeatable else "")
    return LoadReport(len(parts), len(connection.dataset.own) - len(before.own), len(connection.dataset.own), skipped)
