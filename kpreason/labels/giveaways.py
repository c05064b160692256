"""Links that entail a class. As evidence they would look perfect, and yet no candidate has them."""

from __future__ import annotations

from dataclasses import dataclass

from kpreason.compute.arrays import NONE, Ints, distinct
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.model.individuals import implied_steps, step_of
from kpreason.model.paths import transitive_closure
from kpreason.model.terms import Kind


@dataclass(frozen=True)
class Giveaways:
    """Both are (step, class)."""

    certain: Relation
    """Having the step makes an individual a member: domains and ranges."""
    possible: Relation
    """Having it may do so, depending on its value or on other facts. Includes the certain ones."""

    @staticmethod
    def of(taxonomy: Taxonomy) -> Giveaways:
        if taxonomy.target.predicate != v.TYPE:
            return Giveaways(Relation(NONE), Relation(NONE))
        facts, supers = taxonomy.closure.facts, taxonomy.supers
        certain = _by_step(facts[v.DOMAIN], backward=False) | _by_step(facts[v.RANGE], backward=True)
        restricted = facts[v.ON_PROPERTY].flipped()
        existential = distinct((facts[v.SOME_VALUES_FROM] | facts[v.HAS_VALUE]).columns[0])
        possible = _by_step(restricted.then(Relation.of(existential, existential)), backward=False)
        possible |= _by_step(restricted.then(facts[v.ALL_VALUES_FROM]), backward=True) | _from_user_rules(taxonomy)
        parts, wholes = facts[v.INTERSECTION_OF].then(facts[v.LIST_MEMBER]).flipped().columns
        anonymous = taxonomy.terms.kinds[parts] == Kind.BLANK
        possible |= possible.then(transitive_closure(Relation.of(parts[anonymous], wholes[anonymous])))

        implied = implied_steps(facts)
        certain |= transitive_closure(implied).then(certain)
        possible |= certain | transitive_closure(implied | _chain_ends(facts)).then(possible | certain)
        return Giveaways(certain | certain.then(supers), possible | possible.then(supers))

    def steps_to(self, classes: Ints) -> Ints:
        return distinct(self.possible.subjects(classes))


def _by_step(by_property: Relation, *, backward: bool) -> Relation:
    properties, classes = by_property.columns
    return Relation.of(step_of(properties, backward=backward), classes)


def _chain_ends(facts: Facts) -> Relation:
    """(a, b) where step a is part of a property chain for b."""
    parts, wholes = facts[v.PROPERTY_CHAIN].then(facts[v.LIST_MEMBER]).flipped().columns
    forward, backward = (Relation.of(step_of(parts, backward=b), step_of(wholes, backward=b)) for b in (False, True))
    return forward | backward


def _from_user_rules(taxonomy: Taxonomy) -> Relation:
    found = Relation(NONE)
    for rule in taxonomy.closure.engine.rules:
        for x, cls in ((s, o) for s, p, o in rule.head if p == v.TYPE and isinstance(o, int)):
            for s, p, o in rule.body:
                if isinstance(p, int) and x in (s, o):
                    found |= Relation.of(step_of(p, backward=s != x), cls)
    return found
