"""The kinds of membership that a store is completed for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kpreason.labels import wikidata
from kpreason.labels.hierarchies import usual_hierarchies
from kpreason.model import vocabulary as v
from kpreason.model.arrays import NONE, Ints, Mask, concat, distinct
from kpreason.model.errors import InputError
from kpreason.model.facts import Facts
from kpreason.model.individuals import describes, find_individuals
from kpreason.model.membership import NO_HIERARCHY, Target
from kpreason.model.naming import matching
from kpreason.model.settings import Predicting
from kpreason.model.terms import Kind
from kpreason.runs.names import Names
from kpreason.store.snapshot import Snapshot

_ORDERING = r"(?i)broader|narrower|subclass|parent|P279|P127"
_MOST_HINTS = 3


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
        names = Names(snapshot, lenient=lenient or place > 0)
        predicates = names.properties([name], may_be_new=True).tolist() if name else _usual(snapshot)
        targets = [
            _target(snapshot, p, int(names.properties([hierarchy])[0]) if hierarchy else None) for p in predicates
        ]
        for target in targets:
            found.setdefault(target.predicate, Wanted(target, names.values(classes, targets) if classes else NONE))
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
        ordered[v.TYPE] = Names(snapshot).all_classes()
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


def like_typing(snapshot: Snapshot, *, only_ordered: bool) -> list[str]:
    """Properties that give many individuals few values. Those whose values are in a vocabulary come first."""
    asserted, terms = snapshot.dataset.asserted, snapshot.terms
    orders = matching(asserted, terms, _ORDERING)
    concepts = asserted[v.TYPE].subjects(terms.find([v.CONCEPT]))
    is_ordered, found = terms.mask(concat([concepts, *(side for p in orders for side in asserted[p].columns)])), []
    is_individual = find_individuals(asserted, terms, NONE) & ~is_ordered
    for p, relation in asserted.without(orders).relations.items():
        if describes(p, terms) and not (only_ordered and is_ordered[relation.columns[1]].mean() < 0.5):
            members, values = (distinct(column[is_individual[relation.columns[0]]]) for column in relation.columns)
            if (terms.kinds[values] == Kind.IRI).all() and 2 <= len(values) <= len(members) / 2:
                found.append((not is_ordered[values].any(), -len(members), len(values), snapshot.show(p)))
    return [name for *_, name in sorted(found)[:_MOST_HINTS]]
