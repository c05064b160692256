"""The triples that the mappings from OWL's other syntaxes are made of."""

from functools import cache
from typing import Any

import pyoxigraph as ox

from kpreason.model.vocabulary import PREFIXES, SWRL

OBO = "http://purl.obolibrary.org/obo/"
NAMESPACES = PREFIXES | {"swrl": SWRL, "obo": OBO, "oboInOwl": "http://www.geneontology.org/formats/oboInOwl#"}


def named(name: Any) -> Any:
    """A term, for a prefixed name in NAMESPACES or for itself."""
    return _built_in(name) if isinstance(name, str) else name


@cache
def _built_in(name: str) -> ox.NamedNode:
    prefix, _, local = name.partition(":")
    return ox.NamedNode(NAMESPACES[prefix] + local)


class Triples:
    def __init__(self) -> None:
        self.quads: list[ox.Quad] = []

    def _add(self, subject: Any, predicate: Any, value: Any) -> ox.Quad:
        self.quads.append(ox.Quad(subject, named(predicate), named(value)))
        return self.quads[-1]

    def _node(self, kind: str | None, *links: tuple[Any, Any]) -> ox.BlankNode:
        node = ox.BlankNode()
        for predicate, value in ([("rdf:type", kind)] if kind else []) + list(links):
            self._add(node, predicate, value)
        return node

    def _list(self, members: list[Any]) -> Any:
        rest = named("rdf:nil")
        for member in reversed(members):
            rest = self._node(None, ("rdf:first", member), ("rdf:rest", rest))
        return rest

    def _reified(self, quad: ox.Quad, kind: str = "owl:Axiom") -> ox.BlankNode:
        roles = ("owl:annotatedSource", "owl:annotatedProperty", "owl:annotatedTarget")
        return self._node(kind, *zip(roles, quad.triple, strict=True))
