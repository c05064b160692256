"""The classes of one target as matrices: who belongs to them, and which lie above which."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kpreason.compute.arrays import NONE, Ints, Mask, components, concat, distinct, ints, mix, numbered, run_starts
from kpreason.compute.matrices import Matrix, entries, matrix, pattern
from kpreason.labels import hierarchies, wikidata
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.model.individuals import describes, find_individuals
from kpreason.model.membership import Target
from kpreason.model.naming import deprecated
from kpreason.model.terms import Kind, Terms
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.shapes.graph import shape_and_rule_terms


@dataclass(frozen=True)
class Taxonomy:
    """A class is any value of the target property. Classes are numbered by their text."""

    closure: Closure
    target: Target
    is_individual: Mask
    classes: Ints
    supers: Relation
    """By term id, between all classes: what having one implies."""
    parents: Relation
    types: Relation
    """(individual, class) by term id, as stated or deduced."""
    stated_types: Relation

    @staticmethod
    def of(closure: Closure, target: Target, also: Ints = NONE) -> Taxonomy:
        """With the classes that have members or are declared beside those, and those in `also`."""
        terms, predicate, is_placing = closure.terms, target.predicate, target.is_placing
        supers = hierarchies.supers(closure, predicate if is_placing else target.hierarchy)
        parents = hierarchies.parents(closure, target)
        stated = hierarchies.pairs_of(closure.stated, terms, predicate, closure.facts)
        types = closure.facts[predicate] | stated
        if target != Target() or supers is not closure.facts[v.SUBCLASS_OF]:
            types |= types.then(supers)
        values = distinct(stated.columns[1])
        declared = _declared(closure, target, values, parents)
        if is_placing:
            is_individual = terms.mask(concat([declared, stated.columns[0]])) & (terms.kinds == Kind.IRI)
        else:
            vocabulary = concat([declared, values])
            subjects = NONE if target.is_typing else stated.columns[0]  # a value that has values is an individual too
            is_individual = find_individuals(closure.stated, terms, np.setdiff1d(vocabulary, subjects))
            is_individual |= _classes_as_individuals(closure, stated)
        is_structure = shape_and_rule_terms(closure.stated, terms)
        is_individual &= ~is_structure
        named = np.flatnonzero(~is_structure & terms.mask(concat([types.columns[1], declared, also])))
        is_allowed = np.isin(terms.kinds[named], [Kind.IRI] if target.is_typing else [Kind.IRI, Kind.LITERAL])
        is_class = terms.mask(named[is_allowed & ~wikidata.is_plumbing(named, terms)])

        def of_individuals(pairs: Relation) -> Relation:
            subjects, objects = pairs.columns
            return Relation(pairs.pairs[is_individual[subjects] & is_class[objects] & (subjects != objects)])

        types, stated = of_individuals(types), of_individuals(stated)
        classes = terms.ordered(np.flatnonzero(terms.mask(concat([types.columns[1], declared, also])) & is_class))
        return Taxonomy(closure, target, is_individual, classes, supers, parents, types, stated)

    @property
    def terms(self) -> Terms:
        return self.closure.terms

    @cached_property
    def number(self) -> Ints:
        """By term id; -1 for what is not among the classes."""
        number = np.full(len(self.terms), -1)
        number[self.classes] = np.arange(len(self.classes))
        return number

    @cached_property
    def individuals(self) -> Ints:
        """Without those in contradictions, whose classes would make any two seem to overlap."""
        return np.setdiff1d(np.flatnonzero(self.is_individual), self.closure.suspects, assume_unique=True)

    @cached_property
    def _describing(self) -> set[int]:
        predicates = {*self.closure.facts.predicates, *self.closure.stated.predicates} - {self.target.predicate}
        return {p for p in predicates if describes(p, self.terms)}

    def described(self, ids: Ints, facts: Facts | None = None) -> Mask:
        """Whether each has a fact of its own, other than the classes being learned. By default, deduced ones count."""
        facts, terms = facts or self.closure.facts, self.terms
        own = [p for p in facts.predicates if p in self._describing]
        if len(ids) < len(terms) // 100:
            return np.isin(np.arange(len(ids)), concat([facts[p].follow(ids)[0] for p in own]))
        return terms.mask(concat([facts[p].columns[0] for p in own]))[ids]

    @cached_property
    def signatures(self) -> tuple[Matrix, Ints]:
        """The distinct sets of classes, as signatures × classes; and which one each of `individuals` has."""
        subjects, objects = self.types.columns
        hashes = np.zeros(len(self.terms), np.uint64)
        if len(subjects):
            starts = np.flatnonzero(run_starts(subjects))
            hashes[subjects[starts]] = np.add.reduceat(mix(np.arange(len(self.classes)))[self.number[objects]], starts)
        distinct_hashes, signature_of = numbered(hashes[self.individuals].view(np.int64))
        witness = np.empty(len(distinct_hashes), np.int64)
        witness[signature_of] = self.individuals
        return self.memberships(witness), signature_of

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.number[self.types.objects(self.individuals)], minlength=len(self.classes))

    def memberships(self, ids: Ints) -> Matrix:
        """Individuals × classes."""
        return self.as_matrix(self.types, ids)

    def as_matrix(self, pairs: Relation, ids: Ints) -> Matrix:
        """Terms × the classes that `pairs` give them."""
        owners, classes = pairs.follow(ids)
        known = self.number[classes] >= 0
        return matrix(owners[known], self.number[classes[known]], (len(ids), len(self.classes)))

    @cached_property
    def above(self) -> Matrix:
        """classes × classes: 1 where the second is the first, its equivalent or its superclass."""
        return self.as_matrix(self.supers | Relation.of(self.classes, self.classes), self.classes)

    @cached_property
    def equivalent(self) -> Matrix:
        return pattern(self.above.multiply(self.above.T).tocsr())

    @cached_property
    def strictly_above(self) -> Matrix:
        return pattern((self.above - self.above.T).tocsr())

    @cached_property
    def speaks_for(self) -> Ints:
        """For each class, the first of its equivalents."""
        first = np.arange(len(self.classes))
        np.minimum.at(first, *entries(self.equivalent))
        return first

    def related(self, classes: Ints) -> Ints:
        """Term ids of these classes and of all above and below them."""
        return self.classes[distinct(concat([entries(self.above[classes])[1], entries(self.above[:, classes])[0]]))]

    @cached_property
    def deprecated(self) -> Ints:
        return deprecated(self.closure.stated, self.terms)


def _classes_as_individuals(closure: Closure, stated: Relation) -> Mask:
    """The declared classes, if most of them have a class themselves, as the terms of many vocabularies do."""
    terms, (members, values), classes = closure.terms, stated.columns, distinct(declared_classes(closure))
    classes = classes[terms.kinds[classes] == Kind.IRI]
    has_one = terms.mask(members[np.isin(terms.kinds[values], (Kind.IRI, Kind.LITERAL))])[classes]
    return terms.mask(classes if 2 * has_one.sum() > len(classes) else NONE)


def declared_classes(closure: Closure) -> Ints:
    return closure.stated[v.TYPE].subjects(closure.terms.named("owl:Class rdfs:Class"))


def _declared(closure: Closure, target: Target, values: Ints, parents: Relation) -> Ints:
    """The classes, with members or not. For a subject: the terms that a hierarchy or a type puts beside its values."""
    terms, types, (narrow, broad) = closure.terms, closure.stated[v.TYPE], parents.columns
    owl_classes = declared_classes(closure)
    if target.is_typing:
        return concat([narrow, broad, owl_classes if target.predicate == v.TYPE else NONE])
    is_named = (terms.kinds[narrow] == Kind.IRI) & (terms.kinds[broad] == Kind.IRI)
    family = components(narrow[is_named], broad[is_named], len(terms))
    kinds, counts = np.unique(types.objects(values), return_counts=True)
    kinds = kinds[(2 * counts > len(values)) & (terms.kinds[kinds] == Kind.IRI)]
    if not len(values):  # a property that nobody has yet
        kinds = closure.stated[v.RANGE].objects(target.predicate)
        kinds = kinds if len(types.subjects(kinds)) else terms.find([v.CONCEPT])
    relatives = np.flatnonzero(terms.mask(family[values])[family])
    is_ontology = target.is_placing and target.predicate == v.SUBCLASS_OF
    # Values from several trees of an ontology, or none and no concepts either, may be any of its classes.
    is_ontology |= len(distinct(family[values[np.isin(values, owl_classes)]])) > 1 or not len(values) + len(
        types.subjects(ints(kinds))
    )
    return concat([relatives, types.subjects(ints(kinds)), owl_classes if is_ontology else NONE])
