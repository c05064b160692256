"""How an update spells its literals. Oxigraph would forget that, unless it does not know their datatypes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import pyoxigraph as ox

from kpreason.model.vocabulary import KP, XSD
from kpreason.store.nquads import NQUADS
from kpreason.store.sparql.syntax import Clause, Edit, edge, edited, leaves

_HIDDEN = f"<{KP}spelt:"


def with_datatypes_hidden(clause: Clause, template: Any) -> str:
    start, stop = edge(template, 0).start_pos or 0, edge(template, -1).end_pos or 0
    return edited(clause.request, start, stop, _hiding(clause, list(leaves(template))))


def _hiding(clause: Clause, tokens: list[Any]) -> Iterator[Edit]:
    iri, depth = cache(clause.iri), 0
    for before, token in pairwise(tokens):
        depth += (before == token == "<") - (before == token == ">")
        if depth:  # a triple term has one spelling
            continue
        if before == "^" and token.type in ("IRI", "NAME") and iri(str(token)).startswith(XSD, 1):
            yield token.start_pos, token.end_pos, _HIDDEN + iri(str(token))[1:]
        elif token.type == "NUMBER":
            start = before.start_pos if before in ("+", "-") else token.start_pos
            kind = "double" if "e" in token.lower() else "decimal" if "." in token else "integer"
            yield start, token.end_pos, f' "{clause.request[start : token.end_pos]}"^^{_HIDDEN}{XSD}{kind}> '


def revealed(quads: bytes) -> tuple[bytes, bytes]:
    """The canonical quads, and those of them as written that were written in another way."""
    if (hidden := f'"^^{_HIDDEN}'.encode()) not in quads:
        return quads, b""
    written, store = ox.serialize(ox.parse(quads.replace(hidden, b'"^^<'), NQUADS), format=NQUADS) or b"", ox.Store()
    store.extend(ox.parse(written, NQUADS))
    canonical = store.dump(format=NQUADS) or b""
    return canonical, b"".join(set(written.splitlines(True)) - set(canonical.splitlines(True)))
