"""Verdicts, each about one triple, and how the graph `kp:decisions` holds them.

An accepted triple stands there as it is. A denied type is `?x kp:notA ?class` or `?x kp:removedFrom ?class`. A denied
triple with another property is a reified statement with a `kp:verdict`.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from hashlib import sha256

import numpy as np

from kpreason.compute.arrays import Ints
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.model.terms import Terms

_PARTS = (v.SUBJECT, v.PREDICATE, v.OBJECT)
_OF_TYPES = {v.REJECTED: v.NOT_A, v.REMOVED: v.REMOVED_FROM}


@dataclass(frozen=True)
class Verdicts:
    """Each under its real predicate."""

    accepted: Facts = field(default_factory=Facts)
    rejected: Facts = field(default_factory=Facts)
    removed: Facts = field(default_factory=Facts)
    """These override the user's own graphs."""

    @staticmethod
    def read(graph: Facts) -> Verdicts:
        plain = graph.without([v.NOT_A, v.REMOVED_FROM, v.VERDICT, *_PARTS])
        rejected, removed = (
            Facts({v.TYPE: graph[of_types]}) | Facts.of(*_statements(graph, graph[v.VERDICT].subjects(verdict))[1:])
            for verdict, of_types in _OF_TYPES.items()
        )
        return Verdicts(plain - plain.about(graph[v.VERDICT].columns[0]), rejected, removed)

    def graph(self, terms: Terms) -> Facts:
        parts = [self.accepted]
        for verdict, triples in ((v.REJECTED, self.rejected), (v.REMOVED, self.removed)):
            parts.append(Facts({_OF_TYPES[verdict]: triples[v.TYPE]}))
            if others := triples.without([v.TYPE]):
                columns = others.columns()
                texts = (" ".join(triple).encode() for triple in zip(*map(terms.decode, columns), strict=True))
                nodes = terms.encode(f"<{v.KP}verdict:{sha256(text).hexdigest()[:32]}>" for text in texts)
                parts.append(Facts.of(nodes, v.VERDICT, verdict))
                parts += [Facts.of(nodes, part, column) for part, column in zip(_PARTS, columns, strict=True)]
        return Facts.union(parts)

    @property
    def triples(self) -> Facts:
        return self.accepted | self.rejected | self.removed

    def __sub__(self, other: Verdicts) -> Verdicts:
        return Verdicts(self.accepted - other.accepted, self.rejected - other.rejected, self.removed - other.removed)


def without_verdicts(graph: Facts, triples: Facts) -> Facts:
    """`kp:decisions` with no verdict of any kind on these triples."""
    nodes, subjects, predicates, objects = _statements(graph, graph[v.VERDICT].columns[0])
    chosen = np.zeros(len(nodes), np.bool_)
    for p, relation in triples.relations.items():
        chosen |= (predicates == p) & relation.holds(subjects, objects)
    types: dict[int, Relation] = dict.fromkeys(_OF_TYPES.values(), triples[v.TYPE])
    return graph - triples - Facts(types) - graph.about(nodes[chosen])


def _statements(graph: Facts, nodes: Ints) -> list[Ints]:
    """The columns node, subject, predicate and object, of those that have all three parts."""
    columns = [nodes]
    for part in _PARTS:
        rows, values = graph[part].follow(columns[0])
        columns = [*(column[rows] for column in columns), values]
    return columns
