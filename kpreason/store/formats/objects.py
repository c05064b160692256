"""Results as the objects of other libraries."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import pyoxigraph as ox

from kpreason.model.errors import InputError

if TYPE_CHECKING:
    import rdflib

_STRING = ox.Literal("").datatype


def rdflib_graph(triples: Iterable[ox.Triple | ox.Quad], prefixes: Mapping[str, str]) -> "rdflib.Graph":
    """Blank nodes keep their labels, and literals their spelling."""
    import rdflib

    def node(term: object) -> rdflib.term.Node:
        match term:
            case ox.NamedNode():
                return rdflib.URIRef(term.value)
            case ox.BlankNode():
                return rdflib.BNode(term.value)
            case ox.Literal():
                datatype = None if term.language or term.datatype == _STRING else term.datatype.value
                return rdflib.Literal(term.value, term.language, datatype, normalize=False)
        raise InputError(f"rdflib cannot hold the triple term {term}. Use export.")

    graph = rdflib.Graph()
    for prefix, iri in prefixes.items():
        graph.bind(prefix, iri, replace=True)
    graph.addN((node(triple.subject), node(triple.predicate), node(triple.object), graph) for triple in triples)
    return graph
