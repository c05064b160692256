"""Which triples and terms of a graph are shapes or rules."""

import numpy as np

from kpreason.compute.arrays import NONE, Ints, Mask, concat, distinct, ints
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.model.terms import Kind, Terms
from kpreason.model.vocabulary import SH

_OF_RULES = (v.SWRL, "http://swrl.stanford.edu/ontologies/3.3/swrla.owl#")


class _Relations(dict[str, Relation]):
    def __missing__(self, name: str) -> Relation:
        return Relation(NONE)


def in_namespace(ids: Ints, terms: Terms, namespace: str) -> dict[str, int]:
    """Those that are, by their local names."""
    texts = terms.decode(ids)
    inside = texts.str.starts_with(f"<{namespace}")
    return {text[len(namespace) + 1 : -1]: int(i) for text, i in zip(texts.filter(inside), ids[inside], strict=True)}


def shacl_relations(facts: Facts, terms: Terms) -> dict[str, Relation]:
    """By the local name of the predicate. A graph without shapes has none."""
    names = in_namespace(ints(list(facts.predicates)), terms, SH)
    return _Relations((name, facts[names[name]]) for name in sorted(names))


def with_parts(nodes: Ints, facts: Facts, terms: Terms) -> Ints:
    """With the cells of the lists that they have, and of the lists within those."""
    marked, is_cell = terms.mask(nodes), terms.mask(facts[v.REST].columns[0])
    subjects, _, objects = facts.mentioning(is_cell).columns()
    links, frontier = Relation.of(subjects[is_cell[objects]], objects[is_cell[objects]]), nodes
    while len(frontier := distinct(links.objects(frontier))):
        frontier = frontier[~marked[frontier]]
        marked[frontier] = True
    return np.flatnonzero(marked)


def shape_and_rule_terms(facts: Facts, terms: Terms) -> Mask:
    """By term id: the nodes of shapes and SWRL rules, and the predicates and classes that they are written with.

    What they only speak of is not among them, nor is a class or a property that is also a shape.
    """
    predicates, classes = ints(list(facts.predicates)), distinct(facts[v.TYPE].columns[1])
    own, kinds = (
        ints([term for space in (SH, *_OF_RULES) for term in in_namespace(ids, terms, space).values()])
        for ids in (predicates, classes)
    )
    if not len(own) and not len(kinds):
        return terms.mask(NONE)
    marked = terms.mask(
        with_parts(concat([facts.only(own.tolist()).columns()[0], facts[v.TYPE].subjects(kinds)]), facts, terms)
    )
    declared = facts[v.TYPE].subjects(ints([v.CLASS, *terms.find([f"<{v.RDFS}Class>"])]))
    ordinary = concat([predicates, classes, declared, *facts[v.SUBCLASS_OF].columns])
    marked[ordinary[terms.kinds[ordinary] != Kind.BLANK]] = False
    return marked | terms.mask(concat([own, kinds]))
