"""The kinds of membership that a store is completed for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kpreason.compute.arrays import NONE, Ints, Mask, concat, distinct
from kpreason.labels import wikidata
from kpreason.labels.hierarchies import usual_hierarchies, vocabulary_terms
from kpreason.model import vocabulary as v
from kpreason.model.errors import InputError
from kpreason.model.facts import Facts, Relation
from kpreason.model.individuals import describes, find_individuals
from kpreason.model.membership import NO_HIERARCHY, Target
from kpreason.model.naming import matching, naming_properties
from kpreason.model.settings import Predicting
from kpreason.model.terms import Kind
from kpreason.reasoning.shapes.graph import shape_and_rule_terms
from kpreason.runs.lookup import Lookup
from kpreason.store.snapshot import Snapshot

_ORDERING = r"(?i)broader|narrower|subclass|parent|P279|P127"
_LEAST_EXAMPLES = 10
"""Of a value that is in no vocabulary, and so has no name to go by."""
_MOST_HINTS, _LEAST_LACKING, _NEARLY_ALL = 3, 3, 0.95
"""A property is not worth a hint if fewer lack it, or if nearly all have the same value."""


@dataclass(frozen=True)
class Wanted:
    target: Target
    classes: Ints
    """Those named with `--class`."""


def wanted(snapshot: Snapshot, settings: Predicting, *, lenient: bool = True) -> list[Wanted]:
    """The settings' own property first, then those of earlier runs."""
    found: dict[int, Wanted] = {}
    own = {settings.property: (settings.hierarchy, *settings.classes)}
    for place, (name, (hierarchy, *classes)) in enumerate([*own.items(), *settings.earlier.items()]):
        lookup = Lookup(snapshot, lenient=lenient or place > 0)
        predicates = lookup.properties([name], may_be_new=True).tolist() if name else _usual(snapshot)
        targets = [
            _target(snapshot, p, int(lookup.properties([hierarchy])[0]) if hierarchy else None) for p in predicates
        ]
        for target in targets:
            found.setdefault(target.predicate, Wanted(target, lookup.values(classes, targets) if classes else NONE))
    return list(found.values())


def _usual(snapshot: Snapshot) -> list[int]:
    instance_of = int(snapshot.terms.find([wikidata.INSTANCE_OF])[0])
    return [instance_of, v.TYPE] if len(snapshot.dataset.asserted[instance_of]) else [v.TYPE]


def _target(snapshot: Snapshot, predicate: int, hierarchy: int | None) -> Target:
    terms = snapshot.terms
    if predicate in (hierarchy, *usual_hierarchies(terms).tolist()):
        return Target(predicate, NO_HIERARCHY, is_typing=False, is_placing=True)
    if terms[predicate] == wikidata.INSTANCE_OF:
        return Target(predicate, hierarchy or int(terms.encode([wikidata.SUBCLASS_OF])[0]))
    if predicate == v.TYPE or (predicate, v.SUBPROPERTY_OF, v.TYPE) in snapshot.dataset.asserted:
        return Target(predicate, hierarchy or v.SUBCLASS_OF)
    return Target(predicate, hierarchy or NO_HIERARCHY, is_typing=False)


def properties_of(
    snapshot: Snapshot, targets: Sequence[Target], individuals: Ints, values: Ints, evidence: Sequence[Facts]
) -> Ints:
    """The property that a user means by each (individual, value). Where that is not settled, it asks.

    The first of these that fits any property must fit only one: each of `evidence`, by having the very triple; the
    properties that have such values; those in whose hierarchy the value is; being a target.
    """
    dataset, terms = snapshot.dataset, snapshot.terms
    hierarchies = {v.TYPE: v.SUBCLASS_OF} | {target.predicate: target.hierarchy for target in targets}

    def clues() -> Iterator[dict[int, Mask]]:
        for facts in evidence:
            yield {p: relation.holds(individuals, values) for p, relation in facts.relations.items()}
        parts = dataset.asserted, dataset[v.INFERRED], dataset.rejected
        used = {p: terms.mask(concat([facts[p].columns[1] for facts in parts])) for p in hierarchies}
        yield {p: is_used[values] for p, is_used in used.items()}
        ordered = {p: concat(list(dataset.asserted[order].columns)) for p, order in hierarchies.items()}
        ordered[v.TYPE] = Lookup(snapshot).all_classes()
        yield {p: np.isin(values, nodes) for p, nodes in ordered.items() if p == v.TYPE or used[p][nodes].any()}
        yield {t.predicate: (terms.kinds[values] != Kind.LITERAL) | (t.predicate != v.TYPE) for t in targets}

    found, stages = np.full(len(values), -1), clues()
    while (found < 0).any() and (fits := next(stages, None)) is not None:
        is_open = found < 0
        for p, fit in fits.items():
            for row in np.flatnonzero(fit & is_open & (found >= 0))[:1].tolist():
                pair = " and ".join(snapshot.show(column[row]) for column in (individuals, values))
                choices = " or ".join(sorted(snapshot.show(q) for q in fits if fits[q][row]))
                raise InputError(f"{pair} may be linked by {choices}. Say which with --property.")
            found[fit & is_open] = p
    for value in values[found < 0].tolist():
        raise InputError(f"Say with --property which property has the value {snapshot.show(value)}.")
    return found


def like_typing(snapshot: Snapshot, *, has_types: bool) -> list[str]:
    """Properties with few values that many individuals lack, though they are like those who have one.

    Those with a vocabulary come first; where no types can be learned, a broad value may be all that some have.
    A described thing is no value, nor is a text where types can be learned.
    """
    asserted, terms = snapshot.dataset.asserted, snapshot.terms
    orders, concepts = matching(asserted, terms, _ORDERING), vocabulary_terms(asserted, terms)
    is_ordered = terms.mask(concat([concepts, *(side for p in orders for side in asserted[p].columns)]))
    is_individual = find_individuals(asserted, terms, NONE) & ~is_ordered & ~shape_and_rule_terms(asserted, terms)
    links = {p: own for p, own in asserted.without(orders).relations.items() if describes(p, terms)}
    holders = {p: distinct(own.columns[0][is_individual[own.columns[0]]]) for p, own in links.items()}
    said = concat([holders[p] for p in holders.keys() - set(naming_properties(terms).tolist())])
    is_plain = ~terms.mask(said) & np.isin(terms.kinds, [Kind.IRI] if has_types else [Kind.IRI, Kind.LITERAL])
    found = []
    for p in (p for p in links if len(holders[p]) >= 2 * _LEAST_LACKING):
        values, counts = np.unique(links[p].objects(holders[p]), return_counts=True)
        is_few = 2 <= len(values) <= len(holders[p]) / 2 and counts.max() < _NEARLY_ALL * len(holders[p])
        is_learnable = is_ordered[values] | (is_plain[values] & (counts >= _LEAST_EXAMPLES))
        if is_few and is_learnable.sum() > 1 and 2 * counts @ is_learnable > counts.sum():
            lacking = _lacking(holders[p], asserted[v.TYPE], [own for q, own in holders.items() if q != p], len(terms))
            if lacking >= _LEAST_LACKING or (is_ordered[values].any() and (lacking or not has_types)):
                found.append((not is_ordered[values].any(), -lacking, len(values), snapshot.show(p)))
    return [name for *_, name in sorted(found)[:_MOST_HINTS]]


def _lacking(members: Ints, types: Relation, others: Sequence[Ints], size: int) -> int:
    """How many more are in the smallest group that has most of these: of a type, or else of another property."""
    is_member, (classes, counts) = np.zeros(size, np.bool_), np.unique(types.objects(members), return_counts=True)
    is_member[members] = True
    typed = [types.subjects(cls) for cls in classes[2 * counts > len(members)].tolist()]
    more = [int((~is_member[own]).sum()) for own in typed or others if 2 * is_member[own].sum() > len(members)]
    return min(more if typed else filter(None, more), default=0)
