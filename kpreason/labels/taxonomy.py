"""The named classes as matrices: who belongs to them, which lie above which, and which exclude each other."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_

import numpy as np

from kpreason.model import vocabulary as v
from kpreason.model.arrays import NONE, Ints, Mask, concat, distinct, ints, mix, numbered, run_starts
from kpreason.model.facts import Relation
from kpreason.model.individuals import find_individuals
from kpreason.model.matrices import Matrix, entries, matrix, pattern, scale_rows
from kpreason.model.membership import Target
from kpreason.model.paths import transitive_closure
from kpreason.model.terms import Kind, Terms
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.shapes.graph import shape_and_rule_terms


def spellings(closure: Closure, target: Target) -> Ints:
    """The predicate and its subproperties."""
    return distinct(concat([ints([target.predicate]), closure.facts[v.SUBPROPERTY_OF].subjects(target.predicate)]))


def _stated(closure: Closure, target: Target) -> Relation:
    return reduce(or_, (closure.stated[p] for p in spellings(closure, target).tolist()))


def _supers(closure: Closure, target: Target) -> Relation:
    """Between all classes, anonymous ones too. Worked out here unless the OWL 2 RL rules have."""
    facts = closure.facts
    if target.hierarchy != v.SUBCLASS_OF:
        return transitive_closure(facts[target.hierarchy])
    if any(rule.name == "scm-sco" for rule in closure.engine.rules):
        return facts[v.SUBCLASS_OF]
    return transitive_closure(facts[v.SUBCLASS_OF] | facts[v.EQUIVALENT_CLASS] | facts[v.EQUIVALENT_CLASS].flipped())


@dataclass(frozen=True)
class Taxonomy:
    """Classes are numbered by their text. Individuals that have the same classes share a signature."""

    closure: Closure
    target: Target
    is_individual: Mask
    classes: Ints
    supers: Relation
    """By term id, between all classes."""
    types: Relation
    """(individual, class) by term id, for named classes."""
    individuals: Ints
    signature_of: Ints
    signatures: Matrix
    """signatures × classes."""

    @staticmethod
    def of(closure: Closure, target: Target, also: Ints = NONE) -> Taxonomy:
        """With the classes that have members or a place in the hierarchy, and those in `also`."""
        terms, supers, stated = closure.terms, _supers(closure, target), _stated(closure, target)
        declared = (
            concat(list(supers.columns)) if target.predicate == v.TYPE or target.hierarchy != v.SUBCLASS_OF else NONE
        )
        if target.predicate == v.TYPE:
            declared = concat([declared, closure.stated[v.TYPE].subjects(terms.named("owl:Class rdfs:Class"))])
        is_individual = find_individuals(closure.stated, terms, concat([declared, stated.columns[1]]))
        is_individual &= ~shape_and_rule_terms(closure.stated, terms)
        also = concat([also, declared[terms.kinds[declared] == Kind.IRI]])
        types = closure.facts[target.predicate] | stated
        if target != Target() or supers is not closure.facts[v.SUBCLASS_OF]:
            types |= types.then(supers)
        subjects, objects = types.columns
        kept = is_individual[subjects] & (terms.kinds[objects] == Kind.IRI)
        types, subjects, objects = Relation(types.pairs[kept]), subjects[kept], objects[kept]
        classes = terms.ordered(np.flatnonzero(terms.mask(concat([objects, also]))))
        number = _numbers(classes, terms)

        individuals = np.flatnonzero(is_individual)
        hashes = np.zeros(len(terms), np.uint64)
        if len(subjects):
            starts = np.flatnonzero(run_starts(subjects))
            hashes[subjects[starts]] = np.add.reduceat(mix(np.arange(len(classes)))[number[objects]], starts)
        distinct_hashes, signature_of = numbered(hashes[individuals].view(np.int64))
        witness = np.empty(len(distinct_hashes), np.int64)
        witness[signature_of] = individuals
        owners, owned = types.follow(witness)
        signatures = matrix(owners, number[owned], (len(witness), len(classes)))
        return Taxonomy(closure, target, is_individual, classes, supers, types, individuals, signature_of, signatures)

    @property
    def terms(self) -> Terms:
        return self.closure.terms

    @cached_property
    def number(self) -> Ints:
        """By term id; -1 for what is not among the classes."""
        return _numbers(self.classes, self.terms)

    @cached_property
    def signature_sizes(self) -> Ints:
        """Without the individuals in contradictions, whose classes would make any two seem to overlap."""
        sound = ~np.isin(self.individuals, self.closure.suspects)
        return np.bincount(self.signature_of[sound], minlength=self.signatures.shape[0])

    @cached_property
    def sizes(self) -> Ints:
        return np.asarray(np.rint(self.signatures.T @ self.signature_sizes).astype(np.int64))

    @cached_property
    def above(self) -> Matrix:
        """classes × classes: 1 where the second is the first, its equivalent or its superclass."""
        owners, supers = self.supers.follow(self.classes)
        named, each = self.number[supers] >= 0, np.arange(len(self.classes))
        shape = (len(each), len(each))
        return pattern(matrix(concat([owners[named], each]), concat([self.number[supers[named]], each]), shape))

    @cached_property
    def equivalent(self) -> Matrix:
        return pattern(self.above.multiply(self.above.T).tocsr())

    @cached_property
    def strictly_above(self) -> Matrix:
        return pattern((self.above - self.above.T).tocsr())

    def memberships(self, ids: Ints) -> Matrix:
        """Individuals × classes."""
        return self.signatures[self.signature_of[self.individuals.searchsorted(ids)]]

    def overlaps(self, classes: Ints) -> Matrix:
        """classes × classes: the number of common members."""
        members = self.signatures[:, classes]
        common: Matrix = (members.T @ scale_rows(members, self.signature_sizes.astype(np.float32))).tocsr()
        return common

    def related(self, classes: Ints) -> Ints:
        """Term ids of these classes and of all above and below them."""
        return self.classes[distinct(concat([entries(self.above[classes])[1], entries(self.above[:, classes])[0]]))]

    @cached_property
    def stated_types(self) -> Relation:
        stated = _stated(self.closure, self.target)
        subjects, objects = stated.columns
        return Relation(stated.pairs[self.is_individual[subjects] & (self.terms.kinds[objects] == Kind.IRI)])


def _numbers(classes: Ints, terms: Terms) -> Ints:
    number = np.full(len(terms), -1)
    number[classes] = np.arange(len(classes))
    return number
