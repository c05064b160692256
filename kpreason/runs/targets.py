"""The kinds of membership that a store is completed for."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from kpreason.model import vocabulary as v
from kpreason.model.arrays import NONE, Ints, concat, distinct
from kpreason.model.facts import Facts, Relation
from kpreason.model.individuals import describes, find_individuals
from kpreason.model.membership import Target
from kpreason.model.settings import Predicting
from kpreason.model.terms import Kind
from kpreason.runs.names import Names
from kpreason.runs.records import Records
from kpreason.store.connection import Connection

_WIKIDATA = ("<http://www.wikidata.org/prop/direct/P31>", "<http://www.wikidata.org/prop/direct/P279>")
_ORDERING = r"(?i)broader|subclass|parent|P279|P127"
_MOST_HINTS = 3


@dataclass(frozen=True)
class Wanted:
    target: Target
    classes: Ints
    """Those named with `--class`."""


def wanted(connection: Connection, settings: Predicting, *, lenient: bool = True) -> list[Wanted]:
    """The settings' own property first, then those of earlier runs."""
    found: dict[int, Wanted] = {}
    own = {settings.property: (settings.hierarchy, *settings.classes)}
    for place, (name, (hierarchy, *classes)) in enumerate([*own.items(), *settings.earlier.items()]):
        names = Names(connection, lenient=lenient or place > 0)
        targets = _usual(connection) if not name else [Target(int(names.properties([name])[0]))]
        for target in targets:
            order = int(names.properties([hierarchy])[0]) if hierarchy else _usual_order(connection, target.predicate)
            named = names.classes(classes, [*targets, Target(target.predicate, order)]) if classes else NONE
            found.setdefault(target.predicate, Wanted(Target(target.predicate, order), named))
    return list(found.values())


def last_targets(connection: Connection) -> list[Target]:
    return [own.target for own in wanted(connection, Records(connection).predicting)]


def _usual(connection: Connection) -> list[Target]:
    instance_of = int(connection.terms.find(_WIKIDATA[:1])[0])
    return [Target(instance_of), Target()] if len(connection.dataset.asserted[instance_of]) else [Target()]


def _usual_order(connection: Connection, predicate: int) -> int:
    is_wikidata = connection.terms[predicate] == _WIKIDATA[0]
    return int(connection.terms.encode(_WIKIDATA[1:])[0]) if is_wikidata else v.SUBCLASS_OF


def as_triples(connection: Connection, targets: list[Target], pairs: Relation) -> Facts:
    """Each (individual, class) with the predicate that it is published or decided with, or else its class has."""
    dataset, (individuals, classes) = connection.dataset, pairs.columns
    predicates = np.full(len(pairs), targets[0].predicate)
    for target in reversed(targets):
        known = concat([dataset.asserted[target.predicate].columns[1], *dataset.asserted[target.hierarchy].columns])
        predicates[np.isin(classes, known)] = target.predicate
    for graph in (v.PREDICTED, v.DECISIONS):
        for target in reversed(targets):
            predicates[dataset[graph][target.predicate].holds(individuals, classes)] = target.predicate
    return Facts.of(individuals, predicates, classes)


def like_typing(connection: Connection) -> list[str]:
    """Properties that give many individuals few IRIs as values. Those whose values have a hierarchy come first."""
    asserted, terms = connection.dataset.asserted, connection.terms
    is_individual = find_individuals(asserted, terms, NONE)
    orders = (p for p in asserted.predicates if re.search(_ORDERING, terms[p]))
    is_ordered, found = terms.mask(concat([asserted[p].columns[0] for p in orders])), []
    for p, relation in asserted.relations.items():
        members, values = (distinct(column[is_individual[relation.columns[0]]]) for column in relation.columns)
        if describes(p, terms) and (terms.kinds[values] == Kind.IRI).all() and 2 <= len(values) <= len(members) / 2:
            found.append((not is_ordered[values].any(), -len(members), len(values), connection.show(p)))
    return [name for *_, name in sorted(found)[:_MOST_HINTS]]
