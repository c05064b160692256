"""Which terms are individuals, and which links describe them."""

import numpy as np

from kpreason.compute.arrays import NONE, Ints, Mask
from kpreason.model import vocabulary as v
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


def step_of(predicate: Ints | int, *, backward: bool) -> Ints:
    """A step is a property in one direction. Its lowest bit says backward, and the rest is the property's id."""
    return 2 * np.asarray(predicate, np.int64) + backward


def implied_steps(facts: Facts) -> Relation:
    """(a, b) where whoever has step a has step b."""
    implied = Relation(NONE)
    symmetric = facts[v.TYPE].subjects(v.SYMMETRIC_PROPERTY)
    same = facts[v.SUBPROPERTY_OF] | facts[v.EQUIVALENT_PROPERTY] | facts[v.EQUIVALENT_PROPERTY].flipped()
    opposite = facts[v.INVERSE_OF] | facts[v.INVERSE_OF].flipped() | Relation.of(symmetric, symmetric)
    for relation, turns in ((same, False), (opposite, True)):
        first, second = relation.columns
        for backward in (False, True):
            implied |= Relation.of(step_of(first, backward=backward), step_of(second, backward=backward != turns))
    return implied


def find_individuals(facts: Facts, terms: Terms, classes: Ints) -> Mask:
    """By term id: what the data speaks of, other than these classes and the terms of the ontology itself.

    What only annotates the ontology, such as a subset or an editor, belongs to it.
    """
    typed, types = facts[v.TYPE].columns
    is_built_in = terms.kinds[types] == Kind.RESERVED
    is_schema = terms.mask(classes)
    is_schema[types] = is_schema[list(facts.predicates)] = True
    is_schema[typed[is_built_in & ~np.isin(types, _SAYS_NOTHING)]] = True
    for p in _BETWEEN_SCHEMA_TERMS:
        for column in facts[p].columns:
            is_schema[column] = True
    is_node = ((terms.kinds == Kind.IRI) | (terms.kinds == Kind.BLANK)) & ~is_schema

    links = [p for p in facts.predicates if describes(p, terms)]
    declared = set(facts[v.TYPE].subjects(v.ANNOTATION_PROPERTY).tolist())
    annotating = [p for p in links if p in declared and is_schema[facts[p].columns[0]].any()]
    subjects, _, objects = facts.only(set(links) - set(annotating)).columns()
    in_data = terms.mask(typed[~is_built_in]) | terms.mask(objects[is_node[subjects]])
    in_data[subjects[is_node[objects]]] = True
    annotated, _, annotations = facts.only(annotating).columns()
    is_mentioned = terms.mask(objects[is_schema[subjects]]) | terms.mask(annotated) | terms.mask(annotations)
    return np.asarray(is_node & (in_data | ((terms.mask(subjects) | terms.mask(typed)) & ~is_mentioned)))
