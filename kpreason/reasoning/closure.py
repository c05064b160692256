"""What follows from the asserted triples, and which part of it is worth writing down."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from kpreason.compute.arrays import Ints, among, concat, distinct
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.model.terms import Kind, Terms
from kpreason.reasoning.contradictions import Violations, suspects
from kpreason.reasoning.engine import Engine
from kpreason.reasoning.equality import Aliases
from kpreason.reasoning.lists import Lists
from kpreason.reasoning.swrl import UnusedRule

_REFLEXIVE = {v.SAME_AS, v.SUBCLASS_OF, v.SUBPROPERTY_OF, v.EQUIVALENT_CLASS, v.EQUIVALENT_PROPERTY}
_BETWEEN_CLASSES = {v.SUBCLASS_OF, v.EQUIVALENT_CLASS}
_TO_A_CLASS = {v.TYPE, v.DOMAIN, v.RANGE, *_BETWEEN_CLASSES}


@dataclass(frozen=True)
class Closure:
    asserted: Facts
    external: Facts
    """What a DL reasoner added before the rules ran."""
    engine: Engine
    lists: Lists
    violations: list[Violations]
    unused_rules: list[UnusedRule]
    """The SWRL rules that cannot be run, or only in part."""
    inconsistency: str = ""
    """A DL reasoner's word that there is a contradiction, which the rules cannot place."""
    written: dict[int, tuple[Relation, Relation, Relation]] = field(default_factory=dict)
    """By predicate, the last that held, that was asserted and that was `inferred`. Later closures share it."""

    @property
    def terms(self) -> Terms:
        return self.engine.terms

    @property
    def facts(self) -> Facts:
        """Asserted and deduced, trivia included, with each individual under its representative name."""
        return self.engine.facts

    @property
    def aliases(self) -> Aliases:
        return self.engine.aliases

    @cached_property
    def stated(self) -> Facts:
        """The asserted triples, under representative names."""
        return self.aliases.canonical(self.asserted, self.terms)

    @property
    def contradictions(self) -> int:
        return sum(found.count(self.engine) for found in self.violations) + bool(self.inconsistency)

    @cached_property
    def suspects(self) -> Ints:
        return suspects(self.violations, self.engine)

    @cached_property
    def inferred(self) -> Facts:
        """What `kp:inferred` holds: under every name, valid RDF, not asserted and not trivial."""
        found = {}
        for p, holding in self.aliases.expanded(self.facts, self.terms).relations.items():
            if self.terms.kinds[p] <= Kind.RESERVED and holding is not (asserted := self.asserted[p]):
                if (last := self.written.get(p)) is None or last[:2] != (holding, asserted):
                    last = self.written[p] = holding, asserted, _worthwhile(p, holding - asserted, self.terms)
                found[p] = last[2]
        return Facts(found)

    @property
    def missing_imports(self) -> list[str]:
        present = concat([self.asserted[v.TYPE].subjects(v.ONTOLOGY), self.asserted[v.VERSION_IRI].columns[1]])
        wanted = distinct(self.asserted[v.IMPORTS].columns[1])
        return sorted(self.terms.values(wanted[~among(wanted, distinct(present))]))


def _worthwhile(predicate: int, relation: Relation, terms: Terms) -> Relation:
    subjects, objects = relation.columns
    kinds = terms.kinds[subjects]
    keep = (kinds == Kind.IRI) | ((kinds == Kind.BLANK) & (predicate not in _BETWEEN_CLASSES))
    if predicate in _REFLEXIVE:
        keep &= subjects != objects
    if predicate in _TO_A_CLASS:
        keep &= (terms.kinds[objects] <= Kind.RESERVED) & ~np.isin(objects, (v.THING, v.RESOURCE))
    return Relation(relation.pairs[keep])
