"""The graphs of a store as integer facts, and changes to them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_

import numpy as np

from kpreason.compute.arrays import Ints, concat, groups, mix
from kpreason.model.facts import Facts, Relation
from kpreason.model.terms import Terms
from kpreason.model.verdicts import Verdicts
from kpreason.model.vocabulary import CLASS, CONCEPT, DECISIONS, DEFAULT_GRAPH, OWN_GRAPHS, TYPE


class Dataset:
    """An immutable set of quads: facts by the id of their graph."""

    def __init__(self, graphs: Mapping[int, Facts] | None = None) -> None:
        self.graphs = {graph: facts for graph, facts in (graphs or {}).items() if facts}

    @staticmethod
    def of(subjects: Ints, predicates: Ints, objects: Ints, graphs: Ints) -> Dataset:
        return Dataset({g: Facts.of(subjects[at], predicates[at], objects[at]) for g, at in groups(graphs)})

    @staticmethod
    def union(parts: Sequence[Dataset]) -> Dataset:
        found: dict[int, list[Facts]] = {}
        for part in parts:
            for graph, facts in part.graphs.items():
                found.setdefault(graph, []).append(facts)
        return Dataset({graph: same[0] if len(same) == 1 else Facts.union(same) for graph, same in found.items()})

    def __getitem__(self, graph: int) -> Facts:
        return self.graphs.get(graph) or Facts()

    def __len__(self) -> int:
        return sum(map(len, self.graphs.values()))

    def __bool__(self) -> bool:
        return bool(self.graphs)

    def __or__(self, other: Dataset) -> Dataset:
        return Dataset(self.graphs | {g: self[g] | facts for g, facts in other.graphs.items()})

    def __sub__(self, other: Dataset) -> Dataset:
        shared = self.graphs.keys() & other.graphs.keys()
        return Dataset(self.graphs | {g: Facts() if self[g] is other[g] else self[g] - other[g] for g in shared})

    def __and__(self, other: Dataset) -> Dataset:
        return Dataset({g: self[g] & other[g] for g in self.graphs.keys() & other.graphs.keys()})

    def only(self, graphs: Iterable[int]) -> Dataset:
        return Dataset({g: self[g] for g in graphs})

    def without(self, graphs: Iterable[int]) -> Dataset:
        return self.only(self.graphs.keys() - set(graphs))

    def columns(self) -> tuple[Ints, Ints, Ints, Ints]:
        parts = [(*facts.columns(), np.full(len(facts), g)) for g, facts in self.graphs.items()]
        s, p, o, g = (concat([part[i] for part in parts]) for i in range(4))
        return s, p, o, g

    def with_graph(self, graph: int, facts: Facts) -> Dataset:
        changed = Dataset(self.graphs | {graph: facts})
        if graph in OWN_GRAPHS:  # on which no cached property depends
            vars(changed).update(vars(self) | vars(changed))
        return changed

    @property
    def own(self) -> Dataset:
        """The user's graphs, without verdicts."""
        return self.without({*OWN_GRAPHS, DECISIONS})

    @cached_property
    def asserted(self) -> Facts:
        """What the reasoner starts from: the user's triples less the removed ones, and the accepted triples."""
        parts = list(self.own.graphs.values())
        return ((reduce(or_, parts, Facts()) if len(parts) < 4 else Facts.union(parts)) - self.removed) | self.accepted

    @cached_property
    def verdicts(self) -> Verdicts:
        return Verdicts.read(self[DECISIONS])

    @property
    def accepted(self) -> Facts:
        return self.verdicts.accepted

    @property
    def removed(self) -> Facts:
        return self.verdicts.removed

    @cached_property
    def rejected(self) -> Facts:
        """Under their real predicates. A removed triple is rejected too."""
        return self.verdicts.rejected | self.removed

    @property
    def opposed(self) -> Facts:
        """The triples that are both accepted and rejected."""
        return self.accepted & self.rejected

    def stated(self, triples: Facts) -> Facts:
        """Those of the triples that one of the user's graphs holds."""
        return Facts.union(triples & facts for facts in self.own.graphs.values())


def without_new_classes(accepted: Facts, terms: Terms) -> Facts:
    """The verdicts proper, without what declares the classes that a curator has made."""
    return accepted - accepted.about(accepted[TYPE].subjects(np.append(terms.find([CONCEPT]), CLASS)))


def checksum(predicate: int, relation: Relation, terms: Terms) -> int:
    """Equal for equal sets of triples, whatever their ids. That of a union of predicates is the sum of theirs."""
    hashes, (subjects, objects) = terms.hashes, relation.columns
    return int(mix(hashes[subjects] * (hashes[predicate] | np.uint64(1)) + hashes[objects]).sum())


@dataclass(frozen=True)
class Change:
    """Quads to remove, then quads to add."""

    added: Dataset = field(default_factory=Dataset)
    removed: Dataset = field(default_factory=Dataset)
    created: frozenset[int] = frozenset()
    """Graphs that exist afterwards, even if empty."""
    dropped: frozenset[int] = frozenset()
    """Graphs that do not exist afterwards. Their quads are among `removed`."""
    spelt: Dataset = field(default_factory=Dataset)
    """How added quads were spelt, where that is not the canonical way."""

    @staticmethod
    def between(old: Dataset, new: Dataset) -> Change:
        return Change(new - old, old - new)

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.created or self.dropped)

    def __len__(self) -> int:
        return len(self.added) + len(self.removed)

    def applied_to(self, dataset: Dataset) -> Dataset:
        return (dataset - self.removed) | self.added

    def then(self, later: Change) -> Change:
        """One that does what these two do in turn."""
        added = (self.added - later.removed) | later.added
        emptied = self.added.graphs.keys() - added.graphs.keys() - {DEFAULT_GRAPH}
        created = ((self.created | emptied) - later.dropped) | later.created
        dropped = (self.dropped | later.dropped) - later.created - later.added.graphs.keys()
        return Change(
            added,
            (self.removed | later.removed) - later.added,
            frozenset(created),
            frozenset(dropped),
            self.spelt | later.spelt,
        )
