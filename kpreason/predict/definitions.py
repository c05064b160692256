"""Whether an individual's facts fit the definition of a class, if things with different names are different."""

import numpy as np

from kpreason.compute.arrays import Ints, Mask, concat, distinct, groups, numbered
from kpreason.labels.exclusions import Exclusions
from kpreason.model import vocabulary as v
from kpreason.model.facts import Relation
from kpreason.model.literals import literal_values
from kpreason.model.paths import transitive_closure
from kpreason.model.terms import Kind
from kpreason.reasoning.closure import Closure


def against_definitions(individuals: Ints, classes: Ints, exclusions: Exclusions) -> Mask:
    """For each (individual, class): whether it breaks a `oneOf`, `hasValue`, `allValuesFrom` or cardinality."""
    closure = exclusions.taxonomy.closure
    facts, terms = closure.facts, closure.terms
    kinds = distinct(classes)
    parts = facts[v.INTERSECTION_OF].then(facts[v.LIST_MEMBER])
    supers = exclusions.taxonomy.supers | Relation.of(kinds, kinds)
    if len(parts - supers):
        supers = transitive_closure(supers | parts)
    owners, above = supers.follow(classes)
    lists, limits = _enumerations(closure), _limits(closure)
    is_listed = terms.mask(lists.columns[0])
    out = np.zeros(len(classes), np.bool_)
    named = terms.kinds[individuals[owners]] != Kind.BLANK
    out[owners[is_listed[above] & named & ~lists.holds(above, individuals[owners])]] = True

    at, properties = facts[v.ON_PROPERTY].follow(above)
    owners, restrictions = owners[at], above[at]
    functional = facts[v.TYPE].subjects(terms.named("owl:FunctionalProperty"))
    on_class, exactly = terms.named("owl:onClass owl:qualifiedCardinality").tolist()
    qualified = _numbers(closure, closure.stated[v.CARDINALITIES[1]] | closure.stated[exactly])
    for p, own in groups(properties):
        guess, restriction = owners[own], restrictions[own]
        # A blank node may be any of the others, so only names and literals are counted.
        values = Relation(facts[p].pairs[terms.kinds[facts[p].columns[1]] != Kind.BLANK])
        at, has = values.follow(individuals[guess])
        again, fillers = facts[v.ALL_VALUES_FROM].follow(restriction[at])
        breaks = (is_listed[fillers] & ~lists.holds(fillers, has[again])) | exclusions.ruled_out(has[again], fillers)
        out[guess[at[again[breaks]]]] = True

        needs, wanted = facts[v.HAS_VALUE].follow(restriction)
        all_values = Relation.of(concat([guess[at], guess[needs]]), concat([has, wanted]))
        counts = np.bincount(all_values.columns[0], minlength=len(out))
        most = np.full(len(out), 1 if p in functional else len(terms))
        own_types = facts[v.TYPE].follow(individuals[guess])
        for rows, kinds in ((guess, restriction), (guess[own_types[0]], own_types[1])):
            at, limit = limits.follow(kinds)
            is_on = facts[v.ON_PROPERTY].holds(kinds[at], p)
            np.minimum.at(most, rows[at[is_on]], limit[is_on])
        out |= counts > most
        at, filler = facts[on_class].follow(restriction)
        again, limit = qualified.follow(restriction[at])
        cases, has = values.follow(individuals[guess[at[again]]])
        members = np.bincount(cases, facts[v.TYPE].holds(has, filler[again][cases]), len(limit))
        out[guess[at[again[members > limit]]]] = True
    return out


def _enumerations(closure: Closure) -> Relation:
    """(class, member) of each class that is, or lies under, a closed list."""
    facts = closure.facts
    listed = facts[v.ONE_OF].then(facts[v.LIST_MEMBER])
    return listed | (facts[v.SUBCLASS_OF] | facts[v.EQUIVALENT_CLASS]).then(listed)


def _limits(closure: Closure) -> Relation:
    exact = int(closure.terms.named("owl:cardinality")[0])
    return _numbers(closure, closure.stated[v.CARDINALITIES[0]] | closure.stated[exact])


def _numbers(closure: Closure, limits: Relation) -> Relation:
    """With each literal's value in its place."""
    restrictions, literals = limits.columns
    is_literal = closure.terms.kinds[literals] == Kind.LITERAL
    table, places = numbered(literals[is_literal])
    forms = literal_values(closure.terms, table)["form"].cast(int, strict=False).fill_null(-1).to_numpy()[places]
    is_count = (forms >= 0) & (forms < 2**31)
    return Relation.of(restrictions[is_literal][is_count], forms[is_count])
