"""The order among classes, however it is stated."""

from functools import reduce
from operator import or_

from kpreason.compute.arrays import NONE, Ints, concat, distinct, ints
from kpreason.labels import wikidata
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.model.membership import NO_HIERARCHY, Target
from kpreason.model.paths import transitive_closure
from kpreason.model.terms import Kind, Terms
from kpreason.reasoning.closure import Closure

_BROADER = (f"<{v.SKOS}broader>", f"<{v.SKOS}broaderTransitive>")
_NARROWER = (f"<{v.SKOS}narrower>", f"<{v.SKOS}narrowerTransitive>")


def skos_concepts(facts: Facts, terms: Terms) -> Ints:
    """Declared so, or placed in a scheme or an order."""
    found = [facts[v.TYPE].subjects(terms.find([v.CONCEPT]))]
    found += [facts[p].columns[0] for p in terms.find(f"<{v.SKOS}{name}>" for name in ("inScheme", "topConceptOf"))]
    found += [column for p in terms.find([*_BROADER, *_NARROWER]) for column in facts[p].columns]
    return ints((ids := distinct(concat(found)))[terms.kinds[ids] == Kind.IRI])


def vocabulary_terms(facts: Facts, terms: Terms) -> Ints:
    """The concepts, and the classes that are declared or ordered."""
    classes = concat([facts[v.TYPE].subjects(terms.named("owl:Class rdfs:Class")), *facts[v.SUBCLASS_OF].columns])
    return distinct(concat([skos_concepts(facts, terms), classes[terms.kinds[classes] == Kind.IRI]]))


def usual_hierarchies(terms: Terms) -> Ints:
    found = terms.find([wikidata.SUBCLASS_OF, *_BROADER])
    return concat([ints([v.SUBCLASS_OF]), found[found >= 0]])


def skos_order(terms: Terms, used: Ints) -> Ints:
    """A thesaurus that uses one of SKOS's words for its order has the others too."""
    return terms.encode(_BROADER) if set(terms.find([*_BROADER, *_NARROWER])) & set(used) else NONE


def spellings(facts: Facts, terms: Terms, predicate: int) -> tuple[Ints, Ints]:
    """The properties that state the predicate forwards, and backwards. SKOS needs no axioms for that."""
    forward, backward = concat([ints([predicate]), facts[v.SUBPROPERTY_OF].subjects(predicate)]), NONE
    if predicate != NO_HIERARCHY and terms[predicate] in _BROADER:
        forward, backward = concat([forward, terms.find(_BROADER)]), terms.find(_NARROWER)
    backward = concat([backward, (facts[v.INVERSE_OF] | facts[v.INVERSE_OF].flipped()).objects(forward)])
    return distinct(forward[forward >= 0]), distinct(backward[backward >= 0])


def pairs_of(facts: Facts, terms: Terms, predicate: int, axioms: Facts | None = None) -> Relation:
    """Under any of the spellings that the `axioms`, or else the facts themselves, give it."""
    forward, backward = spellings(axioms or facts, terms, predicate)
    return reduce(or_, [*(facts[p] for p in forward), *(facts[p].flipped() for p in backward)], Relation(NONE))


def parents(closure: Closure, target: Target) -> Relation:
    """(narrow, broad) as stated, in the target's hierarchy or else in the usual ones. It is evidence, and no more."""
    orders = usual_hierarchies(closure.terms).tolist() if target.hierarchy == NO_HIERARCHY else [target.hierarchy]
    orders += [target.predicate] * target.is_placing
    return reduce(or_, (pairs_of(closure.stated, closure.terms, order, closure.facts) for order in orders))


def supers(closure: Closure, hierarchy: int) -> Relation:
    """Between all classes, anonymous ones too. Worked out here unless the OWL 2 RL rules have."""
    facts = closure.facts
    if hierarchy != v.SUBCLASS_OF:
        return transitive_closure(pairs_of(facts, closure.terms, hierarchy))
    if any(rule.name == "scm-sco" for rule in closure.engine.rules):
        return facts[v.SUBCLASS_OF]
    return transitive_closure(facts[v.SUBCLASS_OF] | facts[v.EQUIVALENT_CLASS] | facts[v.EQUIVALENT_CLASS].flipped())
