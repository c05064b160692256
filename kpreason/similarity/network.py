"""Individuals and their links, numbered by their text so that nothing depends on the order of the input."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from kpreason.model import vocabulary as v
from kpreason.model.arrays import NONE, Ints, Mask, concat, distinct, follow, pack, run_starts
from kpreason.model.facts import Facts, Relation
from kpreason.model.terms import Kind, Terms

_LOGICAL = (
    *("type", "first", "rest", "subject", "predicate", "object", "reifies"),
    *("subClassOf", "subPropertyOf", "domain", "range", "isDefinedBy"),
)
_SAYS_NOTHING = (v.THING, v.NAMED_INDIVIDUAL, v.RESOURCE)
_BETWEEN_SCHEMA_TERMS = (
    *(v.SUBCLASS_OF, v.EQUIVALENT_CLASS, v.DISJOINT_WITH, v.COMPLEMENT_OF, v.DOMAIN, v.RANGE, v.REST),
    *(v.SUBPROPERTY_OF, v.EQUIVALENT_PROPERTY, v.INVERSE_OF, v.ON_PROPERTY, v.IMPORTS, v.VERSION_IRI),
    *(v.SOME_VALUES_FROM, v.ALL_VALUES_FROM, v.UNION_OF, v.INTERSECTION_OF),
)


def describes(predicate: int, terms: Terms) -> bool:
    """Whether it is no logical vocabulary. Real data has properties of its own in `rdf:` and `rdfs:`, by mistake."""
    if terms.kinds[predicate] != Kind.RESERVED:
        return bool(terms.kinds[predicate] == Kind.IRI)
    namespace, _, name = terms[predicate][1:-1].partition("#")
    return f"{namespace}#" in (v.RDF, v.RDFS) and name not in _LOGICAL


def find_individuals(facts: Facts, terms: Terms) -> Mask:
    """By term id: what the data speaks of, other than classes, properties, list cells and built-in terms."""
    found = np.zeros(len(terms), np.bool_)
    for p, relation in facts.relations.items():
        if p == v.TYPE or describes(p, terms):
            for column in relation.columns:
                found[column] = True
    subjects, classes = facts[v.TYPE].columns
    found[classes] = found[list(facts.predicates)] = False
    found[subjects[(terms.kinds[classes] == Kind.RESERVED) & ~np.isin(classes, _SAYS_NOTHING)]] = False
    for p in _BETWEEN_SCHEMA_TERMS:
        for column in facts[p].columns:
            found[column] = False
    found &= (terms.kinds == Kind.IRI) | (terms.kinds == Kind.BLANK)
    return found


def step_of(predicate: Ints | int, *, backward: bool) -> Ints:
    """A step is a property in one direction. Its lowest bit says backward, and the rest is the property's id."""
    return 2 * np.asarray(predicate, np.int64) + backward


@dataclass(frozen=True)
class Evidence:
    """The links that may tell something about an individual, in both directions."""

    terms: Terms
    is_individual: Mask
    types: Relation
    """Asserted (individual, class) pairs."""
    _index: Ints
    """Packed (individual, position in the next two)."""
    _steps: Ints
    _targets: Ints
    hidden: Ints = field(default_factory=lambda: NONE)
    """Steps that are not to be seen."""

    @staticmethod
    def of(facts: Facts, terms: Terms, is_individual: Mask, types: Relation, ignored: Collection[int]) -> Evidence:
        usable = [p for p in facts.predicates if describes(p, terms) and p not in ignored]
        subjects, predicates, objects = facts.only(usable).columns()
        own, back = (np.flatnonzero(is_individual[end] & (subjects != objects)) for end in (subjects, objects))
        steps = concat([step_of(predicates[own], backward=False), step_of(predicates[back], backward=True)])
        index = np.sort(pack(concat([subjects[own], objects[back]]), np.arange(len(steps))))
        return Evidence(terms, is_individual, types, index, steps, concat([objects[own], subjects[back]]))

    def hiding(self, steps: Ints) -> Evidence:
        return replace(self, hidden=steps)

    def links(self, ids: Ints) -> tuple[Ints, Ints, Ints]:
        """For each link of these terms: the position of the term, the step, and the term at the other end."""
        rows, places = follow(self._index, ids)
        if len(self.hidden):
            seen = ~np.isin(self._steps[places], self.hidden)
            rows, places = rows[seen], places[seen]
        return rows, self._steps[places], self._targets[places]

    def degrees(self, ids: Ints) -> Ints:
        return self._index.searchsorted((ids + 1) << 32) - self._index.searchsorted(ids << 32)

    def around(self, ids: Ints) -> Network:
        rows, steps, targets = self.links(ids)
        place = np.zeros(2 * len(self.terms), np.int64)
        things = self.terms.ordered(distinct(targets))
        place[things] = np.arange(len(things))
        targets = place[targets]
        properties = self.terms.ordered(distinct(steps >> 1))
        step_ids = np.column_stack([step_of(properties, backward=False), step_of(properties, backward=True)]).ravel()
        place[step_ids] = np.arange(len(step_ids))
        steps = place[steps]
        order = np.argsort((rows * len(step_ids) + steps) * len(things) + targets)
        return Network(self, ids, step_ids, things, rows[order], steps[order], targets[order])


@dataclass(frozen=True)
class Network:
    """Some individuals, which are the rows of every matrix made from it, and what they link to."""

    evidence: Evidence
    individuals: Ints
    step_ids: Ints
    """Forward and backward in turn."""
    things: Ints
    rows: Ints
    steps: Ints
    targets: Ints
    """With `rows` and `steps`, one entry a link, sorted. Positions in `individuals`, `step_ids` and `things`."""

    def __len__(self) -> int:
        return len(self.individuals)

    @property
    def terms(self) -> Terms:
        return self.evidence.terms

    def row_of(self, ids: Ints) -> Ints:
        """-1 for a term that is not among the individuals."""
        return self._rows_by_id[ids]

    @cached_property
    def _rows_by_id(self) -> Ints:
        rows = np.full(len(self.terms), -1)
        rows[self.individuals] = np.arange(len(self))
        return rows

    @cached_property
    def uses(self) -> tuple[Ints, Ints, Ints]:
        """Each (row, step) that occurs, and how often."""
        starts = np.flatnonzero(run_starts(self.rows) | run_starts(self.steps))
        return self.rows[starts], self.steps[starts], np.diff(starts, append=len(self.rows))
